//! Convex hulls, laid out for the two questions that collision asks: which corner is farthest
//! along a direction, and which face at that corner is turned most that way.

use std::ops::Range;

use glam::{DVec3, Mat3A, Vec3, Vec3A, Vec4};

use super::mass_properties::MassProperties;
use super::quickhull::wrap;
use crate::geometry::Bounds;
use crate::slots::{bytes, indices};

/// Corners within this share of the hull's size of a face's plane belong to that face.
const COPLANAR: f64 = 4e-6;
/// How much a face's own slope counts beside that of its flattest edge.
pub(in crate::geometry) const FACE_WEIGHT: f32 = 0.1;

/// The smallest convex solid around some points. [`Shape::hull`](crate::Shape::hull) makes one.
pub struct Hull {
    points: Vec<[f32; 3]>,
    /// The points again, four at a time, as x, y and z. The last is repeated to fill up.
    lanes: Vec<[Vec4; 3]>,
    pub(in crate::geometry) facets: Vec<Facet>,
    /// The corners of each face in turn.
    outlines: Vec<u32>,
    /// The faces at each corner in turn, and where each corner's start.
    wedges: Vec<Wedge>,
    first_wedges: Vec<u32>,
    pub(super) mass_properties: MassProperties,
    pub(super) width: f32,
    pub(in crate::geometry) radius: f32,
    pub(super) warnings: Vec<String>,
}

pub(in crate::geometry) struct Facet {
    pub normal: Vec3A,
    /// The plane's distance from the origin along the normal.
    pub level: f32,
    outline: Range<u32>,
}

/// A face at one of its corners.
pub(in crate::geometry) struct Wedge {
    /// As rows: the face's normal, and the directions of its two edges from the corner.
    pub directions: Mat3A,
    pub facet: u32,
    /// The corner's place in the face's outline.
    pub place: u32,
}

impl Hull {
    /// The corners: those of the given points that stand out.
    pub fn points(&self) -> &[[f32; 3]] {
        &self.points
    }

    /// Each face as indices into [`points`](Self::points), anticlockwise from outside.
    pub fn faces(&self) -> impl Iterator<Item = &[u32]> {
        self.facets.iter().map(|facet| self.outline(facet))
    }

    /// `None` if the points lie in a plane.
    pub(super) fn new(points: &[Vec3], most_corners: usize) -> Option<Self> {
        let (mut points, mut warnings) = (points.to_vec(), Vec::new());
        // Wrapping until no point is spare makes the hull a function of its own corners, so a
        // saved one comes back the same.
        loop {
            let wrapping = wrap(&points, most_corners)?;
            if !wrapping.is_whole && warnings.is_empty() {
                warnings.push(format!("the hull was cut down to {most_corners} corners"));
            }
            let mut used = sorted(wrapping.triangles.as_flattened());
            if used.len() == points.len() {
                let faces = merge_faces(&points, &wrapping.triangles);
                used = sorted(&faces.iter().flat_map(|face| face.1.clone()).collect::<Vec<_>>());
                if used.len() == points.len() {
                    let corners = |triangle: &[u32; 3]| triangle.map(|at| points[at as usize]);
                    let mass_properties =
                        MassProperties::enclosed(wrapping.triangles.iter().map(corners));
                    return Some(Self {
                        warnings,
                        ..Self::assemble(&points, faces, mass_properties)
                    });
                }
            }
            points = used.iter().map(|&index| points[index as usize]).collect();
        }
    }

