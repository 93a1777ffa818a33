//! Known answers for bounces.

use glam::{Quat, Vec3};
use rockfall::{Backend, Body, Shape, Solver};

use crate::support::*;

#[test]
fn a_struck_ball_does_not_pass_through_a_thin_wall() {
    for (speed, restitution) in [(5.0, 1.0), (12.0, 0.5), (30.0, 0.0)] {
        let mut world = weightless(Backend::Cpu);
        world.add(Body::fixed(Shape::cuboid(0.01, 2.0, 2.0)).at([0.3, 0.0, 0.0])).unwrap();
        let bead = |x: f32| Body::dynamic(Shape::sphere(0.05)).at([x, 0.0, 0.0]);
        let struck = world.add(bead(0.2).restitution(restitution)).unwrap();
        world.add(bead(-1.0).velocity([speed, 0.0, 0.0]).mass(5.0)).unwrap();
        for _ in 0..30 {
            world.step().unwrap();
            assert_below(world.place(struck).x, 0.29);
        }
    }
}

on_every_backend!(
    a_ball_rebounds_to_e_squared_of_its_height,
    an_elastic_collision_keeps_momentum_and_energy,
    an_impact_travels_through_newtons_cradle,
    a_box_that_lands_flat_rebounds_flat,
    a_tumbling_elastic_box_gains_no_energy,
    a_bouncy_stack_comes_to_rest,
);

fn a_ball_rebounds_to_e_squared_of_its_height(backend: Backend) {
    let mut world = floored(backend);
    let cases: Vec<_> = [0.3, 0.5, 0.8, 1.0]
        .into_iter()
        .flat_map(|e| [1.5, 2.13, 3.7].map(|drop| (e, drop)))
        .collect();
    let dropped = |(index, &(e, drop)): (usize, &(f32, f32))| {
        ball([2.0 * index as f32, drop + 0.5, 0.0]).restitution(e)
    };
    let balls = world.add_all(cases.iter().enumerate().map(dropped)).unwrap();
    let mut apexes = vec![None::<f32>; balls.len()];
    for _ in 0..360 {
        world.step().unwrap();
        for (&ball, apex) in balls.iter().zip(&mut apexes) {
            if apex.is_some() || world.velocity(ball).y > 0.1 {
                *apex = Some(apex.unwrap_or(0.0).max(world.place(ball).y - 0.5));
            }
        }
    }
    for ((e, drop), apex) in cases.into_iter().zip(apexes) {
        assert_near(apex.unwrap(), e * e * drop, 0.003 * drop);
    }
}

fn an_elastic_collision_keeps_momentum_and_energy(backend: Backend) {
    let mut world = weightless(backend);
    let light = world
        .add(ball([-2.0, 0.0, 0.0]).mass(1.0).velocity([4.0, 0.0, 0.0]).restitution(1.0))
        .unwrap();
    let heavy = world.add(ball([0.0; 3]).mass(3.0)).unwrap();
    world.run(1.0);
    assert_near(world.velocity(light).x, -2.0, 1e-4);
    assert_near(world.velocity(heavy).x, 2.0, 1e-4);
}

fn an_impact_travels_through_newtons_cradle(backend: Backend) {
    for (solver, length, swung) in
        [(Solver::Pgs, 5, 1), (Solver::Pgs, 5, 2), (Solver::Pgs, 20, 3), (Solver::Jacobi, 5, 2)]
    {
        let mut world = world_with(backend, |settings| {
            (settings.gravity, settings.solver) = ([0.0; 3], solver)
        });
        let placed = |index: usize| {
            let moving = f32::from(index < swung);
            ball([index as f32 - 0.6 * moving, 0.0, 0.0])
                .velocity([3.0 * moving, 0.0, 0.0])
                .restitution(1.0)
                .friction(0.0)
        };
        let balls = world.add_all((0..length).map(placed)).unwrap();
        world.run(0.5);
        for (index, ball) in balls.into_iter().enumerate() {
            assert_near(world.velocity(ball).x, 3.0 * f32::from(index >= length - swung), 0.01);
        }
    }
}

fn a_box_that_lands_flat_rebounds_flat(backend: Backend) {
    let mut world = floored(backend);
    let halves = [[0.5, 0.5, 0.5], [0.1, 1.0, 0.1], [1.0, 0.05, 0.3]];
    let dropped = |(index, [x, y, z]): (usize, [f32; 3])| {
        Body::dynamic(Shape::cuboid(x, y, z))
            .at([5.0 * index as f32, y + 2.0, 0.0])
            .rotation(Quat::from_rotation_y(0.3))
            .restitution(0.8)
    };
    let boxes = world.add_all(halves.into_iter().enumerate().map(dropped)).unwrap();
    // The top of the first rebound.
    world.run(f64::from(1.8 * (4.0 / G).sqrt()));
    for (body, half) in boxes.into_iter().zip(halves) {
        assert_near(world.place(body).y - half[1], 0.64 * 2.0, 0.01);
        assert_below(world.spin(body).length() + world.velocity(body).with_y(0.0).length(), 0.002);
    }
}

fn a_tumbling_elastic_box_gains_no_energy(backend: Backend) {
    let mut world = floored(backend);
    let thrown = Body::dynamic(Shape::cuboid(0.5, 0.2, 0.3))
        .at([0.0, 3.0, 0.0])
        .angular_velocity([2.0, 1.0, 3.0]);
    world.add(thrown.restitution(1.0).friction(0.0)).unwrap();
    let start = world.energy();
    for _ in 0..900 {
        world.step().unwrap();
        assert_below((world.energy() / start) as f32, 1.01);
    }
    assert!(world.energy() > 0.5 * start);
}

fn a_bouncy_stack_comes_to_rest(backend: Backend) {
    let mut world = floored(backend);
    let cubes = world
        .add_all((0..4).map(|level| cube([0.0, 0.55 + 1.05 * level as f32, 0.0]).restitution(0.6)))
        .unwrap();
    world.run(5.0);
    assert_below(world.place(cubes[3]).distance(Vec3::Y * 3.5), 0.05);
    assert_below(world.top_speed(), 0.005);
}
