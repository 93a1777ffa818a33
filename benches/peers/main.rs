//! Times the built-in scenes on rockfall, Rapier and Box3D. Run it through scripts/bench-peers.
//!
//! All engines get the same bodies, joints, materials and threads, with sleep off. One judge measures
//! the drift, penetration and joint gap in each one's poses. By default, rockfall keeps its own
//! settings, and each peer gets the cheapest at which its error is no larger. They then take turns
//! in blocks of steps, so that a machine whose speed drifts slows them alike.

mod box3d;
mod goal;
mod judge;
mod native;
mod rapier;
mod search;
mod table;

use std::error::Error;
use std::time::Instant;

use clap::{Parser, ValueEnum};
use rockfall::scene::{Scale, Scene, Simulation};
use rockfall::{Backend, StageTimes, World};

use goal::Goal;
use search::Tuning;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Both peers keep a pair's contact points until it has moved 5 cm, which leaves overlaps in a pile
/// that no stiffness removes. Tuned for a pile, they keep them for this many metres.
const PILE_RECYCLING: f32 = 0.001;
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
    /// The terms on which they are compared
    #[arg(long, value_name = "TERMS", default_value = "equal-error")]
    at: Terms,
    /// The most substeps that the search gives a peer
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u32).range(4..=1024))]
    max_substeps: u32,
    /// Rapier's substeps and the frequency of its contacts, in place of a search
    #[arg(long, value_name = "N[:HZ]")]
    rapier: Option<Given>,
    /// Box3D's substeps and the frequency of its contacts, in place of a search
    #[arg(long, value_name = "N[:HZ]")]
    box3d: Option<Given>,
    /// Let every engine put bodies to sleep
    #[arg(long)]
    sleep: bool,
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

