//! The buffer in which the application's shaders sum their forces.
//!
//! Waking and speculative contacts depend on the sums. So they come back to the host before a step,
//! unless the device finds the contacts too. wgsl/embed/forces.wgsl writes them.

use glam::DVec3;
use wgpu::BufferUsages as Usage;

use crate::error::Result;
use crate::slots::{SlotSet, runs};
use crate::solver::{Gpu, Reading};

/// Force and torque per kilogram. Each component is a fraction of 2³², then a signed whole part.
type Sums = [[[u32; 2]; 3]; 2];
const STRIDE: u64 = size_of::<Sums>() as u64;

/// A slot, with its force and torque per kilogram.
pub(crate) type Push = (u32, [DVec3; 2]);

fn decode([fraction, whole]: [u32; 2]) -> f64 {
    f64::from(whole as i32) + f64::from(fraction) / (1u64 << 32) as f64
}

pub(super) struct Pushes {
    pub sums: wgpu::Buffer,
    readback: wgpu::Buffer,
    requested: Option<Reading>,
}

impl Pushes {
    /// Room for `capacity` slots, with all that `old` has summed.
    pub fn new(gpu: &Gpu, capacity: u64, old: Option<Self>) -> Self {
        let (size, usage) = (capacity * STRIDE, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST);
        let sums = gpu.allocate("rockfall forces", size, usage);
        if let Some(old) = &old {
            let mut encoder = gpu.encoder();
            encoder.copy_buffer_to_buffer(&old.sums, 0, &sums, 0, old.sums.size());
            gpu.queue.submit(encoder);
        }
        let readback = gpu.allocate("rockfall forces", size, Usage::MAP_READ | Usage::COPY_DST);
        Self { sums, readback, requested: old.and_then(|old| old.requested) }
    }

    /// Keeps what was meant for a body that has gone from reaching the next in its slot.
    pub fn forget(&self, gpu: &Gpu, renewed: &SlotSet, slots: u32) {
        if renewed.is_empty() {
            return;
        }
        let mut encoder = gpu.encoder();
        for run in runs(renewed.iter().filter(|&slot| slot < slots), 0) {
            let size = run.len() as u64 * STRIDE;
            encoder.clear_buffer(&self.sums, run.start as u64 * STRIDE, Some(size));
        }
        gpu.queue.submit(encoder);
    }

    /// Sends for the sums of the first `slots`, unless they are on their way, and starts new ones.
    pub fn request(&mut self, gpu: &Gpu, slots: u32) -> Result<()> {
        if self.requested.is_none() {
            let (mut encoder, bytes) = (gpu.encoder(), u64::from(slots.max(1)) * STRIDE);
            encoder.copy_buffer_to_buffer(&self.sums, 0, &self.readback, 0, bytes);
            encoder.clear_buffer(&self.sums, 0, None);
            self.requested = Some(Reading::after(encoder, gpu, &self.readback, bytes)?);
        }
        Ok(())
    }

    pub fn bytes(&self) -> u64 {
        self.sums.size() + self.readback.size()
    }

    pub fn is_requested(&self) -> bool {
        self.requested.is_some()
    }

    pub fn is_ready(&self, gpu: &Gpu) -> bool {
        self.requested.as_ref().is_none_or(|reading| reading.is_ready(gpu))
    }

    /// Waits for what was requested. Returns the pushes on all slots but those that are `renewed`.
    pub fn take(&mut self, gpu: &Gpu, renewed: &SlotSet) -> Result<Vec<Push>> {
        let Some(reading) = self.requested.take() else { return Ok(Default::default()) };
        reading.wait(gpu, |bytes| {
            (0..)
                .zip(bytemuck::cast_slice::<_, Sums>(bytes))
                .filter(|&(slot, sums)| *sums != Sums::default() && !renewed.contains(slot))
                .map(|(slot, sums)| (slot, sums.map(|vector| DVec3::from(vector.map(decode)))))
                .collect()
        })
    }
}
