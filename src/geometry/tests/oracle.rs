//! Two independent answers: brute force in f64, and parry.
//!
//! Each shape is a radius around a core, and each core is a sum of up to three segments through
//! the origin. The gap between two shapes is then the distance from their offset to the sum of
//! all their segments, less the radii.

use glam::{DVec3, Quat, Vec3A};
use parry3d::math::{Pose, Rotation, Vector};
use parry3d::shape::SharedShape;

use super::Case;
use crate::geometry::{Shape, ShapeKind};

/// A radius around the sum of the segments from `-span` to `span`.
pub(super) struct Solid {
    pub spans: Vec<DVec3>,
    pub radius: f64,
}

impl Solid {
    pub(super) fn of(shape: &Shape, rotation: Quat) -> Self {
        let (half, radius) = match *shape.kind() {
            ShapeKind::Sphere { radius } => ([0.0; 3], radius),
            ShapeKind::Cuboid { half_extents } => (half_extents, 0.0),
            ShapeKind::Capsule { radius, half_height } => ([0.0, half_height, 0.0], radius),
            _ => unreachable!("only sums of segments are drawn"),
        };
        let rotation = rotation.as_dquat().normalize();
        let spans = (0..3)
            .filter(|&axis| half[axis] > 0.0)
            .map(|axis| rotation * DVec3::AXES[axis] * f64::from(half[axis]));
        Self { spans: spans.collect(), radius: radius.into() }
    }

    /// The offsets at which the case's shapes overlap.
    pub(super) fn sum(case: &Case) -> Self {
        let (a, b) = (Self::of(&case.a, case.rotation_a), Self::of(&case.b, case.rotation_b));
        Self { spans: [a.spans, b.spans].concat(), radius: a.radius + b.radius }
    }

    /// How far `point` lies beyond the solid along a unit vector.
    pub(super) fn gap_along(&self, point: DVec3, normal: DVec3) -> f64 {
        let reach: f64 = self.spans.iter().map(|span| span.dot(normal).abs()).sum();
        point.dot(normal) - reach - self.radius
    }

    /// Negative inside. It is the greatest gap along any direction, and every direction that can
    /// give it is tried: those from each corner, from each edge's line, and of each face.
    pub(super) fn signed_distance(&self, point: DVec3) -> f64 {
        let mut directions = DVec3::AXES.to_vec();
        for (index, span) in self.spans.iter().enumerate() {
            directions.push(span.any_orthogonal_vector());
            for other in &self.spans[..index] {
                directions.extend([span.cross(*other), other.cross(*span)]);
            }
        }
        for signs in 0..1 << self.spans.len() {
            let signed =
                |(bit, &span): (usize, &DVec3)| if signs >> bit & 1 == 0 { span } else { -span };
            let outward = point - self.spans.iter().enumerate().map(signed).sum::<DVec3>();
            directions.push(outward);
            directions.extend(self.spans.iter().map(|&span| outward.reject_from(span)));
        }
        let units = directions.iter().filter_map(|direction| direction.try_normalize());
        units.map(|normal| self.gap_along(point, normal)).fold(f64::MIN, f64::max)
    }
}

/// The distance between the shapes, or minus the least move that parts them.
pub(super) fn separation(case: &Case) -> f32 {
    Solid::sum(case).signed_distance(case.offset.as_dvec3()) as f32
}

pub(super) fn parry_shape(shape: &Shape) -> SharedShape {
    match *shape.kind() {
        ShapeKind::Sphere { radius } => SharedShape::ball(radius),
        ShapeKind::Cuboid { half_extents: [x, y, z] } => SharedShape::cuboid(x, y, z),
        ShapeKind::Capsule { radius, half_height } => SharedShape::capsule_y(half_height, radius),
        ShapeKind::Cylinder { radius, half_height } => SharedShape::cylinder(half_height, radius),
        ShapeKind::Cone { radius, half_height } => SharedShape::cone(half_height, radius),
        ShapeKind::Hull(ref hull) => {
            let points: Vec<_> = hull.points().iter().copied().map(Vector::from_array).collect();
            SharedShape::convex_hull(&points).unwrap()
        }
        _ => unreachable!("only convex shapes are drawn"),
    }
}

pub(super) fn parry_pose(position: Vec3A, rotation: Quat) -> Pose {
    let rotation = Rotation::from_array(rotation.to_array());
    Pose::from_parts(Vector::from_array(position.to_array()), rotation)
}

/// The separation of the two shapes, as parry finds it.
pub(super) fn parry_separation(case: &Case) -> Option<f32> {
    let (a, b) = (parry_shape(&case.a), parry_shape(&case.b));
    let pose_a = parry_pose(Vec3A::ZERO, case.rotation_a);
    let pose_b = parry_pose(case.offset, case.rotation_b);
    let contact = parry3d::query::contact(&pose_a, &*a, &pose_b, &*b, 1e3).unwrap();
    contact.map(|contact| contact.dist)
}
