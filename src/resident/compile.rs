//! Compiles kernels ahead of the step that would otherwise wait for them.

use super::Resident;
use super::commands::{Commands, Length};
use super::records::Plan;
use crate::error::Result;
use crate::solver::shader::{Dispatch, Kernel, Needs};

impl Resident {
    /// The kernels that the world which was last uploaded starts with, or with `needs.all` may come to use.
    pub fn kernels(&self, needs: Needs, has_fields: bool) -> Vec<&'static str> {
        let general = u32::from(needs.all || self.switches.kinds.pieces);
        let (rounds, undos) = (needs.all.into(), needs.all.into());
        let plan = Plan { general, rounds, undos, substeps: 0, packed: [0; 4], ..self.plan };
        let errands = super::commands::Errands { takes_edits: true, has_fields, ..self.errands() };
        let mut commands = Commands::default();
        commands.push_step(&plan, errands, &self.settings);
        let solving = Kernel::solving(needs).map(Kernel::entry_point);
        let rare = ["take_tallies", "take_survey", "stir_bodies", "list_nearby"]
            .into_iter()
            .filter(|_| needs.all);
        let mut names: Vec<_> =
            commands.list.iter().map(|it| it.kernel).chain(solving).chain(rare).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Waits until the kernel is compiled. Some drivers leave that to its first dispatch, so it has an empty one.
    pub fn compile(&mut self, kernel: &'static str) -> Result<()> {
        let watch = self.gpu.watch();
        self.commands.clear();
        self.commands.push(kernel, Length::Fixed(0), Dispatch::new(&self.settings));
        let timer = self.timer.take();
        let submitted = self.submit();
        self.timer = timer;
        watch.end(submitted.and_then(|()| self.gpu.wait_until_idle()))
    }
}
