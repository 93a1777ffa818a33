//! Turns the solver's outcomes into poses.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use glam::{DVec3, Quat, Vec3};

use super::{Event, World};
use crate::bodies::{Outlook, State};
use crate::crew::Disjoint;
use crate::error::{Error, Result};
use crate::islands::take_vitals;
use crate::solver::Outcome;

const BODIES_PER_TASK: usize = 512;
/// Past this a number's square is infinite, so it counts as infinite itself.
const OVERFLOW: f32 = 1e19;

/// What one task saw while committing its bodies.
#[derive(Default)]
pub(super) struct Findings {
    refitted: Vec<u32>,
    escaped: Vec<u32>,
    error: f32,
    overlap: f32,
}

fn is_sound(numbers: &[f32]) -> bool {
    numbers.iter().fold(true, |sound, number| sound & (number.abs() < OVERFLOW))
}

impl World {
    pub(super) fn commit(&mut self) -> Result<()> {
        self.refuse_overflow()?;
        self.clock.steps += 1;
        let Self { bodies, islands, settings, crew, scratch, stats, .. } = self;
        bodies.clear_forces();

        let (dt, fall) = (settings.dt as f32, settings.fall());
        let (outcomes, places) = (&scratch.outcomes, &islands.schedule.places);
        let outlooks = Disjoint::new(&mut bodies.outlooks);
        let task = |first: usize, states: &mut [State], findings: &mut Findings| {
            (findings.error, findings.overlap) = (0.0, 0.0);
            let range = first..first + BODIES_PER_TASK;
            let mut settle = |slot: u32, state: &mut State| {
                // SAFETY: the slot is one of this task's.
                *unsafe { outlooks.get_mut(slot as usize) } = Outlook::new(state, dt);
                findings
                    .refitted
                    .extend(state.refit(&bodies.fixtures[slot as usize], dt, fall).then_some(slot));
                let inside = |[low, high]: [[f64; 3]; 2]| {
                    (state.position.cmpge(low.into()) & state.position.cmple(high.into())).all()
                };
                findings.escaped.extend((!settings.bounds.is_none_or(inside)).then_some(slot));
            };
            for slot in bodies.awake.within(range.clone()) {
                let (state, (place, substeps)) =
                    (&mut states[slot as usize - first], places[slot as usize]);
                let outcome = &outcomes[place as usize];
                take_outcome(state, outcome);
                take_vitals(state, substeps, outcome.travel, outcome.error, settings);
                findings.error = findings.error.max(outcome.error);
                findings.overlap = findings.overlap.max(outcome.overlap);
                settle(slot, state);
            }
            for slot in bodies.driven.within(range) {
                let state = &mut states[slot as usize - first];
                drive(state, settings.dt);
                settle(slot, state);
            }
        };
        let moving = if bodies.awake.is_empty() && bodies.driven.is_empty() {
            0
        } else {
            bodies.states.len()
        };
        let all = crew.chunks_noting(
            &mut bodies.states[..moving],
            BODIES_PER_TASK,
            &mut scratch.findings,
            task,
        );

        let mut error = 0f32;
        stats.max_overlap = 0.0;
        for findings in all {
            findings.refitted.drain(..).for_each(|slot| bodies.refitted.insert(slot));
            scratch.departing.append(&mut findings.escaped);
            (error, stats.max_overlap) =
                (error.max(findings.error), stats.max_overlap.max(findings.overlap));
        }
        let error_of = |body: u32| outcomes[places[body as usize].0 as usize].error;
        stats.over_tolerance = islands.over_tolerance(error, error_of, bodies, settings);
        Ok(())
    }

    /// Undoes the step if any body came out of it non-finite.
    fn refuse_overflow(&mut self) -> Result<()> {
        let spoilt = AtomicBool::new(false);
        self.crew.chunks(&mut self.scratch.outcomes, 8 * BODIES_PER_TASK, |_, outcomes| {
            spoilt.fetch_or(!is_sound(bytemuck::cast_slice(outcomes)), Relaxed);
        });
        let Self { bodies, islands, scratch, .. } = &*self;
        let dynamics = |slot: u32| &bodies.states[slot as usize].dynamics;
        let runaway = |&slot: &u32| {
            !is_sound(&dynamics(slot).linear.abs().max(dynamics(slot).angular.abs()).to_array())
        };
        if !spoilt.into_inner() && !bodies.driven.iter().any(|slot| runaway(&slot)) {
            return Ok(());
        }
        let outcomes = islands.schedule.bodies.iter().zip(&scratch.outcomes);
        let spoilt = outcomes.filter(|(_, outcome)| !is_sound(bytemuck::cast_slice(&[**outcome])));
        let suspects = spoilt.map(|(&slot, _)| slot).chain(bodies.driven.iter().filter(runaway));
        let culprit = self.wildest(suspects).unwrap_or_default();

        let awake = bodies.awake.clone();
        awake.iter().for_each(|slot| self.bodies.changed.insert(slot));
        self.forget_solver_state(|body| awake.contains(body));
        Err(Error::NonFinite { body: self.bodies.handle(culprit), step: self.clock.steps + 1 })
    }

    /// Rows carry an overflow to other bodies within the step. It began with the wildest.
    pub(super) fn wildest(&self, suspects: impl Iterator<Item = u32>) -> Option<u32> {
        let wildness = |slot: u32| {
            let dynamics = &self.bodies.states[slot as usize].dynamics;
            let size = |vector: Vec3| vector.as_dvec3().length();
            let pushes = size(dynamics.force) * f64::from(dynamics.inverse_mass)
                + size(dynamics.torque) * size(dynamics.inverse_moments);
            size(dynamics.linear) + size(dynamics.angular) + pushes * self.settings.dt
        };
        suspects.max_by(|&a, &b| wildness(a).total_cmp(&wildness(b)))
    }

    /// Removes the bodies that have left the bounds, or reached the end of their lifetime.
    pub(super) fn remove_departed(&mut self) {
        while let Some(slot) = self.scratch.departing.pop() {
            self.events.push(Event::Escaped { body: self.bodies.handle(slot) });
            self.remove_slot(slot);
        }
        while let Some(&(step, slot)) = self.bodies.expiries.first()
            && step <= self.clock.steps
        {
            self.events.push(Event::Expired { body: self.bodies.handle(slot) });
            self.remove_slot(slot);
        }
    }
}

/// Adding zero turns −0 into 0, whose sign can depend on which rows shared a SIMD batch.
#[inline]
fn take_outcome(state: &mut State, outcome: &Outcome) {
    state.position += outcome.travel.as_dvec3() + DVec3::ZERO;
    state.jolt = 0.0;
    state.dynamics.rotation = Quat::from_array(outcome.rotation.map(|component| component + 0.0));
    state.dynamics.linear = outcome.linear + Vec3::ZERO;
    state.dynamics.angular = outcome.angular + Vec3::ZERO;
}

fn drive(state: &mut State, dt: f64) {
    let dynamics = &mut state.dynamics;
    state.position += dynamics.linear.as_dvec3() * dt;
    if dynamics.angular != Vec3::ZERO {
        dynamics.rotation =
            (Quat::from_scaled_axis(dynamics.angular * dt as f32) * dynamics.rotation).normalize();
    }
}
