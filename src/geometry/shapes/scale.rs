//! Larger and smaller copies of a shape.

use std::collections::HashMap;

use super::{Part, Shape, ShapeKind};
use crate::error::Result;

impl Shape {
    /// The shape, `factor` times as large about its origin. `made` holds the copies at this factor of
    /// shapes whose clones share their data, by its address, so that the copies share theirs too.
    pub(crate) fn scaled(&self, factor: f32, made: &mut HashMap<usize, Self>) -> Result<Self> {
        let address = self.shared().map(|(address, _)| address);
        if let Some(copy) = address.and_then(|address| made.get(&address)) {
            return Ok(copy.clone());
        }
        let far = |point: &[f32; 3]| point.map(|coordinate| coordinate * factor);
        let copy = match self.kind() {
            ShapeKind::Sphere { radius } => Self::sphere(radius * factor),
            ShapeKind::Cuboid { half_extents } => {
                Self(ShapeKind::Cuboid { half_extents: far(half_extents) })
            }
            ShapeKind::Capsule { radius, half_height } => {
                Self::capsule(radius * factor, half_height * factor)
            }
            ShapeKind::Cylinder { radius, half_height } => {
                Self::cylinder(radius * factor, half_height * factor)
            }
            ShapeKind::Cone { radius, half_height } => {
                Self::cone(radius * factor, half_height * factor)
            }
            ShapeKind::Hull(hull) => Self::hull(&Vec::from_iter(hull.points().iter().map(far)))?,
            ShapeKind::Mesh(mesh) => {
                Self::mesh(&Vec::from_iter(mesh.vertices().iter().map(far)), mesh.triangles())?
            }
            ShapeKind::Compound(compound) => {
                let part = |part: &Part| {
                    let shape = part.shape.scaled(factor, made)?;
                    Ok(Part { shape, position: far(&part.position), rotation: part.rotation })
                };
                Self::compound(compound.parts().iter().map(part).collect::<Result<Vec<_>>>()?)?
            }
            ShapeKind::Plane { .. } | ShapeKind::HeightField(_) => self.clone(),
        };
        made.extend(address.map(|address| (address, copy.clone())));
        Ok(copy)
    }
}
