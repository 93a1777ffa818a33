//! Rays, shape casts and overlaps in a world.

use glam::Vec3;
use rockfall::{Backend, Body, BodyKind, Edit, Hit, QueryFilter, QueryShape, Ray, Shape, World};

use crate::shapes::kit::{Dice, assortment, rubble, sheet, terrain};
use crate::support::{G, Probe, assert_near, ball, cube, floor, floored, weightless, world_with};

fn scene() -> World {
    let mut world = world_with(Backend::Cpu, |settings| settings.threads = Some(2));
    world.add(Body::fixed(terrain(21, 1.0, |x, z| 0.3 * (x + 2.0 * z).sin()))).unwrap();
    world.add(Body::fixed(Shape::plane([1.0, 0.2, 0.0])).at([-9.0, 0.0, 0.0])).unwrap();
    world.add_all(rubble(40, 4, 1.5)).unwrap();
    world.run(0.5);
    world
}

/// A world for each body, with only that body in it.
fn each_alone(world: &World) -> Vec<World> {
    let alone = |body: rockfall::BodyRef| {
        let mut single = weightless(Backend::Cpu);
        single.add(body.to_body()).unwrap();
        single
    };
    world.bodies().map(alone).collect()
}

#[track_caller]
fn assert_nearest(found: Option<Hit>, each: impl Iterator<Item = Option<Hit>>) {
    let nearest = each.flatten().map(|hit| hit.distance).reduce(f32::min);
    assert_near(found.map_or(-1.0, |hit| hit.distance), nearest.unwrap_or(-1.0), 1e-3);
}

#[test]
fn batches_find_what_trying_each_body_finds() {
    let (world, mut dice, all) = (scene(), Dice(6), QueryFilter::default());
    let (mut singles, lift) = (each_alone(&world), Vec3::Y * 4.0);
    let rays: Vec<_> =
        (0..300).map(|_| Ray::new(dice.vector() * 4.0 + lift, dice.vector())).collect();
    let hits = world.cast_rays(&rays, &all).unwrap();
    assert!(hits.iter().flatten().count() > 150);
    for (ray, hit) in rays.iter().zip(hits) {
        assert_eq!(world.cast_ray(ray, &all).unwrap(), hit);
        assert_nearest(hit, singles.iter_mut().map(|single| single.cast_ray(ray, &all).unwrap()));
    }

    let place = |shape| {
        QueryShape::new(shape).at(dice.vector() * 3.0 + 0.5 * lift).rotation(dice.rotation())
    };
    let shapes: Vec<_> = assortment().into_iter().cycle().take(80).map(place).collect();
    let casts: Vec<_> =
        shapes.iter().map(|shape| (shape.clone(), (dice.vector() * 8.0).into())).collect();
    for ((shape, travel), hit) in casts.iter().zip(world.cast_shapes(&casts, &all).unwrap()) {
        let each =
            singles.iter_mut().map(|single| single.cast_shape(shape, *travel, &all).unwrap());
        assert_nearest(hit, each);
    }
    let overlaps = world.overlap_shapes(&shapes, &all).unwrap();
    assert!(overlaps.concat().len() > 30);
    for (shape, found) in shapes.iter().zip(overlaps) {
        let each = world.bodies().zip(&mut singles).filter_map(|(body, single)| {
            single.overlap_shape(shape, &all).unwrap().first().map(|_| body.handle())
        });
        assert_eq!(found, each.collect::<Vec<_>>());
    }
}

#[test]
fn a_hit_has_its_point_and_normal_and_no_ray_slips_between_triangles() {
    let (mut world, all) = (weightless(Backend::Cpu), QueryFilter::default());
    let slope = world.add(Body::fixed(sheet(9, 1.0, |x, _| 0.75 * x))).unwrap();
    let normal = Vec3::new(-0.6, 0.8, 0.0);
    for [x, z] in (0..169).map(|at| [at % 13, at / 13].map(|step| 0.5 * step as f32 - 3.0)) {
        let hit = world.cast_ray(&Ray::new([x, 10.0, z], [0.0, -2.0, 0.0]), &all).unwrap().unwrap();
        assert_near(hit.distance, 10.0 - 0.75 * x, 1e-5);
        assert!(hit.body == slope && normal.abs_diff_eq(hit.normal.into(), 1e-6));
    }
    let ball = QueryShape::new(Shape::sphere(0.4)).at([0.0, 10.0, 0.0]);
    let hit = world.cast_shape(&ball, [0.0, -20.0, 0.0], &all).unwrap().unwrap();
    assert_near(hit.distance, 9.5, 1e-3);
    assert!(normal.abs_diff_eq(hit.normal.into(), 1e-3));
    assert!(glam::DVec3::new(0.24, 0.18, 0.0).abs_diff_eq(hit.point.into(), 1e-3));
    let short = Ray::new([0.0, 10.0, 0.0], [0.0, -1.0, 0.0]).length(9.9);
    assert_eq!(world.cast_ray(&short, &all).unwrap(), None);
}

