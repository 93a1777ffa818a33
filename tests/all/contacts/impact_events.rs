//! Impacts as events: their impulses, places and thresholds.

use glam::{DVec3, Quat, Vec3};
use rockfall::{Backend, Body, BodyHandle, Edit, Event, Shape, World};

use crate::support::*;

on_every_backend!(
    the_impulse_is_the_closed_form_wherever_in_the_step_they_meet,
    two_free_bodies_exchange_the_impulse_of_their_reduced_mass,
    a_bounce_within_a_divided_step_is_one_impact,
    a_flat_landing_strikes_at_its_middle_and_then_rests_in_silence,
    a_body_that_lands_on_a_lighter_one_gives_it_all_its_momentum,
    a_falling_post_strikes_though_it_never_left_the_ground,
    a_body_that_is_knocked_into_another_strikes_it,
    thresholds_and_tags_follow_edits_and_outlast_the_body,
    a_burst_loses_nothing_and_changes_no_result,
);

#[derive(Clone, Copy, Debug, PartialEq)]
struct Blow {
    bodies: [BodyHandle; 2],
    tags: [u64; 2],
    point: DVec3,
    normal: Vec3,
    impulse: f32,
    speed: f32,
    sliding: Vec3,
}

/// The impacts of so many more steps. No other event may come but an expiry.
fn blows(world: &mut World, steps: u64) -> Vec<Blow> {
    world.step_many(steps).unwrap();
    let blow = |event: &Event| match *event {
        Event::Impact { bodies, tags, point, normal, impulse, speed, sliding, .. } => {
            let (point, normal, sliding) = (point.into(), normal.into(), sliding.into());
            Some(Blow { bodies, tags, point, normal, impulse, speed, sliding })
        }
        Event::Expired { .. } => None,
        other => panic!("{other:?}"),
    };
    world.events().iter().filter_map(blow).collect()
}

#[track_caller]
fn only(blows: impl IntoIterator<Item = Blow>) -> Blow {
    let blows = Vec::from_iter(blows);
    assert_eq!(blows.len(), 1, "{blows:?}");
    blows[0]
}

fn the_impulse_is_the_closed_form_wherever_in_the_step_they_meet(backend: Backend) {
    // The largest is far from the origin, where 32 bits cannot hold its points.
    for (radius, far) in [(0.0005, 0.0), (0.5, 0.0), (50.0, 1e7)] {
        let mut world = weightless(backend);
        let ground = Body::fixed(Shape::plane([0.0, 1.0, 0.0])).at_precise([far, far, 0.0]);
        let ground = world.add(ground.friction(0.0).tag(7)).unwrap();
        let (mass, speed, size) = (3.0 * radius, 12.0 * radius, f64::from(radius));
        let thrown: Vec<_> = (0..24)
            .map(|index| {
                // The gaps span one step's travel.
                let (bounce, gap) = ([0.0, 0.5][index % 2], 0.3 + 0.2 * (index / 2) as f64 / 12.0);
                let at = DVec3::new(far, far + size * (1.0 + gap), 3.0 * size * index as f64);
                let ball = Body::dynamic(Shape::sphere(radius)).at_precise(at).mass(mass);
                let ball = ball.velocity([speed / 2.0, -speed, 0.0]).restitution(bounce);
                let ball = world.add(ball.tag(u64::MAX - index as u64).impact_threshold(0.0));
                (ball.unwrap(), bounce, DVec3::new(far + size * gap / 2.0, far, at.z))
            })
            .collect();
        let all = blows(&mut world, 6);
        for (index, (ball, bounce, point)) in (0..).zip(thrown) {
            let blow = only(all.iter().copied().filter(|blow| blow.bodies == [ground, ball]));
            let expected = mass * (1.0 + bounce) * speed;
            assert_near(blow.impulse, expected, 0.01 * expected);
            assert_near(blow.speed, speed, 0.01 * speed);
            assert_eq!(blow.tags, [7, u64::MAX - index]);
            assert!(blow.point.distance(point) < 0.002 * size, "{blow:?} is not at {point}");
            assert!(blow.normal.distance(Vec3::Y) < 1e-4, "{blow:?}");
            assert!(blow.sliding.distance(Vec3::X * speed / 2.0) < 0.01 * speed, "{blow:?}");
        }
    }
}

