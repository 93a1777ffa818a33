//! One script of calls leaves the same bodies in the application's buffers on every backend.

use rockfall::embed::wgpu31::{self, Buffers};
use rockfall::embed::{BodyInfo, Pose, Velocity};
use rockfall::{Backend, Body, Edit, Shape, World};

use crate::embed::kit::Host;
use crate::support::*;

/// What the four buffers hold at one moment.
#[derive(Clone, Debug, PartialEq)]
struct Contents {
    poses: Vec<Pose>,
    previous_poses: Vec<Pose>,
    velocities: Vec<Velocity>,
    bodies: Vec<BodyInfo>,
}

impl Contents {
    fn of(buffers: &Buffers, host: &Host) -> Self {
        Self {
            poses: host.read(&buffers.poses, buffers.slots),
            previous_poses: host.read(&buffers.previous_poses, buffers.slots),
            velocities: host.read(&buffers.velocities, buffers.slots),
            bodies: host.read(&buffers.bodies, buffers.slots),
        }
    }

    fn motion_of(&self, slot: usize) -> Vec<f32> {
        let (pose, previous) = (&self.poses[slot], &self.previous_poses[slot]);
        let Velocity { linear, angular, asleep, .. } = self.velocities[slot];
        let positions = [pose.position, previous.position, linear, angular].concat();
        [positions, [pose.rotation, previous.rotation].concat(), vec![asleep as f32]].concat()
    }
}

/// Runs the script, and returns what the buffers held after each of its parts.
fn run_script(host: &Host, backend: Backend) -> Vec<(&'static str, Contents)> {
    let (mut world, mut seen) = (host.world(backend, 0.0), Vec::new());
    let mut look = |world: &mut World, moment| {
        let contents = Contents::of(&wgpu31::buffers(world).unwrap(), host);
        seen.push((moment, contents.clone()));
        contents
    };
    let flying = |at| ball(at).velocity([0.0, 6.0, 0.0]).angular_velocity([0.0, 0.0, 3.0]);
    let first = world.add(flying([0.0; 3]).center_of_mass([0.1, 0.0, 0.0])).unwrap();
    let second = world.add(flying([3.0, 0.0, 0.0])).unwrap();
    let lift = Body::kinematic(Shape::sphere(0.5)).at([6.0, 0.0, 0.0]).velocity([0.0, 3.0, 0.0]);
    let lift = world.add(lift).unwrap();
    let post = world.add(Body::fixed(Shape::sphere(0.5)).at([9.0, 0.0, 0.0])).unwrap();
    let sleeper = world.add(ball([12.0, 0.0, 0.0])).unwrap();
    look(&mut world, "the start");
    world.step().unwrap();
    let before = look(&mut world, "a step");

    let buffers = wgpu31::buffers(&mut world).unwrap();
    let step = world.begin_step();
    assert_eq!(Contents::of(&buffers, host), before, "{backend:?}: during a step");
    step.finish().unwrap();
    assert_eq!(Contents::of(&buffers, host), before, "{backend:?}: before they are asked for");
    assert_eq!(look(&mut world, "a step in halves").previous_poses, before.poses);

    world.edit(second, Edit::Position([3.0, 20.0, 0.0])).unwrap();
    world.edit(first, Edit::Velocity([0.0, -6.0, 0.0])).unwrap();
    look(&mut world, "edits");
    for (body, x) in [(second, 3.0), (lift, 6.0), (post, 9.0)] {
        world.edit(body, Edit::Position([x, 40.0, 0.0])).unwrap();
    }
    world.step().unwrap();
    let placed = look(&mut world, "a step after edits that were not shown");
    assert_eq!(placed.previous_poses[second.slot()].position, [3.0, 40.0, 0.0], "{backend:?}");

    world.step_many(3).unwrap();
    look(&mut world, "several steps");
    world.remove(second).unwrap();
    world.add(flying([3.0, -9.0, 0.0])).unwrap();
    world.step().unwrap();
    look(&mut world, "a step after a slot changed hands");
    let gone = world.add(ball([0.0, 90.0, 0.0])).unwrap();
    world.remove_all(&[gone, post]).unwrap();
    look(&mut world, "removals");
    let crowd = world.add_all(grid(17, 2.0, -50.0).map(flying)).unwrap();
    look(&mut world, "growth between steps");
    world.add_all(grid(17, 2.0, -90.0).map(flying)).unwrap();
    world.step().unwrap();
    look(&mut world, "growth before a step");
    world.remove_all(&crowd).unwrap();
    world.step_many(60).unwrap();
    assert_eq!(look(&mut world, "sleep").velocities[sleeper.slot()].asleep, 1);

    world.edit(first, Edit::Force([3e38, 0.0, 0.0])).unwrap();
    world.edit(first, Edit::Velocity([3e38, 0.0, 0.0])).unwrap();
    assert!(world.step().is_err());
    world.remove(first).unwrap();
    // A step that fails on `gpu-resident` wakes every body.
    world.edit(sleeper, Edit::Wake).unwrap();
    look(&mut world, "a step that failed");
    world.step().unwrap();
    world.set_backend(Backend::Cpu).unwrap();
    let last = look(&mut world, "a change of backend");
    assert_eq!(world.mirror().previous_poses(), last.previous_poses);
    seen
}

#[test]
fn the_buffers_hold_the_same_on_every_backend() {
    let host = Host::new();
    let on_cpu = run_script(&host, Backend::Cpu);
    for backend in [Backend::Gpu, Backend::GpuResident] {
        for ((moment, ours), (_, theirs)) in on_cpu.iter().zip(run_script(&host, backend)) {
            assert_eq!(ours.bodies, theirs.bodies, "{backend:?}, after {moment}");
            for slot in 0..ours.bodies.len() {
                let [ours, theirs] = [ours, &theirs].map(|contents| contents.motion_of(slot));
                // The backends round differently. One step moves a body by 0.05 m or more.
                let agree = ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() < 1e-3);
                assert!(agree, "{backend:?}, after {moment}, slot {slot}: {theirs:?} for {ours:?}");
            }
        }
    }
}
