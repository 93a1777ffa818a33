//! Which bodies may meet.

use crate::bodies::Fixture;
use crate::geometry::Sieve;

/// What a body, or any of a set of bodies, may collide with.
#[derive(Clone, Copy, Default)]
pub(super) struct Filter {
    group: u32,
    mask: u32,
    solved: bool,
}

impl Filter {
    pub fn new(fixture: &Fixture) -> Self {
        Self { group: fixture.group, mask: fixture.mask, solved: fixture.kind.is_solved() }
    }

    pub fn is_empty(&self) -> bool {
        self.group == 0 || self.mask == 0
    }
}

impl Sieve for Filter {
    #[inline]
    fn meets(&self, other: &Self) -> bool {
        (self.group & other.mask != 0)
            & (other.group & self.mask != 0)
            & (self.solved | other.solved)
    }

    fn union(self, other: Self) -> Self {
        Self {
            group: self.group | other.group,
            mask: self.mask | other.mask,
            solved: self.solved | other.solved,
        }
    }
}
