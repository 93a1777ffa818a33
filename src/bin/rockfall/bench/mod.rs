//! `rockfall bench`: checks the GPU against the CPU, then times growing scenes within a budget.

mod agreement;
mod baseline;
mod chart;
mod measure;
mod page;
mod schedule;
mod summary;

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use rockfall::scene::{Scale, Scene};
use rockfall::{AdapterInfo, Backend, Settings, Solver, World};
use serde::Serialize;

use agreement::Check;
use baseline::{Baseline, Comparison};
use measure::{Case, Measurement};
use schedule::{LeftOut, Schedule};

use crate::failure::Failure;
use crate::files::Claims;
use crate::flags::{self, DeviceFlags, at_least_one, not_negative, positive};
use crate::{Outcome, console, interrupt};

const SCENES: [&str; 3] = ["pyramid", "towers", "pile"];
const SIZES: [u64; 7] = [1_000, 4_000, 16_000, 64_000, 256_000, 1_000_000, 2_000_000];
const BACKENDS: [Backend; 3] = [Backend::Cpu, Backend::Gpu, Backend::GpuResident];
/// Long enough for the lower layers of a pile to land.
const STEPS: u64 = 100;
const SUBSTEPS: u32 = 4;

#[derive(Args)]
pub struct Flags {
    /// Built-in scenes to time [default: pyramid,towers,pile]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    scenes: Vec<String>,
    /// Body counts to time [default: from 1000 to 2000000, up to four times each the last]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = at_least_one)]
    sizes: Vec<u64>,
    /// Backends to time [default: cpu, and gpu and gpu-resident if there is an adapter]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = definite_backend)]
    backends: Vec<Backend>,
    /// Solvers to time [default: pgs, and jacobi too for an .html page]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = flags::solver)]
    solvers: Vec<Solver>,
    /// Timed steps in a run, after 10 untimed ones [default: 100]
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    steps: Option<u64>,
    /// Time at default settings, where each backend takes the substeps that the tolerance needs,
    /// and not at 4 substeps
    #[arg(long)]
    equal_error: bool,
    /// Runs of each case; their spread is the noise
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(2..=100))]
    repeats: u32,
    /// Seconds for the whole suite; sizes that would not fit are left out
    #[arg(long, value_name = "S", default_value_t = 240.0, value_parser = positive)]
    budget: f64,
    #[command(flatten)]
    device: DeviceFlags,
    /// Write the results: a page of charts if it ends in .html, else JSON
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Time the cases in these earlier results, and fail if one is slower beyond the noise
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// The slow-down to allow on top of the noise, as a share of the baseline's time
    #[arg(long, value_name = "X", default_value_t = 0.05, value_parser = not_negative, requires = "baseline")]
    margin: f64,
}

impl Flags {
    fn wants_page(&self) -> bool {
        let ending = self.out.as_deref().and_then(std::path::Path::extension);
        ending.is_some_and(|it| it.eq_ignore_ascii_case("html") || it.eq_ignore_ascii_case("htm"))
    }
}

fn definite_backend(text: &str) -> Result<Backend, String> {
    match flags::backend(text) {
        Ok(Backend::Auto | Backend::Exact) | Err(_) => {
            Err("this version can time cpu, gpu and gpu-resident".to_owned())
        }
        definite => definite,
    }
}

#[derive(Serialize)]
struct Machine {
    os: &'static str,
    architecture: &'static str,
    instruction_set: Option<&'static str>,
    threads: u32,
    adapter: Option<AdapterInfo>,
}

#[derive(Serialize)]
struct Results {
    machine: Machine,
    equal_error: bool,
    /// Absent at equal error, where each case has its own.
    substeps: Option<u32>,
    steps: u64,
    budget_seconds: f64,
    wall_seconds: f64,
    checks: Vec<Check>,
    cases: Vec<Measurement>,
    left_out: Vec<LeftOut>,
    baseline: Option<Vec<Comparison>>,
    warnings: Vec<String>,
}

