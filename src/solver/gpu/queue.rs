//! The only way to a device's queue, so that all that a world sends and reads is counted.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use bytemuck::{Pod, bytes_of};

use crate::stats::GpuStats;

/// The work that has gone through some queues. A world has one for all its devices. It is shared,
/// since a pose is fetched by whichever thread first looks at it.
#[derive(Default)]
pub(crate) struct Traffic {
    dispatches: AtomicU32,
    waits: AtomicU32,
    upload_bytes: AtomicU64,
    readback_bytes: AtomicU64,
}

impl Traffic {
    /// Returns the counts, and starts them again from 0.
    pub fn take(&self) -> GpuStats {
        GpuStats {
            dispatches: self.dispatches.swap(0, Relaxed),
            waits: self.waits.swap(0, Relaxed),
            upload_bytes: self.upload_bytes.swap(0, Relaxed),
            readback_bytes: self.readback_bytes.swap(0, Relaxed),
            ..GpuStats::default()
        }
    }
}

/// A wgpu queue that counts its [`Traffic`]. Its clones share the counts.
#[derive(Clone)]
pub(crate) struct Queue {
    raw: wgpu::Queue,
    traffic: Arc<Traffic>,
}

impl Queue {
    pub fn new(raw: wgpu::Queue) -> Self {
        Self { raw, traffic: Arc::default() }
    }

    /// Adds all later work to `traffic`.
    pub fn count_in(&mut self, traffic: &Arc<Traffic>) {
        self.traffic = Arc::clone(traffic);
    }

    /// The bytes written since the counts were last taken.
    pub fn upload_bytes(&self) -> u64 {
        self.traffic.upload_bytes.load(Relaxed)
    }

    /// Writes to a buffer ahead of the next submission.
    pub fn write_buffer(&self, buffer: &wgpu::Buffer, offset: u64, bytes: &[u8]) {
        self.traffic.upload_bytes.fetch_add(bytes.len() as u64, Relaxed);
        self.raw.write_buffer(buffer, offset, bytes);
    }

    /// Writes `count` items to the start of a buffer, straight through staging memory.
    pub fn write_items<T: Pod>(
        &self,
        buffer: &wgpu::Buffer,
        count: usize,
        items: impl Iterator<Item = T>,
    ) {
        let Some(size) = wgpu::BufferSize::new((count * size_of::<T>()) as u64) else { return };
        // A failure here has been reported to the device's handler, and ends the step.
        let Some(mut view) = self.raw.write_buffer_with(buffer, 0, size) else { return };
        self.traffic.upload_bytes.fetch_add(size.get(), Relaxed);
        for (index, item) in items.enumerate() {
            view.slice(index * size_of::<T>()..(index + 1) * size_of::<T>())
                .copy_from_slice(bytes_of(&item));
        }
    }

    /// Gives `None` if the device takes no more work.
    pub fn submit(&self, encoder: wgpu::CommandEncoder) -> Option<wgpu::SubmissionIndex> {
        self.submit_finished(encoder.finish())
    }

    /// Submits commands that were encoded earlier. Gives `None` if the device takes no more work.
    pub fn submit_finished(&self, commands: wgpu::CommandBuffer) -> Option<wgpu::SubmissionIndex> {
        self.raw.submit([commands])
    }

    /// Counts dispatches that were recorded for this queue.
    pub fn count_dispatches(&self, count: usize) {
        self.traffic.dispatches.fetch_add(count as u32, Relaxed);
    }

    /// Counts a wait for so many bytes. Only a [`Reading`](super::Reading) waits or reads.
    pub(super) fn count_reading(&self, bytes: u64) {
        self.traffic.waits.fetch_add(1, Relaxed);
        self.traffic.readback_bytes.fetch_add(bytes, Relaxed);
    }

    /// The nanoseconds in one tick of a timestamp.
    pub fn timestamp_period(&self) -> f32 {
        self.raw.get_timestamp_period()
    }
}
