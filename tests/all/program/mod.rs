//! The `rockfall` program, run as a user would run it.

mod bench;
mod diff;
mod drive;
mod energy;
mod exact;
mod expect;
mod exports;
mod films;
pub mod folder;
#[cfg(unix)]
mod gpu_report;
mod loads;
mod looks;
pub mod meshes;
mod outputs;
mod pictures;
mod run;
mod schema;
mod series;
#[cfg(unix)]
mod signals;
mod skins;
