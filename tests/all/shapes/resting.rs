//! Shapes of every kind at rest, rolling and sliding, against known answers.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{Quat, Vec3};
use rockfall::{Backend, Body, BodyHandle, Event, Part, Shape, World};

use crate::shapes::kit::{
    box_corners, channel, circle, cube_lists, mesh, rubble, sheet, table, terrain,
};
use crate::support::{
    G, Probe, assert_below, assert_near, ball, cube, floor, floored, on_every_backend, weightless,
    world_with,
};

on_every_backend!(
    every_kind_rests_on_every_kind,
    a_pyramid_of_hulls_stands,
    a_compound_turns_about_its_mass_centre,
    rubble_on_hills_resumes_to_equal_bits,
    a_cylinder_rolls_true,
    seams_do_not_deflect,
);

const ON_ITS_SIDE: [f32; 4] = [FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2];

/// One of each kind that can move, reaching from y = −0.5 to 0.5.
fn solids() -> Vec<Shape> {
    let post = Part::new(Shape::cylinder(0.2, 0.5));
    let foot = Part::new(Shape::cuboid(0.5, 0.1, 0.5)).at([0.0, -0.4, 0.0]);
    let gem = [box_corners([0.3, 0.5, 0.3]), box_corners([0.5, 0.1, 0.5])].concat();
    vec![
        Shape::sphere(0.5),
        Shape::cuboid(0.6, 0.5, 0.6),
        Shape::capsule(0.4, 0.1),
        Shape::cylinder(0.6, 0.5),
        Shape::cone(0.7, 0.5),
        Shape::hull(&gem).unwrap(),
        Shape::compound([post, foot]).unwrap(),
        channel(),
    ]
}

fn every_kind_rests_on_every_kind(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let surfaces = [terrain(4, 0.7, |_, _| 0.5), sheet(4, 0.7, |_, _| 0.5)];
    let fixed = solids().into_iter().chain(surfaces).map(Body::fixed);
    let bases: Vec<_> = fixed.chain(solids().into_iter().map(Body::dynamic)).collect();
    world.add(Body::fixed(Shape::plane([0.0, 1.0, 0.0]))).unwrap();
    let mut tops = Vec::new();
    for (column, shape) in solids().into_iter().enumerate() {
        let x = 4.0 * column as f32;
        for (row, base) in bases.iter().enumerate() {
            world.add(base.clone().at([x, 0.5, 4.0 * row as f32])).unwrap();
            let at = Vec3::new(x, 1.5, 4.0 * row as f32);
            tops.push((
                world.add(Body::dynamic(shape.clone()).at(at + Vec3::Y * 0.02)).unwrap(),
                at,
            ));
        }
    }
    // Many are balanced on a point, and so fall off in the end.
    world.run(0.6);
    for (top, at) in tops {
        let (place, speed) = (world.place(top), world.velocity(top).length());
        assert!(place.distance(at) < 0.01 && speed < 0.03, "{place} for {at}, at {speed} m/s");
    }
}

fn a_pyramid_of_hulls_stands(backend: Backend) {
    let (mut world, block) = (floored(backend), Shape::hull(&box_corners([0.5; 3])).unwrap());
    let row = |level: u32| {
        (0..10 - level)
            .map(move |at| [at as f32 - (9 - level) as f32 / 2.0, level as f32 + 0.5, 0.0])
    };
    let blocks = world.add_all((0..10).flat_map(row).map(|at| Body::dynamic(block.clone()).at(at)));
    let top = *blocks.unwrap().last().unwrap();
    world.run(2.0);
    assert_below(world.place(top).distance(Vec3::Y * 9.5), 0.02);
    assert_below(world.top_speed(), 0.02);
}

fn seams_do_not_deflect(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let tile = |at: u32| Vec3::new((at % 12) as f32 - 5.5, -0.25, (at / 12) as f32 - 5.5);
    let slab = Shape::cuboid(0.5, 0.25, 0.5);
    let floors = [
        vec![Body::fixed(sheet(13, 1.0, |_, _| 0.0))],
        vec![Body::fixed(terrain(41, 0.3, |_, _| 0.0))],
        (0..144).map(|at| Body::fixed(slab.clone()).at(tile(at))).collect(),
        vec![Body::fixed(
            Shape::compound((0..144).map(|at| Part::new(slab.clone()).at(tile(at)))).unwrap(),
        )],
    ];
    let block = Shape::hull(&box_corners([0.5; 3])).unwrap();
    let sliders = [cube([0.0; 3]), ball([0.0; 3]), Body::dynamic(block), Body::dynamic(table())];
    // Each floor has a group of its own, and its sliders pass through each other.
    let mut expected = Vec::new();
    for (index, floor) in floors.into_iter().enumerate() {
        world.add_all(floor.into_iter().map(|body| body.friction(0.0).group(2 << index))).unwrap();
        for velocity in [[0.7, 0.0, 0.0], [2.0, 0.0, 0.7], [6.0, 0.0, 6.0]].map(Vec3::from) {
            for slider in &sliders {
                let start = Vec3::new(-4.8, 0.5, -4.8);
                let body = slider.clone().at(start).velocity(velocity).group(1).mask(2 << index);
                expected.push((world.add(body).unwrap(), start + 1.5 * velocity));
            }
        }
    }
    world.run(1.5);
    for (index, (body, end)) in expected.into_iter().enumerate() {
        assert!(world.place(body).distance(end) < 0.01, "{index}: {} for {end}", world.place(body));
    }
}

