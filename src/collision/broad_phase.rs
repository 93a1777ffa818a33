//! Finds the pairs whose bounds have begun to overlap.
//!
//! Bodies live in a short stack of immutable trees of falling size, as in Bentley and Saxe's
//! logarithmic method. The bodies that left their bounds form a new tree, which swallows any tree
//! that is not much larger. So the cost follows what moved, and no tree ever degrades.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use glam::Vec3A;

use super::filter::Filter;
use crate::bodies::{Bodies, BodyKind};
use crate::geometry::{Bounds, Packet, Sieve, Tree};
use crate::slots::{self, NONE};
use crate::thread_pool::ThreadPool;

/// A new tree swallows an older one that has at most this many times its leaves.
const MERGE_RATIO: usize = 3;
const QUERIES_PER_TASK: usize = 128;

type Leaf = crate::geometry::Leaf<Filter>;

/// More pairs overlap than there is room for.
pub(crate) struct Crowd {
    /// A body in the thick of it.
    pub slot: u32,
}

#[derive(Default)]
struct Tier {
    tree: Tree<Filter>,
    /// Leaves whose body has neither moved to a newer tree nor gone.
    live: usize,
}

#[derive(Default)]
struct Notes {
    pairs: Vec<[u32; 2]>,
    /// The most pairs that one packet of bodies had, and the slot of one of those.
    busiest: (usize, u32),
}

#[derive(Default)]
pub(crate) struct BroadPhase {
    /// The first `depth` are in use, oldest first. The rest keep their allocations.
    tiers: Vec<Tier>,
    depth: usize,
    /// Per body, the tier that holds its live leaf.
    homes: Vec<u32>,
    /// Per body, the bounds for which its pairs have been reported.
    reported: Vec<Bounds>,
    moved: Vec<Leaf>,
    notes: Vec<Notes>,
    pairs: Vec<[u32; 2]>,
    /// Whether the trees have taken in what the last step moved.
    has_caught_up: bool,
    /// Whether it takes bounds from the poses, and not the padded ones that the bodies keep.
    is_tight: bool,
}

impl BroadPhase {
    /// One for a single look at bodies whose own bounds may be out of date.
    pub fn tight() -> Self {
        Self { is_tight: true, ..Self::default() }
    }

    /// The pairs whose bounds overlap now and did not at the last successful call, in ascending
    /// order. `moved` are the bodies whose bounds have changed since.
    ///
    /// It gives up as soon as it has found more than `room` pairs, and can then be called again.
    pub fn new_pairs(
        &mut self,
        bodies: &Bodies,
        moved: &slots::SlotSet,
        room: usize,
        pool: &mut ThreadPool,
    ) -> Result<&[[u32; 2]], Crowd> {
        self.pairs.clear();
        self.has_caught_up = false;
        if moved.is_empty() {
            return Ok(&self.pairs);
        }
        self.rehouse(bodies, moved, pool);
        let (tiers, homes, reported) = (&self.tiers[..self.depth], &self.homes, &self.reported);
        let total = AtomicUsize::new(0);
        let search = |_, probes: &mut [Leaf], notes: &mut Notes| {
            notes.pairs.clear();
            notes.busiest = (0, NONE);
            let mut counted = 0;
            for probes in probes.chunks(Packet::SIZE).take_while(|_| total.load(Relaxed) <= room) {
                let now = Packet::new(probes.iter().map(|probe| probe.bounds));
                let known = Packet::new(probes.iter().map(|probe| reported[probe.slot as usize]));
                let filter =
                    probes.iter().fold(Filter::default(), |all, probe| all.union(probe.filter));
                let before = notes.pairs.len();
                for (home, tier) in tiers.iter().enumerate() {
                    tier.tree.query_packet(
                        &now,
                        &filter,
                        |&Leaf { slot, ref filter, .. }, hits| {
                            let mut fresh = hits & !known.overlaps(&reported[slot as usize]);
                            while fresh != 0 {
                                let probe = &probes[fresh.trailing_zeros() as usize];
                                fresh &= fresh - 1;
                                if (slot > probe.slot || !moved.contains(slot))
                                    && homes[slot as usize] == home as u32
                                    && filter.meets(&probe.filter)
                                {
                                    notes.pairs.push([probe.slot.min(slot), probe.slot.max(slot)]);
                                }
                            }
                        },
                    );
                }
                notes.busiest =
                    notes.busiest.max((notes.pairs.len() - before, probes[probes.len() / 2].slot));
                if notes.pairs.len() > counted + 4096 {
                    total.fetch_add(notes.pairs.len() - counted, Relaxed);
                    counted = notes.pairs.len();
                }
            }
            total.fetch_add(notes.pairs.len() - counted, Relaxed);
        };
        let notes = pool.chunks_noting(&mut self.moved, QUERIES_PER_TASK, &mut self.notes, search);
        if total.into_inner() > room {
            let (_, slot) = notes.iter().map(|notes| notes.busiest).max().unwrap_or_default();
            self.notes = Vec::new();
            return Err(Crowd { slot });
        }
        for notes in notes {
            self.pairs.extend_from_slice(&notes.pairs);
        }
        self.pairs.sort_unstable_by_key(|&[a, b]| u64::from(a) << 32 | u64::from(b));
        for leaf in &self.moved {
            self.reported[leaf.slot as usize] = leaf.bounds;
        }
        Ok(&self.pairs)
    }

