//! What the device has seen for the host's events. It comes back with the status, in the same wait.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable, pod_collect_to_vec, pod_read_unaligned};

use super::Resident;
use super::header::{ESCAPED, JOINT_OVERLOADED, MET, Status};
use crate::error::Result;
use crate::sharing::ImpactRecord;
use crate::solver::Reading;

/// So many notices come back with the status even if the last wait brought none.
const FEWEST_EXPECTED: usize = 64;
const IMPACT_BYTES: usize = size_of::<ImpactRecord>();

/// `post` in wgsl/resident/notices.wgsl writes these.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Notice {
    /// A pair; or a body that has left the bounds, and `NONE`.
    pub bodies: [u32; 2],
    /// That at which the pair met.
    pub speed: f32,
    /// The low 16 bits of its step, the low 14 of its division, and 2 for its kind.
    stamp: u32,
}

impl Notice {
    pub fn is_meeting(&self) -> bool {
        self.stamp & 3 == MET
    }

    pub fn is_escape(&self) -> bool {
        self.stamp & 3 == ESCAPED
    }

    pub fn shares_division_with(&self, other: &Self) -> bool {
        self.stamp >> 2 == other.stamp >> 2
    }
}

impl Resident {
    /// Whether a step may have something to tell the host.
    pub(super) fn has_notices(&self) -> bool {
        !self.watched.is_empty() || !self.sensors.is_empty() || self.settings.bounds.is_some()
    }

    /// Whether the last step may have loaded a joint past what it bears.
    pub fn may_have_broken_joints(&self) -> bool {
        self.status.attention & JOINT_OVERLOADED != 0
    }

    /// Sends for the status, and for as many impacts and notices as are likely.
    pub(super) fn request_status(&mut self) -> Result<Reading> {
        let impacts = self.expected_impacts();
        let Self { gpu, tables, status, .. } = self;
        let notices = (2 * status.notices as usize).max(FEWEST_EXPECTED).min(tables.room.notices);
        let parts = [
            (&tables.words, 0, size_of::<Status>()),
            (&tables.impact_records, impacts.start * IMPACT_BYTES, impacts.len() * IMPACT_BYTES),
            (&tables.notices, 0, notices * size_of::<Notice>()),
        ];
        let size = parts.iter().map(|part| part.2 as u64).sum();
        if self.readback.size() < size {
            self.readback = gpu.allocate("status", size, self.readback.usage());
        }
        let (mut encoder, mut end) = (gpu.encoder(), 0);
        for (table, start, length) in parts.into_iter().filter(|part| part.2 > 0) {
            let (start, length) = (start as u64, length as u64);
            encoder.copy_buffer_to_buffer(table.buffer(), start, &self.readback, end, length);
            end += length;
        }
        Reading::after(encoder, gpu, &self.readback, size)
    }

    /// Waits for the status, and takes all the device's notices and the impacts for events.
    pub(super) fn await_status(&mut self, reading: Reading) -> Result<Status> {
        let impact_bytes = self.expected_impacts().len() * IMPACT_BYTES;
        let (status, impacts, mut notices): (Status, _, Vec<Notice>) =
            reading.wait(&self.gpu, |bytes| {
                let (head, rest) = bytes.split_at(size_of::<Status>());
                let (impacts, tail) = rest.split_at(impact_bytes);
                (pod_read_unaligned(head), pod_collect_to_vec(impacts), pod_collect_to_vec(tail))
            })?;
        self.receive_impacts(&status, impacts)?;
        notices.truncate(status.notices as usize);
        let rest = [notices.len()..status.notices as usize; 1];
        self.tables.notices.read(&self.gpu, rest, |_, notice| notices.push(*notice))?;
        if status.notices > 0 {
            self.set_words(offset_of!(Status, notices), &[0]);
        }
        self.notices.append(&mut notices);
        Ok(status)
    }

    /// The notices of each of the last `steps` that were taken, in the order of their divisions.
    pub fn take_notices(&mut self, steps: u32) -> Vec<Vec<Notice>> {
        let (mut by_step, first) =
            (vec![Vec::new(); steps as usize], self.status.steps.wrapping_sub(steps));
        for notice in self.notices.drain(..) {
            // A body escapes once its step has been counted.
            let step =
                (notice.stamp >> 16).wrapping_sub(first + u32::from(notice.is_escape())) as u16;
            by_step.get_mut(usize::from(step)).into_iter().for_each(|it| it.push(notice));
        }
        by_step
    }
}
