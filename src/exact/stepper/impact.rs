//! Impacts, passed on through joints and touching bodies.
//!
//! After Kleppmann, a pass strikes the contacts that approach, and the next finds those that this has
//! set approaching. Unlike his, impulses never pull, friction acts, and the passes always end.

use glam::DVec3;

use super::{Stepper, Stuck};
use crate::exact::rows::{Bound, Rule};
use crate::exact::solver::{Block, Law, Unsolved};
use crate::exact::state::SpatialVector;
use crate::exact::tolerances::{BOUNCING, RESTING, STILL};

/// After so many passes, and so many more for each constraint, what still approaches is stopped dead.
const MOST_PASSES: [usize; 2] = [100, 4];

impl Stepper {
    /// Changes the velocities until nothing that touches approaches, and the joints agree with them.
    pub(super) fn strike(&mut self) -> Result<(), Stuck> {
        let passes = MOST_PASSES[0] + MOST_PASSES[1] * self.blocks.len();
        for pass in 0..=passes {
            let needs_a_blow = |index| self.needs_a_blow(index, pass == 0);
            let Some(struck) = (0..self.blocks.len()).find(|&index| needs_a_blow(index)) else {
                break;
            };
            self.blamed = self.rows.bodies(struck).collect();
            self.work.impacts += u64::from(pass == 0);
            let (gains, blocks) = self.bounce(f64::from(pass < passes))?;
            self.model.jolts.clear();
            self.note_impacts(&blocks);
            let is_felt = self.gain(&gains);
            // Only a body that is being crushed is left approaching by a pass that changes nothing.
            if !is_felt && (0..self.blocks.len()).any(|index| self.needs_a_blow(index, false)) {
                let why = "they are driven into each other, and have no room to give way; \
                           give any motor that drives them a max_force";
                return Err(Stuck { why, bodies: self.blamed.clone() });
            }
        }
        self.model.jolts.clear();
        Ok(())
    }

    /// The part of a constraint's rates that the timeline's impulses have just given it.
    fn jolted(&self, index: usize) -> DVec3 {
        let of = |&(body, jacobian): &(usize, SpatialVector)| {
            Some(jacobian.dot(*self.model.jolts.get(body)?))
        };
        self.rows.read(index, |row| row.terms().iter().filter_map(of).sum())
    }

    /// Changes the velocities, and says whether that was by anything to speak of.
    fn gain(&mut self, gains: &[SpatialVector]) -> bool {
        self.model.states.iter_mut().zip(gains).for_each(|(state, &gain)| state.velocity += gain);
        self.assemble();
        gains.iter().any(|gain| gain.largest() > 1e-3 * STILL)
    }

    fn needs_a_blow(&self, index: usize, is_first: bool) -> bool {
        let rates = self.rows.rates(index);
        match self.rows.constraints[index].rule {
            Rule::Stop { .. } => self.touching(index).is_some_and(|(gap, rate)| {
                rate < -STILL && (!is_first || gap <= self.arrival(self.rows.bodies(index)))
            }),
            Rule::Inertia(_) => self.jolted(index) != DVec3::ZERO,
            _ if !is_first || rates.length() <= RESTING => false,
            Rule::Lock => true,
            Rule::Hold(bound @ Bound::Load { of, .. }) => {
                bound.is_endless() && self.touching(of).is_some_and(|(_, rate)| rate <= RESTING)
            }
            Rule::Hold(bound) => bound.stops(rates),
        }
    }

    /// One pass, with this share of the restitution. With friction, Newton's rule can make energy
    /// (Kane 1984); the share is then lowered until it makes none.
    fn bounce(&mut self, share: f64) -> Result<(Vec<SpatialVector>, Vec<Block>), Unsolved> {
        let mut kept = self.blow(share, false)?;
        if share == 0.0 || !self.makes_energy(&kept) {
            return Ok(kept);
        }
        let (mut low, mut high) = (0.0, share);
        kept = self.blow(low, false)?;
        for _ in 0..12 {
            let middle = f64::midpoint(low, high);
            let tried = self.blow(middle, false)?;
            if self.makes_energy(&tried) { high = middle } else { (low, kept) = (middle, tried) }
        }
        Ok(kept)
    }

