//! Splits the awake bodies into islands: sets that rows connect.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::linked::Linked;
use super::{Blows, Colouring, Effort};
use crate::articulation::Trees;
use crate::bodies::Bodies;
use crate::collision::{Contacts, Link};
use crate::joints::Joints;
use crate::mechanism::Mechanisms;
use crate::slots;
use crate::thread_pool::ThreadPool;

const ROWS_PER_TASK: usize = 4096;

#[derive(Clone, Debug, Default)]
pub(crate) struct Island {
    /// Its part of [`Partition::members`].
    pub members: Range<u32>,
    pub has_dynamic_bodies: bool,
    pub has_jacobi_rows: bool,
    pub has_constraints: bool,
    /// How many of its members are links of trees.
    pub links: u32,
    pub has_mechanisms: bool,
    pub blows: Blows,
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
    /// The awake trees.
    pub trees: Vec<u32>,
    /// The awake mechanisms.
    pub mechanisms: Vec<u32>,
    parents: Vec<AtomicU32>,
}

impl Partition {
    /// Finds the islands afresh, by union–find. A set's root is its lowest slot, in whatever order
    /// the threads come to its rows.
    pub fn rebuild(
        &mut self,
        bodies: &Bodies,
        contacts: &Contacts,
        (joints, trees, mechanisms): (&Joints, &Trees, &Mechanisms),
        colouring: &Colouring,
        pool: &mut ThreadPool,
    ) {
        self.parents.resize_with(bodies.states.len(), AtomicU32::default);
        self.island_of.resize(bodies.states.len(), 0);
        for body in bodies.awake.iter() {
            *self.parents[body as usize].get_mut() = body;
        }
        pool.run(contacts.links.len().div_ceil(ROWS_PER_TASK), |task, _| {
            let rows = contacts.awake_rows.within(task * ROWS_PER_TASK..(task + 1) * ROWS_PER_TASK);
            rows.map(|row| &contacts.links[row as usize])
                .filter(|link| !link.anchored)
                .for_each(|link| self.join(link.bodies));
        });
        let constraints =
            || joints.awake_constraints.iter().map(|constraint| &joints.links[constraint as usize]);
        for link in constraints() {
            link.solved_bodies()
                .zip(link.solved_bodies().skip(1))
                .for_each(|(a, b)| self.join([a, b]));
        }

        // A parent's slot is below its child's, so its island is known by the time it is needed.
        self.islands.clear();
        for body in bodies.awake.iter() {
            let parent = *self.parents[body as usize].get_mut();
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
        for row in colouring.uncoloured_rows().filter(|&row| contacts.awake_rows.contains(row)) {
            let body = contacts.links[row as usize].bodies[1];
            self.islands[self.island_of[body as usize] as usize].has_jacobi_rows = true;
        }
        for (link, body) in
            constraints().filter_map(|link| Some((link, link.solved_bodies().next()?)))
        {
            let island = &mut self.islands[self.island_of[body as usize] as usize];
            island.has_constraints |= !link.in_tree;
            island.has_jacobi_rows |= link.family().is_some() && link.colour == Link::UNCOLOURED;
        }
        self.mechanisms.clear();
        for mechanism in 0..mechanisms.list.len() as u32 {
            let first = mechanisms.links_of(mechanism)[0];
            if bodies.awake.contains(first) {
                self.islands[self.island_of[first as usize] as usize].has_mechanisms = true;
                self.mechanisms.push(mechanism);
            }
        }
        self.trees.clear();
        for (tree, span) in (0..).zip(trees.spans()) {
            let root = trees.links[span.start as usize].body;
            if bodies.awake.contains(root) {
                self.islands[self.island_of[root as usize] as usize].links += span.len() as u32;
                self.trees.push(tree);
            }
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
    fn join(&self, mut bodies: [u32; 2]) {
        loop {
            let [a, b] = [self.root(bodies[0]), self.root(bodies[1])];
            let (low, high) = (a.min(b), a.max(b));
            if a == b
                || self.parents[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok()
            {
                return;
            }
            bodies = [a, b];
        }
    }

    /// Halves the path as it goes. Any ancestor is a valid parent, so threads need no more order.
    #[inline]
    fn root(&self, mut body: u32) -> u32 {
        loop {
            let parent = self.parents[body as usize].load(Relaxed);
            let grandparent = self.parents[parent as usize].load(Relaxed);
            if parent == grandparent {
                return parent;
            }
            self.parents[body as usize].store(grandparent, Relaxed);
            body = grandparent;
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let lists = slots::bytes(&self.members) + slots::bytes(&self.island_of);
        slots::bytes(&self.islands) + slots::bytes(&self.parents) + lists
    }
}
