//! The schedule as one buffer of words.

use bytemuck::{Pod, Zeroable, cast_slice};

use super::shader::WORKGROUP;
use crate::articulation::Trees;
use crate::bodies::Division;
use crate::error::{Error, Result};
use crate::islands::{Effort, Family, Schedule};
use crate::joints::{Constraint, Joints};
use crate::mechanism::Mechanisms;
use crate::settings::Settings;
use crate::stats::AdapterInfo;
use crate::tuning::{IMPACT_SWEEPS, SMALL_ISLAND};

/// Mesa before 23 silently ends a thread's loops after 65,535 iterations in all.
const LOOP_LIMIT: u64 = 65_000;
/// What a packed group plans to use of that.
const LOOP_BUDGET: u32 = 40_000;

/// What a workgroup reads to find its group. The ranges are of words.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PackedGroup {
    bodies: [u32; 2],
    /// Of contacts, constraints and couplings.
    rounds: [[u32; 2]; 3],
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
    /// Each tree's first link, and the end of them.
    pub trees: u32,
    pub mechanisms: u32,
    /// The threads from one mechanism to the next, and the `vec4`s that all work in.
    pub spacing: u32,
    pub workings: usize,
    pub watched: u32,
    pub watched_constraints: u32,
    pub packed: Vec<PackedList>,
    headers: Vec<PackedGroup>,
}

/// Groups that one kernel solves, a workgroup each.
#[derive(Clone, Copy, Default)]
pub(super) struct PackedList {
    /// 0 for plain groups, 1 for those in which something bounces, and 2 more with joints.
    pub kind: usize,
    pub division: Division,
    pub first: u32,
    pub count: u32,
    /// The most substeps of any of them.
    pub substeps: u32,
    /// How many of those fit in one dispatch.
    pub substeps_per_dispatch: u32,
}

impl Lists {
    pub fn rebuild(
        &mut self,
        schedule: &Schedule,
        trees: &Trees,
        mechanisms: &Mechanisms,
        settings: &Settings,
    ) {
        self.words.clone_from(&schedule.bodies);
        self.rows = append(&mut self.words, &schedule.rows);
        self.jacobi_rows = append(&mut self.words, cast_slice(&schedule.jacobi.rows));
        self.sums = append(&mut self.words, cast_slice(&schedule.jacobi.sums));
        self.trees = self.words.len() as u32;
        let spans = schedule.trees.iter().map(|&tree| &trees.spans()[tree as usize]);
        self.words.extend(spans.flat_map(|span| [span.start, span.end]));
        (self.mechanisms, self.spacing) = (self.words.len() as u32, mechanisms.spacing());
        self.workings = mechanisms.write(schedule.mechanisms.iter().copied(), &mut self.words);
        self.watched = append(&mut self.words, &schedule.watched);
        self.watched_constraints = append(&mut self.words, &schedule.watched_constraints);
        self.packed.clear();
        for effort in
            schedule.groups.iter().map(|group| group.effort).filter(|effort| effort.packed)
        {
            let key = (kind_of(&effort), effort.division);
            if !self.packed.iter().any(|list| (list.kind, list.division) == key) {
                let list = self.list_packed(schedule, settings, key);
                self.packed.push(list);
            }
        }
    }

    fn list_packed(
        &mut self,
        schedule: &Schedule,
        settings: &Settings,
        (kind, division): (usize, Division),
    ) -> PackedList {
        let mut list = PackedList {
            kind,
            division,
            substeps_per_dispatch: LOOP_BUDGET,
            ..PackedList::default()
        };
        self.headers.clear();
        for group in &schedule.groups {
            let Effort { substeps, impact_passes, packed, .. } = group.effort;
            if !packed || (kind, division) != (kind_of(&group.effort), group.effort.division) {
                continue;
            }
            let rounds = [Family::Contacts, Family::Constraints, Family::Couplings].map(|family| {
                let first_round = self.words.len() as u32;
                for colour in schedule.colours_of(group.part(family)) {
                    let round = |first: u32| {
                        [first, colour.end.min(first + WORKGROUP)].map(|at| self.rows + at)
                    };
                    self.words.extend(colour.clone().step_by(WORKGROUP as usize).flat_map(round));
                }
                [first_round, self.words.len() as u32]
            });
            let bodies = [group.bodies.start, group.bodies.end];
            self.headers.push(PackedGroup { bodies, rounds, substeps, impact_passes });
            list.substeps = list.substeps.max(substeps);
            let fit = LOOP_BUDGET
                / iterations_per_substep(
                    rounds.map(|[first, end]| (end - first) / 2),
                    impact_passes,
                    settings,
                );
            if fit < substeps {
                list.substeps_per_dispatch = list.substeps_per_dispatch.min(fit.max(1));
            }
        }
        PackedList {
            first: append(&mut self.words, cast_slice(&self.headers)),
            count: self.headers.len() as u32,
            ..list
        }
    }
}

fn kind_of(effort: &Effort) -> usize {
    usize::from(effort.impact_passes > 0) + 2 * usize::from(effort.jointed)
}

/// Returns where `more` starts.
fn append(words: &mut Vec<u32>, more: &[u32]) -> u32 {
    words.extend_from_slice(more);
    (words.len() - more.len()) as u32
}

/// An upper bound on one thread's loop iterations in a substep of wgsl/solve_islands.wgsl.
fn iterations_per_substep(
    [rows, constraints, couplings]: [u32; 3],
    impact_passes: u32,
    settings: &Settings,
) -> u32 {
    let pass = |rounds: u32, per_row: u32| 2 + rounds * (1 + per_row);
    let (body_phases, points, joint_rows) =
        (3 * (1 + SMALL_ISLAND / WORKGROUP), 4, Constraint::MOST_JOINT_ROWS as u32 + 1);
    body_phases
        + (settings.iterations + 2) * (pass(rows, points) + pass(couplings, 0))
        + (settings.iterations + 2) * (pass(constraints, 4 * joint_rows) + 1)
        + impact_passes * pass(rows, 2 * points + IMPACT_SWEEPS + 1)
}

/// Refuses a tree whose thread could pass a software adapter's limit on loops in one dispatch.
pub(super) fn check_trees(trees: &Trees, joints: &Joints, info: &AdapterInfo) -> Result<()> {
    /// The loops over links in `trees_sweep` when it solves three times, and those over rules.
    const PER_LINK: u32 = 40;
    const PER_RULE: u32 = 13;
    for links in (0..trees.spans().len() as u32).map(|tree| trees.links_of(tree)) {
        let constraints = links.iter().flat_map(|link| link.constraint_slots());
        let rules: u32 = constraints
            .map(|constraint| joints.constraints[constraint as usize].joint_row_count)
            .sum();
        let loops = u64::from(PER_LINK) * links.len() as u64 + u64::from(PER_RULE * rules);
        if !info.hardware && loops > LOOP_LIMIT {
            return Err(Error::AdapterLimit {
                what: "links of this kind in one tree",
                needed: links.len() as u64,
                limit: links.len() as u64 * LOOP_LIMIT / loops,
                adapter: info.name.clone(),
            });
        }
    }
    Ok(())
}
