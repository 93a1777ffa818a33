//! A round of a step as a list of dispatches.

use std::collections::HashMap;
use std::ops::Range;

use bytemuck::{Zeroable, bytes_of, cast};

use super::buffers::DISPATCH_STRIDE;
use super::lists::Lists;
use super::shader::{Dispatch, Kernel, WORKGROUP};
use super::sweeps::{self, MOST_MERGED_ROWS, ONE_ROW_EACH, Sweeps, effort_word};
use crate::islands::{Family, Group, JacobiRow, Schedule, Sum};
use crate::settings::Settings;
use crate::slots::indices;
use crate::stats::SweepResidual;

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
    pub constraints: usize,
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
        let base = Dispatch::new(settings);
        // Their counts change with every step, so they have a fixed place and move nothing else.
        for (kernel, count) in [
            (Kernel::UpdateBodies, updates.bodies),
            (Kernel::UpdateRows, updates.rows),
            (Kernel::UpdateConstraints, updates.constraints),
        ] {
            let offset = self.store(&Dispatch { count: count as u32, ..base });
            let workgroups = (count as u32).div_ceil(WORKGROUP);
            self.list.extend((count > 0).then_some(Command { kernel, offset, workgroups }));
        }
        self.push(
            Kernel::PlaceConstraints,
            Dispatch { first: lists.rows, count: schedule.framed_constraints, ..base },
        );
        for list in &lists.packed {
            let (first, count) = (list.first, list.count);
            let base = Dispatch { first, count, ..Dispatch::within(list.division, settings) };
            for (kernel, with) in sweeps::packed(list.kind, list.dispatches, base) {
                self.push_workgroups(kernel, with, count);
            }
        }
        let large = schedule.groups.iter().filter(|group| !group.effort.packed);
        for (group, &colours) in large.zip(&lists.colours) {
            let base = Dispatch {
                effort: effort_word(&group.effort),
                ..Dispatch::within(group.effort.division, settings)
            };
            let mut commands = GroupCommands { commands: self, group, colours, schedule, lists };
            sweeps::record(&mut commands, group.effort, base, settings);
        }
        let (rows, constraints) =
            (schedule.watched.len() as u32, schedule.watched_constraints.len() as u32);
        self.push(Kernel::SampleRows, Dispatch { first: lists.watched, count: rows, ..base });
        self.push(
            Kernel::SampleConstraints,
            Dispatch { first: lists.watched_constraints, count: constraints, option: rows, ..base },
        );
    }

    fn store(&mut self, dispatch: &Dispatch) -> u32 {
        let offset = self.parameters.len();
        self.parameters.extend_from_slice(bytes_of(dispatch));
        self.parameters.resize(offset + DISPATCH_STRIDE, 0);
        offset as u32
    }

    /// A thread for each of `dispatch.count` items.
    fn push(&mut self, kernel: Kernel, dispatch: Dispatch) {
        self.push_workgroups(kernel, dispatch, dispatch.count.div_ceil(WORKGROUP));
    }

    fn push_workgroups(&mut self, kernel: Kernel, dispatch: Dispatch, workgroups: u32) {
        if workgroups == 0 {
            return;
        }
        let known = self.offsets.get(&cast::<_, [u32; _]>(dispatch)).copied();
        let offset = known.unwrap_or_else(|| self.store(&dispatch));
        self.offsets.insert(cast(dispatch), offset);
        self.list.push(Command { kernel, offset, workgroups });
    }
}

/// Takes the phases of a group that is not packed.
struct GroupCommands<'a> {
    commands: &'a mut Commands,
    group: &'a Group,
    /// The word at which the ranges of its colours of contacts start.
    colours: u32,
    schedule: &'a Schedule,
    lists: &'a Lists,
}

impl GroupCommands<'_> {
    /// Dispatches `kernel` over `items` of the list of `T` that starts at word `list`.
    fn over<T>(&mut self, kernel: Kernel, list: u32, items: &Range<u32>, with: Dispatch) {
        let first = list + items.start * (size_of::<T>() / 4) as u32;
        self.commands.push(kernel, Dispatch { first, count: items.len() as u32, ..with });
    }
}

impl Sweeps for GroupCommands<'_> {
    const IS_MIXED: bool = false;

    fn bodies(&mut self, kernel: Kernel, with: Dispatch) {
        let is_last = kernel == Kernel::Finish;
        let bodies = if is_last { self.group.bodies.clone() } else { self.group.free_bodies() };
        self.over::<u32>(kernel, 0, &bodies, with);
    }

    fn colours(&mut self, family: Family, kernel: Kernel, with: Dispatch) {
        let colours = self.schedule.colours_of(self.group.part(family));
        if family != Family::Contacts {
            return colours
                .iter()
                .for_each(|it| self.over::<u32>(kernel, self.lists.rows, it, with));
        }
        let is_small = |colour: &Range<u32>| colour.len() as u32 <= MOST_MERGED_ROWS;
        let mut first = self.colours;
        for run in colours.chunk_by(|a, b| is_small(a) && is_small(b)) {
            let (spacing, workgroups) = match run {
                [only] => (ONE_ROW_EACH, (only.len() as u32).div_ceil(WORKGROUP)),
                _ => (WORKGROUP, 1),
            };
            let count = run.len() as u32;
            let with = Dispatch { first, count, spacing, ..with };
            self.commands.push_workgroups(kernel, with, workgroups);
            first += 2 * count;
        }
    }

    fn jacobi(&mut self, family: Family, kernel: Kernel, with: Dispatch, counts_strikes: bool) {
        let part = self.group.part(family);
        self.over::<JacobiRow>(kernel, self.lists.jacobi_rows, &part.jacobi_rows, with);
        let with = Dispatch { option: counts_strikes.into(), ..Zeroable::zeroed() };
        for level in &self.schedule.jacobi.levels[indices(&part.sum_levels)] {
            self.over::<Sum>(Kernel::SumPushes, self.lists.sums, level, with);
        }
    }

    fn mechanisms(&mut self, kernel: Kernel, with: Dispatch) {
        let (own, &Lists { mechanisms, spacing, .. }) = (&self.group.mechanisms, self.lists);
        let (first, count) = (mechanisms + own.start, own.len() as u32 * spacing);
        self.commands.push(kernel, Dispatch { first, count, spacing, ..with });
    }

    fn trees(&mut self, kernel: Kernel, with: Dispatch) {
        self.over::<[u32; 2]>(kernel, self.lists.trees, &self.group.trees, with);
    }

    fn swept(&mut self, sweep: SweepResidual) {
        if !self.group.part(Family::Contacts).rows.is_empty() {
            let commands = self.commands.list.len();
            self.commands.stops.push(Stop { commands, group: self.group.clone(), sweep });
        }
    }
}
