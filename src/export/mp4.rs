//! An MP4 film, which the ffmpeg on the PATH encodes from raw frames.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, Stdio};

use super::files::{Destination, Draft};
use crate::failure::Failure;
use crate::render::Picture;

/// Players want even sides and this pixel format, and take the colours for BT.709's.
const ENCODING: &str = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709 \
    -pix_fmt yuv420p -colorspace bt709 -movflags +faststart -f mp4 -y";

pub fn find_ffmpeg(destination: &Destination) -> Result<(), Failure> {
    let problem = match Command::new("ffmpeg").arg("-version").output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => format!("`ffmpeg -version` ended with {}", output.status),
        Err(error) if error.kind() == io::ErrorKind::NotFound => "it is not on the PATH".to_owned(),
        Err(error) => format!("it does not start ({error})"),
    };
    Err(Failure::arguments(format!(
        "--out {}: an .mp4 needs ffmpeg, and {problem}; install it (`apt install ffmpeg`, `brew \
         install ffmpeg`, `winget install ffmpeg`), or write a .gif",
        destination.path.display()
    )))
}

/// Ends with the film that it makes, should that be dropped unfinished.
struct Ffmpeg(Child);

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        // It has usually ended already.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub struct Mp4 {
    ffmpeg: Ffmpeg,
    /// What ffmpeg has said. A pipe that nobody reads would fill up and stall it.
    log: File,
    draft: Draft,
}

impl Mp4 {
    pub fn new(
        destination: &Destination,
        size: [u32; 2],
        frame_time: f64,
    ) -> Result<Self, Failure> {
        let draft = destination.begin()?;
        let start = || {
            let log = destination.scratch()?;
            let mut command = Command::new("ffmpeg");
            command.args("-loglevel error -f rawvideo -pixel_format rgb24".split(' '));
            command.args(["-video_size", &format!("{}x{}", size[0], size[1])]);
            command.args(["-framerate", &format!("{:.4}", (1.0 / frame_time).clamp(0.01, 240.0))]);
            command.args(["-i", "pipe:0"]).args(ENCODING.split(' ')).arg(draft.temporary_path());
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log.try_clone()?);
            shield(&mut command);
            Ok((Ffmpeg(command.spawn()?), log))
        };
        let (ffmpeg, log) = start().map_err(|error: io::Error| destination.failure(&error))?;
        Ok(Self { ffmpeg, log, draft })
    }

    pub fn add(&mut self, picture: &Picture) -> Result<(), Failure> {
        let input = self.ffmpeg.0.stdin.as_mut().expect("only waiting closes it");
        let written = input.write_all(picture.pixels.as_flattened());
        // Its own last words say more than a broken pipe does.
        written.or_else(|error| self.wait().and(Err(self.draft.destination.failure(&error))))
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        self.wait()?;
        self.draft.commit()
    }

    fn wait(&mut self) -> Result<(), Failure> {
        self.draft.append(|_| {
            let status = self.ffmpeg.0.wait()?;
            if status.success() {
                return Ok(());
            }
            let mut said = Vec::new();
            self.log.rewind()?;
            (&self.log).take(2000).read_to_end(&mut said)?;
            let said = String::from_utf8_lossy(&said);
            Err(io::Error::other(format!("ffmpeg ended with {status}: {}", said.trim())))
        })
    }
}

/// Keeps requests to stop from a child that must last until its input ends. A terminal sends them
/// to its whole process group, and a CI runner to every process of the job.
#[cfg(unix)]
fn shield(child: &mut Command) {
    use std::os::unix::process::CommandExt;

    // The signals are blocked and not ignored, since the child may install handlers of its own.
    let block = || {
        // SAFETY: the set is plain data that `sigemptyset` fills in, and it outlives each call.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::sigemptyset(&mut set);
            for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
                libc::sigaddset(&mut set, signal);
            }
            libc::sigprocmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
        }
        Ok(())
    };
    // SAFETY: `block` allocates nothing, and calls only async-signal-safe functions.
    unsafe { child.process_group(0).pre_exec(block) };
}

#[cfg(not(unix))]
fn shield(_: &mut Command) {}
