//! Featherstone's spatial algebra, in world axes. The twin of wgsl/tree/spatial.wgsl.
//!
//! Each link's quantities are about its own anchor, so going to another link is only a shift.

use std::ops::{Add, AddAssign, Sub};

use super::algebra::{Tensor, Triad, Vector};
use super::width::{Lanes, Mask};

/// A velocity, or an impulse.
#[derive(Clone, Copy)]
pub(super) struct SpatialVector<F> {
    pub linear: Vector<F>,
    pub angular: Vector<F>,
}

impl<F: Lanes> SpatialVector<F> {
    #[inline(always)]
    pub fn zero(simd: F::Simd) -> Self {
        Self { linear: Vector::zero(simd), angular: Vector::zero(simd) }
    }

    /// The velocities in a [`Motion`](crate::solver::Motion).
    #[inline(always)]
    pub fn of([linear, angular]: [[F; 4]; 2]) -> Self {
        Self { linear: Vector::of(linear), angular: Vector::of(angular) }
    }

    /// A `Motion` with no error.
    #[inline(always)]
    pub fn motion(self) -> [[F; 4]; 2] {
        [self.linear.padded(), self.angular.padded()]
    }

    /// This velocity as seen at a point `arm` further on.
    #[inline(always)]
    pub fn onward(self, arm: Vector<F>) -> Self {
        Self { linear: self.linear.plus_cross(self.angular, arm), ..self }
    }

    /// This impulse as taken about a point `arm` further back.
    #[inline(always)]
    pub fn back(self, arm: Vector<F>) -> Self {
        Self { angular: self.angular.plus_cross(arm, self.linear), ..self }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> F {
        self.linear.dot(other.linear) + self.angular.dot(other.angular)
    }

    #[inline(always)]
    pub fn scaled(self, by: F) -> Self {
        Self { linear: self.linear * by, angular: self.angular * by }
    }

    /// `self + direction * by`.
    #[inline(always)]
    pub fn plus(self, direction: Self, by: F) -> Self {
        Self {
            linear: self.linear.plus(direction.linear, by),
            angular: self.angular.plus(direction.angular, by),
        }
    }

    #[inline(always)]
    pub fn select(mask: Mask<F>, yes: Self, no: Self) -> Self {
        Self {
            linear: Vector::select(mask, yes.linear, no.linear),
            angular: Vector::select(mask, yes.angular, no.angular),
        }
    }
}

impl<F: Lanes> Add for SpatialVector<F> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

impl<F: Lanes> AddAssign for SpatialVector<F> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<F: Lanes> Sub for SpatialVector<F> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { linear: self.linear - other.linear, angular: self.angular - other.angular }
    }
}

/// What the joints at one place of a batch's trees can do, in any lane. The rest is 0, and skipped.
#[derive(Clone, Copy, Default)]
pub(super) struct Gait {
    /// Whether they have a second and a third speed.
    pub swings: bool,
    /// Whether the first speed has a lead.
    pub slides: bool,
}

/// A link's velocity against its parent's, for a unit of each of its joint's three speeds.
#[derive(Clone, Copy)]
pub(super) struct Axes<F> {
    pub turns: Triad<F>,
    /// The linear part of the first. The others have none.
    pub slide: Vector<F>,
}

impl<F: Lanes> Axes<F> {
    /// `sum` and the velocity that these `speeds` give.
    #[inline(always)]
    pub fn mix_onto(
        &self,
        speeds: Vector<F>,
        mut sum: SpatialVector<F>,
        gait: Gait,
    ) -> SpatialVector<F> {
        let turns = &self.turns.0;
        sum.angular = sum.angular.plus(turns[0], speeds.x);
        if gait.swings {
            sum.angular = sum.angular.plus(turns[1], speeds.y).plus(turns[2], speeds.z);
        }
        if gait.slides {
            sum.linear = sum.linear.plus(self.slide, speeds.x);
        }
        sum
    }

    /// `sum` and what `impulse` comes to on the speeds.
    #[inline(always)]
    pub fn along_onto(
        &self,
        impulse: SpatialVector<F>,
        mut sum: Vector<F>,
        gait: Gait,
    ) -> Vector<F> {
        let turns = &self.turns.0;
        sum.x = turns[0].dot_onto(impulse.angular, sum.x);
        if gait.swings {
            sum.y = turns[1].dot_onto(impulse.angular, sum.y);
            sum.z = turns[2].dot_onto(impulse.angular, sum.z);
        }
        if gait.slides {
            sum.x = self.slide.dot_onto(impulse.linear, sum.x);
        }
        sum
    }
}

/// A [`SpatialVector`] for each of a joint's three speeds.
#[derive(Clone, Copy)]
pub(super) struct Columns<F>(pub [SpatialVector<F>; 3]);

impl<F: Lanes> Columns<F> {
    /// `sum` and their sum with these weights.
    #[inline(always)]
    pub fn mix_onto(
        &self,
        weights: Vector<F>,
        sum: SpatialVector<F>,
        gait: Gait,
    ) -> SpatialVector<F> {
        let sum = sum.plus(self.0[0], weights.x);
        if gait.swings { sum.plus(self.0[1], weights.y).plus(self.0[2], weights.z) } else { sum }
    }

