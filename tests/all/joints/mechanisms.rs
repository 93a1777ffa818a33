//! Mechanisms move, bear loads and take blows as wholes, whatever their links weigh.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use rockfall::{Backend, Body, BodyHandle, Event, Force, Joint, Motor, Shape, World};

use crate::joints::kit::{axle, mount, wheel};
use crate::support::*;

on_every_backend!(
    a_flat_loop_of_thin_rods_stays_flat,
    a_weight_on_a_wire_bracket_does_not_sag,
    a_servo_brakes_for_all_that_it_moves,
    a_hammer_bounces_as_one_body,
    a_ball_and_a_door_keep_their_energy,
    a_bolted_plate_stops_a_heavy_ball_dead,
    glue_takes_no_more_than_breaks_it,
    a_heavy_crate_lands_dead_on_a_light_one,
    brakes_in_a_row_hold_a_heavy_arm,
    stops_in_a_row_catch_a_weight_dead,
    a_fast_spring_keeps_ringing,
    two_hammers_trade_their_speeds,
    only_the_weakest_joint_breaks,
    an_arm_of_servos_holds_its_load,
    a_light_foot_stays_above_a_thin_floor,
    a_blow_crosses_a_long_row_of_balls,
);

/// A steel rod from `a` to `b` in the plane z = 0.
fn rod(world: &mut World, a: Vec3, b: Vec3, thick: f32) -> BodyHandle {
    let shape = Shape::cuboid(a.distance(b) / 2.0, thick / 2.0, thick / 2.0);
    let turn = Quat::from_rotation_z((b - a).truncate().to_angle());
    world
        .add(Body::dynamic(shape).at(a.midpoint(b)).rotation(turn).density(7800.0).mask(0))
        .unwrap()
}

fn pin(a: impl Into<Option<BodyHandle>>, b: BodyHandle, at: Vec3) -> Joint {
    axle(a, b).anchor(at)
}

fn bead(at: Vec3, mass: f32) -> Body {
    Body::dynamic(Shape::sphere(0.1)).at(at).mass(mass).friction(0.0)
}

/// A crank and rocker. Its four hinges hold the plane three times over.
fn a_flat_loop_of_thin_rods_stays_flat(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let points =
        [[0.0, 0.0], [0.0, 0.1], [0.45, 0.3], [0.4, 0.0]].map(|[x, y]| Vec3::new(x, y, 0.0));
    let rods = [0, 1, 2].map(|at| rod(&mut world, points[at], points[at + 1], 0.006));
    let crank = world.add_joint(pin(None, rods[0], points[0]).motor(Motor::velocity(8.0))).unwrap();
    world.add_joint(pin(rods[0], rods[1], points[1])).unwrap();
    world.add_joint(pin(rods[1], rods[2], points[2])).unwrap();
    world.add_joint(pin(None, rods[2], points[3])).unwrap();
    world.run(if backend == Backend::Cpu { 20.0 } else { 2.0 });
    assert_near(world.joint(crank).unwrap().coordinate() as f32, 8.0 * world.time() as f32, 0.02);
    assert_below(world.max_joint_gap(), 1e-4);
    rods.iter().for_each(|&rod| assert_below(world.place(rod).z.abs(), 1e-5));
}

/// Three coupled wheels are one rod too many, so a misfit of a thousandth would jam rigid joints.
#[test]
fn coupled_wheels_turn_in_spite_of_a_misfit() {
    let mut world = weightless(Backend::Cpu);
    let spin = Vec3::Z * 5.0;
    let side = Body::dynamic(Shape::cuboid(1.0, 0.02, 0.02)).at([1.0, 0.3, 0.0]).mass(1.0).mask(0);
    let side = world.add(side.velocity(spin.cross(Vec3::Y * 0.3))).unwrap();
    for (x, throw) in [(0.0, 0.3), (1.0, 0.3003), (2.0, 0.3)] {
        let wheel = world.add(wheel().at(Vec3::X * x).angular_velocity(spin)).unwrap();
        world.add_joint(pin(None, wheel, Vec3::X * x)).unwrap();
        world.add_joint(pin(wheel, side, Vec3::new(x, throw, 0.0))).unwrap();
    }
    world.run(5.0);
    assert_near(world.velocity(side).length(), 1.5, 0.15);
}

