//! What importers do with poses. Their products are kept of unit length, since chains may be long.

use std::ops::Mul;

use glam::{DQuat, DVec3};

use crate::Frame;
use crate::description::format::pose::Pose;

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

    pub fn inverse(self) -> Self {
        let rotation = self.rotation.conjugate();
        Self { position: rotation * -self.position, rotation }
    }
}

impl Mul for Pose {
    type Output = Self;

    fn mul(self, inner: Self) -> Self {
        let rotation = (self.rotation * inner.rotation).normalize();
        Self { position: self.point(inner.position), rotation }
    }
}

impl From<Pose> for Frame {
    fn from(pose: Pose) -> Self {
        Self::at_precise(pose.position.into()).rotation(pose.rotation.as_quat())
    }
}
