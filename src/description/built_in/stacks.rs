//! Stacks of unit cubes, and dominoes.

use std::f64::consts::{PI, TAU};
use std::iter::once;

use glam::{DQuat, DVec3};

use super::place::{centred, ground, root_above, rounded};
use crate::description::format::Parts;
use crate::description::format::body::BodySpec;
use crate::description::format::shape::ShapeSpec;
use crate::portable::Turns;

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

/// A spiral that is toppled from its inner end.
pub(super) fn dominoes(count: u64) -> Parts<'static> {
    const GAP: f64 = 0.55;
    const TURN_PITCH: f64 = 1.5;
    const INNER_RADIUS: f64 = 3.0;
    // Each domino takes up an equal area, which spaces them evenly along the spiral.
    let radius =
        |number: u64| (INNER_RADIUS.powi(2) + number as f64 * GAP * TURN_PITCH / PI).sqrt();
    let dominoes = (0..count).map(move |number| {
        let turn = DQuat::about_y(-TAU * (radius(number) - INNER_RADIUS) / TURN_PITCH);
        let position = (turn * DVec3::X * radius(number)).with_y(0.5).to_array();
        let mut domino =
            BodySpec::new(ShapeSpec::Box([0.25, 0.5, 0.06]), position.map(|it| rounded(it, 4)));
        domino.rotation = Some(turn.to_array().map(|it| rounded(it, 7)));
        if number == 0 {
            (domino.velocity, domino.angular_velocity) =
                (Some([0.0, 0.0, 0.75]), Some([1.5, 0.0, 0.0]));
        }
        domino
    });
    Parts::of_bodies(once(ground(radius(count).ceil() + 20.0)).chain(dominoes))
}
