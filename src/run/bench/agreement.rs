//! Checks that the GPU's steps match the CPU's before any of its times are believed.

use serde::Serialize;

use super::{Bench, SUBSTEPS, configure};
use crate::failure::Failure;
use crate::run::Monitor;
use crate::run::diff::{Difference, Frame};
use crate::run::text::{length, word};
use crate::scene::{Scale, Scene, Simulation};
use crate::{Backend, Solver};

/// A scene, its bodies, the steps that lead up to the comparison, and the steps compared. The
/// pyramid takes a dispatch per colour, and the towers a workgroup per island. Each has settled
/// first, since impacts magnify rounding.
const TRIALS: [(&str, u64, u32, u32); 3] =
    [("pyramid", 500, 60, 10), ("towers", 300, 60, 10), ("pile", 400, 200, 5)];
/// In metres. Rounding stays well below this, and a row left unsolved goes well beyond it.
const TOLERANCE: f64 = 1e-3;

#[derive(Serialize)]
pub struct Check {
    pub scene: &'static str,
    pub backend: Backend,
    pub solver: Solver,
    pub steps: u32,
    pub position_error: f64,
    pub velocity_error: f64,
    tolerance: f64,
    pub passed: bool,
}

impl Check {
    pub fn complaint(&self) -> Option<String> {
        let (backend, solver) = (word(self.backend), word(self.solver));
        let (scene, error) = (self.scene, length(self.position_error));
        (!self.passed).then(|| format!("{backend} is {error} from cpu on {scene} with {solver}"))
    }
}

/// Checks `gpu`, and `gpu-resident` too if it is to be timed.
pub fn check_all(
    bench: &Bench,
    monitor: &dyn Monitor,
    resident: bool,
    checks: &mut Vec<Check>,
) -> Result<(), Failure> {
    for (name, bodies, lead_up, steps) in TRIALS {
        let advance = |mut scene: Scene, backend, solver, steps| -> Result<Simulation, Failure> {
            if monitor.wants_stop() {
                return Err(Failure::interrupted("interrupted while checking the GPU"));
            }
            configure(scene.settings_mut(), bench, backend, Some(SUBSTEPS));
            scene.settings_mut().solver = solver;
            let mut simulation = Simulation::new(scene)?;
            (0..steps).try_for_each(|_| simulation.step())?;
            Ok(simulation)
        };
        let scene = Scene::built_in(name, Scale::Count(bodies))?;
        let start = advance(scene, Backend::Cpu, Solver::Pgs, lead_up)?;
        // `gpu-resident` gives rows other colours, so only its Jacobi sweep is the CPU's.
        let kinds = [(Backend::Gpu, Solver::Pgs), (Backend::Gpu, Solver::Jacobi)];
        for (backend, solver) in
            kinds.into_iter().chain(resident.then_some((Backend::GpuResident, Solver::Jacobi)))
        {
            let end = |backend| advance(start.to_scene(), backend, solver, steps);
            let mut difference = Difference::default();
            difference.add(&Frame::of(&end(Backend::Cpu)?), &Frame::of(&end(backend)?));
            checks.push(Check {
                scene: name,
                backend,
                solver,
                steps,
                position_error: difference.position.max,
                velocity_error: difference.velocity.max,
                tolerance: TOLERANCE,
                passed: difference.position.max <= TOLERANCE && difference.unmatched_states == 0,
            });
        }
    }
    Ok(())
}
