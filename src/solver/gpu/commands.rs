//! A step as a list of dispatches.

use std::collections::HashMap;
use std::ops::Range;

use bytemuck::{Zeroable, bytes_of, cast};

use super::buffers::DISPATCH_STRIDE;
use super::lists::Lists;
use super::shader::{Dispatch, Kernel, WORKGROUP};
use crate::islands::{Group, JacobiRow, Schedule, Sum};
use crate::settings::Settings;
use crate::slots::indices;
use crate::solver::Softness;
use crate::solver::phases::{BodyPhase, Phase, RowPhase, phases};
use crate::stats::SweepResidual;

/// In the order of `Lists::packed`.
const PACKED_KERNELS: [Kernel; 2] = [Kernel::SolveIslands, Kernel::SolveBouncingIslands];

#[derive(Clone, Copy)]
pub(super) struct Command {
    pub kernel: Kernel,
    /// The byte at which its parameters start.
    pub offset: u32,
    pub workgroups: u32,
}

/// The end of a sweep, at which a traced step stops to measure.
pub(super) struct Stop {
    /// The commands before it.
    pub commands: usize,
    pub group: Group,
    pub sweep: SweepResidual,
}

#[derive(Default)]
pub(super) struct Commands {
    pub list: Vec<Command>,
    pub stops: Vec<Stop>,
    /// The contents of the uniform buffer. Substeps repeat, so equal parameters are stored once.
    pub parameters: Vec<u8>,
    offsets: HashMap<[u32; size_of::<Dispatch>() / 4], u32>,
}

/// The changed bodies and rows that a step starts by taking in.
pub(super) struct Updates {
    pub bodies: usize,
    pub rows: usize,
}

impl Commands {
    pub fn rebuild(
        &mut self,
        schedule: &Schedule,
        lists: &Lists,
        updates: &Updates,
        settings: &Settings,
    ) {
        self.list.clear();
        self.stops.clear();
        self.parameters.clear();
        self.offsets.clear();
        let base = Dispatch {
            gravity: settings.gravity.into(),
            dt: settings.dt as f32,
            frequency: Softness::frequency(settings),
            iterations: settings.iterations,
            split_give: Softness::split_give(settings),
            ..Zeroable::zeroed()
        };
        // Their counts change with every step, so they have a fixed place and move nothing else.
        for (kernel, count) in
            [(Kernel::UpdateBodies, updates.bodies), (Kernel::UpdateRows, updates.rows)]
        {
            let offset = self.store(&Dispatch { count: count as u32, ..base });
            let workgroups = (count as u32).div_ceil(WORKGROUP);
            self.list.extend((count > 0).then_some(Command { kernel, offset, workgroups }));
        }
        for (kernel, list) in PACKED_KERNELS.into_iter().zip(lists.packed) {
            for first_substep in (0..list.substeps).step_by(list.substeps_per_dispatch as usize) {
                let (first, count, end_substep) =
                    (list.first, list.count, first_substep + list.substeps_per_dispatch);
                self.push(kernel, Dispatch { first, count, first_substep, end_substep, ..base });
            }
        }
        for group in schedule.groups.iter().filter(|group| !group.effort.packed) {
            let base = Dispatch { substeps: group.effort.substeps, ..base };
            GroupCommands { commands: self, group, schedule, lists, base }.add(settings);
        }
        self.push(
            Kernel::SightRows,
            Dispatch { first: lists.watched, count: schedule.watched.len() as u32, ..base },
        );
    }

    fn store(&mut self, dispatch: &Dispatch) -> u32 {
        let offset = self.parameters.len();
        self.parameters.extend_from_slice(bytes_of(dispatch));
        self.parameters.resize(offset + DISPATCH_STRIDE, 0);
        offset as u32
    }

    fn push(&mut self, kernel: Kernel, dispatch: Dispatch) {
        if dispatch.count == 0 {
            return;
        }
        let known = self.offsets.get(&cast::<_, [u32; _]>(dispatch)).copied();
        let offset = known.unwrap_or_else(|| self.store(&dispatch));
        self.offsets.insert(cast(dispatch), offset);
        let per_workgroup = if PACKED_KERNELS.contains(&kernel) { 1 } else { WORKGROUP };
        self.list.push(Command {
            kernel,
            offset,
            workgroups: dispatch.count.div_ceil(per_workgroup),
        });
    }
}

/// Writes out the phases of a group that is too large for a workgroup.
struct GroupCommands<'a> {
    commands: &'a mut Commands,
    group: &'a Group,
    schedule: &'a Schedule,
    lists: &'a Lists,
    base: Dispatch,
}

impl GroupCommands<'_> {
    fn add(&mut self, settings: &Settings) {
        let group = self.group;
        for phase in phases(group.effort, settings) {
            match phase {
                Phase::Bodies(phase) => {
                    let (kernel, option) = match phase {
                        BodyPhase::Begin => (Kernel::Begin, 0),
                        BodyPhase::Bank(source) => (Kernel::Bank, source as u32),
                        BodyPhase::Accelerate(source) => (Kernel::Accelerate, source as u32),
                        BodyPhase::Advance => (Kernel::Advance, 0),
                        BodyPhase::Finish => (Kernel::Finish, 0),
                    };
                    self.over::<u32>(kernel, 0, &group.bodies, option);
                }
                Phase::Rows(RowPhase::WarmStart) => {
                    self.rows(Kernel::JacobiWarmStart, Kernel::ColourWarmStart, 0)
                }
                Phase::Rows(RowPhase::Biased { cold }) => {
                    self.rows(Kernel::JacobiBiased, Kernel::ColourBiased, cold.into())
                }
                Phase::Rows(RowPhase::Closing) => {
                    self.rows(Kernel::JacobiClosing, Kernel::ColourClosing, 0)
                }
                Phase::Impacts => {
                    for _ in 0..group.effort.impact_passes {
                        self.jacobi(Kernel::JacobiImpacts, 1, 1);
                        self.rows(Kernel::JacobiImpacts, Kernel::ColourImpacts, 0);
                    }
                }
                Phase::Swept(sweep) if !group.rows.is_empty() => {
                    let commands = self.commands.list.len();
                    self.commands.stops.push(Stop { commands, group: group.clone(), sweep });
                }
                Phase::Swept(_) => {}
            }
        }
    }

    fn rows(&mut self, jacobi: Kernel, coloured: Kernel, option: u32) {
        self.jacobi(jacobi, option, 0);
        for colour in self.schedule.colours_of(self.group) {
            self.over::<u32>(coloured, self.lists.rows, colour, option);
        }
    }

    fn jacobi(&mut self, kernel: Kernel, option: u32, sum_option: u32) {
        self.over::<JacobiRow>(kernel, self.lists.jacobi_rows, &self.group.jacobi_rows, option);
        for level in &self.schedule.jacobi.levels[indices(&self.group.sum_levels)] {
            self.over::<Sum>(Kernel::SumPushes, self.lists.sums, level, sum_option);
        }
    }

    /// Dispatches `kernel` over `items` of the list of `T` that starts at word `list`.
    fn over<T>(&mut self, kernel: Kernel, list: u32, items: &Range<u32>, option: u32) {
        let first = list + items.start * (size_of::<T>() / 4) as u32;
        self.commands
            .push(kernel, Dispatch { first, count: items.len() as u32, option, ..self.base });
    }
}
