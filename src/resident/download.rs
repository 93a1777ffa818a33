//! Brings back what the host asks for: poses, ties, notices, or all contacts.

use std::mem::offset_of;
use std::ops::Range;

use glam::Vec3;

use super::Resident;
use super::header::{ROW_IS_LIVE, Status, UNCOLOURED};
use super::records::{Anchor, Leash, Note, Notice, Pair, Place, UNKNOWN_GAP};
use crate::bodies::Bodies;
use crate::collision::{self, Contacts, Link, Row};
use crate::error::Result;
use crate::geometry::Bounds;
use crate::islands::Survey;
use crate::joints::{Joints, Tie};
use crate::slots::{NONE, runs};
use crate::solver::shader::TieSlot;

/// What the last step saw for the host's events.
#[derive(Default)]
pub(crate) struct Seen {
    /// For each of its divisions, the watched pairs that touch, with the speed at which they met if
    /// that was in this one.
    pub touching: Vec<Vec<([u32; 2], f32)>>,
    /// In ascending order.
    pub escaped: Vec<u32>,
}

fn host_colour(colour: u32) -> u8 {
    if colour == UNCOLOURED { Link::UNCOLOURED } else { colour as u8 }
}

impl Resident {
    fn slots(&self) -> [Range<usize>; 1] {
        [0..self.plan.slots as usize; 1]
    }

    /// Has the bodies, their islands and the joints' angles fetched when they are first looked at.
    /// If the device is lost by then they stay as they are, and the next step says so.
    pub fn defer(&self, bodies: &mut Bodies, joints: &mut Joints) {
        let (gpu, places, slots) = (self.gpu.clone(), self.tables.places.clone(), self.slots());
        bodies.states.defer(Box::new(move |states, held| {
            _ = places.read(&gpu, slots.clone(), |slot, place: &Place| {
                if !held.contains(slot) {
                    place.update(&mut states[slot as usize]);
                }
            });
        }));

        bodies.islands.suspend();
        bodies.islands.resize(self.plan.slots as usize, 0);
        let (gpu, notes, slots) = (self.gpu.clone(), self.tables.notes.clone(), self.slots());
        bodies.islands.defer(Box::new(move |islands, held| {
            _ = notes.read(&gpu, slots.clone(), |slot, note: &Note| {
                if !held.contains(slot) {
                    islands[slot as usize] = note.island;
                }
            });
        }));

        let (gpu, leashes) = (self.gpu.clone(), self.tables.leashes.clone());
        let slots = [0..self.plan.tie_slots as usize; 1];
        joints.trackers.defer(Box::new(move |trackers, held| {
            _ = leashes.read(&gpu, slots.clone(), |_, leash: &Leash| {
                if let Some(element) = leash.follows().filter(|&slot| !held.contains(slot)) {
                    trackers[element as usize].angles = leash.angles.as_dvec3();
                }
            });
        }));
    }

    /// Brings these ascending slots of the suspended states up to date.
    pub fn fetch_bodies(&self, bodies: &mut Bodies, slots: &[u32]) -> Result<()> {
        let is_stale = |slot: &u32| *slot < self.plan.slots && !bodies.states.holds(*slot);
        let stale: Vec<_> = runs(slots.iter().copied().filter(is_stale), 0).collect();
        self.tables.places.read(&self.gpu, stale, |slot, place: &Place| {
            place.update(&mut bodies.states[slot as usize]);
            bodies.states.hold(slot);
        })
    }

    /// Fetches the angles of the suspended trackers of these elements.
    pub fn fetch_angles(&self, joints: &mut Joints, elements: &[u32]) -> Result<()> {
        let is_stale =
            |slot: &&u32| joints.trackers[**slot as usize].turns && !joints.trackers.holds(**slot);
        let first_tie = |slot: &u32| joints.element(*slot).ties().first().copied();
        let mut ties: Vec<_> = elements.iter().filter(is_stale).filter_map(first_tie).collect();
        ties.sort_unstable();
        self.tables.leashes.read(&self.gpu, runs(ties.into_iter(), 0), |_, leash: &Leash| {
            if let Some(element) = leash.follows() {
                joints.trackers[element as usize].angles = leash.angles.as_dvec3();
                joints.trackers.hold(element);
            }
        })
    }

    /// Brings the forces of these ties up to date, or of all.
    pub fn fetch_ties(&mut self, joints: &mut Joints, only: Option<Vec<u32>>) -> Result<()> {
        if self.ties_fetched {
            return Ok(());
        }
        let is_all = only.is_none();
        let mut ties = only.unwrap_or_else(|| joints.live_ties.iter().collect());
        ties.retain(|&tie| self.has_tie(joints, tie));
        ties.sort_unstable();
        let take = |slot: u32, kept: &TieSlot| joints.ties[slot as usize].inherit(&kept.tie);
        self.tables.ties.read(&self.gpu, runs(ties.into_iter(), 0), take)?;
        self.ties_fetched = is_all;
        Ok(())
    }

    /// Whether the device has this live tie, or the one that it inherits from.
    fn has_tie(&self, joints: &Joints, tie: u32) -> bool {
        !joints.changed_ties.contains(tie) || joints.ties[tie as usize].has(Tie::INHERITS)
    }

    /// Adds what the last division saw to `self.seen`.
    pub(super) fn fetch_notices(&mut self) -> Result<()> {
        let (mut touching, mut escaped) = (Vec::new(), Vec::new());
        let all = [0..self.status.notices as usize; 1];
        self.tables.notices.read(&self.gpu, all, |_, notice: &Notice| match notice.other {
            NONE => escaped.push(notice.body),
            other => touching.push(([notice.body, other], notice.speed)),
        })?;
        escaped.sort_unstable();
        self.seen.touching.push(touching);
        self.seen.escaped = escaped;
        Ok(())
    }

