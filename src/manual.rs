//! The pages that hold Rust code, as documentation, so that the doc tests compile and run that code.

#[doc = include_str!("../README.md")]
mod readme {}
#[doc = include_str!("../docs/articulations.md")]
mod articulations {}
#[doc = include_str!("../docs/backends.md")]
mod backends {}
#[doc = include_str!("../docs/changes.md")]
mod changes {}
#[doc = include_str!("../docs/characters.md")]
mod characters {}
#[doc = include_str!("../docs/embedding.md")]
mod embedding {}
#[doc = include_str!("../docs/fields.md")]
mod fields {}
#[doc = include_str!("../docs/formats.md")]
mod formats {}
#[doc = include_str!("../docs/fracture.md")]
mod fracture {}
#[doc = include_str!("../docs/joints.md")]
mod joints {}
#[doc = include_str!("../docs/runs.md")]
mod runs {}
#[doc = include_str!("../docs/shapes.md")]
mod shapes {}
#[doc = include_str!("../docs/tutorial.md")]
mod tutorial {}
