//! A convex solid: all points within a radius of a point, a segment, a triangle or a polytope, or a
//! half-space.

use std::collections::BTreeMap;

use glam::{DMat3, DVec3};

use crate::exact::state::Pose;

#[derive(Clone, Debug, Default)]
pub struct Solid {
    pub corners: Vec<DVec3>,
    pub edges: Vec<Edge>,
    pub faces: Vec<Face>,
    /// The sides of each face in turn.
    sides: Vec<Side>,
    pub radius: f64,
    /// A ball that holds the corners. That of a half-space is endless.
    pub middle: DVec3,
    pub reach: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub ends: [usize; 2],
    pub direction: DVec3,
    pub length: f64,
    /// The directions in which its two faces leave it. A segment's are zero.
    pub wings: [DVec3; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct Face {
    pub normal: DVec3,
    pub level: f64,
    sides: [usize; 2],
}

/// An edge as the rim of one face.
#[derive(Clone, Copy, Debug)]
pub struct Side {
    pub edge: usize,
    /// In the face's plane, and away from the face.
    pub outward: DVec3,
    pub level: f64,
}

impl Solid {
    fn around(corners: Vec<DVec3>, radius: f64) -> Self {
        let middle = corners.iter().sum::<DVec3>() / corners.len() as f64;
        let reach = corners.iter().map(|corner| corner.distance(middle)).fold(0.0, f64::max);
        Self { corners, radius, middle, reach, ..Self::default() }
    }

    /// Along y. With no height it is a ball.
    pub fn capsule(radius: f64, half_height: f64) -> Self {
        if half_height == 0.0 {
            return Self::around(vec![DVec3::ZERO], radius);
        }
        let (length, wings) = (2.0 * half_height, [DVec3::ZERO; 2]);
        let edges = vec![Edge { ends: [0, 1], direction: DVec3::Y, length, wings }];
        Self {
            edges,
            ..Self::around(vec![DVec3::Y * -half_height, DVec3::Y * half_height], radius)
        }
    }

    pub fn half_space(normal: DVec3) -> Self {
        let faces = vec![Face { normal, level: 0.0, sides: [0, 0] }];
        Self { faces, reach: f64::INFINITY, ..Self::default() }
    }

    pub fn cuboid(half: DVec3) -> Self {
        let sign = |bit: usize| if bit == 0 { -1.0 } else { 1.0 };
        let corner = |at: usize| half * DVec3::new(sign(at & 1), sign(at & 2), sign(at & 4));
        let outlines =
            [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        Self::polytope((0..8).map(corner).collect(), &outlines.map(Vec::from))
    }

    /// Both sides are faces.
    pub fn triangle(corners: [DVec3; 3]) -> Self {
        Self::polytope(corners.into(), &[vec![0, 1, 2], vec![2, 1, 0]])
    }

    /// The outlines go anticlockwise, seen from outside.
    pub fn polytope(corners: Vec<DVec3>, outlines: &[Vec<usize>]) -> Self {
        let (mut solid, mut known) = (Self::around(corners, 0.0), BTreeMap::new());
        for outline in outlines {
            let corner = |place: usize| solid.corners[outline[place % outline.len()]];
            let wedge = |at| (corner(at) - corner(0)).cross(corner(at + 1) - corner(0));
            let normal = (1..outline.len()).map(wedge).sum::<DVec3>().normalize();
            let sides = [solid.sides.len(), solid.sides.len() + outline.len()];
            solid.faces.push(Face { normal, level: normal.dot(corner(0)), sides });
            for place in 0..outline.len() {
                let ends = [outline[place], outline[(place + 1) % outline.len()]];
                let (direction, length) =
                    (corner(place + 1) - corner(place)).normalize_and_length();
                let outward = direction.cross(normal);
                let edge = *known
                    .entry([ends[0].min(ends[1]), ends[0].max(ends[1])])
                    .or_insert_with(|| {
                        solid.edges.push(Edge { ends, direction, length, wings: [-outward; 2] });
                        solid.edges.len() - 1
                    });
                solid.edges[edge].wings[1] = -outward;
                solid.sides.push(Side { edge, outward, level: outward.dot(corner(place)) });
            }
        }
        solid
    }

    pub fn sides(&self, face: usize) -> &[Side] {
        let [first, end] = self.faces[face].sides;
        &self.sides[first..end]
    }

    /// How far a point lies beside a face, which is negative if it lies over it.
    pub fn overhang(&self, face: usize, point: DVec3) -> f64 {
        let excesses = self.sides(face).iter().map(|side| side.outward.dot(point) - side.level);
        excesses.fold(f64::NEG_INFINITY, f64::max)
    }

    /// The least of the corners' heights along `direction`.
    pub fn lowest(&self, direction: DVec3) -> f64 {
        let heights = self.corners.iter().map(|corner| corner.dot(direction));
        heights.reduce(f64::min).unwrap_or(f64::NEG_INFINITY)
    }

    pub fn start(&self, edge: usize) -> DVec3 {
        self.corners[self.edges[edge].ends[0]]
    }

    pub fn size(&self) -> f64 {
        self.reach + self.radius
    }

    /// Becomes `source` in this pose, in the memory that it has.
    pub fn place(&mut self, source: &Self, pose: &Pose) {
        fn refill<T: Copy>(list: &mut Vec<T>, source: &[T], change: impl Fn(T) -> T) {
            list.clear();
            list.extend(source.iter().copied().map(change));
        }
        let (axes, shift) = (DMat3::from_quat(pose.rotation), pose.position);
        refill(&mut self.corners, &source.corners, |corner| axes * corner + shift);
        refill(&mut self.edges, &source.edges, |edge| Edge {
            direction: axes * edge.direction,
            wings: edge.wings.map(|wing| axes * wing),
            ..edge
        });
        refill(&mut self.faces, &source.faces, |face| {
            let normal = axes * face.normal;
            Face { normal, level: face.level + normal.dot(shift), ..face }
        });
        refill(&mut self.sides, &source.sides, |side| {
            let outward = axes * side.outward;
            Side { outward, level: side.level + outward.dot(shift), ..side }
        });
        (self.radius, self.reach) = (source.radius, source.reach);
        self.middle = axes * source.middle + shift;
    }

    pub fn placed(&self, pose: &Pose) -> Self {
        let mut placed = Self::default();
        placed.place(self, pose);
        placed
    }
}
