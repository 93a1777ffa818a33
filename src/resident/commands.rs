//! One division of a step as a list of dispatches. The device decides their lengths, and its own.

use std::collections::HashMap;

use bytemuck::cast;

use super::header::{Before, HEADER_WORDS, List, STOPS_BLOWS, UNCOLOURED};
use super::records::Plan;
use crate::islands::{Effort, Family};
use crate::settings::Settings;
use crate::solver::phases::{BodyPhase, MechanismPhase, Phase, RowPhase, phases};
use crate::solver::shader::{Dispatch, WORKGROUP, phase_number};

/// Parameters are forgotten once there are this many, in case their settings have passed.
const MOST_KEPT: usize = 4096;

#[derive(Clone, Copy)]
pub(super) enum Length {
    /// In workgroups.
    Fixed(u32),
    /// That of a list.
    Listed(u32),
    /// A thread for each set of parameters.
    Parameters,
}

#[derive(Clone, Copy)]
pub(super) struct Command {
    pub kernel: &'static str,
    /// An index into `Commands::parameters`.
    pub parameters: u32,
    pub length: Length,
}

/// What a step does beyond what every one does.
#[derive(Clone, Copy, Default)]
pub(super) struct Errands {
    pub takes_edits: bool,
    pub watches: bool,
    pub keeps_previous: bool,
    pub most_pairs: u32,
}

#[derive(Default)]
pub(super) struct Commands {
    pub list: Vec<Command>,
    /// They are kept from step to step, so that only new ones are sent.
    pub parameters: Vec<Dispatch>,
    /// How many of them the device has.
    pub sent: usize,
    places: HashMap<[u32; size_of::<Dispatch>() / 4], u32>,
}

impl Commands {
    pub fn clear(&mut self) {
        if self.parameters.len() > MOST_KEPT {
            *self = Self::default();
        }
        self.list.clear();
    }

    pub fn push(&mut self, kernel: &'static str, length: Length, dispatch: Dispatch) {
        let parameters = *self.places.entry(cast(dispatch)).or_insert_with(|| {
            self.parameters.push(dispatch);
            self.parameters.len() as u32 - 1
        });
        self.list.push(Command { kernel, parameters, length });
    }

    /// A thread for each of `dispatch.count` items.
    pub fn push_counted(&mut self, kernel: &'static str, dispatch: Dispatch) {
        self.push(kernel, Length::Fixed(dispatch.count.div_ceil(WORKGROUP)), dispatch);
    }

    pub fn push_step(&mut self, plan: &Plan, errands: Errands, settings: &Settings) {
        let mut step = Step { commands: self, plan, errands, base: Dispatch::new(settings) };
        step.find_pairs();
        step.update_rows();
        step.schedule();
        step.solve(settings);
        step.commit();
    }
}

struct Step<'a> {
    commands: &'a mut Commands,
    plan: &'a Plan,
    errands: Errands,
    base: Dispatch,
}

