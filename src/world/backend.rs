//! Choosing the backend, and moving a running world to another.

use super::World;
use super::device::Resident;
use crate::collision::Row;
use crate::error::{Error, Result};
use crate::islands::Packing;
use crate::joints::Constraint;
use crate::settings::{Backend, Settings};
use crate::slots::NONE;
use crate::solver::{RowSolver, cpu_solver};
use crate::stats::BackendInfo;

/// Below this many bodies, a step on the CPU takes about as long as a GPU's fixed cost of
/// dispatching and reading back.
const AUTO_GPU_BODIES: usize = 20_000;

/// From this many, collision on the CPU would keep a large GPU waiting for most of a step.
const AUTO_RESIDENT_BODIES: usize = 200_000;

pub(super) enum Driver {
    /// The world runs the other stages, and hands this the rows.
    Rows(Box<dyn RowSolver>),
    Resident(Box<Resident>),
}

pub(super) struct Engine {
    pub driver: Driver,
    pub info: BackendInfo,
}

impl Engine {
    fn open(settings: &Settings, world: &World) -> Result<Self> {
        let (bodies, threads) = (world.bodies.alive.len(), world.pool.threads() as u32);
        let gpu = |hardware: bool, reason: &str| {
            let settings = &Settings { require_hardware: hardware, ..settings.clone() };
            let backend =
                if settings.backend == Backend::Auto { Backend::Gpu } else { settings.backend };
            if settings.backend == Backend::Auto
                && bodies >= AUTO_RESIDENT_BODIES
                && world.find_adapter(settings)?.hardware
            {
                let reason = format!("a hardware GPU, and {AUTO_RESIDENT_BODIES} bodies or more");
                match world.open_on_gpu(Backend::GpuResident, settings, reason) {
                    Err(Error::Unsupported { .. }) => {}
                    opened => return opened,
                }
            }
            world.open_on_gpu(backend, settings, reason.into())
        };
        let cpu = |reason: String| {
            let (solver, name) = cpu_solver(settings.instruction_set);
            let info = BackendInfo {
                backend: Backend::Cpu,
                reason,
                adapter: None,
                instruction_set: Some(name),
                threads,
                simplifications: &[],
            };
            Ok(Self { driver: Driver::Rows(solver), info })
        };
        match settings.backend {
            Backend::Cpu => cpu("it was asked for".into()),
            Backend::Exact => Err(Error::invalid(
                "backend",
                "exact takes only a scene from its start, in `run`, `verify` or a Reference; \
                 save a snapshot as a .json scene first, or choose another backend",
            )),
            Backend::Gpu | Backend::GpuResident => {
                gpu(settings.require_hardware, "it was asked for")
            }
            Backend::Auto if settings.require_hardware => gpu(true, "hardware is required"),
            Backend::Auto if settings.adapter.is_some() => gpu(false, "an adapter was named"),
            Backend::Auto if bodies < AUTO_GPU_BODIES => {
                cpu(format!("auto takes a GPU from {AUTO_GPU_BODIES} bodies up"))
            }
            Backend::Auto => {
                match gpu(true, &format!("a hardware GPU, and {AUTO_GPU_BODIES} bodies or more")) {
                    Err(Error::NoDevice(_)) => {
                        cpu("auto found no hardware GPU that it could open".into())
                    }
                    opened => opened,
                }
            }
        }
    }
}

impl Driver {
    /// Whether the second half of a step would return without waiting.
    pub fn is_ready(&self) -> bool {
        match self {
            Self::Rows(solver) => solver.is_ready(),
            Self::Resident(resident) => resident.is_ready(),
        }
    }

    #[cfg(test)]
    pub fn destroy_device(&self) {
        match self {
            Self::Rows(solver) => solver.destroy_device(),
            Self::Resident(resident) => resident.destroy_device(),
        }
    }

    pub fn memory_bytes(&self) -> usize {
        match self {
            Self::Rows(solver) => solver.memory_bytes(),
            Self::Resident(resident) => resident.memory_bytes(),
        }
    }
}

impl World {
    /// Decides the backend from the bodies that are there now. Otherwise the first step does.
    pub fn prepare(&mut self) -> Result<&BackendInfo> {
        if self.trees.is_outdated() {
            self.trees.check_masses(&self.bodies, &self.joints)?;
        }
        let engine = match self.engine.take() {
            Some(engine) => engine,
            None => Engine::open(&self.settings, self)?,
        };
        Ok(&self.engine.insert(engine).info)
    }

