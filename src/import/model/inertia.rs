//! A mass, its centre and its tensor: adding them up, and mending those that no body could have.

use std::ops::Add;

use glam::{DMat3, DQuat, DVec3};

use super::Pose;
use crate::Shape;
use crate::import::notes::Notes;
use crate::portable::Functions;

/// In kg/m³, for what declares no mass.
pub(in crate::import) const DENSITY: f64 = 1000.0;
/// The share of the largest moment by which rounding in a file may make a tensor invalid.
const ROUNDING: f64 = 1e-4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Inertia {
    pub mass: f64,
    pub centre: DVec3,
    /// About the centre.
    pub tensor: DMat3,
}

impl Default for Inertia {
    fn default() -> Self {
        Self { mass: 0.0, centre: DVec3::ZERO, tensor: DMat3::ZERO }
    }
}

impl Inertia {
    /// With these moments on the axes of `pose`.
    pub fn principal(mass: f64, moments: DVec3, pose: Pose) -> Self {
        Self { mass, centre: DVec3::ZERO, tensor: DMat3::from_diagonal(moments) }.moved(pose)
    }

    /// With the entries xx, yy, zz, xy, xz and yz.
    pub fn full(mass: f64, [xx, yy, zz, xy, xz, yz]: [f64; 6]) -> Self {
        let tensor = DMat3::from_cols_array(&[xx, xy, xz, xy, yy, yz, xz, yz, zz]);
        Self { mass, centre: DVec3::ZERO, tensor }
    }

    pub fn entries(&self) -> [f64; 6] {
        let [xx, xy, xz, _, yy, yz, _, _, zz] = self.tensor.to_cols_array();
        [xx, yy, zz, xy, xz, yz]
    }

    /// At a density of 1.
    pub fn of(shape: &Shape) -> Self {
        let properties = shape.mass_properties();
        Self {
            mass: properties.volume,
            centre: properties.centre,
            tensor: properties.inertia * properties.volume,
        }
    }

    /// The inertia of a ball of the usual density.
    pub fn ball(mass: f64) -> Self {
        let radius = (0.75 * mass / (DENSITY * std::f64::consts::PI)).libm_cbrt();
        Self::principal(mass, DVec3::splat(0.4 * mass * radius * radius), Pose::default())
    }

    pub fn times(self, factor: f64) -> Self {
        Self { mass: self.mass * factor, tensor: self.tensor * factor, ..self }
    }

    /// This spread of mass, scaled to another mass. What has no mass has no spread, and is taken
    /// for a ball.
    pub fn weighing(self, mass: f64) -> Self {
        if self.mass > 0.0 { self.times(mass / self.mass) } else { Self::ball(mass) }
    }

    pub fn moved(self, pose: Pose) -> Self {
        let axes = DMat3::from_quat(pose.rotation);
        let tensor = axes * self.tensor * axes.transpose();
        Self { mass: self.mass, centre: pose.point(self.centre), tensor }
    }

    /// The moment about the line through `point` along the unit vector `axis`.
    pub fn moment_about(&self, point: DVec3, axis: DVec3) -> f64 {
        axis.dot(self.tensor * axis)
            + self.mass * (self.centre - point).cross(axis).length_squared()
    }

    /// The principal moments and their axes.
    pub fn moments(&self) -> (DVec3, DQuat) {
        crate::geometry::principal_axes(self.tensor)
    }

    /// What the link called `name` declares, repaired where it must be.
    pub fn checked(self, name: &str, notes: &mut Notes) -> Self {
        if self.mass <= 0.0 {
            if self.mass < 0.0 || self.tensor != DMat3::ZERO {
                notes.add("links whose mass is 0 or less have no inertia either", name);
            }
            return Self::default();
        }
        let mended = self.mended();
        if mended.is_some() {
            notes.add("inertias that no body could have were raised until one could", name);
        }
        mended.unwrap_or(self)
    }

    /// If no body could have it, the nearest that one could: no moment is negative, and the two
    /// smaller ones are raised until they add up to the largest.
    fn mended(&self) -> Option<Self> {
        let (given, rotation) = self.moments();
        let moments = given.max(DVec3::ZERO);
        let largest = moments.max_element();
        let lack = (2.0 * largest - moments.element_sum()).max(0.0);
        let raised = moments.map(|moment| (moment + lack / 2.0).min(largest));
        ((raised - given).max_element() > ROUNDING * largest)
            .then(|| Self::principal(self.mass, raised, Pose { position: self.centre, rotation }))
    }
}

impl Add for Inertia {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (mass, apart) = (self.mass + other.mass, other.centre - self.centre);
        let share = if mass > 0.0 { other.mass / mass } else { 0.0 };
        let outer = DMat3::from_cols(apart * apart.x, apart * apart.y, apart * apart.z);
        let shift = (DMat3::IDENTITY * apart.length_squared() - outer) * (self.mass * share);
        Self {
            mass,
            centre: self.centre + apart * share,
            tensor: self.tensor + other.tensor + shift,
        }
    }
}
