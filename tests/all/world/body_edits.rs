//! A body's mass, material, filter, kind and shape, and the length of a step, can change in mid-run.

use glam::Vec3;
use rockfall::{Backend, Body, BodyKind, Edit, Event, Joint, Settings, Shape, World};

use crate::support::*;

on_every_backend!(
    a_new_mass_answers_a_push,
    a_new_material_acts_on_a_contact_that_lasts,
    a_new_filter_lets_a_body_through,
    a_shelf_falls_with_its_load_once_it_is_dynamic,
    a_new_shape_rests_at_its_own_height,
    a_joint_keeps_its_place_on_a_changed_body,
    time_and_lifetimes_run_on_with_a_new_dt,
    a_body_that_loses_its_mass_stays_at_rest,
    a_stack_stays_at_rest_when_time_slows_down,
);

fn a_new_mass_answers_a_push(backend: Backend) {
    let mut world = weightless(backend);
    let puck = world.add(cube([0.0; 3]).mass(1.0).velocity([1.0, 0.0, 0.0])).unwrap();
    world.run(0.1);
    world.edit(puck, Edit::Force([240.0, 0.0, 0.0])).unwrap();
    world.edit_body(puck, |body| body.mass(8.0)).unwrap();
    world.run(0.1);
    assert_near(world.velocity(puck).x, 1.0 + 240.0 / 60.0 / 8.0, 1e-5);
    assert_near(world.body(puck).unwrap().inertia_tensor()[1], 8.0 / 6.0, 1e-6);
}

fn a_new_material_acts_on_a_contact_that_lasts(backend: Backend) {
    let mut world = floored(backend);
    let sled = cube([0.0, 0.5, 0.0]).friction(0.0).velocity([3.0, 0.0, 0.0]).contact_events(true);
    let sled = world.add(sled).unwrap();
    world.run(0.2);
    let mut slide = |change: fn(Body) -> Body| {
        let before = world.velocity(sled).x;
        world.edit_body(sled, change).unwrap();
        // A snapshot takes the contact to the host and back.
        world.save().unwrap();
        for _ in 0..12 {
            world.step().unwrap();
            assert_eq!(world.events(), &[] as &[Event]);
        }
        (before - world.velocity(sled).x) / (0.2 * G)
    };
    assert_near(slide(|body| body.friction(0.15)), 0.3, 0.01);
    assert_near(slide(|body| body.mass(900.0).restitution(0.2)), 0.3, 0.01);
    assert_near(slide(|body| body.friction_along([1.0, 0.0, 0.0], 0.0)), 0.0, 0.01);
    world.edit_body(sled, |body| body.velocity([0.0, -4.0, 0.0])).unwrap();
    world.step().unwrap();
    assert_near(world.velocity(sled).y, 0.8 - G / 60.0, 0.1);
}

fn a_new_filter_lets_a_body_through(backend: Backend) {
    let mut world = World::new(Settings::default().backend(backend)).unwrap();
    world.add(floor()).unwrap();
    let [lower, upper] = column(&mut world, 0.0, 2)[..] else { unreachable!() };
    world.run(1.0);
    world.edit_body(upper, |body| body.tag(7).lifetime(60.0)).unwrap();
    world.step().unwrap();
    assert!(world.body(upper).unwrap().is_asleep() && world.body(upper).unwrap().tag() == 7);
    world.edit_body(lower, |body| body.mask(0)).unwrap();
    world.run(1.0);
    assert_near(world.place(lower).y, 0.5 - G / 2.0, 0.05);
    assert_near(world.place(upper).y, 0.5, 0.01);
}

fn a_shelf_falls_with_its_load_once_it_is_dynamic(backend: Backend) {
    let mut world = World::new(Settings::default().backend(backend)).unwrap();
    let shelf = world.add(Body::fixed(Shape::cuboid(2.0, 0.5, 2.0))).unwrap();
    let load = world.add(cube([0.0, 1.0, 0.0])).unwrap();
    world.run(1.0);
    world.edit_body(shelf, |body| body.kind(BodyKind::Dynamic)).unwrap();
    world.run(0.2);
    assert_near(world.velocity(load).y, -0.2 * G, 0.02);
    world.edit_body(shelf, |body| body.kind(BodyKind::Static)).unwrap();
    let height = world.place(shelf).y;
    world.run(0.5);
    assert_eq!(world.place(shelf).y, height);
    assert_near(world.place(load).y, height + 1.0, 0.01);
}

fn a_new_shape_rests_at_its_own_height(backend: Backend) {
    let mut world = floored(backend);
    let block = world.add(cube([0.0, 0.5, 0.0])).unwrap();
    world.run(0.1);
    world.edit_body(block, |body| body.shape(Shape::cuboid(0.5, 0.2, 0.5))).unwrap();
    world.run(0.6);
    assert_near(world.place(block).y, 0.2, 0.003);
    assert_near(world.body(block).unwrap().mass(), 400.0, 1e-3);
}

