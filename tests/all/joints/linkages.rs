//! Known answers for what each kind of joint leaves free.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI, TAU};

use glam::{Quat, Vec3};
use rockfall::{Axis, Backend, Body, Freedom, Joint, Motor, Shape, World};

use crate::joints::kit::*;
use crate::support::*;

on_every_backend!(
    pendulums_swing_with_their_periods,
    five_links_keep_their_swing,
    a_gyroscope_precesses,
    three_bars_move_as_a_fine_integration_says,
    a_chain_carries_a_thousand_times_its_links,
    each_kind_leaves_only_its_freedoms,
    a_universal_joint_speeds_up_and_slows_down,
    a_duplicate_changes_nothing_and_contradictory_pins_compromise,
    a_four_bar_loop_stays_closed,
    rotors_and_whirled_weights_gain_no_energy,
);

fn pendulums_swing_with_their_periods(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let wide = rods(&mut world, Vec3::ZERO, &[FRAC_PI_2], Joint::hinge)[0];
    // The two modes of a double pendulum, and a small bob on a long arm.
    let squares = [-1.0, 1.0].map(|sign| 3.0 + sign * 6.0 / 7f32.sqrt());
    let [slow, fast] = squares.map(|square| {
        let ratio = (1.5 - 4.0 / 3.0 * square) / (square / 2.0);
        rods(&mut world, Vec3::ZERO, &[0.02, 0.02 * ratio], Joint::hinge)[0]
    });
    let bob = Body::dynamic(Shape::sphere(0.02)).at(Quat::from_rotation_z(0.05) * -Vec3::Y).mask(0);
    let (bob, _) = mount(&mut world, bob, |joint| joint);
    let found =
        periods(&mut world, 3.5, |world| [wide, slow, fast, bob].map(|body| world.place(body).x));
    // 1.854075 is the complete elliptic integral K(sin 45°).
    let [first, second] = squares.map(|square| TAU / (square * G).sqrt());
    let expected = [4.0 * (2.0 / (3.0 * G)).sqrt() * 1.854075, first, second, TAU / G.sqrt()];
    for (found, expected) in found.into_iter().zip(expected) {
        assert_near(found, expected, 0.005 * expected);
    }
}

fn five_links_keep_their_swing(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    rods(&mut world, Vec3::ZERO, &[FRAC_PI_4; 5], Joint::hinge);
    let swing = |world: &World| world.energy() as f32 + 12.5 * G;
    let start = swing(&world);
    for _ in 0..600 {
        world.step().unwrap();
        assert_below(world.max_joint_gap(), 0.005);
    }
    assert_near(swing(&world) / start, 0.96, 0.06);
}

fn a_gyroscope_precesses(backend: Backend) {
    let mut world = world_with(backend, |settings| settings.dt = 0.001);
    let (spin, rate, axial) = (40.0 * PI, FRAC_PI_4, 0.005);
    let arm = rate * axial * spin / G;
    let top = Body::dynamic(Shape::sphere(0.02)).at([arm, 0.0, 0.0]).mass(1.0).inertia([
        axial,
        axial / 2.0,
        axial / 2.0,
    ]);
    let top = world
        .add(top.angular_velocity([spin, rate, 0.0]).velocity([0.0, 0.0, -rate * arm]))
        .unwrap();
    world.add_joint(Joint::ball(None, top).anchor(Vec3::ZERO)).unwrap();
    world.run(0.5);
    let place = world.place(top);
    assert_near((-place.z).atan2(place.x), 0.5 * rate, 0.01 * rate);
    assert_below(place.y.abs() / arm, 0.05);
}

