//! The outputs of a run that are not text: arrays, animations, pictures and films.

use std::path::PathBuf;

use super::files::Destination;
use super::tables::Selection;
use super::{gif, glb, mp4, npy};
use crate::failure::Failure;
use crate::render::{Offscreen, Options};
use crate::scene::Simulation;

/// Without `--every`, a film has about this many frames for each simulated second.
const FRAME_RATE: f64 = 30.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Npy,
    Glb,
    Png,
    Gif,
    Mp4,
}

impl Format {
    pub fn of(extension: &str) -> Option<Self> {
        Some(match extension {
            "npy" => Self::Npy,
            "glb" => Self::Glb,
            "png" => Self::Png,
            "gif" => Self::Gif,
            "mp4" => Self::Mp4,
            _ => return None,
        })
    }

    pub fn is_drawn(self) -> bool {
        matches!(self, Self::Png | Self::Gif | Self::Mp4)
    }

    /// Refuses a format that needs a program which is not installed.
    pub fn check_tools(self, destination: &Destination) -> Result<(), Failure> {
        if self == Self::Mp4 { mp4::find_ffmpeg(destination) } else { Ok(()) }
    }
}

enum Writer {
    Npy(npy::Npy),
    Glb(Box<glb::Glb>),
    Png(Destination),
    Gif(Box<gif::Gif>),
    Mp4(mp4::Mp4),
}

impl Writer {
    fn is_film(&self) -> bool {
        matches!(self, Self::Gif(_) | Self::Mp4(_))
    }
}

struct Export {
    path: PathBuf,
    /// After a failure the file has a hole, and is dropped.
    writer: Result<Writer, Failure>,
    every: u64,
    last_frame: Option<u64>,
}

pub struct Exports {
    list: Vec<Export>,
    offscreen: Option<Offscreen>,
}

impl Exports {
    pub fn new(
        wanted: Vec<(Format, Destination)>,
        picture: &Options,
        every: Option<u64>,
        simulation: &Simulation,
    ) -> Result<Self, Failure> {
        let has_gif = wanted.iter().any(|(format, _)| *format == Format::Gif);
        let size = picture.resolution.unwrap_or(if has_gif { [640, 360] } else { [1280, 720] });
        let is_drawn = wanted.iter().any(|(format, _)| format.is_drawn());
        let picture = Options { resolution: Some(size), ..picture.clone() };
        let offscreen = is_drawn.then(|| Offscreen::new(&picture, simulation)).transpose()?;
        let dt = simulation.world().settings().dt;
        let film_every = every.unwrap_or((1.0 / (FRAME_RATE * dt)).round().max(1.0) as u64);
        let frame_time = film_every as f64 * dt;
        let begin = |(format, destination): (Format, Destination)| {
            let path = destination.path.clone();
            let writer = match format {
                Format::Npy => Writer::Npy(npy::Npy::new(&destination)?),
                Format::Glb => Writer::Glb(glb::Glb::new(destination, simulation)?.into()),
                Format::Png => Writer::Png(destination),
                Format::Gif => Writer::Gif(gif::Gif::new(&destination, size, frame_time)?.into()),
                Format::Mp4 => Writer::Mp4(mp4::Mp4::new(&destination, size, frame_time)?),
            };
            let every = if writer.is_film() { film_every } else { every.unwrap_or(1) };
            Ok(Export { path, writer: Ok(writer), every, last_frame: None })
        };
        Ok(Self { list: wanted.into_iter().map(begin).collect::<Result<_, Failure>>()?, offscreen })
    }

    /// Adds the present state to the files that are due for it. All are at a run's two ends.
    pub fn record(
        &mut self,
        simulation: &mut Simulation,
        selection: &Selection,
        is_end: bool,
    ) -> Result<(), Failure> {
        let step = simulation.world().steps();
        let (mut picture, mut result) = (None, Ok(()));
        for export in &mut self.list {
            let is_due =
                (is_end || step.is_multiple_of(export.every)) && export.last_frame != Some(step);
            let (true, Ok(writer)) = (is_due, &mut export.writer) else { continue };
            export.last_frame = Some(step);
            if let (true, None, Some(offscreen)) = (writer.is_film(), &picture, &mut self.offscreen)
            {
                picture = Some(offscreen.take(simulation));
            }
            let added = match (writer, &picture) {
                (Writer::Npy(npy), _) => npy.add(simulation, selection),
                (Writer::Glb(glb), _) => glb.add(simulation, selection),
                (Writer::Gif(gif), Some(Ok(picture))) => gif.add(picture),
                (Writer::Mp4(mp4), Some(Ok(picture))) => mp4.add(picture),
                (Writer::Gif(_) | Writer::Mp4(_), Some(Err(failure))) => Err(failure.clone()),
                _ => Ok(()),
            };
            if let Err(failure) = added {
                export.writer = Err(failure.clone());
                result = result.and(Err(failure));
            }
        }
        result
    }

    /// Puts in place every file that can be, and tells `note` how each fared.
    pub fn finish(
        mut self,
        simulation: &mut Simulation,
        selection: &Selection,
        mut note: impl FnMut(PathBuf, Result<(), Failure>),
    ) {
        // Each file keeps its own failure.
        let _ = self.record(simulation, selection, true);
        for Export { path, writer, .. } in self.list {
            let result = writer.and_then(|writer| match writer {
                Writer::Npy(npy) => npy.finish(),
                Writer::Glb(glb) => glb.finish(),
                Writer::Gif(gif) => gif.finish(),
                Writer::Mp4(mp4) => mp4.finish(),
                Writer::Png(destination) => {
                    let offscreen = self.offscreen.as_mut().expect("it is opened for any picture");
                    offscreen.view.reframe();
                    let picture = offscreen.take(simulation)?;
                    destination.write(|file| picture.write_png(file))
                }
            });
            note(path, result);
        }
    }
}
