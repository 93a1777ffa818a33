//! The forces within a step, and how friction passes between slipping and sticking.
//!
//! What slips has a force against its slip. What is held gets the force, within its bound, that would
//! stop it in one step. That is Coulomb's law when it stands still, and stays stable when it creeps.

use glam::DVec3;

use super::Stepper;
use crate::exact::rows::{Bound, Rule};
use crate::exact::solver::{Law, Radius, Unsolved, response};
use crate::exact::state::SpatialVector;
use crate::exact::tolerances::{RESTING, STILL, TOUCH};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// A stop that is apart or parting, and its friction.
    Open,
    Held,
    Slipping,
}

impl Bound {
    /// The law of a force within this bound, when it is held.
    pub fn law(self) -> Law {
        match self {
            Self::Range(low, high) => Law::Range(low, high),
            _ if self.is_endless() => Law::Ball(Radius::Fixed(f64::INFINITY)),
            Self::Size(size) => Law::Ball(Radius::Fixed(size)),
            Self::Load { of, share } => Law::Ball(Radius::Load { of, share }),
        }
    }

    /// Its law when it slips at these rates.
    fn sliding(self, rates: DVec3) -> Law {
        match self.law() {
            Law::Range(low, high) => {
                let force = if rates.x > 0.0 { low } else { high };
                Law::Range(force, force)
            }
            Law::Ball(radius) => Law::Slide(radius, -rates.normalize_or_zero()),
            other => other,
        }
    }

    /// Whether it can stop these rates at once.
    pub fn stops(self, rates: DVec3) -> bool {
        match self {
            Self::Range(low, high) => (if rates.x > 0.0 { low } else { high }).is_infinite(),
            _ => self.is_endless(),
        }
    }
}

impl Stepper {
    /// Gives each constraint its mode for the coming step.
    pub(super) fn close_contacts(&mut self) {
        self.modes.clear();
        for (index, constraint) in self.rows.constraints.iter().enumerate() {
            let rates = self.rows.rates(index);
            let rests = |(_, rate): (f64, f64)| (-STILL..=RESTING).contains(&rate);
            self.modes.push(match constraint.rule {
                Rule::Stop { .. } if !self.touching(index).is_some_and(rests) => Mode::Open,
                Rule::Hold(Bound::Load { of, .. }) if self.modes[of] == Mode::Open => Mode::Open,
                Rule::Hold(bound) if rates.length() > RESTING && !bound.stops(rates) => {
                    Mode::Slipping
                }
                _ => Mode::Held,
            });
        }
    }

    /// Solves the present rows, in a step of this length.
    pub(super) fn accelerations(&mut self, length: f64) -> Result<Vec<SpatialVector>, Unsolved> {
        for (index, block) in self.blocks.iter_mut().enumerate() {
            block.offset = self.rows.read(index, |row| row.bias);
            block.law = match (self.modes[index], self.rows.constraints[index].rule) {
                (Mode::Open, _) => Law::Off,
                (_, Rule::Lock) => Law::EQUAL,
                (_, Rule::Stop { .. }) => Law::ONE_SIDED,
                (_, Rule::Inertia(inertia)) => Law::Inertia(inertia),
                (Mode::Slipping, Rule::Hold(bound)) => bound.sliding(self.rows.rates(index)),
                (Mode::Held, Rule::Hold(bound)) => {
                    block.offset += self.rows.rates(index) / length;
                    bound.law()
                }
            };
        }
        self.work.evaluations += 1;
        self.solver.solve(&self.rows, &self.masses, &mut self.blocks, true)
    }

    /// Each friction or motor that has a force and a bound, with its rates and their rates of change.
    fn slips(&self, accelerations: &[SpatialVector]) -> Vec<(usize, DVec3, DVec3)> {
        let slip = |index: usize| {
            let Rule::Hold(bound) = self.rows.constraints[index].rule else { return None };
            let rates = self.rows.rates(index);
            let changes = || self.rows.read(index, |row| row.times(accelerations) + row.bias);
            let is_pressed =
                self.blocks[index].force != DVec3::ZERO || matches!(bound, Bound::Range(..));
            (is_pressed && !bound.stops(rates)).then(|| (index, rates, changes()))
        };
        (0..self.modes.len()).filter_map(slip).collect()
    }

    /// Nearly the time in which the first slip will stop. Steps of this length close in on it.
    pub(super) fn time_to_stop(&self, accelerations: &[SpatialVector]) -> f64 {
        // Taking out the drift may have stopped one since it was given its mode.
        let goes_on = |&(index, rates, _): &(usize, DVec3, DVec3)| {
            self.modes[index] == Mode::Slipping && rates.length() > RESTING
        };
        let slipping = self.slips(accelerations).into_iter().filter(goes_on);
        let times =
            slipping.map(|(_, rates, changes)| -0.95 * rates.length_squared() / rates.dot(changes));
        times.filter(|&time| time > 0.0).fold(f64::INFINITY, f64::min)
    }

    /// Holds the slips whose direction would be too stiff for a step of this length. Says whether the
    /// accelerations must be found again.
    pub(super) fn choose_slips(&mut self, accelerations: &[SpatialVector], length: f64) -> bool {
        let mut are_stale = false;
        for (index, rates, changes) in self.slips(accelerations) {
            let (speed, rows) = (rates.length(), self.rows.of(index));
            let ease = rows.iter().map(|row| response(row, &self.masses)).fold(0.0, f64::max);
            let is_stiff =
                rows.len() > 1 && speed < length * ease * self.blocks[index].force.length();
            let is_stopping = -rates.dot(changes) * length > 0.1 * speed * speed;
            let is_held = speed <= RESTING || is_stiff && !is_stopping;
            let mode = if is_held { Mode::Held } else { Mode::Slipping };
            are_stale |= mode != self.modes[index] || is_held && speed > 0.01 * self.precision;
            self.modes[index] = mode;
        }
        are_stale
    }

    /// How far holding them will take the slips from Coulomb's law, as a share of what is allowed.
    pub(super) fn slip_error(&mut self, accelerations: &[SpatialVector], length: f64) -> f64 {
        let mut worst = 0.0;
        for (index, rates, changes) in self.slips(accelerations) {
            let aim = rates + changes * length;
            let lag = match rates.dot(aim) > 0.0 && !self.blocks[index].holds() {
                true => aim.reject_from(rates).length().min(rates.length()),
                false => rates.length(),
            };
            let error = lag * length / (10.0 * self.precision);
            if self.modes[index] == Mode::Held && error > worst {
                (worst, self.blamed) = (error, self.rows.bodies(index).collect());
            }
        }
        worst
    }

    /// Whether a stop has a force, although it has lifted.
    pub(super) fn presses_from_afar(&self, constraint: usize) -> bool {
        let row = &self.rows.of(constraint)[0];
        matches!(self.rows.constraints[constraint].rule, Rule::Stop { .. })
            && self.blocks[constraint].force.x > 0.0
            && (row.value > 10.0 * TOUCH || row.rate > 10.0 * RESTING)
    }
}
