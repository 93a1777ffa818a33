//! Reading a buffer back, with or without waiting.

use std::sync::{Arc, OnceLock};

use super::device::Gpu;
use crate::error::Result;

/// The start of a mappable buffer, on its way to the host.
pub(crate) struct Reading {
    buffer: wgpu::Buffer,
    bytes: u64,
    submission: wgpu::SubmissionIndex,
    mapped: Arc<OnceLock<Result<(), wgpu::BufferAsyncError>>>,
}

impl Reading {
    /// Submits `encoder`, which fills the first `bytes` of `buffer`, and asks for them.
    pub fn after(
        encoder: wgpu::CommandEncoder,
        gpu: &Gpu,
        buffer: &wgpu::Buffer,
        bytes: u64,
    ) -> Result<Self> {
        let submission = gpu.queue.submit(encoder);
        let submission = submission.ok_or_else(|| gpu.fail("device lost: it took no more work"))?;
        gpu.check()?;
        let mapped = Arc::new(OnceLock::new());
        let answer = Arc::clone(&mapped);
        buffer.map_async(wgpu::MapMode::Read, ..bytes, move |result| _ = answer.set(result));
        Ok(Self { buffer: buffer.clone(), bytes, submission, mapped })
    }

    /// The callback holds the other reference, until it has run or is dropped.
    fn is_answered(&self) -> bool {
        self.mapped.get().is_some() || Arc::strong_count(&self.mapped) == 1
    }

    /// Whether [`wait`](Self::wait) would return at once, with the bytes or an error.
    pub fn is_ready(&self, gpu: &Gpu) -> bool {
        let watch = gpu.watch();
        let failed = gpu.device.poll(wgpu::PollType::Poll).is_err();
        watch.end(gpu.check()).is_err() || failed || self.is_answered()
    }

    /// Waits for the submission, but for no later one, and hands the bytes to `take`.
    pub fn wait<T>(self, gpu: &Gpu, take: impl FnOnce(&[u8]) -> T) -> Result<T> {
        gpu.queue.count_reading(self.bytes);
        // On a shared device, another thread's poll may be the one that runs the callback.
        while !self.is_answered() {
            let submission_index = Some(self.submission.clone());
            let polled = gpu.device.poll(wgpu::PollType::Wait { submission_index, timeout: None });
            polled.map_err(|error| gpu.fail(error))?;
            gpu.check()?;
        }
        gpu.check()?;
        // On a lost device the submission and the poll both succeed. Only the map tells.
        if !matches!(self.mapped.get(), Some(Ok(()))) {
            return Err(gpu.fail("device lost: a buffer could not be read"));
        }
        let view = self.buffer.get_mapped_range(..self.bytes).map_err(|error| gpu.fail(error))?;
        let taken = take(&view);
        drop(view);
        self.buffer.unmap();
        Ok(taken)
    }
}

impl Gpu {
    /// Waits for all that has been submitted.
    pub fn wait_until_idle(&self) -> Result<()> {
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(|error| self.fail(error))?;
        self.check()
    }

    /// Copies out the first `count` items of `source`, with a wait of its own.
    pub fn download<T: bytemuck::Pod>(
        &self,
        source: &wgpu::Buffer,
        count: usize,
    ) -> Result<Vec<T>> {
        let size = (count * size_of::<T>()) as u64;
        if size == 0 {
            return Ok(Vec::new());
        }
        let watch = self.watch();
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let copy = self.allocate("download", size, usage);
        let mut encoder = self.encoder();
        encoder.copy_buffer_to_buffer(source, 0, &copy, 0, size);
        let reading = Reading::after(encoder, self, &copy, size)?;
        watch.end(reading.wait(self, bytemuck::pod_collect_to_vec))
    }
}
