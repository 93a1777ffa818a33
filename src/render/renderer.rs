//! Draws a stage: a pass from the sun for the shadows, three for ambient occlusion, and the picture.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice};
use glam::{DQuat, DVec3, Vec4};
use wgpu::{BufferUsages, TextureUsages};

use super::camera::Camera;
use super::device::Gpu;
use super::pipelines::{DEPTH, OCCLUSION, Pipelines, SAMPLES};
use super::stage::{Instance, Layer, Stage};
use super::text;
use crate::failure::Failure;

/// Towards the sun, where y is up: over the default camera's left shoulder.
const SUN: DVec3 = DVec3::new(-0.45, 0.8, 0.5);
/// Shadows are cast this share of the camera's distance to each side of its target.
const SHADOW_REACH: f64 = 0.8;
/// The nearest that can be seen, as a share of the camera's distance.
const NEAR: f64 = 1e-3;

/// `View` of wgsl/render/view.wgsl, which says what each part holds.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct View {
    camera: [Vec4; 3],
    light: [Vec4; 3],
    sun: Vec4,
    up: Vec4,
    screen: Vec4,
    sizes: Vec4,
}

/// A model, and its part of the instances.
type Draw = (usize, Range<u32>);

/// The textures whose size goes with the picture's.
struct Targets {
    size: [u32; 2],
    samples: wgpu::TextureView,
    depth: wgpu::TextureView,
    shadow: wgpu::TextureView,
    /// The camera's depths with one sample to a pixel, and the occlusion as found and as smoothed.
    depths: wgpu::TextureView,
    occlusion: [wgpu::TextureView; 2],
    /// For the passes that write those two, and for the picture's. Each reads the one before.
    groups: [wgpu::BindGroup; 3],
}

pub struct Renderer {
    pub gpu: Gpu,
    format: wgpu::TextureFormat,
    pipelines: Pipelines,
    view: wgpu::Buffer,
    view_group: wgpu::BindGroup,
    panel: wgpu::TextureView,
    /// The panel's size in pixels of the picture, and how many of those one of its own covers.
    panel_place: [f32; 3],
    targets: Option<Targets>,
    /// The vertices and the indices of the stage's models.
    models: Vec<[wgpu::Buffer; 2]>,
    /// The generation that those are of.
    generation: u64,
    instances: wgpu::Buffer,
}

impl Renderer {
    /// `format` is that of the pictures, and must be an sRGB one.
    pub fn new(gpu: Gpu, format: wgpu::TextureFormat) -> Result<Self, Failure> {
        let pipelines = Pipelines::new(&gpu.device, format);
        let view = gpu.buffer(size_of::<View>() as u64, BufferUsages::UNIFORM);
        let view_group = group(&gpu, &pipelines.groups[0], [view.as_entire_binding()]);
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        let panel = gpu.texture(text::PANEL, wgpu::TextureFormat::R8Unorm, 1, usage);
        let instances = gpu.buffer(size_of::<Instance>() as u64, BufferUsages::VERTEX);
        gpu.check()?;
        let (panel_place, targets, models) = ([0.0, 0.0, 1.0], None, Vec::new());
        Ok(Self {
            gpu,
            format,
            pipelines,
            view,
            view_group,
            panel,
            panel_place,
            targets,
            models,
            generation: 0,
            instances,
        })
    }

    /// Readies it for another stage than the last.
    pub fn forget_models(&mut self) {
        self.models.clear();
    }

