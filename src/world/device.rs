//! The world's dealings with a GPU, its own or the application's.
//!
//! The rest of the world reaches wgpu only through this module and `resident`. In a build without the
//! feature `gpu`, no_device.rs stands in for both.

use glam::DVec3;

pub(super) use super::resident::Absence;
pub(super) use crate::resident::{Change, Resident};
pub(super) use crate::sharing::SharedDevice;
pub(super) use crate::solver::Traffic;
pub use crate::solver::adapters;

use super::backend::{Driver, Engine};
use super::embedding::started;
use super::{Edit, World};
use crate::error::{Error, Result};
use crate::islands::still_speed;
use crate::settings::{Backend, Settings};
use crate::sharing::{Buffers, Mirror};
use crate::solver::shader::{Extras, Needs};
use crate::solver::{Gpu, GpuSolver};
use crate::stats::{AdapterInfo, BackendInfo, GpuStats};
use crate::tuning::REST_TIME;

fn lacks_device() -> Error {
    Error::invalid("world", "it has no device of yours; make it with `new_world`, or call `attach`")
}

impl World {
    /// The adapter that a GPU backend would run on with these settings.
    pub(super) fn find_adapter(&self, settings: &Settings) -> Result<AdapterInfo> {
        match &self.shared_device {
            Some(shared_device) => Ok(shared_device.share(settings.require_hardware)?.info),
            None => Gpu::find(settings),
        }
    }

    /// Opens `backend`, which is one of the two that need a GPU.
    pub(super) fn open_on_gpu(
        &self,
        backend: Backend,
        settings: &Settings,
        reason: String,
    ) -> Result<Engine> {
        let mut gpu = match &self.shared_device {
            Some(shared_device) => shared_device.share(settings.require_hardware)?,
            None => Gpu::open(settings)?,
        };
        gpu.queue.count_in(&self.traffic);
        let (adapter, threads) = (Some(gpu.info.clone()), self.pool.read().threads() as u32);
        let (driver, simplifications) = if backend == Backend::GpuResident {
            Resident::check(&self.bodies, &self.joints)?;
            (Driver::Resident(Box::new(Resident::new(gpu, settings)?)), Resident::SIMPLIFICATIONS)
        } else {
            (Driver::Rows(Box::new(GpuSolver::new(gpu, settings)?)), &[][..])
        };
        let instruction_set = None;
        let info =
            BackendInfo { backend, reason, adapter, instruction_set, threads, simplifications };
        Ok(Engine { driver, info })
    }

