//! What a world keeps on the application's device.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::{Pod, cast_slice};
use wgpu::BufferUsages as Usage;

use super::feeds::Feeds;
use super::masses::{MassEntry, mass_entry};
use super::pushes::{Push, Pushes};
use super::{BodyInfo, Buffers, Mirror, Pose, Velocity};
use crate::bodies::Bodies;
use crate::error::{Error, Result};
use crate::slots::{SlotSet, runs};
use crate::solver::{Gpu, Traffic};

const USAGE: Usage =
    Usage::STORAGE.union(Usage::VERTEX).union(Usage::COPY_SRC).union(Usage::COPY_DST);
const LEAST_CAPACITY: u64 = 256;
/// Each write has a staging buffer of its own, so it is cheaper to send this many slots again.
const BRIDGED_SLOTS: u32 = 512;

/// Versions are unique in the process, so that a change of world or device shows as one too.
fn next_version() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Relaxed) + 1
}

pub(crate) struct SharedDevice {
    gpu: Gpu,
    /// Whether the application has asked for a force buffer.
    pub coupled: bool,
    /// Whether it has asked for the bodies' masses.
    pub weighed: bool,
    /// As the application last saw them.
    buffers: Option<Buffers>,
    pushes: Option<Pushes>,
    pub feeds: Feeds,
}

impl SharedDevice {
    pub fn new(gpu: Gpu) -> Self {
        Self {
            gpu,
            coupled: false,
            weighed: false,
            buffers: None,
            pushes: None,
            feeds: Feeds::default(),
        }
    }

    pub fn feeds_and_gpu(&mut self) -> (&mut Feeds, &Gpu) {
        (&mut self.feeds, &self.gpu)
    }

    /// Adds all later work on the device to `traffic`.
    pub fn count_in(&mut self, traffic: &Arc<Traffic>) {
        self.gpu.queue.count_in(traffic);
    }

    /// The size of the buffers that it holds on the device.
    pub fn bytes(&self) -> u64 {
        let stride = 2 * size_of::<Pose>()
            + size_of::<Velocity>()
            + size_of::<BodyInfo>()
            + size_of::<MassEntry>() * usize::from(self.weighed);
        self.buffers.as_ref().map_or(0, capacity) * stride as u64
            + self.pushes.as_ref().map_or(0, Pushes::bytes)
            + self.feeds.bytes()
    }

    /// The device for a solver, which with `hardware` must be a real GPU.
    pub fn share(&self, hardware: bool) -> Result<Gpu> {
        if hardware && !self.gpu.info.hardware {
            return Err(Error::NoDevice(format!(
                "the application's device, {}, is not a hardware GPU; open one that is, or do not require hardware",
                self.gpu.info.name
            )));
        }
        Ok(self.gpu.lend())
    }

    /// Queues all that the device has yet to see of the mirror, but for the poses and velocities
    /// if a kernel writes those.
    pub fn publish(
        &mut self,
        mirror: &mut Mirror,
        bodies: &Bodies,
        by_kernel: bool,
    ) -> Result<Buffers> {
        let (gpu, slots) = (&self.gpu, mirror.poses().len());
        gpu.check()?;
        let most = gpu.room("bodies", slots.max(1), size_of::<BodyInfo>() as u64)?;
        let watch = gpu.watch();
        let kept = self.buffers.take().filter(|buffers| capacity(buffers) >= slots as u64);
        let is_new = kept.is_none();
        let roomy = (slots as u64).next_power_of_two().max(LEAST_CAPACITY).min(most);
        let buffers = self.buffers.insert(kept.unwrap_or_else(|| allocate(gpu, roomy)));
        if self.coupled && (is_new || self.pushes.is_none()) {
            let pushes = Pushes::new(gpu, capacity(buffers), self.pushes.take());
            (buffers.forces, buffers.version) = (Some(pushes.sums.clone()), next_version());
            self.pushes = Some(pushes);
        }
        if let Some(pushes) = &self.pushes {
            pushes.forget(gpu, &mirror.renewed, slots as u32);
        }

        let lacks_masses = self.weighed && buffers.masses.is_none();
        if lacks_masses {
            let size = capacity(buffers) * size_of::<MassEntry>() as u64;
            buffers.masses = Some(gpu.allocate("rockfall masses", size, USAGE));
            buffers.version = next_version();
        }
        if let Some(masses) = &buffers.masses {
            let changed = runs(mirror.undescribed.iter(), 0).take_while(|_| !lacks_masses);
            for run in changed.chain((lacks_masses && slots > 0).then_some(0..slots)) {
                let entries: Vec<_> = run.clone().map(|it| mass_entry(it as u32, bodies)).collect();
                let offset = (run.start * size_of::<MassEntry>()) as u64;
                gpu.queue.write_buffer(masses, offset, cast_slice(&entries));
            }
        }

        let unseen = |changed| {
            let changes = runs(SlotSet::iter(changed), BRIDGED_SLOTS).take_while(move |_| !is_new);
            changes.chain((is_new && slots > 0).then_some(0..slots))
        };
        for run in unseen(&mirror.stale).take_while(|_| !by_kernel) {
            write(gpu, &buffers.poses, mirror.poses(), &run);
            write(gpu, &buffers.previous_poses, mirror.previous_poses(), &run);
            write(gpu, &buffers.velocities, mirror.velocities(), &run);
        }
        unseen(&mirror.undescribed)
            .for_each(|run| write(gpu, &buffers.bodies, mirror.bodies(), &run));
        mirror.stale.clear();
        mirror.renewed.clear();
        mirror.undescribed.clear();
        buffers.slots = slots as u32;
        watch.end(Ok(buffers.clone()))
    }

