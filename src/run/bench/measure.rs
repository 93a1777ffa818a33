//! Times one scene, at one size, on one backend.

use std::fmt;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::{Bench, choose_device, configure};
use crate::failure::Failure;
use crate::run::Monitor;
use crate::run::tally::{GpuWork, Stages, Timings};
use crate::run::text::{grouped, word};
use crate::scene::{Scale, Scene, Simulation};
use crate::{Backend, Settings, Solver, World};

/// Steps over which each kernel's time is averaged.
const KERNEL_STEPS: u32 = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub scene: String,
    /// The number of bodies asked for; a scene comes as near to it as its shape allows. A file
    /// has none.
    pub size: Option<u64>,
    pub backend: Backend,
    #[serde(default)]
    pub solver: Solver,
}

impl Case {
    /// Whether the two differ at most in size.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.scene, self.backend, self.solver) == (&other.scene, other.backend, other.solver)
    }

    fn start(&self, bench: &Bench, substeps: Option<u32>) -> crate::Result<Simulation> {
        let Some(size) = self.size else {
            let adjust = |settings: &mut Settings| {
                choose_device(settings, bench, self.backend);
                settings.solver = self.solver;
                Ok(())
            };
            return bench.loader.open(&self.scene, Scale::Default, adjust)?.into_simulation();
        };
        let mut scene = Scene::built_in(&self.scene, Scale::Count(size))?;
        configure(scene.settings_mut(), bench, self.backend, substeps);
        scene.settings_mut().solver = self.solver;
        Simulation::new(scene)
    }

    /// The backend, and the solver unless it is the usual one.
    pub fn engine(&self) -> String {
        match self.solver {
            Solver::Pgs => word(self.backend),
            solver => format!("{} {}", word(self.backend), word(solver)),
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.size.map(|size| format!(" of {}", grouped(size))).unwrap_or_default();
        write!(f, "{}{size} on {}", self.scene, self.engine())
    }
}

#[derive(Default, Serialize)]
pub struct Measurement {
    #[serde(flatten)]
    pub case: Case,
    pub bodies: usize,
    manifolds: usize,
    /// The median of the samples.
    pub step_ms: f64,
    /// The range of the samples, which takes at least two.
    pub noise_ms: Option<f64>,
    /// Each run's mean time per step.
    pub samples_ms: Vec<f64>,
    /// The mean, over the timed steps, of the most substeps that an island took.
    pub mean_substeps: f64,
    pub max_substeps: u32,
    /// The timed steps that left an island over the tolerance.
    pub steps_over_tolerance: u64,
    pub max_drift: f64,
    pub max_penetration: f32,
    pub stages_ms: Stages,
    pub kernels_ms: Option<Stages>,
    pub gpu: Option<GpuWork>,
    memory_bytes: u64,
    hash: String,
    pub file_hash: Option<String>,
}

impl Measurement {
    pub fn new(case: Case) -> Self {
        Self { case, ..Self::default() }
    }

    pub fn add_sample(&mut self, step_ms: f64) {
        self.samples_ms.push(step_ms);
        let mut sorted = self.samples_ms.clone();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len() - 1;
        self.step_ms = sorted[last / 2].midpoint(sorted[last.div_ceil(2)]);
        self.noise_ms = (last > 0).then(|| sorted[last] - sorted[0]);
    }

    /// Runs the case once more from its start. Every run takes the same path, so the samples
    /// differ only by the machine's noise, and the first run's other figures hold for all.
    pub fn sample(
        &mut self,
        bench: &Bench,
        monitor: &dyn Monitor,
        steps: u64,
        substeps: Option<u32>,
        out_of_time: impl Fn() -> bool,
    ) -> Result<(), Failure> {
        let go_on = || match (monitor.wants_stop(), out_of_time()) {
            (true, _) => Err(Failure::interrupted(format!("interrupted in {}", self.case))),
            (_, true) => Err(Failure::timeout("the time budget ran out; raise --budget")),
            _ => Ok(()),
        };
        go_on()?;
        let mut simulation = self.case.start(bench, substeps)?;
        let adapter = simulation.world_mut().prepare()?.adapter.clone();
        let mut timings = Timings::default();
        let (mut all_substeps, mut max_substeps, mut steps_over_tolerance) = (0.0, 0, 0);
        for step in 0..steps.saturating_add(Timings::WARM_UP_STEPS) {
            go_on()?;
            let before = Instant::now();
            simulation.step()?;
            let (time, world) = (before.elapsed(), simulation.world());
            timings.add(world.stats(), time);
            if step >= Timings::WARM_UP_STEPS {
                let taken = world.counts().max_substeps;
                all_substeps += f64::from(taken);
                max_substeps = max_substeps.max(taken);
                steps_over_tolerance += u64::from(world.stats().over_tolerance.is_some());
            }
        }
        if self.samples_ms.is_empty() {
            let world = simulation.world();
            (self.bodies, self.manifolds) = (world.counts().bodies, world.counts().manifolds);
            (self.mean_substeps, self.max_substeps) = (all_substeps / steps as f64, max_substeps);
            self.steps_over_tolerance = steps_over_tolerance;
            self.max_drift = simulation.max_drift();
            self.max_penetration = world.max_penetration()?;
            self.stages_ms = timings.stages_ms();
            self.gpu = adapter.is_some().then(|| timings.gpu());
            self.memory_bytes = world.memory_bytes();
            self.hash = format!("{:016x}", world.hash());
            if adapter.is_some_and(|adapter| adapter.timestamps) {
                self.kernels_ms = kernel_times(simulation)?;
            }
        }
        self.add_sample(timings.step_ms().mean);
        Ok(())
    }
}

/// Timestamps slow a step, so they are taken in further steps, on a copy of the world.
fn kernel_times(mut simulation: Simulation) -> crate::Result<Option<Stages>> {
    let snapshot = simulation.world_mut().save()?;
    drop(simulation);
    let mut world = World::restore(&snapshot, |settings| settings.gpu_timestamps = true)?;
    // The first step uploads every row.
    world.step()?;
    let mut timings = Timings::default();
    for _ in 0..KERNEL_STEPS {
        world.step()?;
        timings.add(world.stats(), Default::default());
    }
    Ok(timings.kernels_ms())
}
