//! Breaking bodies, at the top of a step: under the loads of the last one, and by the blows of this.

mod aim;
mod blasts;
mod blows;
mod gauge;
mod launch;
mod loads;
mod passage;
mod split;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::World;
use crate::error::{Error, Result};
use crate::fracture::{Cracks, Fracture, Pieces};
use crate::geometry::Shape;
use gauge::Gauge;

/// How many ways of cutting are remembered, so that the copies in a grid or an emitter share theirs.
const REMEMBERED_CUTS: usize = 8;

#[derive(Default)]
pub(super) struct Glue {
    /// Of each body that can break.
    pieces: BTreeMap<u32, Arc<Pieces>>,
    cuts: Vec<(Shape, Fracture, Arc<Pieces>)>,
    /// The count of steps at which the bodies were last looked at.
    looked: Option<u64>,
}

impl Glue {
    pub fn memory_bytes(&self) -> usize {
        let share = |it: &Arc<Pieces>| Pieces::bytes_for(it.list.len()) / Arc::strong_count(it);
        self.pieces.values().chain(self.cuts.iter().map(|cut| &cut.2)).map(share).sum()
    }

    fn remembered(&self, shape: &Shape, fracture: Fracture) -> Option<Arc<Pieces>> {
        let is_same = |it: &Fracture| (it.pieces, it.seed) == (fracture.pieces, fracture.seed);
        self.cuts.iter().find(|cut| is_same(&cut.1) && cut.0 == *shape).map(|cut| cut.2.clone())
    }
}

impl World {
    /// Splits each body whose glue gives way. A second call before the step changes nothing.
    pub(super) fn break_bodies(&mut self) -> Result<()> {
        let has_none = self.glue.pieces.is_empty() && self.bodies.uncut.is_empty();
        if has_none && self.bodies.passages.is_empty() || self.is_underway() {
            return Ok(());
        }
        self.end_passages();
        let is_new = self.cut_bodies()?;
        let blasts = self.blasts();
        let is_due = self.glue.looked != Some(self.steps());
        if is_due && (is_new || !blasts.is_empty() || self.may_break()) {
            self.break_under_loads()?;
            self.break_by_blasts(&blasts)?;
            self.break_by_blows()?;
        }
        self.glue.looked = Some(self.steps());
        self.send_gauges()
    }

    /// Gives their pieces to the bodies that were added or changed. Says whether there were any.
    fn cut_bodies(&mut self) -> Result<bool> {
        let Self { bodies, glue, .. } = self;
        let slots: Vec<_> = bodies.uncut.iter().collect();
        slots.iter().for_each(|slot| drop(glue.pieces.remove(slot)));
        let fracture = |&slot: &u32| Some((slot, bodies.rare_keys(slot).fracture?));
        let due: Vec<_> = slots.iter().filter_map(fracture).collect();
        if !due.is_empty() {
            let shape = |slot: u32| &bodies.fixtures[slot as usize].shape;
            let new = due.iter().map(|(slot, fracture)| fracture.count(shape(*slot)));
            let count = new.chain(glue.pieces.values().map(|pieces| pieces.list.len())).sum();
            self.check_piece_room(count)?;
        }
        for &(slot, fracture) in &due {
            let Self { bodies, glue, .. } = self;
            let shape = &bodies.fixtures[slot as usize].shape;
            let pieces = glue.remembered(shape, fracture).unwrap_or_else(|| {
                let pieces = Arc::new(Pieces::new(shape, &fracture));
                glue.cuts.truncate(REMEMBERED_CUTS - 1);
                glue.cuts.insert(0, (shape.clone(), fracture, pieces.clone()));
                pieces
            });
            if fracture.pieces.is_some() && pieces.list.len() < 2 {
                let problem = "the pieces would be too thin for their width; ask for more, or thicken the shape";
                return Err(Error::invalid("fracture.pieces", problem));
            }
            glue.pieces.insert(slot, pieces);
        }
        self.bodies.uncut.clear();
        Ok(!due.is_empty())
    }

    fn strength_of(&self, slot: u32) -> f64 {
        self.bodies.rare_keys(slot).fracture.map_or(0.0, |fracture| fracture.strength.into())
    }

    fn cracks_of<'a>(&self, slot: u32, pieces: &'a Pieces) -> Cracks<'a> {
        Cracks::new(pieces, self.strength_of(slot), self.bodies.mass_of(slot).0)
    }
}
