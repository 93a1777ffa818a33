//! The peer benchmark's search for equal error, against peers whose errors follow a formula.

#[path = "../../../benches/peers/search.rs"]
mod search;

use search::{Tuning, USUAL_STIFFNESS, cheapest};

const DT: f64 = 1.0 / 60.0;
const STIFFNESSES: [f64; 4] = [USUAL_STIFFNESS, 0.25, 0.5, 1.0];

/// The tuning chosen, and the count of trials. `error` takes a tuning and its frequency.
fn search(goal: f64, stiffnesses: &[f64], error: impl Fn(Tuning, f64) -> f64) -> (Tuning, usize) {
    let mut tried = Vec::new();
    let trial = |tuning: Tuning| {
        assert!(!tried.contains(&tuning), "{tuning:?} was tried twice");
        tried.push(tuning);
        Ok::<_, ()>(error(tuning, tuning.hertz(DT).map_or(30.0, f64::from)))
    };
    (cheapest(goal, stiffnesses, 64, trial).unwrap(), tried.len())
}

fn spring(_: Tuning, hertz: f64) -> f64 {
    (30.0 / hertz).powi(2)
}

#[test]
fn a_few_trials_find_the_fewest_substeps() {
    for substeps in [1, 2, 3, 4, 5, 11, 16, 26, 64] {
        let goal = 1.01 * (4.0 / f64::from(substeps)).powi(2);
        let (tuning, trials) = search(goal, &STIFFNESSES[..1], spring);
        assert_eq!(tuning.substeps, substeps);
        // Two at 4 substeps, one bounded leap, a pass, and the failure below it.
        assert!(trials <= 5, "{trials} trials for {substeps} substeps");
    }
}

#[test]
fn a_peer_is_stiffened_as_far_as_it_is_stable_before_it_gets_more_substeps() {
    let brittle = |tuning: Tuning, hertz| match tuning.stiffness > Some(0.5) {
        true => f64::INFINITY,
        false => spring(tuning, hertz),
    };
    let (tuning, _) = search(spring(Tuning::DEFAULT, 200.0), &STIFFNESSES, brittle);
    assert_eq!((tuning.substeps, tuning.label(DT).as_str()), (7, "210.0 Hz"));
}

#[test]
fn a_stiffness_that_fails_only_later_is_taken_back() {
    let late = |tuning: Tuning, hertz| match tuning.substeps > 4 && tuning.stiffness > Some(0.2) {
        true => 5.0,
        false => spring(tuning, hertz),
    };
    let (tuning, _) = search(spring(Tuning::DEFAULT, 100.0), &STIFFNESSES[..2], late);
    assert_eq!(tuning, Tuning { substeps: 14, stiffness: Some(USUAL_STIFFNESS) });
}

#[test]
fn a_peer_that_cannot_match_keeps_its_least_error() {
    let floored = |tuning: Tuning, hertz| match tuning.substeps > 40 {
        true => 0.5,
        false => spring(tuning, hertz).max(0.1),
    };
    let (tuning, _) = search(0.01, &STIFFNESSES[..1], floored);
    assert_eq!(floored(tuning, tuning.hertz(DT).unwrap().into()), 0.1);
}