fn a_cylinder_rolls_true(backend: Backend) {
    let angle = 0.2f32;
    let mut world = world_with(backend, |it| it.gravity = [G * angle.sin(), -G * angle.cos(), 0.0]);
    let slab = Shape::hull(&box_corners([30.0, 1.0, 30.0])).unwrap();
    let floors =
        [floor(), Body::fixed(slab).at([0.0, -1.0, 0.0]), Body::fixed(sheet(20, 1.0, |_, _| 0.0))];
    let roller = Body::dynamic(Shape::cylinder(0.5, 0.4)).at([0.0, 0.5, 0.0]).rotation(ON_ITS_SIDE);
    let mut rollers = Vec::new();
    for (index, floor) in floors.into_iter().enumerate() {
        world.add(floor.group(2 << index)).unwrap();
        rollers.push(world.add(roller.clone().group(1).mask(2 << index)).unwrap());
    }
    world.run(3.0);
    let speed = 3.0 * 2.0 / 3.0 * G * angle.sin();
    for roller in rollers {
        assert_near(world.velocity(roller).x, speed, 0.01 * speed);
        assert_near(world.place(roller).y, 0.5, 0.002);
        assert_near(world.place(roller).z, 0.0, 0.01);
    }
}

fn a_compound_turns_about_its_mass_centre(backend: Backend) {
    let mut world = weightless(backend);
    let balls = [0.0, 4.0].map(|x| Part::new(Shape::sphere(0.5)).at([x, 0.0, 0.0]));
    let bell = Body::dynamic(Shape::compound(balls).unwrap()).angular_velocity([0.0, 0.0, 1.0]);
    let (bell, centre) = (world.add(bell).unwrap(), Vec3::X * 2.0);
    world.run(1.0);
    assert_below(world.turn(bell).angle_between(Quat::from_rotation_z(1.0)), 1e-3);
    assert_below((world.place(bell) + world.turn(bell) * centre).distance(centre), 1e-3);
}

fn hills(x: f32, z: f32) -> f32 {
    0.08 * (x * x + z * z) + 0.2 * (2.0 * x).sin() * (1.7 * z).cos()
}

fn pour(world: &mut World, count: u32) -> Vec<BodyHandle> {
    world.add(Body::fixed(terrain(33, 0.5, hills))).unwrap();
    world.add_all(rubble(count, 4, 2.5).map(|body| body.contact_events(true))).unwrap()
}

fn rubble_on_hills_resumes_to_equal_bits(backend: Backend) {
    let mut world = world_with(backend, |settings| settings.threads = Some(2));
    pour(&mut world, 32);
    world.run(1.2);
    assert!(world.counts().manifolds > world.contacts().unwrap().len());
    let mut resumed = World::restore(&world.save().unwrap(), |it| it.threads = Some(1)).unwrap();
    assert!(resumed.warnings().is_empty());
    for _ in 0..20 {
        world.step().unwrap();
        resumed.step().unwrap();
        assert_eq!((world.hash(), world.events()), (resumed.hash(), resumed.events()));
    }
}

#[test]
fn rubble_settles_on_hills_and_each_pair_begins_once() {
    let mut world = world_with(Backend::Cpu, |settings| settings.sleep = true);
    let bodies = pour(&mut world, 48);
    let mut touching = std::collections::BTreeSet::new();
    for _ in 0..480 {
        world.step().unwrap();
        for event in world.events() {
            match *event {
                Event::ContactBegan { bodies, .. } => assert!(touching.insert(bodies)),
                Event::ContactEnded { bodies, .. } => assert!(touching.remove(&bodies)),
                _ => {}
            }
        }
    }
    let listed = world.contacts().unwrap().into_iter().map(|contact| contact.bodies);
    assert!(listed.eq(touching));
    assert_below(world.max_penetration().unwrap(), 0.02);
    let ground = world.bodies().next().unwrap().handle();
    let weight: f32 = bodies.iter().map(|&body| G * world.body(body).unwrap().mass()).sum();
    assert_near(world.contact_force(ground).unwrap()[1], -weight, 0.03 * weight);
}

#[test]
fn a_ball_lies_in_a_groove_on_two_rows_and_sleeps() {
    let mut world = world_with(Backend::Cpu, |settings| settings.sleep = true);
    world.add(Body::fixed(sheet(5, 1.0, |x, _| x.abs()))).unwrap();
    let ball = world.add(ball([0.3, 1.5, 0.4])).unwrap();
    world.run(3.0);
    assert_near(world.place(ball).y, 0.5 / FRAC_1_SQRT_2, 0.003);
    assert_eq!((world.counts().manifolds, world.counts().awake), (2, 0));
    world.remove(ball).unwrap();
    assert_eq!(world.counts().manifolds, 0);
}

