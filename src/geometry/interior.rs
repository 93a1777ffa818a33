//! The inside of a shape: what lies wholly within it, and where it is.

use std::f32::consts::PI;

use glam::{Vec3, Vec3A};

use super::convex::Solid;
use super::{Bounds, Leaf, PosedBody, Shape, ShapeKind, SweptPair};
use crate::portable::{Functions, Quat};

/// The rim of a cylinder or a cone is taken as a polygon of so many sides around it.
const RIM_SIDES: u16 = 32;

/// A shape and its pose, in the axes of the shape that may hold it.
#[derive(Clone, Copy)]
pub(crate) struct Content<'a> {
    pub shape: &'a Shape,
    pub position: Vec3A,
    pub rotation: Quat,
}

impl Content<'_> {
    fn point(&self, local: Vec3A) -> Vec3A {
        self.position + self.rotation * local
    }

    /// Whether a convex one passes `test`, as balls with a centre and a radius whose hull holds it.
    fn all_corners(&self, test: impl Fn(Vec3A, f32) -> bool) -> bool {
        let is_in = |local: Vec3A, radius: f32| test(self.point(local), radius);
        let rim = |radius: f32, y: f32| {
            let (step, sides) = (PI / f32::from(RIM_SIDES), 0..RIM_SIDES);
            let radius = radius / step.libm_cos();
            sides
                .map(|side| (step * f32::from(2 * side + 1)).libm_sin_cos())
                .all(|(z, x)| is_in(Vec3A::new(x * radius, y, z * radius), 0.0))
        };
        match *self.shape.kind() {
            ShapeKind::Capsule { radius, half_height } => {
                is_in(Vec3A::Y * half_height, radius) && is_in(Vec3A::Y * -half_height, radius)
            }
            ShapeKind::Cuboid { half_extents } => (0..8).all(|corner| {
                let signs = [1, 2, 4].map(|bit| if corner & bit == 0 { 1.0 } else { -1.0 });
                is_in(Vec3A::from(half_extents) * Vec3A::from(signs), 0.0)
            }),
            ShapeKind::Cylinder { radius, half_height } => {
                rim(radius, half_height) && rim(radius, -half_height)
            }
            ShapeKind::Cone { radius, half_height } => {
                is_in(Vec3A::Y * half_height, 0.0) && rim(radius, -half_height)
            }
            ShapeKind::Hull(ref hull) => hull.points().iter().all(|&at| is_in(at.into(), 0.0)),
            _ => is_in(self.shape.middle(), self.shape.radius()),
        }
    }

    /// Whether it comes within `gap` of the convex parts or the triangles of `shape`.
    fn comes_near(&self, shape: &Shape, gap: f32) -> bool {
        let outer =
            PosedBody { shape, rotation: Quat::IDENTITY, centre: Vec3A::ZERO, is_solid: false };
        let own = PosedBody { shape: self.shape, rotation: self.rotation, is_solid: true, ..outer };
        SweptPair::still([outer, own], self.position).is_within(gap)
    }
}

impl Shape {
    /// False for a plane, a height field, an open mesh, and a compound with one.
    pub(crate) fn has_interior(&self) -> bool {
        match self.kind() {
            ShapeKind::Mesh(mesh) => mesh.is_closed(),
            ShapeKind::Compound(it) => it.parts().iter().all(|part| part.shape.has_interior()),
            _ => self.can_be_solved(),
        }
    }

    /// Whether `content` is inside, and `gap` or more from the surface. In a compound, each of its
    /// convex pieces must be within one part.
    pub(crate) fn holds(&self, content: Content, gap: f32) -> bool {
        match content.shape.kind() {
            ShapeKind::Mesh(mesh) => {
                self.holds(Content { shape: mesh.decomposition(), ..content }, gap)
            }
            ShapeKind::Compound(compound) => compound.parts().iter().all(|part| {
                let (offset, turn) = part.pose();
                let (position, rotation) = (content.point(offset), content.rotation * turn);
                self.holds(Content { shape: &part.shape, position, rotation }, gap)
            }),
            _ => self.holds_convex(content, gap),
        }
    }

