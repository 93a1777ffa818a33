//! Times the built-in scenes on rockfall, Rapier and Box3D. Run it through scripts/bench-peers.
//!
//! All engines get the same bodies, joints, materials, threads and 4 substeps, with sleep off, and keep
//! their other defaults. They take turns in blocks of steps, so that a machine whose speed drifts
//! slows them alike. One judge measures the drift, penetration and joint gap in each one's poses.

mod box3d;
mod judge;
mod native;
mod rapier;
mod table;

use std::error::Error;
use std::time::Instant;

use clap::{Parser, ValueEnum};
use rockfall::scene::{Scale, Scene, Simulation};
use rockfall::{Backend, StageTimes};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SUBSTEPS: u32 = 4;
/// The steps that build every pair and buffer, which no engine's time includes.
const WARM_UP_STEPS: u32 = 10;

#[derive(Parser)]
#[command(name = "scripts/bench-peers", about = "Times rockfall, Rapier and Box3D side by side")]
struct Arguments {
    /// Built-in scenes, each as NAME or NAME:SIZE
    #[arg(default_values = ["pyramid", "towers", "pile", "net", "hull-pile", "terrain"])]
    scenes: Vec<String>,
    /// The engines to time
    #[arg(long, value_delimiter = ',', default_value = "cpu,gpu,rapier,box3d")]
    engines: Vec<Name>,
    /// Steps in all; the first 10 are not timed
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u32).range(11..))]
    steps: u32,
    /// Steps that an engine takes in one turn
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    block: u32,
    /// Threads for each engine; give several to see what they gain [default: one per core, up to 32]
    #[arg(long, value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..=32))]
    threads: Vec<u32>,
    /// The adapter for the gpu engine, by name or index
    #[arg(long)]
    adapter: Option<String>,
    /// `cargo bench` passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Name {
    Cpu,
    Gpu,
    Rapier,
    Box3d,
}

struct Pose {
    position: [f64; 3],
    rotation: [f32; 4],
}

trait Engine {
    fn step(&mut self) -> Result<()>;

    /// Every body's pose, in the order of the world that the engine was made from.
    fn poses(&self) -> Vec<Pose>;

    /// The stages of the last step, where those are known.
    fn stages(&self) -> Option<StageTimes> {
        None
    }
}

/// One engine's figures on one scene.
struct Score {
    name: Name,
    /// The milliseconds that each of its turns took.
    blocks: Vec<f64>,
    /// The milliseconds of each stage, over all turns.
    stages: Vec<(&'static str, f64)>,
    threads: u32,
    drift: f64,
    /// The 99th percentile, and the deepest.
    penetration: [f32; 2],
    /// The widest joint gap at the end, and at the end of any turn.
    gap: f64,
    worst_gap: f64,
}

fn main() -> std::process::ExitCode {
    let arguments = Arguments::parse();
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(32) as u32);
    let threads =
        if arguments.threads.is_empty() { vec![cores] } else { arguments.threads.clone() };
    for scene in &arguments.scenes {
        if let Err(error) = compare(scene, &threads, &arguments) {
            eprintln!("error: {scene}: {error}");
            return std::process::ExitCode::FAILURE;
        }
    }
    std::process::ExitCode::SUCCESS
}

fn compare(label: &str, threads: &[u32], arguments: &Arguments) -> Result<()> {
    let mut scene = match label.split_once(':') {
        Some((name, size)) => Scene::built_in(name, Scale::Size(size.parse()?))?,
        None => Scene::built_in(label, Scale::Default)?,
    };
    let settings = scene.settings_mut();
    settings.backend = Backend::Cpu;
    (settings.substeps, settings.sleep) = (Some(SUBSTEPS), false);
    let source = Simulation::new(scene)?;
    let start = source.world();
    let (bodies, steps) = (start.counts().bodies, arguments.steps);
    println!("{label}: {bodies} bodies, {steps} steps");

    let sockets = judge::sockets(start)?;
    let mut entrants = Vec::new();
    for (&threads, &name) in
        threads.iter().flat_map(|it| std::iter::repeat(it).zip(&arguments.engines))
    {
        let mut engine: Box<dyn Engine> = match name {
            Name::Cpu => Box::new(native::copy(start, Backend::Cpu, None, threads)?),
            Name::Gpu => {
                Box::new(native::copy(start, Backend::Gpu, arguments.adapter.clone(), threads)?)
            }
            Name::Rapier => Box::new(rapier::copy(start, &sockets, threads)?),
            Name::Box3d => Box::new(box3d::copy(start, &sockets, threads)?),
        };
        (0..WARM_UP_STEPS).try_for_each(|_| engine.step())?;
        let score = Score {
            name,
            blocks: vec![],
            stages: Vec::new(),
            threads,
            drift: 0.0,
            penetration: [0.0; 2],
            gap: 0.0,
            worst_gap: 0.0,
        };
        entrants.push((engine, score));
    }

    for (round, first) in (WARM_UP_STEPS..steps).step_by(arguments.block as usize).enumerate() {
        // The order turns, so that no engine always goes first.
        for turn in 0..entrants.len() {
            let place = (round + turn) % entrants.len();
            let (engine, score) = &mut entrants[place];
            take_turn(engine.as_mut(), score, arguments.block.min(steps - first))?;
            if !sockets.is_empty() {
                score.gap = judge::gap(&sockets, &engine.poses());
                score.worst_gap = score.worst_gap.max(score.gap);
            }
        }
    }

    let mut scores = Vec::new();
    for (engine, mut score) in entrants {
        let poses = engine.poses();
        score.drift = judge::drift(start, &poses);
        score.penetration = judge::penetration(start, &poses)?;
        scores.push(score);
    }
    table::print(&scores, steps - WARM_UP_STEPS, arguments.block);
    Ok(())
}

fn take_turn(engine: &mut dyn Engine, score: &mut Score, steps: u32) -> Result<()> {
    let before = Instant::now();
    for _ in 0..steps {
        engine.step()?;
        for (index, (name, time)) in engine.stages().iter().flat_map(StageTimes::iter).enumerate() {
            score.stages.resize(score.stages.len().max(index + 1), (name, 0.0));
            score.stages[index].1 += time.as_secs_f64() * 1e3;
        }
    }
    score.blocks.push(before.elapsed().as_secs_f64() * 1e3);
    Ok(())
}
