//! The impacts that the device finds. Those for the host's events come back with the status, in the
//! same wait. Those for the application's buffer stay where they are until it asks.

use std::mem::offset_of;
use std::ops::Range;

use super::Resident;
use super::header::{NO_THRESHOLD, Status};
use super::tables::Room;
use super::upload::all;
use crate::bodies::Bodies;
use crate::error::Result;
use crate::sharing::{ImpactRecord, ImpactsTo, MOST_WAITING};
use crate::slots::{SlotSet, runs};

const LEAST_ROOM: usize = 256;
/// So many come back with the status even if the last wait brought none.
const FEWEST_EXPECTED: usize = 16;

#[derive(Default)]
pub(super) struct Impacting {
    /// `None` unless the application has a buffer for them.
    to: Option<ImpactsTo>,
    /// The bodies that have a threshold.
    askers: SlotSet,
    /// The bodies whose keys have changed, once the device has everyone's.
    stale: Option<SlotSet>,
    /// The impacts that there must be room for.
    pub room: usize,
    /// How many the table keeps for the application. The host has seen those that it needs.
    kept: u32,
    /// How many the last wait brought.
    lately: usize,
    /// Those of the steps that are under way, for the host's events.
    fetched: Vec<ImpactRecord>,
}

impl Impacting {
    pub fn is_asked_for(&self) -> bool {
        !self.askers.is_empty()
    }

    fn makes_events(&self) -> bool {
        self.is_asked_for() && self.to != Some(ImpactsTo::Buffer)
    }
}

impl Resident {
    /// Says where the impacts of the coming steps go, if not just to the events.
    pub fn send_impacts_to(&mut self, to: Option<ImpactsTo>) {
        self.impacting.to = to;
    }

    /// Takes in that the slot may have another body, threshold or tag.
    pub fn note_impact_keys(&mut self, slot: u32, bodies: &Bodies) {
        let asks = bodies.alive.contains(slot) && bodies.fixtures[slot as usize].impact_events;
        self.impacting.askers.set(slot, asks);
        self.impacting.stale.iter_mut().for_each(|stale| stale.insert(slot));
    }

    /// Sends each body's threshold, generation and tag, as long as any body has a threshold.
    pub(super) fn send_impact_keys(&mut self, bodies: &Bodies) -> Result<()> {
        let stale = self.impacting.stale.take();
        if !self.impacting.is_asked_for() {
            return Ok(());
        }
        self.impacting.room = self.impacting.room.max(LEAST_ROOM);
        self.make_room(Room::default())?;
        let slots = self.plan.slots;
        let changed = match &stale {
            Some(stale) => runs(stale.iter().filter(|&slot| slot < slots), 0).collect(),
            None => all(slots as usize).to_vec(),
        };
        self.tables.impact_keys.write(&self.gpu, changed, |slot| {
            let threshold = bodies.rare_keys(slot).impact_threshold.unwrap_or(NO_THRESHOLD);
            let record = &bodies.records[slot as usize];
            [threshold.to_bits(), record.generation, record.tag as u32, (record.tag >> 32) as u32]
        })?;
        self.impacting.stale = Some(SlotSet::default());
        Ok(())
    }

    /// The part of the table that is likely to hold the impacts which the host has yet to see.
    pub(super) fn expected_impacts(&self) -> Range<usize> {
        let Impacting { kept, lately, .. } = self.impacting;
        let count = (2 * lately).max(FEWEST_EXPECTED) * usize::from(self.impacting.makes_events());
        kept as usize..(kept as usize + count).min(self.tables.impact_records.capacity)
    }

    /// Takes in the `expected` impacts that came with a status, and fetches the rest.
    pub(super) fn receive_impacts(
        &mut self,
        status: &Status,
        mut expected: Vec<ImpactRecord>,
    ) -> Result<()> {
        let Self { gpu, tables, impacting, .. } = self;
        let (count, is_buffered) = (status.impact_count as usize, impacting.to.is_some());
        let mut whole = count;
        if count > tables.impact_records.capacity {
            // The division has halted, and will note its impacts again.
            whole = status.impacts_before as usize;
            let room = if is_buffered { count } else { count.min(MOST_WAITING).max(count - whole) };
            impacting.room = impacting.room.max(room);
        }
        if impacting.makes_events() {
            let first = impacting.kept as usize;
            expected.truncate(whole - first);
            let rest = [first + expected.len()..whole; 1];
            tables.impact_records.read(gpu, rest, |_, record| expected.push(*record))?;
            impacting.lately = expected.len();
            impacting.fetched.append(&mut expected);
        }
        let kept = if is_buffered { whole } else { 0 };
        impacting.kept = kept as u32;
        if kept != count {
            self.set_words(offset_of!(Status, impact_count), &[kept as u32; 2]);
        }
        Ok(())
    }

    /// The impacts for the events of each of the last `steps` that were taken.
    pub fn take_impacts(&mut self, steps: usize) -> Vec<Vec<ImpactRecord>> {
        let (mut by_step, first) =
            (vec![Vec::new(); steps], self.status.steps.wrapping_sub(steps as u32));
        for record in self.impacting.fetched.drain(..) {
            let step = by_step.get_mut(record.step.wrapping_sub(first) as usize);
            step.into_iter().for_each(|it| it.push(record));
        }
        by_step
    }

    /// The table of impacts, and how many at its start wait for the application.
    pub fn kept_impacts(&self) -> (&wgpu::Buffer, u32) {
        (self.tables.impact_records.buffer(), self.impacting.kept)
    }

    /// Waits for those, but for any of a step that failed.
    pub fn fetch_kept_impacts(&self) -> Result<Vec<ImpactRecord>> {
        let count = self.impacting.kept as usize;
        let mut kept: Vec<ImpactRecord> =
            self.tables.impact_records.read_first(&self.gpu, count)?;
        kept.retain(|record| record.step != self.status.steps);
        Ok(kept)
    }

    pub fn forget_kept_impacts(&mut self) {
        if std::mem::take(&mut self.impacting.kept) > 0 {
            // If the device is lost, the next step says so.
            let _watch = self.gpu.watch();
            self.set_words(offset_of!(Status, impact_count), &[0; 2]);
        }
    }
}
