//! Cohesive bodies hold each other up to a pull-off force, and rub as if that pressed them.

use std::f32::consts::FRAC_PI_4;

use glam::Vec3;
use rockfall::scene::{Reference, Scene, Simulation};
use rockfall::{Backend, Body, BodyHandle, Settings, Shape, World};

use crate::scene::kit::assert_refused;
use crate::support::*;

on_every_backend!(
    a_grain_hangs_below_its_pull_off_force_and_falls_above_it,
    a_chain_holds_as_many_grains_as_its_top_bridge_bears,
    a_block_sticks_to_a_wall_by_the_friction_of_its_cohesion,
    a_bridge_takes_its_force_times_its_length_from_a_parting_pair,
    a_hanging_grain_sleeps_resumes_and_falls_when_it_dries,
    a_whirling_pair_holds_until_it_needs_more_than_its_bridge_has,
    a_spinning_clump_keeps_its_energy_and_its_shape,
);

/// The cohesion at which grains of this width part under `force`.
fn cohesion_for(force: f32, width: f32) -> f32 {
    force / (FRAC_PI_4 * width * width)
}

/// A thin one, whose underside is at y = 0.
fn ceiling(width: f32) -> Body {
    let shape = Shape::cuboid(40.0 * width, 0.25 * width, 40.0 * width);
    Body::fixed(shape).at([0.0, 0.25 * width, 0.0]).cohesion(1e12)
}

/// Hangs balls of 1 kg under the ceiling at `x`, which part under so many times their weight.
fn chain(world: &mut World, x: f32, count: u32, weights: f32) -> Vec<BodyHandle> {
    let wet = |level| ball([x, -0.5 - level as f32, 0.0]).cohesion(cohesion_for(weights * G, 1.0));
    world.add_all((0..count).map(|level| wet(level).mass(1.0))).unwrap()
}

fn a_grain_hangs_below_its_pull_off_force_and_falls_above_it(backend: Backend) {
    for width in [0.001f32, 100.0] {
        let mut world = world_with(backend, |it| it.dt = f64::from(width.sqrt().min(1.0)) / 60.0);
        world.add(ceiling(width)).unwrap();
        let (half, mass) = (0.5 * width, 1000.0 * width.powi(3));
        let shapes = [Shape::sphere(half), Shape::cuboid(half, half, half)];
        let pairs = [0, 1].map(|kind| {
            [0.97, 1.03].map(|weights: f32| {
                let grain = Body::dynamic(shapes[kind].clone()).mass(mass);
                let at = [100.0 * (weights - 1.0) * width, -half, 3.0 * kind as f32 * width];
                world.add(grain.at(at).cohesion(cohesion_for(weights * mass * G, width))).unwrap()
            })
        });
        world.run(f64::from(width.sqrt()));
        for [falls, hangs] in pairs {
            assert_below(world.place(falls).y, -width);
            assert_near(world.place(hangs).y / width, -0.5, 0.01);
            assert_near(world.contact_force(hangs).unwrap()[1] / (mass * G), 1.0, 0.01);
        }
    }
}

fn a_chain_holds_as_many_grains_as_its_top_bridge_bears(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    world.add(ceiling(1.0)).unwrap();
    let (held, long) = (chain(&mut world, 0.0, 8, 8.5), chain(&mut world, 3.0, 9, 8.5));
    world.run(2.0);
    assert_near(world.place(held[7]).y, -7.5, 0.05);
    assert_below(world.place(long[8]).y, -10.0);
    let contacts = world.contacts().unwrap();
    for (below, pair) in (1..8).rev().zip(held.windows(2)) {
        let bridge = contacts.iter().find(|it| pair.iter().all(|end| it.bodies.contains(end)));
        let bridge = bridge.unwrap();
        let pressing = Vec3::from(bridge.force).dot(bridge.normal.into());
        assert_near(pressing / G, -below as f32, 0.05);
    }
}

fn a_block_sticks_to_a_wall_by_the_friction_of_its_cohesion(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let wall = Body::fixed(Shape::cuboid(0.5, 50.0, 50.0)).at([-1.0, 0.0, 0.0]);
    world.add(wall.friction(0.2).cohesion(1e12)).unwrap();
    let [stuck, sliding, dry] = [6.0, 3.0, 0.0].map(|weights: f32| {
        let block = cube([0.0, 0.0, weights]).mass(1.0).friction(0.2);
        world.add(block.cohesion(cohesion_for(weights * G, 1.0))).unwrap()
    });
    world.run(1.0);
    assert_near(world.place(stuck).y, 0.0, 0.01);
    assert_near(world.velocity(sliding).y, -(1.0 - 0.2 * 3.0) * G, 0.05);
    assert_near(world.velocity(dry).y, -G, 0.001);
}