/// Schröder's experiment, whose answer was integrated by RK4.
fn three_bars_move_as_a_fine_integration_says(backend: Backend) {
    let mut world = weightless(backend);
    let bar =
        |x: f32| Body::dynamic(Shape::cuboid(5.0, 0.5, 0.25)).at([x, 0.0, 0.0]).mass(1.0).mask(0);
    let thrown = bar(8.0).velocity([0.0, 0.4, 0.0]).angular_velocity([0.0, 0.0, 0.1]);
    let bars = world.add_all([bar(-8.0), bar(0.0), thrown]).unwrap();
    for (pair, x) in bars.windows(2).zip([-4.0, 4.0]) {
        world.add_joint(axle(pair[0], pair[1]).anchor([x, 0.0, 0.0])).unwrap();
    }
    world.run(1.0);
    assert_near(world.velocity(bars[1]).x, 1.326665e-2, 2.7e-4);
    assert_near(world.velocity(bars[1]).y, 9.19491e-4, 3e-5);
}

fn a_chain_carries_a_thousand_times_its_links(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let links = rods(&mut world, Vec3::ZERO, &[FRAC_PI_2; 10], Joint::ball);
    let load = world.add(ball([10.5, 0.0, 0.0]).mass(1000.0).mask(0)).unwrap();
    world.add_joint(Joint::ball(links[9], load).anchor([10.0, 0.0, 0.0])).unwrap();
    for _ in 0..150 {
        world.step().unwrap();
        assert_below(world.max_joint_gap(), 0.05);
    }
    assert_below(world.place(load).x, -5.0);
}

fn each_kind_leaves_only_its_freedoms(backend: Backend) {
    use Axis::*;
    let mut world = weightless(backend);
    let locked = |joint: Joint, axes: &[Axis]| {
        axes.iter().fold(joint, |joint, &axis| joint.with(axis, Freedom::locked()))
    };
    let kinds: [(&dyn Fn(_, _) -> Joint, &[Axis]); 9] = [
        (&Joint::ball, &[Twist, SwingY, SwingZ]),
        (&Joint::hinge, &[Twist]),
        (&Joint::slider, &[X]),
        (&Joint::universal, &[SwingY, SwingZ]),
        (&Joint::fixed, &[]),
        (&Joint::planar, &[Y, Z, Twist]),
        (&|a, b| Joint::screw(a, b, 2.0), &[X, Twist]),
        (&|a, b| locked(Joint::general(a, b), &[Y, Twist, SwingZ]), &[X, Z, SwingY]),
        (&|a, b| locked(Joint::general(a, b), &[X, SwingY]), &[Y, Z, Twist, SwingZ]),
    ];
    let joints = kinds.map(|(make, free)| {
        let block = |x: f32| Body::dynamic(Shape::cuboid(0.5, 0.3, 0.2)).at([x, 0.0, 0.0]).mask(0);
        let a = world.add(block(0.0).angular_velocity([0.3, -0.5, 0.2])).unwrap();
        let b = world
            .add(block(1.0).velocity([0.7, 0.4, -0.6]).angular_velocity([2.0, 0.8, -0.9]))
            .unwrap();
        (world.add_joint(make(a, b).anchor([0.5, 0.1, 0.0]).axis([2.0, 1.0, 0.5])).unwrap(), free)
    });
    world.run(0.1);
    let energy = world.energy();
    world.run(0.5);
    assert_near((world.energy() / energy) as f32, 1.0, 0.005);
    for (joint, free) in joints {
        let joint = world.joint(joint).unwrap();
        assert_below(joint.gap(), 0.001);
        for axis in [X, Y, Z, Twist, SwingY, SwingZ] {
            let value = joint.coordinate_on(axis);
            assert_eq!(
                value.abs() > 0.002,
                free.contains(&axis),
                "{:?} {axis:?} {value}",
                joint.kind()
            );
        }
    }
}

fn a_universal_joint_speeds_up_and_slows_down(backend: Backend) {
    let mut world = weightless(backend);
    let bend = 0.6f32;
    let (input, drive) = mount(&mut world, wheel(), |joint| joint.motor(Motor::velocity(2.0)));
    let (output, bearing) =
        mount(&mut world, wheel(), |joint| joint.axis(Quat::from_rotation_y(bend) * Vec3::Z));
    world.add_joint(Joint::universal(input, output).axis(Vec3::X).second_axis(Vec3::Y)).unwrap();
    world.run(0.3);
    for _ in 0..100 {
        world.step().unwrap();
        let angle = world.joint(drive).unwrap().coordinate() as f32;
        let ratio = bend.cos() / (1.0 - (bend.sin() * angle.cos()).powi(2));
        assert_near(world.joint(bearing).unwrap().speed() / 2.0, ratio, 0.01 * ratio);
    }
}

