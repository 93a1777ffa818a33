//! Seeded grids of copies of one body.

use serde::{Deserialize, Serialize};

use super::body::BodySpec;
use super::messages::check_body_count;
use super::numbers::narrow;
use super::random::Draws;
use crate::bodies::checked_position;
use crate::error::check_range;
use crate::{Body, Error, Result};

/// The widest that a jitter, a region or a spread of velocities may be.
const WIDEST_SPREAD: f64 = 1e9;

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = r#"a grid such as {"counts": [4, 1, 4], "spacing": [2, 2, 2]}"#
)]
pub(crate) struct Repeat {
    counts: [u64; 3],
    spacing: [f64; 3],
    jitter: Option<[f64; 3]>,
    random_rotation: Option<bool>,
    pub(crate) seed: Option<u64>,
}

impl Repeat {
    pub(crate) fn count(&self) -> u64 {
        self.counts.into_iter().fold(1, u64::saturating_mul)
    }

    pub(crate) fn validate(&self, body: &BodySpec) -> Result<()> {
        if self.counts.contains(&0) {
            return Err(Error::invalid("counts", "a count of 0 leaves no bodies; use 1 or more"));
        }
        check_body_count("counts", self.count())?;
        check_random_rotation(self.random_rotation, body)?;
        let (first, jitter) = (body.position.unwrap_or_default(), self.jitter.unwrap_or_default());
        check_region("jitter", first, jitter)?;
        check_region("spacing", self.cell(first, self.count() - 1), jitter)
    }

    /// Moves copy number `number` from the first cell to its own.
    pub(crate) fn placed(&self, first: Body, number: u64) -> Body {
        let (position, rotation) = self.place(first.position, number);
        Body { position, rotation: rotation.unwrap_or(first.rotation), ..first }
    }

    /// The position of copy number `number`, and its rotation if that is random.
    pub(crate) fn place(&self, first: [f64; 3], number: u64) -> ([f64; 3], Option<[f32; 4]>) {
        let mut draws = Draws::new(self.seed.unwrap_or(0), number);
        let position = draws.around(self.cell(first, number), self.jitter.unwrap_or_default());
        (position, (self.random_rotation == Some(true)).then(|| narrow(draws.rotation())))
    }

    fn cell(&self, first: [f64; 3], number: u64) -> [f64; 3] {
        let [across, up, _] = self.counts;
        let cell = [number % across, number / across % up, number / across / up];
        [0, 1, 2].map(|axis| first[axis] + cell[axis] as f64 * self.spacing[axis])
    }
}

pub(crate) fn check_spread(key: &str, half: [f64; 3]) -> Result<()> {
    half.into_iter().try_for_each(|half| check_range(key, half, 0.0, WIDEST_SPREAD))
}

/// Refuses a box that reaches where no body may be placed.
pub(crate) fn check_region(key: &str, centre: [f64; 3], half: [f64; 3]) -> Result<()> {
    check_spread(key, half)?;
    match checked_position([0, 1, 2].map(|axis| centre[axis].abs() + half[axis])) {
        Ok(_) => Ok(()),
        Err(_) => Err(Error::invalid(key, "it puts bodies beyond ±1e15; use smaller numbers")),
    }
}

pub(crate) fn check_random_rotation(random_rotation: Option<bool>, body: &BodySpec) -> Result<()> {
    if random_rotation == Some(true) && body.rotation.is_some() {
        let problem = "it would replace the body's rotation; remove one of the two";
        return Err(Error::invalid("random_rotation", problem));
    }
    Ok(())
}
