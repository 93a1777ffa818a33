//! Poses, velocities, and the spatial vectors that act on a body.

use std::ops::{Add, AddAssign, Mul, Sub};

use glam::{DQuat, DVec3};

use super::dual::Moving;
pub(super) use crate::description::format::pose::Pose;

/// A force and a torque, or a velocity and a spin, in world axes about a mass centre.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SpatialVector {
    pub linear: DVec3,
    pub angular: DVec3,
}

impl SpatialVector {
    pub fn dot(self, other: Self) -> f64 {
        self.linear.dot(other.linear) + self.angular.dot(other.angular)
    }

    pub fn largest(self) -> f64 {
        self.linear.abs().max(self.angular.abs()).max_element()
    }

    pub fn is_finite(self) -> bool {
        self.linear.is_finite() && self.angular.is_finite()
    }

    pub fn to_array(self) -> [f64; 6] {
        let Self { linear, angular } = self;
        [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z]
    }

    pub fn from_slice(six: &[f64]) -> Self {
        Self { linear: DVec3::from_slice(six), angular: DVec3::from_slice(&six[3..]) }
    }
}

impl Add for SpatialVector {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

impl AddAssign for SpatialVector {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for SpatialVector {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for SpatialVector {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }
}

/// Where a body's mass centre is, how the body is turned, and how it moves.
#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    pub pose: Pose,
    pub velocity: SpatialVector,
}

impl State {
    pub fn centre(&self) -> Moving {
        Moving { value: self.pose.position, rate: self.velocity.linear }
    }

    /// A direction that the body carries.
    pub fn direction(&self, local: DVec3) -> Moving {
        Moving::turning(self.pose.rotation * local, self.velocity.angular)
    }

    /// A point that the body carries, given from its mass centre.
    pub fn point(&self, local: DVec3) -> Moving {
        self.centre() + self.direction(local)
    }

    pub fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.velocity.linear + self.velocity.angular.cross(point - self.pose.position)
    }

    /// Moves it by a travel and a rotation vector, the second through the exponential map.
    pub fn displace(&mut self, by: SpatialVector) {
        if by.angular != DVec3::ZERO {
            let turned = DQuat::from_scaled_axis(by.angular) * self.pose.rotation;
            self.pose.rotation = turned.normalize();
        }
        self.pose.position += by.linear;
    }
}

/// How fast the rotation vector `turn` changes when what it has turned spins at `spin`.
pub fn turn_rate(turn: DVec3, spin: DVec3) -> DVec3 {
    let square = turn.length_squared();
    let factor = if square < 1e-3 {
        1.0 / 12.0 + square / 720.0 + square * square / 30_240.0
    } else {
        let half = 0.5 * square.sqrt();
        (1.0 - half / half.tan()) / square
    };
    let across = turn.cross(spin);
    spin - 0.5 * across + factor * turn.cross(across)
}
