//! The shapes as the shaders read them.

pub(crate) use crate::geometry::{Kinds, ShapeTable};
