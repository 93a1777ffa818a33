//! The benchmark's results as tables.

use super::Results;
use super::agreement::Check;
use super::baseline::Comparison;
use super::measure::Measurement;
use super::schedule::LeftOut;
use crate::run::text::{counted, grouped, length, rounded, table, word};

pub fn text(results: &Results) -> String {
    let sections = [
        machine(results),
        checks(&results.checks),
        times(results),
        kernels(&results.cases),
        left_out(&results.left_out),
        results.baseline.as_deref().map(comparisons).unwrap_or_default(),
    ];
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
}

fn machine(results: &Results) -> String {
    let machine = &results.machine;
    let mut text = format!(
        "cpu  {} with {}, {}\n",
        machine.architecture,
        machine.instruction_set.unwrap_or_default(),
        counted(machine.threads.into(), "thread", "threads"),
    );
    if let Some(adapter) = &machine.adapter {
        let kind = if adapter.hardware { "hardware" } else { "software" };
        text += &format!("gpu  {} ({}, {kind}), {}\n", adapter.name, adapter.api, adapter.driver);
    }
    text
}

fn mark(passed: bool) -> String {
    if passed { "ok" } else { "FAILED" }.to_owned()
}

fn checks(checks: &[Check]) -> String {
    let row = |check: &Check| {
        [
            check.scene.to_owned(),
            word(check.backend),
            word(check.solver),
            check.steps.to_string(),
            length(check.position_error),
            length(check.velocity_error) + "/s",
            mark(check.passed),
        ]
    };
    let headings = ["Against cpu", "Backend", "Solver", ">Steps", ">Position", ">Velocity", ""];
    let rows: Vec<_> = checks.iter().map(row).collect();
    if rows.is_empty() { String::new() } else { table(headings, &rows) }
}

fn times(results: &Results) -> String {
    let row = |measurement: &Measurement| {
        let noise = measurement.noise_ms.map(|noise| 100.0 * noise / measurement.step_ms);
        let stages = measurement.stages_ms.0.iter();
        let around: f64 = stages.filter(|(name, _)| *name != "solve").map(|(_, time)| time).sum();
        [
            measurement.case.scene.clone(),
            grouped(measurement.bodies as u64),
            measurement.case.engine(),
            rounded(measurement.step_ms),
            noise.map_or("unknown".to_owned(), |percent| format!("{percent:.1}%")),
            rounded(around),
            measurement.gpu.map(|gpu| format!("{:.0}", gpu.dispatches)).unwrap_or_default(),
            format!("{:.1}", measurement.mean_substeps),
            length(measurement.max_drift),
            length(measurement.max_penetration.into()),
            measurement.steps_over_tolerance.to_string(),
        ]
    };
    let mut cases: Vec<_> = results.cases.iter().collect();
    cases.sort_by_key(|measurement| &measurement.case.scene);
    let rows: Vec<_> = cases.into_iter().map(row).collect();
    if rows.is_empty() {
        return String::new();
    }
    let headings = [
        "Scene",
        ">Bodies",
        "Backend",
        ">ms/step",
        ">Noise",
        ">Outside solver",
        ">Dispatches",
        ">Substeps",
        ">Drift",
        ">Overlap",
        ">Steps over tolerance",
    ];
    let steps = counted(results.steps, "step", "steps");
    let effort = results.substeps.map_or("default settings".into(), |it| format!("{it} substeps"));
    let settings = match results.cases.iter().filter(|it| it.case.size.is_none()).count() {
        0 => format!("{effort}, sleep off"),
        files if files == rows.len() => "each file's own settings".to_owned(),
        _ => format!("{effort}, sleep off; files at their own settings"),
    };
    format!("{}({steps} at {settings})\n", table(headings, &rows))
}

/// The kernels of the largest case; the JSON has those of every case.
fn kernels(cases: &[Measurement]) -> String {
    let timed = cases.iter().filter_map(|each| Some((each, each.kernels_ms.as_ref()?)));
    let Some((largest, kernels)) = timed.max_by_key(|(each, _)| each.bodies) else {
        return String::new();
    };
    let rows: Vec<_> = kernels.0.iter().map(|&(name, time)| [name.into(), rounded(time)]).collect();
    table([&format!("Kernels, {}", largest.case), ">ms/step"], &rows)
}

/// The smallest size left out of each scene and backend.
fn left_out(cases: &[LeftOut]) -> String {
    let mut text = String::new();
    for (place, LeftOut { case, reason, .. }) in cases.iter().enumerate() {
        let related = |other: &LeftOut| other.case.is_like(case);
        if !cases[..place].iter().any(related) {
            let larger = if cases[place + 1..].iter().any(related) { ", and larger" } else { "" };
            text += &format!("Left out {case}{larger}: {reason}\n");
        }
    }
    text
}

fn comparisons(comparisons: &[Comparison]) -> String {
    let row = |comparison: &Comparison| {
        let change = |now| format!("{:+.0}%", 100.0 * (now / comparison.baseline_ms - 1.0));
        [
            comparison.case.to_string(),
            rounded(comparison.baseline_ms),
            comparison.step_ms.map_or("not timed".to_owned(), rounded),
            comparison.step_ms.map(change).unwrap_or_default(),
            rounded(comparison.limit_ms),
            mark(comparison.passed),
        ]
    };
    let rows: Vec<_> = comparisons.iter().map(row).collect();
    table(["Against the baseline", ">Then, ms", ">Now, ms", ">Change", ">Limit, ms", ""], &rows)
}
