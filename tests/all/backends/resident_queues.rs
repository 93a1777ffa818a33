//! On `gpu-resident`, events, bounds, motors and joints that can break need the host only when something happens.

use rockfall::{Backend, Event, Joint, Motor, World};

use crate::support::*;

fn eventful(backend: Backend) -> World {
    let mut world = world_with(backend, |settings| {
        (settings.bounds, settings.substeps) = (Some([[-90.0; 3], [90.0; 3]]), Some(4));
    });
    world.add(floor()).unwrap();
    let resting = grid(12, 2.0, 0.5).map(|[x, y, z]| cube([x + 40.0, y, z]).contact_events(true));
    world.add_all(resting).unwrap();
    world.add(ball([0.0, 1.0, 0.0]).restitution(0.8).contact_events(true)).unwrap();
    world.add(ball([87.0, 30.0, 0.0]).velocity([9.0, 0.0, 0.0])).unwrap();
    world.add(ball([-9.0, 5.0, 0.0])).unwrap();
    world
        .add(rockfall::Body::fixed(rockfall::Shape::sphere(0.3)).at([-9.0, 3.0, 0.0]).sensor(true))
        .unwrap();
    let [shelf, _] = [20.0, 23.0].map(|y| world.add(cube([-20.0, y, 0.0]).mass(1.0)).unwrap());
    world.add_joint(Joint::fixed(None, shelf).break_force(5.0 * G)).unwrap();
    world
}

/// The events without their speeds and loads, which differ by rounding.
fn kinds(events: &[Event]) -> Vec<String> {
    let name = |event: &Event| format!("{event:?}");
    events
        .iter()
        .map(name)
        .map(|it| it.split(" speed").next().unwrap().split(" force").next().unwrap().to_owned())
        .collect()
}

#[test]
fn a_queue_gives_the_events_of_single_steps_and_of_the_cpu() {
    let [of_cpu, single] = [Backend::Cpu, Backend::GpuResident].map(|backend| {
        let (mut world, mut events) = (eventful(backend), Vec::new());
        for _ in 0..60 {
            world.step().unwrap();
            events.extend_from_slice(world.events());
        }
        (events, world.hash())
    });
    let mut queued = eventful(Backend::GpuResident);
    queued.step_many(60).unwrap();
    assert_eq!((queued.events(), queued.hash()), (&single.0[..], single.1));
    assert_eq!(kinds(&single.0), kinds(&of_cpu.0));
    for kind in ["ContactEnded", "Escaped", "JointBroke", "OverlapBegan", "OverlapEnded"] {
        assert!(kinds(&single.0).iter().any(|it| it.starts_with(kind)), "no {kind}");
    }
}

#[test]
fn while_nothing_happens_a_queue_waits_once_and_moves_few_bytes() {
    let mut world = world_with(Backend::GpuResident, |settings| {
        (settings.bounds, settings.substeps) = (Some([[-90.0; 3], [90.0; 3]]), Some(4));
        settings.sleep = true;
    });
    world.add(floor()).unwrap();
    world.add_all(grid(20, 2.0, 0.5).map(|at| cube(at).contact_events(true))).unwrap();
    let wheel = world.add(cube([0.0, 9.0, 0.0])).unwrap();
    // It turns too slowly to stay awake by itself.
    let motor = Motor::velocity(1e-3);
    world.add_joint(Joint::hinge(None, wheel).motor(motor).break_force(1e6)).unwrap();
    world.step_many(40).unwrap();
    world.step().unwrap();
    world.step_many(20).unwrap();
    let gpu = world.stats().gpu.clone().unwrap();
    assert!(gpu.waits == 1 && gpu.readback_bytes < 4096 && gpu.upload_bytes < 20 * 512, "{gpu:?}");
    assert_eq!((world.events(), world.counts().awake), (&[][..], 1));
    assert_near(
        glam::Vec3::from(world.body(wheel).unwrap().angular_velocity()).length(),
        1e-3,
        1e-5,
    );
}
