//! Rockfall's error on a scene, and the untimed trials that hold a peer against it.

use std::time::Instant;

use rockfall::Backend;

use crate::judge::Measure;
use crate::search::{self, Tuning};
use crate::{Course, Engine, Name, Result, WARM_UP_STEPS, box3d, judge, native, rapier};

/// The steps in which a stack first takes its load, and may overshoot.
const OPENING_STEPS: u32 = 30;
/// A stack has settled once its drift has been level for this many steps.
const SETTLED_STEPS: u32 = 40;
/// A trial has clearly failed at this many times rockfall's error.
const HOPELESS: f64 = 3.0;

pub struct Goal {
    /// Rockfall's at the end, in metres.
    pub error: f64,
    /// Rockfall's after each turn.
    readings: Vec<Reading>,
}

#[derive(Clone, Copy)]
struct Reading {
    steps: u32,
    error: f64,
    /// How far the bodies moved in the turn, on average.
    travel: f64,
}

impl Goal {
    /// Runs the course on `cpu`.
    pub fn set(course: &Course, threads: u32) -> Result<Self> {
        let mut world = native::copy(course.start, Backend::Cpu, None, threads, None)?;
        let readings = follow(course, &mut world, |_| false)?;
        let error = readings.last().map_or(0.0, |last| last.error);
        println!("  the error to match is {error:.5} m");
        Ok(Self { error, readings })
    }

    /// The cheapest tuning at which a peer meets the goal, or else its most accurate one.
    pub fn tune(
        &self,
        course: &Course,
        name: Name,
        most_substeps: u32,
        threads: u32,
    ) -> Result<Tuning> {
        let stiffnesses = match name {
            Name::Rapier => rapier::stiffnesses(course.measure),
            _ => &[box3d::STIFFEST],
        };
        let at_defaults = self.trial(course, name, Tuning::DEFAULT, threads)?;
        let usual = Tuning { stiffness: Some(search::USUAL_STIFFNESS), ..Tuning::DEFAULT };
        search::cheapest(self.error, stiffnesses, most_substeps, |tuning| {
            // Only in a pile does a tuning change more than the stiffness.
            match tuning == Tuning::DEFAULT
                || (tuning == usual && course.measure != Measure::Overlap)
            {
                true => Ok(at_defaults),
                false => self.trial(course, name, tuning, threads),
            }
        })
    }

    /// A peer's error at the end, or when it has clearly failed. It is infinite if the peer is
    /// unstable.
    fn trial(&self, course: &Course, name: Name, tuning: Tuning, threads: u32) -> Result<f64> {
        let began = Instant::now();
        let mut engine = course.peer(name, tuning, threads)?;
        let readings = follow(course, engine.as_mut(), |so_far| self.is_lost(course, so_far))?;
        let (last, ours) = (readings[readings.len() - 1], self.readings[readings.len() - 1]);
        // A pile that boils or has burst overlaps little, so the error alone would pass it.
        let stable = last.travel.is_finite()
            && (course.measure != Measure::Overlap
                || last.travel <= HOPELESS * (ours.travel + self.error));
        println!(
            "  tried {} at {} substeps, {}: {:.5} m at step {}{}, in {:.1} s",
            name.label(),
            tuning.substeps,
            tuning.label(course.start.settings().dt),
            last.error,
            last.steps,
            if stable { "" } else { ", unstable" },
            began.elapsed().as_secs_f64(),
        );
        // A pile that was given up is taken to settle as far as rockfall's did from then on.
        let settling = match course.measure {
            Measure::Overlap if ours.error > self.error => self.error / ours.error,
            _ => 1.0,
        };
        Ok(if stable { last.error * settling } else { f64::INFINITY })
    }

    fn is_lost(&self, course: &Course, so_far: &[Reading]) -> bool {
        let (last, ours) = (so_far[so_far.len() - 1], self.readings[so_far.len() - 1]);
        let is_far_off = |(theirs, ours): (&Reading, &Reading)| {
            theirs.error > HOPELESS * ours.error.max(self.error)
        };
        let far_off = is_far_off((&last, &ours));
        match course.measure {
            // A stack that has stopped sinking stays where it is.
            Measure::Drift => {
                let from = so_far.iter().rposition(|it| it.steps + SETTLED_STEPS <= last.steps);
                let is_level = |it: &Reading| {
                    it.error > self.error && (it.error / last.error - 1.0).abs() < 0.02
                };
                let has_settled = from.is_some_and(|from| so_far[from..].iter().all(is_level));
                last.steps > OPENING_STEPS && (far_off || has_settled)
            }
            // The overlaps of a landing may yet be pushed apart.
            Measure::Overlap => {
                let mut latest = so_far.iter().zip(&self.readings).rev().take(2);
                4 * last.steps > 3 * course.steps && latest.all(is_far_off)
            }
            // The worst gap only grows, but how far it grows tells the search where to go next.
            Measure::Gap => far_off,
        }
    }
}

/// Takes a reading after each turn, until the end, a pose that is not finite, or `give_up`.
fn follow(
    course: &Course,
    engine: &mut dyn Engine,
    give_up: impl Fn(&[Reading]) -> bool,
) -> Result<Vec<Reading>> {
    (0..WARM_UP_STEPS).try_for_each(|_| engine.step())?;
    let (mut readings, mut before) = (Vec::new(), engine.poses());
    let (mut steps, mut error) = (WARM_UP_STEPS, 0.0);
    for turn in course.turns() {
        (0..turn).try_for_each(|_| engine.step())?;
        steps += turn;
        let poses = engine.poses();
        let travel = judge::travel(&before, &poses);
        error = match course.measure {
            _ if !travel.is_finite() => f64::INFINITY,
            Measure::Drift => judge::drift(course.start, &poses),
            Measure::Overlap => judge::penetration(course.start, &poses)?[0].into(),
            Measure::Gap => judge::gap(&course.sockets, &poses).max(error),
        };
        readings.push(Reading { steps, error, travel });
        if !travel.is_finite() || give_up(&readings) {
            break;
        }
        before = poses;
    }
    Ok(readings)
}
