//! The WGSL of the whole step, and its kernels, each bound to just the buffers that it uses.

use std::collections::HashMap;

use wgpu::{BufferBindingType as Access, naga};

use super::table::Table;
use super::tables::Tables;
use super::{header, strips};
use crate::error::Result;
use crate::geometry::{self, Kinds};
use crate::settings::Settings;
use crate::solver::Gpu;
use crate::solver::shader::{Dispatch, Extras, shared_source, wgsl};

const FILES: &str = wgsl!(
    "resident/types" "resident/common" "resident/effort" "resident/control" "resident/scan" "resident/refit"
    "resident/grid" "resident/pairs" "resident/triage" "resident/measure" "resident/rows"
    "resident/turning" "resident/squeeze"
    "resident/islands" "resident/colouring" "resident/schedule" "resident/tallies"
    "resident/tracker" "resident/commit" "resident/notices" "resident/show"
);

/// The code that is left out until the world needs it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Switches {
    pub kinds: Kinds,
    pub extras: Extras,
    pub joints: bool,
}

#[derive(PartialEq)]
pub(super) struct Binding {
    name: String,
    kind: String,
    access: Access,
    buffer: wgpu::Buffer,
}

impl Binding {
    pub fn uniform(name: &str, kind: &str, buffer: &wgpu::Buffer) -> Self {
        Self {
            name: name.into(),
            kind: kind.into(),
            access: Access::Uniform,
            buffer: buffer.clone(),
        }
    }

    pub fn storage(name: &str, element: &str, buffer: &wgpu::Buffer) -> Self {
        let access = Access::Storage { read_only: matches!(name, "schedule" | "shapes") };
        Self { access, ..Self::uniform(name, &format!("array<{element}>"), buffer) }
    }

    pub fn of_table(table: &Table) -> Vec<Self> {
        if let [(_, only)] = &table.buffers[..] {
            return vec![Self::storage(table.name, table.element, only)];
        }
        let strip = |(index, (_, buffer)): (usize, &(_, _))| {
            let name = format!("{}_{index}", table.name);
            Self::storage(&name, &format!("{name}_strip"), buffer)
        };
        table.buffers.iter().enumerate().map(strip).collect()
    }

    /// The parameters of a dispatch, which are chosen by an offset.
    fn is_dynamic(&self) -> bool {
        self.name == "dispatch"
    }
}

pub(super) fn source(settings: &Settings, switches: Switches, tables: &Tables) -> String {
    let mut code = shared_source(settings, switches.extras) + &geometry::source(switches.kinds);
    code += &(header::constants() + FILES + &strips::row_accessors(&tables.rows.strips));
    code += &format!("const JOINTS = {};\n", switches.joints);
    for table in tables.all().filter(|table| table.buffers.len() > 1) {
        code = strips::rewrite(&code, table.name, &table.strips);
        for (index, strip) in table.strips.iter().enumerate() {
            code += &strips::declaration(&format!("{}_{index}_strip", table.name), strip);
        }
    }
    for (index, Binding { name, kind, access, .. }) in tables.bindings().into_iter().enumerate() {
        let space = match access {
            Access::Uniform => "uniform",
            Access::Storage { read_only: true } => "storage, read",
            Access::Storage { read_only: false } => "storage, read_write",
        };
        code += &format!("@group(0) @binding({index}) var<{space}> {name}: {kind};\n");
    }
    code
}

/// For each entry point, the bindings that it uses.
pub(super) fn uses(source: &str) -> Result<HashMap<String, Vec<u32>>, String> {
    use naga::valid::{Capabilities, ValidationFlags, Validator};
    let module = naga::front::wgsl::parse_str(source).map_err(|it| it.emit_to_string(source))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module);
    let info = info.map_err(|error| error.emit_to_string(source))?;
    let of_entry = |(index, entry): (usize, &naga::EntryPoint)| {
        let globals = module.global_variables.iter();
        let used = globals.filter(|(handle, _)| !info.get_entry_point(index)[*handle].is_empty());
        let bindings = used.filter_map(|(_, global)| Some(global.binding.as_ref()?.binding));
        (entry.name.clone(), bindings.collect())
    };
    Ok(module.entry_points.iter().enumerate().map(of_entry).collect())
}

pub(super) struct Kernel {
    pub pipeline: wgpu::ComputePipeline,
    pub group: wgpu::BindGroup,
    pub takes_parameters: bool,
}

/// Compiles each kernel when it is first needed.
#[derive(Default)]
pub(super) struct Program {
    switches: Switches,
    bindings: Vec<Binding>,
    code: String,
    module: Option<wgpu::ShaderModule>,
    uses: HashMap<String, Vec<u32>>,
    pipelines: HashMap<&'static str, (wgpu::BindGroupLayout, wgpu::ComputePipeline)>,
    kernels: HashMap<&'static str, Kernel>,
}

impl Program {
    /// Forgets what other switches, strips or buffers have outdated.
    pub fn refresh(
        &mut self,
        gpu: &Gpu,
        settings: &Settings,
        switches: Switches,
        tables: &Tables,
    ) -> Result<()> {
        let bindings = tables.bindings();
        if bindings == self.bindings && switches == self.switches {
            return Ok(());
        }
        self.kernels.clear();
        let code = source(settings, switches, tables);
        if code != self.code {
            self.uses = uses(&code).map_err(|error| gpu.fail(error))?;
            let (label, source) = (Some("step"), wgpu::ShaderSource::Wgsl(code.as_str().into()));
            let descriptor = wgpu::ShaderModuleDescriptor { label, source };
            self.module = Some(gpu.device.create_shader_module(descriptor));
            self.pipelines.clear();
            self.code = code;
        }
        (self.bindings, self.switches) = (bindings, switches);
        Ok(())
    }

    pub fn kernel(&mut self, device: &wgpu::Device, name: &'static str) -> &Kernel {
        let Self { bindings, module, uses, pipelines, kernels, .. } = self;
        kernels.entry(name).or_insert_with(|| {
            let used = || uses[name].iter().map(|&index| (index, &bindings[index as usize]));
            let (layout, pipeline) = pipelines.entry(name).or_insert_with(|| {
                let module = module.as_ref().expect("the program has been refreshed");
                compile(device, module, name, used())
            });
            let entries = used().map(|(binding, it)| {
                let size = it.is_dynamic().then_some(size_of::<Dispatch>() as u64);
                let (buffer, size) = (&it.buffer, size.and_then(wgpu::BufferSize::new));
                let resource = wgpu::BufferBinding { buffer, offset: 0, size };
                wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(resource) }
            });
            let (label, entries) = (Some(name), &entries.collect::<Vec<_>>());
            Kernel {
                pipeline: pipeline.clone(),
                group: device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label,
                    layout,
                    entries,
                }),
                takes_parameters: used().any(|(_, it)| it.is_dynamic()),
            }
        })
    }
}

fn compile<'a>(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    name: &str,
    used: impl Iterator<Item = (u32, &'a Binding)>,
) -> (wgpu::BindGroupLayout, wgpu::ComputePipeline) {
    let entries = used.map(|(binding, it)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty: it.access,
            has_dynamic_offset: it.is_dynamic(),
            min_binding_size: None,
        },
        count: None,
    });
    let (label, entries) = (Some(name), &entries.collect::<Vec<_>>());
    let group =
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries });
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label,
        bind_group_layouts: &[Some(&group)],
        immediate_size: 0,
    });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&layout),
        module,
        entry_point: label,
        compilation_options: Default::default(),
        cache: None,
    });
    (group, pipeline)
}