#[test]
fn a_cast_slides_along_the_floor_that_it_stands_on() {
    let (mut world, all) = (weightless(Backend::Cpu), QueryFilter::default());
    let bodies = world.add_all([floor(), cube([5.0, 0.5, 0.0])]).unwrap();
    let walker = QueryShape::new(Shape::capsule(0.3, 0.6)).at([0.0, 0.9, 0.0]);
    let hit = world.cast_shape(&walker, [9.0, 0.0, 0.0], &all).unwrap().unwrap();
    assert_eq!(hit.body, bodies[1]);
    assert_near(hit.distance, 4.2, 1e-3);
    let hit = world.cast_shape(&walker, [0.0, -1.0, 0.0], &all).unwrap().unwrap();
    assert_eq!((hit.body, hit.distance), (bodies[0], 0.0));
}

#[test]
fn filters_choose_and_edits_are_seen_at_once() {
    let mut world = weightless(Backend::Cpu);
    let sensor = ball([1.0, 0.0, 0.0]).sensor(true);
    let wall = Body::fixed(Shape::sphere(0.5)).at([7.0, 0.0, 0.0]);
    let bodies = [sensor, ball([3.0, 0.0, 0.0]).group(1).mask(0), ball([5.0, 0.0, 0.0]), wall];
    let bodies = world.add_all(bodies).unwrap();
    let first = |world: &mut World, filter: QueryFilter| {
        world.cast_ray(&Ray::new([0.0; 3], Vec3::X), &filter).unwrap().map(|hit| hit.body)
    };
    let all = QueryFilter::default;
    assert_eq!(first(&mut world, all().sensors(true)), Some(bodies[0]));
    assert_eq!(first(&mut world, all()), Some(bodies[1]));
    assert_eq!(first(&mut world, all().mask(2)), Some(bodies[2]));
    assert_eq!(first(&mut world, all().exclude(bodies[1])), Some(bodies[2]));
    assert_eq!(first(&mut world, all().kind(BodyKind::Static)), Some(bodies[3]));

    world.edit(bodies[1], Edit::Position([0.0, 9.0, 0.0])).unwrap();
    world.remove(bodies[2]).unwrap();
    assert_eq!(first(&mut world, all()), Some(bodies[3]));
    world.edit(bodies[1], Edit::Velocity([0.0, -60.0, 0.0])).unwrap();
    world.run(0.15);
    assert_eq!(first(&mut world, all()), Some(bodies[1]));
}

#[test]
fn queries_change_no_result_and_bad_ones_are_refused() {
    let (mut asked, mut plain, all) = (scene(), scene(), QueryFilter::default());
    let down = Ray::new([0.0, 20.0, 0.0], -Vec3::Y);
    for _ in 0..20 {
        assert!(asked.cast_ray(&down, &all).unwrap().is_some());
        asked.step().unwrap();
        plain.step().unwrap();
    }
    assert_eq!(asked.hash(), plain.hash());

    let plane = QueryShape::new(Shape::plane(Vec3::Y));
    let ball = QueryShape::new(Shape::sphere(1.0));
    for (error, start) in [
        (asked.cast_rays(&[down, Ray::new([0.0; 3], [0.0; 3])], &all).err(), "rays[1].direction"),
        (asked.cast_ray(&down.length(-1.0), &all).err(), "length"),
        (asked.overlap_shape(&plane, &all).err(), "shape"),
        (asked.cast_shape(&ball, [f32::NAN; 3], &all).err(), "travel"),
    ] {
        assert!(error.unwrap().to_string().starts_with(start), "{start}");
    }
}

/// Only `&World` is needed, so threads can share one between steps.
#[test]
fn threads_ask_one_world_at_once() {
    for backend in [Backend::Cpu, Backend::Gpu, Backend::GpuResident] {
        let mut world = floored(backend);
        let block = world.add(cube([0.0, 0.5, 0.0]).mass(2.0)).unwrap();
        let falling = world.add(ball([5.0, 50.0, 0.0])).unwrap();
        for x in [5.0, 5.01] {
            world.run(0.3);
            assert_eq!(world.poses_are_fetched(), backend != Backend::GpuResident);
            world.fetch_poses().unwrap();
            assert!(world.poses_are_fetched());
            let ask = |world: &World| {
                let rays = [Ray::new([x, 60.0, 0.0], [0.0, -1.0, 0.0]); 70];
                let hit = world.cast_rays(&rays, &QueryFilter::default()).unwrap()[69].unwrap();
                assert_near(hit.distance, 59.5 - world.place(falling).y, 1e-3);
                assert_near(world.contact_force(block).unwrap()[1], 2.0 * G, 0.02);
                assert_eq!(world.contacts().unwrap().len(), 1);
            };
            std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(|| ask(&world))));
            world.edit(falling, Edit::Position([5.01, 20.0, 0.0])).unwrap();
            ask(&world);
        }
        let step = world.begin_step();
        assert!(step.contacts().unwrap_err().to_string().contains("finish"));
        step.finish().unwrap();
        assert_eq!(world.contacts().unwrap().len(), 1);
        world.remove(block).unwrap();
        assert_eq!(world.contacts().unwrap(), []);
    }
}
