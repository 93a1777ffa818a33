//! What a picture shows, and from where.

use serde::Deserialize;

use crate::error::{Result, check_range};

/// What a picture shows, and from where. By default the moving bodies fill it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Pixels across and down. The default is 1280 by 720, or 640 by 360 with a GIF.
    pub resolution: Option<[u32; 2]>,
    /// Where the camera stands. It overrides `from` and `zoom`.
    pub camera: Option<[f64; 3]>,
    /// The point that the camera aims at.
    pub look_at: Option<[f64; 3]>,
    /// The direction to look from, at whatever distance fits.
    pub from: Option<[f64; 3]>,
    /// How many times nearer to come than the distance that fits.
    pub zoom: Option<f64>,
    /// The only body to frame, by index or name.
    pub follow: Option<String>,
    /// The bodies to leave out: names, indices, ranges like `5-9`, or `static` for all static ones.
    pub hide: Vec<String>,
    /// The bodies to see through, listed likewise.
    pub see_through: Vec<String>,
    /// Colours and overlays.
    pub look: Look,
}

impl Options {
    /// The most pixels that `resolution` may have on a side. The least is 16.
    pub const LONGEST_SIDE: u32 = 4096;

    pub(super) fn validate(&self) -> Result<()> {
        for &side in self.resolution.iter().flatten() {
            check_range("resolution", side, 16, Self::LONGEST_SIDE)?;
        }
        for (name, at) in [("camera", self.camera), ("look_at", self.look_at), ("from", self.from)]
        {
            at.iter().flatten().try_for_each(|&it| check_range(name, it, -1e9, 1e9))?;
        }
        check_range("color_max", self.look.color_max.unwrap_or(1.0), 1e-20, 1e20)?;
        check_range("zoom", self.zoom.unwrap_or(1.0), 1e-3, 1e3)
    }
}

/// What a picture tells besides where the bodies are.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Look {
    /// What the bodies' colours show.
    pub color_by: ColorBy,
    /// The speed or the load that is drawn red. By default the bodies decide.
    pub color_max: Option<f32>,
    /// What is drawn over the bodies.
    pub show: Vec<Overlay>,
    /// Whether to leave out ambient occlusion, which darkens crevices.
    pub no_occlusion: bool,
}

/// What the bodies' colours show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ColorBy {
    /// The colour that the scene gives a body, or else one by its index.
    #[default]
    Body,
    /// The island that a body is solved in.
    Island,
    /// The colours of the constraint graph, on lines over grey bodies.
    Graph,
    /// From blue at rest to red at the highest speed so far, but for stray grains.
    Speed,
    /// Orange while awake, and grey while asleep.
    Sleep,
    /// From blue without a [load](crate::BodyRef::load) to red at a high one, which shows force chains.
    Load,
}

/// Marks that are drawn over the bodies.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Overlay {
    /// Contact points and their normals.
    Contacts,
    /// The frames of joints.
    Joints,
    /// The ranges of joints' limits.
    Limits,
}
