//! Keeps bodies from bumping on the edges inside a surface.
//!
//! Each triangle or box is collided alone, and so offers edges and sides that its neighbours
//! cover. A contact with one of those is replaced by one with the face beside it, or dropped.

use glam::Vec3A;

use super::convex::{Core, Duo, Gap, triangle_normal};
use super::tolerance::{COVERED_SINE, FLUSH_SINE};
use super::{Manifold, Mesh};

/// A triangle of a mesh.
#[derive(Clone, Copy)]
pub(super) struct Triangle<'a> {
    pub mesh: &'a Mesh,
    pub index: u32,
    /// Whether all below it is solid, as under a height field.
    pub is_ground: bool,
}

impl Triangle<'_> {
    /// The contact with the triangle, which is `duo`'s A. B may slide by `slide` in the step.
    pub fn manifold(&self, duo: &Duo, gap: &Gap, slide: f32) -> Option<Manifold> {
        let corners = self.mesh.corners(self.index);
        let front = triangle_normal(&corners);
        let middle = duo.middle_of_b() + duo.offset;
        let is_behind = front.dot(middle - corners[0]) < 0.0;
        if self.is_ground && is_behind && is_within(middle, &corners, Vec3A::Y) {
            return duo.over_face(front, |_| f32::MAX);
        }
        if self.is_ground && gap.normal.y < 0.0 {
            return None;
        }
        let face = if is_behind { -front } else { front };
        if face.distance_squared(gap.normal) < COVERED_SINE * COVERED_SINE {
            return Some(duo.manifold(gap));
        }
        // Deep in a corner, the shortest way off one triangle may lead out through the wall.
        if gap.separation < -duo.tolerance.deep() && is_within(middle, &corners, front) {
            return duo.over_face(face, |_| 0.0).or_else(|| Some(duo.manifold(gap)));
        }
        let on_a = gap.on_b + duo.offset - gap.normal * (gap.separation + duo.b.radius);
        let Some(riser) = self.riser(&corners, on_a, gap.normal, duo.tolerance.lift()) else {
            return Some(duo.manifold(gap));
        };
        // Past a ridge, the neighbour has the true contact, and this plane goes on through the air.
        if riser.dot(face) < -FLUSH_SINE {
            return None;
        }
        instead(duo, gap, face, slide)
    }

    /// The direction in which a neighbour rises above the contact at `point`, if one does.
    fn riser(&self, corners: &[Vec3A; 3], point: Vec3A, normal: Vec3A, near: f32) -> Option<Vec3A> {
        let own = &self.mesh.triangles()[self.index as usize];
        let mut steepest = (COVERED_SINE, None);
        let mut consider = |way: Vec3A| {
            let way = way.normalize_or_zero();
            steepest =
                if way.dot(normal) > steepest.0 { (way.dot(normal), Some(way)) } else { steepest };
        };
        let distances = Vec3A::from(corners.map(|corner| corner.distance_squared(point)));
        if distances.min_element() < near * near {
            let at = distances.min_position();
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
fn is_within(point: Vec3A, &[a, b, c]: &[Vec3A; 3], above: Vec3A) -> bool {
    [(a, b), (b, c), (c, a)]
        .iter()
        .all(|&(from, to)| (to - from).cross(point - from).dot(above) >= 0.0)
}

/// The contact with `face`, in place of one with an edge that is covered.
fn instead(duo: &Duo, gap: &Gap, face: Vec3A, slide: f32) -> Option<Manifold> {
    let slide = slide.min(duo.tolerance.ahead());
    let widen = |outward: Vec3A| if outward.dot(gap.normal) > 0.0 { slide } else { 0.0 };
    // What lies behind the face without touching it has come round the surface's rim.
    let touches = gap.separation <= duo.tolerance.slack();
    let allowed = if touches { f32::MIN } else { -duo.tolerance.deep() };
    duo.over_face(face, widen).filter(|manifold| manifold.least_separation() > allowed)
}

/// Whether `normal` is that of the one face of a box that `middle` is in front of.
#[inline]
pub(crate) fn meets_squarely(half: Vec3A, middle: Vec3A, normal: Vec3A) -> bool {
    let along = normal.abs().cmpgt(Vec3A::splat(1.0 - 1e-6));
    along.any() && middle.abs().cmpgt(half) == along
}

/// The contact with a box, which is `duo`'s A, among neighbours that do not give way.
/// `is_covered` says whether a point in the box's frame is within one of those.
pub(super) fn among_boxes(
    duo: &Duo,
    manifold: Manifold,
    slide: f32,
    is_covered: impl Fn(Vec3A) -> bool,
) -> Option<Manifold> {
    let Core::Cuboid(half) = duo.a.core else { return Some(manifold) };
    let (normal, middle) = (manifold.normal, duo.middle_of_b() + duo.offset);
    if meets_squarely(half, middle, normal) {
        return Some(manifold);
    }
    let beyond = middle.abs() - half;
    let step = (half * 0.5).min(Vec3A::splat(0.01 * duo.b.width));
    let least = manifold.least_separation();
    let is_hidden = |point: Vec3A, axis: usize, side: f32| {
        let mut outside = point.clamp(step - half, half - step);
        outside[axis] = (half[axis] + step[axis]).copysign(side);
        is_covered(outside)
    };
    let points = manifold.points[..manifold.count].iter();
    let nearest = points.filter(|point| point.separation < least + duo.tolerance.deep());
    let on_a = nearest.map(|point| point.position + duo.offset - normal * point.separation);
    let mut faces = (0..3).filter(|&axis| normal[axis].abs() > COVERED_SINE);
    if !faces.any(|axis| on_a.clone().all(|point| is_hidden(point, axis, normal[axis]))) {
        return Some(manifold);
    }
    let axis = (0..3).find(|&axis| beyond[axis] > 0.0 && !is_hidden(middle, axis, middle[axis]))?;
    let gap = Gap { normal, separation: least, on_b: Vec3A::ZERO };
    instead(duo, &gap, Vec3A::AXES[axis] * middle[axis].signum(), slide)
}
