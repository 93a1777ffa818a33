//! The few steps in which what was knocked out of a body does not collide with the rest of it.

use serde::{Deserialize, Serialize};

use super::Bodies;
use crate::error::{Result, check_range};
use crate::tuning::LONGEST_PASSAGE;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"an object with "through", "is_leaving" and "until""#)]
pub(crate) struct Passage {
    /// The number that the bodies of one passage share. It starts as the slot of a body that was struck.
    pub through: u32,
    /// Whether this body goes through the hole, and is not a part of its rim.
    pub is_leaving: bool,
    /// The count of steps at which it ends.
    pub until: u64,
}

impl Passage {
    /// Refuses one from a scene that lasts longer than any blow's.
    pub fn checked(self) -> Result<Self> {
        check_range("passage.until", self.until, 0, LONGEST_PASSAGE + 1).map(|()| self)
    }

    /// Sixteen bits that are not 0, and that differ in the lowest alone from those of its opposites.
    pub fn word(&self) -> u32 {
        (self.through % 0x7fff + 1) << 1 | u32::from(self.is_leaving)
    }

    pub fn opposes(&self, other: &Self) -> bool {
        self.word() ^ other.word() == 1
    }
}

impl Bodies {
    #[inline]
    pub fn pass_each_other(&self, [a, b]: [u32; 2]) -> bool {
        let opposes = |of_a: &Passage| self.passages.get(&b).is_some_and(|it| it.opposes(of_a));
        self.passages.get(&a).is_some_and(opposes)
    }
}
