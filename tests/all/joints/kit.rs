//! Linkages for the tests of joints.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use rockfall::{Body, BodyHandle, Joint, JointHandle, Shape, World};

/// A ball of 1 kg and 1 kg·m² at the origin, which collides with nothing.
pub fn wheel() -> Body {
    Body::dynamic(Shape::sphere(0.5)).mass(1.0).inertia([1.0; 3]).mask(0)
}

/// A hinge about z at the origin.
pub fn axle(first: impl Into<Option<BodyHandle>>, second: BodyHandle) -> Joint {
    Joint::hinge(first, second).anchor(Vec3::ZERO).axis(Vec3::Z)
}

/// Adds `body` on an axle to the world, as `more` changes that.
pub fn mount(
    world: &mut World,
    body: Body,
    more: impl FnOnce(Joint) -> Joint,
) -> (BodyHandle, JointHandle) {
    let body = world.add(body).unwrap();
    (body, world.add_joint(more(axle(None, body))).unwrap())
}

/// Hangs thin rods of 1 m and 1 kg from `top`, each at its angle from straight down.
pub fn rods(
    world: &mut World,
    mut top: Vec3,
    angles: &[f32],
    join: fn(Option<BodyHandle>, BodyHandle) -> Joint,
) -> Vec<BodyHandle> {
    let mut rods = Vec::new();
    for &angle in angles {
        let (turn, shape) = (Quat::from_rotation_z(angle), Shape::cuboid(0.02, 0.5, 0.02));
        let rod =
            Body::dynamic(shape).at(top - turn * Vec3::Y * 0.5).rotation(turn).mass(1.0).mask(0);
        let rod = world.add(rod.inertia([1.0 / 12.0, 0.001, 1.0 / 12.0])).unwrap();
        world.add_joint(join(rods.last().copied(), rod).anchor(top).axis(Vec3::Z)).unwrap();
        rods.push(rod);
        top -= turn * Vec3::Y;
    }
    rods
}

/// Steps for `seconds`, and returns the mean time between each signal's falls through zero.
pub fn periods<const N: usize>(
    world: &mut World,
    seconds: f64,
    signals: impl Fn(&World) -> [f32; N],
) -> [f32; N] {
    let (dt, mut falls) = (world.settings().dt as f32, [const { Vec::new() }; N]);
    while world.time() < seconds {
        let before = signals(world);
        world.step().unwrap();
        for ((falls, before), now) in falls.iter_mut().zip(before).zip(signals(world)) {
            if before > 0.0 && now <= 0.0 {
                falls.push(world.time() as f32 + dt * now / (before - now));
            }
        }
    }
    falls.map(|falls| (falls[falls.len() - 1] - falls[0]) / (falls.len() - 1) as f32)
}

/// The period of a mass on a spring.
pub fn spring_period(mass: f32, stiffness: f32) -> f32 {
    TAU * (mass / stiffness).sqrt()
}

pub fn reduced_hinge(first: Option<BodyHandle>, second: BodyHandle) -> Joint {
    Joint::hinge(first, second).reduced(true)
}
