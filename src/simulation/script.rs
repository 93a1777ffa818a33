//! What is still to happen in a scene, and doing it to a world when its step comes.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::element;
use super::handle_table::{HandleTable, Label};
use super::playback::play;
use crate::description::format::action::TimelineSubject;
use crate::description::format::body::BodySpec;
use crate::description::format::dry_run::DryRun;
use crate::description::format::emitter::Emitter;
use crate::description::format::force::ForceSpec;
use crate::description::format::joint::JointSpec;
use crate::description::format::key::Keys;
use crate::description::format::messages::{blame, check_room, within};
use crate::description::format::numbers::{narrow, time_of};
use crate::description::format::target::{Noun, Target};
use crate::description::format::timeline::Entry;
use crate::description::format::track::Track;
use crate::{Body, BodyHandle, Error, Result, World};

/// The timeline, emitters and tracks. Each is marked done as soon as it has acted, so that a step
/// which fails and is tried again repeats none of them.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Script {
    /// The world's step count at the script's time 0.
    pub(super) origin: u64,
    /// The entries not yet applied, sorted by time.
    pub(super) timeline: VecDeque<Entry>,
    pub(super) emitters: Vec<Emitter>,
    /// How many of the emitters have acted for the coming step.
    pub(super) emitters_done: usize,
    #[serde(default)]
    pub(super) tracks: Vec<Track>,
    /// While a run is recorded: the entries that have been applied, in that order.
    #[serde(skip)]
    pub(super) done: Option<Vec<Entry>>,
}

impl Script {
    /// The coming step, on the script's clock.
    fn now(&self, world: &World) -> i64 {
        world.steps().saturating_sub(self.origin) as i64
    }

    /// Does all that is due before the world's next step.
    pub(super) fn perform(
        &mut self,
        world: &mut World,
        handle_table: &mut HandleTable,
    ) -> Result<()> {
        let (now, dt) = (self.now(world), world.settings().dt);
        while let Some(entry) = self.timeline.front().filter(|next| next.is_due(now, dt)) {
            let place = || format!("the timeline's entry at {} s", entry.time);
            apply(entry, world, handle_table).map_err(|error| blame(&place(), error))?;
            if let Some(entry) = self.timeline.pop_front() {
                self.note_done(entry, world);
            }
        }
        while let Some(emitter) = self.emitters.get_mut(self.emitters_done) {
            let count = emitter.count_between(now, now + 1, dt);
            if count > 0 {
                add(&emitter.body, count, emitter.next_bodies(count)?, world, handle_table)
                    .map_err(|error| blame(&format!("emitters[{}]", self.emitters_done), error))?;
                emitter.advance(count);
            }
            self.emitters_done += 1;
        }
        play(&self.tracks, now, world, handle_table)
    }

    pub(super) fn note_done(&mut self, mut entry: Entry, world: &World) {
        entry.time = time_of(self.now(world), world.settings().dt);
        if let Some(done) = &mut self.done {
            done.push(entry);
        }
    }

    pub(super) fn after_step(&mut self) {
        self.emitters_done = 0;
    }

    /// This script with its time 0 at the coming step. A snapshot holds this, so that it can
    /// be resumed with another `dt`.
    pub(super) fn rebased(&self, world: &World) -> Self {
        let (now, dt) = (self.now(world), world.settings().dt);
        Self {
            origin: world.steps(),
            timeline: self.timeline.iter().map(|entry| entry.rebased(now, dt)).collect(),
            emitters: self.emitters.iter().map(|emitter| emitter.rebased(now, dt)).collect(),
            emitters_done: self.emitters_done,
            tracks: self.remaining_tracks(world),
            done: None,
        }
    }

    /// The tracks that are not over, with their time 0 at the coming step.
    pub(super) fn remaining_tracks(&self, world: &World) -> Vec<Track> {
        let (now, dt) = (self.now(world), world.settings().dt);
        self.tracks.iter().filter_map(|track| track.rebased(now, dt)).collect()
    }

    /// The timeline and the emitters as a scene that starts at the coming step would give them.
    pub(super) fn remaining(&self, world: &World) -> (VecDeque<Entry>, Vec<Emitter>) {
        let Self { timeline, mut emitters, .. } = self.rebased(world);
        let dt = world.settings().dt;
        emitters.iter_mut().take(self.emitters_done).for_each(|done| done.skip_first_step(dt));
        emitters.retain(|emitter| emitter.count_between(0, i64::MAX, dt) > 0);
        (timeline, emitters)
    }

