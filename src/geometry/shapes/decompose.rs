//! Covers a mesh with a few convex hulls.
//!
//! The piece whose surface lies deepest under its own hull is cut in two, by the plane that leaves
//! the least volume, until none is dented. Planes of the mesh's own faces are among those tried, so
//! a machined part comes apart exactly at its inner corners, which voxel methods only approach.
//! No first cut of a ring saves any volume, so a ring is cut through its hole. A round bore is always
//! cut along its axis, into sectors, so that a shaft still fits.
//!
//! Cuts are chosen by the surface alone. Each hull then also takes the corners of its [`Cell`] that
//! are inside a closed mesh, so that the hulls fill it.

use std::sync::Arc;

use glam::{Mat3, Vec3};

use super::cell::Cell;
use super::mass_properties::MassProperties;
use super::quickhull::wrap;
use super::{Compound, Hull, Mesh, Part, Shape, ShapeKind};
use crate::geometry::Bounds;
use crate::geometry::tolerance::CREASE_COSINE;

const MOST_PIECES: usize = 32;
const CORNERS_OF_A_PIECE: usize = 48;
const CORNERS_OF_THE_WHOLE: usize = 256;
/// A dent below this share of the mesh's size is filled in. A flat piece is made this thick.
const SHALLOW: f32 = 0.005;
/// A round bore is kept to this share of its radius, which takes 16 sectors.
const BORE: f32 = 0.02;
/// Cuts are judged on about this many triangles, and on hulls of this many corners.
const SAMPLE: usize = 400;
const CORNERS_OF_A_TRIAL: usize = 32;
/// The faces whose planes are tried for each cut.
const FACE_TRIALS: usize = 8;
/// A piece may have a hole if a dent is this share of its size deep.
const HOLE: f32 = 0.1;
/// A piece with a deep dent has a hole if every cut leaves this share of its hull's volume.
const NO_SAVING: f64 = 0.95;

type Triangle = [Vec3; 3];

/// A unit normal and a point.
type Plane = (Vec3, Vec3);

struct Piece {
    triangles: Vec<Triangle>,
    cell: Cell,
    /// Sampled faces, with how far each is below the hull along its normal, deepest first.
    dents: Vec<(f32, Plane)>,
    /// The bore that it, or a piece that it came from, was cut along.
    bore: Option<Bore>,
}

/// A round hole, or a part of the way round one.
#[derive(Clone, Copy)]
struct Bore {
    /// A point of the axis.
    centre: Vec3,
    axis: Vec3,
    radius: f32,
    /// How far the wall's normals lean along the axis, as in a cone.
    taper: f32,
}

impl Bore {
    fn has(&self, (normal, point): Plane) -> bool {
        (normal.dot(self.centre - point) - self.radius).abs() < BORE * self.radius
            && (normal.dot(self.axis) - self.taper).abs() < BORE
    }
}

pub(super) fn decompose(mesh: &Mesh) -> Shape {
    let triangles: Vec<_> = mesh.all_corners().collect();
    let shallow = SHALLOW * size_of_all(&triangles);
    let mut pieces = vec![Piece::new(triangles, Cell::around(mesh, shallow), shallow, None)];
    while pieces.len() < MOST_PIECES {
        let depth = |&at: &usize| pieces[at].dents.first().map_or(0.0, |dent| dent.0);
        let worst = (0..pieces.len()).max_by(|a, b| depth(a).total_cmp(&depth(b)));
        let Some(worst) = worst.filter(|at| depth(at) > 0.0) else { break };
        let (piece, noise) = (&pieces[worst], 1e-3 * shallow);
        let (plane, bore) = match piece.along_bore() {
            Some((plane, bore)) => (Some(plane), Some(bore)),
            None => (piece.best_cut(noise), piece.bore),
        };
        let parted = plane.map(|plane| (cut(piece.triangles.iter(), plane, noise), plane));
        match parted.filter(|(halves, _)| halves.iter().all(|half| !half.is_empty())) {
            Some((halves, plane)) => {
                let cells = piece.cell.cut(|corner| height_over(plane, corner, noise));
                let halves = halves.into_iter().zip(cells);
                pieces.swap_remove(worst);
                pieces.extend(halves.map(|(half, cell)| Piece::new(half, cell, shallow, bore)));
            }
            None => pieces[worst].dents.clear(),
        }
    }
    if let [whole] = &pieces[..] {
        return envelope(&whole.triangles);
    }
    let part = |piece: &Piece| {
        let points = [piece.triangles.as_flattened(), &piece.cell.corners_inside(mesh)].concat();
        Part::new(cover(&points, CORNERS_OF_A_PIECE, shallow))
    };
    Shape(ShapeKind::Compound(Arc::new(Compound::new(pieces.iter().map(part).collect()))))
}

