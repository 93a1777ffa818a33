//! Trees of reduced joints.

mod dynamics;
mod energy;
mod life;
mod motion;