    fn holds_convex(&self, content: Content, gap: f32) -> bool {
        let (middle, radius) = (content.point(content.shape.middle()), content.shape.radius());
        match self.kind() {
            ShapeKind::Mesh(mesh) => !content.comes_near(self, gap) && mesh.encloses(middle.into()),
            ShapeKind::Compound(compound) => {
                let (bounds, mut holds) = (Bounds::of([Vec3::from(middle)]), false);
                compound.tree.query(&Leaf { bounds, filter: (), slot: 0 }, |leaf| {
                    let part = &compound.parts()[leaf.slot as usize];
                    let (offset, back) = (part.pose().0, part.pose().1.conjugate());
                    let (position, rotation) =
                        (back * (content.position - offset), back * content.rotation);
                    let seen = Content { position, rotation, ..content };
                    holds = holds || part.shape.holds_convex(seen, gap);
                });
                holds
            }
            ShapeKind::Hull(hull) => {
                let (solid, back) = (Solid::of(content.shape), content.rotation.conjugate());
                hull.facets.iter().all(|facet| {
                    let room = |point: Vec3A| facet.level - facet.normal.dot(point) - gap;
                    let farthest = || content.point(solid.core.farthest(back * facet.normal));
                    room(middle) >= radius || room(farthest()) >= solid.radius
                })
            }
            _ => {
                let is_in = |point: Vec3A, radius: f32| self.depth(point) >= radius + gap;
                is_in(middle, radius) || content.all_corners(is_in)
            }
        }
    }

    /// How far a point is inside a primitive. It is negative outside.
    fn depth(&self, point: Vec3A) -> f32 {
        let across = || point.with_y(0.0).length();
        match *self.kind() {
            ShapeKind::Sphere { radius } => radius - point.length(),
            ShapeKind::Cuboid { half_extents } => {
                (Vec3A::from(half_extents) - point.abs()).min_element()
            }
            ShapeKind::Capsule { radius, half_height } => {
                radius - point.with_y((point.y.abs() - half_height).max(0.0)).length()
            }
            ShapeKind::Cylinder { radius, half_height } => {
                (radius - across()).min(half_height - point.y.abs())
            }
            ShapeKind::Cone { radius, half_height } => {
                let side = radius * (half_height - point.y) - 2.0 * half_height * across();
                (side / radius.libm_hypot(2.0 * half_height)).min(point.y + half_height)
            }
            _ => f32::MIN,
        }
    }

    /// Boxes that cover the inside and do not overlap. Those on the surface are what is left of the
    /// bounds after so many `halvings`.
    pub(crate) fn cover(&self, halvings: u32) -> Vec<Bounds> {
        let [low, high] = self.extent(Quat::IDENTITY).map(Vec3::from);
        let (mut pending, mut cover) = (vec![(Bounds { low, high }, halvings)], Vec::new());
        while let Some((bounds, left)) = pending.pop() {
            let (half, centre) = (0.5 * (bounds.high - bounds.low), bounds.centre());
            let shape = &Self::cuboid(half.x, half.y, half.z);
            let content = Content { shape, position: centre.into(), rotation: Quat::IDENTITY };
            let is_inside = self.holds(content, 0.0);
            if !is_inside && !content.comes_near(self, 0.0) {
                continue;
            }
            if is_inside || left == 0 {
                cover.push(bounds);
                continue;
            }
            let (axis, [mut lower, mut upper]) = (half.max_position(), [bounds; 2]);
            (lower.high[axis], upper.low[axis]) = (centre[axis], centre[axis]);
            pending.extend([(upper, left - 1), (lower, left - 1)]);
        }
        cover
    }
}
