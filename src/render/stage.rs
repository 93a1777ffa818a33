//! The instances that make up one picture, sorted by model and layer.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};

use super::camera::Camera;
use super::marks::Marks;
use super::models::{Detail, Models};
use super::moment::{Moment, Placed};
use super::options::{ColorBy, Look};
use super::palette::{self, Colour};
use super::selection::Opacities;
use super::strays::top_of_crowd;
use super::water;
use crate::failure::Failure;
use crate::scene::Simulation;
use crate::{BodyKind, BodyRef};

/// An uncoloured wall is seen through if it is this many times the mean moving body's size.
const GLASS_RADII: f32 = 4.0;
/// The scale of speeds never ends below this, so that a pile at rest does not glow.
const LEAST_TOP_SPEED: f32 = 1.0;
/// The seconds that the scale of loads takes to follow them most of the way, so as not to flicker.
const LOAD_EASING: f64 = 0.2;
/// Ambient occlusion looks this many radii of the mean moving body around each point.
const OCCLUSION_RADII: f32 = 4.0;
/// Added to a pattern, it makes an unlit pane that shows its edges and treads.
const PANE: u32 = 8;

/// In the order of drawing.
#[derive(Clone, Copy)]
pub enum Layer {
    Solid,
    /// Seen through, and without a shadow.
    Glass,
    /// Unlit, and in front of everything.
    Overlay,
}

/// What is painted on a surface. wgsl/render/bodies.wgsl has the same numbers.
#[derive(Clone, Copy)]
pub enum Pattern {
    Plain,
    Edges,
    Quarters,
    Tiles,
    Water,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// From the eye, so that single precision is enough anywhere in the world.
    pub position: Vec3,
    pub rotation: [f32; 4],
    pub scale: Vec3,
    pub colour: Colour,
    pub pattern: u32,
}

#[derive(Default)]
pub struct Batches {
    /// For each model, its solid instances and those of the overlay.
    pub by_model: Vec<[Vec<Instance>; 2]>,
    /// With their models. They are drawn from back to front, since each blends with what is behind.
    pub glass: Vec<(usize, Instance)>,
}

impl Batches {
    pub fn add(&mut self, model: usize, layer: Layer, instance: Instance) {
        let list = match layer {
            Layer::Solid => 0,
            Layer::Overlay => 1,
            Layer::Glass => return self.glass.push((model, instance)),
        };
        if self.by_model.len() <= model {
            self.by_model.resize_with(model + 1, Default::default);
        }
        self.by_model[model][list].push(instance);
    }
}

#[derive(Default)]
pub struct Stage {
    pub models: Models,
    pub batches: Batches,
    /// The mean radius of the first moving bodies. It stays, so that nothing flickers.
    body_radius: Option<f32>,
    /// The speed that is drawn red.
    pub top_speed: f32,
    /// The load that is drawn red, or 0 while there is none.
    pub top_load: f32,
    /// How far ambient occlusion looks, in metres, or 0 without it.
    pub occlusion_reach: f32,
}

impl Stage {
    /// The side of the floor's tiles: a power of two, in metres, near the bodies' size.
    pub fn tile(&self) -> f32 {
        (4.0 * self.body_radius.unwrap_or(0.5)).log2().round().exp2()
    }

