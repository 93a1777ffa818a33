//! The buffers of loads and of impacts, which exist once the application has asked for them.

use wgpu::BufferUsages as Usage;

use super::ImpactOutlet;
use crate::error::Result;
use crate::solver::Gpu;

const LEAST_LOADS: u64 = 256;

#[derive(Default)]
pub(crate) struct Feeds {
    loads: Option<wgpu::Buffer>,
    pub impacts: Option<ImpactOutlet>,
}

impl Feeds {
    /// What another device takes over.
    pub fn moved(&self) -> Self {
        Self { loads: None, impacts: self.impacts.as_ref().map(ImpactOutlet::moved) }
    }

    pub fn bytes(&self) -> u64 {
        self.loads.as_ref().map_or(0, wgpu::Buffer::size)
            + self.impacts.as_ref().map_or(0, ImpactOutlet::bytes)
    }

    /// The buffer of loads, with room for so many slots. It starts with `loads`, if they are given.
    pub fn loads(&mut self, gpu: &Gpu, slots: usize, loads: &[f32]) -> Result<wgpu::Buffer> {
        gpu.check()?;
        let (most, watch) = (gpu.room("bodies", slots, 4)?, gpu.watch());
        self.loads.take_if(|buffer| buffer.size() < 4 * slots as u64);
        let buffer = self.loads.get_or_insert_with(|| {
            let capacity = (slots as u64).next_power_of_two().max(LEAST_LOADS).min(most);
            let usage = Usage::STORAGE | Usage::VERTEX | Usage::COPY_SRC | Usage::COPY_DST;
            gpu.allocate("rockfall loads", 4 * capacity, usage)
        });
        if !loads.is_empty() {
            gpu.queue.write_buffer(buffer, 0, bytemuck::cast_slice(loads));
        }
        watch.end(Ok(buffer.clone()))
    }
}
