//! The phases of a large group as dispatches, for `gpu` and `gpu-resident` alike.

use super::shader::{Dispatch, Kernel, mechanism_number, phase_number};
use crate::islands::{Effort, Family};
use crate::settings::Settings;
use crate::solver::phases::{BodyPhase, MechanismPhase, Phase, RowPhase, TreePhase, phases};
use crate::stats::SweepResidual;

/// An effort word has the substeps in its low bits, then 8 bits of impact passes, and then flags.
pub(super) const EFFORT_PASSES_SHIFT: u32 = 15;
pub(super) const EFFORT_STOPS_BLOWS: u32 = 1 << 23;
pub(super) const EFFORT_JOINTED: u32 = 1 << 24;
/// The island has taken all its substeps.
pub(super) const EFFORT_SPENT: u32 = 1 << 25;

/// A colour with more rows has a dispatch of its own. Two turns of one workgroup take about as long
/// as a dispatch does to start.
pub(crate) const MOST_MERGED_ROWS: u32 = 128;
/// As `Dispatch::spacing`, it leaves each thread one row.
pub(crate) const ONE_ROW_EACH: u32 = 1 << 30;

/// The effort as wgsl/effort.wgsl reads it.
pub(super) fn effort_word(effort: &Effort) -> u32 {
    effort.substeps
        | effort.impact_passes << EFFORT_PASSES_SHIFT
        | (EFFORT_STOPS_BLOWS * u32::from(effort.stops_blows))
        | (EFFORT_JOINTED * u32::from(effort.jointed))
}

/// What knows where a group's items are listed. Each method dispatches a kernel over one kind of them.
pub(crate) trait Sweeps {
    /// Whether some islands of the group may take fewer substeps than others.
    const IS_MIXED: bool;

    fn bodies(&mut self, kernel: Kernel, with: Dispatch);
    fn colours(&mut self, family: Family, kernel: Kernel, with: Dispatch);
    /// Also adds up the rows' pushes, or with `counts_strikes` their strikes.
    fn jacobi(&mut self, family: Family, kernel: Kernel, with: Dispatch, counts_strikes: bool);
    fn mechanisms(&mut self, kernel: Kernel, with: Dispatch);
    fn trees(&mut self, kernel: Kernel, with: Dispatch);
    /// Called when a sweep has just ended.
    fn swept(&mut self, _sweep: SweepResidual) {}
}

/// Writes out one division of a group whose islands take up to this `effort`.
pub(crate) fn record<S: Sweeps>(
    group: &mut S,
    effort: Effort,
    base: Dispatch,
    settings: &Settings,
) {
    let mut substep = 0;
    for phase in phases(effort, settings) {
        match phase {
            Phase::Bodies(phase) => {
                // Later substeps are alike unless some island ends, and so can share their parameters.
                let substep = if S::IS_MIXED { substep } else { substep.min(1) };
                let (kernel, substep) = match phase {
                    BodyPhase::Begin => (Kernel::Begin, 0),
                    BodyPhase::Bank(_) => (Kernel::Bank, substep),
                    BodyPhase::Accelerate(_) => (Kernel::Accelerate, substep),
                    BodyPhase::Advance => (Kernel::Advance, 0),
                    BodyPhase::Finish => (Kernel::Finish, 0),
                };
                group.bodies(kernel, Dispatch { substep, ..base });
            }
            Phase::Rows(phase) => row_phase(group, phase, base),
            Phase::Mechanisms(phase) => mechanism_phase(group, phase, base),
            Phase::Impacts => (0..effort.impact_passes).for_each(|pass| {
                let substep = if S::IS_MIXED { pass } else { 0 };
                impact_pass(group, effort.mechanical, Dispatch { substep, ..base });
            }),
            Phase::Swept(sweep) => group.swept(sweep),
        }
        if let Some(phase) = phase.of_trees() {
            tree_phase(group, phase, base, substep, settings);
            substep += u32::from(phase == TreePhase::Close);
        }
    }
}