    /// A workgroup would wait on the one thread that has a tree or a mechanism, and its kernel would take minutes
    /// to compile.
    pub(super) fn packing(&self) -> Packing {
        match self.backend().map(|info| info.backend) {
            Some(Backend::Cpu) => Packing::All,
            _ => Packing::SweptOnly,
        }
    }

    pub(super) fn may_be_resident(&self) -> bool {
        match self.settings.backend {
            Backend::Auto => self.bodies.alive.len() >= AUTO_RESIDENT_BODIES,
            backend => backend == Backend::GpuResident,
        }
    }

    /// Moves to `gpu` if `error` is a refusal by a `gpu-resident` that `auto` chose.
    pub(super) fn fall_back(&mut self, error: Error) -> Result<()> {
        let is_refusal = matches!(error, Error::Unsupported { .. } | Error::AdapterLimit { .. });
        if !is_refusal || self.settings.backend != Backend::Auto {
            return Err(error);
        }
        self.set_backend(Backend::Gpu)?;
        let reason = "auto left gpu-resident, which refused the scene";
        self.engine.iter_mut().for_each(|engine| engine.info.reason = reason.into());
        Ok(())
    }

    /// Where the world is solved, once that is decided.
    pub fn backend(&self) -> Option<&BackendInfo> {
        self.engine.as_ref().map(|engine| &engine.info)
    }

    /// Carries on with another backend, or with a new device.
    ///
    /// This is the way on after [`Error::DeviceLost`]. The contact forces are then lost with the
    /// device, so stacks give a little in the next step.
    pub fn set_backend(&mut self, backend: Backend) -> Result<()> {
        let require_hardware = self.settings.require_hardware && backend != Backend::Cpu;
        let settings = Settings { backend, require_hardware, ..self.settings.clone() };
        let engine = Engine::open(&settings, self)?;
        // If the application's device is lost, this ends the coupling, which would fail each step.
        _ = self.take_pushes();
        if self.fetch_rows().and_then(|()| self.fetch_constraints()).is_err() {
            self.leave_device();
            self.forget_solver_state(|_| true);
        }
        self.end_unmatched_contacts();
        self.catch_up_mirror();
        (self.settings, self.engine) = (settings, Some(engine));
        self.bodies.changed.clone_from(&self.bodies.alive);
        self.contacts.changed_rows.clone_from(&self.contacts.live_rows);
        self.contacts.rows.iter_mut().for_each(|row| row.flags &= !Row::INHERITS);
        self.joints.changed_constraints.clone_from(&self.joints.live_constraints);
        self.joints
            .constraints
            .iter_mut()
            .for_each(|constraint| constraint.flags &= !Constraint::INHERITS);
        Ok(())
    }

    /// Brings the host's copy of every row up to date.
    pub(super) fn fetch_rows(&mut self) -> Result<()> {
        match self.engine.as_mut().map(|engine| &mut engine.driver) {
            Some(Driver::Rows(solver)) => solver.fetch_rows(&mut self.contacts),
            Some(Driver::Resident(_)) => self.copy_from_device(),
            None => Ok(()),
        }
    }

    /// Brings the forces of every constraint to the host.
    pub(super) fn fetch_constraints(&mut self) -> Result<()> {
        match self.engine.as_mut().map(|engine| &mut engine.driver) {
            Some(Driver::Rows(solver)) => solver.fetch_constraints(&mut self.joints),
            Some(Driver::Resident(resident)) => resident.fetch_constraints(&mut self.joints, None),
            None => Ok(()),
        }
    }

    /// Has the rows of the bodies that are `affected` measured again, and start from no force.
    pub(super) fn forget_solver_state(&mut self, affected: impl Fn(u32) -> bool) {
        let Self { contacts, joints, .. } = self;
        for slot in joints.live_constraints.iter() {
            if joints.links[slot as usize].solved_bodies().any(&affected) {
                joints.constraints[slot as usize].clear_forces();
                joints.changed_constraints.insert(slot);
            }
        }
        for slot in contacts.live_pairs.clone().iter() {
            let pair = &contacts.pairs[slot as usize];
            if pair.row != NONE && affected(pair.bodies[1]) {
                contacts.forget(slot);
            }
        }
    }
}
