//! The application's own particles blow down a wall of crates, and stream around them.
//!
//! `cargo run --release --example wind [-- --headless 60 wind.png]`

#[path = "../stage/mod.rs"]
mod stage;

use std::time::Duration;

use rockfall::embed::wgpu31::{self, wgpu};
use rockfall::embed::{self, FixedStep};
use rockfall::{Body, Shape, World};
use stage::{Canvas, Demo, Painter, Result, Stage};

const PARTICLES: u32 = 16_384;
const PARTICLE: &str = "struct Particle { position: vec3f, laps: u32, velocity: vec3f }\n";

struct Wind {
    world: World,
    clock: FixedStep,
    painter: Painter,
    particles: wgpu::Buffer,
    blow: wgpu::ComputePipeline,
    streaks: wgpu::RenderPipeline,
}

impl Wind {
    /// Moves the particles by one step. The world's next step applies their forces.
    fn blow(&mut self, stage: &Stage) -> Result<()> {
        let buffers = wgpu31::buffers(&mut self.world)?;
        let wgpu31::Buffers { poses, velocities, bodies, forces, .. } = &buffers;
        let forces = forces.as_ref().ok_or("forces are not enabled")?;
        let entries = [(0, poses), (2, velocities), (3, bodies), (4, forces), (5, &self.particles)];
        // A group that is made afresh need not mind `buffers.version`.
        let group = stage.bind(&self.blow.get_bind_group_layout(0), &entries);

        let mut encoder = stage.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.blow);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(PARTICLES / 64, 1, 1);
        drop(pass);
        stage.queue.submit([encoder.finish()]);
        Ok(())
    }
}

impl Demo for Wind {
    fn new(stage: &Stage) -> Result<Self> {
        let device = &stage.device;
        let mut world = wgpu31::new_world(device, &stage.queue, stage.settings())?;
        wgpu31::enable_forces(&mut world)?;
        world.add(Body::fixed(Shape::cuboid(20.0, 0.5, 8.0)).at([0.0, -0.5, 0.0]).tag(0x40444c))?;
        let case = Body::dynamic(Shape::cuboid(0.4, 0.4, 0.4)).density(40.0);
        let colour = |index: u8| [0xf0a050, 0xd07030, 0xf0c878][usize::from(index % 3)];
        let place = |i: u8| [0.0, 0.4 + 0.8 * f32::from(i / 4), 1.1 * (f32::from(i % 4) - 1.5)];
        world.add_all((0..16).map(|index| case.clone().at(place(index)).tag(colour(index))))?;

        let (dt, slots) = (world.settings().dt, world.counts().bodies);
        let sizes = format!("const DT = {dt:?}; const SLOTS = {slots}u;\n");
        let source = embed::wgsl_with_forces(0) + &sizes + PARTICLE + include_str!("blow.wgsl");
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module =
            device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let blow = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let particles = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 32 * u64::from(PARTICLES),
            usage: wgpu::BufferUsages::STORAGE,
            mapped_at_creation: false,
        });
        let source = [PARTICLE, include_str!("streaks.wgsl")].concat();
        let streaks = stage.pipeline(&source, wgpu::PrimitiveTopology::LineList);
        let painter = Painter::new(stage, [-4.0, 5.5, 11.0], [1.5, 1.0, 0.0]);
        Ok(Self { world, clock: FixedStep::new(dt, 4)?, painter, particles, blow, streaks })
    }

    fn frame(&mut self, stage: &Stage, elapsed: Duration, canvas: &Canvas) -> Result<()> {
        for _ in 0..self.clock.advance(elapsed) {
            self.blow(stage)?;
            self.world.step()?;
        }
        let buffers = wgpu31::buffers(&mut self.world)?;
        let entries = [(5, &self.particles), (8, &self.painter.camera)];
        let group = stage.bind(&self.streaks.get_bind_group_layout(0), &entries);
        self.painter.paint((stage, canvas), &buffers, self.clock.blend(), |pass| {
            pass.set_pipeline(&self.streaks);
            pass.set_bind_group(0, &group, &[]);
            pass.draw(0..2 * PARTICLES, 0..1);
        });
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    stage::run::<Wind>()
}

#[test]
fn the_wind_leans_on_the_wall_and_is_turned_by_it() {
    let (wind, pixels) = stage::film::<Wind>(35).unwrap();
    let mut top_row = wind.world.bodies().skip(13);
    assert!(top_row.all(|case| case.position()[0] > 0.1 && case.velocity()[0] > 0.5));
    // Only particles that have lost speed are drawn white.
    let is_white = |pixel: &&[u8; 4]| pixel[..3].iter().all(|&channel| channel > 200);
    assert!(pixels.iter().filter(is_white).count() > 200);
}
