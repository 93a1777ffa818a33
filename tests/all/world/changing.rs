//! Worlds that change while they run, and the events and forces that they report.

use glam::Vec3;
use rockfall::{Backend, Body, Edit, Error, Event, Shape};

use crate::support::*;

on_every_backend!(
    debris_is_pushed_but_never_pushes,
    a_small_teleport_is_felt_by_the_contact,
    lifetimes_and_bounds_remove_bodies_with_an_event,
    a_bounce_begins_and_ends_a_contact_at_its_speed,
    the_floor_reports_the_weight_on_it,
    mean_forces_add_up_to_the_momentum_of_a_landing,
    a_non_finite_body_is_named_and_spoils_no_other,
    a_fountain_levels_off_and_its_events_balance,
);

fn debris_is_pushed_but_never_pushes(backend: Backend) {
    let mut world = weightless(backend);
    let striker = world.add(ball([-2.0, 0.0, 0.0]).mass(1.0).velocity([2.0, 0.0, 0.0])).unwrap();
    let debris = world
        .add_all([0.0, 1.5].map(|x| Body::passive(Shape::sphere(0.5)).at([x, 0.0, 0.0]).mass(5.0)))
        .unwrap();
    world.run(2.0);
    assert_eq!(world.velocity(striker), Vec3::X * 2.0);
    assert!(world.place(debris[0]).x > 2.98 && world.place(debris[1]).x > 3.97);
    assert_eq!(world.contact_force(striker).unwrap(), [0.0; 3]);
}

fn a_small_teleport_is_felt_by_the_contact(backend: Backend) {
    let mut world = floored(backend);
    let body = column(&mut world, 0.0, 1)[0];
    world.run(0.5);
    world.edit(body, Edit::Position([0.0, 0.51, 0.0])).unwrap();
    world.run(0.5);
    assert_near(world.place(body).y, 0.5, 0.001);
}

fn lifetimes_and_bounds_remove_bodies_with_an_event(backend: Backend) {
    let mut world = world_with(backend, |settings| settings.bounds = Some([[-10.0; 3], [10.0; 3]]));
    let brief = world.add(ball([0.0; 3]).lifetime(0.5)).unwrap();
    let falling = world.add(ball([3.0, 0.0, 0.0])).unwrap();
    let mut seen = Vec::new();
    for _ in 0..120 {
        world.step().unwrap();
        seen.extend(world.events().iter().map(|&event| (world.steps(), event)));
    }
    // It takes 1.43 s to fall 10 m.
    let [(30, Event::Expired { body: first, .. }), (86, Event::Escaped { body: second, .. })] =
        seen[..]
    else {
        panic!("{seen:?}");
    };
    assert_eq!((first, second, world.counts().bodies), (brief, falling, 0));
}

fn a_bounce_begins_and_ends_a_contact_at_its_speed(backend: Backend) {
    let mut world = floored(backend);
    world.add(ball([5.0, 2.5, 0.0]).restitution(0.8)).unwrap();
    let watched = world.add(ball([0.0, 2.5, 0.0]).restitution(0.8).contact_events(true)).unwrap();
    let mut seen = Vec::new();
    for _ in 0..60 {
        world.step().unwrap();
        seen.extend_from_slice(world.events());
    }
    let [Event::ContactBegan { bodies, speed, .. }, Event::ContactEnded { bodies: ended, .. }] =
        seen[..]
    else {
        panic!("{seen:?}");
    };
    assert!(bodies == ended && bodies.contains(&watched));
    assert_near(speed, (4.0 * G).sqrt(), 0.03);
}

fn the_floor_reports_the_weight_on_it(backend: Backend) {
    for (substeps, sleep) in [(4, false), (16, false), (4, true)] {
        let mut world = world_with(backend, |settings| {
            (settings.substeps, settings.sleep) = (Some(substeps), sleep)
        });
        let ground = world.add(floor()).unwrap();
        let cubes = column(&mut world, 0.0, 10);
        world.run(4.0);
        assert_eq!(world.counts().awake == 0, sleep);
        assert_below(
            Vec3::from(world.contact_force(ground).unwrap()).distance(Vec3::Y * -98.1),
            0.981,
        );
        assert_near(world.contact_force(cubes[4]).unwrap()[1], G, 0.1);
        let contacts = world.contacts().unwrap();
        assert_eq!((contacts.len(), contacts[0].bodies), (10, [ground, cubes[0]]));
        assert_near(contacts[0].force[1], 98.1, 0.981);
    }
}

fn mean_forces_add_up_to_the_momentum_of_a_landing(backend: Backend) {
    let mut world = floored(backend);
    let body = world.add(ball([0.0, 1.0, 0.0]).mass(2.0).restitution(0.5)).unwrap();
    let mut impulse = 0.0;
    for _ in 0..90 {
        world.step().unwrap();
        impulse += world.contact_force(body).unwrap()[1] / 60.0;
    }
    assert_near(impulse, 2.0 * (1.5 * G + world.velocity(body).y), 0.01);
}

fn a_fountain_levels_off_and_its_events_balance(backend: Backend) {
    let mut world = floored(backend);
    let (mut open, mut early_memory) = (0, 0);
    for step in 0..600u16 {
        let launched = |index: u16| {
            let way = glam::Quat::from_rotation_y(f32::from(step * 5 + index) * 2.4) * Vec3::X;
            ball((way * 2.0 + Vec3::Y).into())
                .velocity(way * 4.0)
                .lifetime(1.0)
                .contact_events(true)
        };
        world.add_all((0..5).map(launched)).unwrap();
        world.step().unwrap();
        for event in world.events() {
            open += matches!(event, Event::ContactBegan { .. }) as isize
                - matches!(event, Event::ContactEnded { .. }) as isize;
        }
        if step == 300 {
            early_memory = world.memory_bytes();
        }
    }
    // This comes first, since listing the contacts on `gpu-resident` copies them to the host.
    assert!(world.memory_bytes() < early_memory * 3 / 2);
    assert!(open > 50);
    assert_eq!(open as usize, world.contacts().unwrap().len());
    assert_eq!(world.counts().bodies, 1 + 5 * 59);
}

fn a_non_finite_body_is_named_and_spoils_no_other(backend: Backend) {
    let mut world = floored(backend);
    let cubes = column(&mut world, 0.0, 4);
    world.run(0.5);
    world.edit_all(&[(cubes[3], Edit::Force([0.0, -3e38, 0.0])); 2]).unwrap();
    let hash = world.hash();
    let error = world.step().unwrap_err();
    assert!(
        matches!(error, Error::NonFinite { body, step: 31, .. } if body == cubes[3]),
        "{error}"
    );
    assert_eq!((world.hash(), world.steps()), (hash, 30));

    world.remove(cubes[3]).unwrap();
    world.run(1.0);
    assert_below(world.place(cubes[2]).distance(Vec3::Y * 2.5), 0.005);
}