    pub fn set(
        &mut self,
        moment: Moment,
        camera: &Camera,
        look: &Look,
        opacities: &Opacities,
        elapsed: f64,
    ) -> Result<(), Failure> {
        self.batches.by_model.iter_mut().flatten().for_each(Vec::clear);
        self.batches.glass.clear();
        let simulation = moment.simulation;
        let opacity = |it: &Placed| opacities.of(simulation, it.index, it.body);
        let shown = || moment.bodies().filter(|it| opacity(it) != Some(0));
        let moving = || shown().filter(|it| it.body.kind() != BodyKind::Static);
        if self.body_radius.is_none() && moving().next().is_some() {
            let sum: f32 = moving().map(|it| self.models.radius(it.body.shape())).sum();
            self.body_radius = Some(sum / moving().count() as f32);
        }
        if look.color_by == ColorBy::Speed {
            let top = top_of_crowd(moving().map(|it| it.motion.velocity.length()).collect());
            self.top_speed = look.color_max.unwrap_or(top.max(self.top_speed).max(LEAST_TOP_SPEED));
        }
        if look.color_by == ColorBy::Load {
            let mut loads = moving().map(|it| it.body.load()).collect::<crate::Result<Vec<_>>>()?;
            loads.retain(|&load| load > 0.0);
            self.top_load =
                look.color_max.unwrap_or_else(|| self.eased_top_load(top_of_crowd(loads), elapsed));
        }
        for placed in shown() {
            let opacity = opacity(&placed);
            let colour = self.colour(simulation, placed, opacity, camera.up, look.color_by);
            self.add(placed, colour, opacity, camera);
        }
        let farness = |(_, instance): &(usize, Instance)| instance.position.length_squared();
        self.batches.glass.sort_by(|a, b| farness(b).total_cmp(&farness(a)));
        // Water is too wide to have a distance. Drawn first, it tints nothing that lies above it.
        self.batches.glass.splice(..0, water::instances(simulation.world(), camera));
        let size = self.body_radius.unwrap_or(0.5);
        self.occlusion_reach = if look.no_occlusion { 0.0 } else { OCCLUSION_RADII * size };
        let mut marks = Marks { batches: &mut self.batches, camera, moment, size: size.into() };
        marks.cords(&mut self.models);
        marks.overlays(look)
    }

    /// It goes by ratios, since a landing may be a thousand times the weight that follows it.
    fn eased_top_load(&self, goal: f32, elapsed: f64) -> f32 {
        if self.top_load == 0.0 || goal == 0.0 {
            return self.top_load.max(goal);
        }
        goal * (self.top_load / goal).powf((-elapsed / LOAD_EASING).exp() as f32)
    }

    fn colour(
        &mut self,
        simulation: &Simulation,
        Placed { index, body, motion }: Placed,
        opacity: Option<u8>,
        up: DVec3,
        colouring: ColorBy,
    ) -> Colour {
        let own = palette::own_colour(simulation, index, body);
        let is_plain = own == palette::SCENERY && opacity.is_none();
        match colouring {
            _ if is_plain && self.would_hide_bodies(body, up) => palette::GLASS,
            _ if body.kind() == BodyKind::Static || body.is_sensor() => own,
            ColorBy::Body => own,
            ColorBy::Island => body.island().map_or(palette::IDLE, palette::of_island),
            ColorBy::Speed => palette::of_share(motion.velocity.length() / self.top_speed),
            ColorBy::Load => {
                let load = body.load().unwrap_or_default();
                palette::of_share(load / self.top_load.max(f32::MIN_POSITIVE))
            }
            ColorBy::Sleep if !body.is_asleep() => palette::AWAKE,
            ColorBy::Sleep | ColorBy::Graph => palette::IDLE,
        }
    }

    fn would_hide_bodies(&mut self, body: BodyRef, up: DVec3) -> bool {
        self.models.is_wall(body, up)
            && self.models.radius(body.shape()) > GLASS_RADII * self.body_radius.unwrap_or(0.0)
    }

    fn add(&mut self, placed: Placed, mut colour: Colour, opacity: Option<u8>, camera: &Camera) {
        let (body, origin, turn) = (placed.body, placed.motion.position, placed.motion.rotation);
        let (from_eye, pixel) = ((origin - camera.eye()).as_vec3(), camera.pixel_at(origin) as f32);
        let is_scenery = colour == palette::SCENERY;
        let pane = if opacity.is_none() && colour[3] < u8::MAX { PANE } else { 0 };
        colour[3] = opacity.unwrap_or(colour[3]);
        let layer = if colour[3] == u8::MAX { Layer::Solid } else { Layer::Glass };
        let detail = |radius| Detail::for_pixels(radius / pixel);
        self.models.pieces(body.shape(), detail, &mut |piece, _| {
            let pattern = if is_scenery {
                Pattern::Tiles
            } else if piece.is_cuboid() {
                Pattern::Edges
            } else if piece.can_spin_unseen() {
                Pattern::Quarters
            } else {
                Pattern::Plain
            };
            let instance = Instance {
                position: from_eye + turn * piece.position,
                rotation: (turn * piece.rotation).into(),
                scale: piece.scale,
                colour,
                pattern: pattern as u32 | pane,
            };
            self.batches.add(piece.model, layer, instance);
        });
    }
}
