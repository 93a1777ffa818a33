//! The sweeps of couplings, a batch at a time. The twin of wgsl/coupling.wgsl.

use fearless_simd::prelude::*;

use super::block::Six;
use super::group::{Batch, Substep};
use super::lanes::{Floats, Slots, Vector, padded, splat};
use super::line::{Lines, Reading};
use super::party::{Give, Party, quad};
use super::shared::{Motions, Responses, Shared};
use crate::crew::{elements, field};
use crate::islands::{Family, JacobiRow};
use crate::joints::Tie;
use crate::solver::phases::RowPhase;

#[derive(Clone, Copy)]
struct Term<S: Simd> {
    party: Party<S>,
    jacobian: Six<S>,
    /// The velocities that a unit force gives.
    effect: Six<S>,
}

impl<S: Simd> Term<S> {
    #[inline(always)]
    fn rate(&self, motion: &Motions<S>) -> Floats<S> {
        self.jacobian.dot(&Six { linear: motion.linear, angular: motion.angular })
    }
}

#[derive(Clone)]
pub(super) struct CouplingBatch<S: Simd> {
    /// Lanes past `length` repeat the last coupling, and are never stored.
    ties: Slots,
    length: usize,
    terms: [Term<S>; 4],
    give: Give<S>,
    line: Option<Lines<S>>,
    response: Floats<S>,
    /// How far the row has moved in this step.
    value: Floats<S>,
}

impl<S: Simd> Batch<S> for CouplingBatch<S> {
    const FAMILY: Family = Family::Couplings;

    fn blank(simd: S) -> Self {
        let (zero, six) = (splat(simd, 0.0), Six::zero(simd));
        let terms = [Term { party: Party::blank(simd), jacobian: six, effect: six }; 4];
        Self {
            ties: Slots::default(),
            length: 0,
            terms,
            give: Give::blank(simd),
            line: None,
            response: zero,
            value: zero,
        }
    }

    #[inline(always)]
    fn prepare(
        &mut self,
        simd: S,
        slots: &[u32],
        plan: &[JacobiRow],
        shared: &Shared,
        substep: Substep,
    ) {
        (self.ties, self.length) = (padded(slots), slots.len());
        let [.., flags] = shared.ties.gather(simd, &self.ties, quad::LOCK_FORCE);
        let [.., width] = shared.ties.gather(simd, &self.ties, quad::LOCK_TORQUE);
        let mut split = splat(simd, 0.0);
        (self.response, self.value) = (split, split);
        for (end, term) in self.terms.iter_mut().enumerate() {
            let (party, linear) =
                Party::<S>::load(flags, (&self.ties, self.length), end, plan, shared);
            let (angular, _) =
                Vector::<S>::split(shared.ties.gather(simd, &self.ties, quad::ENDS + 2 * end + 1));
            let response =
                Responses::load(simd, &shared.responses, &party.bodies).scaled(party.split);
            let effect =
                Six { linear: linear * response.linear, angular: response.angular.times(angular) };
            *term = Term { party, jacobian: Six { linear, angular }, effect };
            (self.response, split) =
                (self.response + term.jacobian.dot(&effect), split.max(party.split));
        }
        self.give = Give::new(split, width, shared, substep.length);
        self.line = Some(Lines::load(simd, &self.ties, 0, substep.carried, shared));
    }

    #[inline(always)]
    fn run(&mut self, simd: S, phase: RowPhase, shared: &Shared, substep: Substep) {
        let Some(line) = &mut self.line else { return };
        let (settings, zero, closing) =
            (shared.settings, splat(simd, 0.0), phase == RowPhase::Closing);
        let (mut before, mut rate) = ([Motions::zero(simd); 4], zero);
        for (term, motion) in self.terms.iter().zip(&mut before) {
            *motion = term.party.read(shared);
            rate += term.rate(motion);
        }
        if phase == (RowPhase::Biased { cold: true }) {
            line.force = zero;
        }
        line.aim(
            &Reading { value: self.value, rate, response: self.response },
            &self.give,
            shared,
            substep.length,
            0.0,
        );
        let added = match phase {
            RowPhase::Linearise { .. } => line.force * f32::from(settings.warm_start),
            RowPhase::Closing if !settings.unbiased_sweep => zero,
            _ => line.solve(rate, !closing),
        };
        for (term, before) in self.terms.iter().zip(before) {
            let (linear, angular) = (
                before.linear.plus(term.effect.linear, added),
                before.angular.plus(term.effect.angular, added),
            );
            let error = if closing { before.error.max(line.error) } else { before.error };
            term.party.write(before, Motions { linear, angular, error, ..before }, shared);
            if closing {
                let moved = term.party.read_moved(shared);
                self.value = term.rate(&moved).mul_add(substep.length, self.value);
            }
        }
        if closing {
            line.load = line.force.mul_add(substep.share, line.load);
        }
    }

    #[inline(always)]
    fn prefetch_rows(slots: &[u32], shared: &Shared) {
        shared.ties.prefetch(slots, quad::GOALS);
    }

    #[inline(always)]
    fn store(&self, _: S, shared: &Shared) {
        let Some(line) = &self.line else { return };
        for lane in 0..self.length {
            let tie = shared.ties.cell(self.ties[lane]);
            let (end, load) = (elements(field!(tie, Tie.ends))[0].get(), line.load[lane]);
            line.store(lane, &elements(field!(tie, Tie.lines))[0]);
            field!(tie, Tie.load_force).set(end.linear * load);
            field!(tie, Tie.load_torque).set(glam::Vec3::from_slice(&end.angular) * load);
        }
    }
}
