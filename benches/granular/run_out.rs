//! How far a round column of grains spreads, against its aspect ratio a: its height over its radius.
//!
//! The published run-out (R∞ − R₀) / R₀ is 1.24 a below a = 1.7, and 1.6 √a above. It is for sand and
//! the like, so `column-collapse` has angular grains, with friction 0.5 and no rolling resistance.
//!
//! 1,000 grains settle in the tube, and a is taken from their mass centre. The tube is removed at
//! once, and they come to rest. These columns are only 8 to 17 grains wide, so the heap's edge is
//! blurred by a large share of its run-out. R∞ is therefore given as a range. It starts at the radius
//! where the grains cease to cover half of the ground, each counted as a disc one grain across. It
//! ends at the radius that holds 99% of them.

use std::f64::consts::PI;

use rockfall::BodyKind;

use crate::trial::Trial;
use crate::{Result, Row};

const GRAINS: u64 = 1000;

pub fn measure(grain: f64) -> Result<Vec<Row>> {
    let row = |aspect: f64| {
        let (found, run_out) = collapse(grain, aspect)?;
        let (law, published, divisor) = match aspect < 1.7 {
            true => ("a", "1.24", found),
            false => ("√a", "1.6", found.sqrt()),
        };
        let [low, high] = run_out.map(|it| it / divisor);
        let cell = format!("{low:.2} to {high:.2} (a = {found:.2})");
        Ok(Row::new(format!("Run-out over {law}, near a = {aspect}"), cell, published, "Lube 2004"))
    };
    [0.5, 1.0, 2.0, 4.0].into_iter().map(row).collect()
}

/// The aspect ratio that the column really had, and the range of its run-out.
fn collapse(grain: f64, aspect: f64) -> Result<(f64, [f64; 2])> {
    let mut column = Trial::new("column-collapse", GRAINS, grain, &[("aspect", aspect)])?;
    column.settle()?;
    // Every static body but the ground is a slab of the tube, one grain thick.
    let slabs: Vec<_> = column.bodies(BodyKind::Static).skip(1).collect();
    let radius = column.place(slabs[0]).with_y(0.0).length() - 0.5;
    let tube: Vec<_> = slabs.iter().map(|slab| slab.handle()).collect();
    let height = column.bed_height(0.0);
    column.world().remove_all(&tube)?;
    column.settle()?;
    let mut distances: Vec<_> = column.grains().map(|(_, place)| place.x.hypot(place.z)).collect();
    distances.sort_unstable_by(f64::total_cmp);
    let edges = [edge(&distances), distances[distances.len() * 99 / 100 - 1]];
    Ok((height / radius, edges.map(|edge| edge / radius - 1.0)))
}

/// The least radius at which grains at these distances from the axis cover under half of a ring
/// that is 2 grains wide.
fn edge(distances: &[f64]) -> f64 {
    let cover = |radius: f64| {
        let count = distances.iter().filter(|&&distance| (distance - radius).abs() < 1.0).count();
        count as f64 * (PI / 4.0) / (4.0 * PI * radius)
    };
    (20..)
        .map(|twentieths| f64::from(twentieths) / 20.0)
        .find(|&radius| cover(radius) < 0.5)
        .unwrap_or_default()
}

#[test]
fn the_edge_of_a_heap_ignores_strays() {
    // One layer that covers a disc of radius 10.
    let layer = (0..400).map(|number| (f64::from(number) + 0.5).sqrt() / 2.0);
    let distances: Vec<_> = layer.chain([14.0, 19.0, 60.0]).collect();
    assert!((edge(&distances) - 10.0).abs() < 0.1);
}
