//! Many bodies from one: how they differ, and where they go in a shape that they fill.

mod fill;
mod lattice;
mod mix;
mod sizes;

pub use fill::Fill;
pub(crate) use fill::Filled;
pub use mix::Mix;
pub(crate) use mix::Stock;
pub use sizes::Sizes;
