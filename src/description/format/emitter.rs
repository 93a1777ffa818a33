//! Emitters: sources that add copies of a body as time passes.
//!
//! How many bodies fall due in a step is a function of the step, and each body is a function of its
//! number and of what is in its way. So the count so far, and how many of those still wait for room,
//! are an emitter's whole state, and keys of the file.

use std::sync::OnceLock;

use glam::{DVec3, Vec3A};
use serde::{Deserialize, Serialize};

use super::body::BodySpec;
use super::messages::within;
use super::numbers::{Clock, LATEST, narrow, printed};
use super::random::{Draws, Stream};
use super::repeat::{check_random_rotation, check_region, check_spread};
use crate::description::scatter::Stock;
use crate::error::check_range;
use crate::geometry::Bounds;
use crate::{Body, BodyKind, Error, Result};

const MOST_PER_STEP: u64 = 1_000_000;
pub(crate) const MOST_WAITING: u64 = 1_000_000;
/// The places that a body tries in one step.
const TRIES: usize = 64;
/// Bodies that have waited leave at up to so many times the emitter's rate.
const CATCHING_UP: u64 = 2;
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
    /// A running scene keeps these in its queues instead.
    pub(crate) waiting: Option<u64>,
    /// It is kept, so that bodies of one size share a shape.
    #[serde(skip)]
    stock: OnceLock<Stock>,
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
            waiting: None,
            stock: OnceLock::new(),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.body.name.is_some() {
            let problem = "a name belongs to one body; remove it, and mark these with a tag";
            return Err(Error::invalid("body.name", problem));
        }
        if self.body.repeat.is_some() || self.body.fill.is_some() {
            let key = if self.body.fill.is_some() { "body.fill" } else { "body.repeat" };
            let problem = "an emitter makes its own copies; use per_step and region";
            return Err(Error::invalid(key, problem));
        }
        self.stock().map_err(|error| within("body", error))?;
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
        check_range("waiting", self.waiting.unwrap_or(0), 0, self.emitted().min(MOST_WAITING))?;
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

    /// How many bodies fall due in the steps from `first` up to but not including `end`.
    pub(crate) fn count_between(&self, first: i64, end: i64, clock: Clock) -> u64 {
        let left = self.limit.unwrap_or(u64::MAX).saturating_sub(self.emitted());
        let stop = clock.step_at(self.stop.unwrap_or(LATEST));
        self.flow([first, end].map(|step| step.min(stop)), 1, clock).min(left)
    }

    /// The most bodies that it adds in step `now` while it catches up, which may be after its end.
    pub(crate) fn most_in(&self, now: i64, clock: Clock) -> u64 {
        self.flow([now, now + 1], CATCHING_UP, clock)
    }

    /// The bodies between two steps at so many `times` its rate, if it had no end.
    fn flow(&self, steps: [i64; 2], times: u64, clock: Clock) -> u64 {
        let start = clock.step_at(self.start.unwrap_or(0.0));
        let [before, after] = steps.map(|step| (step - start).max(0) as u64);
        match self.rate.map(|rate| rate * times as f64) {
            Some(rate) => {
                // The first body comes at once, however low the rate.
                let due = |steps: u64| {
                    (((steps as f64 + self.head_start(clock)) * clock.dt * rate - ROUNDING).ceil()
                        as u64)
                        .max(steps.min(1))
                };
                due(after).saturating_sub(due(before))
            }
            None => after.saturating_sub(before).saturating_mul(self.per_step.unwrap_or(0) * times),
        }
    }

    /// How many bodies have fallen due.
    pub(crate) fn emitted(&self) -> u64 {
        self.emitted.unwrap_or(0)
    }

    pub(crate) fn seed(&self) -> u64 {
        self.seed.unwrap_or(0)
    }

    pub(crate) fn stock(&self) -> Result<&Stock> {
        match self.stock.get() {
            Some(stock) => Ok(stock),
            None => self.body.stock().map(|stock| self.stock.get_or_init(|| stock)),
        }
    }

    /// A box around all that its bodies can touch as they are added, if they have this `reach`.
    pub(crate) fn zone(&self, reach: f32) -> Bounds {
        let half = (Vec3A::from(narrow(self.region.unwrap_or_default())) + reach) * 1.001;
        Bounds::around(DVec3::from(self.body.position.unwrap_or_default()), half, half)
    }

    /// Body `number` in each of the places that it tries. One that has waited tries others in each `step`.
    pub(crate) fn tries(&self, number: u64, step: u64) -> Result<impl Iterator<Item = Body>> {
        let (body, region) =
            (self.stock()?.body(self.seed(), number), self.region.unwrap_or_default());
        let is_turned = self.random_rotation == Some(true);
        let mut draws = Draws::new(self.seed(), number);
        let mut first = Some(draws.around(body.position, region));
        let spread = self.velocity_spread.unwrap_or_default();
        let body =
            body.velocity(narrow(draws.around(self.body.velocity.unwrap_or_default(), spread)));
        let round = if number < self.emitted() { step.wrapping_add(1) } else { 0 };
        let mut retries = Draws::of(Stream::Retry(round), self.seed(), number);
        let count = if is_turned || region != [0.0; 3] { TRIES } else { 1 };
        Ok((0..count).map(move |_| {
            let (position, draws) = match first.take() {
                Some(position) => (position, &mut draws),
                None => (retries.around(body.position, region), &mut retries),
            };
            let body = body.clone().at_precise(position);
            if is_turned { body.rotation(narrow(draws.rotation())) } else { body }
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
