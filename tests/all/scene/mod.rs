//! Scene files, the built-in scenes, and simulations of both.

mod built_in;
mod carried;
mod changes;
mod emitting;
mod errors;
mod experiments;
mod files;
mod fills;
mod joints;
pub mod kit;
mod mechanisms;
mod running;
mod saving;
mod scenery;
mod tracks;
mod variety;
