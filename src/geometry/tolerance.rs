//! Every tolerance of contact generation.

use super::Shape;

/// A normal whose cosine to a face's own is above this (within 26 degrees) meets that face.
/// Any other meets an edge or a corner.
pub(super) const FACING_COSINE: f32 = 0.9;

/// Segments whose angle has a sine below this (17 degrees) can settle along each other, and so
/// get a point at each end of their overlap.
pub(super) const ALONGSIDE_SINE: f32 = 0.3;

/// Unit vectors whose cross product is shorter than this are parallel but for rounding.
pub(super) const PARALLEL_SINE: f32 = 1e-6;

/// One choice of four points displaces an earlier one only with this many times its area, so
/// that rounding does not decide between equals.
pub(super) const AREA_GAIN: f32 = 1.001;

/// When box B is this many times as long as box A they trade places, since only B's corners are
/// ever clipped, and those of a vast box are too coarse.
pub(super) const MUCH_LARGER: f32 = 4.0;

/// A face whose cosine to the normal is below this (78 degrees) is met at its edge.
pub(super) const STEEPEST_COSINE: f32 = 0.2;

/// A normal within this cosine (2.6 degrees) of a face's own gives way to it, if that is as good.
pub(super) const SNAP_COSINE: f32 = 0.999;

/// A disc whose tilt has a sine below this lies level, and has no lowest point to speak of.
pub(super) const LEVEL_SINE: f32 = 0.02;

/// A neighbour that rises above a contact's plane by more than this sine covers that contact.
pub(super) const COVERED_SINE: f32 = 2e-3;

/// Triangles that fold away from each other by less than this sine (1 degree) are flush.
pub(super) const FLUSH_SINE: f32 = 0.02;

/// Triangles whose normals have a cosine below this (37 degrees) meet in a sharp crease.
pub(super) const CREASE_COSINE: f32 = 0.8;

/// Manifolds of one pair are merged if their normals are within the first of these cosines that
/// leaves no more than its count. Each that is left costs a row and a colour.
pub(super) const ALIKE: [(f32, usize); 5] =
    [(0.998, 4), (0.99, 6), (0.95, 8), (0.8, 12), (0.49, 12)];

/// A pair that moves or turns by more than this many widths in a step is fast. Below it, the plane
/// of the nearest points errs by less than a hundredth of a width on a ball.
pub(crate) const FAST: f32 = 0.08;

/// Unless a fast pair slides or turns by this many widths, it meets along the normal that it has,
/// to within a degree, and need not be swept.
pub(crate) const ASKEW: f32 = 0.015;

/// A contact that closes by this many widths in a step throws a body off its course.
pub(crate) const STRIKING: f32 = 0.04;

/// The solver's last sweep looks a substep ahead, so it may act on a point that would close within
/// this many steps.
pub(crate) const HORIZON: f32 = 2.0;

/// A body that would go on for this many widths after it touches could pass through a wall.
pub(crate) const PIERCING: f32 = 0.5;

/// The radius, in widths, of a ball about its middle that fits in any convex shape.
pub(crate) const CORE: f32 = 0.25;

/// Pieces are sought this many widths beyond a step's reach, so that a body which lies near a mesh
/// without touching it is not measured in every step.
pub(super) const LOOK_AHEAD: f32 = 0.02;

/// A deflected body looks for pieces no more than this many widths off its course.
pub(super) const WIDEST_DEFLECTION: f32 = 16.0;

/// The tolerances that are lengths: fixed shares of the narrower shape's width.
#[derive(Clone, Copy)]
pub(super) struct Tolerance {
    width: f32,
}

impl Tolerance {
    #[inline]
    pub(super) fn between(a: &Shape, b: &Shape) -> Self {
        Self::of(a.width().min(b.width()))
    }

    pub(super) fn of(width: f32) -> Self {
        Self { width }
    }

    /// An iterated gap is final once it is known to this.
    pub(super) fn precision(self) -> f32 {
        1e-5 * self.width
    }

    /// How far apart overlapping solids are lifted to be measured.
    pub(super) fn lift(self) -> f32 {
        2e-3 * self.width
    }

    /// Advancing shapes have met once they are this close.
    pub(super) fn touch(self) -> f32 {
        2e-3 * self.width
    }

    /// Points whose heights differ by less than this carry load together.
    pub(super) fn level(self) -> f32 {
        5e-3 * self.width
    }

    /// An overlap beyond this is more than resting gives, and may have a better way out.
    pub(super) fn deep(self) -> f32 {
        3e-2 * self.width
    }

    /// The most that a face reaches over an inner edge to meet a body that slides towards it.
    pub(super) fn ahead(self) -> f32 {
        0.15 * self.width
    }

    /// Surfaces of two bodies that meet to within this are one.
    pub(super) fn flush(self) -> f32 {
        1e-2 * self.width
    }

    /// What rounding may amount to. A shorter vector has no direction, and points that differ
    /// by less are equally deep.
    pub(super) fn noise(self) -> f32 {
        1e-4 * self.width
    }

    /// The accuracy given up for a steady answer. An axis must win by this much to displace a
    /// preferred one, and a point this far past a face's rim still counts as over the face.
    pub(super) fn slack(self) -> f32 {
        5e-4 * self.width
    }

    /// Points closer than this across the normal do one job, and only the deeper is kept.
    pub(super) fn merge(self) -> f32 {
        1e-2 * self.width
    }

    /// Skew segments share one normal for as long as they stay this close across it.
    pub(super) fn sideways(self) -> f32 {
        0.1 * self.width
    }
}
