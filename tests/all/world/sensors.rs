//! Sensors: what they report, and that they touch nothing.

use rockfall::{Backend, Body, BodyHandle, Edit, Event, Shape, World};

use crate::shapes::kit::{box_corners, cube_lists, mesh, pitted_cube, table};
use crate::support::on_every_backend;
use crate::support::{Probe, ball, floor, weightless, world_with};

on_every_backend!(
    a_body_crosses_a_sensor_untouched_and_is_seen_on_time,
    a_bullet_is_seen_by_a_thin_sensor_that_it_jumps,
    a_ball_deep_inside_a_concave_sensor_is_seen,
    an_overlap_lasts_through_sleep_and_a_snapshot_and_ends_with_the_body,
);

/// Over some steps, each beginning (true) or end of an overlap: its step, sensor and body.
fn overlaps(world: &mut World, steps: u32) -> Vec<(u64, bool, BodyHandle, BodyHandle)> {
    let mut seen = Vec::new();
    for _ in 0..steps {
        world.step().unwrap();
        seen.extend(world.events().iter().filter_map(|event| match *event {
            Event::OverlapBegan { sensor, body, .. } => Some((world.steps(), true, sensor, body)),
            Event::OverlapEnded { sensor, body, .. } => Some((world.steps(), false, sensor, body)),
            _ => None,
        }));
    }
    seen
}

fn a_body_crosses_a_sensor_untouched_and_is_seen_on_time(backend: Backend) {
    for shape in [Shape::cuboid(1.0, 1.0, 1.0), Shape::cylinder(1.0, 2.0), mesh(&cube_lists(1.0))] {
        for make in [Body::dynamic, Body::kinematic, Body::passive] {
            let mut world = weightless(backend);
            let sensor = world.add(Body::fixed(shape.clone()).sensor(true)).unwrap();
            let body = make(Shape::sphere(0.5)).at([-2.05, 0.0, 0.0]).velocity([6.0, 0.0, 0.0]);
            let body = world.add(body).unwrap();
            assert_eq!(
                overlaps(&mut world, 60),
                [(6, true, sensor, body), (36, false, sensor, body)]
            );
            assert_eq!(world.velocity(body).x, 6.0);
        }
    }
}

fn a_bullet_is_seen_by_a_thin_sensor_that_it_jumps(backend: Backend) {
    let mut world = weightless(backend);
    let sensor = world.add(Body::fixed(Shape::cuboid(0.01, 1.0, 1.0)).sensor(true)).unwrap();
    let shot = |y: f32| ball([-7.0, y, 0.0]).velocity([300.0, 0.0, 0.0]);
    let shots = world.add_all([shot(0.0), shot(1.52)]).unwrap();
    assert_eq!(
        overlaps(&mut world, 5),
        [(2, true, sensor, shots[0]), (3, false, sensor, shots[0])]
    );
}

fn a_ball_deep_inside_a_concave_sensor_is_seen(backend: Backend) {
    let mut world = weightless(backend);
    let sensor = world.add(Body::fixed(mesh(&pitted_cube(0.1))).sensor(true)).unwrap();
    let places = box_corners([0.3; 3]).into_iter().chain([[0.0; 3]]);
    let balls = world.add_all(places.map(|at| Body::dynamic(Shape::sphere(0.02)).at(at))).unwrap();
    let seen = overlaps(&mut world, 2);
    assert_eq!(seen.len(), balls.len());
    assert!(balls.iter().all(|&ball| seen.contains(&(1, true, sensor, ball))), "{seen:?}");
}

fn an_overlap_lasts_through_sleep_and_a_snapshot_and_ends_with_the_body(backend: Backend) {
    let mut world = world_with(backend, |settings| settings.sleep = true);
    let below = Body::fixed(Shape::plane([0.0, 1.0, 0.0])).at([0.0, 0.3, 0.0]).sensor(true);
    let other = Body::fixed(Shape::sphere(0.1)).at([9.0, 0.0, 0.0]).sensor(true);
    let [_, sensor, _, body] = world
        .add_all([floor(), below, other, Body::dynamic(table()).at([0.0, 0.5, 0.0])])
        .unwrap()[..]
    else {
        unreachable!()
    };
    assert_eq!(overlaps(&mut world, 90), [(1, true, sensor, body)]);
    assert!(world.body(body).unwrap().is_asleep());

    let mut world = World::restore(&world.save().unwrap(), |_| {}).unwrap();
    assert_eq!(overlaps(&mut world, 1), []);
    world.edit(sensor, Edit::Position([0.0, -0.1, 0.0])).unwrap();
    assert_eq!(overlaps(&mut world, 1), [(92, false, sensor, body)]);
    world.edit(sensor, Edit::Position([0.0, 5.0, 0.0])).unwrap();
    assert_eq!(overlaps(&mut world, 1), [(93, true, sensor, body)]);
    assert!(world.body(body).unwrap().is_asleep());
    world.remove(body).unwrap();
    let mut world = World::restore(&world.save().unwrap(), |_| {}).unwrap();
    assert_eq!(overlaps(&mut world, 2), [(94, false, sensor, body)]);
}
