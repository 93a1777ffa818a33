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

/// The tolerances that are lengths: fixed shares of the narrower shape's width.
#[derive(Clone, Copy)]
pub(super) struct Tolerance {
    width: f32,
}

impl Tolerance {
    pub(super) fn between(a: &Shape, b: &Shape) -> Self {
        Self { width: a.width().min(b.width()) }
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
