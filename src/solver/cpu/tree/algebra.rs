//! Vectors and 3 × 3 matrices, at either width of a batch of trees.
//!
//! Sums are built term by term, onto what is there. So a term of 0 leaves a sum's bits alone,
//! whether or not products are fused, and a batch may skip it.

use std::ops::{Add, AddAssign, Mul, Neg, Sub};

use fearless_simd::prelude::*;

use super::width::{Lanes, Mask, only};
use crate::tuning::LEAST_PIVOT;

#[derive(Clone, Copy)]
pub(super) struct Vector<F> {
    pub x: F,
    pub y: F,
    pub z: F,
}

impl<F: Lanes> Vector<F> {
    #[inline(always)]
    pub fn all(value: F) -> Self {
        Self { x: value, y: value, z: value }
    }

    #[inline(always)]
    pub fn zero(simd: F::Simd) -> Self {
        Self::all(F::splat(simd, 0.0))
    }

    #[inline(always)]
    pub fn splat(simd: F::Simd, [x, y, z]: [f32; 3]) -> Self {
        Self { x: F::splat(simd, x), y: F::splat(simd, y), z: F::splat(simd, z) }
    }

    /// The first three of four.
    #[inline(always)]
    pub fn of([x, y, z, _]: [F; 4]) -> Self {
        Self { x, y, z }
    }

    #[inline(always)]
    pub fn join(self, w: F) -> [F; 4] {
        [self.x, self.y, self.z, w]
    }

    /// With a 0 after it.
    #[inline(always)]
    pub fn padded(self) -> [F; 4] {
        self.join(F::splat(self.x.token(), 0.0))
    }

    #[inline(always)]
    pub fn sum(self) -> F {
        self.x + self.y + self.z
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> F {
        self.z.mul_add(other.z, self.y.mul_add(other.y, self.x * other.x))
    }

    /// `sum` and the dot product.
    #[inline(always)]
    pub fn dot_onto(self, other: Self, sum: F) -> F {
        self.z.mul_add(other.z, self.y.mul_add(other.y, self.x.mul_add(other.x, sum)))
    }

    #[inline(always)]
    pub fn square(self) -> F {
        self.dot(self)
    }

    #[inline(always)]
    pub fn length(self) -> F {
        self.square().sqrt()
    }

    #[inline(always)]
    pub fn is_zero(self) -> Mask<F> {
        self.x.simd_eq(0.0) & self.y.simd_eq(0.0) & self.z.simd_eq(0.0)
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y.mul_sub(other.z, self.z * other.y),
            y: self.z.mul_sub(other.x, self.x * other.z),
            z: self.x.mul_sub(other.y, self.y * other.x),
        }
    }

    /// `self + left × right`.
    #[inline(always)]
    pub fn plus_cross(self, left: Self, right: Self) -> Self {
        Self {
            x: left.y.mul_add(right.z, (-left.z).mul_add(right.y, self.x)),
            y: left.z.mul_add(right.x, (-left.x).mul_add(right.z, self.y)),
            z: left.x.mul_add(right.y, (-left.y).mul_add(right.x, self.z)),
        }
    }

    /// `self + direction * by`.
    #[inline(always)]
    pub fn plus(self, direction: Self, by: F) -> Self {
        Self {
            x: direction.x.mul_add(by, self.x),
            y: direction.y.mul_add(by, self.y),
            z: direction.z.mul_add(by, self.z),
        }
    }

    /// The product, component by component.
    #[inline(always)]
    pub fn each(self, other: Self) -> Self {
        Self { x: self.x * other.x, y: self.y * other.y, z: self.z * other.z }
    }

    #[inline(always)]
    pub fn select(mask: Mask<F>, yes: Self, no: Self) -> Self {
        Self {
            x: mask.select(yes.x, no.x),
            y: mask.select(yes.y, no.y),
            z: mask.select(yes.z, no.z),
        }
    }

