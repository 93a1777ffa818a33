//! Tells the energy budgets which bodies meet and what works on them, and when to look.

use super::{Edit, World};
use crate::bodies::BodyHandle;
use crate::energy::{EnergyBudgets, EnergyGain};
use crate::error::Result;
use crate::slots::{NONE, SlotSet};
use crate::tuning::SKIN;

/// The fewest steps between two looks, but for the first.
const STEPS_PER_LOOK: u64 = 8;
/// A step with no awake body costs about what this many add to it.
const IDLE_COST: usize = 256;

pub(super) struct Audit {
    pub budgets: EnergyBudgets,
    /// The count of steps at its start.
    began: u64,
    /// Of the steps since the last look: those whose islands it has seen, and their cost in bodies.
    seen: u64,
    cost: usize,
    /// The version of the schedule whose islands it has joined.
    joined: Option<u64>,
    /// Static and kinematic bodies that were added or edited, whose neighbours are yet to be stirred.
    moved: SlotSet,
    /// The groups on which a field has acted since the last look.
    in_fields: u32,
}

impl World {
    /// Looks for energy that the solver has made, which is a fault of the solver or its settings.
    ///
    /// Call it before the first step, and after each. It looks only as often as costs little, unless
    /// it is to look `now`, and gives `None` otherwise. An island is left out while a motor, a
    /// thruster, a field, a moving kinematic body or an edit may work on it. docs/cli.md has the details.
    pub fn audit_energy(&mut self, now: bool) -> Option<EnergyGain> {
        let (steps, slots) = (self.steps(), self.bodies.fixtures.len());
        let mut audit = self.audit.take().unwrap_or_else(|| self.open_audit());
        let (age, since) = (steps - audit.began, steps - audit.budgets.looked());
        let is_due = match self.resident() {
            // Each look fetches every pose.
            Some(_) => 2 * since >= age,
            None => since == age || since >= STEPS_PER_LOOK && audit.cost >= 2 * slots,
        };
        let gain = (since > 0 && (now || is_due)).then(|| self.look(&mut audit));
        self.audit = Some(audit);
        gain
    }

    /// Overlaps are not known until the first step has found them, nor a tree's armatures.
    fn open_audit(&self) -> Box<Audit> {
        let Self { bodies, joints, settings, .. } = self;
        let (mut budgets, began) = (EnergyBudgets::new(bodies.fixtures.len()), self.steps());
        let is_known = |body: u32| {
            let geared = joints.on_body(body).iter().any(|&it| joints.element(it).has_armature());
            !(geared
                || bodies.is_asleep(body)
                || bodies.is_massless(body)
                || bodies.forced.contains(body))
        };
        budgets.look(began, (bodies, joints, &[]), is_known, settings);
        Box::new(Audit {
            budgets,
            began,
            seen: 0,
            cost: 0,
            joined: None,
            moved: SlotSet::default(),
            in_fields: 0,
        })
    }

    fn is_clear(&self, body: u32, overlap: f32) -> bool {
        overlap <= SKIN * self.bodies.states[body as usize].width
    }

    fn look(&self, audit: &mut Audit) -> EnergyGain {
        let Self { bodies, joints, islands, scratch, settings, .. } = self;
        let knows_islands = audit.seen == self.steps() - audit.budgets.looked();
        if !knows_islands {
            self.join_all_that_may_meet(audit);
        }
        let in_fields = std::mem::take(&mut audit.in_fields);
        let feels = |body: &u32| bodies.fixtures[*body as usize].group & in_fields != 0;
        let felt = bodies.alive.iter().take_while(|_| in_fields != 0).filter(feels);
        felt.for_each(|body| audit.budgets.stir(body, self.steps()));
        let schedule = &islands.schedule;
        let overlap = |body: u32| {
            if !knows_islands {
                return Some(if self.collides(body) { self.stats.max_overlap } else { 0.0 });
            }
            let place = schedule.places.get(body as usize)?.0 as usize;
            let outcome = scratch.outcomes.get(place)?;
            (schedule.bodies.get(place) == Some(&body)).then_some(outcome.overlap)
        };
        let clear = |body: u32| overlap(body).is_some_and(|depth| self.is_clear(body, depth));
        (audit.seen, audit.cost, audit.joined) = (0, 0, None);
        audit.budgets.look(self.steps(), (bodies, joints, &self.trees.links), clear, settings)
    }

    fn collides(&self, body: u32) -> bool {
        let fixture = &self.bodies.fixtures[body as usize];
        fixture.mask != 0 && fixture.group != 0 && !fixture.sensor
    }

