//! Decides which cases fit in the time budget, and in what order they are repeated.
//!
//! The first round grows the sizes until its share of the budget is used. Later rounds repeat all
//! that it ran, so that a case's samples lie far apart and their spread includes the machine's drift.

use serde::Serialize;

use super::measure::{Case, Measurement};
use crate::failure::Failure;
use crate::kinds::ErrorKind;

/// The part of the budget that is planned; the rest is there for rounds that turn out slower.
const PLANNED_SHARE: f64 = 0.9;
/// Time grows a little faster than size, as caches overflow and piles deepen.
const GROWTH: f64 = 1.25;

#[derive(Serialize)]
pub struct LeftOut {
    #[serde(flatten)]
    pub case: Case,
    pub kind: ErrorKind,
    pub reason: String,
}

pub struct Schedule {
    waiting: Vec<Case>,
    /// Whether every case is needed, even at the cost of its repeats.
    all_needed: bool,
    /// With the seconds that the first run of each took.
    measured: Vec<(Measurement, f64)>,
    left_out: Vec<LeftOut>,
}

impl Schedule {
    /// `cases` has the smaller sizes first.
    pub fn new(cases: Vec<Case>, all_needed: bool) -> Self {
        Self { waiting: cases, all_needed, measured: Vec::new(), left_out: Vec::new() }
    }

    /// Calls `sample` with a case and the reading of `clock` at which it must give up.
    pub fn run(
        &mut self,
        repeats: u32,
        budget: f64,
        clock: impl Fn() -> f64,
        mut sample: impl FnMut(&mut Measurement, f64) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let share = if self.all_needed { 1.0 } else { PLANNED_SHARE / f64::from(repeats) };
        let deadline = clock() + (budget - clock()) * share;
        for case in std::mem::take(&mut self.waiting) {
            let began = clock();
            let obstacle = self.obstacle(&case, deadline - began);
            let mut measurement = Measurement::new(case);
            match obstacle.map_or_else(|| sample(&mut measurement, deadline), Err) {
                Ok(()) => self.measured.push((measurement, clock() - began)),
                Err(Failure {
                    kind:
                        kind @ (ErrorKind::Timeout | ErrorKind::MemoryLimit | ErrorKind::AdapterLimit),
                    message,
                }) => {
                    self.left_out.push(LeftOut { case: measurement.case, kind, reason: message });
                }
                Err(failure) => return Err(failure),
            }
        }
        for _ in 1..repeats {
            for (measurement, _) in &mut self.measured {
                match sample(measurement, budget) {
                    Err(Failure { kind: ErrorKind::Timeout, .. }) => return Ok(()),
                    sampled => sampled?,
                }
            }
        }
        Ok(())
    }

    /// Why the smaller sizes of this scene and backend show that `case` is not worth starting.
    fn obstacle(&self, case: &Case, seconds_left: f64) -> Option<Failure> {
        let related = |other: &Case| other.is_like(case);
        if let Some(smaller) = self.left_out.iter().find(|other| related(&other.case)) {
            return Some(Failure { kind: smaller.kind, message: smaller.reason.clone() });
        }
        let (smaller, seconds) = self.measured.iter().rfind(|(other, _)| related(&other.case))?;
        let expected = seconds * GROWTH * case.size? as f64 / smaller.case.size? as f64;
        (expected > seconds_left && !self.all_needed)
            .then(|| Failure::timeout("it would pass the time budget; raise --budget"))
    }

    pub fn finish(self) -> (Vec<Measurement>, Vec<LeftOut>) {
        (self.measured.into_iter().map(|(measurement, _)| measurement).collect(), self.left_out)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// Runs sizes 1 to 256 against a pretend clock, on which a case takes `cost(size)` seconds.
    fn run(budget: f64, cost: impl Fn(f64) -> f64) -> (Vec<Measurement>, Vec<LeftOut>, f64) {
        let cases = [1, 4, 16, 64, 256].map(|size| Case { size: Some(size), ..Case::default() });
        let (mut schedule, now) = (Schedule::new(cases.to_vec(), false), Cell::new(0.0));
        let sample = |measurement: &mut Measurement, deadline: f64| {
            let end = now.get() + cost(measurement.case.size.unwrap() as f64);
            now.set(end.min(deadline));
            if end > deadline {
                return Err(Failure::timeout("out of time"));
            }
            measurement.add_sample(1.0);
            Ok(())
        };
        schedule.run(3, budget, || now.get(), sample).unwrap();
        let (measured, left_out) = schedule.finish();
        (measured, left_out, now.get())
    }

    #[test]
    fn sizes_that_would_pass_the_budget_are_never_started() {
        let (measured, left_out, seconds) = run(100.0, |size| size);
        assert_eq!(measured.iter().map(|m| m.samples_ms.len()).collect::<Vec<_>>(), [3, 3, 3]);
        assert_eq!(left_out.iter().map(|l| l.case.size.unwrap()).collect::<Vec<_>>(), [64, 256]);
        assert_eq!(seconds, 63.0);
    }

    #[test]
    fn a_size_that_takes_longer_than_foreseen_leaves_time_for_the_repeats() {
        let (measured, left_out, seconds) = run(100.0, |size| if size < 16.0 { size } else { 1e6 });
        assert_eq!(measured.iter().map(|m| m.samples_ms.len()).collect::<Vec<_>>(), [3, 3]);
        assert_eq!(left_out.len(), 3);
        assert!(seconds <= 100.0);
    }
}
