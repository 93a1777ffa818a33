//! The scenes that need no file. In each, y is up, and body 0 is a ground whose top is at y = 0.

use std::iter::once;

use glam::DVec4;

use super::body::{BodySpec, Type};
use super::emitter::Emitter;
use super::messages::{check_body_count, unknown};
use super::random::Twister;
use super::shape::{Capsule, ShapeSpec};
use super::{Bodies, MOST_BODIES, Scene};
use crate::{Error, Result, Settings};

/// How large to make a built-in scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scale {
    /// Its [`default_size`](BuiltIn::default_size).
    #[default]
    Default,
    /// In the scene's own measure, which [`size_means`](BuiltIn::size_means) names.
    Size(u64),
    /// The size that comes nearest to this many moving bodies.
    Count(u64),
}

/// A scene that [`Scene::built_in`] makes.
#[derive(Debug)]
pub struct BuiltIn {
    /// What to ask for.
    pub name: &'static str,
    /// What it holds, in a line.
    pub description: &'static str,
    /// What [`Scale::Size`] counts.
    pub size_means: &'static str,
    /// The size that [`Scale::Default`] gives.
    pub default_size: u64,
    fixed_bodies: u64,
    /// In floating point, so that no size overflows it.
    moving_bodies: fn(f64) -> f64,
    bodies: fn(u64) -> Specs,
    emitter: Option<fn(u64) -> Emitter>,
}

type Specs = Box<dyn Iterator<Item = BodySpec>>;

const TOWER_HEIGHT: u64 = 10;
/// Two seconds at the default `dt`.
const FOUNTAIN_STEPS: f64 = 120.0;

static BUILT_INS: [BuiltIn; 7] = [
    BuiltIn {
        name: "pyramid",
        description: "A triangular wall of unit cubes",
        size_means: "rows",
        default_size: 100,
        fixed_bodies: 1,
        moving_bodies: |rows| rows * (rows + 1.0) / 2.0,
        bodies: |rows| pyramid(rows, |_| 1),
        emitter: None,
    },
    BuiltIn {
        name: "pyramid3d",
        description: "A square pyramid of unit cubes, each on four others",
        size_means: "layers",
        default_size: 30,
        fixed_bodies: 1,
        moving_bodies: |layers| layers * (layers + 1.0) * (2.0 * layers + 1.0) / 6.0,
        bodies: |layers| pyramid(layers, |width| width),
        emitter: None,
    },
    BuiltIn {
        name: "towers",
        description: "Separate columns of ten cubes",
        size_means: "towers",
        default_size: 1000,
        fixed_bodies: 1,
        moving_bodies: |towers| towers * TOWER_HEIGHT as f64,
        bodies: towers,
        emitter: None,
    },
    BuiltIn {
        name: "tower",
        description: "One column of cubes",
        size_means: "cubes",
        default_size: 20,
        fixed_bodies: 1,
        moving_bodies: |cubes| cubes,
        bodies: |cubes| Box::new(once(ground(cubes as f64 + 50.0)).chain(column(cubes, 0.0, 0.0))),
        emitter: None,
    },
    BuiltIn {
        name: "pile",
        description: "Boxes, spheres and capsules dropped into a bin",
        size_means: "bodies",
        default_size: 10_000,
        fixed_bodies: 5,
        moving_bodies: |bodies| bodies,
        bodies: |bodies| bin(bodies, 1.6, tumbled),
        emitter: None,
    },
    BuiltIn {
        name: "balls",
        description: "Spheres dropped into a bin",
        size_means: "balls",
        default_size: 50_000,
        fixed_bodies: 5,
        moving_bodies: |balls| balls,
        bodies: |balls| bin(balls, 1.2, |_, at| BodySpec::new(ShapeSpec::Sphere(0.5), at)),
        emitter: None,
    },
    BuiltIn {
        name: "fountain",
        description: "An endless spray of balls that each live two seconds",
        size_means: "balls per step",
        default_size: 50,
        fixed_bodies: 1,
        moving_bodies: |per_step| per_step * FOUNTAIN_STEPS,
        bodies: |per_step| Box::new(once(ground(nozzle(per_step) + 20.0))),
        emitter: Some(fountain),
    },
];

/// The built-in scenes.
pub fn built_ins() -> &'static [BuiltIn] {
    &BUILT_INS
}

/// A built-in scene at one size, whose bodies have not been made yet.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    built_in: &'static BuiltIn,
    size: u64,
}

impl Layout {
    pub(super) fn bodies(&self) -> Specs {
        (self.built_in.bodies)(self.size)
    }

    /// The most bodies that the scene holds at once.
    pub(super) fn count(&self) -> u64 {
        self.built_in.moving(self.size).saturating_add(self.built_in.fixed_bodies)
    }
}

impl BuiltIn {
    fn moving(&self, size: u64) -> u64 {
        (self.moving_bodies)(size as f64) as u64
    }

    fn size_for(&self, count: u64) -> u64 {
        let above =
            (1..MOST_BODIES).find(|&size| self.moving(size) >= count).unwrap_or(MOST_BODIES);
        let miss = |size| self.moving(size).abs_diff(count);
        if above > 1 && miss(above - 1) < miss(above) { above - 1 } else { above }
    }
}

