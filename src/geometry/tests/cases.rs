//! Random cases, weighted towards the alignments and near misses at which collision code fails.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use glam::{DVec3, Quat, Vec3, Vec3A};
use proptest::array::{uniform3, uniform6};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::Case;
use super::oracle::Solid;
use crate::geometry::Shape;

/// Runs `test` on `cases` values, which are the same in every run.
#[track_caller]
pub(super) fn check<S: Strategy>(cases: u32, values: S, test: impl Fn(S::Value)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&values, |value| {
        test(value);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
}

fn power_of_ten(least: f32, most: f32) -> impl Strategy<Value = f32> {
    (least..most).prop_map(|exponent| 10f32.powf(exponent))
}

fn size() -> impl Strategy<Value = f32> {
    prop_oneof![2 => Just(0.5), 2 => 0.2f32..2.0, 1 => power_of_ten(-1.0, 1.0)]
}

pub(super) fn shape() -> impl Strategy<Value = Shape> {
    let half_height = prop_oneof![1 => Just(0.0), 9 => size()];
    prop_oneof![
        1 => size().prop_map(Shape::sphere),
        2 => (size(), half_height).prop_map(|(radius, half)| Shape::capsule(radius, half)),
        3 => uniform3(size()).prop_map(|[x, y, z]| Shape::cuboid(x, y, z)),
    ]
}

/// Any convex shape.
pub(super) fn solid() -> impl Strategy<Value = Shape> {
    let cloud = (proptest::collection::vec(any_direction(), 6..24), uniform3(0.2f32..2.0));
    let hull = |(points, sizes): (Vec<Vec3>, [f32; 3])| {
        let points = points.into_iter().map(|point| (point * Vec3::from(sizes) + 0.1).into());
        Shape::hull(&points.collect::<Vec<_>>()).ok()
    };
    prop_oneof![
        2 => shape(),
        1 => (size(), size()).prop_map(|(radius, half)| Shape::cylinder(radius, half)),
        1 => (size(), size()).prop_map(|(radius, half)| Shape::cone(radius, half)),
        2 => cloud.prop_filter_map("flat", hull),
    ]
}

pub(super) fn any_direction() -> impl Strategy<Value = Vec3> {
    uniform3(-1f32..1.0).prop_map(|vector| Vec3::from(vector).normalize_or(Vec3::Y))
}

fn direction() -> impl Strategy<Value = Vec3> {
    let on_grid = uniform3(select(&[-1.0, 0.0, 0.0, 1.0][..]));
    prop_oneof![any_direction(), on_grid.prop_map(|v| Vec3::from(v).normalize_or(Vec3::Y))]
}

pub(super) fn any_rotation() -> impl Strategy<Value = Quat> {
    (any_direction(), -PI..PI).prop_map(|(axis, angle)| Quat::from_axis_angle(axis, angle))
}

/// Mostly one that leaves some axes parallel, or nearly so.
fn rotation() -> impl Strategy<Value = Quat> {
    let turn = || {
        let angle = prop_oneof![3 => select(&[0.0, FRAC_PI_2, FRAC_PI_4, PI][..]), 1 => -PI..PI];
        (0..3usize, angle).prop_map(|(axis, angle)| Quat::from_axis_angle(Vec3::AXES[axis], angle))
    };
    let tilt = prop_oneof![1 => Just(0.0), 3 => power_of_ten(-7.0, -0.3)];
    let aligned = (turn(), turn(), direction(), tilt)
        .prop_map(|(first, second, axis, tilt)| first * second * Quat::from_axis_angle(axis, tilt));
    prop_oneof![1 => any_rotation(), 3 => aligned]
}

/// Shapes with their corners, edges or faces together, then moved by anything from nothing to
/// several widths.
pub(super) fn awkward_case() -> impl Strategy<Value = Case> {
    let rotation_a = prop_oneof![Just(Quat::IDENTITY), any_rotation()];
    let share = prop_oneof![4 => select(&[-1.0, 1.0][..]), 1 => Just(0.0), 2 => -1f64..1.0];
    let gap = prop_oneof![1 => Just(0.0), 3 => power_of_ten(-7.0, 0.0), 3 => 0f32..4.0];
    let margin = prop_oneof![Just(0.0), power_of_ten(-3.0, 1.0), Just(1e3)];
    let placing = (uniform6(share), direction(), any::<bool>(), gap);
    (shape(), shape(), rotation_a, rotation(), placing, margin, direction()).prop_map(
        |(a, b, rotation_a, relative, (shares, away, by_radii, gap), margin, fallback)| {
            let rotation_b = (rotation_a * relative).normalize();
            let case = Case::new(a, b, [0.0; 3]).turned(rotation_a, rotation_b);
            let sum = Solid::sum(&case);
            let on_core: DVec3 = sum.spans.iter().zip(shares).map(|(span, s)| *span * s).sum();
            let distance = gap * case.width() + if by_radii { sum.radius as f32 } else { 0.0 };
            let offset = on_core.as_vec3a() + rotation_a * Vec3A::from(away) * distance;
            Case { offset, margin, fallback_normal: fallback.into(), ..case }
        },
    )
}

/// Shapes with nothing aligned, from deep overlap to well apart, and always within the margin.
pub(super) fn ordinary_case() -> impl Strategy<Value = Case> {
    (shape(), shape(), any_rotation(), any_rotation(), any_direction(), 0.05f32..1.2).prop_map(
        |(a, b, rotation_a, rotation_b, away, share)| {
            let offset = away * share * (a.radius() + b.radius());
            Case { margin: 1e3, ..Case::new(a, b, offset.into()).turned(rotation_a, rotation_b) }
        },
    )
}

pub(super) fn any_case() -> impl Strategy<Value = Case> {
    prop_oneof![3 => awkward_case(), 1 => ordinary_case()]
}
