//! Takes one group through its division of a step, on one thread or on all.
//!
//! Each loop lends the shared arrays to its tasks, and says why they do not race. races.rs checks
//! those reasons against every schedule that the library's tests make.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fearless_simd::prelude::*;

use super::constraint::ConstraintBatch;
use super::contact::RowBatch;
use super::coupling::CouplingBatch;
use super::impact::{ImpactPass, impact};
use super::integrate::BodyBatch;
use super::lanes::Floats;
use super::mechanism::MechanismBatch;
use super::shared::Shared;
use super::tree::TreeRun;
use crate::islands::{Family, Group, JacobiRow, Schedule, Sum};
use crate::slots::{self, NONE, indices};
use crate::solver::phases::{BodyPhase, MechanismPhase, Phase, RowPhase, TreePhase, phases};
use crate::solver::{Motion, residual};
use crate::stats::SweepResidual;
use crate::thread_pool::{Lent, ThreadPool};

/// Enough to outweigh claiming the task, and few enough to share out a small colour.
const ITEMS_PER_TASK: usize = 256;
/// The batches that go through the stages of a sweep together.
pub(super) const ABREAST: usize = 4;
const LINKS_PER_TASK: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Substep {
    /// In seconds.
    pub length: f32,
    /// The length of its division, in seconds.
    pub division: f32,
    /// A load is a mean over the step so far. This is the weight that the earlier divisions keep in
    /// it.
    pub carried: f32,
    /// The weight of one substep in the mean that a load is.
    pub share: f32,
    /// Whether it ends its division.
    pub is_last: bool,
}

/// What the sum of a body's Jacobi pushes stands for.
#[derive(Clone, Copy)]
enum Total {
    /// A change of its velocities.
    Motion,
    /// The number of rows that strike it.
    Strikes,
}

/// Rows of one family, in lanes.
pub(super) trait Batch<S: Simd>: Clone + Send {
    const FAMILY: Family;

    fn blank(simd: S) -> Self;

    /// Loads the rows `slots`. `plan` has an entry for each if they are solved by Jacobi.
    fn prepare(
        &mut self,
        simd: S,
        slots: &[u32],
        plan: &[JacobiRow],
        shared: &Shared,
        substep: Substep,
    );

    /// Takes a few batches of one section through a phase.
    fn run(batches: &mut [Self], phase: RowPhase, shared: &Shared, substep: Substep);

    /// Fetches the rows `slots` themselves: all that is `to_prepare` them, or what is stored.
    fn prefetch_rows(slots: &[u32], to_prepare: bool, shared: &Shared);

    /// Writes back what the step has changed in the rows.
    fn store(&self, simd: S, shared: &Shared);
}

/// Fetches into the cache the same `part` of the batch that will next take the place of its own.
#[inline(always)]
pub(super) fn prefetch_ahead<B, T: ?Sized>(part: &T) {
    slots::prefetch_beyond(part, ABREAST * size_of::<B>());
}

/// A group's bodies and rows in lanes.
pub(super) struct Batches<S: Simd> {
    bodies: Vec<BodyBatch<S>>,
    constraints: Vec<ConstraintBatch<S>>,
    couplings: Vec<CouplingBatch<S>>,
    rows: Vec<RowBatch<S>>,
    trees: Vec<TreeRun<S>>,
    mechanisms: Vec<MechanismBatch<S>>,
}

impl<S: Simd> Batches<S> {
    pub fn new() -> Self {
        Self {
            bodies: Vec::new(),
            constraints: Vec::new(),
            couplings: Vec::new(),
            rows: Vec::new(),
            trees: Vec::new(),
            mechanisms: Vec::new(),
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let joints = slots::bytes(&self.constraints) + slots::bytes(&self.couplings);
        slots::bytes(&self.bodies)
            + slots::bytes(&self.rows)
            + self.rows.iter().map(RowBatch::memory_bytes).sum::<usize>()
            + joints
            + self.mechanisms.iter().map(MechanismBatch::memory_bytes).sum::<usize>()
            + self.trees.iter().map(TreeRun::memory_bytes).sum::<usize>()
    }
}

pub(super) struct GroupRun<'a, S: Simd> {
    pub simd: S,
    pub group: &'a Group,
    pub schedule: &'a Schedule,
    pub shared: &'a Shared<'a>,
    /// `None` keeps the whole group on the calling thread.
    pub pool: Option<&'a mut ThreadPool>,
}

