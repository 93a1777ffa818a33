//! Known answers for limits, motors, springs, friction and couplings on joints.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};
use rockfall::{
    AngularMotor, Axis, Backend, Body, CustomRow, Edit, Freedom, Joint, Motor, Shape, Spring, World,
};

use crate::joints::kit::*;
use crate::support::*;

on_every_backend!(
    limits_hold_past_half_a_turn_and_against_motors,
    a_slider_falls_to_its_stop_and_a_rope_catches,
    a_cone_and_a_twist_limit_hold,
    motors_without_bounds_yield_to_stops,
    servos_arrive_without_gains,
    saturated_motors_and_friction_give_their_bound,
    three_axis_motors_take_the_short_way,
    springs_keep_their_period_and_stiff_ones_their_sag,
    gears_keep_their_ratio_on_a_moving_carrier,
    a_custom_row_gives_its_impulse,
    a_general_joint_takes_rules_on_every_axis,
);

fn angle(world: &World, joint: rockfall::JointHandle) -> f32 {
    world.joint(joint).unwrap().coordinate() as f32
}

fn limits_hold_past_half_a_turn_and_against_motors(backend: Backend) {
    let mut world = weightless(backend);
    let spun = wheel().angular_velocity([0.0, 0.0, 12.0]);
    let cases = [
        (1.5 * PI, None),
        (3.5 * TAU, None),
        (9.0, Some(Motor::velocity(20.0))),
        (2.0, Some(Motor::position(5.0))),
    ];
    let joints = cases.map(|(stop, motor)| {
        (stop, mount(&mut world, spun.clone(), |it| it.limits(-0.1, stop).motor(motor)).1)
    });
    // Past half a turn in each step.
    let (_, fast) =
        mount(&mut world, wheel().angular_velocity([0.0, 0.0, 300.0]), |it| it.coordinate(10.0));
    for _ in 0..120 {
        world.step().unwrap();
        joints.iter().for_each(|&(stop, joint)| assert_below(angle(&world, joint), stop + 0.002));
    }
    joints.iter().for_each(|&(stop, joint)| assert_near(angle(&world, joint), stop, 0.002));
    assert_near(angle(&world, fast), 610.0, 0.05);
}

fn a_slider_falls_to_its_stop_and_a_rope_catches(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let [sled, bob, held] = [(); 3].map(|()| world.add(wheel()).unwrap());
    let rail =
        world.add_joint(Joint::slider(None, sled).axis([3.0, -4.0, 0.0]).limits(0.0, 5.0)).unwrap();
    let rope =
        world.add_joint(Joint::rope(None, bob).anchors(Vec3::Y, Vec3::ZERO).length(7.0)).unwrap();
    world.add_joint(Joint::distance(None, held).anchors(-Vec3::Y, Vec3::ZERO)).unwrap();
    world.run(1.0);
    assert_near(world.joint(rail).unwrap().speed(), 0.8 * G, 0.02);
    assert_near(world.velocity(bob).y, -G, 0.001);
    world.run(1.0);
    assert_near(angle(&world, rail), 5.0, 0.005);
    assert_near(world.place(bob).y, -6.0, 0.005);
    assert_near(world.joint_reaction(rope).unwrap().force[1], G, 0.01 * G);
    assert_below(world.place(held).length(), 0.005);
}

fn a_cone_and_a_twist_limit_hold(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let limb =
        Body::dynamic(Shape::cuboid(0.5, 0.1, 0.1)).at([0.5, 0.0, 0.0]).velocity([0.0, 0.0, 2.0]);
    let limb = world.add(limb.angular_velocity([9.0, 0.0, 0.0])).unwrap();
    let joint = world
        .add_joint(Joint::ball(None, limb).anchor(Vec3::ZERO).cone(0.7).limits(-0.3, 0.4))
        .unwrap();
    let (mut swing, mut twist) = (0f32, 0f32);
    for _ in 0..90 {
        world.step().unwrap();
        swing = swing.max(world.place(limb).angle_between(Vec3::X));
        twist = twist.max(angle(&world, joint));
    }
    assert_near(swing, 0.7, 0.01);
    assert_near(twist, 0.4, 0.01);
}

