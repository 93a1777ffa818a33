//! What a frame loop needs on any API: slices, interpolation, halves of steps and a lent pool.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use rockfall::embed::{BodyInfo, FixedStep, Pose, Velocity};
use rockfall::{Backend, Body, Edit, Error, Shape, Step, World};

use crate::support::*;

#[test]
fn the_mirror_follows_steps_sleep_and_edits() {
    let mut world = world_with(Backend::Cpu, |settings| settings.sleep = true);
    world.add(floor()).unwrap();
    let block = world.add(cube([0.0, 0.7, 0.0]).center_of_mass([0.1, 0.0, 0.0])).unwrap();
    let lift = Body::kinematic(Shape::sphere(0.5)).at([9.0, 2.0, 0.0]).velocity([0.0, 1.0, 0.0]);
    let lift = world.add(lift).unwrap();
    for step in 0..120 {
        match step {
            30 => world.edit(lift, Edit::Velocity([0.0; 3])).unwrap(),
            40 => world.edit(lift, Edit::Position([9.0, 7.0, 0.0])).unwrap(),
            _ => {}
        }
        let before = world.mirror().poses().to_vec();
        assert!(step != 40 || world.mirror().previous_poses()[lift.slot()].position[1] == 7.0);
        world.step().unwrap();
        assert_eq!(world.mirror().previous_poses(), before);
        for handle in [block, lift] {
            let (mirror, slot) = (world.mirror(), handle.slot());
            let (pose, velocity) = (mirror.poses()[slot], mirror.velocities()[slot]);
            let body = world.body(handle).unwrap();
            assert_eq!(
                (pose.position, pose.rotation, velocity.linear, velocity.asleep == 1),
                (body.position(), body.rotation(), body.velocity(), body.is_asleep())
            );
        }
    }
    assert_eq!(world.counts().awake, 0);
    world.remove(block).unwrap();
    assert!(!world.mirror().bodies()[block.slot()].is_alive());
}

#[test]
fn a_slot_gives_its_shape_and_size() {
    let mut world = weightless(Backend::Cpu);
    for (shape, number, half_size) in [
        (Shape::cuboid(1.0, 2.0, 3.0), 2, [1.0, 2.0, 3.0]),
        (Shape::capsule(1.0, 2.0), 3, [1.0, 3.0, 1.0]),
        (Shape::cylinder(1.0, 2.0), 4, [1.0, 2.0, 1.0]),
        (Shape::cone(1.0, 2.0), 5, [1.0, 2.0, 1.0]),
        (Shape::plane([0.0, -2.0, 0.0]), 6, [0.0, -1.0, 0.0]),
    ] {
        let slot = world.add(Body::fixed(shape)).unwrap().slot();
        let info = world.mirror().bodies()[slot];
        assert_eq!((info.shape, info.half_size, info.middle), (number, half_size, [0.0; 3]));
    }
}

#[test]
fn the_snippet_has_the_layout_of_the_slices() {
    let module = naga::front::wgsl::parse_str(&rockfall::embed::wgsl_with_forces(1)).unwrap();
    macro_rules! check {
        ($($name:literal $twin:ident { $($field:ident)* })*) => {$(
            let found = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some($name));
            let naga::TypeInner::Struct { members, span } = &found.unwrap().1.inner else { panic!() };
            let shader: Vec<_> = members.iter().map(|it| (it.name.as_deref().unwrap(), it.offset as usize)).collect();
            assert_eq!(shader, [$((stringify!($field), std::mem::offset_of!($twin, $field))),*]);
            assert_eq!(*span as usize, size_of::<$twin>());
        )*};
    }
    check! {
        "RockfallPose" Pose { position rotation }
        "RockfallVelocity" Velocity { linear asleep angular }
        "RockfallBody" BodyInfo { half_size shape middle kind center_of_mass inverse_mass tag generation sensor }
    }
}

#[test]
fn frames_of_any_length_draw_even_motion_and_a_stall_is_not_caught_up() {
    let mut world = world_with(Backend::Cpu, |it| (it.gravity, it.dt) = ([0.0; 3], 0.01));
    world.add(ball([0.0; 3]).velocity([1.0, 0.0, 0.0])).unwrap();
    world.mirror();
    let (mut clock, mut now) = (FixedStep::new(0.01, 4).unwrap(), 0);
    for frame in [12, 3, 3, 27, 10, 0, 39] {
        now += frame;
        (0..clock.advance(Duration::from_millis(frame))).for_each(|_| world.step().unwrap());
        let mirror = world.mirror();
        let drawn = mirror.previous_poses()[0].blend(&mirror.poses()[0], clock.blend());
        assert_near(drawn.position[0], (now - 10) as f32 / 1000.0, 1e-6);
    }
    assert_eq!([Duration::MAX, Duration::ZERO].map(|frame| clock.advance(frame)), [4, 0]);
    assert!(FixedStep::new(f64::NAN, 4).is_err() && FixedStep::new(0.01, 0).is_err());
}

#[test]
fn halves_and_a_lent_pool_give_the_bits_of_plain_steps() {
    fn is_shareable<T: Send + Sync>(_: &T) {}
    let scene = || {
        let mut world = world_with(Backend::Cpu, |settings| settings.threads = Some(3));
        world.add(floor()).unwrap();
        world.add_all(grid(30, 0.99, 0.5).map(ball)).unwrap();
        world
    };
    let (mut plain, mut lent, mut starved) = (scene(), scene(), scene());
    let jobs = Arc::new(AtomicU32::new(0));
    let counter = jobs.clone();
    lent.set_thread_pool(move |job| {
        counter.fetch_add(1, Relaxed);
        std::thread::spawn(job);
    });
    starved.set_thread_pool(drop);
    for _ in 0..3 {
        let (before, step): (_, Step<World>) = (lent.hash(), lent.into_step());
        is_shareable(&step);
        assert_eq!(step.hash(), before);
        let stepped;
        (lent, stepped) = step.finish();
        stepped.unwrap();
        drop(starved.begin_step());
        plain.step().unwrap();
    }
    assert_eq!([lent.hash(), starved.hash()], [plain.hash(); 2]);
    assert!(jobs.load(Relaxed) >= 2);
}

#[test]
fn a_step_in_halves_that_fails_moves_nothing() {
    let mut world = floored(Backend::Cpu);
    let wild = world.add_all([ball([0.0, 3.0, 0.0]), ball([5.0, 3.0, 0.0])]).unwrap()[0];
    world.edit(wild, Edit::Force([3e38, 0.0, 0.0])).unwrap();
    let before = (world.hash(), world.mirror().poses().to_vec());
    assert!(matches!(world.begin_step().finish(), Err(Error::NonFinite { .. })));
    assert_eq!((world.hash(), world.mirror().poses().to_vec()), before);
}
