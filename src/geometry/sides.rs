//! Keeps a body on its own side of a shell.
//!
//! A triangle pushes a body out on the side where its middle is. Under a blow, a contact may give by
//! more than half of a thin body, which would then leave on the far side. So the side that counts is
//! the one that the middle came from.

use glam::Vec3A;

use super::convex::triangle_normal;
use super::inner_edges::{Triangle, is_within};
use super::piece_sweep::PieceSweep;
use super::tolerance::FACING_COSINE;
use crate::portable::Quat;

/// Where B was when it last had a contact with A, turned on with A since.
#[derive(Clone, Copy)]
pub(crate) struct Earlier {
    /// The normal of the earlier contact.
    pub normal: Vec3A,
    /// From A's mass centre to B's, lifted clear of any overlap.
    pub offset: Vec3A,
    /// Takes B's arms back to where they were.
    pub turn: Quat,
    /// How far B has gone against the normal from there.
    pub sink: f32,
}

/// The side of a triangle that B was held on, and is now being pressed into.
#[derive(Clone, Copy)]
pub(super) struct Held {
    /// Its normal, in the triangle's axes.
    pub face: Vec3A,
    /// Whether the middle went through this very triangle, which then pushes all of the piece back.
    pub is_through: bool,
}

impl Earlier {
    /// `triangle` is the pair's A.
    pub(super) fn held(&self, triangle: &Triangle, piece_sweep: &PieceSweep) -> Option<Held> {
        let (back, corners) =
            (piece_sweep.rotations[0].conjugate(), triangle.mesh.corners(triangle.index));
        let middle = piece_sweep.rotations[1] * piece_sweep.b.middle();
        let now = back * (piece_sweep.offset + middle);
        let then =
            back * (self.offset + self.turn * (piece_sweep.arms[1] + middle) - piece_sweep.arms[0]);
        let front = triangle_normal(&corners);
        let side = front.dot(then - corners[0]).signum();
        let face = front * side;
        let is_through =
            face.dot(now - corners[0]) < 0.0 && is_within(now, &corners, (then - now) * side);
        (face.dot(back * self.normal) > FACING_COSINE).then_some(Held { face, is_through })
    }
}
