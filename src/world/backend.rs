//! Opening a backend, and moving a running world to another.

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

pub(super) enum Driver {
    /// The world runs the other stages, and hands this the rows.
    Rows(Box<dyn RowSolver>),
    Resident(Box<Resident>),
}

pub(super) struct Engine {
    pub driver: Driver,
    pub info: BackendInfo,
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
        if self.steps() == 0 {
            self.review_backend()?;
        }
        let engine = match self.engine.take() {
            Some(engine) => engine,
            None => self.open_as_set(&self.settings.clone())?,
        };
        Ok(&self.engine.insert(engine).info)
    }

    fn open_as_set(&mut self, settings: &Settings) -> Result<Engine> {
        match settings.backend {
            Backend::Auto => self.open_auto(settings),
            Backend::Exact => Err(Error::invalid(
                "backend",
                "exact takes only a scene from its start, in `run`, `verify` or a Reference; \
                 save a snapshot as a .json scene first, or choose another backend",
            )),
            backend => self.open_engine(backend, settings, "it was asked for".into()),
        }
    }

    /// Opens `cpu`, `gpu` or `gpu-resident`.
    pub(super) fn open_engine(
        &self,
        backend: Backend,
        settings: &Settings,
        reason: String,
    ) -> Result<Engine> {
        if backend != Backend::Cpu {
            return self.open_on_gpu(backend, settings, reason);
        }
        let (solver, name) = cpu_solver(settings.instruction_set);
        let info = BackendInfo {
            backend,
            reason,
            adapter: None,
            instruction_set: Some(name),
            threads: self.pool.read().threads() as u32,
            simplifications: &[],
        };
        Ok(Engine { driver: Driver::Rows(solver), info })
    }

    /// A workgroup would wait on the one thread that has a tree or a mechanism, and its kernel
    /// would take minutes to compile.
    pub(super) fn packing(&self) -> Packing {
        match self.backend().map(|info| info.backend) {
            Some(Backend::Cpu) => Packing::All,
            _ => Packing::SweptOnly,
        }
    }

    /// Where the world is solved, once that is decided. Under [`Backend::Auto`] it may change with
    /// any step.
    pub fn backend(&self) -> Option<&BackendInfo> {
        self.engine.as_ref().map(|engine| &engine.info)
    }

    /// Carries on with another backend, or with a new device.
    ///
    /// This is the way on after [`Error::DeviceLost`]. The contact forces are then lost with the
    /// device, so stacks sink a little in the next step. `Auto` chooses afresh, and tries a GPU that
    /// had failed again.
    pub fn set_backend(&mut self, backend: Backend) -> Result<()> {
        let require_hardware = self.settings.require_hardware && backend != Backend::Cpu;
        let settings = Settings { backend, require_hardware, ..self.settings.clone() };
        let before = std::mem::take(&mut self.auto);
        let engine = self.open_as_set(&settings).inspect_err(|_| self.auto = before)?;
        self.change_engine(engine);
        self.settings = settings;
        Ok(())
    }

    /// Takes all that the world's engine holds, and hands it to `engine`.
    pub(super) fn change_engine(&mut self, engine: Engine) {
        // If the application's device is lost, this ends the coupling, which would fail each step.
        _ = self.take_pushes();
        if self.fetch_rows().and_then(|()| self.fetch_constraints()).is_err() {
            self.leave_device();
            self.forget_solver_state(|_| true);
        }
        self.end_unmatched_contacts();
        self.rescue_impacts();
        self.catch_up_mirror();
        self.engine = Some(engine);
        self.bodies.changed.clone_from(&self.bodies.alive);
        self.contacts.changed_rows.clone_from(&self.contacts.live_rows);
        self.contacts.rows.iter_mut().for_each(|row| row.flags &= !Row::INHERITS);
        self.joints.changed_constraints.clone_from(&self.joints.live_constraints);
        self.joints
            .constraints
            .iter_mut()
            .for_each(|constraint| constraint.flags &= !Constraint::INHERITS);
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
