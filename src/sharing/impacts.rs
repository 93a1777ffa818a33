//! The impacts that wait for the application, and the buffer in which it gets them.

use bytemuck::{Pod, Zeroable, cast_slice};
use wgpu::BufferUsages as Usage;

use crate::error::Result;
use crate::solver::Gpu;

/// A step that starts with more impacts waiting than this discards them, since nobody is taking them.
pub(crate) const MOST_WAITING: usize = 1 << 18;
const WORKGROUP: u32 = 64;
/// One line of workgroups has threads for so many.
const MOST_SHOWN: u64 = 65_535 * WORKGROUP as u64;
const LEAST_CAPACITY: u64 = 256;
const HEADER_BYTES: u64 = 16;
const STRIDE: u64 = size_of::<ImpactRecord>() as u64;

/// Where a world's impacts go after [`enable_impacts`](crate::embed::wgpu31::enable_impacts).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImpactsTo {
    /// Only to the buffer. On `gpu-resident` they never leave the device.
    Buffer,
    /// To the buffer and to the world's [events](crate::World::events).
    BufferAndEvents,
}

/// The impacts between two calls of [`impacts`](crate::embed::wgpu31::impacts), on the device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Impacts {
    /// As [`wgsl_impacts`](crate::embed::wgsl_impacts) declares it. Bind it as storage, and give its
    /// offset 0 to an indirect dispatch. A later call may give another, which then compares unequal.
    pub buffer: wgpu::Buffer,
    /// How many it holds.
    pub count: u32,
    /// How many more there were. It is 0 unless over 262,144 were left waiting, more came than the
    /// device can bind, or a device was lost.
    pub missed: u64,
}

/// `RockfallImpact` of wgsl/embed/impacts.wgsl, with two fields for the host in its padding.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ImpactRecord {
    pub point: [f32; 3],
    pub impulse: f32,
    pub normal: [f32; 3],
    pub speed: f32,
    pub sliding: [f32; 3],
    /// On `gpu-resident`, the steps that the device had taken before.
    pub step: u32,
    pub slots: [u32; 2],
    pub generations: [u32; 2],
    pub tags: [u64; 2],
    /// What `point` lacks of the true point.
    pub rest: [f32; 4],
}

#[derive(Clone)]
pub(crate) struct ImpactOutlet {
    pub to: ImpactsTo,
    /// Those that the host has. `gpu-resident` keeps its own on the device.
    pub waiting: Vec<ImpactRecord>,
    pub missed: u64,
    buffer: Option<wgpu::Buffer>,
}

impl ImpactOutlet {
    pub fn new(to: ImpactsTo) -> Self {
        Self { to, waiting: Vec::new(), missed: 0, buffer: None }
    }

    /// The same, for another device.
    pub fn moved(&self) -> Self {
        Self { buffer: None, ..self.clone() }
    }

    pub fn bytes(&self) -> u64 {
        self.buffer.as_ref().map_or(0, wgpu::Buffer::size)
    }

    /// Fills the buffer with the waiting impacts, and then with the first so many of a table's.
    pub fn show(&mut self, gpu: &Gpu, table: Option<(&wgpu::Buffer, u32)>) -> Result<Impacts> {
        gpu.check()?;
        let watch = gpu.watch();
        let most = ((gpu.info.max_buffer_bytes - HEADER_BYTES) / STRIDE).min(MOST_SHOWN);
        let all = self.waiting.len() as u64 + table.map_or(0, |(_, count)| u64::from(count));
        let (count, of_host) = (all.min(most), (self.waiting.len() as u64).min(most));
        let end = |count: u64| HEADER_BYTES + count * STRIDE;
        self.buffer.take_if(|buffer| buffer.size() < end(count));
        let buffer = self.buffer.get_or_insert_with(|| {
            let usage = Usage::STORAGE | Usage::INDIRECT | Usage::COPY_SRC | Usage::COPY_DST;
            let capacity = count.next_power_of_two().max(LEAST_CAPACITY).min(most);
            gpu.allocate("rockfall impacts", end(capacity), usage)
        });
        let header = [(count as u32).div_ceil(WORKGROUP), 1, 1, count as u32];
        let bytes = [cast_slice(&header), cast_slice::<_, u8>(&self.waiting[..of_host as usize])];
        gpu.queue.write_buffer(buffer, 0, &bytes.concat());
        if let Some((table, _)) = table.filter(|_| count > of_host) {
            let mut encoder = gpu.encoder();
            encoder.copy_buffer_to_buffer(
                table,
                0,
                buffer,
                end(of_host),
                (count - of_host) * STRIDE,
            );
            gpu.queue.submit(encoder);
        }
        let buffer = watch.end(Ok(buffer.clone()))?;
        self.waiting.clear();
        let missed = std::mem::take(&mut self.missed) + (all - count);
        Ok(Impacts { buffer, count: count as u32, missed })
    }
}