pub(super) fn scene(name: &str, scale: Scale) -> Result<Scene> {
    let built_in = BUILT_INS.iter().find(|built_in| built_in.name == name).ok_or_else(|| {
        let names = BUILT_INS.iter().map(|built_in| built_in.name);
        Error::invalid("scene", unknown("built-in scene", name, names))
    })?;
    let (place, size) = match scale {
        Scale::Default => (name.to_owned(), built_in.default_size),
        Scale::Size(0) | Scale::Count(0) => {
            return Err(Error::invalid(
                name,
                "a size or count of 0 leaves no bodies; use 1 or more",
            ));
        }
        Scale::Size(size) => (format!("{name} of size {size}"), size),
        Scale::Count(count) => {
            check_body_count(name, count)?;
            (format!("{name} of count {count}"), built_in.size_for(count))
        }
    };
    let layout = Layout { built_in, size };
    check_body_count(&place, layout.count())?;
    Ok(Scene {
        source: Some(place),
        // They are benchmarks, which would otherwise time a sleeping world.
        settings: Settings { sleep: false, ..Settings::default() },
        precise_gravity: None,
        bodies: Bodies::BuiltIn(layout),
        emitters: built_in.emitter.map(|emitter| emitter(size)).into_iter().collect(),
        timeline: Vec::new(),
    })
}

fn slab(half_extents: [f64; 3], position: [f64; 3]) -> BodySpec {
    let mut slab = BodySpec::new(ShapeSpec::Box(half_extents), position);
    slab.r#type = Some(Type::Static);
    slab
}

fn ground(half_width: f64) -> BodySpec {
    slab([half_width, 1.0, half_width], [0.0, -1.0, 0.0])
}

fn cube(x: f64, level: u64, z: f64) -> BodySpec {
    BodySpec::new(ShapeSpec::Box([0.5; 3]), [x, level as f64 + 0.5, z])
}

fn column(height: u64, x: f64, z: f64) -> impl Iterator<Item = BodySpec> {
    (0..height).map(move |level| cube(x, level, z))
}

/// Where place `number` lies in a row of `length` places, 1 apart and centred on 0.
fn centred(number: u64, length: u64) -> f64 {
    number as f64 - (length - 1) as f64 / 2.0
}

/// The least whole number whose `power`th power reaches `value`.
fn root_above(value: u64, power: u32) -> u64 {
    (1..value).find(|root| root.pow(power) >= value).unwrap_or(value)
}

/// Levels that narrow by one cube each. `depth` gives a level's extent in z from its width.
fn pyramid(levels: u64, depth: fn(u64) -> u64) -> Specs {
    let cubes = (0..levels).flat_map(move |level| {
        let width = levels - level;
        let depth = depth(width);
        (0..width * depth)
            .map(move |at| cube(centred(at / depth, width), level, centred(at % depth, depth)))
    });
    Box::new(once(ground(levels as f64 + 20.0)).chain(cubes))
}

fn towers(count: u64) -> Specs {
    let side = root_above(count, 2);
    let along = move |place: u64| 3.0 * (place as f64 - side as f64 / 2.0);
    let cubes =
        (0..count).flat_map(move |at| column(TOWER_HEIGHT, along(at % side), along(at / side)));
    Box::new(once(ground(1.5 * side as f64 + 20.0)).chain(cubes))
}

/// Four walls around a lattice of `count` bodies, which is shaken sideways so that it collapses.
fn bin(count: u64, pitch: f64, body_at: fn(&mut Twister, [f64; 3]) -> BodySpec) -> Specs {
    let side = root_above(2 * count, 3);
    let inside = side as f64 * pitch / 2.0 + 0.25;
    let half_height = (count.div_ceil(side * side) as f64 * pitch + 6.0) / 2.0;
    let walls = [-(inside + 1.0), inside + 1.0].into_iter().flat_map(move |offset| {
        [
            slab([1.0, half_height, inside + 2.0], [offset, half_height, 0.0]),
            slab([inside, half_height, 1.0], [0.0, half_height, offset]),
        ]
    });
    let mut random = Twister::new(1);
    let contents = (0..count).map(move |at| {
        let [x, z] = [at % side, at / side % side]
            .map(|place| centred(place, side) * pitch + random.between(-0.09, 0.09));
        let y = 1.0 + (at / (side * side)) as f64 * pitch;
        body_at(&mut random, [x, y, z].map(|component| rounded(component, 4)))
    });
    Box::new(once(ground(inside + 20.0)).chain(walls).chain(contents))
}

fn tumbled(random: &mut Twister, position: [f64; 3]) -> BodySpec {
    let shape = match random.below(3) {
        0 => ShapeSpec::Box([0.4; 3]),
        1 => ShapeSpec::Sphere(0.5),
        _ => ShapeSpec::Capsule(Capsule { radius: 0.3, half_height: 0.35 }),
    };
    let ([x, y], [z, w]) = (random.normal_pair(), random.normal_pair());
    let length = DVec4::new(x, y, z, w).length();
    let mut body = BodySpec::new(shape, position);
    body.rotation = Some([x, y, z, w].map(|component| rounded(component / length, 7)));
    body
}

/// Rounding hides the last bits of sines and logarithms, which vary by platform.
fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    (value * scale).round() / scale
}

/// The half width of the fountain's mouth, which grows so that the spray is always as dense.
fn nozzle(per_step: u64) -> f64 {
    rounded(0.25 * (per_step as f64).sqrt(), 2)
}

fn fountain(per_step: u64) -> Emitter {
    let mut ball = BodySpec::new(ShapeSpec::Sphere(0.05), [0.0, 0.5, 0.0]);
    ball.velocity = Some([0.0, 7.0, 0.0]);
    ball.lifetime = Some(FOUNTAIN_STEPS / 60.0);
    let half_width = nozzle(per_step);
    Emitter::steady(ball, per_step, [half_width, 0.0, half_width], [1.5, 1.0, 1.5])
}