fn two_free_bodies_exchange_the_impulse_of_their_reduced_mass(backend: Backend) {
    for (heavy, bounce) in [(1.0, 0.0), (3.0, 0.8), (1000.0, 0.0), (1000.0, 0.5)] {
        let mut world = weightless(backend);
        let striker = ball([0.0; 3]).mass(heavy).velocity([4.0, 0.0, 0.0]).restitution(bounce);
        world.add(striker).unwrap();
        let struck = world.add(ball([1.1, 0.0, 0.0]).mass(1.0).impact_threshold(0.1)).unwrap();
        let (blow, expected) =
            (only(blows(&mut world, 5)), heavy / (heavy + 1.0) * (1.0 + bounce) * 4.0);
        assert_near(blow.impulse, expected, 0.01 * expected);
        assert_near(blow.normal.x, if blow.bodies[1] == struck { 1.0 } else { -1.0 }, 1e-4);
        assert!(blow.point.distance(DVec3::X * 0.6) < 0.005, "{blow:?}");
    }
}

fn a_bounce_within_a_divided_step_is_one_impact(backend: Backend) {
    let mut world = floored(backend);
    let crumb = Body::dynamic(Shape::sphere(0.001)).at([0.0, 0.003, 0.0]).mass(1e-5);
    let crumb = crumb.velocity([0.0, -0.5, 0.0]).restitution(0.9).impact_threshold(0.0);
    let crumb = world.add(crumb).unwrap();
    let blow = only(blows(&mut world, 1));
    assert!(world.counts().divisions > 1 && world.place(crumb).y > 0.003);
    let speed = (0.25 + 2.0 * G * 0.002).sqrt();
    assert_near(blow.speed, speed, 0.01 * speed);
    assert_near(blow.impulse, 1e-5 * 1.9 * speed, 0.02 * 1e-5 * 1.9 * speed);
}

fn a_flat_landing_strikes_at_its_middle_and_then_rests_in_silence(backend: Backend) {
    let mut world = world_with(backend, |settings| settings.sleep = true);
    world.add(floor().impact_threshold(0.0)).unwrap();
    // They land in each substep of a step.
    let falls = (0..16).map(|index| (2.0 + 2.0 * index as f32, 1.0 + 0.005 * index as f32));
    let shapes = [cube, ball].into_iter().cycle();
    let dropped =
        falls.clone().zip(shapes).map(|((x, fall), shape)| shape([x, 0.5 + fall, 1.0]).mass(5.0));
    let dropped = world.add_all(dropped).unwrap();
    // Neither of these strikes anything.
    world.add(cube([-3.0, 0.5, 0.0]).velocity([-3.0, 0.0, 0.0])).unwrap();
    world.add(ball([0.0, 0.5, 5.0]).velocity([0.0, 0.0, 8.0])).unwrap();
    let all = blows(&mut world, 80);
    assert_eq!(all.len(), 16, "{all:?}");
    for (body, (x, fall)) in dropped.into_iter().zip(falls) {
        let blow = only(all.iter().copied().filter(|blow| blow.bodies[1] == body));
        assert!(blow.point.distance(DVec3::new(x.into(), 0.0, 1.0)) < 0.005, "{blow:?}");
        // It may hold up to a step's weight.
        let speed = (2.0 * G * fall).sqrt();
        assert_near(blow.impulse, 5.0 * (speed + G / 120.0), 5.0 * (G / 120.0 + 0.02 * speed));
    }
}

fn a_body_that_lands_on_a_lighter_one_gives_it_all_its_momentum(backend: Backend) {
    let mut world = floored(backend);
    let pairs: Vec<_> = (0..24)
        .map(|index| {
            let (x, fall) = (2.0 * index as f32, 1.0 + 0.01 * (index / 3) as f32);
            let mass = [1.0, 10.0, 1000.0][index % 3];
            world.add(cube([x, 0.5, 0.0]).mass(1.0)).unwrap();
            let upper = cube([x, 1.5 + fall, 0.0]).mass(mass).impact_threshold(0.0);
            (world.add(upper).unwrap(), mass * (2.0 * G * fall).sqrt())
        })
        .collect();
    let all = blows(&mut world, 40);
    let mut short = 0;
    for (upper, momentum) in pairs {
        let blow = only(all.iter().copied().filter(|blow| blow.bodies.contains(&upper)));
        assert_below(blow.impulse, 1.1 * momentum);
        short += u32::from(blow.impulse < 0.9 * momentum);
    }
    // One that has barely begun by the end of its step has yet to feel the ground.
    assert!(short <= 1, "{short} fell short");
}

