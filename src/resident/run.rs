//! Queues steps, waits for them, and runs again what had to halt.

use std::mem::offset_of;

use bytemuck::{Zeroable, bytes_of, pod_read_unaligned};

use super::Resident;
use super::commands::{Errands, Length};
use super::header::{Halt, MOST_PAIRS_OF_A_BODY, Status};
use super::tables::Room;
use crate::bodies::{Bodies, Division, TICKS};
use crate::error::{Error, Result};
use crate::islands::{Effort, crushing_load, is_closing, judge};
use crate::slots::NONE;
use crate::solver::shader::{Dispatch, GROUPS_PER_LINE, WORKGROUP};
use crate::solver::{DISPATCH_STRIDE, Reading};
use crate::stats::{GpuStats, StepStats};
use crate::tuning::MOST_SUBSTEPS;

/// The most divisions in one queue, which bounds the commands that are held at once.
const LONGEST_QUEUE: u32 = 64;

/// Why a step could not be taken. The device then holds the poses from before it, and nothing else
/// that can be trusted.
pub(crate) enum Failure {
    Error(Error),
    /// Some body would have become infinite, and this is one that did.
    NotFinite(u32),
    /// The body, and what is wrong with it.
    Body(u32, Halt),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Failure {
    /// `step` is the number of the one that failed.
    pub fn explain(self, bodies: &Bodies, step: u64) -> Error {
        let near = |slot: u32| bodies.states[slot as usize].position.as_vec3();
        match self {
            Self::Error(error) => error,
            Self::NotFinite(slot) => Error::NonFinite { body: bodies.handle(slot), step },
            Self::Body(slot, Halt::Crushed) => crushing_load(bodies.handle(slot)),
            Self::Body(slot, Halt::TooFar) => {
                Resident::too_far(bodies.handle(slot), Some(bodies.handle(slot)))
            }
            Self::Body(slot, Halt::TooDense) => {
                let what = format!(
                    "room for as many bodies as are in reach of each other near {}, where one has some {MOST_PAIRS_OF_A_BODY} neighbours or more",
                    near(slot)
                );
                Resident::lacks(what, None)
            }
            Self::Body(slot, _) => {
                let what = format!(
                    "time in one thread for all the triangles or parts that {} meets near {}",
                    bodies.handle(slot),
                    near(slot)
                );
                Resident::lacks(what, Some(bodies.handle(slot)))
            }
        }
    }
}

impl Resident {
    /// Queues `count` steps, and does not wait. With `keeps_previous`, each keeps the poses that it
    /// replaces, for the application's buffers.
    pub fn launch(&mut self, count: u32, keeps_previous: bool) -> Result<()> {
        let watch = self.gpu.watch();
        (self.owed, self.constraints_fetched) = (count, false);
        self.plan.last_step = self.status.steps.wrapping_add(count);
        let queued = self.keep_previous(keeps_previous).and_then(|()| self.queue(LONGEST_QUEUE));
        watch.end(queued)
    }

    /// Whether steps were launched that have not landed.
    pub fn is_underway(&self) -> bool {
        self.underway.is_some()
    }

    pub fn is_ready(&self) -> bool {
        self.underway.as_ref().is_none_or(|reading| reading.is_ready(&self.gpu))
    }

    /// Waits until the queued steps are taken. Returns how many were, and what stopped the others.
    pub fn land(&mut self, bodies: &Bodies) -> (u32, Result<(), Failure>) {
        let (watch, asked) = (self.gpu.watch(), self.owed);
        let landed = self.see_through(bodies);
        if landed.is_err() && self.status.tick > 0 {
            // If the device is lost, the failure says so already.
            _ = self.run("undo_step", self.plan.slots as usize, 0);
        }
        (asked - self.owed, watch.end(Ok(())).map_err(Failure::from).and(landed))
    }

    fn see_through(&mut self, bodies: &Bodies) -> Result<(), Failure> {
        while let Some(reading) = self.underway.take() {
            let status: Status = reading.wait(&self.gpu, pod_read_unaligned)?;
            let taken = status.steps.wrapping_sub(self.status.steps);
            let divisions = status.rounds_taken.wrapping_sub(self.status.rounds_taken);
            (self.status, self.owed) = (status, self.owed - taken);
            if taken > 0 {
                self.edits = Default::default();
                let kept_slots = if self.showing.keeps_previous { self.plan.slots } else { 0 };
                (self.showing.kept_slots, self.showing.shown_slots) = (kept_slots, None);
            }
            let fatal = [Halt::Crushed, Halt::TooDense, Halt::TooIntricate, Halt::TooFar];
            if let Some(halt) = fatal.into_iter().find(|&halt| halt as u32 == status.halt) {
                return Err(Failure::Body(status.culprit, halt));
            } else if status.halt == Halt::NotFinite as u32 {
                return Err(Failure::NotFinite(status.culprit));
            } else if status.halt == Halt::Running as u32 {
                self.plan.relax(&status, divisions);
                if self.owed > 0 && !self.watched.is_empty() {
                    self.fetch_notices()?;
                }
            } else {
                if status.halt == Halt::Unsurveyed as u32 {
                    self.survey(bodies)?;
                }
                let needed = self.plan.amend(&status);
                self.make_room(needed)?;
                self.set_words(offset_of!(Status, halt), &[Halt::Running as u32, NONE]);
            }
            if self.owed > 0 {
                // Where divisions halt often, a long queue would mostly be dispatched empty.
                self.queue((4 * divisions.max(1)).min(LONGEST_QUEUE))?;
            }
        }
        Ok(())
    }