fn a_weight_on_a_wire_bracket_does_not_sag(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let (elbow, tip) = (Vec3::X * 0.4, Vec3::new(0.4, 0.0, 0.3));
    let wire = rod(&mut world, Vec3::ZERO, elbow, 0.02);
    let weight = world.add(bead(tip, 50.0).mask(0)).unwrap();
    let root = world.add_joint(Joint::fixed(None, wire).anchor(Vec3::ZERO)).unwrap();
    world.add_joint(Joint::fixed(wire, weight).anchor(elbow)).unwrap();
    world.run(1.0);
    assert_below(world.place(weight).distance(tip), 5e-4);
    assert_near(world.joint_reaction(root).unwrap().torque[0].abs(), 50.0 * G * 0.3, 1.0);
}

fn a_servo_brakes_for_all_that_it_moves(backend: Backend) {
    let mut world = weightless(backend);
    let servo = Motor::position(-2.0).max_force(60.0);
    let (hub, joint) = mount(&mut world, bead(Vec3::ZERO, 0.2).mask(0), |it| it.motor(servo));
    let load = world.add(bead(Vec3::Y * 0.8, 12.0).mask(0)).unwrap();
    world.add_joint(Joint::fixed(hub, load).anchor(Vec3::Y * 0.4)).unwrap();
    for _ in 0..120 {
        world.step().unwrap();
        assert_below(-world.joint(joint).unwrap().coordinate() as f32, 2.01);
    }
    assert_near(world.joint(joint).unwrap().coordinate() as f32, -2.0, 0.005);
}

/// A level arm of five links of 0.3 m, whose hinges `more` changes. Returns the load at its tip.
fn arm(world: &mut World, more: impl Fn(Joint) -> Joint) -> BodyHandle {
    let mut last = None;
    for (index, mass) in (0u8..).zip([1.0, 1.0, 1.0, 1.0, 8.0]) {
        let root = Vec3::X * 0.3 * f32::from(index);
        let link = Body::dynamic(Shape::cuboid(0.15, 0.03, 0.03)).at(root + Vec3::X * 0.15);
        let link = world.add(link.mass(mass).mask(0)).unwrap();
        world.add_joint(more(pin(last, link, root))).unwrap();
        last = Some(link);
    }
    last.unwrap()
}

fn an_arm_of_servos_holds_its_load(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let load = arm(&mut world, |it| it.motor(Motor::position(0.0)));
    world.run(1.0);
    assert_near(world.place(load).y, 0.0, 0.01);
}

#[test]
fn an_arm_that_falls_on_its_limits_gains_no_energy() {
    let mut world = world_with(Backend::Cpu, |_| {});
    arm(&mut world, |it| it.limits(-0.1, 0.1));
    let start = world.energy();
    for _ in 0..1200 {
        world.step().unwrap();
        assert_below((world.energy() - start) as f32, 0.5);
    }
}

fn a_light_foot_stays_above_a_thin_floor(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    world.add(Body::fixed(Shape::cuboid(1.0, 0.004, 1.0)).at([0.0, -0.004, 0.0])).unwrap();
    let falling = |body: Body| body.velocity([0.0, -6.0, 0.0]);
    let foot = Body::dynamic(Shape::cuboid(0.05, 0.012, 0.05)).at([0.0, 0.1, 0.0]).mass(0.15);
    let foot = world.add(falling(foot)).unwrap();
    let rider = world.add(falling(bead(Vec3::Y * 0.8, 90.0))).unwrap();
    world.add_joint(Joint::slider(rider, foot).axis(Vec3::Y).limits(-0.2, 0.2)).unwrap();
    for _ in 0..20 {
        world.step().unwrap();
        assert_below(0.0, world.place(foot).y);
    }
}

/// A light face at `x`, welded to a heavy head that follows it at `speed`. Returns the head.
fn hammer(world: &mut World, x: f32, speed: f32, mass: f32) -> BodyHandle {
    let (velocity, behind) = (Vec3::X * speed, Vec3::X * (x - speed.signum() * 0.3));
    let face =
        world.add(bead(Vec3::X * x, 0.01 * mass).velocity(velocity).restitution(0.8)).unwrap();
    let head = world.add(bead(behind, 0.99 * mass).velocity(velocity)).unwrap();
    world.add_joint(Joint::fixed(face, head).anchor(behind)).unwrap();
    head
}