    /// The index of a body that is still to be added, counted from the next one.
    pub(super) fn foresee(&self, target: &Target, world: &World) -> Option<u64> {
        let (timeline, emitters) = self.remaining(world);
        let mut dry_run = DryRun::new(&emitters, world.settings().dt);
        for entry in &timeline {
            dry_run.advance_to(entry.time);
            entry.add.as_deref().map(|body| dry_run.add(body)).transpose().ok()?;
        }
        dry_run.advance_to(f64::INFINITY);
        dry_run.resolve(Noun::Body, target).ok()
    }

    /// The names of what is still to be added.
    pub(super) fn names(&self, noun: Noun) -> impl Iterator<Item = &str> {
        let named = self.timeline.iter().filter_map(Entry::new_name);
        named.filter_map(move |(_, of, name)| (of == noun).then_some(name))
    }

    pub(super) fn validate(&self) -> Result<()> {
        self.timeline.iter().try_for_each(Entry::validate)?;
        self.tracks.iter().try_for_each(Track::validate)?;
        self.emitters.iter().try_for_each(Emitter::validate)
    }
}

/// Applies all of an entry, or none of it.
pub(super) fn apply(
    entry: &Entry,
    world: &mut World,
    handle_table: &mut HandleTable,
) -> Result<()> {
    entry.apply(&mut IndexedWorld { world, handle_table })
}

/// A world, with the scene's indices and names for what is in it.
struct IndexedWorld<'a> {
    world: &'a mut World,
    handle_table: &'a mut HandleTable,
}

impl TimelineSubject for IndexedWorld<'_> {
    /// The scene index, and the bits of the handle.
    type Id = (u64, u64);

    fn find(&self, noun: Noun, target: &Target) -> Option<Self::Id> {
        self.handle_table.find(noun, target, self.world)
    }

    fn add_bodies(&mut self, spec: &BodySpec) -> Result<()> {
        add(spec, spec.count(), spec.copies()?, self.world, self.handle_table)
    }

    fn add_joint(&mut self, spec: &JointSpec) -> Result<()> {
        let index = self.handle_table.count(Noun::Joint);
        element::add(spec, index, self.world, self.handle_table)
            .map_err(|error| within("add_joint", error))
    }

    fn add_force(&mut self, spec: &ForceSpec) -> Result<()> {
        let index = self.handle_table.count(Noun::Force);
        element::add(spec, index, self.world, self.handle_table)
            .map_err(|error| within("add_force", error))
    }

    fn set_gravity(&mut self, gravity: [f64; 3]) -> Result<()> {
        self.world.set_gravity(narrow(gravity))
    }

    fn edit_bodies(&mut self, bodies: &[Self::Id], entry: &Entry) -> Result<()> {
        let handles = bodies.iter().map(|&(_, bits)| BodyHandle::from_bits(bits));
        let edits = handles.flat_map(|handle| entry.edits().map(move |edit| (handle, edit)));
        self.world.edit_each(&edits.collect::<Vec<_>>(), |number, error| match error {
            Error::Invalid { place, problem } => {
                let (index, _) = bodies[number / entry.edits().count()];
                Error::invalid(place, format!("body {index}: {problem}"))
            }
            other => other,
        })
    }

    fn amend(&mut self, noun: Noun, elements: &[Self::Id], set: &Keys) -> Result<()> {
        element::amend_all(noun, elements, set, self.world, self.handle_table)
    }

    fn remove(&mut self, noun: Noun, ids: &[Self::Id]) -> Result<()> {
        if noun != Noun::Body {
            return element::remove_all(noun, ids, self.world, self.handle_table);
        }
        let handles: Vec<_> = ids.iter().map(|&(_, bits)| BodyHandle::from_bits(bits)).collect();
        self.world.remove_all(&handles)?;
        handles.into_iter().for_each(|handle| self.handle_table.remove(handle));
        Ok(())
    }
}

/// Adds the `count` bodies that were made from `spec`, all or none.
pub(super) fn add(
    spec: &BodySpec,
    count: u64,
    bodies: impl Iterator<Item = Body>,
    world: &mut World,
    handle_table: &mut HandleTable,
) -> Result<()> {
    check_room(count.saturating_add(handle_table.len() as u64), world.settings())?;
    let label = Label::of(spec);
    for handle in world.add_all(bodies)? {
        handle_table.insert(world.body(handle)?, label.clone());
    }
    Ok(())
}
