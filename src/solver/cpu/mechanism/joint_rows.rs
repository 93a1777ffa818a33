//! Solves the joint rows of a batch of mechanisms together. The twin of
//! wgsl/mechanism/joint_rows.wgsl, which explains it.

use fearless_simd::prelude::*;

use super::{MechanismBatch, Member, pair_of, push};
use crate::joints::JointRow;
use crate::mechanism::Pattern;
use crate::slots::NONE;
use crate::solver::cpu::block::SpatialVector;
use crate::solver::cpu::joint_row::OPEN;
use crate::solver::cpu::lanes::{Floats, Mask, splat};
use crate::solver::cpu::shared::Motions;
use crate::tuning::{CLOSED, JOINT_ROW_RESIDUAL, LEAST_PIVOT};

/// What the conjugate gradients keep of one joint row.
#[derive(Clone, Copy)]
pub(super) struct Search<S: Simd> {
    /// The least and the most force.
    allowed: [Floats<S>; 2],
    rate: Floats<S>,
    /// The change of force that the joint row would make alone, or 0 at a bound.
    wish: Floats<S>,
    direction: Floats<S>,
    /// The rate that a whole step along the direction adds.
    effect: Floats<S>,
    /// Its force before the search.
    start: Floats<S>,
}

impl<S: Simd> Search<S> {
    pub fn blank(simd: S) -> Self {
        let zero = splat(simd, 0.0);
        Self {
            allowed: [zero; 2],
            rate: zero,
            wish: zero,
            direction: zero,
            effect: zero,
            start: zero,
        }
    }
}

impl<S: Simd> MechanismBatch<S> {
    /// Follows a biased sweep of the joint rows, between the two substitutions.
    #[inline(never)]
    pub(super) fn refine_joint_rows(&mut self, simd: S, pattern: &Pattern, lanes: Mask<S>, h: f32) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (zero, count) = (splat(simd, 0.0), pattern.joints.len());
                for (member, joint) in self.members.iter_mut().zip(&pattern.joints) {
                    if joint.loose != [NONE; 2] {
                        let (constraint, pair) =
                            (&member.constraint, pair_of(&self.ends, joint.ends));
                        let rates = constraint.jacobian.rates(&pair, constraint.setup.turns);
                        member.start_search(&self.factor.answered_at(pattern, joint, rates), lanes);
                    }
                }
                let (mut going, mut first, mut last, mut has_moved) = (lanes, zero, zero, false);
                self.factor.swap_values();
                for round in 0..pattern.rounds {
                    let (mut square, mut worst) = (zero, zero);
                    for member in &mut self.members[..count] {
                        member.add_residuals(&mut square, &mut worst);
                    }
                    first = if round == 0 { square } else { first };
                    going &= square.simd_gt(first * JOINT_ROW_RESIDUAL.powi(2))
                        & (worst * h).simd_gt(CLOSED);
                    if going.all_false() {
                        break;
                    }
                    self.try_direction(
                        pattern,
                        going,
                        last.simd_gt(0.0).select(square / last, zero),
                    );
                    (last, has_moved) = (self.descend(pattern).select(zero, square), true);
                }
                self.factor.swap_values();
                for (Member { constraint, searches, .. }, joint) in
                    self.members.iter_mut().zip(&pattern.joints)
                {
                    if has_moved && joint.loose != [NONE; 2] {
                        let mut change = SpatialVector::zero(simd);
                        for (aimed, search) in constraint.joint_rows.iter().zip(searches) {
                            change = change.plus(&aimed.way, aimed.joint_row.force - search.start);
                        }
                        self.factor.pass_on_at(pattern, joint, &change);
                        push(&mut self.ends, joint.ends, constraint, &change);
                    }
                }
            },
        )
    }

    /// Finds the effect of the next direction, which keeps this share of the last.
    #[inline(always)]
    fn try_direction(&mut self, pattern: &Pattern, going: Mask<S>, kept: Floats<S>) {
        let (Self { ends, members, factor, .. }, simd) = (self, kept.token());
        ends.iter_mut().for_each(|end| end.trial = Motions::zero(simd));
        factor.values[..pattern.held as usize].fill(SpatialVector::zero(simd).linear);
        for (Member { constraint, searches, .. }, joint) in members.iter_mut().zip(&pattern.joints)
        {
            if joint.loose != [NONE; 2] {
                let mut forces = SpatialVector::zero(simd);
                for (aimed, search) in constraint.joint_rows.iter().zip(searches) {
                    let direction = search.direction.mul_add(kept, search.wish);
                    let is_free = going & !search.wish.simd_eq(0.0);
                    search.direction = is_free.select(direction, splat(simd, 0.0));
                    forces = forces.plus(&aimed.way, search.direction);
                }
                factor.pass_on_at(pattern, joint, &forces);
                let [a, b] = [joint.ends[0] as usize, joint.ends[1] as usize];
                let mut pair = [ends[a].trial, ends[b].trial];
                constraint
                    .jacobian
                    .apply(&mut pair, &constraint.jacobian.wrench(&forces, constraint.setup.turns));
                [ends[a].trial, ends[b].trial] = pair;
            }
        }
        for (Member { constraint, searches, .. }, joint) in members.iter_mut().zip(&pattern.joints)
        {
            if joint.loose != [NONE; 2] {
                let pair = [ends[joint.ends[0] as usize].trial, ends[joint.ends[1] as usize].trial];
                let rates = constraint.jacobian.present_rates(&pair, constraint.setup.turns);
                let rates = factor.answered_at(pattern, joint, rates);
                for (aimed, search) in constraint.joint_rows.iter().zip(searches) {
                    search.effect = aimed.way.dot(&rates);
                }
            }
        }
    }

    /// Takes the best step along the direction. Says in which lanes a bound cut it short.
    #[inline(always)]
    fn descend(&mut self, pattern: &Pattern) -> Mask<S> {
        let (simd, count) = (self.credit.token(), pattern.joints.len());
        let zero = splat(simd, 0.0);
        let (mut slope, mut curvature, mut alone, mut room) = (zero, zero, zero, splat(simd, OPEN));
        for Member { constraint, searches, .. } in &self.members[..count] {
            for (aimed, search) in constraint.joint_rows.iter().zip(searches) {
                let (joint_row, direction) = (&aimed.joint_row, search.direction);
                let (moves, update) = (!direction.simd_eq(0.0), joint_row.updates[1]);
                let weighed = moves.select(direction / update.step, zero);
                slope += weighed * search.wish;
                alone += weighed * direction;
                curvature += direction * update.leak.mul_add(weighed, search.effect);
                let bound = direction.simd_gt(0.0).select(search.allowed[1], search.allowed[0]);
                room = moves.select(room.min((bound - joint_row.force) / direction), room);
            }
        }
        let best = slope.max(0.0) / curvature.max(alone * LEAST_PIVOT).max(1e-36);
        let length = best.min(room * (1.0 + 4.0 * f32::EPSILON));
        for Member { constraint, searches, .. } in &mut self.members[..count] {
            for (aimed, search) in constraint.joint_rows.iter_mut().zip(searches) {
                let ([low, high], old) = (search.allowed, aimed.joint_row.force);
                aimed.joint_row.force = search.direction.mul_add(length, old).max(low).min(high);
                search.rate = search.effect.mul_add(length, search.rate);
            }
        }
        room.simd_lt(best)
    }
}

