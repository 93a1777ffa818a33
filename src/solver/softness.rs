//! The spring and damper of a soft row, as an implicit substep sees them. The twin of
//! wgsl/softness.wgsl.

use crate::settings::Settings;
use crate::tuning::{CONTACT_FREQUENCY, JACOBI_MARGIN, RECOVERY_STEPS};

#[derive(Clone, Copy, Debug)]
pub(super) struct Softness {
    /// The speed that a metre of overlap asks for.
    pub rate: f32,
    /// The give of the row, as a share of the bodies' own response at that point.
    pub compliance: f32,
}

impl Softness {
    /// Between two solved bodies, and against an anchored one.
    ///
    /// The spring stiffens with the substep rate, but the time in which an overlap recovers stays
    /// the same. Otherwise a squeezed stack would be launched when its island takes more substeps.
    pub fn both(settings: &Settings, h: f32) -> [Self; 2] {
        [1.0, 2.0].map(|factor| {
            let frequency = factor * Self::frequency(settings);
            let rate = factor / (RECOVERY_STEPS * settings.dt as f32);
            Self { rate, compliance: rate * h / (frequency * frequency) }
        })
    }

    /// In radians per substep.
    pub fn frequency(settings: &Settings) -> f32 {
        CONTACT_FREQUENCY * settings.stiffness
    }

    /// How much of the response that splitting adds to a Jacobi row counts towards its give.
    ///
    /// In the slow modes of a stack, which sweeps barely correct, warm-started forces stay stable
    /// only while sweeps × step > frequency², where the step is the true response over the split
    /// one. So a row whose bodies are split many ways must be softer.
    pub fn split_give(settings: &Settings) -> f32 {
        let sweeps = settings.iterations + u32::from(settings.unbiased_sweep);
        CONTACT_FREQUENCY.powi(2) / (JACOBI_MARGIN * sweeps as f32)
    }
}
