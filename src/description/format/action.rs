//! What an entry of the timeline does, and when, on every backend.

use super::body::BodySpec;
use super::force::ForceSpec;
use super::joint::JointSpec;
use super::key::Keys;
use super::numbers::step_at;
use super::target::{Noun, Target};
use super::timeline::Entry;
use crate::Result;

/// What a timeline acts on: a world, or the exact backend's model.
pub(crate) trait TimelineSubject {
    /// How it knows a body, a joint or a force element. It sorts by scene index.
    type Id: Ord;

    /// What a reference stands for, unless that has gone.
    fn find(&self, noun: Noun, target: &Target) -> Option<Self::Id>;

    fn add_bodies(&mut self, spec: &BodySpec) -> Result<()>;

    fn add_joint(&mut self, spec: &JointSpec) -> Result<()>;

    fn add_force(&mut self, spec: &ForceSpec) -> Result<()>;

    fn set_gravity(&mut self, gravity: [f64; 3]) -> Result<()>;

    /// Gives bodies the entry's pose, and then its velocities, impulses and forces.
    fn edit_bodies(&mut self, bodies: &[Self::Id], entry: &Entry) -> Result<()>;

    /// Gives joints or force elements the keys of `set`.
    fn amend(&mut self, noun: Noun, elements: &[Self::Id], set: &Keys) -> Result<()>;

    fn remove(&mut self, noun: Noun, ids: &[Self::Id]) -> Result<()>;
}

impl Entry {
    /// Whether it acts before step number `step`, or should have earlier.
    pub(crate) fn is_due(&self, step: i64, dt: f64) -> bool {
        step_at(self.time, dt) <= step
    }

    /// Carries out the one action of a checked entry.
    pub(crate) fn apply(&self, subject: &mut impl TimelineSubject) -> Result<()> {
        if let Some(spec) = &self.add {
            return subject.add_bodies(spec);
        }
        if let Some(spec) = &self.add_joint {
            return subject.add_joint(spec);
        }
        if let Some(spec) = &self.add_force {
            return subject.add_force(spec);
        }
        if let Some(gravity) = self.gravity {
            return subject.set_gravity(gravity);
        }
        let Some((_, noun, targets)) = self.targets() else { return Ok(()) };
        // What has expired, escaped or broken in the meantime is left out.
        let mut ids: Vec<_> = targets.iter().filter_map(|it| subject.find(noun, it)).collect();
        // What is listed twice, perhaps by index and by name, is acted on once.
        ids.sort_unstable();
        ids.dedup();
        match &self.set {
            Some(set) => subject.amend(noun, &ids, set),
            None if self.removes() => subject.remove(noun, &ids),
            None => subject.edit_bodies(&ids, self),
        }
    }
}
