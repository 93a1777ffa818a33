//! Known answers for contacts that turn, roll, twist or are squeezed.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use rockfall::{Backend, Body, BodyHandle, Shape, World};

use crate::support::*;

on_every_backend!(
    riders_keep_their_places_on_what_turns,
    weighted_bodies_keep_their_swing,
    a_tin_and_a_leaning_hoop_roll_on,
    a_spinning_tile_slides_as_coulomb_says,
    a_press_pushes_beads_aside,
);

/// A body whose y axis lies along z.
fn lying(shape: Shape) -> Body {
    Body::dynamic(shape).rotation(Quat::from_rotation_x(FRAC_PI_2))
}

/// Where `rider` is as `carrier` sees it.
fn seat(world: &World, [carrier, rider]: [BodyHandle; 2]) -> Vec3 {
    world.turn(carrier).inverse() * (world.place(rider) - world.place(carrier))
}

fn riders_keep_their_places_on_what_turns(backend: Backend) {
    // With no gravity, only the turn holds each rider to the wall.
    let mut world = weightless(backend);
    let wall = |x| rockfall::Part::new(Shape::cuboid(0.1, 0.7, 0.4)).at([x, 0.0, 0.0]);
    let walls = Shape::compound([wall(-1.1), wall(1.1)]).unwrap();
    let carriers = [
        (Body::kinematic(walls.clone()), Vec3::new(0.0, 0.0, 20.0)),
        (Body::dynamic(walls.clone()), Vec3::new(0.0, 0.0, 4.0)),
        (Body::dynamic(walls), Vec3::new(1.0, 0.0, 8.0)),
    ];
    let (mut pairs, arm) = (Vec::new(), Vec3::X * 0.85);
    for (index, (carrier, spin)) in carriers.into_iter().enumerate() {
        let middle = Vec3::Z * 10.0 * index as f32;
        let rider = Body::dynamic(Shape::cuboid(0.15, 0.15, 0.15)).velocity(spin.cross(arm));
        let both = [carrier.at(middle), rider.at(middle + arm)];
        pairs.push(both.map(|it| world.add(it.angular_velocity(spin).friction(1.0)).unwrap()));
    }
    world.run(1.5);
    pairs.into_iter().for_each(|pair| assert_below(seat(&world, pair).distance(arm), 0.005));

    let mut world = world_with(backend, |_| {});
    let (spin, arm) = (Vec3::Y * 2.0, Vec3::new(0.6, 0.2, 0.0));
    let rider = Body::dynamic(Shape::cuboid(0.1, 0.1, 0.1)).at(arm).velocity(spin.cross(arm));
    let pair = [Body::kinematic(Shape::cuboid(1.0, 0.1, 1.0)), rider]
        .map(|it| world.add(it.angular_velocity(spin)).unwrap());
    world.run(3.0);
    assert_below(seat(&world, pair).distance(arm), 0.0005);
}

fn weighted_bodies_keep_their_swing(backend: Backend) {
    let (mut world, radius, tilt) = (floored(backend), 0.2, 0.1);
    let shapes = [Shape::sphere(radius), Shape::capsule(radius, 0.2), Shape::cylinder(radius, 0.2)];
    let turn = Quat::from_rotation_z(tilt) * Quat::from_rotation_x(FRAC_PI_2);
    let toys = shapes.into_iter().zip([0.0, 2.0, 4.0]).map(|(shape, x)| {
        Body::dynamic(shape).at([x, radius, 0.0]).rotation(turn).center_of_mass([0.0, 0.0, 0.1])
    });
    let toys = world.add_all(toys).unwrap();
    world.run(3.0);
    let mut swings = [0f32; 3];
    for _ in 0..60 {
        world.step().unwrap();
        for (swing, &toy) in swings.iter_mut().zip(&toys) {
            *swing = swing.max((world.turn(toy) * Vec3::Z).x.asin().abs());
        }
    }
    swings.into_iter().for_each(|swing| assert_near(swing, tilt, 0.02 * tilt));
}