    /// A broad phase that holds every body, and has reported their pairs for the bounds that
    /// `reported` gives by slot.
    pub fn resume(bodies: &Bodies, reported: Vec<Bounds>, pool: &mut ThreadPool) -> Self {
        let mut broad_phase = Self { reported, ..Self::default() };
        broad_phase.rehouse(bodies, &bodies.alive, pool);
        broad_phase
    }

    /// Records that a device has moved the bodies, and has not given them new bounds.
    pub fn outdate(&mut self) {
        (self.is_tight, self.has_caught_up) = (true, false);
    }

    pub fn is_current(&self, bodies: &Bodies) -> bool {
        self.has_caught_up && bodies.unhoused.read().is_empty()
    }

    /// Takes in the bounds that have changed since the last call or step, and reports no pairs.
    pub fn catch_up(&mut self, bodies: &Bodies, pool: &mut ThreadPool) {
        let was_caught_up = std::mem::replace(&mut self.has_caught_up, true);
        let mut unhoused = bodies.unhoused.write();
        if self.is_tight && !was_caught_up {
            let is_housed = |slot: u32| self.homes.get(slot as usize).is_some_and(|&it| it != NONE);
            let stays = |slot: u32| bodies.kind(slot) == BodyKind::Static && is_housed(slot);
            bodies.alive.iter().filter(|&slot| !stays(slot)).for_each(|slot| unhoused.insert(slot));
        }
        let moved = if was_caught_up || self.is_tight { &unhoused } else { &bodies.refitted };
        if !moved.is_empty() {
            self.rehouse(bodies, moved, pool);
        }
        unhoused.clear();
    }

    /// As [`Tree::sweep`], over the slots of all the bodies that it has taken in.
    pub fn sweep(
        &self,
        admits: impl Fn(&Filter) -> bool,
        bounds: &Bounds,
        travel: Vec3A,
        mut found: impl FnMut(u32) -> f32,
    ) -> f32 {
        let mut limit = 1f32;
        for (home, tier) in self.tiers[..self.depth].iter().enumerate() {
            tier.tree.sweep(&admits, bounds, travel, |leaf| {
                if limit >= 0.0 && self.homes[leaf.slot as usize] == home as u32 {
                    limit = limit.min(found(leaf.slot));
                }
                limit
            });
        }
        limit
    }

    /// Takes a body out.
    pub fn remove(&mut self, slot: u32) {
        if (slot as usize) < self.homes.len() {
            self.evict(slot);
            self.reported[slot as usize] = Bounds::EMPTY;
        }
    }

    /// The bounds for which the body's pairs have been reported.
    pub fn reported(&self, slot: u32) -> Bounds {
        self.reported.get(slot as usize).copied().unwrap_or(Bounds::EMPTY)
    }

    /// Whether the two bodies are a pair that has been reported.
    pub fn has_reported(&self, [a, b]: [u32; 2], bodies: &Bodies) -> bool {
        let filter = |slot: u32| Filter::new(&bodies.fixtures[slot as usize]);
        self.reported(a).overlaps(&self.reported(b)) && filter(a).meets(&filter(b))
    }

    fn evict(&mut self, slot: u32) {
        let home = std::mem::replace(&mut self.homes[slot as usize], NONE);
        if home != NONE {
            self.tiers[home as usize].live -= 1;
        }
    }

    /// Moves the bodies to a new tree, and lists them in `self.moved` in that tree's order.
    fn rehouse(&mut self, bodies: &Bodies, moved: &slots::SlotSet, pool: &mut ThreadPool) {
        self.homes.resize(bodies.states.len(), NONE);
        self.reported.resize(bodies.states.len(), Bounds::EMPTY);
        self.moved.clear();
        for slot in moved.iter() {
            self.evict(slot);
            let filter = Filter::new(&bodies.fixtures[slot as usize]);
            if !filter.is_empty() {
                let (state, fixture) =
                    (&bodies.states[slot as usize], &bodies.fixtures[slot as usize]);
                let bounds = if self.is_tight { state.tight_bounds(fixture) } else { state.bounds };
                self.moved.push(Leaf { bounds, filter, slot });
            }
        }
        while let Some(top) = self.tiers[..self.depth].last()
            && top.live <= MERGE_RATIO * self.moved.len()
        {
            self.depth -= 1;
            let is_live = |leaf: &&Leaf| self.homes[leaf.slot as usize] == self.depth as u32;
            self.moved.extend(top.tree.leaves.iter().filter(is_live));
        }
        if self.moved.is_empty() {
            return;
        }
        if self.depth == self.tiers.len() {
            self.tiers.push(Tier::default());
        }
        let tier = &mut self.tiers[self.depth];
        tier.tree.leaves.clone_from(&self.moved);
        tier.live = self.moved.len();
        tier.tree.build(pool);
        self.moved.clear();
        for leaf in &tier.tree.leaves {
            self.homes[leaf.slot as usize] = self.depth as u32;
            if moved.contains(leaf.slot) {
                self.moved.push(*leaf);
            }
        }
        self.depth += 1;
    }

    pub fn memory_bytes(&self) -> usize {
        let trees: usize = self.tiers.iter().map(|tier| tier.tree.memory_bytes()).sum();
        let notes: usize = self.notes.iter().map(|notes| slots::bytes(&notes.pairs)).sum();
        let lists = slots::bytes(&self.moved) + slots::bytes(&self.pairs);
        trees + notes + lists + slots::bytes(&self.homes) + slots::bytes(&self.reported)
    }
}
