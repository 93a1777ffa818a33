//! Rows whose Jacobian the user gives.

use serde::{Deserialize, Serialize};

/// One scalar row: Jacobian · velocities = target, held by a force within bounds.
///
/// The Jacobian is in world axes, about the mass centres, and stays as given until it is edited.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a row with a jacobian")]
#[must_use]
pub struct CustomRow {
    pub(crate) jacobian: [[f32; 6]; 2],
    #[serde(default)]
    pub(crate) target: f32,
    /// `None` is an open end.
    pub(crate) bounds: Option<[Option<f32>; 2]>,
}

impl CustomRow {
    /// For each of the two bodies, the factors on its velocity and then on its angular velocity.
    pub fn new(first: [f32; 6], second: [f32; 6]) -> Self {
        Self { jacobian: [first, second], target: 0.0, bounds: None }
    }

    /// The speed to hold, 0 by default.
    pub fn target(self, target: f32) -> Self {
        Self { target, ..self }
    }

    /// The range of the row's force, which has no ends by default. Either may be infinite.
    pub fn bounds(self, low: f32, high: f32) -> Self {
        Self { bounds: super::freedom::open_range(low, high), ..self }
    }
}
