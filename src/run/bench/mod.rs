//! Checks the GPU against the CPU, then times growing scenes within a budget.

mod agreement;
mod baseline;
mod chart;
mod files;
mod measure;
mod page;
mod schedule;
mod summary;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use crate::scene::{Loader, Scale, Scene};
use crate::{AdapterInfo, Backend, Settings, Solver, World};
use serde::Serialize;

use agreement::Check;
use baseline::{Baseline, Comparison};
use files::SceneFile;
use measure::{Case, Measurement};
use schedule::{LeftOut, Schedule};

use super::{Monitor, Outcome};
use crate::error::check_range;
use crate::export::Destination;
use crate::failure::Failure;

const SCENES: [&str; 3] = ["pyramid", "towers", "pile"];
const SIZES: [u64; 7] = [1_000, 4_000, 16_000, 64_000, 256_000, 1_000_000, 2_000_000];
const BACKENDS: [Backend; 3] = [Backend::Cpu, Backend::Gpu, Backend::GpuResident];
/// Long enough for the lower layers of a pile to land.
const STEPS: u64 = 100;
const SUBSTEPS: u32 = 4;

/// Checks the GPU against the CPU, then times growing scenes on both within a budget.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bench {
    /// Built-in scenes, and files as [`Run`](super::Run) takes them, which keep their own size and
    /// settings. With none, it times `pyramid`, `towers` and `pile`.
    pub scenes: Vec<String>,
    /// Which folders those files may read.
    pub loader: Loader,
    /// Body counts of the built-in scenes. With none, they grow from 1,000 to 2,000,000.
    pub sizes: Vec<u64>,
    /// Any of `cpu`, `gpu` and `gpu-resident`. With none, it times all that the machine has.
    pub backends: Vec<Backend>,
    /// With none, it times PGS, and for a page Jacobi too. A file has its own.
    pub solvers: Vec<Solver>,
    /// The timed steps of a run, after 10 untimed ones. The default is 100.
    pub steps: Option<u64>,
    /// Whether to time at default settings, and not at 4 substeps.
    pub equal_error: bool,
    /// The runs of each case, whose spread is the noise. The default is 3.
    pub repeats: u32,
    /// The seconds for the whole suite. The default is 240.
    pub budget: f64,
    /// As [`Settings::adapter`].
    pub adapter: Option<String>,
    /// As [`Settings::require_hardware`].
    pub require_hardware: bool,
    /// As [`Settings::threads`].
    pub threads: Option<u32>,
    /// Where to write the results: a page of charts if it ends in `.html`, or else JSON.
    pub out: Option<PathBuf>,
    /// Earlier results, whose cases are timed again and must not be slower beyond the noise.
    pub baseline: Option<PathBuf>,
    /// The slow-down to allow on top of the noise, as a share. The default is 0.05.
    pub margin: f64,
}

