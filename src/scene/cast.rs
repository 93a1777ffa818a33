//! Which bodies a scene will have at each time, worked out without running it, so that a reference
//! that can never hold is refused when the file is read.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::body::BodySpec;
use super::emitter::{Emitter, count_between};
use super::messages::{quoted, unknown};
use super::numbers::step_at;
use super::timeline::{Entry, Target};
use crate::{BodyKind, Error, Result};

/// Is told of the listed bodies first, and then of the timeline's entries in order of time.
pub(super) struct Cast<'a> {
    emitters: &'a [Emitter],
    dt: f64,
    step: i64,
    /// Bodies from the list and the timeline so far.
    declared: u64,
    /// Bodies from the emitters before this step.
    emitted: u64,
    /// The indices of the declared bodies that are not dynamic, ascending.
    kinds: Vec<(Range<u64>, BodyKind)>,
    names: HashMap<Box<str>, u64>,
    removed: HashSet<u64>,
}

impl<'a> Cast<'a> {
    pub(super) fn new(emitters: &'a [Emitter], dt: f64) -> Self {
        let (kinds, names, removed) = Default::default();
        Self { emitters, dt, step: 0, declared: 0, emitted: 0, kinds, names, removed }
    }

    /// The index that the next body takes.
    pub(super) fn next_index(&self) -> u64 {
        self.declared.saturating_add(self.emitted)
    }

    pub(super) fn advance_to(&mut self, time: f64) {
        let step = step_at(time, self.dt);
        if step != self.step {
            self.step = step;
            self.emitted = count_between(self.emitters, 0, step, self.dt);
        }
    }

    pub(super) fn add(&mut self, spec: &BodySpec) -> Result<()> {
        let first = self.next_index();
        self.declared += spec.count();
        if spec.kind() != BodyKind::Dynamic {
            self.kinds.push((first..self.next_index(), spec.kind()));
        }
        if let Some(name) = &spec.name
            && let Some(other) = self.names.insert(name.clone(), first)
        {
            let problem = format!("body {other} is named {} too; rename one", quoted(name));
            return Err(Error::invalid("name", problem));
        }
        Ok(())
    }

    /// False for an unknown name, which [`resolve`](Self::resolve) is slow to refuse, since it
    /// looks for the nearest.
    pub(super) fn knows(&self, target: &Target) -> bool {
        !matches!(target, Target::Name(name) if !self.names.contains_key(name))
    }

    /// The index of a body that is there by now, or what is wrong with the reference.
    pub(super) fn resolve(&self, target: &Target) -> Result<u64, String> {
        let index = match target {
            Target::Index(index) => *index,
            Target::Name(name) => *self.names.get(name).ok_or_else(|| {
                let problem = unknown("body", name, self.names.keys().map(|name| &**name));
                format!("{problem} (only the bodies added by that time count)")
            })?,
        };
        match self.next_index() {
            0 => Err(format!("there is no body {index} at that time; add one first")),
            count if index >= count => Err(format!(
                "there is no body {index} at that time; use an index from 0 to {}",
                count - 1
            )),
            _ if self.removed.contains(&index) => {
                Err(format!("the timeline has removed body {index} by then; drop this reference"))
            }
            _ => Ok(index),
        }
    }

    /// Notes that `entry` acts on `target`, or says why it cannot.
    pub(super) fn act(&mut self, entry: &Entry, target: &Target) -> Result<(), String> {
        let index = self.resolve(target)?;
        let after = self.kinds.partition_point(|(indices, _)| indices.end <= index);
        if let Some((indices, kind)) = self.kinds.get(after)
            && indices.contains(&index)
            && let Some(objection) = entry.objection(*kind)
        {
            return Err(format!("body {index} {objection}"));
        }
        if entry.remove.is_some() {
            self.removed.insert(index);
        }
        Ok(())
    }
}
