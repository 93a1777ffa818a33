//! Featherstone's spatial algebra, in world axes. The twin of wgsl/tree/spatial.wgsl.
//!
//! Each link's quantities are about its own anchor, so going to another link is only a shift.

use std::ops::{Add, AddAssign, Sub};

use glam::{Mat3A, Vec3, Vec3A};

use crate::tuning::LEAST_PIVOT;

/// A velocity, or an impulse.
#[derive(Clone, Copy, Default)]
pub(super) struct SpatialVector {
    pub linear: Vec3A,
    pub angular: Vec3A,
}

impl SpatialVector {
    /// This velocity as seen at a point `arm` further on.
    #[inline]
    pub fn onward(self, arm: Vec3A) -> Self {
        Self { linear: self.linear + self.angular.cross(arm), ..self }
    }

    /// This impulse as taken about a point `arm` further back.
    #[inline]
    pub fn back(self, arm: Vec3A) -> Self {
        Self { angular: self.angular + arm.cross(self.linear), ..self }
    }
}

impl Add for SpatialVector {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

impl AddAssign for SpatialVector {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for SpatialVector {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { linear: self.linear - other.linear, angular: self.angular - other.angular }
    }
}

/// A [`SpatialVector`] for each of a joint's three speeds.
#[derive(Clone, Copy)]
pub(super) struct Columns {
    pub linear: Mat3A,
    pub angular: Mat3A,
}

impl Columns {
    pub const ZERO: Self = Self { linear: Mat3A::ZERO, angular: Mat3A::ZERO };

    /// Their sum, with these weights.
    #[inline]
    pub fn mix(&self, weights: Vec3A) -> SpatialVector {
        SpatialVector { linear: self.linear * weights, angular: self.angular * weights }
    }

    /// The dot product of each with `spatial`.
    #[inline]
    pub fn along(&self, spatial: SpatialVector) -> Vec3A {
        let part = |index| {
            self.linear.col(index) * spatial.linear + self.angular.col(index) * spatial.angular
        };
        let parts = Mat3A::from_cols(part(0), part(1), part(2)).transpose();
        parts.x_axis + parts.y_axis + parts.z_axis
    }

    #[inline]
    pub fn times(&self, matrix: Mat3A) -> Self {
        Self { linear: self.linear * matrix, angular: self.angular * matrix }
    }

    /// The dot product of each with each of `other`.
    #[inline]
    pub fn against(&self, other: &Self) -> Mat3A {
        self.linear.transpose() * other.linear + self.angular.transpose() * other.angular
    }
}

/// A symmetric 6 × 6 matrix: an inertia, or its inverse.
#[derive(Clone, Copy)]
pub(super) struct Operator {
    pub linear: Mat3A,
    /// Takes a linear part to an angular one.
    pub mixed: Mat3A,
    pub angular: Mat3A,
}

/// `arm` × each column.
#[inline]
fn crossed(arm: Vec3A, matrix: Mat3A) -> Mat3A {
    Mat3A::from_cols(arm.cross(matrix.x_axis), arm.cross(matrix.y_axis), arm.cross(matrix.z_axis))
}

#[inline]
pub(super) fn outer(left: Vec3A, right: Vec3A) -> Mat3A {
    Mat3A::from_cols(left * right.x, left * right.y, left * right.z)
}

#[inline]
pub(super) fn tensor(moments: Vec3, products: Vec3) -> Mat3A {
    let (d, p) = (moments, products);
    Mat3A::from_cols([d.x, p.x, p.y].into(), [p.x, d.y, p.z].into(), [p.y, p.z, d.z].into())
}

#[inline]
pub(super) fn trace(matrix: &Mat3A) -> f32 {
    matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z
}

/// The triangular U for which U Uᵀ is the inverse of a positive definite matrix, by LDLᵀ. No pivot
/// is taken to be below `least`.
#[inline]
pub(super) fn inverse_root(matrix: &Mat3A, least: Vec3A) -> Mat3A {
    let Mat3A { x_axis: x, y_axis: y, z_axis: z } = *matrix;
    let first = x.x.max(least.x).recip();
    let (yx, zx) = (x.y * first, x.z * first);
    let second = (y.y - yx * x.y).max(least.y).recip();
    let rest = y.z - yx * x.z;
    let zy = rest * second;
    let third = (z.z - zx * x.z - zy * rest).max(least.z).recip();
    let (middle, last) = (Vec3A::new(-yx, 1.0, 0.0), Vec3A::new(yx * zy - zx, -zy, 1.0));
    Mat3A::from_cols(Vec3A::X * first.sqrt(), middle * second.sqrt(), last * third.sqrt())
}

/// The inverse itself, with a floor that suits the matrix's own size.
#[inline]
pub(super) fn inverse_tensor(matrix: &Mat3A) -> Mat3A {
    let root = inverse_root(matrix, Vec3A::splat(trace(matrix) * (0.1 * LEAST_PIVOT)));
    root * root.transpose()
}

impl Operator {
    pub const ZERO: Self = Self { linear: Mat3A::ZERO, mixed: Mat3A::ZERO, angular: Mat3A::ZERO };

