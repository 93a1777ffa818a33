//! `rockfall drive`: requests on standard input, and a reply to each on standard output.

use std::io::{self, BufRead, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use clap::Args;
use rockfall::scene::{Driver, Scene};

use crate::failure::Failure;
use crate::files::{Claims, Destination, extension};
use crate::flags::ScaleFlags;
use crate::run::SettingFlags;
use crate::{Outcome, console, interrupt};

/// How long Ctrl-C may go unnoticed while no request comes.
const PATIENCE: Duration = Duration::from_millis(100);

#[derive(Args)]
pub struct Flags {
    /// A built-in scene, a scene file or a snapshot [default: an empty world]
    scene: Option<String>,
    #[command(flatten)]
    scale: ScaleFlags,
    /// At the end, write a scene whose timeline replays the requests
    #[arg(long, value_name = "FILE.json")]
    record: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Settings (they override the scene's)")]
    settings: SettingFlags,
}

pub fn run(flags: &Flags) -> Result<Outcome, Failure> {
    let record = flags.record.as_deref().map(|path| claim(path, flags)).transpose()?;
    let mut driver = open(flags, record.is_some())?;
    for warning in driver.simulation().warnings() {
        console::note(&format!("warning: {warning}"));
    }
    interrupt::listen();
    let ending = converse(&mut driver).err();
    if let Some((destination, scene)) = record.zip(driver.recording()) {
        destination.write(|file| scene.write_json(file))?;
        let (path, steps) = (destination.path.display(), driver.simulation().world().steps());
        console::note(&format!("To replay: rockfall run {path} --steps {steps}"));
    }
    // Standard output holds replies alone.
    Ok(Outcome { text: String::new(), json: String::new(), failure: ending })
}

fn claim(path: &Path, flags: &Flags) -> Result<Destination, Failure> {
    if extension(path) != "json" {
        let path = path.display();
        return Err(Failure::arguments(format!("--record {path}: use a name ending in .json")));
    }
    Claims::new(flags.scene.as_deref().map(Path::new)).claim("--record", path)
}

fn open(flags: &Flags, record: bool) -> Result<Driver, Failure> {
    let scale = flags.scale.scale();
    if let Some(source) = &flags.scene {
        return Ok(Driver::open(source, scale, record, |settings| flags.settings.apply(settings))?);
    }
    if scale != Default::default() {
        return Err(Failure::arguments("--size and --count scale a built-in scene; name one"));
    }
    let mut scene = Scene::from_json(r#"{"bodies": []}"#)?;
    flags.settings.apply(scene.settings_mut())?;
    Ok(Driver::new(scene, record)?)
}

/// Answers until the input ends or the reader of the replies leaves.
fn converse(driver: &mut Driver) -> Result<(), Failure> {
    let (lines, mut out) = (listen(), io::stdout().lock());
    while !interrupt::requested() {
        let line = match lines.recv_timeout(PATIENCE) {
            Ok(line) => line.map_err(|error| Failure::io("standard input", &error))?,
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        };
        let reply = driver.reply(&line, || !interrupt::requested()) + "\n";
        match out.write_all(reply.as_bytes()).and_then(|()| out.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
            written => written.map_err(|error| Failure::io("standard output", &error))?,
        }
    }
    let steps = driver.simulation().world().steps();
    Err(Failure::interrupted(format!("interrupted after step {steps}")))
}

/// Reads on a thread of its own, since Ctrl-C does not end a read.
fn listen() -> Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::sync_channel(1);
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        std::iter::from_fn(|| next_line(&mut input).transpose())
            .try_for_each(|line| sender.send(line))
    });
    receiver
}

/// A line without its end. Of one that is too long, only enough is kept to have it refused.
fn next_line(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    if input.take(Driver::LONGEST_LINE as u64 + 1).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.pop_if(|last| *last == b'\n').is_none() && line.len() > Driver::LONGEST_LINE {
        input.skip_until(b'\n')?;
    }
    Ok(Some(line))
}
