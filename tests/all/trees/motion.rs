//! Known answers for trees of reduced joints.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::{DVec3, Quat, Vec3};
use rockfall::{AngularMotor, Backend, Body, BodyHandle, Edit, Joint, Motor, Shape, Spring, World};

use crate::joints::kit::{reduced_hinge as hinge, *};
use crate::support::*;

on_every_backend!(
    a_pendulum_keeps_its_energy,
    a_loaded_chain_does_not_stretch,
    motors_do_not_move_a_floating_arm,
    a_lever_holds_only_the_load_that_its_motor_can,
    three_bars_move_the_same_from_any_root,
    a_spinning_root_keeps_its_speeds,
    fast_motors_leave_a_floating_arm_at_rest,
    a_tree_follows_its_root_when_that_is_moved,
    rules_give_their_known_answers,
    massless_links_make_a_ball_joint_of_three_hinges,
    a_kinematic_base_carries_its_tree,
);

fn ball_joint(first: Option<BodyHandle>, second: BodyHandle) -> Joint {
    Joint::ball(first, second).reduced(true)
}

/// Lavapipe takes a dispatch for each phase, so `gpu` runs a part of the time.
fn lasting(seconds: f64, backend: Backend) -> f64 {
    if backend == Backend::Cpu { seconds } else { seconds / 5.0 }
}

fn a_pendulum_keeps_its_energy(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    rods(&mut world, Vec3::ZERO, &[FRAC_PI_4; 5], hinge);
    let hanging = -12.5 * f64::from(G);
    let swing = world.energy() - hanging;
    while world.time() < lasting(30.0, backend) {
        world.run(0.2);
        assert_near(((world.energy() - hanging) / swing) as f32, 1.0, 0.01);
        assert_below(world.max_joint_gap(), 2e-6);
    }
}

fn a_loaded_chain_does_not_stretch(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let links = rods(&mut world, Vec3::ZERO, &[FRAC_PI_2; 20], ball_joint);
    let load = world.add(ball([20.5, 0.0, 0.0]).mass(1000.0).mask(0)).unwrap();
    world.add_joint(ball_joint(Some(links[19]), load).anchor([20.0, 0.0, 0.0])).unwrap();
    while world.time() < lasting(15.0, backend) {
        world.run(0.1);
        assert_below(world.max_joint_gap(), 1e-5);
        // A hundredth of what the load has to give.
        assert_below(world.energy() as f32, G * 200.0);
    }
}

fn motors_do_not_move_a_floating_arm(backend: Backend) {
    let mut world = weightless(backend);
    let link =
        |x| Body::dynamic(Shape::cuboid(0.5, 0.02, 0.02)).at([x, 0.0, 0.0]).mass(1.0).mask(0);
    let links = world.add_all([0.5, 1.5, 2.5].map(link)).unwrap();
    for (at, axis) in [Vec3::Z, Vec3::Y].into_iter().enumerate() {
        let joint = hinge(Some(links[at]), links[at + 1]).anchor([at as f32 + 1.0, 0.0, 0.0]);
        world.add_joint(joint.axis(axis).motor(Motor::velocity(2.0).max_force(5.0))).unwrap();
    }
    world.run(lasting(20.0, backend));
    let centre = links.iter().map(|&link| world.precise(link)).sum::<DVec3>() / 3.0;
    assert_below(centre.distance(DVec3::X * 1.5) as f32, 1e-4);
    assert!(world.tree(links[0]).unwrap().positions().iter().all(|&angle| angle > 6.0));
}

fn a_lever_holds_only_the_load_that_its_motor_can(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let [light, heavy] = [(0.0, 0.8), (5.0, 1.3)].map(|(z, mass)| {
        let lever = Body::dynamic(Shape::cuboid(3.0, 0.1, 1.0)).at([0.0, 0.0, z]).mass(2.0);
        let brake = Motor::velocity(0.0).max_force(2.0 * G);
        let (lever, _) = mount(&mut world, lever, |joint| joint.reduced(true).motor(brake));
        let load = Body::dynamic(Shape::cuboid(0.25, 0.25, 0.25)).at([2.0, 0.35, z]).mass(mass);
        (lever, world.add(load).unwrap())
    });
    world.run(1.0);
    assert_near(world.place(light.1).y, 0.35, 0.002);
    assert_below(world.place(heavy.1).y, 0.15);
    assert_near(world.tree_torques(light.0).unwrap()[0] as f32, 1.6 * G, 0.02);
    assert_near(world.tree_torques(heavy.0).unwrap()[0] as f32, 2.0 * G, 1e-4);
}

