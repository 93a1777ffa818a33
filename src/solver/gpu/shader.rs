//! The WGSL source, its kernels, and the Rust twins of the structs that only it needs.

use std::fmt::Write;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::buffers::Port;
use crate::collision::Row;
use crate::settings::Settings;
use crate::solver::phases::WarmSource;
use crate::solver::{Motion, Response};
use crate::{slots, tuning};

pub(super) const WORKGROUP: u32 = 64;
/// A dispatch axis holds 65,535 workgroups, so longer dispatches are folded into lines of this many.
pub(super) const GROUPS_PER_LINE: u32 = 32_768;

const FILES: [&str; 11] = [
    include_str!("../../../wgsl/types.wgsl"),
    include_str!("../../../wgsl/math.wgsl"),
    include_str!("../../../wgsl/integrate.wgsl"),
    include_str!("../../../wgsl/softness.wgsl"),
    include_str!("../../../wgsl/contact.wgsl"),
    include_str!("../../../wgsl/impact.wgsl"),
    include_str!("../../../wgsl/solve_bodies.wgsl"),
    include_str!("../../../wgsl/solve_colour.wgsl"),
    include_str!("../../../wgsl/solve_jacobi.wgsl"),
    include_str!("../../../wgsl/solve_islands.wgsl"),
    include_str!("../../../wgsl/transfer.wgsl"),
];

/// All the kernels as one module, with the host's constants in front.
pub(super) fn source(settings: &Settings) -> String {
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
        ("IMPACT_SWEEPS", tuning::IMPACT_SWEEPS),
    ];
    let floats = [
        ("RECOVERY_STEPS", tuning::RECOVERY_STEPS),
        ("SHED_SHARE", tuning::SHED_SHARE),
        ("SHED_SPEED", tuning::SHED_SPEED),
        ("PUSH_SPEED", tuning::PUSH_SPEED),
        ("BOUNCE_FALL_STEPS", tuning::BOUNCE_FALL_STEPS),
        ("BOUNCE_SPEED", tuning::BOUNCE_SPEED),
        ("IMPACT_SPREAD", tuning::IMPACT_SPREAD),
    ];
    let switches =
        [("WARM_START", settings.warm_start), ("UNBIASED_SWEEP", settings.unbiased_sweep)];
    let constants = (integers.map(|(name, value)| (name, format!("{value}u"))).into_iter())
        .chain(floats.map(|(name, value)| (name, format!("{value:?}f"))))
        .chain(switches.map(|(name, value)| (name, value.to_string())));
    let mut source = String::new();
    for (name, value) in constants {
        _ = writeln!(source, "const {name} = {value};");
    }
    source + &FILES.concat()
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
    SolveIslands "solve_islands" Outcomes,
    SolveBouncingIslands "solve_bouncing_islands" Outcomes,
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
    SumPushes "sum_pushes" Outcomes,
    SightRows "sight_rows" Sightings,
}

/// Compiles each kernel when it is first needed: most scenes use a few.
pub(super) struct Pipelines {
    module: wgpu::ShaderModule,
    layout: wgpu::PipelineLayout,
    compiled: [Option<wgpu::ComputePipeline>; Kernel::ALL.len()],
}

impl Pipelines {
    pub fn new(
        device: &wgpu::Device,
        groups: [&wgpu::BindGroupLayout; 2],
        settings: &Settings,
    ) -> Self {
        let source = wgpu::ShaderSource::Wgsl(source(settings).into());
        let module = device
            .create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("solver"), source });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: Some("solver"),
            bind_group_layouts: &groups.map(Some),
            immediate_size: 0,
        });
        Self { module, layout, compiled: Default::default() }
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
    pub unused: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RowUpdate {
    pub row: Row,
    pub slot: u32,
    pub padding: [u32; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sighting {
    pub separations: [f32; 4],
    pub load: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Dispatch {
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
    pub split_give: f32,
    pub padding: [u32; 3],
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use naga::back::{hlsl, msl};

    use super::*;
    use crate::bodies::Dynamics;
    use crate::collision::Point;
    use crate::solver::Outcome;

    fn validated(settings: &Settings) -> (naga::Module, naga::valid::ModuleInfo) {
        let source = source(settings);
        let module = naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
        let mut validator = naga::valid::Validator::new(
            naga::valid::ValidationFlags::all(),
            naga::valid::Capabilities::empty(),
        );
        let info = validator
            .validate(&module)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
        (module, info)
    }

    #[test]
    fn structs_have_the_layout_of_their_rust_twins() {
        let (module, _) = validated(&Settings::default());
        macro_rules! check {
            ($($name:ident { $($field:ident)* })*) => {$(
                let found = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(stringify!($name)));
                let Some(naga::TypeInner::Struct { members, span }) = found.map(|(_, ty)| &ty.inner) else {
                    panic!("no struct {}", stringify!($name));
                };
                let shader: Vec<_> = members.iter().map(|it| (it.name.as_deref().unwrap(), it.offset as usize)).collect();
                assert_eq!(shader, [$((stringify!($field), offset_of!($name, $field))),*]);
                assert_eq!(*span as usize, size_of::<$name>(), "size of {}", stringify!($name));
            )*};
        }
        check! {
            Dynamics { rotation linear inverse_mass angular gyroscopic inverse_moments linear_damping
                       inverse_products angular_damping force slot torque unused }
            Motion { linear error angular overlap }
            Response { moments linear products strikes }
            Body { motion response moved mark travel unused }
            Point { arm separation }
            Row { body_a body_b flags friction normal width offset load centre restitution
                  friction_force twist_torque forces points }
            RowUpdate { row slot }
            Outcome { travel rotation linear angular error overlap }
            Sighting { separations load }
            Dispatch { gravity dt first count substeps option first_substep end_substep iterations frequency split_give }
        }
    }

    #[test]
    fn every_kernel_translates_to_msl_and_hlsl() {
        let plain = Settings { warm_start: false, unbiased_sweep: false, ..Settings::default() };
        for settings in [Settings::default(), plain] {
            let (module, info) = validated(&settings);
            assert_eq!(module.entry_points.len(), Kernel::ALL.len());
            for kernel in Kernel::ALL {
                // As wgpu does, this drops all that the kernel does not use.
                let (stage, name) = (naga::ShaderStage::Compute, kernel.entry_point());
                let (module, info) = naga::back::pipeline_constants::process_overrides(
                    &module,
                    &info,
                    Some((stage, name)),
                    &Default::default(),
                )
                .unwrap();
                let options = msl::Options { lang_version: (2, 1), ..Default::default() };
                let (metal, translation) =
                    msl::write_string(&module, &info, &options, &Default::default()).unwrap();
                assert!(
                    translation.entry_point_names.iter().all(Result::is_ok) && metal.contains(name),
                    "{name}"
                );

                let (mut direct, options, pipeline) =
                    (String::new(), hlsl::Options::default(), Default::default());
                let translation = hlsl::Writer::new(&mut direct, &options, &pipeline)
                    .write(&module, &info, None)
                    .unwrap();
                assert!(
                    translation.entry_point_names.iter().all(Result::is_ok)
                        && direct.contains(name),
                    "{name}"
                );
            }
        }
    }
}