    pub(super) fn make_room(&mut self, mut needed: Room) -> Result<()> {
        let Self { gpu, tables, settings, plan, .. } = self;
        let bodies = plan.slots as usize;
        needed.schedule = needed.schedule.max(2 * bodies);
        if !self.watched.is_empty() || settings.bounds.is_some() {
            // The rows that growth may add are counted by the second call.
            tables.make_room(gpu, needed, bodies, settings.memory_limit_mb)?;
            needed.notices = tables.room.rows + bodies;
        }
        tables.make_room(gpu, needed, bodies, settings.memory_limit_mb)?;
        tables.room.lay_out(plan);
        Ok(())
    }

    /// Writes to the header, from the byte `offset`.
    pub(super) fn set_words(&self, offset: usize, words: &[u32]) {
        let bytes = bytemuck::cast_slice(words);
        self.gpu.queue.write_buffer(self.tables.words.buffer(), offset as u64, bytes);
    }

    /// Queues up to `most` divisions: as many as the steps that are owed have at the present level.
    /// The device leaves out any that are too many. Watched contacts are fetched after each.
    fn queue(&mut self, most: u32) -> Result<()> {
        let ticks = u64::from(self.owed) * u64::from(TICKS) - u64::from(self.status.tick);
        let most = if self.watched.is_empty() { most } else { 1 };
        let count = ticks.div_ceil(u64::from(TICKS) >> self.status.level).min(most.into());
        let errands = Errands {
            takes_edits: self.edits.is_sent,
            watches: !self.watched.is_empty(),
            keeps_previous: self.showing.keeps_previous,
            most_pairs: self.tables.most_pairs(&self.gpu, self.settings.memory_limit_mb) as u32,
        };
        self.commands.clear();
        self.commands.push_step(&self.plan, errands, &self.settings);
        for _ in 0..count {
            self.submit()?;
        }
        let (mut encoder, size) = (self.gpu.encoder(), self.readback.size());
        encoder.copy_buffer_to_buffer(self.tables.words.buffer(), 0, &self.readback, 0, size);
        self.underway = Some(Reading::after(encoder, &self.gpu, &self.readback, size)?);
        Ok(())
    }

    /// Runs `kernel` once, with a thread for each of `count` items.
    pub(super) fn run(&mut self, kernel: &'static str, count: usize, option: u32) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        self.commands.clear();
        self.commands
            .push_counted(kernel, Dispatch { count: count as u32, option, ..Zeroable::zeroed() });
        self.submit()
    }

    /// Submits the commands, after the plan and the parameters that the device lacks.
    pub(super) fn submit(&mut self) -> Result<()> {
        let Self { gpu, tables, program, commands, timer, .. } = self;
        let (sent, count) = (commands.sent, commands.parameters.len());
        tables.parameters.grow(gpu, count.next_power_of_two().max(256), sent)?;
        for (index, dispatch) in commands.parameters.iter().enumerate().skip(sent) {
            let offset = (index * DISPATCH_STRIDE) as u64;
            gpu.queue.write_buffer(tables.parameters.buffer(), offset, bytes_of(dispatch));
        }
        gpu.queue.write_buffer(&tables.plan, 0, bytes_of(&self.plan));
        commands.sent = count;
        program.refresh(gpu, &self.settings, self.switches, tables)?;

        let (mut encoder, timed) = (gpu.encoder(), timer.is_some());
        for run in commands.list.chunk_by(|a, b| !timed || a.kernel == b.kernel) {
            let timestamp_writes = timer.as_mut().map(|timer| timer.time_pass(gpu, run[0].kernel));
            let mut pass = encoder
                .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
            for command in run {
                let kernel = program.kernel(&gpu.device, command.kernel);
                let offset = [command.parameters * DISPATCH_STRIDE as u32];
                pass.set_pipeline(&kernel.pipeline);
                pass.set_bind_group(0, &kernel.group, &offset[..kernel.takes_parameters.into()]);
                let groups = match command.length {
                    Length::Fixed(groups) => groups,
                    Length::Parameters => (count as u32).div_ceil(WORKGROUP),
                    Length::Listed(list) => {
                        pass.dispatch_workgroups_indirect(&tables.lists, 16 * u64::from(list));
                        continue;
                    }
                };
                let lines = groups.div_ceil(GROUPS_PER_LINE);
                pass.dispatch_workgroups(groups.min(GROUPS_PER_LINE), lines, 1);
            }
        }
        gpu.queue.submit(encoder);
        gpu.queue.count_dispatches(commands.list.len());
        gpu.check()
    }

    /// Fills in what the last step measured, with the device's memory and the kernels' times.
    pub fn take_stats(&mut self, stats: &mut StepStats) -> Result<()> {
        let Status { error, overlap, joint_gap, substeps, awake, division, jammed, .. } =
            self.status;
        let effort =
            Effort { substeps, division: Division::at(0, division as u8), ..Effort::default() };
        let is_closing = is_closing(error, std::mem::replace(&mut self.last_error, error));
        let useful = if jammed != 0 && !is_closing { effort.rate() as u32 } else { MOST_SUBSTEPS };
        (stats.max_overlap, stats.max_joint_gap) = (overlap, joint_gap);
        // Sleep keeps overlaps as they were, so it does not end their report.
        if awake > 0 {
            stats.over_tolerance = judge(awake as usize, error, effort, useful, &self.settings);
        }
        let watch = self.gpu.watch();
        let kernel_times = self.timer.as_mut().map(|timer| timer.collect(&self.gpu)).transpose();
        stats.gpu = Some(GpuStats {
            memory_bytes: self.tables.bytes(),
            kernel_times: watch.end(kernel_times)?.unwrap_or_default(),
            ..GpuStats::default()
        });
        Ok(())
    }
}
