//! A joint's three angles, a batch at a time. The twin of wgsl/angles.wgsl, which explains them.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use fearless_simd::prelude::*;

use super::lanes::{Floats, Mask, Vector, splat};
use super::matrices::{Rotation, Triad};

#[inline(always)]
fn arc_tangent<S: Simd>(y: Floats<S>, x: Floats<S>) -> Floats<S> {
    let ratio = y.abs().min(x.abs()) / y.abs().max(x.abs()).max(1e-30);
    let half = ratio / (ratio.mul_add(ratio, 1.0).sqrt() + 1.0);
    // Below 1e-12 the square would be denormal, which is slow, and counts for nothing.
    let square = half.max(1e-12) * half.max(1e-12);
    let mut series = splat(y.token(), 1.0 / 15.0);
    for odd in [13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = (-square).mul_add(series, 1.0 / odd);
    }
    let angle = (half + half) * series;
    let angle = y.abs().simd_gt(x.abs()).select(-angle + FRAC_PI_2, angle);
    let angle = x.simd_lt(0.0).select(-angle + PI, angle);
    y.simd_lt(0.0).select(-angle, angle)
}

#[inline(always)]
fn unwrap<S: Simd>(angle: Floats<S>, near: Floats<S>) -> Floats<S> {
    ((near - angle) * TAU.recip()).round_ties_even().mul_add(TAU, angle)
}

/// The angles of `turn`, and for each the vector that takes an angular velocity to its rate.
#[inline(always)]
pub(super) fn angles<S: Simd>(
    turn: Rotation<S>,
    cardan: Mask<S>,
    near: Vector<S>,
) -> (Vector<S>, Triad<S>) {
    let simd = turn.w.token();
    let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
    let [x, y, z]: [Vector<S>; 3] = turn.axes().0;
    let sine: Floats<S> = x.y.mul_add(x.y, x.z * x.z).sqrt();
    let bent = sine.simd_gt(1e-6);
    let about: Vector<S> =
        Vector { x: zero, y: bent.select(-x.z / sine, one), z: bent.select(x.y / sine, zero) };
    let across = Vector::<S> { x: zero, y: -about.z, z: about.y };
    let swing = arc_tangent::<S>(sine, x.x);
    let stretch = (bent | x.x.simd_lt(0.0)).select(swing / sine.max(1e-6), one).min(100.0);
    let sideways = x.cross(about) * stretch;
    let twist = arc_tangent::<S>(turn.axis.x, turn.w) * 2.0;
    let values = Vector { x: unwrap::<S>(twist, near.x), y: about.y * swing, z: about.z * swing };
    let fold = (x.x + 1.0).max(1e-3).recip();
    let rows = Triad([
        Vector { x: one, y: x.y * fold, z: x.z * fold },
        (about * about.y).plus(sideways, across.y),
        (about * about.z).plus(sideways, across.z),
    ]);
    if cardan.all_false() {
        return (values, rows);
    }
    let square = z.x.mul_add(z.x, z.z * z.z).max(1e-6);
    let (cosine, up) = (square.sqrt(), Vector::<S> { x: zero, y: one, z: zero });
    let crossed = Vector {
        x: arc_tangent::<S>(-z.y, cosine),
        y: unwrap::<S>(arc_tangent::<S>(z.x, z.z), near.y),
        z: unwrap::<S>(arc_tangent::<S>(x.y, y.y), near.z),
    };
    let crossed_rows = Triad([
        up.cross(z) * cosine.recip(),
        up.plus(z, -z.y) * square.recip(),
        z.plus(up, -z.y) * square.recip(),
    ]);
    (Vector::select(cardan, crossed, values), Triad::select(cardan, crossed_rows, rows))
}

/// The rotation vector of `turn`, the short way round.
#[inline(always)]
pub(super) fn rotation_vector<S: Simd>(turn: Rotation<S>) -> Vector<S> {
    let sine = turn.axis.dot(turn.axis).sqrt().max(1e-12);
    let scale = arc_tangent::<S>(sine, turn.w.abs()) * 2.0 / sine;
    turn.axis * turn.w.simd_lt(0.0).select(-scale, scale)
}
