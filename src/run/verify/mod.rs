//! A fast backend's error against the exact one, at several substeps.

mod report;
mod summary;

use std::time::{Duration, Instant};

use glam::{DQuat, DVec3, Quat};

use super::stepping::check_time;
use super::{Input, Monitor, Outcome};
use crate::error::check_range;
use crate::failure::Failure;
use crate::scene::{Motion, Reference, Scene, Simulation};
use crate::{Backend, Settings};
use report::Report;

/// The twin of the reference starts this much faster or slower, in m/s and rad/s. It is about what
/// single precision rounds a speed by.
const NUDGE: f64 = 1e-7;
const USUAL_TOLERANCE: f64 = 0.01;

/// Measures a fast backend's error against the exact one, and finds the substeps that it needs.
#[non_exhaustive]
pub struct Verify {
    /// The scene.
    pub input: Input,
    /// The steps to take. The default is 120.
    pub steps: u64,
    /// The error in position that some setting must meet, in metres. Without it, settings are
    /// judged by 0.01 m, and none has to pass.
    pub within: Option<f64>,
    /// The substeps to try, besides the scene's own setting. The default doubles from 1 to 64.
    pub ladder: Vec<u32>,
    /// The seconds of wall time after which to stop.
    pub timeout: Option<f64>,
}

/// The largest differences from the reference at one time.
#[derive(Clone, Copy, Default)]
struct Miss {
    position: f64,
    rotation: f64,
    /// The body whose position is farthest off.
    body: u64,
}

/// One setting of the fast backend.
struct Trial {
    simulation: Simulation,
    spent: Duration,
    /// For each step.
    misses: Vec<Miss>,
    /// Why it stopped, if it did.
    failure: Option<String>,
}

/// All that runs side by side.
struct Race {
    reference: Reference,
    /// The reference's nudged twin, until it has parted from it.
    twin: Option<Reference>,
    spent: Duration,
    spreads: Vec<f64>,
    /// The steps after which the twin was too far off for a comparison to mean anything.
    horizon: Option<usize>,
    /// The scene's own setting, then the ladder.
    trials: Vec<Trial>,
}

impl Verify {
    /// A comparison at the defaults.
    pub fn new(input: impl Into<Input>) -> Self {
        let ladder = vec![1, 2, 4, 8, 16, 32, 64];
        Self { input: input.into(), steps: 120, within: None, ladder, timeout: None }
    }

    /// Steps the exact backend and every setting side by side.
    pub fn execute(&self, monitor: &dyn Monitor) -> Result<Outcome, Failure> {
        check_range("within", self.within.unwrap_or(0.0), 0.0, f64::MAX)?;
        let started = Instant::now();
        let adjust = |settings: &mut Settings| {
            // A scene that is meant for the exact backend is judged on the usual one.
            if settings.backend == Backend::Exact {
                settings.backend = Backend::Auto;
            }
            (self.input.adjust)(settings)
        };
        let scene = self.input.open_with(&adjust)?.into_scene();
        if scene.settings().backend == Backend::Exact {
            let problem =
                "verify judges a fast backend against exact; name cpu, gpu or gpu-resident";
            return Err(Failure::arguments(format!("--backend exact: {problem}")));
        }
        let mut race = Race::new(&scene, &self.ladder)?;
        let within = self.within.unwrap_or(USUAL_TOLERANCE);
        monitor.begin(Some(self.steps));
        let ending = (0..self.steps).try_for_each(|taken| {
            race.step(within, || check_time(monitor, self.timeout, started, taken, self.steps))
                .map(|()| monitor.step_done())
        });
        let report = Report::new(&self.input.source, &race, within);
        let unmet = (self.within.is_some() && report.cheapest.is_none()).then(|| {
            Failure::expectation(format!("no setting that was tried stays within {within} m"))
        });
        let text = summary::text(&report, ending.is_ok());
        let outcome = Outcome::new(text, &report, ending.err().or(unmet));
        Ok(Outcome { warnings: report.warnings, ..outcome })
    }
}

impl Race {
    fn new(scene: &Scene, ladder: &[u32]) -> Result<Self, Failure> {
        let (reference, mut twin) = (Reference::new(scene)?, Reference::new(scene)?);
        twin.nudge(NUDGE);
        let mut ladder = ladder.to_vec();
        ladder.sort_unstable();
        ladder.dedup();
        let trial = |substeps: Option<u32>| {
            let mut scene = scene.clone();
            let settings = scene.settings_mut();
            (settings.substeps, settings.max_substeps) =
                (substeps, settings.max_substeps.filter(|_| substeps.is_none()));
            let mut simulation = Simulation::new(scene)?;
            simulation.world_mut().prepare()?;
            Ok(Trial { simulation, spent: Duration::ZERO, misses: Vec::new(), failure: None })
        };
        let settings = [scene.settings().substeps].into_iter().chain(ladder.into_iter().map(Some));
        let trials = settings.map(trial).collect::<Result<_, Failure>>()?;
        let (twin, spent) = (Some(twin), Duration::ZERO);
        Ok(Self { reference, twin, spent, spreads: Vec::new(), horizon: None, trials })
    }

    fn step(
        &mut self,
        within: f64,
        check: impl Fn() -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let before = Instant::now();
        if !self.reference.step_while(|| check().is_ok())? {
            return check();
        }
        self.spent += before.elapsed();
        let truth: Vec<_> = self.reference.bodies().collect();
        if let Some(twin) = &mut self.twin {
            if !twin.step_while(|| check().is_ok())? {
                return check();
            }
            let pose =
                |(_, body): (u64, Motion)| (body.position.into(), DQuat::from_array(body.rotation));
            let spread = Miss::between(&truth, twin.bodies().map(pose)).position;
            // A nudge that has only been carried along is no sign of chaos.
            if spread > (0.1 * within).max(100.0 * NUDGE * (1.0 + twin.time())) {
                (self.horizon, self.twin) = (Some(self.spreads.len()), None);
            }
            self.spreads.push(spread);
        }
        for trial in self.trials.iter_mut().filter(|trial| trial.failure.is_none()) {
            let before = Instant::now();
            match trial.simulation.step() {
                Ok(()) => trial.spent += before.elapsed(),
                Err(error @ crate::Error::NonFinite { .. }) => {
                    trial.failure = Some(trial.simulation.describe(&error));
                    continue;
                }
                Err(error) => return Err(error.into()),
            }
            let poses = trial.simulation.bodies().map(|(_, body)| {
                (body.precise_position().into(), Quat::from_array(body.rotation()).as_dquat())
            });
            trial.misses.push(Miss::between(&truth, poses));
        }
        Ok(())
    }
}

impl Miss {
    /// Both list the same bodies, since whatever could remove one from only one of them is refused.
    fn between(truth: &[(u64, Motion)], poses: impl Iterator<Item = (DVec3, DQuat)>) -> Self {
        let mut worst = Self::default();
        for (&(body, true_pose), (position, rotation)) in truth.iter().zip(poses) {
            let turn = rotation * DQuat::from_array(true_pose.rotation).inverse();
            worst.rotation = worst.rotation.max(2.0 * turn.xyz().length().atan2(turn.w.abs()));
            let distance = position.distance(true_pose.position.into());
            if distance > worst.position {
                (worst.position, worst.body) = (distance, body);
            }
        }
        worst
    }
}