    /// `from`, less the dot product of each with `spatial`.
    #[inline(always)]
    pub fn less_along(
        &self,
        spatial: SpatialVector<F>,
        mut from: Vector<F>,
        gait: Gait,
    ) -> Vector<F> {
        from.x -= self.0[0].dot(spatial);
        if gait.swings {
            from.y -= self.0[1].dot(spatial);
            from.z -= self.0[2].dot(spatial);
        }
        from
    }
}

/// A symmetric 6 × 6 matrix: an inertia, or its inverse.
#[derive(Clone, Copy)]
pub(super) struct Operator<F> {
    pub linear: Tensor<F>,
    /// Takes a linear part to an angular one.
    pub mixed: Triad<F>,
    pub angular: Tensor<F>,
}

impl<F: Lanes> Operator<F> {
    #[inline(always)]
    pub fn zero(simd: F::Simd) -> Self {
        let tensor = Tensor::diagonal(Vector::zero(simd));
        Self { linear: tensor, mixed: tensor.columns(), angular: tensor }
    }

    /// The inertia of a body whose mass centre is `arm` further on.
    #[inline(always)]
    pub fn rigid(mass: F, inertia: Tensor<F>, arm: Vector<F>) -> Self {
        let (zero, Vector { x, y, z }) = (F::splat(mass.token(), 0.0), arm * mass);
        let (d, p, squares) = (inertia.moments, inertia.products, arm.each(arm * mass));
        let moments = Vector {
            x: d.x + (squares.y + squares.z),
            y: d.y + (squares.x + squares.z),
            z: d.z + (squares.x + squares.y),
        };
        let products = Vector {
            x: (-x).mul_add(arm.y, p.x),
            y: (-x).mul_add(arm.z, p.y),
            z: (-y).mul_add(arm.z, p.z),
        };
        Self {
            linear: Tensor::diagonal(Vector::all(mass)),
            mixed: Triad([
                Vector { x: zero, y: z, z: -y },
                Vector { x: -z, y: zero, z: x },
                Vector { x: y, y: -x, z: zero },
            ]),
            angular: Tensor { moments, products },
        }
    }

    #[inline(always)]
    pub fn plus(&self, other: &Self) -> Self {
        Self {
            linear: self.linear.plus(other.linear),
            mixed: self.mixed.plus(other.mixed),
            angular: self.angular.plus(other.angular),
        }
    }

    /// Its product with what has only this `angular` part.
    #[inline(always)]
    pub fn times_angular(&self, angular: Vector<F>) -> SpatialVector<F> {
        SpatialVector { linear: self.mixed.along(angular), angular: self.angular.times(angular) }
    }

    /// `sum` and its product with what has only this `linear` part.
    #[inline(always)]
    pub fn times_linear_onto(&self, linear: Vector<F>, sum: SpatialVector<F>) -> SpatialVector<F> {
        SpatialVector {
            linear: self.linear.columns().mix_onto(linear, sum.linear),
            angular: self.mixed.mix_onto(linear, sum.angular),
        }
    }

    #[inline(always)]
    pub fn times(&self, spatial: SpatialVector<F>) -> SpatialVector<F> {
        self.times_linear_onto(spatial.linear, self.times_angular(spatial.angular))
    }

    /// Takes off the outer product of `left` and `right`, of which one is a multiple of the other.
    #[inline(always)]
    pub fn less(&self, left: SpatialVector<F>, right: SpatialVector<F>) -> Self {
        Self {
            linear: self.linear.plus_outer(-left.linear, right.linear),
            mixed: self.mixed.plus_outer(-left.angular, right.linear),
            angular: self.angular.plus_outer(-left.angular, right.angular),
        }
    }

    /// This inertia as taken about a point `arm` further back.
    #[inline(always)]
    pub fn back(&self, arm: Vector<F>) -> Self {
        let mixed = self.mixed.plus_crossed(arm, self.linear.columns());
        let half = self.angular.columns().plus_crossed(arm, self.mixed.transposed());
        let angular = half.transposed().plus_crossed(arm, mixed.transposed()).upper();
        Self { linear: self.linear, mixed, angular }
    }

    /// This inverse inertia as seen at a point `arm` further on.
    #[inline(always)]
    pub fn onward(&self, arm: Vector<F>) -> Self {
        let mixed = self.mixed.transposed().plus_crossed(-arm, self.angular.columns()).transposed();
        let half = self.linear.columns().plus_crossed(-arm, self.mixed);
        let linear = half.transposed().plus_crossed(-arm, mixed).upper();
        Self { linear, mixed, angular: self.angular }
    }

    #[inline(always)]
    pub fn inverse(&self) -> Self {
        let linear = self.linear.inverse();
        let Triad([x, y, z]) = self.mixed.times(linear.columns());
        let lever = Triad([-x, -y, -z]);
        let angular = self.angular.plus(lever.times(self.mixed.transposed()).upper()).inverse();
        let mixed = angular.columns().times(lever);
        Self { linear: linear.plus(lever.transposed().times(mixed).upper()), mixed, angular }
    }
}
