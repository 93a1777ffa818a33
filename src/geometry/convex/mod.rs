//! Contact between any two convex solids, from their farthest points alone.
//!
//! [`Duo::gap`] finds the direction of greatest separation, and [`Duo::manifold`] clips the faces
//! or edges that meet along it. As everywhere, the work is in A's axes and around B's origin.

mod feature;
mod gap;
mod manifold;
mod simplex;
mod solid;

use glam::{Mat3A, Vec3A};

pub(super) use feature::{CROWDED, MOST_CORNERS};
pub(super) use gap::{Gap, MOST_ITERATIONS, MOST_LIFTS};
pub(super) use solid::{Core, Solid, triangle_normal};

use super::tolerance::Tolerance;
use crate::portable::Quat;

/// Two placed solids. B is never a triangle or a plane.
pub(super) struct Duo<'a> {
    pub a: Solid<'a>,
    pub b: Solid<'a>,
    /// B's origin in A's frame.
    pub offset: Vec3A,
    axes_b: Mat3A,
    inverse_axes_b: Mat3A,
    pub tolerance: Tolerance,
}

impl<'a> Duo<'a> {
    #[inline]
    pub fn new(a: Solid<'a>, b: Solid<'a>, offset: Vec3A, rotation_b: Quat) -> Self {
        let axes_b = Mat3A::from_quat(*rotation_b);
        let tolerance = Tolerance::of(a.width.min(b.width));
        Self { a, b, offset, axes_b, inverse_axes_b: axes_b.transpose(), tolerance }
    }

    /// The point of B's core that is lowest along `normal`.
    #[inline(always)]
    pub fn lowest_of_b(&self, normal: Vec3A) -> Vec3A {
        self.axes_b * self.b.core.farthest(self.inverse_axes_b * -normal)
    }

    #[inline]
    pub fn middle_of_b(&self) -> Vec3A {
        self.axes_b * self.b.middle
    }

    fn radii(&self) -> f32 {
        self.a.radius + self.b.radius
    }
}
