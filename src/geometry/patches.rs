//! The manifolds of one pair of bodies, and their merging into few.

use glam::Vec3A;

use super::spread::spread;
use super::tolerance::{ALIKE, FAST, Tolerance};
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
    /// Per patch, the one that it joins.
    leaders: Vec<usize>,
}

impl Patches {
    pub(super) fn start(&mut self, clearance: f32) {
        self.list.clear();
        (self.clearance, self.strike, self.is_doubtful, self.guard) =
            (clearance, None, false, None);
    }

    pub(super) fn extend(&mut self, patch: Option<Patch>, width: f32) {
        let Some(patch) = patch else { return };
        if patch.strike <= 1.0 && patch.blow > 0.5 * FAST * width {
            self.strike = Some(self.strike.map_or(patch.strike, |other| other.min(patch.strike)));
        }
        self.list.push(patch);
    }

    /// Joins patches of like normal, each to the deepest of its kind.
    pub(super) fn merge(&mut self, tolerance: Tolerance) {
        if self.list.len() > 1 {
            let depth = |patch: &Patch| patch.manifold.least_separation();
            self.list.sort_by(|a, b| depth(a).total_cmp(&depth(b)));
            ALIKE.iter().any(|&(cosine, most)| self.choose_leaders(cosine, most));
            let mut kept = 0;
            for leader in (0..self.leaders.len()).filter(|&at| self.leaders[at] == at) {
                let mut patch = self.list[leader];
                self.points.clear();
                for member in (leader..self.leaders.len()).filter(|&at| self.leaders[at] == leader)
                {
                    let Patch { manifold, blow, time, .. } = &self.list[member];
                    self.points.extend_from_slice(&manifold.points[..manifold.count]);
                    (patch.blow, patch.time) = (patch.blow.max(*blow), patch.time.max(*time));
                }
                if self.points.len() > patch.manifold.count {
                    patch.manifold = spread(patch.manifold.normal, &self.points, tolerance);
                }
                // Members come after their leaders, so nothing that is still needed is overwritten.
                self.list[kept] = patch;
                kept += 1;
            }
            self.list.truncate(kept.min(MOST_PATCHES - 1));
        }
        self.list.extend(self.guard);
    }

    /// Says whether `most` leaders were enough.
    fn choose_leaders(&mut self, cosine: f32, most: usize) -> bool {
        let (mut chosen, mut count) = ([0; MOST_PATCHES], 0);
        self.leaders.clear();
        for (index, patch) in self.list.iter().enumerate() {
            let is_like =
                |&&at: &&usize| self.list[at].manifold.normal.dot(patch.manifold.normal) > cosine;
            let leader = chosen[..count].iter().find(is_like).copied();
            if leader.is_none() {
                if count == most {
                    return false;
                }
                (chosen[count], count) = (index, count + 1);
            }
            self.leaders.push(leader.unwrap_or(index));
        }
        true
    }
}
