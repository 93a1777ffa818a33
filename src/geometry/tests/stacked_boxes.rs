//! The exact manifolds that walls, pyramids and towers stand on.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, SQRT_2};

use glam::{Quat, Vec3, Vec3A};
use proptest::array::uniform3;

use super::cases::check;
use super::{Case, used_points};
use crate::geometry::Shape;

fn cubes(offset: [f32; 3]) -> Case {
    Case::new(Shape::cuboid(0.5, 0.5, 0.5), Shape::cuboid(0.5, 0.5, 0.5), offset)
}

/// Touching points at each of `xs` by each of `zs`, on a unit cube's underside.
fn underside(xs: &[f32], zs: &[f32]) -> Vec<([f32; 3], f32)> {
    xs.iter().flat_map(|&x| zs.iter().map(move |&z| ([x, -0.5, z], 0.0))).collect()
}

/// Offsets of a cube on the layer above, and where it touches.
fn layer_above() -> impl Iterator<Item = ([f32; 3], Vec<([f32; 3], f32)>)> {
    let along: [(f32, &[f32]); 5] = [
        (-1.0, &[0.5]),
        (-0.5, &[0.0, 0.5]),
        (0.0, &[-0.5, 0.5]),
        (0.5, &[-0.5, 0.0]),
        (1.0, &[-0.5]),
    ];
    along.into_iter().flat_map(move |(x, xs)| along.map(|(z, zs)| ([x, 1.0, z], underside(xs, zs))))
}

#[test]
fn cubes_touch_exactly_by_faces_edges_and_corners() {
    for (offset, points) in layer_above() {
        Case { margin: 0.0, ..cubes(offset) }.assert_contact(Vec3A::Y, &points, 0.0);
    }
}

#[test]
fn a_nudge_or_twist_of_a_millionth_changes_nothing() {
    let small = || uniform3(-1e-6f32..1e-6);
    check(200, (small(), small(), small()), |(nudge, twist_a, twist_b)| {
        let [a, b] = [twist_a, twist_b].map(|twist| Quat::from_scaled_axis(twist.into()));
        for (offset, points) in layer_above() {
            let offset = Vec3::from(offset) + Vec3::from(nudge);
            cubes(offset.into()).turned(a, b).assert_contact(Vec3A::Y, &points, 1e-5);
        }
    });
}

#[test]
fn cubes_side_by_side_touch_at_four_corners() {
    let points = [[-0.5, -0.5], [-0.5, 0.5], [0.5, -0.5], [0.5, 0.5]];
    let points = points.map(|[y, z]| ([0.5, y, z], 0.0));
    cubes([-1.0, 0.0, 0.0]).assert_contact(Vec3A::NEG_X, &points, 0.0);
}

#[test]
fn a_slightly_twisted_cube_still_stands_on_its_corners() {
    let corners = underside(&[-0.5, 0.5], &[-0.5, 0.5]);
    for twist in [1e-5, 1e-4, 1e-3, 2e-3, 1e-2, 3e-2] {
        let case = cubes([0.0, 1.0, 0.0]).turned(Quat::IDENTITY, Quat::from_rotation_y(twist));
        case.assert_contact(Vec3A::Y, &corners, twist);
    }
}

#[test]
fn an_octagon_of_overlap_is_reduced_to_a_centred_square() {
    for twist in [0.2, 0.5, FRAC_PI_4, 1.2] {
        let case = cubes([0.0, 1.0, 0.0]).turned(Quat::IDENTITY, Quat::from_rotation_y(twist));
        let manifold = case.manifold();
        let [a, b, c, d] = manifold.points.map(|point| point.position());
        assert_eq!(manifold.count, 4);
        assert!(((a + b + c + d) / 4.0).abs_diff_eq(Vec3A::new(0.0, -0.5, 0.0), 1e-5));
        assert!((c - a).cross(d - b).length() / 2.0 > 0.58, "{manifold:?}");
    }
}

