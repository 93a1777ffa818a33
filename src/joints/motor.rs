//! Motors on one coordinate, and on a whole rotation.

use glam::DQuat;
use serde::{Deserialize, Serialize};

use crate::portable::Turns;

/// Drives one coordinate of a joint to a speed or a position.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = r#"a motor such as {"velocity": 2}"#)]
#[must_use]
pub struct Motor {
    pub(crate) velocity: Option<f32>,
    pub(crate) position: Option<f32>,
    pub(crate) max_force: Option<f32>,
    pub(crate) max_speed: Option<f32>,
    pub(crate) stiffness: Option<f32>,
    pub(crate) damping: Option<f32>,
}

impl Motor {
    /// Holds this speed, in m/s or rad/s.
    pub fn velocity(velocity: f32) -> Self {
        Self { velocity: Some(velocity), ..Self::default() }
    }

    /// Goes to this coordinate and holds it, with no gains to tune. An angle counts whole turns.
    pub fn position(position: f32) -> Self {
        Self { position: Some(position), ..Self::default() }
    }

    /// The speed at which the position is moving, so that it is followed without lag.
    pub fn moving_at(self, velocity: f32) -> Self {
        Self { velocity: Some(velocity), ..self }
    }

    /// The most force or torque that it may use. It has no bound by default.
    pub fn max_force(self, max_force: f32) -> Self {
        Self { max_force: (max_force != f32::INFINITY).then_some(max_force), ..self }
    }

    /// The most speed at which a motor without gains closes on its position.
    pub fn max_speed(self, max_speed: f32) -> Self {
        Self { max_speed: Some(max_speed), ..self }
    }

    /// Makes the force stiffness × the error in position + damping × the error in speed.
    pub fn gains(self, stiffness: f32, damping: f32) -> Self {
        Self { stiffness: Some(stiffness), damping: Some(damping), ..self }
    }

    pub(crate) fn has_gains(&self) -> bool {
        self.stiffness.is_some() || self.damping.is_some()
    }
}

/// Drives the turning of a joint's second frame about all three axes of its first.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = r#"a motor such as {"velocity": [0, 2, 0]}"#)]
#[must_use]
pub struct AngularMotor {
    pub(crate) velocity: Option<[f32; 3]>,
    pub(crate) rotation: Option<[f32; 4]>,
    pub(crate) max_force: Option<f32>,
    pub(crate) stiffness: Option<f32>,
    pub(crate) damping: Option<f32>,
}

impl AngularMotor {
    /// Holds this angular velocity, in the first frame's axes.
    pub fn velocity(velocity: impl Into<[f32; 3]>) -> Self {
        Self { velocity: Some(velocity.into()), ..Self::default() }
    }

    /// Holds the angular velocity that leads the short way from one rotation to another in `seconds`.
    pub(crate) fn carrying(from: DQuat, to: DQuat, seconds: f64) -> Self {
        let turn = to * from.inverse();
        let short = if turn.w < 0.0 { -turn } else { turn };
        Self::velocity((short.rotation_vector() / seconds).as_vec3())
    }

    /// Turns the short way to this quaternion and holds it, with no gains to tune.
    pub fn rotation(rotation: impl Into<[f32; 4]>) -> Self {
        Self { rotation: Some(rotation.into()), ..Self::default() }
    }

    /// The angular velocity at which the rotation is moving, so that it is followed without lag.
    pub fn moving_at(self, velocity: impl Into<[f32; 3]>) -> Self {
        Self { velocity: Some(velocity.into()), ..self }
    }

    /// The most torque that it may use, in any direction. It has no bound by default.
    pub fn max_force(self, max_force: f32) -> Self {
        Self { max_force: (max_force != f32::INFINITY).then_some(max_force), ..self }
    }

    /// Makes the torque stiffness × the error in rotation + damping × the error in speed.
    pub fn gains(self, stiffness: f32, damping: f32) -> Self {
        Self { stiffness: Some(stiffness), damping: Some(damping), ..self }
    }

    /// Its part about one axis, on which the coordinate is the error in rotation.
    pub(crate) fn about(&self, axis: usize) -> Motor {
        Motor {
            velocity: self.velocity.map(|velocity| velocity[axis]),
            position: self.rotation.map(|_| 0.0),
            max_force: self.max_force,
            max_speed: None,
            stiffness: self.stiffness,
            damping: self.damping,
        }
    }
}
