//! The counted costs of a GPU step, which carry over from one device to another.

use rockfall::Backend;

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
