//! Numbers and vectors that carry their rate of change.
//!
//! A Jacobian that is written in them yields its own derivative, which is the bias of its row.

use std::ops::{Add, Mul, Neg, Sub};

use glam::DVec3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Dual<T = f64> {
    pub value: T,
    pub rate: T,
}

pub type Moving = Dual<DVec3>;

impl<T: Default> Dual<T> {
    pub fn fixed(value: T) -> Self {
        Self { value, rate: T::default() }
    }
}

impl Dual {
    pub fn recip(self) -> Self {
        let value = self.value.recip();
        Self { value, rate: -self.rate * value * value }
    }

    pub fn sqrt(self) -> Self {
        let value = self.value.sqrt();
        Self { value, rate: if value > 0.0 { 0.5 * self.rate / value } else { 0.0 } }
    }

    pub fn min(self, other: Self) -> Self {
        if self.value <= other.value { self } else { other }
    }
}

impl Moving {
    /// A vector that turns at `spin`.
    pub fn turning(value: DVec3, spin: DVec3) -> Self {
        Self { value, rate: spin.cross(value) }
    }

    pub fn dot(self, other: Self) -> Dual {
        let rate = self.rate.dot(other.value) + self.value.dot(other.rate);
        Dual { value: self.value.dot(other.value), rate }
    }

    pub fn cross(self, other: Self) -> Self {
        let rate = self.rate.cross(other.value) + self.value.cross(other.rate);
        Self { value: self.value.cross(other.value), rate }
    }

    /// Its direction, or zero if it has none.
    pub fn unit(self) -> Self {
        let length = self.dot(self).sqrt();
        if length.value > 1e-150 { self * length.recip() } else { Self::default() }
    }
}

impl<T: Add<Output = T>> Add for Dual<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, rate: self.rate + other.rate }
    }
}

impl<T: Sub<Output = T>> Sub for Dual<T> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { value: self.value - other.value, rate: self.rate - other.rate }
    }
}

impl<T: Neg<Output = T>> Neg for Dual<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self { value: -self.value, rate: -self.rate }
    }
}

impl<T: Mul<f64, Output = T>> Mul<f64> for Dual<T> {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { value: self.value * factor, rate: self.rate * factor }
    }
}

impl<T: Copy + Add<Output = T> + Mul<f64, Output = T>> Mul<Dual> for Dual<T> {
    type Output = Self;

    fn mul(self, factor: Dual) -> Self {
        let rate = self.rate * factor.value + self.value * factor.rate;
        Self { value: self.value * factor.value, rate }
    }
}
