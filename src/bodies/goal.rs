//! The pose that a kinematic body is to have at the end of a step.

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use super::{Fixture, State};
use crate::portable::{Quat, Turns};

/// A rotation in single precision cannot be brought nearer than this to another, in radians.
const FINEST_TURN: f64 = 4e-7;
/// A body is where it should be if it is within this share of a step's motion of there.
const ON_COURSE: f64 = 1e-3;

/// Without a `position` the shape's origin stays where it is, and without a `rotation` the body
/// keeps its angular velocity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Goal {
    /// Of the shape's origin.
    pub position: Option<[f64; 3]>,
    pub rotation: Option<[f32; 4]>,
    /// The steps that the world had taken when this was asked. In any later step the body stops.
    pub step: u64,
}

impl Goal {
    /// The shortest turn that is left to make, as a rotation vector in world axes.
    fn turn(&self, state: &State) -> Option<DVec3> {
        let to = Quat::from_array(self.rotation?).as_dquat().normalize();
        let turn = to * state.dynamics.rotation.as_dquat().normalize().conjugate();
        Some(if turn.w < 0.0 { -turn } else { turn }.rotation_vector())
    }

    /// The velocity of the mass centre, and the angular velocity, that take the body there in `dt`.
    /// What is left over from rounding gives none, since a body that moves at all keeps others awake.
    pub fn velocities(&self, state: &State, fixture: &Fixture, dt: f64) -> [Vec3; 2] {
        let angular = match self.turn(state) {
            Some(turn) if turn.length() > FINEST_TURN => (turn / dt).as_vec3(),
            Some(_) => Vec3::ZERO,
            None => state.dynamics.angular,
        };
        let mut turned = *state;
        turned.dynamics.angular = angular;
        turned.drive(dt);
        let origin = self.position.map_or_else(|| fixture.origin(state), DVec3::from);
        let travel = origin + fixture.centre_offset(&turned).as_dvec3() - state.position;
        let is_there = travel.length() <= rounding(state);
        [if is_there { Vec3::ZERO } else { (travel / dt).as_vec3() }, angular]
    }

    /// Whether the body is there, but for the rounding of a step of `dt` at its present velocities.
    pub fn is_reached(&self, state: &State, fixture: &Fixture, dt: f64) -> bool {
        let [travel, turn] = [state.dynamics.linear, state.dynamics.angular]
            .map(|velocity| ON_COURSE * f64::from(velocity.length()) * dt);
        let (turn, lever) = (turn + 4.0 * FINEST_TURN, f64::from(fixture.center_of_mass.length()));
        // `gpu-resident` keeps positions to a quarter of a nanometre.
        let near = travel + turn * lever + rounding(state) + 1e-9;
        self.position.is_none_or(|at| fixture.origin(state).distance(at.into()) <= near)
            && self.turn(state).is_none_or(|left| left.length() <= turn)
    }
}

fn rounding(state: &State) -> f64 {
    1e-12 + 4.0 * f64::EPSILON * state.position.length()
}
