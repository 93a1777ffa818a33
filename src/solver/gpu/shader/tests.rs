//! Checks the shaders without a device.

use std::mem::offset_of;

use naga::back::{hlsl, msl};

use super::*;
use crate::bodies::Dynamics;
use crate::joints::{End, Placement};
use crate::solver::Outcome;

pub(crate) fn validated(source: &str) -> (naga::Module, naga::valid::ModuleInfo) {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let mut validator = naga::valid::Validator::new(
        naga::valid::ValidationFlags::all(),
        naga::valid::Capabilities::empty(),
    );
    let info = validator
        .validate(&module)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    (module, info)
}

#[test]
fn structs_have_the_layout_of_their_rust_twins() {
    let (module, _) = validated(&source(&Settings::default(), Extras::default()));
    // A `vec4` of the shader's may stand for several fields, and starts at the one that it names.
    macro_rules! offset {
        ($name:ident, $first:ident $($other:ident)?) => {
            offset_of!($name, $first)
        };
    }
    macro_rules! check {
        ($($name:ident { $($field:ident $(= $twin:ident)?)* })*) => {$(
            let found = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(stringify!($name)));
            let Some(naga::TypeInner::Struct { members, span }) = found.map(|(_, ty)| &ty.inner) else {
                panic!("no struct {}", stringify!($name));
            };
            let shader: Vec<_> = members.iter().map(|it| (it.name.as_deref().unwrap(), it.offset as usize)).collect();
            assert_eq!(shader, [$((stringify!($field), offset!($name, $($twin)? $field))),*]);
            assert_eq!(*span as usize, size_of::<$name>(), "size of {}", stringify!($name));
        )*};
    }
    check! {
        Dynamics { rotation linear inverse_mass angular gyroscopic inverse_moments linear_damping
                   inverse_products angular_damping force slot torque unused }
        Motion { linear angular }
        Response { moments products }
        Body { motion response moved mark travel unused swing }
        Row { head = body_a normal offset friction_force forces points axis rolling_torque }
        Line { linear flags angular speed range bounds stiffness damping force load }
        End { linear body angular }
        Tie { lock_force flags lock_torque width load_force line_count load_torque slot ends goals
              drift goal_rotation lines }
        TieSlot { tie work }
        Link { moments mass products body inverse_moments inverse_mass inverse_products spread
               armature parent turning lead ties side bears }
        Placement { offset angles }
        RowUpdate { row slot }
        Outcome { travel rotation linear angular error overlap }
        Sighting { values }
        Dispatch { gravity dt first count substeps option first_substep end_substep iterations frequency
                   split_give phase jacobi list }
    }
    for (name, size) in [("Node", size_of::<Node>()), ("Rule", size_of::<Rule>())] {
        let (_, found) =
            module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name)).unwrap();
        assert_eq!(found.inner.size(module.to_ctx()) as usize, size, "size of {name}");
    }
}

/// Writes one kernel as MSL and as HLSL.
pub(crate) fn translate(module: &naga::Module, info: &naga::valid::ModuleInfo, name: &str) {
    // As wgpu does, this drops all that the kernel does not use.
    let entry = Some((naga::ShaderStage::Compute, name));
    let (module, info) =
        naga::back::pipeline_constants::process_overrides(module, info, entry, &Default::default())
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
    let translation =
        hlsl::Writer::new(&mut direct, &options, &pipeline).write(&module, &info, None).unwrap();
    assert!(
        translation.entry_point_names.iter().all(Result::is_ok) && direct.contains(name),
        "{name}"
    );
}

#[test]
fn every_kernel_translates_to_msl_and_hlsl() {
    let plain = Settings { warm_start: false, unbiased_sweep: false, ..Settings::default() };
    let all = Extras { surfaces: true, rods: true };
    for (settings, extras) in [(Settings::default(), all), (plain, Extras::default())] {
        let (module, info) = validated(&source(&settings, extras));
        assert_eq!(module.entry_points.len(), Kernel::ALL.len());
        Kernel::ALL.iter().for_each(|kernel| translate(&module, &info, kernel.entry_point()));
    }
}
