//! The one typed description of a scene, which files, built-in scenes and importers produce and every
//! backend consumes. Users reach it through [`scene`](crate::scene).

pub(crate) mod built_in;
pub(crate) mod format;
pub(crate) mod scatter;
