//! Sleep, and everything that must end it.

use glam::{Quat, Vec3};
use rockfall::{Backend, Body, BodyHandle, Edit, Joint, Shape, World};

use crate::support::*;

#[test]
fn touching_bodies_that_drift_together_stay_awake() {
    let mut world = world_with(Backend::Cpu, |it| (it.sleep, it.gravity) = (true, [0.0; 3]));
    let pair =
        world.add_all([0.0, 1.0].map(|x| cube([x, 0.0, 0.0]).velocity([0.0, 0.01, 0.0]))).unwrap();
    world.run(2.0);
    assert_near(world.place(pair[0]).y, 0.02, 1e-4);
}

on_every_backend!(
    islands_sleep_and_wake_one_by_one,
    sleepers_wake_when_their_support_goes_or_moves,
    sleepers_wake_when_something_is_put_on_them,
    sleepers_wake_when_gravity_changes,
    a_moving_slab_keeps_its_load_awake,
    a_slow_drifter_never_sleeps,
    a_gentle_slope_keeps_bodies_awake,
    a_long_pendulum_swings_on,
    a_pole_topples_from_any_lean,
    a_swaying_tower_sleeps,
);

/// A sleeping column of three on a pedestal 2 m high, and another on the floor.
fn sleepers(backend: Backend) -> (World, BodyHandle, Vec<BodyHandle>) {
    let mut world = world_with(backend, |settings| settings.sleep = true);
    world.add(floor()).unwrap();
    let pedestal =
        world.add(Body::fixed(Shape::cuboid(1.0, 1.0, 1.0)).at([0.0, 1.0, 0.0])).unwrap();
    let cubes = world.add_all([2.5, 3.5, 4.5].map(|y| cube([0.0, y, 0.0]))).unwrap();
    column(&mut world, 10.0, 3);
    world.run(2.0);
    assert_eq!(world.counts().awake, 0);
    (world, pedestal, cubes)
}

fn islands_sleep_and_wake_one_by_one(backend: Backend) {
    let (mut world, _, cubes) = sleepers(backend);
    let hash = world.hash();
    world.run(0.5);
    assert_eq!((world.hash(), world.counts().islands), (hash, 0));
    if backend == Backend::Gpu {
        assert!(
            world.stats().gpu.as_ref().is_some_and(|gpu| gpu.dispatches == 0 && gpu.waits == 0)
        );
    }

    let before = world.place(cubes[2]);
    world.edit(cubes[0], Edit::Wake).unwrap();
    world.step().unwrap();
    assert_eq!(world.counts().awake, 3);
    assert_below(world.place(cubes[2]).distance(before), 1e-5);
    world.run(1.0);
    assert!(world.body(cubes[2]).unwrap().is_asleep());
}

fn sleepers_wake_when_their_support_goes_or_moves(backend: Backend) {
    for removed in [true, false] {
        let (mut world, pedestal, cubes) = sleepers(backend);
        let edited = if removed {
            world.remove(pedestal)
        } else {
            world.edit(pedestal, Edit::Position([0.0, 1.0, 5.0]))
        };
        edited.unwrap();
        world.run(0.4);
        assert_near(4.5 - world.place(cubes[2]).y, G * 0.08, 0.02);
        assert_eq!(world.counts().awake, 3);
    }
}

fn sleepers_wake_when_something_is_put_on_them(backend: Backend) {
    let thrown = ball([-3.0, 4.6, 0.0]).velocity([15.0, 0.0, 0.0]);
    let wedged = Body::fixed(Shape::sphere(0.5)).at([-0.7, 4.5, 0.0]);
    let driven = Body::kinematic(Shape::sphere(0.5)).at([-1.5, 4.5, 0.0]).velocity([2.0, 0.0, 0.0]);
    for intruder in [thrown, wedged, driven] {
        let (mut world, _, cubes) = sleepers(backend);
        world.add(intruder).unwrap();
        world.run(0.5);
        assert!(world.place(cubes[2]).x > 0.2, "{}", world.place(cubes[2]));
    }
}

fn sleepers_wake_when_gravity_changes(backend: Backend) {
    let (mut world, _, cubes) = sleepers(backend);
    world.set_gravity([0.0, G, 0.0]).unwrap();
    world.run(0.5);
    assert_near(world.velocity(cubes[2]).y, 0.5 * G, 0.05);
}

