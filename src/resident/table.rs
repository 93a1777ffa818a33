//! An array on the device that grows, in as many buffers as it needs.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice_mut, pod_read_unaligned};
use wgpu::BufferUsages as Usage;

use super::strips::{self, Field};
use crate::error::Result;
use crate::solver::{Gpu, Reading};

/// With tables cut as finely as they can be, a kernel binds up to this many buffers.
pub(super) const BINDINGS_FOR_STRIPS: u32 = 24;
/// Uploads go through staging buffers of about this size.
const PARCEL_BYTES: usize = 32 << 20;
/// A download waits once for each this many bytes. Every device allows a buffer of this size.
const DOWNLOAD_BYTES: usize = 128 << 20;
/// The sweeps read only this much of a body's working state, so that is kept apart where bindings allow.
const HOT_BYTES: usize = 64;

#[derive(Clone)]
pub(super) struct Table {
    /// These two are as the shaders know them.
    pub name: &'static str,
    pub element: &'static str,
    pub stride: usize,
    pub capacity: usize,
    /// Empty unless the element is a struct.
    pub strips: Vec<Vec<Field>>,
    /// One per strip, with the bytes of an element that it holds.
    pub buffers: Vec<(Range<usize>, wgpu::Buffer)>,
    /// The buffer that the last download came through, if this is the table of poses, which is read often.
    staging: Arc<Mutex<Option<wgpu::Buffer>>>,
}

impl Table {
    /// `stride` counts only if `element` is not a struct of the shaders.
    pub fn new(gpu: &Gpu, name: &'static str, element: &'static str, stride: usize) -> Self {
        let stride = strips::STRUCTS.get(element).map_or(stride, |it| strips::bytes_of(it).len());
        let (strips, buffers, staging) = Default::default();
        Self { name, element, stride, capacity: 0, strips, buffers, staging }.with_capacity(gpu, 1)
    }

    fn with_capacity(&self, gpu: &Gpu, capacity: usize) -> Self {
        let widest = if self.name == "bodies" && may_cut(gpu) { HOT_BYTES } else { usize::MAX };
        let strips =
            strips::cut(self.element, widest.min(gpu.info.max_buffer_bytes as usize / capacity));
        let whole = strips.is_empty().then_some(0..self.stride);
        let mut usage = Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST;
        usage.set(Usage::UNIFORM, self.name == "parameters");
        let allocate = |bytes: Range<usize>| {
            let buffer = gpu.allocate(self.name, (capacity * bytes.len()) as u64, usage);
            (bytes, buffer)
        };
        let parts = strips.iter().map(|strip| strips::bytes_of(strip)).chain(whole);
        Self {
            capacity,
            buffers: parts.map(allocate).collect(),
            strips,
            staging: Arc::default(),
            ..*self
        }
    }

    /// The most items that it can hold on this device.
    pub fn most(&self, gpu: &Gpu) -> usize {
        let finest = strips::cut(self.element, 0);
        let widest = finest.iter().map(|strip| strips::bytes_of(strip).len()).max();
        gpu.info.max_buffer_bytes as usize / widest.filter(|_| may_cut(gpu)).unwrap_or(self.stride)
    }

    pub fn bytes(&self) -> u64 {
        (self.capacity * self.stride) as u64
    }

