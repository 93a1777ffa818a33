//! The list of events: impacts, and changes in what presses on what and in what slips.

use std::collections::BTreeMap;

use super::Stepper;
use super::forces::Mode;
use super::path::Path;
use crate::exact::rows::{Bound, Owner, Rule};
use crate::exact::solver::{Block, Law};
use crate::exact::state::SpatialVector;
use crate::exact::tolerances::{RESTING, STILL};
use crate::kinds::EventKind;

/// A change within a step is placed to this many seconds.
const RESOLUTION: f64 = 1e-8;

#[derive(Clone, Copy, Debug)]
pub struct Happening {
    pub time: f64,
    pub event: EventKind,
    pub owner: Owner,
    /// Of an impact's approach.
    pub speed: Option<f64>,
}

/// How a pair of bodies, a limit, or a joint's friction or motor stands, while it has a force.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Status {
    points: u32,
    is_loaded: bool,
    slips: bool,
}

type Statuses = BTreeMap<(Owner, u64), Status>;

impl Stepper {
    pub(super) fn note_impacts(&mut self, blocks: &[Block]) {
        let mut speeds = BTreeMap::<Owner, f64>::new();
        for (index, block) in blocks.iter().enumerate() {
            let speed = -self.rows.rates(index).x;
            if block.law == Law::ONE_SIDED && block.force.x > 0.0 && speed > RESTING {
                let fastest = speeds.entry(self.rows.constraints[index].owner).or_default();
                *fastest = fastest.max(speed);
            }
        }
        let (time, event) = (self.model.time, EventKind::Impact);
        let impact = |(owner, speed)| Happening { time, event, owner, speed: Some(speed) };
        self.happenings.extend(speeds.into_iter().map(impact));
    }

    /// The statuses that the present rows and their solution show.
    fn statuses(&self, accelerations: &[SpatialVector]) -> Statuses {
        let forces = self.blocks.iter().map(|block| block.force.x.abs());
        let least = 1e-9 * forces.fold(0.0, f64::max);
        let mut statuses = Statuses::new();
        for (index, constraint) in self.rows.constraints.iter().enumerate() {
            let block = &self.blocks[index];
            let label =
                if matches!(constraint.owner, Owner::Pair(_)) { 0 } else { constraint.label };
            let subject = (constraint.owner, label);
            let (is_loaded, slips) = match constraint.rule {
                _ if self.modes[index] == Mode::Open => continue,
                Rule::Stop { .. } => {
                    statuses.entry(subject).or_default().points += 1;
                    (block.force.x > least, false)
                }
                Rule::Hold(bound) if !bound.is_endless() => {
                    let is_pressed = match bound {
                        Bound::Load { of, .. } => self.blocks[of].force.x > least,
                        _ => true,
                    };
                    let motion =
                        self.rows.read(index, |row| row.times(accelerations)) + block.offset;
                    let slips = self.modes[index] == Mode::Slipping || motion.length() > STILL;
                    // Rolling is no slip.
                    let is_rolling =
                        matches!(bound, Bound::Load { .. }) && self.rows.of(index).len() == 3;
                    (is_pressed, is_pressed && slips && !is_rolling)
                }
                _ => continue,
            };
            let status = statuses.entry(subject).or_default();
            (status.is_loaded, status.slips) = (status.is_loaded | is_loaded, status.slips | slips);
        }
        statuses.retain(|_, status| status.is_loaded);
        statuses
    }

    /// Notes how things stand as a step begins.
    pub(super) fn note_statuses(&mut self, accelerations: &[SpatialVector]) {
        let statuses = self.statuses(accelerations);
        self.adopt(statuses, self.model.time);
    }

    /// Notes the changes in the first `length` of a path. The rows are those of the path's end.
    pub(super) fn note_changes(&mut self, path: &Path, length: f64) {
        let at_the_end: Vec<_> = path.slopes.iter().map(|slopes| slopes[6][1]).collect();
        if self.statuses(&at_the_end) == self.statuses {
            return;
        }
        let blocks = self.blocks.clone();
        let at = |stepper: &mut Self, time: f64| {
            let Self { model, touches, rows, .. } = stepper;
            stepper.masses = model.assemble(&path.states(time), model.time + time, touches, rows);
            let accelerations = stepper.accelerations(path.length).ok()?;
            Some(stepper.statuses(&accelerations)).filter(|found| *found != stepper.statuses)
        };
        if let Some(mut changed) = at(self, length) {
            let (mut before, mut after) = (0.0, length);
            while after - before > RESOLUTION {
                let middle = f64::midpoint(before, after);
                match at(self, middle) {
                    Some(found) => (after, changed) = (middle, found),
                    None => before = middle,
                }
            }
            self.adopt(changed, self.model.time + after);
        }
        self.blocks = blocks;
    }

    fn adopt(&mut self, new: Statuses, time: f64) {
        let old = std::mem::replace(&mut self.statuses, new);
        let gone = old.keys().filter(|subject| !self.statuses.contains_key(subject));
        for &subject in gone.chain(self.statuses.keys()) {
            let [before, now] =
                [&old, &self.statuses].map(|it| it.get(&subject).copied().unwrap_or_default());
            let changes = [
                (before.points == 0 && now.points > 0, EventKind::Began),
                (before.points > 0 && now.points == 0, EventKind::Ended),
                (
                    before.points > 0 && now.points > 0 && before.points != now.points,
                    EventKind::Changed,
                ),
                (!before.slips && now.slips, EventKind::Slipped),
                (before.slips && !now.slips && now.is_loaded, EventKind::Stuck),
            ];
            let events = changes.into_iter().filter_map(|(has, event)| has.then_some(event));
            let happening = |event| Happening { time, event, owner: subject.0, speed: None };
            self.happenings.extend(events.map(happening));
        }
    }
}