    /// Sends for the forces that shaders have summed. Says whether there is a buffer of them.
    pub fn request_pushes(&mut self) -> Result<bool> {
        let slots = self.buffers.as_ref().map_or(0, |buffers| buffers.slots);
        self.with_pushes(|pushes, gpu| pushes.request(gpu, slots).map(|()| true))
    }

    /// Whether forces are on their way to the host.
    pub fn has_requested_pushes(&self) -> bool {
        self.pushes.as_ref().is_some_and(Pushes::is_requested)
    }

    /// The buffer in which shaders sum forces, and its slots, for a kernel that takes them from there.
    pub fn summed_pushes(&self, mirror: &Mirror) -> Option<(wgpu::Buffer, u32)> {
        let (pushes, slots) = (self.pushes.as_ref()?, self.buffers.as_ref()?.slots);
        // If the device is lost, the step says so.
        let _watch = self.gpu.watch();
        pushes.forget(&self.gpu, &mirror.renewed, slots);
        Some((pushes.sums.clone(), slots))
    }

    pub fn pushes_are_ready(&self) -> bool {
        self.pushes.as_ref().is_none_or(|pushes| pushes.is_ready(&self.gpu))
    }

    /// Waits for the forces that shaders have summed.
    pub fn take_pushes(&mut self, mirror: &Mirror) -> Result<Vec<Push>> {
        self.request_pushes()?;
        self.with_pushes(|pushes, gpu| pushes.take(gpu, &mirror.renewed))
    }

    /// A failure ends the coupling, so that the world can go on without the device.
    fn with_pushes<T: Default>(
        &mut self,
        act: impl FnOnce(&mut Pushes, &Gpu) -> Result<T>,
    ) -> Result<T> {
        let Some(pushes) = &mut self.pushes else { return Ok(T::default()) };
        let watch = self.gpu.watch();
        watch.end(act(pushes, &self.gpu)).inspect_err(|_| self.pushes = None)
    }
}

fn capacity(buffers: &Buffers) -> u64 {
    buffers.poses.size() / size_of::<Pose>() as u64
}

fn allocate(gpu: &Gpu, capacity: u64) -> Buffers {
    let buffer = |label, stride: usize| gpu.allocate(label, capacity * stride as u64, USAGE);
    Buffers {
        poses: buffer("rockfall poses", size_of::<Pose>()),
        previous_poses: buffer("rockfall previous poses", size_of::<Pose>()),
        velocities: buffer("rockfall velocities", size_of::<Velocity>()),
        bodies: buffer("rockfall bodies", size_of::<BodyInfo>()),
        forces: None,
        masses: None,
        slots: 0,
        version: next_version(),
    }
}

fn write<T: Pod>(gpu: &Gpu, buffer: &wgpu::Buffer, items: &[T], run: &Range<usize>) {
    let offset = (run.start * size_of::<T>()) as u64;
    gpu.queue.write_buffer(buffer, offset, cast_slice(&items[run.clone()]));
}