    /// The buffer of a table that is never cut.
    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.buffers[0].1
    }

    /// Makes room for exactly `capacity` items, unless it has more. The first `kept` stay.
    pub fn grow(&mut self, gpu: &Gpu, capacity: usize, kept: usize) -> Result<()> {
        if capacity <= self.capacity {
            return Ok(());
        }
        let (larger, kept) = (self.with_capacity(gpu, capacity), kept.min(self.capacity));
        gpu.check()?;
        if larger.strips == self.strips {
            let mut encoder = gpu.encoder();
            for ((bytes, old), (_, new)) in self.buffers.iter().zip(&larger.buffers) {
                encoder.copy_buffer_to_buffer(old, 0, new, 0, (kept * bytes.len()) as u64);
            }
            gpu.queue.submit(encoder);
        } else {
            for parcel in self.parcels(std::iter::once(0..kept), PARCEL_BYTES) {
                let mut items = vec![0; length(&parcel) * self.stride];
                self.read_parcel(gpu, &parcel, &mut items)?;
                larger.write_parcel(gpu, &parcel, &items)?;
            }
        }
        *self = larger;
        gpu.check()
    }

    /// Queues the item of each slot in `runs`.
    pub fn write<T: Pod>(
        &self,
        gpu: &Gpu,
        runs: impl IntoIterator<Item = Range<usize>>,
        mut item: impl FnMut(u32) -> T,
    ) -> Result<()> {
        debug_assert_eq!(size_of::<T>(), self.stride, "{}", self.name);
        let mut items = Vec::new();
        for parcel in self.parcels(runs, PARCEL_BYTES) {
            items.clear();
            for slot in parcel.iter().cloned().flatten() {
                items.extend_from_slice(bytes_of(&item(slot as u32)));
            }
            self.write_parcel(gpu, &parcel, &items)?;
        }
        Ok(())
    }

    /// Waits for the item of each slot in `runs`, and hands it to `take`.
    pub fn read<T: Pod>(
        &self,
        gpu: &Gpu,
        runs: impl IntoIterator<Item = Range<usize>>,
        mut take: impl FnMut(u32, &T),
    ) -> Result<()> {
        debug_assert_eq!(size_of::<T>(), self.stride, "{}", self.name);
        let watch = gpu.watch();
        for parcel in self
            .parcels(runs, DOWNLOAD_BYTES.min(gpu.info.max_buffer_bytes as usize).max(PARCEL_BYTES))
        {
            if self.buffers.len() == 1 {
                let slots = parcel.iter().cloned().flatten();
                self.download(gpu, &parcel, |bytes| {
                    let items = slots.zip(bytes.chunks(self.stride));
                    items.for_each(|(slot, it)| take(slot as u32, &pod_read_unaligned(it)));
                })?;
                continue;
            }
            let mut items: Vec<T> = vec![Zeroable::zeroed(); length(&parcel)];
            self.read_parcel(gpu, &parcel, cast_slice_mut(&mut items))?;
            parcel.into_iter().flatten().zip(&items).for_each(|(slot, it)| take(slot as u32, it));
        }
        watch.end(Ok(()))
    }

    /// The first `count` items.
    pub fn read_first<T: Pod>(&self, gpu: &Gpu, count: usize) -> Result<Vec<T>> {
        let mut items = Vec::with_capacity(count);
        self.read(gpu, std::iter::once(0..count), |_, item| items.push(*item))?;
        Ok(items)
    }

    /// Packs `runs`, cutting the long ones, into lists of at most so many `bytes`.
    fn parcels(
        &self,
        runs: impl IntoIterator<Item = Range<usize>>,
        bytes: usize,
    ) -> Vec<Vec<Range<usize>>> {
        let most = bytes / self.stride;
        let (mut parcels, mut room) = (Vec::<Vec<_>>::new(), 0);
        for mut run in runs {
            while !run.is_empty() {
                if room == 0 {
                    parcels.push(Vec::new());
                    room = most;
                }
                let taken = run.len().min(room);
                let last = parcels.len() - 1;
                parcels[last].push(run.start..run.start + taken);
                (run.start, room) = (run.start + taken, room - taken);
            }
        }
        parcels
    }

    /// For each strip and run: the buffer, the offset in it, the offset in staging, and the size.
    fn copies<'a>(
        &'a self,
        parcel: &'a [Range<usize>],
    ) -> impl Iterator<Item = (&'a wgpu::Buffer, u64, u64, u64)> {
        let mut staged = 0;
        let each = self.buffers.iter().flat_map(|strip| parcel.iter().map(move |run| (strip, run)));
        each.map(move |((bytes, buffer), run)| {
            let size = (run.len() * bytes.len()) as u64;
            staged += size;
            (buffer, (run.start * bytes.len()) as u64, staged - size, size)
        })
    }

    fn write_parcel(&self, gpu: &Gpu, parcel: &[Range<usize>], items: &[u8]) -> Result<()> {
        let mut by_strip = Vec::with_capacity(items.len());
        for (bytes, _) in &self.buffers {
            items.chunks(self.stride).for_each(|it| by_strip.extend_from_slice(&it[bytes.clone()]));
        }
        let staging = gpu.allocate("upload", items.len() as u64, Usage::COPY_SRC | Usage::COPY_DST);
        gpu.queue.write_buffer(&staging, 0, &by_strip);
        let mut encoder = gpu.encoder();
        for (buffer, offset, staged, size) in self.copies(parcel) {
            encoder.copy_buffer_to_buffer(&staging, staged, buffer, offset, size);
        }
        gpu.queue.submit(encoder);
        gpu.check()
    }

    /// Waits for a parcel, and hands its bytes to `take`, strip after strip.
    fn download(&self, gpu: &Gpu, parcel: &[Range<usize>], take: impl FnOnce(&[u8])) -> Result<()> {
        let size = (length(parcel) * self.stride) as u64;
        let mut kept = self.staging.lock().unwrap_or_else(PoisonError::into_inner);
        let allocate = || gpu.allocate("download", size, Usage::MAP_READ | Usage::COPY_DST);
        let staging = kept.take().filter(|it| it.size() >= size).unwrap_or_else(allocate);
        let mut encoder = gpu.encoder();
        for (buffer, offset, staged, size) in self.copies(parcel) {
            encoder.copy_buffer_to_buffer(buffer, offset, &staging, staged, size);
        }
        Reading::after(encoder, gpu, &staging, size)?.wait(gpu, take)?;
        *kept = (self.name == "places").then_some(staging);
        Ok(())
    }

    fn read_parcel(&self, gpu: &Gpu, parcel: &[Range<usize>], items: &mut [u8]) -> Result<()> {
        self.download(gpu, parcel, |mut by_strip| {
            for (bytes, _) in &self.buffers {
                for item in items.chunks_mut(self.stride) {
                    let (part, rest) = by_strip.split_at(bytes.len());
                    item[bytes.clone()].copy_from_slice(part);
                    by_strip = rest;
                }
            }
        })
    }
}

fn may_cut(gpu: &Gpu) -> bool {
    gpu.device.limits().max_storage_buffers_per_shader_stage >= BINDINGS_FOR_STRIPS
}

fn length(parcel: &[Range<usize>]) -> usize {
    parcel.iter().map(Range::len).sum()
}
