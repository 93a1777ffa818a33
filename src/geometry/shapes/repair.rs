//! Mends a triangle mesh as modelling tools leave it, and says what was done.

use std::collections::HashMap;

use glam::{DVec3, Vec3};

use super::mass_properties::MassProperties;
use crate::geometry::Bounds;
use crate::portable::Functions;
use crate::slots::NONE;

/// Vertices are welded on a grid with this many bits across the largest coordinate.
const WELD_BITS: i32 = 22;
/// A triangle that is lower than this share of its longest side has no normal to speak of.
const THINNEST: f64 = 1e-7;
/// Only this many of the largest surfaces are searched for one that holds another.
const MOST_CONTAINERS: usize = 64;
/// Waves across a mesh, in radians per its size, that no symmetry of a model is likely to share.
const WAVES: [[f64; 3]; 3] = [[4.1, 1.3, -2.2], [-1.7, 3.7, 2.9], [2.3, -3.1, 4.7]];

pub(super) struct Soup {
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    pub warnings: Vec<String>,
}

/// Connected triangles.
struct Surface {
    members: Vec<u32>,
    is_closed: bool,
    volume: f64,
    bounds: Bounds,
}

impl Soup {
    pub(super) fn repair(&mut self) {
        self.weld();
        self.drop_degenerate();
        self.drop_unused();
        self.orient();
    }

    fn note(&mut self, count: usize, one: &str, many: &str) {
        match count {
            0 => {}
            1 => self.warnings.push(format!("1 {one}")),
            _ => self.warnings.push(format!("{count} {many}")),
        }
    }

    fn weld(&mut self) {
        let largest = self.vertices.iter().map(|v| v.abs().max_element()).fold(1e-30, f32::max);
        let scale = 2f64.powi(WELD_BITS - largest.libm_log2().ceil() as i32);
        let mut firsts = HashMap::with_capacity(self.vertices.len());
        let first_at = |(vertex, index): (&Vec3, u32)| {
            *firsts.entry((vertex.as_dvec3() * scale).round().as_ivec3()).or_insert(index)
        };
        let welded: Vec<u32> = self.vertices.iter().zip(0..).map(first_at).collect();
        self.triangles.as_flattened_mut().iter_mut().for_each(|at| *at = welded[*at as usize]);
        let count = self.vertices.len() - firsts.len();
        self.note(count, "duplicate vertex was welded", "duplicate vertices were welded");
    }

    fn drop_degenerate(&mut self) {
        let before = self.triangles.len();
        self.triangles.retain(|triangle| {
            let [a, b, c] = triangle.map(|at| self.vertices[at as usize].as_dvec3());
            let longest = [b - a, c - b, a - c].map(|side| side.length_squared());
            (b - a).cross(c - a).length() > THINNEST * longest.into_iter().fold(0.0, f64::max)
        });
        let count = before - self.triangles.len();
        self.note(
            count,
            "triangle without area was dropped",
            "triangles without area were dropped",
        );
    }

    fn drop_unused(&mut self) {
        let mut places = vec![NONE; self.vertices.len()];
        self.triangles.as_flattened().iter().for_each(|&at| places[at as usize] = 0);
        let mut kept = Vec::new();
        for (place, &vertex) in places.iter_mut().zip(&self.vertices).filter(|(at, _)| **at == 0) {
            *place = kept.len() as u32;
            kept.push(vertex);
        }
        self.triangles.as_flattened_mut().iter_mut().for_each(|at| *at = places[*at as usize]);
        self.vertices = kept;
    }

    /// Winds each surface as most of its triangles are, then turns closed ones outward. One that
    /// lies within another follows that one, so a cavity stays a cavity.
    fn orient(&mut self) {
        let mut surfaces = self.wind_alike();
        surfaces.retain(|surface| surface.is_closed);
        surfaces.sort_by(|a, b| b.volume.abs().total_cmp(&a.volume.abs()));
        let mut turned = 0;
        for surface in &surfaces {
            let mut containers = surfaces.iter().take(MOST_CONTAINERS);
            let outermost = containers.find(|other| other.bounds.contains(&surface.bounds));
            if outermost.unwrap_or(surface).volume < 0.0 {
                surface.members.iter().for_each(|&at| self.triangles[at as usize].swap(1, 2));
                turned += 1;
            }
        }
        let (one, many) =
            ("surface was inside out, and was turned", "surfaces were inside out, and were turned");
        self.note(turned, one, many);
    }

