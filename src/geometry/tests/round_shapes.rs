//! Known manifolds of spheres and capsules.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3A};

use super::cases::{any_case, check};
use super::{Case, used_points};
use crate::geometry::Shape;

/// Lays a capsule along x, with its +x end raised by `tilt`.
fn lying(tilt: f32) -> Quat {
    Quat::from_rotation_z(tilt - FRAC_PI_2)
}

fn capsule_on_cube(half_height: f32, offset: [f32; 3], rotation: Quat) -> Case {
    Case::new(Shape::cuboid(1.0, 1.0, 1.0), Shape::capsule(0.25, half_height), offset)
        .turned(Quat::IDENTITY, rotation)
}

fn capsules(offset: [f32; 3]) -> Case {
    Case::new(Shape::capsule(0.5, 1.0), Shape::capsule(0.5, 1.0), offset)
}

#[test]
fn a_spheres_point_lies_along_the_normal_from_its_centre() {
    check(2_000, any_case(), |case| {
        let case = Case { b: Shape::sphere(0.3), margin: f32::MAX, ..case };
        let manifold = case.manifold();
        assert_eq!((manifold.count, manifold.points[0].position()), (1, manifold.normal * -0.3));

        let swapped = case.swapped().manifold();
        let (position, separation) = (swapped.points[0].position(), swapped.points[0].separation());
        let arm = position - case.offset - swapped.normal * separation;
        // A centre within rounding of the other's core takes its normal from elsewhere.
        let noise = if separation < -0.299 { 2e-4 * case.width() } else { 0.0 };
        let allowed = noise + 1e-6 * (1.0 + case.offset.length());
        assert!(arm.abs_diff_eq(swapped.normal * 0.3, allowed), "{arm} {swapped:?}");
    });
}

#[test]
fn coincident_centres_part_along_the_fallback_but_square_to_a_capsule() {
    let fallback_normal = Vec3A::new(0.0, 0.6, -0.8);
    let (ball, capsule) = (Shape::sphere(0.5), Shape::capsule(0.5, 1.0));
    for (a, b, normal) in [
        (&ball, &ball, fallback_normal),
        (&capsule, &ball, Vec3A::NEG_Z),
        (&ball, &capsule, Vec3A::NEG_Z),
        (&capsule, &capsule, Vec3A::NEG_Z),
    ] {
        let manifold =
            Case { fallback_normal, ..Case::new(a.clone(), b.clone(), [0.0; 3]) }.manifold();
        assert!(manifold.normal.abs_diff_eq(normal, 1e-6), "{a:?} {b:?} {manifold:?}");
        assert_eq!(manifold.least_separation(), -1.0);
    }
}

#[test]
fn a_tilted_capsule_gives_its_raised_end_too() {
    for tilt in [0.0, 1e-6, 0.1, 1.0] {
        let end = lying(tilt) * Vec3A::Y * 0.5;
        let points =
            [([-end.x, -end.y - 0.25, 0.0], 0.0), ([end.x, end.y - 0.25, 0.0], 2.0 * end.y)];
        let case = capsule_on_cube(0.5, [0.1, 1.25 + end.y, 0.3], lying(tilt));
        case.assert_contact(Vec3A::Y, &points, 1e-6);
    }
}

#[test]
fn an_upright_capsule_or_one_of_no_length_stands_on_one_point() {
    let upright = capsule_on_cube(0.5, [0.0, 1.75, 0.0], Quat::IDENTITY);
    upright.assert_contact(Vec3A::Y, &[([0.0, -0.75, 0.0], 0.0)], 0.0);
    let ball = capsule_on_cube(0.0, [0.0, 1.25, 0.0], lying(0.0));
    ball.assert_contact(Vec3A::Y, &[([0.0, -0.25, 0.0], 0.0)], 0.0);
}

#[test]
fn an_overhanging_capsule_rests_on_the_rims_even_with_its_core_inside() {
    for depth in [0.0, 0.25, 0.6] {
        let points = [([-1.0, -0.25, 0.0], -depth), ([1.0, -0.25, 0.0], -depth)];
        let case = capsule_on_cube(3.0, [0.0, 1.25 - depth, 0.0], lying(0.0));
        case.assert_contact(Vec3A::Y, &points, 1e-3);
    }
}

#[test]
fn a_capsule_along_an_edge_touches_at_both_ends() {
    let points = [([-0.5, -0.2, -0.15], 0.0), ([0.25, -0.2, -0.15], 0.0)];
    let case = capsule_on_cube(0.5, [0.75, 1.2, 1.15], lying(0.0));
    case.assert_contact(Vec3A::new(0.0, 0.8, 0.6), &points, 1e-6);
}

#[test]
fn parallel_capsules_touch_at_the_ends_of_their_overlap() {
    let points = [([-0.5, -1.0, 0.0], 0.0), ([-0.5, 0.5, 0.0], 0.0)];
    capsules([1.0, 0.5, 0.0]).assert_contact(Vec3A::X, &points, 0.0);
    capsules([0.0, 3.0, 0.0]).assert_contact(Vec3A::Y, &[([0.0, -1.5, 0.0], 0.0)], 0.0);
}

#[test]
fn nearly_parallel_capsules_touch_at_both_ends() {
    for skew in [Quat::from_rotation_x(0.05), Quat::from_rotation_z(0.05)] {
        let manifold = capsules([1.04, 0.0, 0.0]).turned(Quat::IDENTITY, skew).manifold();
        let ys = || used_points(&manifold).iter().map(|point| point.position().y);
        assert!(ys().any(|y| y < -0.9) && ys().any(|y| y > 0.9), "{manifold:?}");
    }
}

#[test]
fn crossed_capsules_touch_at_one_point() {
    let case = capsules([0.25, 0.5, 1.0]).turned(Quat::IDENTITY, lying(0.0));
    case.assert_contact(Vec3A::Z, &[([-0.25, 0.0, -0.5], 0.0)], 1e-6);
}