    /// Puts `text` in the corner of the coming pictures, enlarged `scale` times.
    pub fn set_text(&mut self, text: &str, scale: f32) {
        let (ink, [width, height]) = text::rasterise(text);
        self.panel_place = [width as f32 * scale, height as f32 * scale, scale];
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(text::PANEL[0]),
            ..Default::default()
        };
        let panel = self.panel.texture();
        self.gpu.queue.write_texture(panel.as_image_copy(), &ink, layout, panel.size());
    }

    /// Draws on `picture`, which has the camera's size.
    pub fn draw(
        &mut self,
        stage: &Stage,
        camera: &Camera,
        picture: &wgpu::TextureView,
    ) -> Result<(), Failure> {
        let kept = self.targets.take().filter(|targets| targets.size == camera.size);
        let targets = kept.unwrap_or_else(|| self.make_targets(camera.size));
        let draws = self.upload(stage)?;
        let view = self.view_of(stage, camera, targets.shadow.texture().width());
        self.gpu.queue.write_buffer(&self.view, 0, bytemuck::bytes_of(&view));

        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut pass = self.begin(&mut encoder, &[], &targets.shadow, wgpu::StoreOp::Store);
        pass.set_pipeline(&self.pipelines.shadow);
        self.draw_models(&mut pass, &draws[Layer::Solid as usize]);
        drop(pass);
        if stage.occlusion_reach > 0.0 {
            self.occlude(&mut encoder, &targets, &draws[Layer::Solid as usize]);
        }

        let colour = [Some(wgpu::RenderPassColorAttachment {
            view: &targets.samples,
            depth_slice: None,
            resolve_target: Some(picture),
            ops: wgpu::Operations { store: wgpu::StoreOp::Discard, ..Default::default() },
        })];
        let mut pass = self.begin(&mut encoder, &colour, &targets.depth, wgpu::StoreOp::Discard);
        pass.set_bind_group(1, &targets.groups[2], &[]);
        pass.set_pipeline(&self.pipelines.sky);
        pass.draw(0..3, 0..1);
        for (pipeline, draws) in self.pipelines.layers.iter().zip(&draws) {
            pass.set_pipeline(pipeline);
            self.draw_models(&mut pass, draws);
        }
        if self.panel_place[0] > 0.0 {
            pass.set_pipeline(&self.pipelines.text);
            pass.draw(0..6, 0..1);
        }
        drop(pass);
        self.gpu.queue.submit([encoder.finish()]);
        self.targets = Some(targets);
        self.gpu.check()
    }

    fn occlude(&self, encoder: &mut wgpu::CommandEncoder, targets: &Targets, solids: &[Draw]) {
        let mut pass = self.begin(encoder, &[], &targets.depths, wgpu::StoreOp::Store);
        pass.set_pipeline(&self.pipelines.depths);
        self.draw_models(&mut pass, solids);
        drop(pass);
        for (turn, view) in targets.occlusion.iter().enumerate() {
            let ops = wgpu::Operations::default();
            let output = wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops,
            };
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(output)],
                ..Default::default()
            });
            pass.set_pipeline(&self.pipelines.occlusion[turn]);
            pass.set_bind_group(0, &self.view_group, &[]);
            pass.set_bind_group(1, &targets.groups[turn], &[]);
            pass.draw(0..3, 0..1);
        }
    }

    fn begin<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        color_attachments: &[Option<wgpu::RenderPassColorAttachment>],
        depth: &wgpu::TextureView,
        store: wgpu::StoreOp,
    ) -> wgpu::RenderPass<'a> {
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments,
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &self.view_group, &[]);
        pass.set_vertex_buffer(1, self.instances.slice(..));
        pass
    }

    fn draw_models(&self, pass: &mut wgpu::RenderPass, draws: &[Draw]) {
        for (model, instances) in draws {
            let [vertices, indices] = &self.models[*model];
            pass.set_vertex_buffer(0, vertices.slice(..));
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..(indices.size() / 4) as u32, 0, instances.clone());
        }
    }

    /// Sends new models and all instances. Gives each layer's models, with their instances.
    fn upload(&mut self, stage: &Stage) -> Result<[Vec<Draw>; 3], Failure> {
        if std::mem::replace(&mut self.generation, stage.models.generation) != self.generation {
            self.forget_models();
        }
        let (gpu, batches) = (&self.gpu, &stage.batches);
        for model in &stage.models.list[self.models.len()..] {
            let parts: [(&[u8], _); 2] = [
                (cast_slice(&model.surface.vertices), BufferUsages::VERTEX),
                (cast_slice(&model.surface.triangles), BufferUsages::INDEX),
            ];
            self.models.push(parts.map(|(bytes, usage)| {
                let buffer = gpu.buffer(bytes.len() as u64, usage);
                gpu.queue.write_buffer(&buffer, 0, bytes);
                buffer
            }));
        }
        let bytes = |count: usize| (count * size_of::<Instance>()) as u64;
        let batched: usize = batches.by_model.iter().flatten().map(Vec::len).sum();
        let needed = bytes(batched + batches.glass.len());
        if needed > self.instances.size() {
            self.instances =
                gpu.buffer((needed + needed / 4).next_multiple_of(4), BufferUsages::VERTEX);
        }
        gpu.check()?;
        let (mut draws, mut first) = (<[Vec<_>; 3]>::default(), 0);
        for (model, lists) in batches.by_model.iter().enumerate() {
            let layers = [Layer::Solid, Layer::Overlay].into_iter().zip(lists);
            for (layer, batch) in layers.filter(|it| !it.1.is_empty()) {
                gpu.queue.write_buffer(&self.instances, bytes(first), cast_slice(batch));
                draws[layer as usize].push((model, first as u32..(first + batch.len()) as u32));
                first += batch.len();
            }
        }
        if !batches.glass.is_empty() {
            let glass: Vec<_> = batches.glass.iter().map(|it| it.1).collect();
            gpu.queue.write_buffer(&self.instances, bytes(first), cast_slice(&glass));
        }
        for run in batches.glass.chunk_by(|a, b| a.0 == b.0) {
            draws[Layer::Glass as usize].push((run[0].0, first as u32..(first + run.len()) as u32));
            first += run.len();
        }
        Ok(draws)
    }

    fn make_targets(&self, size: [u32; 2]) -> Targets {
        let (gpu, usage) = (&self.gpu, TextureUsages::RENDER_ATTACHMENT);
        let side = (2 * size[0].max(size[1])).clamp(512, 4096);
        let map =
            |size, format| gpu.texture(size, format, 1, usage | TextureUsages::TEXTURE_BINDING);
        let (shadow, depths) = (map([side; 2], DEPTH), map(size, DEPTH));
        let occlusion = [(); 2].map(|()| map(size, OCCLUSION));
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::GreaterEqual),
            ..Default::default()
        });
        // The first pass reads no occlusion, and the panel fills that place.
        let groups = [&self.panel, &occlusion[0], &occlusion[1]].map(|occlusion| {
            let resources = [
                wgpu::BindingResource::TextureView(&shadow),
                wgpu::BindingResource::Sampler(&sampler),
                wgpu::BindingResource::TextureView(&self.panel),
                wgpu::BindingResource::TextureView(&depths),
                wgpu::BindingResource::TextureView(occlusion),
            ];
            group(gpu, &self.pipelines.groups[1], resources)
        });
        Targets {
            size,
            samples: gpu.texture(size, self.format, SAMPLES, usage),
            depth: gpu.texture(size, DEPTH, SAMPLES, usage),
            shadow,
            depths,
            occlusion,
            groups,
        }
    }

    fn view_of(&self, stage: &Stage, camera: &Camera, shadow_side: u32) -> View {
        let row = |vector: DVec3, last: f64| vector.extend(last).as_vec4();
        let ([right, up, back], spread) = (camera.axes(), camera.spread());
        let sun = DQuat::from_rotation_arc(DVec3::Y, camera.up) * SUN.normalize();
        let reach = SHADOW_REACH * camera.distance;
        let texel = 2.0 * reach / f64::from(shadow_side);
        let across = camera.up.cross(sun).normalize();
        // The map moves by whole texels, or the edges of shadows would crawl as the camera pans.
        let light = |axis: DVec3, reach: f64| {
            let middle = (axis.dot(camera.target) / texel).round() * texel;
            row(axis / reach, (axis.dot(camera.eye()) - middle) / reach)
        };
        let ([width, height], [across_panel, down_panel, scale]) = (camera.size, self.panel_place);
        View {
            camera: [
                row(right / spread.x, 0.0),
                row(up / spread.y, 0.0),
                row(-back, NEAR * camera.distance),
            ],
            light: [
                light(across, reach),
                light(sun.cross(across), reach),
                light(sun, 16.0 * reach),
            ],
            sun: row(sun, texel),
            up: row(camera.up, camera.distance),
            screen: Vec4::new(width as f32, height as f32, across_panel, down_panel),
            sizes: Vec4::new(stage.tile(), 1.0 / shadow_side as f32, scale, stage.occlusion_reach),
        }
    }
}

fn group<const N: usize>(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    resources: [wgpu::BindingResource; N],
) -> wgpu::BindGroup {
    let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
    let entries = &(0..).zip(resources).map(entry).collect::<Vec<_>>();
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
}
