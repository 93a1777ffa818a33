//! Whether two shapes overlap, and where one that moves first touches another.

use glam::Vec3A;

use super::piece_sweep::PieceSweep;
use super::pieces::{Pose, Zone};
use super::tolerance::Tolerance;
use super::{PosedBody, Shape, SweptPair, ray};

/// The first touch along a straight path.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Impact {
    /// As a share of the path.
    pub time: f32,
    /// Out of the shape that is hit.
    pub normal: Vec3A,
    /// From where the ray or the moving shape's origin starts.
    pub point: Vec3A,
}

impl SweptPair<'_> {
    pub fn overlaps(&self) -> bool {
        let mut overlaps = false;
        self.each_piece_sweep(0.0, &mut |piece_sweep: &PieceSweep| {
            overlaps |= piece_sweep.gap(0.0, Vec3A::ZERO).separation <= 0.0;
            if overlaps { -1.0 } else { 1.0 }
        });
        overlaps
    }

    /// Where B first touches A, if only B moves, and without turning. What it touches at the start
    /// counts only if it overlaps that or moves into it, so it can slide along a floor.
    pub fn cast(&self) -> Option<Impact> {
        let (travel, mut first) = (self.motion.travel(), None::<Impact>);
        self.each_piece_sweep(0.0, &mut |piece_sweep: &PieceSweep| {
            let limit = first.map_or(1.0, |impact| impact.time);
            let rounding = 4.0 * f32::EPSILON * piece_sweep.offset.length().min(travel.length());
            let tolerance = Tolerance::of(self.width).noise() + rounding;
            let start = piece_sweep.gap(travel.length() * limit + tolerance, Vec3A::ZERO);
            let leaves = start.separation > -tolerance && travel.dot(start.normal) > -tolerance;
            let touch =
                piece_sweep.advance(&self.motion, start, tolerance, limit).filter(|_| !leaves);
            let Some(touch) = touch else { return limit };
            let (normal, radius) = (touch.gap.normal, piece_sweep.duo().b.radius);
            let origin = piece_sweep.arms[1] + self.posed_bodies[1].centre + travel * touch.time;
            let point = origin + touch.gap.on_b - normal * (radius + touch.gap.separation);
            first = Some(Impact { time: touch.time, normal, point });
            touch.time
        });
        first
    }
}

impl PosedBody<'_> {
    /// Where a ray from `start`, which is relative to the origin, first meets the shape within
    /// `travel`. From inside a convex shape or part, that is at once.
    pub fn cast_ray(&self, start: Vec3A, travel: Vec3A) -> Option<Impact> {
        let pose = Pose { position: start, rotation: self.rotation };
        // Wide enough for the rounding of a turned ray, so that none slips between two triangles.
        let around = 4.0 * f32::EPSILON * (start.length() + travel.length());
        let zone = Zone { shape: &Shape::sphere(0.0), pose, travel, around };
        let mut first = None::<Impact>;
        zone.pieces(self.shape, self.is_solid, Pose::turned(self.rotation), &mut |piece, pose| {
            let limit = first.map_or(1.0, |impact| impact.time);
            let back = pose.rotation.as_dquat().normalize().conjugate();
            let origin = back * (start.as_dvec3() - pose.position.as_dvec3());
            match ray::cast(&piece.solid(), origin, back * travel.as_dvec3()) {
                Some((time, normal)) if time as f32 <= limit => {
                    let (time, normal) = (time as f32, pose.rotation * normal.as_vec3a());
                    first = Some(Impact { time, normal, point: travel * time });
                    time
                }
                _ => limit,
            }
        });
        first
    }
}
