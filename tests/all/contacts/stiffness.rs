//! Islands that choose their own substeps.

use glam::Vec3;
use rockfall::{Backend, Body, Force, Joint, Shape};

use crate::support::*;

#[test]
fn any_number_of_substeps_holds_a_cube() {
    for substeps in [1, 2, 3, 100] {
        let mut world = world_with(Backend::Cpu, |settings| settings.substeps = Some(substeps));
        world.add(floor()).unwrap();
        let cube = column(&mut world, 0.0, 1)[0];
        world.run(0.5);
        assert_near(world.place(cube).y, 0.5, 0.002);
        assert_eq!(world.counts().max_substeps, substeps);
    }
}

#[test]
fn a_column_near_the_tolerance_settles_on_one_number_of_substeps() {
    let mut world = floored(Backend::Cpu);
    column(&mut world, 0.0, 20);
    world.run(5.0);
    for _ in 0..300 {
        world.step().unwrap();
        assert_eq!(world.counts().max_substeps, 12);
    }
}

#[test]
fn a_pinched_ball_slips_out_and_is_not_shot() {
    let mut world = floored(Backend::Cpu);
    world.add(ball([0.25, 0.5, 0.0])).unwrap();
    let press = rockfall::Body::kinematic(rockfall::Shape::sphere(0.4));
    world.add(press.at([0.0, 1.4, 0.0]).velocity([0.0, -0.1, 0.0])).unwrap();
    for _ in 0..400 {
        world.step().unwrap();
        assert_below(world.top_speed(), 10.0);
    }
}

#[test]
fn crushed_debris_has_no_say_in_the_substeps() {
    let mut world = floored(Backend::Cpu);
    world.add(rockfall::Body::passive(rockfall::Shape::sphere(0.2)).at([0.0, 0.2, 0.0])).unwrap();
    world.add(cube([0.0, 1.0, 0.0])).unwrap();
    world.run(1.0);
    assert_eq!((world.counts().max_substeps, world.stats().over_tolerance), (4, None));
}

on_every_backend!(
    a_light_cube_carries_a_thousand_times_its_mass,
    a_heavy_cube_lands_on_a_light_one,
    a_column_of_a_hundred_stands,
    substeps_fall_again_when_the_load_goes,
    a_tolerance_holds_for_a_large_island,
    an_island_over_tolerance_is_reported_with_its_cure,
    centimetre_cubes_stack_as_metre_ones_do,
    a_stretched_spring_is_borne_from_the_first_step,
    a_whirled_chain_takes_the_substeps_that_its_tension_needs,
);

fn a_light_cube_carries_a_thousand_times_its_mass(backend: Backend) {
    let mut world = floored(backend);
    column(&mut world, 0.0, 1);
    let heavy = world.add(cube([0.0, 1.5, 0.0]).mass(1000.0)).unwrap();
    world.run(10.0);
    assert_below(world.place(heavy).distance(Vec3::Y * 1.5), 0.025);
}

fn a_heavy_cube_lands_on_a_light_one(backend: Backend) {
    let mut world = floored(backend);
    column(&mut world, 0.0, 1);
    let heavy = world.add(cube([0.0, 2.4, 0.0]).mass(500.0)).unwrap();
    for _ in 0..300 {
        world.step().unwrap();
        // It lands at 4.2 m/s, and nothing here is bouncy.
        assert_below(world.velocity(heavy).y, 1.0);
    }
    assert_near(world.place(heavy).y, 1.5, 0.025);
}

fn a_column_of_a_hundred_stands(backend: Backend) {
    let mut world = floored(backend);
    let top = column(&mut world, 0.0, 100)[99];
    world.run(20.0);
    assert_near(world.place(top).y, 99.5, 0.5);
    assert_below(world.place(top).with_y(0.0).length(), 0.5);
}

fn centimetre_cubes_stack_as_metre_ones_do(backend: Backend) {
    let mut world = floored(backend);
    let small = |level: u8| {
        Body::dynamic(Shape::cuboid(0.005, 0.005, 0.005)).at([
            0.0,
            0.005 + 0.01 * f32::from(level),
            0.0,
        ])
    };
    let top = world.add_all((0..10).map(small)).unwrap()[9];
    world.run(10.0);
    assert_below(world.place(top).distance(Vec3::Y * 0.095), 0.001);
}

fn a_stretched_spring_is_borne_from_the_first_step(backend: Backend) {
    let mut world = floored(backend);
    let small = |y: f32| Body::dynamic(Shape::cuboid(0.01, 0.01, 0.01)).at([0.0, y, 0.0]);
    let [lower, upper] = [0.01, 0.03].map(|y| world.add(small(y)).unwrap());
    world.step().unwrap();
    // It pulls with 100 times their weight.
    let spring = Force::spring(None, upper, 500.0).anchors([0.0; 3], [0.0, 0.03, 0.0]);
    world.add_force(spring.rest_length(0.0)).unwrap();
    for _ in 0..10 {
        world.step().unwrap();
        assert_below(world.stats().max_overlap, 0.01 * 0.02);
    }
    assert_below(world.place(lower).distance(Vec3::Y * 0.01), 2e-4);
}

fn a_whirled_chain_takes_the_substeps_that_its_tension_needs(backend: Backend) {
    let (mut world, mut last) = (weightless(backend), None);
    for (link, mass) in [(1.0, 0.05), (2.0, 0.05), (3.0, 5.0)] {
        let bead = Body::dynamic(Shape::sphere(0.02)).at([0.2 * link, 0.0, 0.0]).mass(mass);
        let bead = bead.velocity([0.0, 0.0, -2.0 * link]).angular_velocity([0.0, 10.0, 0.0]);
        let bead = world.add(bead).unwrap();
        world.add_joint(Joint::ball(last, bead).anchor([0.2 * (link - 1.0), 0.0, 0.0])).unwrap();
        last = Some(bead);
    }
    world.run(0.3);
    assert_eq!(world.stats().over_tolerance, None, "a gap that is closing is no jam");
    world.run(0.7);
    assert_below(world.stats().max_joint_gap, 0.0075 * 0.04);
}

fn substeps_fall_again_when_the_load_goes(backend: Backend) {
    let mut world = floored(backend);
    column(&mut world, 0.0, 1);
    let heavy = world.add(cube([0.0, 1.5, 0.0]).mass(300.0)).unwrap();
    world.run(2.0);
    assert!(world.counts().max_substeps >= 16);
    assert_eq!(world.stats().over_tolerance, None);
    world.remove(heavy).unwrap();
    world.run(2.0);
    assert_eq!(world.counts().max_substeps, 4);
}

fn a_tolerance_holds_for_a_large_island(backend: Backend) {
    let mut run = built_in("pyramid", 25, backend, |settings| settings.tolerance = Some(0.001));
    run.world_mut().run(2.0);
    assert_below(run.world().max_penetration().unwrap(), 0.0011);
}

fn an_island_over_tolerance_is_reported_with_its_cure(backend: Backend) {
    let settle = |substeps| {
        let mut world = world_with(backend, |settings| settings.substeps = Some(substeps));
        world.add(floor()).unwrap();
        column(&mut world, 0.0, 1);
        world.add(cube([0.0, 1.5, 0.0]).mass(40.0)).unwrap();
        world.run(3.0);
        world.stats().over_tolerance
    };
    let report = settle(4).expect("four substeps are too few");
    assert_eq!((report.islands, report.bodies, report.substeps), (1, 2, 4));
    assert_eq!(settle(report.substeps_needed), None);
}
