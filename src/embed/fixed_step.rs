//! Turns frames of any length into steps of one length.

use std::time::Duration;

use crate::error::{Result, check_range};

/// Counts the steps that real time has made due, and how far it is into the next.
#[derive(Clone, Debug)]
pub struct FixedStep {
    step: Duration,
    max_steps: u32,
    /// Less than one step.
    owed: Duration,
}

impl FixedStep {
    /// A clock for steps of `dt` seconds, at most `max_steps` of them to a frame.
    pub fn new(dt: f64, max_steps: u32) -> Result<Self> {
        check_range("dt", dt, 1e-7, 10.0)?;
        check_range("max_steps", max_steps, 1, u32::MAX)?;
        Ok(Self { step: Duration::from_secs_f64(dt), max_steps, owed: Duration::ZERO })
    }

    /// Adds a frame's time, and returns the steps to take. Steps past the cap are dropped, so a
    /// world that cannot keep up runs slowly and does not fall ever further behind.
    pub fn advance(&mut self, elapsed: Duration) -> u32 {
        let (owed, step) = (self.owed.as_nanos() + elapsed.as_nanos(), self.step.as_nanos());
        self.owed = Duration::from_nanos((owed % step) as u64);
        (owed / step).min(self.max_steps.into()) as u32
    }

    /// Where to draw, from 0 at the previous poses to 1 at the latest.
    pub fn blend(&self) -> f32 {
        self.owed.div_duration_f32(self.step)
    }
}
