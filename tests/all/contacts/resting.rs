//! Known answers for resting, sliding and rolling contact.

use glam::{Quat, Vec3};
use rockfall::{Backend, Body, Shape, Solver, World};

use crate::support::*;

on_every_backend!(
    every_shape_rests_on_every_shape,
    a_slope_holds_a_slab_below_its_friction_angle_only,
    a_slab_slides_as_far_on_every_heading,
    a_ball_rolls_down_at_five_sevenths,
    friction_stops_a_twist,
    thousands_land_in_one_step,
    a_tray_carries_more_beads_than_there_are_colours,
    a_heavy_plate_rests_on_many_cubes,
    bodies_placed_at_one_point_part_gently,
    a_column_stands_far_from_the_origin,
    a_pyramid_stands_under_either_solver,
    a_stack_stands_without_the_unbiased_sweep_or_warm_starts,
);

fn slab(friction: f32) -> Body {
    Body::dynamic(Shape::cuboid(0.5, 0.1, 0.5)).at([0.0, 0.1, 0.0]).friction(friction)
}

/// A floor that gravity makes into a slope falling along x.
fn slope(backend: Backend, angle: f32, friction: f32) -> World {
    let mut world =
        world_with(backend, |settings| settings.gravity = [G * angle.sin(), -G * angle.cos(), 0.0]);
    world.add(floor().friction(friction)).unwrap();
    world
}

fn every_shape_rests_on_every_shape(backend: Backend) {
    // All are 1 m high, with the capsules lying across each other.
    let shapes = [Shape::sphere(0.5), Shape::cuboid(0.5, 0.5, 0.5), Shape::capsule(0.5, 0.7)];
    let turns =
        [Vec3::Z, Vec3::X].map(|axis| Quat::from_axis_angle(axis, std::f32::consts::FRAC_PI_2));
    let mut world = floored(backend);
    let mut tops = Vec::new();
    for (index, at) in grid(3, 5.0, 0.5).enumerate() {
        for (make, x) in [(Body::fixed as fn(Shape) -> Body, 0.0), (Body::dynamic, 20.0)] {
            let at = Vec3::from(at) + Vec3::X * x;
            world.add(make(shapes[index / 3].clone()).at(at).rotation(turns[0])).unwrap();
            let top =
                Body::dynamic(shapes[index % 3].clone()).at(at + Vec3::Y * 1.2).rotation(turns[1]);
            tops.push((world.add(top).unwrap(), at + Vec3::Y));
        }
    }
    world.run(2.0);
    for (top, expected) in tops {
        assert_below(world.place(top).distance(expected), 0.005);
    }
    assert_below(world.top_speed(), 0.005);
}

fn a_slope_holds_a_slab_below_its_friction_angle_only(backend: Backend) {
    let friction = 0.45f32;
    let mut world = slope(backend, friction.atan() - 0.05, friction);
    let held = world.add(slab(friction)).unwrap();
    world.run(20.0);
    assert_below(world.place(held).x.abs(), 0.002);

    let angle = friction.atan() + 0.15;
    let mut world = slope(backend, angle, friction);
    let sliding = world.add(slab(friction)).unwrap();
    world.run(3.0);
    let speed = 3.0 * G * (angle.sin() - friction * angle.cos());
    assert_near(world.velocity(sliding).x, speed, 0.01 * speed);
}

fn a_slab_slides_as_far_on_every_heading(backend: Backend) {
    let mut world = floored(backend);
    let ways = [0.0, 0.4, 0.785, 2.0].map(|heading| Quat::from_rotation_y(heading) * Vec3::X);
    // Oblong, so that it gives more easily one way than the other.
    let oblong = Body::dynamic(Shape::cuboid(0.8, 0.1, 0.3)).at([0.0, 0.1, 0.0]).group(1).mask(2);
    let slabs = world.add_all(ways.map(|way| oblong.clone().velocity(way * 5.0))).unwrap();
    world.run(2.0);
    let length = 25.0 / (2.0 * 0.6 * G);
    for (slab, way) in slabs.into_iter().zip(ways) {
        assert_below(world.place(slab).distance(way * length + Vec3::Y * 0.1), 0.01 * length);
    }
}

fn a_ball_rolls_down_at_five_sevenths(backend: Backend) {
    let mut world = slope(backend, 0.25, 0.6);
    let roller = world.add(ball([0.0, 0.5, 0.0])).unwrap();
    world.run(3.0);
    let speed = 3.0 * 5.0 / 7.0 * G * 0.25f32.sin();
    assert_near(world.velocity(roller).x, speed, 0.005 * speed);
    assert_near(world.spin(roller).z, -2.0 * speed, 0.01 * speed);
}

