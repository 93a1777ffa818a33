//! What holds for every pairing, in either order and any pose.

use std::cell::Cell;

use glam::{Quat, Vec3A};
use proptest::prelude::*;

use super::cases::{any_case, any_rotation, check, ordinary_case, shape};
use super::oracle::{self, Solid};
use super::{Case, used_points};
use crate::geometry::{Proximity, Shape, ShapeKind};

const CASES: u32 = 5_000;

/// What f32 may lose in the case's longest lengths.
fn rounding(case: &Case) -> f32 {
    1e-6 * (case.a.radius() + case.b.radius() + case.offset.length())
}

/// How far a separation may be from the true one. Two boxes take slack twice: in the choice of
/// axis and in clipping.
fn accuracy(case: &Case) -> f32 {
    let is_box = |shape: &Shape| matches!(shape.kind(), ShapeKind::Cuboid { .. });
    let share = if is_box(&case.a) && is_box(&case.b) { 3e-3 } else { 1e-3 };
    share * case.width() + rounding(case)
}

/// Asserts that `normal` parts the shapes as well as any direction does.
fn assert_best_normal(case: &Case, normal: Vec3A, truth: f32) {
    let sum = Solid::sum(case);
    let along = sum.gap_along(case.offset.as_dvec3(), normal.as_dvec3()) as f32;
    // The direction between two cores that all but meet is only as good as their rounding allows.
    let cores_apart = truth + sum.radius as f32;
    let blur = rounding(case) * if sum.radius > 0.0 { 1.0 } else { 0.1 };
    let angle = if cores_apart > 5e-5 * case.width() { blur / cores_apart } else { 0.0 };
    let allowed = accuracy(case) + angle * (case.a.reach() + case.b.reach());
    assert!(along >= truth - allowed, "{along} of {truth} along {normal}");
}

fn assert_true_separation(case: &Case) {
    let truth = oracle::separation(case);
    match case.collide() {
        Proximity::Apart { clearance, .. } => {
            assert!(clearance > case.margin, "clearance {clearance} is within the margin");
            assert!(clearance <= truth + rounding(case), "clearance {clearance} of {truth}");
        }
        Proximity::Near(manifold) => {
            let least = manifold.least_separation();
            assert!((least - truth).abs() <= accuracy(case), "{truth} but {manifold:?}");
            assert!(truth <= case.margin + accuracy(case), "{truth} is beyond the margin");
            assert_best_normal(case, manifold.normal, truth);
        }
    }
}

fn scaled(shape: &Shape, factor: f32) -> Shape {
    match *shape.kind() {
        ShapeKind::Sphere { radius } => Shape::sphere(radius * factor),
        ShapeKind::Cuboid { half_extents: [x, y, z] } => {
            Shape::cuboid(x * factor, y * factor, z * factor)
        }
        ShapeKind::Capsule { radius, half_height } => {
            Shape::capsule(radius * factor, half_height * factor)
        }
        _ => unreachable!("only sums of segments are drawn"),
    }
}

fn scaled_case(case: &Case, factor: f32) -> Case {
    Case {
        a: scaled(&case.a, factor),
        b: scaled(&case.b, factor),
        offset: case.offset * factor,
        margin: case.margin * factor,
        ..*case
    }
}

#[test]
fn separation_normal_and_clearance_agree_with_brute_force() {
    check(4 * CASES, any_case(), |case| assert_true_separation(&case));
}

#[test]
fn separation_agrees_with_parry() {
    // Parry iterates, and now and then stops short. Brute force must then side with us.
    let overruled = Cell::new(0);
    check(CASES, ordinary_case(), |case| {
        let least = case.manifold().least_separation();
        let parry = oracle::parry_separation(&case);
        if !parry.is_some_and(|parry| (least - parry).abs() <= accuracy(&case)) {
            assert_true_separation(&case);
            overruled.set(overruled.get() + 1);
        }
    });
    assert!(overruled.get() < CASES / 10, "parry differs in {} cases", overruled.get());
}

