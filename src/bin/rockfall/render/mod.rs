//! Pictures of a simulation, for the window and for files. docs/viewer.md describes them.
//!
//! The [`Director`] places the camera, the [`Stage`] lists instances of a few shared models, and
//! the [`Renderer`] draws each model's instances with one call.

mod camera;
mod device;
mod director;
mod flags;
mod marks;
mod models;
mod offscreen;
mod palette;
mod pipelines;
mod renderer;
mod stage;
mod surface;
mod text;

pub use camera::{Camera, up_of};
pub use device::Gpu;
pub use director::{Director, is_side_of_bin};
pub use flags::{Colouring, Look, Overlay, PictureFlags};
pub use models::{Detail, Models, Piece};
pub use offscreen::{Offscreen, Picture};
pub use palette::{GLASS, SCENERY, linear, own_colour};
pub use renderer::Renderer;
pub use stage::Stage;
pub use surface::Vertex;
