//! The colours of bodies and marks, as sRGB and opacity.

use crate::scene::Simulation;
use crate::{BodyKind, BodyRef};

pub type Colour = [u8; 4];

const fn hex(bits: u32) -> Colour {
    (bits << 8 | 0xff).to_be_bytes()
}

pub const SCENERY: Colour = hex(0xd9d6cf);
pub const GLASS: Colour = [0x84, 0xa4, 0xc0, 0x1e];
pub const SENSOR: Colour = [0x4c, 0xd0, 0x8a, 0x48];
pub const WATER: Colour = [0x2c, 0x84, 0xb0, 0x98];
pub const IDLE: Colour = hex(0x9aa5b4);
pub const AWAKE: Colour = hex(0xf29a3d);
pub const CORD: Colour = hex(0x4a5160);
pub const CONTACT: Colour = hex(0xe6194b);
pub const LIMIT: Colour = hex(0xd81bd0);
pub const UNCOLOURED: Colour = hex(0x111111);
pub const AXES: [Colour; 3] = [hex(0xf03030), hex(0x20b040), hex(0x2060f0)];
const KINEMATIC: Colour = hex(0x66748c);

const BODIES: [u32; 7] = [0xe8684a, 0xf2a541, 0xf0d264, 0x3fae9b, 0x3f88c5, 0x33587e, 0xf0e6d6];
/// As many as the graph has colours by default, and as far apart as so many can be.
const DISTINCT: [u32; 12] = [
    0xe6483d, 0x2f7ed8, 0x3cb44b, 0xf5c400, 0x9150c8, 0xf58231, 0x2cc5d2, 0xee5fb7, 0x9acd32,
    0x00807a, 0x9a6324, 0x27348b,
];
const SCALE: [u32; 5] = [0x33508e, 0x2f9fb3, 0x8fd16a, 0xf6c945, 0xe8452f];

/// The scene's colour for a body, or else one that goes by its kind and index.
pub fn own_colour(simulation: &Simulation, index: u64, body: BodyRef) -> Colour {
    if let Some(shares) = simulation.body_color(index) {
        let [red, green, blue] = shares.map(|share| (share * 255.0).round() as u8);
        return [red, green, blue, if body.is_sensor() { SENSOR[3] } else { 0xff }];
    }
    match body.kind() {
        _ if body.is_sensor() => SENSOR,
        BodyKind::Static => SCENERY,
        BodyKind::Kinematic => KINEMATIC,
        // A few bodies take the colours in turn. In a grid, that would make stripes.
        _ if index <= BODIES.len() as u64 => hex(BODIES[(index as usize + 6) % BODIES.len()]),
        _ => hex(BODIES[scattered(index) % BODIES.len()]),
    }
}

fn scattered(number: u64) -> usize {
    xxhash_rust::xxh3::xxh3_64(&number.to_le_bytes()) as u32 as usize
}

pub fn of_island(island: u32) -> Colour {
    hex(DISTINCT[scattered(island.into()) % DISTINCT.len()])
}

pub fn of_graph_colour(colour: Option<u32>) -> Colour {
    colour.map_or(UNCOLOURED, |colour| hex(DISTINCT[colour as usize % DISTINCT.len()]))
}

/// From blue at 0 to red at 1.
pub fn of_share(share: f32) -> Colour {
    let place = share.clamp(0.0, 1.0) * (SCALE.len() - 1) as f32;
    let below = (place as usize).min(SCALE.len() - 2);
    let [low, high] = [below, below + 1].map(|stop| hex(SCALE[stop]).map(f32::from));
    std::array::from_fn(|at| {
        (low[at] + (high[at] - low[at]) * (place - below as f32)).round() as u8
    })
}
