//! Tracks: targets for joints' motors or for a marker, or poses for a kinematic body, sampled over time.

use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use super::messages::{each, map_place, within};
use super::numbers::{Clock, LATEST, narrow};
use super::target::{Target, Targets};
use crate::bodies::checked_rotation;
use crate::error::check_range;
use crate::portable::{Quat, Turns};
use crate::{Axis, BodyHandle, Error, Marker, Result};

pub(crate) const MOST_TRACKS: usize = 1_000_000;
/// The bound that motors put on positions and speeds.
const FARTHEST: f64 = 1e9;

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[serde(expecting = r#"a track such as {"joint": 0, "interval": 1, "positions": [0, 2]}"#)]
pub(crate) struct Track {
    pub(crate) joint: Option<Targets>,
    pub(crate) axis: Option<Axis>,
    pub(crate) marker: Option<Box<MarkerSpec>>,
    pub(crate) body: Option<Target>,
    pub(crate) start: Option<f64>,
    pub(crate) stop: Option<f64>,
    pub(crate) interval: Option<f64>,
    pub(crate) r#loop: Option<bool>,
    pub(crate) positions: Option<Vec<f64>>,
    pub(crate) points: Option<Vec<[f64; 3]>>,
    pub(crate) rotations: Option<Vec<[f64; 4]>>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"a marker such as {"body": "hand", "root": "chest"}"#)]
pub(crate) struct MarkerSpec {
    pub(crate) body: Target,
    pub(crate) local_anchor: Option<[f64; 3]>,
    pub(crate) root: Option<Target>,
    pub(crate) rate: Option<f32>,
}

impl MarkerSpec {
    pub(crate) fn on(&self, body: BodyHandle, target: DVec3) -> Marker {
        let marker = Marker::new(body, target).local_anchor(self.local_anchor.unwrap_or_default());
        self.rate.map_or(marker, |rate| marker.rate(rate))
    }
}

/// A place in a track: two samples, and the share of the way from one to the other.
#[derive(Clone, Copy)]
struct Between(usize, usize, f64);

/// Where a track is at the two ends of a step.
#[derive(Clone, Copy)]
pub(crate) struct Stretch {
    ends: [Between; 2],
    pub(crate) is_first: bool,
    /// Whether this is the last step in which the track acts. It then stands still.
    pub(crate) is_last: bool,
}

impl Stretch {
    pub(crate) fn positions(&self, samples: &[f64]) -> [f64; 2] {
        self.ends
            .map(|Between(from, to, share)| samples[from] + (samples[to] - samples[from]) * share)
    }

    pub(crate) fn points(&self, samples: &[[f64; 3]]) -> [DVec3; 2] {
        self.ends.map(|Between(from, to, share)| {
            DVec3::from(samples[from]).lerp(samples[to].into(), share)
        })
    }

    pub(crate) fn rotations(&self, samples: &[[f64; 4]]) -> [DQuat; 2] {
        let unit = |at: usize| Quat::from_array(narrow(samples[at])).as_dquat().normalize();
        self.ends.map(|Between(from, to, share)| unit(from).part_way_to(unit(to), share))
    }
}

impl Track {
    /// A track for these joints, with no samples yet.
    pub(crate) fn of_joints(indices: &[u64], interval: f64, looping: bool) -> Self {
        Self {
            joint: Some(Targets(indices.iter().copied().map(Target::Index).collect())),
            interval: Some(interval),
            r#loop: looping.then_some(true),
            ..Self::default()
        }
    }

    fn lengths(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let lengths = [
            ("positions", self.positions.as_ref().map(Vec::len)),
            ("points", self.points.as_ref().map(Vec::len)),
            ("rotations", self.rotations.as_ref().map(Vec::len)),
        ];
        lengths.into_iter().filter_map(|(key, length)| Some((key, length?)))
    }

    pub(crate) fn samples(&self) -> usize {
        self.lengths().next().map_or(0, |(_, length)| length)
    }

    /// Checks all but the references.
    pub(crate) fn validate(&self) -> Result<()> {
        let refuse = |key, problem: &str| Err(Error::invalid(key, problem));
        let subjects = [self.joint.is_some(), self.marker.is_some(), self.body.is_some()];
        if subjects.into_iter().filter(|&given| given).count() != 1 {
            return refuse("", "give exactly one of joint, marker, body");
        }
        if self.lengths().next().is_none() {
            return refuse("", "it has no samples; give positions, points or rotations");
        }
        for (key, length) in self.lengths() {
            if self.marker.is_some() && key != "points" {
                return refuse(key, "a marker takes only points; leave it out");
            }
            if self.body.is_some() && key == "positions" {
                return refuse(
                    key,
                    "a body takes points and rotations; give its positions as points",
                );
            }
            if length == 0 || length != self.samples() {
                return refuse(key, "give one sample or more, and as many in each list");
            }
        }
        if self.axis.is_some() && self.positions.is_none() {
            return refuse("axis", "it says where positions go; give them, or leave it out");
        }
        match self.interval {
            Some(interval) => check_range("interval", interval, 1e-7, LATEST)?,
            None if self.samples() > 1 => {
                return refuse(
                    "interval",
                    "this key is required; give the seconds between samples",
                );
            }
            None => {}
        }
        let start = self.start.unwrap_or(0.0);
        check_range("start", start, -LATEST, LATEST)?;
        check_range("stop", self.stop.unwrap_or(start), start, LATEST)?;
        self.validate_samples()
    }

    fn validate_samples(&self) -> Result<()> {
        let in_range = |&value: &f64| check_range("", value, -FARTHEST, FARTHEST);
        each("positions", self.positions.iter().flatten().enumerate(), in_range)?;
        each("points", self.points.iter().flatten().enumerate(), |point| {
            point.iter().try_for_each(in_range)
        })?;
        each("rotations", self.rotations.iter().flatten().enumerate(), |&rotation| {
            checked_rotation(narrow(rotation))
                .map(drop)
                .map_err(|error| map_place(error, |_| String::new()))
        })?;
        let marker = self.marker.as_ref().map(|it| it.on(BodyHandle::from_bits(0), DVec3::ZERO));
        marker.map_or(Ok(()), |it| it.validate().map_err(|error| within("marker", error)))
    }

    fn first_step(&self, clock: Clock) -> i64 {
        clock.step_at(self.start.unwrap_or(0.0))
    }

    /// Motors stay at the last sample by themselves, but a marker has to be held there.
    fn last_step(&self, clock: Clock) -> i64 {
        let seconds = (self.samples() - 1) as f64 * self.interval.unwrap_or(0.0);
        let end = match self.r#loop == Some(true) || self.marker.is_some() {
            true => i64::MAX,
            false => self.first_step(clock).saturating_add((seconds / clock.dt).ceil() as i64),
        };
        self.stop.map_or(end, |stop| clock.step_at(stop).min(end))
    }

    /// The seconds for which a track carries its body.
    pub(crate) fn duration(&self) -> f64 {
        let whole = match self.r#loop {
            Some(true) => f64::INFINITY,
            _ => (self.samples() - 1) as f64 * self.interval.unwrap_or(0.0),
        };
        self.stop.map_or(whole, |stop| whole.min(stop - self.start.unwrap_or(0.0)))
    }

    /// For a track of a body: the seconds from its start to that of `step`, and what of them is rounding.
    /// These tracks do not start on whole steps, or each change of `dt` would jerk the body.
    fn elapsed(&self, step: i64, clock: Clock) -> (f64, f64) {
        (clock.time_of(step) - self.start.unwrap_or(0.0), 1e-9 + 1e-4 * clock.dt)
    }

    fn between(&self, seconds: f64) -> Between {
        let (place, count) = (seconds / self.interval.unwrap_or(1.0), self.samples());
        let place = match self.r#loop {
            Some(true) => place % count as f64,
            _ => place.min((count - 1) as f64),
        };
        Between(place as usize, (place as usize + 1) % count, place.fract())
    }

    /// Where it is in step `now`, if it acts then.
    pub(crate) fn stretch(&self, now: i64, clock: Clock) -> Option<Stretch> {
        if self.body.is_some() {
            let [(from, slack), (to, _)] = [now, now + 1].map(|step| self.elapsed(step, clock));
            let (is_first, is_last) = (from <= slack, self.is_over(now + 1, clock));
            let to = if is_last { self.duration() } else { to };
            return (self.elapsed(now + 1, clock).0 > slack && !self.is_over(now, clock)).then(
                || Stretch {
                    ends: [from.max(0.0), to].map(|it| self.between(it)),
                    is_first,
                    is_last,
                },
            );
        }
        let (first, last) = (self.first_step(clock), self.last_step(clock));
        let between = |step: i64| self.between((step - first) as f64 * clock.dt);
        (first..=last).contains(&now).then(|| Stretch {
            ends: [now, (now + 1).min(last)].map(between),
            is_first: now == first,
            is_last: now == last,
        })
    }

    pub(crate) fn is_over(&self, now: i64, clock: Clock) -> bool {
        if self.body.is_none() {
            return self.last_step(clock) < now;
        }
        let (elapsed, slack) = self.elapsed(now, clock);
        elapsed > slack && elapsed >= self.duration() - slack
    }

    /// Puts its times on another clock.
    pub(crate) fn retime(&mut self, new: impl Fn(f64) -> f64) {
        self.start = Some(new(self.start.unwrap_or(0.0))).filter(|&start| start != 0.0);
        self.stop = self.stop.map(new);
    }
}
