//! Which bodies may meet.

use crate::bodies::{BodyKind, Fixture};
use crate::geometry::Sieve;

/// What a body, or any of a set of bodies, may collide with.
#[derive(Clone, Copy, Default)]
pub(crate) struct Filter {
    group: u32,
    mask: u32,
    /// A bit for its class, and one for each class that it makes pairs with.
    class: u8,
    seeks: u8,
}

impl Filter {
    pub const SOLVED: u8 = 1;
    pub const KINEMATIC: u8 = 2;
    pub const STATIC: u8 = 4;
    /// A sensor of any kind is of this class alone.
    pub const SENSOR: u8 = 8;

    pub fn new(fixture: &Fixture) -> Self {
        let (class, seeks) = match fixture.kind {
            _ if fixture.sensor => (Self::SENSOR, Self::SOLVED | Self::KINEMATIC),
            BodyKind::Static => (Self::STATIC, Self::SOLVED),
            BodyKind::Kinematic => (Self::KINEMATIC, Self::SOLVED),
            BodyKind::Dynamic | BodyKind::Passive => (Self::SOLVED, Self::SOLVED),
        };
        Self { group: fixture.group, mask: fixture.mask, class, seeks }
    }

    /// Whether neither a body nor a query can find it.
    pub fn is_empty(&self) -> bool {
        self.group == 0
    }

    /// Whether it is in one of these groups and one of these classes.
    #[inline]
    pub fn is_among(&self, groups: u32, classes: u8) -> bool {
        (self.group & groups != 0) & (self.class & classes != 0)
    }
}

impl Sieve for Filter {
    #[inline]
    fn meets(&self, other: &Self) -> bool {
        (self.group & other.mask != 0)
            & (other.group & self.mask != 0)
            & ((self.class & other.seeks) | (other.class & self.seeks) != 0)
    }

    fn union(self, other: Self) -> Self {
        Self {
            group: self.group | other.group,
            mask: self.mask | other.mask,
            class: self.class | other.class,
            seeks: self.seeks | other.seeks,
        }
    }
}
