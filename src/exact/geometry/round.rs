//! A ball or a capsule against any solid, by the nearest points of their cores.

use glam::DVec3;

use super::{Feature, Found, Separation, Solid, crossing, sharp};
use crate::exact::tolerances::{OVERHANG, TOUCH};

/// Where a segment is this near to parallel with an edge, its ends are as near as its crossing.
const LEAST_SINE: f64 = 1e-6;

/// A feature, and the nearest points on the other solid's core and on the round one's.
#[derive(Clone, Copy)]
struct Nearest {
    found: Found,
    points: [DVec3; 2],
}

impl Nearest {
    fn distance(&self) -> f64 {
        self.points[0].distance(self.points[1])
    }
}

pub fn look(pair: [&Solid; 2], margin: f64, found: &mut Vec<Found>) -> Separation {
    let radii = pair[0].radius + pair[1].radius;
    let mut cores = Separation { gap: f64::NEG_INFINITY, normal: DVec3::X };
    if pair.iter().any(|solid| !solid.faces.is_empty()) {
        sharp::axes(pair, |axis, _| {
            cores = if axis.gap > cores.gap { axis } else { cores };
            cores.gap - radii > margin
        });
        // They are far apart, or so deep that even the cores overlap.
        if cores.gap - radii > margin || cores.gap < -TOUCH {
            return Separation { gap: cores.gap - radii, ..cores };
        }
    }
    let round = usize::from(pair[1].radius > 0.0);
    let (host, guest) = (pair[1 - round], pair[round]);
    let ends = (0..guest.corners.len()).map(|corner| nearest_to(host, guest, corner));
    let mut all: Vec<_> = ends.collect();
    if !guest.edges.is_empty() {
        along_segment(host, guest, &mut all);
    }
    let mut least = all[0];
    for (place, near) in all.iter().enumerate() {
        least = if near.distance() < least.distance() { *near } else { least };
        let is_like = |other: &Nearest| {
            (0..2).all(|side| other.points[side].distance(near.points[side]) <= 10.0 * OVERHANG)
        };
        if near.distance() - radii <= margin && !all[..place].iter().any(is_like) {
            found.push(Found { first: near.found.first ^ (1 - round), ..near.found });
        }
    }
    let normal = (least.points[round] - least.points[1 - round]).normalize_or(cores.normal);
    Separation { gap: least.distance() - radii, normal }
}

/// The feature of `host` that is nearest to one end of `guest`.
fn nearest_to(host: &Solid, guest: &Solid, corner: usize) -> Nearest {
    let point = guest.corners[corner];
    let near =
        |feature, on_host| Nearest { found: Found { feature, first: 0 }, points: [on_host, point] };
    for (face, plane) in host.faces.iter().enumerate() {
        let height = plane.normal.dot(point) - plane.level;
        if height >= -TOUCH && host.overhang(face, point) <= 0.0 {
            return near(
                Feature::Face { face, corner, along: None },
                point - plane.normal * height,
            );
        }
    }
    let on_edge = |edge| Some(near(Feature::Line { edge, corner }, foot(host, edge, point)?));
    let on_corner = |(mine, &at): (usize, &DVec3)| near(Feature::Corners([mine, corner]), at);
    let all = (0..host.edges.len())
        .filter_map(on_edge)
        .chain(host.corners.iter().enumerate().map(on_corner));
    all.min_by(|a, b| a.distance().total_cmp(&b.distance()))
        .expect("a solid without corners is a half-space, which is under the point")
}

/// Adds the edges that the segment of `guest` crosses, and the corners that it passes.
fn along_segment(host: &Solid, guest: &Solid, all: &mut Vec<Nearest>) {
    let (start, segment) = (guest.start(0), &guest.edges[0]);
    for (edge, line) in host.edges.iter().enumerate() {
        let Some([mine, theirs]) = crossing([host, guest], [edge, 0], LEAST_SINE) else { continue };
        if (0.0..=line.length).contains(&mine) && (0.0..=segment.length).contains(&theirs) {
            let points =
                [host.start(edge) + line.direction * mine, start + segment.direction * theirs];
            let sign = line.direction.cross(segment.direction).dot(points[1] - points[0]).signum();
            let found = Found { feature: Feature::Edges { edges: [edge, 0], sign }, first: 0 };
            all.push(Nearest { found, points });
        }
    }
    for (corner, &point) in host.corners.iter().enumerate() {
        let found = Found { feature: Feature::Line { edge: 0, corner }, first: 1 };
        all.extend(foot(guest, 0, point).map(|foot| Nearest { found, points: [point, foot] }));
    }
}

/// The nearest point to `point` on an edge, unless that is an end.
fn foot(solid: &Solid, edge: usize, point: DVec3) -> Option<DVec3> {
    let (start, line) = (solid.start(edge), &solid.edges[edge]);
    let along = line.direction.dot(point - start);
    (0.0..=line.length).contains(&along).then(|| start + line.direction * along)
}
