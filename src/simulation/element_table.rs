//! The scene's indices and names of a world's joints, or of its force elements.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::description::format::target::Noun;
use crate::{Event, World};

/// Handles are kept as their bits. A member may have left the world with one of its bodies.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "SavedElementTable")]
pub(super) struct ElementTable {
    members: BTreeMap<u64, (u64, Option<Box<str>>)>,
    /// Of those that have left too, so that a name never changes its meaning.
    names: BTreeMap<Box<str>, u64>,
    next_index: u64,
    #[serde(skip)]
    indices: HashMap<u64, u64>,
}

#[derive(Deserialize)]
struct SavedElementTable {
    members: BTreeMap<u64, (u64, Option<Box<str>>)>,
    names: BTreeMap<Box<str>, u64>,
    next_index: u64,
}

impl From<SavedElementTable> for ElementTable {
    fn from(SavedElementTable { members, names, next_index }: SavedElementTable) -> Self {
        let indices = members.iter().map(|(&index, &(bits, _))| (bits, index)).collect();
        Self { members, names, next_index, indices }
    }
}

impl ElementTable {
    /// Gives out an index. Without `bits` it is used up by something that could not be added.
    pub(super) fn insert(&mut self, index: u64, bits: Option<u64>, name: Option<&str>) {
        self.next_index = self.next_index.max(index + 1);
        self.names.extend(name.map(|name| (name.into(), index)));
        if let Some(bits) = bits {
            self.members.insert(index, (bits, name.map(Box::from)));
            self.indices.insert(bits, index);
        }
    }

    pub(super) fn remove(&mut self, index: u64) {
        if let Some((bits, _)) = self.members.remove(&index) {
            self.indices.remove(&bits);
        }
    }

    /// Enrols the world's newcomers, and forgets those that have left and that no event names.
    pub(super) fn reconcile(&mut self, noun: Noun, world: &World) {
        let mut gone: BTreeMap<u64, u64> = (self.members())
            .filter_map(|(index, bits)| (!noun.is_in(world, bits)).then_some((bits, index)))
            .collect();
        for event in world.events() {
            if let (Event::JointBroke { joint, .. }, Noun::Joint) = (event, noun) {
                gone.remove(&joint.to_bits());
            }
        }
        gone.into_values().for_each(|index| self.remove(index));
        for bits in noun.all_in(world) {
            if !self.indices.contains_key(&bits) {
                self.insert(self.next_index, Some(bits), None);
            }
        }
    }

    pub(super) fn next_index(&self) -> u64 {
        self.next_index
    }

    pub(super) fn names(&self) -> &BTreeMap<Box<str>, u64> {
        &self.names
    }

    pub(super) fn bits(&self, index: u64) -> Option<u64> {
        Some(self.members.get(&index)?.0)
    }

    pub(super) fn name(&self, index: u64) -> Option<&str> {
        self.members.get(&index)?.1.as_deref()
    }

    pub(super) fn index_of(&self, bits: u64) -> Option<u64> {
        self.indices.get(&bits).copied()
    }

    /// Indices, ascending, and bits.
    pub(super) fn members(&self) -> impl Iterator<Item = (u64, u64)> {
        self.members.iter().map(|(&index, &(bits, _))| (index, bits))
    }
}
