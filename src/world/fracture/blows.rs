//! Breaks what the blows of the coming step would, before the solver meets them.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};

use super::aim::give_and_speed;
use crate::bodies::{BodyKind, Passage};
use crate::error::Result;
use crate::fracture::{Cracks, Damage, Ram};
use crate::geometry::Patches;
use crate::slots::SlotSet;
use crate::tuning::{BLOW_ROUNDS, GLUED_GAP, LONGEST_PASSAGE, PLUG_SPEED};
use crate::world::{Edit, World};

struct Blow {
    striker: u32,
    /// The striker's point that will land, in world space.
    tip: DVec3,
    direction: Vec3,
    damage: Damage,
}

impl World {
    /// A striker may reach several bodies in a step, and arrives at each with the plugs of those before.
    /// So blows are judged in rounds, in the order in which they fall. A body is split only once.
    pub(super) fn break_by_blows(&mut self) -> Result<()> {
        self.launch_forced()?;
        let (mut broken, mut pending) = (SlotSet::default(), None);
        for round in 1..=BLOW_ROUNDS {
            let next = self.judge_blows(&mut broken, pending.as_ref(), round < BLOW_ROUNDS)?;
            if next.is_empty() {
                break;
            }
            pending = Some(next);
        }
        Ok(())
    }

    /// One round. After the first, it looks only at a body that is `pending`, or that a pending one
    /// threatens. Returns those for the next: the bodies that have waited, and the parts of the broken.
    fn judge_blows(
        &mut self,
        broken: &mut SlotSet,
        pending: Option<&SlotSet>,
        may_wait: bool,
    ) -> Result<SlotSet> {
        let (threats, mut found) = (self.threats(), Patches::default());
        let (mut targets, mut soonest) = (Vec::new(), BTreeMap::new());
        for all in threats.chunk_by(|a, b| a.0.slot == b.0.slot) {
            let gauge = all[0].0;
            let is_due =
                |it: &SlotSet| it.contains(gauge.slot) || all.iter().any(|by| it.contains(by.1));
            if broken.contains(gauge.slot) || !pending.is_none_or(is_due) {
                continue;
            }
            let pieces = self.glue.pieces[&gauge.slot].clone();
            let aims = all.iter().map(|&(_, by)| (by, self.hits(gauge, &pieces, by, &mut found)));
            let aims: Vec<_> = aims.filter(|(_, hits)| !hits.is_empty()).collect();
            let firsts = aims.iter().map(|(_, hits)| hits[0]);
            let Some(first) = firsts.min_by(|a, b| a.time.total_cmp(&b.time)) else { continue };
            for &(striker, _) in aims.iter().filter(|it| self.bodies.kind(it.0) != BodyKind::Static)
            {
                let time = soonest.entry(striker).or_insert(first.time);
                *time = first.time.min(*time);
            }
            targets.push((gauge, pieces, aims, first));
        }

        // Two bodies may strike each other, so none is split until all are judged.
        let (mut struck, mut next) = (Vec::new(), SlotSet::default());
        for (gauge, pieces, aims, first) in &targets {
            let is_sooner =
                |time: &f64| (first.time - time) * first.speed > GLUED_GAP * pieces.width;
            if may_wait && aims.iter().any(|aim| soonest.get(&aim.0).is_some_and(is_sooner)) {
                next.insert(gauge.slot);
                continue;
            }
            let (mut cracks, mut blows) = (self.cracks_of(gauge.slot, pieces), Vec::new());
            for &(striker, ref hits) in aims {
                let ram @ Ram { point, direction, .. } =
                    self.ram(*gauge, pieces, striker, hits, &mut found);
                blows.push(Blow {
                    striker,
                    tip: self.tip([gauge.slot, striker], point, hits[0].time),
                    direction: (self.axes_of(gauge.slot).rotation * direction).as_vec3(),
                    damage: cracks.strike(hits, ram, self.settings.dt),
                });
            }
            struck.push((gauge.slot, pieces, cracks, blows));
        }
        for (slot, pieces, cracks, blows) in struck {
            let mut slots = vec![slot];
            if blows.iter().any(|blow| blow.damage.has_parted) {
                slots = self.split(slot, pieces, &cracks)?;
                for &part in &slots {
                    broken.insert(part);
                    next.insert(part);
                }
            }
            for blow in &blows {
                self.follow_through(slot, &slots, &cracks, blow)?;
            }
            let is_holed = blows.iter().any(|blow| !blow.damage.plug.is_empty());
            for Blow { striker, damage, .. } in blows {
                // A fresh plug that lands beside the hole would jam it, where a real one would crumble.
                let crumbles = is_holed && broken.contains(striker);
                if damage.is_held && !crumbles && self.bodies.pass_each_other([striker, slot]) {
                    self.set_passage(striker, None);
                }
            }
        }
        Ok(next)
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
        let earlier = self.bodies.passages.get(striker).copied();
        if radius < reach && earlier.is_none_or(|it| it.is_leaving) {
            // It may still be in another hole, so the two become one passage.
            earlier.into_iter().for_each(|it| self.join_passages(it.through, rim.through));
            let until = earlier.map_or(until, |it| it.until.max(until));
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
