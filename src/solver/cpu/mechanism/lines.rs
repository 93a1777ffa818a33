//! Solves the lines of a batch of mechanisms together. The twin of wgsl/mechanism/lines.wgsl, which
//! explains it.

use fearless_simd::prelude::*;

use super::{MechanismBatch, Member, pair_of, push};
use crate::joints::Line;
use crate::mechanism::Pattern;
use crate::slots::NONE;
use crate::solver::cpu::block::Six;
use crate::solver::cpu::lanes::{Floats, Mask, splat};
use crate::solver::cpu::line::OPEN;
use crate::solver::cpu::shared::Motions;
use crate::tuning::{CLOSED, LEAST_PIVOT, LINE_RESIDUAL};

/// What the conjugate gradients keep of one line.
#[derive(Clone, Copy)]
pub(super) struct Search<S: Simd> {
    /// The least and the most force.
    allowed: [Floats<S>; 2],
    rate: Floats<S>,
    /// The change of force that the line would make alone, or 0 at a bound.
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
    /// Follows a biased sweep of the lines, between the two substitutions.
    #[inline(never)]
    pub(super) fn refine_lines(&mut self, simd: S, pattern: &Pattern, lanes: Mask<S>, h: f32) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (zero, count) = (splat(simd, 0.0), pattern.joints.len());
                for (member, joint) in self.members.iter_mut().zip(&pattern.joints) {
                    if joint.loose != [NONE; 2] {
                        let (tie, pair) = (&member.tie, pair_of(&self.ends, joint.ends));
                        let rates = tie.stance.rates(&pair, tie.setup.turns);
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
                    going &=
                        square.simd_gt(first * LINE_RESIDUAL.powi(2)) & (worst * h).simd_gt(CLOSED);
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
                for (Member { tie, searches, .. }, joint) in
                    self.members.iter_mut().zip(&pattern.joints)
                {
                    if has_moved && joint.loose != [NONE; 2] {
                        let mut change = Six::zero(simd);
                        for (aimed, search) in tie.lines.iter().zip(searches) {
                            change = change.plus(&aimed.way, aimed.line.force - search.start);
                        }
                        self.factor.pass_on_at(pattern, joint, &change);
                        push(&mut self.ends, joint.ends, tie, &change);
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
        factor.values[..pattern.held as usize].fill(Six::zero(simd).linear);
        for (Member { tie, searches, .. }, joint) in members.iter_mut().zip(&pattern.joints) {
            if joint.loose != [NONE; 2] {
                let mut forces = Six::zero(simd);
                for (aimed, search) in tie.lines.iter().zip(searches) {
                    let direction = search.direction.mul_add(kept, search.wish);
                    let is_free = going & !search.wish.simd_eq(0.0);
                    search.direction = is_free.select(direction, splat(simd, 0.0));
                    forces = forces.plus(&aimed.way, search.direction);
                }
                factor.pass_on_at(pattern, joint, &forces);
                let [a, b] = [joint.ends[0] as usize, joint.ends[1] as usize];
                let mut pair = [ends[a].trial, ends[b].trial];
                tie.stance.apply(&mut pair, &tie.stance.wrench(&forces, tie.setup.turns));
                [ends[a].trial, ends[b].trial] = pair;
            }
        }
        for (Member { tie, searches, .. }, joint) in members.iter_mut().zip(&pattern.joints) {
            if joint.loose != [NONE; 2] {
                let pair = [ends[joint.ends[0] as usize].trial, ends[joint.ends[1] as usize].trial];
                let rates = tie.stance.present_rates(&pair, tie.setup.turns);
                let rates = factor.answered_at(pattern, joint, rates);
                for (aimed, search) in tie.lines.iter().zip(searches) {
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
        for Member { tie, searches, .. } in &self.members[..count] {
            for (aimed, search) in tie.lines.iter().zip(searches) {
                let (line, direction) = (&aimed.line, search.direction);
                let (moves, update) = (!direction.simd_eq(0.0), line.updates[1]);
                let weighed = moves.select(direction / update.step, zero);
                slope += weighed * search.wish;
                alone += weighed * direction;
                curvature += direction * update.leak.mul_add(weighed, search.effect);
                let bound = direction.simd_gt(0.0).select(search.allowed[1], search.allowed[0]);
                room = moves.select(room.min((bound - line.force) / direction), room);
            }
        }
        let best = slope.max(0.0) / curvature.max(alone * LEAST_PIVOT).max(1e-36);
        let length = best.min(room * (1.0 + 4.0 * f32::EPSILON));
        for Member { tie, searches, .. } in &mut self.members[..count] {
            for (aimed, search) in tie.lines.iter_mut().zip(searches) {
                let ([low, high], old) = (search.allowed, aimed.line.force);
                aimed.line.force = search.direction.mul_add(length, old).max(low).min(high);
                search.rate = search.effect.mul_add(length, search.rate);
            }
        }
        room.simd_lt(best)
    }
}

impl<S: Simd> Member<S> {
    #[inline(always)]
    fn start_search(&mut self, rates: &Six<S>, lanes: Mask<S>) {
        let (lines, zero) = (&self.tie.lines, splat(self.slack[0].token(), 0.0));
        for (index, (aimed, search)) in lines.iter().zip(&mut self.searches).enumerate() {
            let line = &aimed.line;
            let (force, mut allowed) = (line.force, line.allowed);
            if let Some(trio) = lines.get(index / 3 * 3..index / 3 * 3 + 3) {
                let square = trio.iter().fold(zero, |sum, it| sum + it.line.force * it.line.force);
                let room = (line.bounds[1] - square.sqrt()).max(0.0) * 3f32.sqrt().recip();
                let spin = line.has(Line::SPIN);
                allowed[0] = spin.select(force - room, allowed[0]);
                allowed[1] = spin.select(force + room, allowed[1]);
            }
            let takes_part = lanes & self.is_whole & line.updates[1].step.simd_gt(0.0);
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

    /// Notes what each line that is not at a bound asks for. Adds those to the `square` of the
    /// residual, and to the `worst` error of a rate in widths or radians.
    #[inline(always)]
    fn add_residuals(&mut self, square: &mut Floats<S>, worst: &mut Floats<S>) {
        let simd = square.token();
        for (aimed, search) in self.tie.lines.iter().zip(&mut self.searches) {
            let (line, [low, high]) = (&aimed.line, search.allowed);
            let wish = line.wish(search.rate);
            let is_free = wish.simd_gt(0.0) & line.force.simd_lt(high)
                | wish.simd_lt(0.0) & line.force.simd_gt(low);
            search.wish = is_free.select(wish, splat(simd, 0.0));
            let error = is_free.select(wish / line.updates[1].step, splat(simd, 0.0));
            let unit = line.has(Line::LINEAR).select(self.tie.give.width, splat(simd, 1.0));
            (*square, *worst) = (error.mul_add(wish, *square), worst.max(error.abs() / unit));
        }
    }
}
