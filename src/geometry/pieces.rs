//! Takes a shape apart into the convex pieces that lie near something.

use glam::Vec3A;

use super::convex::Solid;
use super::inner_edges::Triangle;
use super::{Bounds, Leaf, Mesh, Shape, ShapeKind, Tree};
use crate::portable::Quat;

#[derive(Clone, Copy)]
pub(super) enum Piece<'a> {
    Convex(&'a Shape),
    Triangle(Triangle<'a>),
}

impl<'a> Piece<'a> {
    #[inline]
    pub fn solid(&self) -> Solid<'a> {
        match *self {
            Self::Convex(shape) => Solid::of(shape),
            Self::Triangle(Triangle { mesh, index, .. }) => Solid::triangle(mesh.corners(index)),
        }
    }
}

/// A place relative to a body's origin, in world axes.
#[derive(Clone, Copy)]
pub(super) struct Pose {
    pub position: Vec3A,
    pub rotation: Quat,
}

impl Pose {
    pub fn turned(rotation: Quat) -> Self {
        Self { position: Vec3A::ZERO, rotation }
    }
}

/// All that is within `around` of a shape as it moves by `travel`.
#[derive(Clone, Copy)]
pub(super) struct Zone<'a> {
    pub shape: &'a Shape,
    pub pose: Pose,
    pub travel: Vec3A,
    pub around: f32,
}

/// Takes a piece, and gives the share of the zone's travel that is still of interest. A negative
/// share ends the search.
type Visit<'v, 'a> = &'v mut dyn FnMut(Piece<'a>, Pose) -> f32;

impl Zone<'_> {
    /// Visits the pieces of `shape` that may be in the zone. With `is_solid`, a mesh gives the hulls
    /// of its decomposition in place of its triangles.
    pub fn pieces<'a>(
        &self,
        shape: &'a Shape,
        is_solid: bool,
        pose: Pose,
        visit: Visit<'_, 'a>,
    ) -> f32 {
        let mut triangle = |mesh: &'a Mesh, index: u32, is_ground: bool| {
            visit(Piece::Triangle(Triangle { mesh, index, is_ground, held: None }), pose)
        };
        match shape.kind() {
            ShapeKind::HeightField(field) => {
                let (mesh, (bounds, travel)) = (field.mesh(), self.seen_from(pose));
                if travel != Vec3A::ZERO {
                    return self.search(&mesh.tree, pose, |index| triangle(mesh, index, true));
                }
                let mut limit = 1f32;
                field.each_within(&bounds, |index| {
                    limit =
                        if limit < 0.0 { limit } else { limit.min(triangle(mesh, index, true)) };
                });
                limit
            }
            ShapeKind::Mesh(mesh) if !is_solid => {
                self.search(&mesh.tree, pose, |index| triangle(mesh, index, false))
            }
            ShapeKind::Mesh(mesh) => self.pieces(mesh.decomposition(), true, pose, visit),
            ShapeKind::Compound(compound) => self.search(&compound.tree, pose, |index| {
                let part = &compound.parts()[index as usize];
                let (position, rotation) = part.pose();
                let position = pose.position + pose.rotation * position;
                let placed = Pose { position, rotation: pose.rotation * rotation };
                self.pieces(&part.shape, is_solid, placed, visit)
            }),
            _ => visit(Piece::Convex(shape), pose),
        }
    }

    fn search(&self, tree: &Tree<()>, pose: Pose, mut visit: impl FnMut(u32) -> f32) -> f32 {
        let (bounds, travel) = self.seen_from(pose);
        if travel != Vec3A::ZERO {
            return tree.sweep(|()| true, &bounds, travel, |leaf| visit(leaf.slot));
        }
        let mut limit = 1f32;
        tree.query(&Leaf { bounds, filter: (), slot: 0 }, |leaf| {
            limit = if limit < 0.0 { limit } else { limit.min(visit(leaf.slot)) };
        });
        limit
    }

    /// The zone as bounds and their travel, in the frame of `pose`. A short travel is made part of
    /// the bounds, which are quicker to search.
    fn seen_from(&self, pose: Pose) -> (Bounds, Vec3A) {
        let back = pose.rotation.conjugate();
        let ([low, high], travel) =
            (self.shape.extent(back * self.pose.rotation), back * self.travel);
        let origin = (back * (self.pose.position - pose.position)).as_dvec3();
        let is_short = travel.abs().cmple(high - low).all();
        let within = if is_short { travel } else { Vec3A::ZERO };
        let below = self.around - low - within.min(Vec3A::ZERO);
        let above = self.around + high + within.max(Vec3A::ZERO);
        (Bounds::around(origin, below, above), travel - within)
    }
}
