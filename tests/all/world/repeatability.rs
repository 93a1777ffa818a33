//! Equal bits: from run to run, whatever the threads, buffers and neighbours, and across snapshots.

use rockfall::scene::{Scale, Simulation};
use rockfall::{Backend, Body, Edit, InstructionSet, Settings, Solver, World};

use crate::support::*;

on_every_backend!(
    a_pile_has_one_hash_whatever_the_threads_and_buffers,
    a_snapshot_in_mid_impact_resumes_to_the_same_bits;
    a_stack_follows_one_path_whatever_stands_beside_it,
);

fn a_pile_has_one_hash_whatever_the_threads_and_buffers(backend: Backend) {
    // With few colours, so that the Jacobi sums are tested too.
    let hash = |threads, reserve_contacts| {
        let mut run = built_in("pile", 700, backend, |settings| {
            (settings.threads, settings.reserve_contacts) = (Some(threads), reserve_contacts);
            (settings.max_colours, settings.substeps) = (5, Some(4));
        });
        run.world_mut().run(2.0);
        assert!(run.world().counts().jacobi_rows > 0);
        run.world().hash()
    };
    let first = hash(1, 0);
    assert_eq!([hash(2, 0), hash(5, 50_000)], [first; 2]);
}

fn a_stack_follows_one_path_whatever_stands_beside_it(backend: Backend) {
    let path = |neighbours: u16| {
        let mut world = world_with(backend, |settings| settings.sleep = true);
        world.add(floor()).unwrap();
        let neighbour = |world: &mut World, index: u16| {
            let [x, z] = [index % 40, index / 40].map(|at| 4.0 + 3.0 * f32::from(at));
            let top = ball([x, 2.0, z])
                .mass(1.0 + f32::from(index % 7) * 30.0)
                .restitution(f32::from(index % 2) * 0.5);
            world.add_all([cube([x, 0.5, z]).mass(1.0), top]).unwrap();
        };
        (0..neighbours / 2).for_each(|index| neighbour(&mut world, index));
        let askew = |level: u8| {
            cube([0.1 * f32::from(level), 0.6 + 1.1 * f32::from(level), 0.0]).rotation([
                0.02,
                f32::from(level),
                0.0,
                9.0,
            ])
        };
        let stack = world.add_all((0..5).map(askew)).unwrap();
        (neighbours / 2..neighbours).for_each(|index| neighbour(&mut world, index));
        world.run(1.0);
        stack.into_iter().map(|body| world.body(body).unwrap().to_body()).collect::<Vec<Body>>()
    };
    let alone = path(0);
    for neighbours in [1, 63, 64, 1000] {
        assert_eq!(path(neighbours), alone, "beside {neighbours}");
    }
}

/// Sleepers, a pile in mid-fall, bounces, a lifetime, a freed slot and a pending force.
fn busy_world(backend: Backend, sleep: bool) -> World {
    let mut world =
        world_with(backend, |settings| (settings.sleep, settings.max_colours) = (sleep, 4));
    world.add(floor()).unwrap();
    let stack = column(&mut world, 20.0, 3);
    world.add(ball([20.0, 14.0, 0.2]).contact_events(true)).unwrap();
    let layers = (0..6u8)
        .flat_map(|layer| grid(4, 1.05 - 0.01 * f32::from(layer), 5.0 + 1.1 * f32::from(layer)));
    let pile = world
        .add_all(layers.map(|at| ball(at).restitution(0.4).lifetime(f64::from(at[1]) / 4.0)))
        .unwrap();
    world.run(1.1);
    assert_eq!(world.body(stack[0]).unwrap().is_asleep(), sleep);
    world.remove(pile[5]).unwrap();
    world.edit(pile[9], Edit::Force([1e4, 0.0, 0.0])).unwrap();
    world
}

fn a_snapshot_in_mid_impact_resumes_to_the_same_bits(backend: Backend) {
    for sleep in [false, true] {
        let mut unbroken = busy_world(backend, sleep);
        let mut resumed =
            World::restore(&unbroken.save().unwrap(), |settings| settings.threads = Some(1))
                .unwrap();
        assert_eq!(resumed.warnings(), [""; 0]);
        assert_eq!(
            resumed.add(cube([0.0, 12.0, 0.0])).unwrap(),
            unbroken.add(cube([0.0, 12.0, 0.0])).unwrap()
        );
        for _ in 0..90 {
            unbroken.step().unwrap();
            resumed.step().unwrap();
            assert_eq!(
                (resumed.hash(), resumed.events()),
                (unbroken.hash(), unbroken.events()),
                "step {}",
                resumed.steps()
            );
        }
    }
}

