//! A body's pieces, and the bonds where they touch.
//!
//! A bond follows from its two pieces alone. So a body that has lost some is described in full by the
//! compound of the rest, and comes back from a snapshot or a scene with the same bonds.

use std::sync::Arc;

use glam::{DMat3, DVec3};

use super::polytope::{Plane, Polytope, are_near, fan, place_of};
use super::rigid::{Rigid, outer};
use super::{Fracture, voronoi};
use crate::geometry::{Part, Shape, ShapeKind};
use crate::tuning::{GLUED_GAP, LEAST_BOND};

/// Two faces lie against each other if the cosine between their normals is below this.
const OPPOSED: f64 = -0.99;
/// About what a piece holds, with its hull and its bonds.
const PIECE_BYTES: usize = 6000;

#[derive(Clone)]
pub(crate) struct Piece {
    pub part: Part,
    pub rigid: Rigid,
    /// From the centre to the farthest point.
    pub radius: f64,
    width: f64,
    pub(super) solids: Arc<[Polytope]>,
}

/// The area that two pieces share.
#[derive(Clone, Copy)]
pub(super) struct Bond {
    pub ends: [usize; 2],
    /// From the first piece to the second.
    pub normal: DVec3,
    pub centre: DVec3,
    pub area: f64,
    /// The integral of r·rᵀ over the area, from its centre.
    pub moments: DMat3,
    /// The length of material that stretches with it.
    pub length: f64,
}

pub(crate) struct Pieces {
    pub list: Vec<Piece>,
    pub(super) bonds: Vec<Bond>,
    pub volume: f64,
    /// The mean of the pieces' least widths.
    pub width: f64,
    /// Times the strength, about the least force that could break anything, given the best lever.
    pub weakest_area: f64,
}

impl Piece {
    fn new(part: Part) -> Self {
        let (own, place) = (part.shape.mass_properties(), place_of(&part));
        let inertia = place.matrix3 * own.inertia * place.matrix3.transpose() * own.volume;
        Self {
            rigid: Rigid {
                volume: own.volume,
                centre: place.transform_point3(own.centre),
                inertia,
            },
            radius: part.shape.radius_about(own.centre.as_vec3a()).into(),
            width: part.shape.solid_width().into(),
            solids: Polytope::all_of(&part).into(),
            part,
        }
    }
}

impl Pieces {
    /// `fracture` must be valid for the shape.
    pub fn new(shape: &Shape, fracture: &Fracture) -> Self {
        let mut parts = match (fracture.pieces, shape.kind()) {
            (Some(count), _) => voronoi::cut(shape, count as usize, fracture.seed.unwrap_or(0)),
            (None, ShapeKind::Compound(compound)) => compound.parts().to_vec(),
            (None, _) => Vec::new(),
        };
        if parts.is_empty() {
            parts.push(Part::new(shape.clone()));
        }
        let list: Vec<_> = parts.into_iter().map(Piece::new).collect();
        let bounds = |piece: &Piece| piece.solids.iter().map(Polytope::bounds).collect::<Vec<_>>();
        let bounds: Vec<_> = list.iter().map(bounds).collect();
        let mut bonds = Vec::new();
        for (second, b) in list.iter().enumerate() {
            for (first, a) in list[..second].iter().enumerate() {
                let reach = (a.radius + b.radius) * (1.0 + GLUED_GAP);
                if a.rigid.centre.distance_squared(b.rigid.centre) <= reach * reach {
                    bonds.extend(Bond::between([first, second], &list, &bounds));
                }
            }
        }
        Self::bonded(list, bonds)
    }

    /// Those that are `kept`, as [`new`](Self::new) would make them of their compound.
    pub fn subset(&self, kept: &[usize]) -> Self {
        let place = |piece: usize| kept.binary_search(&piece).ok();
        let bond = |it: &Bond| Some(Bond { ends: [place(it.ends[0])?, place(it.ends[1])?], ..*it });
        let list = kept.iter().map(|&piece| self.list[piece].clone()).collect();
        Self::bonded(list, self.bonds.iter().filter_map(bond).collect())
    }

