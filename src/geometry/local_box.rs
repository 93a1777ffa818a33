//! Box A as seen from B's origin, and the separating-axis tests against it.

use std::hint::select_unpredictable;

use glam::{Mat3A, Vec3A};

use super::axes::{column, component, greatest, least, without};
use super::segment::Segment;
use super::tolerance::{PARALLEL_SINE, Tolerance};
use crate::portable::Directions;

/// Box A in its own axes, with B's origin as zero.
///
/// The one subtraction of large numbers happens on the way in. The sides near B are then small
/// numbers, however large the box is.
#[derive(Clone, Copy)]
pub(super) struct LocalBox {
    pub low: Vec3A,
    pub high: Vec3A,
}

/// A direction from A to B, and the gap between their shadows on it.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub normal: Vec3A,
    /// A lower bound on the distance.
    pub separation: f32,
}

impl LocalBox {
    /// `offset` is B's origin in A's frame.
    pub(super) fn new(half_extents: Vec3A, offset: Vec3A) -> Self {
        Self { low: -half_extents - offset, high: half_extents - offset }
    }

    /// The way to `point` from the nearest point of the box; zero inside.
    pub(super) fn outward(&self, point: Vec3A) -> Vec3A {
        point - point.clamp(self.low, self.high)
    }

    /// The edge that is farthest along `direction`, and the most nearly square to it.
    pub(super) fn support_edge(&self, direction: Vec3A) -> Segment {
        let along = least(direction.abs());
        let origin =
            without(Vec3A::select(direction.cmpgt(Vec3A::ZERO), self.high, self.low), along);
        let (start, end) = (component(self.low, along), component(self.high, along));
        Segment { origin, direction: Vec3A::AXES[along], start, end }
    }

    /// The best of the box's own face normals, where B extends by `reach` along each axis.
    /// `fallback` decides between equals.
    #[inline]
    pub(super) fn best_face(&self, reach: Vec3A, fallback: Vec3A, tolerance: Tolerance) -> Axis {
        let lean = fallback * (0.25 * tolerance.noise());
        let (forward, backward) = (-self.high - reach, self.low - reach);
        let is_forward = (forward + lean).cmpge(backward - lean);
        let best = greatest(Vec3A::select(is_forward, forward + lean, backward - lean));
        Axis {
            normal: Vec3A::select(is_forward, Vec3A::ONE, Vec3A::NEG_ONE) * Vec3A::AXES[best],
            separation: component(Vec3A::select(is_forward, forward, backward), best),
        }
    }

    /// The gaps along three unit `rows`, each the better way round, where B extends by `reach` along
    /// each row.
    #[inline]
    pub(super) fn gaps_along(&self, rows: Mat3A, reach: Vec3A) -> Gaps {
        let (mut least, mut most) = (Vec3A::ZERO, Vec3A::ZERO);
        for axis in 0..3 {
            let (low, high) = (rows.col(axis) * self.low[axis], rows.col(axis) * self.high[axis]);
            least += low.min(high);
            most += low.max(high);
        }
        let signs = Vec3A::select((-most).cmpge(least), Vec3A::ONE, Vec3A::NEG_ONE);
        Gaps { rows, signs, separations: least.max(-most) - reach }
    }
}

/// Three directions, and the gaps between the shadows of A and B on them.
pub(super) struct Gaps {
    rows: Mat3A,
    /// What each row must be multiplied by to point from A to B.
    signs: Vec3A,
    separations: Vec3A,
}

impl Gaps {
    #[inline]
    pub(super) fn widest(&self) -> f32 {
        self.separations.max_element()
    }

    /// The best of these and `so_far`, which wins a tie.
    #[inline]
    pub(super) fn best(&self, so_far: Axis) -> Axis {
        let best = greatest(self.separations);
        let normal = column(&self.rows.transpose(), best) * component(self.signs, best);
        let own = Axis { normal, separation: self.widest() };
        select_unpredictable(own.separation > so_far.separation, own, so_far)
    }
}

/// As rows, the unit vectors square to both `direction` and each of A's axes. With them comes a
/// term to add to B's reach, which rules out a row whose axis is parallel to `direction`.
#[inline]
pub(super) fn crossed_with_axes(direction: Vec3A) -> (Mat3A, Vec3A) {
    let (x, y, z) =
        (direction.crossed(Vec3A::X), direction.crossed(Vec3A::Y), direction.crossed(Vec3A::Z));
    let sines = (x * x + y * y + z * z).sqrt();
    let least = Vec3A::splat(PARALLEL_SINE);
    let scale = sines.max(least).recip();
    let ruled_out = Vec3A::select(sines.cmplt(least), Vec3A::MAX, Vec3A::ZERO);
    (Mat3A::from_cols(x * scale, y * scale, z * scale), ruled_out)
}
