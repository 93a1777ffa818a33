//! Shapes in a snapshot. One that bodies share is stored once, and is shared again on reading.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::damaged;
use crate::error::Result;
use crate::geometry::{Part, Shape, ShapeKind};

#[derive(Serialize, Deserialize)]
pub(super) enum SavedShape {
    Sphere(f32),
    Cuboid([f32; 3]),
    Capsule(f32, f32),
    Cylinder(f32, f32),
    Cone(f32, f32),
    Plane([f32; 3]),
    /// An index into the list of shared shapes.
    Shared(u32),
}

#[derive(Serialize, Deserialize)]
pub(super) enum SharedShape {
    Hull(Vec<[f32; 3]>),
    /// Its parts refer only to shapes before it in the list.
    Compound(Vec<(SavedShape, [f32; 3], [f32; 4])>),
    Mesh(Vec<[f32; 3]>, Vec<[u32; 3]>),
    HeightField(Vec<f32>, u32, [f32; 2]),
}

#[derive(Default)]
pub(super) struct ShapeTable {
    pub shared: Vec<SharedShape>,
    by_address: HashMap<usize, u32>,
}

impl ShapeTable {
    pub fn save(&mut self, shape: &Shape) -> SavedShape {
        let address = shape.shared().map_or(0, |(address, _)| address);
        if let Some(&index) = self.by_address.get(&address) {
            return SavedShape::Shared(index);
        }
        let shared = match *shape.kind() {
            ShapeKind::Sphere { radius } => return SavedShape::Sphere(radius),
            ShapeKind::Cuboid { half_extents } => return SavedShape::Cuboid(half_extents),
            ShapeKind::Capsule { radius, half_height } => {
                return SavedShape::Capsule(radius, half_height);
            }
            ShapeKind::Cylinder { radius, half_height } => {
                return SavedShape::Cylinder(radius, half_height);
            }
            ShapeKind::Cone { radius, half_height } => {
                return SavedShape::Cone(radius, half_height);
            }
            ShapeKind::Plane { normal } => return SavedShape::Plane(normal),
            ShapeKind::Hull(ref hull) => SharedShape::Hull(hull.points().to_vec()),
            ShapeKind::Compound(ref compound) => {
                let save = |part: &Part| (self.save(&part.shape), part.position, part.rotation);
                SharedShape::Compound(compound.parts().iter().map(save).collect())
            }
            ShapeKind::Mesh(ref mesh) => {
                SharedShape::Mesh(mesh.vertices().to_vec(), mesh.triangles().to_vec())
            }
            ShapeKind::HeightField(ref field) => {
                let columns = field.columns() as u32;
                SharedShape::HeightField(field.heights().collect(), columns, field.spacing())
            }
        };
        let index = self.shared.len() as u32;
        self.shared.push(shared);
        self.by_address.insert(address, index);
        SavedShape::Shared(index)
    }
}

impl SavedShape {
    pub fn to_shape(&self, shared: &[Shape]) -> Result<Shape> {
        Ok(match *self {
            Self::Sphere(radius) => Shape::sphere(radius),
            Self::Cuboid([x, y, z]) => Shape::cuboid(x, y, z),
            Self::Capsule(radius, half_height) => Shape::capsule(radius, half_height),
            Self::Cylinder(radius, half_height) => Shape::cylinder(radius, half_height),
            Self::Cone(radius, half_height) => Shape::cone(radius, half_height),
            Self::Plane(normal) => Shape::plane(normal),
            Self::Shared(index) => {
                shared.get(index as usize).ok_or_else(|| damaged("a shape is missing"))?.clone()
            }
        })
    }
}

pub(super) fn restore_shapes(saved: &[SharedShape]) -> Result<Vec<Shape>> {
    let mut shapes = Vec::new();
    for shape in saved {
        let shape = match shape {
            SharedShape::Hull(points) => Shape::hull(points),
            SharedShape::Compound(parts) => {
                let part = |(shape, position, rotation): &(SavedShape, [f32; 3], [f32; 4])| {
                    Ok(Part::new(shape.to_shape(&shapes)?).at(*position).rotation(*rotation))
                };
                Shape::compound(parts.iter().map(part).collect::<Result<Vec<_>>>()?)
            }
            SharedShape::Mesh(vertices, triangles) => Shape::repaired_mesh(vertices, triangles),
            SharedShape::HeightField(heights, columns, spacing) => {
                Shape::height_field(heights, *columns as usize, *spacing)
            }
        };
        shapes.push(shape.map_err(|error| damaged(format!("a shape is invalid ({error})")))?);
    }
    Ok(shapes)
}
