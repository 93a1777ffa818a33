//! What strikes a body breaks it where it lands.

use glam::Vec3;
use rockfall::{Backend, Body, Edit, Event, Fracture, Shape, World};

use super::{cannonball, momentum, wall};
use crate::support::*;

on_every_backend!(
    a_cannonball_makes_a_hole_and_goes_on,
    a_run_resumes_with_the_same_bits,
    a_force_throws_a_ball_through_a_wall_as_the_equal_impulse_does,
    walls_within_one_step_slow_a_ball_as_they_do_far_apart,
    a_blast_blows_out_what_is_near_it_unless_the_glue_is_strong
);

fn a_cannonball_makes_a_hole_and_goes_on(backend: Backend) {
    let mut world = weightless(backend);
    let [wall, ball] = [wall(100, 2e5), cannonball()].map(|body| world.add(body).unwrap());
    let (before, mut energy, mut pieces) = (momentum(&world), world.energy(), Vec::new());
    for _ in 0..8 {
        world.step().unwrap();
        assert!(world.energy() <= energy * (1.0 + 1e-4), "{} after {energy}", world.energy());
        energy = world.energy();
        pieces.extend(world.events().iter().filter_map(|event| match *event {
            Event::Fractured { piece, .. } => Some(piece),
            _ => None,
        }));
    }
    assert_eq!(pieces.len(), world.counts().bodies - 2);
    assert_below(momentum(&world).distance(before), 1e-4 * before.length());
    assert_below(world.velocity(ball).z, -12.0);
    let left = world.body(wall).unwrap().mass() / 4800.0;
    assert!((0.7..0.98).contains(&left), "{left} of the wall is left");
    assert_below(world.velocity(wall).length(), 0.5);
}

fn a_force_throws_a_ball_through_a_wall_as_the_equal_impulse_does(backend: Backend) {
    let edits = [Edit::Impulse([0.0, 0.0, -15_000.0]), Edit::Force([0.0, 0.0, -15_000.0 * 60.0])];
    let [struck, forced] = edits.map(|edit| {
        let mut world = weightless(backend);
        let ball = cannonball().at([0.0, 1.5, 0.5]).velocity([0.0; 3]);
        let [_, ball] = [wall(60, 2e5), ball].map(|body| world.add(body).unwrap());
        world.step_many(2).unwrap();
        world.edit(ball, edit).unwrap();
        world.step_many(5).unwrap();
        assert_near(momentum(&world).z, -15_000.0, 5.0);
        (world.velocity(ball).z, world.counts().bodies)
    });
    assert_below(struck.0, -15.0);
    assert_near(forced.0, struck.0, 0.5);
    assert_eq!(forced.1, struck.1);
}

fn walls_within_one_step_slow_a_ball_as_they_do_far_apart(backend: Backend) {
    let [near, far] = [0.5, 4.0].map(|gap| {
        let mut world = weightless(backend);
        let ball = cannonball().at([0.0, 1.5, 2.0]).velocity([0.0, 0.0, -100.0]);
        let bodies = [wall(60, 2e5).at([0.0, 1.5, -gap]), ball, wall(60, 2e5)];
        let [second, ball, _] = bodies.map(|body| world.add(body).unwrap());
        let (before, energy) = (momentum(&world), world.energy());
        world.step_many(8).unwrap();
        assert_below(momentum(&world).distance(before), 1e-3 * before.length());
        assert!(world.energy() < energy);
        assert_below(world.velocity(second).length(), 2.0);
        world.velocity(ball).z
    });
    assert_near(near, far, -0.25 * far);
}

#[test]
fn a_ball_goes_through_three_panes_in_one_step() {
    for (gap, speed) in [(0.1, 50.0), (0.01, 20.0)] {
        let mut world = weightless(Backend::Cpu);
        let ball = Body::dynamic(Shape::sphere(0.05)).density(7800.0).at([0.0, 0.0, 0.3]);
        let ball = world.add(ball.velocity([0.0, 0.0, -speed])).unwrap();
        let pane = Body::dynamic(Shape::cuboid(0.5, 0.5, 0.003)).density(2500.0);
        let pane = pane.fracture(Fracture::new(60, 1e6));
        world.add_all([0.0, -gap, -2.0 * gap].map(|z| pane.clone().at([0.0, 0.0, z]))).unwrap();
        world.step_many(4).unwrap();
        // Panes that are steps apart leave it 70% of its speed.
        assert_near(world.velocity(ball).z, -0.7 * speed, 0.1 * speed);
    }
}

#[test]
fn a_wall_with_a_hole_in_it_still_stands() {
    for speed in [15.0, 30.0, 100.0] {
        let mut world = floored(Backend::Cpu);
        let wall = world.add(wall(150, 4e5)).unwrap();
        let ball = world.add(cannonball().velocity([0.0, 0.0, -speed])).unwrap();
        world.run(0.4);
        assert_below(world.velocity(ball).z, -0.4 * speed);
        assert_below(world.place(wall).distance(Vec3::Y * 1.5), 0.02);
        assert_below(2000.0, world.body(wall).unwrap().mass());
    }
}

