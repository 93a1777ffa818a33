//! Box A as seen from B's origin, and the separating-axis tests against it.

use glam::{Mat3A, Vec3A};

use super::segment::Segment;
use super::tolerance::{PARALLEL_SINE, Tolerance};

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
        let along = direction.abs().min_position();
        let mut origin = Vec3A::select(direction.cmpgt(Vec3A::ZERO), self.high, self.low);
        origin[along] = 0.0;
        let (start, end) = (self.low[along], self.high[along]);
        Segment { origin, direction: Vec3A::AXES[along], start, end }
    }

    /// The best of the box's own face normals, where B extends by `reach` along each axis.
    /// `fallback` decides between equals.
    pub(super) fn best_face(&self, reach: Vec3A, fallback: Vec3A, tolerance: Tolerance) -> Axis {
        let lean = fallback * (0.25 * tolerance.noise());
        let (forward, backward) = (-self.high - reach, self.low - reach);
        let is_forward = (forward + lean).cmpge(backward - lean);
        let best = Vec3A::select(is_forward, forward + lean, backward - lean).max_position();
        Axis {
            normal: Vec3A::select(is_forward, Vec3A::ONE, Vec3A::NEG_ONE) * Vec3A::AXES[best],
            separation: Vec3A::select(is_forward, forward, backward)[best],
        }
    }

    /// The best of `so_far` and the three unit `rows`, each either way round, where B extends by
    /// `reach` along each row. `so_far` wins a tie.
    #[inline]
    pub(super) fn best_row(&self, rows: &Mat3A, reach: Vec3A, so_far: Axis) -> Axis {
        let (mut least, mut most) = (Vec3A::ZERO, Vec3A::ZERO);
        for axis in 0..3 {
            let (low, high) = (rows.col(axis) * self.low[axis], rows.col(axis) * self.high[axis]);
            least += low.min(high);
            most += low.max(high);
        }
        let separations = least.max(-most) - reach;
        if !separations.cmpgt(Vec3A::splat(so_far.separation)).any() {
            return so_far;
        }
        let best = separations.max_position();
        let sign = if -most[best] >= least[best] { 1.0 } else { -1.0 };
        Axis { normal: rows.row(best) * sign, separation: separations[best] }
    }
}

/// As rows, the unit vectors square to both `direction` and each of A's axes. With them comes a
/// term to add to B's reach, which rules out a row whose axis is parallel to `direction`.
#[inline]
pub(super) fn crossed_with_axes(direction: Vec3A) -> (Mat3A, Vec3A) {
    let [x, y, z] = Vec3A::AXES.map(|axis| direction.cross(axis));
    let sines = (x * x + y * y + z * z).sqrt();
    let least = Vec3A::splat(PARALLEL_SINE);
    let scale = sines.max(least).recip();
    let ruled_out = Vec3A::select(sines.cmplt(least), Vec3A::MAX, Vec3A::ZERO);
    (Mat3A::from_cols(x * scale, y * scale, z * scale), ruled_out)
}
