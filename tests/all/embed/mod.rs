//! Worlds inside an application's renderer and frame loop.

mod backends;
mod device;
mod feeds;
mod frames;
pub mod kit;
