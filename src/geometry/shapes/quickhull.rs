//! The convex hull of points, by Quickhull (Barber, Dobkin and Huhdanpaa 1996).
//!
//! Points are rounded to a grid on which every test is exact, so the many coplanar points of a
//! machined part cannot tear the hull. The farthest point joins first, so that stopping early
//! leaves a good hull of fewer corners.

use glam::{I64Vec3, Vec3};

use crate::geometry::Bounds;

/// The grid's side. A determinant of three differences then fits in 63 bits.
const GRID: f64 = (1 << 20) as f64;

struct Facet {
    corners: [u32; 3],
    normal: I64Vec3,
    level: i64,
    /// Points above it, each on one facet's list only.
    outside: Vec<u32>,
    /// The height and index of the highest of those.
    farthest: (i64, u32),
    /// The distance that this height stands for.
    distance: f64,
}

impl Facet {
    fn new(corners: [u32; 3], grid: &[I64Vec3]) -> Self {
        let [a, b, c] = corners.map(|corner| grid[corner as usize]);
        let normal = (b - a).cross(c - a);
        let level = normal.dot(a);
        Self { corners, normal, level, outside: Vec::new(), farthest: (0, 0), distance: 0.0 }
    }

    fn height(&self, point: I64Vec3) -> i64 {
        self.normal.dot(point) - self.level
    }
}

/// The triangles of a hull, anticlockwise from outside.
pub(super) struct Wrapping {
    pub triangles: Vec<[u32; 3]>,
    /// Whether it holds every point, and did not stop at the most corners.
    pub is_whole: bool,
}

/// `None` if the points lie in a plane.
pub(super) fn wrap(points: &[Vec3], most_corners: usize) -> Option<Wrapping> {
    let bounds = Bounds::of(points.iter().copied());
    let size = f64::from((bounds.high - bounds.low).max_element());
    let on_grid = |point: &Vec3| {
        ((point.as_dvec3() - bounds.low.as_dvec3()) * (GRID / size)).round().as_i64vec3()
    };
    let grid: Vec<_> = points.iter().map(on_grid).collect();
    let [a, b, c, d] = first_tetrahedron(&grid)?;
    let mut facets: Vec<_> =
        [[a, b, c], [b, a, d], [c, b, d], [a, c, d]].map(|side| Facet::new(side, &grid)).into();
    share_out(0..grid.len() as u32, &mut facets, &grid);

    let (mut edges, mut orphans) = (Vec::new(), Vec::new());
    let is_whole = loop {
        let next = facets.iter().max_by(|a, b| a.distance.total_cmp(&b.distance))?;
        // Euler's formula gives the corners from the triangles.
        if next.outside.is_empty() || facets.len() / 2 + 2 >= most_corners {
            break next.outside.is_empty();
        }
        let eye = next.farthest.1;
        edges.clear();
        facets.retain_mut(|facet| {
            let is_seen = facet.height(grid[eye as usize]) > 0;
            if is_seen {
                let [a, b, c] = facet.corners;
                edges.extend([[a, b], [b, c], [c, a]]);
                orphans.append(&mut facet.outside);
            }
            !is_seen
        });
        edges.sort_unstable();
        let first_new = facets.len();
        let horizon = edges.iter().filter(|&&[a, b]| edges.binary_search(&[b, a]).is_err());
        facets.extend(horizon.map(|&[a, b]| Facet::new([a, b, eye], &grid)));
        share_out(orphans.drain(..), &mut facets[first_new..], &grid);
    };
    Some(Wrapping { triangles: facets.iter().map(|facet| facet.corners).collect(), is_whole })
}

/// Four corners, of which the last is below the first three.
fn first_tetrahedron(grid: &[I64Vec3]) -> Option<[u32; 4]> {
    let best = |score: &dyn Fn(I64Vec3) -> i64| {
        (0..grid.len() as u32).max_by_key(|&index| score(grid[index as usize]))
    };
    let at = |index: u32| grid[index as usize];
    let a = best(&|point| point.length_squared())?;
    let b = best(&|point| (point - at(a)).length_squared())?;
    let c = best(&|point| (point - at(a)).cross(at(b) - at(a)).abs().max_element())?;
    let base = Facet::new([a, b, c], grid);
    let d = best(&|point| base.height(point).abs())?;
    match base.height(at(d)).signum() {
        0 => None,
        1 => Some([b, a, c, d]),
        _ => Some([a, b, c, d]),
    }
}

fn share_out(points: impl Iterator<Item = u32>, facets: &mut [Facet], grid: &[I64Vec3]) {
    for index in points {
        let point = grid[index as usize];
        if let Some(facet) = facets.iter_mut().find(|facet| facet.height(point) > 0) {
            facet.outside.push(index);
            facet.farthest = facet.farthest.max((facet.height(point), index));
        }
    }
    for facet in facets {
        facet.distance = facet.farthest.0 as f64 / facet.normal.as_dvec3().length();
    }
}
