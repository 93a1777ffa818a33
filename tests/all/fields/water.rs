//! Buoyancy.

use glam::{Quat, Vec3};
use rockfall::{Backend, Body, Field, Part, Shape};

use crate::support::*;

on_every_backend!(
    every_shape_floats_at_its_draught,
    a_raft_sinks_by_its_load,
    a_shot_is_stopped_as_deep_wherever_in_a_step_it_meets_the_water,
    thin_light_rods_come_to_rest_in_water_and_in_syrup
);

fn every_shape_floats_at_its_draught(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    world.add_field(Field::water(1.0)).unwrap();
    let tilt = Quat::from_rotation_x(1.0);
    let hull = |z: f32| Part::new(Shape::cuboid(1.0, 0.2, 0.2)).at([0.0, 0.0, z]);
    let twin = Shape::compound([hull(-1.0), hull(1.0)]).unwrap();
    // Each has the height at which its origin is to come to rest, and how nearly.
    let floats = [
        (Body::dynamic(Shape::cuboid(1.0, 0.1, 0.4)).density(400.0).rotation(tilt), 0.02, 0.001),
        (Body::dynamic(Shape::cuboid(0.5, 0.005, 0.5)).density(10.0), 0.0049, 0.0001),
        (Body::dynamic(Shape::cuboid(0.005, 0.0005, 0.005)).density(300.0), 0.0002, 0.00002),
        (Body::dynamic(Shape::sphere(0.4)).density(1000.0 * 5.0 / 32.0), 0.2, 0.002),
        (Body::dynamic(Shape::capsule(0.1, 0.6)).density(500.0).rotation(tilt), 0.0, 0.002),
        (Body::dynamic(Shape::cylinder(0.5, 0.1)).density(750.0).rotation(tilt), -0.05, 0.001),
        (Body::dynamic(Shape::cone(1.0, 0.2)).density(875.0), 0.0, 0.002),
        (Body::dynamic(twin).density(250.0), 0.1, 0.001),
    ];
    let floats = floats.map(|(body, height, within)| {
        (world.add(body.at([0.0, 1.3, 0.0]).mask(0)).unwrap(), height, within)
    });
    world.run(15.0);
    for (body, height, within) in floats {
        assert_near(world.place(body).y - 1.0, height, within);
        assert_below(world.velocity(body).y.abs(), within);
    }
    assert_near((world.turn(floats[0].0) * Vec3::Y).y.abs(), 1.0, 1e-4);
    assert_near((world.turn(floats[4].0) * Vec3::Y).y, 0.0, 0.01);
}

fn a_raft_sinks_by_its_load(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    world.add_field(Field::water(0.0)).unwrap();
    let raft = world.add(Body::dynamic(Shape::cuboid(1.5, 0.1, 1.5)).mass(50.0)).unwrap();
    world.add(cube([0.0, 0.6, 0.0]).mass(850.0)).unwrap();
    world.run(5.0);
    assert_near(world.place(raft).y, 0.0, 0.002);
}

#[test]
fn water_lies_against_gravity_within_its_region_and_carries_what_floats() {
    let mut world = world_with(Backend::Cpu, |settings| settings.gravity = [0.0, 0.0, -G]);
    let tank = [[-5.0, -1.0, 0.0], [50.0, 1.0, 2.0]];
    world.add_field(Field::water(2.0).region(tank).velocity([1.0, 0.0, 0.0])).unwrap();
    let [inside, outside] = [0.0, 3.0].map(|y| {
        world.add(Body::dynamic(Shape::sphere(0.4)).density(156.25).at([0.0, y, 3.0])).unwrap()
    });
    world.run(20.0);
    assert_near(world.place(inside).z, 2.2, 0.005);
    assert_near(world.velocity(inside).x, 1.0, 0.02);
    assert_near(world.velocity(outside).z, -20.0 * G, 0.1);
}

fn thin_light_rods_come_to_rest_in_water_and_in_syrup(backend: Backend) {
    for viscosity in [1e-3, 100.0] {
        let mut world = world_with(backend, |_| {});
        world.add_field(Field::water(0.0).viscosity(viscosity)).unwrap();
        let rods = [(3e-5, 0.002), (6e-4, 0.1), (0.01, 1.0)].map(|(radius, half_height)| {
            let rod = Body::dynamic(Shape::capsule(radius, half_height)).density(20.0).mask(0);
            let rod = rod.rotation(Quat::from_rotation_z(1.0)).velocity([1.0, -3.0, 0.0]);
            (world.add(rod.angular_velocity([1.0, 4.0, -1.0])).unwrap(), radius)
        });
        world.run(4.0);
        for (rod, radius) in rods {
            assert_below(world.spin(rod).length() * radius, 0.05);
            assert_below(world.velocity(rod).y.abs(), 0.1);
        }
    }
}

fn a_shot_is_stopped_as_deep_wherever_in_a_step_it_meets_the_water(backend: Backend) {
    let mut world = weightless(backend);
    world.add_field(Field::water(0.0).viscosity(0.0)).unwrap();
    let shot = Body::dynamic(Shape::sphere(0.005)).density(2000.0).velocity([0.0, -100.0, 0.0]);
    let shots = [0.3, 1.0].map(|y| world.add(shot.clone().at([y, y, 0.0])).unwrap());
    world.step().unwrap();
    // Quadratic drag leaves 1 / (1 + k v t) of the speed, at a depth of ln(1 + k v t) / k.
    let per_metre = 3.0 * 0.47 / (8.0 * 0.005 * 2.0);
    for (shot, height) in shots.into_iter().zip([0.3, 1.0]) {
        let depth = f32::ln_1p(per_metre * (100.0 / 60.0 - height)) / per_metre;
        assert_near(-world.place(shot).y, depth, 0.15 * depth);
    }
}