#[test]
fn a_body_sunk_in_a_height_field_comes_up() {
    let mut world = world_with(Backend::Cpu, |_| {});
    world.add(Body::fixed(terrain(9, 1.0, |_, _| 0.0))).unwrap();
    let sunk = world.add_all([ball([-2.2, -0.3, 0.1]), cube([2.2, -0.3, 0.1])]).unwrap();
    world.run(1.5);
    sunk.into_iter().for_each(|body| assert_near(world.place(body).y, 0.5, 0.01));
}

#[test]
fn a_turning_mesh_and_a_rising_plane_carry_what_is_on_them() {
    let mut world = world_with(Backend::Cpu, |_| {});
    let turntable = Body::kinematic(sheet(9, 1.0, |_, _| 0.0)).angular_velocity([0.0, 0.5, 0.0]);
    let lift = Body::kinematic(Shape::plane([0.0, 1.0, 0.0])).at([0.0, -9.0, 0.0]);
    world.add_all([turntable, lift.velocity([0.0, 1.0, 0.0])]).unwrap();
    let riders = world.add_all([cube([2.0, 0.5, 0.0]), cube([50.0, -8.5, 0.0])]).unwrap();
    world.run(2.0);
    let carried = Quat::from_rotation_y(1.0) * Vec3::new(2.0, 0.5, 0.0);
    assert_below(world.place(riders[0]).distance(carried), 0.15);
    assert_near(world.place(riders[1]).y, -6.5, 0.01);
}

#[test]
fn thin_discs_come_to_lie_on_every_floor() {
    let rims = circle(32, 0.2).flat_map(|[x, z]| [[x, -0.004, z], [x, 0.004, z]]);
    let discs = [
        (Shape::cylinder(0.2, 0.004), 0.004),
        (Shape::cylinder(0.2, 0.02), 0.02),
        (Shape::cylinder(0.012, 0.001), 0.001),
        (Shape::cone(0.2, 0.01), 0.01),
        (Shape::hull(&rims.collect::<Vec<_>>()).unwrap(), 0.004),
    ];
    let surfaces =
        [Shape::plane([0.0, 1.0, 0.0]), sheet(5, 2.0, |_, _| 0.0), terrain(21, 0.25, |_, _| 0.0)];
    let mut astray = Vec::new();
    for (kind, ground) in surfaces.map(Body::fixed).into_iter().chain([floor()]).enumerate() {
        let mut world = world_with(Backend::Cpu, |_| {});
        world.add(ground.group(2)).unwrap();
        let mut dropped = Vec::new();
        for (shape, half) in &discs {
            for (at, tilt) in [([0.0, 0.1, 0.0], 0.2), ([0.7, 0.3, 0.4], 0.5)] {
                let disc =
                    Body::dynamic(shape.clone()).at(at).rotation(Quat::from_rotation_x(tilt));
                dropped.push((world.add(disc.group(1).mask(2)).unwrap(), *half));
            }
        }
        world.run(3.0);
        let heights = dropped.iter().map(|&(disc, half)| world.place(disc).y / half).enumerate();
        astray
            .extend(heights.filter(|(_, height)| (height - 1.0).abs() > 0.2).map(|it| (kind, it)));
    }
    assert!(astray.is_empty(), "{astray:?}");
}

#[test]
fn a_small_ball_stays_in_a_fast_drum() {
    let mut world = world_with(Backend::Cpu, |_| {});
    let drum = Body::kinematic(mesh(&cube_lists(1.0))).angular_velocity([0.0, 0.0, 6.0]);
    let [drum, ball] = [drum, Body::dynamic(Shape::sphere(0.02))].map(|it| world.add(it).unwrap());
    for _ in 0..600 {
        world.step().unwrap();
        assert_below((world.turn(drum).inverse() * world.place(ball)).abs().max_element(), 1.0);
    }
}

#[test]
fn further_rows_count_against_the_memory_limit() {
    let mut world = world_with(Backend::Cpu, |settings| settings.memory_limit_mb = 1);
    world.add(Body::fixed(sheet(3, 1.0, |x, _| x.abs()))).unwrap();
    let balls = (0..400).map(|_| ball([0.0, 0.7, 0.0]).group(1).mask(2));
    let balls = world.add_all(balls).unwrap();
    let before = world.hash();
    for _ in 0..2 {
        assert_eq!(world.step().unwrap_err().kind(), "memory_limit");
    }
    assert_eq!(world.hash(), before);
    world.remove_all(&balls[100..]).unwrap();
    world.step().unwrap();
    assert_eq!(world.counts().manifolds, 200);
    let vast = world.add(Body::fixed(terrain(150, 1.0, |_, _| 0.0)));
    assert!(vast.unwrap_err().to_string().contains("MB of hulls and meshes"));
}
