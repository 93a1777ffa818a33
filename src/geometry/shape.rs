//! The shapes that a body can have.

use std::f64::consts::PI;

use glam::{DVec3, Mat3A, Quat, Vec3A};

use crate::error::{Result, check_range};

const SMALLEST_SIZE: f32 = 1e-5;
const LARGEST_SIZE: f32 = 1e7;

/// The solid that a body fills, around the body's origin.
///
/// Sizes are checked when the body is added to a world, and lie between 1e-5 and 1e7.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape(ShapeKind);

/// What a [`Shape`] is, with its sizes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ShapeKind {
    /// A ball.
    Sphere {
        /// Its radius.
        radius: f32,
    },
    /// A box.
    Cuboid {
        /// Half its size along each axis.
        half_extents: [f32; 3],
    },
    /// All points within `radius` of a segment along y.
    Capsule {
        /// Its radius.
        radius: f32,
        /// Half the segment's length.
        half_height: f32,
    },
}

impl Shape {
    /// A ball.
    pub fn sphere(radius: f32) -> Self {
        Self(ShapeKind::Sphere { radius })
    }

    /// A box with these half extents.
    pub fn cuboid(x: f32, y: f32, z: f32) -> Self {
        Self(ShapeKind::Cuboid { half_extents: [x, y, z] })
    }

    /// A capsule along y. `half_height` leaves out the caps, and may be 0.
    pub fn capsule(radius: f32, half_height: f32) -> Self {
        Self(ShapeKind::Capsule { radius, half_height })
    }

    /// What the shape is.
    pub fn kind(&self) -> &ShapeKind {
        &self.0
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let size = |place, value| check_range(place, value, SMALLEST_SIZE, LARGEST_SIZE);
        match self.0 {
            ShapeKind::Sphere { radius } => size("shape.sphere", radius),
            ShapeKind::Cuboid { half_extents } => {
                half_extents.iter().try_for_each(|&half| size("shape.box", half))
            }
            ShapeKind::Capsule { radius, half_height } => {
                size("shape.capsule.radius", radius)?;
                check_range("shape.capsule.half_height", half_height, 0.0, LARGEST_SIZE)
            }
        }
    }

    /// The least width, to which every tolerance on the shape is relative.
    pub(crate) fn width(&self) -> f32 {
        2.0 * match self.0 {
            ShapeKind::Sphere { radius } | ShapeKind::Capsule { radius, .. } => radius,
            ShapeKind::Cuboid { half_extents } => Vec3A::from(half_extents).min_element(),
        }
    }

    /// The most that the surface advances per radian of turn about the origin.
    pub(crate) fn reach(&self) -> f32 {
        match self.0 {
            ShapeKind::Sphere { .. } => 0.0,
            ShapeKind::Cuboid { half_extents } => Vec3A::from(half_extents).length(),
            ShapeKind::Capsule { half_height, .. } => half_height,
        }
    }

    /// The distance from the origin to the farthest point.
    pub(crate) fn radius(&self) -> f32 {
        match self.0 {
            ShapeKind::Cuboid { .. } => self.reach(),
            _ => self.reach() + 0.5 * self.width(),
        }
    }

    /// Half the size of the turned shape's bounding box.
    pub(crate) fn half_bounds(&self, rotation: Quat) -> Vec3A {
        match self.0 {
            ShapeKind::Sphere { radius } => Vec3A::splat(radius),
            ShapeKind::Cuboid { half_extents } => {
                Mat3A::from_quat(rotation).abs() * Vec3A::from(half_extents)
            }
            ShapeKind::Capsule { radius, half_height } => {
                (rotation * Vec3A::Y).abs() * half_height + radius
            }
        }
    }

    /// The volume, and the moments of inertia of a unit mass about the shape's axes.
    pub(crate) fn volume_and_moments(&self) -> (f64, DVec3) {
        match self.0 {
            ShapeKind::Sphere { radius } => {
                let r = f64::from(radius);
                (4.0 / 3.0 * PI * r.powi(3), DVec3::splat(0.4 * r * r))
            }
            ShapeKind::Cuboid { half_extents } => {
                let half = DVec3::from(half_extents.map(f64::from));
                let square = half * half;
                let sums =
                    DVec3::new(square.y + square.z, square.x + square.z, square.x + square.y);
                (8.0 * half.element_product(), sums / 3.0)
            }
            ShapeKind::Capsule { radius, half_height } => {
                let (r, h) = (f64::from(radius), f64::from(half_height));
                let (tube, caps) = (2.0 * PI * r * r * h, 4.0 / 3.0 * PI * r.powi(3));
                let along = tube * r * r / 2.0 + caps * 0.4 * r * r;
                let across = tube * (r * r / 4.0 + h * h / 3.0)
                    + caps * (0.4 * r * r + h * h + 0.75 * r * h);
                (tube + caps, DVec3::new(across, along, across) / (tube + caps))
            }
        }
    }
}
