//! What a world reports about its backend and its last step.

use std::time::Duration;

use serde::Serialize;

use crate::Backend;

/// A device that the `gpu` backend can use.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AdapterInfo {
    /// Its place in the list, which the `adapter` setting accepts.
    pub index: usize,
    /// Its name.
    pub name: String,
    /// The graphics API: `vulkan`, `metal` or `dx12`.
    pub api: String,
    /// The driver's name and version.
    pub driver: String,
    /// False for an adapter that runs shaders on the CPU.
    pub hardware: bool,
    /// True for a card with memory of its own.
    pub discrete: bool,
    /// The most bytes that one storage buffer can hold.
    pub max_buffer_bytes: u64,
    /// Whether it can time kernels.
    pub timestamps: bool,
}

/// Where a world's rows are solved.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BackendInfo {
    /// The backend in use, never `Auto`.
    pub backend: Backend,
    /// Why it was chosen.
    pub reason: String,
    /// The device, on a GPU backend.
    pub adapter: Option<AdapterInfo>,
    /// The instruction set, on `cpu`.
    pub instruction_set: Option<&'static str>,
    /// CPU threads.
    pub threads: u32,
    /// What it does more simply than `gpu` and `cpu`.
    pub simplifications: &'static [&'static str],
}

/// The wall time of each stage of a step.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct StageTimes {
    /// Finding pairs whose bounds overlap.
    pub broad_phase: Duration,
    /// Making and refreshing manifolds.
    pub narrow_phase: Duration,
    /// Colouring new rows.
    pub colouring: Duration,
    /// Finding islands, their effort and sleep, and the solver's schedule.
    pub islands: Duration,
    /// Sending changes to the GPU and recording its commands.
    pub upload: Duration,
    /// The solver: on `gpu`, the submission and the wait for its readback.
    pub solve: Duration,
    /// Committing poses, and events.
    pub integrate: Duration,
}

impl StageTimes {
    /// Each stage's name and time, in the order in which they run.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, Duration)> + use<> {
        [
            ("broad_phase", self.broad_phase),
            ("narrow_phase", self.narrow_phase),
            ("colouring", self.colouring),
            ("islands", self.islands),
            ("upload", self.upload),
            ("solve", self.solve),
            ("integrate", self.integrate),
        ]
        .into_iter()
    }
}

/// How much a world holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// Bodies of every kind.
    pub bodies: usize,
    /// Dynamic and passive bodies that are not asleep.
    pub awake: usize,
    /// Pairs whose bounds overlap.
    pub pairs: usize,
    /// Pairs that touch or are about to, sleeping ones included.
    pub manifolds: usize,
    /// Joints, gears and custom rows, but not force elements.
    pub joints: usize,
    /// Trees of reduced joints.
    pub trees: usize,
    /// Reduced joints that would close a loop, and so are solved as ordinary ones.
    pub loop_closures: usize,
    /// Islands that were awake in the last step.
    pub islands: usize,
    /// Colours that the last step used.
    pub colours: usize,
    /// Rows that the last step solved by Jacobi.
    pub jacobi_rows: usize,
    /// The most substeps that an island took in the last step, its divisions included.
    pub max_substeps: u32,
    /// The most times that an island's contacts were found in the last step.
    pub divisions: u32,
}

/// The work that the world gave the GPU from the end of one step to the end of the next.
///
/// It includes what was done between the two: poses and forces that were fetched, and updates of
/// the application's buffers.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct GpuStats {
    /// Compute dispatches.
    pub dispatches: u32,
    /// Times that the CPU waited for the GPU.
    pub waits: u32,
    /// Bytes sent.
    pub upload_bytes: u64,
    /// Bytes read back.
    pub readback_bytes: u64,
    /// Bytes held in buffers, those shared with the application included.
    pub memory_bytes: u64,
    /// Each kernel's total time, with the `gpu_timestamps` setting.
    pub kernel_times: Vec<(&'static str, Duration)>,
}

impl GpuStats {
    /// Adds these times to those of the same kernels, which stay in order of name.
    pub(crate) fn add_kernel_times(&mut self, times: Vec<(&'static str, Duration)>) {
        for (kernel, time) in times {
            match self.kernel_times.binary_search_by_key(&kernel, |known| known.0) {
                Ok(place) => self.kernel_times[place].1 += time,
                Err(place) => self.kernel_times.insert(place, (kernel, time)),
            }
        }
    }
}

/// Islands whose overlap or joint gap stayed above the tolerance although they took all the
/// substeps they may.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OverTolerance {
    /// How many there are.
    pub islands: usize,
    /// The bodies in the worst one.
    pub bodies: usize,
    /// Its overlap or joint gap, as a share of the smaller body's least width.
    pub error: f32,
    /// The share that was aimed for.
    pub tolerance: f32,
    /// The substeps that it took.
    pub substeps: u32,
    /// The substeps that should bring it within the tolerance. They are no more than it took if
    /// more would not help, as when a body is held between two that cannot move.
    pub substeps_needed: u32,
}

/// Measurements of the last step.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StepStats {
    /// The time of each stage.
    pub stages: StageTimes,
    /// The deepest overlap that the solver left, in metres.
    pub max_overlap: f32,
    /// The widest gap that it left in a joint that is not assembling, in metres.
    pub max_joint_gap: f32,
    /// The islands that missed the tolerance, if any did.
    pub over_tolerance: Option<OverTolerance>,
    /// The GPU's work, on a GPU backend or on the application's device.
    pub gpu: Option<GpuStats>,
}

/// How far the normal rows were from solved after one sweep.
///
/// A contact point's residual is the change in its normal speed, in m/s, that solving it alone
/// would make.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SweepResidual {
    /// Islands that take the same substeps are swept together; this is their number of substeps.
    pub substeps: u32,
    /// The substep, from 0.
    pub substep: u32,
    /// The sweep within the substep, from 0.
    pub sweep: u32,
    /// False for the sweep that ends a substep.
    pub biased: bool,
    /// The root mean square over contact points.
    pub rms: f32,
    /// The largest.
    pub max: f32,
}
