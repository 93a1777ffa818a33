//! A body feels its own share of gravity.

use glam::Vec3;
use rockfall::{Backend, Event, Joint, World};

use crate::support::*;

on_every_backend!(
    each_body_falls_and_weighs_by_its_own_scale,
    a_bounce_returns_the_same_share_at_any_scale,
    a_balloon_holds_up_what_hangs_from_it,
);

fn each_body_falls_and_weighs_by_its_own_scale(backend: Backend) {
    let (mut world, scales) = (floored(backend), [-1.0, 0.0, 0.5, 20.0]);
    let mut add = |y: f32| {
        let scaled = |scale: f32| cube([4.0 * scale, y, y]).mass(2.0).gravity_scale(scale);
        world.add_all(scales.map(scaled)).unwrap()
    };
    let (falling, resting) = (add(100.0), add(0.5));
    world.run(0.25);
    let mut world = World::restore(&world.save().unwrap(), |_| {}).unwrap();
    world.run(0.25);
    for ((falling, resting), scale) in falling.iter().zip(resting).zip(scales) {
        assert_eq!(world.body(resting).unwrap().gravity_scale(), scale);
        assert_near(world.velocity(*falling).y, -0.5 * G * scale, 1e-4 * scale.abs());
        let weight = 2.0 * G * scale.max(0.0);
        assert_near(world.contact_force(resting).unwrap()[1], weight, 0.01 * weight + 1e-3);
    }
    world.edit_body(falling[1], |body| body.gravity_scale(2.0)).unwrap();
    world.run(0.1);
    assert_near(world.velocity(falling[1]).y, -0.2 * G, 1e-4);
}

fn a_bounce_returns_the_same_share_at_any_scale(backend: Backend) {
    for scale in [0.25f32, 9.0] {
        let mut world = World::new(rockfall::Settings::default().backend(backend)).unwrap();
        world.add(floor()).unwrap();
        let dropped = ball([0.0, 1.5, 0.0]).restitution(0.5).contact_events(true);
        let dropped = world.add(dropped.gravity_scale(scale)).unwrap();
        let before = world.energy();
        let speed = loop {
            world.step().unwrap();
            if let [Event::ContactBegan { speed, .. }, ..] = world.events() {
                break *speed;
            }
        };
        assert_near(speed / (2.0 * G * scale).sqrt(), 1.0, 0.03);
        world.step().unwrap();
        // It starts a metre above where it rests, and rises again by a quarter of that.
        assert_near((world.energy() / before) as f32, 0.75 / 1.5, 0.02);
        world.run(3.0);
        assert!(world.body(dropped).unwrap().is_asleep());
    }
}

/// An Atwood machine without a pulley: the chain's acceleration is its mean gravity.
fn a_balloon_holds_up_what_hangs_from_it(backend: Backend) {
    for reduced in [false, true].into_iter().take(if backend == Backend::Cpu { 2 } else { 1 }) {
        let mut world = world_with(backend, |_| {});
        let link = |(y, scale): (f32, f32)| ball([0.0, y, 0.0]).mass(1.0).gravity_scale(scale);
        let links = world.add_all([(4.0, -3.0), (2.0, 0.5), (0.0, 1.0)].map(link)).unwrap();
        let joints = [0, 1].map(|at| {
            let joint =
                Joint::ball(links[at], links[at + 1]).anchor([0.0, 3.0 - 2.0 * at as f32, 0.0]);
            world.add_joint(joint.reduced(reduced)).unwrap()
        });
        world.run(0.5);
        assert_near(world.velocity(links[2]).y, 0.5 * G * 0.5, 1e-3);
        let pull = Vec3::from(world.joint_reaction(joints[1]).unwrap().force).length();
        assert_near(pull, 1.5 * G, 0.02);
    }
}

#[test]
fn a_tree_swings_and_is_held_by_its_own_scale() {
    for backend in [Backend::Cpu, Backend::Gpu] {
        let mut world = world_with(backend, |_| {});
        let bob = world.add(ball([2.0, 0.0, 0.0]).mass(1.0).gravity_scale(3.0)).unwrap();
        world
            .add_joint(Joint::hinge(None, bob).anchor([0.0; 3]).axis(Vec3::Z).reduced(true))
            .unwrap();
        let holding = world.tree(bob).unwrap().inverse_dynamics(&[0.0]).unwrap()[0];
        assert_near(holding as f32, 6.0 * G, 1e-3);
        world.run(0.5);
        assert!(world.place(bob).y < -1.9);
        assert_near(world.energy() as f32, 0.0, 0.01 * 6.0 * G);
    }
}