#[test]
fn a_truncated_or_altered_snapshot_is_refused_by_name() {
    let bytes = busy_world(Backend::Cpu, true).save().unwrap();
    let refusal = |bytes: &[u8]| World::restore(bytes, |_| {}).unwrap_err().to_string();
    for length in [0, 5, 20, 40, bytes.len() - 1] {
        assert!(refusal(&bytes[..length]).contains("truncated"), "{length}");
    }
    for (index, word) in
        [(0, "does not start"), (12, "version"), (26, "altered"), (bytes.len() / 2, "altered")]
    {
        let mut altered = bytes.clone();
        altered[index] ^= 4;
        assert!(refusal(&altered).contains(word), "{index}: {}", refusal(&altered));
    }
}

#[test]
fn one_step_from_one_state_agrees_on_every_backend_and_solver_setting() {
    let mut run = built_in("pile", 400, Backend::Cpu, |_| {});
    run.world_mut().run(1.6);
    let snapshots =
        [run.world_mut().save().unwrap(), busy_world(Backend::Cpu, false).save().unwrap()];
    let variants: [fn(&mut Settings); 4] = [
        |_| {},
        |settings| settings.solver = Solver::Jacobi,
        |settings| (settings.warm_start, settings.iterations) = (false, 3),
        |settings| (settings.unbiased_sweep, settings.max_colours) = (false, 3),
    ];
    for (snapshot, variant) in
        snapshots.iter().flat_map(|snapshot| variants.map(|variant| (snapshot, variant)))
    {
        let stepped = |backend, instruction_set| {
            let mut world = World::restore(snapshot, |settings| {
                (settings.backend, settings.instruction_set) = (backend, instruction_set);
                variant(settings);
            })
            .unwrap();
            world.step().unwrap();
            world
        };
        let reference = stepped(Backend::Cpu, InstructionSet::Auto);
        for other in [
            stepped(Backend::Gpu, InstructionSet::Auto),
            stepped(Backend::Cpu, InstructionSet::Avx2),
            stepped(Backend::Cpu, InstructionSet::Baseline),
        ] {
            for body in reference.bodies().map(|body| body.handle()) {
                assert_below(other.place(body).distance(reference.place(body)), 2e-5);
                assert_below(other.velocity(body).distance(reference.velocity(body)), 2e-3);
                assert_below(other.spin(body).distance(reference.spin(body)), 5e-3);
            }
        }
    }
}

/// scripts/equal-bits does the same for NEON.
#[test]
fn every_built_in_scene_has_one_hash_in_8_lanes_and_in_16() {
    for scene in rockfall::scene::built_ins() {
        let hash = |instruction_set| {
            let mut run = Simulation::open(scene.name, Scale::Count(40), |settings| {
                (settings.backend, settings.instruction_set) = (Backend::Cpu, instruction_set);
                Ok(())
            })
            .unwrap();
            (0..60).for_each(|_| run.step().unwrap());
            run.world().hash()
        };
        assert_eq!(hash(InstructionSet::Avx2), hash(InstructionSet::Auto), "{}", scene.name);
    }
}

#[test]
fn traced_residuals_agree_between_backends_and_favour_gauss_seidel() {
    let mut run = built_in("pyramid", 12, Backend::Cpu, |settings| {
        (settings.substeps, settings.iterations) = (Some(2), 12)
    });
    let snapshot = run.world_mut().save().unwrap();
    let trace = |backend, solver| {
        let mut world = World::restore(&snapshot, |settings| {
            (settings.backend, settings.solver) = (backend, solver)
        })
        .unwrap();
        world.step_traced().unwrap().into_iter().map(|sweep| sweep.rms).collect::<Vec<_>>()
    };
    let [pgs, jacobi] = [Solver::Pgs, Solver::Jacobi].map(|solver| {
        let (cpu, gpu) = (trace(Backend::Cpu, solver), trace(Backend::Gpu, solver));
        assert_eq!([cpu.len(), gpu.len()], [2 * 13; 2]);
        cpu.iter().zip(gpu).for_each(|(&cpu, gpu)| assert_near(gpu, cpu, 0.01 * cpu));
        cpu
    });
    assert!(pgs[24] < pgs[0] && pgs[24] < jacobi[24], "{pgs:?} {jacobi:?}");
}