/// Schröder's (1990) chain, and a fine integration of it. Of equal links, the first is the root.
fn three_bars_move_the_same_from_any_root(backend: Backend) {
    let mut world = weightless(backend);
    let middles = [[0, 1, 2], [2, 1, 0], [1, 0, 2], [1, 2, 0]].map(|order: [usize; 3]| {
        let mut bars = [None; 3];
        for at in order {
            let bar =
                Body::dynamic(Shape::cuboid(5.0, 0.5, 0.25)).at([8.0 * at as f32 - 8.0, 0.0, 0.0]);
            let spin = if at == 2 { 0.1 } else { 0.0 };
            let bar = bar.velocity([0.0, 4.0 * spin, 0.0]).angular_velocity([0.0, 0.0, spin]);
            bars[at] = world.add(bar.mass(1.0).mask(0)).ok();
        }
        for at in order.into_iter().filter(|&at| at != 1) {
            let joint = hinge(bars[1], bars[at].unwrap()).anchor([4.0 * at as f32 - 4.0, 0.0, 0.0]);
            world.add_joint(joint.axis(Vec3::Z)).unwrap();
        }
        assert_eq!(world.tree(bars[1].unwrap()).map(|tree| tree.root()).ok(), bars[order[0]]);
        bars[1].unwrap()
    });
    world.run(1.0);
    let figures = middles.map(|bar| world.velocity(bar).with_z(world.spin(bar).z));
    for found in figures {
        assert_below(
            (found / Vec3::new(1.326665e-2, 9.19491e-4, 3.19274e-4) - 1.0).abs().max_element(),
            0.01,
        );
        assert_below((found / figures[0] - 1.0).abs().max_element(), 1e-3);
    }
}

/// Stępień's (2013) cube, made of two halves so that it is a tree.
fn a_spinning_root_keeps_its_speeds(backend: Backend) {
    let mut world = weightless(backend);
    let (velocity, spin) =
        (Vec3::new(15.4355, -12.0092, 5.99297), Vec3::new(-12.9186, -11.8749, 6.68083));
    let halves = [-0.25, 0.25].map(|x| {
        let half =
            Body::dynamic(Shape::cuboid(0.25, 0.5, 0.5)).at([x, 5.0, 0.0]).angular_velocity(spin);
        world.add(half.velocity(velocity + spin.cross(Vec3::X * x))).unwrap()
    });
    world.add_joint(Joint::fixed(halves[0], halves[1]).reduced(true)).unwrap();
    world.run(10.0);
    let mean = (world.velocity(halves[0]) + world.velocity(halves[1])) / 2.0;
    assert_below(mean.distance(velocity) / velocity.length(), 1e-4);
    assert_near(world.spin(halves[0]).length() / spin.length(), 1.0, 1e-3);
}

fn floating_arm(world: &mut World, more: fn(Joint) -> Joint) -> Vec<BodyHandle> {
    let link = |x| Body::dynamic(Shape::cuboid(0.4, 0.05, 0.05)).at([x, 0.0, 0.0]).mask(0);
    let links = world.add_all([0.5, 1.5, 2.5, 3.5].map(link)).unwrap();
    for (at, axis) in [Vec3::Z, Vec3::Y, Vec3::Z].into_iter().enumerate() {
        let joint = hinge(Some(links[at]), links[at + 1]).anchor([at as f32 + 1.0, 0.0, 0.0]);
        world.add_joint(more(joint.axis(axis))).unwrap();
    }
    links
}

