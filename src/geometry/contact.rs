//! What contact generation finds.

use glam::{Mat3A, Vec3A};

/// A place where two shapes touch, or may come to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ContactPoint {
    /// On B's surface, relative to B's origin, in world axes. A capsule counts as the balls along
    /// its segment: at its raised end, the point is the one that will touch once it lies flat.
    pub position: Vec3A,
    /// The gap along the normal, negative in overlap.
    pub separation: f32,
}

/// The points at which two shapes meet along one normal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Manifold {
    /// A unit vector from A to B.
    pub normal: Vec3A,
    /// How many of `points` are in use, from 1 to 4.
    pub count: usize,
    /// The deepest point is among these. Others may be farther than the margin, so that the
    /// manifold stays good while the shapes settle on each other.
    pub points: [ContactPoint; 4],
}

/// How close two shapes are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Proximity {
    /// Farther than the margin.
    Apart {
        /// A lower bound on the distance, itself above the margin.
        clearance: f32,
        /// A direction from A to B along which they are that far apart, or zero.
        normal: Vec3A,
    },
    /// Within the margin, give or take a tolerance on the far side.
    Near(Manifold),
}

impl Proximity {
    pub(super) fn apart(clearance: f32) -> Self {
        Self::Apart { clearance, normal: Vec3A::ZERO }
    }
}

impl Manifold {
    pub(super) fn single(normal: Vec3A, point: ContactPoint) -> Self {
        let unused = ContactPoint::default();
        Self { normal, count: 1, points: [point, unused, unused, unused] }
    }

    pub(crate) fn least_separation(&self) -> f32 {
        self.points[..self.count].iter().fold(f32::MAX, |least, point| least.min(point.separation))
    }

    /// Takes a manifold from A's axes to the world's.
    pub(super) fn turned(mut self, axes: &Mat3A) -> Self {
        self.normal = *axes * self.normal;
        for point in &mut self.points[..self.count] {
            point.position = *axes * point.position;
        }
        self
    }

    /// Takes a manifold between two cores to one between the surfaces around them.
    pub(super) fn rounded(mut self, radius_a: f32, radius_b: f32) -> Self {
        for point in &mut self.points[..self.count] {
            point.position -= self.normal * radius_b;
            point.separation -= radius_a + radius_b;
        }
        self
    }

    /// This contact with A and B exchanged. `offset` is the one from before the exchange.
    pub(super) fn swapped(mut self, offset: Vec3A) -> Self {
        for point in &mut self.points[..self.count] {
            point.position = offset + (point.position - self.normal * point.separation);
        }
        self.normal = -self.normal;
        self
    }
}
