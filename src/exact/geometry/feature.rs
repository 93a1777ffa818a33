//! A contact as a pair of features. It has a smooth gap, which the integrator can follow for a step.

use glam::DVec3;

use super::solid::Solid;
use crate::exact::dual::Moving;
use crate::exact::state::State;

/// A feature of a first solid, and one of a second. The normal points from the first.
#[derive(Clone, Copy, Debug)]
pub enum Feature {
    /// A face, and the point at a distance along an edge. Without an edge the point is `corner`.
    Face { face: usize, corner: usize, along: Option<(usize, f64)> },
    /// Two edges that cross, and the sign that makes their cross product the normal.
    Edges { edges: [usize; 2], sign: f64 },
    /// An edge and a corner, one of them round.
    Line { edge: usize, corner: usize },
    /// Two corners, one of them round.
    Corners([usize; 2]),
}

/// A feature at one instant.
#[derive(Clone, Copy, Debug)]
pub struct ContactPoint {
    pub gap: f64,
    pub normal: Moving,
    /// Midway between the surfaces.
    pub point: Moving,
    /// How far the point lies beyond the rim of either feature. It is negative within both.
    pub overhang: f64,
}

impl Feature {
    /// A number that tells it from the other features of the same two solids.
    pub fn label(&self) -> u64 {
        let (kind, first, second) = match *self {
            Self::Face { face, corner, along: None } => (0, face, corner),
            Self::Face { face, along: Some((edge, _)), .. } => (1, face, edge),
            Self::Edges { edges: [first, second], .. } => (2, first, second),
            Self::Line { edge, corner } => (3, edge, corner),
            Self::Corners([first, second]) => (4, first, second),
        };
        kind << 24 | (first as u64) << 12 | second as u64
    }

    /// Each state is that of its solid's origin.
    pub fn meet(&self, [first, second]: [&Solid; 2], [a, b]: [&State; 2]) -> ContactPoint {
        let beyond = |at: f64, length: f64| (-at).max(at - length);
        // The normal, and the nearest point of the second solid's core with its height along that.
        let (normal, point, height, overhang) = match *self {
            Self::Face { face, corner, along } => {
                let offset =
                    along.map_or(DVec3::ZERO, |(edge, at)| second.edges[edge].direction * at);
                let point = b.point(second.corners[corner] + offset);
                let local = a.pose.rotation.inverse() * (point.value - a.pose.position);
                let plane = &first.faces[face];
                let height = plane.normal.dot(local) - plane.level;
                (a.direction(plane.normal), point, height, first.overhang(face, local))
            }
            Self::Edges { edges: [mine, theirs], sign } => {
                let ([u, v], start) =
                    ([first.edges[mine], second.edges[theirs]], second.start(theirs));
                let (start, lengths) = (b.point(start), [u.length, v.length]);
                let (u, v) = (a.direction(u.direction), b.direction(v.direction));
                let (apart, across) = (start - a.point(first.start(mine)), u.cross(v));
                let weight = across.dot(across).recip();
                let [along_u, along_v] =
                    [v, u].map(|other| apart.cross(other).dot(across) * weight);
                let normal = across.unit() * sign;
                let overhang =
                    beyond(along_u.value, lengths[0]).max(beyond(along_v.value, lengths[1]));
                (normal, start + v * along_v, normal.value.dot(apart.value), overhang)
            }
            Self::Line { edge, corner } => {
                let (point, way) = (b.point(second.corners[corner]), first.edges[edge].direction);
                let (apart, way) = (point - a.point(first.start(edge)), a.direction(way));
                let along = apart.dot(way);
                let across = apart - way * along;
                let overhang = beyond(along.value, first.edges[edge].length);
                (across.unit(), point, across.value.length(), overhang)
            }
            Self::Corners([mine, theirs]) => {
                let point = b.point(second.corners[theirs]);
                let apart = point - a.point(first.corners[mine]);
                (apart.unit(), point, apart.value.length(), f64::NEG_INFINITY)
            }
        };
        let gap = height - first.radius - second.radius;
        ContactPoint { gap, normal, point: point - normal * (second.radius + 0.5 * gap), overhang }
    }
}
