//! Fields let bodies sleep, and wake them when they must.

use rockfall::{Backend, Body, BodyHandle, Field, Shape, World};

use crate::support::*;

on_every_backend!(
    steady_fields_let_bodies_sleep_and_a_change_wakes_those_in_reach,
    gusts_keep_only_light_bodies_awake,
);

fn drowsy(backend: Backend) -> World {
    let mut world = world_with(backend, |settings| settings.sleep = true);
    world.add(floor()).unwrap();
    world
}

fn asleep<const N: usize>(world: &World, bodies: [BodyHandle; N]) -> [bool; N] {
    bodies.map(|body| world.body(body).unwrap().is_asleep())
}

fn steady_fields_let_bodies_sleep_and_a_change_wakes_those_in_reach(backend: Backend) {
    let mut world = drowsy(backend);
    world.add_field(Field::air().velocity([5.0, 0.0, 0.0]).mask(1)).unwrap();
    let pond = Field::water(2.0).region([[-2.0, 0.0, -2.0], [2.0, 9.0, 2.0]]);
    let handle = world.add_field(pond.clone()).unwrap();
    let raft = Body::dynamic(Shape::cuboid(1.0, 0.2, 1.0)).density(500.0).group(2);
    let bodies = [raft.at([0.0, 2.1, 0.0]), cube([5.0, 0.5, 0.0])].map(|it| world.add(it).unwrap());
    world.run(5.0);
    assert_eq!(asleep(&world, bodies), [true, true]);
    world.set_field(handle, pond.level(3.0)).unwrap();
    world.run(0.1);
    assert_eq!(asleep(&world, bodies), [false, true]);
    world.run(7.0);
    assert_near(world.place(bodies[0]).y, 3.0, 0.003);
    world.remove_field(handle).unwrap();
    world.run(2.0);
    assert_near(world.place(bodies[0]).y, 0.2, 0.003);
}

fn gusts_keep_only_light_bodies_awake(backend: Backend) {
    let mut world = drowsy(backend);
    world.add_field(Field::turbulence(2.0, 4.0)).unwrap();
    let light = cube([5.0, 0.5, 0.0]).density(3.0).asleep(true);
    let bodies = [cube([0.0, 0.5, 0.0]), light].map(|body| world.add(body).unwrap());
    world.run(2.0);
    assert_eq!(asleep(&world, bodies), [true, false]);
}
