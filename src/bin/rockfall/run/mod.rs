//! `rockfall run`: steps a scene, writes its outputs and reports on it.

mod expect;
mod flags;
mod outputs;
mod report;
mod summary;
mod tables;
mod tally;

use std::path::Path;
use std::time::Instant;

use rockfall::scene::Simulation;

pub use flags::{Flags, SettingFlags};
use outputs::{Outputs, Plan};
use report::Report;
use tally::Tally;

use crate::failure::Failure;
use crate::{Outcome, console, interrupt};

pub use tables::{Selection, TRAJECTORY_HEADER};
pub use tally::{GpuWork, Stages, Timings};

pub fn run(flags: &Flags) -> Result<Outcome, Failure> {
    let started = Instant::now();
    let plan = Plan::new(&flags.outputs, Path::new(&flags.scene))?;
    let mut simulation = Simulation::open(&flags.scene, flags.scale.scale(), |settings| {
        flags.settings.apply(settings)
    })?;
    let backend = simulation.world_mut().prepare()?.clone();
    interrupt::listen();
    let mut outputs = plan.begin(&flags.outputs, &mut simulation, flags.steps)?;
    let mut tally = Tally::new(simulation.world());

    let ending = take_steps(flags, started, &mut simulation, &mut outputs, &mut tally).err();

    // Whatever ended the run, the world holds its last good state, and that is worth keeping.
    let (written, unwritten) = outputs.finish(&mut simulation);
    let mut report = Report::new(flags, &simulation, &backend, &tally, ending.as_ref());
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
    simulation: &mut Simulation,
    outputs: &mut Outputs,
    tally: &mut Tally,
) -> Result<(), Failure> {
    let progress = console::progress(flags.steps, "step {pos}/{len} {wide_bar:.cyan} {eta} left");
    for taken in 0..flags.steps {
        let so_far = || format!("after {taken} of {} steps", flags.steps);
        if interrupt::requested() {
            return Err(Failure::interrupted(format!("interrupted {}", so_far())));
        }
        if let Some(limit) = flags.timeout.filter(|&limit| started.elapsed().as_secs_f64() > limit)
        {
            let cure = "raise --timeout, or take fewer --steps";
            return Err(Failure::timeout(format!("{limit} s ran out {}; {cure}", so_far())));
        }
        let traced = flags.outputs.trace_step == Some(simulation.world().steps() + 1);
        let before = Instant::now();
        let stepped =
            if traced { simulation.step_traced() } else { simulation.step().map(|()| Vec::new()) };
        let time = before.elapsed();
        let residuals = stepped.map_err(|error| Failure {
            kind: error.kind(),
            message: simulation.describe(&error),
        })?;
        tally.add(simulation.world(), time);
        outputs.record(simulation, time, &residuals)?;
        progress.inc(1);
    }
    Ok(())
}
