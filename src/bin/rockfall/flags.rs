//! Flags and kinds of value that several commands share.

use std::path::PathBuf;

use clap::Args;
use rockfall::scene::{Loader, Scale, Source};
use rockfall::{Backend, Settings};

use crate::failure::Failure;

#[derive(Args)]
pub struct ScaleFlags {
    /// Scale a built-in scene by its own measure, such as rows
    #[arg(long, value_name = "N", value_parser = at_least_one, conflicts_with = "count")]
    pub size: Option<u64>,
    /// Scale a built-in scene to about N bodies
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    pub count: Option<u64>,
    /// The size of a grain or stone in silo, column-collapse or arch [default: 1]
    #[arg(long, value_name = "METRES", value_parser = positive)]
    grain: Option<f64>,
    /// A parameter of a built-in scene, as `rockfall scenes` lists them (repeatable)
    #[arg(long, value_name = "NAME=NUMBER", value_parser = parameter)]
    param: Vec<(String, f64)>,
}

impl ScaleFlags {
    pub fn scale(&self) -> Scale {
        self.size.map(Scale::Size).or(self.count.map(Scale::Count)).unwrap_or(Scale::Default)
    }

    /// What to set in a built-in scene. `--grain` comes last, and so overrides `--param`.
    pub fn parameters(&self) -> Vec<(&str, f64)> {
        let listed = self.param.iter().map(|(name, value)| (name.as_str(), *value));
        listed.chain(self.grain.map(|grain| ("grain", grain))).collect()
    }

    /// Opens a scene or a snapshot at this scale, and with these parameters.
    pub fn open(
        &self,
        loader: &Loader,
        source: &str,
        adjust: impl FnOnce(&mut Settings) -> rockfall::Result<()>,
    ) -> Result<Source, Failure> {
        let (mut opened, parameters) =
            (loader.open(source, self.scale(), adjust)?, self.parameters());
        if let Source::Scene(scene) = &mut opened {
            scene.set_parameters(&parameters)?;
        } else if let Some((name, _)) = parameters.first() {
            let problem = format!("a snapshot has no {name:?} to set; its bodies are made already");
            return Err(Failure::arguments(format!("{source}: {problem}")));
        }
        Ok(opened)
    }
}

#[derive(Args)]
pub struct FolderFlags {
    /// Let scenes and models read any file in this folder or below, as in their own (repeatable)
    #[arg(long, value_name = "FOLDER")]
    allow_folder: Vec<PathBuf>,
}

impl FolderFlags {
    pub fn loader(&self) -> Result<Loader, Failure> {
        let loader = self.allow_folder.iter().try_fold(Loader::default(), Loader::allow_folder);
        loader.map_err(|error| Failure::arguments(format!("--allow-folder {error}")))
    }
}

#[derive(Args)]
pub struct DeviceFlags {
    /// Part of an adapter's name, or its index in `rockfall devices`
    #[arg(long, value_name = "NAME|INDEX")]
    pub adapter: Option<String>,
    /// Run on a hardware GPU whatever the scene's size, or fail
    #[arg(long)]
    pub require_hardware: bool,
    /// CPU threads [default: one per core]
    #[arg(long, value_name = "N")]
    pub threads: Option<u32>,
}

impl DeviceFlags {
    pub fn apply(&self, settings: &mut Settings) {
        settings.adapter = self.adapter.clone().or(settings.adapter.take());
        settings.require_hardware |= self.require_hardware;
        settings.threads = self.threads.or(settings.threads);
    }
}

fn parameter(text: &str) -> Result<(String, f64), &'static str> {
    let parts = text.split_once('=');
    let parsed =
        parts.and_then(|(name, value)| Some((name.trim().into(), value.trim().parse().ok()?)));
    parsed.ok_or("use NAME=NUMBER, as in friction=0.3")
}

pub fn backend(text: &str) -> Result<Backend, String> {
    serde_json::from_value(text.into())
        .map_err(|_| "use auto, gpu, cpu, gpu-resident or exact".to_owned())
}

pub fn solver(text: &str) -> Result<rockfall::Solver, &'static str> {
    serde_json::from_value(text.into()).map_err(|_| "use pgs or jacobi")
}

/// The word by which flags and reports know a backend or a solver.
pub fn word(choice: impl serde::Serialize) -> String {
    serde_json::json!(choice).as_str().unwrap_or_default().to_owned()
}

pub fn at_least_one(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("use a whole number of 1 or more")
}

pub fn positive(text: &str) -> Result<f64, &'static str> {
    not_negative(text).ok().filter(|&value| value > 0.0).ok_or("use a finite number above 0")
}

pub fn not_negative(text: &str) -> Result<f64, &'static str> {
    let value = text.parse::<f64>().ok().filter(|value| value.is_finite() && *value >= 0.0);
    value.ok_or("use a finite number of 0 or more")
}
