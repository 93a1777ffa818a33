//! Sharing a world with an application's renderer and shaders. docs/embedding.md is the guide.
//!
//! [`wgpu31`] puts the bodies in buffers on the application's own device. On any other API,
//! [`World::mirror`](crate::World::mirror) gives the same data as slices.
//!
//! ```
//! use std::time::Duration;
//! use rockfall::{Body, Settings, Shape, World, embed::FixedStep};
//!
//! let mut world = World::new(Settings::default())?;
//! let ball = world.add(Body::dynamic(Shape::sphere(0.5)))?;
//! let mut clock = FixedStep::new(world.settings().dt, 4)?;
//! world.mirror(); // Previous poses are kept from the first call on.
//!
//! // Each frame:
//! for _ in 0..clock.advance(Duration::from_millis(25)) {
//!     world.step()?;
//! }
//! let (mirror, slot) = (world.mirror(), ball.slot());
//! let pose = mirror.previous_poses()[slot].blend(&mirror.poses()[slot], clock.blend());
//! assert!(pose.position[1] < 0.0);
//! # Ok::<(), rockfall::Error>(())
//! ```

mod fixed_step;
#[cfg(feature = "gpu")]
pub mod wgpu31;

pub use crate::sharing::{BodyInfo, Mirror, Pose, Velocity};
pub use fixed_step::FixedStep;

/// WGSL to put before your own. It declares the four buffers of bodies as bindings 0 to 3 of bind
/// group `group`, with their structs and a few helpers. Its names all start with `rockfall`.
pub fn wgsl(group: u32) -> String {
    format!("const ROCKFALL_GROUP = {group}u;\n{}", include_str!("../../wgsl/embed/bodies.wgsl"))
}

/// WGSL that declares the bodies' masses, volumes and inertias as `rockfall_masses`, at this group and
/// binding. It can stand alone or beside [`wgsl`].
pub fn wgsl_masses(group: u32, binding: u32) -> String {
    format!(
        "const ROCKFALL_MASSES_GROUP = {group}u;\nconst ROCKFALL_MASSES_BINDING = {binding}u;\n{}",
        include_str!("../../wgsl/embed/masses.wgsl")
    )
}

/// [`wgsl`], with the force buffer as binding 4 and the functions that add to it.
pub fn wgsl_with_forces(group: u32) -> String {
    wgsl(group) + include_str!("../../wgsl/embed/forces.wgsl")
}

/// WGSL that declares the buffer of impacts as `rockfall_impacts`, at this group and binding. It can
/// stand alone or beside [`wgsl`].
pub fn wgsl_impacts(group: u32, binding: u32) -> String {
    format!(
        "const ROCKFALL_IMPACTS_GROUP = {group}u;\nconst ROCKFALL_IMPACTS_BINDING = {binding}u;\n{}",
        include_str!("../../wgsl/embed/impacts.wgsl")
    )
}
