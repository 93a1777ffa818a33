//! The exact backend: a small scene in double precision, from event to event, with no overlap.
//!
//! It follows Kleppmann (2007) and Drumwright's True Rigidity, and docs/accuracy.md has the method.
//! It judges the other backends, so it uses none of their code: it takes the scene's
//! description, and has its own geometry, joints and solver.

mod dual;
mod geometry;
mod model;
mod rows;
mod solver;
mod state;
mod stepper;
mod tolerances;

pub(crate) use model::Script;
pub(crate) use rows::Owner;
pub use stepper::Work;
pub(crate) use stepper::{Happening, Stepper, Stuck};
