//! The schedule as one buffer of words.

use bytemuck::{Pod, Zeroable, cast_slice};

use super::shader::WORKGROUP;
use super::sweeps::effort_word;
use crate::articulation::Trees;
use crate::bodies::Division;
use crate::error::{Error, Result};
use crate::islands::{Effort, Family, Group, Schedule};
use crate::joints::{Constraint, Joints};
use crate::mechanism::Mechanisms;
use crate::settings::Settings;
use crate::stats::AdapterInfo;
use crate::tuning::{IMPACT_SWEEPS, SMALL_ISLAND};

/// Mesa before 23 silently ends a thread's loops after 65,535 iterations in all.
const LOOP_LIMIT: u64 = 65_000;
/// A packed group ends a dispatch once it may have used this much of that.
pub(super) const LOOP_BUDGET: u32 = 40_000;
pub(crate) const GROUP_WORDS: u32 = size_of::<PackedGroup>() as u32 / 4;
/// The most loop iterations that a round of contacts takes in an impact pass. A round is as many
/// rows of one colour as a workgroup has threads.
pub(crate) const IMPACT_ROUND_COST: u32 = 4 + 2 * 4 + IMPACT_SWEEPS;

/// What a workgroup reads to find its group. The ranges are of words.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PackedGroup {
    bodies: [u32; 2],
    /// Of contacts, constraints and couplings.
    colours: [[u32; 2]; 3],
    effort: u32,
    substep_cost: u32,
    pass_cost: u32,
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
    /// For each group that is not packed, the ranges of its colours of contacts.
    pub colours: Vec<u32>,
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
    /// The most that any of them could need.
    pub dispatches: u32,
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
        self.colours.clear();
        for group in schedule.groups.iter().filter(|group| !group.effort.packed) {
            let [first, _] = self.list_colours(schedule, group, Family::Contacts);
            self.colours.push(first);
        }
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

    /// Appends the range of entries of each colour. Returns the range of words that those take.
    fn list_colours(&mut self, schedule: &Schedule, group: &Group, family: Family) -> [u32; 2] {
        let (first, colours) = (self.words.len() as u32, schedule.colours_of(group.part(family)));
        self.words
            .extend(colours.iter().flat_map(|it| [it.start, it.end]).map(|at| self.rows + at));
        [first, self.words.len() as u32]
    }

    fn list_packed(
        &mut self,
        schedule: &Schedule,
        settings: &Settings,
        (kind, division): (usize, Division),
    ) -> PackedList {
        const FAMILIES: [Family; 3] = [Family::Contacts, Family::Constraints, Family::Couplings];
        let (mut dispatches, [fixed, costs @ ..]) = (1, substep_costs(settings));
        self.headers.clear();
        for group in &schedule.groups {
            let Effort { substeps, impact_passes, packed, .. } = group.effort;
            if !packed || (kind, division) != (kind_of(&group.effort), group.effort.division) {
                continue;
            }
            let rounds = FAMILIES.map(|family| {
                let colours = schedule.colours_of(group.part(family)).iter();
                colours.map(|colour| (colour.len() as u32).div_ceil(WORKGROUP)).sum::<u32>().max(1)
            });
            let header = PackedGroup {
                bodies: [group.bodies.start, group.bodies.end],
                colours: FAMILIES.map(|family| self.list_colours(schedule, group, family)),
                effort: effort_word(&group.effort),
                substep_cost: fixed + (0..3).map(|at| rounds[at] * costs[at]).sum::<u32>(),
                pass_cost: rounds[0] * IMPACT_ROUND_COST,
            };
            let each = u64::from(header.substep_cost + impact_passes * header.pass_cost);
            dispatches = dispatches.max((each * u64::from(substeps)).div_ceil(LOOP_BUDGET.into()));
            self.headers.push(header);
        }
        let first = append(&mut self.words, cast_slice(&self.headers));
        let (count, dispatches) = (self.headers.len() as u32, dispatches as u32);
        PackedList { kind, division, first, count, dispatches }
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

/// Upper bounds on one thread's loop iterations in a substep of wgsl/solve_islands.wgsl: those of the
/// body phases, and those for each round of contacts, of constraints and of couplings.
pub(crate) fn substep_costs(settings: &Settings) -> [u32; 4] {
    let (sweeps, points, joint_rows) =
        (settings.iterations + 2, 4, Constraint::MOST_JOINT_ROWS as u32 + 1);
    let bodies = (sweeps + 2) * (1 + 2 * SMALL_ISLAND / WORKGROUP);
    [bodies, sweeps * (2 + points), sweeps * (2 + 4 * joint_rows), sweeps * 2]
}

/// Refuses a tree whose thread could pass a software adapter's limit on loops in one dispatch.
pub(crate) fn check_trees(trees: &Trees, joints: &Joints, info: &AdapterInfo) -> Result<()> {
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
