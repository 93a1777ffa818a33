//! Sleep, and everything that must end it.

use glam::Vec3;
use rockfall::{Backend, Body, BodyHandle, Edit, Shape, World};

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
