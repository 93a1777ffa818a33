//! The simplex of Gilbert, Johnson and Keerthi (1988).
//!
//! It is kept in double precision, since a gap of a thousandth of a small body is measured against
//! the corners of a vast one.

use glam::{DVec3, Vec3A};

/// A point of B minus a point of A.
#[derive(Clone, Copy, Default)]
pub(super) struct Vertex {
    pub difference: DVec3,
    pub on_b: Vec3A,
}

pub(super) struct Simplex {
    vertices: [Vertex; 4],
    weights: [f64; 3],
    count: usize,
}

/// The nearest point of a triangle, and the weights of its corners there.
type Nearest = (DVec3, [f64; 3]);

impl Simplex {
    #[inline]
    pub fn new(first: Vertex) -> Self {
        Self { vertices: [first; 4], weights: [1.0, 0.0, 0.0], count: 1 }
    }

    /// Adds a vertex after a call of [`Self::nearest`] has made room, unless it is there already.
    #[inline]
    pub fn push(&mut self, vertex: Vertex) -> bool {
        if self.vertices[..self.count].iter().any(|old| old.difference == vertex.difference) {
            return false;
        }
        self.vertices[self.count] = vertex;
        self.count += 1;
        true
    }

    /// The point of B that goes with the last nearest point.
    #[inline]
    pub fn on_b(&self) -> Vec3A {
        let weighted = self.vertices[..self.count].iter().zip(self.weights);
        weighted.map(|(vertex, weight)| vertex.on_b * weight as f32).sum()
    }

    /// The point nearest to the origin once the simplex is moved by `shift`, or `None` if it then
    /// holds the origin. Vertices that play no part in that point are dropped.
    #[inline]
    pub fn nearest(&mut self, shift: DVec3) -> Option<DVec3> {
        let at = |index: usize| self.vertices[index].difference + shift;
        let (members, (point, weights)) = match self.count {
            1 => ([0; 3], (at(0), [1.0, 0.0, 0.0])),
            2 => {
                let (point, share) = on_segment(at(0), at(1));
                ([0, 1, 0], (point, [1.0 - share, share, 0.0]))
            }
            3 => ([0, 1, 2], on_triangle(at(0), at(1), at(2))),
            _ => match on_tetrahedron([at(0), at(1), at(2), at(3)]) {
                Some(found) => found,
                None => {
                    self.count = 3;
                    return None;
                }
            },
        };
        // Members ascend, so none is overwritten before it is read.
        self.count = 0;
        for (member, weight) in members.into_iter().zip(weights) {
            if weight > 0.0 {
                self.vertices[self.count] = self.vertices[member];
                self.weights[self.count] = weight;
                self.count += 1;
            }
        }
        Some(point)
    }
}

#[inline]
fn on_segment(a: DVec3, b: DVec3) -> (DVec3, f64) {
    let along = b - a;
    let share = (-a.dot(along) / along.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    (a + along * share, share)
}

#[inline]
fn on_triangle(a: DVec3, b: DVec3, c: DVec3) -> Nearest {
    let (first, second) = (b - a, c - a);
    let normal = first.cross(second);
    let area = normal.length_squared();
    let turned = normal.cross(a);
    let (of_b, of_c) = (-turned.dot(second), turned.dot(first));
    let of_a = area - of_b - of_c;
    if of_a > 0.0 && of_b > 0.0 && of_c > 0.0 {
        let scale = area.recip();
        return (normal * (normal.dot(a) * scale), [of_a * scale, of_b * scale, of_c * scale]);
    }
    let mut best = (a, [1.0, 0.0, 0.0]);
    for (weight, [from, to], ends) in
        [(of_c, [0, 1], [a, b]), (of_b, [0, 2], [a, c]), (of_a, [1, 2], [b, c])]
    {
        if weight <= 0.0 {
            let (point, share) = on_segment(ends[0], ends[1]);
            if point.length_squared() < best.0.length_squared() {
                best = (point, [0.0; 3]);
                (best.1[from], best.1[to]) = (1.0 - share, share);
            }
        }
    }
    best
}

/// The last corner is the newest, and the origin is on its side of the other three.
fn on_tetrahedron(corners: [DVec3; 4]) -> Option<([usize; 3], Nearest)> {
    let (top, mut best) = (corners[3], None::<([usize; 3], Nearest)>);
    for [first, second, other] in [[0, 1, 2], [0, 2, 1], [1, 2, 0]] {
        let normal = (corners[first] - top).cross(corners[second] - top);
        if normal.dot(top) * normal.dot(corners[other] - top) >= 0.0 {
            let found = on_triangle(corners[first], corners[second], top);
            if best.is_none_or(|(_, (point, _))| found.0.length_squared() < point.length_squared())
            {
                best = Some(([first, second, 3], found));
            }
        }
    }
    best
}
