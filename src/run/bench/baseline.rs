//! Today's times against those of earlier results.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::files::SceneFile;
use super::measure::{Case, Measurement};
use super::{Bench, Machine, SUBSTEPS};
use crate::failure::Failure;
use crate::run::outcome::FORMAT_VERSION;
use crate::run::text::rounded;

/// Results take some tens of kilobytes; a file that goes on past this is something else.
const MOST_BYTES: u64 = 16 << 20;

#[derive(Deserialize)]
pub struct Baseline {
    pub steps: u64,
    #[serde(default)]
    pub equal_error: bool,
    #[serde(default)]
    machine: Value,
    cases: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(flatten)]
    case: Case,
    step_ms: f64,
    noise_ms: Option<f64>,
    file_hash: Option<String>,
}

#[derive(Serialize)]
pub struct Comparison {
    #[serde(flatten)]
    pub case: Case,
    pub baseline_ms: f64,
    /// Absent if the case could not be timed.
    pub step_ms: Option<f64>,
    pub limit_ms: f64,
    pub passed: bool,
}

impl Baseline {
    /// Reads the file, and keeps the cases that `bench` chooses.
    pub fn read(path: &Path, bench: &Bench) -> Result<Self, Failure> {
        let place = format!("--baseline {}", path.display());
        let refuse = |problem: String| Failure::input(&place, problem);
        let misfit = |problem: &dyn std::fmt::Display| {
            refuse(format!("{problem}; give a file that `rockfall bench --out` wrote"))
        };
        let file = File::open(path).map_err(|error| Failure::io(&place, &error))?;
        let reader = BufReader::new(file.take(MOST_BYTES));
        let document: Value = serde_json::from_reader(reader).map_err(|error| misfit(&error))?;
        if document["version"] != FORMAT_VERSION {
            let version = &document["version"];
            return Err(misfit(&format!("its version is {version}, not {FORMAT_VERSION}")));
        }
        let mut baseline: Self =
            serde_path_to_error::deserialize(document).map_err(|error| misfit(&error))?;
        if baseline.steps == 0 || !baseline.cases.iter().all(Entry::is_plausible) {
            return Err(misfit(&"a count or a time in it is not above 0"));
        }
        if bench.steps.is_some_and(|steps| steps != baseline.steps) {
            return Err(refuse(format!("it timed {} steps; leave out --steps", baseline.steps)));
        }
        if bench.equal_error && !baseline.equal_error {
            let cure = "leave out --equal-error, or record it again with that flag";
            return Err(refuse(format!("it was timed at {SUBSTEPS} substeps; {cure}")));
        }
        baseline.cases.retain(|Entry { case, .. }| {
            (bench.scenes.is_empty() || bench.scenes.contains(&case.scene))
                && (bench.sizes.is_empty() || case.size.is_some_and(|it| bench.sizes.contains(&it)))
                && (bench.backends.is_empty() || bench.backends.contains(&case.backend))
                && (bench.solvers.is_empty() || bench.solvers.contains(&case.solver))
        });
        if baseline.cases.is_empty() {
            let cure = "widen --scenes, --sizes and --backends, or record it again";
            return Err(refuse(format!("it has no case to compare with; {cure}")));
        }
        baseline.cases.sort_by_key(|entry| entry.case.size);
        Ok(baseline)
    }

    pub fn cases(&self) -> Vec<Case> {
        self.cases.iter().map(|entry| entry.case.clone()).collect()
    }

    /// A warning for each way in which this machine is not the baseline's.
    pub fn differences(&self, machine: &Machine) -> Vec<String> {
        let machine = json!(machine);
        let keys = ["/threads", "/instruction_set", "/adapter/name", "/adapter/driver"];
        let differing = keys.into_iter().filter_map(|key| {
            let (then, now) = (self.machine.pointer(key)?, machine.pointer(key)?);
            let name = key.replace(['/', '_'], " ");
            (then != now).then(|| format!("the baseline had{name} {then}, and this run has {now}"))
        });
        differing.collect()
    }

    /// A warning for each file that is no longer as it was timed.
    pub fn changed_files(&self, files: &[SceneFile]) -> Vec<String> {
        let has_changed = |file: &&SceneFile| {
            let mut own = self.cases.iter().filter(|entry| entry.case.scene == file.name);
            own.any(|entry| entry.file_hash.as_ref().is_some_and(|hash| *hash != file.hash))
        };
        let warning = |file: &SceneFile| format!("{} has changed since the baseline", file.name);
        files.iter().filter(has_changed).map(warning).collect()
    }

    /// A case passes while it is slower by no more than both noises and the margin together.
    pub fn compare(&self, measurements: &[Measurement], margin: f64) -> Vec<Comparison> {
        let compare = |then: &Entry| {
            let now = measurements.iter().find(|measurement| measurement.case == then.case);
            let noises = [then.noise_ms, now.and_then(|now| now.noise_ms)];
            let limit_ms = then.step_ms * (1.0 + margin) + noises.iter().flatten().sum::<f64>();
            let step_ms = now.map(|now| now.step_ms);
            // A case that no longer fits the budget may be the worst slow-down of all.
            let passed = step_ms.is_some_and(|time| time <= limit_ms);
            Comparison {
                case: then.case.clone(),
                baseline_ms: then.step_ms,
                step_ms,
                limit_ms,
                passed,
            }
        };
        self.cases.iter().map(compare).collect()
    }
}

impl Entry {
    fn is_plausible(&self) -> bool {
        self.case.size != Some(0)
            && self.step_ms > 0.0
            && self.noise_ms.is_none_or(|noise| noise >= 0.0)
    }
}

impl Comparison {
    pub fn complaint(&self) -> Option<String> {
        let (case, then) = (&self.case, rounded(self.baseline_ms));
        (!self.passed).then(|| match self.step_ms {
            Some(now) => format!("{case} slowed from {then} to {} ms", rounded(now)),
            None => format!("{case} is in the baseline but could not be timed"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether `samples` pass against 10 ms with a noise of 1 ms, at a margin of 5%.
    fn passes(samples: &[f64]) -> bool {
        let entry =
            Entry { case: Case::default(), step_ms: 10.0, noise_ms: Some(1.0), file_hash: None };
        let baseline =
            Baseline { steps: 1, equal_error: false, machine: Value::Null, cases: vec![entry] };
        let mut measurement = Measurement::default();
        samples.iter().for_each(|&sample| measurement.add_sample(sample));
        let measured = if samples.is_empty() { vec![] } else { vec![measurement] };
        baseline.compare(&measured, 0.05)[0].passed
    }

    #[test]
    fn a_slow_down_fails_only_beyond_the_noise() {
        assert!(passes(&[5.0, 5.0, 5.0]));
        assert!(passes(&[11.4, 11.4, 11.4]));
        assert!(!passes(&[11.6, 11.6, 11.6]));
        assert!(passes(&[13.0, 11.0, 12.5]));
        assert!(!passes(&[15.0, 13.0, 14.5]));
    }

    #[test]
    fn a_case_that_was_not_timed_fails() {
        assert!(!passes(&[]));
    }
}
