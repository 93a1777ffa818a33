//! Encodes commands, and hands them to the device.

use bytemuck::bytes_of;

use super::Resident;
use super::commands::{Command, Length};
use crate::error::Result;
use crate::solver::DISPATCH_STRIDE;
use crate::solver::shader::{Dispatch, GROUPS_PER_LINE, WORKGROUP};

/// Commands that were encoded ahead of their time, with all that they were made from.
pub(super) struct Encoded {
    list: Vec<Command>,
    parameters: usize,
    program: u64,
    /// `None` until the same commands have been submitted twice.
    buffer: Option<wgpu::CommandBuffer>,
    is_repeated: bool,
}

impl Resident {
    /// Runs `kernel` once, with a thread for each of `count` items.
    pub(super) fn run(&mut self, kernel: &'static str, count: usize, option: u32) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        self.commands.clear();
        self.commands.push_counted(
            kernel,
            Dispatch { count: count as u32, option, ..Dispatch::new(&self.settings) },
        );
        self.submit()
    }

    /// Submits the commands, after the plan and the parameters that the device lacks.
    pub(super) fn submit(&mut self) -> Result<()> {
        self.send_parameters()?;
        let buffer = self.encode();
        self.hand_over(buffer)
    }

    /// Submits the commands of a division, which may have been encoded already.
    pub(super) fn submit_division(&mut self) -> Result<()> {
        self.send_parameters()?;
        let (list, parameters, program) =
            (&self.commands.list, self.commands.parameters.len(), self.program.version);
        let is_same =
            |it: &Encoded| (&it.list, it.parameters, it.program) == (list, parameters, program);
        let ready = match self.encoded.as_mut().filter(|it| is_same(it)) {
            Some(encoded) => {
                encoded.is_repeated = true;
                encoded.buffer.take()
            }
            None => {
                let list = list.clone();
                self.encoded =
                    Some(Encoded { list, parameters, program, buffer: None, is_repeated: false });
                None
            }
        };
        let buffer = ready.unwrap_or_else(|| self.encode());
        self.hand_over(buffer)
    }

    /// Encodes the next division while the device runs the last, if it is likely to be the same.
    pub(super) fn encode_ahead(&mut self) {
        let is_due =
            |it: &Encoded| it.is_repeated && it.buffer.is_none() && it.list == self.commands.list;
        if self.timer.is_none() && self.encoded.as_ref().is_some_and(is_due) {
            let buffer = Some(self.encode());
            self.encoded = self.encoded.take().map(|it| Encoded { buffer, ..it });
        }
    }

    fn send_parameters(&mut self) -> Result<()> {
        let Self { gpu, tables, commands, .. } = self;
        let (sent, count) = (commands.sent, commands.parameters.len());
        tables.parameters.grow(gpu, count.next_power_of_two().max(256), sent)?;
        for (index, dispatch) in commands.parameters.iter().enumerate().skip(sent) {
            let offset = (index * DISPATCH_STRIDE) as u64;
            gpu.queue.write_buffer(tables.parameters.buffer(), offset, bytes_of(dispatch));
        }
        gpu.queue.write_buffer(&tables.plan, 0, bytes_of(&self.plan));
        commands.sent = count;
        self.program.refresh(&self.settings, self.switches, tables);
        Ok(())
    }

    fn encode(&mut self) -> wgpu::CommandBuffer {
        let Self { gpu, tables, program, commands, timer, .. } = self;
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
                    Length::Parameters => (commands.parameters.len() as u32).div_ceil(WORKGROUP),
                    Length::Listed(list) => {
                        pass.dispatch_workgroups_indirect(&tables.lists, 16 * u64::from(list));
                        continue;
                    }
                };
                let lines = groups.div_ceil(GROUPS_PER_LINE);
                pass.dispatch_workgroups(groups.min(GROUPS_PER_LINE), lines, 1);
            }
        }
        encoder.finish()
    }

    fn hand_over(&self, buffer: wgpu::CommandBuffer) -> Result<()> {
        self.gpu.queue.submit_finished(buffer);
        self.gpu.queue.count_dispatches(self.commands.list.len());
        self.gpu.check()
    }
}
