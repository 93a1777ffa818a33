//! The manifolds of one pair of bodies, and their merging into few.

use glam::Vec3A;

use super::spread::spread;
use super::tolerance::{ALIKE, FACING_COSINE, STRIKING, Tolerance};
use super::{ContactPoint, Manifold, Rounding};

/// One for each wall of a corner.
pub(super) const MOST_GUARDS: usize = 3;
/// No more than twelve directions are 60 degrees apart, and the guards come on top.
pub(crate) const MOST_PATCHES: usize = 12 + MOST_GUARDS;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Patch {
    /// Its points are from B's mass centre, and its separations are those at the step's start.
    pub manifold: Manifold,
    /// From A's mass centre to B's, at `time`.
    pub offset: Vec3A,
    /// The share of the step after which its normal and points were taken.
    pub time: f32,
    /// The share after which its first point closes, which is above 1 if none does.
    pub(super) strike: f32,
    /// The farthest that a point closes in the step.
    pub blow: f32,
    pub rounding: Option<Rounding>,
}

/// What a [`SweptPair`](super::SweptPair) finds. It keeps its room from one to the next.
#[derive(Default)]
pub(crate) struct Patches {
    pub list: Vec<Patch>,
    /// A lower bound on the bodies' distance.
    pub clearance: f32,
    /// When the first contact that is hard enough to change a body's course closes.
    pub strike: Option<f32>,
    /// Whether something was left out that would matter if a body's course changed.
    pub is_doubtful: bool,
    /// Each with its rank, lowest first.
    guards: Vec<(f32, Patch)>,
    points: Vec<ContactPoint>,
    unmerged: Vec<Patch>,
    /// Those, deepest first: each one's depth, its index, and the index of the one that it joins.
    order: Vec<(f32, usize, usize)>,
}

impl Patches {
    /// What is found between bodies that stay apart.
    pub fn none(clearance: f32) -> Self {
        Self { clearance, ..Self::default() }
    }

    pub(super) fn start(&mut self, clearance: f32) {
        self.list.clear();
        self.guards.clear();
        (self.clearance, self.strike, self.is_doubtful) = (clearance, None, false);
    }

    /// Keeps the guards of lowest rank, no two of which face the same way.
    pub(super) fn guard(&mut self, rank: f32, patch: Patch) {
        let is_like =
            |other: &Patch| other.manifold.normal.dot(patch.manifold.normal) > FACING_COSINE;
        let place = self.guards.partition_point(|other| other.0 <= rank);
        if !self.guards[..place].iter().any(|other| is_like(&other.1)) {
            self.guards.retain(|other| !is_like(&other.1));
            self.guards.insert(place, (rank, patch));
            self.guards.truncate(MOST_GUARDS);
        }
    }

    #[inline]
    pub(super) fn extend(&mut self, patch: Option<Patch>, width: f32) {
        let Some(patch) = patch else { return };
        if patch.strike <= 1.0 && patch.blow > STRIKING * width {
            self.strike = Some(self.strike.map_or(patch.strike, |other| other.min(patch.strike)));
        }
        self.list.push(patch);
    }

    /// Joins patches of like normal, each to the deepest of its kind. Points that are at rest may
    /// yet close by `skin`.
    pub(super) fn merge(&mut self, skin: f32, tolerance: Tolerance) {
        if self.list.len() > 1 {
            std::mem::swap(&mut self.list, &mut self.unmerged);
            self.list.clear();
            self.order.clear();
            let entry = |(at, patch): (usize, &Patch)| (patch.manifold.least_separation(), at, at);
            self.order.extend(self.unmerged.iter().enumerate().map(entry));
            self.order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            ALIKE.iter().any(|&(cosine, most)| self.choose_leaders(cosine, most));
            let leaders = self.order.iter().filter(|entry| entry.1 == entry.2);
            for &(_, leader, _) in leaders.take(MOST_PATCHES - MOST_GUARDS) {
                let mut patch = self.unmerged[leader];
                self.points.clear();
                for &(_, member, _) in self.order.iter().filter(|entry| entry.2 == leader) {
                    let Patch { manifold, blow, time, .. } = &self.unmerged[member];
                    self.points.extend_from_slice(&manifold.points[..manifold.count]);
                    (patch.blow, patch.time) = (patch.blow.max(*blow), patch.time.max(*time));
                }
                if self.points.len() > patch.manifold.count {
                    // When one end is stopped, the other comes down up to twice as fast.
                    let closing = Some(skin + 2.0 * patch.blow);
                    patch.manifold =
                        spread(patch.manifold.normal, &self.points, closing, tolerance);
                }
                self.list.push(patch);
            }
        }
        self.list.extend(self.guards.iter().map(|guard| guard.1));
    }

    /// Says whether `most` leaders were enough.
    fn choose_leaders(&mut self, cosine: f32, most: usize) -> bool {
        let (mut chosen, mut count) = ([0; MOST_PATCHES], 0);
        let normal = |index: usize| self.unmerged[index].manifold.normal;
        for (_, index, leader) in &mut self.order {
            let like = chosen[..count].iter().find(|&&at| normal(at).dot(normal(*index)) > cosine);
            *leader = like.copied().unwrap_or(*index);
            if leader == index {
                if count == most {
                    return false;
                }
                (chosen[count], count) = (*index, count + 1);
            }
        }
        true
    }
}
