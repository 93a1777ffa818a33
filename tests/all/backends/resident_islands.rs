//! On `gpu-resident` each island has its own effort, whether it is packed or not.

use rockfall::{Backend, Body, BodyHandle, Joint, Shape, World};

use crate::support::*;

const RESIDENT: Backend = Backend::GpuResident;

/// A layer of cubes under another, as one island that is too large to be packed.
fn pavement(world: &mut World) -> Vec<BodyHandle> {
    let far = |[x, y, z]: [f32; 3]| cube([x + 30.0, y, z]);
    world.add_all(grid(13, 1.05, 0.5).chain(grid(12, 1.05, 1.5)).map(far)).unwrap()
}

fn heavy_on_light(world: &mut World) -> Vec<BodyHandle> {
    world.add_all([cube([0.0, 0.5, 0.0]).mass(1.0), cube([0.0, 1.5, 0.0]).mass(300.0)]).unwrap()
}

/// A tree, which shares the dispatches of large islands. It takes many substeps, and strikes the floor.
fn flail(world: &mut World) -> Vec<BodyHandle> {
    let link = |x: f32| cube([x, 1.2, -30.0]).restitution(0.5).velocity([0.0, -6.0, 0.0]);
    let links = world.add_all([link(0.0), link(1.5).angular_velocity([40.0, 0.0, 0.0])]).unwrap();
    world.add_joint(Joint::ball(Some(links[0]), links[1]).reduced(true)).unwrap();
    links
}

#[test]
fn islands_follow_the_same_paths_alone_and_together() {
    let builders = [pavement, heavy_on_light, flail];
    let paths = |only: Option<usize>| {
        let mut world = floored(RESIDENT);
        let built = builders.map(|build| build(&mut world));
        for (_, others) in
            built.iter().enumerate().filter(|it| only.is_some_and(|only| only != it.0))
        {
            world.remove_all(others).unwrap();
        }
        world.step_many(20).unwrap();
        let kept = built.iter().flatten().filter_map(|&body| world.body(body).ok());
        (kept.map(|body| body.position()).collect::<Vec<_>>(), world.counts().max_substeps)
    };
    let (together, most) = paths(None);
    let alone = [0, 1, 2].map(|only| paths(Some(only)));
    assert!(alone[0].1 < alone[2].1 && most >= 32, "{} {} {most}", alone[0].1, alone[2].1);
    let alone: Vec<_> = alone.into_iter().flat_map(|it| it.0).collect();
    assert_eq!(alone.len(), together.len());
    // Pairs are coloured in an order that depends on all of them.
    for (alone, together) in alone.into_iter().zip(together) {
        assert_below(glam::Vec3::from(alone).distance(together.into()), 2e-3);
    }
}

#[test]
fn a_hard_island_among_many_adds_no_dispatches() {
    let dispatches = |is_hard: bool| {
        let mut world = floored(RESIDENT);
        world.add_all(grid(24, 2.0, 0.5).map(|[x, y, z]| ball([x + 30.0, y, z]))).unwrap();
        let top = is_hard.then(|| heavy_on_light(&mut world)[1]);
        world.run(0.7);
        top.inspect(|&top| assert_near(world.place(top).y, 1.5, 0.02));
        world.stats().gpu.as_ref().unwrap().dispatches
    };
    assert!(dispatches(true) <= dispatches(false) + 4);
}

#[test]
fn a_packed_group_that_outlasts_a_dispatch_goes_on_where_it_stopped() {
    let height = |backend| {
        let mut world = world_with(backend, |it| (it.substeps, it.iterations) = (Some(2048), 8));
        let bouncy = ball([0.0, 2.52, 0.0]).restitution(1.0).velocity([0.0, -3.0, 0.0]);
        let all = [floor(), cube([0.0, 0.5, 0.0]), cube([0.0, 1.5, 0.0]), bouncy];
        let top = world.add_all(all).unwrap()[3];
        world.step_many(2).unwrap();
        world.place(top).y
    };
    assert_near(height(RESIDENT), height(Backend::Cpu), 1e-4);
}

#[test]
fn a_ball_that_is_struck_hard_stays_before_a_thin_wall() {
    let mut world = world_with(RESIDENT, |it| (it.gravity, it.substeps) = ([0.0; 3], Some(8)));
    let small = |x: f32| Body::dynamic(Shape::sphere(0.05)).at([x, 0.0, 0.0]).restitution(0.9);
    world.add(Body::fixed(Shape::cuboid(0.005, 1.0, 1.0)).at([0.2, 0.0, 0.0])).unwrap();
    let balls = world.add_all([small(0.0), small(-0.11).velocity([25.0, 0.0, 0.0])]).unwrap();
    world.step_many(10).unwrap();
    balls.into_iter().for_each(|ball| assert_below(world.place(ball).x, 0.15));
}

#[test]
fn a_wide_slab_rests_on_thousands_of_triangles() {
    let mut world = world_with(RESIDENT, |_| {});
    world.add(Body::fixed(Shape::height_field(&[0.0; 1600], 40, [0.05; 2]).unwrap())).unwrap();
    let slab = world.add(Body::dynamic(Shape::cuboid(0.9, 0.1, 0.9)).at([0.0, 0.1, 0.0])).unwrap();
    world.step_many(10).unwrap();
    assert_near(world.place(slab).y, 0.1, 1e-3);
}
