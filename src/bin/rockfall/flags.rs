//! Flags and kinds of value that several commands share.

use std::path::PathBuf;

use clap::Args;
use rockfall::scene::{Loader, Scale};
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
}

impl ScaleFlags {
    pub fn scale(&self) -> Scale {
        self.size.map(Scale::Size).or(self.count.map(Scale::Count)).unwrap_or(Scale::Default)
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
