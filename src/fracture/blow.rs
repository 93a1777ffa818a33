//! What a blow breaks, worked out before it falls.
//!
//! The solver would stop the striker against the whole body's mass. So the pieces that it meets are
//! loaded with the force that this would take. Those that come off go on with it, and meet the next:
//! the pieces farther along its way, and those behind which they are wedged. That ends when the way is
//! free, which leaves a hole, or when the glue holds.

use glam::DVec3;

use super::{Cracks, Loads};
use crate::tuning::{BLOW_DEPTH, CRACK_OPENING, GLUED_GAP, SPLITS_OF_A_BLOW, WEDGED};

/// Where and when a striker would first touch a piece, if nothing stopped it.
#[derive(Clone, Copy)]
pub(crate) struct Hit {
    pub piece: usize,
    pub point: DVec3,
    /// Into the piece.
    pub normal: DVec3,
    /// In seconds from now.
    pub time: f64,
    /// Along the normal.
    pub speed: f64,
}

/// A striker, as far as it moves along one line.
#[derive(Clone, Copy)]
pub(crate) struct Ram {
    pub point: DVec3,
    pub direction: DVec3,
    /// Against the struck body.
    pub speed: f64,
    /// The speed that a unit impulse takes from it.
    pub give: f64,
    pub restitution: f64,
}

#[derive(Default)]
pub(crate) struct Damage {
    pub has_parted: bool,
    /// Whether the striker meets the largest part in the end.
    pub is_held: bool,
    /// What the glue passed from the striker to the rest of the body as it broke.
    pub impulse: f64,
    /// The pieces that leave ahead of the striker, if it gets through.
    pub plug: Vec<usize>,
    /// That of the two together, against the rest.
    pub speed: f64,
    /// How far the plug reaches along its way.
    pub depth: f64,
}

impl Hit {
    /// Whether it comes at about the same time as the `first`, among pieces of this width.
    pub fn is_with(&self, first: &Self, width: f64) -> bool {
        (self.time - first.time) * first.speed <= GLUED_GAP * width
    }
}

impl Cracks<'_> {
    /// The `hits` are in order of time. A blow lasts no longer than a step of `dt`.
    pub fn strike(&mut self, hits: &[Hit], mut ram: Ram, dt: f64) -> Damage {
        let (pieces, first, start) = (self.pieces, hits[0], ram.speed);
        let at_once = hits.iter().filter(|hit| hit.is_with(&first, pieces.width));
        let mut front: Vec<_> = at_once.map(|hit| (hit.piece, hit.point)).collect();
        let (mut is_carried, mut impulse) = (vec![false; pieces.list.len()], 0.0);
        let groups = self.groups.len();
        while !front.is_empty() {
            let crossing = pieces.width / ram.speed;
            let borne = self.break_front(&front, ram, dt.min(BLOW_DEPTH * crossing));
            let passed = borne * dt.min(CRACK_OPENING * crossing);
            impulse += passed;
            let mut mass = 0.0;
            for &(struck, _) in &front {
                for &piece in &self.groups[self.group_of[struck]] {
                    let is_new = !std::mem::replace(&mut is_carried[piece], true);
                    mass += f64::from(is_new) * pieces.list[piece].rigid.volume * self.density;
                }
            }
            let slowing = 1.0 + mass * ram.give;
            ram.speed = (ram.speed - passed * ram.give).max(0.0) / slowing;
            ram.give /= slowing;
            if is_carried[self.groups[self.largest()][0]] || ram.speed == 0.0 {
                let has_parted = self.groups.len() > groups;
                return Damage { has_parted, is_held: true, impulse, ..Damage::default() };
            }
            // A ram that has kept much of its speed is taken to go all the way that was followed.
            let way = if 3.0 * ram.speed > start { f64::MAX } else { ram.speed * dt };
            let is_reached = |hit: &&Hit| (hit.time - first.time) * start <= way;
            front = hits.iter().filter(is_reached).map(|hit| (hit.piece, hit.point)).collect();
            for bond in &pieces.bonds {
                let lean = bond.normal.dot(ram.direction);
                let [behind, ahead] =
                    [lean < 0.0, lean >= 0.0].map(|it| bond.ends[usize::from(it)]);
                if is_carried[behind] && lean.abs() > WEDGED {
                    front.push((ahead, bond.centre));
                }
            }
            front.retain(|&(piece, _)| !is_carried[piece]);
        }
        let plug: Vec<_> = (0..is_carried.len()).filter(|&piece| is_carried[piece]).collect();
        let solids = plug.iter().flat_map(|&piece| pieces.list[piece].solids.iter());
        let heights = solids.flat_map(|solid| solid.corners()).map(|it| it.dot(ram.direction));
        let depth = heights.clone().fold(f64::MIN, f64::max) - heights.fold(f64::MAX, f64::min);
        let has_parted = self.groups.len() > groups;
        Damage { has_parted, is_held: false, impulse, plug, speed: ram.speed, depth }
    }

    /// Loads these points with what would stop the ram in this `duration`, for as long as that breaks anything off.
    /// Returns the most force that the glue bore before it broke.
    fn break_front(&mut self, front: &[(usize, DVec3)], ram: Ram, duration: f64) -> f64 {
        let mut most: f64 = 0.0;
        for _ in 0..SPLITS_OF_A_BLOW {
            let (mut loads, mut total) = (Loads::new(self.pieces), 0.0);
            let mut front = front.to_vec();
            front.retain(|&(piece, _)| self.groups[self.group_of[piece]].len() > 1);
            front.sort_by_key(|&(piece, _)| self.group_of[piece]);
            for points in front.chunk_by(|a, b| self.group_of[a.0] == self.group_of[b.0]) {
                let (group, count) = (self.group_of[points[0].0], points.len() as f64);
                let middle = points.iter().map(|it| it.1).sum::<DVec3>() / count;
                let give = ram.give * front.len() as f64 / count
                    + self.rigid(group).give(middle, ram.direction) / self.density;
                let force = (1.0 + ram.restitution) * ram.speed / (give * duration);
                let each = ram.direction * (force / count);
                points.iter().for_each(|&(piece, point)| loads.push(piece, point, each));
                total += force;
            }
            let verdict = (total > 0.0).then(|| self.load(&loads, DVec3::ZERO));
            let Some(verdict) = verdict.filter(|it| it.has_parted) else { break };
            most = most.max(total / verdict.usage);
        }
        most
    }
}
