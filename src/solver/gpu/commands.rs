//! A round of a step as a list of dispatches.

use std::collections::HashMap;
use std::ops::Range;

use bytemuck::{bytes_of, cast};

use super::buffers::DISPATCH_STRIDE;
use super::lists::Lists;
use super::shader::{Dispatch, Kernel, WORKGROUP, phase_number};
use crate::islands::{Family, Group, JacobiRow, Part, Schedule, Sum};
use crate::settings::Settings;
use crate::slots::indices;
use crate::solver::phases::{BodyPhase, MechanismPhase, Phase, RowPhase, TreePhase, phases};
use crate::stats::SweepResidual;

/// By `PackedList::kind`.
const PACKED_KERNELS: [Kernel; 4] = [
    Kernel::SolveIslands,
    Kernel::SolveBouncingIslands,
    Kernel::SolveJointedIslands,
    Kernel::SolveJointedBouncingIslands,
];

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
            let (kernel, base) =
                (PACKED_KERNELS[list.kind], Dispatch::within(list.division, settings));
            for first_substep in (0..list.substeps).step_by(list.substeps_per_dispatch as usize) {
                let (first, count, end_substep) =
                    (list.first, list.count, first_substep + list.substeps_per_dispatch);
                self.push(kernel, Dispatch { first, count, first_substep, end_substep, ..base });
            }
        }
        for group in schedule.groups.iter().filter(|group| !group.effort.packed) {
            let base = Dispatch {
                substeps: group.effort.substeps,
                ..Dispatch::within(group.effort.division, settings)
            };
            GroupCommands { commands: self, group, schedule, lists, base }.add(settings);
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
        let (group, mut substep) = (self.group, 0);
        for phase in phases(group.effort, settings) {
            match phase {
                Phase::Bodies(phase) => {
                    let (kernel, option) = match phase {
                        BodyPhase::Begin => (Kernel::Begin, 0),
                        BodyPhase::Bank(source) => (Kernel::Bank, source as u32),
                        BodyPhase::Accelerate(source) => (Kernel::Accelerate, source as u32),
                        BodyPhase::Advance => (Kernel::Advance, group.effort.jointed.into()),
                        BodyPhase::Finish => (Kernel::Finish, 0),
                    };
                    let is_last = phase == BodyPhase::Finish;
                    let bodies = if is_last { group.bodies.clone() } else { group.free_bodies() };
                    self.over::<u32>(kernel, 0, &bodies, Dispatch { option, ..self.base });
                }
                Phase::Rows(phase) => self.row_phase(phase),
                Phase::Mechanisms(phase) => self.mechanism_phase(phase),
                Phase::Impacts => (0..group.effort.impact_passes).for_each(|_| self.impact_pass()),
                Phase::Swept(sweep) if !group.part(Family::Contacts).rows.is_empty() => {
                    let commands = self.commands.list.len();
                    self.commands.stops.push(Stop { commands, group: group.clone(), sweep });
                }
                Phase::Swept(_) => {}
            }
            if let Some(phase) = phase.of_trees() {
                self.tree_phase(phase, Dispatch { first_substep: substep, ..self.base }, settings);
                substep += u32::from(phase == TreePhase::Close);
            }
        }
    }

    fn impact_pass(&mut self) {
        let (effort, part) = (self.group.effort, self.group.part(Family::Contacts));
        let with = Dispatch { phase: effort.stops_blows.into(), ..self.base };
        self.jacobi(Kernel::JacobiImpacts, part, Dispatch { option: 1, ..with }, 1);
        if !effort.mechanical {
            return self.rows([Kernel::JacobiImpacts, Kernel::ColourImpacts], part, with);
        }
        self.jacobi(Kernel::JacobiImpacts, part, with, 0);
        for (option, answer) in [(1, MechanismPhase::Probe), (0, MechanismPhase::Recoil)] {
            self.colours(Kernel::ColourBlows, part, Dispatch { option, ..with });
            self.mechanism_phase(answer);
        }
    }

    fn mechanism_phase(&mut self, phase: MechanismPhase) {
        let (own, Lists { mechanisms, spacing, .. }) = (&self.group.mechanisms, self.lists);
        let all = Dispatch {
            first: mechanisms + own.start,
            count: own.len() as u32 * spacing,
            ..self.base
        };
        let (with, stands) = all.of_mechanisms(phase, *spacing);
        if stands {
            self.commands.push(Kernel::MechanismsStand, with);
        }
        self.commands.push(Kernel::MechanismsSolve, with);
    }

    /// `timed` has the substep.
    fn tree_phase(&mut self, phase: TreePhase, timed: Dispatch, settings: &Settings) {
        let (base, list, trees) = (self.base, self.lists.trees, &self.group.trees);
        let mut run = |kernel, with| self.over::<[u32; 2]>(kernel, list, trees, with);
        let after = |rows| Dispatch { phase: phase_number(rows), ..base };
        match phase {
            TreePhase::Bodies(BodyPhase::Begin) => run(Kernel::TreesBegin, base),
            TreePhase::Bodies(BodyPhase::Bank(_)) => run(Kernel::TreesBank, base),
            TreePhase::Bodies(BodyPhase::Accelerate(source)) => {
                run(Kernel::TreesAccelerate, Dispatch { option: source as u32, ..timed });
                run(Kernel::TreesSweep, after(RowPhase::Linearise { substep: 0 }));
            }
            TreePhase::Sweep => run(Kernel::TreesSweep, after(RowPhase::Biased { cold: false })),
            TreePhase::Bodies(BodyPhase::Advance) => run(Kernel::TreesAdvance, timed),
            TreePhase::Close => {
                if settings.unbiased_sweep {
                    run(Kernel::TreesSweep, after(RowPhase::Closing));
                }
                run(Kernel::TreesClose, timed);
            }
            TreePhase::Bodies(BodyPhase::Finish) => run(Kernel::TreesFinish, base),
        }
    }

    fn row_phase(&mut self, phase: RowPhase) {
        let option = u32::from(phase == RowPhase::Biased { cold: true });
        let first_substep = if let RowPhase::Linearise { substep } = phase { substep } else { 0 };
        let with = Dispatch { option, ..self.base };
        let with_phase = Dispatch { first_substep, phase: phase_number(phase), ..with };
        for family in Family::ALL.into_iter().filter(|&family| phase.concerns(family)) {
            let (kernels, with) = match (family, phase) {
                (Family::Constraints, RowPhase::Biased { .. }) => {
                    ([Kernel::ConstraintsBiased; 2], with)
                }
                (Family::Constraints, RowPhase::Closing) => ([Kernel::ConstraintsClosing; 2], with),
                (Family::Constraints, _) => ([Kernel::ConstraintsLinearise; 2], with_phase),
                (Family::Couplings, _) => ([Kernel::SweepCouplings; 2], with_phase),
                (_, RowPhase::Biased { .. }) => {
                    ([Kernel::JacobiBiased, Kernel::ColourBiased], with)
                }
                (_, RowPhase::Closing) => ([Kernel::JacobiClosing, Kernel::ColourClosing], with),
                _ => ([Kernel::JacobiWarmStart, Kernel::ColourWarmStart], with),
            };
            self.rows(kernels, self.group.part(family), with);
        }
    }

    fn rows(&mut self, [jacobi, coloured]: [Kernel; 2], part: &Part, with: Dispatch) {
        self.jacobi(jacobi, part, with, 0);
        self.colours(coloured, part, with);
    }

    fn colours(&mut self, kernel: Kernel, part: &Part, with: Dispatch) {
        for colour in self.schedule.colours_of(part) {
            self.over::<u32>(kernel, self.lists.rows, colour, with);
        }
    }

    fn jacobi(&mut self, kernel: Kernel, part: &Part, with: Dispatch, sum_option: u32) {
        self.over::<JacobiRow>(
            kernel,
            self.lists.jacobi_rows,
            &part.jacobi_rows,
            Dispatch { jacobi: 1, ..with },
        );
        for level in &self.schedule.jacobi.levels[indices(&part.sum_levels)] {
            self.over::<Sum>(
                Kernel::SumPushes,
                self.lists.sums,
                level,
                Dispatch { option: sum_option, ..self.base },
            );
        }
    }

    /// Dispatches `kernel` over `items` of the list of `T` that starts at word `list`.
    fn over<T>(&mut self, kernel: Kernel, list: u32, items: &Range<u32>, with: Dispatch) {
        let first = list + items.start * (size_of::<T>() / 4) as u32;
        self.commands.push(kernel, Dispatch { first, count: items.len() as u32, ..with });
    }
}
