//! A box against a box.
//!
//! The fifteen separating axes give the normal when the boxes overlap, and when their nearest
//! features are a face and a corner or two crossed edges. That is confirmed by finding a point
//! as close as the axis promises. Otherwise a corner is nearest to an edge or to another corner,
//! and the sixteen corners are searched.

use std::hint::select_unpredictable;

use glam::{BVec3A, Mat3A, Vec3A};

use super::axes::{column, component, greatest, least};
use super::face::Face;
use super::local_box::{Axis, Gaps, LocalBox, crossed_with_axes};
use super::segment::{self, Segment};
use super::tolerance::{FACING_COSINE, Tolerance};
use super::{ContactPoint, Manifold, Pairing, Proximity};
use crate::portable::Directions;

/// Both boxes, in A's axes and around B's origin.
struct Boxes {
    a: LocalBox,
    axes_b: Mat3A,
    inverse_axes_b: Mat3A,
    half_b: Vec3A,
    tolerance: Tolerance,
}

pub(super) fn collide(pairing: &Pairing, half_a: Vec3A, half_b: Vec3A) -> Proximity {
    let axes = pairing.axes_a();
    let axes_b = Mat3A::from_quat(*pairing.relative_rotation());
    let tolerance = pairing.tolerance();
    let a = LocalBox::new(half_a, axes.transpose() * pairing.offset);
    let boxes = Boxes { a, axes_b, inverse_axes_b: axes_b.transpose(), half_b, tolerance };

    let face_a = a.best_face(axes_b.abs() * half_b, pairing.local_fallback(), tolerance);
    if face_a.separation > pairing.margin {
        return Proximity::apart(face_a.separation);
    }
    let face = a.gaps_along(boxes.inverse_axes_b, half_b).best(face_a);
    if face.separation > pairing.margin {
        return Proximity::apart(face.separation);
    }
    let across = [boxes.across_edge(0), boxes.across_edge(1), boxes.across_edge(2)];
    let best = across[greatest(across.each_ref().map(Gaps::widest).into())].best(face);
    if best.separation > pairing.margin {
        return Proximity::apart(best.separation);
    }

    let ties = |axis: &Axis| axis.separation + tolerance.slack() >= best.separation;
    let preferred = [face_a, face].into_iter().find(ties).unwrap_or(best);
    match boxes.contact(preferred, best, pairing.margin) {
        Proximity::Near(manifold) => Proximity::Near(manifold.turned(&axes)),
        apart => apart,
    }
}

impl Boxes {
    /// The gaps along the axes that are square to both an edge of A and this one of B.
    #[inline(always)]
    fn across_edge(&self, edge: usize) -> Gaps {
        let (rows, ruled_out) = crossed_with_axes(self.axes_b.col(edge));
        let reach = |axis: usize| (rows * self.axes_b.col(axis)).abs() * self.half_b[axis];
        self.a.gaps_along(rows, reach((edge + 1) % 3) + reach((edge + 2) % 3) + ruled_out)
    }

    fn contact(&self, preferred: Axis, best: Axis, margin: f32) -> Proximity {
        let slack = self.tolerance.slack();
        let reaches = |manifold: &Manifold, gap: f32| manifold.least_separation() <= gap + slack;

        let mut found = self.manifold_along(preferred.normal);
        if preferred.normal != best.normal && !found.is_some_and(|m| reaches(&m, best.separation)) {
            found = self.manifold_along(best.normal);
        }
        if let Some(manifold) = found
            && (best.separation <= 0.0 || reaches(&manifold, best.separation))
        {
            return Proximity::Near(manifold);
        }

        let (position, outward) = self.nearest_at_corner();
        let distance = outward.length();
        // Between very long edges, rounding can make the right axis seem to miss.
        if let Some(manifold) = found
            && manifold.least_separation() < distance - slack
        {
            return Proximity::Near(manifold);
        }
        if best.separation <= 0.0 || distance <= self.tolerance.noise() {
            let point = ContactPoint::new(position, best.separation);
            return Proximity::Near(Manifold::single(best.normal, point));
        }
        if distance > margin {
            return Proximity::apart(distance);
        }
        let normal = outward / distance;
        let corner = Manifold::single(normal, ContactPoint::new(position, distance));
        let whole = self.manifold_along(normal).filter(|manifold| reaches(manifold, distance));
        Proximity::Near(whole.unwrap_or(corner))
    }

    /// The points at which the boxes face each other along `normal`, if they do.
    fn manifold_along(&self, normal: Vec3A) -> Option<Manifold> {
        let normal_in_b = self.inverse_axes_b * normal;
        let corner_in_b = self.half_b.copysign(-normal_in_b);
        if normal.abs().max(normal_in_b.abs()).max_element() > FACING_COSINE {
            let facing = greatest(normal_in_b.abs());
            let centre = column(&self.axes_b, facing) * component(corner_in_b, facing);
            let side =
                |axis: usize| column(&self.axes_b, axis % 3) * component(self.half_b, axis % 3);
            let sides = [side(facing + 1), side(facing + 2)];
            let face = Face::towards(&self.a, normal);
            return face.clip_rectangle(centre, sides, self.tolerance);
        }

        let along = least(normal_in_b.abs());
        let middle = self.axes_b * (corner_in_b * (Vec3A::ONE - Vec3A::AXES[along]));
        let edge_b =
            Segment::centred(middle, column(&self.axes_b, along), component(self.half_b, along));
        let edge_a = self.a.support_edge(normal);
        let (on_a, on_b) = segment::nearest_points(&edge_a, &edge_b);
        // Edges that pass beside each other count as farther by the miss, which rejects the axis.
        let miss = (on_b - on_a).crossed(normal).length();
        let deepest = ContactPoint::new(on_b, (on_b - on_a).dot(normal) + miss);
        Some(segment::manifold(&edge_a, &edge_b, normal, deepest, self.tolerance))
    }

    /// Of the pairs of points of which one is a corner, the nearest: its point on B, and the way
    /// there from its point on A.
    fn nearest_at_corner(&self) -> (Vec3A, Vec3A) {
        let (mut nearest, mut shortest) = ((Vec3A::ZERO, Vec3A::ZERO), f32::MAX);
        for corner in 0..8 {
            let is_high = BVec3A::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
            let corner_b = self.axes_b * Vec3A::select(is_high, self.half_b, -self.half_b);
            let corner_a = Vec3A::select(is_high, self.a.high, self.a.low);
            let in_b = (self.inverse_axes_b * corner_a).clamp(-self.half_b, self.half_b);
            let on_b = self.axes_b * in_b;
            for pair in [(corner_b, self.a.outward(corner_b)), (on_b, on_b - corner_a)] {
                let distance = pair.1.length_squared();
                nearest = select_unpredictable(distance < shortest, pair, nearest);
                shortest = shortest.min(distance);
            }
        }
        nearest
    }
}
