//! The outputs of a run that are not tables: arrays, animations, pictures and films.

use std::path::{Path, PathBuf};

use super::files::{Claims, Destination, extension};
use super::frames::Frames;
use super::looks::Looks;
use super::series::{Numbered, Places, Series};
use super::{Outputs, gif, glb, mp4, npy, usd, vtk};
use crate::failure::Failure;
use crate::render::{Moment, Offscreen, Opacities, Options, Past, Picture, Selection};
use crate::scene::Simulation;

pub enum Format {
    Npy,
    Glb,
    Usd,
    Vtk(Places),
    Png,
    Pngs(Places),
    Gif,
    Mp4,
}

impl Format {
    /// Checks the places of a file that has one of these formats, and the programs that it needs.
    pub fn claim(
        path: &Path,
        outputs: &Outputs,
        claims: &mut Claims,
    ) -> Result<Option<(Self, Destination)>, Failure> {
        let extension = extension(path);
        if !["npy", "glb", "usda", "usd", "pvd", "png", "gif", "mp4"].contains(&&*extension) {
            return Ok(None);
        }
        let destination = claims.claim("--out", path)?;
        let format = match &*extension {
            "npy" => Self::Npy,
            "glb" => Self::Glb,
            "usda" | "usd" => Self::Usd,
            "pvd" => Self::Vtk(vtk::places(&destination)?),
            "png" => Numbered::of(path)?.map_or(Self::Png, |names| {
                Self::Pngs(Places { folder: destination.folder().into(), names: vec![names] })
            }),
            "gif" => gif::check_rate(&destination, outputs.fps).map(|()| Self::Gif)?,
            _ => mp4::find_ffmpeg(&destination).map(|()| Self::Mp4)?,
        };
        if let Self::Vtk(places) | Self::Pngs(places) = &format {
            claims.claim_frames(&destination, places)?;
        }
        Ok(Some((format, destination)))
    }

    fn is_drawn(&self) -> bool {
        matches!(self, Self::Png | Self::Pngs(_) | Self::Gif | Self::Mp4)
    }
}

enum Writer {
    Npy(npy::Npy),
    Glb(Box<glb::Glb>),
    Usd(Box<usd::Usd>),
    Vtk(Box<vtk::Vtk>),
    Png(Destination),
    Pngs(Series),
    Gif(Box<gif::Gif>),
    Mp4(mp4::Mp4),
}

/// Which frames a file has. All that share them get each in turn, so a film's is drawn once.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Trajectory,
    Animation,
    Film,
}

const KINDS: [Kind; 3] = [Kind::Trajectory, Kind::Animation, Kind::Film];

impl Writer {
    fn kind(&self) -> Option<Kind> {
        match self {
            Self::Npy(_) => Some(Kind::Trajectory),
            Self::Glb(_) | Self::Usd(_) | Self::Vtk(_) => Some(Kind::Animation),
            Self::Pngs(_) | Self::Gif(_) | Self::Mp4(_) => Some(Kind::Film),
            Self::Png(_) => None,
        }
    }

    /// A film comes with its `picture`.
    fn add(
        &mut self,
        moment: Moment,
        frames: &Frames,
        selection: &Selection,
        picture: Option<&Picture>,
    ) -> Result<(), Failure> {
        match (self, picture) {
            (Self::Npy(npy), _) => npy.add(moment.simulation, selection),
            (Self::Glb(glb), _) => glb.add(moment, frames.shown_at(moment.time), selection),
            (Self::Usd(usd), _) => usd.add(moment, frames, selection),
            (Self::Vtk(vtk), _) => vtk.add(moment, selection),
            (Self::Pngs(series), Some(picture)) => series.add(|_, file| picture.write_png(file)),
            (Self::Gif(gif), Some(picture)) => gif.add(picture),
            (Self::Mp4(mp4), Some(picture)) => mp4.add(picture),
            _ => Ok(()),
        }
    }
}

struct Export {
    path: PathBuf,
    /// After a failure the file has a hole, and is dropped.
    writer: Result<Writer, Failure>,
}

impl Export {
    fn is(&self, kind: Kind) -> bool {
        self.writer.as_ref().is_ok_and(|writer| writer.kind() == Some(kind))
    }
}

pub struct Exports {
    list: Vec<Export>,
    /// By kind.
    frames: [Frames; 3],
    past: Past,
    offscreen: Option<Offscreen>,
}

