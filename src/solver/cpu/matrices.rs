//! Tensors, triads and rotations with one body or row per SIMD lane.

use fearless_simd::prelude::*;

use super::lanes::{Floats, Mask, Vector, splat};

/// Three vectors: the rows or the columns of a matrix.
#[derive(Clone, Copy)]
pub(super) struct Triad<S: Simd>(pub [Vector<S>; 3]);

impl<S: Simd> Triad<S> {
    #[inline(always)]
    pub fn identity(simd: S) -> Self {
        Self([
            Vector::splat(simd, [1.0, 0.0, 0.0]),
            Vector::splat(simd, [0.0, 1.0, 0.0]),
            Vector::splat(simd, [0.0, 0.0, 1.0]),
        ])
    }

    /// The dot product of each with `vector`.
    #[inline(always)]
    pub fn along(&self, vector: Vector<S>) -> Vector<S> {
        Vector { x: self.0[0].dot(vector), y: self.0[1].dot(vector), z: self.0[2].dot(vector) }
    }

    /// Their sum, with these weights.
    #[inline(always)]
    pub fn mix(&self, weights: Vector<S>) -> Vector<S> {
        (self.0[0] * weights.x).plus(self.0[1], weights.y).plus(self.0[2], weights.z)
    }

    /// `arm` × each.
    #[inline(always)]
    pub fn crossed_by(&self, arm: Vector<S>) -> Self {
        Self([arm.cross(self.0[0]), arm.cross(self.0[1]), arm.cross(self.0[2])])
    }

    /// `tensor` times each.
    #[inline(always)]
    pub fn through(&self, tensor: Tensor<S>) -> Self {
        Self([tensor.times(self.0[0]), tensor.times(self.0[1]), tensor.times(self.0[2])])
    }

    #[inline(always)]
    pub fn select(mask: Mask<S>, Self(yes): Self, Self(no): Self) -> Self {
        Self([
            Vector::select(mask, yes[0], no[0]),
            Vector::select(mask, yes[1], no[1]),
            Vector::select(mask, yes[2], no[2]),
        ])
    }
}

/// A symmetric 3 × 3 matrix.
#[derive(Clone, Copy)]
pub(super) struct Tensor<S: Simd> {
    /// xx, yy, zz.
    pub moments: Vector<S>,
    /// xy, xz, yz.
    pub products: Vector<S>,
}

impl<S: Simd> Tensor<S> {
    #[inline(always)]
    pub fn rows(self) -> [Vector<S>; 3] {
        let (d, p) = (self.moments, self.products);
        [
            Vector { x: d.x, y: p.x, z: p.y },
            Vector { x: p.x, y: d.y, z: p.z },
            Vector { x: p.y, y: p.z, z: d.z },
        ]
    }

    #[inline(always)]
    pub fn times(self, vector: Vector<S>) -> Vector<S> {
        let [x, y, z] = self.rows();
        Vector { x: x.dot(vector), y: y.dot(vector), z: z.dot(vector) }
    }

    #[inline(always)]
    pub fn scaled(self, by: Floats<S>) -> Self {
        Self { moments: self.moments * by, products: self.products * by }
    }

    #[inline(always)]
    pub fn inverse(self) -> Self {
        let [x, y, z] = self.rows();
        let (first, second, third) = (y.cross(z), z.cross(x), x.cross(y));
        let adjugate = Self {
            moments: Vector { x: first.x, y: second.y, z: third.z },
            products: Vector { x: first.y, y: first.z, z: second.z },
        };
        adjugate.scaled(x.dot(first).recip())
    }

    /// This tensor in the axes that `rotation` takes its own to.
    #[inline(always)]
    pub fn turned(self, rotation: Rotation<S>) -> Self {
        let back = rotation.inverse().axes();
        Self::between(&back, &back.through(self))
    }

    /// The dot products of each of `left` with each of `right`, which must be symmetric.
    #[inline(always)]
    pub fn between(Triad([x, y, z]): &Triad<S>, Triad(right): &Triad<S>) -> Self {
        Self {
            moments: Vector { x: x.dot(right[0]), y: y.dot(right[1]), z: z.dot(right[2]) },
            products: Vector { x: x.dot(right[1]), y: x.dot(right[2]), z: y.dot(right[2]) },
        }
    }
}

