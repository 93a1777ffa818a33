//! Very thin bodies on a floor, and a capsule with one heavy end.

use glam::{Quat, Vec3};
use rockfall::{Backend, Body, Shape};

use crate::support::*;

on_every_backend!(
    needles_and_foils_slide_as_far_as_friction_lets_them,
    a_capsule_with_a_heavy_end_rolls_straight_on,
);

fn needles_and_foils_slide_as_far_as_friction_lets_them(backend: Backend) {
    for thin in [1e-3, 1e-4, 1e-5] {
        let mut world = world_with(backend, |_| {});
        world.add(Body::fixed(Shape::plane(Vec3::Y)).friction(0.5)).unwrap();
        let (askew, lying) =
            (Quat::from_rotation_y(0.7), Quat::from_rotation_z(0.5 * std::f32::consts::PI));
        let (oblique, lengthwise) = (Vec3::new(0.4, 0.0, 0.3), askew * Vec3::X * 0.5);
        let cases = [
            (Shape::cuboid(1.0, thin, thin), askew, oblique),
            (Shape::cuboid(1.0, thin, 1.0), askew, oblique),
            (Shape::capsule(thin, 1.0), askew * lying, lengthwise),
        ];
        let sliders = [0, 1, 2].map(|index| {
            let (shape, turn, velocity) = cases[index].clone();
            let start = Vec3::new(4.0 * index as f32, thin, 0.0);
            let body = Body::dynamic(shape).at(start).rotation(turn).velocity(velocity);
            (world.add(body.friction(0.5)).unwrap(), start + velocity * (0.5 / G))
        });
        world.run(0.15);
        for (slider, end) in sliders {
            assert_below(world.place(slider).distance(end), 0.0005);
            assert_below(world.velocity(slider).length(), 0.002);
        }
    }
}

fn a_capsule_with_a_heavy_end_rolls_straight_on(backend: Backend) {
    let mut world = floored(backend);
    let capsule = Body::dynamic(Shape::capsule(0.1, 0.2)).mass(1.0).inertia([0.03, 0.005, 0.03]);
    let lying = capsule.center_of_mass([0.0, 0.05, 0.0]).rotation([0.0, 0.0, 1.0, 1.0]);
    let rolling = world.add(lying.at([0.0, 0.1, 0.0]).angular_velocity([100.0, 0.0, 0.0])).unwrap();
    world.run(3.0);
    // It keeps its angular momentum about the line that it touches along.
    assert_near(world.spin(rolling).x, 100.0 * 0.005 / 0.015, 0.3);
    assert_near(world.velocity(rolling).x, 0.0, 0.1);
}