/// One hull around all the triangles.
pub(super) fn envelope(triangles: &[Triangle]) -> Shape {
    cover(triangles.as_flattened(), CORNERS_OF_THE_WHOLE, SHALLOW * size_of_all(triangles))
}

fn size_of_all(triangles: &[Triangle]) -> f32 {
    size_of_points(triangles.as_flattened())
}

fn size_of_points(points: &[Vec3]) -> f32 {
    let bounds = Bounds::of(points.iter().copied());
    bounds.low.distance(bounds.high)
}

/// The hull of the points, swollen to `thickness` if it is much thinner.
fn cover(points: &[Vec3], corners: usize, thickness: f32) -> Shape {
    let swollen = || {
        let steps = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
        let moved = |step: Vec3| points.iter().map(move |&point| point + step * (0.5 * thickness));
        Hull::new(&steps.flat_map(moved).collect::<Vec<_>>(), corners)
    };
    let hull = Hull::new(points, corners).filter(|hull| hull.width > 0.2 * thickness);
    match hull.or_else(swollen) {
        Some(hull) => Shape(ShapeKind::Hull(Arc::new(hull))),
        // So far from the origin that rounding swallows the thickness.
        None => {
            let ball = Part::new(Shape::sphere(size_of_points(points))).at(points[0]);
            Shape(ShapeKind::Compound(Arc::new(Compound::new(vec![ball]))))
        }
    }
}

fn sample(triangles: &[Triangle]) -> impl Iterator<Item = &Triangle> {
    // An odd stride takes both halves of the quads that most meshes are made of.
    triangles.iter().step_by((triangles.len() / SAMPLE) | 1)
}

fn plane_of(&[a, b, c]: &Triangle) -> Plane {
    ((b - a).cross(c - a).normalize_or_zero(), (a + b + c) / 3.0)
}

/// How far a face is below a hull, along its own normal.
fn depth_under(hull: &Hull, (normal, centre): Plane) -> f32 {
    let ahead = hull.facets.iter().filter(|face| face.normal.dot(normal.into()) > 0.1);
    let distances = ahead
        .map(|face| (face.level - face.normal.dot(centre.into())) / face.normal.dot(normal.into()));
    distances.reduce(f32::min).map_or(0.0, |depth| depth.max(0.0))
}

impl Piece {
    fn new(triangles: Vec<Triangle>, cell: Cell, shallow: f32, bore: Option<Bore>) -> Self {
        let mut dents = Vec::new();
        if let Some(hull) = Hull::new(triangles.as_flattened(), CORNERS_OF_THE_WHOLE) {
            let dent = |face: Plane| (depth_under(&hull, face), face);
            let counts = |&(depth, face): &(f32, Plane)| {
                depth > shallow || bore.is_some_and(|it| it.has(face) && depth > BORE * it.radius)
            };
            dents.extend(sample(&triangles).map(plane_of).map(dent).filter(counts));
        }
        dents.sort_by(|a, b| b.0.total_cmp(&a.0));
        Self { triangles, cell, dents, bore }
    }

    fn deep_dents(&self) -> impl Iterator<Item = Plane> + Clone {
        self.dents.iter().take_while(|dent| dent.0 > 0.5 * self.dents[0].0).map(|dent| dent.1)
    }

    /// If the deep dents are all the wall of one bore, the plane along its axis that halves them.
    fn along_bore(&self) -> Option<(Plane, Bore)> {
        let walls = self.deep_dents();
        let most_unlike = |first: Vec3, second: Vec3| {
            let likeness = |wall: &Plane| wall.0.dot(first).max(wall.0.dot(second));
            walls.clone().min_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        };
        let (start, origin) = self.dents[0].1;
        let first = most_unlike(start, start)?;
        let last = most_unlike(first.0, first.0)?;
        let across = first.0 - last.0;
        let fitted = || {
            let between = most_unlike(first.0, last.0)?;
            let aside = first.0 - between.0;
            let axis = across.cross(aside).try_normalize()?;
            // The axis is equally far from the planes of the three.
            let level = |(normal, point): Plane| normal.dot(point - origin);
            let levels = Vec3::new(level(first) - level(last), level(first) - level(between), 0.0);
            let centre = Mat3::from_cols(across, aside, axis).transpose().inverse() * levels;
            let (radius, taper) = (first.0.dot(centre) - level(first), first.0.dot(axis));
            // A hole with few sides comes apart best at its corners.
            let is_next = |wall: Plane| (CREASE_COSINE..0.9999).contains(&wall.0.dot(start));
            let bore = Bore { centre: origin + centre, axis, radius, taper };
            walls.clone().any(is_next).then_some(bore)
        };
        let fits = |bore: &Bore| walls.clone().all(|wall| bore.has(wall));
        let bore = self.bore.filter(fits).or_else(|| fitted().filter(fits))?;
        let normal =
            if first.0.dot(last.0) < 0.0 { across } else { bore.axis.cross(first.0 + last.0) };
        Some(((normal.try_normalize()?, bore.centre), bore))
    }

