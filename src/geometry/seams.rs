//! Keeps bodies from bumping on the seams between bodies that do not give way.
//!
//! Where a floor ends, it offers an edge and a side. If another body goes on from there, flush
//! with the floor's face, those are covered, and a contact with them is replaced by one with the
//! face. Nothing is known of such neighbours beforehand: a probe just past the rim finds them.

use glam::{DVec3, Mat3A, Vec3A};

use super::convex::{Core, Duo, Gap, Solid, triangle_normal};
use super::inner_edges::{Triangle, instead, is_within};
use super::pieces::{Pose, Zone};
use super::tolerance::{CORE, COVERED_SINE, CREASE_COSINE, PIERCING, STEEPEST_COSINE, Tolerance};
use super::{Manifold, PosedBody, Shape, ShapeKind, ray};
use crate::portable::Directions;

/// A unit normal, and the distance from the origin along it.
type Plane = (Vec3A, f32);

/// Asks whether a face goes on past its rim. Its vectors are in world axes.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    /// In the face's plane, just past the rim.
    pub point: Vec3A,
    /// How far from that plane a surface may be.
    pub reach: f32,
    face: Vec3A,
    /// The contact's plane, from `point`. What does not rise above it leaves the edge bare, as on
    /// the ridge of a roof.
    contact: Plane,
}

/// What a piece of A has around it.
pub(super) struct Surroundings<'a> {
    /// The piece's axes, and its origin from that of its body.
    pub axes: Mat3A,
    pub origin: Vec3A,
    /// B's in the step, in world axes.
    pub travel: Vec3A,
    pub is_covered: Option<&'a dyn Fn(&Probe) -> bool>,
}

impl Surroundings<'_> {
    /// How far B moves along a face of the piece.
    pub fn slide(&self, face: Vec3A) -> f32 {
        self.travel.reject_from_normalized(self.axes * face).length()
    }

    /// What is left of a contact with a convex piece, which is `duo`'s A.
    pub fn on_solid(&self, duo: &Duo, manifold: Manifold) -> Option<Manifold> {
        match self.continued(duo, &manifold, flat_faces(duo.a.core)) {
            Some(face) => self.replace(duo, &manifold, face),
            None => Some(manifold),
        }
    }

    /// Rules on a contact with a triangle that may lie at a seam. The floor may be its own face, or
    /// one across a crease from it.
    #[inline]
    pub fn on_triangle(
        &self,
        &Triangle { mesh, index, .. }: &Triangle,
        duo: &Duo,
        manifold: Manifold,
    ) -> Option<Manifold> {
        let brinks = mesh.brinks(index);
        if brinks == [false; 3] {
            return Some(manifold);
        }
        let middle = duo.middle_of_b() + duo.offset;
        let facing_b = |corners: [Vec3A; 3]| {
            let normal = triangle_normal(&corners);
            let normal = normal * normal.dot(middle - corners[0]).signum();
            (normal, normal.dot(corners[0]))
        };
        let own = facing_b(mesh.corners(index));
        let vertices = mesh.triangles()[index as usize].into_iter().zip(brinks);
        let fans = vertices.filter(|vertex| vertex.1).flat_map(|(vertex, _)| mesh.fan(vertex));
        let across = fans.map(|other| facing_b(other.map(|vertex| mesh.vertex(vertex)))).filter(
            |&(face, level)| face.dot(own.0) < CREASE_COSINE && face.dot(duo.a.middle) < level,
        );
        match self.continued(duo, &manifold, [own].into_iter().chain(across)) {
            Some(face) if face == own.0 => self.replace(duo, &manifold, face),
            Some(_) => None,
            None => Some(manifold),
        }
    }

    /// The first of `faces` that B is on, that the contact is at the rim of, and that goes on there.
    fn continued(
        &self,
        duo: &Duo,
        manifold: &Manifold,
        faces: impl Iterator<Item = Plane>,
    ) -> Option<Vec3A> {
        let is_covered = self.is_covered?;
        let (normal, middle) = (manifold.normal, duo.middle_of_b() + duo.offset);
        let (nearest, reach) = (manifold.least_separation() + duo.tolerance.touch(), flush(duo));
        let (mut sum, mut count) = (Vec3A::ZERO, 0.0);
        for point in manifold.points[..manifold.count].iter().filter(|it| it.separation() < nearest)
        {
            (sum, count) = (sum + point.position() - normal * point.separation(), count + 1.0);
        }
        let on_a = sum / count + duo.offset;
        let goes_on = |&(face, level): &Plane| {
            let depth = level - face.dot(on_a);
            if !is_beside(middle, normal, (face, level)) || depth > PIERCING * duo.b.width {
                return false;
            }
            // Straight out could miss a neighbour that is no wider than A, so it leans towards B.
            let along = |way: Vec3A| way.reject_from_normalized(face).normalize_or_zero();
            let point = on_a + face * depth + along(along(normal) + along(middle - on_a)) * reach;
            let rise = normal.dot(duo.a.core.farthest(normal) - point) + duo.tolerance.slack();
            is_covered(&Probe {
                point: self.origin + self.axes * point,
                reach,
                face: self.axes * face,
                contact: (self.axes * normal, rise),
            })
        };
        faces.into_iter().find(goes_on).map(|(face, _)| face)
    }

    fn replace(&self, duo: &Duo, manifold: &Manifold, face: Vec3A) -> Option<Manifold> {
        let (normal, separation) = (manifold.normal, manifold.least_separation());
        let gap = Gap { normal, separation, on_b: Vec3A::ZERO };
        // The face also reaches over the crack that there may be.
        instead(duo, &gap, face, self.slide(face).max(flush(duo)))
            .filter(|manifold| manifold.least_separation() > -PIERCING * duo.b.width)
    }
}

