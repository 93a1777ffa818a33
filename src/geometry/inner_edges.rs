//! Keeps bodies from bumping on the edges inside a surface.
//!
//! Each triangle is collided alone, and so offers edges that its neighbours in the mesh cover. A
//! contact with one of those is replaced by one with the face beside it, or dropped.

use glam::Vec3A;

use super::convex::{Duo, Gap, triangle_normal};
use super::seams::Surroundings;
use super::sides::Held;
use super::tolerance::{COVERED_SINE, FACING_COSINE, FLUSH_SINE, STEEPEST_COSINE};
use super::{Manifold, Mesh};
use crate::portable::Directions;

/// A triangle of a mesh.
#[derive(Clone, Copy)]
pub(super) struct Triangle<'a> {
    pub mesh: &'a Mesh,
    pub index: u32,
    /// Whether all below it is solid, as under a height field.
    pub is_ground: bool,
    /// Present if B is being pressed into it from one side.
    pub held: Option<Held>,
}

impl Triangle<'_> {
    /// As [`Duo::gap`], where the triangle is `duo`'s A.
    #[inline]
    pub fn gap(&self, duo: &Duo, margin: f32) -> Gap {
        match self.held {
            Some(Held { face, is_through: true }) => {
                Gap { normal: face, separation: duo.gap_along(face), on_b: Vec3A::ZERO }
            }
            _ => duo.gap(margin, Vec3A::ZERO, Vec3A::Y),
        }
    }

    /// The contact with the triangle, which is `duo`'s A.
    pub fn manifold(&self, duo: &Duo, gap: &Gap, around: &Surroundings) -> Option<Manifold> {
        let corners = self.mesh.corners(self.index);
        let front = triangle_normal(&corners);
        let middle = duo.middle_of_b() + duo.offset;
        let is_behind = front.dot(middle - corners[0]) < 0.0;
        if self.is_ground && is_behind && is_within(middle, &corners, Vec3A::Y) {
            return duo.over_face(front, |_| f32::MAX);
        }
        // The ground has no underside. But its rim stops an upright side, whichever way that leans.
        if self.is_ground && gap.normal.y < if is_behind { 0.0 } else { -STEEPEST_COSINE } {
            return None;
        }
        let face = match self.held {
            Some(Held { face, is_through: true }) => return duo.over_face(face, |_| f32::MAX),
            // The shortest way off may lead on through, but B must go back.
            Some(Held { face, .. }) if face.dot(gap.normal) < 0.0 => {
                let is_sunk = gap.separation < 0.0 && face.dot(gap.normal) < -FACING_COSINE;
                return is_sunk.then(|| duo.over_face(face, |_| 0.0)).flatten();
            }
            Some(Held { face, .. }) => face,
            None if is_behind => -front,
            None => front,
        };
        if face.distance_squared(gap.normal) < COVERED_SINE * COVERED_SINE {
            return around.on_triangle(self, duo, duo.manifold(gap));
        }
        // Deep in a corner, the shortest way off one triangle may lead out through the wall.
        if gap.separation < -duo.tolerance.deep() && is_within(middle, &corners, front) {
            return duo.over_face(face, |_| 0.0).or_else(|| Some(duo.manifold(gap)));
        }
        let on_a = gap.on_b + duo.offset - gap.normal * (gap.separation + duo.b.radius);
        let near = duo.tolerance.lift().powi(2);
        let distances = Vec3A::from(corners.map(|corner| corner.distance_squared(on_a)));
        let corner = (distances.min_element() < near).then(|| distances.min_position());
        let Some(riser) = self.riser(&corners, on_a, corner, gap.normal) else {
            return around.on_triangle(self, duo, duo.manifold(gap));
        };
        // Past a ridge or a brink, the neighbour has the true contact, and this plane goes on
        // through the air: over a hole, it would hold up what fits in.
        let is_at_brink = corner.is_some_and(|at| self.mesh.brinks(self.index)[at]);
        if is_at_brink || riser.dot(face) < -FLUSH_SINE {
            return None;
        }
        around.on_triangle(self, duo, instead(duo, gap, face, around.slide(face))?)
    }

    /// The direction in which a neighbour rises above the contact at `point`, if one does. That is
    /// at this `corner`, or else on a side.
    fn riser(
        &self,
        corners: &[Vec3A; 3],
        point: Vec3A,
        corner: Option<usize>,
        normal: Vec3A,
    ) -> Option<Vec3A> {
        let own = &self.mesh.triangles()[self.index as usize];
        let mut steepest = (COVERED_SINE, None);
        let mut consider = |way: Vec3A| {
            let way = way.normalize_or_zero();
            steepest =
                if way.dot(normal) > steepest.0 { (way.dot(normal), Some(way)) } else { steepest };
        };
        if let Some(at) = corner {
            let around = self.mesh.fan(own[at]).flatten().filter(|vertex| !own.contains(vertex));
            around.for_each(|&vertex| consider(self.mesh.vertex(vertex) - corners[at]));
            return steepest.1;
        }
        let side = |at: usize| corners[(at + 1) % 3] - corners[at];
        let across = |at: usize, point: Vec3A| (point - corners[at]).reject_from(side(at));
        let at = Vec3A::from([0, 1, 2].map(|at| across(at, point).length_squared())).min_position();
        let neighbours = self.mesh.fan(own[at]).filter(|other| other.contains(&own[(at + 1) % 3]));
        let tips = neighbours.flatten().filter(|vertex| !own.contains(vertex));
        tips.for_each(|&vertex| consider(across(at, self.mesh.vertex(vertex))));
        steepest.1
    }
}

/// Whether `point` is within the triangle as seen from `above`.
pub(super) fn is_within(point: Vec3A, &[a, b, c]: &[Vec3A; 3], above: Vec3A) -> bool {
    [(a, b), (b, c), (c, a)]
        .iter()
        .all(|&(from, to)| (to - from).crossed(point - from).dot(above) >= 0.0)
}

/// The contact with `face`, in place of one with an edge that is covered. B may `slide` this far
/// towards it in the step.
pub(super) fn instead(duo: &Duo, gap: &Gap, face: Vec3A, slide: f32) -> Option<Manifold> {
    let slide = slide.min(duo.tolerance.ahead());
    let widen = |outward: Vec3A| if outward.dot(gap.normal) > COVERED_SINE { slide } else { 0.0 };
    // What lies behind the face without touching it has come round the surface's rim.
    let touches = gap.separation <= duo.tolerance.slack();
    let allowed = if touches { f32::MIN } else { -duo.tolerance.deep() };
    duo.over_face(face, widen).filter(|manifold| manifold.least_separation() > allowed)
}
