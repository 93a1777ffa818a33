//! Known answers for force elements, assembly, and the rarer kinds of friction.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use rockfall::{Backend, Body, Force, Joint, Shape};

use crate::joints::kit::*;
use crate::support::*;

on_every_backend!(
    a_car_sags_on_its_supports_and_brakes,
    a_string_pulls_and_never_pushes,
    a_tensegrity_finds_its_shape,
    a_thruster_turns_with_its_body_and_can_be_switched,
    parts_assemble_on_a_critically_damped_curve,
    friction_differs_by_axis_and_may_be_infinite,
    rolling_resistance_stops_a_ball,
);

/// Schröder's police car.
fn a_car_sags_on_its_supports_and_brakes(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let car = world.add(Body::dynamic(Shape::cuboid(2.3, 0.5, 0.9)).mass(2000.0)).unwrap();
    let mut wheels = Vec::new();
    for (x, damping, drag, load) in
        [(1.95, 2500.0, 1000.0, 4299.0), (-1.521, 3500.0, 500.0, 5511.0)]
    {
        for at in [[x, 0.0, 0.897], [x, 0.0, -0.897]] {
            let support =
                world.add_force(Force::support(car, 50_000.0).damping(damping).anchor(at)).unwrap();
            wheels.push((Vec3::from(at), support, Force::brake(car, drag).anchor(at), load));
        }
    }
    let brakes: Vec<_> =
        wheels.iter().map(|wheel| world.add_force(wheel.2.clone()).unwrap()).collect();
    world.run(3.0);
    for &(at, support, _, load) in &wheels {
        assert_near(world.force_reaction(support).unwrap().force[1], load, 0.01 * load);
        assert_near((world.place(car) + world.turn(car) * at).y, -load / 50_000.0, 0.001);
    }
    world.edit(car, rockfall::Edit::Velocity([20.0, 0.0, 0.0])).unwrap();
    world.run(1.0);
    let speed = 20.0 * (-1.5f32).exp();
    assert_near(world.velocity(car).x, speed, 0.02 * speed);
    brakes.into_iter().for_each(|brake| world.remove_force(brake).unwrap());
    world.run(0.2);
    assert_near(world.velocity(car).x, speed, 0.02 * speed);
}

fn a_string_pulls_and_never_pushes(backend: Backend) {
    let mut world = weightless(backend);
    let [sprung, strung] = [false, true].map(|string| {
        let body = world.add(wheel().at([3.0, 0.0, 0.0])).unwrap();
        let spring =
            Force::spring(None, body, 16.0).anchors(Vec3::ZERO, [3.0, 0.0, 0.0]).rest_length(2.0);
        world.add_force(spring.tension_only(string)).unwrap();
        body
    });
    world.run(f64::from(spring_period(1.0, 16.0)) / 2.0);
    assert_near(world.place(sprung).x, 1.0, 0.005);
    assert_near(world.velocity(strung).x, -4.0, 0.01);
}

/// Schröder's five sticks, whose settled lengths were found by a fine integration.
fn a_tensegrity_finds_its_shape(backend: Backend) {
    let mut world =
        world_with(backend, |settings| (settings.gravity, settings.dt) = ([0.0; 3], 1.0 / 30.0));
    let places = [
        [6.0, -15.0, 10.0],
        [0.0, -12.0, 10.0],
        [-1.0, -17.0, 10.0],
        [0.0, -18.0, 10.0],
        [4.0, -18.0, 10.0],
    ];
    let stick = |at| {
        let stick = Body::dynamic(Shape::cuboid(5.0, 0.5, 0.25))
            .at(at)
            .rotation(Quat::from_rotation_y(FRAC_PI_2));
        stick.mass(1.0).linear_damping(2.0).angular_damping(2.0).mask(0)
    };
    let sticks = world.add_all(places.map(stick)).unwrap();
    let ends = [
        (1, [-4.0, -0.5], [-4.0, -0.5], 4.4905),
        (4, [-4.0, 0.5], [4.0, -0.5], 4.7566),
        (1, [4.0, 0.5], [4.0, 0.5], 4.4905),
    ];
    let strings: Vec<_> = (0..5)
        .flat_map(|at| {
            ends.map(|(on, a, b, length)| ([(sticks[at], a), (sticks[(at + on) % 5], b)], length))
        })
        .collect();
    let point = |world: &rockfall::World, (body, [x, y]): (_, [f32; 2])| {
        world.place(body) + world.turn(body) * Vec3::new(x, y, 0.0)
    };
    for &([a, b], _) in &strings {
        let string = Force::spring(a.0, b.0, 20.0).anchors(point(&world, a), point(&world, b));
        world.add_force(string.rest_length(4.0).tension_only(true)).unwrap();
    }
    world.run(12.0);
    for ([a, b], length) in strings {
        assert_near(point(&world, a).distance(point(&world, b)), length, 0.01);
    }
    let centre = sticks.iter().map(|&stick| world.place(stick)).sum::<Vec3>() / 5.0;
    assert_below(centre.distance(Vec3::new(1.8, -16.0, 10.0)), 0.001);
}

