//! Foresees the blow of a body that the coming step's force will throw.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::error::Result;
use crate::geometry::Patches;
use crate::slots::SlotSet;
use crate::tuning::GLUED_GAP;
use crate::world::{Edit, World};

impl World {
    /// Where the force and torque on a body without joints would throw it across a gap and break
    /// something, they are given now as the equal impulse, since blows are aimed by velocities.
    pub(super) fn launch_forced(&mut self) -> Result<()> {
        let (bodies, dt) = (&mut self.bodies, self.settings.dt as f32);
        let is_free = |&it: &u32| bodies.alive.contains(it) && self.joints.on_body(it).is_empty();
        let forced = bodies.forced.iter().filter(is_free);
        let before: BTreeMap<_, _> = forced.map(|it| (it, bodies.states[it as usize])).collect();
        if before.is_empty() {
            return Ok(());
        }
        before.iter().for_each(|(&slot, state)| bodies.states[slot as usize] = state.impelled(dt));
        let breakers = self.breakers(|slot| before.contains_key(&slot));
        before.iter().for_each(|(&slot, &state)| self.bodies.states[slot as usize] = state);

        let mut edits = Vec::new();
        for slot in breakers.iter() {
            let (force, torque) = (before[&slot].dynamics.force, before[&slot].dynamics.torque);
            let finite = |it: Vec3| (it * dt).clamp(Vec3::MIN, Vec3::MAX).into();
            let swap = [
                Edit::Force((-force).into()),
                Edit::Torque((-torque).into()),
                Edit::Impulse(finite(force)),
                Edit::AngularImpulse(finite(torque)),
            ];
            if self.bodies.kind(slot).is_solved() {
                edits.extend(swap.map(|edit| (self.bodies.handle(slot), edit)));
            }
        }
        self.edit_all(&edits)
    }

    /// Those of the chosen bodies that will break another or themselves, on what they do not yet touch.
    fn breakers(&self, is_chosen: impl Fn(u32) -> bool) -> SlotSet {
        let (mut breakers, mut found) = (SlotSet::default(), Patches::default());
        for (gauge, striker) in self.threats() {
            let (pair, pieces) = ([gauge.slot, striker], &self.glue.pieces[&gauge.slot]);
            if !pair.into_iter().any(|it| is_chosen(it) && !breakers.contains(it)) {
                continue;
            }
            let hits = self.hits(gauge, pieces, striker, &mut found);
            if hits.first().is_some_and(|it| it.time * it.speed > GLUED_GAP * pieces.width) {
                let ram = self.ram(gauge, pieces, striker, &hits, &mut found);
                let mut cracks = self.cracks_of(gauge.slot, pieces);
                if cracks.strike(&hits, ram, self.settings.dt).has_parted {
                    pair.into_iter().filter(|&it| is_chosen(it)).for_each(|it| breakers.insert(it));
                }
            }
        }
        breakers
    }
}
