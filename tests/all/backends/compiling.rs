//! Compiling kernels ahead of the steps.

use std::ops::ControlFlow;

use rockfall::{Backend, Kernels, World};

use crate::support::*;

fn landing(backend: Backend) -> World {
    let mut world = world_with(backend, |settings| settings.gpu_timestamps = true);
    world
        .add_all([floor(), cube([0.0, 0.5, 0.0]), cube([0.0, 1.8, 0.0]).restitution(0.5)])
        .unwrap();
    world
}

#[test]
fn all_that_a_run_uses_is_compiled_ahead_and_changes_nothing() {
    for backend in [Backend::Gpu, Backend::GpuResident] {
        let (mut ahead, mut lazy, mut compiled) = (landing(backend), landing(backend), Vec::new());
        let note = |it: rockfall::Compiling| {
            assert!(it.done == compiled.len() && it.done < it.total);
            compiled.push(it.kernel);
            ControlFlow::Continue(())
        };
        ahead.compile_kernels(Kernels::All, note).unwrap();
        assert!(
            compiled.contains(&"solve_bouncing_islands") && !compiled.contains(&"mechanisms_solve")
        );
        for _ in 0..30 {
            ahead.step().unwrap();
            lazy.step().unwrap();
            for (kernel, _) in &ahead.stats().gpu.as_ref().unwrap().kernel_times {
                assert!(compiled.contains(kernel), "{backend:?} left out {kernel}");
            }
        }
        assert_eq!(ahead.hash(), lazy.hash());
    }
}

#[test]
fn compiling_stops_when_asked_and_the_steps_do_the_rest() {
    for (backend, expected) in [(Backend::Cpu, 0), (Backend::Gpu, 2), (Backend::GpuResident, 2)] {
        let (mut world, mut calls) = (landing(backend), 0);
        let stop = |_| {
            calls += 1;
            if calls < 2 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        world.compile_kernels(Kernels::All, stop).unwrap();
        world.step().unwrap();
        assert_eq!((calls, world.counts().awake), (expected, 2));
    }
}
