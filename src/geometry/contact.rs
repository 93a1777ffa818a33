//! What contact generation finds.

use glam::{Mat3A, Vec3A, Vec4};

/// A place where two shapes touch, or may come to. It is one vector, so that a manifold is small
/// enough to be copied in registers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ContactPoint(Vec4);

impl ContactPoint {
    #[inline]
    pub(super) fn new(position: Vec3A, separation: f32) -> Self {
        Self(position.extend(separation))
    }

    /// On B's surface, relative to B's origin, in world axes. A capsule counts as the balls along
    /// its segment: at its raised end, the point is the one that will touch once it lies flat.
    #[inline]
    pub fn position(&self) -> Vec3A {
        Vec3A::from_vec4(self.0)
    }

    /// The gap along the normal, negative in overlap.
    #[inline]
    pub fn separation(&self) -> f32 {
        self.0.w
    }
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
    #[inline]
    pub(super) fn single(normal: Vec3A, point: ContactPoint) -> Self {
        let unused = ContactPoint::default();
        Self { normal, count: 1, points: [point, unused, unused, unused] }
    }

    #[inline]
    pub(crate) fn least_separation(&self) -> f32 {
        self.points[..self.count]
            .iter()
            .fold(f32::MAX, |least, point| least.min(point.separation()))
    }

    /// Changes the unused points too, which is quicker than counting.
    #[inline(always)]
    fn mapped(&self, normal: Vec3A, change: impl Fn(&ContactPoint) -> ContactPoint) -> Self {
        let [a, b, c, d] = &self.points;
        Self { normal, count: self.count, points: [change(a), change(b), change(c), change(d)] }
    }

    /// Takes a manifold from A's axes to the world's.
    #[inline]
    pub(super) fn turned(&self, axes: &Mat3A) -> Self {
        self.mapped(*axes * self.normal, |point| {
            ContactPoint::new(*axes * point.position(), point.separation())
        })
    }

    /// Takes a manifold between two cores to one between the surfaces around them.
    #[inline]
    pub(super) fn rounded(&self, radius_a: f32, radius_b: f32) -> Self {
        self.mapped(self.normal, |point| {
            ContactPoint::new(
                point.position() - self.normal * radius_b,
                point.separation() - (radius_a + radius_b),
            )
        })
    }

    /// This contact with A and B exchanged. `offset` is the one from before the exchange.
    #[inline]
    pub(super) fn swapped(&self, offset: Vec3A) -> Self {
        self.mapped(-self.normal, |point| {
            ContactPoint::new(
                offset + (point.position() - self.normal * point.separation()),
                point.separation(),
            )
        })
    }
}
