//! Line segments: the cores of capsules and the edges of boxes.

use glam::Vec3A;

use super::candidates::Candidates;
use super::tolerance::{ALONGSIDE_SINE, PARALLEL_SINE, Tolerance};
use super::{ContactPoint, Manifold};
use crate::portable::Directions;

/// The points `origin + direction * t`, for `t` from `start` to `end`.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub origin: Vec3A,
    /// A unit vector.
    pub direction: Vec3A,
    pub start: f32,
    pub end: f32,
}

impl Segment {
    pub(super) fn centred(origin: Vec3A, direction: Vec3A, half_length: f32) -> Self {
        Self { origin, direction, start: -half_length, end: half_length }
    }

    pub(super) fn between(from: Vec3A, to: Vec3A) -> Self {
        let (direction, length) = (to - from).normalize_and_length();
        Self::centred(0.5 * (from + to), direction, 0.5 * length)
    }

    pub(super) fn at(&self, t: f32) -> Vec3A {
        self.origin + self.direction * t
    }

    pub(super) fn is_empty(&self) -> bool {
        self.start > self.end
    }

    fn limit(&self, t: f32) -> f32 {
        t.max(self.start).min(self.end)
    }

    /// Keeps the part on which `value + slope * t` lies between `low` and `high`.
    pub(super) fn trim(&mut self, value: f32, slope: f32, low: f32, high: f32) {
        if slope != 0.0 {
            let (first, second) = ((low - value) / slope, (high - value) / slope);
            self.start = self.start.max(first.min(second));
            self.end = self.end.min(first.max(second));
        } else if value < low || value > high {
            self.start = f32::MAX;
        }
    }
}

/// The point of `a` and the point of `b` that are nearest to each other.
pub(super) fn nearest_points(a: &Segment, b: &Segment) -> (Vec3A, Vec3A) {
    // Seen down `a`, the lines are a point and a line. Unlike the usual 1 - cos², this stays
    // accurate when they are nearly parallel.
    let slant = b.direction.reject_from_normalized(a.direction);
    let sine_squared = slant.length_squared();
    let is_skew = sine_squared > PARALLEL_SINE * PARALLEL_SINE;
    let across = (a.origin - b.origin).reject_from_normalized(a.direction);
    let on_b = b.at(b.limit(if is_skew { across.dot(slant) / sine_squared } else { 0.0 }));

    let along_a = (on_b - a.origin).dot(a.direction);
    let on_a = a.at(a.limit(along_a));
    if (a.start..=a.end).contains(&along_a) {
        (on_a, on_b)
    } else {
        (on_a, b.at(b.limit((on_a - b.origin).dot(b.direction))))
    }
}

/// The contact at `position`, which lies `outward` from a point on one of A's segments.
///
/// What is off the normal adds to the separation, as the surface falls away beside a segment.
fn point_beside(position: Vec3A, outward: Vec3A, normal: Vec3A) -> ContactPoint {
    let gap = outward.dot(normal);
    let separation =
        if gap > 0.0 { outward.length() } else { gap + (outward - normal * gap).length() };
    ContactPoint::new(position, separation)
}

/// The manifold of two segments: `deepest`, and if they lie along each other, the ends of the
/// stretch where they do.
pub(super) fn manifold(
    a: &Segment,
    b: &Segment,
    normal: Vec3A,
    deepest: ContactPoint,
    tolerance: Tolerance,
) -> Manifold {
    let rise = a.direction.dot(normal);
    let sine_squared = a.direction.crossed(b.direction).length_squared();
    if sine_squared.max(rise * rise) > ALONGSIDE_SINE * ALONGSIDE_SINE {
        return Manifold::single(normal, deepest);
    }

    // A dot product with `along` gives the place on `a` that a point faces along the normal.
    let along = (a.direction - normal * rise) / (1.0 - rise * rise);
    let side = along.crossed(normal);
    let between = b.origin - a.origin;
    let sideways = tolerance.sideways();
    let mut overlap = *b;
    overlap.trim(between.dot(along), b.direction.dot(along), a.start, a.end);
    overlap.trim(between.dot(side), b.direction.dot(side), -sideways, sideways);
    if overlap.end - overlap.start < 2.0 * tolerance.merge() {
        return Manifold::single(normal, deepest);
    }
    let ends = [overlap.start, overlap.end].map(|t| {
        let position = b.at(t);
        point_beside(position, position - a.at((position - a.origin).dot(along)), normal)
    });
    Candidates::along_line(normal, ends, deepest, tolerance)
}
