//! The choice of at most four points for a manifold.

use glam::Vec3A;

use super::tolerance::{AREA_GAIN, Tolerance};
use super::{ContactPoint, Manifold};
use crate::portable::Directions;

/// Two rectangles overlap in a polygon of at most this many corners.
pub(super) const MOST_CANDIDATES: usize = 8;

/// Contact points in order around their outline.
pub(super) struct Candidates {
    pub normal: Vec3A,
    pub count: usize,
    pub points: [ContactPoint; MOST_CANDIDATES],
}

impl Candidates {
    pub(super) fn new(normal: Vec3A) -> Self {
        Self { normal, count: 0, points: [ContactPoint::default(); MOST_CANDIDATES] }
    }

    pub(super) fn push(&mut self, point: ContactPoint) {
        self.points[self.count] = point;
        self.count += 1;
    }

    /// The manifold of a line's two ends, with `deepest` too unless an end is as deep.
    pub(super) fn along_line(
        normal: Vec3A,
        ends: [ContactPoint; 2],
        deepest: ContactPoint,
        tolerance: Tolerance,
    ) -> Manifold {
        let mut candidates = Self::new(normal);
        candidates.push(ends[0]);
        candidates.push(ends[1]);
        if deepest.separation() + tolerance.noise() < ends[0].separation().min(ends[1].separation())
        {
            candidates.push(deepest);
        }
        candidates.reduce(tolerance)
    }

    /// Merges near-duplicates, then keeps the four points that span the most with a deepest one.
    pub(super) fn reduce(&mut self, tolerance: Tolerance) -> Manifold {
        self.merge(tolerance.merge());
        let kept = if self.count > 4 { self.widest_four(tolerance) } else { [0, 1, 2, 3] };
        let points = kept.map(|index| self.points[index]);
        Manifold { normal: self.normal, count: self.count.min(4), points }
    }

    fn merge(&mut self, distance: f32) {
        let mut dropped = 0u32;
        for second in 1..self.count {
            for first in 0..second {
                let (a, b) = (&self.points[first], &self.points[second]);
                let across = (b.position() - a.position()).crossed(self.normal);
                if across.length_squared() < distance * distance {
                    dropped |= 1 << if b.separation() < a.separation() { first } else { second };
                }
            }
        }
        let count = std::mem::take(&mut self.count);
        for index in (0..count).filter(|index| dropped & (1 << index) == 0) {
            self.push(self.points[index]);
        }
    }

    /// Tries every choice, of which there are at most 70. Growing one greedily from the deepest
    /// point would start, between flat faces, from wherever rounding put that.
    fn widest_four(&self, tolerance: Tolerance) -> [usize; 4] {
        let points = &self.points[..self.count];
        let least = points.iter().fold(f32::MAX, |least, point| least.min(point.separation()));
        let is_deep = self.points.map(|point| point.separation() <= least + tolerance.noise());
        let (mut best, mut area_to_beat) = ([0, 1, 2, 3], -1.0);
        for a in 0..points.len() {
            for c in a + 2..points.len() {
                // A quadrilateral's area is half the cross product of its diagonals.
                let across = self.normal.crossed(points[c].position() - points[a].position());
                for b in a + 1..c {
                    for d in c + 1..points.len() {
                        let area = across.dot(points[d].position() - points[b].position()).abs();
                        if area > area_to_beat && [a, b, c, d].iter().any(|&i| is_deep[i]) {
                            (best, area_to_beat) = ([a, b, c, d], area * AREA_GAIN);
                        }
                    }
                }
            }
        }
        best
    }
}