#[test]
fn points_are_distinct_and_lie_on_both_surfaces() {
    check(2 * CASES, any_case(), |case| {
        let case = Case { margin: f32::MAX, ..case };
        let manifold = case.manifold();
        let (normal, points) = (manifold.normal, used_points(&manifold));
        assert!((normal.length() - 1.0).abs() < 1e-5 && !points.is_empty(), "{manifold:?}");

        let (a, b) = (Solid::of(&case.a, case.rotation_a), Solid::of(&case.b, case.rotation_b));
        // A round shape's point is one radius along the normal from its core.
        let off_surface = |solid: &Solid, point: Vec3A, outward: Vec3A| {
            let on_core = point.as_dvec3() - outward.as_dvec3() * solid.radius;
            (solid.signed_distance(on_core) + solid.radius).abs() as f32
        };
        for (index, point) in points.iter().enumerate() {
            let on_a = case.offset + point.position() - normal * point.separation();
            let errors =
                [off_surface(&a, on_a, normal), off_surface(&b, point.position(), -normal)];
            // The ends of two skew segments share a normal, so one of the two is only near.
            let is_line = matches!(points.len(), 2 | 3);
            let allowed = if is_line { 0.15 * case.width() } else { accuracy(&case) };
            assert!(errors[0].min(errors[1]) <= accuracy(&case), "{errors:?} {manifold:?}");
            assert!(errors[0].max(errors[1]) <= allowed, "{errors:?} {manifold:?}");
            for other in &points[..index] {
                let apart = (other.position() - point.position()).cross(normal).length();
                assert!(apart > 5e-3 * case.width(), "{manifold:?}");
            }
        }
    });
}

#[test]
fn swapping_the_shapes_reverses_the_normal() {
    check(CASES, any_case(), |case| {
        let case = Case { margin: f32::MAX, ..case };
        let (forward, backward) = (case.manifold(), case.swapped().manifold());
        let least = forward.least_separation();
        assert!((least - backward.least_separation()).abs() <= accuracy(&case));
        // Where directions tie the two may differ, so the reversed one need only be as good.
        assert_best_normal(&case, -backward.normal, oracle::separation(&case));
    });
}

#[test]
fn accuracy_is_the_same_at_any_scale() {
    check(CASES, (any_case(), -3f32..3.0), |(case, exponent)| {
        assert_true_separation(&scaled_case(&case, 10f32.powf(exponent)));
    });
}

#[test]
fn scaling_by_a_power_of_two_changes_no_choice() {
    check(CASES, (any_case(), -12..=12), |(case, exponent)| {
        let factor = 2f32.powi(exponent);
        // Such scaling is exact, but for lengths whose squares underflow.
        let agree = |plain: f32, scaled: f32| (scaled / factor - plain).abs() < 1e-12;
        match (case.collide(), scaled_case(&case, factor).collide()) {
            (Proximity::Apart { clearance: plain, .. }, Proximity::Apart { clearance, .. }) => {
                assert!(agree(plain, clearance));
            }
            (Proximity::Near(plain), Proximity::Near(scaled)) => {
                assert_eq!((plain.normal, plain.count), (scaled.normal, scaled.count));
                for (plain, scaled) in used_points(&plain).iter().zip(scaled.points) {
                    assert!(agree(plain.separation(), scaled.separation()));
                    assert!(
                        (0..3).all(|axis| agree(plain.position()[axis], scaled.position()[axis]))
                    );
                }
            }
            differing => panic!("{differing:?}"),
        }
    });
}

#[test]
fn shapes_at_one_place_part_by_the_shortest_way() {
    check(CASES / 4, (any_case(), any::<bool>()), |(case, is_twin)| {
        let case = Case { offset: Vec3A::ZERO, ..case };
        let twin = Case { b: case.a.clone(), rotation_b: case.rotation_a, ..case.clone() };
        assert_true_separation(if is_twin { &twin } else { &case });
    });
}

#[test]
fn small_shapes_keep_their_precision_all_over_a_vast_ground() {
    let across = || prop_oneof![-2000f32..2000.0, 1999.98f32..2000.02];
    let rotation = prop_oneof![Just(Quat::IDENTITY), any_rotation()];
    check(CASES, (shape(), rotation, across(), across(), 0.5f32..1.5), |(b, turn, x, z, lift)| {
        let b = scaled(&b, 0.01);
        let height = 0.01 + b.extent(turn.into())[1].y * lift;
        let case = Case::new(Shape::cuboid(2000.0, 0.01, 2000.0), b, [x, height, z]);
        let case = Case { margin: 1.0, ..case.turned(Quat::IDENTITY, turn) };
        let truth = oracle::separation(&case);
        for manifold in [case.manifold(), case.swapped().manifold()] {
            let error = (manifold.least_separation() - truth).abs();
            assert!(error <= 2e-3 * case.width(), "{truth} but {manifold:?}");
        }
    });
}
