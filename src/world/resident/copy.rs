//! The host's copy of the device's contacts. With it the world is whole, as on any other backend,
//! so that it can be measured, saved or handed on.

use super::resident_of;
use crate::bodies::BodyHandle;
use crate::collision::{BroadPhase, Contacts, Link};
use crate::error::Result;
use crate::islands::Colouring;
use crate::resident::Resident;
use crate::world::{Event, World};

impl World {
    /// The device's pairs and rows, if the host has no copy. They stay as the last step left them.
    pub(in crate::world) fn contacts_on_device(&self) -> Result<Option<&Contacts>> {
        let Some(resident) = self.resident().filter(|_| self.absence.lacks_copy) else {
            return Ok(None);
        };
        if self.absence.contacts.get().is_none() {
            _ = self.absence.contacts.set(resident.fetch_pairs(&self.bodies)?.0);
        }
        Ok(self.absence.contacts.get())
    }

    /// Whether an edit since the last step has ended this pair of the device's.
    pub(in crate::world) fn has_parted_on_device(&self, pair: [u32; 2]) -> bool {
        let is_renewed = |it: &Resident| pair.iter().any(|&body| it.edits.renewed.contains(body));
        self.absence.lacks_copy
            && (self.resident().is_some_and(is_renewed) || self.keeps_apart(pair))
    }

    /// Whether the last event of a pair that asks for them was a beginning, while there is no copy.
    pub(in crate::world) fn has_begun_on_device(&self, pair: [BodyHandle; 2]) -> bool {
        self.absence.touching.contains_key(&pair)
    }

    /// Makes the copy, unless there is one. Edits then keep it true, until the next step.
    pub(in crate::world) fn copy_from_device(&mut self) -> Result<()> {
        let Self { engine, bodies, joints, absence, .. } = self;
        let Some(resident) = resident_of(engine).filter(|_| absence.lacks_copy) else {
            return Ok(());
        };
        resident.fetch_constraints(joints, None)?;
        let (contacts, reported, bereft) = resident.fetch_contacts(bodies, joints)?;
        let edits = &resident.edits;
        let (touched, mut stirred) = (edits.touched.clone(), edits.stirred.clone());
        let refiltered = edits.refiltered.clone();
        bereft.into_iter().for_each(|body| stirred.insert(body));
        self.contacts = contacts;
        self.take_over(reported);
        self.end_unmatched_contacts();

        // What was done since the last step, as far as it concerns contacts and sleep.
        let Self { bodies, contacts, joints, islands, .. } = self;
        for body in stirred.iter().filter(|&body| bodies.alive.contains(body)).collect::<Vec<_>>() {
            islands.wake(body, bodies, contacts, joints);
            bodies.states[body as usize].history.rest = 0;
        }
        for body in touched.iter().filter(|&body| bodies.alive.contains(body)).collect::<Vec<_>>() {
            islands.disturb(body, bodies, contacts, joints);
        }
        for pair in refiltered {
            if pair.iter().all(|&body| self.bodies.alive.contains(body)) {
                self.filter_pair(pair);
            }
        }
        Ok(())
    }

    /// Rebuilds the host's stages around its contacts, whose pairs were found for these bounds.
    fn take_over(&mut self, reported: Vec<crate::geometry::Bounds>) {
        self.end_contacts_of_the_gone();
        let Self { bodies, contacts, joints, colouring, absence, .. } = self;
        bodies.states.settle();
        joints.trackers.settle();
        bodies.islands = Default::default();
        *colouring = Colouring::default();
        contacts.live_rows.iter().for_each(|row| colouring.add(row, &contacts.links[row as usize]));
        joints.live_constraints.iter().for_each(|constraint| {
            colouring.add_constraint(constraint, &joints.links[constraint as usize])
        });
        let watched = contacts.live_pairs.iter().filter(|_| !absence.touching.is_empty());
        for slot in watched.collect::<Vec<_>>() {
            let pair = contacts.pairs[slot as usize].bodies.map(|body| bodies.handle(body));
            contacts.touching_pairs.set(slot, absence.touching.remove(&pair).is_some());
        }
        (absence.lacks_copy, absence.contacts) = Default::default();
        let step = crate::bodies::Horizon::of_step(&self.settings);
        bodies.alive.clone().iter().for_each(|slot| bodies.refit(slot, step));

        let Self { bodies, joints, pool, .. } = self;
        for slot in bodies.alive.iter() {
            bodies
                .refitted
                .set(slot, bodies.states[slot as usize].bounds != reported[slot as usize]);
        }
        joints.alive.iter().for_each(|slot| _ = joints.trackers[slot as usize].follow(bodies, 0.0));
        *self.broad_phase.get_mut() = BroadPhase::resume(bodies, reported, pool.get_mut());
        self.islands.invalidate();
    }

    /// Ends the watched contacts that the host has no pair for, as only the device could otherwise.
    pub(in crate::world) fn end_unmatched_contacts(&mut self) {
        self.events.pending.extend(std::mem::take(&mut self.absence.touching).into_values());
    }

    /// Forgets the copy, which the coming step will outdate.
    pub(super) fn drop_copy(&mut self) {
        if std::mem::replace(&mut self.absence.lacks_copy, true) {
            return;
        }
        let touching = self.contacts.touching_pairs.iter().map(|pair| self.handles_of(pair));
        let endings = touching.map(|pair| (pair, self.events_of(pair, 0.0)[1]));
        self.absence.touching.extend(endings.collect::<Vec<_>>());
        let is_end =
            |it: &Event| matches!(it, Event::ContactEnded { .. } | Event::OverlapEnded { .. });
        let recalls = self.events.pending.iter().any(is_end);
        self.resident_mut().into_iter().for_each(|resident| resident.edits.recalls = recalls);
        let Self { bodies, joints, .. } = self;
        for slot in
            bodies.alive.iter().filter(|&slot| bodies.fixtures[slot as usize].kind.is_solved())
        {
            bodies.awake.insert(slot);
            joints.set_awake(slot, true, |_| {});
        }
        joints.links.iter_mut().for_each(|link| link.colour = Link::UNCOLOURED);
        bodies.refitted.clone_from(&bodies.alive);
        (self.contacts, self.colouring) = (Contacts::default(), Colouring::default());
        (self.broad_phase, self.islands) = Default::default();
    }

    /// Goes on from the poses alone, after a step that failed or the loss of the device.
    pub(in crate::world) fn leave_device(&mut self) {
        if self.resident().is_some() && self.absence.lacks_copy {
            self.take_over(vec![crate::geometry::Bounds::EMPTY; self.bodies.fixtures.len()]);
            self.forget_solver_state(|_| true);
        }
        self.catch_up_mirror();
        self.rescue_impacts();
        self.resident_mut().into_iter().for_each(Resident::vacate);
    }
}