impl<S: Simd> Member<S> {
    #[inline(always)]
    fn start_search(&mut self, rates: &SpatialVector<S>, lanes: Mask<S>) {
        let (joint_rows, zero) = (&self.constraint.joint_rows, splat(self.slack[0].token(), 0.0));
        for (index, (aimed, search)) in joint_rows.iter().zip(&mut self.searches).enumerate() {
            let joint_row = &aimed.joint_row;
            let (force, mut allowed) = (joint_row.force, joint_row.allowed);
            if let Some(trio) = joint_rows.get(index / 3 * 3..index / 3 * 3 + 3) {
                let square =
                    trio.iter().fold(zero, |sum, it| sum + it.joint_row.force * it.joint_row.force);
                let room = (joint_row.bounds[1] - square.sqrt()).max(0.0) * 3f32.sqrt().recip();
                let spin = joint_row.has(JointRow::SPIN);
                allowed[0] = spin.select(force - room, allowed[0]);
                allowed[1] = spin.select(force + room, allowed[1]);
            }
            let takes_part = lanes & self.is_whole & joint_row.updates[1].step.simd_gt(0.0);
            *search = Search {
                allowed: [
                    takes_part.select(allowed[0], force),
                    takes_part.select(allowed[1], force),
                ],
                rate: aimed.way.dot(rates) + aimed.curve,
                start: force,
                ..Search::blank(zero.token())
            };
        }
    }

    /// Notes what each joint row that is not at a bound asks for. Adds those to the `square` of the
    /// residual, and to the `worst` error of a rate in widths or radians.
    #[inline(always)]
    fn add_residuals(&mut self, square: &mut Floats<S>, worst: &mut Floats<S>) {
        let simd = square.token();
        for (aimed, search) in self.constraint.joint_rows.iter().zip(&mut self.searches) {
            let (joint_row, [low, high]) = (&aimed.joint_row, search.allowed);
            let wish = joint_row.wish(search.rate);
            let is_free = wish.simd_gt(0.0) & joint_row.force.simd_lt(high)
                | wish.simd_lt(0.0) & joint_row.force.simd_gt(low);
            search.wish = is_free.select(wish, splat(simd, 0.0));
            let error = is_free.select(wish / joint_row.updates[1].step, splat(simd, 0.0));
            let unit = joint_row
                .has(JointRow::LINEAR)
                .select(self.constraint.soft.width, splat(simd, 1.0));
            (*square, *worst) = (error.mul_add(wish, *square), worst.max(error.abs() / unit));
        }
    }
}
