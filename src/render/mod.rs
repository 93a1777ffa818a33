//! Pictures of a simulation, with the `render` feature. docs/viewer.md describes them.
//!
//! [`Offscreen`] takes them without a window. A [`Screen`] draws a [`View`] in one.
//!
//! ```no_run
//! use rockfall::render::{Offscreen, Options};
//! use rockfall::scene::{Scale, Scene, Simulation};
//!
//! let mut simulation = Simulation::new(Scene::built_in("pyramid", Scale::Size(10))?)?;
//! let picture = Offscreen::new(&Options::default(), &simulation)?.take(&mut simulation)?;
//! picture.write_png(&mut std::fs::File::create("pyramid.png")?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod camera;
mod device;
mod director;
mod marks;
mod models;
mod moment;
mod offscreen;
mod options;
mod palette;
mod pipelines;
mod renderer;
mod screen;
mod selection;
mod stage;
mod strays;
mod surface;
mod text;
mod view;
mod water;

pub use offscreen::{Offscreen, Picture};
pub use options::{ColorBy, Look, Options, Overlay};
pub use screen::{Drawn, Screen};
pub use view::View;
#[cfg(feature = "export")]
pub(crate) use {
    camera::up_of,
    director::is_side_of_bin,
    models::{Detail, Models, Piece},
    moment::{Moment, Past, Placed, SLACK},
    palette::{Colour, GLASS, SCENERY, own_colour},
    selection::{Opacities, Selection},
    surface::{Surface, Vertex},
};