impl Arguments {
    fn given(&self, name: Name) -> Option<Given> {
        match name {
            Name::Rapier => self.rapier,
            Name::Box3d => self.box3d,
            Name::Cpu | Name::Gpu => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Terms {
    /// Rockfall at its defaults, and each peer at the cheapest settings that match its error
    EqualError,
    /// Every engine at 4 substeps
    EqualSubsteps,
    /// Every engine at its own defaults
    Defaults,
}

/// A peer's settings from the command line.
#[derive(Clone, Copy)]
struct Given {
    substeps: u32,
    hertz: Option<f64>,
}

impl std::str::FromStr for Given {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let (substeps, hertz) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
        let substeps = substeps.parse().ok().filter(|count| (1..=1024).contains(count));
        let frequency = |text: &str| {
            let hertz = text.parse().ok().filter(|hertz| (1.0..=1e6).contains(hertz));
            hertz.ok_or("the frequency must be from 1 to 1000000 Hz")
        };
        Ok(Self {
            substeps: substeps.ok_or("the substeps must be a whole number from 1 to 1024")?,
            hertz: hertz.map(frequency).transpose()?,
        })
    }
}

impl Given {
    fn tuning(self, name: Name, dt: f64) -> Tuning {
        let Self { substeps, hertz } = self;
        let asked = hertz.map_or(search::USUAL_STIFFNESS, |hertz| hertz * dt / f64::from(substeps));
        let limit = if name == Name::Box3d { box3d::STIFFEST } else { f64::INFINITY };
        Tuning { substeps, stiffness: Some(asked.min(limit)) }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Name {
    Cpu,
    Gpu,
    Rapier,
    Box3d,
}

/// What every engine is to run.
struct Course<'a> {
    start: &'a World,
    sockets: Vec<judge::Socket>,
    measure: judge::Measure,
    steps: u32,
    /// The steps in one turn.
    block: u32,
}

impl Course<'_> {
    fn peer(&self, name: Name, tuning: Tuning, threads: u32) -> Result<Box<dyn Engine>> {
        Ok(match name {
            Name::Rapier => Box::new(rapier::copy(self, threads, tuning)?),
            _ => Box::new(box3d::copy(self, threads, tuning)?),
        })
    }

    /// The steps in each turn after the warm-up.
    fn turns(&self) -> impl Iterator<Item = u32> {
        let firsts = (WARM_UP_STEPS..self.steps).step_by(self.block as usize);
        firsts.map(|first| self.block.min(self.steps - first))
    }
}

struct Pose {
    position: [f64; 3],
    rotation: [f32; 4],
}

trait Engine {
    fn step(&mut self) -> Result<()>;

    /// Every body's pose, in the order of the world that the engine was made from.
    fn poses(&self) -> Vec<Pose>;

    /// The most substeps that a body took in the last step, if the engine chooses them.
    fn substeps(&self) -> Option<u32> {
        None
    }

    /// The stages of the last step, where those are known.
    fn stages(&self) -> Option<StageTimes> {
        None
    }
}

/// One engine's figures on one scene.
struct Score {
    name: Name,
    /// A peer's settings.
    tuning: Option<Tuning>,
    /// Over all timed steps, if the engine chooses them.
    substeps: u64,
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
    (settings.backend, settings.sleep) = (Backend::Cpu, arguments.sleep);
    let source = Simulation::new(scene)?;
    let start = source.world();
    let (sockets, most_threads) =
        (judge::sockets(start)?, threads.iter().copied().max().unwrap_or(1));
    let measure = judge::Measure::of(start, &sockets, most_threads)?;
    let (bodies, &Arguments { steps, block, .. }) = (start.counts().bodies, arguments);
    println!("{label}: {bodies} bodies, {steps} steps; the error is {}", measure.label());
    let course = Course { start, sockets, measure, steps, block };

    let goal = (arguments.at == Terms::EqualError).then(|| Goal::set(&course, most_threads));
    let goal = goal.transpose()?;
    let mut entries = Vec::new();
    for &name in &arguments.engines {
        let tuning = match (name, arguments.given(name), &goal) {
            (Name::Cpu | Name::Gpu, ..) => None,
            (_, Some(given), _) => Some(given.tuning(name, start.settings().dt)),
            (_, None, Some(goal)) => {
                Some(goal.tune(&course, name, arguments.max_substeps, most_threads)?)
            }
            (_, None, None) => Some(Tuning::DEFAULT),
        };
        entries.push((name, tuning));
    }
    let scores = race(&course, &entries, threads, arguments)?;
    table::print(&scores, &course, goal.as_ref());
    Ok(())
}

/// Times the engines in turns, each peer with its tuning.
fn race(
    course: &Course,
    entries: &[(Name, Option<Tuning>)],
    threads: &[u32],
    arguments: &Arguments,
) -> Result<Vec<Score>> {
    let &Course { start, ref sockets, .. } = course;
    let substeps = (arguments.at == Terms::EqualSubsteps).then_some(Tuning::DEFAULT.substeps);
    let mut entrants = Vec::new();
    for (&threads, &(name, tuning)) in
        threads.iter().flat_map(|it| std::iter::repeat(it).zip(entries))
    {
        let mut engine = match tuning {
            Some(tuning) => course.peer(name, tuning, threads)?,
            None => {
                let (backend, adapter) = match name {
                    Name::Gpu => (Backend::Gpu, arguments.adapter.clone()),
                    _ => (Backend::Cpu, None),
                };
                Box::new(native::introduce(native::copy(
                    start, backend, adapter, threads, substeps,
                )?)?)
            }
        };
        (0..WARM_UP_STEPS).try_for_each(|_| engine.step())?;
        let score = Score {
            name,
            tuning,
            substeps: 0,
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

    for (round, steps) in course.turns().enumerate() {
        // The order turns, so that no engine always goes first.
        for turn in 0..entrants.len() {
            let place = (round + turn) % entrants.len();
            let (engine, score) = &mut entrants[place];
            take_turn(engine.as_mut(), score, steps)?;
            if !sockets.is_empty() {
                score.gap = judge::gap(sockets, &engine.poses());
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
    Ok(scores)
}

fn take_turn(engine: &mut dyn Engine, score: &mut Score, steps: u32) -> Result<()> {
    let before = Instant::now();
    for _ in 0..steps {
        engine.step()?;
        score.substeps += u64::from(engine.substeps().unwrap_or(0));
        for (index, (name, time)) in engine.stages().iter().flat_map(StageTimes::iter).enumerate() {
            score.stages.resize(score.stages.len().max(index + 1), (name, 0.0));
            score.stages[index].1 += time.as_secs_f64() * 1e3;
        }
    }
    score.blocks.push(before.elapsed().as_secs_f64() * 1e3);
    Ok(())
}
