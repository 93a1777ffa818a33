//! An application's own device, for the tests of embedding.

use rockfall::embed::wgpu31::{self, Buffers, wgpu};
use rockfall::{Backend, Settings, World};

pub struct Host {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Host {
    /// A device with no more than the stated limits. It panics on any error that is not caught.
    pub fn new() -> Self {
        Self::with_limits(wgpu31::required_limits())
    }

    pub fn with_limits(required_limits: wgpu::Limits) -> Self {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
        let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        Self { device, queue }
    }

    pub fn world(&self, backend: Backend, gravity: f32) -> World {
        let mut settings = Settings::default();
        (settings.backend, settings.gravity) = (backend, [0.0, -gravity, 0.0]);
        wgpu31::new_world(&self.device, &self.queue, settings).unwrap()
    }

    /// A kernel in which each thread runs `statements` with its `index`. It may write `out`.
    pub fn kernel(&self, statements: &str) -> Kernel<'_> {
        let source = format!(
            "{}
            @group(0) @binding(5) var<storage, read_write> out: array<vec4f>;
            @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {{
                _ = rockfall_blended_pose(0u, 0.0);
                _ = rockfall_velocity_at(0u, vec3(0.0));
                _ = out[0];
                let index = id.x;
                {statements}
            }}",
            rockfall::embed::wgsl_with_forces(0)
        );
        Kernel { host: self, pipeline: self.pipeline(source) }
    }

    pub fn pipeline(&self, source: String) -> wgpu::ComputePipeline {
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module =
            self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        })
    }

    /// The first `count` items of a buffer, after all that has been submitted.
    pub fn read<T: bytemuck::Pod>(&self, buffer: &wgpu::Buffer, count: u32) -> Vec<T> {
        let size = u64::from(count) * size_of::<T>() as u64;
        let copy = self.buffer(size, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, size);
        encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., Result::unwrap);
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        bytemuck::pod_collect_to_vec(&copy.get_mapped_range(..).unwrap())
    }

    pub fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }
}

pub struct Kernel<'a> {
    host: &'a Host,
    pipeline: wgpu::ComputePipeline,
}

impl Kernel<'_> {
    /// Runs that many threads, and returns the first `outputs` items of `out`.
    pub fn run(&self, buffers: &Buffers, threads: u32, outputs: u32) -> Vec<[f32; 4]> {
        use wgpu::BufferUsages as Usage;
        let (Host { device, queue }, size) = (self.host, 16 * u64::from(outputs.max(1)));
        let out = self.host.buffer(size, Usage::STORAGE | Usage::COPY_SRC);
        let Buffers { poses, previous_poses, velocities, bodies, forces, .. } = buffers;
        let all = (0..).zip([poses, previous_poses, velocities, bodies].into_iter().chain(forces));
        let entries = all.chain([(5, &out)]).map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        });
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &entries.collect::<Vec<_>>(),
        });
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(threads, 1, 1);
        drop(pass);
        if outputs == 0 {
            queue.submit([encoder.finish()]);
            return Vec::new();
        }
        let copy = self.host.buffer(size, Usage::MAP_READ | Usage::COPY_DST);
        encoder.copy_buffer_to_buffer(&out, 0, &copy, 0, size);
        encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., Result::unwrap);
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        bytemuck::pod_collect_to_vec(&copy.get_mapped_range(..).unwrap())
    }
}
