//! Glue breaks where the stress that a textbook gives passes its strength.

use rockfall::{Backend, Body, Fracture, Joint, Shape, World};

use super::wall;
use crate::support::*;

on_every_backend!(
    a_hanging_bar_bears_its_load_over_its_section,
    a_beam_on_two_piers_breaks_in_the_middle,
    a_wall_at_rest_is_one_plain_body,
);

const DENSITY: f32 = 1000.0;

/// Runs a scene with glue that is a little too weak for `stress`, and returns it. With a little more
/// it must hold.
#[track_caller]
fn broken_near(stress: f32, margin: f32, scene: impl Fn(f32) -> World) -> World {
    let [held, broken] = [1.0 + margin, 1.0 - margin].map(|share| {
        let mut world = scene(share * stress);
        let before = world.counts().bodies;
        world.run(0.25);
        (world.counts().bodies - before, world)
    });
    assert!(held.0 == 0 && broken.0 > 0, "{} and {} pieces came off", held.0, broken.0);
    broken.1
}

/// Its joints stay with the pieces that they were on.
fn a_hanging_bar_bears_its_load_over_its_section(backend: Backend) {
    let world = broken_near(500.0 * G / 0.04, 0.2, |strength| {
        let mut world = world_with(backend, |_| {});
        let bar = Body::dynamic(Shape::cuboid(0.1, 1.0, 0.1)).mass(20.0);
        let bar = world.add(bar.fracture(Fracture::new(12, strength))).unwrap();
        let weight = world.add(ball([0.0, -1.6, 0.0]).mass(490.0)).unwrap();
        world.add_joint(Joint::fixed(None, bar).anchor([0.0, 1.0, 0.0])).unwrap();
        world.add_joint(Joint::fixed(bar, weight).anchor([0.0, -1.0, 0.0])).unwrap();
        world
    });
    let ends: Vec<_> = world.joints().map(|joint| joint.bodies()).collect();
    assert_ne!(ends[0][1], ends[1][0]);
    assert_below(world.max_joint_gap(), 1e-3);
    assert_below(world.velocity(ends[0][1].unwrap()).length(), 0.01);
    assert_below(world.velocity(ends[1][1].unwrap()).y, -1.5);
}

fn a_beam_on_two_piers_breaks_in_the_middle(backend: Backend) {
    let (span, depth) = (4.0, 0.2);
    let world = broken_near(0.75 * DENSITY * G * span * span / depth, 0.25, |strength| {
        let mut world = world_with(backend, |_| {});
        let pier = |x: f32| Body::fixed(Shape::cuboid(0.02, 0.5, 0.5)).at([x, -0.6, 0.0]);
        world.add_all([pier(-2.0), pier(2.0)]).unwrap();
        let beam = Body::dynamic(Shape::cuboid(2.02, 0.1, 0.1));
        world.add(beam.fracture(Fracture::new(24, strength))).unwrap();
        world
    });
    let mut masses: Vec<_> = world.bodies().skip(2).map(|body| body.mass()).collect();
    masses.sort_by(|a, b| b.total_cmp(a));
    assert!(masses[0] < 110.0 && masses[1] > 50.0, "{masses:?}");
}

#[test]
fn a_cantilever_breaks_at_its_root_at_any_size() {
    for size in [0.01, 1.0, 100.0] {
        // The joint grips the first piece or two, so about 3.7 of the 4 lengths overhang.
        broken_near(3.0 * DENSITY * G * 3.7 * 3.7 / 0.2 * size, 0.25, |strength| {
            let mut world = world_with(Backend::Cpu, |_| {});
            let beam = Body::dynamic(Shape::cuboid(2.0 * size, 0.1 * size, 0.1 * size));
            let beam = world.add(beam.fracture(Fracture::new(24, strength))).unwrap();
            world.add_joint(Joint::fixed(None, beam).anchor([-2.0 * size, 0.0, 0.0])).unwrap();
            world
        });
    }
}

#[test]
fn a_spinning_bar_bursts() {
    broken_near(DENSITY * 10.0 * 10.0 * 4.0 * 4.0 / 8.0, 0.2, |strength| {
        let mut world = weightless(Backend::Cpu);
        let bar = Body::dynamic(Shape::cuboid(2.0, 0.1, 0.1)).angular_velocity([0.0, 0.0, 10.0]);
        world.add(bar.fracture(Fracture::new(24, strength))).unwrap();
        world
    });
}

fn a_wall_at_rest_is_one_plain_body(backend: Backend) {
    let [plain, glued] = [wall(60, 2e5).fracture(None), wall(60, 2e5)].map(|wall| {
        let mut world = floored(backend);
        world.add(wall).unwrap();
        world.run(0.7);
        let mut traffic = Vec::new();
        for _ in 0..20 {
            world.step().unwrap();
            traffic.push(world.stats().gpu.as_ref().map(|gpu| (gpu.waits, gpu.readback_bytes)));
        }
        (world.hash(), traffic)
    });
    assert_eq!(plain.0, glued.0);
    if backend == Backend::GpuResident {
        // The wall sways a little, and a new extreme of that is worth a look.
        let looks = plain.1.iter().zip(&glued.1).filter(|(plain, glued)| plain != glued).count();
        assert!(looks <= 2, "the host looked after {looks} of 20 steps");
    }
}