    /// It is 0 where `mask` is not set.
    #[inline(always)]
    pub fn only(self, mask: Mask<F>) -> Self {
        Self { x: only(mask, self.x), y: only(mask, self.y), z: only(mask, self.z) }
    }
}

impl<F: Lanes> Add for Vector<F> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<F: Lanes> AddAssign for Vector<F> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<F: Lanes> Sub for Vector<F> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<F: Lanes> Neg for Vector<F> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self { x: -self.x, y: -self.y, z: -self.z }
    }
}

impl<F: Lanes> Mul<F> for Vector<F> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, by: F) -> Self {
        Self { x: self.x * by, y: self.y * by, z: self.z * by }
    }
}

/// The columns of a matrix.
#[derive(Clone, Copy)]
pub(super) struct Triad<F>(pub [Vector<F>; 3]);

impl<F: Lanes> Triad<F> {
    #[inline(always)]
    pub fn identity(simd: F::Simd) -> Self {
        Self([
            Vector::splat(simd, [1.0, 0.0, 0.0]),
            Vector::splat(simd, [0.0, 1.0, 0.0]),
            Vector::splat(simd, [0.0, 0.0, 1.0]),
        ])
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        let [a, b, c] = self.0;
        Self([
            Vector { x: a.x, y: b.x, z: c.x },
            Vector { x: a.y, y: b.y, z: c.y },
            Vector { x: a.z, y: b.z, z: c.z },
        ])
    }

    /// Their sum, with these weights.
    #[inline(always)]
    pub fn mix(self, weights: Vector<F>) -> Vector<F> {
        (self.0[0] * weights.x).plus(self.0[1], weights.y).plus(self.0[2], weights.z)
    }

    /// `sum` and their sum with these weights.
    #[inline(always)]
    pub fn mix_onto(self, weights: Vector<F>, sum: Vector<F>) -> Vector<F> {
        sum.plus(self.0[0], weights.x).plus(self.0[1], weights.y).plus(self.0[2], weights.z)
    }

    /// The dot product of each with `vector`.
    #[inline(always)]
    pub fn along(self, vector: Vector<F>) -> Vector<F> {
        self.transposed().mix(vector)
    }

    #[inline(always)]
    pub fn times(self, Self([x, y, z]): Self) -> Self {
        Self([self.mix(x), self.mix(y), self.mix(z)])
    }

    #[inline(always)]
    pub fn plus(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] + x, self.0[1] + y, self.0[2] + z])
    }

    /// Adds `arm` × each column of `other`.
    #[inline(always)]
    pub fn plus_crossed(self, arm: Vector<F>, Self([x, y, z]): Self) -> Self {
        let [a, b, c] = self.0;
        Self([a.plus_cross(arm, x), b.plus_cross(arm, y), c.plus_cross(arm, z)])
    }

    /// Adds the outer product of `left` and `right`.
    #[inline(always)]
    pub fn plus_outer(self, left: Vector<F>, right: Vector<F>) -> Self {
        let [a, b, c] = self.0;
        Self([a.plus(left, right.x), b.plus(left, right.y), c.plus(left, right.z)])
    }

    /// The upper half of a matrix that is symmetric but for rounding.
    #[inline(always)]
    pub fn upper(self) -> Tensor<F> {
        let [a, b, c] = self.0;
        Tensor {
            moments: Vector { x: a.x, y: b.y, z: c.z },
            products: Vector { x: b.x, y: c.x, z: c.y },
        }
    }
}

/// A symmetric matrix.
#[derive(Clone, Copy)]
pub(super) struct Tensor<F> {
    /// xx, yy, zz.
    pub moments: Vector<F>,
    /// xy, xz, yz.
    pub products: Vector<F>,
}

impl<F: Lanes> Tensor<F> {
    #[inline(always)]
    pub fn diagonal(moments: Vector<F>) -> Self {
        Self { moments, products: Vector::zero(moments.x.token()) }
    }

