//! The `rockfall` program, run as a user would run it.

mod bench;
mod diff;
mod drive;
mod energy;
mod exact;
mod expect;
mod exports;
pub mod folder;
#[cfg(unix)]
mod gpu_report;
pub mod meshes;
mod outputs;
mod pictures;
mod run;
mod schema;
#[cfg(unix)]
mod signals;
mod skins;
