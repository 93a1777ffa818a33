//! Worlds inside an application's renderer and frame loop.

mod backends;
mod device;
mod frames;
pub mod kit;
