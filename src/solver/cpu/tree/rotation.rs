//! Quaternions and a ball joint's angles, at either width of a batch of trees. wgsl/angles.wgsl
//! explains the angles.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::ops::Mul;

use fearless_simd::prelude::*;

use super::algebra::{Triad, Vector};
use super::width::{Lanes, Mask, only};

#[derive(Clone, Copy)]
pub(super) struct Rotation<F> {
    pub axis: Vector<F>,
    pub w: F,
}

impl<F: Lanes> Mul for Rotation<F> {
    type Output = Self;
    /// `first`, then this.
    #[inline(always)]
    fn mul(self, first: Self) -> Self {
        Self {
            axis: self.axis.cross(first.axis).plus(first.axis, self.w).plus(self.axis, first.w),
            w: self.w.mul_sub(first.w, self.axis.dot(first.axis)),
        }
    }
}

impl<F: Lanes> Rotation<F> {
    #[inline(always)]
    pub fn identity(simd: F::Simd) -> Self {
        Self { axis: Vector::zero(simd), w: F::splat(simd, 1.0) }
    }

    #[inline(always)]
    pub fn of(floats: [F; 4]) -> Self {
        Self { axis: Vector::of(floats), w: floats[3] }
    }

    #[inline(always)]
    pub fn floats(self) -> [F; 4] {
        self.axis.join(self.w)
    }

    #[inline(always)]
    pub fn select(mask: Mask<F>, yes: Self, no: Self) -> Self {
        Self { axis: Vector::select(mask, yes.axis, no.axis), w: mask.select(yes.w, no.w) }
    }

    #[inline(always)]
    pub fn inverse(self) -> Self {
        Self { axis: -self.axis, w: self.w }
    }

    #[inline(always)]
    fn square(self) -> F {
        self.w.mul_add(self.w, self.axis.square())
    }

    /// With its length, which is near 1, restored to 1.
    #[inline(always)]
    pub fn restored(self) -> Self {
        let scale = self.square().mul_add(-0.5, 1.5);
        Self { axis: self.axis * scale, w: self.w * scale }
    }

    /// With a length of 1; or no turn, if it has no length.
    #[inline(always)]
    pub fn normalised(self) -> Self {
        let scale = self.square().sqrt().recip();
        let unit = Self { axis: self.axis * scale, w: self.w * scale };
        Self::select(self.square().simd_eq(0.0), Self::identity(scale.token()), unit)
    }

    #[inline(always)]
    pub fn turn(self, vector: Vector<F>) -> Vector<F> {
        let twice = self.axis.cross(vector + vector);
        vector.plus(twice, self.w).plus_cross(self.axis, twice)
    }

    /// Where it takes x, y and z.
    #[inline(always)]
    pub fn axes(self) -> Triad<F> {
        let (Vector { x, y, z }, twice) = (self.axis, self.axis + self.axis);
        let (squares, sines) = (self.axis.each(twice), twice * self.w);
        let (xy, xz, yz) = (x * twice.y, z * twice.x, y * twice.z);
        let one = F::splat(x.token(), 1.0);
        Triad([
            Vector { x: one - (squares.y + squares.z), y: xy + sines.z, z: xz - sines.y },
            Vector { x: xy - sines.z, y: one - (squares.x + squares.z), z: yz + sines.x },
            Vector { x: xz + sines.y, y: yz - sines.x, z: one - (squares.x + squares.y) },
        ])
    }

    /// The turn by the length of `vector` about its direction: the exponential map.
    #[inline(always)]
    pub fn exp(vector: Vector<F>) -> Self {
        let square = vector.square();
        let sine = square.mul_add(square.mul_add(1.0 / 3840.0, -1.0 / 48.0), 0.5);
        let tail = square.mul_add(square.mul_add(-1.0 / 46080.0, 1.0 / 384.0), -1.0 / 8.0);
        let near = Self { axis: vector * sine, w: square.mul_add(tail, 1.0) };
        let is_far = square.simd_gt(0.25);
        if is_far.any_true() { Self::select(is_far, Self::far_exp(vector), near) } else { near }
    }

