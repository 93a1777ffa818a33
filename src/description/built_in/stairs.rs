//! Kleppmann's (2007) rag-doll on a straight and a spiral staircase.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3, dvec3};

use super::kit::Kit;
use super::place::{grid_place, ground_under};
use super::ragdoll::{self, Doll};
use super::sheet::Sheet;
use crate::description::format::Parts;
use crate::portable::Turns;
use crate::{Body, Shape};

/// Two staircases, each with a doll.
pub(super) const PAIR_PARTS: f64 = 2.0 * (1.0 + ragdoll::PARTS);
const STEPS: u32 = 24;
const RISE: f64 = 0.2;
const WALL: f64 = 2.2;
/// His stairs had no friction at all. These are polished.
const FRICTION: f32 = 0.02;

/// A point on the floor, from the steps down and the share of the way across.
type Plan = fn(f64, f64) -> DVec3;

fn straight(steps: f64, across: f64) -> DVec3 {
    dvec3(1.8 * across - 0.9, 0.0, 0.22 * steps)
}

fn spiral(steps: f64, across: f64) -> DVec3 {
    DQuat::about_y(-TAU * steps / 45.0) * DVec3::X * (0.2 + 1.7 * across)
}

/// Treads and risers between two walls, after a landing that is two steps long.
fn flight(plan: Plan) -> Shape {
    let mut sheet = Sheet::default();
    for step in -2..STEPS as i32 {
        let height = RISE * f64::from(STEPS as i32 - step.max(0));
        let at =
            |ahead: f64, across, up: f64| plan(f64::from(step) + ahead, across).with_y(height + up);
        sheet.face([at(0.0, 0.0, 0.0), at(1.0, 0.0, 0.0), at(1.0, 1.0, 0.0), at(0.0, 1.0, 0.0)]);
        if step >= 0 {
            sheet.face([
                at(1.0, 0.0, 0.0),
                at(1.0, 0.0, -RISE),
                at(1.0, 1.0, -RISE),
                at(1.0, 1.0, 0.0),
            ]);
        }
        for side in [0.0, 1.0] {
            sheet.face([
                at(0.0, side, 0.0),
                at(1.0, side, 0.0),
                at(1.0, side, WALL),
                at(0.0, side, WALL),
            ]);
        }
    }
    sheet.finish()
}

/// Each staircase is followed by its doll, who has just stumbled at the top.
pub(super) fn stairs(pairs: u64) -> Parts<'static> {
    const PITCH: f64 = 20.0;
    let flights =
        [(straight as Plan, -4.0), (spiral, 4.0)].map(|(plan, x)| (plan, x, flight(plan)));
    let mut kit = Kit::on(ground_under(pairs, PITCH, 40.0));
    for number in 0..pairs {
        let [left, z] = grid_place(number, pairs, PITCH);
        for (plan, x, shape) in &flights {
            let origin = dvec3(left + x, 0.0, z);
            kit.add(Body::fixed(shape.clone()).at_precise(origin).friction(FRICTION));
            let position = origin + plan(0.0, 0.5).with_y(RISE * f64::from(STEPS) + 0.05);
            let rotation = DQuat::about_x(0.3);
            Doll { position, rotation, velocity: [0.0, 0.0, 1.5], friction: 0.6, reduced: false }
                .build(&mut kit);
        }
    }
    kit.finish()
}
