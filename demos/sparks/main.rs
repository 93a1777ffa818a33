//! Steel blocks are thrown at an anvil, and the application's own shader strikes sparks from each
//! impact. The world steps on the device, and neither a pose nor an impact ever leaves it.
//!
//! `cargo run --release --example sparks [-- --headless 90 sparks.png]`

#[path = "../stage/mod.rs"]
mod stage;

use std::time::Duration;

use rockfall::embed::wgpu31::{self, ImpactsTo, wgpu};
use rockfall::embed::{self, FixedStep};
use rockfall::{Backend, Body, Shape, World};
use stage::{Canvas, Demo, Painter, Result, Stage};

const SPARKS: u32 = 8192;
const STEPS_PER_BLOCK: u64 = 8;

struct Sparks {
    world: World,
    clock: FixedStep,
    painter: Painter,
    sparks: wgpu::Buffer,
    /// How many sparks have been struck. Each takes the place of the oldest.
    struck: wgpu::Buffer,
    strike: wgpu::ComputePipeline,
    fly: wgpu::ComputePipeline,
    streaks: wgpu::RenderPipeline,
}

/// The block of this number, on its way to the anvil.
fn block(number: u64) -> Body {
    let scatter = |rate: f32| (number as f32 * rate).fract() - 0.5;
    Body::dynamic(Shape::cuboid(0.16, 0.1, 0.12))
        .at([-4.5, 3.5, 1.2 * scatter(0.618)])
        .velocity([8.0 + 1.5 * scatter(0.755), -2.0, 0.0])
        .angular_velocity([6.0 * scatter(0.57), 4.0, -5.0])
        .density(7800.0)
        .restitution(0.35)
        .lifetime(3.0)
        .tag(0x8090a4)
        // A block weighs 120 kg, so this leaves out its last rattles.
        .impact_threshold(60.0)
}

impl Sparks {
    /// Strikes sparks from the impacts since the last call, and moves all sparks by one step.
    fn throw_sparks(&mut self, stage: &Stage) -> Result<()> {
        let impacts = wgpu31::impacts(&mut self.world)?.buffer;
        let entries = [(5, &self.sparks), (6, &self.struck), (7, &impacts)];
        let striking = stage.bind(&self.strike.get_bind_group_layout(0), &entries);
        let flying = stage.bind(&self.fly.get_bind_group_layout(0), &entries[..1]);

        let mut encoder = stage.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.strike);
        pass.set_bind_group(0, &striking, &[]);
        pass.dispatch_workgroups_indirect(&impacts, 0);
        pass.set_pipeline(&self.fly);
        pass.set_bind_group(0, &flying, &[]);
        pass.dispatch_workgroups(SPARKS / 64, 1, 1);
        drop(pass);
        stage.queue.submit([encoder.finish()]);
        Ok(())
    }
}

impl Demo for Sparks {
    fn new(stage: &Stage) -> Result<Self> {
        let device = &stage.device;
        // With fixed substeps the host has no stacks to survey, and so no contact to look at.
        let settings = stage.settings().backend(Backend::GpuResident).substeps(6);
        let mut world = wgpu31::new_world(device, &stage.queue, settings)?;
        wgpu31::enable_impacts(&mut world, ImpactsTo::Buffer)?;
        world.add(Body::fixed(Shape::cuboid(20.0, 0.5, 8.0)).at([0.0, -0.5, 0.0]).tag(0x30343c))?;
        world.add(Body::fixed(Shape::cuboid(1.2, 0.5, 1.0)).at([-0.3, 0.5, 0.0]).tag(0x4c5260))?;
        world.add(Body::fixed(Shape::cuboid(0.2, 1.5, 2.0)).at([3.5, 1.5, 0.0]).tag(0x4c5260))?;

        let dt = world.settings().dt;
        let source = embed::wgsl_impacts(0, 7)
            + &format!("const DT = {dt:?};\n")
            + include_str!("spark.wgsl")
            + include_str!("strike.wgsl");
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module =
            device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let [strike, fly] = ["strike", "fly"].map(|name| {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: None,
                module: &module,
                entry_point: Some(name),
                compilation_options: Default::default(),
                cache: None,
            })
        });
        let [sparks, struck] = [32 * u64::from(SPARKS), 4].map(|size| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage: wgpu::BufferUsages::STORAGE,
                mapped_at_creation: false,
            })
        });
        let source = [include_str!("spark.wgsl"), include_str!("streaks.wgsl")].concat();
        let streaks = stage.pipeline(&source, wgpu::PrimitiveTopology::LineList);
        let painter = Painter::new(stage, [-2.5, 3.2, 7.5], [0.7, 1.4, 0.0]);
        let clock = FixedStep::new(dt, 4)?;
        Ok(Self { world, clock, painter, sparks, struck, strike, fly, streaks })
    }

    fn frame(&mut self, stage: &Stage, elapsed: Duration, canvas: &Canvas) -> Result<()> {
        for _ in 0..self.clock.advance(elapsed) {
            if self.world.steps().is_multiple_of(STEPS_PER_BLOCK) {
                self.world.add(block(self.world.steps() / STEPS_PER_BLOCK % 1000))?;
            }
            self.world.step()?;
            self.throw_sparks(stage)?;
        }
        let buffers = wgpu31::buffers(&mut self.world)?;
        let entries = [(5, &self.sparks), (8, &self.painter.camera)];
        let group = stage.bind(&self.streaks.get_bind_group_layout(0), &entries);
        self.painter.paint((stage, canvas), &buffers, self.clock.blend(), |pass| {
            pass.set_pipeline(&self.streaks);
            pass.set_bind_group(0, &group, &[]);
            pass.draw(0..2 * SPARKS, 0..1);
        });
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    stage::run::<Sparks>()
}

#[test]
fn sparks_fly_once_a_block_has_struck_and_nothing_is_read_back() {
    let glowing = |pixels: &[[u8; 4]]| {
        pixels.iter().filter(|[red, _, blue, _]| red.saturating_sub(*blue) > 60).count()
    };
    let read =
        |demo: &Sparks| demo.world.stats().gpu.as_ref().map(|it| (it.waits, it.readback_bytes));
    let (early, pixels) = stage::film::<Sparks>(12).unwrap();
    assert_eq!(glowing(&pixels), 0);
    let (late, pixels) = stage::film::<Sparks>(50).unwrap();
    assert!(glowing(&pixels) > 500, "{}", glowing(&pixels));
    // A step among the impacts reads just what one without any does: its status.
    assert!(read(&late) == read(&early) && late.world.events().is_empty());
    assert!(matches!(read(&late), Some((1, ..512))), "{:?}", read(&late));
    assert!(!late.world.poses_are_fetched());
}
