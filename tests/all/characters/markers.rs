//! Marker motors, against the closed forms of Vondrak, Sigal and Jenkins (2010).

use glam::{DVec3, Vec3};
use rockfall::{AngularMotor, Backend, Body, BodyHandle, Joint, Marker, Motor, Shape, World};

use crate::joints::kit::rods;
use crate::scene::kit::assert_refused;
use crate::support::*;

on_every_backend!(the_error_decays_geometrically, the_trial_leaves_no_trace);

const TIP: [f64; 3] = [0.0, -0.5, 0.0];

fn hinged(first: Option<BodyHandle>, second: BodyHandle) -> Joint {
    Joint::hinge(first, second).motor(Motor::velocity(0.0).max_force(5000.0))
}

fn socketed(first: Option<BodyHandle>, second: BodyHandle) -> Joint {
    Joint::ball(first, second).angular_motor(AngularMotor::velocity(Vec3::ZERO).max_force(5000.0))
}

/// Hangs a bent arm of three rods from the origin, and gives its last rod.
fn arm(world: &mut World, join: fn(Option<BodyHandle>, BodyHandle) -> Joint) -> BodyHandle {
    rods(world, Vec3::ZERO, &[0.0, 1.0, 2.0], join)[2]
}

fn tip(world: &World, rod: BodyHandle) -> DVec3 {
    world.precise(rod) + world.turn(rod).as_dquat() * DVec3::from(TIP)
}

fn follow(world: &mut World, rod: BodyHandle, target: DVec3, steps: u32) {
    for _ in 0..steps {
        world.follow_markers(None, &[Marker::new(rod, target).local_anchor(TIP)]).unwrap();
        world.step().unwrap();
    }
}

fn the_error_decays_geometrically(backend: Backend) {
    for (join, away) in [(hinged as fn(_, _) -> _, 0.0), (socketed, 0.3)] {
        let mut world = world_with(backend, |it| (it.substeps, it.iterations) = (Some(16), 16));
        let hand = arm(&mut world, join);
        let shift = DVec3::new(-0.3, 0.3, away);
        let target = tip(&world, hand) + shift;
        let mut worst = 0.0f64;
        for step in 1..=40 {
            let marker = Marker::new(hand, target).local_anchor(TIP).rate(10.0);
            world.follow_markers(None, &[marker]).unwrap();
            world.step().unwrap();
            let left = tip(&world, hand).distance(target) / shift.length();
            worst = worst.max((left - (1.0f64 - 10.0 / 60.0).powi(step)).abs());
        }
        println!("decay off by {worst}");
        assert!(worst < 0.05, "{worst}");
    }
}

/// A twin that takes no trial, and is only given the same motors, stays equal in every byte.
fn the_trial_leaves_no_trace(backend: Backend) {
    let [(mut world, hand), (mut twin, _)] = [(); 2].map(|()| {
        let mut world = floored(backend);
        column(&mut world, 5.0, 3);
        let hand = rods(&mut world, Vec3::Y * 4.0, &[0.0, 1.0, 2.0], socketed)[2];
        (world, hand)
    });
    for _ in 0..10 {
        world.follow_markers(None, &[Marker::new(hand, [1.0, 3.0, 1.0])]).unwrap();
        for joint in world.joints() {
            twin.edit_joint(joint.handle(), |_| joint.to_joint()).unwrap();
        }
        assert!(world.save().unwrap() == twin.save().unwrap());
        world.step().unwrap();
        twin.step().unwrap();
    }
    assert!(world.precise(hand).z > 0.5);
}

#[test]
fn a_marker_out_of_reach_leaves_the_arm_pointing_at_it_and_still() {
    for join in [hinged, socketed] {
        let mut world = world_with(Backend::Cpu, |it| (it.substeps, it.iterations) = (Some(16), 8));
        let hand = arm(&mut world, join);
        follow(&mut world, hand, DVec3::new(40.0, 30.0, 0.0), 240);
        assert!(tip(&world, hand).distance(DVec3::new(2.4, 1.8, 0.0)) < 0.05);
        assert_below(world.top_speed(), 0.02);
    }
}

#[test]
fn limits_and_bounds_hold_against_a_marker() {
    let mut world = world_with(Backend::Cpu, |_| {});
    let stiff = arm(&mut world, |first, second| hinged(first, second).limits(-0.1, 0.1));
    follow(&mut world, stiff, DVec3::new(-1.0, 1.0, 0.0), 60);
    assert!(world.joints().all(|joint| (joint.coordinate().abs() - 0.1).abs() < 0.005));

    let mut world = world_with(Backend::Cpu, |_| {});
    let weak =
        arm(&mut world, |a, b| Joint::hinge(a, b).motor(Motor::velocity(0.0).max_force(2.0)));
    follow(&mut world, weak, DVec3::new(2.0, 0.0, 0.0), 30);
    assert!(tip(&world, weak).y < -1.5);
}

#[test]
fn a_moving_target_is_followed_from_a_moving_root() {
    let mut world = world_with(Backend::Cpu, |_| {});
    let cart = Body::dynamic(Shape::sphere(0.2)).mass(100.0).velocity([0.0, 0.3, 0.0]);
    let cart = world.add(cart).unwrap();
    world.add_joint(Joint::slider(None, cart).axis(Vec3::Y).motor(Motor::velocity(0.3))).unwrap();
    let hand = arm(&mut world, hinged);
    let shoulder = world.joints().nth(1).unwrap();
    let (old, upper) = (shoulder.handle(), shoulder.bodies()[1].unwrap());
    world.remove_joint(old).unwrap();
    world.add_joint(hinged(Some(cart), upper).anchor(Vec3::ZERO).axis(Vec3::Z)).unwrap();
    let (start, velocity) = (tip(&world, hand), DVec3::new(-0.5, 0.0, 0.0));
    for _ in 0..60 {
        let marker = Marker::new(hand, start + velocity * world.time()).local_anchor(TIP);
        world.follow_markers(cart, &[marker.moving_at(velocity.as_vec3())]).unwrap();
        world.step().unwrap();
    }
    assert!(tip(&world, hand).distance(start + velocity) < 0.003);
    assert_near(world.place(cart).y, 0.3, 0.003);
}

#[test]
fn a_marker_that_cannot_act_is_refused_and_changes_nothing() {
    let mut world = world_with(Backend::Cpu, |_| {});
    let [hand, limp] = [arm(&mut world, hinged), arm(&mut world, Joint::hinge)];
    let (loose, before) = (world.add(ball([9.0; 3])).unwrap(), world.save().unwrap());
    let good = Marker::new(hand, [0.0; 3]);
    for (bad, cause) in [
        (Marker::new(loose, [0.0; 3]), "no chain of joints"),
        (Marker::new(limp, [0.0; 3]), "has a motor"),
        (Marker::new(hand, [f64::NAN; 3]), "target"),
        (good.moving_at([f32::INFINITY; 3]), "velocity"),
    ] {
        assert_refused(world.follow_markers(None, &[good, bad]), &[cause]);
    }
    assert!(world.save().unwrap() == before);
}