fn fast_motors_leave_a_floating_arm_at_rest(backend: Backend) {
    let mut world = weightless(backend);
    let links = floating_arm(&mut world, |joint| joint.motor(Motor::position(2.0)));
    world.run(1.0);
    assert_near(world.tree(links[0]).unwrap().positions()[1] as f32, 2.0, 1e-3);
    assert_below(world.spin(links[0]).length(), 0.02);
}

fn a_tree_follows_its_root_when_that_is_moved(backend: Backend) {
    let mut world = weightless(backend);
    let links = floating_arm(&mut world, |joint| joint);
    world.edit(links[0], Edit::Position([0.5, 5.0, 0.0])).unwrap();
    world.step().unwrap();
    assert_below(world.place(links[3]).distance(Vec3::new(3.5, 5.0, 0.0)), 1e-3);
}

fn rules_give_their_known_answers(backend: Backend) {
    let mut world = weightless(backend);
    let spun = || wheel().angular_velocity([0.0, 0.0, 2.0]);
    let mut add = |body, more: &dyn Fn(Joint) -> Joint| {
        mount(&mut world, body, |it| more(it.reduced(true))).1
    };
    let geared = add(wheel(), &|it| it.armature(3.0).motor(Motor::velocity(50.0).max_force(1.0)));
    let damped = add(spun(), &|it| it.damping(0.5));
    let rubbed = add(spun(), &|it| it.friction(4.0));
    let stopped = add(spun(), &|it| it.limits(-0.1, 1.0));
    let returned = add(wheel(), &|it| it.limits(1.0, f32::INFINITY));
    let sprung = add(spun(), &|it| it.spring(Spring::new(100.0, 0.0)));
    let driven = add(wheel(), &|it| it.motor(Motor::position(7.0).gains(1e12, 1e9)));
    let served = add(wheel(), &|it| it.motor(Motor::position(1.0).max_force(40.0)));
    let (turned, goal) =
        (world.add(wheel()).unwrap(), Quat::from_scaled_axis(Vec3::new(1.0, -1.0, 0.5)));
    let motor = AngularMotor::rotation(goal).max_force(60.0);
    let neck = world.add_joint(ball_joint(None, turned).angular_motor(motor)).unwrap();
    let coned = world.add(spun()).unwrap();
    world.add_joint(ball_joint(None, coned).cone(0.5)).unwrap();
    while world.time() < 1.0 - 1e-9 {
        world.step().unwrap();
        assert_below(Vec3::from(world.joint_reaction(neck).unwrap().torque).length(), 60.01);
    }
    let read = |joint| world.joint(joint).map(|it| (it.coordinate() as f32, it.speed())).unwrap();
    assert_near(read(geared).1, 0.25, 1e-4);
    assert_near(read(damped).1, 2.0 * (-0.5f32).exp(), 2e-3);
    assert_near(read(rubbed).0, 0.5, 0.01);
    assert_near(read(rubbed).1, 0.0, 1e-6);
    assert_near(read(stopped).0, 1.0, 1e-4);
    assert_near(read(returned).1, 0.0, 1e-3);
    assert_near(read(sprung).1.hypot(10.0 * read(sprung).0), 2.0, 0.05);
    assert_near(read(driven).0, 7.0, 1e-4);
    assert_near(read(served).0, 1.0, 1e-4);
    assert_below(world.turn(turned).angle_between(goal), 2e-3);
    assert_near((world.turn(coned) * Vec3::X).angle_between(Vec3::X), 0.5, 1e-3);
}

