//! The `rockfall` program: a thin layer on the library's public API. docs/cli.md is its manual.

mod bench;
mod console;
mod diff;
mod drive;
mod flags;
mod inspect;
mod interrupt;
mod list;
mod picture;
mod run;
mod verify;
mod view;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use rockfall::ErrorKind;
use rockfall::Failure;
use rockfall::run::Outcome;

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
        Command::Run(flags) => run::run(*flags),
        Command::View(flags) => view::run(&flags),
        Command::Drive(flags) => drive::run(&flags),
        Command::Verify(flags) => verify::run(*flags),
        Command::Inspect(flags) => inspect::run(&flags),
        Command::Diff(flags) => diff::run(&flags),
        Command::Bench(flags) => bench::run(flags),
        Command::Scenes => Ok(list::scenes()),
        Command::Schema => Ok(list::schema()),
        Command::Devices => Ok(list::devices()),
    };
    finish(outcome.unwrap_or_else(refusal), json)
}

/// The outcome of a command that could not begin.
fn refusal(failure: Failure) -> Outcome {
    Outcome::new(String::new(), &serde_json::Map::new(), Some(failure))
}

fn exit_status(failure: &Failure) -> u8 {
    match failure.kind {
        ErrorKind::Expectation => 1,
        ErrorKind::MemoryLimit | ErrorKind::NoDevice | ErrorKind::DeviceLost => 3,
        ErrorKind::NonFinite | ErrorKind::GaveUp => 4,
        ErrorKind::Timeout => 5,
        ErrorKind::Interrupted => 130,
        _ => 2,
    }
}

fn finish(outcome: Outcome, json: bool) -> ExitCode {
    for warning in &outcome.warnings {
        console::note(&format!("warning: {warning}"));
    }
    let printed = console::print(&if json { outcome.json } else { console::plain(&outcome.text) });
    let unprinted = printed.err().map(|error| Failure::io("standard output", &error));
    match outcome.failure.or(unprinted) {
        Some(failure) => {
            console::note(&format!("error: {}", failure.message));
            ExitCode::from(exit_status(&failure))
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
        Some(message) => finish(refusal(Failure::arguments(message.trim_end())), json),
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
