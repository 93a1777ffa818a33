//! Arithmetic that gives the same bits on every machine.
//!
//! Sums, products, quotients and square roots do so by IEEE 754. Two things do not: each system has
//! its own sines and logarithms, and glam fuses or reorders a few operations where the processor
//! allows. clippy.toml bars those from the engine, and this module stands in for them.

mod functions;
mod quat;
mod turns;

use glam::{DVec2, Vec3A, Vec3Swizzles, Vec4};

pub(crate) use functions::Functions;
pub(crate) use quat::Quat;
pub(crate) use turns::Turns;

/// For [`Vec3A`]. The methods of glam's other vectors are portable as they are.
pub(crate) trait Directions {
    /// The cross product.
    fn crossed(self, other: Self) -> Self;

    /// The unit vector along it.
    fn unit(self) -> Self;
}

impl Directions for Vec3A {
    #[inline(always)]
    fn crossed(self, other: Self) -> Self {
        (self.zxy() * other - self * other.zxy()).zxy()
    }

    #[inline(always)]
    fn unit(self) -> Self {
        self / self.length()
    }
}

/// The sum of the four components.
#[inline(always)]
pub(crate) fn total(vector: Vec4) -> f32 {
    (vector.x + vector.z) + (vector.y + vector.w)
}

/// The unit vector at this `angle` from x.
pub(crate) fn direction(angle: f64) -> DVec2 {
    DVec2::new(angle.libm_cos(), angle.libm_sin())
}

#[cfg(test)]
mod tests;