    /// Where the host finds no contacts, all bodies that collide are taken to touch.
    fn join_all_that_may_meet(&self, Audit { budgets, moved, began, .. }: &mut Audit) {
        let Self { bodies, joints, .. } = self;
        let is_solved = |body: &u32| bodies.kind(*body).is_solved();
        let colliding = || bodies.alive.iter().filter(is_solved).filter(|&it| self.collides(it));
        // A body that has gone may have passed its energy on.
        let gone = (0..bodies.fixtures.len() as u32).filter(|&it| bodies.handle(it).generation > 0);
        budgets.join(colliding().chain(gone));
        joints.iter().for_each(|(_, element)| budgets.join(element.bodies().filter(is_solved)));
        // They may have started in overlap.
        let mut latest = Some(*began);
        for mover in moved.iter().chain(bodies.driven.iter()) {
            let is_driven = bodies.driven.contains(mover);
            let when = if is_driven { self.steps() } else { budgets.stirred(mover) };
            self.joined_to(mover).for_each(|body| budgets.stir(body, when));
            // An empty slot, or one that was filled again, says nothing of the body that moved.
            let is_known = bodies.handle(mover).generation == 0;
            latest = latest.max((!is_known || self.collides(mover)).then_some(when));
        }
        latest.into_iter().for_each(|when| colliding().for_each(|body| budgets.stir(body, when)));
        // One that was moved just now has yet to push.
        let pending = moved.iter().filter(|&it| budgets.stirred(it) == self.steps());
        let pending: Vec<_> = pending.collect();
        moved.clear();
        pending.into_iter().for_each(|mover| moved.insert(mover));
    }

    fn joined_to(&self, body: u32) -> impl Iterator<Item = u32> {
        self.joints.on_body(body).iter().flat_map(|&slot| self.joints.element(slot).bodies())
    }

    /// Runs when a round is committed, which with `is_last` ends the step.
    pub(super) fn audit_round(&mut self, is_last: bool) {
        let Some(mut audit) = self.audit.take() else { return };
        let Self { bodies, contacts, islands, scratch, .. } = &*self;
        let Audit { budgets, moved, joined, began, .. } = &mut *audit;
        if self.steps() == *began {
            let outcomes = islands.schedule.bodies.iter().zip(&scratch.outcomes);
            let sunk = outcomes.filter(|&(&body, outcome)| !self.is_clear(body, outcome.overlap));
            sunk.for_each(|(&body, _)| budgets.stir(body, *began));
        }
        if joined.replace(islands.schedule.version) != Some(islands.schedule.version) {
            islands.members().for_each(|members| budgets.join(members.iter().copied()));
        }
        for mover in
            moved.iter().filter(|&it| bodies.alive.contains(it)).chain(bodies.driven.iter())
        {
            self.joined_to(mover).for_each(|body| budgets.stir(body, self.steps()));
            let mut pairs = contacts.pairs_of(mover);
            while let Some((pair, other)) = pairs.next(contacts) {
                if contacts.pairs[pair as usize].row != NONE {
                    budgets.stir(other, self.steps());
                }
            }
        }
        if is_last {
            moved.clear();
            (audit.seen, audit.cost) =
                (audit.seen + 1, audit.cost + bodies.awake.len() + IDLE_COST);
        }
        self.audit = Some(audit);
    }

    /// Records that the body or one of its elements was added, edited or removed. With `itself`, it
    /// was the body.
    pub(super) fn audit_edit(&mut self, body: u32, itself: bool) {
        let Some(audit) = &mut self.audit else { return };
        audit.budgets.stir(body, self.clock.steps);
        if itself && !self.bodies.kind(body).is_solved() {
            audit.moved.insert(body);
        }
    }

    /// Records that fields are about to act on the bodies of these groups.
    pub(super) fn audit_fields(&mut self, groups: u32) {
        self.audit.iter_mut().for_each(|audit| audit.in_fields |= groups);
    }

    /// Gives the bodies the poses and velocities that another solver has stepped them to.
    pub(crate) fn take_motions(&mut self, edits: &[(BodyHandle, Edit)]) -> Result<()> {
        let kept = (self.audit.take(), std::mem::take(&mut self.bodies.goals));
        let outcome = self.edit_as_given(edits);
        (self.audit, self.bodies.goals) = kept;
        outcome
    }

    pub(crate) fn is_audited(&self) -> bool {
        self.audit.is_some()
    }
}
