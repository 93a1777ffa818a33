//! How a step is divided in time, and where each body stands in it.
//!
//! A step is cut into [`TICKS`]. A body of level L has its contacts found 2^L times in a step, at
//! the multiples of its stride, so the divisions of all levels end together.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::settings::Settings;
use crate::tuning::{DIVISION_FALL, FEWEST_SUBSTEPS, MOST_SUBSTEPS};

/// The level at which even the fewest substeps per division add up to the most that a step may take.
pub(crate) const FINEST_LEVEL: u8 = (MOST_SUBSTEPS / FEWEST_SUBSTEPS).ilog2() as u8;
pub(crate) const TICKS: u16 = 1 << FINEST_LEVEL;

/// The part of a step that an island takes at one go, in ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Division {
    pub start: u16,
    pub end: u16,
}

impl Default for Division {
    fn default() -> Self {
        Self::WHOLE
    }
}

impl Division {
    pub const WHOLE: Self = Self { start: 0, end: TICKS };

    /// The division of this level that starts at `start`.
    pub fn at(start: u16, level: u8) -> Self {
        Self { start, end: (start + 1).next_multiple_of(TICKS >> level) }
    }

    /// Its share of the step.
    pub fn share(self) -> f32 {
        f32::from(self.end - self.start) / f32::from(TICKS)
    }

    /// Its length, in a step of `dt` seconds.
    pub fn seconds(self, dt: f64) -> f64 {
        dt * f64::from(self.share())
    }

    /// The weight that a mean over the earlier divisions keeps in the mean up to this one's end.
    pub fn carried(self) -> f32 {
        f32::from(self.start) / f32::from(self.end)
    }

    pub fn is_last(self) -> bool {
        self.end == TICKS
    }
}

/// What a body's island reads to divide the step, and what it leaves behind in doing so.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Pace {
    /// Its bounds and rows allow for one stride of this level.
    pub level: u8,
    /// The finest level that its rows' approach has asked for since its island last chose one.
    pub hurried: u8,
    /// The substeps per step that the last survey of its stack asked for.
    pub least: u16,
    /// Divisions until its stack is surveyed again, plus one. 0 until the first survey.
    pub survey_in: u16,
    /// The division that it is in.
    pub division: Division,
    /// The substeps and the divisions that it has taken so far in this step.
    pub substeps: u16,
    pub divisions: u16,
}

/// How far ahead bounds and rows must look.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Horizon {
    /// In seconds.
    pub dt: f32,
    /// The most distance that gravity adds to a body's travel in that time.
    pub fall: f32,
    pub gravity: Vec3,
}

impl Horizon {
    /// A whole step.
    pub fn of_step(settings: &Settings) -> Self {
        Self { dt: settings.dt as f32, fall: settings.fall(), gravity: settings.gravity.into() }
    }

    /// This share of it.
    #[inline]
    pub fn scaled(self, share: f32) -> Self {
        Self { dt: self.dt * share, fall: self.fall * (share * share), ..self }
    }

    /// One stride of this level, if it is a whole step.
    #[inline]
    pub fn at(self, level: u8) -> Self {
        self.scaled(stride(level))
    }

    /// The coarsest level at which a body of this width falls by little of it in a stride. It may
    /// be past the finest that there is.
    #[inline]
    pub fn level_for(self, width: f32) -> u8 {
        let excess = self.fall / (DIVISION_FALL * width);
        if excess <= 1.0 { 0 } else { level_of(excess.sqrt()) }
    }
}

/// The share of a step that one stride of this level is.
#[inline]
pub(crate) fn stride(level: u8) -> f32 {
    f32::from_bits((127 - u32::from(level)) << 23)
}

/// The coarsest level that has at least this many divisions.
pub(crate) fn level_of(divisions: f32) -> u8 {
    (divisions.ceil().min(1e9) as u32).next_power_of_two().ilog2() as u8
}

impl Settings {
    /// The finest level that these settings allow.
    pub(crate) fn finest_level(&self) -> u8 {
        match self.substeps {
            Some(_) => 0,
            None => (self.most_substeps() / FEWEST_SUBSTEPS).max(1).ilog2() as u8,
        }
    }

    /// The most substeps that an island may take in a step.
    pub(crate) fn most_substeps(&self) -> u32 {
        self.substeps.or(self.max_substeps).unwrap_or(MOST_SUBSTEPS)
    }
}
