//! The files of a run: checked before it, streamed during it, and put in place at its end.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rockfall::SweepResidual;
use rockfall::scene::Simulation;

use super::flags::OutputFlags;
use super::tables::{self, Selection};
use crate::failure::Failure;
use crate::files::{Claims, Destination, Draft, extension};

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
                    let problem = match other {
                        "" => "the extension chooses what is written".to_owned(),
                        _ => format!("this version writes no .{other} files"),
                    };
                    let (path, cure) = (path.display(), "use .csv, .json or .snap");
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
        simulation: &Simulation,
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
        Ok(Outputs { drafts, endings: self.endings, selection, every, last_frame: start })
    }
}

/// A warning when flags shape a trajectory that nothing writes.
pub fn idle_flags(flags: &OutputFlags) -> Option<String> {
    let shaped = flags.every.is_some() || !flags.bodies.is_empty();
    let written = flags.out.iter().any(|path| extension(path) == "csv");
    (shaped && !written)
        .then(|| "--every and --bodies apply only to a trajectory; add --out FILE.csv".to_owned())
}

pub struct Outputs {
    drafts: Vec<(Table, Draft)>,
    endings: Vec<(Ending, Destination)>,
    selection: Selection,
    every: u64,
    /// The last step that the trajectories hold.
    last_frame: u64,
}

impl Outputs {
    /// Records the step that was just taken, in `time`.
    pub fn record(
        &mut self,
        simulation: &Simulation,
        time: Duration,
        residuals: &[SweepResidual],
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
                Table::Events => tables::write_events(file, simulation),
                Table::Steps => tables::write_step(file, world, time),
                Table::Residuals => tables::write_residuals(file, world.steps(), residuals),
            }));
        }
        result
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
        (written, failures)
    }
}
