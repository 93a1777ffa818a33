//! Islands that wait while others take the shorter divisions of a step.
//!
//! A waiting body is neither awake nor asleep to the other stages: its rows, constraints and pairs are
//! out of the sets that they walk, so it costs nothing until its own division ends.

use crate::bodies::{Bodies, TICKS};
use crate::collision::Contacts;
use crate::joints::Joints;
use crate::slots::{NONE, SlotSet};

/// Walking one body's list of pairs costs as much as passing over the pairs of this many.
const LIST_COST: usize = 16;

#[derive(Default)]
pub(crate) struct Waiting {
    /// The waiting bodies, by the tick at which they were to go on. One that was called early may
    /// still be listed.
    due: Vec<(u16, SlotSet)>,
    spare: Vec<SlotSet>,
    rows: SlotSet,
    pub pairs: SlotSet,
    stack: Vec<u32>,
}

type Parts<'a> = (&'a mut Bodies, &'a mut Contacts, &'a mut Joints);

impl Waiting {
    /// The first tick at which some waiting body goes on, or the step's end.
    pub fn next(&self) -> u16 {
        let ticks = self.due.iter().filter(|(_, bodies)| !bodies.is_empty());
        ticks.map(|&(tick, _)| tick).min().unwrap_or(TICKS)
    }

    /// Has these awake bodies, which make up whole islands, wait for `tick`. After the last of
    /// them, call [`Self::set_aside_rows`].
    pub fn hold(&mut self, members: &[u32], tick: u16, bodies: &mut Bodies, joints: &mut Joints) {
        let place = self.due.iter().position(|due| due.0 == tick).unwrap_or_else(|| {
            self.due.push((tick, self.spare.pop().unwrap_or_default()));
            self.due.len() - 1
        });
        for &body in members {
            self.due[place].1.insert(body);
            bodies.awake.remove(body);
            bodies.waiting.insert(body);
            joints.set_awake(body, false, |_| {});
        }
    }

    /// Takes out the rows of the waiting bodies, and their pairs with no awake body.
    pub fn set_aside_rows(&mut self, bodies: &Bodies, contacts: &mut Contacts) {
        let Contacts { awake_rows, active_pairs, links, pairs, .. } = contacts;
        awake_rows
            .move_to(&mut self.rows, |row| bodies.waiting.contains(links[row as usize].bodies[1]));
        active_pairs.move_to(&mut self.pairs, |pair| {
            let ends = pairs[pair as usize].bodies;
            ends.iter().any(|&body| bodies.waiting.contains(body))
                && !ends.iter().any(|&body| bodies.awake.contains(body))
        });
    }

    /// Lets the bodies go on that wait for `tick`.
    pub fn release(&mut self, tick: u16, (bodies, contacts, joints): Parts) -> bool {
        let Some(place) = self.due.iter().position(|due| due.0 == tick) else { return false };
        let (_, mut due) = self.due.swap_remove(place);
        if due.len() * LIST_COST < bodies.waiting.len() {
            due.iter().for_each(|body| self.take_back(body, (bodies, contacts, joints), |_| {}));
        } else {
            self.take_back_many(&due, (bodies, contacts, joints));
        }
        due.clear();
        self.spare.push(due);
        true
    }

    /// Lets every waiting body go on.
    pub fn release_all(&mut self, (bodies, contacts, joints): Parts) -> bool {
        let any = !bodies.waiting.is_empty();
        bodies.waiting.iter().for_each(|body| joints.set_awake(body, true, |_| {}));
        bodies.awake.take_all(&mut bodies.waiting);
        contacts.awake_rows.take_all(&mut self.rows);
        contacts.active_pairs.take_all(&mut self.pairs);
        for (_, mut due) in self.due.drain(..) {
            due.clear();
            self.spare.push(due);
        }
        any
    }

    /// Ends the division of a waiting body's island at `now`, and lets it go on.
    pub fn call_early(&mut self, body: u32, now: u16, (bodies, contacts, joints): Parts) {
        let mut stack = std::mem::take(&mut self.stack);
        stack.push(body);
        while let Some(body) = stack.pop() {
            if bodies.waiting.contains(body) {
                bodies.paces[body as usize].division.end = now;
                self.due.iter_mut().for_each(|(_, due)| due.remove(body));
                self.take_back(body, (bodies, contacts, joints), |other| stack.push(other));
            }
        }
        self.stack = stack;
    }

    /// As [`Self::take_back`] for whole islands, in one pass over all that was set aside.
    fn take_back_many(&mut self, due: &SlotSet, (bodies, contacts, joints): Parts) {
        for body in due.iter() {
            bodies.waiting.remove(body);
            bodies.awake.insert(body);
            joints.set_awake(body, true, |_| {});
        }
        let Contacts { awake_rows, active_pairs, links, pairs, .. } = contacts;
        self.rows.move_to(awake_rows, |row| due.contains(links[row as usize].bodies[1]));
        self.pairs.move_to(active_pairs, |pair| {
            let [a, b] = pairs[pair as usize].bodies;
            due.contains(a) | due.contains(b)
        });
    }

    /// Makes one waiting body awake, and calls `joined` for each body that shares a row with it.
    fn take_back(
        &mut self,
        body: u32,
        (bodies, contacts, joints): Parts,
        mut joined: impl FnMut(u32),
    ) {
        bodies.waiting.remove(body);
        bodies.awake.insert(body);
        joints.set_awake(body, true, &mut joined);
        let mut pairs = contacts.pairs_of(body);
        while let Some((pair, other)) = pairs.next(contacts) {
            self.pairs.remove(pair);
            contacts.active_pairs.insert(pair);
            if contacts.pairs[pair as usize].row != NONE {
                contacts.rows_of(pair).for_each(|row| self.rows.remove(row));
                contacts.set_awake(pair, true);
                joined(other);
            }
        }
    }
}
