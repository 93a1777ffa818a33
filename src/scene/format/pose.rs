//! Rigid transforms in double precision.

use std::ops::Mul;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::Frame;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Pose {
    pub position: DVec3,
    pub rotation: DQuat,
}

impl Pose {
    pub fn at(position: DVec3) -> Self {
        Self { position, ..Self::default() }
    }

    pub fn turned(rotation: DQuat) -> Self {
        Self { rotation, ..Self::default() }
    }

    /// A joint's frame, whose x is the unit vector `axis`.
    pub fn along(position: DVec3, axis: DVec3) -> Self {
        Self { position, rotation: DQuat::from_rotation_arc(DVec3::X, axis) }
    }

    /// What is rigid in a transform. It keeps the direction of y, and takes a mirror to be of x.
    pub fn rigid_part(transform: DAffine3) -> Self {
        let y = transform.matrix3.y_axis.normalize_or(DVec3::Y);
        let x = y.cross(transform.matrix3.z_axis).normalize_or(y.any_orthonormal_vector());
        let rotation = DQuat::from_mat3(&DMat3::from_cols(x, y, x.cross(y))).normalize();
        Self { position: transform.translation, rotation }
    }

    pub fn inverse(self) -> Self {
        let rotation = self.rotation.conjugate();
        Self { position: rotation * -self.position, rotation }
    }

    pub fn carry(self, point: DVec3) -> DVec3 {
        self.position + self.rotation * point
    }
}

impl Mul for Pose {
    type Output = Self;

    fn mul(self, inner: Self) -> Self {
        let rotation = (self.rotation * inner.rotation).normalize();
        Self { position: self.carry(inner.position), rotation }
    }
}

impl From<Pose> for Frame {
    fn from(pose: Pose) -> Self {
        Self::at_precise(pose.position.into()).rotation(pose.rotation.as_quat())
    }
}