fn massless_links_make_a_ball_joint_of_three_hinges(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let bob = || {
        Body::dynamic(Shape::cuboid(0.1, 0.2, 0.3))
            .at([0.5, -1.0, 0.2])
            .velocity([0.0, 0.2, 1.0])
            .angular_velocity([-0.8, -0.4, 0.0])
            .mask(0)
    };
    let [whole, gimballed] = [(); 2].map(|()| world.add(bob()).unwrap());
    let pivot = world.add_joint(ball_joint(None, whole).anchor(Vec3::ZERO)).unwrap();
    let rings = [(); 2].map(|()| world.add(ball([0.0; 3]).mass(0.0).mask(0)).unwrap());
    let joints = [
        (None, rings[0], Vec3::X),
        (Some(rings[0]), rings[1], Vec3::Y),
        (Some(rings[1]), gimballed, Vec3::Z),
    ];
    let [first, ..] = joints
        .map(|(a, b, axis)| world.add_joint(hinge(a, b).anchor(Vec3::ZERO).axis(axis)).unwrap());
    world.run(1.5);
    assert_below(world.place(whole).distance(world.place(gimballed)), 2e-3);
    assert_below(world.turn(whole).angle_between(world.turn(gimballed)), 1e-2);
    let [one, other] =
        [pivot, first].map(|joint| Vec3::from(world.joint_reaction(joint).unwrap().force));
    assert!(one.y > 200.0 && one.distance(other) < 0.01 * one.length(), "{one} and {other}");
}

fn a_kinematic_base_carries_its_tree(backend: Backend) {
    let mut world = weightless(backend);
    let table = Body::kinematic(Shape::sphere(0.1))
        .velocity([0.0, 0.0, 3.0])
        .angular_velocity([0.0, 0.0, 1.0]);
    let table = world.add(table).unwrap();
    let bead = world.add(ball([1.0, 0.0, 0.0]).velocity([0.0, 1.0, 3.0]).mask(0)).unwrap();
    let rail = world.add_joint(Joint::slider(table, bead).reduced(true)).unwrap();
    world.run(1.0);
    // A bead on a turning wire.
    assert_near(world.joint(rail).unwrap().coordinate() as f32, 1f32.cosh() - 1.0, 3e-3);
    assert_below(world.max_joint_gap(), 1e-5);
}

#[test]
fn a_tumbling_tree_keeps_its_energy_and_angular_momentum() {
    let mut world = weightless(Backend::Cpu);
    let (spin, mut links) = (Vec3::new(1.0, 2.0, 3.0), Vec::<BodyHandle>::new());
    for x in [-1.0, 0.0, 1.0] {
        let link =
            Body::dynamic(Shape::cuboid(0.5, 0.2, 0.1)).at([x, 0.0, 0.0]).angular_velocity(spin);
        let link = world.add(link.velocity(spin.cross(Vec3::X * x)).mass(1.0).mask(0)).unwrap();
        if let Some(&last) = links.last() {
            world
                .add_joint(
                    Joint::universal(last, link)
                        .anchor([x - 0.5, 0.0, 0.0])
                        .axis(Vec3::Y)
                        .second_axis(Vec3::Z)
                        .reduced(true),
                )
                .unwrap();
        }
        links.push(link);
    }
    let momentum = |world: &World| {
        let moments = Vec3::new(0.05, 0.26, 0.29) / 3.0;
        let of = |&link: &BodyHandle| {
            let turn = world.turn(link);
            turn * (moments * (turn.inverse() * world.spin(link)))
                + world.place(link).cross(world.velocity(link))
        };
        links.iter().map(of).sum::<Vec3>()
    };
    let (energy, before) = (world.energy(), momentum(&world));
    world.run(60.0);
    assert_near((world.energy() / energy) as f32, 1.0, 0.01);
    assert_below(momentum(&world).distance(before) / before.length(), 2e-3);
}

#[test]
fn a_joint_with_an_armature_stays_in_the_tree_of_its_loop() {
    let mut world = world_with(Backend::Cpu, |_| {});
    let bars = rods(&mut world, Vec3::ZERO, &[0.5, FRAC_PI_2, 0.5 + 2.0 * FRAC_PI_2], hinge);
    let last = world.add_joint(hinge(None, bars[2]).anchor(Vec3::X).axis(Vec3::Z)).unwrap();
    world.step().unwrap();
    let speed = world.joint(last).unwrap().speed();
    world.edit_joint(last, |joint| joint.armature(1000.0)).unwrap();
    world.run(0.5);
    assert!(world.joint(last).unwrap().is_in_tree());
    assert_near(world.joint(last).unwrap().speed(), speed, 0.01);
}
