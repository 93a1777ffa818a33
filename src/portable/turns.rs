//! Rotations of double precision, to and from angles.

use glam::{DQuat, DVec3};

use super::Functions;

/// For [`DQuat`].
pub(crate) trait Turns: Sized {
    /// The turn by `angle` about a unit `axis`.
    fn about(axis: DVec3, angle: f64) -> Self;

    fn about_x(angle: f64) -> Self {
        Self::about(DVec3::X, angle)
    }

    fn about_y(angle: f64) -> Self {
        Self::about(DVec3::Y, angle)
    }

    fn about_z(angle: f64) -> Self {
        Self::about(DVec3::Z, angle)
    }

    /// The turn by the length of `vector` about its direction.
    fn from_rotation_vector(vector: DVec3) -> Self;

    /// The inverse of that. Its length is up to a whole turn.
    fn rotation_vector(self) -> DVec3;

    /// The angle of the shortest turn that takes it to `other`.
    fn angle_from(self, other: Self) -> f64;

    /// The rotation that is this `share` of the way along the shortest turn to `other`.
    fn part_way_to(self, other: Self, share: f64) -> Self;
}

impl Turns for DQuat {
    fn about(axis: DVec3, angle: f64) -> Self {
        let (sine, cosine) = (0.5 * angle).libm_sin_cos();
        // Adding zero turns −0 into 0, which a scene file would show.
        Self::from_vec4((axis * sine + DVec3::ZERO).extend(cosine))
    }

    fn from_rotation_vector(vector: DVec3) -> Self {
        let angle = vector.length();
        if angle == 0.0 { Self::IDENTITY } else { Self::about(vector / angle, angle) }
    }

    fn rotation_vector(self) -> DVec3 {
        let sine = self.xyz().length();
        self.xyz().normalize_or_zero() * (2.0 * sine.libm_atan2(self.w))
    }

    fn angle_from(self, other: Self) -> f64 {
        shortest_turn(self, other).length()
    }

    fn part_way_to(self, other: Self, share: f64) -> Self {
        self * Self::from_rotation_vector(shortest_turn(self, other) * share)
    }
}

/// As a rotation vector, in the axes of `from`.
fn shortest_turn(from: DQuat, to: DQuat) -> DVec3 {
    let turn = from.conjugate() * to;
    if turn.w < 0.0 { -turn } else { turn }.rotation_vector()
}
