//! The files of a run, with the `export` feature: tables, arrays, pictures, films and animations.
//!
//! [`Outputs`] names them, and a [`Recorder`] writes them as a simulation goes. Each file appears
//! whole or not at all. docs/cli.md describes the formats.

mod binary;
mod colour_table;
mod contacts;
mod files;
mod frames;
mod gif;
mod glb;
mod gltf;
mod keys;
mod looks;
mod mp4;
mod npy;
mod recorder;
mod series;
mod skin;
mod tables;
mod usd;
mod vtk;

use std::path::PathBuf;

pub use files::{Destination, discard_unfinished};
pub use recorder::Recorder;
#[cfg(feature = "run")]
pub(crate) use {
    files::extension,
    recorder::Plan,
    series::Numbered,
    tables::{LOAD_COLUMN, TRAJECTORY_HEADER, milliseconds},
};

/// The name and version that reports and files give as their maker's.
pub(crate) const ENGINE: &str = concat!("rockfall ", env!("CARGO_PKG_VERSION"));

/// The files to write. By default there are none.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outputs {
    /// By extension: `.csv` or `.npy` the trajectory, `.json` the final scene, `.snap` a snapshot,
    /// `.png` a picture of the end, `.gif`, `.mp4` or a name like `f_%04d.png` a film, and `.glb`,
    /// `.usda` or `.pvd` an animation.
    pub out: Vec<PathBuf>,
    /// The steps from one frame to the next. The default is 1, or 30 frames a second in a film.
    pub every: Option<u64>,
    /// The frames in a second of a film or an animation, in place of `every`. From 1 to 240.
    pub fps: Option<f64>,
    /// How many times slower than simulated time films and animations play. From 0.001 to 1000.
    pub slow_motion: Option<f64>,
    /// The only bodies in a trajectory or an animation: names, indices, or ranges like `5-9`.
    pub bodies: Vec<String>,
    /// Whether a trajectory has each body's [load](crate::BodyRef::load) as its last column.
    pub loads: bool,
    /// A CSV file of the contacts and their forces, at the frames and for the bodies of a trajectory.
    pub contacts: Option<PathBuf>,
    /// A CSV file of the events.
    pub events: Option<PathBuf>,
    /// A CSV file of each step's times and quality.
    pub trace: Option<PathBuf>,
    /// Makes the trace the residual after each sweep of this step.
    pub trace_step: Option<u64>,
    /// What pictures and films show. Animations heed its `hide` and `see_through`.
    pub picture: crate::render::Options,
}
