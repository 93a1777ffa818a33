//! `rockfall run`: steps a scene, writes its outputs and reports on it.

mod engine;
mod expect;
mod flags;
mod gain;
mod outputs;
mod report;
mod summary;
mod tables;
mod tally;
mod watch;

use std::path::Path;
use std::time::Instant;

use engine::Engine;
pub use flags::{Flags, SettingFlags};
use outputs::{Outputs, Plan};
use report::Report;
use tally::Tally;
use watch::Watch;

use crate::failure::Failure;
use crate::{Outcome, console, interrupt};

pub use tables::{Selection, TRAJECTORY_HEADER};
pub use tally::{GpuWork, Stages, Timings};

pub fn run(flags: &Flags) -> Result<Outcome, Failure> {
    let started = Instant::now();
    let plan = Plan::new(&flags.outputs, Path::new(&flags.scene))?;
    let mut engine = Engine::open(flags)?;
    let mut watch = Watch::new(&flags.expect, &engine.simulation)?;
    let backend = engine.simulation.world_mut().prepare()?.clone();
    interrupt::listen();
    let mut outputs = plan.begin(&flags.outputs, &mut engine.simulation, engine.steps)?;
    let mut tally = Tally::new(engine.simulation.world());
    watch.observe(&mut engine);

    let ending =
        take_steps(flags, started, &mut engine, &mut outputs, &mut tally, &mut watch).err();

    watch.finish(&mut engine);
    // Whatever ended the run, the world holds its last good state, and that is worth keeping.
    let (written, unwritten) = outputs.finish(&mut engine.simulation);
    let mut report = Report::new(flags, &engine.simulation, &backend, &tally, ending.as_ref());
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
        (report.expectations, failure) = expect::judge(&flags.expect, &report);
    }
    for warning in &report.warnings {
        console::note(&format!("warning: {warning}"));
    }
    Ok(Outcome::new(summary::text(&report), &report, failure))
}

fn take_steps(
    flags: &Flags,
    started: Instant,
    engine: &mut Engine,
    outputs: &mut Outputs,
    tally: &mut Tally,
    watch: &mut Watch,
) -> Result<(), Failure> {
    let steps = engine.steps;
    let progress = console::progress(steps, "step {pos}/{len} {wide_bar:.cyan} {eta} left");
    for taken in 0..steps {
        let check = || check_time(flags.timeout, started, taken, steps);
        check()?;
        let traced = flags.outputs.trace_step == Some(engine.simulation.world().steps() + 1);
        let before = Instant::now();
        let residuals = engine.step(traced, check)?;
        let time = before.elapsed();
        engine.catch_up()?;
        watch.observe(engine);
        let (simulation, timed_events) = engine.parts();
        tally.add(simulation.world(), time);
        outputs.record(simulation, time, &residuals, timed_events)?;
        progress.inc(1);
    }
    Ok(())
}

/// Fails after Ctrl-C, or once the timeout has run out, when `taken` of the `steps` are done.
pub fn check_time(
    timeout: Option<f64>,
    started: Instant,
    taken: u64,
    steps: u64,
) -> Result<(), Failure> {
    let so_far = || format!("after {taken} of {steps} steps");
    if interrupt::requested() {
        return Err(Failure::interrupted(format!("interrupted {}", so_far())));
    }
    if let Some(limit) = timeout.filter(|&limit| started.elapsed().as_secs_f64() > limit) {
        let cure = "raise --timeout, or take fewer --steps";
        return Err(Failure::timeout(format!("{limit} s ran out {}; {cure}", so_far())));
    }
    Ok(())
}
