//! A tree's joints do no work, its springs keep ringing, and its massless tips bear loads.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use rockfall::{Backend, Body, BodyHandle, Joint, Shape, Spring, World};

use crate::joints::kit::*;
use crate::support::*;

on_every_backend!(
    thin_rods_on_universal_joints_gain_no_energy,
    a_floating_flail_gains_no_energy_and_keeps_its_momentum,
    an_undamped_spring_keeps_ringing,
    a_massless_tip_rests_on_the_floor,
    a_cart_rolls_on_massless_wheels,
);

/// Three rods, 1 to 100 as thick as long, whose crosses are askew to them. Each whips round its own
/// length whenever it passes the plane of its cross. `variant` picks the angles and the masses.
fn flail(world: &mut World, size: f32, variant: u32, spin: Option<Vec3>) -> Vec<BodyHandle> {
    let (mut rods, mut end) = (Vec::<BodyHandle>::new(), Vec3::ZERO);
    for index in 0..3 {
        let phase = (7 * variant + 3 * index) as f32;
        let turn = Quat::from_scaled_axis(Vec3::new(phase.sin(), (2.0 * phase).cos(), phase.cos()));
        let (half, angular) = (turn * Vec3::X * (0.5 * size), spin.unwrap_or_default());
        let rod = Body::dynamic(Shape::cuboid(0.5 * size, 0.005 * size, 0.005 * size))
            .at(end + half)
            .rotation(turn)
            .velocity(angular.cross(end + half))
            .angular_velocity(angular);
        let mass = [0.03, 1.0, 30.0][((variant + index) % 3) as usize];
        let rod = world.add(rod.mass(mass).mask(0)).unwrap();
        if spin.is_none() || index > 0 {
            let axis = Vec3::new((3.0 * phase).cos(), 0.5, (5.0 * phase).sin());
            let joint = Joint::universal(rods.last().copied(), rod).anchor(end).axis(axis);
            world.add_joint(joint.reduced(true)).unwrap();
        }
        rods.push(rod);
        end += 2.0 * half;
    }
    rods
}

fn thin_rods_on_universal_joints_gain_no_energy(backend: Backend) {
    let variants = if backend == Backend::Cpu { 0..12 } else { 0..2 };
    let sizes = if backend == Backend::Cpu { &[0.0025, 0.03, 1.0, 10.0][..] } else { &[1.0] };
    for (variant, &size) in variants.flat_map(|it| sizes.iter().map(move |size| (it, size))) {
        let mut world = world_with(backend, |_| {});
        flail(&mut world, size, variant, None);
        let start = world.energy();
        while world.time() < 2.0 * f64::from(size).sqrt().max(0.2) {
            world.step().unwrap();
            let share = (world.energy() - start) as f32 / (31.03 * G * 3.0 * size);
            assert!(share < 0.01, "variant {variant} of {size} m gained {share}");
        }
    }
}

fn a_floating_flail_gains_no_energy_and_keeps_its_momentum(backend: Backend) {
    for variant in if backend == Backend::Cpu { 0..12 } else { 0..2 } {
        let mut world = weightless(backend);
        let rods = flail(&mut world, 1.0, variant, Some(Vec3::new(2.0, 5.0, -4.0)));
        let momentum = |world: &World| {
            let of = |&rod| world.velocity(rod) * world.body(rod).unwrap().mass();
            rods.iter().map(of).sum::<Vec3>()
        };
        let (energy, before) = (world.energy(), momentum(&world));
        while world.time() < 2.0 {
            world.step().unwrap();
            assert_below((world.energy() / energy) as f32, 1.001);
        }
        assert_below(momentum(&world).distance(before) / before.length(), 1e-3);
    }
}

#[test]
fn a_faint_swing_and_a_flywheel_are_not_slowed() {
    let mut world = world_with(Backend::Cpu, |_| {});
    let (bob, _) = mount(&mut world, wheel().at([0.01, -10.0, 0.0]), |it| it.reduced(true));
    let flywheel = wheel().angular_velocity([0.0, 0.0, 100.0]);
    let (flywheel, _) = mount(&mut world, flywheel, |it| it.reduced(true));
    world.run(60.0);
    let frequency = (G * 10.0 / 101.0).sqrt();
    assert_near(world.place(bob).x.hypot(world.velocity(bob).x / frequency), 0.01, 1e-4);
    assert_near(world.spin(flywheel).z, 100.0, 0.02);
}

fn an_undamped_spring_keeps_ringing(backend: Backend) {
    let seconds = if backend == Backend::Cpu { 10.0 } else { 0.5 };
    for hertz in [2.0, 10.0, 35.0, 80.0] {
        let mut world = weightless(backend);
        let frequency = TAU * hertz;
        let spring = Spring::new(frequency * frequency, 0.0).rest(0.1);
        let (_, hinge) = mount(&mut world, wheel(), |it| it.reduced(true).spring(spring));
        let bead = world.add(wheel()).unwrap();
        let slider = world.add_joint(Joint::slider(None, bead).reduced(true).spring(spring));
        let joints = [hinge, slider.unwrap()];
        while world.time() < seconds {
            world.step().unwrap();
            for joint in joints.map(|it| world.joint(it).unwrap()) {
                let swing = (joint.coordinate() as f32 - 0.1).hypot(joint.speed() / frequency);
                assert_near(swing, 0.1, 0.005);
            }
        }
    }
}

fn a_massless_tip_rests_on_the_floor(backend: Backend) {
    let mut world = floored(backend);
    let tips = [0.0, 2.0].map(|z| {
        let arm = Body::dynamic(Shape::cuboid(0.5, 0.05, 0.05)).at([0.5, 0.5, z]).mass(2.0);
        let (arm, _) = mount(&mut world, arm, |it| it.reduced(true));
        let tip = world.add(Body::dynamic(Shape::sphere(0.25)).at([1.3, 0.5, z]).mass(0.0));
        let tip = tip.unwrap();
        let wrist = reduced_hinge(Some(arm), tip).anchor([1.0, 0.5, z]).axis(Vec3::Z);
        let wrist = if z == 0.0 {
            wrist.limits(-0.2, 0.2)
        } else {
            Joint::ball(arm, tip).anchor([1.3, 0.5, z])
        };
        world.add_joint(wrist.reduced(true)).unwrap();
        tip
    });
    while world.time() < 1.0 {
        world.step().unwrap();
        tips.iter().for_each(|&tip| assert_below(0.25 - world.place(tip).y, 0.02));
    }
    tips.iter().for_each(|&tip| assert_near(world.place(tip).y, 0.25, 0.004));
}

fn a_cart_rolls_on_massless_wheels(backend: Backend) {
    let mut world = floored(backend);
    let rolling = |body: Body| body.velocity([2.0, 0.0, 0.0]);
    let cart = Body::dynamic(Shape::cuboid(1.0, 0.1, 0.4)).at([0.0, 0.35, 0.0]).mass(50.0);
    let cart = world.add(rolling(cart)).unwrap();
    for at in grid(2, 1.4, 0.25) {
        let wheel = world.add(rolling(Body::dynamic(Shape::sphere(0.25)).at(at).mass(0.0)));
        world
            .add_joint(reduced_hinge(Some(cart), wheel.unwrap()).anchor(at).axis(Vec3::Z))
            .unwrap();
    }
    while world.time() < 1.0 {
        world.step().unwrap();
        assert_near(world.place(cart).y, 0.35, 0.02);
    }
    assert_near(world.velocity(cart).x, 2.0, 0.04);
}
