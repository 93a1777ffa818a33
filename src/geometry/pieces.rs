//! Takes a shape apart into the convex pieces that lie near something.

use glam::{Quat, Vec3A};

use super::convex::Solid;
use super::inner_edges::Triangle;
use super::{Bounds, Mesh, Shape, ShapeKind, Tree};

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
        let mut triangles = |mesh: &'a Mesh, is_ground: bool| {
            let piece = |index| Piece::Triangle(Triangle { mesh, index, is_ground });
            self.search(&mesh.tree, pose, |index| visit(piece(index), pose))
        };
        match shape.kind() {
            ShapeKind::HeightField(field) => triangles(field.mesh(), true),
            ShapeKind::Mesh(mesh) if !is_solid => triangles(mesh, false),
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
        let back = pose.rotation.conjugate();
        let [low, high] = self.shape.extent(back * self.pose.rotation);
        let origin = (back * (self.pose.position - pose.position)).as_dvec3();
        let bounds = Bounds::around(origin, self.around - low, self.around + high);
        tree.sweep(|()| true, &bounds, back * self.travel, |leaf| visit(leaf.slot))
    }
}
