//! Shapes, their mass properties, and the contact between two of them.

mod shape;

pub use shape::{Shape, ShapeKind};
