//! One solution of a batch of mechanisms. The twin of wgsl/mechanism/solve.wgsl, which explains it.

use fearless_simd::prelude::*;

use super::{MechanismBatch, Member, pair_of, push};
use crate::mechanism::Pattern;
use crate::slots::NONE;
use crate::solver::cpu::block::SpatialVector;
use crate::solver::cpu::lanes::{Floats, Mask, splat};
use crate::tuning::BREAKING_TOGETHER;

/// What a solution asks of the joints.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aim {
    /// No lock moves at this instant. Joint rows are left out.
    Present,
    /// The locks close their gaps over the substep.
    Biased,
    /// The locks keep their gaps.
    Closing,
}

impl<S: Simd> MechanismBatch<S> {
    /// Substitutes forward, and sweeps the joint rows. It changes nothing in the other `lanes`.
    /// Returns the power that stopping the locks takes.
    #[inline(never)]
    pub(super) fn sweep(
        &mut self,
        simd: S,
        pattern: &Pattern,
        aim: Aim,
        lanes: Mask<S>,
    ) -> Floats<S> {
        simd.vectorize(
            #[inline(always)]
            || {
                let (Self { ends, members, factor, .. }, none) = (self, SpatialVector::zero(simd));
                for (Member { constraint, slack, .. }, joint) in members.iter().zip(&pattern.joints)
                {
                    let (pair, turns) = (pair_of(ends, joint.ends), joint.held[1] != NONE);
                    let mut wrong = constraint.jacobian.present_rates(&pair, turns);
                    if aim != Aim::Present {
                        wrong.add(&constraint.jacobian.curve, splat(simd, 1.0), turns);
                    }
                    if aim == Aim::Biased {
                        wrong.add(&constraint.misses, constraint.soft.rate, turns);
                        wrong.linear = wrong.linear.plus(constraint.forces.linear, slack[0]);
                        wrong.angular = wrong.angular.plus(constraint.forces.angular, slack[1]);
                    }
                    for (node, rates) in joint.held.into_iter().zip([wrong.linear, wrong.angular]) {
                        if let Some(value) = factor.values.get_mut(node as usize) {
                            *value = rates;
                        }
                    }
                }
                let power = factor.substitute_forward(simd, pattern);

                for turn in 0..pattern.joints.len() {
                    let index =
                        if aim == Aim::Closing { pattern.joints.len() - 1 - turn } else { turn };
                    let (Member { constraint, is_whole, .. }, joint) =
                        (&mut members[index], &pattern.joints[index]);
                    if aim == Aim::Present || joint.loose == [NONE; 2] {
                        continue;
                    }
                    let rates = constraint
                        .jacobian
                        .rates(&pair_of(ends, joint.ends), constraint.setup.turns);
                    let rates = factor.answered_at(pattern, joint, rates);
                    let change = constraint.sweep_joint_rows(
                        rates,
                        none,
                        aim == Aim::Biased,
                        lanes & *is_whole,
                    );
                    factor.pass_on_at(pattern, joint, &change);
                    push(ends, joint.ends, constraint, &change);
                }
                power
            },
        )
    }

    /// Substitutes backward, and applies the locks' forces in these `lanes`.
    #[inline(never)]
    pub(super) fn apply_locks(&mut self, simd: S, pattern: &Pattern, lanes: Mask<S>) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (Self { ends, members, factor, .. }, none) = (self, SpatialVector::zero(simd));
                factor.substitute_backward(pattern);
                for (Member { constraint, .. }, joint) in members.iter_mut().zip(&pattern.joints) {
                    let [linear, angular] = joint.held;
                    let linear = *factor.values.get(linear as usize).unwrap_or(&none.linear);
                    let angular = *factor.values.get(angular as usize).unwrap_or(&none.angular);
                    push(
                        ends,
                        joint.ends,
                        constraint,
                        &SpatialVector::select(lanes, &SpatialVector { linear, angular }, &none),
                    );
                }
            },
        )
    }

    /// Cuts the curves of the joints that would put more energy into them than they took.
    #[inline(never)]
    pub(super) fn stay_passive(&mut self, simd: S, pattern: &Pattern) {
        simd.vectorize(
            #[inline(always)]
            || {
                let members = &mut self.members[..pattern.joints.len()];
                let (mut taken, mut given) = (self.credit, splat(simd, 0.0));
                let mut is_driven = Mask::<S>::splat(simd, false);
                for Member { constraint, arriving, .. } in &*members {
                    let [own_taken, own_given] = constraint.powers(arriving);
                    (taken, given) = (taken + own_taken, given + own_given);
                    is_driven |= constraint.setup.assembling;
                }
                let gains = given.simd_gt(0.0) & taken.simd_lt(given) & !is_driven;
                if gains.any_true() {
                    let kept = gains.select(taken.max(0.0) / given, splat(simd, 1.0));
                    for member in members {
                        member.constraint.scale_curve(kept);
                    }
                }
            },
        );
    }

    /// Breaks the joint that the forces would overload first, and leaves it what it carries until
    /// then. Says in which lanes one broke.
    #[inline(never)]
    pub(super) fn break_weakest(&mut self, simd: S, pattern: &Pattern, share: f32) -> Mask<S> {
        simd.vectorize(
            #[inline(always)]
            || {
                let one = splat(simd, 1.0);
                let mut least = one;
                for member in &self.members[..pattern.joints.len()] {
                    least = least.min(member.room(share));
                }
                for (member, joint) in self.members.iter_mut().zip(&pattern.joints) {
                    let room = member.room(share);
                    let breaks = room.simd_lt(1.0) & room.simd_le(least * BREAKING_TOGETHER);
                    if breaks.any_true() {
                        let (kept, constraint) = (breaks.select(room, one), &mut member.constraint);
                        let forces = constraint.forces;
                        push(
                            &mut self.ends,
                            joint.ends,
                            constraint,
                            &SpatialVector::zero(simd).plus(&forces, kept - 1.0),
                        );
                        constraint.forces = SpatialVector::zero(simd).plus(&forces, kept);
                        constraint.scale_joint_rows(kept);
                        member.is_whole &= !breaks;
                    }
                }
                least.simd_lt(1.0)
            },
        )
    }
}

impl<S: Simd> Member<S> {
    /// The share of its forces that it can carry, or 1 if it has broken already.
    #[inline(always)]
    fn room(&self, share: f32) -> Floats<S> {
        let (constraint, one) = (&self.constraint, splat(self.slack[0].token(), 1.0));
        let Some(breaking) = &constraint.breaking else { return one };
        let wrench = constraint.jacobian.wrench(&constraint.forces, constraint.setup.turns);
        self.is_whole.select(breaking.room(&constraint.load, &wrench, share), one)
    }
}
