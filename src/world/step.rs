//! One step, stage by stage.

use std::time::{Duration, Instant};

use bytemuck::Zeroable;

use super::World;
use super::commit::Findings;
use crate::collision::NarrowPhase;
use crate::error::Result;
use crate::solver::{Job, Outcome, Report};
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
}

impl World {
    /// Advances the world by `dt`. If it fails, no body has moved.
    pub fn step(&mut self) -> Result<()> {
        self.advance(None)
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
        self.prepare()?;
        let mut watch = Instant::now();
        let mut lap = || {
            let start = std::mem::replace(&mut watch, Instant::now());
            watch - start
        };
        let mut stages = StageTimes::default();

        self.find_pairs()?;
        stages.broad_phase = lap();
        self.update_rows()?;
        stages.narrow_phase = lap();
        self.colouring.update(&mut self.contacts, &mut self.joints, self.settings.colours());
        stages.colouring = lap();
        let Self { bodies, contacts, joints, islands, colouring, settings, crew, .. } = self;
        islands.plan((bodies, contacts, joints), colouring, settings, trace.is_none(), crew);
        self.note_approaches();
        stages.islands = lap();
        let Report { upload, gpu } = self.solve(trace)?;
        (stages.upload, stages.solve) = (upload, Duration::saturating_sub(lap(), upload));
        self.commit()?;
        self.follow_joints();
        self.note_touches();
        self.note_overlaps();
        self.remove_departed();
        self.events.publish();
        stages.integrate = lap();

        (self.stats.stages, self.stats.gpu) = (stages, gpu);
        Ok(())
    }

    fn solve(&mut self, trace: Option<&mut Vec<SweepResidual>>) -> Result<Report> {
        let Self { bodies, contacts, joints, islands, settings, crew, scratch, engine, .. } = self;
        let (schedule, outcomes) = (&islands.schedule, &mut scratch.outcomes);
        outcomes.resize(schedule.bodies.len(), Outcome::zeroed());
        let solver = &mut engine.as_mut().expect("the step began by opening a backend").solver;
        let report = solver.solve(Job {
            bodies,
            contacts,
            joints,
            schedule,
            settings,
            crew,
            outcomes,
            trace,
        })?;
        bodies.changed.clear();
        contacts.changed_rows.clear();
        joints.changed_ties.clear();
        Ok(report)
    }
}
