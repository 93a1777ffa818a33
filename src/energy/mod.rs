//! Finds energy that the solver has made out of nothing.
//!
//! Each body has a budget: the most energy that it can have had when it was last looked at afresh.
//! Bodies that have shared an island since then are one account, whose energy may not pass the sum
//! of their budgets. No work is ever summed. An account that anything may have worked on starts
//! afresh instead, so a gain is never that of a motor or an edit.

mod holding;

use std::collections::BTreeMap;

use glam::DVec3;

use crate::articulation::Link;
use crate::bodies::{Bodies, BodyHandle};
use crate::joints::Joints;
use crate::settings::Settings;
use crate::slots::{self, SlotSet};
use crate::tuning::LARGE_GAIN;
use holding::Holding;

/// What one look at the energy found: see [`World::audit_energy`](crate::World::audit_energy).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct EnergyGain {
    /// What the islands that have gained energy have gained together, in joules.
    pub joules: f64,
    /// Of the islands that have gained much for their size, the one that has gained most.
    pub island: Option<GainingIsland>,
}

/// Bodies that have touched or are joined, and have much more energy than they were given.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GainingIsland {
    /// The one with the most kinetic energy.
    pub body: BodyHandle,
    /// How many there are.
    pub bodies: usize,
    /// What they have gained.
    pub joules: f64,
}

#[derive(Clone, Copy)]
struct Entry {
    /// A body of its account, whose slot is no higher.
    parent: u32,
    budget: f64,
    /// The last count of steps at which something may have been about to work on it.
    stirred: Option<u64>,
}

/// An account's sums in one look.
#[derive(Clone, Copy, Default)]
struct Account {
    gain: f64,
    /// The part of a large gain that is known without the account's size.
    slack: f32,
    is_stirred: bool,
    has_dynamic_bodies: bool,
}

/// More sums, of an account that may have gained much.
struct Suspect {
    island: GainingIsland,
    most_kinetic: f64,
    weight: f64,
    bounds: [DVec3; 2],
}

pub(crate) struct EnergyBudgets {
    /// By slot.
    entries: Vec<Entry>,
    looked: Option<u64>,
}

impl EnergyBudgets {
    /// One for so many slots, whose first look gives out the budgets.
    pub fn new(slots: usize) -> Self {
        let mut budgets = Self { entries: Vec::new(), looked: None };
        budgets.grow(slots);
        budgets
    }

    fn grow(&mut self, slots: usize) {
        let fresh = self.entries.len() as u32..slots as u32;
        self.entries.extend(fresh.map(|parent| Entry { parent, budget: 0.0, stirred: None }));
    }

    /// The count of steps at the last look.
    pub fn looked(&self) -> u64 {
        self.looked.unwrap_or(0)
    }

    /// Records that something may work on the body in the step after the count `now`.
    pub fn stir(&mut self, body: u32, now: u64) {
        self.grow(body as usize + 1);
        let stirred = &mut self.entries[body as usize].stirred;
        *stirred = Some(now).max(*stirred);
    }

    pub fn stirred(&self, body: u32) -> u64 {
        self.entries[body as usize].stirred.unwrap_or(0)
    }

    /// Makes one account of those of these bodies.
    pub fn join(&mut self, mut bodies: impl Iterator<Item = u32>) {
        let Some(mut first) = bodies.next().map(|body| self.root(body)) else { return };
        for body in bodies {
            let other = self.root(body);
            self.entries[first.max(other) as usize].parent = first.min(other);
            first = first.min(other);
        }
    }

    fn root(&mut self, mut body: u32) -> u32 {
        loop {
            let parent = self.entries[body as usize].parent;
            if parent == body {
                return body;
            }
            self.entries[body as usize].parent = self.entries[parent as usize].parent;
            body = parent;
        }
    }

