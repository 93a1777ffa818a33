//! How much of a force a joint carries before it breaks. The twin of wgsl/breaking.wgsl, which
//! explains it.

use fearless_simd::prelude::*;

use super::block::SpatialVector;
use super::group::Substep;
use super::lanes::{Floats, Mask, Slots, Vector, splat};
use super::shared::Shared;
use super::solver_body::{has, quad};
use crate::joints::Constraint;

/// The inverses of the loads that break a batch of constraints, or 0 where none does.
#[derive(Clone, Copy)]
pub(super) struct Breaking<S: Simd>([Floats<S>; 2]);

impl<S: Simd> Breaking<S> {
    /// `None` if no lane can break.
    #[inline(always)]
    pub fn load(
        flags: Floats<S>,
        constraints: &Slots,
        shared: &Shared,
        substep: Substep,
    ) -> Option<Self> {
        let (simd, breaks) = (flags.token(), has::<S>(flags, Constraint::BREAKS));
        if breaks.all_false() {
            return None;
        }
        let elapsed = splat(simd, substep.length / (substep.share * shared.settings.dt as f32));
        let mut inverses = [splat(simd, 0.0); 2];
        for (part, inverse) in inverses.iter_mut().enumerate() {
            let [.., bears] = shared.constraints.gather(simd, constraints, quad::GOALS + part);
            *inverse = breaks.select(elapsed / bears.max(1e-9), *inverse);
        }
        Some(Self(inverses))
    }

    #[inline(always)]
    pub fn is_broken(&self, load: &SpatialVector<S>) -> Mask<S> {
        let (force, torque) = (load.linear * self.0[0], load.angular * self.0[1]);
        force.dot(force).max(torque.dot(torque)).simd_ge(Constraint::BROKEN * Constraint::BROKEN)
    }

    /// How many times `share` of `wrench` can be added to `load`.
    #[inline(always)]
    pub fn room(
        &self,
        load: &SpatialVector<S>,
        wrench: &SpatialVector<S>,
        share: f32,
    ) -> Floats<S> {
        let of_force = room(load.linear * self.0[0], wrench.linear * (self.0[0] * share));
        let of_torque = room(load.angular * self.0[1], wrench.angular * (self.0[1] * share));
        self.is_broken(load).select(splat(of_force.token(), 0.0), of_force.min(of_torque))
    }
}

#[inline(always)]
fn room<S: Simd>(load: Vector<S>, more: Vector<S>) -> Floats<S> {
    let (left, along) =
        ((-load.dot(load) + Constraint::BREAKING * Constraint::BREAKING).max(0.0), load.dot(more));
    left / (along + (along * along + more.dot(more) * left).sqrt()).max(1e-12)
}