impl<'a, S: Simd> GroupRun<'a, S> {
    const LANES: usize = Floats::<S>::LEN;

    pub fn solve(mut self, batches: &mut Batches<S>, mut trace: Option<&mut Vec<SweepResidual>>) {
        let bodies = first(
            &mut batches.bodies,
            self.group.free_bodies().len().div_ceil(Self::LANES),
            || BodyBatch::blank(self.simd),
        );
        let (constraints, couplings) =
            (self.enough(&mut batches.constraints), self.enough(&mut batches.couplings));
        let rows = self.enough(&mut batches.rows);
        let trees = self.deal_trees(&mut batches.trees);
        let mechanisms = self.deal_mechanisms(&mut batches.mechanisms);
        let (effort, shared) = (self.group.effort, self.shared);
        let mut closed = 0;
        for phase in phases(effort, shared.settings) {
            match (phase, &mut trace) {
                (Phase::Bodies(phase), _) => self.body_phase(bodies, phase),
                (Phase::Rows(phase), _) => {
                    closed += u32::from(phase == RowPhase::Closing);
                    let is_last = closed == effort.substeps;
                    self.row_phase(constraints, phase, is_last);
                    self.row_phase(couplings, phase, is_last);
                    self.row_phase(rows, phase, is_last);
                }
                (Phase::Mechanisms(phase), _) => {
                    self.mechanism_phase(mechanisms, phase, closed + 1 == effort.substeps);
                }
                (Phase::Impacts, _) => self.impacts(rows, mechanisms),
                (Phase::Swept(sweep), Some(trace)) if !rows.is_empty() => {
                    self.store(rows);
                    let (group, row) = ((self.schedule, self.group), |slot| shared.rows.get(slot));
                    let body = |slot| (shared.motions.get(slot), shared.responses.get(slot));
                    trace.push(residual::measure(sweep, group, row, body, shared.settings));
                }
                (Phase::Swept(_), _) => {}
            }
            if let Some(phase) = phase.of_trees().filter(|_| !trees.is_empty()) {
                self.tree_phase(trees, phase, closed == effort.substeps);
            }
        }
    }

