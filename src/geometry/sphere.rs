//! A sphere, as B, against each kind of shape.

use glam::Vec3A;

use super::local_box::LocalBox;
use super::{ContactPoint, Manifold, Pairing, Proximity};

pub(super) fn against_sphere(pairing: &Pairing, radius_a: f32, radius: f32) -> Proximity {
    let distance = pairing.offset.length();
    let separation = distance - (radius_a + radius);
    if separation > pairing.margin {
        return Proximity::apart(separation);
    }
    let has_direction = distance > pairing.tolerance().noise();
    let normal = if has_direction { pairing.offset / distance } else { pairing.fallback_normal };
    near(normal, radius, separation)
}

pub(super) fn against_capsule(
    pairing: &Pairing,
    radius_a: f32,
    half_height: f32,
    radius: f32,
) -> Proximity {
    let centre = pairing.rotation_a.conjugate() * pairing.offset;
    let outward = centre.with_y(centre.y - centre.y.clamp(-half_height, half_height));
    let distance = outward.length();
    let separation = distance - (radius_a + radius);
    if separation > pairing.margin {
        return Proximity::apart(separation);
    }
    let has_direction = distance > pairing.tolerance().noise();
    let normal = if has_direction { outward / distance } else { pairing.local_fallback_across() };
    near(pairing.rotation_a * normal, radius, separation)
}

pub(super) fn against_box(pairing: &Pairing, half_extents: Vec3A, radius: f32) -> Proximity {
    let block = LocalBox::new(half_extents, pairing.rotation_a.conjugate() * pairing.offset);
    let outward = block.outward(Vec3A::ZERO);
    let distance = outward.length();
    if distance - radius > pairing.margin {
        return Proximity::apart(distance - radius);
    }
    let tolerance = pairing.tolerance();
    if distance > tolerance.noise() {
        return near(pairing.rotation_a * (outward / distance), radius, distance - radius);
    }
    let face = block.best_face(Vec3A::ZERO, pairing.local_fallback(), tolerance);
    near(pairing.rotation_a * face.normal, radius, face.separation - radius)
}

fn near(normal: Vec3A, radius: f32, separation: f32) -> Proximity {
    let point = ContactPoint::new(normal * -radius, separation);
    Proximity::Near(Manifold::single(normal, point))
}
