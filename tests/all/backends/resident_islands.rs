//! On `gpu-resident` each island has its own effort, whether it is packed or not.

use rockfall::scene::{Scene, Simulation};
use rockfall::{Backend, Body, BodyHandle, Edit, Force, Joint, Shape, World};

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

/// A world whose steps a distant crumb divides.
fn divided(backend: Backend) -> World {
    let mut world = world_with(backend, |_| {});
    world.add(Body::dynamic(Shape::sphere(0.001)).at([0.0, 0.0, 90.0])).unwrap();
    world
}

#[test]
fn a_thruster_turns_with_a_small_body_through_a_divided_step_and_a_snapshot() {
    let mut world = divided(RESIDENT);
    let small = Body::dynamic(Shape::sphere(0.002)).mass(1.0).angular_velocity([0.0, 10.0, 0.0]);
    let small = world.add(small).unwrap();
    world.add_force(Force::thruster(small, [10.0, 0.0, 0.0])).unwrap();
    world.step_many(5).unwrap();
    let mut resumed = World::restore(&world.save().unwrap(), |_| {}).unwrap();
    world.step_many(7).unwrap();
    resumed.step_many(7).unwrap();
    assert!(world.counts().divisions > 1 && resumed.hash() == world.hash());
    // It has turned by 2 radians.
    assert_near(world.velocity(small).x, 2f32.sin(), 0.01);
    assert_near(world.velocity(small).z, 2f32.cos() - 1.0, 0.01);
}

#[test]
fn a_tree_keeps_up_with_a_turning_base_through_a_divided_step() {
    let mut world = divided(RESIDENT);
    let base =
        world.add(Body::kinematic(Shape::sphere(0.1)).angular_velocity([0.0, 3.0, 0.0])).unwrap();
    let tip = ball([1.0, 0.0, 0.0]).velocity([0.0, 0.0, -3.0]).angular_velocity([0.0, 3.0, 0.0]);
    let tip = world.add(tip).unwrap();
    world.add_joint(Joint::fixed(base, tip).reduced(true)).unwrap();
    world.step_many(10).unwrap();
    assert!(world.counts().divisions > 1);
    assert_near(world.place(tip).z, -0.5f32.sin(), 1e-3);
}

#[test]
fn a_strong_motor_does_not_raise_the_substeps_of_a_jam_elsewhere() {
    // Two pins are further apart than the holes for them, and a swinging bob keeps the error from closing.
    let text = r#"{"settings": {"backend": "gpu-resident"},
        "bodies": [
            {"name": "bar", "shape": {"box": [0.5, 0.5, 0.5]}, "mass": 1},
            {"name": "bob", "shape": {"sphere": 0.3}, "position": [0, -1, 0], "mass": 1, "velocity": [1, 0, 0]},
            {"name": "wheel", "shape": {"sphere": 0.5}, "position": [10, 0, 0], "mass": 1}],
        "joints": [
            {"type": "ball", "bodies": [null, "bar"], "frames": [{"position": [-0.6, 0, 0]}, {"position": [-0.5, 0, 0]}]},
            {"type": "ball", "bodies": [null, "bar"], "frames": [{"position": [0.6, 0, 0]}, {"position": [0.5, 0, 0]}]},
            {"type": "ball", "bodies": ["bar", "bob"], "anchor": [0, -0.5, 0]},
            {"type": "hinge", "bodies": [null, "wheel"], "motor": {"velocity": 1, "max_force": FORCE}}]}"#;
    let [weak, strong] = ["1", "1e5"].map(|force| {
        let mut run =
            Simulation::new(Scene::from_json(&text.replace("FORCE", force)).unwrap()).unwrap();
        run.world_mut().step_many(8).unwrap();
        run.world().counts().max_substeps
    });
    assert!(weak > 4 && strong == weak, "{weak} {strong}");
}

#[test]
fn bodies_that_start_asleep_begin_their_contacts_when_they_wake() {
    for backend in [Backend::Cpu, RESIDENT] {
        let mut world = world_with(backend, |settings| settings.sleep = true);
        world.add(floor()).unwrap();
        let sleeper = world.add(cube([0.0, 0.5, 0.0]).asleep(true).contact_events(true)).unwrap();
        world.step_many(2).unwrap();
        assert_eq!(world.events(), [], "{backend:?}");
        world.edit(sleeper, Edit::Wake).unwrap();
        world.step().unwrap();
        assert_eq!(world.events().len(), 1, "{backend:?}");
    }
}
