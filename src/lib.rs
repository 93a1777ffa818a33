//! A rigid-body physics engine for large scenes.

mod bodies;
mod error;
mod geometry;
pub mod scene;
mod settings;
mod stats;

pub use bodies::{Body, BodyHandle, BodyKind};
pub use error::{Error, Result};
pub use geometry::{Shape, ShapeKind};
pub use settings::{Backend, InstructionSet, Settings, Solver};
pub use stats::{
    AdapterInfo, BackendInfo, Counts, GpuStats, OverTolerance, StageTimes, StepStats, SweepResidual,
};