impl Step<'_> {
    fn control(&mut self, checkpoint: Before) {
        let dispatch = Dispatch { option: checkpoint as u32, ..self.base };
        self.commands.push("control", Length::Fixed(1), dispatch);
    }

    fn over(&mut self, list: List, kernels: &[&'static str]) {
        kernels.iter().for_each(|kernel| self.over_with(list, kernel, self.base));
    }

    fn over_if(&mut self, is_needed: bool, list: List, kernel: &'static str) {
        self.over(list, &[kernel][..usize::from(is_needed)]);
    }

    fn over_with(&mut self, list: List, kernel: &'static str, dispatch: Dispatch) {
        self.commands.push(kernel, Length::Listed(list as u32), dispatch);
    }

    fn over_constraints(&mut self, list: List, kernel: &'static str) {
        self.over_if(self.plan.constraint_slots > 0, list, kernel);
    }

    fn scan(&mut self, first: u32, count: u32) {
        let dispatch = Dispatch { first, count, ..self.base };
        self.over_with(List::Scan, "scan_sums", dispatch);
        self.over_with(List::OneGroup, "scan_partials", dispatch);
        self.over_with(List::Scan, "scan_blocks", dispatch);
    }

    fn find_pairs(&mut self) {
        self.control(Before::Refit);
        self.over_if(self.errands.takes_edits, List::Slots, "take_edits");
        self.over(List::Slots, &["refit"]);
        self.control(Before::Grid);
        self.over(List::Buckets, &["clear_grid"]);
        self.over_constraints(List::Constraints, "link_joint_trackers");
        self.over(List::Slots, &["survey_levels"]);
        self.over(List::OneGroup, &["scale_levels"]);
        self.over(List::Slots, &["count_leaves"]);
        self.scan(HEADER_WORDS as u32, self.plan.buckets + 1);
        self.over(List::Slots, &["place_leaves"]);
        let dispatch = Dispatch { option: self.errands.most_pairs, ..self.base };
        self.over_with(List::Slots, "find_pairs", dispatch);
        self.control(Before::Matching);
        self.scan(self.plan.starts, self.plan.slots + 1);
        self.over(List::Finds, &["group_pairs", "match_pairs"]);
        self.over(List::Pairs, &["drop_pairs"]);
        self.over(List::Finds, &["adopt_pairs"]);
        self.over(List::Slots, &["adopt_starts"]);
    }

    fn update_rows(&mut self) {
        self.control(Before::Triage);
        self.over(List::Pairs, &["triage"]);
        self.control(Before::Convex);
        self.over(List::Queue, &["measure_convex"]);
        self.control(Before::General);
        self.over_if(self.plan.general != 0, List::Queue, "measure_any");
        self.control(Before::Applying);
        self.over(List::Queue, &["apply_drafts"]);
    }

    fn schedule(&mut self) {
        self.control(Before::Survey);
        self.over(List::Slots, &["reset_marks"]);
        self.over(List::Rows, &["survey_rows"]);
        self.over_constraints(List::Constraints, "survey_constraints");
        self.control(Before::Rounds);
        for option in 0..self.plan.rounds {
            self.over_with(List::Queue, "colour_round", Dispatch { option, ..self.base });
        }
        self.control(Before::Voting);
        self.over(List::Slots, &["vote", "doze"]);
        self.control(Before::Counting);
        self.over_if(self.plan.fixed_substeps == 0, List::Stacks, "find_stacks");
        self.over(List::Slots, &["flag_bodies"]);
        self.scan(self.plan.starts, self.plan.slots + 1);
        self.over(List::Slots, &["list_bodies"]);
        self.over(List::Rows, &["count_rows"]);
        self.over_constraints(List::Constraints, "count_constraints");
        self.control(Before::Solving);
        self.over(List::Rows, &["list_rows"]);
        self.over_constraints(List::Constraints, "list_constraints");
        self.commands.push("fill_parameters", Length::Parameters, self.base);
    }

    fn solve(&mut self, settings: &Settings) {
        self.over_if(self.errands.watches, List::SolvedPairs, "note_approaches");
        self.over_constraints(List::AwakeConstraints, "place_constraints");
        let Plan { substeps, impact_passes, constraint_slots, .. } = *self.plan;
        let (stops_blows, impact_passes) =
            (impact_passes & STOPS_BLOWS != 0, impact_passes & !STOPS_BLOWS);
        let (jointed, mechanical) = (constraint_slots > 0, self.plan.mechanism_threads > 0);
        let effort = Effort {
            substeps,
            impact_passes,
            stops_blows,
            jointed,
            mechanical,
            ..Effort::default()
        };
        let base = Dispatch { substeps, ..self.base };
        for phase in phases(effort, settings) {
            match phase {
                Phase::Bodies(phase) => {
                    let (kernel, option) = match phase {
                        BodyPhase::Begin => ("begin", 0),
                        BodyPhase::Bank(source) => ("bank", source as u32),
                        BodyPhase::Accelerate(source) => ("accelerate", source as u32),
                        BodyPhase::Advance => ("advance_awake", 0),
                        BodyPhase::Finish => continue,
                    };
                    self.solving(List::AwakeBodies as u32, kernel, Dispatch { option, ..base });
                }
                Phase::Rows(phase) => self.row_phase(phase, base),
                Phase::Mechanisms(phase) => self.mechanism_phase(phase, base),
                Phase::Impacts => (0..impact_passes).for_each(|_| self.impact_pass(effort, base)),
                Phase::Swept(_) => {}
            }
        }
    }

    fn impact_pass(&mut self, effort: Effort, base: Dispatch) {
        let with = Dispatch { phase: effort.stops_blows.into(), ..base };
        self.jacobi(Family::Contacts, "jacobi_impacts", Dispatch { option: 1, ..with }, 1);
        if !effort.mechanical {
            return self.rows(Family::Contacts, ["jacobi_impacts", "colour_impacts"], with);
        }
        self.jacobi(Family::Contacts, "jacobi_impacts", with, 0);
        for (option, answer) in [(1, MechanismPhase::Probe), (0, MechanismPhase::Recoil)] {
            self.colours(Family::Contacts, "colour_blows", Dispatch { option, ..with });
            self.mechanism_phase(answer, base);
        }
    }

    fn mechanism_phase(&mut self, phase: MechanismPhase, base: Dispatch) {
        let (with, stands) = base.of_mechanisms(phase, self.plan.mechanism_spacing);
        for kernel in &["mechanisms_stand", "mechanisms_solve"][usize::from(!stands)..] {
            self.solving(List::Mechanisms as u32, kernel, with);
        }
    }

    /// Runs one of the solver's kernels, whose `first` and `count` the device fills in.
    fn solving(&mut self, list: u32, kernel: &'static str, dispatch: Dispatch) {
        self.commands.push(kernel, Length::Listed(list), Dispatch { list, ..dispatch });
    }

    fn row_phase(&mut self, phase: RowPhase, base: Dispatch) {
        let with = Dispatch { option: u32::from(phase == RowPhase::Biased { cold: true }), ..base };
        let first_substep = if let RowPhase::Linearise { substep } = phase { substep } else { 0 };
        let with_phase = Dispatch { first_substep, phase: phase_number(phase), ..with };
        for family in Family::ALL.into_iter().filter(|&family| phase.concerns(family)) {
            let (kernels, with) = match (family, phase) {
                (Family::Constraints, RowPhase::Biased { .. }) => (["constraints_biased"; 2], with),
                (Family::Constraints, RowPhase::Closing) => (["constraints_closing"; 2], with),
                (Family::Constraints, _) => (["constraints_linearise"; 2], with_phase),
                (Family::Couplings, _) => (["sweep_couplings"; 2], with_phase),
                (_, RowPhase::Biased { .. }) => (["jacobi_biased", "colour_biased"], with),
                (_, RowPhase::Closing) => (["jacobi_closing", "colour_closing"], with),
                _ => (["jacobi_warm_start", "colour_warm_start"], with),
            };
            self.rows(family, kernels, with);
        }
    }

    /// The list of this family's rows of this colour, if the plan has dispatches for it.
    fn list_of(&self, family: Family, colour: u32) -> Option<u32> {
        let is_planned = self.plan.colours[family as usize] >> colour & 1 != 0;
        is_planned.then_some(List::FirstRows as u32 + 32 * family as u32 + colour)
    }

    fn rows(&mut self, family: Family, [jacobi, coloured]: [&'static str; 2], with: Dispatch) {
        self.jacobi(family, jacobi, with, 0);
        self.colours(family, coloured, with);
    }

    fn colours(&mut self, family: Family, kernel: &'static str, with: Dispatch) {
        for colour in 0..UNCOLOURED {
            if let Some(list) = self.list_of(family, colour) {
                self.solving(list, kernel, with);
            }
        }
    }

    fn jacobi(&mut self, family: Family, kernel: &'static str, with: Dispatch, option: u32) {
        if let Some(list) = self.list_of(family, UNCOLOURED) {
            self.solving(list, kernel, Dispatch { jacobi: 1, ..with });
            self.solving(List::HubBodies as u32, "take_tallies", Dispatch { option, ..self.base });
        }
    }

    fn commit(&mut self) {
        self.over(List::SolvedSlots, &["judge"]);
        self.control(Before::Commit);
        self.over_if(self.errands.keeps_previous, List::Slots, "keep_previous");
        self.over_if(self.plan.undos > 0, List::Slots, "keep_for_undo");
        self.over(List::Slots, &["commit"]);
        self.over_constraints(List::AwakeConstraints, "follow_constraints");
        self.over_if(self.errands.watches, List::Pairs, "note_touches");
        self.over_if(self.plan.bounded != 0, List::Slots, "note_escapes");
    }
}
