//! The laws that a block of multipliers may obey, each as a projection onto its allowed forces.

use glam::{DMat3, DVec3};

/// The size that a force may have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Radius {
    Fixed(f64),
    /// This share of the force of block `of`.
    Load {
        of: usize,
        share: f64,
    },
}

/// How a block's force answers its residual, which is Jacobian × unknowns + offset.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Law {
    /// There is no force.
    #[default]
    Off,
    /// The residual of the one row is 0, or the force is at the end of its range that opposes it.
    Range(f64, f64),
    /// The residual is 0, or the force has its full size and opposes it.
    Ball(Radius),
    /// The force has its full size, in this direction.
    Slide(Radius, DVec3),
    /// The force is minus this, times the residual.
    Inertia(f64),
}

impl Law {
    pub const EQUAL: Self = Self::Range(f64::NEG_INFINITY, f64::INFINITY);
    pub const ONE_SIDED: Self = Self::Range(0.0, f64::INFINITY);
}

/// One to three multipliers, with what the last solve left of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Block {
    pub law: Law,
    pub offset: DVec3,
    pub force: DVec3,
    /// The force before it is projected. It is the next solve's guess at which bounds are met.
    pub trial: DVec3,
    /// The load that friction is taken to have, or `None` for a first guess that nothing slips.
    pub load: Option<f64>,
}

impl Block {
    /// The block whose force bounds this one's.
    pub fn carrier(&self) -> Option<usize> {
        match self.law {
            Law::Ball(Radius::Load { of, .. }) | Law::Slide(Radius::Load { of, .. }, _) => Some(of),
            _ => None,
        }
    }

    fn size(&self, radius: Radius) -> f64 {
        match (radius, self.law) {
            (Radius::Fixed(size), _) => size,
            (Radius::Load { share, .. }, Law::Slide(..)) => share * self.load.unwrap_or(0.0),
            (Radius::Load { share, .. }, _) => share * self.load.unwrap_or(f64::INFINITY),
        }
    }

    /// The allowed force that is nearest to `trial`.
    #[inline]
    pub fn project(&self, trial: DVec3) -> DVec3 {
        match self.law {
            Law::Off => DVec3::ZERO,
            Law::Range(low, high) => DVec3::X * trial.x.clamp(low, high),
            Law::Ball(radius) => trial.clamp_length_max(self.size(radius)),
            Law::Slide(radius, direction) => direction * self.size(radius),
            Law::Inertia(_) => trial,
        }
    }

    /// The derivative of [`project`](Self::project).
    #[inline]
    pub fn slope(&self, trial: DVec3) -> Slope {
        let even = |gain| Slope { gain, along: DVec3::ZERO };
        match self.law {
            Law::Range(low, high) if low < high && (low..=high).contains(&trial.x) => even(1.0),
            Law::Ball(radius) if self.size(radius) > 0.0 => {
                let (size, length) = (self.size(radius), trial.length());
                if length <= size {
                    return even(1.0);
                }
                Slope { gain: size / length, along: trial / length }
            }
            Law::Inertia(_) => even(1.0),
            _ => even(0.0),
        }
    }

    /// Whether its force was enough to keep its residual at 0.
    pub fn holds(&self) -> bool {
        self.slope(self.trial).gain == 1.0
    }
}

/// The matrix `gain` × (1 − `along` · `along`ᵀ).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Slope {
    pub gain: f64,
    along: DVec3,
}

impl Slope {
    #[inline]
    pub fn times(&self, vector: DVec3) -> DVec3 {
        (vector - self.along * self.along.dot(vector)) * self.gain
    }

    pub fn matrix(&self) -> DMat3 {
        DMat3::from_cols(self.times(DVec3::X), self.times(DVec3::Y), self.times(DVec3::Z))
    }

    /// Whether factors that were made for one serve for the other.
    pub fn is_like(&self, other: &Self) -> bool {
        let alike = || {
            (self.gain - other.gain).abs() <= 1e-4 * self.gain
                && self.along.distance_squared(other.along) <= 1e-14
        };
        self == other || alike()
    }
}
