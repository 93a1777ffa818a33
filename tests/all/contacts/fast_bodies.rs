//! Continuous collision: nothing passes through, and nothing is hit that is not there.

use glam::{Quat, Vec3};
use rockfall::{Backend, Body, Shape};

use crate::shapes::kit::{Dice, assortment, cube_lists, mesh, sheet};
use crate::support::{
    Probe, assert_below, assert_near, ball, on_every_backend, weightless, world_with,
};

on_every_backend!(
    fast_bodies_meet_and_near_misses_do_not,
    bullets_stop_at_thin_walls,
    a_ball_leaves_an_edge_along_the_true_normal,
    nothing_that_glances_off_one_wall_leaves_through_the_next,
);

fn fast_bodies_meet_and_near_misses_do_not(backend: Backend) {
    let mut world = weightless(backend);
    let mut pair = |z: f32, miss: f32| {
        let shot = |x: f32, y: f32| {
            Body::dynamic(Shape::sphere(0.05)).at([x, y, z]).velocity([
                -100.0 * x.signum(),
                0.0,
                0.0,
            ])
        };
        world.add_all([shot(-2.3, 0.0), shot(2.3, miss)]).unwrap()[0]
    };
    let (meeting, missing) = (pair(0.0, 0.0), pair(5.0, 0.102));
    world.run(0.2);
    assert_near(world.place(meeting).x, -0.05, 0.002);
    assert_eq!(world.velocity(missing), Vec3::X * 100.0);
}

fn bullets_stop_at_thin_walls(backend: Backend) {
    let (mut world, mut dice) = (weightless(backend), Dice(3));
    let walls = [Shape::cuboid(60.0, 0.01, 60.0), sheet(41, 3.0, |_, _| 0.0)];
    let mut shots = Vec::new();
    for (index, wall) in walls.into_iter().enumerate() {
        world.add(Body::fixed(wall).group(2 << index)).unwrap();
        for shape in assortment().into_iter().cycle().take(64) {
            let velocity = dice.vector() * 100.0 - Vec3::Y * 400.0;
            let shot = Body::dynamic(shape)
                .at(dice.vector() * 4.0 + Vec3::Y * 9.0)
                .rotation(dice.rotation());
            let shot = shot.velocity(velocity).angular_velocity(dice.vector() * 20.0);
            shots.push(world.add(shot.group(1).mask(2 << index)).unwrap());
        }
    }
    world.run(0.15);
    for (index, shot) in shots.into_iter().enumerate() {
        assert!(world.place(shot).y > 0.0, "{index} is at {}", world.place(shot));
    }
}

/// Drumwright's ball, which a plane through the nearest points would turn the wrong way.
fn a_ball_leaves_an_edge_along_the_true_normal(backend: Backend) {
    let mut world = weightless(backend);
    let mut cases = Vec::new();
    for block in [Shape::cuboid(2.0, 2.0, 2.0), mesh(&cube_lists(2.0))] {
        for (speed, share) in
            [15.0, 60.0, 240.0].into_iter().flat_map(|v| [0.3, 0.8, 1.01].map(|b| (v, b)))
        {
            let z = 10.0 * cases.len() as f32;
            world.add(Body::fixed(block.clone()).at([2.0, -2.0, z])).unwrap();
            let shot = ball([-3.1, 0.5 * share, z + 0.3]).velocity([speed, 0.0, 0.0]).friction(0.0);
            cases.push((world.add(shot.restitution(1.0)).unwrap(), Vec3::X * speed, share));
        }
    }
    world.run(0.3);
    for (shot, before, share) in cases {
        let normal = Vec3::new(-(1.0 - share * share).max(0.0).sqrt(), share, 0.0);
        let (after, allowed) =
            (before.reflect(normal.normalize()), if share > 1.0 { 0.0 } else { 0.02 });
        assert_below(world.velocity(shot).distance(after), allowed * before.x);
    }
}

