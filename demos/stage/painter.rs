//! Draws every body as its box, straight from the world's buffers.

use rockfall::embed::wgpu31::Buffers;

use super::{Canvas, DEPTH, Stage, wgpu};

const SKY: wgpu::Color = wgpu::Color { r: 0.01, g: 0.015, b: 0.03, a: 1.0 };

impl Stage {
    /// A bind group of whole buffers, each with its binding.
    pub fn bind(
        &self,
        layout: &wgpu::BindGroupLayout,
        buffers: &[(u32, &wgpu::Buffer)],
    ) -> wgpu::BindGroup {
        let entries = buffers.iter().map(|&(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        });
        let entries = &entries.collect::<Vec<_>>();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    }

    /// A pipeline of `source`'s two entry points, which may use camera.wgsl.
    pub fn pipeline(
        &self,
        source: &str,
        topology: wgpu::PrimitiveTopology,
    ) -> wgpu::RenderPipeline {
        let source =
            wgpu::ShaderSource::Wgsl([include_str!("camera.wgsl"), source].concat().into());
        let module =
            &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(self.format.into())],
            }),
            primitive: wgpu::PrimitiveState {
                topology,
                cull_mode: Some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Greater),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    }
}

pub struct Painter {
    /// `Camera` in camera.wgsl.
    pub camera: wgpu::Buffer,
    eye_and_focus: [[f32; 3]; 2],
    pipeline: wgpu::RenderPipeline,
    /// With the version of the buffers that it binds.
    group: Option<(u64, wgpu::BindGroup)>,
}

impl Painter {
    pub fn new(stage: &Stage, eye: [f32; 3], focus: [f32; 3]) -> Self {
        let camera = stage.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 32,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let source = rockfall::embed::wgsl(0) + include_str!("boxes.wgsl");
        let pipeline = stage.pipeline(&source, wgpu::PrimitiveTopology::TriangleList);
        Self { camera, eye_and_focus: [eye, focus], pipeline, group: None }
    }

    /// Draws the bodies `blend` of the way through the last step, then whatever `more` does.
    pub fn paint(
        &mut self,
        (stage, canvas): (&Stage, &Canvas),
        buffers: &Buffers,
        blend: f32,
        more: impl FnOnce(&mut wgpu::RenderPass),
    ) {
        self.group.take_if(|(version, _)| *version != buffers.version);
        let (_, group) = self.group.get_or_insert_with(|| {
            let Buffers { poses, previous_poses, bodies, .. } = buffers;
            let entries = [(0, poses), (1, previous_poses), (3, bodies), (8, &self.camera)];
            (buffers.version, stage.bind(&self.pipeline.get_bind_group_layout(0), &entries))
        });
        let ([eye, focus], size) = (self.eye_and_focus, canvas.colour.texture().size());
        let camera =
            [&eye[..], &[size.width as f32 / size.height as f32], &focus, &[blend]].concat();
        stage.queue.write_buffer(&self.camera, 0, bytemuck::cast_slice(&camera));

        let mut encoder = stage.device.create_command_encoder(&Default::default());
        let store = wgpu::StoreOp::Store;
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &canvas.colour,
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(SKY), store },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &canvas.depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &*group, &[]);
        pass.draw(0..36, 0..buffers.slots);
        more(&mut pass);
        drop(pass);
        stage.queue.submit([encoder.finish()]);
    }
}
