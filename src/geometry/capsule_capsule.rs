//! A capsule against a capsule.

use glam::Vec3A;

use super::segment::{self, Segment};
use super::tolerance::PARALLEL_SINE;
use super::{ContactPoint, Pairing, Proximity};
use crate::portable::Directions;

pub(super) fn collide(pairing: &Pairing, radii: [f32; 2], half_heights: [f32; 2]) -> Proximity {
    let axes = pairing.axes_a();
    let offset = axes.transpose() * pairing.offset;
    let a = Segment {
        origin: -offset.with_y(0.0),
        direction: Vec3A::Y,
        start: -half_heights[0] - offset.y,
        end: half_heights[0] - offset.y,
    };
    let b = Segment::centred(Vec3A::ZERO, pairing.relative_rotation() * Vec3A::Y, half_heights[1]);

    let (on_a, on_b) = segment::nearest_points(&a, &b);
    let distance = on_a.distance(on_b);
    let clearance = distance - (radii[0] + radii[1]);
    if clearance > pairing.margin {
        return Proximity::apart(clearance);
    }

    let tolerance = pairing.tolerance();
    let normal = if distance > tolerance.noise() {
        (on_b - on_a) / distance
    } else {
        normal_where_cores_meet(pairing, b.direction)
    };
    let deepest = ContactPoint::new(on_b, distance);
    let cores = segment::manifold(&a, &b, normal, deepest, tolerance);
    Proximity::Near(cores.turned(&axes).rounded(radii[0], radii[1]))
}

/// The shortest way out is square to both segments.
fn normal_where_cores_meet(pairing: &Pairing, direction_b: Vec3A) -> Vec3A {
    let fallback = pairing.local_fallback_across();
    let square = Vec3A::Y.crossed(direction_b);
    let sine = square.length();
    if sine > PARALLEL_SINE { square / sine.copysign(square.dot(fallback)) } else { fallback }
}
