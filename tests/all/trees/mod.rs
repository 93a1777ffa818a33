//! Trees of reduced joints.

mod batches;
mod dynamics;
mod energy;
mod life;
mod motion;
