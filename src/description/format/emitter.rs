//! Emitters: sources that add copies of a body as time passes.
//!
//! How many bodies a step gets is a function of the step, and each body is a function of its
//! number. So the count so far is an emitter's whole state, and a key of the file.

use serde::{Deserialize, Serialize};

use super::body::BodySpec;
use super::messages::within;
use super::numbers::{Clock, LATEST, narrow, printed};
use super::random::Draws;
use super::repeat::{check_random_rotation, check_region, check_spread};
use crate::error::check_range;
use crate::{Body, BodyKind, Error, Result};

const MOST_PER_STEP: u64 = 1_000_000;
/// A share of a body that is put down to rounding, so that a `rate` of 60 with a `dt` of
/// 0.016666667 gives one body in the first step and not two.
const ROUNDING: f64 = 1e-3;

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"an emitter such as {"body": {…}, "rate": 10}"#)]
pub(crate) struct Emitter {
    pub(crate) body: BodySpec,
    rate: Option<f64>,
    per_step: Option<u64>,
    region: Option<[f64; 3]>,
    velocity_spread: Option<[f64; 3]>,
    random_rotation: Option<bool>,
    start: Option<f64>,
    stop: Option<f64>,
    limit: Option<u64>,
    seed: Option<u64>,
    emitted: Option<u64>,
}

impl Emitter {
    /// An emitter that adds `per_step` bodies in every step, for ever.
    pub(crate) fn steady(
        body: BodySpec,
        per_step: u64,
        region: [f64; 3],
        spread: [f64; 3],
    ) -> Self {
        Self {
            body,
            rate: None,
            per_step: Some(per_step),
            region: Some(region),
            velocity_spread: Some(spread),
            random_rotation: None,
            start: None,
            stop: None,
            limit: None,
            seed: None,
            emitted: None,
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.body.name.is_some() {
            let problem = "a name belongs to one body; remove it, and mark these with a tag";
            return Err(Error::invalid("body.name", problem));
        }
        if self.body.repeat.is_some() {
            let problem = "an emitter makes its own copies; use per_step and region";
            return Err(Error::invalid("body.repeat", problem));
        }
        self.body.validate().map_err(|error| within("body", error))?;
        match (self.rate, self.per_step) {
            (Some(rate), None) => check_range("rate", rate, 1e-9, 1e9)?,
            (None, Some(count)) => check_range("per_step", count, 1, MOST_PER_STEP)?,
            _ => return Err(Error::invalid("", "give either rate (per second) or per_step")),
        }
        let centre = self.body.position.unwrap_or_default();
        check_region("region", centre, self.region.unwrap_or_default())?;
        let spread = self.velocity_spread.unwrap_or_default();
        check_spread("velocity_spread", spread)?;
        if self.body.kind() == BodyKind::Static && spread != [0.0; 3] {
            let problem = "a static body cannot move; make it kinematic";
            return Err(Error::invalid("velocity_spread", problem));
        }
        if self.body.asleep == Some(true) && spread != [0.0; 3] {
            return Err(Error::invalid(
                "velocity_spread",
                "a sleeping body is still; leave out asleep",
            ));
        }
        check_random_rotation(self.random_rotation, &self.body)?;
        let start = self.start.unwrap_or(0.0);
        check_range("start", start, -LATEST, LATEST)?;
        check_range("emitted", self.emitted.unwrap_or(0), 0, u64::MAX / 2)?;
        check_range("stop", self.stop.unwrap_or(LATEST), start, LATEST)
    }

    /// If it began before `clock` did, the share of a step by which that was earlier than its first
    /// step. Without this, every change of `dt` would round its start anew.
    fn head_start(&self, clock: Clock) -> f64 {
        let start = self.start.unwrap_or(0.0);
        let (first, printing) = (clock.step_at(start), 1e-8 / clock.dt);
        let share = (clock.time_of(first) - start) / clock.dt;
        if first < 0 && share.abs() > printing { share } else { 0.0 }
    }

    /// Makes the start that of `was`, counted from `now`, if rounding it to a step would lose a head start.
    pub(crate) fn keep_head_start(&mut self, was: &Self, clock: Clock, now: f64) {
        if was.head_start(clock) != 0.0 {
            self.start = Some(printed(was.start.unwrap_or(0.0) - now));
        }
    }

    /// How many bodies the steps from `first` up to but not including `end` get.
    pub(crate) fn count_between(&self, first: i64, end: i64, clock: Clock) -> u64 {
        let left = self.limit.unwrap_or(u64::MAX).saturating_sub(self.emitted.unwrap_or(0));
        let start = clock.step_at(self.start.unwrap_or(0.0));
        let stop = clock.step_at(self.stop.unwrap_or(LATEST));
        let [before, after] = [first, end].map(|step| (step.min(stop) - start).max(0) as u64);
        let count = match self.rate {
            Some(rate) => {
                // The first body comes at once, however low the rate.
                let due = |steps: u64| {
                    (((steps as f64 + self.head_start(clock)) * clock.dt * rate - ROUNDING).ceil()
                        as u64)
                        .max(steps.min(1))
                };
                due(after).saturating_sub(due(before))
            }
            None => after.saturating_sub(before).saturating_mul(self.per_step.unwrap_or(0)),
        };
        count.min(left)
    }

    /// The next `count` bodies. [`advance`](Self::advance) moves past them.
    pub(crate) fn next_bodies(&self, count: u64) -> Result<impl Iterator<Item = Body>> {
        let template = self.body.to_body()?;
        let velocity = self.body.velocity.unwrap_or_default();
        let first = self.emitted.unwrap_or(0);
        Ok((first..first + count).map(move |number| {
            let mut draws = Draws::new(self.seed.unwrap_or(0), number);
            let position = draws.around(template.position, self.region.unwrap_or_default());
            let velocity = draws.around(velocity, self.velocity_spread.unwrap_or_default());
            let body = template.clone().at_precise(position).velocity(narrow(velocity));
            match self.random_rotation {
                Some(true) => body.rotation(narrow(draws.rotation())),
                _ => body,
            }
        }))
    }

    pub(crate) fn advance(&mut self, count: u64) {
        self.emitted = Some(self.emitted.unwrap_or(0).saturating_add(count));
    }

    /// Puts its times on another clock. A start in the past may become negative, which keeps the
    /// rhythm of a `rate`.
    pub(crate) fn retime(&mut self, new: impl Fn(f64) -> f64) {
        (self.start, self.stop) = (Some(new(self.start.unwrap_or(0.0))), self.stop.map(new));
    }

    /// Leaves out step 0, whose bodies are in the world already.
    pub(crate) fn skip_first_step(&mut self, clock: Clock) {
        if self.count_between(0, 1, clock) > 0 {
            self.start = Some(printed(clock.time_of(1)));
        }
    }
}