    fn best_cut(&self, noise: f32) -> Option<Plane> {
        let mut planes: Vec<Plane> = Vec::new();
        for &(_, (normal, centre)) in &self.dents {
            let is_like = |&(other, point): &Plane| {
                other.dot(normal) > 0.9 && (point - centre).dot(normal).abs() < 1e3 * noise
            };
            if planes.len() < FACE_TRIALS && !planes.iter().any(is_like) {
                planes.push((normal, centre));
            }
        }
        let middle = Bounds::of(self.triangles.as_flattened().iter().copied()).centre();
        for point in [middle, self.dents[0].1.1] {
            planes.extend(Vec3::AXES.map(|axis| (axis, point)));
        }
        planes.extend(self.bisector());
        let (volume, mut plane) = self.cheapest(&planes, noise)?;
        let whole = || volume_around(&sample(&self.triangles).copied().collect::<Vec<_>>());
        if self.dents[0].0 > HOLE * size_of_all(&self.triangles) && volume > NO_SAVING * whole() {
            plane = self.cheapest(self.bisector().as_slice(), noise).map_or(plane, |it| it.1);
        }
        Some(plane)
    }

    /// The plane midway between the deep dents that are farthest apart. It halves a ring or an arc
    /// however that is turned.
    fn bisector(&self) -> Option<Plane> {
        let (_, start) = self.dents[0].1;
        let farthest = |from: Vec3| {
            let deep = self.deep_dents().map(|dent| dent.1);
            deep.max_by(|a, b| a.distance(from).total_cmp(&b.distance(from)))
        };
        let first = farthest(start)?;
        let second = farthest(first)?;
        Some(((second - first).try_normalize()?, first.midpoint(second)))
    }

    /// The plane whose halves have the least volume, and that volume. An earlier one wins a near tie.
    fn cheapest(&self, planes: &[Plane], noise: f32) -> Option<(f64, Plane)> {
        let mut best: Option<(f64, Plane)> = None;
        for &plane in planes {
            let halves = cut(sample(&self.triangles), plane, noise);
            if halves.iter().all(|half| !half.is_empty()) {
                let sum = volume_around(&halves[0]) + volume_around(&halves[1]);
                if best.is_none_or(|(least, _)| sum < 0.999 * least) {
                    best = Some((sum, plane));
                }
            }
        }
        best
    }
}

fn volume_around(triangles: &[Triangle]) -> f64 {
    let points = triangles.as_flattened();
    let corners = |triangle: [u32; 3]| triangle.map(|at| points[at as usize]);
    wrap(points, CORNERS_OF_A_TRIAL).map_or(0.0, |hull| {
        MassProperties::enclosed(hull.triangles.into_iter().map(corners)).volume
    })
}

/// How far a corner is before the plane, or 0 if that is within the noise.
fn height_over((normal, point): Plane, corner: Vec3, noise: f32) -> f32 {
    let height = normal.dot(corner - point);
    if height.abs() < noise { 0.0 } else { height }
}

/// What lies behind the plane, and before it. A triangle in the plane goes with what it covers.
fn cut<'a>(
    triangles: impl Iterator<Item = &'a Triangle>,
    (normal, point): Plane,
    noise: f32,
) -> [Vec<Triangle>; 2] {
    let (mut halves, mut outline) = ([Vec::new(), Vec::new()], Vec::new());
    for triangle in triangles {
        let heights = triangle.map(|corner| height_over((normal, point), corner, noise));
        if heights == [0.0; 3] {
            halves[usize::from(plane_of(triangle).0.dot(normal) < 0.0)].push(*triangle);
            continue;
        }
        for (half, sign) in halves.iter_mut().zip([-1.0, 1.0]) {
            outline.clear();
            for (from, to) in [(0, 1), (1, 2), (2, 0)] {
                outline.extend((heights[from] * sign >= 0.0).then_some(triangle[from]));
                if heights[from] * heights[to] < 0.0 {
                    let share = heights[from] / (heights[from] - heights[to]);
                    outline.push(triangle[from].lerp(triangle[to], share));
                }
            }
            half.extend((2..outline.len()).map(|at| [outline[0], outline[at - 1], outline[at]]));
        }
    }
    halves
}
