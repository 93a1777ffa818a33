//! The `cpu` backend: rows in SIMD lanes, with the instruction set chosen at run time.

mod contact;
mod group;
mod impact;
mod integrate;
mod lanes;
mod shared;

use std::sync::{Mutex, PoisonError};

use fearless_simd::{Level, Simd, dispatch};

use super::{Job, Motion, Report, Response, RowSolver, Softness};
use crate::bodies::Bodies;
use crate::error::Result;
use crate::settings::InstructionSet;
use crate::slots;
use group::{Batches, GroupRun};
use shared::{Scheduled, Shared};

pub(crate) fn both() -> bool {
    static B: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| std::env::var("BOTH").is_ok());
    *B
}

/// The solver for this processor, and the name of its instruction set.
pub(crate) fn cpu_solver(widest: InstructionSet) -> (Box<dyn RowSolver>, &'static str) {
    let level = match widest {
        InstructionSet::Baseline => Level::baseline(),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        InstructionSet::Avx2 => Level::new().as_avx2().map_or(Level::new(), Level::Avx2),
        _ => Level::new(),
    };
    dispatch!(level, simd => (Box::new(CpuSolver::new(simd)) as Box<dyn RowSolver>, name(simd.level())))
}

fn name(level: Level) -> &'static str {
    match level {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Avx512(_) => "avx512",
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Avx2(_) => "avx2",
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Sse4_2(_) => "sse4.2",
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Sse2(_) => "sse2",
        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => "neon",
        #[allow(unreachable_patterns, reason = "which levels exist depends on the target")]
        _ => "portable",
    }
}

struct CpuSolver<S: Simd> {
    simd: S,
    motions: Vec<Motion>,
    moved: Vec<Motion>,
    responses: Vec<Response>,
    pushes: Vec<Motion>,
    /// For groups that all threads share.
    wide: Batches<S>,
    /// Per thread, for packed groups: small enough to stay in its cache from group to group.
    packed: Vec<Mutex<Batches<S>>>,
}

impl<S: Simd> CpuSolver<S> {
    fn new(simd: S) -> Self {
        let (motions, moved, responses, pushes, packed) = Default::default();
        Self { simd, motions, moved, responses, pushes, wide: Batches::new(), packed }
    }

    /// Static and kinematic bodies are in no group, so what rows read of them is set here.
    fn load_changed_bodies(&mut self, bodies: &Bodies) {
        self.motions.resize(bodies.states.len(), Motion::default());
        self.moved.resize(bodies.states.len(), Motion::default());
        self.responses.resize(bodies.states.len(), Response::default());
        for slot in bodies.changed.iter().map(|slot| slot as usize) {
            let dynamics = &bodies.states[slot].dynamics;
            let motion =
                Motion { linear: dynamics.linear, angular: dynamics.angular, ..Motion::default() };
            (self.motions[slot], self.moved[slot]) = (motion, motion);
            self.responses[slot] = Response::default();
        }
    }
}

impl<S: Simd> RowSolver for CpuSolver<S> {
    fn solve(&mut self, job: Job) -> Result<Report> {
        let Job { bodies, contacts, schedule, settings, crew, outcomes, mut trace } = job;
        self.load_changed_bodies(bodies);
        self.pushes.resize(schedule.jacobi.pushes as usize, Motion::default());
        self.packed.resize_with(crew.threads(), || Mutex::new(Batches::new()));
        // SAFETY: only the phases of `schedule` use them, one phase of a group at a time.
        let shared = &unsafe {
            Shared {
                states: &bodies.states,
                rows: Scheduled::new(&mut contacts.rows),
                motions: Scheduled::new(&mut self.motions),
                moved: Scheduled::new(&mut self.moved),
                responses: Scheduled::new(&mut self.responses),
                pushes: Scheduled::new(&mut self.pushes),
                outcomes: Scheduled::new(outcomes),
                settings,
                softness: Softness::both(settings),
            }
        };
        let (simd, packed) = (self.simd, &self.packed);
        crew.run(schedule.groups.len(), |index, thread| {
            let group = &schedule.groups[index];
            if group.effort.packed {
                let batches = &mut packed[thread].lock().unwrap_or_else(PoisonError::into_inner);
                GroupRun { simd, group, schedule, shared, crew: None }.solve(batches, None);
            }
        });
        for group in schedule.groups.iter().filter(|group| !group.effort.packed) {
            let run = GroupRun { simd, group, schedule, shared, crew: Some(crew) };
            run.solve(&mut self.wide, trace.as_deref_mut());
        }
        Ok(Report::default())
    }

    fn memory_bytes(&self) -> usize {
        let motions = [&self.motions, &self.moved, &self.pushes].map(slots::bytes);
        let packed =
            self.packed.iter().filter_map(|batches| Some(batches.lock().ok()?.memory_bytes()));
        motions.into_iter().chain(packed).sum::<usize>()
            + slots::bytes(&self.responses)
            + self.wide.memory_bytes()
    }
}