fn a_thruster_turns_with_its_body_and_can_be_switched(backend: Backend) {
    let mut world = weightless(backend);
    let spinner = world.add(wheel().angular_velocity([0.0, 0.0, std::f32::consts::PI])).unwrap();
    let thruster = world.add_force(Force::thruster(spinner, [3.0, 0.0, 0.0])).unwrap();
    let offset = world.add(wheel()).unwrap();
    world
        .add_force(
            Force::thruster(offset, [2.0, 0.0, 0.0])
                .anchor([0.0, -0.5, 0.0])
                .torque([0.0, 0.0, 0.5]),
        )
        .unwrap();
    world.run(1.0);
    let expected = Vec3::Y * 6.0 / std::f32::consts::PI;
    assert_below(world.velocity(spinner).distance(expected), 0.005);
    assert_near(world.spin(offset).z, 1.5, 1e-3);
    world.edit_force(thruster, |it| it.enabled(false)).unwrap();
    world.run(0.25);
    assert_below(world.velocity(spinner).distance(expected), 0.005);
    world.edit_force(thruster, |it| it.enabled(true).thrust([0.0, 0.0, 4.0])).unwrap();
    world.run(0.25);
    assert_near(world.velocity(spinner).z, 1.0, 1e-3);
}

fn parts_assemble_on_a_critically_damped_curve(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let (time, away) = (0.25, Vec3::new(3.0, -4.0, 0.0));
    let [pinned, tied] = [(); 2].map(|()| world.add(wheel().mass(50.0).at(away)).unwrap());
    let welded = world.add(wheel().at(away).rotation(Quat::from_rotation_x(2.0))).unwrap();
    // The gap is no lever on the first body.
    let first = world.add(wheel().at(away)).unwrap();
    let frame = rockfall::Frame::default();
    for joint in [
        Joint::ball(None, pinned).anchors(Vec3::ZERO, away),
        Joint::ball(first, None).anchors(away, Vec3::ZERO),
        Joint::distance(None, tied).anchors(away + Vec3::Y * 6.0, away).length(1.0),
        Joint::fixed(None, welded).frames(frame, frame),
    ] {
        world.add_joint(joint.assembly_time(time)).unwrap();
    }
    for _ in 0..120 {
        world.step().unwrap();
        let elapsed = world.time() as f32 / time;
        let left = (1.0 + elapsed) * (-elapsed).exp();
        world.joints().for_each(|joint| assert_near(joint.gap() / 5.0, left, 0.002));
        assert_near(world.turn(welded).to_scaled_axis().x / 2.0, left, 0.002);
        assert_below(world.spin(first).length(), 0.01);
    }
}

fn friction_differs_by_axis_and_may_be_infinite(backend: Backend) {
    let mut world = world_with(backend, |settings| settings.gravity = [8.0, -G, 8.0]);
    world.add(floor().friction(1.0)).unwrap();
    let slab = |z: f32| Body::dynamic(Shape::cuboid(0.5, 0.05, 0.5)).at([0.0, 0.05, z]);
    let skate = slab(0.0).rotation(Quat::from_rotation_y(FRAC_PI_2));
    let skate = world.add(skate.friction(0.04).friction_along(Vec3::X, f32::INFINITY)).unwrap();
    let stuck = world.add(slab(5.0).friction(f32::INFINITY)).unwrap();
    let ribbed = world.add(slab(10.0).friction(0.25).friction_along(Vec3::X, 0.01)).unwrap();
    world.run(1.0);
    assert_below(world.velocity(skate).distance(Vec3::X * (8.0 - 0.2 * G)), 0.03);
    assert_below(world.velocity(stuck).length(), 0.001);
    assert_below(
        world.velocity(ribbed).distance(Vec3::new(8.0 - 0.1 * G, 0.0, 8.0 - 0.5 * G)),
        0.03,
    );
}

fn rolling_resistance_stops_a_ball(backend: Backend) {
    let mut world = floored(backend);
    let rolling =
        |z: f32| ball([0.0, 0.5, z]).velocity([1.0, 0.0, 0.0]).angular_velocity([0.0, 0.0, -2.0]);
    let [free, slowed] =
        [rolling(0.0), rolling(3.0).rolling_resistance(0.05)].map(|body| world.add(body).unwrap());
    world.run(1.0);
    assert_near(world.velocity(free).x, 1.0, 0.001);
    assert_near(world.velocity(slowed).x, 1.0 - 5.0 / 7.0 * 0.1 * G, 0.005);
    world.run(0.6);
    assert_below(world.velocity(slowed).length() + world.spin(slowed).length(), 0.001);
}
