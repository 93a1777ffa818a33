//! The WGSL source, its kernels, and the Rust twins of the structs that only it needs.

use std::fmt::Write;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::buffers::Port;
use crate::articulation::Link;
use crate::bodies::Division;
use crate::collision::Row;
use crate::joints::{Constraint, JointRow};
use crate::settings::Settings;
use crate::solver::phases::{MechanismPhase, RowPhase, WarmSource};
use crate::solver::{Motion, Response, Softness};
use crate::{mechanism, slots, tuning};

pub(crate) const WORKGROUP: u32 = 64;
/// A dispatch axis holds 65,535 workgroups, so longer dispatches are folded into lines of this many.
pub(crate) const GROUPS_PER_LINE: u32 = 32_768;

/// The text of these files of wgsl/, joined.
macro_rules! wgsl {
    ($($name:literal)*) => {
        concat!($(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/wgsl/", $name, ".wgsl"))),*)
    };
}
pub(crate) use wgsl;

/// The solver's arithmetic and its kernels for large groups, which `gpu-resident` runs too.
const SHARED: &str = wgsl!(
    "types" "math" "spin" "integrate" "softness" "contact" "follow" "impact" "joint_row" "angles" "block" "jacobian"
    "constraint" "coupling" "solve_joints" "solve_bodies" "solve_colour" "solve_jacobi" "update_constraints"
    "breaking" "mechanism/layout" "mechanism/factor" "mechanism/solve" "mechanism/phases"
    "mechanism/joint_rows" "mechanism/blows"
);
const OWN: &str = wgsl!(
    "bindings" "solve_islands" "sum_pushes" "finish" "transfer" "tree/types" "tree/spatial"
    "tree/node" "tree/rule" "tree/solve" "tree/momentum" "tree/energy" "tree/phases"
);

/// The code that is left out while no body needs it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Extras {
    /// Axes of friction, and rolling resistance.
    pub surfaces: bool,
    pub rods: bool,
}

/// All the kernels as one module, with the host's constants in front.
fn source(settings: &Settings, extras: Extras) -> String {
    shared_source(settings, extras) + OWN
}

/// The constants and the kernels that `gpu` and `gpu-resident` share, without bindings.
pub(crate) fn shared_source(settings: &Settings, extras: Extras) -> String {
    let integers = [
        ("WORKGROUP", WORKGROUP),
        ("GROUPS_PER_LINE", GROUPS_PER_LINE),
        ("NONE", slots::NONE),
        ("ROW_COUNT", Row::COUNT),
        ("ROW_ONE_WAY", Row::ONE_WAY),
        ("ROW_ANCHORED", Row::ANCHORED),
        ("ROW_INHERITS", Row::INHERITS),
        ("ROW_KEEPS_FRICTION", Row::KEEPS_FRICTION),
        ("ROW_HEIRS_SHIFT", Row::HEIRS_SHIFT),
        ("WARM_FROM_ROWS", WarmSource::Rows as u32),
        ("WARM_FROM_LAST_SUBSTEP", WarmSource::LastSubstep as u32),
        ("WARM_FROM_BANK", WarmSource::Banked as u32),
        ("ROW_SURFACE", Row::SURFACE),
        ("ROW_BOUNCY", Row::BOUNCY),
        ("ROW_STATIC", Row::STATIC),
        ("ROW_FLAT", Row::FLAT),
        ("ROW_EVEN", Row::EVEN),
        ("ROW_CARRIED", Row::CARRIED),
        ("ROW_TURNS", Row::TURNS),
        ("ROW_ROUND", Row::ROUND),
        ("ROW_BEHIND", Row::BEHIND),
        ("ROW_AWAITED", Row::AWAITED),
        ("CONSTRAINT_ASSEMBLING", Constraint::ASSEMBLING),
        ("CONSTRAINT_BREAKS", Constraint::BREAKS),
        ("FEWEST_SUBSTEPS", tuning::FEWEST_SUBSTEPS),
        ("MOST_JOINT_ROWS", Constraint::MOST_JOINT_ROWS as u32),
        ("MOST_CONSTRAINTS", Link::MOST_CONSTRAINTS as u32),
        ("CONSTRAINT_PRESENT", Constraint::PRESENT),
        ("CONSTRAINT_IN_TREE", Constraint::IN_TREE),
        ("CONSTRAINT_SOLVED", Constraint::SOLVED),
        ("CONSTRAINT_MOVED", Constraint::MOVED),
        ("CONSTRAINT_CARDAN", Constraint::CARDAN),
        ("CONSTRAINT_INHERITS", Constraint::INHERITS),
        ("JOINT_ROW_STOP", JointRow::STOP),
        ("JOINT_ROW_MOTOR", JointRow::MOTOR),
        ("JOINT_ROW_SERVO", JointRow::SERVO),
        ("JOINT_ROW_SPRING", JointRow::SPRING),
        ("JOINT_ROW_RADIAL", JointRow::RADIAL),
        ("JOINT_ROW_SPIN", JointRow::SPIN),
        ("JOINT_ROW_LINEAR", JointRow::LINEAR),
        ("WARM_START_ROWS", phase_number(RowPhase::WarmStart)),
        ("LINEARISE", phase_number(RowPhase::Linearise { substep: 0 })),
        ("BIASED", phase_number(RowPhase::Biased { cold: false })),
        ("CLOSING", phase_number(RowPhase::Closing)),
        ("IMPACTS", 4),
        ("MECHANISM_STAND", mechanism_number(MechanismPhase::Stand { substep: 0 })),
        ("MECHANISM_PROBE", mechanism_number(MechanismPhase::Probe)),
        ("MECHANISM_RECOIL", mechanism_number(MechanismPhase::Recoil)),
        ("MECHANISM_START", mechanism_number(MechanismPhase::Start { substep: 0, stood: false })),
        ("MECHANISM_CLOSE", mechanism_number(MechanismPhase::Close)),
        ("IMPACT_SWEEPS", tuning::IMPACT_SWEEPS),
    ];
    let floats = [
        ("RECOVERY_STEPS", tuning::RECOVERY_STEPS),
        ("CLOSED", tuning::CLOSED),
        ("DIVISION_FALL", tuning::DIVISION_FALL),
        ("DEEPEST_IN_STATIC", tuning::DEEPEST_IN_STATIC),
        ("BOTTOMED_COMPLIANCE", tuning::BOTTOMED_COMPLIANCE),
        ("SLIPPING", tuning::SLIPPING),
        ("EVEN_LEVER", tuning::EVEN_LEVER),
        ("SHARED_GRIP", tuning::SHARED_GRIP),
        ("SHED_SHARE", tuning::SHED_SHARE),
        ("SHED_SPEED", tuning::SHED_SPEED),
        ("JOINT_STIFFNESS", tuning::JOINT_STIFFNESS),
        ("DRIVE_LEVERAGE", tuning::DRIVE_LEVERAGE),
        ("BREAKING", Constraint::BREAKING),
        ("BROKEN", Constraint::BROKEN),
        ("BREAKING_TOGETHER", tuning::BREAKING_TOGETHER),
        ("FIRM_STOP", tuning::FIRM_STOP),
        ("JOINT_ROW_RESIDUAL", tuning::JOINT_ROW_RESIDUAL),
        ("MOST_LEVERED_BLOW", tuning::MOST_LEVERED_BLOW),
        ("SERVO_STEPS", tuning::SERVO_STEPS),
        ("LEAST_PIVOT", tuning::LEAST_PIVOT),
        ("SLIMMEST_TREE", tuning::SLIMMEST_TREE),
        ("ROUNDED_SHIFT", tuning::ROUNDED_SHIFT),
        ("DRIVEN_TURN", tuning::DRIVEN_TURN),
        ("TAUT_INERTIA", tuning::TAUT_INERTIA),
        ("FIRMNESS", tuning::FIRMNESS),
        ("EASY_TURN", tuning::EASY_TURN),
        ("TOLERANCE", tuning::TOLERANCE),
        ("RELEASE_SPEED", tuning::RELEASE_SPEED),
        ("PUSH_SPEED", tuning::PUSH_SPEED),
        ("BOUNCE_FALL_STEPS", tuning::BOUNCE_FALL_STEPS),
        ("BLOW_FALL_STEPS", tuning::BLOW_FALL_STEPS),
        ("BOUNCE_SPEED", tuning::BOUNCE_SPEED),
        ("IMPACT_SPREAD", tuning::IMPACT_SPREAD),
    ];
    let switches = [
        ("WARM_START", settings.warm_start),
        ("UNBIASED_SWEEP", settings.unbiased_sweep),
        ("BIASED_FRICTION", settings.biased_friction()),
        ("SURFACES", extras.surfaces),
        ("RODS", extras.rods),
    ];
    let constants = (integers.into_iter().chain(mechanism::constants()))
        .map(|(name, value)| (name, format!("{value}u")))
        .chain(floats.map(|(name, value)| (name, format!("{value:?}f"))))
        .chain(switches.map(|(name, value)| (name, value.to_string())));
    let mut source = String::new();
    for (name, value) in constants {
        _ = writeln!(source, "const {name} = {value};");
    }
    source + SHARED
}

pub(crate) fn phase_number(phase: RowPhase) -> u32 {
    match phase {
        RowPhase::WarmStart => 0,
        RowPhase::Linearise { .. } => 1,
        RowPhase::Biased { .. } => 2,
        RowPhase::Closing => 3,
    }
}

fn mechanism_number(phase: MechanismPhase) -> u32 {
    match phase {
        MechanismPhase::Stand { .. } => 0,
        MechanismPhase::Probe => 1,
        MechanismPhase::Recoil => 2,
        MechanismPhase::Start { .. } => 3,
        MechanismPhase::Sweep => 4,
        MechanismPhase::Close => 5,
    }
}

macro_rules! kernels {
    ($($kernel:ident $entry:literal $port:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Kernel { $($kernel,)* }

        impl Kernel {
            pub const ALL: &[Self] = &[$(Self::$kernel,)*];

            pub fn entry_point(self) -> &'static str {
                match self { $(Self::$kernel => $entry,)* }
            }

            /// The buffer that it wants in bind group 1.
            pub fn port(self) -> Port {
                match self { $(Self::$kernel => Port::$port,)* }
            }
        }
    };
}

kernels! {
    UpdateBodies "update_bodies" BodyUpdates,
    UpdateRows "update_rows" RowUpdates,
    UpdateConstraints "update_constraints" ConstraintUpdates,
    PlaceConstraints "place_constraints" Placements,
    SolveIslands "solve_islands" Outcomes,
    SolveBouncingIslands "solve_bouncing_islands" Outcomes,
    SolveJointedIslands "solve_jointed_islands" Outcomes,
    SolveJointedBouncingIslands "solve_jointed_bouncing_islands" Outcomes,
    Begin "begin" Outcomes,
    Bank "bank" Outcomes,
    Accelerate "accelerate" Outcomes,
    Advance "advance" Outcomes,
    Finish "finish" Outcomes,
    ColourWarmStart "colour_warm_start" Outcomes,
    ColourBiased "colour_biased" Outcomes,
    ColourClosing "colour_closing" Outcomes,
    ColourImpacts "colour_impacts" Outcomes,
    JacobiWarmStart "jacobi_warm_start" Outcomes,
    JacobiBiased "jacobi_biased" Outcomes,
    JacobiClosing "jacobi_closing" Outcomes,
    JacobiImpacts "jacobi_impacts" Outcomes,
    ConstraintsLinearise "constraints_linearise" Outcomes,
    ConstraintsBiased "constraints_biased" Outcomes,
    ConstraintsClosing "constraints_closing" Outcomes,
    SweepCouplings "sweep_couplings" Outcomes,
    TreesBegin "trees_begin" Rules,
    TreesBank "trees_bank" Rules,
    TreesAccelerate "trees_accelerate" Rules,
    TreesSweep "trees_sweep" Rules,
    TreesAdvance "trees_advance" Rules,
    TreesClose "trees_close" Rules,
    TreesFinish "trees_finish" Rules,
    MechanismsStand "mechanisms_stand" Workings,
    MechanismsSolve "mechanisms_solve" Workings,
    ColourBlows "colour_blows" Outcomes,
    SumPushes "sum_pushes" Outcomes,
    SampleRows "sample_rows" EventSamples,
    SampleConstraints "sample_constraints" EventSamples,
}

/// Compiles each kernel when it is first needed: most scenes use a few.
pub(super) struct Pipelines {
    pub extras: Extras,
    module: wgpu::ShaderModule,
    layout: wgpu::PipelineLayout,
    compiled: [Option<wgpu::ComputePipeline>; Kernel::ALL.len()],
}

impl Pipelines {
    pub fn new(
        device: &wgpu::Device,
        groups: [&wgpu::BindGroupLayout; 2],
        settings: &Settings,
        extras: Extras,
    ) -> Self {
        let source = wgpu::ShaderSource::Wgsl(source(settings, extras).into());
        let module = device
            .create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("solver"), source });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: Some("solver"),
            bind_group_layouts: &groups.map(Some),
            immediate_size: 0,
        });
        Self { extras, module, layout, compiled: [const { None }; _] }
    }

    pub fn get(&mut self, device: &wgpu::Device, kernel: Kernel) -> &wgpu::ComputePipeline {
        self.compiled[kernel as usize].get_or_insert_with(|| {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(kernel.entry_point()),
                layout: Some(&self.layout),
                module: &self.module,
                entry_point: Some(kernel.entry_point()),
                compilation_options: Default::default(),
                cache: None,
            })
        })
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Body {
    pub motion: Motion,
    pub response: Response,
    pub moved: Motion,
    pub mark: Motion,
    pub travel: Vec3,
    pub top_speed: f32,
    pub swing: [f32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RowUpdate {
    /// A `Row`, without its alignment.
    pub row: [u32; size_of::<Row>() / 4],
    pub slot: u32,
    pub padding: [u32; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct BodyUpdate {
    pub body: crate::bodies::Dynamics,
    pub slot: u32,
    pub padding: [u32; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ConstraintSlot {
    pub constraint: Constraint,
    /// Only the shader looks inside.
    pub work: [[f32; 4]; 17],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Node {
    pub link: Link,
    /// Only the shader looks inside, as at a `Rule`.
    pub work: [[f32; 4]; 74],
}

pub(super) type Rule = [[f32; 4]; 3];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct EventSample {
    pub values: [f32; 6],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Dispatch {
    pub gravity: Vec3,
    pub dt: f32,
    pub first: u32,
    pub count: u32,
    pub substeps: u32,
    pub option: u32,
    pub first_substep: u32,
    pub end_substep: u32,
    pub iterations: u32,
    pub frequency: f32,
    pub split_compliance: f32,
    pub phase: u32,
    pub jacobi: u32,
    pub list: u32,
    pub step: f32,
    pub elapsed: f32,
    pub carried: f32,
    pub constraint_age: f32,
}

impl Dispatch {
    /// With what the settings decide, and no items.
    pub fn new(settings: &Settings) -> Self {
        Self::within(Division::WHOLE, settings)
    }

    /// The parameters of a phase of mechanisms that are `spacing` threads apart, and whether
    /// `mechanisms_stand` comes before `mechanisms_solve` in it.
    pub fn of_mechanisms(self, phase: MechanismPhase, spacing: u32) -> (Self, bool) {
        let with = Self { phase: mechanism_number(phase), end_substep: spacing, ..self };
        match phase {
            MechanismPhase::Stand { substep } => (Self { first_substep: substep, ..with }, true),
            MechanismPhase::Start { substep, stood } => {
                (Self { first_substep: substep, option: stood.into(), ..with }, true)
            }
            _ => (with, false),
        }
    }

    /// The parameters for one division of a step.
    pub fn within(division: Division, settings: &Settings) -> Self {
        Self {
            gravity: settings.gravity.into(),
            dt: division.seconds(settings.dt) as f32,
            step: settings.dt as f32,
            elapsed: Division { start: 0, ..division }.seconds(settings.dt) as f32,
            carried: division.carried(),
            frequency: settings.frequency(),
            iterations: settings.iterations,
            split_compliance: Softness::split_compliance(settings),
            ..Zeroable::zeroed()
        }
    }
}

#[cfg(test)]
pub(crate) mod tests;
