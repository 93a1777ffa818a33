//! A step that divides itself, and the cap on its effort. To the user, a step is still `dt` long.

use glam::Vec3;
use rockfall::{Backend, Body, BodyHandle, Edit, Event, Shape, World};

use crate::support::*;

fn crumb(at: [f32; 3]) -> Body {
    Body::dynamic(Shape::sphere(0.001)).at(at).mass(1e-5)
}

fn heap_of_crumbs(world: &mut World, x: f32) -> Vec<BodyHandle> {
    let crumbs = (0..4).flat_map(|layer| {
        let shift = Vec3::new(x + 4e-4 * layer as f32, 0.0, 3e-4 * layer as f32);
        grid(3, 0.0022, 0.002 + 0.003 * layer as f32).map(move |at| Vec3::from(at) + shift)
    });
    world.add_all(crumbs.map(|at| crumb(at.into()))).unwrap()
}

on_every_backend!(
    forces_and_kinematic_bodies_keep_their_meaning,
    a_bounce_within_one_step_is_reported,
    a_contact_force_is_the_mean_over_the_step,
    a_snapshot_between_divided_steps_resumes_to_the_same_bits,
    a_cap_holds_and_keeps_bodies_out_of_the_floor,
    a_crushed_heap_stays_in_its_box_and_in_the_report,
    absurd_effort_is_refused_with_its_cure;
    crumbs_do_not_change_the_path_of_boulders,
);

fn forces_and_kinematic_bodies_keep_their_meaning(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let pushed = world.add(crumb([0.0; 3])).unwrap();
    let lift = Body::kinematic(Shape::cuboid(0.1, 0.1, 0.1)).at([1.0, -0.1, 0.0]);
    let lift = world.add(lift.velocity([0.0, 0.03, 0.0])).unwrap();
    let rider = world.add(crumb([1.0, 0.001, 0.0]).velocity([0.0, 0.03, 0.0])).unwrap();
    world.edit(pushed, Edit::Force([6e-5, 0.0, 0.0])).unwrap();
    world.run(0.1);
    assert!(world.counts().divisions > 1);
    // The force acted for one whole step.
    assert_near(world.velocity(pushed).x, 0.1, 1e-5);
    assert_near(world.velocity(pushed).y, -0.1 * G, 1e-4);
    assert_near(world.place(lift).y, -0.097, 1e-6);
    assert_near(world.place(rider).y, 0.004, 2e-5);
}

fn a_bounce_within_one_step_is_reported(backend: Backend) {
    let mut world = floored(backend);
    let falling = crumb([0.0, 0.003, 0.0]).velocity([0.0, -0.5, 0.0]);
    let falling = world.add(falling.restitution(0.9).contact_events(true)).unwrap();
    world.step().unwrap();
    assert!(world.velocity(falling).y > 0.3);
    let events = world.events();
    assert!(
        matches!(events, [Event::ContactBegan { .. }, Event::ContactEnded { .. }]),
        "{events:?}"
    );
}

fn a_contact_force_is_the_mean_over_the_step(backend: Backend) {
    let mut world = floored(backend);
    let landing = world.add(crumb([0.0, 0.0015, 0.0]).velocity([0.0, -0.1, 0.0])).unwrap();
    world.step().unwrap();
    let expected = 1e-5 * (0.1 * 60.0 + G);
    assert_near(world.contact_force(landing).unwrap()[1], expected, 0.02 * expected);
}

fn a_snapshot_between_divided_steps_resumes_to_the_same_bits(backend: Backend) {
    let mut unbroken = floored(backend);
    heap_of_crumbs(&mut unbroken, 0.0);
    column(&mut unbroken, 0.52, 3);
    unbroken.add(Body::dynamic(Shape::sphere(0.01)).at([0.0, 0.05, 0.0])).unwrap();
    unbroken.run(0.05);
    let snapshot = unbroken.save().unwrap();
    let mut resumed = World::restore(&snapshot, |settings| settings.threads = Some(3)).unwrap();
    for step in 0..8 {
        unbroken.step().unwrap();
        resumed.step().unwrap();
        assert_eq!(resumed.hash(), unbroken.hash(), "step {step}");
    }
}

fn a_cap_holds_and_keeps_bodies_out_of_the_floor(backend: Backend) {
    let mut world = world_with(backend, |settings| settings.max_substeps = Some(6));
    world.add(Body::fixed(Shape::cuboid(5.0, 0.01, 5.0)).at([0.0, -0.01, 0.0])).unwrap();
    let plate = Body::dynamic(Shape::cuboid(0.5, 0.05, 0.5)).at([0.0, 0.05, 0.0]).mass(1.0);
    let plate = world.add(plate).unwrap();
    world.add(cube([0.0, 0.6, 0.0]).mass(100.0)).unwrap();
    let crumbs = heap_of_crumbs(&mut world, 2.0);
    for _ in 0..60 {
        world.step().unwrap();
        assert!(world.counts().max_substeps <= 6);
    }
    assert!(world.place(plate).y > 0.035);
    assert!(crumbs.iter().all(|&crumb| world.place(crumb).y > 0.0007));
    let over = world.stats().over_tolerance.expect("six substeps are too few");
    assert!(over.substeps_needed > 6);
}