impl Default for Bench {
    fn default() -> Self {
        Self {
            scenes: Vec::new(),
            loader: Loader::default(),
            sizes: Vec::new(),
            backends: Vec::new(),
            solvers: Vec::new(),
            steps: None,
            equal_error: false,
            repeats: 3,
            budget: 240.0,
            adapter: None,
            require_hardware: false,
            threads: None,
            out: None,
            baseline: None,
            margin: 0.05,
        }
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

impl Bench {
    fn wants_page(&self) -> bool {
        let ending = self.out.as_deref().and_then(std::path::Path::extension);
        ending.is_some_and(|it| it.eq_ignore_ascii_case("html") || it.eq_ignore_ascii_case("htm"))
    }

    /// Times the cases. A disagreement or a slow-down is the outcome's `failure`.
    pub fn execute(&self, monitor: &dyn Monitor) -> Result<Outcome, Failure> {
        let started = Instant::now();
        check_range("repeats", self.repeats, 2, 100)?;
        check_range("steps", self.steps.unwrap_or(STEPS), 1, u64::MAX)?;
        if !self.backends.iter().all(|backend| BACKENDS.contains(backend)) {
            return Err(Failure::arguments("--backends: use cpu, gpu and gpu-resident"));
        }
        let claim = |path| Destination::new("--out", path, self.baseline.as_deref());
        let out = self.out.as_deref().map(claim).transpose()?;
        let baseline =
            self.baseline.as_deref().map(|path| Baseline::read(path, self)).transpose()?;
        let recorded = baseline.as_ref().map(Baseline::cases);
        let names: BTreeSet<_> = match &recorded {
            Some(cases) => {
                cases.iter().filter(|it| it.size.is_none()).map(|it| &it.scene).collect()
            }
            None => self.scenes.iter().filter(|scene| files::is_file(scene)).collect(),
        };
        let check = |name: &String| SceneFile::check(name, self, out.as_ref());
        let files = names.into_iter().map(check).collect::<Result<Vec<_>, _>>()?;
        let mut cases = recorded.unwrap_or_else(|| grid(self, &files));
        for case in cases.iter().filter(|case| case.size.is_some()) {
            Scene::built_in(&case.scene, Scale::Count(10))?;
        }

        let mut warnings: Vec<_> =
            baseline.iter().flat_map(|it| it.changed_files(&files)).collect();
        let machine = find_machine(self, &cases, &mut warnings)?;
        cases.retain(|case| case.backend == Backend::Cpu || machine.adapter.is_some());
        warnings.extend(baseline.iter().flat_map(|baseline| baseline.differences(&machine)));
        let steps =
            baseline.as_ref().map_or(self.steps.unwrap_or(STEPS), |baseline| baseline.steps);
        let equal_error =
            baseline.as_ref().map_or(self.equal_error, |baseline| baseline.equal_error);
        let substeps = (!equal_error).then_some(SUBSTEPS);
        monitor.begin(None);

        let resident = cases.iter().any(|case| case.backend == Backend::GpuResident);
        let (mut checks, mut schedule) = (Vec::new(), Schedule::new(cases, baseline.is_some()));
        let clock = || started.elapsed().as_secs_f64();
        let mut work = || {
            if machine.adapter.is_some() {
                monitor.working_on("checking gpu against cpu");
                agreement::check_all(self, monitor, resident, &mut checks)?;
            }
            schedule.run(self.repeats, self.budget, clock, |measurement, deadline| {
                let Measurement { case, samples_ms, .. } = measurement;
                monitor.working_on(&format!("{case}, run {}", samples_ms.len() + 1));
                measurement.sample(self, monitor, steps, substeps, || clock() > deadline)
            })
        };
        let ending = work().err();

        let (mut cases, left_out) = schedule.finish();
        for it in cases.iter_mut().filter(|it| it.case.size.is_none()) {
            it.file_hash =
                files.iter().find(|file| file.name == it.case.scene).map(|file| file.hash.clone());
        }
        let baseline = baseline.map(|baseline| baseline.compare(&cases, self.margin));
        let results = Results {
            machine,
            equal_error,
            substeps,
            steps,
            budget_seconds: self.budget,
            wall_seconds: clock(),
            checks,
            cases,
            left_out,
            baseline,
            warnings,
        };
        let (text, failure) = (summary::text(&results), ending.or_else(|| verdict(&results)));
        let outcome = Outcome::new(text, &results, failure);
        let page = self.wants_page().then(|| page::page(&results.cases, &outcome.text));
        let contents = page.as_ref().unwrap_or(&outcome.json);
        let outcome = match out.map(|out| out.write(|file| file.write_all(contents.as_bytes()))) {
            Some(Err(unwritten)) => Outcome::new(outcome.text, &results, Some(unwritten)),
            _ => outcome,
        };
        Ok(Outcome { warnings: results.warnings, ..outcome })
    }
}

/// Every scene at every size on every backend, the files first and then the smallest sizes.
fn grid(bench: &Bench, files: &[SceneFile]) -> Vec<Case> {
    fn chosen<T: Clone, const N: usize>(given: &[T], default: [T; N]) -> Vec<T> {
        if given.is_empty() { default.to_vec() } else { given.to_vec() }
    }
    let mut sizes = chosen(&bench.sizes, SIZES);
    sizes.sort_unstable();
    let solvers = match bench.wants_page() {
        true => chosen(&bench.solvers, [Solver::Pgs, Solver::Jacobi]),
        false => chosen(&bench.solvers, [Solver::Pgs]),
    };
    let mut cases = Vec::new();
    for size in [None].into_iter().chain(sizes.into_iter().map(Some)) {
        for scene in chosen(&bench.scenes, SCENES.map(String::from)) {
            let solvers = match (files.iter().find(|file| file.name == scene), size) {
                (Some(file), None) => chosen(&bench.solvers, [file.solver]),
                (None, Some(_)) => solvers.clone(),
                _ => continue,
            };
            for (backend, &solver) in chosen(&bench.backends, BACKENDS)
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

/// The settings of the suite's own scenes. With `substeps`, every backend does the same work,
/// whatever the state of the scene. Without, the scene keeps its own setting.
fn configure(settings: &mut Settings, bench: &Bench, backend: Backend, substeps: Option<u32>) {
    (settings.substeps, settings.sleep) = (substeps.or(settings.substeps), false);
    choose_device(settings, bench, backend);
}

fn choose_device(settings: &mut Settings, bench: &Bench, backend: Backend) {
    (settings.backend, settings.adapter, settings.require_hardware) = (backend, None, false);
    settings.threads = bench.threads;
    if backend != Backend::Cpu {
        (settings.adapter, settings.require_hardware) =
            (bench.adapter.clone(), bench.require_hardware);
    }
}

/// Opens each backend once. A missing GPU is an error only when one was asked for.
fn find_machine(
    bench: &Bench,
    cases: &[Case],
    warnings: &mut Vec<String>,
) -> Result<Machine, Failure> {
    let open = |backend| {
        let mut settings = Settings::default();
        configure(&mut settings, bench, backend, None);
        World::new(settings)?.prepare().cloned()
    };
    let cpu = open(Backend::Cpu)?;
    let named = bench.require_hardware || bench.adapter.is_some();
    let optional = !named && bench.backends.is_empty() && bench.baseline.is_none();
    let wanted = named || cases.iter().any(|case| case.backend != Backend::Cpu);
    let adapter = match wanted.then(|| open(Backend::Gpu)).transpose() {
        Err(crate::Error::NoDevice(reason)) if optional => {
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
