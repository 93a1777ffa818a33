//! Bodies: how they are described, and how a world stores them.

mod body;

pub use body::{Body, BodyHandle, BodyKind};
pub(crate) use body::{Mass, checked_position, checked_rotation};
