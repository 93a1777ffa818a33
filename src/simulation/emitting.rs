//! Letting the emitters add their bodies where there is room, and keeping those that must wait.
//!
//! A body gets its scene index when it falls due, whether or not it can be added then. So the indices
//! that a file gives to later bodies hold whatever is in an emitter's way.

use std::collections::VecDeque;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::handle_table::{HandleTable, Labels};
use super::script::Script;
use crate::description::format::emitter::{Emitter, MOST_WAITING};
use crate::description::format::messages::{blame, check_room};
use crate::description::format::numbers::Clock;
use crate::geometry::{Crowd, Occupant, checked_rotation};
use crate::world::Collides;
use crate::{Body, Result, World};

/// A body that is sunk by less than this share of its width only touches, as one that is put on a floor.
const TOUCHING: f32 = 1e-3;

/// The bodies of one emitter that have fallen due and have found no room. They are its latest.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Queue {
    /// Their scene indices, oldest first.
    indices: VecDeque<Range<u64>>,
    count: u64,
    /// How many were pushed out of it by the limit on its length.
    given_up: u64,
}

impl Queue {
    pub(super) fn count(&self) -> u64 {
        self.count
    }

    pub(super) fn indices(&self) -> impl Iterator<Item = u64> {
        self.indices.iter().cloned().flatten()
    }

    fn push(&mut self, indices: Range<u64>) {
        self.count += indices.end - indices.start;
        match self.indices.back_mut() {
            Some(last) if last.end == indices.start => last.end = indices.end,
            _ => self.indices.extend((!indices.is_empty()).then_some(indices)),
        }
    }

    fn pop(&mut self) -> Option<u64> {
        let first = self.indices.front_mut()?;
        let index = first.next();
        if first.is_empty() {
            self.indices.pop_front();
        }
        self.count = self.count.saturating_sub(1);
        index
    }
}

impl Script {
    /// Gives the bodies that a scene's emitters start with waiting the next indices.
    pub(super) fn open_queues(&mut self, handle_table: &mut HandleTable) {
        self.queues.resize_with(self.emitters.len(), Queue::default);
        for (emitter, queue) in self.emitters.iter_mut().zip(&mut self.queues) {
            queue.push(handle_table.reserve(emitter.waiting.take().unwrap_or(0)));
        }
    }

    /// Lets the emitters that have yet to act for step `now` do so.
    pub(super) fn emit(
        &mut self,
        (clock, now): (Clock, i64),
        world: &mut World,
        handle_table: &mut HandleTable,
    ) -> Result<()> {
        self.queues.resize_with(self.emitters.len(), Queue::default);
        // The bodies that fall due, and the most that may be added.
        let counts = |emitter: &Emitter, queue: &Queue| {
            let due = emitter.count_between(now, now + 1, clock);
            [due, due.saturating_add(queue.count).min(emitter.most_in(now, clock).max(due))]
        };
        let (mut zones, mut radius, mut coming) = (Vec::new(), 0f32, 0u64);
        for (emitter, queue) in self.emitters.iter().zip(&self.queues).skip(self.emitters_done) {
            let ([_, most], stock) = (counts(emitter, queue), emitter.stock()?);
            if most > 0 && Collides::of(&stock.body).is_some() {
                zones.push(emitter.zone(stock.reach()));
                (radius, coming) = (radius.max(stock.reach()), coming.saturating_add(most));
            }
        }
        let mut crowd = (!zones.is_empty()).then(|| {
            let occupants = world.occupants(&zones);
            let mut crowd = Crowd::new(radius, occupants.len() + coming.min(MOST_WAITING) as usize);
            occupants.into_iter().for_each(|(occupant, collides)| crowd.insert(occupant, collides));
            crowd
        });
        while let Some(emitter) = self.emitters.get_mut(self.emitters_done) {
            let queue = &mut self.queues[self.emitters_done];
            let counts = counts(emitter, queue);
            if counts[1] > 0 {
                add(emitter, queue, counts, &mut crowd, world, handle_table)
                    .map_err(|error| blame(&format!("emitters[{}]", self.emitters_done), error))?;
            }
            self.emitters_done += 1;
        }
        Ok(())
    }

    /// Says which emitters are behind.
    pub(super) fn warnings(&self) -> impl Iterator<Item = String> {
        let behind = self.queues.iter().enumerate().filter(|(_, it)| it.count + it.given_up > 0);
        behind.map(|(number, &Queue { count, given_up, .. })| {
            let lost = match given_up {
                0 => String::new(),
                _ => format!(", and {given_up} past the limit of {MOST_WAITING} were given up"),
            };
            format!(
                "emitters[{number}]: {count} bodies are waiting for room{lost}; \
                 widen its region, give its body a velocity, or lower its rate"
            )
        })
    }
}

/// Adds up to `most` bodies in order, until one finds no room. If the world refuses them, none is due yet.
fn add(
    emitter: &mut Emitter,
    queue: &mut Queue,
    [due, most]: [u64; 2],
    crowd: &mut Option<Crowd<Collides>>,
    world: &mut World,
    handle_table: &mut HandleTable,
) -> Result<()> {
    check_room(due.saturating_add(handle_table.len() as u64), world.settings())?;
    let (first, mut bodies) = (emitter.emitted().saturating_sub(queue.count), Vec::new());
    for number in first..first + most {
        let mut tries = emitter.tries(number, world.steps())?;
        let Some(body) = tries.find(|body| crowd.as_mut().is_none_or(|crowd| joins(body, crowd)))
        else {
            break;
        };
        bodies.push(body);
    }
    let handles = world.add_all(bodies)?;
    emitter.advance(due);
    queue.push(handle_table.reserve(due));
    let labels = Labels::of(&emitter.body, emitter.seed());
    world.with_newcomers(|world| {
        let indices = std::iter::from_fn(|| queue.pop());
        (first..).zip(handles).zip(indices).try_for_each(|((number, handle), index)| {
            world
                .body(handle)
                .map(|body| handle_table.insert_at(index, body, labels.of_copy(number)))
        })
    })?;
    while queue.count > MOST_WAITING && queue.pop().is_some() {
        queue.given_up += 1;
    }
    Ok(())
}

/// Says whether there is room for the body, and if so has it take that.
fn joins(body: &Body, crowd: &mut Crowd<Collides>) -> bool {
    let (Some(collides), Ok(rotation)) = (Collides::of(body), checked_rotation(body.rotation))
    else {
        return true;
    };
    let (shape, is_solid) = (body.shape.clone(), body.kind.is_solved());
    let occupant = Occupant { shape, position: body.position.into(), rotation, is_solid };
    let has_room = !body.shape.can_be_solved() || {
        let width = if is_solid { body.shape.solid_width() } else { body.shape.width() };
        crowd.has_room(&occupant, -TOUCHING * width, |other| collides.with(other))
    };
    if has_room {
        crowd.insert(occupant, collides);
    }
    has_room
}
