use glam::{DQuat, DVec3, Vec3, Vec3A};

use super::*;

#[test]
fn a_cross_product_rounds_each_of_its_products() {
    // Fused, the square would keep the 2⁻²⁴ that rounding takes from the other.
    let near_one = 1.0 + 2f32.powi(-12);
    let vector = Vec3A::splat(near_one);
    assert_eq!(vector.crossed(vector), Vec3A::ZERO);
    assert_eq!(
        Vec3A::new(1.0, 2.0, 3.0).crossed(Vec3A::new(5.0, 7.0, 11.0)).to_array(),
        [1.0, 4.0, -3.0]
    );
}

#[test]
fn a_third_of_a_turn_about_the_diagonal_takes_each_axis_to_the_next() {
    let vector = DVec3::ONE.normalize() * std::f64::consts::TAU / 3.0;
    let (wide, narrow) =
        (DQuat::from_rotation_vector(vector), Quat::from_scaled_axis(vector.as_vec3()));
    assert!((wide * DVec3::X).abs_diff_eq(DVec3::Y, 1e-15));
    assert!((narrow * Vec3::Y).abs_diff_eq(Vec3::Z, 1e-6));
    assert!(wide.rotation_vector().abs_diff_eq(vector, 1e-15));
}

#[test]
fn the_way_between_two_rotations_is_the_short_one() {
    let (from, to) = (DQuat::about_z(0.2), -DQuat::about_z(1.0));
    assert!((from.angle_from(to) - 0.8).abs() < 1e-15);
    assert!(from.part_way_to(to, 0.25).abs_diff_eq(DQuat::about_z(0.4), 1e-15));
}
