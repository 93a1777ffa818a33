//! The files of a run: checked before it, streamed during it, and put in place at its end.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rockfall::SweepResidual;
use rockfall::scene::{Simulation, TimedEvent};

use super::flags::OutputFlags;
use super::tables::{self, Selection};
use crate::export::{Exports, Format};
use crate::failure::Failure;
use crate::files::{Claims, Destination, Draft, extension};
use crate::render::PictureFlags;

/// A CSV file that grows as the run goes.
#[derive(Clone, Copy, PartialEq)]
enum Table {
    Trajectory,
    Events,
    Steps,
    Residuals,
}

/// A file that is written from the final state.
#[derive(Clone, Copy)]
enum Ending {
    Scene,
    Snapshot,
}

/// Outputs whose places have been checked, which needs no scene.
#[derive(Default)]
pub struct Plan {
    tables: Vec<(Table, Destination)>,
    endings: Vec<(Ending, Destination)>,
    exports: Vec<(Format, Destination)>,
}

impl Plan {
    pub fn new(flags: &OutputFlags, input: &Path) -> Result<Self, Failure> {
        let (mut plan, mut claims) = (Self::default(), Claims::new(Some(input)));
        for path in &flags.out {
            let mut claim = || claims.claim("--out", path);
            match extension(path).as_str() {
                "csv" => plan.tables.push((Table::Trajectory, claim()?)),
                "json" => plan.endings.push((Ending::Scene, claim()?)),
                "snap" => plan.endings.push((Ending::Snapshot, claim()?)),
                other => {
                    if let Some(format) = Format::of(other) {
                        let destination = claim()?;
                        format.check_tools(&destination)?;
                        plan.exports.push((format, destination));
                        continue;
                    }
                    let problem = match other {
                        "" => "the extension chooses what is written".to_owned(),
                        _ => format!("this version writes no .{other} files"),
                    };
                    let cure = "use .csv, .npy, .json, .snap, .png, .gif, .mp4 or .glb";
                    let path = path.display();
                    return Err(Failure::arguments(format!("--out {path}: {problem}; {cure}")));
                }
            }
        }
        let trace = if flags.trace_step.is_some() { Table::Residuals } else { Table::Steps };
        for (flag, table, path) in
            [("--events", Table::Events, &flags.events), ("--trace", trace, &flags.trace)]
        {
            let Some(path) = path else { continue };
            if extension(path) != "csv" {
                let path = path.display();
                return Err(Failure::arguments(format!(
                    "{flag} {path}: use a name ending in .csv"
                )));
            }
            plan.tables.push((table, claims.claim(flag, path)?));
        }
        Ok(plan)
    }

    /// Opens the tables, and records the state from which a run of `steps` starts.
    pub fn begin(
        self,
        flags: &OutputFlags,
        simulation: &mut Simulation,
        steps: u64,
    ) -> Result<Outputs, Failure> {
        let start = simulation.world().steps();
        if let Some(step) = flags.trace_step.filter(|&step| step <= start || step - start > steps) {
            return Err(Failure::arguments(format!(
                "--trace-step {step}: the run goes from step {start} to step {}; choose a step \
                 that it takes, or more --steps",
                start.saturating_add(steps)
            )));
        }
        self.exports.iter().try_for_each(|(_, export)| export.spare(simulation.input_files()))?;
        let selection = Selection::new(&flags.bodies, simulation)?;
        let mut drafts = Vec::new();
        for (table, destination) in self.tables {
            let mut draft = destination.begin()?;
            draft.append(|file| match table {
                Table::Trajectory => {
                    writeln!(file, "{}", tables::TRAJECTORY_HEADER)?;
                    tables::write_frame(file, simulation, &selection)
                }
                Table::Events => writeln!(file, "{}", tables::EVENTS_HEADER),
                Table::Steps => writeln!(file, "{}", tables::steps_header()),
                Table::Residuals => writeln!(file, "{}", tables::RESIDUALS_HEADER),
            })?;
            drafts.push((table, draft));
        }
        let every = flags.every.unwrap_or(1);
        let mut exports = Exports::new(self.exports, &flags.picture, flags.every, simulation)?;
        exports.record(simulation, &selection, true)?;
        Ok(Outputs { drafts, endings: self.endings, exports, selection, every, last_frame: start })
    }
}

