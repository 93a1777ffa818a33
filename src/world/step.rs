//! One step, stage by stage.

use std::time::{Duration, Instant};

use bytemuck::Zeroable;

use super::World;
use super::backend::Driver;
use super::commit::Findings;
use crate::collision::NarrowPhase;
use crate::error::Result;
use crate::islands::Packing;
use crate::solver::{Job, Outcome, Report, RowSolver};
use crate::stats::{StageTimes, SweepResidual};

/// Lists that a step fills and empties, kept so that it need not allocate them again.
#[derive(Default)]
pub(super) struct Scratch {
    pub narrow_phase: NarrowPhase,
    /// Pairs with a sensor, and whether they overlap.
    pub sensing: Vec<(u32, bool)>,
    pub outcomes: Vec<Outcome>,
    pub findings: Vec<Findings>,
    pub departing: Vec<u32>,
    pub elements: Vec<u32>,
    pub jolts: Vec<(u32, f32)>,
    pub jolted_pairs: crate::slots::SlotSet,
    /// Whether a step was launched and has not landed.
    underway: bool,
}

/// What the first half of a step leaves to the second.
#[derive(Default)]
pub(super) struct Launched {
    pub stages: StageTimes,
    pub report: Report,
}

/// Each call gives the time since the last.
pub(super) fn stopwatch() -> impl FnMut() -> Duration {
    let mut watch = Instant::now();
    move || {
        let start = std::mem::replace(&mut watch, Instant::now());
        watch - start
    }
}

impl World {
    /// Moves the clock on by `dt`, and nothing else.
    pub(crate) fn skip_step(&mut self) {
        self.clock.steps += 1;
    }

    /// Advances the world by `dt`. If it fails, no body has moved.
    pub fn step(&mut self) -> Result<()> {
        self.advance(None)
    }

    /// Takes `count` steps, and keeps the [events](Self::events) of them all. If one fails, those
    /// before it stand.
    ///
    /// On `gpu-resident` they are queued with no wait between them, unless something needs the host
    /// after every step, as docs/backends.md lists. The [stats](Self::stats) then cover the last
    /// queue, of up to 64 steps.
    pub fn step_many(&mut self, count: u64) -> Result<()> {
        self.prepare()?;
        let (first, mut events, mut result) = (self.steps(), Vec::new(), Ok(()));
        while self.steps() - first < count && result.is_ok() {
            result = match self.steps_without_host().min(count - (self.steps() - first)) {
                0 | 1 => self.step(),
                queued => self
                    .launch_on_device(queued as u32, false)
                    .and_then(|launched| self.land(launched)),
            };
            events.extend_from_slice(if result.is_ok() { self.events() } else { &[] });
        }
        self.events.published = events;
        result
    }

    /// A step that also measures the residual after each sweep, at much greater cost.
    ///
    /// From one snapshot, it compares solvers and their settings.
    pub fn step_traced(&mut self) -> Result<Vec<SweepResidual>> {
        let mut residuals = Vec::new();
        self.advance(Some(&mut residuals))?;
        Ok(residuals)
    }

    fn advance(&mut self, trace: Option<&mut Vec<SweepResidual>>) -> Result<()> {
        let launched = self.launch(trace)?;
        self.land(launched)
    }

    /// The first half, which ends by handing the rows to the solver. It moves no body.
    pub(super) fn launch(&mut self, trace: Option<&mut Vec<SweepResidual>>) -> Result<Launched> {
        self.prepare()?;
        if self.resident().is_some() {
            match self.launch_on_device(1, trace.is_some()) {
                Err(error) => self.fall_back(error)?,
                launched => return launched,
            }
        }
        if std::mem::take(&mut self.scratch.underway) {
            // Its `Step` was leaked, so the solver is a step ahead of the bodies.
            self.bodies.changed.clone_from(&self.bodies.alive);
            self.forget_solver_state(|_| true);
        }
        self.tend_trees();
        self.take_pushes()?;
        let mut lap = stopwatch();
        let mut stages = StageTimes::default();

        self.find_pairs()?;
        stages.broad_phase = lap();
        self.update_rows()?;
        stages.narrow_phase = lap();
        self.colouring.update(&mut self.contacts, &mut self.joints, self.settings.colours());
        stages.colouring = lap();
        let packing = if trace.is_some() { Packing::None } else { self.packing() };
        let Self { bodies, contacts, joints, trees, islands, colouring, settings, crew, .. } = self;
        islands.plan((bodies, contacts, joints), (colouring, trees), settings, packing, crew);
        self.note_approaches();
        stages.islands = lap();
        let (solver, job) = self.job(trace);
        let report = solver.solve(job)?;
        (stages.upload, stages.solve) = (report.upload, lap().saturating_sub(report.upload));
        self.scratch.underway = true;
        Ok(Launched { stages, report })
    }

    /// The second half, which waits for the solver and commits its outcomes.
    pub(super) fn land(&mut self, Launched { mut stages, mut report }: Launched) -> Result<()> {
        if self.resident().is_some() {
            return self.land_on_device(Launched { stages, report });
        }
        let mut lap = stopwatch();
        self.scratch.underway = false;
        let (solver, job) = self.job(None);
        solver.collect(job, &mut report)?;
        self.bodies.changed.clear();
        self.contacts.changed_rows.clear();
        self.joints.changed_ties.clear();
        stages.solve += lap();
        self.commit()?;
        self.follow_joints();
        self.note_touches();
        self.note_overlaps();
        self.remove_departed();
        self.events.publish();
        self.reflect(|mirror, bodies| mirror.stepped(bodies));
        stages.integrate = lap();

        (self.stats.stages, self.stats.gpu) = (stages, self.take_gpu_stats(report.gpu));
        Ok(())
    }

    fn job<'a>(
        &'a mut self,
        trace: Option<&'a mut Vec<SweepResidual>>,
    ) -> (&'a mut dyn RowSolver, Job<'a>) {
        let Self {
            bodies, contacts, joints, trees, islands, settings, crew, scratch, engine, ..
        } = self;
        let (schedule, outcomes) = (&islands.schedule, &mut scratch.outcomes);
        outcomes.resize(schedule.bodies.len(), Outcome::zeroed());
        let Some(Driver::Rows(solver)) = engine.as_mut().map(|engine| &mut engine.driver) else {
            unreachable!("the step began by opening a backend that takes rows");
        };
        (
            &mut **solver,
            Job { bodies, contacts, joints, trees, schedule, settings, crew, outcomes, trace },
        )
    }
}
