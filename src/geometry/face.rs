//! Clipping against a face of box A, as seen along the contact normal.
//!
//! The normal need not be the face's own. So one routine serves a face of A, a face of B and two
//! crossed edges, and a manifold keeps its points as a tilting box passes between those cases.

use glam::{Mat3A, Vec3A};

use super::axes::{component, greatest};
use super::candidates::{Candidates, MOST_CANDIDATES};
use super::local_box::LocalBox;
use super::polygon::Polygon;
use super::segment::Segment;
use super::tolerance::Tolerance;
use super::{ContactPoint, Manifold};

/// The face of A that is turned most towards a normal.
///
/// In face coordinates, x and y are where a point lands on the face's plane when it is moved
/// along the normal, and z is how far it is moved.
pub(super) struct Face {
    /// The point of the plane that is nearest to B's origin.
    origin: Vec3A,
    /// Two axes in the plane, and the normal.
    axes: Mat3A,
    inverse_axes: Mat3A,
    /// The face's rim, with z unbounded.
    low: Vec3A,
    high: Vec3A,
}

impl Face {
    #[inline]
    pub(super) fn towards(block: &LocalBox, normal: Vec3A) -> Self {
        let up = greatest(normal.abs());
        let (x, y) = ((up + 1) % 3, (up + 2) % 3);
        let height = component(Vec3A::select(normal.cmpgt(Vec3A::ZERO), block.high, block.low), up);
        let gap = Vec3A::AXES[up] / component(normal, up);
        let landing = |axis: usize| Vec3A::AXES[axis] - gap * component(normal, axis);
        Self {
            origin: Vec3A::AXES[up] * height,
            axes: Mat3A::from_cols(Vec3A::AXES[x], Vec3A::AXES[y], normal),
            inverse_axes: Mat3A::from_cols(landing(x), landing(y), gap).transpose(),
            low: Vec3A::new(component(block.low, x), component(block.low, y), f32::MIN),
            high: Vec3A::new(component(block.high, x), component(block.high, y), f32::MAX),
        }
    }

    fn contact_point(&self, point: Vec3A) -> ContactPoint {
        ContactPoint::new(self.origin + self.axes * point, point.z)
    }

    /// The ends of the part of `segment` that is over the face.
    pub(super) fn clip_segment(
        &self,
        segment: &Segment,
        tolerance: Tolerance,
    ) -> Option<[ContactPoint; 2]> {
        let origin = self.inverse_axes * (segment.origin - self.origin);
        let direction = self.inverse_axes * segment.direction;
        let (low, high) = (self.low - tolerance.slack(), self.high + tolerance.slack());
        let mut part = *segment;
        part.trim(origin.x, direction.x, low.x, high.x);
        part.trim(origin.y, direction.y, low.y, high.y);
        let point = |t| ContactPoint::new(part.at(t), origin.z + direction.z * t);
        (!part.is_empty()).then(|| [point(part.start), point(part.end)])
    }

    /// The manifold of the part of a rectangle that is over the face.
    pub(super) fn clip_rectangle(
        &self,
        centre: Vec3A,
        half_sides: [Vec3A; 2],
        tolerance: Tolerance,
    ) -> Option<Manifold> {
        let normal = self.axes.z_axis;
        let centre = self.inverse_axes * (centre - self.origin);
        let [u, v] = half_sides.map(|side| self.inverse_axes * side);
        let corners = [centre + u + v, centre - u + v, centre - u - v, centre + u - v];

        let slack = tolerance.slack();
        let spread = u.abs() + v.abs();
        let under = (centre - spread).cmplt(self.low - slack);
        let over = (centre + spread).cmpgt(self.high + slack);
        if !(under | over).any() {
            let points = corners.map(|corner| self.contact_point(corner));
            return Some(Manifold { normal, count: 4, points });
        }

        let mut polygon = Polygon::<MOST_CANDIDATES>::new(corners);
        for axis in 0..2 {
            if under.test(axis) {
                polygon.cut(|corner| self.low[axis] - corner[axis], slack);
            }
            if over.test(axis) {
                polygon.cut(|corner| corner[axis] - self.high[axis], slack);
            }
        }
        let mut candidates = Candidates::new(normal);
        for &corner in polygon.corners() {
            candidates.push(self.contact_point(corner));
        }
        (candidates.count > 0).then(|| candidates.reduce(tolerance))
    }
}
