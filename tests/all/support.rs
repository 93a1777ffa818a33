//! Worlds and bodies for the engine's tests.

use glam::{DVec3, Quat, Vec3};
use rockfall::scene::{Scale, Scene, Simulation};
use rockfall::{Backend, Body, BodyHandle, Settings, Shape, World};

pub const G: f32 = 9.81;

/// Makes each function, which takes a backend, into a test on each. `gpu-resident` is spared those
/// after a semicolon: they ask that islands divide their steps apart.
macro_rules! on_every_backend {
    ($($test:ident),* $(,)? $(; $($other:ident),* $(,)?)?) => {
        on_every_backend!(@ cpu Cpu $($test)* $($($other)*)?);
        on_every_backend!(@ gpu Gpu $($test)* $($($other)*)?);
        on_every_backend!(@ resident GpuResident $($test)*);
    };
    (@ $module:ident $backend:ident $($test:ident)*) => {
        mod $module {$(
            #[test]
            fn $test() {
                super::$test(rockfall::Backend::$backend);
            }
        )*}
    };
}
pub(crate) use on_every_backend;

#[track_caller]
pub fn assert_near(value: f32, expected: f32, tolerance: f32) {
    assert!((value - expected).abs() <= tolerance, "{value} is not {expected} ± {tolerance}");
}

#[track_caller]
pub fn assert_below(value: f32, limit: f32) {
    assert!(value <= limit, "{value} is above {limit}");
}

/// A world with sleep off, and whatever else `adjust` sets.
pub fn world_with(backend: Backend, adjust: impl FnOnce(&mut Settings)) -> World {
    let mut settings = Settings::default();
    (settings.backend, settings.sleep) = (backend, false);
    adjust(&mut settings);
    World::new(settings).unwrap()
}

pub fn weightless(backend: Backend) -> World {
    world_with(backend, |settings| settings.gravity = [0.0; 3])
}

/// A world with a floor at y = 0.
pub fn floored(backend: Backend) -> World {
    let mut world = world_with(backend, |_| {});
    world.add(floor()).unwrap();
    world
}

pub fn built_in(
    name: &str,
    size: u64,
    backend: Backend,
    adjust: impl FnOnce(&mut Settings),
) -> Simulation {
    let mut scene = Scene::built_in(name, Scale::Size(size)).unwrap();
    scene.settings_mut().backend = backend;
    adjust(scene.settings_mut());
    Simulation::new(scene).unwrap()
}

pub fn floor() -> Body {
    Body::fixed(Shape::cuboid(200.0, 1.0, 200.0)).at([0.0, -1.0, 0.0])
}

pub fn cube(at: [f32; 3]) -> Body {
    Body::dynamic(Shape::cuboid(0.5, 0.5, 0.5)).at(at)
}

pub fn ball(at: [f32; 3]) -> Body {
    Body::dynamic(Shape::sphere(0.5)).at(at)
}

/// Stacks unit cubes of 1 kg on the floor at `x`, and returns them from the bottom up.
pub fn column(world: &mut World, x: f32, height: u32) -> Vec<BodyHandle> {
    world.add_all((0..height).map(|level| cube([x, level as f32 + 0.5, 0.0]).mass(1.0))).unwrap()
}

/// The points of a centred `side` × `side` grid at height `y`.
pub fn grid(side: u32, pitch: f32, y: f32) -> impl Iterator<Item = [f32; 3]> {
    let along = move |index: u32| (index as f32 - (side - 1) as f32 / 2.0) * pitch;
    (0..side * side).map(move |index| [along(index % side), y, along(index / side)])
}

/// Short ways to step a world and read a body.
pub trait Probe {
    fn run(&mut self, seconds: f64);
    /// On `gpu-resident`, counts and sleep show an edit only after a step.
    fn catch_up(&mut self);
    fn place(&self, body: BodyHandle) -> Vec3;
    fn precise(&self, body: BodyHandle) -> DVec3;
    fn turn(&self, body: BodyHandle) -> Quat;
    fn velocity(&self, body: BodyHandle) -> Vec3;
    fn spin(&self, body: BodyHandle) -> Vec3;
    fn top_speed(&self) -> f32;
}

impl Probe for World {
    fn run(&mut self, seconds: f64) {
        for _ in 0..(seconds / self.settings().dt).round() as u32 {
            self.step().unwrap();
        }
    }

    fn catch_up(&mut self) {
        if self.settings().backend == Backend::GpuResident {
            self.step().unwrap();
        }
    }

    fn place(&self, body: BodyHandle) -> Vec3 {
        self.body(body).unwrap().position().into()
    }

    fn precise(&self, body: BodyHandle) -> DVec3 {
        self.body(body).unwrap().precise_position().into()
    }

    fn turn(&self, body: BodyHandle) -> Quat {
        Quat::from_array(self.body(body).unwrap().rotation())
    }

    fn velocity(&self, body: BodyHandle) -> Vec3 {
        self.body(body).unwrap().velocity().into()
    }

    fn spin(&self, body: BodyHandle) -> Vec3 {
        self.body(body).unwrap().angular_velocity().into()
    }

    fn top_speed(&self) -> f32 {
        self.bodies().map(|body| Vec3::from(body.velocity()).length()).fold(0.0, f32::max)
    }
}
