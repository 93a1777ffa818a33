//! Adding an imported model to a simulation in mid-run.

use std::ops::Range;

use super::{Simulation, element, script};
use crate::Result;
use crate::import::{Model, Placement};
use crate::scene::format::messages::within;
use crate::scene::format::target::{Noun, Target};

impl Simulation {
    /// Adds a model, stood upright against the world's gravity, and gives its bodies' indices.
    pub fn add_model(&mut self, model: &Model, placement: &Placement) -> Result<Range<u64>> {
        let Self { world, roster, shelf, lent, .. } = self;
        if std::mem::take(lent) {
            roster.reconcile(world);
        }
        let is_taken =
            |noun, name: &str| roster.resolve(noun, &Target::Name(name.into())).is_some();
        let first = [Noun::Body, Noun::Joint].map(|noun| roster.count(noun));
        let (bodies, joints) =
            model.described(placement, world.settings(), first, &is_taken, shelf)?;
        for body in &bodies {
            script::add(body, 1, body.copies()?, world, roster)?;
        }
        // A model's gears come after the joints that they couple.
        for (index, joint) in (first[1]..).zip(&joints) {
            element::add(joint, index, world, roster).map_err(|error| within("joints", error))?;
        }
        Ok(first[0]..roster.count(Noun::Body))
    }
}
