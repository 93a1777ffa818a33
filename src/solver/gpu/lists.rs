//! The schedule as one buffer of words.

use bytemuck::{Pod, Zeroable, cast_slice};

use super::shader::WORKGROUP;
use crate::islands::{Group, Schedule};
use crate::settings::Settings;
use crate::tuning::{IMPACT_SWEEPS, SMALL_ISLAND};

/// Mesa before 23 silently ends a thread's loops after 65,535 iterations in all.
const LOOP_BUDGET: u32 = 40_000;

/// What a workgroup reads to find its group. The ranges are of words.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PackedGroup {
    bodies: [u32; 2],
    colours: [u32; 2],
    substeps: u32,
    impact_passes: u32,
}

/// The bodies start at word 0; the fields say where the other lists do.
#[derive(Default)]
pub(super) struct Lists {
    pub words: Vec<u32>,
    pub rows: u32,
    pub jacobi_rows: u32,
    pub sums: u32,
    pub watched: u32,
    pub packed_groups: u32,
    pub packed_count: u32,
    /// The most substeps of any packed group.
    pub packed_substeps: u32,
    /// How many of those fit in one dispatch.
    pub substeps_per_dispatch: u32,
}

impl Lists {
    pub fn rebuild(&mut self, schedule: &Schedule, settings: &Settings) {
        self.words.clone_from(&schedule.bodies);
        self.rows = self.append(&schedule.rows);
        self.jacobi_rows = self.append(cast_slice(&schedule.jacobi.rows));
        self.sums = self.append(cast_slice(&schedule.jacobi.sums));
        self.watched = self.append(&schedule.watched);
        let colours = self.words.len() as u32;
        self.words.extend(
            schedule.colours.iter().flat_map(|rows| [self.rows + rows.start, self.rows + rows.end]),
        );

        (self.packed_groups, self.packed_count) = (self.words.len() as u32, 0);
        (self.packed_substeps, self.substeps_per_dispatch) = (0, LOOP_BUDGET);
        for group in schedule.groups.iter().filter(|group| group.effort.packed) {
            self.append(cast_slice(&[PackedGroup {
                bodies: [group.bodies.start, group.bodies.end],
                colours: [group.colours.start, group.colours.end]
                    .map(|colour| colours + 2 * colour),
                substeps: group.effort.substeps,
                impact_passes: group.effort.impact_passes,
            }]));
            self.packed_count += 1;
            self.packed_substeps = self.packed_substeps.max(group.effort.substeps);
            let fit = LOOP_BUDGET / iterations_per_substep(group, schedule, settings);
            if fit < group.effort.substeps {
                self.substeps_per_dispatch = self.substeps_per_dispatch.min(fit.max(1));
            }
        }
    }

    fn append(&mut self, words: &[u32]) -> u32 {
        self.words.extend_from_slice(words);
        (self.words.len() - words.len()) as u32
    }
}

/// An upper bound on one thread's loop iterations in a substep of wgsl/solve_islands.wgsl.
fn iterations_per_substep(group: &Group, schedule: &Schedule, settings: &Settings) -> u32 {
    // A loop of n rounds is entered n + 1 times.
    let (points, bounce) = (5, IMPACT_SWEEPS + 1);
    let pass = |per_row: u32| {
        let colours = schedule.colours_of(group).iter();
        2 + colours
            .map(|rows| 2 + (rows.len() as u32).div_ceil(WORKGROUP) * (1 + per_row))
            .sum::<u32>()
    };
    let body_phases = 3 * (1 + SMALL_ISLAND / WORKGROUP);
    body_phases
        + (settings.iterations + 1) * pass(points)
        + group.effort.impact_passes * pass(points + bounce)
}
