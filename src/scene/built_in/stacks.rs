//! Stacks of unit cubes.

use std::iter::once;

use super::place::{centred, ground, root_above};
use crate::scene::Parts;
use crate::scene::body::BodySpec;
use crate::scene::shape::ShapeSpec;

pub(super) const TOWER_HEIGHT: u64 = 10;

fn cube(x: f64, level: u64, z: f64) -> BodySpec {
    BodySpec::new(ShapeSpec::Box([0.5; 3]), [x, level as f64 + 0.5, z])
}

fn column(height: u64, x: f64, z: f64) -> impl Iterator<Item = BodySpec> {
    (0..height).map(move |level| cube(x, level, z))
}

/// Levels that narrow by one cube each. `depth` gives a level's extent in z from its width.
pub(super) fn pyramid(levels: u64, depth: fn(u64) -> u64) -> Parts<'static> {
    let cubes = (0..levels).flat_map(move |level| {
        let width = levels - level;
        let depth = depth(width);
        (0..width * depth)
            .map(move |at| cube(centred(at / depth, width), level, centred(at % depth, depth)))
    });
    Parts::of_bodies(once(ground(levels as f64 + 20.0)).chain(cubes))
}

pub(super) fn towers(count: u64) -> Parts<'static> {
    let side = root_above(count, 2);
    let along = move |place: u64| 3.0 * (place as f64 - side as f64 / 2.0);
    let cubes =
        (0..count).flat_map(move |at| column(TOWER_HEIGHT, along(at % side), along(at / side)));
    Parts::of_bodies(once(ground(1.5 * side as f64 + 20.0)).chain(cubes))
}

pub(super) fn tower(cubes: u64) -> Parts<'static> {
    Parts::of_bodies(once(ground(cubes as f64 + 50.0)).chain(column(cubes, 0.0, 0.0)))
}
