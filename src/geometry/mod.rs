//! Shapes, their mass properties, and the contact between two of them.
//!
//! [`collide`] picks the file for a pairing. Each finds the direction of greatest separation
//! first, and then the points that face each other along it. The work is done in A's axes but
//! around B's origin, so that a small body keeps its precision on a vast one.

mod bounds;
mod box_box;
mod box_capsule;
mod candidates;
mod capsule_capsule;
mod contact;
mod face;
mod local_box;
mod pairing;
mod rotation;
mod segment;
mod shapes;
mod sphere;
#[cfg(test)]
mod tests;
mod tolerance;
mod tree;

pub(crate) use bounds::Bounds;
pub(crate) use contact::{ContactPoint, Manifold, Proximity};
pub(crate) use pairing::{Pairing, collide};
pub(crate) use rotation::checked_rotation;
pub use shapes::{Compound, HeightField, Hull, Mesh, Part, Shape, ShapeKind};
pub(crate) use tree::{Leaf, Sieve, Tree};
