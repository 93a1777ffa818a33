//! Finds what has entered or left each sensor.

use glam::Vec3A;

use super::World;
use crate::bodies::Bodies;
use crate::collision::Pair;
use crate::geometry::{Motion, SweptPair};

const PAIRS_PER_TASK: usize = 64;

impl World {
    /// Runs once the bodies have moved, on the pairs that the narrow phase set aside. One with a
    /// waiting body is kept for when that has moved too.
    pub(super) fn note_overlaps(&mut self) {
        let mut sensing = std::mem::take(&mut self.scratch.sensing);
        let Self { bodies, contacts, pool, scratch, .. } = self;
        let is_due = |&pair: &u32| {
            !contacts.pairs[pair as usize].bodies.iter().any(|&it| bodies.waiting.contains(it))
        };
        sensing.extend(scratch.unsensed.iter().filter(is_due).map(|pair| (pair, false)));
        sensing.iter().for_each(|&(pair, _)| scratch.unsensed.remove(pair));
        pool.get_mut().chunks(&mut sensing, PAIRS_PER_TASK, |_, pairs| {
            for (slot, overlaps) in pairs {
                let was_inside = contacts.touching_pairs.contains(*slot);
                *overlaps = is_inside(&contacts.pairs[*slot as usize], was_inside, bodies);
            }
        });
        for (pair, overlaps) in sensing.drain(..) {
            if overlaps { self.note_touching(pair, 0.0) } else { self.note_parting(pair) }
        }
        self.scratch.sensing = sensing;
    }
}

/// A body that went right through in this step counts as inside until the next.
fn is_inside(pair: &Pair, was_inside: bool, bodies: &Bodies) -> bool {
    let [a, b] = pair.bodies.map(|slot| &bodies.states[slot as usize]);
    let Some(now) = pair.sensing(bodies) else { return false };
    if now.overlaps() {
        return true;
    }
    let back = Vec3A::from(pair.offset) - (b.position - a.position).as_vec3a();
    let is_swapped = !bodies.fixtures[pair.bodies[1] as usize].shape.can_be_solved();
    let back = if is_swapped { -back } else { back };
    let motion = Motion { travels: [Vec3A::ZERO, back], ..Motion::default() };
    !was_inside && back.length() > now.width && SweptPair { motion, ..now }.cast().is_some()
}
