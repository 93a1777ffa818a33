//! The scene's index, name, colour and starting place of each body in a world, and the tables of
//! its joints and force elements.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::element_table::ElementTable;
use crate::description::format::body::BodySpec;
use crate::description::format::color::Color;
use crate::description::format::messages::unknown;
use crate::description::format::target::{Noun, Target};
use crate::{BodyHandle, BodyRef, Event, World};

/// What a scene says of a body and a world does not keep. The copies of an entry share one.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Label {
    pub(super) name: Option<Box<str>>,
    pub(super) color: Option<Color>,
    pub(super) opacity: Option<f64>,
}

impl Member {
    pub(super) fn name(&self) -> Option<&str> {
        self.label.as_ref()?.name.as_deref()
    }
}

/// The labels of the copies of an entry.
pub(super) struct Labels<'a> {
    spec: &'a BodySpec,
    seed: u64,
    own: Option<Arc<Label>>,
    palette: Vec<Arc<Label>>,
}

impl<'a> Labels<'a> {
    pub(super) fn of(spec: &'a BodySpec, seed: u64) -> Self {
        let shaded = |&color: &Color| {
            Label::of(&BodySpec { color: Some(Box::new(color)), palette: None, ..spec.clone() })
        };
        let palette = spec.palette.iter().flatten().filter_map(shaded).collect();
        Self { spec, seed, own: Label::of(spec), palette }
    }

    pub(super) fn of_copy(&self, number: u64) -> Option<Arc<Label>> {
        let shade = self.spec.shade(self.seed, number).and_then(|shade| self.palette.get(shade));
        shade.or(self.own.as_ref()).cloned()
    }
}

impl Label {
    pub(super) fn of(spec: &BodySpec) -> Option<Arc<Self>> {
        let (name, color) = (spec.name.clone(), spec.color.as_deref().copied());
        let opacity = spec.opacity.as_deref().copied();
        let says_something = name.is_some() || color.is_some() || opacity.is_some();
        says_something.then(|| Arc::new(Self { name, color, opacity }))
    }
}

#[derive(Debug)]
pub(super) struct Member {
    pub(super) handle: BodyHandle,
    pub(super) start: [f64; 3],
    pub(super) label: Option<Arc<Label>>,
}

#[derive(Debug, Default)]
pub(super) struct HandleTable {
    living: BTreeMap<u64, Member>,
    /// Of the living and the recently departed.
    indices: HashMap<BodyHandle, u64>,
    /// Of the dead too: names come from the file, so they cannot pile up.
    names: BTreeMap<Box<str>, u64>,
    /// Bodies that left since the last step, with it, and with the one before. The end of a body's
    /// contacts can be reported a step after the body has gone, and that event needs its index.
    departed: [Vec<BodyHandle>; 3],
    next_index: u64,
    /// In the order of [`Noun::ELEMENTS`].
    pub(super) elements: [ElementTable; 2],
}

impl HandleTable {
    pub(super) fn insert(&mut self, body: BodyRef, label: Option<Arc<Label>>) {
        let index = self.reserve(1).start;
        self.insert_at(index, body, label);
    }

    /// Gives out the next indices.
    pub(super) fn reserve(&mut self, count: u64) -> std::ops::Range<u64> {
        self.next_index += count;
        self.next_index - count..self.next_index
    }

    /// Enters a body under an index that was [reserved](Self::reserve).
    pub(super) fn insert_at(&mut self, index: u64, body: BodyRef, label: Option<Arc<Label>>) {
        if let Some(name) = label.as_ref().and_then(|label| label.name.clone()) {
            self.names.insert(name, index);
        }
        self.indices.insert(body.handle(), index);
        self.living
            .insert(index, Member { handle: body.handle(), start: body.precise_position(), label });
    }

    pub(super) fn remove(&mut self, handle: BodyHandle) {
        if self.index_of(handle).and_then(|index| self.living.remove(&index)).is_some() {
            self.departed[0].push(handle);
        }
    }

    /// Takes note of a step's new pieces and removals, and forgets those that no event can name any more.
    pub(super) fn after_step(&mut self, world: &World) {
        for event in world.events() {
            if let Event::Fractured { body, piece } = *event {
                self.insert_piece(body, piece, world);
            }
            if let Event::Expired { body, .. } | Event::Escaped { body, .. } = event {
                self.remove(*body);
            }
        }
        self.departed.rotate_right(1);
        for handle in self.departed[0].drain(..) {
            self.indices.remove(&handle);
        }
    }

    /// A piece has its body's colour, and not its name. One that has gone already still gets an index.
    fn insert_piece(&mut self, body: BodyHandle, piece: BodyHandle, world: &World) {
        let label = self.index_of(body).and_then(|index| self.member(index)?.label.as_ref());
        let label = label.map(|label| Arc::new(Label { name: None, ..Label::clone(label) }));
        if !self.indices.contains_key(&piece) {
            let start = world.body(piece).map_or([0.0; 3], |piece| piece.precise_position());
            self.indices.insert(piece, self.next_index);
            self.living.insert(self.next_index, Member { handle: piece, start, label });
            self.next_index += 1;
        }
    }

    /// Catches up with what was added or removed behind the table's back.
    pub(super) fn reconcile(&mut self, world: &World) {
        for noun in Noun::ELEMENTS {
            self.elements[noun as usize].reconcile(noun, world);
        }
        let handles = self.living.values().map(|member| member.handle);
        for gone in handles.filter(|&handle| !world.contains(handle)).collect::<Vec<_>>() {
            self.remove(gone);
        }
        if world.counts().bodies == self.living.len() {
            return;
        }
        for body in world.bodies() {
            if !self.indices.contains_key(&body.handle()) {
                self.insert(body, None);
            }
        }
    }

