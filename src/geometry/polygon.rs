//! Convex polygons, clipped by the method of Sutherland and Hodgman (1974).

use glam::Vec3A;

/// With one corner it is a point, and with two a segment.
#[derive(Clone, Copy)]
pub(super) struct Polygon<const MOST: usize> {
    count: usize,
    corners: [Vec3A; MOST],
}

impl<const MOST: usize> Polygon<MOST> {
    #[inline]
    pub(super) fn new(corners: impl IntoIterator<Item = Vec3A>) -> Self {
        let mut polygon = Self { count: 0, corners: [Vec3A::ZERO; MOST] };
        corners.into_iter().for_each(|corner| polygon.push(corner));
        polygon
    }

    #[inline]
    pub(super) fn corners(&self) -> &[Vec3A] {
        &self.corners[..self.count]
    }

    #[inline]
    pub(super) fn map(&mut self, change: impl Fn(Vec3A) -> Vec3A) {
        self.corners[..self.count].iter_mut().for_each(|corner| *corner = change(*corner));
    }

    /// Lists the corners, which run clockwise about `normal`, as those of a box are listed. The
    /// solver takes points in order, so a stack then stands the same however its hulls were given.
    #[inline]
    pub(super) fn list_as_box(&mut self, normal: Vec3A) {
        let (axis, whole) = (normal.abs().max_position(), *self);
        let along = |at: &usize| whole.corners[*at].dot(Vec3A::ONE - Vec3A::AXES[axis]);
        let mut at = (0..self.count).max_by(|a, b| along(a).total_cmp(&along(b))).unwrap_or(0);
        let step = if normal[axis] > 0.0 { self.count - 1 } else { 1 };
        for corner in &mut self.corners[..whole.count] {
            *corner = whole.corners[at];
            at = if at + step < whole.count { at + step } else { at + step - whole.count };
        }
    }

    /// Removes what has a positive `excess`, but spares corners within `slack`: a side that runs
    /// along the cut would otherwise be split wherever rounding has it cross.
    #[inline]
    pub(super) fn cut(&mut self, excess: impl Fn(&Vec3A) -> f32, slack: f32) {
        let whole = *self;
        let Some(mut previous) = whole.corners().last() else { return };
        let mut before = excess(previous);
        self.count = 0;
        for corner in whole.corners() {
            let here = excess(corner);
            if before.min(here) < 0.0 && before.max(here) > slack {
                self.push(*previous + (*corner - *previous) * (before / (before - here)));
            }
            if here <= slack {
                self.push(*corner);
            }
            (previous, before) = (corner, here);
        }
    }

    /// A cut adds one corner at most, unless rounding has dented the polygon.
    #[inline]
    fn push(&mut self, corner: Vec3A) {
        if self.count < MOST {
            self.corners[self.count] = corner;
            self.count += 1;
        }
    }
}
