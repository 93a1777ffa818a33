//! The report of `verify` in words.

use super::report::{Report, Setting};
use crate::run::text::{counted, length, rounded, table, word};

/// The rows of the table of errors over time.
const TIMES: usize = 10;

/// `is_whole` says that the run took all its steps.
pub fn text(report: &Report, is_whole: bool) -> String {
    let heading = format!(
        "{}: {} against exact, {} to t = {} s. The exact run took {} s, in {} of its own.",
        report.scene,
        word(report.backend),
        counted(report.steps as u64, "step", "steps"),
        rounded(report.time),
        rounded(report.exact.wall_seconds),
        counted(report.exact.work.steps, "step", "steps"),
    );
    [heading + "\n", over_time(report), by_setting(report), verdict(report, is_whole)].join("\n")
}

fn over_time(report: &Report) -> String {
    let (samples, count) = (&report.over_time, report.over_time.len().min(TIMES));
    let cell = |metres: Option<f64>| metres.map_or_else(String::new, length);
    let row = |number: usize| {
        let sample = &samples[number * samples.len() / count - 1];
        let [own, finest] =
            [sample.errors.first(), sample.errors.last()].map(|it| cell(*it.unwrap_or(&None)));
        [format!("{} s", rounded(sample.time)), own, finest, cell(sample.spread)]
    };
    let finest = format!(">At {}", report.settings.last().map(substeps).unwrap_or_default());
    let rows: Vec<_> = (1..=count).map(row).collect();
    table([">Time", ">Error as set", &finest, ">Exact, nudged"], &rows)
}

fn substeps(setting: &Setting) -> String {
    setting.substeps.map_or("auto".into(), |count| count.to_string())
}

fn by_setting(report: &Report) -> String {
    let row = |(place, setting): (usize, &Setting)| {
        [
            if place == 0 { format!("as set: {}", substeps(setting)) } else { substeps(setting) },
            format!("{} ms", rounded(setting.step_ms)),
            length(setting.position_error),
            format!("{} rad", rounded(setting.rotation_error)),
            setting.worst_body.to_string(),
            setting.order.map_or_else(String::new, |order| format!("{order:.1}")),
            setting
                .failure
                .clone()
                .unwrap_or_else(|| (if setting.meets { "within" } else { "" }).into()),
        ]
    };
    let rows: Vec<_> = report.settings.iter().enumerate().map(row).collect();
    table([">Substeps", ">Step", ">Position", ">Rotation", ">Body", ">Order", ""], &rows)
}

fn verdict(report: &Report, is_whole: bool) -> String {
    let (chaos, within) = (&report.chaos, length(report.within));
    let grown = format!("a nudge of {:e} m/s grows to {}", chaos.nudge, length(chaos.spread));
    let chaos = match chaos.chaotic {
        true => format!(
            "The scene is chaotic: {grown} just after {} s.\nErrors are judged up to then; later ones mean nothing.",
            rounded(chaos.horizon)
        ),
        false => format!("The scene is not chaotic in this time: {grown}."),
    };
    let cheapest = match report.cheapest.as_ref().map(|setting| setting.substeps) {
        Some(Some(count)) => format!("The cheapest setting within {within} is --substeps {count}."),
        Some(None) => format!("Only the scene's own setting stays within {within}."),
        None if has_levelled_off(report) => format!(
            "No setting stays within {within}, and more substeps no longer help. If a shorter dt does \
             not either, the models differ: see docs/accuracy.md."
        ),
        None => format!("No setting stays within {within}; try a shorter step, with --set dt=."),
    };
    let cut =
        format!("The run was cut short, so this holds only up to {} s.\n", rounded(report.time));
    format!("{chaos}\n{cheapest}\n{}", if is_whole { "" } else { &cut })
}

fn has_levelled_off(report: &Report) -> bool {
    report.settings.last().and_then(|finest| finest.order).is_some_and(|order| order < 0.2)
}
