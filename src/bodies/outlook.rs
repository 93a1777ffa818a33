//! What the narrow phase reads of a body for each of its pairs, in one cache line.

use glam::{DVec3, Quat, Vec3};

use super::{Horizon, State};

/// A copy of parts of a [`State`], renewed whenever its bounds are checked.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(crate) struct Outlook {
    pub rotation: Quat,
    pub position: DVec3,
    /// This and `sweep` are for one stride of the body's level.
    pub travel: Vec3,
    pub sweep: f32,
    pub reach: f32,
    pub width: f32,
}

impl Outlook {
    #[inline]
    pub fn new(state: &State, horizon: Horizon) -> Self {
        Self {
            rotation: state.dynamics.rotation,
            position: state.position,
            travel: state.travel(horizon).into(),
            sweep: state.sweep(horizon.dt),
            reach: state.reach,
            width: state.width,
        }
    }
}
