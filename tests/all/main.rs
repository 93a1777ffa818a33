//! Tests of the public interface, in one binary so that the engine is linked once.

#[cfg(feature = "cli")]
mod program_bench;
#[cfg(feature = "cli")]
mod program_diff;
#[cfg(feature = "cli")]
mod program_folder;
#[cfg(feature = "cli")]
mod program_outputs;
#[cfg(feature = "cli")]
mod program_run;
mod scene_built_in;
mod scene_errors;
mod scene_files;
mod scene_kit;
mod scene_running;
mod scene_saving;