#[test]
fn a_tilted_box_gives_its_raised_corners_too() {
    let tilt = Quat::from_rotation_z(0.3);
    let cube = Shape::cuboid(0.5, 0.5, 0.5);
    let height = cube.extent(tilt.into())[1].y;
    let points: Vec<_> = underside(&[-0.5, 0.5], &[-0.5, 0.5])
        .iter()
        .map(|&(corner, _)| tilt * Vec3A::from(corner))
        .map(|corner| (corner.to_array(), height + corner.y))
        .collect();
    Case::new(Shape::cuboid(50.0, 1.0, 50.0), cube, [3.0, 1.0 + height, -7.0])
        .turned(Quat::IDENTITY, tilt)
        .assert_contact(Vec3A::Y, &points, 1e-6);
}

#[test]
fn a_centimetre_cube_has_exact_corners_far_out_on_a_vast_ground() {
    let (ground, cube) = (Shape::cuboid(2000.0, 1.0, 2000.0), Shape::cuboid(0.005, 0.005, 0.005));
    let corners = [[-0.005, -0.005], [-0.005, 0.005], [0.005, -0.005], [0.005, 0.005]];
    let points = corners.map(|[x, z]| ([x, -0.005, z], 0.0));
    Case::new(ground, cube, [1900.3, 1.005, -1234.5]).assert_contact(Vec3A::Y, &points, 1e-7);
}

#[test]
fn crossed_edges_meet_at_one_point() {
    let (ridge_a, ridge_b) = (Quat::from_rotation_x(FRAC_PI_4), Quat::from_rotation_z(FRAC_PI_4));
    let point = ([0.0, -FRAC_1_SQRT_2, -0.1], -0.01);
    let case = cubes([0.2, SQRT_2 - 0.01, 0.1]).turned(ridge_a, ridge_b);
    case.assert_contact(Vec3A::Y, &[point], 1e-6);
}

#[test]
fn nearly_parallel_edges_meet_at_both_ends() {
    let ridge = Quat::from_rotation_x(FRAC_PI_4);
    for skew in [Quat::IDENTITY, Quat::from_rotation_y(0.02), Quat::from_rotation_z(0.02)] {
        let manifold = cubes([0.0, SQRT_2 + 0.03, 0.0]).turned(ridge, skew * ridge).manifold();
        let xs = || used_points(&manifold).iter().map(|point| point.position().x);
        assert!(manifold.normal.y > 0.99, "{manifold:?}");
        assert!(xs().any(|x| x < -0.45) && xs().any(|x| x > 0.45), "{manifold:?}");
    }
}

#[test]
fn distant_corners_and_edges_get_the_direction_between_them() {
    let corners = Case { margin: 5.0, ..cubes([2.0, 3.0, 3.0]) };
    corners.assert_contact(Vec3A::new(1.0, 2.0, 2.0) / 3.0, &[([-0.5; 3], 3.0)], 1e-6);

    let edges = Case { margin: 5.0, ..cubes([2.5, 3.0, 0.0]) };
    let ends = [([-0.5, -0.5, -0.5], 2.5), ([-0.5, -0.5, 0.5], 2.5)];
    edges.assert_contact(Vec3A::new(0.6, 0.8, 0.0), &ends, 1e-6);
}

#[test]
fn cubes_at_one_place_part_by_the_face_nearest_the_fallback() {
    let quarter = Quat::from_rotation_x(FRAC_PI_2);
    for axis in Vec3A::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let fallback_normal = (axis + Vec3A::splat(0.2)).normalize();
        let case = Case { fallback_normal, ..cubes([0.0; 3]).turned(quarter, Quat::IDENTITY) };
        let manifold = case.manifold();
        assert!(manifold.normal.abs_diff_eq(axis, 1e-6) && manifold.count == 4, "{manifold:?}");
        assert!(manifold.points.iter().all(|point| (point.separation() + 1.0).abs() < 1e-6));
    }
}
