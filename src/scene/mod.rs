//! Scenes: the file format, the built-in ones, and running them.
//!
//! `docs/scenes.md` is the format's reference.

pub(crate) mod built_in;
pub(crate) mod format;

pub use built_in::{BuiltIn, Parameter, Scale, built_ins};
pub use format::Scene;

// These only get their public paths here. No code below this module uses the runner.
pub use crate::loader::{Loader, Resolver};
pub use crate::simulation::{
    Driver, Motion, Reference, SceneEvent, Simulation, Source, TimedEvent, Work,
};
