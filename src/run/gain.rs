//! The energy that a run gains out of nothing, and the warning when that is much.

use super::report::Report;
use super::text::{counted, rounded};
use crate::scene::Simulation;

#[derive(Default)]
pub struct Gain {
    /// In joules.
    worst: f64,
    /// About the first island that gained much. A blow-up spreads, and that is where it began.
    warning: Option<String>,
}

impl Gain {
    /// Takes in the state at the start, after a step, or with `is_last` at the end.
    pub fn observe(&mut self, simulation: &mut Simulation, is_last: bool) {
        let Some(gain) = simulation.audit_energy(is_last) else { return };
        self.worst = self.worst.max(gain.joules);
        if let Some(island) = gain.island.filter(|_| self.warning.is_none()) {
            self.warning = Some(format!(
                "the island of {} ({}) had gained {} J by step {}, with nothing to drive it; the \
                 solver is unstable there, so try its default settings, or a shorter dt",
                simulation.called(island.body),
                counted(island.bodies as u64, "body", "bodies"),
                rounded(island.joules),
                simulation.world().steps(),
            ));
        }
    }

    pub fn amend(self, report: &mut Report) {
        report.quality.worst.energy_gain = self.worst;
        report.warnings.extend(self.warning);
    }
}
