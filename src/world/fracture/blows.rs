//! Breaks what the blows of the coming step would, before the solver meets them.

use glam::{DVec3, Vec3};

use super::aim::give_and_speed;
use crate::bodies::{BodyKind, Passage};
use crate::error::Result;
use crate::fracture::{Cracks, Damage, Ram};
use crate::geometry::Patches;
use crate::tuning::{LONGEST_PASSAGE, PLUG_SPEED};
use crate::world::{Edit, World};

struct Blow {
    striker: u32,
    /// The striker's point that will land, in world space.
    tip: DVec3,
    direction: Vec3,
    damage: Damage,
}

impl World {
    pub(super) fn break_by_blows(&mut self) -> Result<()> {
        let threats = self.threats();
        let threats: Vec<_> = threats
            .chunk_by(|a, b| a.0.slot == b.0.slot)
            .map(|all| (all, self.glue.pieces[&all[0].0.slot].clone()))
            .collect();
        // Two bodies may strike each other, so none is split until all are judged.
        let (mut struck, mut found) = (Vec::new(), Patches::default());
        for (all, pieces) in &threats {
            let (gauge, mut blows, mut cracked) = (all[0].0, Vec::new(), None);
            for &(_, striker) in *all {
                let hits = self.hits(gauge, pieces, striker, &mut found);
                let Some(first) = hits.first() else { continue };
                let cracks = cracked.get_or_insert_with(|| self.cracks_of(gauge.slot, pieces));
                let ram @ Ram { point, direction, .. } =
                    self.ram(gauge, pieces, striker, &hits, &mut found);
                blows.push(Blow {
                    striker,
                    tip: self.tip([gauge.slot, striker], point, first.time),
                    direction: (self.axes_of(gauge.slot).rotation * direction).as_vec3(),
                    damage: cracks.strike(&hits, ram, self.settings.dt),
                });
            }
            struck.extend(cracked.map(|cracks| (gauge.slot, pieces, cracks, blows)));
        }
        for (slot, pieces, cracks, blows) in struck {
            let slots = match blows.iter().any(|blow| blow.damage.has_parted) {
                true => self.split(slot, pieces, &cracks)?,
                false => vec![slot],
            };
            for blow in blows {
                self.follow_through(slot, &slots, &cracks, &blow)?;
            }
        }
        Ok(())
    }

    /// Passes on what the glue bore, and sends the plug on its way. `slots` has a body for each group.
    fn follow_through(
        &mut self,
        slot: u32,
        slots: &[u32],
        cracks: &Cracks,
        blow: &Blow,
    ) -> Result<()> {
        let (Blow { striker, damage, .. }, now) = (blow, self.steps());
        let kind = self.bodies.kind(*striker);
        self.kick(slot, blow, blow.tip, damage.impulse as f32)?;
        if damage.plug.is_empty() || slots.len() == 1 || kind == BodyKind::Static {
            if self.bodies.pass_each_other([*striker, slot]) && damage.is_held {
                self.set_passage(*striker, None);
            }
            return Ok(());
        }
        let mut plug: Vec<_> = damage.plug.iter().map(|&it| slots[cracks.group_of[it]]).collect();
        plug.sort_unstable();
        plug.dedup();
        plug.retain(|&piece| piece != slot);
        let speed = PLUG_SPEED * damage.speed;
        for &piece in &plug {
            let state = self.bodies.states[piece as usize];
            self.kick(piece, blow, state.position, speed as f32 / state.dynamics.inverse_mass)?;
        }

        let steps = |way: f64| (way / (speed * self.settings.dt)).ceil() as u64;
        let own = self.bodies.passages.get(&slot).copied();
        if steps(damage.depth) > LONGEST_PASSAGE || own.is_some_and(|it| it.is_leaving) {
            return Ok(());
        }
        let [radius, reach] =
            [*striker, slot].map(|it| f64::from(self.bodies.states[it as usize].radius));
        let until = now + 1 + steps(damage.depth + radius).min(LONGEST_PASSAGE);
        let rim = own.unwrap_or(Passage { through: slot, is_leaving: false, until });
        for &part in slots {
            if plug.contains(&part) {
                self.set_passage(part, Some(Passage { is_leaving: true, until, ..rim }));
            } else if self.bodies.passages.get(&part).is_none_or(|it| !it.is_leaving) {
                self.set_passage(part, Some(Passage { until: until.max(rim.until), ..rim }));
            }
        }
        // One that is larger than the body may be what that stands on.
        if radius < reach && self.bodies.passages.get(striker).is_none_or(|it| it.is_leaving) {
            self.set_passage(*striker, Some(Passage { is_leaving: true, until, ..rim }));
        }
        Ok(())
    }

    /// Has the striker give a body an impulse at `point`. It gives no more than would stop the two
    /// closing, and so adds no energy.
    fn kick(&mut self, slot: u32, blow: &Blow, point: DVec3, impulse: f32) -> Result<()> {
        let Blow { striker, tip, direction, .. } = *blow;
        let is_mutual = self.can_push(slot, striker);
        let [a, b] = [(striker, tip), (slot, point)].map(|(body, point)| {
            give_and_speed(&self.bodies.states[body as usize], point, direction)
        });
        let impulse = impulse.min((a[1] - b[1]) / (a[0] * f32::from(is_mutual) + b[0]));
        let push = |body: u32, point: DVec3, impulse: Vec3| {
            let edit = Edit::ImpulseAt { impulse: impulse.into(), point: point.into() };
            (self.bodies.handle(body), edit)
        };
        let edits =
            [push(slot, point, direction * impulse), push(striker, tip, direction * -impulse)];
        if impulse > 0.0 { self.edit_all(&edits[..1 + usize::from(is_mutual)]) } else { Ok(()) }
    }
}