    fn assemble(
        points: &[Vec3],
        faces: Vec<(Vec3, Vec<u32>)>,
        mass_properties: MassProperties,
    ) -> Self {
        let (mut facets, mut outlines, mut wedges) = (Vec::new(), Vec::new(), Vec::new());
        let mut width = f32::MAX;
        for (normal, outline) in faces {
            let corner = |place: usize| points[outline[place % outline.len()] as usize];
            for (place, &index) in outline.iter().enumerate() {
                let [next, previous] = [place + 1, place + outline.len() - 1]
                    .map(|other| (corner(other) - corner(place)).normalize_or_zero().into());
                let directions = Mat3A::from_cols(normal.into(), next, previous).transpose();
                let (facet, place) = (facets.len() as u32, place as u32);
                wedges.push((index, Wedge { directions, facet, place }));
            }
            let depths = points.iter().map(|&point| normal.dot(corner(0) - point));
            width = width.min(depths.fold(0.0, f32::max));
            let (level, first) = (normal.dot(corner(0)), outlines.len() as u32);
            outlines.extend(outline);
            let outline = first..outlines.len() as u32;
            facets.push(Facet { normal: normal.into(), level, outline });
        }
        wedges.sort_by_key(|wedge| wedge.0);
        let first_wedge = |corner| wedges.partition_point(|wedge| wedge.0 < corner) as u32;
        let lane = |four: &[Vec3], axis: usize| {
            Vec4::from(std::array::from_fn(|lane| four[lane.min(four.len() - 1)][axis]))
        };
        let centre = mass_properties.centre.as_vec3();
        Self {
            points: points.iter().map(Vec3::to_array).collect(),
            lanes: points.chunks(4).map(|four| [0, 1, 2].map(|axis| lane(four, axis))).collect(),
            facets,
            outlines,
            first_wedges: (0..=points.len() as u32).map(first_wedge).collect(),
            wedges: wedges.into_iter().map(|wedge| wedge.1).collect(),
            mass_properties,
            width,
            radius: points.iter().map(|point| point.distance(centre)).fold(0.0, f32::max),
            warnings: Vec::new(),
        }
    }

    #[inline]
    pub(in crate::geometry) fn corner(&self, index: u32) -> Vec3A {
        self.points[index as usize].into()
    }

    pub(in crate::geometry) fn outline(&self, facet: &Facet) -> &[u32] {
        &self.outlines[indices(&facet.outline)]
    }

    #[inline]
    pub(in crate::geometry) fn wedges_at(&self, corner: usize) -> &[Wedge] {
        &self.wedges[indices(&(self.first_wedges[corner]..self.first_wedges[corner + 1]))]
    }

    /// The corner that is farthest along `direction`.
    #[inline(always)]
    pub(in crate::geometry) fn farthest(&self, direction: Vec3A) -> u32 {
        let [x, y, z] = direction.to_array().map(Vec4::splat);
        let (mut best, mut winners) = (Vec4::MIN, Vec4::ZERO);
        let mut numbers = Vec4::new(0.0, 1.0, 2.0, 3.0);
        for lane in &self.lanes {
            let heights = lane[0] * x + lane[1] * y + lane[2] * z;
            let higher = heights.cmpgt(best);
            best = Vec4::select(higher, heights, best);
            winners = Vec4::select(higher, numbers, winners);
            numbers += 4.0;
        }
        let is_best = best.cmpeq(Vec4::splat(best.max_element()));
        let winner = Vec4::select(is_best, winners, Vec4::ZERO).max_element();
        (winner as u32).min(self.points.len() as u32 - 1)
    }

    /// The face that the hull would settle on if pressed along `direction`, and the place of the
    /// farthest corner in its outline. It is a face of the flattest edge at that corner, which the
    /// face with the nearest normal need not be.
    #[inline]
    pub(in crate::geometry) fn facing(&self, direction: Vec3A) -> (&Facet, usize) {
        let wedges = self.wedges_at(self.farthest(direction) as usize);
        let mut best = (f32::MIN, &wedges[0]);
        for wedge in wedges {
            let slopes = wedge.directions * direction;
            let score = slopes.y.max(slopes.z) + FACE_WEIGHT * slopes.x;
            if score > best.0 {
                best = (score, wedge);
            }
        }
        (&self.facets[best.1.facet as usize], best.1.place as usize)
    }

