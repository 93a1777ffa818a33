//! Takes out what integration lets constraints drift by, with the least change that will do.

use glam::DVec3;

use super::forces::Mode;
use super::{Stepper, Stuck};
use crate::exact::rows::{Bound, Row, Rule};
use crate::exact::solver::{Block, Law, Unsolved};
use crate::exact::state::SpatialVector;
use crate::exact::tolerances::{DEEPEST_START, RESTING, SINK, STILL};

/// Less drift than this share of the precision is left alone.
const NEGLIGIBLE: f64 = 0.1;
/// The most that a body turns in one step towards joints that are far apart, in radians.
const WIDEST_PULL: f64 = 0.3;
const MOST_PULLS: usize = 200;

impl Stepper {
    /// Projects poses and velocities onto the joints, and onto the contacts that carry a load. Says
    /// whether that changed the forces.
    pub(super) fn take_out_drift(&mut self) -> Result<bool, Unsolved> {
        let is_loaded = |index: usize| self.blocks[index].force.x > 0.0;
        let laws = |index: usize| match self.rows.constraints[index].rule {
            Rule::Lock => [Law::EQUAL; 2],
            Rule::Inertia(inertia) => [Law::Inertia(inertia); 2],
            Rule::Stop { .. } if is_loaded(index) => [Law::EQUAL; 2],
            Rule::Stop { .. } if self.modes[index] == Mode::Held => [Law::ONE_SIDED; 2],
            Rule::Stop { .. } => [Law::ONE_SIDED, Law::Off],
            Rule::Hold(_) => {
                let is_stuck = self.modes[index] == Mode::Held
                    && self.blocks[index].holds()
                    && self.rows.rates(index).length() <= RESTING;
                [Law::Off, if is_stuck { Bound::Size(f64::INFINITY).law() } else { Law::Off }]
            }
        };
        let (poses, velocities): (Vec<_>, Vec<_>) =
            (0..self.modes.len()).map(|index| laws(index).into()).unzip();
        let least = NEGLIGIBLE * self.precision.min(0.2 * SINK);
        let mut largest = 0.0f64;
        if let Some(moves) = self.project(&poses, |row| row.value, least)? {
            self.model.states.iter_mut().zip(&moves).for_each(|(state, &by)| state.displace(by));
            largest = moves.iter().map(|by| by.largest()).fold(largest, f64::max);
            self.assemble();
        }
        if let Some(gains) = self.project(&velocities, |row| row.rate, least)? {
            self.model.states.iter_mut().zip(&gains).for_each(|(state, &by)| state.velocity += by);
            largest = gains.iter().map(|by| by.largest()).fold(largest, f64::max);
            self.assemble();
        }
        Ok(largest > 10.0 * self.precision)
    }

    /// The least change that makes one number of each row obey its law, unless all nearly do.
    fn project(
        &mut self,
        laws: &[Law],
        number: fn(&Row) -> f64,
        least: f64,
    ) -> Result<Option<Vec<SpatialVector>>, Unsolved> {
        let mut worst = 0.0f64;
        let block = |(index, &law): (usize, &Law)| {
            let offset = match law {
                Law::Off | Law::Inertia(_) => DVec3::ZERO,
                _ => self.rows.read(index, number),
            };
            let block = Block { law, offset, trial: -offset, ..Block::default() };
            worst = worst.max(block.project(block.trial).length());
            block
        };
        let mut blocks: Vec<_> = laws.iter().enumerate().map(block).collect();
        if worst <= least {
            return Ok(None);
        }
        self.solver.solve(&self.rows, &self.masses, &mut blocks, false).map(Some)
    }

    /// Brings joints together and parts bodies that overlap a little, as a scene starts or after an
    /// edit. Gives the farthest that a body was moved.
    pub fn fit_together(&mut self) -> Result<f64, Stuck> {
        let before = self.model.states.clone();
        self.refuse_overlaps(DEEPEST_START, "they overlap by too much to be parted")?;
        for _ in 0..MOST_PULLS {
            self.find_contacts();
            let law = |rule| match rule {
                Rule::Lock => Law::EQUAL,
                Rule::Stop { .. } => Law::ONE_SIDED,
                Rule::Hold(_) | Rule::Inertia(_) => Law::Off,
            };
            let laws: Vec<_> = self.rows.constraints.iter().map(|it| law(it.rule)).collect();
            let Some(moves) = self.project(&laws, |row| row.value, 0.02 * SINK)? else { break };
            let turn = moves.iter().map(|by| by.angular.length()).fold(0.0, f64::max);
            let share = (WIDEST_PULL / turn).min(1.0);
            self.model.states.iter_mut().zip(&moves).for_each(|(it, &by)| it.displace(by * share));
            // Joints that contradict each other have come to their compromise.
            if moves.iter().all(|by| by.largest() < 1e-6 * STILL) {
                break;
            }
        }
        self.refuse_overlaps(0.0, "they overlap, and are held so that they cannot be parted")?;
        let moved = before.iter().zip(&self.model.states);
        Ok(moved.map(|(a, b)| a.pose.position.distance(b.pose.position)).fold(0.0, f64::max))
    }

    /// Fails if two parts overlap by more than this share of the smaller's size.
    pub(super) fn refuse_overlaps(&self, share: f64, why: &'static str) -> Result<(), Stuck> {
        let overlap = self.model.deepest_overlap(share).filter(|&(depth, _)| depth > 2.0 * SINK);
        overlap.map_or(Ok(()), |(_, bodies)| Err(Stuck { why, bodies: bodies.into() }))
    }
}
