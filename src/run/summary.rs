//! The report in words.

use super::engine::ExactWork;
use super::report::Report;
use super::tally::{EventTotals, Stages};
use super::text::{bytes, counted, grouped, length, rounded, word};

const BAR_WIDTH: f64 = 24.0;

pub fn text(report: &Report) -> String {
    let mut text = format!(
        "{}: {}, {} to t = {} s, in {} s\n\n",
        report.scene.source,
        counted(report.counts.bodies as u64, "body", "bodies"),
        counted(report.steps, "step", "steps"),
        rounded(report.time),
        rounded(report.wall_seconds),
    );
    let verdicts = report.expectations.iter().map(|verdict| {
        let mark = if verdict.met { "met   " } else { "FAILED" };
        format!("{mark}  {} (found {})", verdict.condition, verdict.found)
    });
    let sections = [
        ("Backend", backend(report)),
        ("Step", speed(report)),
        ("Kernels", report.kernels_ms.as_ref().map(bars).unwrap_or_default()),
        ("GPU", gpu(report)),
        ("World", world(report)),
        ("Events", events(report.events)),
        ("Quality", quality(report)),
        ("Soft", softness(report)),
        ("Hash", vec![report.hash.clone()]),
        ("Wrote", report.outputs.clone()),
        ("Expected", verdicts.collect()),
    ];
    for (heading, lines) in sections {
        for (number, line) in lines.iter().enumerate() {
            text += format!("{:10}{line}", if number == 0 { heading } else { "" }).trim_end();
            text.push('\n');
        }
    }
    text
}

fn backend(report: &Report) -> Vec<String> {
    if let Some(ExactWork { work, events }) = &report.exact {
        return vec![
            format!("exact, to a precision of {:e}", report.settings.precision),
            format!(
                "{} of its own and {} rejected, {}, {} in all",
                counted(work.steps, "step", "steps"),
                grouped(work.rejected_steps),
                counted(work.impacts, "impact", "impacts"),
                counted(*events, "event", "events"),
            ),
        ];
    }
    let device = match &report.adapter {
        Some(adapter) => {
            let kind = if adapter.hardware { "hardware" } else { "software" };
            format!("on {} ({}, {kind})", adapter.name, adapter.api)
        }
        None => format!("with {}", report.instruction_set.unwrap_or_default()),
    };
    let threads = counted(report.threads.into(), "thread", "threads");
    let (backend, solver) = (word(report.backend), word(report.settings.solver));
    let lines =
        [format!("{backend} {device}, {threads}, {solver} solver"), report.backend_reason.clone()];
    lines.into_iter().chain(report.simplifications.iter().map(|&line| line.to_owned())).collect()
}

fn speed(report: &Report) -> Vec<String> {
    if report.steps == 0 {
        return Vec::new();
    }
    let times = report.step_ms;
    let [mean, median, p99, pace] =
        [times.mean, times.median, times.p99, report.settings.dt * 1e3 / times.mean].map(rounded);
    let mut lines = vec![format!("{mean} ms (median {median}, p99 {p99}), {pace}× real time")];
    lines.extend(bars(&report.stages_ms));
    lines
}

/// A line for each part that took any time, with its share as a bar.
fn bars(parts: &Stages) -> Vec<String> {
    let total: f64 = parts.0.iter().map(|(_, time)| time).sum();
    let width = parts.0.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let line = |&(name, time): &(&str, f64)| {
        let bar = "■".repeat((time / total * BAR_WIDTH).round() as usize);
        let (name, share) = (name.replace('_', " "), 100.0 * time / total);
        format!("{name:width$} {time:9.3} ms {share:3.0}%  {bar}")
    };
    parts.0.iter().filter(|(_, time)| *time > 0.0).map(line).collect()
}

fn gpu(report: &Report) -> Vec<String> {
    let Some(gpu) = report.gpu.filter(|_| report.steps > 0) else { return Vec::new() };
    vec![format!(
        "per step {}, {}, {} up, {} back; {} held",
        counted(gpu.dispatches.round() as u64, "dispatch", "dispatches"),
        counted(gpu.waits.round() as u64, "wait", "waits"),
        bytes(gpu.upload_bytes),
        bytes(gpu.readback_bytes),
        bytes(gpu.memory_bytes as f64),
    )]
}

