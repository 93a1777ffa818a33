//! The engine's rotation of single precision.
//!
//! It is a type of its own because a lint can bar a method, but not the operator that turns a vector.
#![allow(clippy::disallowed_types)]

use std::ops::{Deref, Mul, Neg};

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A, Vec4};

use super::{Directions, Functions, total};

/// A unit quaternion. What it does not do itself, glam's does for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Quat(glam::Quat);

impl Quat {
    pub const IDENTITY: Self = Self(glam::Quat::IDENTITY);

    #[inline(always)]
    pub fn from_array(components: [f32; 4]) -> Self {
        Self(glam::Quat::from_array(components))
    }

    #[inline(always)]
    pub fn from_vec4(components: Vec4) -> Self {
        Self(glam::Quat::from_vec4(components))
    }

    /// The turn by the length of `vector` about its direction.
    #[inline]
    pub fn from_scaled_axis(vector: Vec3) -> Self {
        let angle = vector.length();
        if angle == 0.0 {
            return Self::IDENTITY;
        }
        let (sine, cosine) = (0.5 * angle).libm_sin_cos();
        Self::from_vec4((vector / angle * sine).extend(cosine))
    }

    #[inline(always)]
    pub fn conjugate(self) -> Self {
        Self(self.0.conjugate())
    }

    #[inline(always)]
    pub fn inverse(self) -> Self {
        self.conjugate()
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32 {
        total(Vec4::from(self) * Vec4::from(other))
    }

    #[inline(always)]
    pub fn normalize(self) -> Self {
        Self(self.0 / self.dot(self).sqrt())
    }
}

impl Deref for Quat {
    type Target = glam::Quat;

    #[inline(always)]
    fn deref(&self) -> &glam::Quat {
        &self.0
    }
}

impl From<glam::Quat> for Quat {
    #[inline(always)]
    fn from(rotation: glam::Quat) -> Self {
        Self(rotation)
    }
}

impl From<Quat> for Vec4 {
    #[inline(always)]
    fn from(rotation: Quat) -> Self {
        rotation.0.into()
    }
}

impl From<Quat> for [f32; 4] {
    #[inline(always)]
    fn from(rotation: Quat) -> Self {
        rotation.to_array()
    }
}

impl Neg for Quat {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Mul for Quat {
    type Output = Self;

    /// glam fuses only products with ±1 here, which are exact.
    #[inline(always)]
    fn mul(self, first: Self) -> Self {
        Self(self.0 * first.0)
    }
}

impl Mul<Vec3A> for Quat {
    type Output = Vec3A;

    #[inline(always)]
    fn mul(self, vector: Vec3A) -> Vec3A {
        let (axis, w) = (Vec3A::from_vec4(self.0.into()), self.w);
        vector * (w * w - axis.length_squared())
            + axis * (2.0 * vector.dot(axis))
            + axis.crossed(vector) * (2.0 * w)
    }
}

impl Mul<Vec3> for Quat {
    type Output = Vec3;

    #[inline(always)]
    fn mul(self, vector: Vec3) -> Vec3 {
        (self * Vec3A::from(vector)).into()
    }
}