fn a_duplicate_changes_nothing_and_contradictory_pins_compromise(backend: Backend) {
    let mut world = world_with(backend, |settings| settings.substeps = Some(16));
    let [single, double] = [(); 2].map(|()| rods(&mut world, Vec3::ZERO, &[1.0], Joint::hinge)[0]);
    world.add_joint(axle(None, double)).unwrap();
    let torn = world.add(wheel().at([0.2, 0.0, 0.0])).unwrap();
    let pins = [-1.0, 1.0].map(|x| {
        world.add_joint(Joint::ball(None, torn).anchors([x, 0.0, 0.0], [0.2, 0.0, 0.0])).unwrap()
    });
    world.run(1.0);
    assert_below(world.place(single).distance(world.place(double)), 1e-4);
    let pull = world.joint_reaction(pins[1]).unwrap().force[0];
    world.run(0.5);
    assert_below(world.place(torn).length(), 0.01);
    assert_near(world.joint_reaction(pins[1]).unwrap().force[0], pull, 0.01 * pull);
}

fn a_four_bar_loop_stays_closed(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let [left, right] = [0.0, 1.0].map(|x| rods(&mut world, Vec3::X * x, &[0.8], Joint::hinge)[0]);
    let foot = Quat::from_rotation_z(0.8) * -Vec3::Y;
    let bar = world
        .add(Body::dynamic(Shape::cuboid(0.5, 0.02, 0.02)).at(foot + Vec3::X * 0.5).mass(2.0))
        .unwrap();
    for (rod, x) in [(left, 0.0), (right, 1.0)] {
        world.add_joint(axle(rod, bar).anchor(foot + Vec3::X * x)).unwrap();
    }
    let energy = world.energy();
    world.run(2.0);
    assert_below(world.max_joint_gap(), 0.001);
    assert_below(world.turn(bar).angle_between(Quat::IDENTITY), 0.003);
    assert_near((world.energy() - energy) as f32, 0.0, 0.2);
}

fn rotors_and_whirled_weights_gain_no_energy(backend: Backend) {
    let mut world = world_with(backend, |it| (it.gravity, it.substeps) = ([0.0; 3], Some(4)));
    let askew = Vec3::new(6.0, 0.0, 8.0);
    let rotor = Body::dynamic(Shape::cuboid(0.5, 0.1, 0.1)).angular_velocity(askew).mask(0);
    let (rotor, _) = mount(&mut world, rotor, |joint| joint.axis(askew));
    let kinds: [fn(Option<_>, _) -> Joint; 2] = [Joint::rope, Joint::distance];
    let weights = kinds.map(|make| {
        let weight = world.add(wheel().at(Vec3::X).velocity(Vec3::Y * 80.0)).unwrap();
        world.add_joint(make(None, weight).anchors(Vec3::ZERO, Vec3::X)).unwrap();
        weight
    });
    let bob = Body::dynamic(Shape::sphere(0.1)).at(Vec3::X).velocity(Vec3::Y * 30.0).mask(0);
    let bob = world.add(bob.angular_velocity(Vec3::Z * 30.0)).unwrap();
    world.add_joint(Joint::ball(None, bob).anchor(Vec3::ZERO)).unwrap();
    world.run(0.5);
    let speeds = weights.map(|weight| world.velocity(weight).length());
    world.run(3.0);
    assert_near(world.spin(rotor).dot(askew) / 10.0, 10.0, 0.02);
    assert_near(world.velocity(bob).length(), 30.0, 0.6);
    for (weight, speed) in weights.into_iter().zip(speeds) {
        assert_near(world.velocity(weight).length(), speed, 0.01 * speed);
    }
}
