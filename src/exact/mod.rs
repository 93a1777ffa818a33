//! The exact backend: a small scene in double precision, from event to event, with no overlap.
//!
//! It follows Kleppmann (2007) and Drumwright's True Rigidity, and docs/accuracy.md has the method.
//! It judges the other backends, so it uses none of their code: it reads the scene's keys itself,
//! and has its own geometry, joints and solver.

mod dual;
mod geometry;
mod model;
mod rows;
mod solver;
mod state;
mod stepper;
mod tolerances;

pub(crate) use model::{Keys, Script, lacks, too_many};
pub(crate) use rows::Owner;
pub use stepper::Work;
pub(crate) use stepper::{Happening, Stepper, Stuck};
pub(crate) use tolerances::{MOST_BODIES, MOST_PARTS};