fn a_run_resumes_with_the_same_bits(backend: Backend) {
    let mut world = floored(backend);
    world.add_all([wall(30, 2e5), cannonball().at([0.0, 1.5, 2.0])]).unwrap();
    let mut saved = Vec::new();
    for steps in [2, 4, 4] {
        saved.push(world.save().unwrap());
        (0..steps).for_each(|_| world.step().unwrap());
    }
    assert!(world.counts().bodies > 3);
    for bytes in saved {
        let mut resumed = World::restore(&bytes, |_| {}).unwrap();
        resumed.step_many(10 - resumed.steps()).unwrap();
        assert_eq!(resumed.hash(), world.hash());
    }
}

#[test]
fn a_kinematic_ram_leaves_the_wall_behind() {
    let mut world = weightless(Backend::Cpu);
    let wall = world.add(wall(100, 2e5)).unwrap();
    let ram = Body::kinematic(Shape::sphere(0.3)).at([0.0, 1.5, 1.0]);
    world.add(ram.velocity([0.0, 0.0, -10.0])).unwrap();
    world.run(0.3);
    assert_below(world.velocity(wall).length(), 0.5);
    assert!((2400.0..4700.0).contains(&world.body(wall).unwrap().mass()));
}

#[test]
fn a_strong_wall_stops_the_ball_and_a_plate_shields_a_weak_one() {
    let plate = Body::fixed(Shape::cuboid(1.0, 1.0, 0.02)).at([0.0, 1.5, 0.14]);
    for bodies in [vec![wall(40, 1e9)], vec![wall(40, 2e5), plate]] {
        let mut world = weightless(Backend::Cpu);
        let count = world.add_all(bodies).unwrap().len();
        let ball = world.add(cannonball()).unwrap();
        world.run(0.1);
        assert_eq!(world.counts().bodies, count + 1);
        assert_below(world.velocity(ball).length(), 3.0);
    }
}

#[test]
fn a_bullet_goes_through_a_pane_at_any_size() {
    for size in [0.01, 1.0, 100.0] {
        let mut world = weightless(Backend::Cpu);
        let pane = Body::dynamic(Shape::cuboid(size, size, 0.02 * size));
        let pane = world.add(pane.fracture(Fracture::new(60, 1e5 * size * size))).unwrap();
        let bullet = Body::dynamic(Shape::sphere(0.05 * size)).density(11_000.0);
        let bullet = bullet.at([0.0, 0.0, 2.0 * size]).velocity(Vec3::NEG_Z * 50.0 * size);
        let (bullet, mass) = (world.add(bullet).unwrap(), world.body(pane).unwrap().mass());
        world.run(0.1);
        assert_below(world.place(bullet).z, -0.3 * size);
        assert_below(0.6 * mass, world.body(pane).unwrap().mass());
    }
}

#[test]
fn a_ball_that_is_dropped_breaks_and_one_that_is_set_down_does_not() {
    let [set_down, dropped] = [0.51, 3.0].map(|height| {
        let mut world = floored(Backend::Cpu);
        world.add(ball([0.0, height, 0.0]).fracture(Fracture::new(30, 5e4))).unwrap();
        let energy = world.energy();
        world.run(1.2);
        assert!(world.energy() < energy);
        world.counts().bodies - 1
    });
    assert!(set_down == 1 && dropped > 4, "{set_down} and {dropped}");
}

fn a_blast_blows_out_what_is_near_it_unless_the_glue_is_strong(backend: Backend) {
    let momenta = [2e5, 1e9].map(|strength| {
        let mut world = weightless(backend);
        let wall = world.add(wall(100, strength)).unwrap();
        world.step().unwrap();
        world.add_field(rockfall::Field::blast([1.0, 1.5, 0.3], 0.9, 20.0)).unwrap();
        world.step().unwrap();
        let left = world.body(wall).unwrap().mass();
        assert_eq!(world.counts().bodies > 5, strength < 1e9);
        assert!(left > 1500.0 && world.velocity(wall).length() < 1.5, "{left} kg are left");
        momentum(&world)
    });
    // The integral of 400 kg/m² times the speed across the wall, 20 (1 − r / 0.9) 0.3 / r.
    for momentum in momenta {
        assert_near(
            momentum.z,
            -400.0 * 20.0 * 0.3 * std::f32::consts::PI * 0.6 * 0.6 / 0.9,
            450.0,
        );
    }
}

#[test]
fn a_ball_that_a_blast_fires_is_foreseen() {
    let mut world = weightless(Backend::Cpu);
    world.add(wall(60, 2e5)).unwrap();
    let ball = world.add(cannonball().at([0.0, 1.5, 0.5]).velocity([0.0; 3])).unwrap();
    world.add_field(rockfall::Field::blast([0.0, 1.5, 0.7], 0.5, 50.0)).unwrap();
    world.step_many(10).unwrap();
    assert!(world.velocity(ball).z < -15.0 && world.counts().bodies < 15);
}
