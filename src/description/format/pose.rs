//! Rigid transforms in double precision, for the importers and the exact backend.

use glam::{DQuat, DVec3};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Pose {
    pub position: DVec3,
    pub rotation: DQuat,
}

impl Pose {
    /// Where a point in its own axes lies.
    pub fn point(&self, local: DVec3) -> DVec3 {
        self.position + self.rotation * local
    }

    /// Where a pose in its own axes lies.
    pub fn carry(&self, inner: &Self) -> Self {
        Self { position: self.point(inner.position), rotation: self.rotation * inner.rotation }
    }

    /// Where `other` is, seen from this pose.
    pub fn view(&self, other: &Self) -> Self {
        let back = self.rotation.inverse();
        Self { position: back * (other.position - self.position), rotation: back * other.rotation }
    }

    /// What is rigid in a transform. It keeps the direction of y, and takes a mirror to be of x.
    #[cfg(feature = "import")]
    pub fn rigid_part(transform: glam::DAffine3) -> Self {
        let y = transform.matrix3.y_axis.normalize_or(DVec3::Y);
        let x = y.cross(transform.matrix3.z_axis).normalize_or(y.any_orthonormal_vector());
        let rotation = DQuat::from_mat3(&glam::DMat3::from_cols(x, y, x.cross(y))).normalize();
        Self { position: transform.translation, rotation }
    }
}