    fn bonded(list: Vec<Piece>, bonds: Vec<Bond>) -> Self {
        let whole = Rigid::joined(list.iter().map(|piece| piece.rigid));
        let width = list.iter().map(|piece| piece.width).sum::<f64>() / list.len() as f64;
        let reach = |piece: &Piece| piece.rigid.centre.distance(whole.centre) + piece.radius;
        let radius = list.iter().map(reach).fold(0.0, f64::max);
        let mut areas = vec![0.0; list.len()];
        bonds.iter().for_each(|bond| bond.ends.iter().for_each(|&end| areas[end] += bond.area));
        let least = areas.into_iter().filter(|&area| area > 0.0).reduce(f64::min);
        // A beam's section modulus is its area times a sixth of its depth.
        let weakest_area = least.unwrap_or(width * width) * width / (12.0 * radius);
        Self { list, bonds, volume: whole.volume, width, weakest_area }
    }

    /// The piece that a point is in, or nearest to.
    pub fn nearest(&self, point: DVec3) -> usize {
        let mut best = (f64::MAX, 0);
        for (index, piece) in self.list.iter().enumerate() {
            let beyond = piece.rigid.centre.distance(point) - piece.radius;
            if beyond < best.0.max(0.0) {
                let solids = piece.solids.iter().map(|solid| solid.distance(point));
                let distance = solids.fold(f64::MAX, f64::min).max(beyond);
                best = if distance < best.0 { (distance, index) } else { best };
            }
        }
        best.1
    }

    /// About what this many pieces hold.
    pub fn bytes_for(count: usize) -> usize {
        count * PIECE_BYTES
    }
}

impl Bond {
    /// It is the part of one piece's surface that lies on or in the other.
    fn between(ends: [usize; 2], list: &[Piece], bounds: &[Vec<[DVec3; 2]>]) -> Option<Self> {
        let [a, b] = ends.map(|end| &list[end]);
        let (width, apart) = (a.width.min(b.width), b.rigid.centre - a.rigid.centre);
        let gap = GLUED_GAP * width;
        let mut patch = Patch { origin: a.rigid.centre, ..Patch::NONE };
        for (of_a, &bounds_a) in a.solids.iter().zip(&bounds[ends[0]]) {
            for (of_b, &bounds_b) in b.solids.iter().zip(&bounds[ends[1]]) {
                if are_near(bounds_a, bounds_b, gap) {
                    patch.add_surface(of_a, of_b, gap);
                }
            }
        }
        // A piece that lies within the other is held all round, and has no normal of its own.
        let normal = patch.facing.normalize_or(apart.normalize_or(DVec3::Y));
        let middle = patch.first / patch.area;
        (patch.area > LEAST_BOND * width * width).then(|| Self {
            ends,
            normal,
            centre: patch.origin + middle,
            area: patch.area,
            moments: patch.second - outer(middle) * patch.area,
            length: apart.dot(normal).abs().max(0.25 * apart.length()).max(0.25 * width),
        })
    }
}

/// The integrals of 1, the normal, r and r·rᵀ over a surface, with r from `origin`.
struct Patch {
    origin: DVec3,
    area: f64,
    facing: DVec3,
    first: DVec3,
    second: DMat3,
}

impl Patch {
    const NONE: Self = Self {
        origin: DVec3::ZERO,
        area: 0.0,
        facing: DVec3::ZERO,
        first: DVec3::ZERO,
        second: DMat3::ZERO,
    };

    /// Adds what of `own`'s faces is within `other`, or within `gap` of a face that it lies against.
    fn add_surface(&mut self, own: &Polytope, other: &Polytope, gap: f64) {
        for face in &own.faces {
            let planes =
                other.faces.iter().map(|it| match it.plane.normal.dot(face.plane.normal) {
                    ..OPPOSED => Plane { level: it.plane.level + gap, ..it.plane },
                    _ => it.plane,
                });
            let hides = |plane: Plane| face.corners.iter().all(|&it| plane.height(it) >= 0.0);
            if planes.clone().any(hides) {
                continue;
            }
            let shared = planes.fold(face.corners.clone(), |left, plane| plane.clip(&left, 0.0));
            for corners in fan(&shared) {
                let [a, b, c] = corners.map(|corner| corner - self.origin);
                let (area, sum) = (0.5 * (b - a).cross(c - a).length(), a + b + c);
                self.area += area;
                self.facing += face.plane.normal * area;
                self.first += sum * (area / 3.0);
                self.second += (outer(a) + outer(b) + outer(c) + outer(sum)) * (area / 12.0);
            }
        }
    }
}
