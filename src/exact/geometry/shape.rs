//! A body's shape: convex parts in a tree of balls, and its mass properties.

use std::f64::consts::PI;

use glam::{DMat3, DVec3};

use super::solid::Solid;
use crate::exact::state::Pose;

#[derive(Debug, Default)]
pub struct Shape {
    pub parts: Vec<Solid>,
    /// In depth-first order.
    nodes: Vec<Node>,
}

#[derive(Debug)]
struct Node {
    middle: DVec3,
    size: f64,
    /// The parts beneath it. There are twice as many nodes, less one.
    first: usize,
    count: usize,
}

impl Shape {
    pub fn new(mut parts: Vec<Solid>) -> Self {
        let mut nodes = Vec::new();
        grow(&mut nodes, &mut parts, 0);
        Self { parts, nodes }
    }

    /// The middle and the size of a ball that holds it.
    pub fn ball(&self) -> Option<(DVec3, f64)> {
        self.nodes.first().map(|root| (root.middle, root.size))
    }

    /// The parts that may come within `distance` of a point.
    pub fn near(&self, point: DVec3, distance: f64) -> impl Iterator<Item = usize> {
        let mut next = 0;
        std::iter::from_fn(move || {
            loop {
                let node = self.nodes.get(next)?;
                let is_near = node.middle.distance(point) <= node.size + distance;
                next += if is_near { 1 } else { 2 * node.count - 1 };
                if is_near && node.count == 1 {
                    return Some(node.first);
                }
            }
        })
    }
}

fn grow(nodes: &mut Vec<Node>, parts: &mut [Solid], first: usize) {
    let middles = || parts.iter().map(|part| part.middle);
    let (Some(low), Some(high)) = (middles().reduce(DVec3::min), middles().reduce(DVec3::max))
    else {
        return;
    };
    let (middle, count) = (low.midpoint(high), parts.len());
    let size =
        parts.iter().map(|part| part.middle.distance(middle) + part.size()).fold(0.0, f64::max);
    nodes.push(Node { middle, size, first, count });
    if count > 1 {
        let axis = (high - low).max_position();
        parts.sort_by(|a, b| a.middle[axis].total_cmp(&b.middle[axis]));
        let (left, right) = parts.split_at_mut(count / 2);
        grow(nodes, left, first);
        grow(nodes, right, first + count / 2);
    }
}

/// The integrals of 1, x and x·xᵀ over a volume.
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub volume: f64,
    first: DVec3,
    second: DMat3,
}

impl Moments {
    pub const NONE: Self = Self { volume: 0.0, first: DVec3::ZERO, second: DMat3::ZERO };

    /// Of a solid that is symmetric about the origin, from the integrals of x², y² and z².
    fn symmetric(volume: f64, squares: DVec3) -> Self {
        Self { volume, first: DVec3::ZERO, second: DMat3::from_diagonal(squares) }
    }

    pub fn cuboid(half: DVec3) -> Self {
        let volume = 8.0 * half.element_product();
        Self::symmetric(volume, half * half * volume / 3.0)
    }

    pub fn cylinder(radius: f64, half_height: f64) -> Self {
        let (volume, across) = (2.0 * PI * radius * radius * half_height, radius * radius / 4.0);
        Self::symmetric(
            volume,
            DVec3::new(across, half_height * half_height / 3.0, across) * volume,
        )
    }

    pub fn capsule(radius: f64, half_height: f64) -> Self {
        let (volume, own) = (4.0 / 3.0 * PI * radius.powi(3), radius * radius / 5.0);
        let along = own + half_height * (half_height + 0.75 * radius);
        let caps = Self::symmetric(volume, DVec3::new(own, along, own) * volume);
        caps.plus(Self::cylinder(radius, half_height))
    }

    pub fn cone(radius: f64, half_height: f64) -> Self {
        let volume = 2.0 / 3.0 * PI * radius * radius * half_height;
        let squares = DVec3::new(radius, half_height, radius).powf(2.0) * 0.15 * volume;
        let position = DVec3::Y * (-0.5 * half_height);
        Self::symmetric(volume, squares).placed(&Pose { position, ..Pose::default() })
    }

    /// Of a polytope, as a sum of tetrahedra from the origin.
    pub fn polytope(corners: &[DVec3], outlines: &[Vec<usize>]) -> Self {
        let mut sum = Self::NONE;
        for outline in outlines {
            for pair in outline[1..].windows(2) {
                let [a, b, c] = [outline[0], pair[0], pair[1]].map(|at| corners[at]);
                let (volume, all) = (a.dot(b.cross(c)) / 6.0, a + b + c);
                let second = (outer(a, a) + outer(b, b) + outer(c, c) + outer(all, all)) / 20.0;
                sum = sum.plus(Self { volume, first: all * volume / 4.0, second: second * volume });
            }
        }
        sum
    }

    pub fn plus(self, other: Self) -> Self {
        let (first, second) = (self.first + other.first, self.second + other.second);
        Self { volume: self.volume + other.volume, first, second }
    }

    pub fn placed(self, pose: &Pose) -> Self {
        let (axes, shift) = (DMat3::from_quat(pose.rotation), pose.position);
        let (turned, first) = (axes * self.first, axes * self.first + shift * self.volume);
        let second =
            axes * self.second * axes.transpose() + outer(turned, shift) + outer(shift, first);
        Self { volume: self.volume, first, second }
    }

    pub fn centre(&self) -> DVec3 {
        self.first / self.volume
    }

    /// The inertia of a unit mass about the centre.
    pub fn inertia(&self) -> DMat3 {
        let spread = self.second / self.volume - outer(self.centre(), self.centre());
        DMat3::IDENTITY * (spread.x_axis.x + spread.y_axis.y + spread.z_axis.z) - spread
    }
}

fn outer(left: DVec3, right: DVec3) -> DMat3 {
    DMat3::from_cols(left * right.x, left * right.y, left * right.z)
}
