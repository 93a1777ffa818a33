//! Two placed shapes, and the choice of the routine that collides them.

use glam::{Mat3A, Vec3A};

use super::convex::{Duo, Solid};
use super::tolerance::{MUCH_LARGER, Tolerance};
use super::{Proximity, Shape, ShapeKind, box_box, box_capsule, capsule_capsule, sphere};
use crate::portable::Quat;

/// Two convex shapes, placed relative to each other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pairing<'a> {
    pub a: &'a Shape,
    pub b: &'a Shape,
    pub rotation_a: Quat,
    pub rotation_b: Quat,
    /// B's origin minus A's, in world axes.
    pub offset: Vec3A,
    /// Shapes within this distance get a manifold.
    pub margin: f32,
    /// The normal of a moment ago, or zero.
    pub guess: Vec3A,
    /// A unit vector that decides the normal where the geometry does not.
    pub fallback_normal: Vec3A,
}

/// Finds where two shapes touch or are about to, or else how far apart they are at the least.
#[inline]
pub(crate) fn collide(pairing: &Pairing) -> Proximity {
    if is_in_order(pairing) {
        return collide_in_order(pairing);
    }
    let swapped = pairing.swapped();
    match &collide_in_order(&swapped) {
        Proximity::Near(manifold) => Proximity::Near(manifold.swapped(swapped.offset)),
        &Proximity::Apart { clearance, normal } => Proximity::Apart { clearance, normal: -normal },
    }
}

/// False if the pairing is handled the other way round.
#[inline]
fn is_in_order(pairing: &Pairing) -> bool {
    use ShapeKind::{Capsule, Cuboid, Plane, Sphere};
    match (pairing.a.kind(), pairing.b.kind()) {
        (&Cuboid { half_extents: half_a }, &Cuboid { half_extents: half_b }) => {
            Vec3A::from(half_b).max_element() <= MUCH_LARGER * Vec3A::from(half_a).max_element()
        }
        (Sphere { .. }, Capsule { .. } | Cuboid { .. })
        | (Capsule { .. }, Cuboid { .. })
        | (_, Plane { .. }) => false,
        _ => true,
    }
}

fn collide_in_order(pairing: &Pairing) -> Proximity {
    use ShapeKind::{Capsule, Cuboid, Sphere};
    match (pairing.a.kind(), pairing.b.kind()) {
        (&Sphere { radius: radius_a }, &Sphere { radius }) => {
            sphere::against_sphere(pairing, radius_a, radius)
        }
        (&Capsule { radius: radius_a, half_height }, &Sphere { radius }) => {
            sphere::against_capsule(pairing, radius_a, half_height, radius)
        }
        (&Cuboid { half_extents }, &Sphere { radius }) => {
            sphere::against_box(pairing, half_extents.into(), radius)
        }
        (&Capsule { radius: radius_a, half_height: half_a }, &Capsule { radius, half_height }) => {
            capsule_capsule::collide(pairing, [radius_a, radius], [half_a, half_height])
        }
        (&Cuboid { half_extents }, &Capsule { radius, half_height }) => {
            box_capsule::collide(pairing, half_extents.into(), radius, half_height)
        }
        (&Cuboid { half_extents: half_a }, &Cuboid { half_extents: half_b }) => {
            box_box::collide(pairing, half_a.into(), half_b.into())
        }
        _ => collide_solids(pairing),
    }
}

fn collide_solids(pairing: &Pairing) -> Proximity {
    let axes = pairing.axes_a();
    let back = axes.transpose();
    let (a, b) = (Solid::of(pairing.a), Solid::of(pairing.b));
    let duo = Duo::new(a, b, back * pairing.offset, pairing.relative_rotation());
    let gap = duo.gap(pairing.margin, back * pairing.guess, back * pairing.fallback_normal);
    if gap.separation > pairing.margin {
        return Proximity::Apart { clearance: gap.separation, normal: axes * gap.normal };
    }
    Proximity::Near(duo.manifold(&gap).turned(&axes))
}

impl Pairing<'_> {
    pub(super) fn swapped(&self) -> Self {
        Self {
            a: self.b,
            b: self.a,
            rotation_a: self.rotation_b,
            rotation_b: self.rotation_a,
            offset: -self.offset,
            margin: self.margin,
            guess: -self.guess,
            fallback_normal: -self.fallback_normal,
        }
    }

    #[inline]
    pub(super) fn tolerance(&self) -> Tolerance {
        Tolerance::between(self.a, self.b)
    }

    pub(super) fn axes_a(&self) -> Mat3A {
        Mat3A::from_quat(*self.rotation_a)
    }

    /// B's rotation in A's axes.
    pub(super) fn relative_rotation(&self) -> Quat {
        self.rotation_a.conjugate() * self.rotation_b
    }

    /// The fallback normal in A's axes.
    pub(super) fn local_fallback(&self) -> Vec3A {
        self.rotation_a.conjugate() * self.fallback_normal
    }

    /// The direction nearest to the fallback normal that is square to capsule A, in A's axes.
    pub(super) fn local_fallback_across(&self) -> Vec3A {
        self.local_fallback().with_y(0.0).normalize_or(Vec3A::X)
    }
}