    fn wind_alike(&mut self) -> Vec<Surface> {
        // Per side of a triangle: the triangle across it, and whether that one is wound against it.
        let mut across = vec![(NONE, false); 3 * self.triangles.len()];
        let mut is_rim = vec![false; self.triangles.len()];
        for sides in sides_by_edge(&self.triangles).chunk_by(|a, b| a.edge == b.edge) {
            if let [a, b] = sides {
                across[a.number as usize] = (b.number / 3, a.rises == b.rises);
                across[b.number as usize] = (a.number / 3, a.rises == b.rises);
            } else if sides.len() % 2 == 1 {
                sides.iter().for_each(|side| is_rim[side.number as usize / 3] = true);
            }
        }
        let (mut surfaces, mut rewound) = (Vec::new(), 0);
        let mut flips = vec![None; self.triangles.len()];
        for seed in 0..self.triangles.len() as u32 {
            if flips[seed as usize].is_some() {
                continue;
            }
            flips[seed as usize] = Some(false);
            let (mut members, mut next) = (vec![seed], 0);
            while let Some(&member) = members.get(next) {
                next += 1;
                for &(other, is_against) in &across[3 * member as usize..][..3] {
                    if other != NONE && flips[other as usize].is_none() {
                        flips[other as usize] = flips[member as usize].map(|own| own != is_against);
                        members.push(other);
                    }
                }
            }
            let against = members.iter().filter(|&&at| flips[at as usize] == Some(true)).count();
            let minority = Some(2 * against <= members.len());
            for &member in members.iter().filter(|&&at| flips[at as usize] == minority) {
                self.triangles[member as usize].swap(1, 2);
                rewound += 1;
            }
            let corners =
                |&at: &u32| self.triangles[at as usize].map(|at| self.vertices[at as usize]);
            surfaces.push(Surface {
                is_closed: !members.iter().any(|&at| is_rim[at as usize]),
                volume: MassProperties::enclosed(members.iter().map(corners)).volume,
                bounds: Bounds::of(members.iter().flat_map(corners)),
                members,
            });
        }
        let (one, many) = (
            "triangle was wound against its neighbours, and was turned",
            "triangles were wound against their neighbours, and were turned",
        );
        self.note(rewound, one, many);
        surfaces
    }

    /// Whether the triangles hold a volume: their rim, if they have one, encloses no area. So a
    /// seam along which the two sides are divided differently does not count as a hole.
    pub(super) fn is_closed(&self) -> bool {
        let at = |index: u64| self.vertices[index as u32 as usize].as_dvec3();
        let bounds = Bounds::of(self.vertices.iter().copied());
        let (origin, size) = (bounds.centre().as_dvec3(), bounds.low.distance(bounds.high));
        // The integrals of the waves along the rim vanish when every stretch of it is run both
        // ways. Those of low powers would also vanish for holes that face each other.
        let mut sums = [[DVec3::ZERO; 2]; WAVES.len()];
        for sides in sides_by_edge(&self.triangles).chunk_by(|a, b| a.edge == b.edge) {
            let excess: f64 = sides.iter().map(|side| if side.rises { 1.0 } else { -1.0 }).sum();
            if excess != 0.0 {
                let [a, b] = [sides[0].edge >> 32, sides[0].edge]
                    .map(|index| (at(index) - origin) / f64::from(size));
                for (sums, wave) in sums.iter_mut().zip(WAVES.map(DVec3::from)) {
                    let half = wave.dot(b - a) / 2.0;
                    let mean = if half == 0.0 { 1.0 } else { half.libm_sin() / half };
                    let stretch = (b - a) * (excess * mean / wave.length());
                    let (sine, cosine) = (wave.dot(a) + half).libm_sin_cos();
                    *sums = [sums[0] + stretch * sine, sums[1] + stretch * cosine];
                }
            }
        }
        sums.as_flattened().iter().all(|sum| sum.length() < 1e-6)
    }
}

struct Side {
    /// Its two vertices, the lower in the high bits.
    edge: u64,
    /// Three times its triangle, plus its place there.
    number: u32,
    /// Whether it runs from the lower vertex to the higher.
    rises: bool,
}

fn sides_by_edge(triangles: &[[u32; 3]]) -> Vec<Side> {
    let ends = triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let side = |([from, to], number): ([u32; 2], u32)| {
        let edge = u64::from(from.min(to)) << 32 | u64::from(from.max(to));
        Side { edge, number, rises: from < to }
    };
    let mut sides: Vec<_> = ends.zip(0..).map(side).collect();
    sides.sort_unstable_by_key(|side| side.edge);
    sides
}
