//! Lets a plug and its striker leave through the hole without touching its rim.
//!
//! They fit it exactly, so speculative rows would stop them against the whole body's mass. Real
//! pieces crumble at their edges instead.

use crate::bodies::{BodyHandle, Passage};
use crate::world::World;
use crate::world::device::Change;

impl World {
    /// Whether a joint or a passage forbids the two bodies to collide.
    pub(in crate::world) fn keeps_apart(&self, pair: [u32; 2]) -> bool {
        self.joints.keeps_apart(pair) || self.bodies.pass_each_other(pair)
    }

    pub(super) fn set_passage(&mut self, slot: u32, passage: Option<Passage>) {
        let passages = &mut self.bodies.passages;
        let old = match passage {
            Some(passage) => passages.insert(slot, passage),
            None => passages.remove(&slot),
        };
        if old.map(|it| it.word()) == passage.map(|it| it.word()) {
            return;
        }
        let opposes = |other: &Passage| old.iter().chain(&passage).any(|it| it.opposes(other));
        let others: Vec<_> = passages.iter().filter(|it| opposes(it.1)).map(|it| *it.0).collect();
        self.with_current(&[slot], |world| {
            others.into_iter().for_each(|other| world.filter_pair([slot, other]));
            world.note_edit(slot, Change::Touched);
        });
    }

    /// Moves all the bodies of the passage through `old` to that `through` another body.
    pub(super) fn join_passages(&mut self, old: u32, through: u32) {
        let all = self.bodies.passages.iter().filter(|(_, it)| it.through == old && old != through);
        let all: Vec<_> = all.map(|(&slot, &it)| (slot, Passage { through, ..it })).collect();
        all.into_iter().for_each(|(slot, passage)| self.set_passage(slot, Some(passage)));
    }

    /// A body's passage, for a scene whose steps count from now.
    pub(crate) fn passage_from_now(&self, body: BodyHandle) -> Option<Passage> {
        let passage = *self.bodies.passages.get(&body.slot)?;
        let until = passage.until.saturating_sub(self.clock.steps);
        (until > 0).then_some(Passage { until, ..passage })
    }

    pub(super) fn end_passages(&mut self) {
        let ended = self.bodies.passages.iter().filter(|(_, it)| it.until <= self.clock.steps);
        let ended: Vec<_> = ended.map(|(&slot, _)| slot).collect();
        ended.into_iter().for_each(|slot| self.set_passage(slot, None));
    }
}