fn a_moving_slab_keeps_its_load_awake(backend: Backend) {
    let mut world = world_with(backend, |settings| settings.sleep = true);
    let belt = world
        .add(Body::kinematic(Shape::cuboid(20.0, 1.0, 2.0)).at([0.0, -1.0, 0.0]).friction(0.5))
        .unwrap();
    let load = world.add(cube([0.0, 0.5, 0.0]).friction(0.5)).unwrap();
    world.run(1.0);
    assert!(world.body(load).unwrap().is_asleep());
    world.edit(belt, Edit::Velocity([1.0, 0.0, 0.0])).unwrap();
    world.run(3.0);
    assert_near(world.place(belt).x, 3.0, 1e-5);
    assert_near(3.0 - world.place(load).x, 1.0 / G, 0.01);

    // Far slower than the speed below which a body rests.
    world.edit(belt, Edit::Velocity([0.0, -0.005, 0.0])).unwrap();
    world.run(4.0);
    assert_near(world.place(load).y, 0.48, 0.002);
}

fn a_slow_drifter_never_sleeps(backend: Backend) {
    let mut world =
        world_with(backend, |settings| (settings.sleep, settings.gravity) = (true, [0.0; 3]));
    let drifter = world.add(ball([0.0; 3]).velocity([0.001, 0.0, 0.0])).unwrap();
    world.run(2.0);
    assert_below(world.place(drifter).distance(Vec3::X * 0.002), 1e-7);
}

/// On 0.05°, one ball starts from rest, one comes to the top of its run, and a block slides.
fn a_gentle_slope_keeps_bodies_awake(backend: Backend) {
    let pull = G * 0.05f32.to_radians();
    let mut world = world_with(backend, |it| (it.sleep, it.gravity) = (true, [pull, -G, 0.0]));
    world.add(floor()).unwrap();
    let rolling = 5.0 / 7.0 * pull;
    let mut expected = Vec::new();
    for (x, r) in [(0.0, 0.1), (40.0, 10.0)] {
        let ball = |z: f32| Body::dynamic(Shape::sphere(r)).at([x, r, z]);
        let uphill = ball(30.0).velocity([-rolling, 0.0, 0.0]);
        let block = Body::dynamic(Shape::cuboid(r, r, r)).at([x, r, 60.0]).friction(0.0);
        let bodies = [ball(0.0), uphill.angular_velocity([0.0, 0.0, rolling / r]), block];
        let speeds = [2.0 * rolling, rolling, 2.0 * pull];
        expected.extend(world.add_all(bodies).unwrap().into_iter().zip(speeds));
    }
    world.run(2.0);
    for (body, speed) in expected {
        assert_near(world.velocity(body).x, speed, 0.05 * speed);
    }
}

fn a_long_pendulum_swings_on(backend: Backend) {
    let mut world = world_with(backend, |settings| settings.sleep = true);
    let (length, swing) = (8.0, 0.005);
    let bob = world.add(ball([swing, -length, 0.0])).unwrap();
    world.add_joint(Joint::ball(None, bob).anchor([0.0; 3])).unwrap();
    world.run(std::f64::consts::PI * f64::from(length / G).sqrt());
    assert_near(world.place(bob).x, -swing, 0.02 * swing);
}

/// Its lean grows as cosh λt, with λ² = m g l / I about the foot.
fn a_pole_topples_from_any_lean(backend: Backend) {
    let mut world = world_with(backend, |settings| settings.sleep = true);
    let (lean, half, thick) = (2e-5, 4.0, 0.1);
    let turn = Quat::from_rotation_z(-lean);
    let pole = Body::dynamic(Shape::cuboid(thick, half, thick)).rotation(turn);
    let pole = world.add(pole.at(turn * Vec3::Y * half)).unwrap();
    world.add_joint(Joint::ball(None, pole).anchor([0.0; 3])).unwrap();
    world.run(3.0);
    let rate = (3.0 * G * half / (4.0 * half * half + thick * thick)).sqrt();
    let expected = half * lean * (3.0 * rate).cosh();
    assert_near(world.place(pole).x, expected, 0.05 * expected);
}

/// Its top moves faster than the balls on the slope, but its blocks do not move on each other.
fn a_swaying_tower_sleeps(backend: Backend) {
    let mut world = world_with(backend, |settings| settings.sleep = true);
    world.add(floor()).unwrap();
    let top = *column(&mut world, 0.0, 10).last().unwrap();
    world.run(0.3);
    world.edit(top, Edit::Velocity([0.02, 0.0, 0.0])).unwrap();
    world.run(2.5);
    assert_eq!(world.counts().awake, 0);
}