pub fn run(flags: &Flags) -> Result<Outcome, Failure> {
    let started = Instant::now();
    let mut claims = Claims::new(flags.baseline.as_deref());
    let out = flags.out.as_deref().map(|path| claims.claim("--out", path)).transpose()?;
    let baseline = flags.baseline.as_deref().map(|path| Baseline::read(path, flags)).transpose()?;
    let mut cases = baseline.as_ref().map_or_else(|| grid(flags), Baseline::cases);
    for case in &cases {
        Scene::built_in(&case.scene, Scale::Count(10))?;
    }

    let mut warnings = Vec::new();
    let machine = find_machine(flags, &cases, &mut warnings)?;
    cases.retain(|case| case.backend == Backend::Cpu || machine.adapter.is_some());
    warnings.extend(baseline.iter().flat_map(|baseline| baseline.differences(&machine)));
    let steps = baseline.as_ref().map_or(flags.steps.unwrap_or(STEPS), |baseline| baseline.steps);
    let equal_error = baseline.as_ref().map_or(flags.equal_error, |baseline| baseline.equal_error);
    let substeps = (!equal_error).then_some(SUBSTEPS);
    interrupt::listen();

    let resident = cases.iter().any(|case| case.backend == Backend::GpuResident);
    let (mut checks, mut schedule) = (Vec::new(), Schedule::new(cases, baseline.is_some()));
    let progress = console::progress(0, "{elapsed:>4} {wide_msg}");
    let clock = || started.elapsed().as_secs_f64();
    let mut work = || {
        if machine.adapter.is_some() {
            progress.set_message("checking gpu against cpu");
            agreement::check_all(flags, resident, &mut checks)?;
        }
        schedule.run(flags.repeats, flags.budget, clock, |measurement, deadline| {
            let Measurement { case, samples_ms, .. } = measurement;
            progress.set_message(format!("{case}, run {}", samples_ms.len() + 1));
            measurement.sample(flags, steps, substeps, || clock() > deadline)
        })
    };
    let ending = work().err();
    drop(progress);

    let (cases, left_out) = schedule.finish();
    let baseline = baseline.map(|baseline| baseline.compare(&cases, flags.margin));
    let results = Results {
        machine,
        equal_error,
        substeps,
        steps,
        budget_seconds: flags.budget,
        wall_seconds: clock(),
        checks,
        cases,
        left_out,
        baseline,
        warnings,
    };
    for warning in &results.warnings {
        console::note(&format!("warning: {warning}"));
    }
    let (text, failure) = (summary::text(&results), ending.or_else(|| verdict(&results)));
    let outcome = Outcome::new(text, &results, failure);
    let page = flags.wants_page().then(|| page::page(&results.cases, &outcome.text));
    let contents = page.as_ref().unwrap_or(&outcome.json);
    match out.map(|out| out.write(|file| file.write_all(contents.as_bytes()))) {
        Some(Err(unwritten)) => Ok(Outcome::new(outcome.text, &results, Some(unwritten))),
        _ => Ok(outcome),
    }
}

/// Every scene at every size on every backend, the smallest sizes first.
fn grid(flags: &Flags) -> Vec<Case> {
    fn chosen<T: Clone, const N: usize>(given: &[T], default: [T; N]) -> Vec<T> {
        if given.is_empty() { default.to_vec() } else { given.to_vec() }
    }
    let mut sizes = chosen(&flags.sizes, SIZES);
    sizes.sort_unstable();
    let solvers = match flags.wants_page() {
        true => chosen(&flags.solvers, [Solver::Pgs, Solver::Jacobi]),
        false => chosen(&flags.solvers, [Solver::Pgs]),
    };
    let mut cases = Vec::new();
    for size in sizes {
        for scene in chosen(&flags.scenes, SCENES.map(String::from)) {
            for (backend, &solver) in chosen(&flags.backends, BACKENDS)
                .into_iter()
                .flat_map(|it| std::iter::repeat(it).zip(&solvers))
            {
                let case = Case { scene: scene.clone(), size, backend, solver };
                if !cases.contains(&case) {
                    cases.push(case);
                }
            }
        }
    }
    cases
}

/// The suite's settings. With `substeps`, every backend does the same work, whatever the state of
/// the scene. Without, the scene keeps its own setting.
fn configure(settings: &mut Settings, flags: &Flags, backend: Backend, substeps: Option<u32>) {
    (settings.backend, settings.sleep) = (backend, false);
    settings.substeps = substeps.or(settings.substeps);
    settings.threads = flags.device.threads;
    if backend != Backend::Cpu {
        flags.device.apply(settings);
    }
}

/// Opens each backend once. A missing GPU is an error only when one was asked for.
fn find_machine(
    flags: &Flags,
    cases: &[Case],
    warnings: &mut Vec<String>,
) -> Result<Machine, Failure> {
    let open = |backend| {
        let mut settings = Settings::default();
        configure(&mut settings, flags, backend, None);
        World::new(settings)?.prepare().cloned()
    };
    let cpu = open(Backend::Cpu)?;
    let named = flags.device.require_hardware || flags.device.adapter.is_some();
    let optional = !named && flags.backends.is_empty() && flags.baseline.is_none();
    let wanted = named || cases.iter().any(|case| case.backend != Backend::Cpu);
    let adapter = match wanted.then(|| open(Backend::Gpu)).transpose() {
        Err(rockfall::Error::NoDevice(reason)) if optional => {
            warnings.push(format!("only cpu is timed: {reason}"));
            None
        }
        opened => opened?.and_then(|gpu| gpu.adapter),
    };
    Ok(Machine {
        os: std::env::consts::OS,
        architecture: std::env::consts::ARCH,
        instruction_set: cpu.instruction_set,
        threads: cpu.threads,
        adapter,
    })
}

fn verdict(results: &Results) -> Option<Failure> {
    let disagreements = results.checks.iter().filter_map(Check::complaint);
    let slow_downs = results.baseline.iter().flatten().filter_map(Comparison::complaint);
    let complaints: Vec<_> = disagreements.chain(slow_downs).collect();
    if !complaints.is_empty() {
        return Some(Failure::expectation(complaints.join("; ")));
    }
    let first = results.left_out.first().filter(|_| results.cases.is_empty())?;
    let message = format!("nothing was timed: {}: {}", first.case, first.reason);
    Some(Failure { kind: first.kind, message })
}