    /// Finds what the accounts have gained by the count `now`, and starts the stirred ones afresh.
    /// A body that is not known to be `clear` of others may yet be pushed out of them.
    pub fn look(
        &mut self,
        now: u64,
        (bodies, joints, links): (&Bodies, &Joints, &[Link]),
        clear: impl Fn(u32) -> bool,
        settings: &Settings,
    ) -> EnergyGain {
        let solved = || bodies.alive.iter().filter(|&body| bodies.kind(body).is_solved());
        let mut accounts = vec![Account::default(); self.entries.len()];
        // A parent comes before its child, so one pass leads each body straight to its root.
        for slot in 0..self.entries.len() {
            let root = self.entries[self.entries[slot].parent as usize].parent;
            self.entries[slot].parent = root;
            accounts[root as usize].is_stirred |= self.entries[slot].stirred >= self.looked;
        }
        let root = |body: u32| self.entries[body as usize].parent as usize;
        for body in solved().filter(|&body| !bodies.passive.contains(body)) {
            accounts[root(body)].has_dynamic_bodies = true;
        }
        // Dynamic bodies push passive ones at no cost to themselves.
        let counts = |body: u32, account: &Account| {
            !account.is_stirred && account.has_dynamic_bodies != bodies.passive.contains(body)
        };
        for body in solved() {
            let account = &mut accounts[root(body)];
            if counts(body, account) {
                let holding = Holding::of(body, bodies, settings);
                account.gain += holding.least() - self.entries[body as usize].budget;
                account.slack += (LARGE_GAIN * holding.kinetic + holding.unrest) as f32;
            }
        }

        let mut suspects = BTreeMap::new();
        for body in solved() {
            let account = &accounts[root(body)];
            if account.gain > account.slack.into() && counts(body, account) {
                let suspect = suspects.entry(root(body));
                let suspect = suspect.or_insert_with(|| Suspect::new(body, account.gain, bodies));
                suspect.add(body, bodies, settings);
            }
        }
        let large =
            suspects.into_iter().filter(|(root, Suspect { island, weight, bounds, .. })| {
                let radius = 0.5 * bounds[0].distance(bounds[1]);
                island.joules > f64::from(accounts[*root].slack) + LARGE_GAIN * weight * radius
            });
        let gain = EnergyGain {
            joules: accounts.iter().fold(0.0, |sum, account| sum + account.gain.max(0.0)),
            island: large.map(|(_, it)| it.island).max_by(|a, b| a.joules.total_cmp(&b.joules)),
        };

        let mut fresh = SlotSet::default();
        for (slot, entry) in (0..).zip(&mut self.entries) {
            if accounts[entry.parent as usize].is_stirred {
                entry.parent = slot;
                if bodies.alive.contains(slot) && bodies.kind(slot).is_solved() {
                    if entry.stirred < Some(now) && clear(slot) {
                        entry.budget = Holding::of(slot, bodies, settings).most();
                        fresh.insert(slot);
                    } else {
                        entry.stirred = Some(now);
                    }
                }
            }
        }
        if !fresh.is_empty() {
            self.add_stores(&fresh, now, (bodies, joints, links), settings);
        }
        self.looked = Some(now);
        gain
    }

    /// Adds what springs and armatures hold to the budgets of the `fresh` bodies.
    fn add_stores(
        &mut self,
        fresh: &SlotSet,
        now: u64,
        (bodies, joints, links): (&Bodies, &Joints, &[Link]),
        settings: &Settings,
    ) {
        for (slot, element) in joints.iter() {
            // A passive body's budget may not count.
            let keepers = element.bodies().filter(|&body| fresh.contains(body));
            let Some(keeper) = keepers.min_by_key(|&it| bodies.passive.contains(it)) else {
                continue;
            };
            match joints.stored_energy(slot, bodies, holding::lag(keeper, bodies, settings)) {
                Some(energy) => self.entries[keeper as usize].budget += energy,
                None => self.stir(keeper, now),
            }
        }
        for (body, energy) in holding::armatures(links, bodies) {
            self.entries[body as usize].budget += if fresh.contains(body) { energy } else { 0.0 };
        }
    }

    pub fn memory_bytes(&self) -> usize {
        slots::bytes(&self.entries)
    }
}

impl Suspect {
    fn new(body: u32, joules: f64, bodies: &Bodies) -> Self {
        Self {
            island: GainingIsland { body: bodies.handle(body), bodies: 0, joules },
            most_kinetic: 0.0,
            weight: 0.0,
            bounds: [DVec3::INFINITY, DVec3::NEG_INFINITY],
        }
    }

    fn add(&mut self, body: u32, bodies: &Bodies, settings: &Settings) {
        let (holding, state) = (Holding::of(body, bodies, settings), &bodies.states[body as usize]);
        if holding.kinetic > self.most_kinetic {
            (self.most_kinetic, self.island.body) = (holding.kinetic, bodies.handle(body));
        }
        self.island.bodies += 1;
        self.weight += holding.weight;
        let ([low, high], radius) = (self.bounds, f64::from(state.radius));
        self.bounds = [low.min(state.position - radius), high.max(state.position + radius)];
    }
}
