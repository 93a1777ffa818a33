//! What colouring and scheduling ask of a row, be it a contact or a joint's.

use super::Family;
use crate::collision::Link;
use crate::joints::ConstraintLink;
use crate::slots::NONE;

pub(crate) trait Linked {
    /// `None` if it is a tree's or a mechanism's.
    fn family(&self) -> Option<Family>;

    /// The bodies whose velocity may change while the row is solved. There is at least one.
    fn solved(&self) -> impl Iterator<Item = u32>;

    /// For each of its ends, the body that the row moves there, or `NONE`.
    fn moved(&self) -> [u32; 4];

    /// Its colour, or `Link::UNCOLOURED`.
    fn colour(&self) -> u8;

    fn set_colour(&mut self, colour: u8);

    /// Whether it is a contact with a body that nothing moves.
    fn is_grounded(&self) -> bool;

    /// Whether it is of the kind that costs much less. Such rows are kept together.
    fn is_cheap(&self) -> bool;

    /// An order of rows that does not depend on their slots, and so on the rest of the world.
    fn rank(&self) -> u128;
}

impl Linked for Link {
    fn family(&self) -> Option<Family> {
        Some(Family::Contacts)
    }

    #[inline]
    fn solved(&self) -> impl Iterator<Item = u32> {
        self.solved_bodies().iter().rev().copied()
    }

    fn moved(&self) -> [u32; 4] {
        [if self.one_way { NONE } else { self.bodies[0] }, self.bodies[1], NONE, NONE]
    }

    fn colour(&self) -> u8 {
        self.colour
    }

    fn set_colour(&mut self, colour: u8) {
        self.colour = colour;
    }

    fn is_grounded(&self) -> bool {
        self.anchored
    }

    fn is_cheap(&self) -> bool {
        self.single
    }

    fn rank(&self) -> u128 {
        u128::from(self.bodies[0]) << 96 | u128::from(self.bodies[1]) << 64 | u128::from(self.part)
    }
}

impl Linked for ConstraintLink {
    fn family(&self) -> Option<Family> {
        let family = if self.coupling { Family::Couplings } else { Family::Constraints };
        (!self.in_tree && !self.in_mechanism).then_some(family)
    }

    #[inline]
    fn solved(&self) -> impl Iterator<Item = u32> {
        self.solved_bodies()
    }

    fn moved(&self) -> [u32; 4] {
        [0, 1, 2, 3].map(|end| if self.moves >> end & 1 == 1 { self.bodies[end] } else { NONE })
    }

    fn colour(&self) -> u8 {
        self.colour
    }

    fn set_colour(&mut self, colour: u8) {
        self.colour = colour;
    }

    fn is_grounded(&self) -> bool {
        false
    }

    fn is_cheap(&self) -> bool {
        !self.turns
    }

    fn rank(&self) -> u128 {
        let [first, second, ..] = self.bodies.map(u128::from);
        first << 96 | second << 64 | u128::from(self.owner.0) << 8 | u128::from(self.owner.1)
    }
}
