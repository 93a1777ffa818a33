//! The spring and damper of a soft row, as an implicit substep sees them. The twin of
//! wgsl/softness.wgsl.

use crate::settings::Settings;
use crate::tuning::{
    CONTACT_FREQUENCY, DIVISION_FALL, FEWEST_SUBSTEPS, JACOBI_MARGIN, RECOVERY_STEPS,
};

#[derive(Clone, Copy, Debug)]
pub(super) struct Softness {
    /// The speed that a metre of overlap asks for.
    pub rate: f32,
    /// The compliance of the row, as a share of the bodies' own response at that point.
    pub compliance: f32,
}

/// The time that stands for a step to a row of this `width`, whose substeps are `h` long.
///
/// It is the step itself, or for a small body the longest division that its size allows. So a grain
/// recovers, and stops bouncing, as a boulder does on its own scale of time.
pub(super) fn beat(settings: &Settings, width: f32, h: f32) -> f32 {
    let gravity = glam::Vec3::from(settings.gravity).length();
    (DIVISION_FALL * width / gravity)
        .sqrt()
        .max(FEWEST_SUBSTEPS as f32 * h)
        .min(settings.longest_beat())
}

impl Softness {
    /// Against an anchored body, a contact is this many times as quick.
    pub const ANCHORED: f32 = 2.0;

    /// The softness of a contact whose frequency is `factor` times the usual one.
    ///
    /// The spring stiffens with the substep rate, but the time in which an overlap recovers stays
    /// the same. Otherwise a squeezed stack would be launched when its island takes more substeps.
    pub fn new(settings: &Settings, factor: f32, width: f32, h: f32) -> Self {
        let frequency = factor * settings.frequency();
        let rate = factor / (RECOVERY_STEPS * beat(settings, width, h));
        Self { rate, compliance: rate * h / (frequency * frequency) }
    }

    /// How much of the response that splitting adds to a Jacobi row counts towards its compliance.
    ///
    /// In the slow modes of a stack, which sweeps barely correct, warm-started forces stay stable
    /// only while sweeps × step > frequency², where the step is the true response over the split
    /// one. So a row whose bodies are split many ways must be softer.
    pub fn split_compliance(settings: &Settings) -> f32 {
        let sweeps = settings.iterations + u32::from(settings.unbiased_sweep);
        CONTACT_FREQUENCY.powi(2) / (JACOBI_MARGIN * sweeps as f32)
    }
}
