//! A fountain of 30,000 cubes, drawn from the world's buffers on the application's own device.
//!
//! One step is always under way, so the GPU solves it while a frame is drawn.
//!
//! `cargo run --release --example fountain [-- --headless 300 fountain.png]`

#[path = "../stage/mod.rs"]
mod stage;

use std::time::Duration;

use rockfall::embed::{FixedStep, wgpu31};
use rockfall::{Body, Shape, Step, World};
use stage::{Canvas, Demo, Painter, Result, Stage};

const CUBES_PER_STEP: u16 = 100;
const SECONDS_OF_LIFE: f64 = 5.0;
const COLOURS: [u64; 4] = [0x3fa7ff, 0x7fe0ff, 0x2a6fe0, 0xe8f6ff];
/// The turn between a sunflower's seeds, which keeps them evenly apart.
const GOLDEN_ANGLE: f32 = 2.399_963;

struct Fountain {
    /// It owns the world. `None` only while one step gives way to the next.
    step: Option<Step<World>>,
    buffers: wgpu31::Buffers,
    clock: FixedStep,
    painter: Painter,
}

fn spout(world: &mut World) -> rockfall::Result<()> {
    let twist = (world.steps() % 1000) as f32;
    let cube = Body::dynamic(Shape::cuboid(0.05, 0.05, 0.05)).lifetime(SECONDS_OF_LIFE);
    let cubes = (0..CUBES_PER_STEP).map(|index| {
        let (sin, cos) = (f32::from(index) * GOLDEN_ANGLE + twist).sin_cos();
        let radius = 0.12 * f32::from(index + 8).sqrt();
        let (x, z) = (radius * cos, radius * sin);
        cube.clone()
            .at([x, 0.3, z])
            .velocity([2.2 * x, 15.0 - 3.0 * radius, 2.2 * z])
            .angular_velocity([4.0 * sin, 2.0, -4.0 * cos])
            .tag(COLOURS[usize::from(index) % COLOURS.len()])
    });
    world.add_all(cubes).map(drop)
}

impl Demo for Fountain {
    fn new(stage: &Stage) -> Result<Self> {
        let mut world = wgpu31::new_world(&stage.device, &stage.queue, stage.settings())?;
        world
            .add(Body::fixed(Shape::cuboid(14.0, 0.5, 14.0)).at([0.0, -0.5, 0.0]).tag(0x40444c))?;
        Ok(Self {
            buffers: wgpu31::buffers(&mut world)?,
            clock: FixedStep::new(world.settings().dt, 2)?,
            painter: Painter::new(stage, [13.0, 9.0, 17.0], [0.0, 3.0, 0.0]),
            step: Some(world.into_step()),
        })
    }

    fn frame(&mut self, stage: &Stage, elapsed: Duration, canvas: &Canvas) -> Result<()> {
        for _ in 0..self.clock.advance(elapsed) {
            let (mut world, stepped) = self.step.take().ok_or("a step has failed")?.finish();
            stepped?;
            spout(&mut world)?;
            self.buffers = wgpu31::buffers(&mut world)?;
            self.step = Some(world.into_step());
        }
        self.painter.paint((stage, canvas), &self.buffers, self.clock.blend(), |_| {});
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    stage::run::<Fountain>()
}

#[test]
fn the_jet_is_drawn_in_the_middle_and_as_high_as_it_has_risen() {
    let (fountain, pixels) = stage::film::<Fountain>(20).unwrap();
    assert_eq!(fountain.step.unwrap().counts().bodies, 2001);
    let is_water = |&index: &usize| pixels[index][2] > pixels[index][0].saturating_add(60);
    let water: Vec<_> = (0..pixels.len()).filter(is_water).collect();
    assert!(water.len() > 1000 && water.iter().all(|index| (270..370).contains(&(index % 640))));
    // The first cubes are 4 m up, a little above the picture's middle.
    assert!((140..175).contains(&(water[0] / 640)), "{}", water[0] / 640);
}
