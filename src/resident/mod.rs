//! The whole step on the GPU.

mod geometry;
mod shapes;
