//! The shapes that a body can have.

mod build;
mod cell;
mod compound;
mod decompose;
mod hull;
mod mass_properties;
mod measures;
mod mesh;
mod quickhull;
mod repair;
mod scale;

use std::sync::Arc;

use glam::Vec3;

pub use compound::{Compound, Part};
pub(super) use hull::FACE_WEIGHT;
pub use hull::Hull;
pub(crate) use mass_properties::principal_axes;
pub(super) use measures::{ENDLESS, MOST_BOUNDED_PARTS};
pub use mesh::{HeightField, Mesh};

use crate::error::{Error, Result, check_range};

const SMALLEST_SIZE: f32 = 1e-5;
const LARGEST_SIZE: f32 = 1e7;

/// The solid that a body fills, around the body's origin.
///
/// Sizes are checked when the body is added to a world, and lie between 1e-5 and 1e7. The
/// clones of a hull, a compound, a mesh or a height field share one copy of its data.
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
    /// A cylinder along y.
    Cylinder {
        /// Its radius.
        radius: f32,
        /// Half its length.
        half_height: f32,
    },
    /// A cone with its base at y = −`half_height` and its tip at y = `half_height`.
    Cone {
        /// The radius of its base.
        radius: f32,
        /// Half its height.
        half_height: f32,
    },
    /// All that lies behind an endless plane through the origin.
    Plane {
        /// The unit vector that points out of the solid.
        normal: [f32; 3],
    },
    /// A convex polyhedron.
    Hull(Arc<Hull>),
    /// Shapes that move as one.
    Compound(Arc<Compound>),
    /// A surface of triangles.
    Mesh(Arc<Mesh>),
    /// Ground whose height is given on a grid.
    HeightField(Arc<HeightField>),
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

    /// A cylinder along y.
    pub fn cylinder(radius: f32, half_height: f32) -> Self {
        Self(ShapeKind::Cylinder { radius, half_height })
    }

    /// A cone along y with its tip up. The origin is half way between the base and the tip.
    pub fn cone(radius: f32, half_height: f32) -> Self {
        Self(ShapeKind::Cone { radius, half_height })
    }

    /// All that lies behind an endless plane through the origin, for a static or kinematic body.
    /// `normal` points out of it, and may have any length but 0.
    pub fn plane(normal: impl Into<[f32; 3]>) -> Self {
        let given = Vec3::from(normal.into());
        // One that is a unit already keeps its bits, and one without a direction is refused later.
        let unit = given.as_dvec3().try_normalize().filter(|_| !is_unit(given));
        Self(ShapeKind::Plane { normal: unit.map_or(given, |unit| unit.as_vec3()).into() })
    }

    /// The volume. A plane and a height field have none, an open mesh has its convex hull's, and
    /// a compound has the sum of its parts'.
    pub fn volume(&self) -> f64 {
        self.mass_properties().volume
    }

    /// The mass centre at uniform density.
    pub fn center_of_mass(&self) -> [f32; 3] {
        self.mass_properties().centre.as_vec3().into()
    }

    /// What was repaired or simplified in making a mesh or a hull.
    pub fn warnings(&self) -> &[String] {
        match &self.0 {
            ShapeKind::Hull(hull) => &hull.warnings,
            ShapeKind::Mesh(mesh) => &mesh.warnings,
            _ => &[],
        }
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
            ShapeKind::Cylinder { radius, half_height } => {
                size("shape.cylinder.radius", radius)?;
                size("shape.cylinder.half_height", half_height)
            }
            ShapeKind::Cone { radius, half_height } => {
                size("shape.cone.radius", radius)?;
                size("shape.cone.half_height", half_height)
            }
            ShapeKind::Plane { normal } if !is_unit(normal.into()) => {
                let problem = format!("{normal:?} has no direction; [0, 1, 0] gives level ground");
                Err(Error::invalid("shape.plane", problem))
            }
            _ => Ok(()),
        }
    }

    /// Whether it has flat faces only.
    pub(crate) fn is_faceted(&self) -> bool {
        use ShapeKind::{Capsule, Compound, Cone, Cylinder, Sphere};
        match self.kind() {
            Compound(compound) => compound.parts().iter().all(|part| part.shape.is_faceted()),
            kind => !matches!(kind, Sphere { .. } | Capsule { .. } | Cylinder { .. } | Cone { .. }),
        }
    }

    pub(crate) fn is_convex(&self) -> bool {
        !matches!(self.0, ShapeKind::Compound(_) | ShapeKind::Mesh(_) | ShapeKind::HeightField(_))
    }

    /// Whether a dynamic or passive body can have it.
    pub(crate) fn can_be_solved(&self) -> bool {
        !matches!(self.0, ShapeKind::Plane { .. } | ShapeKind::HeightField(_))
    }
}

fn is_unit(vector: Vec3) -> bool {
    (vector.length() - 1.0).abs() < 1e-6
}
