//! Which of a model's colliders may meet, and the groups and masks that say the same.
//!
//! Each format has a rule of its own, and neither is the engine's. Any rule is a symmetric table
//! over classes of colliders, and that takes one bit for each class that misses any other.

use crate::import::Refusal;

const MOST_CLASSES: usize = 1024;

/// The filters that a file uses, each once.
pub(in crate::import) struct Filters<F>(pub Vec<F>);

impl<F: PartialEq> Filters<F> {
    pub fn class_of(&mut self, filter: F) -> Result<usize, Refusal> {
        if let Some(class) = self.0.iter().position(|known| *known == filter) {
            return Ok(class);
        }
        if self.0.len() == MOST_CLASSES {
            return Err(format!(
                "it is past the limit of {MOST_CLASSES} contact filters; use fewer"
            ));
        }
        self.0.push(filter);
        Ok(self.0.len() - 1)
    }

    pub fn classes(&self, meets: impl Fn(&F, &F) -> bool) -> Classes {
        Classes(self.0.iter().map(|a| self.0.iter().map(|b| meets(a, b)).collect()).collect())
    }
}

/// For each two classes, whether they meet.
#[derive(Clone, Debug)]
pub(in crate::import) struct Classes(Vec<Vec<bool>>);

/// One class, which meets itself.
impl Default for Classes {
    fn default() -> Self {
        Self(vec![vec![true]])
    }
}

/// A group and a mask for each of some kinds of body.
pub(super) struct Bits {
    pub filters: Vec<[u32; 2]>,
    /// How many of the lowest bits they use.
    pub used: u32,
    /// Whether some kinds got no bit, and so meet everything.
    pub is_short: bool,
}

impl Classes {
    /// A kind is a class, and whether it is aloof: two that are never meet.
    pub(super) fn bits(&self, kinds: &[(usize, bool)]) -> Bits {
        let meets = |a: &(usize, bool), b: &(usize, bool)| self.0[a.0][b.0] && !(a.1 && b.1);
        // Kinds that meet the same others share a bit. The last is left for what all should meet.
        let (mut rows, mut is_short) = (Vec::<Vec<bool>>::new(), false);
        let group = |kind| {
            let row: Vec<bool> = kinds.iter().map(|other| meets(kind, other)).collect();
            if !row.contains(&false) {
                return None;
            }
            let bit = rows.iter().position(|known| *known == row).unwrap_or(rows.len());
            is_short |= bit == 31;
            rows.extend((bit == rows.len() && bit < 31).then_some(row));
            (bit < 31).then_some(bit)
        };
        let groups: Vec<_> = kinds.iter().map(group).collect();
        let filter = |bit: &Option<usize>| {
            let Some(bit) = *bit else { return [u32::MAX; 2] };
            let missed = groups.iter().zip(&rows[bit]).filter(|(_, meets)| !**meets);
            [1 << bit, missed.filter_map(|it| *it.0).fold(u32::MAX, |mask, it| mask & !(1 << it))]
        };
        Bits { filters: groups.iter().map(filter).collect(), used: rows.len() as u32, is_short }
    }
}
