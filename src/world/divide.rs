//! What a divided step must keep: enough to undo it, and to refuse one that would never end.

use super::World;
use crate::bodies::{FINEST_LEVEL, Horizon, State};
use crate::error::{Error, Result};
use crate::joints::Progress;
use crate::slots::SlotSet;
use crate::tuning::{FEWEST_SUBSTEPS, MOST_BODIES_AT_LIMIT, MOST_SUBSTEPS};

/// The state at the top of the step, of all that its divisions have moved so far.
#[derive(Default)]
pub(super) struct Undo {
    bodies: Vec<(u32, State)>,
    /// The kinematic bodies. Each division moves them on from here, so that where they end does not
    /// depend on how other islands divide the step.
    pub driven: Vec<(u32, State)>,
    elements: Vec<(u32, Progress)>,
    saved_elements: SlotSet,
}

impl Undo {
    pub fn clear(&mut self) {
        self.bodies.clear();
        self.driven.clear();
        self.elements.clear();
        self.saved_elements.clear();
    }
}

impl World {
    /// Runs before a division that does not end the step is committed.
    pub(super) fn save_for_undo(&mut self) {
        let Self { bodies, joints, scratch, .. } = self;
        let (undo, saved) = (&mut scratch.undo, |slot: u32| (slot, bodies.states[slot as usize]));
        let unmoved =
            bodies.awake.iter().filter(|&slot| bodies.paces[slot as usize].divisions == 0);
        undo.bodies.extend(unmoved.map(saved));
        if scratch.now == 0 {
            undo.driven.extend(bodies.driven.iter().map(saved));
        }
        for slot in joints.awake_elements() {
            if !undo.saved_elements.contains(slot) {
                undo.saved_elements.insert(slot);
                undo.elements.push((slot, joints.progress(slot)));
            }
        }
    }

    /// Puts the world back at the top of a step that failed or was abandoned.
    pub(super) fn undo_step(&mut self) {
        self.events.undo_impacts();
        let Self { bodies, contacts, joints, islands, scratch, .. } = self;
        islands.stop_waiting(bodies, contacts, joints);
        let (undo, has_moved) = (&mut scratch.undo, std::mem::take(&mut scratch.now) > 0);
        for &(slot, state) in undo.bodies.iter().chain(&undo.driven) {
            let bounds = bodies.states[slot as usize].bounds;
            bodies.states[slot as usize] = State { bounds, ..state };
            bodies.changed.insert(slot);
        }
        let mut elements: Vec<_> = undo.elements.iter().map(|(slot, _)| *slot).collect();
        undo.elements.drain(..).for_each(|(slot, progress)| joints.rewind(slot, progress));
        undo.clear();
        let step = Horizon::of_step(&self.settings);
        for slot in self.bodies.alive.clone().iter() {
            let pace = &mut self.bodies.paces[slot as usize];
            (pace.substeps, pace.divisions) = (0, 0);
            self.bodies.refit(slot, step);
        }
        if has_moved {
            self.lower_in_order(&mut elements);
            let awake = self.bodies.awake.clone();
            awake.iter().for_each(|slot| self.bodies.changed.insert(slot));
            self.forget_solver_state(|body| awake.contains(body));
        }
    }

    /// Gives a body the level that its own size asks for, as far as the settings allow.
    pub(super) fn reset_level(&mut self, slot: u32) {
        let step = Horizon::of_step(&self.settings);
        let level = self.bodies.own_level(slot, step);
        self.bodies.set_level(slot, level.min(self.settings.finest_level()));
        self.bodies.too_small.set(slot, level > FINEST_LEVEL);
        self.bodies.refit(slot, step);
    }

    /// Refuses a step that a body is too small for, unless the settings bound the effort.
    pub(super) fn refuse_small_bodies(&mut self) -> Result<()> {
        let is_bounded = self.settings.substeps.or(self.settings.max_substeps).is_some();
        let Some(slot) = self.bodies.too_small.iter().next().filter(|_| !is_bounded) else {
            return Ok(());
        };
        let step = Horizon::of_step(&self.settings);
        let (width, level) = self.with_current(&[], |Self { bodies, .. }| {
            (bodies.states[slot as usize].width, bodies.own_level(slot, step))
        });
        let (dt, needed) = (self.settings.dt, u64::from(FEWEST_SUBSTEPS) << level);
        let longest = dt / f64::from(1u32 << (level - FINEST_LEVEL));
        let problem = format!(
            "{} is {width:e} m wide, so a step of {dt} s would need {needed} substeps, and the limit \
             is {MOST_SUBSTEPS}; check the units, lower dt below {longest:e}, or set max_substeps to \
             accept the error",
            self.bodies.handle(slot)
        );
        Err(Error::invalid("dt", problem))
    }

    /// Refuses a step in which a large island has run into the limit on substeps. A smaller one gets
    /// through that many, and if they are too few is reported as over the tolerance.
    pub(super) fn refuse_crushing_loads(&self) -> Result<()> {
        if self.settings.substeps.or(self.settings.max_substeps).is_some() {
            return Ok(());
        }
        let schedule = &self.islands.schedule;
        let at_limit =
            schedule.groups.iter().filter(|group| group.effort.rate() >= MOST_SUBSTEPS as f32);
        let members =
            at_limit.flat_map(|group| &schedule.bodies[crate::slots::indices(&group.bodies)]);
        let crushed = members.copied().find(|&body| {
            let wanted = self.bodies.states[body as usize].history.wanted;
            u32::from(wanted.max(self.bodies.paces[body as usize].least)) >= MOST_SUBSTEPS
                && self.islands.size_of_island(body) > MOST_BODIES_AT_LIMIT as usize
        });
        crushed.map_or(Ok(()), |body| Err(crate::islands::crushing_load(self.bodies.handle(body))))
    }
}