fn a_hammer_bounces_as_one_body(backend: Backend) {
    let mut world = weightless(backend);
    world.add(Body::fixed(Shape::cuboid(0.5, 1.0, 1.0)).at([0.8, 0.0, 0.0])).unwrap();
    let head = hammer(&mut world, 0.0, 3.0, 5.0);
    world.run(0.2);
    assert_near(world.velocity(head).x, -2.4, 0.01);
}

fn two_hammers_trade_their_speeds(backend: Backend) {
    let mut world = weightless(backend);
    let heads = [hammer(&mut world, -0.3, 3.0, 6.0), hammer(&mut world, 0.3, -1.0, 2.0)];
    world.run(0.3);
    // The mass centre goes at 2 m/s, and each speed against it is turned round and cut to 0.8.
    assert_near(world.velocity(heads[0]).x, 1.2, 0.01);
    assert_near(world.velocity(heads[1]).x, 4.4, 0.01);
}

fn a_ball_and_a_door_keep_their_energy(backend: Backend) {
    let mut world = weightless(backend);
    let leaf =
        Body::dynamic(Shape::cuboid(0.5, 0.01, 1.0)).at([0.5, 0.0, 0.0]).mass(9.0).friction(0.0);
    let (door, _) = mount(&mut world, leaf, |it| it);
    let ball = bead(Vec3::new(0.2, -0.3, 0.4), 2.0).velocity([0.0, 4.0, 0.0]).restitution(1.0);
    let ball = world.add(ball).unwrap();
    world.run(0.15);
    // Its inertia of 3 kg·m² is a mass of 75 kg where the ball strikes.
    assert_near(world.velocity(ball).y, 4.0 * (2.0 - 75.0) / 77.0, 0.02);
    assert_near(world.spin(door).z * 0.2, 4.0 * 4.0 / 77.0, 0.003);
}

/// A ball of 40 kg at 12 m/s, and a plate of 0.5 kg that `bolt` holds.
fn shoot_at_a_plate(backend: Backend, bolt: impl FnOnce(Joint) -> Joint) -> (World, BodyHandle) {
    let mut world = weightless(backend);
    let ball = world.add(bead(Vec3::X * -0.53, 40.0).velocity([12.0, 0.0, 0.0])).unwrap();
    let plate = world.add(Body::dynamic(Shape::cuboid(0.03, 0.4, 0.4)).mass(0.5)).unwrap();
    world.add_joint(bolt(Joint::fixed(None, plate).anchor(Vec3::Y * 0.4))).unwrap();
    (world, ball)
}

fn a_bolted_plate_stops_a_heavy_ball_dead(backend: Backend) {
    let (mut world, ball) = shoot_at_a_plate(backend, |it| it);
    world.run(0.15);
    assert_near(world.velocity(ball).x, 0.0, 0.03);
    assert_near(world.place(ball).x, -0.13, 0.005);
}

fn glue_takes_no_more_than_breaks_it(backend: Backend) {
    let (mut world, ball) =
        shoot_at_a_plate(backend, |it| it.anchor(Vec3::ZERO).break_force(6000.0));
    world.step_many(9).unwrap();
    let broke = |event: &Event| match *event {
        Event::JointBroke { force, .. } => Some(force),
        _ => None,
    };
    assert_near(world.events().iter().find_map(broke).unwrap(), 6000.0, 30.0);
    assert_near(world.velocity(ball).x, (40.0 * 12.0 - 6000.0 / 60.0) / 40.5, 0.05);
}

fn only_the_weakest_joint_breaks(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let (mut above, mut joints) = (None, Vec::new());
    for (level, bears) in [300.0, 200.0, 250.0].into_iter().enumerate() {
        let at = Vec3::Y * -(level as f32);
        let link =
            world.add(bead(at - Vec3::Y * 0.5, if level == 2 { 500.0 } else { 1.0 })).unwrap();
        joints
            .push(world.add_joint(Joint::ball(above, link).anchor(at).break_force(bears)).unwrap());
        above = Some(link);
    }
    world.run(0.2);
    assert_eq!(
        Vec::from_iter(joints.iter().map(|&it| world.joint(it).is_ok())),
        [true, false, true]
    );
}

