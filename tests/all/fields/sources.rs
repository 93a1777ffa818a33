//! Attractors, vortices, turbulence and blasts, and what fields cost on the device.

use glam::Vec3;
use rockfall::{Backend, Body, ErrorKind, Field, Shape, World};

use crate::support::*;

on_every_backend!(
    an_orbit_keeps_its_radius_and_its_period,
    a_blast_strikes_once_and_fades_with_distance,
    a_mote_follows_a_vortex,
);

fn mote(at: [f32; 3]) -> Body {
    Body::dynamic(Shape::sphere(0.001)).density(1.0).mask(0).at(at)
}

fn an_orbit_keeps_its_radius_and_its_period(backend: Backend) {
    for substeps in [None, Some(1), Some(16)] {
        let mut world = world_with(backend, |it| (it.gravity, it.substeps) = ([0.0; 3], substeps));
        // One turn takes 2 s.
        let (centre, speed) = (1e6, 2.0 * std::f32::consts::PI);
        world.add_field(Field::attractor([centre, 0.0, 0.0], 2.0 * speed * speed)).unwrap();
        let moon = ball([0.0; 3]).at_precise([centre + 2.0, 0.0, 0.0]).velocity([0.0, 0.0, speed]);
        let moon = world.add(moon).unwrap();
        world.run(4.0);
        assert_near((world.precise(moon).x - centre) as f32, 2.0, 0.01);
        assert_near(world.place(moon).z, 0.0, 0.05);
    }
}

fn a_blast_strikes_once_and_fades_with_distance(backend: Backend) {
    let mut world = weightless(backend);
    let [near, far, beyond] = [[2.0, 0.0, 0.0], [0.0, 6.0, 0.0], [0.0, 0.0, 9.0]]
        .map(|at| world.add(ball(at).mass(1.0)).unwrap());
    let heavy = world.add(cube([-4.0, 0.0, 0.0]).mass(1100.0)).unwrap();
    let spared = world.add(ball([0.0, -2.0, 0.0]).group(2)).unwrap();
    world.run(0.1);
    let blast = world.add_field(Field::blast([0.0; 3], 8.0, 4.0).impulse(1000.0).mask(1)).unwrap();
    world.run(0.2);
    assert_near(world.velocity(near).x, 3.0, 1e-3);
    assert_near(world.velocity(far).y, 1.0, 1e-3);
    assert_near(world.velocity(heavy).x, -0.5, 1e-3);
    assert_eq!([beyond, spared].map(|body| world.velocity(body)), [Vec3::ZERO; 2]);
    assert!(!world.field(blast).unwrap().is_enabled());
    world.remove_field(blast).unwrap();
    assert_eq!(world.field(blast).unwrap_err().kind(), ErrorKind::StaleHandle);
}

fn a_mote_follows_a_vortex(backend: Backend) {
    let mut world = weightless(backend);
    world.add_field(Field::vortex([0.0; 3], 5.0, 1.0).updraft(0.5)).unwrap();
    let mote = world.add(mote([5.0, 0.0, 0.0])).unwrap();
    world.run(2.0);
    let place = world.place(mote);
    assert_near(place.z.atan2(place.x), -0.4, 0.01);
    assert_near(place.y, 0.5, 0.02);
}

fn stirred(backend: Backend) -> World {
    let mut world = weightless(backend);
    world.add_field(Field::turbulence(4.0, 0.3).seed(5)).unwrap();
    world.add_all(grid(4, 1.0, 0.0).map(mote)).unwrap();
    world
}

#[test]
fn turbulence_is_the_same_on_every_backend_in_queues_and_after_a_snapshot() {
    let mut reference = stirred(Backend::Cpu);
    reference.run(1.0);
    assert!(reference.top_speed() > 0.2);
    for backend in [Backend::Cpu, Backend::Gpu, Backend::GpuResident] {
        let mut world = stirred(backend);
        world.step_many(25).unwrap();
        let mut resumed = World::restore(&world.save().unwrap(), |_| {}).unwrap();
        world.step_many(35).unwrap();
        (0..35).for_each(|_| resumed.step().unwrap());
        assert_eq!(resumed.hash(), world.hash());
        for (own, other) in world.bodies().zip(reference.bodies()) {
            assert_below(Vec3::from(own.position()).distance(other.position().into()), 1e-4);
        }
    }
}

#[test]
fn fields_add_no_transfer_or_wait_on_the_device() {
    let traffic = |has_fields: bool| {
        let mut world = weightless(Backend::GpuResident);
        world.add_all(grid(4, 2.0, 0.0).map(ball)).unwrap();
        for field in [Field::air(), Field::turbulence(4.0, 0.3), Field::water(0.0)] {
            world.add_field(field.enabled(has_fields)).unwrap();
        }
        world.step_many(5).unwrap();
        world.run(0.1);
        let gpu = world.stats().gpu.clone().unwrap();
        (gpu.upload_bytes, gpu.readback_bytes, gpu.waits)
    };
    assert_eq!(traffic(true), traffic(false));
}