    /// The inertia of a body whose mass centre is `arm` further on.
    #[inline]
    pub fn rigid(mass: f32, inertia: Mat3A, arm: Vec3A) -> Self {
        let linear = Mat3A::from_diagonal(Vec3::splat(mass));
        let mixed = crossed(arm, linear);
        Self { linear, mixed, angular: inertia - crossed(arm, mixed) }
    }

    #[inline]
    pub fn times(&self, spatial: SpatialVector) -> SpatialVector {
        SpatialVector {
            linear: self.linear * spatial.linear + self.mixed.transpose() * spatial.angular,
            angular: self.mixed * spatial.linear + self.angular * spatial.angular,
        }
    }

    #[inline]
    pub fn times_each(&self, columns: &Columns) -> Columns {
        Columns {
            linear: self.linear * columns.linear + self.mixed.transpose() * columns.angular,
            angular: self.mixed * columns.linear + self.angular * columns.angular,
        }
    }

    /// Less the product of `left` and the transpose of `right`.
    #[inline]
    pub fn less(&self, left: &Columns, right: &Columns) -> Self {
        let linear = right.linear.transpose();
        Self {
            linear: self.linear - left.linear * linear,
            mixed: self.mixed - left.angular * linear,
            angular: self.angular - left.angular * right.angular.transpose(),
        }
    }

    /// Takes off the outer product of `left` and `right`.
    #[inline]
    pub fn less_one(&self, left: SpatialVector, right: SpatialVector) -> Self {
        Self {
            linear: self.linear - outer(left.linear, right.linear),
            mixed: self.mixed - outer(left.angular, right.linear),
            angular: self.angular - outer(left.angular, right.angular),
        }
    }

    /// Adds an inertia that is given about a point `arm` further on.
    #[inline]
    pub fn take_on(&mut self, other: &Self, arm: Vec3A) {
        let mixed = other.mixed + crossed(arm, other.linear);
        self.angular += other.angular
            + crossed(arm, other.mixed.transpose())
            + crossed(arm, mixed.transpose()).transpose();
        self.mixed += mixed;
        self.linear += other.linear;
    }

    /// This inverse inertia as seen at a point `arm` further on.
    #[inline]
    pub fn onward(&self, arm: Vec3A) -> Self {
        let mixed = self.mixed - crossed(arm, self.angular).transpose();
        let linear = self.linear - crossed(arm, self.mixed).transpose() - crossed(arm, mixed);
        Self { linear, mixed, angular: self.angular }
    }

    pub fn inverse(&self) -> Self {
        let linear = inverse_tensor(&self.linear);
        let lever = self.mixed * linear;
        let angular = inverse_tensor(&(self.angular - lever * self.mixed.transpose()));
        let mixed = -(angular * lever);
        Self { linear: linear - lever.transpose() * mixed, mixed, angular }
    }
}