fn a_heavy_crate_lands_dead_on_a_light_one(backend: Backend) {
    let mut world = floored(backend);
    let half = Shape::cuboid(0.3, 0.15, 0.3);
    world.add(Body::dynamic(half.clone()).at([0.0, 0.15, 0.0]).mass(2.0)).unwrap();
    let heavy = Body::dynamic(half).at([0.0, 0.6, 0.0]).mass(60.0).velocity([0.0, -5.0, 0.0]);
    let heavy = world.add(heavy).unwrap();
    for _ in 0..15 {
        world.step().unwrap();
        assert_below(world.velocity(heavy).y, 0.1);
    }
    assert_near(world.place(heavy).y, 0.45, 0.005);
}

fn a_blow_crosses_a_long_row_of_balls(backend: Backend) {
    let mut world = weightless(backend);
    let row = (0..120).map(|index| bead(Vec3::X * 0.2 * index as f32, 1.0).restitution(1.0));
    let row = world.add_all(row).unwrap();
    world.add(bead(Vec3::X * -0.3, 1.0).velocity([2.0, 0.0, 0.0]).restitution(1.0)).unwrap();
    world.run(0.2);
    assert_near(world.velocity(row[119]).x, 2.0, 0.02);
}

fn a_fast_spring_keeps_ringing(backend: Backend) {
    let mut world = weightless(backend);
    let (stiffness, speed) = (0.3 * (TAU * 25.0).powi(2), 3.0);
    let weight = world.add(bead(Vec3::X, 0.3).velocity(Vec3::X * speed)).unwrap();
    let spring = Force::spring(None, weight, stiffness).anchors(Vec3::ZERO, Vec3::X);
    world.add_force(spring.rest_length(1.0)).unwrap();
    let energy = |world: &World| {
        0.3 * world.velocity(weight).length_squared()
            + stiffness * (world.place(weight).x - 1.0).powi(2)
    };
    world.run(if backend == Backend::Cpu { 5.0 } else { 0.5 });
    assert_near(energy(&world) / (0.3 * speed * speed), 1.0, 0.12);
}

/// A chain of eight unlike links that swings for a second, built from the top or from the bottom.
#[test]
fn the_order_of_bodies_and_joints_does_not_matter() {
    let tip = |order: [usize; 8]| {
        let mut world = world_with(Backend::Cpu, |_| {});
        let mut links = [None; 8];
        let at = |index: usize| Vec3::new(0.2, -0.1, 0.05 * (index % 3) as f32) * index as f32;
        for index in order {
            let link = bead(at(index).midpoint(at(index + 1)), [0.1, 20.0, 1.0][index % 3]).mask(0);
            links[index] = Some(world.add(link).unwrap());
        }
        for index in order {
            let above = index.checked_sub(1).and_then(|above| links[above]);
            world.add_joint(Joint::ball(above, links[index]).anchor(at(index))).unwrap();
        }
        world.run(0.5);
        world.place(links[7].unwrap())
    };
    assert_below(tip([0, 1, 2, 3, 4, 5, 6, 7]).distance(tip([7, 3, 5, 0, 2, 6, 1, 4])), 2e-4);
}

/// Each brake could hold three times the load, and the links between them weigh next to nothing.
fn brakes_in_a_row_hold_a_heavy_arm(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let mut inner = None;
    for (x, mass) in [(0.1, 0.05), (0.3, 0.2), (0.5, 0.05), (1.0, 20.0)] {
        let link = world.add(bead(Vec3::X * x, mass).mask(0)).unwrap();
        let at = Vec3::X * (x - 0.1).min(0.6);
        world.add_joint(pin(inner.replace(link), link, at).friction(600.0)).unwrap();
    }
    world.run(0.5);
    assert_below(world.place(inner.unwrap()).y.abs(), 1e-3);
}

/// A telescope of three light stages runs out to its full length under a weight.
fn stops_in_a_row_catch_a_weight_dead(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let mut stage = None;
    for mass in [0.2, 0.5, 150.0] {
        let next = world.add(bead(Vec3::ZERO, mass).mask(0)).unwrap();
        let slider = Joint::slider(stage.replace(next), next).anchor(Vec3::ZERO).axis(Vec3::Y);
        world.add_joint(slider.limits(-0.3, 0.0)).unwrap();
    }
    let (weight, landing) = (stage.unwrap(), (2.0f32 * 9.81 * 0.9).sqrt());
    for _ in 0..50 {
        world.step().unwrap();
        assert_below(world.velocity(weight).y, 0.05 * landing);
    }
    assert_near(world.place(weight).y, -0.9, 3e-3);
}
