//! Tests that need to see inside the world.

use crate::{Backend, Body, BodyHandle, Error, InstructionSet, Settings, Shape, World};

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

#[test]
fn collision_detection_gives_the_same_bits_in_every_instruction_set() {
    let hash_with = |widest: InstructionSet| {
        let (mut world, _) = stack(Backend::Cpu);
        // The solver is open, and keeps the instruction set that it has.
        world.settings.instruction_set = widest;
        let shapes = [Shape::sphere(0.3), Shape::cuboid(0.3, 0.2, 0.25), Shape::capsule(0.2, 0.2)];
        let body = |index: u8| {
            let [x, y, z] = [index % 4, index / 16, index / 4 % 4].map(f32::from);
            Body::dynamic(shapes[usize::from(index % 3)].clone()).at([
                1.0 + 0.7 * x + 0.05 * y,
                1.0 + 0.9 * y,
                0.7 * z - 0.07 * y,
            ])
        };
        world.add_all((0..96).map(body)).unwrap();
        (0..90).for_each(|_| world.step().unwrap());
        assert!(world.counts().manifolds > 96);
        world.hash()
    };
    let hashes =
        [InstructionSet::Auto, InstructionSet::Avx2, InstructionSet::Baseline].map(hash_with);
    assert_eq!(hashes, [hashes[0]; 3]);
}