    /// Whether the contacts' impulses do work.
    fn makes_energy(&self, (gains, blocks): &(Vec<SpatialVector>, Vec<Block>)) -> bool {
        let (mut work, mut scale) = (0.0, 0.0);
        for (index, block) in blocks.iter().enumerate() {
            if matches!(
                self.rows.constraints[index].rule,
                Rule::Stop { .. } | Rule::Hold(Bound::Load { .. })
            ) {
                work +=
                    block.force.dot(self.rows.read(index, |row| row.rate + 0.5 * row.times(gains)));
                scale += block.force.dot(self.rows.rates(index)).abs();
            }
        }
        work > 1e-9 * scale
    }

    /// The changes of velocity in one pass, and its impulses. With `is_jam`, friction is first
    /// guessed to hold even where nothing approaches.
    fn blow(
        &mut self,
        share: f64,
        is_jam: bool,
    ) -> Result<(Vec<SpatialVector>, Vec<Block>), Unsolved> {
        let bounces = |index: usize| match self.rows.constraints[index].rule {
            Rule::Stop { restitution } if restitution > 0.0 && share > 0.0 => {
                self.touching(index).is_some_and(|(_, rate)| rate < -BOUNCING)
            }
            _ => false,
        };
        let anything_bounces = (0..self.blocks.len()).any(bounces);
        let mut blocks: Vec<Block> = Vec::with_capacity(self.blocks.len());
        for (index, constraint) in self.rows.constraints.iter().enumerate() {
            let (mut offset, mut load) = (self.rows.rates(index), None);
            let law = match constraint.rule {
                Rule::Lock => Law::EQUAL,
                Rule::Inertia(inertia) => {
                    offset = self.jolted(index);
                    Law::Inertia(inertia)
                }
                Rule::Stop { .. } if self.touching(index).is_none() => Law::Off,
                Rule::Stop { restitution } if bounces(index) => {
                    offset *= 1.0 + share * restitution;
                    Law::ONE_SIDED
                }
                // An elastic contact waits for the blow to reach it, and passes it on whole.
                Rule::Stop { restitution } if restitution > 0.0 && anything_bounces => Law::Off,
                Rule::Stop { .. } => Law::ONE_SIDED,
                Rule::Hold(Bound::Load { of, .. }) if blocks[of].law == Law::Off => Law::Off,
                Rule::Hold(bound @ Bound::Load { of, .. }) => {
                    let is_struck = blocks[of].offset.x < -STILL;
                    load = (!is_jam && !is_struck && offset.length() > RESTING).then_some(0.0);
                    let is_parting = bound.is_endless() && blocks[of].offset.x > RESTING;
                    if is_parting { Law::Off } else { bound.law() }
                }
                // A force that is bounded gives no impulse.
                Rule::Hold(Bound::Range(low, high)) => {
                    let [low, high] =
                        [low, high].map(|end| if end.is_finite() { 0.0 } else { end });
                    Law::Range(low, high)
                }
                Rule::Hold(bound) if bound.is_endless() => bound.law(),
                Rule::Hold(_) => Law::Off,
            };
            let trial =
                if law == Law::ONE_SIDED && offset.x > RESTING { -offset } else { DVec3::ZERO };
            blocks.push(Block { law, offset, trial, load, force: DVec3::ZERO });
        }
        Ok((self.solver.solve(&self.rows, &self.masses, &mut blocks, false)?, blocks))
    }

    /// Where slipping friction would need a force without bound (Painlevé's paradox), the slip is
    /// stopped by an impact. If that changes nothing, the run is `stuck`.
    pub(super) fn jam(&mut self, stuck: Stuck) -> Result<(), Stuck> {
        self.assemble();
        let Ok((gains, blocks)) = self.blow(0.0, true) else { return Err(stuck) };
        self.note_impacts(&blocks);
        if !self.gain(&gains) {
            return Err(stuck);
        }
        self.work.impacts += 1;
        self.spend_patience()
    }
}
