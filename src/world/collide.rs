//! Runs the broad and narrow phases, and applies what they found.

use super::World;
use crate::collision::{Changes, Pair, narrow_phase};
use crate::error::Result;
use crate::islands::brace;
use crate::slots::NONE;

impl World {
    pub(super) fn find_pairs(&mut self) -> Result<()> {
        let room = self.pair_capacity().saturating_sub(self.contacts.live_pairs.len());
        let Self { broad_phase, bodies, contacts, joints, crew, .. } = self;
        match broad_phase.new_pairs(bodies, &bodies.refitted, room, crew) {
            Ok(pairs) => {
                contacts.reserve(pairs.len(), 0);
                for &pair in pairs.iter().filter(|&&pair| !joints.keeps_apart(pair)) {
                    contacts.add_pair(Pair::new(bodies, pair));
                }
                Ok(())
            }
            Err(crowd) => Err(self.crowded(&crowd)),
        }
    }

    pub(super) fn update_rows(&mut self) {
        let mut scratch = std::mem::take(&mut self.scratch.changes);
        let changes = narrow_phase(
            &mut self.contacts,
            &self.bodies,
            &self.settings,
            &mut scratch,
            &mut self.crew,
        );
        self.bodies.refitted.clear();
        // Endings first, so that the new rows take their slots.
        changes.iter().for_each(|changes| self.apply_endings(changes));
        self.contacts.reserve(0, changes.iter().map(|changes| changes.started.len()).sum());
        changes.iter_mut().for_each(|changes| self.apply_beginnings(changes));
        self.scratch.changes = scratch;
    }

    fn apply_endings(&mut self, changes: &Changes) {
        for &(row, single) in &changes.refreshed {
            self.contacts.changed_rows.insert(row);
            self.contacts.links[row as usize].single = single;
        }
        changes.ended.iter().for_each(|&pair| self.remove_row(pair));
        changes.parted.iter().for_each(|&pair| self.contacts.remove_pair(pair));
        changes.idle.iter().for_each(|&pair| self.contacts.active_pairs.remove(pair));
    }

    fn apply_beginnings(&mut self, changes: &mut Changes) {
        let Self { bodies, contacts, joints, islands, colouring, settings, .. } = self;
        for &(pair, ref row) in &changes.started {
            let slot = contacts.add_row(pair, *row, bodies);
            let link = contacts.links[slot as usize];
            colouring.add(slot, &link);
            brace(row, &mut bodies.states, settings);
            islands.invalidate();
            link.solved_bodies()
                .iter()
                .for_each(|&body| islands.wake(body, bodies, contacts, joints));
        }
        // A burst of new rows, as in a first step, should not hold its memory for ever.
        if changes.started.capacity() > 128 {
            changes.started = Vec::new();
        }
        islands.bouncing.extend_from_slice(&changes.bouncing);
    }

    /// Takes away a pair's row, if it has one.
    pub(super) fn remove_row(&mut self, pair: u32) {
        let row = self.contacts.pairs[pair as usize].row;
        if row != NONE {
            self.note_parting(row);
            self.colouring.remove(row, &self.contacts.links[row as usize]);
            self.contacts.remove_row(pair);
            self.islands.invalidate();
        }
    }
}