fn a_tin_and_a_leaning_hoop_roll_on(backend: Backend) {
    let (mut world, speed) = (floored(backend), 12.0);
    let tin = lying(Shape::cylinder(0.04, 0.07)).at([-20.0, 0.04, 20.0]);
    let tin = tin.angular_velocity([0.0, 0.3, -speed / 0.04]);
    let (radius, half, lean) = (0.25, 0.025, 0.1f32);
    let turn = Quat::from_rotation_x(FRAC_PI_2 + lean);
    let hoop = Body::dynamic(Shape::cylinder(radius, half))
        .at([-20.0, radius * lean.cos() + half * lean.sin(), 0.0])
        .rotation(turn)
        .angular_velocity(turn * Vec3::Y * (-speed / radius));
    let [tin, hoop] = [tin, hoop].map(|it| world.add(it.velocity([speed, 0.0, 0.0])).unwrap());
    for _ in 0..180 {
        world.step().unwrap();
        assert_near(world.place(tin).y, 0.04, 0.0004);
        assert_near((world.turn(hoop) * Vec3::Y).y, -lean.sin(), 0.01);
    }
    for body in [tin, hoop] {
        assert_near(world.velocity(body).length(), speed, 0.002 * speed);
    }
}

/// How far a square with this `side` slides, by Coulomb's law at each point of its face.
fn coulomb_slide(side: f32, friction: f32, mut speed: f32, mut spin: f32) -> f32 {
    let (dt, mut angle, mut distance) = (1e-3, 0.0, 0.0);
    while speed > friction * G * dt {
        let (mut force, mut torque) = (0.0, 0.0);
        for point in grid(16, side / 16.0, 0.0) {
            let arm = Quat::from_rotation_y(angle) * Vec3::from(point);
            let drag = (Vec3::X * speed + Vec3::Y.cross(arm) * spin).normalize_or_zero();
            (force, torque) = (force + drag.x, torque + arm.cross(drag).y);
        }
        let each = friction * G * dt / 256.0;
        (speed, spin) = (speed - each * force, spin - each * torque * 6.0 / (side * side));
        (angle, distance) = (angle + spin * dt, distance + speed * dt);
    }
    distance
}

fn a_spinning_tile_slides_as_coulomb_says(backend: Backend) {
    let mut world = floored(backend);
    let tiles = [3.0, 10.0, 25.0].map(|spin| {
        let tile = Body::dynamic(Shape::cuboid(0.4, 0.05, 0.4)).at([0.0, 0.05, spin]);
        (
            world.add(tile.velocity([3.0, 0.0, 0.0]).angular_velocity([0.0, spin, 0.0])).unwrap(),
            spin,
        )
    });
    world.run(2.0);
    for (tile, spin) in tiles {
        let distance = coulomb_slide(0.8, 0.6, 3.0, spin);
        assert_near(world.place(tile).x, distance, 0.08 * distance);
    }
}

fn a_press_pushes_beads_aside(backend: Backend) {
    let (mut world, speed) = (floored(backend), 1.5);
    let press = Body::kinematic(Shape::cuboid(0.06, 0.5, 1.0)).at([0.0, 1.0, 0.0]);
    world.add(press.velocity([0.0, -speed, 0.0])).unwrap();
    // Each column is all but straight, so in the rigid limit it would buckle at 50 times that speed.
    let beads = (0..6u8).map(|index| {
        let (column, level) = (f32::from(index / 2), f32::from(index % 2));
        let at = [0.001 * (column + 1.0) * level, 0.1 + 0.2 * level, 0.3 * (column - 1.0)];
        Body::dynamic(Shape::sphere(0.1)).at(at)
    });
    let beads = world.add_all(beads).unwrap();
    for _ in 0..19 {
        world.step().unwrap();
        assert_below(world.top_speed(), 4.0 * speed);
    }
    beads.into_iter().for_each(|bead| assert!(world.place(bead).x.abs() > 0.12));
}
