//! What the narrow phase foresees of impacts, from which an island chooses its passes.

/// The kinds of blow that are about to fall in an island.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Blows(pub u8);

impl Blows {
    /// One with restitution.
    pub const BOUNCY: Self = Self(1);
    /// One between bodies of unlike mass.
    pub const UNEVEN: Self = Self(1 << 1);
    /// One on a link of a mechanism.
    pub const JOINTED: Self = Self(1 << 2);
}

impl std::ops::BitOrAssign for Blows {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
