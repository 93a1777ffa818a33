//! Turns each compute kernel of a WGSL module into SPIR-V, with the checks that wgpu would add.

use naga::back::{pipeline_constants, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{AddressSpace, ResourceBinding, ShaderStage};

use crate::Result;

pub struct Kernel {
    pub name: String,
    pub words: Vec<u32>,
    /// The buffers that it uses.
    pub buffers: Vec<(ResourceBinding, AddressSpace)>,
}

pub fn kernels(source: &str, is_chosen: impl Fn(&str) -> bool) -> Result<Vec<Kernel>> {
    let module = naga::front::wgsl::parse_str(source).map_err(|it| it.emit_to_string(source))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    let info = info.map_err(|error| error.emit_to_string(source))?;
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::empty(),
        // The device checks the bounds of buffers, so the shader checks only those of other arrays.
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            ..Default::default()
        },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Native,
        force_loop_bounding: true,
        ..Default::default()
    };
    let translate = |name: &String| {
        // This drops all that the kernel does not use.
        let only = Some((ShaderStage::Compute, name.as_str()));
        let (module, info) =
            pipeline_constants::process_overrides(&module, &info, only, &Default::default())?;
        let globals = module.global_variables.iter();
        Ok(Kernel {
            name: name.clone(),
            words: spv::write_vec(&module, &info, &options, None)?,
            buffers: globals.filter_map(|(_, it)| Some((it.binding?, it.space))).collect(),
        })
    };
    let entries = module.entry_points.iter().filter(|it| it.stage == ShaderStage::Compute);
    entries.map(|it| &it.name).filter(|name| is_chosen(name)).map(translate).collect()
}