fn a_bridge_takes_its_force_times_its_length_from_a_parting_pair(backend: Backend) {
    let mut world = weightless(backend);
    // Two of 1 kg that part at ±v have v² of energy, and a bridge of 1 N takes 0.04 J.
    let mut pair = |z: f32, gap: f32, speed: f32| {
        [-1.0, 1.0].map(|side: f32| {
            let grain = ball([side * 0.5 * (1.0 + gap), 0.0, z]).velocity([side * speed, 0.0, 0.0]);
            world.add(grain.mass(1.0).cohesion(cohesion_for(1.0, 1.0))).unwrap()
        })
    };
    let (caught, free, still) = (pair(0.0, 0.0, 0.18), pair(3.0, 0.0, 0.3), pair(6.0, 0.01, 0.0));
    world.run(1.0);
    assert_near(world.velocity(caught[1]).x, 0.0, 1e-5);
    assert_near(world.velocity(free[1]).x.powi(2), 0.3 * 0.3 - 0.04, 0.003);
    assert_near(world.velocity(free[0]).x, -world.velocity(free[1]).x, 1e-6);
    // It draws nothing in, and so gives no energy.
    assert_eq!(world.place(still[1]).x, 0.505);
}

fn a_whirling_pair_holds_until_it_needs_more_than_its_bridge_has(backend: Backend) {
    let mut world = weightless(backend);
    // Balls of 1 kg that circle half a metre from their middle need rate² / 2 newtons.
    let mut pair = |y: f32, rate: f32, spin: f32, strength: f32| {
        [-0.5, 0.5].map(|x: f32| {
            let grain = ball([x, y, 0.0]).velocity([0.0, 0.0, -x * rate]).mass(1.0).friction(0.0);
            let cohesion = cohesion_for(strength * 0.5 * rate * rate, 1.0);
            world.add(grain.angular_velocity([0.0, spin, 0.0]).cohesion(cohesion)).unwrap()
        })
    };
    let (rigid, weak, sliding) =
        (pair(0.0, 10.0, 10.0, 1.1), pair(3.0, 10.0, 10.0, 0.9), pair(6.0, 3.0, 0.0, 10.0));
    let before = world.energy();
    world.run(2.0);
    let apart = |[a, b]: [BodyHandle; 2]| world.place(a).distance(world.place(b));
    assert_near(apart(rigid), 1.0, 0.02);
    assert_near(apart(sliding), 1.0, 0.02);
    assert!(apart(weak) > 2.0);
    assert_near(world.velocity(rigid[0]).length(), 5.0, 0.1);
    assert_near(world.velocity(sliding[0]).length(), 1.5, 0.01);
    assert_below((world.energy() / before) as f32, 1.001);
}

fn a_spinning_clump_keeps_its_energy_and_its_shape(backend: Backend) {
    let (mut world, spin) = (weightless(backend), Vec3::new(3.0, 10.0, 5.0));
    let corners = [
        Vec3::ONE,
        Vec3::new(1.0, -1.0, -1.0),
        Vec3::new(-1.0, 1.0, -1.0),
        Vec3::new(-1.0, -1.0, 1.0),
    ];
    let grain =
        |at: Vec3| ball(at.into()).velocity(spin.cross(at)).angular_velocity(spin).cohesion(1e7);
    let grains = world.add_all(corners.map(|it| grain(it / 8f32.sqrt()))).unwrap();
    let before = world.energy();
    world.run(2.0);
    assert_near((world.energy() / before) as f32, 1.0, 0.02);
    for pair in grains.windows(2) {
        assert_near(world.place(pair[0]).distance(world.place(pair[1])), 1.0, 0.01);
    }
}

fn a_hanging_grain_sleeps_resumes_and_falls_when_it_dries(backend: Backend) {
    let mut world = World::new(Settings::default().backend(backend)).unwrap();
    let ceiling = world.add(ceiling(1.0)).unwrap();
    let grains = chain(&mut world, 0.0, 3, 1e6);
    world.run(0.1);
    let mut resumed = World::restore(&world.save().unwrap(), |_| {}).unwrap();
    for world in [&mut world, &mut resumed] {
        world.run(1.5);
        assert!(world.body(grains[2]).unwrap().is_asleep());
        assert_eq!(world.body(grains[2]).unwrap().cohesion(), cohesion_for(1e6 * G, 1.0));
        world.edit_body(ceiling, |body| body.cohesion(0.0)).unwrap();
        world.run(0.5);
        assert_near(world.velocity(grains[2]).y, -0.5 * G, 0.05);
    }
    assert_eq!(world.precise(grains[2]), resumed.precise(grains[2]));
}

#[test]
fn exact_and_a_negative_strength_are_refused_by_name() {
    let scene = r#"{"bodies": [{"shape": {"sphere": 1}, "cohesion": 5}]}"#;
    let open = |text: &str| Scene::from_json(text).and_then(Simulation::new);
    assert_refused(open(&scene.replace('5', "-5")), &["cohesion"]);
    let refused = Reference::new(&Scene::from_json(scene).unwrap());
    assert_refused(refused, &["cohesion", "exact"]);
}

#[test]
fn cohesion_presses_a_rolling_ball_too() {
    for backend in [Backend::Cpu, Backend::GpuResident] {
        let mut world = weightless(backend);
        world.add(floor().cohesion(1e12)).unwrap();
        let rolling =
            ball([0.0, 0.5, 0.0]).velocity([1.0, 0.0, 0.0]).angular_velocity([0.0, 0.0, -2.0]);
        let wet = rolling.mass(1.0).rolling_resistance(0.035).cohesion(cohesion_for(10.0, 1.0));
        let wet = world.add(wet).unwrap();
        world.run(1.0);
        // A torque of 0.35 N m slows 1.4 kg of rolling mass on an arm of 0.5 m.
        assert_near(world.velocity(wet).x, 0.5, 0.01);
    }
}
