//! The packing fraction of equal spheres against their friction.
//!
//! 4,000 spheres fall from a loose, disordered lattice into a `silo` 16 grains wide, and come to
//! rest. The fraction is taken in the bulk: 3.5 grains or more from the wall and the floor, where
//! spheres lie in layers, and 3 below the surface. Spheres that the border cuts count by their part
//! inside it.
//!
//! The published values are for packings at the jamming point, made without gravity. A poured
//! frictional packing may differ from those, by an amount that depends on the pour.

use std::f64::consts::PI;

use glam::DVec3;

use crate::trial::Trial;
use crate::{Result, Row};

const WIDTH: f64 = 16.0;
const MARGIN: f64 = 3.5;
const SOURCE: &str = "Silbert 2010";

pub fn measure(grain: f64) -> Result<Vec<Row>> {
    let (mut rows, mut overlap) = (Vec::new(), 0f64);
    for (friction, published) in [(0.0, "0.639, jammed"), (0.1, ""), (0.5, "0.574, jammed")] {
        let mut silo =
            Trial::new("silo", 4000, grain, &[("width", WIDTH), ("friction", friction)])?;
        silo.settle()?;
        overlap = overlap.max(f64::from(silo.world().max_penetration()?) / grain);
        let found = format!("{:.3}", in_bulk(&silo, WIDTH)?);
        let source = if published.is_empty() { "" } else { SOURCE };
        rows.push(Row::new(format!("Packing at μ = {friction}"), found, published, source));
    }
    rows.push(Row::new(
        "Deepest overlap in those packings",
        format!("{:.1}%", 1e2 * overlap),
        "",
        "",
    ));
    Ok(rows)
}

/// The packing fraction in the bulk of a silo that is so many grains wide.
pub fn in_bulk(silo: &Trial, width: f64) -> Result<f64> {
    let floor = silo.place(silo.named("floor")?).y;
    let heights = [floor + MARGIN, floor + silo.bed_height(floor) - 3.0];
    if heights[1] < heights[0] + 1.0 {
        return Err(
            "the bed is too shallow to have a bulk: the grains have sunk into each other".into()
        );
    }
    Ok(solid_share(silo.grains().map(|(_, place)| place), width / 2.0 - MARGIN, heights))
}

/// The share of an upright cylinder that spheres of diameter 1 fill. Each is summed as thin discs.
fn solid_share(centres: impl Iterator<Item = DVec3>, radius: f64, [low, high]: [f64; 2]) -> f64 {
    const DISCS: u32 = 40;
    let inside = |centre: DVec3| {
        let (bottom, top) = ((low - centre.y).max(-0.5), (high - centre.y).min(0.5));
        let thickness = (top - bottom).max(0.0) / f64::from(DISCS);
        let area = |disc| {
            let y = bottom + (f64::from(disc) + 0.5) * thickness;
            shared_area((0.25 - y * y).max(0.0).sqrt(), radius, centre.x.hypot(centre.z))
        };
        thickness * (0..DISCS).map(area).sum::<f64>()
    };
    centres.map(inside).sum::<f64>() / (PI * radius * radius * (high - low))
}

/// The area that a small and a large disc share, with their centres `apart`.
fn shared_area(small: f64, large: f64, apart: f64) -> f64 {
    if apart >= large + small {
        return 0.0;
    }
    if apart <= large - small {
        return PI * small * small;
    }
    let segment = |own: f64, other: f64| {
        let angle = ((apart * apart + own * own - other * other) / (2.0 * apart * own))
            .clamp(-1.0, 1.0)
            .acos();
        own * own * (angle - angle.sin() * angle.cos())
    };
    segment(small, large) + segment(large, small)
}

#[test]
fn a_cubic_lattice_fills_a_sixth_of_pi() {
    let at = |number: i32| f64::from(number % 20) - 9.7;
    let centres = (0..8000).map(|it| DVec3::new(at(it), at(it / 20), at(it / 400)));
    assert!((solid_share(centres, 4.5, [-3.1, 4.9]) - PI / 6.0).abs() < 0.003);
}
