//! The `rockfall` program: a thin layer on the library's public API. docs/cli.md is its manual.

mod bench;
mod console;
mod diff;
mod drive;
mod export;
mod failure;
mod files;
mod flags;
mod inspect;
mod interrupt;
mod list;
mod render;
mod run;
mod verify;
mod view;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::Failure;

/// The program's name and version, as reports give it.
const ENGINE: &str = concat!("rockfall ", env!("CARGO_PKG_VERSION"));
/// The version of every JSON document that the program prints. New keys do not change it.
const FORMAT_VERSION: u32 = 1;

const EXIT_STATUSES: &str = "\
Exit status:
  0    done
  1    an expectation, a comparison or a baseline failed
  2    bad arguments or input
  3    no device, device lost, or out of memory
  4    the simulation failed
  5    timed out
  130  interrupted by Ctrl-C, SIGTERM or SIGHUP";

/// A rigid-body physics engine for large scenes.
#[derive(Parser)]
#[command(name = "rockfall", version, after_help = EXIT_STATUSES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document on standard output, and nothing else there
    #[arg(long, global = true, display_order = 1000)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Step a scene, and report its speed and quality
    #[command(allow_negative_numbers = true, after_help = EXIT_STATUSES)]
    Run(Box<run::Flags>),
    /// Watch a scene in a window, and throw its bodies about
    #[command(allow_negative_numbers = true)]
    View(Box<view::Flags>),
    /// Build, edit, step and query a world by lines of JSON on standard input
    #[command(allow_negative_numbers = true)]
    Drive(Box<drive::Flags>),
    /// Measure a fast backend's error against the exact one, and find the substeps that it needs
    #[command(allow_negative_numbers = true, after_help = EXIT_STATUSES)]
    Verify(Box<verify::Flags>),
    /// Say what a mesh, a model, a scene or a snapshot holds, and what was repaired in reading it
    Inspect(inspect::Flags),
    /// Measure how far two final states or trajectories lie apart
    #[command(allow_negative_numbers = true)]
    Diff(diff::Flags),
    /// Check the GPU against the CPU, then time growing scenes on both
    #[command(allow_negative_numbers = true)]
    Bench(bench::Flags),
    /// List the built-in scenes
    Scenes,
    /// Print a JSON Schema of the scene file, for editors
    Schema,
    /// List the adapters that the gpu backend can use
    Devices,
}

/// What a command has to show. One that fails midway still shows how far it came.
struct Outcome {
    text: String,
    json: String,
    failure: Option<Failure>,
}

impl Outcome {
    /// Puts `version`, `status` and `error` in front of the keys of `document`.
    fn new(text: String, document: &impl serde::Serialize, failure: Option<Failure>) -> Self {
        Self { text, json: failure::to_json(document, failure.as_ref()), failure }
    }
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        Self::new(String::new(), &serde_json::Map::new(), Some(failure))
    }
}

fn main() -> ExitCode {
    #[cfg(target_os = "linux")]
    // SAFETY: this is the program's first statement, so there is no other thread yet.
    unsafe {
        silence_mesa();
    }
    let Arguments { command, json } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => return refuse_arguments(&error),
    };
    let outcome = match command {
        Command::Run(flags) => run::run(&flags),
        Command::View(flags) => view::run(&flags),
        Command::Drive(flags) => drive::run(&flags),
        Command::Verify(flags) => verify::run(&flags),
        Command::Inspect(flags) => inspect::run(&flags),
        Command::Diff(flags) => diff::run(&flags),
        Command::Bench(flags) => bench::run(&flags),
        Command::Scenes => Ok(list::scenes()),
        Command::Schema => Ok(list::schema()),
        Command::Devices => Ok(list::devices()),
    };
    finish(outcome.unwrap_or_else(Outcome::from), json)
}

fn finish(outcome: Outcome, json: bool) -> ExitCode {
    let printed = console::print(&if json { outcome.json } else { console::plain(&outcome.text) });
    let unprinted = printed.err().map(|error| Failure::io("standard output", &error));
    match outcome.failure.or(unprinted) {
        Some(failure) => {
            console::note(&format!("error: {}", failure.message));
            ExitCode::from(failure.exit_status())
        }
        None => ExitCode::SUCCESS,
    }
}

/// Shows help, or a mistake in the arguments, which `--json` gets in its own form too.
fn refuse_arguments(error: &clap::Error) -> ExitCode {
    let mut flags = std::env::args_os().take_while(|argument| argument != "--");
    let json = flags.any(|argument| argument == "--json");
    let text = error.render().to_string();
    match text.strip_prefix("error: ") {
        Some(message) => finish(Failure::arguments(message.trim_end()).into(), json),
        None => {
            // Help that cannot be written has nowhere else to go.
            let _ = error.print();
            ExitCode::from(if error.use_stderr() { 2 } else { 0 })
        }
    }
}

/// Turns off Mesa's device-selection layer where there is no desktop session. The layer asks
/// Wayland which GPU drives the display, and prints an error when it cannot.
///
/// # Safety
///
/// No other thread may be running, since this changes the environment.
#[cfg(target_os = "linux")]
unsafe fn silence_mesa() {
    let uses_of_the_layer = ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"];
    if uses_of_the_layer.iter().all(|name| std::env::var_os(name).is_none()) {
        // SAFETY: the caller has no other thread.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}
