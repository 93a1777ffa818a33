//! The surface of a solid shape as triangles, which water cuts and the wind sees.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{Vec3, Vec3A};

use crate::geometry::{Shape, ShapeKind};
use crate::portable::{Quat, direction};

/// Anticlockwise from outside.
pub(crate) type Triangle = [Vec3A; 3];

/// A shape with more is taken for a box of the same moments, which bounds a thread's work on a GPU.
const MOST_TRIANGLES: usize = 4096;

/// The solids that primitives are stretched from. Each reaches 1 from its origin along every axis.
#[derive(Clone, Copy)]
pub(super) enum Unit {
    Cube,
    Cylinder,
    Cone,
    /// Two half balls with a band between them, which part to make a capsule.
    Ball,
}

impl Unit {
    pub const ALL: [Self; 4] = [Self::Cube, Self::Cylinder, Self::Cone, Self::Ball];

    /// The solid for a primitive, its stretch, and how far its halves then part along y.
    pub fn of(shape: &Shape) -> Option<(Self, Vec3A, f32)> {
        let upright = |radius: f32, half_height: f32| Vec3A::new(radius, half_height, radius);
        Some(match *shape.kind() {
            ShapeKind::Sphere { radius } => (Self::Ball, Vec3A::splat(radius), 0.0),
            ShapeKind::Capsule { radius, half_height } => {
                (Self::Ball, Vec3A::splat(radius), half_height)
            }
            ShapeKind::Cuboid { half_extents } => (Self::Cube, half_extents.into(), 0.0),
            ShapeKind::Cylinder { radius, half_height } => {
                (Self::Cylinder, upright(radius, half_height), 0.0)
            }
            ShapeKind::Cone { radius, half_height } => {
                (Self::Cone, upright(radius, half_height), 0.0)
            }
            _ => return None,
        })
    }

    /// About its centroid.
    pub fn triangles(self) -> Vec<Triangle> {
        let latitude = |ring: i32| direction(f64::from(ring) * FRAC_PI_2 / 4.0).as_vec2();
        // The equator comes twice, and the sign of its zero says with which half each goes.
        let half = |sign: f32| (0..=4).map(move |it| [latitude(it).x, sign * latitude(it).y]);
        let tube = |radius: f32| vec![[0.0, -1.0], [radius, -1.0], [radius, 1.0], [0.0, 1.0]];
        let (sides, outline) = match self {
            Self::Cube => (4, tube(std::f32::consts::SQRT_2)),
            Self::Cylinder => (32, tube(1.0)),
            Self::Cone => (32, vec![[0.0, -0.5], [1.0, -0.5], [0.0, 1.5]]),
            Self::Ball => (16, half(-1.0).rev().chain(half(1.0)).collect()),
        };
        let point = |[radius, height]: [f32; 2], side: u32| {
            let out = direction((f64::from(side % sides) + 0.5) * TAU / f64::from(sides)).as_vec2();
            Vec3A::new(radius * out.x, height, radius * out.y)
        };
        let mut triangles = Vec::new();
        for (band, side) in outline.windows(2).flat_map(|it| (0..sides).map(move |side| (it, side)))
        {
            let [low, high] = [band[0], band[1]].map(|it| [point(it, side), point(it, side + 1)]);
            triangles.extend((band[1][0] > 1e-6).then_some([low[0], high[0], high[1]]));
            triangles.extend((band[0][0] > 1e-6).then_some([low[0], high[1], low[1]]));
        }
        triangles
    }
}

/// A corner of a [`Unit`], for a primitive with this stretch whose halves part by `shift`.
#[inline]
pub(super) fn stretched(corner: Vec3A, scale: Vec3A, shift: f32) -> Vec3A {
    corner * scale + Vec3A::Y * shift.copysign(corner.y)
}

/// The triangles of a shape in its own axes, unless they are too many.
pub(super) fn surface_of(shape: &Shape) -> Option<Vec<Triangle>> {
    let mut triangles = Vec::new();
    add(shape, &mut triangles).map(|()| triangles)
}

fn add(shape: &Shape, triangles: &mut Vec<Triangle>) -> Option<()> {
    if let Some((unit, scale, shift)) = Unit::of(shape) {
        let centroid = Vec3A::from(shape.center_of_mass());
        let placed = |corner: Vec3A| stretched(corner, scale, shift) + centroid;
        triangles.extend(unit.triangles().into_iter().map(|corners| corners.map(placed)));
    }
    match shape.kind() {
        ShapeKind::Hull(hull) => {
            let corner = |index: u32| Vec3A::from(hull.points()[index as usize]);
            for face in hull.faces() {
                triangles
                    .extend(face[1..].windows(2).map(|it| [face[0], it[0], it[1]].map(corner)));
            }
        }
        ShapeKind::Mesh(mesh) if mesh.is_closed() && mesh.triangles().len() <= MOST_TRIANGLES => {
            let corner = |index: u32| Vec3A::from(mesh.vertices()[index as usize]);
            triangles.extend(mesh.triangles().iter().map(|corners| corners.map(corner)));
        }
        ShapeKind::Mesh(mesh) => add(mesh.decomposition(), triangles)?,
        ShapeKind::Compound(compound) => {
            for part in compound.parts() {
                let first = triangles.len();
                add(&part.shape, triangles)?;
                let (turn, position) = (Quat::from_array(part.rotation), Vec3::from(part.position));
                let corners = triangles[first..].as_flattened_mut().iter_mut();
                corners.for_each(|corner| *corner = turn * *corner + Vec3A::from(position));
            }
        }
        _ => {}
    }
    (triangles.len() <= MOST_TRIANGLES).then_some(())
}
