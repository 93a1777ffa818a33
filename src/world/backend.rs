//! Choosing the backend, and moving a running world to another.

use super::World;
use crate::collision::Row;
use crate::error::{Error, Result};
use crate::joints::Tie;
use crate::settings::{Backend, Settings};
use crate::slots::NONE;
use crate::solver::{Gpu, GpuSolver, RowSolver, cpu_solver};
use crate::stats::BackendInfo;

/// Below this many bodies, a step on the CPU takes about as long as a GPU's fixed cost of
/// dispatching and reading back.
const AUTO_GPU_BODIES: usize = 20_000;

pub(super) struct Engine {
    pub solver: Box<dyn RowSolver>,
    info: BackendInfo,
}

impl Engine {
    fn open(settings: &Settings, world: &World) -> Result<Self> {
        let (bodies, threads) = (world.bodies.alive.len(), world.crew.threads() as u32);
        let gpu = |hardware: bool, reason: &str| {
            let gpu = match &world.tenancy {
                Some(tenancy) => tenancy.share(hardware)?,
                None => Gpu::open(settings, hardware)?,
            };
            let solver = GpuSolver::new(gpu, settings)?;
            let (backend, reason, adapter) =
                (Backend::Gpu, reason.into(), Some(solver.adapter().clone()));
            let info = BackendInfo { backend, reason, adapter, instruction_set: None, threads };
            Ok(Self { solver: Box::new(solver), info })
        };
        let cpu = |reason: String| {
            let (solver, name) = cpu_solver(settings.instruction_set);
            let info = BackendInfo {
                backend: Backend::Cpu,
                reason,
                adapter: None,
                instruction_set: Some(name),
                threads,
            };
            Ok(Self { solver, info })
        };
        match settings.backend {
            Backend::Cpu => cpu("it was asked for".into()),
            Backend::Gpu => gpu(settings.require_hardware, "it was asked for"),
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

impl World {
    /// Decides the backend from the bodies that are there now. Otherwise the first step does.
    pub fn prepare(&mut self) -> Result<&BackendInfo> {
        let engine = match self.engine.take() {
            Some(engine) => engine,
            None => Engine::open(&self.settings, self)?,
        };
        Ok(&self.engine.insert(engine).info)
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
        if self.fetch_rows().and_then(|()| self.fetch_ties()).is_err() {
            self.forget_solver_state(|_| true);
        }
        (self.settings, self.engine) = (settings, Some(engine));
        self.bodies.changed.clone_from(&self.bodies.alive);
        self.contacts.changed_rows.clone_from(&self.contacts.live_rows);
        self.contacts.rows.iter_mut().for_each(|row| row.flags &= !Row::INHERITS);
        self.joints.changed_ties.clone_from(&self.joints.live_ties);
        self.joints.ties.iter_mut().for_each(|tie| tie.flags &= !Tie::INHERITS);
        Ok(())
    }

    /// Brings the host's copy of every row up to date.
    pub(super) fn fetch_rows(&mut self) -> Result<()> {
        self.engine.as_mut().map_or(Ok(()), |engine| engine.solver.fetch_rows(&mut self.contacts))
    }

    /// The same for every tie.
    pub(super) fn fetch_ties(&mut self) -> Result<()> {
        self.engine.as_mut().map_or(Ok(()), |engine| engine.solver.fetch_ties(&mut self.joints))
    }

    /// Has the rows of the bodies that are `affected` measured again, and start from no force.
    pub(super) fn forget_solver_state(&mut self, affected: impl Fn(u32) -> bool) {
        let Self { contacts, joints, .. } = self;
        for slot in joints.live_ties.iter() {
            if joints.links[slot as usize].solved_bodies().any(&affected) {
                joints.ties[slot as usize].clear_forces();
                joints.changed_ties.insert(slot);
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
