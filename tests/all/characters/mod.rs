//! Figures that follow markers and motion captures.

mod built_in;
mod kit;
mod markers;
#[cfg(feature = "import")]
mod motion_capture;
