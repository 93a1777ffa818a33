//! Distributions of the factor by which the copies of a body are scaled.

use serde::{Deserialize, Serialize};

use crate::description::format::random::Draws;
use crate::error::check_range;
use crate::portable::Functions;
use crate::{Error, Result};

/// A log-normal distribution is cut off so many deviations from its median.
const TAIL: f64 = 5.0;

/// How the sizes in a [`Mix`](super::Mix) are spread, by number. A size is a factor on the shape, and
/// lies between `low` and `high`.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"sizes such as {"range": [0.5, 2]}"#)]
pub struct Sizes {
    pub(super) range: [f64; 2],
    exponent: Option<f64>,
    sigma: Option<f64>,
    median: Option<f64>,
}

impl Sizes {
    /// Every size is as likely as any other.
    pub fn uniform(low: f64, high: f64) -> Self {
        Self { range: [low, high], exponent: None, sigma: None, median: None }
    }

    /// A size's likelihood falls as its power `exponent`. Crushed rock has about 3.5.
    pub fn power_law(low: f64, high: f64, exponent: f64) -> Self {
        Self { exponent: Some(exponent), ..Self::uniform(low, high) }
    }

    /// The natural logarithm of the size is normal about that of `median`, with the deviation `sigma`.
    pub fn log_normal(low: f64, high: f64, median: f64, sigma: f64) -> Self {
        Self { sigma: Some(sigma), median: Some(median), ..Self::uniform(low, high) }
    }

    pub(super) fn validate(&self) -> Result<()> {
        let [low, high] = self.range;
        check_range("range", low, 1e-6, 1e6)?;
        check_range("range", high, low, 1e6)?;
        check_range("exponent", self.exponent.unwrap_or(0.0), -10.0, 10.0)?;
        check_range("sigma", self.sigma.unwrap_or(0.0), 0.0, 100.0)?;
        check_range("median", self.median.unwrap_or(low), low, high)?;
        match (self.sigma, self.exponent, self.median) {
            (Some(_), Some(_), _) => {
                Err(Error::invalid("exponent", "give either exponent or sigma, not both"))
            }
            (None, _, Some(_)) => Err(Error::invalid("median", "it goes with sigma; give that")),
            _ => Ok(()),
        }
    }

    pub(super) fn draw(&self, draws: &mut Draws) -> f64 {
        let [low, high] = self.range;
        let power = 1.0 - self.exponent.unwrap_or(0.0);
        let size = match self.sigma {
            Some(sigma) => {
                let median = self.median.unwrap_or_else(|| (low * high).sqrt());
                // The ends in deviations. Within the tails, rejection keeps one draw in four or more.
                let [from, to] = self
                    .range
                    .map(|end| ((end / median).libm_ln() / sigma.max(1e-9)).clamp(-TAIL, TAIL));
                loop {
                    let deviation = from + (to - from) * draws.unit();
                    if draws.unit() < (-0.5 * deviation * deviation).libm_exp() {
                        break median * (sigma * deviation).libm_exp();
                    }
                }
            }
            None if power.abs() < 1e-6 => low * (high / low).libm_powf(draws.unit()),
            None => {
                let span = (high / low).libm_powf(power) - 1.0;
                low * (1.0 + span * draws.unit()).libm_powf(power.recip())
            }
        };
        size.clamp(low, high)
    }
}
