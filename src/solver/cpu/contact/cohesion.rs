//! The bridges of a batch of rows. The twin of wgsl/cohesion.wgsl; src/collision/cohesion.rs has the
//! law.

use fearless_simd::prelude::*;

use super::Points;
use crate::collision::Cling;
use crate::solver::cpu::lanes::{Floats, splat};
use crate::tuning::BRIDGE_LENGTH;

/// The rolling resistance and the pull-off force in each lane's [`Cling`].
#[inline(always)]
pub(super) fn unpack<S: Simd>(cling: Floats<S>) -> [Floats<S>; 2] {
    let (is_packed, bits) = (cling.simd_lt(0.0), cling.to_bits());
    let rolling: Floats<S> = ((bits & Cling::ROLLING_MASK) << Cling::ROLLING_SHIFT).bitcast();
    let pull_off: Floats<S> = (bits & !Cling::ROLLING_MASK).bitcast();
    [is_packed.select(rolling, cling), is_packed.select(-pull_off, splat(cling.token(), 0.0))]
}

/// It is all 0 in a lane without cohesion.
#[derive(Clone, Copy)]
pub(super) struct Bridges<S: Simd> {
    pull_off: Floats<S>,
    /// The most that each point may pull with in this substep, and the sum of those.
    pub pulls: [Floats<S>; 4],
    pub total: Floats<S>,
}

impl<S: Simd> Bridges<S> {
    #[inline(always)]
    pub fn new(pull_off: Floats<S>) -> Self {
        let zero = splat(pull_off.token(), 0.0);
        Self { pull_off, pulls: [zero; 4], total: zero }
    }

    /// Shares the pull-off force among the points that are within a bridge's length.
    #[inline(always)]
    pub fn share(&mut self, points: &[Points<S>], width: Floats<S>) {
        let (zero, one) = (splat(width.token(), 0.0), splat(width.token(), 1.0));
        let mut count = zero;
        for (near, point) in self.pulls.iter_mut().zip(points) {
            *near = point.separation.simd_lt(width * BRIDGE_LENGTH).select(one, zero);
            count += *near;
        }
        let each = self.pull_off / count.max(1.0);
        for pull in &mut self.pulls[..points.len()] {
            *pull *= each;
        }
        self.total = each * count;
    }

    /// The force of a point: what it `pushes` with, unless the force that `holds` it from opening is a
    /// pull.
    #[inline(always)]
    pub fn force(&self, index: usize, pushes: Floats<S>, holds: Floats<S>) -> Floats<S> {
        let most = self.pulls[index];
        (holds.simd_lt(0.0) & most.simd_gt(0.0)).select(holds.max(-most), pushes)
    }
}
