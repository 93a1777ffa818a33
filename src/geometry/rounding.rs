//! Where a contact goes on a shape that turns. The twin of wgsl/geometry/rounding.wgsl.

use glam::Vec3A;

use super::tolerance::LEVEL_SINE;
use super::{Shape, ShapeKind};
use crate::portable::{Directions, Quat};

/// How B is curved where it touches a flat part of A.
///
/// A corner has no radius, and takes the contact with it. A ball leaves the contact straight below
/// its middle, and a cylinder does so only as it turns about its axle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Rounding {
    /// A cylinder's, as a unit vector in world axes. Zero for any other shape.
    pub axle: Vec3A,
    pub radius: f32,
}

impl Rounding {
    /// The rounding of two convex shapes that meet along `normal`, or `None` if A is curved there
    /// or B is a cone. A is `None` for a triangle.
    pub fn between(a: Option<&Shape>, b: &Shape, turns: [Quat; 2], normal: Vec3A) -> Option<Self> {
        let of = |shape: &Shape, rotation: Quat| match *shape.kind() {
            ShapeKind::Sphere { radius } | ShapeKind::Capsule { radius, .. } => {
                Some(Self { axle: Vec3A::ZERO, radius })
            }
            ShapeKind::Cylinder { radius, .. } => {
                let axle = rotation * Vec3A::Y;
                let stands = axle.crossed(normal).length_squared() < LEVEL_SINE * LEVEL_SINE;
                Some(if stands { Self::default() } else { Self { axle, radius } })
            }
            ShapeKind::Cone { .. } => None,
            _ => Some(Self::default()),
        };
        let is_flat = a.is_none_or(|a| of(a, turns[0]).is_some_and(|it| it.radius == 0.0));
        of(b, turns[1]).filter(|_| is_flat)
    }
}
