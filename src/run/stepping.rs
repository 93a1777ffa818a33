//! A run from start to end: it steps a scene, writes its outputs and reports on it.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use super::engine::Engine;
use super::report::Report;
use super::tally::Tally;
use super::watch::Watch;
use super::{Expectation, Input, Monitor, Outcome, expect, summary};
use crate::Kernels;
use crate::export::{Outputs, Plan};
use crate::failure::Failure;

/// Steps a scene, checks expectations, writes files, and reports on speed and quality.
#[non_exhaustive]
pub struct Run {
    /// The scene.
    pub input: Input,
    /// The steps to take. The default is 600, or as many as a built-in experiment needs.
    pub steps: Option<u64>,
    /// The seconds of wall time after which to stop.
    pub timeout: Option<f64>,
    /// The conditions that the report must meet.
    pub expect: Vec<Expectation>,
    /// The files to write.
    pub outputs: Outputs,
}

impl Run {
    /// A run with no expectations and no files.
    pub fn new(input: impl Into<Input>) -> Self {
        let (input, outputs) = (input.into(), Outputs::default());
        Self { input, steps: None, timeout: None, expect: Vec::new(), outputs }
    }

    /// Takes the steps. An expectation that is not met is the outcome's `failure`.
    pub fn execute(&self, monitor: &dyn Monitor) -> Result<Outcome, Failure> {
        let started = Instant::now();
        let plan = Plan::new(&self.outputs, Some(Path::new(&self.input.source)))?;
        let mut engine = Engine::open(self)?;
        let mut watch = Watch::new(&self.expect, &engine.simulation)?;
        let first_backend = engine.simulation.world_mut().prepare()?.clone();
        monitor.begin(Some(engine.steps));
        let mut outputs = plan.begin(&self.outputs, &mut engine.simulation, engine.steps)?;
        let mut tally = Tally::new(engine.simulation.world());
        watch.observe(&mut engine);

        let steps = engine.steps;
        if steps > 0 {
            // A step meets any error again, and can say more about it or go on with another backend.
            _ = engine.simulation.world_mut().compile_kernels(Kernels::First, |compiling| {
                monitor.compiling(compiling);
                let in_time = check_time(monitor, self.timeout, started, 0, steps).is_ok();
                if in_time { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
        }
        let ending = (0..steps).try_for_each(|taken| {
            let check = || check_time(monitor, self.timeout, started, taken, steps);
            check()?;
            let traced = self.outputs.trace_step == Some(engine.simulation.world().steps() + 1);
            outputs.prepare(&engine.simulation);
            let before = Instant::now();
            let residuals = engine.step(traced, check)?;
            let time = before.elapsed();
            engine.catch_up()?;
            watch.observe(&mut engine);
            let (simulation, timed_events) = engine.parts();
            tally.add(simulation.world(), time);
            outputs.record(simulation, time, &residuals, timed_events).map(|()| monitor.step_done())
        });
        let ending = ending.err();

        watch.finish(&mut engine);
        // Whatever ended the run, the world holds its last good state, and that is worth keeping.
        let (written, unwritten) = outputs.commit(&mut engine.simulation);
        let backend = engine.simulation.world().backend().unwrap_or(&first_backend);
        let mut report = Report::new(self, &engine.simulation, backend, &tally, ending.as_ref());
        engine.amend(&mut report);
        watch.amend(&mut report);
        report.outputs = written;
        report.wall_seconds = started.elapsed().as_secs_f64();
        let mut failures = ending.into_iter().chain(unwritten);
        let mut failure = failures.next();
        if let Some(first) = &mut failure {
            for other in failures {
                if !first.message.contains(&other.message) {
                    first.message = format!("{}\nalso: {}", first.message, other.message);
                }
            }
        } else {
            (report.expectations, failure) = expect::judge(&self.expect, &report);
        }
        let outcome = Outcome::new(summary::text(&report), &report, failure);
        Ok(Outcome { warnings: report.warnings, ..outcome })
    }
}

/// Fails once asked to stop, or once the timeout has run out, when `taken` of the `steps` are done.
pub fn check_time(
    monitor: &dyn Monitor,
    timeout: Option<f64>,
    started: Instant,
    taken: u64,
    steps: u64,
) -> Result<(), Failure> {
    let so_far = || format!("after {taken} of {steps} steps");
    if monitor.wants_stop() {
        return Err(Failure::interrupted(format!("interrupted {}", so_far())));
    }
    if let Some(limit) = timeout.filter(|&limit| started.elapsed().as_secs_f64() > limit) {
        let cure = "raise --timeout, or take fewer --steps";
        return Err(Failure::timeout(format!("{limit} s ran out {}; {cure}", so_far())));
    }
    Ok(())
}
