//! Times each kernel with the device's timestamps.

use std::collections::BTreeMap;
use std::time::Duration;

use super::device::Gpu;
use crate::error::Result;

const PASSES_PER_SET: usize = wgpu::QUERY_SET_MAX_QUERIES as usize / 2;

/// Portable timestamps come only at the ends of a pass, so a timed step has a pass for each run
/// of one kernel.
#[derive(Default)]
pub(crate) struct Timer {
    sets: Vec<wgpu::QuerySet>,
    passes: Vec<&'static str>,
}

impl Timer {
    pub fn time_pass(
        &mut self,
        gpu: &Gpu,
        kernel: &'static str,
    ) -> wgpu::ComputePassTimestampWrites<'_> {
        let (set, first) =
            (self.passes.len() / PASSES_PER_SET, 2 * (self.passes.len() % PASSES_PER_SET) as u32);
        self.passes.push(kernel);
        if set == self.sets.len() {
            let (ty, count) = (wgpu::QueryType::Timestamp, wgpu::QUERY_SET_MAX_QUERIES);
            self.sets.push(gpu.device.create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty,
                count,
            }));
        }
        wgpu::ComputePassTimestampWrites {
            query_set: &self.sets[set],
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        }
    }

    /// Each kernel's total over the passes since the last call.
    pub fn collect(&mut self, gpu: &Gpu) -> Result<Vec<(&'static str, Duration)>> {
        let mut ticks = BTreeMap::new();
        for (set, passes) in
            self.sets.iter().zip(std::mem::take(&mut self.passes).chunks(PASSES_PER_SET))
        {
            let resolved = gpu.device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("timestamps"),
                size: (passes.len() * size_of::<[u64; 2]>()) as u64,
                usage: wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC,
                mapped_at_creation: false,
            });
            let mut encoder = gpu.encoder();
            encoder.resolve_query_set(set, 0..2 * passes.len() as u32, &resolved, 0);
            gpu.queue.submit(encoder);
            for (&kernel, [start, end]) in
                passes.iter().zip(gpu.download::<[u64; 2]>(&resolved, passes.len())?)
            {
                *ticks.entry(kernel).or_insert(0) += end.saturating_sub(start);
            }
        }
        let period = f64::from(gpu.queue.timestamp_period());
        let time = |ticks: u64| Duration::from_nanos((ticks as f64 * period) as u64);
        Ok(ticks.into_iter().map(|(kernel, ticks)| (kernel, time(ticks))).collect())
    }
}