/// The step or crack that goes unnoticed.
fn flush(duo: &Duo) -> f32 {
    Tolerance::of(duo.b.width).flush().min(CORE * duo.a.width)
}

/// Whether B's `middle` is in front of a face, while its contact has another normal.
#[inline]
fn is_beside(middle: Vec3A, normal: Vec3A, (face, level): Plane) -> bool {
    face.dot(middle) > level && face.crossed(normal).length_squared() > COVERED_SINE * COVERED_SINE
}

fn flat_faces(core: Core<'_>) -> impl Iterator<Item = Plane> {
    let (half, facets) = match core {
        Core::Cuboid(half) => (half, &[][..]),
        Core::Cylinder(_, half) => (Vec3A::Y * half, &[][..]),
        Core::Hull(hull) => (Vec3A::ZERO, &hull.facets[..]),
        _ => (Vec3A::ZERO, &[][..]),
    };
    let slabs = Vec3A::AXES.into_iter().zip(half.to_array()).filter(|slab| slab.1 > 0.0);
    let sides = slabs.flat_map(|(axis, half)| [(axis, half), (-axis, half)]);
    sides.chain(facets.iter().map(|facet| (facet.normal, facet.level)))
}

/// Whether a contact with a convex shape may be at the rim of a face. B's `middle` and the contact's
/// `normal` are in the shape's frame.
#[inline]
pub(crate) fn is_at_rim(shape: &Shape, middle: Vec3A, normal: Vec3A) -> bool {
    if let &ShapeKind::Cuboid { half_extents } = shape.kind() {
        let along = normal.abs().cmpgt(Vec3A::splat(1.0 - 1e-6));
        return !along.any() || middle.abs().cmpgt(half_extents.into()) != along;
    }
    flat_faces(Solid::of(shape).core).any(|face| is_beside(middle, normal, face))
}

impl Shape {
    /// Whether it is convex, and has faces with rims that others can be flush with.
    pub(crate) fn can_be_tile(&self) -> bool {
        use ShapeKind::{Cuboid, Cylinder, Hull};
        matches!(self.kind(), Cuboid { .. } | Cylinder { .. } | Hull(_))
    }
}

impl PosedBody<'_> {
    /// Whether the shape goes on where a probe asks. The probe's `point` is from the shape's origin.
    pub fn covers(&self, probe: &Probe, point: Vec3A) -> bool {
        let (shape, pose) =
            (&Shape::sphere(0.0), Pose { position: point, rotation: self.rotation });
        let zone = Zone { shape, pose, travel: Vec3A::ZERO, around: 2.0 * probe.reach };
        let share =
            zone.pieces(self.shape, false, Pose::turned(self.rotation), &mut |piece, pose| {
                let (solid, back) = (piece.solid(), pose.rotation.conjugate());
                let [point, face, normal] = [point - pose.position, probe.face, probe.contact.0]
                    .map(|vector| back * vector);
                let is_there = match solid.core {
                    Core::Triangle(corners) => {
                        let front = triangle_normal(&corners);
                        front.dot(face).abs() > STEEPEST_COSINE
                            && front.dot(point - corners[0]).abs() <= probe.reach
                            && is_within(point, &corners, front)
                    }
                    _ => {
                        let below = point - face * probe.reach;
                        ray::cast(&solid, below.as_dvec3(), DVec3::ZERO).is_some()
                    }
                };
                let rises = || match solid.core {
                    Core::Plane(own) => own.distance(normal) > COVERED_SINE,
                    core => {
                        normal.dot(core.farthest(normal) - point) + solid.radius > probe.contact.1
                    }
                };
                if is_there && rises() { -1.0 } else { 1.0 }
            });
        share < 0.0
    }
}
