//! The WGSL source of contact generation.

pub(crate) use crate::geometry::source;
