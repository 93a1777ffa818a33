//! Fills the application's buffers on the device, with no pose passing through the host.
//!
//! Only [`Resident::show_in`] writes to them, so they change when they do on any other backend.
//! A step keeps the poses that it replaces in a table of its own.

use super::Resident;
use super::header::LOAD_WORDS;
use crate::error::Result;
use crate::sharing::Buffers;
use crate::sharing::Pose;

#[derive(Default)]
pub(super) struct Showing {
    /// Whether steps keep the poses that they replace.
    pub keeps_previous: bool,
    /// The slots for which the last step kept one.
    pub kept_slots: u32,
    /// The slots that the buffers show, while no step or edit has outdated them.
    pub shown_slots: Option<u32>,
}

impl Resident {
    /// Whether the device has taken a step since it was given the world, and so is ahead of the host.
    pub fn has_stepped(&self) -> bool {
        self.status.steps > 0
    }

    /// Says whether the coming steps are to keep previous poses, and makes room for those.
    pub(super) fn keep_previous(&mut self, is_wanted: bool) -> Result<()> {
        let table = &mut self.tables.previous_poses;
        // A world with more slots than fit is refused when it asks for its buffers.
        let most = table.most(&self.gpu);
        self.showing.keeps_previous = is_wanted && self.plan.slots as usize <= most;
        if !self.showing.keeps_previous {
            return Ok(());
        }
        table.grow(&self.gpu, self.tables.room.bodies.min(most), self.showing.kept_slots as usize)
    }

    /// Brings the poses, previous poses and velocities in `buffers` up to date. It does not wait.
    pub fn show_in(&mut self, buffers: &Buffers) -> Result<()> {
        let shown =
            [&buffers.poses, &buffers.previous_poses, &buffers.velocities].map(Clone::clone);
        let is_new = self.tables.shown.replace(shown.clone()) != Some(shown);
        if !is_new && self.showing.shown_slots == Some(buffers.slots) {
            return Ok(());
        }
        let watch = self.gpu.watch();
        let ran = self.run("show_bodies", buffers.slots as usize, self.showing.kept_slots);
        watch.end(ran).inspect(|()| self.showing.shown_slots = Some(buffers.slots))
    }

    /// Writes the load of each of so many `slots` to `buffer`. It does not wait.
    pub fn show_loads(&mut self, buffer: &wgpu::Buffer, slots: usize) -> Result<()> {
        let most = self.gpu.room("bodies", slots, 4 * LOAD_WORDS as u64)? as usize;
        let (watch, pairs) = (self.gpu.watch(), self.status.pair_count as usize);
        self.tables.shown_loads = Some(buffer.clone());
        let room = LOAD_WORDS * self.tables.room.bodies.clamp(slots, most);
        let kernels = [("scale_loads", pairs), ("sum_loads", pairs), ("show_loads", slots)];
        let grown = self.tables.load_sums.grow(&self.gpu, room, 0);
        watch.end(grown.and_then(|()| {
            kernels.into_iter().try_for_each(|(kernel, count)| self.run(kernel, count, 0))
        }))
    }

    /// Waits for the poses from before the last step, and gives them with their slots. Bodies that
    /// have since been added or placed are left out.
    pub fn fetch_previous(&self) -> Result<impl Iterator<Item = (u32, Pose)>> {
        let count = self.showing.kept_slots as usize;
        let poses: Vec<Pose> = self.tables.previous_poses.read_first(&self.gpu, count)?;
        Ok((0..).zip(poses).filter(|(slot, _)| !self.edits.jumped.contains(*slot)))
    }
}