/// Warnings about flags that shape an output which nothing writes.
pub fn idle_flags(flags: &OutputFlags) -> impl Iterator<Item = String> {
    let writes = |kinds: &[&str]| flags.out.iter().any(|path| kinds.contains(&&*extension(path)));
    let has_tracks = writes(&["csv", "npy", "glb"]);
    let is_unspaced = flags.every.is_some() && !has_tracks && !writes(&["gif", "mp4"]);
    let is_unselected = !flags.bodies.is_empty() && !has_tracks;
    let is_undrawn = flags.picture != PictureFlags::default() && !writes(&["png", "gif", "mp4"]);
    let warnings = [
        (is_unspaced, "--every applies only to a trajectory or a film; add --out FILE.csv"),
        (is_unselected, "--bodies applies only to a trajectory or a .glb; add --out FILE.csv"),
        (is_undrawn, "the camera and colour flags apply only to pictures; add --out FILE.png"),
    ];
    warnings.into_iter().filter(|(is_idle, _)| *is_idle).map(|(_, warning)| warning.to_owned())
}

pub struct Outputs {
    drafts: Vec<(Table, Draft)>,
    endings: Vec<(Ending, Destination)>,
    exports: Exports,
    selection: Selection,
    every: u64,
    /// The last step that the trajectories hold.
    last_frame: u64,
}

impl Outputs {
    /// Records the step that was just taken, in `time`.
    pub fn record(
        &mut self,
        simulation: &mut Simulation,
        time: Duration,
        residuals: &[SweepResidual],
        timed_events: &[TimedEvent],
    ) -> Result<(), Failure> {
        let world = simulation.world();
        if world.steps().is_multiple_of(self.every) {
            self.last_frame = world.steps();
        }
        // One table's failure ends the run, but the others still get this step.
        let mut result = Ok(());
        for (table, draft) in &mut self.drafts {
            result = result.and(draft.append(|file| match table {
                Table::Trajectory if self.last_frame != world.steps() => Ok(()),
                Table::Trajectory => tables::write_frame(file, simulation, &self.selection),
                Table::Events => tables::write_events(file, simulation, timed_events),
                Table::Steps => tables::write_step(file, world, time),
                Table::Residuals => tables::write_residuals(file, world.steps(), residuals),
            }));
        }
        result.and(self.exports.record(simulation, &self.selection, false))
    }

    /// Puts in place every output that can be. Returns their names, and why the others failed.
    pub fn finish(self, simulation: &mut Simulation) -> (Vec<String>, Vec<Failure>) {
        let (mut written, mut failures) = (Vec::new(), Vec::new());
        let mut note = |path: PathBuf, result| match result {
            Ok(()) => written.push(path.display().to_string()),
            Err(failure) => failures.push(failure),
        };
        let frame_is_due = self.last_frame != simulation.world().steps();
        for (table, mut draft) in self.drafts {
            let path = draft.destination.path.clone();
            let completed = draft.append(|file| match table {
                Table::Trajectory if frame_is_due => {
                    tables::write_frame(file, simulation, &self.selection)
                }
                _ => Ok(()),
            });
            note(path, completed.and_then(|()| draft.commit()));
        }
        for (ending, destination) in self.endings {
            let result = match ending {
                Ending::Scene => destination.write(|file| simulation.to_scene().write_json(file)),
                Ending::Snapshot => (simulation.save().map_err(Failure::from))
                    .and_then(|bytes| destination.write(|file| file.write_all(&bytes))),
            };
            note(destination.path, result);
        }
        self.exports.finish(simulation, &self.selection, note);
        (written, failures)
    }
}
