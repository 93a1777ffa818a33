//! Splits the awake bodies into islands: sets that rows connect.

use std::ops::Range;

use super::Effort;
use crate::bodies::Bodies;
use crate::collision::{Contacts, Link};
use crate::joints::Joints;
use crate::slots;

#[derive(Clone, Debug, Default)]
pub(crate) struct Island {
    /// Its part of [`Partition::members`].
    pub members: Range<u32>,
    /// Whether a row ties it to something that the solver does not move.
    pub is_held: bool,
    pub has_dynamic_bodies: bool,
    pub has_jacobi_rows: bool,
    pub has_ties: bool,
    pub bouncing: bool,
    pub effort: Effort,
}

#[derive(Default)]
pub(crate) struct Partition {
    /// In the order of their lowest slots.
    pub islands: Vec<Island>,
    /// The awake bodies, island by island, each in ascending order.
    pub members: Vec<u32>,
    /// Per awake body, its island.
    pub island_of: Vec<u32>,
    parents: Vec<u32>,
}

impl Partition {
    /// Finds the islands afresh, by union–find.
    pub fn rebuild(&mut self, bodies: &Bodies, contacts: &Contacts, joints: &Joints) {
        self.parents.resize(bodies.states.len(), 0);
        self.island_of.resize(bodies.states.len(), 0);
        for body in bodies.awake.iter() {
            self.parents[body as usize] = body;
        }
        let links = || contacts.awake_rows.iter().map(|row| &contacts.links[row as usize]);
        for link in links().filter(|link| !link.anchored) {
            self.join(link.bodies);
        }
        let ties = || joints.awake_ties.iter().map(|tie| &joints.links[tie as usize]);
        for link in ties() {
            link.solved_bodies()
                .zip(link.solved_bodies().skip(1))
                .for_each(|(a, b)| self.join([a, b]));
        }

        // A parent's slot is below its child's, so its island is known by the time it is needed.
        self.islands.clear();
        for body in bodies.awake.iter() {
            let parent = self.parents[body as usize];
            if parent == body {
                self.island_of[body as usize] = self.islands.len() as u32;
                self.islands.push(Island::default());
            }
            let island = self.island_of[parent as usize];
            self.island_of[body as usize] = island;
            let island = &mut self.islands[island as usize];
            island.members.end += 1;
            island.has_dynamic_bodies |= !bodies.passive.contains(body);
        }
        let mut first = 0;
        for island in &mut self.islands {
            let size = std::mem::replace(&mut island.members, first..first).end;
            first += size;
        }
        self.members.resize(first as usize, 0);
        for body in bodies.awake.iter() {
            let members = &mut self.islands[self.island_of[body as usize] as usize].members;
            self.members[members.end as usize] = body;
            members.end += 1;
        }
        for link in links() {
            let island = &mut self.islands[self.island_of[link.bodies[1] as usize] as usize];
            island.is_held |= link.anchored;
            island.has_jacobi_rows |= link.colour == Link::UNCOLOURED;
        }
        for (link, body) in ties().filter_map(|link| Some((link, link.solved_bodies().next()?))) {
            let island = &mut self.islands[self.island_of[body as usize] as usize];
            island.has_ties = true;
            island.is_held |= link.solved_bodies().count() == 1;
            island.has_jacobi_rows |= link.colour == Link::UNCOLOURED;
        }
    }

    /// The members whose error counts. Debris is worked as hard as what it lies on, and never has a
    /// say in that.
    pub fn leaders<'a>(
        members: &'a [u32],
        island: &Island,
        bodies: &'a Bodies,
    ) -> impl Iterator<Item = u32> + use<'a> {
        let all = !island.has_dynamic_bodies;
        members.iter().copied().filter(move |&body| all || !bodies.passive.contains(body))
    }

    pub fn members_of(&self, island: &Island) -> &[u32] {
        &self.members[slots::indices(&island.members)]
    }

    #[inline]
    fn join(&mut self, bodies: [u32; 2]) {
        let [a, b] = bodies.map(|body| self.root(body));
        self.parents[a.max(b) as usize] = a.min(b);
    }

    fn root(&mut self, mut body: u32) -> u32 {
        loop {
            let parent = self.parents[body as usize];
            let grandparent = self.parents[parent as usize];
            if parent == grandparent {
                return parent;
            }
            self.parents[body as usize] = grandparent;
            body = grandparent;
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let lists = [&self.members, &self.island_of, &self.parents];
        slots::bytes(&self.islands) + lists.into_iter().map(slots::bytes).sum::<usize>()
    }
}