fn a_falling_post_strikes_though_it_never_left_the_ground(backend: Backend) {
    let mut world = floored(backend);
    let (tilt, half) = (Quat::from_rotation_z(0.5), Vec3::new(1.0, 0.1, 0.2));
    let post = Body::dynamic(Shape::cuboid(half.x, half.y, half.z)).rotation(tilt).mass(10.0);
    world.add(post.at(tilt * half.with_z(0.0)).friction(2.0).impact_threshold(5.0)).unwrap();
    let blow = blows(&mut world, 45)[0];
    assert!(blow.point.distance(DVec3::X * 2.0) < 0.1, "{blow:?}");
    // The fall of its middle sets it turning about its edge, and the blow stops that.
    let turn = (2.0 * G * ((tilt * half).y - half.y) / (4.0 / 3.0 * 1.01)).sqrt();
    assert_near(blow.speed, 2.0 * turn, 0.1 * 2.0 * turn);
    assert_near(blow.impulse, 10.0 * turn, 0.15 * 10.0 * turn);
}

fn a_body_that_is_knocked_into_another_strikes_it(backend: Backend) {
    let mut world = weightless(backend);
    let elastic = |x: f32| ball([x, 0.0, 0.0]).mass(1.0).restitution(1.0);
    world.add(elastic(-1.005).velocity([6.0, 0.0, 0.0])).unwrap();
    world.add(elastic(0.0)).unwrap();
    world.add(elastic(1.01).impact_threshold(0.0)).unwrap();
    assert_near(only(blows(&mut world, 3)).impulse, 6.0, 0.06);
}

fn thresholds_and_tags_follow_edits_and_outlast_the_body(backend: Backend) {
    let mut world = weightless(backend);
    let ground = world.add(floor()).unwrap();
    let thrown = world.add(ball([0.0, 2.0, 0.0]).mass(1.0).tag(1)).unwrap();
    let throw = |world: &mut World, change: &dyn Fn(Body) -> Body, on: BodyHandle| {
        world.edit_body(on, change).unwrap();
        world.edit(thrown, Edit::Position([0.0, 0.52, 0.0])).unwrap();
        world.edit(thrown, Edit::Velocity([0.0, -3.0, 0.0])).unwrap();
        Vec::from_iter(blows(world, 1).iter().map(|blow| (blow.bodies, blow.tags)))
    };
    assert_eq!(throw(&mut world, &|it| it, thrown), []);
    assert_eq!(throw(&mut world, &|it| it.impact_threshold(3.1), thrown), []);
    assert_eq!(
        throw(&mut world, &|it| it.impact_threshold(2.9), ground),
        [([ground, thrown], [0, 1])]
    );
    assert_eq!(throw(&mut world, &|it| it.tag(9), ground), [([ground, thrown], [9, 1])]);
    assert_eq!(throw(&mut world, &|it| it.impact_threshold(None), ground), []);
    assert_eq!(throw(&mut world, &|it| it.impact_threshold(2.9), thrown).len(), 1);
    world = World::restore(&world.save().unwrap(), |_| {}).unwrap();
    assert_eq!(throw(&mut world, &|it| it.lifetime(0.01), thrown), [([ground, thrown], [9, 1])]);
    assert!(!world.contains(thrown));
    let refusal = world.add(ball([0.0; 3]).impact_threshold(-1.0)).unwrap_err();
    assert!(refusal.to_string().contains("impact_threshold"), "{refusal}");
}

fn a_burst_loses_nothing_and_changes_no_result(backend: Backend) {
    let [mut asking, mut plain] = [Some(0.0), None].map(|threshold| {
        let mut world = weightless(backend);
        world.add(floor().impact_threshold(threshold)).unwrap();
        // The second wave outgrows the room that the first has left.
        let waves =
            grid(20, 3.0, 0.57).chain(grid(25, 3.0, 0.68).map(|[x, y, z]| [x, y, z + 80.0]));
        let thrown = |at| ball(at).mass(1.0).velocity([0.0, -3.0, 0.0]).restitution(0.5);
        world.add_all(waves.map(thrown)).unwrap();
        world
    });
    let all = blows(&mut asking, 6);
    assert_eq!(std::collections::BTreeSet::from_iter(all.iter().map(|it| it.bodies)).len(), 1025);
    assert!(all.len() == 1025 && all.iter().all(|blow| (blow.impulse - 4.5).abs() < 0.05));
    assert!(blows(&mut plain, 6).is_empty() && plain.hash() == asking.hash());
}
