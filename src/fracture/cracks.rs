//! Runs cracks through the glue, and keeps track of which pieces still hold together.

use glam::DVec3;

use super::Loads;
use super::pieces::{Bond, Pieces};
use super::rigid::{Rigid, Spatial};
use super::stress::{equivalent_tension, stresses};
use crate::tuning::{CRACK_ROUNDS, CRACKING_TOGETHER};

/// What loads did to the glue.
#[derive(Clone, Copy)]
pub(crate) struct Verdict {
    pub has_parted: bool,
    /// The loads, as a multiple of those that the glue bears.
    pub usage: f64,
}

/// A body's pieces, in the groups that glue still joins.
pub(crate) struct Cracks<'a> {
    pub(super) pieces: &'a Pieces,
    strength: f64,
    pub(super) density: f64,
    /// Each is ascending, and they are in the order of their first pieces.
    pub groups: Vec<Vec<usize>>,
    pub group_of: Vec<usize>,
}

/// The connected sets of pieces, and the set of each piece.
fn connect(count: usize, bonds: &[Bond]) -> (Vec<Vec<usize>>, Vec<usize>) {
    let mut parents: Vec<_> = (0..count).collect();
    for bond in bonds {
        let [a, b] = bond.ends.map(|mut piece| {
            while parents[piece] != piece {
                parents[piece] = parents[parents[piece]];
                piece = parents[piece];
            }
            piece
        });
        parents[a.max(b)] = a.min(b);
    }
    let (mut groups, mut group_of) = (Vec::<Vec<_>>::new(), Vec::with_capacity(count));
    for (piece, parent) in parents.into_iter().enumerate() {
        let group = group_of.get(parent).copied().unwrap_or(groups.len());
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(piece);
        group_of.push(group);
    }
    (groups, group_of)
}

impl<'a> Cracks<'a> {
    pub fn new(pieces: &'a Pieces, strength: f64, mass: f64) -> Self {
        let bonds = if strength > 0.0 { &pieces.bonds[..] } else { &[] };
        let (groups, group_of) = connect(pieces.list.len(), bonds);
        Self { pieces, strength, density: mass / pieces.volume, groups, group_of }
    }

    pub fn rigid(&self, group: usize) -> Rigid {
        Rigid::joined(self.groups[group].iter().map(|&piece| self.pieces.list[piece].rigid))
    }

    /// The group with the most volume.
    pub fn largest(&self) -> usize {
        let volume = |group: &usize| -> f64 {
            self.groups[*group].iter().map(|&piece| self.pieces.list[piece].rigid.volume).sum()
        };
        let volumes = (0..self.groups.len()).map(|group| (volume(&group), group));
        volumes.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |largest| largest.1)
    }

    /// Breaks what these loads and this angular velocity overload, until something comes off. The
    /// loads then no longer hold, since they were those of the whole. A crack that frees nothing is
    /// forgotten.
    pub fn load(&mut self, Loads { on_pieces, .. }: &Loads, spin: DVec3) -> Verdict {
        let count = self.pieces.list.len();
        let holds = |bond: &&Bond| self.group_of[bond.ends[0]] == self.group_of[bond.ends[1]];
        let mut bonds: Vec<_> = self.pieces.bonds.iter().filter(holds).copied().collect();
        let balanced = self.balanced(on_pieces, spin);
        let mut usage = self.punch(&mut bonds, on_pieces, &balanced);
        let mut shifts = vec![[DVec3::ZERO; 2]; count];
        for round in 0..=CRACK_ROUNDS {
            let (groups, group_of) = connect(count, &bonds);
            if groups.len() > self.groups.len() {
                (self.groups, self.group_of) = (groups, group_of);
                return Verdict { has_parted: true, usage };
            }
            let stresses = stresses(self.pieces, &bonds, &balanced, &mut shifts);
            let worst = stresses.iter().copied().fold(0.0, f64::max);
            usage = usage.min(worst / self.strength);
            if worst <= self.strength {
                break;
            }
            // The worst go first, which relieves others. Later rounds take more, so that a crack ends.
            let share = CRACKING_TOGETHER * (1.0 - f64::from(round + 1) / f64::from(CRACK_ROUNDS));
            let mut stresses = stresses.into_iter();
            bonds.retain(|_| stresses.next() <= Some(self.strength.max(share * worst)));
        }
        Verdict { has_parted: false, usage }
    }

    /// Frees each loaded piece whose bonds could not hold it even if all pulled their hardest, or all
    /// of them if that is so of the bonds around them all. This needs no stresses. Returns the least
    /// overload among those that it frees.
    fn punch(&self, bonds: &mut Vec<Bond>, loads: &[Spatial], balanced: &[Spatial]) -> f64 {
        let is_pushed = |piece: usize| loads[piece][0] != DVec3::ZERO;
        let pushed = (0..loads.len()).filter(|&piece| is_pushed(piece));
        let total: DVec3 = pushed.clone().map(|piece| balanced[piece][0]).sum();
        let (mut bears, mut all_bear) = (vec![0.0; loads.len()], 0.0);
        for bond in bonds.iter() {
            for (side, outward) in [bond.normal, -bond.normal].into_iter().enumerate() {
                let bear = |force: DVec3| {
                    let way = force.normalize_or(outward);
                    let shear = way.cross(outward).length();
                    bond.area * self.strength / equivalent_tension(-way.dot(outward), 0.0, shear)
                };
                let (own, other) = (bond.ends[side], bond.ends[1 - side]);
                if is_pushed(own) {
                    bears[own] += bear(balanced[own][0]);
                    all_bear += if is_pushed(other) { 0.0 } else { bear(total) };
                }
            }
        }
        let together = if all_bear > 0.0 { total.length() / all_bear } else { 0.0 };
        let overload = |piece: usize| {
            let alone = (bears[piece] > 0.0).then(|| balanced[piece][0].length() / bears[piece]);
            Some(alone?.max(together)).filter(|&overload| overload > 1.0)
        };
        bonds.retain(|bond| bond.ends.iter().all(|&end| overload(end).is_none()));
        pushed.filter_map(overload).fold(f64::INFINITY, f64::min)
    }

    /// The loads that are left for the glue, once each piece has taken what it needs to move with its
    /// group. Gravity needs no term, since it moves all pieces alike.
    fn balanced(&self, loads: &[Spatial], spin: DVec3) -> Vec<Spatial> {
        let mut balanced = vec![[DVec3::ZERO; 2]; loads.len()];
        for (group, members) in self.groups.iter().enumerate().filter(|it| it.1.len() > 1) {
            let (whole, mut sum) = (self.rigid(group), [DVec3::ZERO; 2]);
            for &piece in members {
                let own = self.pieces.list[piece].rigid;
                let arm = own.centre - whole.centre;
                let force =
                    loads[piece][0] - spin.cross(spin.cross(arm)) * own.volume * self.density;
                let torque = loads[piece][1] - spin.cross(own.inertia * spin) * self.density;
                balanced[piece] = [force, torque];
                sum = [sum[0] + force, sum[1] + torque + arm.cross(force)];
            }
            let response = whole.response(sum);
            for &piece in members {
                let needed = self.pieces.list[piece].rigid.following(&whole, response);
                balanced[piece] = [0, 1].map(|half| balanced[piece][half] - needed[half]);
            }
        }
        balanced
    }
}
