//! Convex polygons, clipped by the method of Sutherland and Hodgman (1974).

use glam::{Vec3A, Vec4};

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
        polygon.set(corners);
        polygon
    }

    #[inline]
    pub(super) fn set(&mut self, corners: impl IntoIterator<Item = Vec3A>) {
        self.count = 0;
        corners.into_iter().for_each(|corner| self.push(corner));
    }

    #[inline]
    pub(super) fn corners(&self) -> &[Vec3A] {
        &self.corners[..self.count]
    }

    #[inline]
    pub(super) fn map(&mut self, change: impl Fn(Vec3A) -> Vec3A) {
        self.corners[..self.count].iter_mut().for_each(|corner| *corner = change(*corner));
    }

    /// Lists four corners, which run clockwise about `normal`, as those of a box are listed. The
    /// solver takes points in order, so a stack then stands the same however its hulls were given.
    #[inline]
    pub(super) fn list_as_box(&mut self, normal: Vec3A) {
        let (&[a, b, c, d], axis) = (self.corners(), normal.abs().max_position()) else { return };
        let corners = if normal[axis] > 0.0 { [d, c, b, a] } else { [a, b, c, d] };
        let along = corners.map(|corner| corner.dot(Vec3A::ONE - Vec3A::AXES[axis]));
        let first = Vec4::from(along).max_position();
        self.set([0, 1, 2, 3].map(|step| corners[(first + step) % 4]));
    }

    /// Removes what has a positive `excess`, but spares corners within `slack`: a side that runs
    /// along the cut would otherwise be split wherever rounding has it cross.
    #[inline]
    pub(super) fn cut(&mut self, excess: impl Fn(&Vec3A) -> f32, slack: f32) {
        let Some(mut previous) = self.corners().last().copied() else { return };
        let (count, mut before, mut next) = (self.count, excess(&previous), self.corners[0]);
        self.count = 0;
        // A cut adds one corner at most, unless rounding has dented the polygon. So reading one
        // ahead is enough to work in place.
        for index in 1..=count {
            let corner = std::mem::replace(&mut next, self.corners[index.min(MOST - 1)]);
            let here = excess(&corner);
            if before.min(here) < 0.0 && before.max(here) > slack && self.count <= index {
                self.push(previous + (corner - previous) * (before / (before - here)));
            }
            if here <= slack && self.count <= index {
                self.push(corner);
            }
            (previous, before) = (corner, here);
        }
    }

    #[inline]
    fn push(&mut self, corner: Vec3A) {
        if self.count < MOST {
            self.corners[self.count] = corner;
            self.count += 1;
        }
    }
}
