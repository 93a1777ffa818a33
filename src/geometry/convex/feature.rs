//! The corner, edge or face that a core presents in a direction.

use std::f32::consts::{FRAC_1_SQRT_2, TAU};

use glam::Vec3A;

use super::solid::{Core, outward, triangle_normal};
use crate::geometry::Hull;
use crate::geometry::axes::{component, greatest};
use crate::geometry::polygon::Polygon;
use crate::geometry::tolerance::{LEVEL_SINE, STEEPEST_COSINE};
use crate::portable::{Directions, Functions};

/// A disc, or a face with more corners, is stood in for by this many points of its rim.
pub(in crate::geometry) const MOST_CORNERS: usize = 12;
/// Where those points are, in turns from the first, on a face that is much larger than what touches
/// it: crowded where that is, so that the rim is true there.
pub(in crate::geometry) const CROWDED: [f32; MOST_CORNERS] =
    [0.0, 0.015, 0.04, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.96, 0.985];
/// The cosines and sines of even steps around the rim.
const EVEN: [[f32; 2]; 3] = [[1.0, 0.0], [0.866_025_4, 0.5], [0.5, 0.866_025_4]];

/// Room for one feature, with a corner more for each side of the other that cuts it.
pub(super) const MOST_CLIPPED: usize = 2 * MOST_CORNERS;

pub(super) type Outline = Polygon<MOST_CLIPPED>;

pub(in crate::geometry) struct Feature {
    /// Anticlockwise from outside. A plane's has no corners.
    pub(super) outline: Outline,
    /// Zero for a corner or an edge.
    pub(super) normal: Vec3A,
}

impl Feature {
    #[inline]
    pub(super) fn blank() -> Self {
        Self { outline: Outline::new([]), normal: Vec3A::ZERO }
    }

    #[inline]
    fn set(&mut self, normal: Vec3A, corners: impl IntoIterator<Item = Vec3A>) {
        self.normal = normal;
        self.outline.set(corners);
    }

    #[inline]
    fn edge(&mut self, from: Vec3A, to: Vec3A) {
        self.set(Vec3A::ZERO, [from, to]);
    }

    pub(super) fn is_face(&self) -> bool {
        self.normal != Vec3A::ZERO
    }
}

impl Core<'_> {
    /// `focus` is where the other solid is, if that is much the smaller.
    #[inline]
    pub(super) fn feature(&self, direction: Vec3A, focus: Option<Vec3A>, out: &mut Feature) {
        match *self {
            Self::Point => out.set(Vec3A::ZERO, [Vec3A::ZERO]),
            Self::Plane(normal) => out.set(normal, []),
            Self::Segment(half) => out.edge(Vec3A::Y * -half, Vec3A::Y * half),
            Self::Cuboid(half) => {
                let axis = greatest(direction.abs());
                let normal = Vec3A::AXES[axis] * component(direction, axis).signum();
                let u = Vec3A::AXES[(axis + 1) % 3];
                let (centre, u, v) = (normal * half, u * half, normal.crossed(u) * half);
                out.set(normal, [u + v, v - u, -u - v, u - v].map(|side| centre + side))
            }
            Self::Cylinder(radius, half) if direction.y.abs() > FRAC_1_SQRT_2 => {
                disc(radius, half.copysign(direction.y), direction, focus, out)
            }
            Self::Cylinder(radius, half) => {
                let side = outward(direction) * radius;
                out.edge(side.with_y(-half), side.with_y(half))
            }
            Self::Cone(radius, half) => {
                let side = outward(direction);
                let slant = (side * (2.0 * half)).with_y(radius).unit();
                if -direction.y > slant.dot(direction) {
                    return disc(radius, -half, direction, focus, out);
                }
                out.edge((side * radius).with_y(-half), Vec3A::Y * half)
            }
            Self::Hull(hull) => of_hull(hull, direction, focus, out),
            Self::Triangle([a, b, c]) => {
                let normal = triangle_normal(&[a, b, c]);
                match normal.dot(direction) {
                    cosine if cosine > STEEPEST_COSINE => out.set(normal, [a, b, c]),
                    cosine if cosine < -STEEPEST_COSINE => out.set(-normal, [a, c, b]),
                    _ => {
                        let heights = Vec3A::from([a, b, c].map(|corner| corner.dot(direction)));
                        let [from, to] = [[b, c], [c, a], [a, b]][heights.min_position()];
                        out.edge(from, to)
                    }
                }
            }
        }
    }
}

/// A tilted disc starts at its farthest point. A level one has none, and keeps to its own axes.
fn disc(radius: f32, height: f32, direction: Vec3A, focus: Option<Vec3A>, out: &mut Feature) {
    let normal = Vec3A::Y * height.signum();
    let is_level = direction.with_y(0.0).length_squared() < LEVEL_SINE * LEVEL_SINE;
    let u = outward(focus.unwrap_or(if is_level { Vec3A::X } else { direction })) * radius;
    let v = normal.crossed(u);
    if focus.is_some() {
        let point = |(sine, cosine): (f32, f32)| (u * cosine + v * sine).with_y(height);
        return out.set(normal, CROWDED.map(|turns| point((TAU * turns).libm_sin_cos())));
    }
    let quarter = |(u, v): (Vec3A, Vec3A)| EVEN.map(|[x, y]| (u * x + v * y).with_y(height));
    out.set(normal, [(u, v), (v, -u), (-u, -v), (-v, u)].into_iter().flat_map(quarter))
}

#[inline]
fn of_hull(hull: &Hull, direction: Vec3A, focus: Option<Vec3A>, out: &mut Feature) {
    let (facet, place) = hull.facing(direction);
    let outline = hull.outline(facet);
    let count = outline.len();
    let corner =
        |place: usize| hull.corner(outline[if place < count { place } else { place - count }]);
    if facet.normal.dot(direction) < STEEPEST_COSINE {
        let slope = |other: usize| (corner(other) - corner(place)).unit().dot(direction);
        let (next, previous) = (place + 1, place + count - 1);
        let flatter = if slope(next) > slope(previous) { next } else { previous };
        return out.set(Vec3A::ZERO, [corner(place), corner(flatter)]);
    }
    if count <= MOST_CORNERS {
        return out.set(facet.normal, outline.iter().map(|&index| hull.corner(index)));
    }
    let Some(focus) = focus else {
        let spread = (0..MOST_CORNERS).map(|step| corner(place + step * count / MOST_CORNERS));
        return out.set(facet.normal, spread);
    };
    let distance = |&place: &usize| corner(place).distance_squared(focus);
    let nearest = (0..count).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(place);
    let crowded = CROWDED.iter().enumerate().map(|(step, turns)| {
        let skipped = (turns * (count - MOST_CORNERS) as f32).round() as usize;
        corner(nearest + step + skipped)
    });
    out.set(facet.normal, crowded)
}