    #[cold]
    #[inline(never)]
    fn far_exp(vector: Vector<F>) -> Self {
        vector.x.token().vectorize(
            #[inline(always)]
            || {
                const TWO_TURNS: f32 = 2.0 * TAU;
                let angle = vector.length();
                // A quarter of the angle, within ±π/2, where short series are exact to rounding.
                let x = (angle - (angle * TWO_TURNS.recip()).round_ties_even() * TWO_TURNS) * 0.25;
                let (square, one) = (x * x, F::splat(x.token(), 1.0));
                let (mut sine, mut cosine) = (one, one);
                for n in [12.0f32, 10.0, 8.0, 6.0, 4.0, 2.0] {
                    sine = (sine * square).mul_add(-1.0 / (n * (n + 1.0)), one);
                    cosine = (cosine * square).mul_add(-1.0 / (n * (n - 1.0)), one);
                }
                let sine = sine * x;
                let axis = vector * (sine * cosine * 2.0 / angle);
                Self { axis, w: (sine * sine).mul_add(-2.0, one) }
            },
        )
    }

    /// Its rotation vector, the short way round.
    #[inline(always)]
    pub fn log(self) -> Vector<F> {
        let sine = self.axis.length().max(1e-12);
        let scale = arc_tangent(sine, self.w.abs()) * 2.0 / sine;
        self.axis * self.w.simd_lt(0.0).select(-scale, scale)
    }

    /// A multiple of the turn about y, and then about the new z, that is nearest to this one.
    #[inline(always)]
    pub fn crossed(self) -> Self {
        let [x, y, z] = self.axes().0;
        let ([sy, cy], [sz, cz]) = (halved(z.x, z.z), halved(x.y, y.y));
        Self { axis: Vector { x: sy * sz, y: sy * cz, z: cy * sz }, w: cy * cz }
    }

    /// Its twist, in the turn that is `near`, and its swing. Then for each of those angles, the
    /// vector that takes an angular velocity to its rate.
    #[inline(always)]
    pub fn angles(self, near: F) -> (Vector<F>, Triad<F>) {
        let (zero, one) = (F::splat(near.token(), 0.0), F::splat(near.token(), 1.0));
        let x = self.axes().0[0];
        let sine = x.y.mul_add(x.y, x.z * x.z).sqrt();
        let (bent, inverse) = (sine.simd_gt(1e-6), sine.max(1e-6).recip());
        let about =
            Vector { x: zero, y: bent.select(-x.z * inverse, one), z: only(bent, x.y * inverse) };
        let swing = arc_tangent(sine, x.x);
        let stretch = (bent | x.x.simd_lt(0.0)).select(swing * inverse, one).min(100.0);
        let sideways = x.cross(about) * stretch;
        let twist = arc_tangent(self.axis.x, self.w) * 2.0;
        let twist = ((near - twist) * TAU.recip()).round_ties_even().mul_add(TAU, twist);
        let fold = (x.x + 1.0).max(1e-3).recip();
        let rows = Triad([
            Vector { x: one, y: x.y * fold, z: x.z * fold },
            (about * about.y).plus(sideways, -about.z),
            (about * about.z).plus(sideways, about.y),
        ]);
        (Vector { x: twist, y: about.y * swing, z: about.z * swing }, rows)
    }
}

/// A multiple of the sine and the cosine of half an angle, from a multiple of its own.
#[inline(always)]
fn halved<F: Lanes>(sine: F, cosine: F) -> [F; 2] {
    let (long, is_obtuse) =
        (sine.mul_add(sine, cosine * cosine).sqrt() + cosine.abs(), cosine.simd_lt(0.0));
    let signed = sine.simd_lt(0.0).select(-long, long);
    [is_obtuse.select(signed, sine), is_obtuse.select(sine.abs(), long)]
}

#[inline(always)]
fn arc_tangent<F: Lanes>(y: F, x: F) -> F {
    let (short, long) = (y.abs().min(x.abs()), y.abs().max(x.abs()).max(1e-15));
    let half = short / (short.mul_add(short, long * long).sqrt() + long);
    // Below 1e-12 the square would be denormal, which is slow, and counts for nothing.
    let square = half.max(1e-12) * half.max(1e-12);
    let mut series = F::splat(y.token(), 1.0 / 15.0);
    for odd in [13.0f32, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = (-square).mul_add(series, 1.0 / odd);
    }
    let angle = (half + half) * series;
    let angle = y.abs().simd_gt(x.abs()).select(-angle + FRAC_PI_2, angle);
    let angle = x.simd_lt(0.0).select(-angle + PI, angle);
    y.simd_lt(0.0).select(-angle, angle)
}
