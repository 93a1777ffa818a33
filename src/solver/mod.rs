//! Substepped projected Gauss–Seidel with soft contacts, on the GPU or in SIMD lanes.
//!
//! The method is Erin Catto's "soft step". Two things differ:
//!
//! - The unknowns are forces, with the substep folded into each body's [`Response`], so they
//!   stay valid when an island changes its substeps.
//! - What the rows did to a body in one substep is exactly what warm starting would do to it in
//!   the next. So each body remembers that, and rows are visited to warm start once per step.

mod cpu;
#[cfg(feature = "gpu")]
mod gpu;
pub(crate) mod phases;
mod residual;
mod softness;

use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

pub(crate) use cpu::cpu_solver;
#[cfg(feature = "gpu")]
pub use gpu::adapters;
#[cfg(feature = "gpu")]
pub(crate) use gpu::{
    DISPATCH_STRIDE, Gpu, GpuSolver, Reading, Timer, Traffic, lists, shader, sweeps,
};

use softness::{Softness, beat};

use crate::articulation::Trees;
use crate::bodies::Bodies;
use crate::collision::{Contacts, Row};
use crate::error::Result;
use crate::islands::Schedule;
use crate::joints::Joints;
use crate::mechanism::Mechanisms;
use crate::settings::Settings;
use crate::stats::{GpuStats, SweepResidual};
use crate::thread_pool::ThreadPool;

/// One round's work for a solver.
pub(crate) struct Job<'a> {
    pub bodies: &'a Bodies,
    /// The solver brings the separations and load of watched rows up to date here.
    pub contacts: &'a mut Contacts,
    /// The solver brings the loads of constraints that can break up to date here.
    pub joints: &'a mut Joints,
    pub trees: &'a Trees,
    pub mechanisms: &'a Mechanisms,
    pub schedule: &'a Schedule,
    pub settings: &'a Settings,
    pub pool: &'a mut ThreadPool,
    /// To be filled, in the order of the schedule's bodies.
    pub outcomes: &'a mut [Outcome],
    /// Where to record the residual after each sweep. No group is packed when it is given.
    pub trace: Option<&'a mut Vec<SweepResidual>>,
}

/// What a GPU has done in the rounds of a step so far.
#[derive(Default)]
pub(crate) struct Report {
    pub gpu: Option<GpuStats>,
}

/// A backend. It learns of changes from `Bodies::changed`, `Contacts::changed_rows` and
/// `Joints::changed_constraints`, which the caller clears after a successful `collect`.
pub(crate) trait RowSolver: Send + Sync {
    /// Does the job, or hands it to a device without waiting. Returns the part of the time that
    /// went into feeding the device.
    fn solve(&mut self, job: Job) -> Result<Duration>;

    /// Whether `collect` would return without waiting.
    fn is_ready(&self) -> bool {
        true
    }

    /// Completes the job that `solve` was given, and adds it to the report.
    fn collect(&mut self, _job: Job, _report: &mut Report) -> Result<()> {
        Ok(())
    }

    /// By slot, the rows with the separations and forces of the last step, if those are kept
    /// elsewhere. The first call after a step waits for them.
    fn solved_rows(&self) -> Result<&[Row]> {
        Ok(&[])
    }

    /// Brings the separations and forces in `contacts` up to date, if they are kept elsewhere.
    fn fetch_rows(&mut self, _contacts: &mut Contacts) -> Result<()> {
        Ok(())
    }

    /// Brings the forces of constraints from the device to the host.
    fn fetch_constraints(&mut self, _joints: &mut Joints) -> Result<()> {
        Ok(())
    }

    /// The solver itself, if it is that of the `gpu` backend.
    #[cfg(feature = "gpu")]
    fn on_gpu(&mut self) -> Option<&mut GpuSolver> {
        None
    }

    /// The host memory that it holds.
    fn memory_bytes(&self) -> usize;

    /// Loses the device, as a driver reset would.
    #[cfg(test)]
    fn destroy_device(&self) {}
}

/// What a step did to a body. `Outcome` in wgsl/types.wgsl has the same layout.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Outcome {
    pub travel: Vec3,
    pub rotation: [f32; 4],
    pub linear: Vec3,
    pub angular: Vec3,
    /// The deepest overlap among its rows, in widths.
    pub error: f32,
    /// The deepest overlap among its rows, in metres.
    pub overlap: f32,
}

/// A body's velocity as rows see it, or a change in it.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(32))]
struct Motion {
    linear: Vec3,
    /// As in [`Outcome`], gathered by the sweep that closes a substep.
    error: f32,
    angular: Vec3,
    overlap: f32,
}

/// The velocity that a unit force or torque gives a body in one substep, in world axes.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(32))]
struct Response {
    /// The angular tensor's xx, yy, zz.
    moments: Vec3,
    linear: f32,
    /// Its xy, xz, yz.
    products: Vec3,
    /// The Jacobi rows that strike the body in this impact pass.
    strikes: f32,
}

impl Response {
    fn spin(&self, torque: Vec3) -> Vec3 {
        let (d, p) = (self.moments, self.products);
        Vec3::new(d.x, p.x, p.y) * torque.x
            + Vec3::new(p.x, d.y, p.z) * torque.y
            + Vec3::new(p.y, p.z, d.z) * torque.z
    }

    fn scaled(&self, by: f32) -> Self {
        Self {
            moments: self.moments * by,
            linear: self.linear * by,
            products: self.products * by,
            strikes: 0.0,
        }
    }
}
