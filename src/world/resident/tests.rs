//! The device's contacts against the CPU's, and the loss of the device.

use std::collections::BTreeMap;

use glam::Vec4;
use rand_mt::Mt;

use crate::collision::Row;
use crate::{Backend, Body, Error, Part, Settings, Shape, World};

/// Slow bodies of these shapes, in sizes over two powers of ten, that touch a `ground` and each other.
fn scatter(backend: Backend, seed: u32, shapes: fn(f32) -> Vec<Shape>, ground: &Shape) -> World {
    let mut twister = Mt::new(seed);
    let mut draw =
        |low: f32, high: f32| low + (high - low) * (twister.next_u32() >> 8) as f32 / 16_777_216.0;
    // In a step this short, the solver leaves the separations as they were measured.
    let settings = Settings { backend, dt: 1e-6, substeps: Some(1), ..Settings::default() };
    let mut world = World::new(settings).unwrap();
    world.add(Body::fixed(ground.clone())).unwrap();
    for index in 0..600 {
        let size = if index % 150 == 0 { 2.0 } else { 10f32.powf(draw(-1.5, -0.2)) };
        let mut shapes = shapes(size);
        let shape = shapes.swap_remove(index % shapes.len());
        let make = [Body::fixed, Body::kinematic, Body::passive, Body::dynamic];
        let body = make[(draw(0.0, 16.0) as usize).min(3)](shape)
            .at([draw(-5.0, 5.0), draw(0.0, 2.5), draw(-5.0, 5.0)])
            .rotation([(); 4].map(|()| draw(-1.0, 1.0)));
        world.add(body.group(draw(0.8, 4.0) as u32).mask(draw(1.0, 4.0) as u32)).unwrap();
    }
    world
}

/// The rows of each pair after one step.
fn contacts_of(mut world: World) -> BTreeMap<[u32; 2], Vec<Row>> {
    world.step().unwrap();
    world.fetch_rows().unwrap();
    let contacts = &world.contacts;
    let rows = |pair| contacts.rows_of(pair).map(|row| contacts.rows[row as usize]).collect();
    contacts.live_pairs.iter().map(|it| (contacts.pairs[it as usize].bodies, rows(it))).collect()
}

/// Asserts equal pairs, and rows whose normals and depths are within `share` of the width. Returns
/// the share of rows whose points are not.
fn compare(shapes: fn(f32) -> Vec<Shape>, ground: Shape, share: f32) -> f32 {
    let points = |row: &Row| -> Vec<Vec4> {
        row.points().iter().map(|point| point.arm.extend(point.separation) / row.width).collect()
    };
    let (mut rows, mut unlike) = (0u16, 0u16);
    for seed in 0..3 {
        let [host, device] = [Backend::Cpu, Backend::GpuResident]
            .map(|backend| contacts_of(scatter(backend, seed, shapes, &ground)));
        assert!(host.keys().eq(device.keys()), "seed {seed}");
        for ((pair, ours), theirs) in host.iter().zip(device.values()) {
            assert_eq!(ours.len(), theirs.len(), "seed {seed}, {pair:?}");
            for row in ours {
                let is_twin = |other: &&Row| {
                    let deeper = (row.least_separation() - other.least_separation()) / row.width;
                    row.normal.distance(other.normal).max(deeper.abs()) < share
                };
                let twin = theirs.iter().find(is_twin);
                let twin =
                    twin.unwrap_or_else(|| panic!("seed {seed}: {row:?} is not in {theirs:?}"));
                let is_shared =
                    |point: &Vec4| points(twin).iter().any(|it| it.distance(*point) < share);
                rows += 1;
                unlike +=
                    u16::from(row.count() != twin.count() || !points(row).iter().all(is_shared));
            }
        }
    }
    assert!(rows > 500, "{rows}");
    f32::from(unlike) / f32::from(rows)
}

fn simple(size: f32) -> Vec<Shape> {
    let (ball, capsule) = (Shape::sphere(size), Shape::capsule(0.5 * size, size));
    vec![ball, Shape::cuboid(size, 0.6 * size, 0.8 * size), capsule]
}

fn angular(size: f32) -> Vec<Shape> {
    let corners = [[10, 0, 2], [-6, 8, 0], [-5, -7, 3], [1, 1, 10], [0, 2, -9]];
    let corners = corners.map(|corner| corner.map(|tenths| 0.1 * size * tenths as f32));
    let part = |x: f32| {
        Part::new(Shape::cuboid(0.5 * size, 0.4 * size, size * (0.6 + 0.3 * x))).at([
            x * size,
            0.0,
            0.0,
        ])
    };
    let more = [Shape::hull(&corners), Shape::compound([-0.5, 0.5].map(part))];
    simple(size).into_iter().chain(more.map(Result::unwrap)).collect()
}

fn round(size: f32) -> Vec<Shape> {
    [angular(size), vec![Shape::cylinder(size, 0.7 * size), Shape::cone(0.8 * size, size)]].concat()
}

#[test]
fn pairs_and_manifolds_of_spheres_boxes_and_capsules_are_the_cpus() {
    assert_eq!(compare(simple, Shape::cuboid(100.0, 0.2, 100.0), 1e-3), 0.0);
}

#[test]
fn so_are_those_of_hulls_and_compounds_on_terrain() {
    let heights: Vec<_> = (0..400).map(|at| 0.3 * (0.7 * at as f32).sin()).collect();
    assert_eq!(compare(angular, Shape::height_field(&heights, 20, [0.7; 2]).unwrap(), 1e-2), 0.0);
}

/// Their normals are found by iteration, and rounding breaks ties between the points of a rim.
#[test]
fn cylinders_and_cones_have_the_cpus_normals_and_depths_and_mostly_its_points() {
    assert!(compare(round, Shape::plane([0.02, 1.0, 0.0]), 1e-2) < 0.03);
}

#[test]
fn a_world_outlives_its_device_with_the_poses_that_were_last_read() {
    let (mut world, top) = crate::world::tests::stack(Backend::GpuResident);
    let hash = world.hash();
    world.engine.as_ref().unwrap().driver.destroy_device();
    for _ in 0..2 {
        assert!(matches!(world.step(), Err(Error::DeviceLost(_))));
    }
    assert_eq!((world.hash(), world.steps()), (hash, 30));
    world.set_backend(Backend::Cpu).unwrap();
    world.step_many(90).unwrap();
    let [x, y, z] = world.body(top).unwrap().position();
    assert!((y - 5.49).abs() < 0.01 && x.hypot(z) < 0.01, "{x} {y} {z}");
}

#[test]
fn auto_moves_to_gpu_when_a_body_is_out_of_reach() {
    let (mut world, top) = crate::world::tests::stack(Backend::GpuResident);
    // As if it had chosen this backend.
    world.settings.backend = Backend::Auto;
    world.add(Body::fixed(Shape::sphere(0.1)).at([3e9, 0.0, 0.0])).unwrap();
    world.step().unwrap();
    assert_eq!(world.backend().unwrap().backend, Backend::Gpu);
    assert!(world.body(top).unwrap().velocity()[1].abs() < 0.01);
}
