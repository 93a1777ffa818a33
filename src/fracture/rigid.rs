//! Sets of pieces as rigid bodies of unit density.

use glam::{DMat3, DVec3};

/// A force and a torque, or a shift and a turn.
pub(super) type Spatial = [DVec3; 2];

pub(super) fn outer(vector: DVec3) -> DMat3 {
    DMat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}

pub(super) fn trace(matrix: DMat3) -> f64 {
    matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z
}

/// The inertia of a unit mass at the end of `arm`.
pub(super) fn lever(arm: DVec3) -> DMat3 {
    DMat3::IDENTITY * arm.length_squared() - outer(arm)
}

#[derive(Clone, Copy)]
pub(crate) struct Rigid {
    pub volume: f64,
    pub centre: DVec3,
    /// About the centre.
    pub inertia: DMat3,
}

impl Rigid {
    /// There must be at least one part.
    pub fn joined(parts: impl Iterator<Item = Self> + Clone) -> Self {
        let volume = parts.clone().map(|part| part.volume).sum();
        let centre = parts.clone().map(|part| part.centre * part.volume).sum::<DVec3>() / volume;
        let own = |part: Self| part.inertia + lever(part.centre - centre) * part.volume;
        Self { volume, centre, inertia: parts.map(own).sum() }
    }

    /// The speed that a unit impulse at a point gives that point, along the impulse.
    pub(super) fn give(&self, point: DVec3, direction: DVec3) -> f64 {
        let moment = (point - self.centre).cross(direction);
        self.volume.recip() + moment.dot(self.inertia.inverse() * moment)
    }

    /// The accelerations that a force and a torque about its centre give it.
    pub(super) fn response(&self, [force, torque]: Spatial) -> Spatial {
        [force / self.volume, self.inertia.inverse() * torque]
    }

    /// The force and torque that it needs to follow a `whole` that has these accelerations.
    pub(super) fn following(&self, whole: &Self, [linear, angular]: Spatial) -> Spatial {
        [(linear + angular.cross(self.centre - whole.centre)) * self.volume, self.inertia * angular]
    }
}
