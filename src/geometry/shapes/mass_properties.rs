//! Mass properties at unit density.
//!
//! Polyhedra are summed from signed tetrahedra by their covariances (Blow and Binstock 2004).

use std::f64::consts::PI;

use glam::{DMat3, DQuat, DVec3, Vec3};

use crate::portable::{Functions, Quat, Turns};

/// What is smaller than this share of a sum is its rounding. Making it zero keeps a symmetric
/// body on the solver's cheaper path.
const ROUNDING: f64 = 1e-12;

/// The principal moments of an inertia tensor and their axes, by Jacobi's rotations.
pub(crate) fn principal_axes(inertia: DMat3) -> (DVec3, DQuat) {
    const SWEEPS: usize = 8;
    let (mut turn, mut tensor) = (DQuat::IDENTITY, inertia);
    for axis in (0..3).cycle().take(3 * SWEEPS) {
        let (first, second) = ((axis + 1) % 3, (axis + 2) % 3);
        let product = tensor.col(first)[second];
        if product != 0.0 {
            let difference = tensor.col(first)[first] - tensor.col(second)[second];
            let angle = 0.5 * (2.0 * product / difference).libm_atan2(1.0);
            turn = (turn * DQuat::about(DVec3::AXES[axis], angle)).normalize();
            let back = DMat3::from_quat(turn.conjugate());
            tensor = back * inertia * back.transpose();
        }
    }
    let [xx, _, _, _, yy, _, _, _, zz] = tensor.to_cols_array();
    (DVec3::new(xx, yy, zz), turn)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MassProperties {
    pub volume: f64,
    pub centre: DVec3,
    /// Of a unit mass, about `centre`.
    pub inertia: DMat3,
}

impl MassProperties {
    pub(super) const NONE: Self = Self { volume: 0.0, centre: DVec3::ZERO, inertia: DMat3::ZERO };

    fn upright(volume: f64, across: f64, along: f64) -> Self {
        let inertia = DMat3::from_diagonal(DVec3::new(across, along, across));
        Self { volume, centre: DVec3::ZERO, inertia }
    }

    pub(super) fn sphere(r: f64) -> Self {
        Self::upright(4.0 / 3.0 * PI * r.powi(3), 0.4 * r * r, 0.4 * r * r)
    }

    pub(super) fn cuboid(half: DVec3) -> Self {
        let square = half * half;
        let sums = DVec3::new(square.y + square.z, square.x + square.z, square.x + square.y);
        let inertia = DMat3::from_diagonal(sums / 3.0);
        Self { volume: 8.0 * half.element_product(), centre: DVec3::ZERO, inertia }
    }

    pub(super) fn capsule(r: f64, h: f64) -> Self {
        let (tube, caps) = (2.0 * PI * r * r * h, 4.0 / 3.0 * PI * r.powi(3));
        let along = tube * r * r / 2.0 + caps * 0.4 * r * r;
        let across =
            tube * (r * r / 4.0 + h * h / 3.0) + caps * (0.4 * r * r + h * h + 0.75 * r * h);
        Self::upright(tube + caps, across / (tube + caps), along / (tube + caps))
    }

    pub(super) fn cylinder(r: f64, h: f64) -> Self {
        Self::upright(2.0 * PI * r * r * h, r * r / 4.0 + h * h / 3.0, r * r / 2.0)
    }

    pub(super) fn cone(r: f64, h: f64) -> Self {
        let about_centre =
            Self::upright(2.0 / 3.0 * PI * r * r * h, 0.15 * (r * r + h * h), 0.3 * r * r);
        Self { centre: DVec3::new(0.0, -0.5 * h, 0.0), ..about_centre }
    }

    /// What a closed surface holds. The volume is negative if the surface is inside out.
    pub(super) fn enclosed(triangles: impl Iterator<Item = [Vec3; 3]>) -> Self {
        let (mut sums, mut apex) = (Sums::default(), None);
        for corners in triangles {
            let apex = *apex.get_or_insert(corners[0].as_dvec3());
            let [a, b, c] = corners.map(|corner| corner.as_dvec3() - apex);
            let sum = a + b + c;
            let spread = (outer(a) + outer(b) + outer(c) + outer(sum)) / 20.0;
            sums.add(a.dot(b.cross(c)) / 6.0, sum / 4.0, spread);
        }
        sums.finish(apex.unwrap_or_default())
    }

    /// The sum of placed parts. Where they overlap, the overlap counts twice.
    pub(super) fn joined(parts: impl Iterator<Item = (Self, Vec3, Quat)>) -> Self {
        let (mut sums, mut origin) = (Sums::default(), None);
        for (part, position, rotation) in parts {
            let axes = DMat3::from_quat(rotation.as_dquat().normalize());
            let centre = position.as_dvec3() + axes * part.centre;
            let centre = centre - *origin.get_or_insert(centre);
            let own = DMat3::IDENTITY * (0.5 * trace(part.inertia)) - part.inertia;
            sums.add(part.volume, centre, axes * own * axes.transpose() + outer(centre));
        }
        sums.finish(origin.unwrap_or_default())
    }
}

/// The integrals of 1, x and x·xᵀ.
struct Sums(f64, DVec3, DMat3);

impl Default for Sums {
    fn default() -> Self {
        Self(0.0, DVec3::ZERO, DMat3::ZERO)
    }
}

impl Sums {
    fn add(&mut self, volume: f64, mean: DVec3, mean_square: DMat3) {
        *self = Self(self.0 + volume, self.1 + mean * volume, self.2 + mean_square * volume);
    }

    fn finish(self, origin: DVec3) -> MassProperties {
        let Self(volume, first, second) = self;
        if volume == 0.0 {
            return MassProperties::NONE;
        }
        let spread = second / volume - outer(first / volume);
        let size = trace(spread).abs();
        let tidy =
            |value: f64, scale: f64| if value.abs() < ROUNDING * scale { 0.0 } else { value };
        let inertia = (DMat3::IDENTITY * size - spread).to_cols_array();
        MassProperties {
            volume,
            centre: (origin + first / volume).map(|value| tidy(value, size.sqrt())),
            inertia: DMat3::from_cols_array(&inertia.map(|value| tidy(value, size))),
        }
    }
}

fn outer(vector: DVec3) -> DMat3 {
    DMat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}

fn trace(matrix: DMat3) -> f64 {
    matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z
}