fn row_phase(group: &mut impl Sweeps, phase: RowPhase, base: Dispatch) {
    let with = Dispatch { option: u32::from(phase == RowPhase::Biased { cold: true }), ..base };
    let substep = if let RowPhase::Linearise { substep } = phase { substep } else { 0 };
    let with_phase = Dispatch { substep, phase: phase_number(phase), ..with };
    for family in Family::ALL.into_iter().filter(|&family| phase.concerns(family)) {
        let ([jacobi, coloured], with) = match (family, phase) {
            (Family::Constraints, RowPhase::Biased { .. }) => {
                ([Kernel::ConstraintsBiased; 2], with)
            }
            (Family::Constraints, RowPhase::Closing) => ([Kernel::ConstraintsClosing; 2], with),
            (Family::Constraints, _) => ([Kernel::ConstraintsLinearise; 2], with_phase),
            (Family::Couplings, _) => ([Kernel::SweepCouplings; 2], with_phase),
            (_, RowPhase::Biased { .. }) => ([Kernel::JacobiBiased, Kernel::ColourBiased], with),
            (_, RowPhase::Closing) => ([Kernel::JacobiClosing, Kernel::ColourClosing], with),
            _ => ([Kernel::JacobiWarmStart, Kernel::ColourWarmStart], with),
        };
        group.jacobi(family, jacobi, Dispatch { jacobi: 1, ..with }, false);
        group.colours(family, coloured, with);
    }
}

fn impact_pass(group: &mut impl Sweeps, is_mechanical: bool, base: Dispatch) {
    for counts_strikes in [true, false] {
        let with = Dispatch { option: counts_strikes.into(), ..base };
        group.jacobi(Family::Contacts, Kernel::JacobiImpacts, with, counts_strikes);
    }
    if !is_mechanical {
        return group.colours(Family::Contacts, Kernel::ColourImpacts, base);
    }
    for (option, answer) in [(1, MechanismPhase::Probe), (0, MechanismPhase::Recoil)] {
        group.colours(Family::Contacts, Kernel::ColourBlows, Dispatch { option, ..base });
        mechanism_phase(group, answer, base);
    }
}

fn mechanism_phase(group: &mut impl Sweeps, phase: MechanismPhase, base: Dispatch) {
    let mut with = Dispatch { phase: mechanism_number(phase), ..base };
    if let MechanismPhase::Stand { substep } | MechanismPhase::Start { substep, .. } = phase {
        with.substep = substep;
        group.mechanisms(Kernel::MechanismsStand, with);
    }
    group.mechanisms(Kernel::MechanismsSolve, with);
}

fn tree_phase(
    group: &mut impl Sweeps,
    phase: TreePhase,
    base: Dispatch,
    substep: u32,
    settings: &Settings,
) {
    let timed = Dispatch { substep, ..base };
    let after = |rows| Dispatch { phase: phase_number(rows), ..base };
    match phase {
        TreePhase::Bodies(BodyPhase::Begin) => group.trees(Kernel::TreesBegin, base),
        TreePhase::Bodies(BodyPhase::Bank(_)) => group.trees(Kernel::TreesBank, timed),
        TreePhase::Bodies(BodyPhase::Accelerate(_)) => {
            group.trees(Kernel::TreesAccelerate, timed);
            group.trees(Kernel::TreesSweep, after(RowPhase::Linearise { substep: 0 }));
        }
        TreePhase::Sweep => {
            group.trees(Kernel::TreesSweep, after(RowPhase::Biased { cold: false }));
        }
        TreePhase::Bodies(BodyPhase::Advance) => group.trees(Kernel::TreesAdvance, timed),
        TreePhase::Close => {
            if settings.unbiased_sweep {
                group.trees(Kernel::TreesSweep, after(RowPhase::Closing));
            }
            group.trees(Kernel::TreesClose, timed);
        }
        TreePhase::Bodies(BodyPhase::Finish) => group.trees(Kernel::TreesFinish, base),
    }
}

/// The kernel and the parameters of each of the `count` dispatches that packed groups of this kind take.
pub(crate) fn packed(
    kind: usize,
    count: u32,
    base: Dispatch,
) -> impl Iterator<Item = (Kernel, Dispatch)> {
    (0..count).map(move |index| {
        let (option, phase) = (u32::from(index > 0), u32::from(index + 1 == count));
        (Kernel::PACKED[kind], Dispatch { option, phase, ..base })
    })
}
