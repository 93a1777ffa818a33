//! What a world can be told about how to run.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, check_range};
use crate::tuning::{CONTACT_FREQUENCY, MOST_SUBSTEPS};

/// The most colours that rows can be given: one bit each in a body's mask.
pub(crate) const MOST_COLOURS: u32 = 32;

/// Where the rows are solved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Backend {
    /// A GPU where that should be faster, by the awake bodies, the cores and the kind of adapter; else
    /// the CPU. It chooses again every 64 steps, and goes on with the CPU if the GPU fails.
    #[default]
    Auto,
    /// Compute shaders, on any adapter, a software one included.
    Gpu,
    /// SIMD lanes on all threads.
    Cpu,
    /// The whole step in compute shaders, for very large scenes. docs/backends.md says what differs.
    GpuResident,
    /// Double precision and true times of impact, for small scenes. No world takes it: it is run
    /// by a [`Reference`](crate::scene::Reference).
    Exact,
}

/// How the rows are swept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Solver {
    /// Graph-coloured projected Gauss–Seidel. Rows that find no colour are solved by Jacobi.
    #[default]
    Pgs,
    /// Mass-split Jacobi for every row.
    Jacobi,
}

/// The widest instruction set that the `cpu` backend may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum InstructionSet {
    /// The widest that the processor has.
    #[default]
    Auto,
    /// At most AVX2, which gives the same results as AVX-512.
    Avx2,
    /// What every processor of the architecture has: SSE2 or NEON.
    Baseline,
}

/// A world's settings. Start from [`Settings::default`], and change fields or chain their builders.
///
/// ```
/// # use rockfall::{Backend, Settings};
/// let settings = Settings::default().backend(Backend::Cpu).dt(0.01).max_substeps(32);
/// assert_eq!((settings.dt, settings.max_substeps), (0.01, Some(32)));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The acceleration of free fall, `[0, -9.81, 0]` by default.
    pub gravity: [f32; 3],
    /// Seconds per step, 1/60 by default.
    pub dt: f64,
    /// Where the rows are solved.
    pub backend: Backend,
    /// Part of the name of the adapter to use, or its index in [`adapters`](crate::adapters).
    pub adapter: Option<String>,
    /// Run on a hardware GPU whatever the scene's size, or fail.
    pub require_hardware: bool,
    /// How the rows are swept.
    pub solver: Solver,
    /// Biased sweeps per substep, 1 by default.
    pub iterations: u32,
    /// Exactly this many substeps everywhere, in a step that is never divided. With `None`, each
    /// island takes what it needs.
    pub substeps: Option<u32>,
    /// The most substeps that an island takes in one step, its divisions included, for those with a
    /// frame to meet. What that costs in error is in [`StepStats`](crate::StepStats). `None` is no
    /// cap.
    pub max_substeps: Option<u32>,
    /// The overlap or joint gap to aim for, as a share of the smaller body's least width, or in
    /// radians. `None` is 0.0075.
    pub tolerance: Option<f32>,
    /// The error that the `exact` backend allows in one of its own steps, in metres and radians.
    /// 1e-10 by default.
    pub precision: f64,
    /// CPU threads. `None` is one per core.
    pub threads: Option<u32>,
    /// Whether islands at rest stop being stepped. On by default.
    pub sleep: bool,
    /// Whether each substep starts from the forces of the last. On by default.
    pub warm_start: bool,
    /// Whether each substep ends with a sweep that takes out the speed gained from pushing
    /// overlaps apart. On by default.
    pub unbiased_sweep: bool,
    /// A factor on the natural frequency of contacts, 1 by default.
    pub stiffness: f32,
    /// The cap on graph colours, 24 by default and at most 32.
    pub max_colours: u32,
    /// The memory, in MB of 2²⁰ bytes, past which bodies and contacts are refused. 4096 by default.
    pub memory_limit_mb: u32,
    /// The low and high corners of a box. Moving bodies whose centre leaves it are removed.
    pub bounds: Option<[[f64; 3]; 2]>,
    /// Contacts to make room for at the start, 0 by default. Buffers grow by themselves either way.
    pub reserve_contacts: u32,
    /// The widest instruction set that the `cpu` backend may use.
    pub instruction_set: InstructionSet,
    /// Whether to time each kernel on the GPU, where the adapter can. It slows the step.
    pub gpu_timestamps: bool,
    /// For a moment after `dt` was shortened, the longer step in whose time overlaps still recover.
    /// The world sets it.
    #[serde(skip)]
    pub(crate) former_dt: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            gravity: [0.0, -9.81, 0.0],
            dt: 1.0 / 60.0,
            backend: Backend::Auto,
            adapter: None,
            require_hardware: false,
            solver: Solver::Pgs,
            iterations: 1,
            substeps: None,
            max_substeps: None,
            tolerance: None,
            precision: 1e-10,
            threads: None,
            sleep: true,
            warm_start: true,
            unbiased_sweep: true,
            stiffness: 1.0,
            max_colours: 24,
            memory_limit_mb: 4096,
            bounds: None,
            reserve_contacts: 0,
            instruction_set: InstructionSet::Auto,
            gpu_timestamps: false,
            former_dt: 0.0,
        }
    }
}

