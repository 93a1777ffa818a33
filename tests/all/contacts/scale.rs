//! Rigid bodies have no length of their own, so piles and stacks behave alike at every size and depth.

use glam::{Quat, Vec3};
use rand_mt::Mt;
use rockfall::{Backend, Body, BodyHandle, Edit, Shape, World};

use crate::support::*;

fn uniform(random: &mut Mt, low: f32, high: f32) -> f32 {
    low + (high - low) * (random.next_u32() >> 8) as f32 / (1 << 24) as f32
}

/// The time in which a body of this size falls by half of it.
fn fall_time(size: f32) -> f64 {
    f64::from(size / G).sqrt()
}

/// A bin that is `across` grains wide, with `layers` of balls and cubes of mixed sizes above its floor.
fn pour(world: &mut World, seed: u32, size: f32, [across, layers]: [u32; 2]) -> Vec<BodyHandle> {
    let (mut random, pitch) = (Mt::new(seed), 1.3 * size);
    let half = 0.5 * pitch * across as f32;
    for normal in [Vec3::Y, Vec3::X, -Vec3::X, Vec3::Z, -Vec3::Z] {
        let at = -half * normal.with_y(0.0);
        world.add(Body::fixed(Shape::plane(normal)).at(at)).unwrap();
    }
    let places = (0..layers).flat_map(|layer| grid(across, pitch, (layer as f32 + 0.5) * pitch));
    let grains = places.map(|place| {
        let mut draw = |low: f32, high: f32| uniform(&mut random, low, high);
        let (radius, nudge) = (size * draw(0.4, 0.5), size * draw(-0.1, 0.1));
        let shape = match draw(0.0, 1.0) < 0.25 {
            true => Shape::cuboid(0.7 * radius, 0.7 * radius, 0.7 * radius),
            false => Shape::sphere(radius),
        };
        let place = Vec3::from(place) + Vec3::new(nudge, 0.0, size * draw(-0.1, 0.1));
        Body::dynamic(shape).at(place).density(draw(1000.0, 3000.0))
    });
    world.add_all(grains).unwrap()
}

/// The grains' mean height, which is inverse to their packing, and the deepest overlap, both in sizes.
fn settle(world: &mut World, grains: &[BodyHandle], size: f32) -> [f32; 2] {
    world.run(25.0 * fall_time(size));
    let height =
        grains.iter().map(|&grain| world.place(grain).y).sum::<f32>() / grains.len() as f32;
    [height / size, world.max_penetration().unwrap() / size]
}

#[test]
fn a_random_pile_packs_and_overlaps_alike_at_every_scale() {
    for seed in 1..=3 {
        let pile = |size: f32, dt: f64| {
            let mut world = world_with(Backend::Cpu, |settings| settings.dt = dt);
            let grains = pour(&mut world, seed, size, [6, 12]);
            settle(&mut world, &grains, size)
        };
        let [height, _] = pile(1.0, 1.0 / 60.0);
        // With the step scaled as time is, and with the step left alone.
        for (size, scaled) in [(1e-3, true), (100.0, true), (1e-3, false), (0.03, false)] {
            let [own, overlap] =
                pile(size, if scaled { f64::from(size).sqrt() } else { 1.0 } / 60.0);
            assert_near(own, height, 0.03 * height);
            assert_below(overlap, 0.0075);
        }
    }
}

#[test]
fn a_deep_pile_keeps_the_tolerance_and_then_sleeps() {
    let mut world = world_with(Backend::Cpu, |settings| settings.sleep = true);
    let cubes = (0..30).flat_map(|layer| grid(9, 0.1, 0.1 * layer as f32 + 0.05));
    world.add(floor()).unwrap();
    world.add_all(cubes.map(|at| Body::dynamic(Shape::cuboid(0.05, 0.05, 0.05)).at(at))).unwrap();
    while world.steps() == 0 || world.counts().awake > 0 {
        world.step().unwrap();
        assert_below(world.stats().max_overlap, 0.0075 * 0.1);
        assert!(world.time() < 10.0, "it is still awake");
    }
}

