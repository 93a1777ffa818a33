//! What the narrow phase reads of a body for each of its pairs, in one cache line.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};

use super::{Horizon, State};
use crate::portable::Quat;

/// A copy of parts of a [`State`], renewed whenever its bounds are checked.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Outlook {
    pub rotation: Quat,
    /// This and `sweep` are for one stride of the body's level.
    pub travel: Vec3,
    pub sweep: f32,
    pub position: DVec3,
    pub reach: f32,
    pub width: f32,
}

impl Outlook {
    /// The rotation; the travel and the sweep; and two quads that end in the reach and the width.
    #[inline(always)]
    pub fn quads(&self) -> &[[f32; 4]; 4] {
        bytemuck::cast_ref(self)
    }

    #[inline(always)]
    pub fn new(state: &State, horizon: Horizon) -> Self {
        Self {
            rotation: state.dynamics.rotation,
            travel: state.travel(horizon).into(),
            sweep: state.sweep(horizon.dt),
            position: state.position,
            reach: state.reach,
            width: state.width,
        }
    }
}
