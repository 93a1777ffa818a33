//! Pegs in holes and rings on shafts, with a hundredth of their width in play.

use glam::{Quat, Vec3};
use rockfall::{Backend, Body, Shape};

use crate::shapes::kit::{circle, mesh, ring};
use crate::support::{G, Probe, assert_below, assert_near, floored, on_every_backend, weightless};

on_every_backend!(
    a_peg_that_is_too_wide_stays_on_the_rim,
    a_peg_falls_freely_into_its_hole,
    a_ring_falls_freely_down_its_shaft,
);

fn tube(inner: f32, outer: f32, half: f32, sides: u32) -> Shape {
    mesh(&ring(&[[inner, -half], [outer, -half], [outer, half], [inner, half]], sides))
}

fn a_peg_falls_freely_into_its_hole(backend: Backend) {
    let ends = circle(10, 0.1).flat_map(|[x, z]| [[x, -0.3, z], [x, 0.3, z]]);
    let (prism, rod) = (Shape::hull(&ends.collect::<Vec<_>>()).unwrap(), Shape::cylinder(0.1, 0.3));
    let socket = tube(0.104, 0.25, 0.3, 36);
    assert_falls_freely(backend, &[(&socket, &prism, 0.3), (&socket, &rod, 0.3)]);
}

fn a_ring_falls_freely_down_its_shaft(backend: Backend) {
    let (rod, collar) = (Shape::cylinder(0.1, 0.3), tube(0.106, 0.25, 0.1, 36));
    assert_falls_freely(backend, &[(&rod, &collar, 0.1)]);
}

/// Each fit is a fixed shape 0.6 high, and a loose one with its half height.
fn assert_falls_freely(backend: Backend, fits: &[(&Shape, &Shape, f32)]) {
    let mut world = floored(backend);
    let mut dropped = Vec::new();
    for (column, &(fixed, loose, half)) in (0u8..).zip(fits) {
        for (row, height) in (0u8..).zip([0.001, 0.02, 0.1]) {
            let at = Vec3::new(column.into(), 0.3, row.into());
            world.add(Body::fixed(fixed.clone()).at(at)).unwrap();
            let start = at + Vec3::new(0.0015, 0.3 + half + height, 0.0);
            dropped.push((world.add(Body::dynamic(loose.clone()).at(start)).unwrap(), half));
        }
    }
    world.run(0.3);
    for &(body, _) in &dropped {
        assert_near(world.velocity(body).y, -0.3 * G, 0.03);
    }
    world.run(0.3);
    dropped.into_iter().for_each(|(body, half)| assert_near(world.place(body).y, half, 0.003));
}

fn a_peg_that_is_too_wide_stays_on_the_rim(backend: Backend) {
    let mut world = floored(backend);
    world.add(Body::fixed(tube(0.097, 0.25, 0.3, 36)).at([0.0, 0.3, 0.0])).unwrap();
    let peg = world.add(Body::dynamic(Shape::cylinder(0.1, 0.3)).at([0.0, 0.91, 0.0])).unwrap();
    world.run(0.5);
    assert_near(world.place(peg).y, 0.9, 0.002);
}

#[test]
fn the_hulls_of_a_moving_mesh_leave_its_bore_free() {
    let turn = Quat::from_scaled_axis(Vec3::new(0.3, 0.5, -0.8));
    for (outer, half, sides) in [(3.0, 2.0, 48), (10.0, 1.0, 32), (5.0, 0.2, 48), (1.2, 0.2, 100)] {
        let (corners, triangles) =
            ring(&[[1.0, -half], [outer, -half], [outer, half], [1.0, half]], sides);
        let corners =
            corners.into_iter().map(|corner| (turn * Vec3::from(corner)).into()).collect();
        let mut world = weightless(Backend::Cpu);
        world.add(Body::fixed(Shape::cylinder(1.0, 5.0)).rotation(turn)).unwrap();
        world.add(Body::dynamic(mesh(&(corners, triangles)))).unwrap();
        assert_below(world.max_penetration().unwrap(), 0.03);
    }
}
