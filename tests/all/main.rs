//! Tests of the public interface, in one binary so that the engine is linked once.

mod scene_built_in;
mod scene_errors;
mod scene_files;
mod scene_kit;
mod scene_running;
mod scene_saving;
