//! How far two final states or trajectories lie apart.

mod frames;

use std::cmp::Ordering;
use std::path::Path;

use glam::DQuat;
use serde::Serialize;

pub use frames::Frame;
use frames::{State, Trajectory};

use super::Outcome;
use crate::export::extension;
use crate::failure::Failure;
use crate::run::text::{counted, grouped, length, rounded, table};
use crate::scene::Loader;

/// Times this close, as a share, are one time: a `dt` of 0.016666667 meets one of 1/60.
const SAME_TIME: f64 = 1e-7;

/// Measures how far two final states (`.json`, `.snap`) or trajectories (`.csv`) lie apart.
#[derive(Default)]
#[non_exhaustive]
pub struct Diff {
    /// The metres by which a body may differ from its counterpart. Without it, any may.
    pub within: Option<f64>,
    /// Which folders a scene file may read.
    pub loader: Loader,
}

/// The largest difference in one quantity, and where it first occurs.
#[derive(Default, Serialize)]
pub struct Largest {
    pub max: f64,
    body: Option<u64>,
    step: Option<u64>,
}

#[derive(Default, Serialize)]
pub struct Difference {
    frames: u64,
    states: u64,
    pub position: Largest,
    rotation: Largest,
    pub velocity: Largest,
    angular_velocity: Largest,
    rms_position: f64,
    first_different_step: Option<u64>,
    /// States of a body that the other file lacks at the same time.
    pub unmatched_states: u64,
    unmatched_frames: u64,
    ends_differ: bool,
    #[serde(skip)]
    squared_distances: f64,
}

impl Difference {
    /// Takes in two frames of the same time. Steps are numbered as in the first.
    pub fn add(&mut self, a: &Frame, b: &Frame) {
        let before = self.states;
        let mut others = b.states.iter().peekable();
        for state in &a.states {
            while others.next_if(|other| other.body < state.body).is_some() {}
            if let Some(other) = others.next_if(|other| other.body == state.body) {
                self.add_pair(a.step, state, other);
            }
        }
        let unmatched = (a.states.len() + b.states.len()) as u64 - 2 * (self.states - before);
        if unmatched > 0 {
            self.unmatched_states += unmatched;
            self.first_different_step.get_or_insert(a.step);
        }
        self.frames += 1;
        self.rms_position = (self.squared_distances / self.states.max(1) as f64).sqrt();
    }

    fn add_pair(&mut self, step: u64, a: &State, b: &State) {
        self.states += 1;
        self.squared_distances += a.position.distance_squared(b.position);
        for (largest, difference) in [
            (&mut self.position, a.position.distance(b.position)),
            (&mut self.rotation, angle_between(a.rotation, b.rotation)),
            (&mut self.velocity, a.velocity.distance(b.velocity)),
            (&mut self.angular_velocity, a.angular_velocity.distance(b.angular_velocity)),
        ] {
            if difference > largest.max {
                *largest = Largest { max: difference, body: Some(a.body), step: Some(step) };
                self.first_different_step.get_or_insert(step);
            }
        }
    }

    fn of_trajectories(a: &Path, b: &Path) -> Result<Self, Failure> {
        let (mut first, mut second) = (Trajectory::open(a)?, Trajectory::open(b)?);
        let mut frames = (first.next_frame()?, second.next_frame()?);
        let mut difference = Self::default();
        loop {
            let order = match &frames {
                (None, None) => return Ok(difference),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
                (Some(a), Some(b)) if (a.time - b.time).abs() <= SAME_TIME * a.time.abs() => {
                    difference.add(a, b);
                    Ordering::Equal
                }
                (Some(a), Some(b)) => a.time.total_cmp(&b.time),
            };
            difference.ends_differ = order.is_ne();
            difference.unmatched_frames += u64::from(order.is_ne());
            if order.is_le() {
                frames.0 = first.next_frame()?;
            }
            if order.is_ge() {
                frames.1 = second.next_frame()?;
            }
        }
    }

    /// Why the files do not agree to within `limit` metres, if they do not.
    fn beyond(&self, limit: f64) -> Option<String> {
        let Largest { max, body, .. } = self.position;
        if let Some(body) = body.filter(|_| max > limit) {
            Some(format!("body {body} differs by {}, more than {}", length(max), length(limit)))
        } else if self.unmatched_states > 0 {
            Some("the files hold different bodies".to_owned())
        } else {
            self.ends_differ.then(|| "the trajectories end at different times".to_owned())
        }
    }

    fn text(&self, trajectories: bool) -> String {
        let row = |name: &str, largest: &Largest, size: String| {
            let place = match (largest.body, largest.step) {
                (Some(body), Some(step)) if trajectories => format!("body {body}, step {step}"),
                (Some(body), _) => format!("body {body}"),
                _ => String::new(),
            };
            [name.to_owned(), size, place]
        };
        let spin = &self.angular_velocity;
        let rows = [
            row("position", &self.position, length(self.position.max)),
            row("rotation", &self.rotation, rounded(self.rotation.max) + " rad"),
            row("velocity", &self.velocity, length(self.velocity.max) + "/s"),
            row("angular velocity", spin, rounded(spin.max) + " rad/s"),
        ];
        let mut text = if trajectories {
            let frames = counted(self.frames, "frame", "frames");
            format!("Compared {} in {frames}", counted(self.states, "state", "states"))
        } else {
            format!("Compared {}", counted(self.states, "body", "bodies"))
        };
        match self.first_different_step {
            None => text += ": they are identical.\n",
            Some(step) => {
                text += &format!(": positions differ by {} rms.\n", length(self.rms_position));
                if trajectories {
                    text += &format!("The first difference is at step {step}.\n");
                }
                text += &format!("\n{}", table(["Difference in", "Largest", "Where"], &rows));
            }
        }
        for (count, what) in [(self.unmatched_states, "States"), (self.unmatched_frames, "Frames")]
        {
            if count > 0 {
                text += &format!("{what} in one file only: {}\n", grouped(count));
            }
        }
        text
    }
}

/// From the chord between the quaternions, which keeps small angles that an arc cosine loses.
fn angle_between(a: DQuat, b: DQuat) -> f64 {
    let (a, b) = (a.normalize(), b.normalize());
    4.0 * ((a - b).length().min((a + b).length()) / 2.0).asin()
}

impl Diff {
    /// Compares two files.
    pub fn execute(&self, first: &Path, second: &Path) -> Result<Outcome, Failure> {
        crate::error::check_range("within", self.within.unwrap_or(0.0), 0.0, f64::MAX)?;
        let trajectories = extension(first) == "csv" && extension(second) == "csv";
        let mut difference = Difference::default();
        if trajectories {
            difference = Difference::of_trajectories(first, second)?;
        } else {
            let (mut a, mut b) =
                (Frame::last_in(first, &self.loader)?, Frame::last_in(second, &self.loader)?);
            // A scene file numbers its bodies afresh, without the gaps that removals left in the run.
            if extension(first) == "json" {
                a.renumber_as(&b);
            } else if extension(second) == "json" {
                b.renumber_as(&a);
            }
            difference.add(&a, &b);
        }
        if difference.frames == 0 {
            let place = format!("{} and {}", first.display(), second.display());
            return Err(Failure::input(place, "they share no time; record the same steps in both"));
        }
        let failure =
            self.within.and_then(|limit| difference.beyond(limit)).map(Failure::expectation);
        Ok(Outcome::new(difference.text(trajectories), &difference, failure))
    }
}