    pub(super) fn len(&self) -> usize {
        self.living.len()
    }

    pub(super) fn index_of(&self, handle: BodyHandle) -> Option<u64> {
        self.indices.get(&handle).copied()
    }

    /// How many indices have been given out.
    pub(super) fn count(&self, noun: Noun) -> u64 {
        self.elements.get(noun as usize).map_or(self.next_index, ElementTable::next_index)
    }

    fn name_table(&self, noun: Noun) -> &BTreeMap<Box<str>, u64> {
        self.elements.get(noun as usize).map_or(&self.names, ElementTable::names)
    }

    /// The index that a reference stands for, whether or not that is still there.
    pub(super) fn resolve(&self, noun: Noun, target: &Target) -> Option<u64> {
        match target {
            Target::Index(index) => Some(*index),
            Target::Name(name) => self.name_table(noun).get(name).copied(),
        }
    }

    /// The index and the handle's bits of something that is in the world.
    pub(super) fn find(&self, noun: Noun, target: &Target, world: &World) -> Option<(u64, u64)> {
        let index = self.resolve(noun, target)?;
        let bits = match self.elements.get(noun as usize) {
            Some(table) => table.bits(index)?,
            None => self.member(index)?.handle.to_bits(),
        };
        noun.is_in(world, bits).then_some((index, bits))
    }

    /// The index and the handle's bits of what a reference stands for, or why it is not in the world.
    pub(super) fn require(
        &self,
        noun: Noun,
        target: &Target,
        world: &World,
    ) -> Result<(u64, u64), String> {
        self.find(noun, target, world).ok_or_else(|| match (self.resolve(noun, target), target) {
            (None, Target::Name(name)) => unknown(noun.word(), name, self.names(noun)),
            (Some(index), _) if index >= self.count(noun) => noun.lacks(index, self.count(noun)),
            _ => format!("{} {target} has left the world; name one that is in it", noun.word()),
        })
    }

    pub(super) fn names(&self, noun: Noun) -> impl Iterator<Item = &str> {
        self.name_table(noun).keys().map(|name| &**name)
    }

    pub(super) fn member(&self, index: u64) -> Option<&Member> {
        self.living.get(&index)
    }

    pub(super) fn set_opacity(&mut self, index: u64, opacity: Option<f64>) {
        if let Some(member) = self.living.get_mut(&index) {
            Arc::make_mut(member.label.get_or_insert_default()).opacity = opacity;
        }
    }

    /// By ascending index.
    pub(super) fn members(&self) -> impl Iterator<Item = (u64, &Member)> {
        self.living.iter().map(|(&index, member)| (index, member))
    }
}

/// A handle table in a snapshot. Handles are given by their bits.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedHandleTable {
    next_index: u64,
    /// Index, handle, starting place and label.
    living: Vec<(u64, u64, [f64; 3], Option<Label>)>,
    /// Index and handle.
    departed: [Vec<(u64, u64)>; 3],
    names: BTreeMap<Box<str>, u64>,
    #[serde(default, rename = "ledgers")]
    elements: [ElementTable; 2],
}

impl From<&HandleTable> for SavedHandleTable {
    fn from(handle_table: &HandleTable) -> Self {
        let living = handle_table.members().map(|(index, member)| {
            (index, member.handle.to_bits(), member.start, member.label.as_deref().cloned())
        });
        let numbered =
            |&handle: &BodyHandle| Some((handle_table.index_of(handle)?, handle.to_bits()));
        Self {
            next_index: handle_table.next_index,
            living: living.collect(),
            departed: handle_table
                .departed
                .each_ref()
                .map(|gone| gone.iter().filter_map(numbered).collect()),
            names: handle_table.names.clone(),
            elements: handle_table.elements.clone(),
        }
    }
}

impl From<SavedHandleTable> for HandleTable {
    fn from(saved: SavedHandleTable) -> Self {
        let SavedHandleTable { next_index, names, elements, .. } = saved;
        let mut handle_table = Self { next_index, names, elements, ..Self::default() };
        for (index, bits, start, label) in saved.living {
            let handle = BodyHandle::from_bits(bits);
            handle_table.indices.insert(handle, index);
            handle_table.living.insert(index, Member { handle, start, label: label.map(Arc::new) });
        }
        for (age, departed) in saved.departed.into_iter().enumerate() {
            for (index, bits) in departed {
                handle_table.indices.insert(BodyHandle::from_bits(bits), index);
                handle_table.departed[age].push(BodyHandle::from_bits(bits));
            }
        }
        handle_table
    }
}

#[cfg(test)]
mod tests {
    use crate::scene::{Scene, Simulation};

    #[test]
    fn a_fountain_leaves_nothing_behind() {
        let scene = r#"{"settings": {"backend": "cpu", "threads": 1}, "bodies": [], "emitters": [{
            "body": {"shape": {"sphere": 0.05}, "lifetime": 0.03, "mask": 0, "color": [1, 0, 0]},
            "per_step": 50, "region": [9, 9, 9]}]}"#;
        let mut simulation = Simulation::new(Scene::from_json(scene).unwrap()).unwrap();
        for _ in 0..2000 {
            simulation.step().unwrap();
        }
        let handle_table = &simulation.handle_table;
        assert_eq!(handle_table.next_index, 100_000);
        assert!(handle_table.living.len() <= 100);
        assert!(handle_table.indices.capacity() < 2000);
        assert!(handle_table.departed.iter().all(|handles| handles.capacity() <= 128));
    }
}