#[test]
fn a_spinning_rod_strikes_a_post_that_it_would_jump() {
    let mut world = weightless(Backend::Cpu);
    let post = |x: f32, y: f32| Body::fixed(Shape::cylinder(0.05, 1.0)).at([x, y, -1.2]);
    world.add_all([post(1.2, 0.0), post(1.8, 10.0)]).unwrap();
    let rod = Body::dynamic(Shape::cuboid(2.0, 0.05, 0.05)).angular_velocity([0.0, 90.0, 0.0]);
    let rods = world.add_all([rod.clone(), rod.at([0.0, 10.0, 0.0])]).unwrap();
    world.step().unwrap();
    assert_below(world.spin(rods[0]).y, 45.0);
    world.run(0.2);
    assert_near(world.spin(rods[1]).y, 90.0, 0.01);
}

fn nothing_that_glances_off_one_wall_leaves_through_the_next(backend: Backend) {
    let (mut world, mut dice) = (weightless(backend), Dice(4));
    world.add(Body::fixed(mesh(&cube_lists(4.0))).group(2)).unwrap();
    for axis in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let [x, y, z] = (Vec3::splat(4.0) - 3.99 * axis.abs()).to_array();
        world.add(Body::fixed(Shape::cuboid(x, y, z)).at(4.0 * axis).group(4)).unwrap();
    }
    let shot = |(index, shape): (usize, Shape)| {
        let body = Body::dynamic(shape).at(dice.vector() * 2.0).velocity(dice.vector() * 150.0);
        body.restitution(0.4 * (index % 3) as f32).friction(0.1).group(1).mask(2 << (index / 8 % 2))
    };
    let shots = world.add_all(assortment().into_iter().cycle().take(192).enumerate().map(shot));
    world.run(0.5);
    let places = shots.unwrap().into_iter().map(|shot| world.place(shot)).enumerate();
    let outside: Vec<_> = places.filter(|(_, place)| place.abs().max_element() > 4.0).collect();
    assert!(outside.is_empty(), "{outside:?}");
}

#[test]
fn a_small_cone_shot_at_an_inner_edge_stays_inside() {
    let (mut world, mut dice) = (weightless(Backend::Cpu), Dice(5));
    world.add(Body::fixed(mesh(&cube_lists(1.0))).group(2)).unwrap();
    let cone = Body::dynamic(Shape::cone(0.02, 0.03)).group(1).mask(2);
    let (turn, aim) =
        (Quat::from_xyzw(-0.4, 1.0, 0.3, -0.6).normalize(), Vec3::new(-139.0, 136.0, -47.0));
    let others = (0..40).map(|_| (dice.rotation(), aim + 20.0 * dice.vector()));
    let shots = [(turn, aim)]
        .into_iter()
        .chain(others)
        .map(|(turn, aim)| cone.clone().rotation(turn).velocity(aim));
    let shots = world.add_all(shots).unwrap();
    world.run(0.2);
    let places = shots.into_iter().map(|shot| world.place(shot)).enumerate();
    let outside: Vec<_> = places.filter(|(_, place)| place.abs().max_element() > 1.0).collect();
    assert!(outside.is_empty(), "{outside:?}");
}

#[test]
fn a_ball_bounces_straight_across_flush_tiles() {
    let (mut world, mut dice) = (world_with(Backend::Cpu, |_| {}), Dice(5));
    let tile = |at: u32| [(at % 16) as f32 - 7.5, -0.5, (at / 16) as f32 - 7.5];
    world
        .add_all((0..256).map(|at| Body::fixed(Shape::cuboid(0.5, 0.5, 0.5)).at(tile(at))))
        .unwrap();
    let mut throws = Vec::new();
    for _ in 0..40 {
        let (start, velocity) = (dice.vector() + Vec3::Y * 2.0, dice.vector() * 4.0);
        let throw = ball(start.into()).velocity(velocity).restitution(0.6).friction(0.0);
        throws.push((world.add(throw.group(1).mask(2)).unwrap(), velocity));
    }
    world.run(1.5);
    for (throw, velocity) in throws {
        assert_below((world.velocity(throw) - velocity).with_y(0.0).length(), 0.02);
    }
}