    /// All that the last step saw.
    pub fn take_notices(&mut self) -> Result<Seen> {
        self.fetch_notices()?;
        Ok(std::mem::take(&mut self.seen))
    }

    /// Surveys the stacks among the awake bodies, and gives each body what it asks for.
    pub(super) fn survey(&mut self, bodies: &Bodies) -> Result<()> {
        let Self { gpu, tables, status, plan, settings, .. } = self;
        let mut notes: Vec<Note> = tables.notes.read_first(gpu, plan.slots as usize)?;
        let (mut is_live, mut survey) = (Vec::new(), Survey::default());
        let rows = [0..status.row_end as usize; 1];
        tables
            .anchors
            .read(gpu, rows.clone(), |_, it: &Anchor| is_live.push(it.state == ROW_IS_LIVE))?;
        tables.rows.read(gpu, rows, |slot, row: &Row| {
            if is_live[slot as usize] && notes[row.body_b as usize].island != NONE {
                survey.add(row, bodies, settings);
            }
        })?;
        notes
            .iter_mut()
            .filter(|note| note.island != NONE)
            .for_each(|note| *note = note.with_least(0));
        let mut most = 0;
        for verdict in survey.finish(bodies, settings) {
            let note = &mut notes[verdict.body as usize];
            (*note, most) = (note.with_least(verdict.stack), most.max(verdict.stack));
        }
        tables.notes.write(gpu, [0..notes.len(); 1], |slot| notes[slot as usize])?;
        self.set_words(offset_of!(Status, surveyed), &[1]);
        self.set_words(offset_of!(Status, least), &[most.into()]);
        Ok(())
    }

    /// The pairs and rows as the last step left them, but for those of bodies that have since
    /// gone. It gives the bodies their sleep and history, and the ties their colours.
    ///
    /// Returns them with the bounds that each body's pairs were found for, and with the bodies
    /// that have lost a row.
    pub fn fetch_contacts(
        &self,
        bodies: &mut Bodies,
        joints: &mut Joints,
    ) -> Result<(Contacts, Vec<Bounds>, Vec<u32>)> {
        let Self { gpu, tables, status, plan, edits, .. } = self;
        let pairs: Vec<Pair> = tables.pairs.read_first(gpu, status.pair_count as usize)?;
        let rows: Vec<Row> = tables.rows.read_first(gpu, status.row_end as usize)?;
        let anchors: Vec<Anchor> = tables.anchors.read_first(gpu, status.row_end as usize)?;
        let colours: Vec<u32> = tables.tie_colours.read_first(gpu, plan.tie_slots as usize)?;
        let notes: Vec<Note> = tables.notes.read_first(gpu, plan.slots as usize)?;

        let mut reported = vec![Bounds::EMPTY; bodies.fixtures.len()];
        for (slot, note) in (0..).zip(&notes) {
            if bodies.alive.contains(slot) && !edits.renewed.contains(slot) {
                let state = &mut bodies.states[slot as usize];
                (state.bounds, state.vitals) = (note.bounds(), note.vitals());
                reported[slot as usize] = state.bounds;
                if bodies.kind(slot).is_solved() {
                    bodies.set_level(slot, status.level as u8);
                    let pace = &mut bodies.paces[slot as usize];
                    (pace.least, pace.survey_in) = (note.least(), status.survey_in as u16 + 1);
                }
                if note.island == NONE {
                    bodies.awake.remove(slot);
                    if bodies.kind(slot).is_solved() {
                        joints.set_awake(slot, false, |_| {});
                    }
                }
            }
        }
        for tie in joints
            .live_ties
            .clone()
            .iter()
            .filter(|&tie| self.has_tie(joints, tie))
            .collect::<Vec<_>>()
        {
            joints.links[tie as usize].colour = host_colour(colours[tie as usize]);
        }

        let (mut contacts, mut bereft) = (Contacts::default(), Vec::new());
        contacts.reserve(pairs.len(), rows.len());
        for &Pair { a, b, row, .. } in &pairs {
            if edits.renewed.contains(a) || edits.renewed.contains(b) {
                bereft.extend([a, b].into_iter().filter(|_| row != NONE));
                continue;
            }
            let mut pair = collision::Pair::new(bodies, [a, b]);
            if let Some(anchor) = anchors.get(row as usize) {
                pair.gap = if anchor.gap > UNKNOWN_GAP { anchor.gap } else { f32::NEG_INFINITY };
                (pair.normal, pair.offset) = (anchor.record, anchor.offset);
                pair.rotations = [anchor.rotation_a, anchor.rotation_b];
                if edits.jumped.contains(a) || edits.jumped.contains(b) {
                    pair.note_jump();
                }
            }
            let (slot, mut next) = (contacts.add_pair(pair), row as usize);
            while let Some(anchor) = anchors.get(next) {
                let mut row = rows[next];
                if !row.has(Row::SURFACE) {
                    // The slot may have had such a row before.
                    (row.rolling_torque, row.rolling_resistance) = (Vec3::ZERO, 0.0);
                }
                if !row.has(Row::SURFACE | Row::ROUND) {
                    (row.axis, row.axis_friction) = (Vec3::ZERO, 0.0);
                }
                let row = contacts.add_row(slot, row, bodies);
                contacts.links[row as usize].colour = host_colour(anchor.colour);
                next = anchor.next as usize;
            }
            contacts.set_awake(slot, bodies.awake.contains(b));
            contacts.active_pairs.set(slot, bodies.is_moving(a) || bodies.is_moving(b));
        }
        Ok((contacts, reported, bereft))
    }
}