impl<S: Simd> std::ops::Add for Tensor<S> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { moments: self.moments + other.moments, products: self.products + other.products }
    }
}

/// A unit quaternion.
#[derive(Clone, Copy)]
pub(super) struct Rotation<S: Simd> {
    pub axis: Vector<S>,
    pub w: Floats<S>,
}

impl<S: Simd> Rotation<S> {
    #[inline(always)]
    pub fn identity(simd: S) -> Self {
        Self { axis: Vector::splat(simd, [0.0; 3]), w: splat(simd, 1.0) }
    }

    #[inline(always)]
    pub fn select(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self { axis: Vector::select(mask, yes.axis, no.axis), w: mask.select(yes.w, no.w) }
    }

    /// Where it takes x, y and z.
    #[inline(always)]
    pub fn axes(self) -> Triad<S> {
        let (Vector { x, y, z }, twice) = (self.axis, self.axis + self.axis);
        let (squares, sines) = (self.axis.each(twice), twice * self.w);
        let (xy, xz, yz) = (x * twice.y, z * twice.x, y * twice.z);
        Triad([
            Vector { x: -(squares.y + squares.z) + 1.0, y: xy + sines.z, z: xz - sines.y },
            Vector { x: xy - sines.z, y: -(squares.x + squares.z) + 1.0, z: yz + sines.x },
            Vector { x: xz + sines.y, y: yz - sines.x, z: -(squares.x + squares.y) + 1.0 },
        ])
    }

    /// The turn by the length of `vector` about its direction: the exponential map.
    #[inline(always)]
    pub fn exp(vector: Vector<S>) -> Self {
        // Below a quarter of a radian, which is usual, three terms are exact to rounding.
        let square = vector.dot(vector);
        let sine = square.mul_add(1.0 / 3840.0, -1.0 / 48.0).mul_add(square, 0.5);
        let w = square.mul_add(1.0 / 384.0, -0.125).mul_add(square, 1.0);
        let (slight, is_slight) = (Self { axis: vector * sine, w }, square.simd_lt(0.0625));
        if is_slight.all_true() {
            return slight;
        }
        Self::select(is_slight, slight, Self::exp_of_any(vector))
    }

    #[inline(always)]
    fn exp_of_any(vector: Vector<S>) -> Self {
        const TWO_TURNS: f32 = 4.0 * std::f32::consts::PI;
        let angle = vector.dot(vector).sqrt().max(1e-12);
        // A quarter of the angle, within ±π/2, where short Taylor series are exact to rounding.
        let x = (angle - (angle * TWO_TURNS.recip()).round_ties_even() * TWO_TURNS) * 0.25;
        let square = x * x;
        let one = splat(x.token(), 1.0);
        let (mut sine, mut cosine) = (one, one);
        for n in [12.0, 10.0, 8.0, 6.0, 4.0, 2.0] {
            sine = (sine * square).mul_add(-1.0 / (n * (n + 1.0)), one);
            cosine = (cosine * square).mul_add(-1.0 / (n * (n - 1.0)), one);
        }
        let sine = sine * x;
        Self { axis: vector * (sine * cosine * 2.0 / angle), w: (sine * sine).mul_add(-2.0, one) }
    }

    #[inline(always)]
    pub fn inverse(self) -> Self {
        Self { axis: -self.axis, w: self.w }
    }

    #[inline(always)]
    pub fn turn(self, vector: Vector<S>) -> Vector<S> {
        let twice = self.axis.cross(vector + vector);
        vector.plus(twice, self.w) + self.axis.cross(twice)
    }

    /// `first`, then this, with the length restored to 1.
    #[inline(always)]
    pub fn after(self, first: Self) -> Self {
        let axis = self.axis.cross(first.axis).plus(first.axis, self.w).plus(self.axis, first.w);
        let w = self.w * first.w - self.axis.dot(first.axis);
        // One Newton step for the inverse square root, which is near 1.
        let scale = w.mul_add(w, axis.dot(axis)).mul_add(-0.5, 1.5);
        Self { axis: axis * scale, w: w * scale }
    }
}