fn world(report: &Report) -> Vec<String> {
    let counts = report.counts;
    if report.exact.is_some() {
        return Vec::new();
    }
    let mut lines = vec![format!(
        "{} awake in {}, {}, {}, {} of memory",
        grouped(counts.awake as u64),
        counted(counts.islands as u64, "island", "islands"),
        counted(counts.manifolds as u64, "manifold", "manifolds"),
        counted(counts.joints as u64, "joint", "joints"),
        bytes(report.memory_bytes as f64),
    )];
    if counts.trees > 0 {
        let loops = counted(counts.loop_closures as u64, "reduced joint", "reduced joints");
        let trees = counted(counts.trees as u64, "tree", "trees");
        lines.push(match counts.loop_closures {
            0 => trees,
            _ => format!("{trees}, and {loops} solved as ordinary to close a loop"),
        });
    }
    if counts.islands > 0 {
        let divided = match counts.divisions {
            0 | 1 => String::new(),
            divisions => format!(" in {} divisions", grouped(divisions.into())),
        };
        lines.push(format!(
            "{}, {}, up to {}{divided}",
            counted(counts.colours as u64, "colour", "colours"),
            counted(counts.jacobi_rows as u64, "Jacobi row", "Jacobi rows"),
            counted(counts.max_substeps.into(), "substep", "substeps"),
        ));
    }
    lines
}

fn events(totals: EventTotals) -> Vec<String> {
    let EventTotals { contacts_began, contacts_ended, sensors_entered, sensors_left, .. } = totals;
    let bodies = |count| counted(count, "body", "bodies");
    let contacts = counted(contacts_began, "contact", "contacts");
    let lines = [
        (
            contacts_began + contacts_ended,
            format!("{contacts} began and {} ended", grouped(contacts_ended)),
        ),
        (
            sensors_entered + sensors_left,
            format!(
                "{} entered a sensor and {} left",
                bodies(sensors_entered),
                grouped(sensors_left)
            ),
        ),
        (
            totals.expired + totals.escaped,
            format!("{} expired and {} escaped", bodies(totals.expired), grouped(totals.escaped)),
        ),
        (
            totals.pieces_broke_off,
            format!("{} broke off", counted(totals.pieces_broke_off, "piece", "pieces")),
        ),
        (totals.impacts, counted(totals.impacts, "impact", "impacts")),
        (totals.joints_broke, format!("{} broke", counted(totals.joints_broke, "joint", "joints"))),
    ];
    lines.into_iter().filter(|(count, _)| *count > 0).map(|(_, line)| line).collect()
}

fn quality(report: &Report) -> Vec<String> {
    let quality = &report.quality;
    let penetration =
        quality.max_penetration.map_or("unknown".into(), |depth| length(depth.into()));
    let mut lines = vec![
        format!(
            "largest drift {}, top speed {}/s",
            length(quality.max_drift),
            length(quality.max_speed)
        ),
        format!(
            "deepest overlap {penetration} (the solver's worst in the run: {})",
            length(quality.worst.overlap.into())
        ),
    ];
    if report.counts.joints > 0 || quality.worst.gap > 0.0 {
        let [gap, worst] = [quality.max_joint_gap, quality.worst.gap].map(|gap| length(gap.into()));
        lines.push(format!("widest joint gap {gap} (the solver's worst in the run: {worst})"));
    }
    let [start, end] = [quality.energy_start, quality.energy_end].map(rounded);
    let gain = rounded(quality.worst.energy_gain);
    lines.push(format!("energy {start} J to {end} J (the most gained from nothing: {gain} J)"));
    lines
}

fn softness(report: &Report) -> Vec<String> {
    let Some(over) = &report.over_tolerance else { return Vec::new() };
    let island = match over.islands {
        1 => "an island".to_owned(),
        islands => format!("the worst of {} islands", grouped(islands as u64)),
    };
    let fault = if report.counts.joints > 0 { "overlaps or parts at a joint" } else { "overlaps" };
    let [error, tolerance] =
        [over.error, over.tolerance].map(|share| rounded(f64::from(share) * 1e2));
    vec![
        format!(
            "{island} ({}, {}) {fault} by {error}% of a width, over the {tolerance}% aimed for",
            counted(over.bodies as u64, "body", "bodies"),
            counted(over.substeps.into(), "substep", "substeps"),
        ),
        over.cure.clone(),
    ]
}