#[test]
fn effort_falls_as_a_pile_settles() {
    let mut run = built_in("pile", 1000, Backend::Cpu, |_| {});
    let world = run.world_mut();
    let rates: Vec<_> =
        (0..400).map(|_| world.step().map(|()| world.counts().max_substeps)).collect();
    let rates: Vec<_> = rates.into_iter().map(Result::unwrap).collect();
    assert!(2 * rates[399] <= *rates.iter().max().unwrap(), "{rates:?}");
}

/// Its gaps pass the tolerance by a little, for which half as many substeps again are enough.
#[test]
fn a_swinging_net_does_not_raise_its_substeps_while_its_gaps_close() {
    let mut run = built_in("net", 50, Backend::Cpu, |_| {});
    let world = run.world_mut();
    let rates = (0..140).map(|_| world.step().map(|()| world.counts().max_substeps).unwrap());
    let most = rates.max().unwrap();
    assert!((6..=8).contains(&most), "it took {most} substeps");
}

#[test]
fn a_slender_column_has_its_substeps_from_the_first_step() {
    let mut world = floored(Backend::Cpu);
    let block = |level: u8| {
        let at = [1e-4 * f32::from(level % 3), 0.06 * (f32::from(level) + 0.5), 0.0];
        Body::dynamic(Shape::cuboid(0.03, 0.03, 0.03)).at(at)
    };
    let top = world.add_all((0..45).map(block)).unwrap()[44];
    let start = world.place(top);
    world.step().unwrap();
    let first = world.counts().max_substeps;
    world.run(10.0);
    assert!(first >= world.counts().max_substeps);
    assert_below(world.place(top).distance(start), 0.1 * 0.06);
}

on_every_backend!(
    grains_of_three_millimetres_do_not_crush,
    a_slender_block_rocks_as_housner_found,
    blows_that_keep_coming_are_borne_as_a_lasting_load_is,
    a_tumbling_cube_does_not_take_the_substeps_of_rocking,
    a_block_rocks_finely_in_a_large_island_unless_that_is_a_heap,
    a_flat_arch_of_small_stones_stands,
);

fn grains_of_three_millimetres_do_not_crush(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let grains = pour(&mut world, 5, 0.003, [3, 8]);
    let [height, overlap] = settle(&mut world, &grains, 0.003);
    assert!(height > 1.2, "the mean height is {height} sizes");
    assert_below(overlap, 0.0075);
}

/// An impact keeps the angular momentum about the new edge (Housner 1963).
fn a_slender_block_rocks_as_housner_found(backend: Backend) {
    let (half, start) = (Vec3::new(0.06, 0.35, 0.3), 0.1);
    let (mut world, tilt) = (floored(backend), Quat::from_rotation_z(start));
    let block = Body::dynamic(Shape::cuboid(half.x, half.y, half.z)).friction(4.0);
    let block = block.at(tilt * half.with_z(0.0)).rotation(tilt);
    let block = world.add(block).unwrap();
    let mut peak = 0.0f32;
    for _ in 0..50 {
        world.step().unwrap();
        peak = peak.max(-2.0 * world.turn(block).z.asin());
    }
    let slenderness = half.x.atan2(half.y);
    let height = |tilt: f32| (slenderness - tilt).cos() - slenderness.cos();
    let kept = (1.0 - 1.5 * slenderness.sin().powi(2)).powi(2);
    assert_near(height(peak) / height(start), kept, 0.015);
}

/// The push is 80 times a cube's weight, in every third step.
fn blows_that_keep_coming_are_borne_as_a_lasting_load_is(backend: Backend) {
    let (mut world, mut deepest) = (floored(backend), 0.0f32);
    let cube =
        |at: u8| Body::dynamic(Shape::cuboid(0.5, 0.5, 0.5)).at([0.0, 0.5 + f32::from(at), 0.0]);
    let top = world.add_all((0..3).map(cube)).unwrap()[2];
    for step in 0..90 {
        if step % 3 == 0 {
            world.edit(top, Edit::Force([0.0, -80_000.0 * G, 0.0])).unwrap();
        }
        world.step().unwrap();
        deepest = if step < 45 { 0.0 } else { deepest.max(world.stats().max_overlap) };
    }
    assert_below(deepest, 0.0075);
}

