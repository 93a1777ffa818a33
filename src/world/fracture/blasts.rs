//! Has the blasts of the coming step strike each piece of a body that can break.

use glam::{DVec3, Vec3A};

use crate::error::Result;
use crate::fields::Source;
use crate::fracture::{Loads, Pieces, Rigid};
use crate::portable::Functions;
use crate::tuning::{BLAST_ROUNDS, BLOW_DEPTH};
use crate::world::{Edit, World};

impl World {
    /// What is still glued takes the sum of its pieces' impulses. Every other body is struck here too, on
    /// any backend, so that its blow on a body that can break is foreseen.
    pub(super) fn break_by_blasts(&mut self, blasts: &[Source]) -> Result<()> {
        if blasts.is_empty() {
            return Ok(());
        }
        let breakable = self.glue.pieces.iter();
        for (slot, pieces) in Vec::from_iter(breakable.map(|(&slot, it)| (slot, it.clone()))) {
            let (axes, blows) = (self.axes_of(slot), self.blows_on(slot, &pieces, blasts));
            let density = self.bodies.mass_of(slot).0 / pieces.volume;
            let impulse = |piece: usize| blows[piece] * (density * pieces.list[piece].rigid.volume);
            let speed = blows.iter().map(|blow| blow.length()).fold(0.0, f64::max);
            if speed == 0.0 {
                continue;
            }
            // As for a blow, the glue must hold a piece back within a quarter of its width.
            let (time, mut loads) =
                (self.settings.dt.min(BLOW_DEPTH * pieces.width / speed), Loads::new(&pieces));
            for (index, piece) in pieces.list.iter().enumerate() {
                let force = axes.rotation.conjugate() * impulse(index) / time;
                loads.push(index, piece.rigid.centre, force);
            }
            let mut cracks = self.cracks_of(slot, &pieces);
            let breaks =
                (0..BLAST_ROUNDS).take_while(|_| cracks.load(&loads, DVec3::ZERO).has_parted);
            let is_whole = breaks.count() == 0;
            let slots = match is_whole {
                true => vec![slot; cracks.groups.len()],
                false => self.split(slot, &pieces, &cracks)?,
            };
            let mut edits = Vec::new();
            for (group, (members, &part)) in cracks.groups.iter().zip(&slots).enumerate() {
                let centre = if is_whole { axes.centre } else { cracks.rigid(group).centre };
                let arm = |piece: usize| axes.rotation * (pieces.list[piece].rigid.centre - centre);
                let linear: DVec3 = members.iter().map(|&piece| impulse(piece)).sum();
                let angular: DVec3 = members.iter().map(|&it| arm(it).cross(impulse(it))).sum();
                if self.bodies.rare_keys(part).fracture.is_some() && linear != DVec3::ZERO {
                    let pushes = [
                        Edit::Impulse(linear.as_vec3().into()),
                        Edit::AngularImpulse(angular.as_vec3().into()),
                    ];
                    edits.extend(pushes.map(|edit| (self.bodies.handle(part), edit)));
                }
            }
            self.edit_all(&edits)?;
        }
        let mut kicks = self.impulses_of(blasts);
        kicks.retain(|(body, _)| self.bodies.rare_keys(body.slot).fracture.is_none());
        self.fields.described.list.spend_blasts();
        self.edit_all(&Vec::from_iter(
            kicks.into_iter().map(|(body, it)| (body, Edit::Impulse(it.into()))),
        ))
    }

    /// The velocity that the blasts would give each piece if it were loose, in world axes.
    fn blows_on(&self, slot: u32, pieces: &Pieces, blasts: &[Source]) -> Vec<DVec3> {
        let (axes, centre) = (self.axes_of(slot), self.bodies.states[slot as usize].position);
        let (group, density) = (
            self.bodies.fixtures[slot as usize].group,
            self.bodies.mass_of(slot).0 / pieces.volume,
        );
        let on_piece = |piece: Rigid| {
            let position = centre + axes.rotation * (piece.centre - axes.centre);
            let area_per_mass = (density * piece.volume.libm_cbrt()).recip() as f32;
            let blow = |blast: &Source| {
                Some(blast.blow(blast.reach(position, group, Vec3A::Y)?, |_| area_per_mass))
            };
            blasts.iter().filter_map(blow).sum::<Vec3A>().as_dvec3()
        };
        pieces.list.iter().map(|piece| on_piece(piece.rigid)).collect()
    }
}