/// Gives each field a builder of its own name.
macro_rules! builders {
    ($($field:ident: $type:ty $(=> $wrap:expr)?,)*) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](field@Self::", stringify!($field), ").")]
        #[must_use]
        pub fn $field(self, $field: $type) -> Self {
            Self { $field: $($wrap)?($field), ..self }
        }
    )*};
}

impl Settings {
    builders! {
        gravity: impl Into<[f32; 3]> => Into::into,
        dt: f64,
        backend: Backend,
        adapter: &str => |name: &str| Some(name.into()),
        require_hardware: bool,
        solver: Solver,
        iterations: u32,
        substeps: u32 => Some,
        max_substeps: u32 => Some,
        tolerance: f32 => Some,
        precision: f64,
        threads: u32 => Some,
        sleep: bool,
        warm_start: bool,
        unbiased_sweep: bool,
        stiffness: f32,
        max_colours: u32,
        memory_limit_mb: u32,
        bounds: [[f64; 3]; 2] => Some,
        reserve_contacts: u32,
        instruction_set: InstructionSet,
        gpu_timestamps: bool,
    }

    /// Refuses settings that a world would refuse.
    pub(crate) fn validate(&self) -> Result<()> {
        for component in self.gravity {
            check_range("gravity", component, -1e9, 1e9)?;
        }
        check_range("dt", self.dt, 1e-7, 10.0)?;
        check_range("iterations", self.iterations, 1, 1000)?;
        check_range("substeps", self.substeps.unwrap_or(1), 1, MOST_SUBSTEPS)?;
        check_range("max_substeps", self.max_substeps.unwrap_or(1), 1, MOST_SUBSTEPS)?;
        if let Some((exactly, most)) = self.substeps.zip(self.max_substeps).filter(|it| it.0 > it.1)
        {
            let problem =
                format!("{exactly} is more than max_substeps, {most}; leave out one of the two");
            return Err(Error::invalid("substeps", problem));
        }
        check_range("tolerance", self.tolerance.unwrap_or(1.0), 1e-6, 1.0)?;
        check_range("precision", self.precision, 1e-13, 1e-4)?;
        check_range("threads", self.threads.unwrap_or(1), 1, 256)?;
        check_range("stiffness", self.stiffness, 0.01, 100.0)?;
        check_range("max_colours", self.max_colours, 0, MOST_COLOURS)?;
        check_range("memory_limit_mb", self.memory_limit_mb, 1, 1 << 20)?;
        if let Some([low, high]) = self.bounds
            && !(0..3).all(|axis| low[axis] < high[axis] && (high[axis] - low[axis]).is_finite())
        {
            let problem = "give two finite corners, the first below the second on every axis";
            return Err(Error::invalid("bounds", problem));
        }
        if self.require_hardware && matches!(self.backend, Backend::Cpu | Backend::Exact) {
            let problem = "this backend uses no GPU; choose the backend gpu or auto";
            return Err(Error::invalid("require_hardware", problem));
        }
        Ok(())
    }

    /// The most distance that gravity adds to a step's travel.
    pub(crate) fn fall(&self) -> f32 {
        glam::Vec3::from(self.gravity).length() * (self.dt * self.dt) as f32
    }

    /// The longest time that stands for a step to a row.
    pub(crate) fn longest_beat(&self) -> f32 {
        self.former_dt.max(self.dt as f32)
    }

    /// A contact's natural frequency, in radians per substep.
    pub(crate) fn frequency(&self) -> f32 {
        CONTACT_FREQUENCY * self.stiffness
    }

    /// Whether biased sweeps solve all friction. As in Box3D, they leave it to the warm start and the
    /// closing sweep if they can: friction has no damper, and solved twice it sets a tall heap ringing.
    pub(crate) fn biased_friction(&self) -> bool {
        !(self.warm_start && self.unbiased_sweep)
    }

    /// The colours that rows may take: none under Jacobi.
    pub(crate) fn colours(&self) -> u32 {
        match self.solver {
            Solver::Pgs => self.max_colours,
            Solver::Jacobi => 0,
        }
    }

    /// How many of them rows between two moving bodies may have. The rest are kept for rows against
    /// the ground. Under a cap a heap may be crushed, and use up every colour that it is offered, so
    /// enough are then kept for a floor and the walls around it.
    pub(crate) fn shared_colours(&self) -> u32 {
        let colours = self.colours();
        let kept =
            if self.max_substeps.is_some() && self.substeps.is_none() { colours / 3 } else { 0 };
        colours.saturating_sub(kept.max(1))
    }
}