/// A cube on its corner is tall, but it lands on a face and stops.
fn a_tumbling_cube_does_not_take_the_substeps_of_rocking(backend: Backend) {
    let (mut world, corner) = (floored(backend), Vec3::ONE.normalize());
    let tilt = Quat::from_rotation_x(0.05) * Quat::from_rotation_arc(corner, Vec3::Y);
    let cube = Body::dynamic(Shape::cuboid(0.5, 0.5, 0.5)).at([0.0, 0.87, 0.0]).rotation(tilt);
    let cube = world.add(cube.angular_velocity([0.0, 8.0, 0.0])).unwrap();
    for _ in 0..200 {
        world.step().unwrap();
        assert!(world.counts().max_substeps < 48);
    }
    assert_near(world.body(cube).unwrap().position()[1], 0.5, 0.005);
}

/// A slab holds a layer of 289 balls, and beside them a block that rocks. One more ball, nested on
/// top, does not make the island a heap. A second layer that is strewn on it does.
fn a_block_rocks_finely_in_a_large_island_unless_that_is_a_heap(backend: Backend) {
    for (strewn, is_heap) in [(0, false), (144, true)] {
        let (mut world, tilt) = (floored(backend), Quat::from_rotation_z(0.1));
        let slab = Body::dynamic(Shape::cuboid(12.0, 0.5, 12.0));
        world.add(slab.at([0.0, 0.5, 0.0])).unwrap();
        let ball = |radius, place: Vec3| Body::dynamic(Shape::sphere(radius)).at(place);
        let place = |at: u16| Vec3::new(f32::from(at % 17) - 8.0, 1.5, f32::from(at / 17) - 8.0);
        world.add_all((0..289).map(|at| ball(0.5, place(at)))).unwrap();
        world.add(ball(0.5, place(0) + Vec3::new(0.5, 0.708, 0.5))).unwrap();
        for at in 0..strewn {
            // It touches the ball below from a direction of its own.
            let (turn, rise) = (2.4 * f32::from(at), [0.45, 0.8][usize::from(at % 2)]);
            let way =
                Quat::from_rotation_y(turn) * Vec3::new(f32::sqrt(1.0 - rise * rise), rise, 0.0);
            world.add(ball(0.05, place(100 + at) + way * 0.55).mass(500.0)).unwrap();
        }
        let half = Vec3::new(0.25, 1.5, 1.0);
        let block = Body::dynamic(Shape::cuboid(half.x, half.y, half.z)).friction(4.0);
        let place = Vec3::new(10.5, 1.0, 0.0) + tilt * half.with_z(0.0);
        world.add(block.at(place).rotation(tilt).angular_velocity([0.0, 0.0, -0.5])).unwrap();
        let mut most = 0;
        for _ in 0..2 {
            world.step().unwrap();
            most = most.max(world.counts().max_substeps);
        }
        assert_eq!(most < 48, is_heap, "with {strewn} strewn it took {most} substeps");
    }
}

/// Five wedges between two abutments, with nothing under them.
fn a_flat_arch_of_small_stones_stands(backend: Backend) {
    let (mut world, size) = (world_with(backend, |_| {}), 0.02);
    let stone = |index: i8| {
        let corner = |bits: u8| {
            let [x, y, z] = [1, 2, 4].map(|bit| if bits & bit == 0 { -0.5 } else { 0.5 });
            [(f32::from(index) + x) * (1.0 + 0.2 * y) - f32::from(index), y, z].map(|it| it * size)
        };
        let shape = Shape::hull(&(0..8).map(corner).collect::<Vec<_>>()).unwrap();
        let body = if index.abs() == 3 { Body::fixed(shape) } else { Body::dynamic(shape) };
        body.at([f32::from(index) * size, 0.0, 0.0])
    };
    let keystone = world.add_all((-3..=3).map(stone)).unwrap()[3];
    world.run(20.0 * fall_time(size));
    assert_below(world.place(keystone).length(), 0.1 * size);
}
