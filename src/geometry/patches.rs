//! The manifolds of one pair of bodies, and their merging into few.

use glam::Vec3A;

use super::spread::spread;
use super::tolerance::{ALIKE, STRIKING, Tolerance};
use super::{ContactPoint, Manifold};

/// No more than twelve directions are 60 degrees apart, and a guard may come on top.
pub(crate) const MOST_PATCHES: usize = 13;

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
}

/// What an [`Encounter`](super::Encounter) finds. It keeps its room from one to the next.
#[derive(Default)]
pub(crate) struct Patches {
    pub list: Vec<Patch>,
    /// A lower bound on the bodies' distance.
    pub clearance: f32,
    /// When the first contact that is hard enough to change a body's course closes.
    pub strike: Option<f32>,
    /// Whether something was left out that would matter if a body's course changed.
    pub is_doubtful: bool,
    pub(super) guard: Option<Patch>,
    points: Vec<ContactPoint>,
    unmerged: Vec<Patch>,
    /// Those, deepest first: each one's depth, its index, and the index of the one that it joins.
    order: Vec<(f32, usize, usize)>,
}

impl Patches {
    pub(super) fn start(&mut self, clearance: f32) {
        self.list.clear();
        (self.clearance, self.strike, self.is_doubtful, self.guard) =
            (clearance, None, false, None);
    }

    #[inline]
    pub(super) fn extend(&mut self, patch: Option<Patch>, width: f32) {
        let Some(patch) = patch else { return };
        if patch.strike <= 1.0 && patch.blow > STRIKING * width {
            self.strike = Some(self.strike.map_or(patch.strike, |other| other.min(patch.strike)));
        }
        self.list.push(patch);
    }

    /// Joins patches of like normal, each to the deepest of its kind.
    pub(super) fn merge(&mut self, tolerance: Tolerance) {
        if self.list.len() > 1 {
            std::mem::swap(&mut self.list, &mut self.unmerged);
            self.list.clear();
            self.order.clear();
            let entry = |(at, patch): (usize, &Patch)| (patch.manifold.least_separation(), at, at);
            self.order.extend(self.unmerged.iter().enumerate().map(entry));
            self.order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            ALIKE.iter().any(|&(cosine, most)| self.choose_leaders(cosine, most));
            let leaders = self.order.iter().filter(|entry| entry.1 == entry.2);
            for &(_, leader, _) in leaders.take(MOST_PATCHES - 1) {
                let mut patch = self.unmerged[leader];
                self.points.clear();
                for &(_, member, _) in self.order.iter().filter(|entry| entry.2 == leader) {
                    let Patch { manifold, blow, time, .. } = &self.unmerged[member];
                    self.points.extend_from_slice(&manifold.points[..manifold.count]);
                    (patch.blow, patch.time) = (patch.blow.max(*blow), patch.time.max(*time));
                }
                if self.points.len() > patch.manifold.count {
                    patch.manifold = spread(patch.manifold.normal, &self.points, tolerance);
                }
                self.list.push(patch);
            }
        }
        if let Some(guard) = &self.guard {
            self.list.push(*guard);
        }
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
