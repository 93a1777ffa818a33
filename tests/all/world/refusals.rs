//! What the library refuses, and that a refusal changes nothing.

use rockfall::{Backend, Body, Edit, Error, Settings, Shape, World};

use crate::support::*;

#[track_caller]
fn place_of<T: std::fmt::Debug>(result: rockfall::Result<T>) -> String {
    match result {
        Err(Error::Invalid { place, .. }) => place,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_bad_body_is_refused_by_the_name_of_its_fault() {
    let mut world = weightless(Backend::Cpu);
    let good = || ball([0.0; 3]);
    for (body, place) in [
        (Body::dynamic(Shape::sphere(-1.0)), "shape.sphere"),
        (Body::fixed(Shape::cuboid(1.0, f32::NAN, 1.0)), "shape.box"),
        (Body::dynamic(Shape::capsule(1.0, f32::INFINITY)), "shape.capsule.half_height"),
        (good().at([f32::NAN, 0.0, 0.0]), "position"),
        (good().rotation([0.0; 4]), "rotation"),
        (good().mass(-1.0), "mass"),
        (good().restitution(1.5), "restitution"),
        (good().inertia_tensor([1.0, 1.0, 1.0, 2.0, 0.0, 0.0]), "inertia"),
        (floor().velocity([1.0, 0.0, 0.0]), "velocity"),
    ] {
        assert_eq!(place_of(world.add(body.clone())), place);
        assert_eq!(place_of(world.add_all([good(), body])), format!("bodies[1].{place}"));
    }
    assert_eq!(world.counts().bodies, 0);
}

#[test]
fn bad_settings_are_refused_by_name() {
    let refused = |adjust: fn(&mut Settings)| {
        let mut settings = Settings::default();
        adjust(&mut settings);
        place_of(World::new(settings))
    };
    assert_eq!(refused(|settings| settings.dt = 0.0), "dt");
    assert_eq!(refused(|settings| settings.substeps = Some(0)), "substeps");
    assert_eq!(refused(|settings| settings.gravity[1] = f32::NAN), "gravity");
    assert_eq!(refused(|settings| settings.max_colours = 33), "max_colours");
}

#[test]
fn a_stale_handle_is_an_error_even_after_its_slot_is_reused() {
    let mut world = weightless(Backend::Cpu);
    let old = world.add(ball([0.0; 3])).unwrap();
    world.remove(old).unwrap();
    let new = world.add(ball([1.0, 0.0, 0.0])).unwrap();
    assert!(matches!(world.body(old), Err(Error::StaleHandle(handle)) if handle == old));
    assert!(world.remove_all(&[new, old]).is_err());
    assert!(world.edit_all(&[(new, Edit::Velocity([1.0; 3])), (old, Edit::Wake)]).is_err());
    assert_eq!(world.body(new).unwrap().velocity(), [0.0; 3]);
}

#[test]
fn a_crowd_at_one_point_is_refused_until_it_thins() {
    let mut world = world_with(Backend::Cpu, |settings| settings.memory_limit_mb = 64);
    let crowd = world.add_all(vec![ball([7.0, 8.0, 9.0]); 20_000]).unwrap();
    let message = world.step().unwrap_err().to_string();
    assert!(
        message.contains("(7, 8, 9)")
            && message.contains("64 MB")
            && message.contains("memory_limit_mb"),
        "{message}"
    );
    world.remove_all(&crowd[10..]).unwrap();
    world.step().unwrap();
    assert_eq!(world.counts().pairs, 45);
}

#[test]
fn a_crowd_that_cannot_collide_costs_no_pairs() {
    let mut world = weightless(Backend::Cpu);
    world.add_all(vec![ball([0.0; 3]).mask(0); 50_000]).unwrap();
    world.add_all(vec![ball([0.0; 3]).group(1).mask(2); 50_000]).unwrap();
    world.step().unwrap();
    assert_eq!(world.counts().pairs, 0);
}

#[test]
fn more_bodies_than_the_memory_limit_allows_are_refused_at_once() {
    let mut world = weightless(Backend::Cpu);
    let endless = std::iter::repeat_n(ball([0.0; 3]), usize::MAX);
    assert!(matches!(world.add_all(endless), Err(Error::MemoryLimit { .. })));
}

#[test]
fn an_unknown_adapter_is_refused_with_the_list() {
    let mut settings = Settings::default();
    (settings.backend, settings.adapter) = (Backend::Gpu, Some("no such card".into()));
    let message = World::new(settings).unwrap_err().to_string();
    assert!(
        message.contains("no such card") && message.contains(&rockfall::adapters()[0].name),
        "{message}"
    );
}
