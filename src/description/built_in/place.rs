//! What all built-in scenes use to lay bodies out.

use crate::description::format::body::{BodySpec, Type};
use crate::description::format::shape::ShapeSpec;
use crate::{Body, Shape};

pub(super) fn slab(half_extents: [f64; 3], position: [f64; 3]) -> BodySpec {
    let mut slab = BodySpec::new(ShapeSpec::Box(half_extents), position);
    slab.r#type = Some(Type::Static);
    slab
}

pub(super) fn ground(half_width: f64) -> BodySpec {
    slab([half_width, 1.0, half_width], [0.0, -1.0, 0.0])
}

/// A ground without edges, for grains that roll far.
pub(super) fn plane(friction: f32) -> BodySpec {
    BodySpec::from(&Body::fixed(Shape::plane([0.0, 1.0, 0.0])).friction(friction))
}

/// Where place `number` lies in a row of `length` places, 1 apart and centred on 0.
pub(super) fn centred(number: u64, length: u64) -> f64 {
    number as f64 - (length - 1) as f64 / 2.0
}

/// The least whole number whose `power`th power reaches `value`.
pub(super) fn root_above(value: u64, power: u32) -> u64 {
    (1..value).find(|root| root.pow(power) >= value).unwrap_or(value)
}

/// Rounding hides the last bits of sines and logarithms, which vary by platform.
pub(super) fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    (value * scale).round() / scale
}

/// The x and z of place `number` of `count`, in a square grid that is centred on the origin.
pub(super) fn grid_place(number: u64, count: u64, pitch: f64) -> [f64; 2] {
    let side = (count - 1).isqrt() + 1;
    [centred(number % side, side), centred(number / side, count.div_ceil(side))]
        .map(|at| at * pitch)
}

/// A ground that reaches `margin` beyond such a grid.
pub(super) fn ground_under(count: u64, pitch: f64, margin: f64) -> BodySpec {
    ground((count - 1).isqrt() as f64 * pitch / 2.0 + margin)
}
