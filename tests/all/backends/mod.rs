//! What only some backends do, and what their steps cost.

mod gpu_costs;
mod resident;