    /// The batches that the group's rows of a family need.
    fn enough<'b, B: Batch<S>>(&self, batches: &'b mut Vec<B>) -> &'b mut [B] {
        let count = self.sections(B::FAMILY).last().map_or(0, |(batches, _)| batches.end);
        first(batches, count, || B::blank(self.simd))
    }

    fn deal_trees<'b>(&self, runs: &'b mut Vec<TreeRun<S>>) -> &'b mut [TreeRun<S>] {
        let trees = &self.schedule.trees[indices(&self.group.trees)];
        let threads = self.pool.as_ref().map_or(1, |pool| pool.threads());
        TreeRun::deal(self.simd, runs, trees, self.shared, threads)
    }

    /// Gives each batch as many mechanisms of one kind as it has lanes.
    fn deal_mechanisms<'b>(
        &self,
        batches: &'b mut Vec<MechanismBatch<S>>,
    ) -> &'b mut [MechanismBatch<S>] {
        let kind = |&index: &u32| self.shared.mechanisms.list[index as usize].kind;
        let own = &self.schedule.mechanisms[indices(&self.group.mechanisms)];
        let runs = own.chunk_by(|a, b| kind(a) == kind(b)).flat_map(|run| run.chunks(Self::LANES));
        let (mut count, mut next) = (0, self.group.mechanisms.start as usize);
        for run in runs {
            first(batches, count + 1, || MechanismBatch::blank(self.simd))[count].chosen =
                next..next + run.len();
            (count, next) = (count + 1, next + run.len());
        }
        &mut batches[..count]
    }

    fn substep(&self, is_last: bool) -> Substep {
        let (effort, settings) = (self.group.effort, self.shared.settings);
        let carried = effort.division.carried();
        Substep {
            length: effort.substep(settings),
            division: effort.division.seconds(settings.dt) as f32,
            carried,
            share: (1.0 - carried) / effort.substeps as f32,
            is_last,
        }
    }

    /// The Jacobi rows, then each colour: its batches, and its part of the schedule's rows.
    fn sections(
        &self,
        family: Family,
    ) -> impl Iterator<Item = (Range<usize>, Range<usize>)> + use<'a, S> {
        let (group, schedule) = (self.group.part(family), self.schedule);
        let jacobi = group.rows.end - group.jacobi_rows.len() as u32..group.rows.end;
        let sections = [jacobi].into_iter().chain(schedule.colours_of(group).iter().cloned());
        sections.scan(0, |next, rows| {
            let first = *next;
            *next += rows.len().div_ceil(Self::LANES);
            Some((first..*next, indices(&rows)))
        })
    }

    /// Calls `task(first index, batches)` for each task's share, with the instruction set switched on.
    #[inline(always)]
    fn share<B: Send>(&mut self, batches: &mut [B], task: impl Fn(usize, &mut [B]) + Sync) {
        let simd = self.simd;
        let chunk = |first: usize, batches: &mut [B]| {
            simd.vectorize(
                #[inline(always)]
                || task(first, batches),
            );
        };
        let chunk: &(dyn Fn(usize, &mut [B]) + Sync) = &chunk;
        match &mut self.pool {
            Some(pool) if pool.threads() > 1 => {
                // Every thread gets as many tasks, or some would wait through each small colour.
                let most = ITEMS_PER_TASK / Self::LANES;
                let tasks = batches.len().div_ceil(most).next_multiple_of(pool.threads());
                pool.chunks(batches, batches.len().div_ceil(tasks.max(1)).max(most / 2), chunk);
            }
            _ if batches.is_empty() => {}
            _ => chunk(0, batches),
        }
    }

    /// The same with `task(index, batch)` for each batch.
    #[inline(always)]
    fn each<B: Send>(&mut self, batches: &mut [B], task: impl Fn(usize, &mut B) + Sync) {
        self.share(
            batches,
            #[inline(always)]
            |first, batches| {
                for (index, batch) in (first..).zip(batches) {
                    task(index, batch);
                }
            },
        );
    }

    /// As with rows, each kind of phase is compiled apart.
    fn body_phase(&mut self, batches: &mut [BodyBatch<S>], phase: BodyPhase) {
        match phase {
            BodyPhase::Begin => self.each_body(batches, || BodyPhase::Begin),
            BodyPhase::Bank(source) => self.each_body(batches, || BodyPhase::Bank(source)),
            BodyPhase::Accelerate(source) => {
                self.each_body(batches, || BodyPhase::Accelerate(source))
            }
            BodyPhase::Advance => self.each_body(batches, || BodyPhase::Advance),
            BodyPhase::Finish => self.each_body(batches, || BodyPhase::Finish),
        }
    }

    fn each_body(&mut self, batches: &mut [BodyBatch<S>], phase: impl Fn() -> BodyPhase + Sync) {
        // SAFETY: a body phase reaches each body and its outcome through one lane of one batch.
        let shared = &unsafe { Lent::new(self.shared) };
        let (simd, h) = (self.simd, self.substep(false).length);
        let jointed = self.group.effort.jointed;
        let publishes = self.group.effort.needs_poses();
        let (slots, start) =
            (&self.schedule.bodies[indices(&self.group.free_bodies())], self.group.bodies.start);
        self.each(
            batches,
            #[inline(always)]
            |index, batch| {
                let phase = phase();
                if phase == BodyPhase::Begin {
                    batch.assign(
                        part(slots, index, Self::LANES),
                        start + (index * Self::LANES) as u32,
                    );
                }
                batch.run(simd, phase, shared, h, jointed);
                if publishes && matches!(phase, BodyPhase::Begin | BodyPhase::Advance) {
                    batch.publish_poses(shared);
                }
            },
        );
    }

    fn tree_phase(&mut self, runs: &mut [TreeRun<S>], phase: TreePhase, is_last: bool) {
        // SAFETY: a tree writes only its own links and constraints. Beyond those it reads only its
        // base, which is static or kinematic.
        let shared = &unsafe { Lent::new(self.shared) };
        let (effort, substep) = (self.group.effort, self.substep(is_last));
        let trees = &self.schedule.trees[indices(&self.group.trees)];
        let task = |_, runs: &mut [TreeRun<S>]| {
            for run in runs {
                run.run(phase, trees, shared, substep, effort.needs_poses());
            }
        };
        let links = self.group.bodies.len() - self.group.free_bodies().len();
        match &mut self.pool {
            Some(pool) => pool.chunks(runs, (LINKS_PER_TASK * trees.len()).div_ceil(links), task),
            None => task(0, runs),
        }
    }

    fn mechanism_phase(
        &mut self,
        batches: &mut [MechanismBatch<S>],
        phase: MechanismPhase,
        is_last: bool,
    ) {
        // SAFETY: a mechanism writes only its own links and constraints. Beyond those it reads only
        // static and kinematic bodies.
        let shared = &unsafe { Lent::new(self.shared) };
        let (simd, substep, all) = (self.simd, self.substep(is_last), &self.schedule.mechanisms);
        let task = |_, batches: &mut [MechanismBatch<S>]| {
            batches.iter_mut().for_each(|batch| batch.run(simd, phase, all, shared, substep));
        };
        match &mut self.pool {
            Some(pool) => pool.chunks(batches, 2, task),
            None => task(0, batches),
        }
    }

    /// Each kind of phase is compiled apart, so that its loop keeps its values in registers.
    fn row_phase<B: Batch<S>>(&mut self, batches: &mut [B], phase: RowPhase, is_last: bool) {
        if batches.is_empty() || !phase.concerns(B::FAMILY) {
            return;
        }
        match phase {
            RowPhase::WarmStart if B::FAMILY == Family::Contacts => {
                self.sweep(batches, || RowPhase::WarmStart, false);
            }
            RowPhase::Linearise { substep } if B::FAMILY != Family::Contacts => {
                self.sweep(batches, || RowPhase::Linearise { substep }, false);
            }
            RowPhase::Biased { cold } => self.sweep(batches, || RowPhase::Biased { cold }, false),
            RowPhase::Closing => self.sweep(batches, || RowPhase::Closing, is_last),
            RowPhase::WarmStart | RowPhase::Linearise { .. } => {}
        }
    }

    /// The step's last phase stores each batch too, while it is in the cache.
    fn sweep<B: Batch<S>>(
        &mut self,
        batches: &mut [B],
        phase: impl Fn() -> RowPhase + Sync,
        is_last: bool,
    ) {
        // SAFETY: each section is a loop of its own, and has each of its rows in one lane. The rows
        // of a colour share no body that the solver moves, and Jacobi rows write no body, but only
        // pushes of their own.
        let shared = &unsafe { Lent::new(self.shared) };
        let (simd, substep) = (self.simd, self.substep(is_last));
        let is_large = !self.group.effort.packed;
        for (section, (range, rows)) in self.sections(B::FAMILY).enumerate() {
            let (slots, plan) = (&self.schedule.rows[rows], self.plan(B::FAMILY, section));
            let of = |index| (part(slots, index, Self::LANES), part(plan, index, Self::LANES));
            self.share(
                &mut batches[range],
                #[inline(always)]
                |first, batches| {
                    let phase = phase();
                    let is_last = is_last && phase == RowPhase::Closing;
                    for (first, few) in (first..).step_by(ABREAST).zip(batches.chunks_mut(ABREAST))
                    {
                        for (index, batch) in (first..).zip(&mut *few).filter(|_| phase.is_first())
                        {
                            B::prefetch_rows(of(index + 2).0, true, shared);
                            batch.prepare(simd, of(index).0, of(index).1, shared, substep);
                        }
                        B::run(few, phase, shared, substep);
                        for (index, batch) in (first..).zip(&*few).filter(|_| is_last) {
                            if is_large {
                                B::prefetch_rows(of(index + ABREAST).0, false, shared);
                            }
                            batch.store(simd, shared);
                        }
                    }
                },
            );
            if section == 0 {
                self.sum_pushes(B::FAMILY, Total::Motion);
            }
        }
    }

    fn plan(&self, family: Family, section: usize) -> &'a [JacobiRow] {
        let rows = &self.group.part(family).jacobi_rows;
        if section == 0 { &self.schedule.jacobi.rows[indices(rows)] } else { &[] }
    }

    /// Adds up each body's Jacobi pushes.
    fn sum_pushes(&mut self, family: Family, total: Total) {
        // SAFETY: each level is a loop of its own. A sum reads pushes that were written before its
        // level, and writes a body or a push that no other sum of the level has.
        let shared = &unsafe { Lent::new(self.shared) };
        let plan = &self.schedule.jacobi;
        for level in &plan.levels[indices(&self.group.part(family).sum_levels)] {
            let sums = &plan.sums[indices(level)];
            let task = |index, _| {
                for &Sum { first, count, body, push } in part(sums, index, ITEMS_PER_TASK) {
                    let mut sum = Motion::default();
                    (first..first + count).for_each(|push| add(&mut sum, &shared.pushes.get(push)));
                    match total {
                        _ if body == NONE => shared.pushes.set(push, sum),
                        Total::Motion => shared.motions.update(body, |motion| add(motion, &sum)),
                        Total::Strikes => {
                            shared.responses.update(body, |it| it.strikes = sum.linear.x)
                        }
                    }
                }
            };
            let tasks = sums.len().div_ceil(ITEMS_PER_TASK);
            match &mut self.pool {
                Some(pool) => pool.run(tasks, task),
                None => (0..tasks).for_each(|index| task(index, 0)),
            }
        }
    }

    fn impacts(&mut self, batches: &mut [RowBatch<S>], mechanisms: &mut [MechanismBatch<S>]) {
        let jacobi = self.sections(Family::Contacts).next().map_or(0..0, |(batches, _)| batches);
        let plan = self.plan(Family::Contacts, 0);
        for _ in 0..self.group.effort.impact_passes {
            let mut struck =
                self.impact_pass(&mut batches[jacobi.clone()], plan, ImpactPass::Count);
            if struck {
                self.sum_pushes(Family::Contacts, Total::Strikes);
                self.impact_pass(&mut batches[jacobi.clone()], plan, ImpactPass::Bounce);
                self.sum_pushes(Family::Contacts, Total::Motion);
            }
            if !mechanisms.is_empty() && self.coloured_impacts(batches, ImpactPass::Propose) {
                self.mechanism_phase(mechanisms, MechanismPhase::Probe, false);
                struck = true;
            }
            if !(self.coloured_impacts(batches, ImpactPass::Bounce) || struck) {
                break;
            }
            self.mechanism_phase(mechanisms, MechanismPhase::Recoil, false);
        }
    }

    fn coloured_impacts(&mut self, batches: &mut [RowBatch<S>], pass: ImpactPass) -> bool {
        let colours = self.sections(Family::Contacts).skip(1);
        colours
            .fold(false, |any, (range, _)| self.impact_pass(&mut batches[range], &[], pass) | any)
    }

    /// Says whether any row struck.
    fn impact_pass(
        &mut self,
        batches: &mut [RowBatch<S>],
        plan: &[JacobiRow],
        pass: ImpactPass,
    ) -> bool {
        // SAFETY: the batches are one section. The rows of a colour share no body that the solver
        // moves, and Jacobi rows write only pushes of their own.
        let shared = &unsafe { Lent::new(self.shared) };
        let (simd, Substep { length: h, share, .. }) = (self.simd, self.substep(false));
        let (struck, stops) = (AtomicBool::new(false), self.group.effort.stops_blows);
        self.each(
            batches,
            #[inline(always)]
            |index, batch| {
                let plan = part(plan, index, Self::LANES);
                for &push in
                    plan.iter().flat_map(|entry| &entry.pushes).filter(|&&push| push != NONE)
                {
                    shared.pushes.set(push, Motion::default());
                }
                let candidates =
                    batch.may_strike(simd, stops, shared, h) | std::mem::take(&mut batch.proposed);
                for lane in (0..batch.length).filter(|lane| candidates >> lane & 1 == 1) {
                    if let Some(force) =
                        impact(&batch.row(lane, shared), plan.get(lane), (pass, stops), shared, h)
                    {
                        batch.add_load(lane, force * share);
                        batch.proposed |= u32::from(pass == ImpactPass::Propose) << lane;
                        struck.store(true, Relaxed);
                    }
                }
            },
        );
        struck.into_inner()
    }

    fn store(&mut self, batches: &mut [RowBatch<S>]) {
        // SAFETY: a batch stores only its own rows, and each row is in one batch.
        let shared = &unsafe { Lent::new(self.shared) };
        let simd = self.simd;
        self.each(
            batches,
            #[inline(always)]
            |_, batch| batch.store(simd, shared),
        );
    }
}

#[inline]
fn add(sum: &mut Motion, push: &Motion) {
    (sum.linear, sum.angular) = (sum.linear + push.linear, sum.angular + push.angular);
    (sum.error, sum.overlap) = (sum.error.max(push.error), sum.overlap.max(push.overlap));
}

/// The `index`th run of `size` items, which may be short or empty.
#[inline(always)]
fn part<T>(items: &[T], index: usize, size: usize) -> &[T] {
    &items[items.len().min(index * size)..items.len().min((index + 1) * size)]
}

/// The first `count` items, of which any that are missing are made.
pub(super) fn first<T: Clone>(
    items: &mut Vec<T>,
    count: usize,
    blank: impl FnOnce() -> T,
) -> &mut [T] {
    if items.len() < count {
        items.resize(count, blank());
    }
    &mut items[..count]
}
