//! The instances that make up one picture, sorted by model and layer.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Quat, Vec3};

use super::camera::Camera;
use super::marks::Marks;
use super::models::{Detail, Models};
use super::options::{ColorBy, Look};
use super::palette::{self, Colour};
use crate::failure::Failure;
use crate::scene::Simulation;
use crate::{BodyKind, BodyRef};

/// An uncoloured wall is seen through if it is this many times the mean moving body's size.
const GLASS_RADII: f32 = 4.0;
/// The scale of speeds never ends below this, so that a pile at rest does not glow.
const LEAST_TOP_SPEED: f32 = 1.0;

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

/// For each model, its instances in each layer.
#[derive(Default)]
pub struct Batches(pub Vec<[Vec<Instance>; 3]>);

impl Batches {
    pub fn add(&mut self, model: usize, layer: Layer, instance: Instance) {
        if self.0.len() <= model {
            self.0.resize_with(model + 1, Default::default);
        }
        self.0[model][layer as usize].push(instance);
    }
}

#[derive(Default)]
pub struct Stage {
    pub models: Models,
    pub batches: Batches,
    /// The mean radius of the first moving bodies. It stays, so that nothing flickers.
    body_radius: Option<f32>,
    /// The speed that is drawn red: the highest that was drawn so far.
    pub top_speed: f32,
}

impl Stage {
    /// The side of the floor's tiles: a power of two, in metres, near the bodies' size.
    pub fn tile(&self) -> f32 {
        (4.0 * self.body_radius.unwrap_or(0.5)).log2().round().exp2()
    }

    pub fn set(
        &mut self,
        simulation: &mut Simulation,
        camera: &Camera,
        look: &Look,
    ) -> Result<(), Failure> {
        self.batches.0.iter_mut().flatten().for_each(Vec::clear);
        let moving = || simulation.world().bodies().filter(|body| body.kind() != BodyKind::Static);
        if self.body_radius.is_none() && moving().next().is_some() {
            let sum: f32 = moving().map(|body| self.models.radius(body.shape())).sum();
            self.body_radius = Some(sum / moving().count() as f32);
        }
        if look.color_by == ColorBy::Speed {
            self.top_speed =
                moving().map(speed).fold(self.top_speed.max(LEAST_TOP_SPEED), f32::max);
        }
        for (index, body) in simulation.bodies() {
            let colour = self.colour(simulation, index, body, camera.up, look.color_by);
            self.add(body, colour, camera);
        }
        let size = self.body_radius.unwrap_or(0.5).into();
        let mut marks = Marks { batches: &mut self.batches, camera, size };
        marks.cords(simulation.world(), &mut self.models);
        marks.overlays(simulation, look)
    }

    fn colour(
        &mut self,
        simulation: &Simulation,
        index: u64,
        body: BodyRef,
        up: DVec3,
        colouring: ColorBy,
    ) -> Colour {
        let own = palette::own_colour(simulation, index, body);
        match colouring {
            _ if own == palette::SCENERY && self.would_hide_bodies(body, up) => palette::GLASS,
            _ if body.kind() == BodyKind::Static || body.is_sensor() => own,
            ColorBy::Body => own,
            ColorBy::Island => body.island().map_or(palette::IDLE, palette::of_island),
            ColorBy::Speed => palette::of_speed(speed(body) / self.top_speed),
            ColorBy::Sleep if !body.is_asleep() => palette::AWAKE,
            ColorBy::Sleep | ColorBy::Graph => palette::IDLE,
        }
    }

    fn would_hide_bodies(&mut self, body: BodyRef, up: DVec3) -> bool {
        self.models.is_wall(body, up)
            && self.models.radius(body.shape()) > GLASS_RADII * self.body_radius.unwrap_or(0.0)
    }

    fn add(&mut self, body: BodyRef, colour: Colour, camera: &Camera) {
        let (origin, turn) =
            (DVec3::from(body.precise_position()), Quat::from_array(body.rotation()));
        let (from_eye, pixel) = ((origin - camera.eye()).as_vec3(), camera.pixel_at(origin) as f32);
        let layer = if colour[3] == u8::MAX { Layer::Solid } else { Layer::Glass };
        let is_scenery = colour == palette::SCENERY;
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
                pattern: pattern as u32,
            };
            self.batches.add(piece.model, layer, instance);
        });
    }
}

fn speed(body: BodyRef) -> f32 {
    Vec3::from(body.velocity()).length()
}