fn servos_arrive_without_gains(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let (_, free) = mount(&mut world, wheel(), |it| it.motor(Motor::position(6.1)));
    let (_, weak) = mount(&mut world, wheel(), |it| it.motor(Motor::position(2.0).max_force(20.0)));
    let (_, slow) = mount(&mut world, wheel(), |it| it.motor(Motor::position(-9.0).max_speed(2.0)));
    let (_, loaded) =
        mount(&mut world, ball([2.0, 0.0, 0.0]).mass(3.0), |it| it.motor(Motor::position(0.0)));
    let (_, sprung) = mount(&mut world, ball([2.0, 0.0, 0.0]).mass(3.0).mask(0), |it| {
        it.motor(Motor::position(0.0).gains(6000.0, 500.0))
    });
    let (_, ramp) = mount(&mut world, wheel(), |it| it);
    for step in 0..90u8 {
        let target = Motor::position(f32::from(step) / 20.0).moving_at(3.0);
        world.edit_joint(ramp, |it| it.motor(target)).unwrap();
        world.step().unwrap();
        assert_below(angle(&world, weak), 2.02);
    }
    for (joint, expected, within) in [
        (free, 6.1, 1e-3),
        (weak, 2.0, 1e-3),
        (slow, -3.0, 0.01),
        (loaded, 0.0, 1e-3),
        (sprung, -6.0 * G / 6000.0, 1e-4),
        (ramp, 4.5, 0.03),
    ] {
        assert_near(angle(&world, joint), expected, within);
    }
    assert_near(world.joint_reaction(loaded).unwrap().effort, 6.0 * G, 0.05);
}

fn saturated_motors_and_friction_give_their_bound(backend: Backend) {
    let mut world = weightless(backend);
    let [stator, rotor] = [3.0, 1.0].map(|moment| world.add(wheel().inertia([moment; 3])).unwrap());
    world.add_joint(axle(stator, rotor).motor(Motor::velocity(50.0).max_force(1.0))).unwrap();
    // The inertia about this hinge is 1 + 2².
    let (arm, _) = mount(&mut world, wheel().at([2.0, 0.0, 0.0]), |it| {
        it.motor(Motor::velocity(50.0).max_force(5.0))
    });
    let (rubbed, _) =
        mount(&mut world, wheel().angular_velocity([0.0, 0.0, 3.0]), |it| it.friction(2.0));
    let tumbler = world.add(wheel().angular_velocity([1.0, 2.0, 2.0])).unwrap();
    world.add_joint(Joint::ball(None, tumbler).friction(2.0)).unwrap();
    world.run(1.0);
    for (body, spin) in [(rotor, 1.0), (stator, -1.0 / 3.0), (arm, 1.0), (rubbed, 1.0)] {
        assert_near(world.spin(body).z, spin, 0.005);
    }
    assert_below(world.spin(tumbler).distance(Vec3::new(1.0, 2.0, 2.0) / 3.0), 0.005);
    world.run(0.5 + 1.0 / 60.0);
    assert_below(world.spin(rubbed).length() + world.spin(tumbler).length(), 1e-4);
}

fn three_axis_motors_take_the_short_way(backend: Backend) {
    let mut world = weightless(backend);
    let [turned, spun, carried] = [(); 3].map(|()| world.add(wheel()).unwrap());
    let about = Vec3::new(1.0, 2.0, -2.0) / 3.0;
    let goal = Quat::from_axis_angle(about, 190f32.to_radians());
    world.add_joint(Joint::ball(None, turned).angular_motor(AngularMotor::rotation(goal))).unwrap();
    world
        .add_joint(
            Joint::ball(None, spun)
                .angular_motor(AngularMotor::velocity(about * 9.0).max_force(2.0)),
        )
        .unwrap();
    world
        .add_joint(
            Joint::general(None, carried).linear_motor([1.0, -2.0, 0.5].map(Motor::position)),
        )
        .unwrap();
    world.step().unwrap();
    assert_below(world.spin(turned).dot(about), -1.0);
    world.run(59.0 / 60.0);
    assert_below(world.turn(turned).angle_between(goal), 0.002);
    assert_below(world.spin(spun).distance(about * 2.0), 0.01);
    assert_below(world.place(carried).distance(Vec3::new(1.0, -2.0, 0.5)), 0.001);
}

fn springs_keep_their_period_and_stiff_ones_their_sag(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let (twisted, joint) =
        mount(&mut world, wheel(), |it| it.spring(Spring::new(100.0, 0.0)).coordinate(0.5));
    let [soft, stiff] = [400.0, 4e5].map(|stiffness| {
        let body = world.add(Body::dynamic(Shape::sphere(0.01)).mass(1.0).mask(0)).unwrap();
        world.edit(body, Edit::Velocity([0.0, -0.01, 0.0])).unwrap();
        world
            .add_joint(Joint::slider(None, body).axis(Vec3::Y).spring(Spring::new(stiffness, 30.0)))
            .unwrap();
        body
    });
    let [period] = periods(&mut world, 2.0, |world| [angle(world, joint)]);
    assert_near(period, spring_period(1.0, 100.0), 0.002);
    assert_near(angle(&world, joint).hypot(world.spin(twisted).z / 10.0), 0.5, 0.015);
    assert_near(world.place(soft).y, -G / 400.0, 1e-4);
    assert_near(world.place(stiff).y, -G / 4e5, 0.0075 * 0.02);
}

