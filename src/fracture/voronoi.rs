//! Cuts a shape into the Voronoi cells of random points.

use glam::DVec3;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::polytope::{Plane, Polytope, are_near};
use crate::geometry::{Part, Shape};

/// The times that each point moves to the middle of its cell (Lloyd 1982). That leaves no slivers,
/// for which every step would be divided, while the pattern still looks random.
const RELAXATIONS: u32 = 2;
/// Cells that share less than this much of the smaller one's volume only touch.
const TOUCHING: f64 = 1e-4;

/// Convex pieces that do not overlap. Each convex part of the shape is cut by itself, into its share
/// of the `count` and at least one.
pub(super) fn cut(shape: &Shape, count: usize, seed: u64) -> Vec<Part> {
    let solids = Polytope::all_of(&Part::new(shape.clone()));
    let volumes: Vec<_> = solids.iter().map(|solid| solid.measure().0).collect();
    let mut shares = vec![1; solids.len()];
    for _ in solids.len()..count {
        let size = |at: &usize| volumes[*at] / (shares[*at] as f64 + 0.5);
        let largest = (0..solids.len()).max_by(|a, b| size(a).total_cmp(&size(b)));
        largest.into_iter().for_each(|at| shares[at] += 1);
    }
    let mut drawn = 0u64;
    let mut draw = || {
        drawn += 1;
        (xxh3_64_with_seed(&drawn.to_le_bytes(), seed) >> 11) as f64 / (1u64 << 53) as f64
    };
    let mut all = Vec::new();
    for (solid, share) in solids.iter().zip(shares) {
        let mut cells = cells_of(solid, &scatter(solid, share, &mut draw));
        for _ in 0..RELAXATIONS {
            let middles: Vec<_> = cells.iter().map(|cell| cell.measure().1).collect();
            cells = cells_of(solid, &middles);
        }
        for mut cell in cells {
            let earlier = all.partition_point(|&(of, _, _)| !std::ptr::eq(of, solid));
            for (_, bounds, other) in &mut all[..earlier] {
                if are_near(*bounds, cell.bounds(), 0.0) {
                    part_overlapping(other, &mut cell);
                }
            }
            all.push((solid, cell.bounds(), cell));
        }
    }
    all.iter().filter_map(|(_, _, cell)| cell.to_part()).collect()
}

/// Points that are uniform in the solid.
fn scatter(solid: &Polytope, count: usize, draw: &mut impl FnMut() -> f64) -> Vec<DVec3> {
    let mut total = 0.0;
    let running = solid.tetrahedra().map(|(volume, corners)| {
        total += volume.max(0.0);
        (total, corners)
    });
    let running: Vec<_> = running.collect();
    let point = |_| {
        let volume = draw() * total;
        let chosen = running.partition_point(|it| it.0 <= volume).min(running.len() - 1);
        let ([a, b, c, d], mut marks) = (running[chosen].1, [draw(), draw(), draw()]);
        marks.sort_by(f64::total_cmp);
        a * marks[0] + b * (marks[1] - marks[0]) + c * (marks[2] - marks[1]) + d * (1.0 - marks[2])
    };
    (0..count).map(point).collect()
}

/// For each site, the part of the solid that is nearer to it than to any other.
fn cells_of(solid: &Polytope, sites: &[DVec3]) -> Vec<Polytope> {
    let mut others: Vec<(f64, DVec3)> = Vec::new();
    let cell_of = |&site: &DVec3| {
        others.clear();
        others.extend(sites.iter().map(|&other| (other.distance_squared(site), other)));
        others.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut cell, mut reach) = (solid.clone(), f64::INFINITY);
        for &(square, other) in others.iter().filter(|other| other.0 > 0.0) {
            // A site cuts nothing if it is over twice as far as the farthest corner.
            if square > 4.0 * reach {
                break;
            }
            let normal = (other - site) / square.sqrt();
            cell.cut(Plane { normal, level: normal.dot(site.midpoint(other)) });
            reach = cell.corners().map(|corner| corner.distance_squared(site)).fold(0.0, f64::max);
        }
        cell
    };
    sites.iter().map(cell_of).filter(|cell| !cell.faces.is_empty()).collect()
}

/// The parts of a compound may overlap, and their pieces would then push each other out when they
/// break. So one is cut back to the face of the other that it passes least.
fn part_overlapping(a: &mut Polytope, b: &mut Polytope) {
    let mut shared = a.clone();
    b.faces.iter().for_each(|face| shared.cut(face.plane));
    if shared.measure().0 <= TOUCHING * a.measure().0.min(b.measure().0) {
        return;
    }
    let shallowest = |own: &Polytope, other: &Polytope| {
        let depth = |plane: Plane| other.corners().map(|it| -plane.height(it)).fold(0.0, f64::max);
        let faces = own.faces.iter().map(|face| (depth(face.plane), face.plane));
        faces.min_by(|a, b| a.0.total_cmp(&b.0))
    };
    match (shallowest(a, b), shallowest(b, a)) {
        (Some(of_a), Some(of_b)) if of_a.0 <= of_b.0 => b.cut(of_a.1.flipped()),
        (_, Some(of_b)) => a.cut(of_b.1.flipped()),
        _ => {}
    }
}
