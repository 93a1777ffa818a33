//! The counted costs of a GPU step, which carry over from one device to another.

use rockfall::embed::wgpu31;
use rockfall::{Backend, Joint, World};

use crate::embed::kit::Host;
use crate::support::*;

#[test]
fn a_standing_pyramid_sends_nothing_again() {
    let mut run = built_in("pyramid", 30, Backend::Gpu, |settings| settings.substeps = Some(4));
    let world = run.world_mut();
    world.run(2.0);
    let (gpu, bodies) = (world.stats().gpu.as_ref().unwrap(), world.counts().bodies as u64);
    assert_eq!((gpu.waits, gpu.upload_bytes), (1, 0));
    assert!(gpu.dispatches <= 110 && gpu.readback_bytes <= 64 * bodies, "{gpu:?}");
}

#[test]
fn one_hard_island_adds_no_dispatches_to_the_rest() {
    let mut world = floored(Backend::Gpu);
    (0..100u8).for_each(|index| _ = column(&mut world, f32::from(index) * 2.0, 5));
    world.add(cube([0.0, 5.5, 0.0]).mass(400.0)).unwrap();
    world.run(1.0);
    assert!(world.counts().max_substeps >= 32);
    assert!(world.stats().gpu.as_ref().unwrap().dispatches <= 3);
}

#[test]
fn a_step_too_long_for_one_dispatch_is_cut_without_loss() {
    let height = |backend| {
        let mut world = world_with(backend, |settings| {
            (settings.substeps, settings.iterations) = (Some(1024), 8)
        });
        world.add(floor()).unwrap();
        let top = world
            .add_all([cube([0.0, 0.5, 0.0]), cube([0.0, 1.5, 0.0]), ball([0.0, 4.0, 0.0])])
            .unwrap()[2];
        world.run(0.05);
        assert!(world.stats().gpu.as_ref().is_none_or(|gpu| gpu.dispatches > 2));
        world.place(top).y
    };
    assert_near(height(Backend::Gpu), height(Backend::Cpu), 1e-6);
}

#[test]
fn kernels_are_timed_on_request() {
    let mut run = built_in("pyramid", 25, Backend::Gpu, |settings| settings.gpu_timestamps = true);
    run.step().unwrap();
    let timed = run.world().backend().unwrap().adapter.as_ref().unwrap().timestamps;
    let times = &run.world().stats().gpu.as_ref().unwrap().kernel_times;
    assert_eq!(times.iter().any(|(kernel, _)| *kernel == "colour_closing"), timed);
}

/// The waits, the bytes sent and the bytes read that the next step reports after `between`.
fn costs_after(world: &mut World, between: impl FnOnce(&mut World)) -> [u64; 3] {
    between(world);
    world.step().unwrap();
    let gpu = world.stats().gpu.as_ref().unwrap();
    [gpu.waits.into(), gpu.upload_bytes, gpu.readback_bytes]
}

#[test]
fn what_is_fetched_between_steps_is_counted() {
    for backend in [Backend::Gpu, Backend::GpuResident] {
        let mut world = weightless(backend);
        let balls = world.add_all(grid(10, 2.0, 0.0).map(ball)).unwrap();
        let pin = world.add_joint(Joint::ball(None, balls[0])).unwrap();
        world.run(0.1);
        let [waits, _, read] = costs_after(&mut world, |_| {});

        let after = costs_after(&mut world, |world| _ = world.joint_reaction(pin).unwrap());
        assert!(after[0] == waits + 1 && after[2] > read, "{backend:?}: {after:?}");
        // Only `gpu-resident` has to fetch a pose.
        let fetches = u64::from(backend == Backend::GpuResident);
        let after = costs_after(&mut world, |world| _ = world.place(balls[7]));
        assert_eq!([after[0], after[2]], [waits + fetches, read + fetches * 96 * 100]);
        let after = costs_after(&mut world, |_| {});
        assert_eq!([after[0], after[2]], [waits, read]);
    }
}

#[test]
fn what_is_sent_to_the_applications_buffers_is_counted() {
    let host = Host::new();
    for backend in [Backend::Cpu, Backend::Gpu, Backend::GpuResident] {
        let mut world = host.world(backend, 0.0);
        world.add_all(grid(10, 2.0, 0.0).map(|at| ball(at).velocity([0.0, 1.0, 0.0]))).unwrap();
        world.run(0.1);
        let [_, quiet, _] = costs_after(&mut world, |_| {});
        let [_, sent, _] = costs_after(&mut world, |world| _ = wgpu31::buffers(world).unwrap());
        // On `gpu-resident` a kernel writes all but the 64 bytes that describe each body.
        let per_body = if backend == Backend::GpuResident { 64 } else { 160 };
        let expected = quiet + 100 * per_body;
        assert!((expected..expected + 1024).contains(&sent), "{backend:?}: {sent} of {expected}");
    }
}
