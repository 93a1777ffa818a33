//! The load on a silo's floor against the height of the grains on it.
//!
//! Friction at the wall carries the rest of their weight. Janssen gives the floor's part, as a height
//! of grains, as λ (1 − exp(−H / λ)). It saturates at λ = D / (4 μ K), where K is the ratio of
//! horizontal to vertical stress.
//!
//! Spheres of friction 0.5 settle in a `silo` 8 grains wide. The law assumes that the wall's friction
//! is fully used, which pouring alone does not bring about. So, as in the laboratory (Vanel and Clément
//! 1999), the floor then sinks slowly: by 0.3 grains in 15 √(d/g). The load is the mean over the last
//! two thirds of that. λ is fitted to the four loads by least squares.

use rockfall::{Body, BodyKind, Edit, Shape};

use crate::trial::Trial;
use crate::{Result, Row, fit};

const WIDTH: f64 = 8.0;
const FRICTION: f64 = 0.5;
/// About the grains in a bed that is as high as it is wide.
const GRAINS_PER_WIDTH: u64 = 420;
const SINKING_SPEED: f64 = 0.02;
const SINKING_TIME: f64 = 15.0;
const SOURCE: &str = "Janssen 1895";

pub fn measure(grain: f64) -> Result<Vec<Row>> {
    let (mut rows, mut points) = (Vec::new(), Vec::new());
    for widths in [1, 2, 4, 6] {
        let [height, load] = weigh(grain, widths * GRAINS_PER_WIDTH)?;
        let quantity =
            format!("Floor load as a height of grains, in widths, under a bed near {widths}");
        rows.push(Row::new(quantity, format!("{load:.2} (of {height:.2})"), "Saturates", SOURCE));
        points.push([height, load]);
    }
    let length = saturation_length(&points);
    let found = format!("{length:.2} (K = {:.2})", 1.0 / (4.0 * FRICTION * length));
    rows.push(Row::new("Saturated load λ, in widths", found, "1 / (4 μ K)", SOURCE));
    Ok(rows)
}

/// The height of a bed of `count` grains, and the height of it that the floor carries, in widths.
fn weigh(grain: f64, count: u64) -> Result<[f64; 2]> {
    let mut silo = Trial::new("silo", count, grain, &[("width", WIDTH), ("friction", FRICTION)])?;
    let level = silo.place(silo.named("floor")?).y;
    silo.remove("floor")?;
    silo.remove("gate")?;
    let (half_width, half_height) = ((WIDTH * grain) as f32, grain as f32);
    let piston = Body::kinematic(Shape::cuboid(half_width, half_height, half_width));
    let piston = piston.at_precise([0.0, (level - 1.0) * grain, 0.0]).friction(FRICTION as f32);
    let piston = silo.world().add(piston)?;
    silo.settle()?;

    let (start, height) = (silo.time(), silo.bed_height(level) / WIDTH);
    let mass: f64 = silo.bodies(BodyKind::Dynamic).map(|body| f64::from(body.mass())).sum();
    let speed = (SINKING_SPEED * silo.speed_unit()) as f32;
    silo.world().edit(piston, Edit::Velocity([0.0, -speed, 0.0]))?;
    let mut loads = Vec::new();
    while silo.time() < start + SINKING_TIME {
        silo.world().step()?;
        if silo.time() > start + SINKING_TIME / 3.0 {
            loads.push(-f64::from(silo.world().contact_force(piston)?[1]));
        }
    }
    Ok([height, height * fit::mean(loads.into_iter()) / (mass * silo.gravity)])
}

/// The λ, from 0.01 to 100, at which Janssen's law best fits these heights and loads.
fn saturation_length(points: &[[f64; 2]]) -> f64 {
    let misfit = |length: f64| {
        let miss = |&[height, load]: &[f64; 2]| length * (1.0 - (-height / length).exp()) - load;
        fit::mean(points.iter().map(|point| miss(point).powi(2)))
    };
    let lengths = (-2000..=2000).map(|step| 10f64.powf(f64::from(step) / 1000.0));
    lengths.min_by(|&a, &b| misfit(a).total_cmp(&misfit(b))).unwrap_or_default()
}

#[test]
fn the_saturation_length_is_found_from_loads_that_follow_the_law() {
    let points = [1.0, 2.0, 4.0].map(|height: f64| [height, 1.3 * (1.0 - (-height / 1.3).exp())]);
    assert!((saturation_length(&points) - 1.3).abs() < 0.005);
}
