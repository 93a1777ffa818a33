//! `auto` in a running world. Its thresholds are set low, so that small scenes on any adapter reach
//! them.

use std::cell::Cell;

use super::*;
use crate::{Body, BodyHandle, Shape};

thread_local! {
    /// The thresholds of every world that this thread makes, in place of the machine's.
    pub(super) static PRETENDED: Cell<Option<Thresholds>> = const { Cell::new(None) };
}

fn floor(gpu: usize, resident: Option<usize>) -> World {
    PRETENDED.set(Some(Thresholds { gpu: Some(gpu), resident }));
    let mut world = World::new(Settings::default().substeps(4)).unwrap();
    world.add(Body::fixed(Shape::cuboid(99.0, 1.0, 99.0)).at([0.0, -1.0, 0.0])).unwrap();
    world
}

/// Balls that roll along x for ever, and so stay awake.
fn roll(world: &mut World, lanes: std::ops::Range<u8>) -> Vec<BodyHandle> {
    let ball = |lane: u8| {
        let ball = Body::dynamic(Shape::sphere(0.5)).at([0.0, 0.5, 2.0 * f32::from(lane)]);
        ball.velocity([1.0, 0.0, 0.0]).angular_velocity([0.0, 0.0, -2.0])
    };
    world.add_all(lanes.map(ball)).unwrap()
}

fn backend(world: &World) -> Backend {
    world.backend().unwrap().backend
}

#[test]
fn static_and_sleeping_bodies_do_not_count() {
    let mut world = floor(4, None);
    let cube =
        |x: u8| Body::fixed(Shape::cuboid(0.5, 0.5, 0.5)).at([2.0 * f32::from(x), 0.5, -5.0]);
    world.add_all((0..20).map(cube)).unwrap();
    roll(&mut world, 0..1);
    assert_eq!(world.prepare().unwrap().backend, Backend::Cpu);

    let cube =
        |x: u8| Body::dynamic(Shape::cuboid(0.5, 0.5, 0.5)).at([2.0 * f32::from(x), 0.5, -9.0]);
    world.add_all((0..5).map(cube)).unwrap();
    world.step().unwrap();
    assert_eq!(backend(&world), Backend::Gpu);
    world.step_many(2 * REVIEW_STEPS).unwrap();
    assert_eq!((world.counts().awake, backend(&world)), (1, Backend::Cpu));
}

/// Takes the steps of a scene that grows through both thresholds and shrinks again, `stride` at a
/// time, and calls `between` after each stride. Returns the backend and the hash after every 32 steps.
fn grow_and_shrink(stride: u64, mut between: impl FnMut(&mut World)) -> Vec<(Backend, u64)> {
    let (mut world, mut balls, mut seen) = (floor(4, Some(12)), Vec::new(), Vec::new());
    while world.steps() < 288 {
        match world.steps() {
            0 => balls.extend(roll(&mut world, 0..1)),
            32 => balls.extend(roll(&mut world, 1..5)),
            96 => balls.extend(roll(&mut world, 5..13)),
            // Seven are too few to move to `gpu-resident`, and enough to stay there.
            160 => balls.drain(7..).for_each(|ball| world.remove(ball).unwrap()),
            224 => balls.drain(1..).for_each(|ball| world.remove(ball).unwrap()),
            _ => {}
        }
        world.step_many(stride).unwrap();
        between(&mut world);
        seen.extend(world.steps().is_multiple_of(32).then(|| (backend(&world), world.hash())));
    }
    let [x, y, _] = world.body(balls[0]).unwrap().position();
    assert!((x - 4.8).abs() < 0.01 && (y - 0.5).abs() < 0.001, "{x} {y}");
    seen
}

#[test]
fn the_backend_follows_the_scene_to_the_same_bits_across_snapshots() {
    use Backend::{Cpu, Gpu, GpuResident as Resident};
    let unbroken = grow_and_shrink(1, |_| {});
    let backends: Vec<_> = unbroken.iter().map(|it| it.0).collect();
    assert_eq!(backends, [Cpu, Gpu, Gpu, Resident, Resident, Resident, Resident, Cpu, Cpu]);
    let restore =
        |world: &mut World| *world = World::restore(&world.save().unwrap(), |_| {}).unwrap();
    assert_eq!(grow_and_shrink(32, restore), unbroken);
}

#[test]
fn a_queue_of_steps_ends_where_the_choice_is_due() {
    let mut world = floor(4, Some(4));
    let balls = roll(&mut world, 0..4);
    world.step_many(10).unwrap();
    balls[1..].iter().for_each(|&ball| world.remove(ball).unwrap());
    assert_eq!(backend(&world), Backend::GpuResident);
    world.step_many(60).unwrap();
    assert_eq!((world.steps(), backend(&world)), (70, Backend::Cpu));
}

#[test]
fn a_run_goes_on_with_the_cpu_when_its_device_fails() {
    // `gpu-resident` loses the 6 steps since it was last read.
    for (resident, queued, lost) in [(None, 1, 0), (Some(1), 1, 6), (Some(1), 10, 6)] {
        let mut world = floor(1, resident);
        let ball = roll(&mut world, 0..2)[0];
        world.step_many(70).unwrap();
        world.engine.as_ref().unwrap().driver.destroy_device();
        world.step_many(queued).unwrap();
        assert_eq!((world.steps(), backend(&world)), (70 + queued, Backend::Cpu));
        let [warning] = world.warnings() else { panic!("{:?}", world.warnings()) };
        assert!(warning.contains("with cpu after step 70, since the GPU failed"), "{warning}");
        assert_eq!(warning.contains("steps old"), lost > 0);

        // Neither it nor its snapshot goes back to the GPU unasked.
        let mut restored = World::restore(&world.save().unwrap(), |_| {}).unwrap();
        for world in [&mut world, &mut restored] {
            world.step_many(130 - world.steps()).unwrap();
            assert_eq!(backend(world), Backend::Cpu);
        }
        assert_eq!(world.hash(), restored.hash());
        let x = world.body(ball).unwrap().position()[0];
        assert!((x - f32::from(130u8 - lost) / 60.0).abs() < 0.005, "{x}");
        world.set_backend(Backend::Auto).unwrap();
        assert_ne!(backend(&world), Backend::Cpu);
    }
}

#[test]
fn a_world_that_requires_hardware_reports_the_loss_of_its_device() {
    let mut world = floor(1, None);
    roll(&mut world, 0..2);
    world.step().unwrap();
    world.settings.require_hardware = true;
    world.engine.as_ref().unwrap().driver.destroy_device();
    assert!(matches!(world.step(), Err(Error::DeviceLost(_))));
}