fn a_crushed_heap_stays_in_its_box_and_in_the_report(backend: Backend) {
    let mut world = world_with(backend, |it| (it.max_substeps, it.sleep) = (Some(4), true));
    for normal in [Vec3::Y, Vec3::X, -Vec3::X, Vec3::Z, -Vec3::Z] {
        let half = Vec3::splat(0.1) - 0.0995 * normal.abs();
        let wall = Body::fixed(Shape::cuboid(half.x, half.y, half.z));
        world.add(wall.at(-0.0005 * normal - 0.0045 * normal.with_y(0.0))).unwrap();
    }
    let places = (0..12).flat_map(|layer| grid(4, 0.0022, 0.0012 + 0.0023 * layer as f32));
    let nudged = |(index, at): (usize, [f32; 3])| Vec3::from(at) + 3e-5 * (index % 7) as f32;
    let crumbs = world.add_all(places.enumerate().map(|it| crumb(nudged(it).into()))).unwrap();
    world.run(0.5);
    for at in crumbs.into_iter().map(|crumb| world.place(crumb)) {
        assert!(at.y > 0.0005 && at.x.abs().max(at.z.abs()) < 0.004, "{at}");
    }
    assert!(world.stats().over_tolerance.is_some());
}

#[test]
fn an_island_that_sleeps_over_the_tolerance_is_still_reported() {
    let mut world = world_with(Backend::Cpu, |it| (it.max_substeps, it.sleep) = (Some(4), true));
    world.add(floor()).unwrap();
    column(&mut world, 0.0, 1);
    let heavy = world.add(cube([0.0, 1.5, 0.0]).mass(40.0)).unwrap();
    world.run(6.0);
    assert!(world.counts().awake == 0 && world.stats().over_tolerance.is_some());
    world.remove(heavy).unwrap();
    world.run(2.0);
    assert_eq!(world.stats().over_tolerance, None);
}

fn absurd_effort_is_refused_with_its_cure(backend: Backend) {
    let dust = |max_substeps| {
        let mut world = world_with(backend, |it| (it.dt, it.max_substeps) = (10.0, max_substeps));
        world.add(Body::dynamic(Shape::sphere(1e-5))).unwrap();
        (world.step(), world.steps())
    };
    let (refusal, steps) = dust(None);
    let message = refusal.unwrap_err().to_string();
    assert!(
        ["2e-5 m wide", "lower dt", "max_substeps"].iter().all(|it| message.contains(it)),
        "{message}"
    );
    assert_eq!((steps, dust(Some(8)).1), (0, 1));
}

fn crumbs_do_not_change_the_path_of_boulders(backend: Backend) {
    let path = |with_crumbs: bool| {
        let mut world = floored(backend);
        let askew = |level: u8| cube([0.2 * f32::from(level), 0.6 + 1.1 * f32::from(level), 0.0]);
        let boulders = world.add_all((0..5).map(askew)).unwrap();
        with_crumbs.then(|| heap_of_crumbs(&mut world, -3.0));
        world.run(0.5);
        assert_eq!(world.counts().divisions > 1, with_crumbs);
        boulders.into_iter().map(|body| world.precise(body)).collect::<Vec<_>>()
    };
    assert_eq!(path(true), path(false));
}

#[test]
fn fixed_substeps_leave_the_step_whole() {
    let mut world = world_with(Backend::Cpu, |settings| settings.substeps = Some(5));
    heap_of_crumbs(&mut world, 0.0);
    world.step().unwrap();
    assert_eq!((world.counts().max_substeps, world.counts().divisions), (5, 1));
}

/// The boulder takes whole steps until the crumb is about to reach it, and must catch up first.
#[test]
fn a_crumb_meets_a_moving_boulder_where_it_is_at_that_time() {
    let mut world = world_with(Backend::Cpu, |_| {});
    let boulder = world.add(cube([0.0; 3]).velocity([1.0, 0.0, 0.0])).unwrap();
    let crumb = world.add(crumb([0.56, 0.0, 0.0]).velocity([-0.5, 0.0, 0.0])).unwrap();
    for _ in 0..6 {
        world.step().unwrap();
        assert!(world.place(crumb).x - world.place(boulder).x > 0.50098);
    }
    assert_near(world.velocity(crumb).x, 1.0, 0.02);
}
