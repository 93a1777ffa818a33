//! How hard an island is worked, from the error that it measured.
//!
//! A soft contact sinks by load / (mass · ω²), and ω follows the substep rate. So doubling an
//! island's substeps quarters its overlaps.

use glam::Vec3;

use crate::bodies::{State, Vitals};
use crate::collision::Row;
use crate::settings::Settings;
use crate::tuning::{
    CALM_MARGIN, CALM_STEPS, EASY_MASS_RATIO, FEWEST_SUBSTEPS, IMPACT_PASSES_PER_STEP,
    LARGE_ISLAND_IMPACT_PASSES, MENDING, MOST_SUBSTEPS, REST_FALL_TIME, REST_SPEED, SMALL_ISLAND,
    SMALL_ISLAND_IMPACT_PASSES, TOLERANCE,
};

/// Beyond this, a workgroup's substep could outlast the loop limit of some drivers.
const MOST_PACKED_ITERATIONS: u32 = 8;

/// Islands with equal effort can be solved together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Effort {
    pub substeps: u32,
    /// The most passes per substep that carry impacts. 0 where nothing bounces.
    pub impact_passes: u32,
    /// Whether one workgroup, or one thread, takes the island through the whole step.
    pub packed: bool,
    /// Whether it has joints or force elements.
    pub jointed: bool,
}

/// What an island's effort is chosen from. None of it depends on other islands.
pub(super) struct Needs {
    pub bodies: u32,
    pub wanted: u32,
    pub bouncing: bool,
    pub packable: bool,
    pub jointed: bool,
}

impl Effort {
    /// Whether any row looks at the poses within the step.
    pub fn needs_poses(&self) -> bool {
        self.jointed || self.impact_passes > 0
    }

    pub(super) fn new(needs: &Needs, settings: &Settings) -> Self {
        let small = needs.bodies <= SMALL_ISLAND;
        let cap = substep_cap(needs.bodies, settings);
        let packed = small && needs.packable && settings.iterations <= MOST_PACKED_ITERATIONS;
        let impact_passes = match (needs.bouncing, small) {
            (false, _) => 0,
            (true, true) if packed => SMALL_ISLAND_IMPACT_PASSES,
            // Unpacked passes cannot stop early on a GPU, so they are counted out by size.
            (true, true) => (2 * needs.bodies.next_power_of_two())
                .clamp(LARGE_ISLAND_IMPACT_PASSES, SMALL_ISLAND_IMPACT_PASSES),
            (true, false) => LARGE_ISLAND_IMPACT_PASSES,
        };
        let substeps =
            settings.substeps.unwrap_or_else(|| needs.wanted.clamp(FEWEST_SUBSTEPS, cap));
        let budget = if packed { u32::MAX } else { (IMPACT_PASSES_PER_STEP / substeps).max(2) };
        Self { substeps, impact_passes: impact_passes.min(budget), packed, jointed: needs.jointed }
    }
}

/// The most substeps that an island of this size takes.
pub(crate) fn substep_cap(bodies: u32, settings: &Settings) -> u32 {
    let by_size = MOST_SUBSTEPS * SMALL_ISLAND / bodies.next_power_of_two();
    let chosen = if settings.tolerance.is_some() { MOST_SUBSTEPS } else { by_size };
    settings.substeps.unwrap_or(chosen.clamp(FEWEST_SUBSTEPS, MOST_SUBSTEPS))
}

pub(super) fn tolerance(settings: &Settings) -> f32 {
    settings.tolerance.unwrap_or(TOLERANCE)
}

/// The substeps that should bring `error`, measured at `taken` substeps, within `tolerance`.
pub(crate) fn substeps_needed(taken: u32, error: f32, tolerance: f32) -> u32 {
    taken * ((error / tolerance).sqrt().ceil().min(1024.0) as u32).next_power_of_two()
}

/// Asks for more substeps ahead of time if a new row has a heavy body pressing on a light one.
/// Waiting for the overlap would cost a step, in which the light body can be squeezed out.
pub(crate) fn brace(row: &Row, states: &mut [State], settings: &Settings) {
    let [a, b] = [row.body_a, row.body_b].map(|slot| &states[slot as usize].dynamics);
    let (heavy, light, towards_light) =
        if a.inverse_mass < b.inverse_mass { (a, b, row.normal) } else { (b, a, -row.normal) };
    let ratio = light.inverse_mass / heavy.inverse_mass;
    let presses =
        (heavy.linear + Vec3::from(settings.gravity) * settings.dt as f32).dot(towards_light) > 0.0;
    if !row.has(Row::ONE_WAY) && ratio > EASY_MASS_RATIO && presses {
        let wanted = substeps_needed(FEWEST_SUBSTEPS, ratio, EASY_MASS_RATIO).min(MOST_SUBSTEPS);
        let vitals = &mut states[row.body_b as usize].vitals;
        (vitals.wanted, vitals.calm) = (vitals.wanted.max(wanted as u16), 0);
    }
}

/// Updates a body's vitals after a step of `taken` substeps, in which it moved by `travel` and
/// was left overlapping by `error` widths.
#[inline]
pub(crate) fn take_vitals(
    state: &mut State,
    taken: u32,
    travel: Vec3,
    error: f32,
    settings: &Settings,
) {
    let tolerance = tolerance(settings);
    let before = state.vitals;
    let calm = if CALM_MARGIN * error < tolerance && u32::from(before.taken) == taken {
        before.calm.saturating_add(1)
    } else {
        0
    };
    let wanted = if error > tolerance && error > MENDING * before.error {
        substeps_needed(taken, error, tolerance).min(MOST_SUBSTEPS)
    } else if calm >= CALM_STEPS {
        taken / 2
    } else {
        taken
    };

    // Travel counts as well as velocity, since an overlap is pushed apart without any.
    let speed = state.dynamics.linear.length().max(travel.length() / settings.dt as f32)
        + state.dynamics.angular.length() * state.radius;
    let gravity = Vec3::from(settings.gravity).length();
    let slow =
        speed < REST_SPEED * state.width && (gravity == 0.0 || speed < REST_FALL_TIME * gravity);
    let rest = if slow { before.rest.saturating_add(1) } else { 0 };
    state.vitals = Vitals { error, rest, calm, taken: taken as u16, wanted: wanted as u16 };
}