fn a_joint_keeps_its_place_on_a_changed_body(backend: Backend) {
    for reduced in [false, true].into_iter().take(if backend == Backend::Cpu { 2 } else { 1 }) {
        let mut world = world_with(backend, |_| {});
        let hook = world.add(Body::fixed(Shape::sphere(0.5)).at([0.0, 2.0, 0.0])).unwrap();
        let bob = world.add(cube([0.0; 3]).mass(1.0)).unwrap();
        let joint = Joint::ball(hook, bob).anchor(Vec3::Y).reduced(reduced);
        let joint = world.add_joint(joint).unwrap();
        world.run(0.1);
        world.edit_body(bob, |body| body.mass(5.0).center_of_mass([0.0, -0.25, 0.0])).unwrap();
        world.run(0.2);
        assert_below(world.place(bob).length(), 1e-4);
        assert_near(Vec3::from(world.joint_reaction(joint).unwrap().force).length(), 5.0 * G, 0.05);
        world.edit_body(hook, |body| body.kind(BodyKind::Dynamic)).unwrap();
        world.run(0.2);
        assert_near(world.velocity(bob).y, -0.2 * G, 1e-3);
        assert_near(world.place(hook).distance(world.place(bob)), 2.0, 1e-4);
    }
}

fn time_and_lifetimes_run_on_with_a_new_dt(backend: Backend) {
    let mut world = floored(backend);
    let block = world.add(cube([0.0, 0.5, 0.0])).unwrap();
    let spark = world.add(cube([5.0, 100.0, 0.0]).lifetime(1.0)).unwrap();
    world.run(0.5);
    world.set_dt(0.01).unwrap();
    world.run(0.49);
    assert_near(world.time() as f32, 0.99, 1e-6);
    assert_near(world.velocity(spark).y, -0.99 * G, 1e-3);
    assert_near(world.place(block).y, 0.5, 0.003);
    world.step().unwrap();
    assert!(!world.contains(spark));
}

#[test]
fn a_refused_change_changes_nothing() {
    let mut world = floored(Backend::Cpu);
    let block = world.add(cube([0.0, 0.5, 0.0])).unwrap();
    let before = world.body(block).unwrap().to_body();
    let refusal = world.edit_body(block, |body| body.at([9.0; 3]).tag(1).mass(-1.0)).unwrap_err();
    assert!(refusal.to_string().starts_with("mass"), "{refusal}");
    assert!(world.set_dt(0.0).unwrap_err().to_string().starts_with("dt"));
    assert_eq!(world.body(block).unwrap().to_body(), before);
}

fn a_body_that_loses_its_mass_stays_at_rest(backend: Backend) {
    let mut world = floored(backend);
    let tank = world.add(cube([0.0, 0.5, 0.0]).mass(1000.0)).unwrap();
    world.run(0.3);
    world.edit_body(tank, |body| body.mass(1.0)).unwrap();
    for _ in 0..6 {
        world.step().unwrap();
        assert_below(world.place(tank).distance(Vec3::Y * 0.5), 1e-3);
    }
}

fn a_stack_stays_at_rest_when_time_slows_down(backend: Backend) {
    let mut world = floored(backend);
    let small = |level: u8| {
        Body::dynamic(Shape::cuboid(0.1, 0.1, 0.1)).at([0.0, 0.1 + 0.2 * f32::from(level), 0.0])
    };
    let top = world.add_all((0..4).map(small)).unwrap()[3];
    world.run(1.0);
    world.set_dt(5e-4).unwrap();
    world.step_many(20).unwrap();
    let mut resumed = World::restore(&world.save().unwrap(), |_| {}).unwrap();
    resumed.step_many(20).unwrap();
    for round in 0..20 {
        world.step_many(20).unwrap();
        assert!(round > 0 || world.hash() == resumed.hash());
        assert_below(world.velocity(top).length(), 0.05);
    }
    assert_near(world.place(top).y, 0.7, 1e-4);
}

#[test]
fn lifetimes_and_emitters_keep_time_while_dt_jitters() {
    let text = r#"{"bodies": [{"shape": {"sphere": 1}, "lifetime": 2}],
        "emitters": [{"rate": 10, "body": {"shape": {"sphere": 0.1}, "position": [9, 0, 0], "mask": 0}}]}"#;
    let mut run =
        rockfall::scene::Simulation::new(rockfall::scene::Scene::from_json(text).unwrap()).unwrap();
    let mut expired = 0.0;
    for step in 0..200u8 {
        run.world_mut().set_dt(0.012 + 0.001 * f64::from(step % 11)).unwrap();
        run.step().unwrap();
        if run.world().events().iter().any(|event| matches!(event, Event::Expired { .. })) {
            expired = run.world().time();
        }
    }
    assert!((2.0..2.023).contains(&expired), "{expired}");
    assert_eq!(run.world().bodies().count() as f64, (10.0 * run.world().time()).ceil());
}

#[test]
fn a_snapshot_that_resumes_with_other_substeps_leaves_sleepers_asleep() {
    let mut world = world_with(Backend::Cpu, |settings| settings.sleep = true);
    let hanging =
        world.add(Body::dynamic(Shape::sphere(0.002)).at([0.0, 5.0, 0.0]).asleep(true)).unwrap();
    world.step().unwrap();
    let mut resumed = World::restore(&world.save().unwrap(), |it| it.substeps = Some(8)).unwrap();
    resumed.step_many(5).unwrap();
    assert_eq!(resumed.place(hanging).y, 5.0);
}