impl Exports {
    pub fn new(
        wanted: Vec<(Format, Destination)>,
        outputs: &Outputs,
        simulation: &Simulation,
    ) -> Result<Self, Failure> {
        let has_gif = wanted.iter().any(|(format, _)| matches!(format, Format::Gif));
        let size =
            outputs.picture.resolution.unwrap_or(if has_gif { [640, 360] } else { [1280, 720] });
        let is_drawn = wanted.iter().any(|(format, _)| format.is_drawn());
        let picture = Options { resolution: Some(size), ..outputs.picture.clone() };
        let offscreen = is_drawn.then(|| Offscreen::new(&picture, simulation)).transpose()?;
        let opacities = Opacities::new(&picture, simulation)?;
        let looks = || Looks::new(opacities.clone(), simulation);
        let frames = [Frames::of_steps, Frames::of_animation, Frames::of_film]
            .map(|make| make(outputs, simulation.world()));
        let [_, animation, Frames { frame_time, .. }] = &frames;
        let begin = |(format, destination): (Format, Destination)| {
            let path = destination.path.clone();
            let writer = match format {
                Format::Npy => Writer::Npy(npy::Npy::new(&destination, outputs.loads)?),
                Format::Glb => Writer::Glb(glb::Glb::new(destination, looks())?.into()),
                Format::Usd => Writer::Usd(
                    usd::Usd::new(destination, looks(), animation, simulation.knows_loads())?
                        .into(),
                ),
                Format::Vtk(places) => {
                    Writer::Vtk(vtk::Vtk::new(&destination, places, looks())?.into())
                }
                Format::Png => Writer::Png(destination),
                Format::Pngs(places) => Writer::Pngs(Series::new(&destination, places)?),
                Format::Gif => Writer::Gif(gif::Gif::new(&destination, size, *frame_time)?.into()),
                Format::Mp4 => Writer::Mp4(mp4::Mp4::new(&destination, size, *frame_time)?),
            };
            Ok(Export { path, writer: Ok(writer) })
        };
        let list = wanted.into_iter().map(begin).collect::<Result<_, Failure>>()?;
        Ok(Self { list, frames, past: Past::default(), offscreen })
    }

    fn has(&self, kind: Kind) -> bool {
        self.list.iter().any(|export| export.is(kind))
    }

    /// Notes the poses before a step, if a frame may fall inside it.
    pub fn prepare(&mut self, simulation: &Simulation) {
        let may_blend = |kind: Kind| {
            let frames = &self.frames[kind as usize];
            self.has(kind) && frames.may_fall_within(simulation.world(), simulation.may_change_dt())
        };
        if KINDS.into_iter().any(may_blend) {
            self.past.remember(simulation);
        }
    }

    /// Adds to each file the frames that have fallen due. `is_end` at a run's two ends.
    pub fn record(
        &mut self,
        simulation: &Simulation,
        selection: &Selection,
        is_end: bool,
    ) -> Result<(), Failure> {
        let mut result = Ok(());
        for kind in KINDS {
            if self.has(kind) {
                // One file's failure ends the run, but the others still get this step.
                result = result.and(self.record_kind(kind, simulation, selection, is_end));
            }
        }
        result
    }

    fn record_kind(
        &mut self,
        kind: Kind,
        simulation: &Simulation,
        selection: &Selection,
        is_end: bool,
    ) -> Result<(), Failure> {
        let (frames, mut result) = (&mut self.frames[kind as usize], Ok(()));
        frames.check_step(simulation.world())?;
        while let Some(time) = frames.next_due(simulation.world(), is_end) {
            let moment = Moment::at(simulation, &self.past, time);
            let offscreen = self.offscreen.as_mut().filter(|_| kind == Kind::Film);
            let picture = offscreen.map(|it| it.take_at(moment, frames.frame_time)).transpose();
            for export in self.list.iter_mut().filter(|export| export.is(kind)) {
                let added = match (&mut export.writer, &picture) {
                    (Ok(writer), Ok(picture)) => {
                        writer.add(moment, frames, selection, picture.as_ref())
                    }
                    (Err(failure), _) => Err(failure.clone()),
                    (_, Err(failure)) => Err(failure.clone()),
                };
                if let Err(failure) = added {
                    export.writer = Err(failure.clone());
                    result = result.and(Err(failure));
                }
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
        for Export { path, writer } in self.list {
            let result = writer.and_then(|writer| match writer {
                Writer::Npy(npy) => npy.finish(),
                Writer::Glb(glb) => glb.finish(),
                Writer::Usd(usd) => usd.finish(),
                Writer::Vtk(vtk) => vtk.finish(),
                Writer::Pngs(series) => series.commit(),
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