fn friction_stops_a_twist(backend: Backend) {
    let mut world = floored(backend);
    let top = world.add(cube([0.0, 0.5, 0.0]).angular_velocity([0.0, 10.0, 0.0])).unwrap();
    world.run(0.2);
    // A unit square's points are on average 0.3826 from its middle, and the moment of inertia is a
    // sixth of the mass.
    assert_near(world.spin(top).y, 10.0 - 0.2 * 6.0 * 0.6 * G * 0.3826, 0.1);
    world.run(0.7);
    assert_below(world.spin(top).length(), 1e-3);
}

fn thousands_land_in_one_step(backend: Backend) {
    let mut world = floored(backend);
    let cubes = world.add_all(grid(50, 1.1, 2.5).map(cube)).unwrap();
    world.run(1.2);
    cubes.into_iter().for_each(|cube| assert_near(world.place(cube).y, 0.5, 0.005));
}

fn a_tray_carries_more_beads_than_there_are_colours(backend: Backend) {
    let mut world = floored(backend);
    world
        .add(Body::dynamic(Shape::cuboid(9.0, 0.25, 9.0)).at([0.0, 0.25, 0.0]).mass(1000.0))
        .unwrap();
    // More than 64², so that the tray's sum has three levels.
    let beads = world
        .add_all(grid(66, 0.25, 0.6).map(|at| Body::dynamic(Shape::sphere(0.1)).at(at).mass(0.01)))
        .unwrap();
    world.run(1.0);
    assert!(world.counts().jacobi_rows > 64 * 64);
    beads.into_iter().for_each(|bead| assert_near(world.place(bead).y, 0.6, 0.005));
    assert_below(world.top_speed(), 0.02);
}

fn a_heavy_plate_rests_on_many_cubes(backend: Backend) {
    let mut world = floored(backend);
    let plate = world
        .add(Body::dynamic(Shape::cuboid(7.2, 0.25, 7.2)).at([0.0, 1.25, 0.0]).mass(1440.0))
        .unwrap();
    world.add_all(grid(12, 1.2, 0.5).map(|at| cube(at).mass(1.0))).unwrap();
    world.run(3.0);
    assert_near(world.place(plate).y, 1.25, 0.01);
    assert_below(world.top_speed(), 0.02);
}

fn bodies_placed_at_one_point_part_gently(backend: Backend) {
    let mut world = weightless(backend);
    let balls = world.add_all(vec![ball([0.0; 3]); 60]).unwrap();
    for _ in 0..120 {
        world.step().unwrap();
        assert_below(world.top_speed(), 10.0);
    }
    assert_below((balls.iter().map(|&ball| world.place(ball)).sum::<Vec3>() / 60.0).length(), 0.01);
    assert_below(world.max_penetration().unwrap(), 0.01);
}

fn a_column_stands_far_from_the_origin(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let far = 1e9;
    world.add(floor().at_precise([far, -1.0, 0.0])).unwrap();
    let cubes = world
        .add_all((0..10).map(|level| cube([0.0; 3]).at_precise([far, f64::from(level) + 0.5, 0.0])))
        .unwrap();
    world.run(5.0);
    assert_below(world.precise(cubes[9]).distance([far, 9.5, 0.0].into()) as f32, 0.04);
}

fn a_pyramid_stands_under_either_solver(backend: Backend) {
    for solver in [Solver::Pgs, Solver::Jacobi] {
        let mut run = built_in("pyramid", 20, backend, |settings| settings.solver = solver);
        run.world_mut().run(5.0);
        assert_below(run.max_drift() as f32, 0.1);
        assert_below(run.world().top_speed(), 0.02);
        assert_eq!(run.world().counts().colours == 0, solver == Solver::Jacobi);
    }
}

fn a_stack_stands_without_the_unbiased_sweep_or_warm_starts(backend: Backend) {
    for (warm_start, unbiased_sweep) in [(true, false), (false, true), (false, false)] {
        let mut world = world_with(backend, |settings| {
            (settings.warm_start, settings.unbiased_sweep, settings.iterations) =
                (warm_start, unbiased_sweep, 4);
        });
        world.add(floor()).unwrap();
        let top = column(&mut world, 0.0, 3)[2];
        world.run(2.0);
        assert_below(world.place(top).distance(Vec3::Y * 2.5), 0.03);
    }
}
