//! Tests that need to see inside the world.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::collision::Link;
use crate::{Backend, Body, BodyHandle, Edit, Error, Settings, Shape, World};

pub(super) fn stack(backend: Backend) -> (World, BodyHandle) {
    let mut world = World::new(Settings { backend, sleep: false, ..Settings::default() }).unwrap();
    world.add(Body::fixed(Shape::cuboid(9.0, 1.0, 9.0)).at([0.0, -1.0, 0.0])).unwrap();
    let cube = |level: u8| {
        Body::dynamic(Shape::cuboid(0.5, 0.5, 0.5)).at([0.0, f32::from(level) + 0.5, 0.0])
    };
    let top = world.add_all((0..6).map(cube)).unwrap()[5];
    (0..30).for_each(|_| world.step().unwrap());
    (world, top)
}

#[test]
fn a_world_outlives_its_device() {
    let (mut world, top) = stack(Backend::Gpu);
    let hash = world.hash();
    world.engine.as_ref().unwrap().driver.destroy_device();
    for _ in 0..2 {
        assert!(matches!(world.step(), Err(Error::DeviceLost(_))));
    }
    assert_eq!((world.hash(), world.steps()), (hash, 30));

    let restored =
        World::restore(&world.save().unwrap(), |settings| settings.backend = Backend::Cpu).unwrap();
    assert!(restored.hash() == hash && restored.warnings()[0].contains("device was lost"));
    world.set_backend(Backend::Cpu).unwrap();
    for mut world in [world, restored] {
        (0..90).for_each(|_| world.step().unwrap());
        let [x, y, z] = world.body(top).unwrap().position();
        assert!((y - 5.49).abs() < 0.01 && x.hypot(z) < 0.01, "{x} {y} {z}");
    }
}

#[test]
fn a_change_of_backend_keeps_the_warm_start() {
    let (mut world, top) = stack(Backend::Cpu);
    (0..90).for_each(|_| world.step().unwrap());
    for backend in [Backend::Gpu, Backend::Cpu] {
        world.set_backend(backend).unwrap();
        world.step().unwrap();
        assert!(world.body(top).unwrap().velocity()[1].abs() < 1e-3);
    }
}

#[test]
fn a_world_can_be_sent_and_shared() {
    let (world, top) = stack(Backend::Cpu);
    let world = std::sync::Arc::new(world);
    assert!(std::thread::spawn(move || world.contains(top)).join().unwrap());
}

/// The pairs must be those that brute force finds, and the colours and sleep consistent.
fn check_invariants(world: &World) {
    let World { bodies, contacts, broad_phase, .. } = world;
    let mut expected = BTreeSet::new();
    for a in bodies.alive.iter() {
        for b in bodies.alive.iter().filter(|&b| b > a) {
            let [first, second] = [a, b].map(|slot| &bodies.fixtures[slot as usize]);
            let may_collide = first.group & second.mask != 0 && second.group & first.mask != 0;
            let moves = first.kind.is_solved() || second.kind.is_solved();
            if may_collide && moves && broad_phase.reported(a).overlaps(&broad_phase.reported(b)) {
                expected.insert([a, b]);
            }
        }
    }
    let sorted = |[a, b]: [u32; 2]| [a.min(b), a.max(b)];
    let mut found: Vec<_> = contacts
        .live_pairs
        .iter()
        .map(|pair| sorted(contacts.pairs[pair as usize].bodies))
        .collect();
    found.sort_unstable();
    assert_eq!(found, Vec::from_iter(expected));

    let mut taken = BTreeSet::new();
    for row in contacts.live_rows.iter() {
        let link = &contacts.links[row as usize];
        for &body in link.solved_bodies() {
            assert!(link.colour == Link::UNCOLOURED || taken.insert((body, link.colour)));
            assert_eq!(bodies.awake.contains(body), contacts.awake_rows.contains(row));
        }
    }
}

/// Kind, size as a power of ten, position, group and mask; then which body to act on, and how.
type Action = (u8, f32, [f32; 3], [u32; 2], prop::sample::Index, u8);

fn action() -> impl Strategy<Value = Action> {
    (
        0..6u8,
        -1.2f32..0.9,
        [-4f32..4.0, 0f32..4.0, -4f32..4.0],
        [0..4u32, 1..4u32],
        any::<prop::sample::Index>(),
        0..12u8,
    )
}

fn act(world: &mut World, (kind, power, at, [group, mask], which, what): Action) {
    let size = 10f32.powf(power);
    let shape = [Shape::sphere(size), Shape::cuboid(size, 0.3, 0.5), Shape::capsule(0.2, size)]
        [usize::from(what % 3)]
    .clone();
    let make =
        [Body::fixed, Body::kinematic, Body::passive, Body::dynamic][usize::from(kind.min(3))];
    let added = world
        .add(make(shape).at(at).group(group).mask(mask).restitution(f32::from(what % 2) * 0.7))
        .unwrap();
    let handles: Vec<_> = world.bodies().skip(1).map(|body| body.handle()).collect();
    let target = *which.get(&handles);
    match what {
        0 | 1 => world.remove(target).unwrap(),
        2 => world.edit(target, Edit::Position(at.map(|component| f64::from(-component)))).unwrap(),
        3 => world.edit(target, Edit::Position([1e9, 0.0, 0.0])).unwrap(),
        4 if kind > 0 => world.edit(added, Edit::Velocity(at)).unwrap(),
        _ => {}
    }
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn pairs_colours_and_sleep_stay_right_under_any_edits(rounds in prop::collection::vec(prop::collection::vec(action(), 0..12), 12)) {
        let settings = Settings { backend: Backend::Cpu, max_colours: 4, substeps: Some(2), dt: 0.05, ..Settings::default() };
        let mut world = World::new(settings).unwrap();
        world.add(Body::fixed(Shape::cuboid(1e3, 1.0, 1e3)).at([0.0, -1.0, 0.0])).unwrap();
        for actions in rounds {
            actions.into_iter().for_each(|action| act(&mut world, action));
            let mut twin = World::restore(&world.save().unwrap(), |_| {}).unwrap();
            for _ in 0..8 {
                world.step().unwrap();
                twin.step().unwrap();
                check_invariants(&world);
            }
            prop_assert_eq!(twin.hash(), world.hash());
        }
    }
}