    /// The lowest and highest coordinates of the hull once it is turned.
    pub(super) fn extent(&self, axes: &Mat3A) -> [Vec3A; 2] {
        let (mut low, mut high) = (Vec3A::ZERO, Vec3A::ZERO);
        for axis in 0..3 {
            let [x, y, z] = axes.row(axis).to_array().map(Vec4::splat);
            let (mut least, mut most) = (Vec4::MAX, Vec4::MIN);
            for lane in &self.lanes {
                let heights = lane[0] * x + lane[1] * y + lane[2] * z;
                (least, most) = (least.min(heights), most.max(heights));
            }
            (low[axis], high[axis]) = (least.min_element(), most.max_element());
        }
        [low, high]
    }

    pub(super) fn memory_bytes(&self) -> usize {
        let corners = bytes(&self.points) + bytes(&self.lanes) + bytes(&self.first_wedges);
        let faces = bytes(&self.facets) + bytes(&self.outlines) + bytes(&self.wedges);
        size_of::<Self>() + corners + faces
    }
}

fn sorted(indices: &[u32]) -> Vec<u32> {
    let mut sorted = indices.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    sorted
}

/// Normals and outlines. Each triangle, from the largest down, gathers the corners in its plane.
fn merge_faces(points: &[Vec3], triangles: &[[u32; 3]]) -> Vec<(Vec3, Vec<u32>)> {
    let bounds = Bounds::of(points.iter().copied());
    let tolerance = COPLANAR * f64::from(bounds.low.distance(bounds.high));
    let at = |index: u32| points[index as usize].as_dvec3();
    let area = |&[a, b, c]: &[u32; 3]| (at(b) - at(a)).cross(at(c) - at(a));
    let mut waiting = triangles.to_vec();
    waiting.sort_by(|a, b| area(a).length_squared().total_cmp(&area(b).length_squared()));
    let mut faces = Vec::new();
    while let Some(seed) = waiting.pop() {
        let normal = area(&seed).normalize_or(DVec3::Y);
        let height = |index: u32| normal.dot(at(index) - at(seed[0]));
        let all = 0..points.len() as u32;
        // Rounding to the grid leaves a sliver with a normal that means nothing.
        if all.clone().any(|index| height(index) > 100.0 * tolerance) {
            continue;
        }
        let is_in_plane = |&index: &u32| height(index) >= -tolerance;
        waiting.retain(|triangle| !triangle.iter().all(is_in_plane));
        let outline = outline_of(all.filter(is_in_plane).collect(), normal, tolerance, at);
        if outline.len() >= 3 {
            faces.push((normal.as_vec3(), outline));
        }
    }
    faces
}

/// The outline of points in a plane, by Andrew's monotone chain, without corners that are flat.
fn outline_of(
    mut members: Vec<u32>,
    normal: DVec3,
    tolerance: f64,
    at: impl Fn(u32) -> DVec3,
) -> Vec<u32> {
    // A skew direction, so that no edge of an upright shape is square to it.
    let (first, second) = normal.any_orthonormal_pair();
    let along = first + 0.3719 * second;
    members.sort_by(|&a, &b| at(a).dot(along).total_cmp(&at(b).dot(along)));
    let bulge = |a: u32, b: u32, c: u32| {
        (at(b) - at(a)).cross(at(c) - at(a)).dot(normal) / at(a).distance(at(c))
    };
    let mut outline: Vec<u32> = Vec::new();
    for _ in 0..2 {
        let start = outline.len();
        for &next in &members {
            while let [.., a, b] = outline[start..]
                && bulge(a, b, next) <= 0.0
            {
                outline.pop();
            }
            outline.push(next);
        }
        outline.pop();
        members.reverse();
    }
    for place in (0..outline.len()).rev() {
        let near = |step: usize| outline[(place + step) % outline.len()];
        if outline.len() > 3 && bulge(near(outline.len() - 1), near(0), near(1)) < tolerance {
            outline.remove(place);
        }
    }
    outline
}

impl PartialEq for Hull {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.points == other.points
    }
}

impl std::fmt::Debug for Hull {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Hull").field(&self.points).finish()
    }
}