fn gears_keep_their_ratio_on_a_moving_carrier(backend: Backend) {
    let mut world = weightless(backend);
    let [carrier, pinion, gear, rack] =
        [5.0, 1.0, 1.0, 1.0].map(|moment| world.add(wheel().inertia([moment; 3])).unwrap());
    let drive =
        world.add_joint(axle(carrier, pinion).motor(Motor::velocity(99.0).max_force(4.0))).unwrap();
    let driven = world.add_joint(axle(carrier, gear)).unwrap();
    let slide = world.add_joint(Joint::slider(None, rack)).unwrap();
    let mesh = world.add_joint(Joint::gear(drive, driven, -3.0)).unwrap();
    world.add_joint(Joint::gear(driven, slide, 0.1)).unwrap();
    world.run(3.0);
    assert!(angle(&world, drive) > 1.0);
    assert_near(angle(&world, driven), -3.0 * angle(&world, drive), 0.002);
    assert_near(angle(&world, slide), 0.1 * angle(&world, driven), 0.002);
    let spins = [carrier, pinion, gear].map(|body| world.spin(body).z);
    assert_near(5.0 * spins[0] + spins[1] + spins[2], 0.0, 1e-3);
    world.remove_joint(drive).unwrap();
    assert!(world.joint(mesh).is_err() && world.counts().joints == 3);
}

fn a_custom_row_gives_its_impulse(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let [light, heavy, capped] = [1.0, 3.0, 1.0].map(|mass| world.add(wheel().mass(mass)).unwrap());
    // Atwood's machine: the two heights keep their sum.
    let up = [0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
    let cord = world
        .add_joint(Joint::custom(light, heavy, CustomRow::new(up, up).bounds(0.0, f32::INFINITY)))
        .unwrap();
    world
        .add_joint(Joint::custom(
            None,
            capped,
            CustomRow::new([0.0; 6], up).target(9.0).bounds(0.0, 12.0),
        ))
        .unwrap();
    world.run(1.0);
    assert_near(world.velocity(light).y, G / 2.0, 1e-3);
    assert_near(world.joint_reaction(cord).unwrap().impulse, 1.5 * G / 60.0, 1e-4);
    assert_near(world.velocity(capped).y, 12.0 - G, 1e-3);
}

fn a_general_joint_takes_rules_on_every_axis(backend: Backend) {
    let mut world = weightless(backend);
    let body = world.add(wheel()).unwrap();
    let axes = [Axis::X, Axis::Y, Axis::Z, Axis::Twist, Axis::SwingY, Axis::SwingZ];
    let rests = [0.2, -0.9, 0.1, 0.9, -0.2, 0.3];
    let rule = |rest| {
        Freedom::free().limits(-0.5, 0.5).friction(0.01).spring(Spring::new(100.0, 20.0).rest(rest))
    };
    let joint = axes
        .into_iter()
        .zip(rests)
        .fold(Joint::general(None, body), |joint, (axis, rest)| joint.with(axis, rule(rest)));
    let joint = world.add_joint(joint).unwrap();
    world.run(1.5);
    for (axis, rest) in axes.into_iter().zip(rests) {
        assert_near(
            world.joint(joint).unwrap().coordinate_on(axis) as f32,
            rest.clamp(-0.5, 0.5),
            0.005,
        );
    }
}

fn motors_without_bounds_yield_to_stops(backend: Backend) {
    let mut world = weightless(backend);
    let (_, outside) =
        mount(&mut world, wheel(), |it| it.limits(1.0, 2.0).motor(Motor::velocity(0.0)));
    let [nut, limb] = [(); 2].map(|()| world.add(wheel()).unwrap());
    let screw = Joint::screw(None, nut, 0.1).with(Axis::X, Freedom::free().limits(0.0, 0.1));
    world.add_joint(screw.motor(Motor::velocity(10.0))).unwrap();
    let socket = Joint::ball(None, limb).cone(0.3);
    assert!(
        world.add_joint(socket.clone().angular_motor(AngularMotor::velocity(Vec3::Z))).is_err()
    );
    world
        .add_joint(socket.angular_motor(AngularMotor::rotation(Quat::from_rotation_z(1.3))))
        .unwrap();
    world.run(1.5);
    assert_near(angle(&world, outside), 1.0, 0.002);
    assert_near(world.place(nut).x, 0.1, 0.001);
    assert_near(world.turn(limb).to_scaled_axis().z, 0.3, 0.002);
}
