//! Solves all the locks of a constraint at once. The twin of wgsl/block.wgsl, which explains it.

use fearless_simd::prelude::*;

use super::group::prefetch_ahead;
use super::lanes::{Floats, Mask, Vector, splat};
use super::matrices::{Tensor, Triad};
use crate::tuning::LEAST_PIVOT;

/// A number for each coordinate of a constraint. The angular ones are 0 in a batch that does not turn.
#[derive(Clone, Copy)]
pub(super) struct SpatialVector<S: Simd> {
    pub linear: Vector<S>,
    pub angular: Vector<S>,
}

impl<S: Simd> SpatialVector<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self { linear: Vector::splat(simd, [0.0; 3]), angular: Vector::splat(simd, [0.0; 3]) }
    }

    #[inline(always)]
    pub fn dot(&self, other: &Self) -> Floats<S> {
        self.linear.dot(other.linear) + self.angular.dot(other.angular)
    }

    /// `self += direction * by`, leaving the angular part alone unless the batch `turns`.
    #[inline(always)]
    pub fn add(&mut self, direction: &Self, by: Floats<S>, turns: bool) {
        self.linear = self.linear.plus(direction.linear, by);
        if turns {
            self.angular = self.angular.plus(direction.angular, by);
        }
    }

    /// The product, number by number; with no angular part unless the batch `turns`.
    #[inline(always)]
    pub fn each(&self, other: &Self, turns: bool) -> Self {
        let angular = if turns {
            self.angular.each(other.angular)
        } else {
            Vector::splat(self.linear.x.token(), [0.0; 3])
        };
        Self { linear: self.linear.each(other.linear), angular }
    }

    #[inline(always)]
    pub fn select(mask: Mask<S>, yes: &Self, no: &Self) -> Self {
        Self {
            linear: Vector::select(mask, yes.linear, no.linear),
            angular: Vector::select(mask, yes.angular, no.angular),
        }
    }

    /// `self + direction * by`.
    #[inline(always)]
    pub fn plus(&self, direction: &Self, by: Floats<S>) -> Self {
        Self {
            linear: self.linear.plus(direction.linear, by),
            angular: self.angular.plus(direction.angular, by),
        }
    }
}

/// LDLᵀ of the locked rows and columns of a 3 × 3 matrix.
#[derive(Clone, Copy)]
struct Factors<S: Simd> {
    /// L's entries yx, zx and zy.
    lower: Vector<S>,
    /// The inverses of the pivots, or 0 for a free coordinate.
    scales: Vector<S>,
}

impl<S: Simd> Factors<S> {
    /// `locks` is 1 or 0 for each coordinate, and `whole` the diagonal before any elimination.
    #[inline(always)]
    fn new(matrix: Tensor<S>, whole: Vector<S>, locks: Vector<S>) -> Self {
        let (d, p, least) =
            (matrix.moments, matrix.products, whole * splat(whole.x.token(), LEAST_PIVOT));
        let x = locks.x / d.x.max(least.x).max(1e-36);
        let (yx, zx) = (p.x * x, p.y * x);
        let y = locks.y / (d.y - yx * p.x).max(least.y).max(1e-36);
        let rest = p.z - yx * p.y;
        let zy = rest * y;
        let z = locks.z / (d.z - zx * p.y - zy * rest).max(least.z).max(1e-36);
        Self { lower: Vector { x: yx, y: zx, z: zy }, scales: Vector { x, y, z } }
    }

    #[inline(always)]
    fn solve(&self, right: Vector<S>) -> Vector<S> {
        let Vector { x: yx, y: zx, z: zy } = self.lower;
        let second = right.y - yx * right.x;
        let z = (right.z - zx * right.x - zy * second) * self.scales.z;
        let y = second * self.scales.y - zy * z;
        Vector { x: right.x * self.scales.x - yx * y - zx * z, y, z }
    }
}

/// The rates that a unit force along each coordinate gives.
#[derive(Clone, Copy)]
pub(super) struct Block<S: Simd> {
    pub linear: Tensor<S>,
    linear_factors: Factors<S>,
    pub angular: Tensor<S>,
    /// For each angular coordinate, the linear rates.
    pub mixed: Triad<S>,
    angular_factors: Factors<S>,
}

impl<S: Simd> Block<S> {
    pub fn blank(simd: S) -> Self {
        let vector = Vector::splat(simd, [0.0; 3]);
        let (tensor, factors) = (
            Tensor { moments: vector, products: vector },
            Factors { lower: vector, scales: vector },
        );
        Self {
            linear: tensor,
            linear_factors: factors,
            angular: tensor,
            mixed: Triad([vector; 3]),
            angular_factors: factors,
        }
    }

    #[inline(always)]
    pub fn factor(&mut self, locks: &SpatialVector<S>, turns: bool) {
        let first = Factors::new(self.linear, self.linear.moments, locks.linear);
        self.linear_factors = first;
        if turns {
            let Triad([x, y, z]) = self.mixed;
            let taken = Tensor::between(
                &self.mixed,
                &Triad([first.solve(x), first.solve(y), first.solve(z)]),
            );
            let left = Tensor {
                moments: self.angular.moments - taken.moments,
                products: self.angular.products - taken.products,
            };
            self.angular_factors = Factors::new(left, self.angular.moments, locks.angular);
        }
    }

    #[inline(always)]
    pub fn prefetch_ahead<B>(&self) {
        prefetch_ahead::<B, _>(&self.linear);
        prefetch_ahead::<B, _>(&self.linear_factors);
    }

    /// The rates that `forces` give.
    #[inline(always)]
    pub fn times(&self, forces: &SpatialVector<S>, turns: bool) -> SpatialVector<S> {
        let linear = self.linear.times(forces.linear);
        if !turns {
            return SpatialVector { linear, angular: Vector::splat(linear.x.token(), [0.0; 3]) };
        }
        let angular = self.angular.times(forces.angular) + self.mixed.along(forces.linear);
        SpatialVector { linear: linear + self.mixed.mix(forces.angular), angular }
    }

    /// The forces along the locks that give them these `rates`.
    #[inline(always)]
    pub fn solve(&self, rates: &SpatialVector<S>, turns: bool) -> SpatialVector<S> {
        let linear = self.linear_factors.solve(rates.linear);
        if !turns {
            return SpatialVector { linear, angular: Vector::splat(linear.x.token(), [0.0; 3]) };
        }
        let angular = self.angular_factors.solve(rates.angular - self.mixed.along(linear));
        SpatialVector {
            linear: linear - self.linear_factors.solve(self.mixed.mix(angular)),
            angular,
        }
    }
}