    /// Its xx is `first`, and the rest 0.
    #[inline(always)]
    pub fn corner(first: F) -> Self {
        Self::diagonal(Vector { x: first, ..Vector::zero(first.token()) })
    }

    #[inline(always)]
    pub fn columns(self) -> Triad<F> {
        let (d, p) = (self.moments, self.products);
        Triad([
            Vector { x: d.x, y: p.x, z: p.y },
            Vector { x: p.x, y: d.y, z: p.z },
            Vector { x: p.y, y: p.z, z: d.z },
        ])
    }

    #[inline(always)]
    pub fn trace(self) -> F {
        self.moments.sum()
    }

    #[inline(always)]
    pub fn times(self, vector: Vector<F>) -> Vector<F> {
        self.columns().mix(vector)
    }

    /// The dot product of `vector` with this times it.
    #[inline(always)]
    pub fn form(self, vector: Vector<F>) -> F {
        vector.dot(self.times(vector))
    }

    #[inline(always)]
    pub fn scaled(self, by: F) -> Self {
        Self { moments: self.moments * by, products: self.products * by }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self { moments: self.moments + other.moments, products: self.products + other.products }
    }

    /// Adds the upper half of the outer product of `left` and `right`.
    #[inline(always)]
    pub fn plus_outer(self, left: Vector<F>, right: Vector<F>) -> Self {
        let (d, p) = (self.moments, self.products);
        Self {
            moments: Vector {
                x: left.x.mul_add(right.x, d.x),
                y: left.y.mul_add(right.y, d.y),
                z: left.z.mul_add(right.z, d.z),
            },
            products: Vector {
                x: left.x.mul_add(right.y, p.x),
                y: left.x.mul_add(right.z, p.y),
                z: left.y.mul_add(right.z, p.z),
            },
        }
    }

    /// This tensor of a body with these `axes`, in the world's.
    #[inline(always)]
    pub fn turned(self, axes: Triad<F>) -> Self {
        axes.times(self.columns()).times(axes.transposed()).upper()
    }

    /// The inverse of a positive definite one, with a floor that suits its size.
    #[inline(always)]
    pub fn inverse(self) -> Self {
        Pivots::of(self, Vector::all(self.trace() * (0.1 * LEAST_PIVOT))).inverse()
    }
}

/// The inverse of a positive definite matrix as U D Uᵀ, where U is triangular with a diagonal of 1.
#[derive(Clone, Copy)]
pub(super) struct Pivots<F> {
    /// The xy, xz and yz of U.
    pub upper: Vector<F>,
    /// The diagonal of D.
    pub inverses: Vector<F>,
}

impl<F: Lanes> Pivots<F> {
    /// No pivot is taken to be below `least`.
    #[inline(always)]
    pub fn of(Tensor { moments: d, products: p }: Tensor<F>, least: Vector<F>) -> Self {
        let first = d.x.max(least.x).recip();
        let (xy, xz) = (-p.x * first, -p.y * first);
        let second = xy.mul_add(p.x, d.y).max(least.y).recip();
        let rest = xy.mul_add(p.y, p.z);
        let yz = -rest * second;
        let third = yz.mul_add(rest, xz.mul_add(p.y, d.z)).max(least.z).recip();
        Self {
            upper: Vector { x: xy, y: xy.mul_add(yz, xz), z: yz },
            inverses: Vector { x: first, y: second, z: third },
        }
    }

    #[inline(always)]
    pub fn inverse(self) -> Tensor<F> {
        let (u, d) = (self.upper, self.inverses);
        let (middle, xz, yz) = (u.x * d.y, u.y * d.z, u.z * d.z);
        let xx = xz.mul_add(u.y, middle.mul_add(u.x, d.x));
        Tensor {
            moments: Vector { x: xx, y: yz.mul_add(u.z, d.y), z: d.z },
            products: Vector { x: xz.mul_add(u.z, middle), y: xz, z: yz },
        }
    }
}
