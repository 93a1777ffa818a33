//! The render pipelines, from the shaders in wgsl/render.

use wgpu::CompareFunction::{Always, Greater};

use super::stage::Instance;
use super::surface::Vertex;

pub const SAMPLES: u32 = 4;
/// Depth runs from 1 at the eye to 0 at the horizon, where floats are finest.
pub const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
pub const OCCLUSION: wgpu::TextureFormat = wgpu::TextureFormat::R8Unorm;

const SOURCE: &str = concat!(
    include_str!("../../wgsl/render/view.wgsl"),
    include_str!("../../wgsl/render/bodies.wgsl"),
    include_str!("../../wgsl/render/screen.wgsl"),
    include_str!("../../wgsl/render/occlusion.wgsl"),
);

const BUFFERS: [Option<wgpu::VertexBufferLayout>; 2] = [
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3],
    }),
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<Instance>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![
            2 => Float32x3, 3 => Float32x4, 4 => Float32x3, 5 => Unorm8x4, 6 => Uint32,
        ],
    }),
];

pub struct Pipelines {
    pub shadow: wgpu::RenderPipeline,
    /// The depths that the camera sees, from which ambient occlusion is found and then smoothed.
    pub depths: wgpu::RenderPipeline,
    pub occlusion: [wgpu::RenderPipeline; 2],
    pub sky: wgpu::RenderPipeline,
    /// In the order of [`Layer`](super::stage::Layer).
    pub layers: [wgpu::RenderPipeline; 3],
    pub text: wgpu::RenderPipeline,
    /// The view's uniform; and the shadow map, its sampler, the text, the depths and the occlusion.
    pub groups: [wgpu::BindGroupLayout; 2],
}

impl Pipelines {
    pub fn new(device: &wgpu::Device, format: wgpu::TextureFormat) -> Self {
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some("render"),
            source: wgpu::ShaderSource::Wgsl(SOURCE.into()),
        });
        let groups = group_layouts(device);
        // Without a test of depth, it draws on the occlusion and not on the picture.
        let make = |vertex, fragment: Option<&str>, depth_test: Option<_>, is_opaque: bool| {
            let format = if depth_test.is_some() { format } else { OCCLUSION };
            // A pass of depths alone writes a map that the second group holds.
            let used = if fragment.is_some() { &groups[..] } else { &groups[..1] };
            let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                bind_group_layouts: &used.iter().map(Some).collect::<Vec<_>>(),
                ..Default::default()
            });
            let blend = (!is_opaque).then_some(wgpu::BlendState::ALPHA_BLENDING);
            let targets = [Some(wgpu::ColorTargetState { blend, ..format.into() })];
            let has_models = matches!(vertex, "place" | "place_in_light" | "place_in_view");
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: fragment,
                layout: Some(&layout),
                vertex: wgpu::VertexState {
                    module: &module,
                    entry_point: Some(vertex),
                    compilation_options: Default::default(),
                    buffers: if has_models { &BUFFERS } else { &[] },
                },
                primitive: wgpu::PrimitiveState {
                    cull_mode: has_models.then_some(wgpu::Face::Back),
                    ..Default::default()
                },
                depth_stencil: depth_test.map(|depth_compare| wgpu::DepthStencilState {
                    format: DEPTH,
                    depth_write_enabled: Some(is_opaque),
                    depth_compare: Some(depth_compare),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: wgpu::MultisampleState {
                    count: if fragment.is_some() && depth_test.is_some() { SAMPLES } else { 1 },
                    ..Default::default()
                },
                fragment: fragment.map(|entry| wgpu::FragmentState {
                    module: &module,
                    entry_point: Some(entry),
                    compilation_options: Default::default(),
                    targets: &targets,
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        Self {
            shadow: make("place_in_light", None, Some(Greater), true),
            depths: make("place_in_view", None, Some(Greater), true),
            occlusion: ["find_occlusion", "smooth_occlusion"]
                .map(|entry| make("cover_screen", Some(entry), None, true)),
            sky: make("cover_screen", Some("paint_sky"), Some(Always), true),
            layers: [
                make("place", Some("shade"), Some(Greater), true),
                make("place", Some("shade_glass"), Some(Greater), false),
                make("place", Some("paint_flat"), Some(Always), false),
            ],
            text: make("cover_panel", Some("paint_text"), Some(Always), false),
            groups,
        }
    }
}

fn group_layouts(device: &wgpu::Device) -> [wgpu::BindGroupLayout; 2] {
    let texture = |sample_type| wgpu::BindingType::Texture {
        sample_type,
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    };
    let view = [wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset: false,
        min_binding_size: None,
    }];
    let textures = [
        texture(wgpu::TextureSampleType::Depth),
        wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison),
        texture(wgpu::TextureSampleType::Float { filterable: false }),
        texture(wgpu::TextureSampleType::Depth),
        texture(wgpu::TextureSampleType::Float { filterable: false }),
    ];
    [&view[..], &textures].map(|types| {
        let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
            ty,
            count: None,
        };
        let entries = &(0..).zip(types).map(entry).collect::<Vec<_>>();
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
    })
}
