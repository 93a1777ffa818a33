//! A convex solid as a core and a radius around it.

use glam::Vec3A;

use crate::geometry::{Hull, Shape, ShapeKind};
use crate::portable::Directions;

#[derive(Clone, Copy)]
pub(in crate::geometry) enum Core<'a> {
    Point,
    /// Along y, with this half length.
    Segment(f32),
    Cuboid(Vec3A),
    /// A radius and a half height, as a cone has too.
    Cylinder(f32, f32),
    Cone(f32, f32),
    Hull(&'a Hull),
    Triangle([Vec3A; 3]),
    /// With this normal. It has no farthest point, and is never asked for one.
    Plane(Vec3A),
}

#[derive(Clone, Copy)]
pub(in crate::geometry) struct Solid<'a> {
    pub core: Core<'a>,
    pub radius: f32,
    pub width: f32,
    pub middle: Vec3A,
}

impl<'a> Solid<'a> {
    /// `shape` is convex.
    #[inline]
    pub fn of(shape: &'a Shape) -> Self {
        let (core, radius) = match *shape.kind() {
            ShapeKind::Sphere { radius } => (Core::Point, radius),
            ShapeKind::Capsule { radius, half_height } => (Core::Segment(half_height), radius),
            ShapeKind::Cuboid { half_extents } => (Core::Cuboid(half_extents.into()), 0.0),
            ShapeKind::Cylinder { radius, half_height } => {
                (Core::Cylinder(radius, half_height), 0.0)
            }
            ShapeKind::Cone { radius, half_height } => (Core::Cone(radius, half_height), 0.0),
            ShapeKind::Plane { normal } => (Core::Plane(normal.into()), 0.0),
            ShapeKind::Hull(ref hull) => (Core::Hull(hull), 0.0),
            ShapeKind::Compound(_) | ShapeKind::Mesh(_) | ShapeKind::HeightField(_) => {
                unreachable!("such shapes are taken apart into convex pieces first")
            }
        };
        Self { core, radius, width: shape.width(), middle: shape.middle() }
    }

    #[inline]
    pub fn triangle(corners: [Vec3A; 3]) -> Self {
        let middle = (corners[0] + corners[1] + corners[2]) * (1.0 / 3.0);
        Self { core: Core::Triangle(corners), radius: 0.0, width: f32::MAX, middle }
    }
}

impl Core<'_> {
    /// The point that is farthest along `direction`.
    #[inline(always)]
    pub fn farthest(&self, direction: Vec3A) -> Vec3A {
        match *self {
            Self::Point | Self::Plane(_) => Vec3A::ZERO,
            Self::Segment(half) => Vec3A::Y * half.copysign(direction.y),
            Self::Cuboid(half) => half.copysign(direction),
            Self::Cylinder(radius, half) => {
                (outward(direction) * radius).with_y(half.copysign(direction.y))
            }
            Self::Cone(radius, half) => {
                let rim = (outward(direction) * radius).with_y(-half);
                if rim.dot(direction) > half * direction.y { rim } else { Vec3A::Y * half }
            }
            Self::Hull(hull) => hull.corner(hull.farthest(direction)),
            Self::Triangle([a, b, c]) => {
                let better = if (b - a).dot(direction) > 0.0 { b } else { a };
                if (c - better).dot(direction) > 0.0 { c } else { better }
            }
        }
    }

    /// Calls `visit` with the normals of its flat faces, or of a sample where there are many.
    pub(super) fn each_face(&self, mut visit: impl FnMut(Vec3A)) {
        const MOST_SAMPLED: usize = 64;
        let mut either_way = |normal: Vec3A| [normal, -normal].into_iter().for_each(&mut visit);
        match *self {
            Self::Point | Self::Segment(_) | Self::Plane(_) => {}
            Self::Cuboid(_) => Vec3A::AXES.into_iter().for_each(either_way),
            Self::Cylinder(..) | Self::Cone(..) => either_way(Vec3A::Y),
            Self::Triangle(corners) => either_way(triangle_normal(&corners)),
            Self::Hull(hull) => {
                let sample = hull.facets.iter().step_by(hull.facets.len().div_ceil(MOST_SAMPLED));
                sample.for_each(|facet| visit(facet.normal));
            }
        }
    }
}

/// The unit vector square to y that is nearest to `direction`.
#[inline]
pub(super) fn outward(direction: Vec3A) -> Vec3A {
    direction.with_y(0.0).normalize_or(Vec3A::X)
}

/// The side from which the corners run anticlockwise.
#[inline]
pub(in crate::geometry) fn triangle_normal([a, b, c]: &[Vec3A; 3]) -> Vec3A {
    (b - a).crossed(c - a).normalize_or(Vec3A::Y)
}

#[inline]
pub(super) fn nearest_on_triangle(&[a, b, c]: &[Vec3A; 3], point: Vec3A) -> Vec3A {
    let normal = (b - a).crossed(c - a);
    let mut nearest = (f32::MAX, None);
    for (from, to) in [(a, b), (b, c), (c, a)] {
        let (along, away) = (to - from, point - from);
        if along.crossed(away).dot(normal) < 0.0 {
            let on_side = from + along * (away.dot(along) / along.length_squared()).clamp(0.0, 1.0);
            let distance = on_side.distance_squared(point);
            nearest = if distance < nearest.0 { (distance, Some(on_side)) } else { nearest };
        }
    }
    nearest.1.unwrap_or_else(|| point - (point - a).project_onto(normal))
}
