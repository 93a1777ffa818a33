//! Floors that are made of several bodies, and floors that have no thickness.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use rockfall::{Backend, Body, BodyHandle, Edit, Shape, World};

use crate::shapes::kit::{box_corners, mesh, prism, sheet, terrain};
use crate::support::{G, Probe, assert_below, assert_near, on_every_backend, world_with};

on_every_backend!(
    flush_floors_are_one,
    a_step_between_floors_stops_a_slider,
    a_blow_does_not_drive_a_tile_through_a_mesh,
);

/// Floors of every kind, 4 `size`s square, each with the height of its top above its origin.
fn floors(size: f32) -> [(Shape, f32); 5] {
    let (half, top) = (2.0 * size, 0.1 * size);
    let slab = prism(&[[-half, -top], [half, -top], [half, top], [-half, top]], half);
    [
        (terrain(5, size, |_, _| 0.0), 0.0),
        (sheet(3, half, |_, _| 0.0), 0.0),
        (mesh(&slab), top),
        (Shape::hull(&box_corners([half, top, half])).unwrap(), top),
        (Shape::cuboid(half, top, half), top),
    ]
}

/// Each reaches `r` below its origin.
fn sliders(r: f32) -> [(Shape, Quat); 5] {
    [
        (Shape::cuboid(r, r, r), Quat::IDENTITY),
        (Shape::sphere(r), Quat::IDENTITY),
        (Shape::capsule(r, r), Quat::from_rotation_x(FRAC_PI_2)),
        (Shape::hull(&box_corners([r, r, 1.5 * r])).unwrap(), Quat::from_rotation_y(0.5)),
        (Shape::cylinder(1.2 * r, r), Quat::IDENTITY),
    ]
}

/// Two floors without friction that meet at x = 0, and are then tilted by `slope`.
struct Crossing {
    size: f32,
    slope: Quat,
    /// How much higher the second is.
    step: f32,
    /// How far from the floors' middle line the sliders start, in `size`s.
    aside: f32,
    velocity: Vec3,
}

impl Crossing {
    /// Sends every slider over each kind of floor, to the same kind and to the next. Each pair of
    /// floors has a group of its own.
    fn start(&self, world: &mut World) -> Vec<BodyHandle> {
        let (&Self { size, slope, step, aside, velocity }, floors) = (self, floors(self.size));
        let mut sent = Vec::new();
        for index in 0..10 {
            let kinds = [index % 5, (index + index / 5) % 5];
            for (kind, [x, y]) in kinds.into_iter().zip([[-2.0 * size, 0.0], [2.0 * size, step]]) {
                let (shape, top) = floors[kind].clone();
                let floor = Body::fixed(shape).at(slope * Vec3::new(x, y - top, 0.0));
                world.add(floor.rotation(slope).friction(0.0).group(2 << index)).unwrap();
            }
            for (shape, turn) in sliders(0.25 * size) {
                let body = Body::dynamic(shape).at(slope * Vec3::new(-0.6, 0.25, aside) * size);
                let body = body.rotation(slope * turn).velocity(slope * velocity).friction(0.0);
                sent.push(world.add(body.group(1).mask(2 << index)).unwrap());
            }
        }
        sent
    }
}

fn flush_floors_are_one(backend: Backend) {
    // The second overhangs the floors' side, and so crosses at their corners.
    for (size, angle, aside, speed, seconds) in [
        (1.0, 0.0f32, 0.1f32, 20.0, 0.1f32),
        (1.0, 0.0, -1.95, 3.0, 0.4),
        (0.1, 0.2, 0.1, 0.4, 0.2),
    ] {
        let mut world = world_with(backend, |_| {});
        let (slope, velocity) =
            (Quat::from_rotation_z(-angle), Vec3::new(speed, 0.0, aside.max(0.0) * speed));
        let sliders = Crossing { size, slope, step: 0.0, aside, velocity }.start(&mut world);
        world.run(seconds.into());
        let expected = slope * (velocity + Vec3::X * G * angle.sin() * seconds);
        for (index, &slider) in sliders.iter().enumerate() {
            let (place, velocity) = (slope.inverse() * world.place(slider), world.velocity(slider));
            assert!(
                place.x > 0.5 * size && (place.y / size - 0.25).abs() < 1e-3,
                "{index}: {place}"
            );
            assert!(
                velocity.distance(expected) < 2e-3 * speed,
                "{index}: {velocity} for {expected}"
            );
        }
    }
}

/// To lift itself onto the step, a slider would need 1.4 m/s.
fn a_step_between_floors_stops_a_slider(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let crossing =
        Crossing { size: 1.0, slope: Quat::IDENTITY, step: 0.1, aside: 0.1, velocity: Vec3::X };
    let sliders = crossing.start(&mut world);
    world.run(0.8);
    sliders.into_iter().for_each(|slider| assert_below(world.place(slider).x, -0.15));
}

/// With so few substeps, the tile's middle is below the floor after the blow.
fn a_blow_does_not_drive_a_tile_through_a_mesh(backend: Backend) {
    let mut world = world_with(backend, |settings| settings.substeps = Some(4));
    world.add(Body::fixed(sheet(17, 1.0, |_, _| 0.0))).unwrap();
    let mut tiles = Vec::new();
    for index in 0..24u8 {
        let (half, thick) = (0.1 + 0.01 * f32::from(index), 0.001);
        let at = Vec3::new(f32::from(index % 6), 0.0, f32::from(index / 6)) * 2.13 - 6.0;
        let tile = Body::dynamic(Shape::cuboid(half, thick, half)).at(at.with_y(thick));
        tiles.push(world.add(tile).unwrap());
        let above = Vec3::new(at.x + 0.3 * half, 0.3 + 0.007 * f32::from(index), at.z);
        let load = Body::dynamic(Shape::cuboid(0.2, 0.2, 0.2)).mass(500.0).at(above);
        world.add(load.velocity([0.0, -7.0, 0.0])).unwrap();
    }
    world.run(0.5);
    for tile in tiles {
        assert!(world.place(tile).y > 0.0005, "{}", world.place(tile));
    }
}

#[test]
fn a_body_that_is_put_under_a_mesh_is_not_pulled_back() {
    let mut world = world_with(Backend::Cpu, |_| {});
    world.add(Body::fixed(sheet(3, 2.0, |_, _| 0.0))).unwrap();
    let ball = world.add(Body::dynamic(Shape::sphere(0.1)).at([0.3, 0.1, 0.4])).unwrap();
    world.run(0.1);
    world.edit(ball, Edit::Position([0.3, -0.11, 0.4])).unwrap();
    world.run(0.5);
    assert_near(world.velocity(ball).y, -0.5 * G, 0.01);
}

/// The ridge of a roof is a real edge, although another body goes on from it.
#[test]
fn a_ball_is_carried_by_the_ridge_between_two_hulls() {
    let mut world = world_with(Backend::Cpu, |_| {});
    for side in [-2.0, 2.0] {
        let outline = [[0.0, 0.0], [0.0, -1.0], [side, -1.0]];
        let corners = outline.map(|[x, y]| [[x, y, -1.0], [x, y, 1.0]]);
        world.add(Body::fixed(Shape::hull(corners.as_flattened()).unwrap())).unwrap();
    }
    let ball = world.add(Body::dynamic(Shape::sphere(0.5)).at([0.0, 0.5, 0.0])).unwrap();
    world.run(0.3);
    assert_near(world.place(ball).length(), 0.5, 1e-3);
}
