//! The host's guess at what a step needs, and how it learns from the device.

use bytemuck::Zeroable;
use glam::DVec3;

use super::header::{FARTHEST, Stage, Status, UNCOLOURED};
use super::records::{Plan, to_fixed};
use super::tables::Room;
use crate::settings::Settings;
use crate::slots::NONE;
use crate::tuning::{FEWEST_SUBSTEPS, REST_TIME, TOLERANCE};

/// Every sweep has a dispatch per colour, so this keeps a step under 300 of them.
const MOST_COLOURS: u32 = 20;
/// Rounds of colouring: enough for the rows that one step of a pile adds.
const USUAL_ROUNDS: u32 = 10;
const MOST_ROUNDS: u32 = 160;
/// Dispatches for colours that have emptied are dropped once in this many divisions.
const PRUNING_ROUNDS: u32 = 32;

impl Plan {
    pub fn new(settings: &Settings) -> Self {
        let substeps = settings.substeps.unwrap_or(FEWEST_SUBSTEPS);
        let mut plan = Self { rounds: USUAL_ROUNDS, substeps, two: 2, ..Zeroable::zeroed() };
        plan.follow(settings);
        plan
    }

    pub fn follow(&mut self, settings: &Settings) {
        let rest_steps = ((f64::from(REST_TIME) / settings.dt).round() as u32).max(2);
        self.rest_steps = if settings.sleep { rest_steps } else { NONE };
        self.colour_cap = settings.colours().min(MOST_COLOURS);
        self.fixed_substeps = settings.substeps.unwrap_or(0);
        self.tolerance = settings.tolerance.unwrap_or(TOLERANCE);
        self.most_substeps = settings.substeps.or(settings.max_substeps).unwrap_or(NONE);
        self.finest_level = settings.finest_level().into();
        self.fall = settings.fall();
        self.bounded = settings.bounds.is_some().into();
        let corner = |corner: [f64; 3]| {
            let far = DVec3::splat(2.0 * FARTHEST);
            let ([x, y, z], [a, b, c]) = to_fixed(DVec3::from(corner).clamp(-far, far));
            ([x, y, z, 0], [a, b, c, 0])
        };
        [(self.low_whole, self.low_fraction), (self.high_whole, self.high_fraction)] =
            settings.bounds.unwrap_or_default().map(corner);
    }

    /// Takes in why a step halted. Returns the room that it needs.
    pub fn amend(&mut self, status: &Status) -> Room {
        let mut room = Room::default();
        if status.stage == Stage::Pairing as u32 {
            room.pairs = status.found as usize;
        } else if status.stage == Stage::Measuring as u32 {
            self.general |= u32::from(status.general_queued > 0);
            room.drafts = status.drafts.max(status.general_queued) as usize;
            room.rows = (status.row_end + status.new_rows - status.free_rows) as usize;
        } else if status.stage == Stage::Colouring as u32 {
            self.rounds = (4 * self.rounds).min(MOST_ROUNDS);
        } else {
            (self.substeps, self.impact_passes) = (status.substeps, status.impact_passes);
            for (planned, needed) in self.colours.iter_mut().zip(status.colours()) {
                *planned |= needed;
            }
            (room.hubs, room.schedule) = (status.hubs as usize, status.schedule_words as usize);
            room.undos = if status.division > 0 { self.slots as usize } else { 0 };
            self.rounds = USUAL_ROUNDS;
        }
        room
    }

    /// Takes in that `taken` divisions went through.
    pub fn relax(&mut self, status: &Status, taken: u32) {
        self.rounds = (status.rounds + 2).clamp(USUAL_ROUNDS, 2 * USUAL_ROUNDS);
        if status.rounds_taken % PRUNING_ROUNDS < taken {
            self.colours = status.colours();
        }
    }

    /// A colour of the host's, if it can be kept.
    pub fn admit(&self, colour: u8) -> u32 {
        if u32::from(colour) < self.colour_cap { colour.into() } else { UNCOLOURED }
    }
}
