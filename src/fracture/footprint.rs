//! Shares the loads of contacts and joints out among the pieces that bear them.

use glam::{DMat3, DVec3};

use super::pieces::Pieces;
use super::rigid::{Rigid, Spatial, outer, trace};
use crate::tuning::GLUED_GAP;

/// The times that a pressure is fitted, each without the points at which it would pull.
const FITS: u32 = 6;

pub(crate) struct Loads<'a> {
    pieces: &'a Pieces,
    /// About each piece's centre.
    pub(super) on_pieces: Vec<Spatial>,
}

impl<'a> Loads<'a> {
    pub fn new(pieces: &'a Pieces) -> Self {
        Self { pieces, on_pieces: vec![[DVec3::ZERO; 2]; pieces.list.len()] }
    }

    pub fn push(&mut self, piece: usize, point: DVec3, force: DVec3) {
        self.on_pieces[piece][0] += force;
        self.on_pieces[piece][1] += (point - self.pieces.list[piece].rigid.centre).cross(force);
    }

    /// Adds a contact whose `force` acts at `centre`. Its manifold has only the `corners` of the area
    /// that touches, and a wall that stood on those would crush them. So every piece that reaches
    /// that area takes a part, under a pressure that is linear across it.
    pub fn press(&mut self, corners: &[DVec3], normal: DVec3, centre: DVec3, force: DVec3) {
        let mut points: Vec<_> = corners.iter().map(|&it| (self.pieces.nearest(it), it)).collect();
        if corners.len() > 1 {
            points.extend(self.points_within(corners, normal));
        }
        let mut shares = vec![1.0; points.len()];
        for _ in 0..FITS {
            let bearing = || points.iter().zip(&shares).filter(|it| *it.1 > 0.0).map(|it| it.0.1);
            let count = bearing().count() as f64;
            let middle = bearing().sum::<DVec3>() / count;
            let spread: DMat3 = bearing().map(|point| outer(point - middle) / count).sum();
            // Points in a plane or on a line say nothing of the other directions.
            let least = 1e-3 * trace(spread) + (GLUED_GAP * self.pieces.width).powi(2);
            let slope = (spread + DMat3::IDENTITY * least).inverse()
                * (centre - middle).reject_from_normalized(normal);
            for (share, (_, point)) in shares.iter_mut().zip(&points).filter(|it| *it.0 > 0.0) {
                *share = (1.0 + slope.dot(*point - middle)).max(0.0);
            }
        }
        let total: f64 = shares.iter().sum();
        for ((piece, point), share) in points.into_iter().zip(shares) {
            self.push(piece, point, force * (share / total));
        }
    }

    /// The pieces' corners that lie in the flat area which `corners` span.
    fn points_within(&self, corners: &[DVec3], normal: DVec3) -> Vec<(usize, DVec3)> {
        let gap = GLUED_GAP * self.pieces.width;
        let edges = corners.iter().enumerate().flat_map(|(index, &to)| {
            corners[..index].iter().map(move |&from| (to - from).normalize_or(normal))
        });
        let sides = edges.flat_map(|edge| [edge, edge.cross(normal)]);
        let slab = |axis: DVec3| {
            let heights = || corners.iter().map(|corner| corner.dot(axis));
            (axis, heights().fold(f64::MAX, f64::min), heights().fold(f64::MIN, f64::max))
        };
        let slabs: Vec<_> = [normal].into_iter().chain(sides).map(slab).collect();
        let is_within = |point: DVec3, reach: f64| {
            slabs
                .iter()
                .all(|&(axis, low, high)| (low - reach..=high + reach).contains(&point.dot(axis)))
        };
        let mut points = Vec::new();
        for (index, piece) in self.pieces.list.iter().enumerate() {
            if is_within(piece.rigid.centre, piece.radius + gap) {
                let own = piece.solids.iter().flat_map(|solid| solid.corners());
                points.extend(own.filter(|&it| is_within(it, gap)).map(|it| (index, it)));
            }
        }
        points
    }

    /// Adds a joint's force and torque. It grips the pieces within about a width of its anchor.
    pub fn hold(&mut self, anchor: DVec3, force: DVec3, torque: DVec3) {
        let Pieces { list, width, .. } = self.pieces;
        let nearest = self.pieces.nearest(anchor);
        let reach = list[nearest].rigid.centre.distance(anchor).max(*width) + 0.5 * width;
        let gripped =
            || (0..list.len()).filter(|&it| list[it].rigid.centre.distance(anchor) <= reach);
        let grip = Rigid::joined(gripped().map(|piece| list[piece].rigid));
        let response = grip.response([force, torque + (anchor - grip.centre).cross(force)]);
        for piece in gripped() {
            let share = list[piece].rigid.following(&grip, response);
            self.on_pieces[piece] = [0, 1].map(|half| self.on_pieces[piece][half] + share[half]);
        }
    }
}
