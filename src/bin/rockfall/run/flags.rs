//! The flags of `rockfall run`.

use std::path::PathBuf;

use clap::Args;
use rockfall::{Backend, Settings, Solver};

use super::expect::Expectation;
use crate::flags::{self, DeviceFlags, FolderFlags, ScaleFlags, at_least_one, positive};
use crate::render::PictureFlags;

#[derive(Args)]
pub struct Flags {
    /// A built-in scene (see `rockfall scenes`), a scene file, a snapshot, or a URDF, MJCF or glTF
    pub scene: String,
    /// Steps to take [default: 600, or as many as a scene with a --grain takes to play out]
    #[arg(long, value_name = "N")]
    pub steps: Option<u64>,
    #[command(flatten)]
    pub scale: ScaleFlags,
    #[command(flatten)]
    pub folders: FolderFlags,
    /// Stop after S seconds of wall time, with exit status 5
    #[arg(long, value_name = "S", value_parser = positive)]
    pub timeout: Option<f64>,
    /// A condition on the report, such as 'quality.worst.drift<0.1' or
    /// 'bodies.NAME.position.y>2' (repeatable)
    #[arg(long, value_name = "CONDITION")]
    pub expect: Vec<Expectation>,
    #[command(flatten, next_help_heading = "Settings (they override the scene's)")]
    pub settings: SettingFlags,
    #[command(flatten, next_help_heading = "Outputs")]
    pub outputs: OutputFlags,
}

#[derive(Args)]
pub struct SettingFlags {
    /// Where to solve; auto takes a hardware GPU for large scenes [default: auto]
    #[arg(long, value_name = "auto|gpu|cpu|gpu-resident|exact", value_parser = flags::backend)]
    backend: Option<Backend>,
    #[command(flatten)]
    device: DeviceFlags,
    /// Graph-coloured Gauss-Seidel, or mass-split Jacobi [default: pgs]
    #[arg(long, value_name = "pgs|jacobi", value_parser = crate::flags::solver)]
    solver: Option<Solver>,
    /// Sweeps per substep [default: 1]
    #[arg(long, value_name = "N")]
    iterations: Option<u32>,
    /// Exactly N substeps everywhere, in a step that is not divided [default: each island chooses]
    #[arg(long, value_name = "N")]
    substeps: Option<u32>,
    /// At most N substeps in a step, to meet a frame at some cost in error [default: no cap]
    #[arg(long, value_name = "N")]
    max_substeps: Option<u32>,
    /// The overlap or joint gap to aim for, as a share of the smaller body's width
    #[arg(long, value_name = "X")]
    tolerance: Option<f32>,
    /// Keep stepping bodies that are at rest
    #[arg(long)]
    no_sleep: bool,
    /// Any key of a scene's settings, or dt or gravity (repeatable)
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
}

impl SettingFlags {
    pub fn apply(&self, settings: &mut Settings) -> rockfall::Result<()> {
        // A snapshot from a job that required a GPU must still go on with `--backend cpu`.
        if matches!(self.backend, Some(Backend::Cpu | Backend::Exact)) {
            settings.require_hardware = false;
        }
        for (key, value) in &self.set {
            settings.set(key, value)?;
        }
        self.device.apply(settings);
        settings.backend = self.backend.unwrap_or(settings.backend);
        settings.solver = self.solver.unwrap_or(settings.solver);
        settings.iterations = self.iterations.unwrap_or(settings.iterations);
        settings.substeps = self.substeps.or(settings.substeps);
        settings.max_substeps = self.max_substeps.or(settings.max_substeps);
        settings.tolerance = self.tolerance.or(settings.tolerance);
        settings.sleep &= !self.no_sleep;
        Ok(())
    }
}

#[derive(Args)]
pub struct OutputFlags {
    /// By extension: .csv or .npy the trajectory, .json the final scene, .snap a snapshot, .png a
    /// picture of the end, .gif or .mp4 a film, .glb an animation (repeatable)
    #[arg(long, value_name = "FILE")]
    pub out: Vec<PathBuf>,
    /// Record every Nth step, besides the first and the last [default: 1; 30 a second in a film]
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    pub every: Option<u64>,
    /// Record only these in a trajectory or a .glb: indices, ranges and names, as in 1,5-9,bob
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub bodies: Vec<String>,
    /// Write the events: of contacts and sensors, bodies that leave, and joints that break; on exact,
    /// every impact and change of contact
    #[arg(long, value_name = "FILE.csv")]
    pub events: Option<PathBuf>,
    /// Write each step's times and quality
    #[arg(long, value_name = "FILE.csv")]
    pub trace: Option<PathBuf>,
    /// Make the trace the residual after each sweep of step N
    #[arg(long, value_name = "N", value_parser = at_least_one, requires = "trace")]
    pub trace_step: Option<u64>,
    #[command(flatten, next_help_heading = "Pictures and films")]
    pub picture: PictureFlags,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("use KEY=VALUE, as in dt=0.01")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}