    /// The kernels that the world starts with, or with `all` may come to use.
    pub(super) fn list_kernels(&mut self, all: bool) -> Result<Vec<&'static str>> {
        match self.resident() {
            Some(_) => self.send_edits()?,
            None => self.tend_trees(),
        }
        let has_fields = self.fields().next().is_some();
        let Self { bodies, joints, mechanisms, trees, settings, engine, .. } = self;
        let needs = Needs {
            joints: !joints.live_constraints.is_empty(),
            mechanisms: !mechanisms.list.is_empty(),
            trees: !trees.links.is_empty(),
            all,
        };
        let extras = Extras::of(bodies, joints, mechanisms);
        Ok(match engine.as_mut().map(|engine| &mut engine.driver) {
            Some(Driver::Resident(resident)) => resident.kernels(needs, has_fields),
            Some(Driver::Rows(solver)) => {
                solver.on_gpu().map(|it| it.kernels(needs, extras, settings)).unwrap_or_default()
            }
            None => Vec::new(),
        })
    }

    pub(super) fn compile_kernel(&mut self, kernel: &'static str) -> Result<()> {
        match self.engine.as_mut().map(|engine| &mut engine.driver) {
            Some(Driver::Resident(resident)) => resident.compile(kernel),
            Some(Driver::Rows(solver)) => solver.on_gpu().map_or(Ok(()), |it| it.compile(kernel)),
            None => Ok(()),
        }
    }

    /// Ends a step's count of GPU work, which began when the last step ended. `solver` has what
    /// only the backend knows: its memory and its kernels' times. A world with no device gives `None`.
    pub(super) fn take_gpu_stats(&self, solver: Option<GpuStats>) -> Option<GpuStats> {
        let (traffic, shared) =
            (self.traffic.take(), self.shared_device.as_ref().map(|it| it.bytes()));
        let solver = solver.or_else(|| shared.map(|_| GpuStats::default()))?;
        let memory_bytes = solver.memory_bytes + shared.unwrap_or(0);
        Some(GpuStats { memory_bytes, kernel_times: solver.kernel_times, ..traffic })
    }

    /// Moves to the application's device. If that fails, the world stays where it was.
    pub(crate) fn move_to(&mut self, mut shared_device: SharedDevice) -> Result<()> {
        // A device that is being replaced may well be lost.
        _ = self.take_pushes();
        shared_device.count_in(&self.traffic);
        shared_device.coupled = self.shared_device.as_ref().is_some_and(|old| old.coupled);
        shared_device.weighed = self.shared_device.as_ref().is_some_and(|old| old.weighed);
        self.shared_device.iter().for_each(|old| shared_device.feeds = old.feeds.moved());
        let old = self.shared_device.replace(Box::new(shared_device));
        if self.backend().is_some_and(|info| info.backend != Backend::Cpu)
            && let Err(error) = self.set_backend(self.settings.backend)
        {
            self.shared_device = old;
            return Err(error);
        }
        // What `auto` had learnt was about another device.
        self.auto = Default::default();
        Ok(())
    }

    pub(super) fn application_device(&mut self) -> Result<&mut SharedDevice> {
        self.shared_device.as_deref_mut().ok_or_else(lacks_device)
    }

    pub(crate) fn shared_device(&mut self) -> Result<(&mut SharedDevice, &mut Mirror)> {
        let shared_device = self.shared_device.as_mut().ok_or_else(lacks_device)?;
        Ok((shared_device, started(&mut self.mirror, &self.bodies)))
    }

    /// Brings the buffers on the application's device up to date.
    pub(crate) fn publish(&mut self) -> Result<Buffers> {
        let by_kernel = self.resident().is_some_and(Resident::has_stepped);
        self.shared_device()?;
        // A body's mass is read beside its pose, which need not be fetched for that.
        let buffers =
            self.with_current(&[], |Self { shared_device, mirror, bodies, .. }| {
                let shared_device = shared_device.as_mut().expect("it was just found");
                shared_device.publish(started(mirror, bodies), bodies, by_kernel)
            })?;
        if by_kernel {
            self.send_edits()?;
            self.resident_mut().map_or(Ok(()), |resident| resident.show_in(&buffers))?;
        }
        Ok(buffers)
    }

    /// Sends for the forces of the application's shaders. Says whether any may come. On
    /// `gpu-resident` they stay on the device.
    pub(super) fn request_pushes(&mut self) -> Result<bool> {
        let is_for_host = self.resident().is_none();
        self.shared_device
            .as_mut()
            .filter(|_| is_for_host)
            .map_or(Ok(false), |it| it.request_pushes())
    }

    /// Waits for those forces, and makes edits of them.
    pub(super) fn take_pushes(&mut self) -> Result<()> {
        if self.take_pushes_from_device()? {
            return Ok(());
        }
        let (Some(shared_device), Some(mirror)) = (&mut self.shared_device, &self.mirror) else {
            return Ok(());
        };
        let pushes = shared_device.take_pushes(mirror)?;
        let slots: Vec<_> = pushes.iter().map(|push| push.0).collect();
        self.with_current(&slots, |world| world.apply_pushes(pushes))
    }

    fn apply_pushes(&mut self, pushes: Vec<(u32, [DVec3; 2])>) -> Result<()> {
        for (slot, [force, torque]) in pushes {
            if !self.bodies.alive.contains(slot) || !self.bodies.kind(slot).is_solved() {
                continue;
            }
            let inverse_mass = f64::from(self.bodies.states[slot as usize].dynamics.inverse_mass);
            let most = DVec3::splat(f32::MAX.into());
            let scaled = |push: DVec3| (push / inverse_mass).min(most).max(-most).as_vec3();
            let state = &self.bodies.states[slot as usize];
            let turning = state.dynamics.inverse_moments.max_element() * scaled(torque).length();
            let acceleration = (force.length() as f32).max(turning * state.radius);
            if !self.bodies.is_asleep(slot) && self.resident().is_none() {
                self.push_awake(slot, [force, torque].map(scaled));
            } else if self.resident().is_some()
                || acceleration * REST_TIME > still_speed(state.width, &self.settings)
            {
                let handle = self.bodies.handle(slot);
                self.edit(handle, Edit::Force(scaled(force).into()))?;
                self.edit(handle, Edit::Torque(scaled(torque).into()))?;
            }
        }
        Ok(())
    }
}
