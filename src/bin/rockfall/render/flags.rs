//! The flags that shape a picture, which `run` and `view` share.

use clap::{Args, ValueEnum};
use glam::DVec3;

use crate::flags::positive;

const LONGEST_SIDE: u32 = 4096;
const FARTHEST: f64 = 1e9;

#[derive(Args, Clone, Default, PartialEq)]
pub struct PictureFlags {
    /// Pixels across and down [default: 1280x720, or 640x360 with a .gif]
    #[arg(long, value_name = "WxH", value_parser = resolution)]
    pub resolution: Option<[u32; 2]>,
    /// Put the camera here [default: where the moving bodies fill the picture]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    pub camera: Option<DVec3>,
    /// Aim the camera at this point [default: the middle of the moving bodies]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    pub look_at: Option<DVec3>,
    /// Look from this direction, at whatever distance fits
    #[arg(long, value_name = "X,Y,Z", value_parser = direction, allow_hyphen_values = true)]
    #[arg(conflicts_with = "camera")]
    pub from: Option<DVec3>,
    /// Come X times nearer than the distance that fits
    #[arg(long, value_name = "X", value_parser = zoom, conflicts_with = "camera")]
    pub zoom: Option<f64>,
    /// Frame only this body, by index or name
    #[arg(long, value_name = "BODY", conflicts_with = "look_at")]
    pub follow: Option<String>,
    #[command(flatten)]
    pub look: Look,
}

/// What a picture tells besides where the bodies are.
#[derive(Args, Clone, Default, PartialEq)]
pub struct Look {
    /// What the colours show
    #[arg(long, value_name = "WHAT", default_value = "body", alias = "colour-by")]
    pub color_by: Colouring,
    /// Draw these over the bodies
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub show: Vec<Overlay>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
pub enum Colouring {
    #[default]
    Body,
    Island,
    Graph,
    Speed,
    Sleep,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Overlay {
    Contacts,
    Joints,
    Limits,
}

fn resolution(text: &str) -> Result<[u32; 2], String> {
    let side = |text: &str| text.parse().ok().filter(|side| (16..=LONGEST_SIDE).contains(side));
    let sides =
        text.split_once('x').and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or(format!("use a width and a height from 16 to {LONGEST_SIDE}, as in 1280x720"))
}

fn point(text: &str) -> Result<DVec3, &'static str> {
    let number = |text: &str| text.trim().parse().ok().filter(|it: &f64| it.abs() <= FARTHEST);
    match text.split(',').map(number).collect::<Vec<_>>()[..] {
        [Some(x), Some(y), Some(z)] => Ok(DVec3::new(x, y, z)),
        _ => Err("use three numbers within ±1e9, as in 10,5,-8"),
    }
}

fn direction(text: &str) -> Result<DVec3, &'static str> {
    point(text)?.try_normalize().ok_or("it points nowhere; 0,0,1 looks from the front")
}

fn zoom(text: &str) -> Result<f64, &'static str> {
    let zoom = positive(text).ok().filter(|zoom| (1e-3..=1e3).contains(zoom));
    zoom.ok_or("use a number from 0.001 to 1000")
}
