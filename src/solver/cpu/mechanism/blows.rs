//! What a batch of mechanisms does in impact passes. wgsl/mechanism/phases.wgsl explains it.

use fearless_simd::prelude::*;

use super::{MechanismBatch, Member};
use crate::mechanism::Pattern;
use crate::solver::cpu::block::SpatialVector;
use crate::solver::cpu::lanes::splat;
use crate::solver::cpu::shared::{Motions, Shared};
use crate::tuning::MOST_LEVERED_BLOW;

impl<S: Simd> MechanismBatch<S> {
    /// Gives the links the velocities of the proposed blows alone. Says whether there are any.
    #[inline(never)]
    pub(super) fn take_proposals(&mut self, simd: S, pattern: &Pattern, shared: &Shared) -> bool {
        simd.vectorize(
            #[inline(always)]
            || {
                let (links, others) = self.ends.split_at_mut(pattern.links as usize);
                let mut energy = splat(simd, 0.0);
                for link in links {
                    let blow = Motions::load(simd, &shared.moved, &link.bodies);
                    let angular = link.response.angular.times(blow.angular);
                    link.motion = Motions::new(blow.linear * link.response.linear, angular);
                    energy += blow.error;
                }
                let is_struck = energy.simd_gt(0.0).any_true();
                for end in others.iter_mut().filter(|_| is_struck) {
                    end.motion = Motions::zero(simd);
                }
                is_struck
            },
        )
    }

    #[inline(never)]
    pub(super) fn answer_proposals(
        &mut self,
        simd: S,
        pattern: &Pattern,
        shared: &Shared,
        share: f32,
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (zero, links) = (splat(simd, 0.0), pattern.links as usize);
                let (mut meant, mut done) = (zero, zero);
                for link in &self.ends[..links] {
                    let blow = Motions::load(simd, &shared.moved, &link.bodies);
                    let own =
                        blow.linear.dot(link.motion.linear) + blow.angular.dot(link.motion.angular);
                    (meant, done) = (meant + blow.error, done + own + blow.overlap);
                }
                let mut scale = meant / done.max(meant * MOST_LEVERED_BLOW.recip()).max(1e-36);
                for Member { constraint, is_whole, .. } in &mut self.members[..pattern.joints.len()]
                {
                    let forces =
                        std::mem::replace(&mut constraint.forces, SpatialVector::zero(simd));
                    if let Some(breaking) = &constraint.breaking {
                        let wrench = constraint.jacobian.wrench(&forces, constraint.setup.turns);
                        let room = breaking.room(&constraint.load, &wrench, share).max(1.0);
                        scale = is_whole.select(scale.min(room), scale);
                    }
                }
                for link in &self.ends[..links] {
                    let is_struck =
                        Motions::load(simd, &shared.moved, &link.bodies).error.simd_gt(0.0);
                    let now = Motions::load(simd, &shared.motions, &link.bodies);
                    let answer =
                        Motions { error: is_struck.select(scale, zero), overlap: meant, ..now };
                    answer.store(&shared.moved, &link.bodies, self.lanes);
                }
                self.ends[links..].iter_mut().for_each(|end| end.motion = end.before);
            },
        )
    }

    /// Adds what the locks took of a blow to their loads, and makes room for the next proposals.
    #[inline(never)]
    pub(super) fn end_blow(&mut self, simd: S, pattern: &Pattern, shared: &Shared, share: f32) {
        simd.vectorize(
            #[inline(always)]
            || {
                for Member { constraint, .. } in &mut self.members[..pattern.joints.len()] {
                    let (forces, turns) = (
                        std::mem::replace(&mut constraint.forces, SpatialVector::zero(simd)),
                        constraint.setup.turns,
                    );
                    constraint.load.add(
                        &constraint.jacobian.wrench(&forces, turns),
                        splat(simd, share),
                        turns,
                    );
                }
                for link in &self.ends[..pattern.links as usize] {
                    Motions::zero(simd).store(&shared.moved, &link.bodies, self.lanes);
                }
            },
        )
    }
}
