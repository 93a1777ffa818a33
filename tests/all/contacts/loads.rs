//! The load of each body, which shows force chains.

use rockfall::{Backend, Body, BodyHandle, Shape, World};

use crate::support::*;

on_every_backend!(
    a_column_s_loads_count_the_cubes_awake_or_asleep,
    a_load_follows_the_chain_and_not_the_number_of_supports,
);

fn load(world: &World, body: BodyHandle) -> f32 {
    world.body(body).unwrap().load().unwrap()
}

fn a_column_s_loads_count_the_cubes_awake_or_asleep(backend: Backend) {
    let mut world = world_with(backend, |settings| settings.sleep = true);
    let ground = world.add(floor()).unwrap();
    let cubes = column(&mut world, 0.0, 5);
    for (seconds, is_asleep) in [(0.3, false), (1.5, true)] {
        world.run(seconds);
        assert_eq!(world.body(cubes[0]).unwrap().is_asleep(), is_asleep);
        for (count, &cube) in (1..).zip(cubes.iter().rev()) {
            assert_near(load(&world, cube), count as f32 * G, 0.01 * count as f32 * G);
        }
        assert_near(load(&world, ground), 5.0 * G, 0.05 * G);
    }
    world.remove(cubes[4]).unwrap();
    let loads = world.loads().unwrap();
    assert_eq!((loads[cubes[4].slot()], loads[cubes[0].slot()]), (0.0, load(&world, cubes[0])));
}

fn a_load_follows_the_chain_and_not_the_number_of_supports(backend: Backend) {
    let mut world = floored(backend);
    let piers = world.add_all([-1.0, 1.0].map(|x| cube([x, 0.5, 0.0]).mass(1.0))).unwrap();
    let beam = Body::dynamic(Shape::cuboid(2.0, 0.25, 0.5)).at([0.0, 1.25, 0.0]);
    let beam = world.add(beam.mass(10.0)).unwrap();
    let sheltered = Body::dynamic(Shape::sphere(0.25)).at([0.0, 0.25, 0.0]);
    let sheltered = world.add(sheltered.mass(1.0)).unwrap();
    let falling = world.add(ball([5.0, 50.0, 0.0])).unwrap();
    world.run(0.5);
    for (body, kilograms) in [(beam, 10.0), (piers[0], 6.0), (piers[1], 6.0), (sheltered, 1.0)] {
        assert_near(load(&world, body), kilograms * G, 0.02 * kilograms * G);
    }
    assert_eq!(load(&world, falling), 0.0);
}
