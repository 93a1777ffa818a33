//! The shapes and colours that animations give to bodies.

use std::collections::HashMap;

use glam::{DVec3, Vec3};

use crate::render::{
    Colour, Detail, GLASS, Models, Opacities, Piece, Placed, SCENERY, is_side_of_bin, own_colour,
    up_of,
};
use crate::scene::Simulation;
use crate::{BodyRef, ShapeKind};

pub struct Looks {
    pub models: Models,
    /// Against gravity, at the start.
    pub up: DVec3,
    opacities: Opacities,
    /// How far each plane is drawn, by its body's index.
    planes: HashMap<u64, f32>,
}

impl Looks {
    pub fn new(opacities: Opacities, simulation: &Simulation) -> Self {
        let up = up_of(simulation.world());
        Self { models: Models::default(), up, opacities, planes: HashMap::new() }
    }

    /// What the flags or the scene say of a body's opacity.
    pub fn opacity(&self, simulation: &Simulation, placed: Placed) -> Option<u8> {
        self.opacities.of(simulation, placed.index, placed.body)
    }

    /// A hidden body's has an opacity of 0.
    pub fn colour(&mut self, simulation: &Simulation, placed: Placed) -> Colour {
        let own @ [red, green, blue, _] = own_colour(simulation, placed.index, placed.body);
        match self.opacity(simulation, placed) {
            Some(opacity) => [red, green, blue, opacity],
            None if own == SCENERY && is_side_of_bin(placed.body, &mut self.models, self.up) => {
                GLASS
            }
            None => own,
        }
    }

    pub fn pieces(
        &mut self,
        simulation: &Simulation,
        placed: Placed,
        detail: Detail,
    ) -> Vec<Piece> {
        let (mut pieces, body) = (Vec::new(), placed.body);
        self.models.pieces(body.shape(), |_| detail, &mut |piece, _| pieces.push(piece));
        // A viewer frames the whole file, so a plane reaches only well past where the bodies are.
        if let ShapeKind::Plane { .. } = body.shape().kind() {
            let away =
                |other: BodyRef| Vec3::from(other.position()).distance(body.position().into());
            let reach = || simulation.world().bodies().map(away).fold(2.0, f32::max) * 4.0;
            pieces[0].scale = Vec3::splat(*self.planes.entry(placed.index).or_insert_with(reach));
        }
        pieces
    }
}

/// The shares of light that a colour stands for, and its opacity.
pub fn linear(colour: Colour) -> [f32; 4] {
    let [red, green, blue, opacity] = colour.map(|byte| f32::from(byte) / 255.0);
    let decode =
        |it: f32| if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) };
    [decode(red), decode(green), decode(blue), opacity].map(|share| share.min(1.0))
}
