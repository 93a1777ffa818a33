//! Mass properties and bounds, against parry.

use glam::{DVec3, Vec3A};

use super::cases::{any_rotation, check, shape};
use super::oracle::{parry_pose, parry_shape};

#[test]
fn volume_and_moments_agree_with_parry() {
    check(500, shape(), |shape| {
        let (volume, moments) = (shape.volume(), shape.bulk().inertia * DVec3::ONE);
        let parry = parry_shape(&shape).mass_properties(1.0);
        let inertia = parry.reconstruct_inertia_matrix();
        let diagonal = [inertia.x_axis.x, inertia.y_axis.y, inertia.z_axis.z];
        let ratios = moments * volume / DVec3::from(diagonal.map(f64::from));
        assert!((volume / f64::from(parry.mass()) - 1.0).abs() < 1e-5);
        assert!(ratios.abs_diff_eq(DVec3::ONE, 1e-5), "{ratios}");
    });
}

#[test]
fn bounds_agree_with_parry() {
    check(500, (shape(), any_rotation()), |(shape, rotation)| {
        let parry = parry_shape(&shape);
        let half = parry.compute_aabb(&parry_pose(Vec3A::ZERO, rotation)).half_extents();
        let tolerance = 1e-5 * shape.radius();
        assert!(shape.extent(rotation)[1].abs_diff_eq(half.to_array().into(), tolerance));
        assert!((shape.radius() - parry.compute_local_bounding_sphere().radius).abs() < tolerance);
    });
}
