//! Axis-aligned bounding boxes.

use bytemuck::{Pod, Zeroable};
use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use glam::{DVec3, Mat3A, Vec3, Vec3A};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Bounds {
    pub low: Vec3,
    pub high: Vec3,
}

impl Bounds {
    /// Overlaps nothing, and leaves a union unchanged.
    pub const EMPTY: Self = Self { low: Vec3::INFINITY, high: Vec3::NEG_INFINITY };

    /// From `below` under `centre` to `above` over it, rounded outward and always finite.
    #[inline]
    pub fn around(centre: DVec3, below: Vec3A, above: Vec3A) -> Self {
        let [low, high] = Self::corners_around(centre, below, above);
        Self { low: low.into(), high: high.into() }
    }

    /// The low and high corners of [`Self::around`].
    #[inline]
    pub fn corners_around(centre: DVec3, below: Vec3A, above: Vec3A) -> [Vec3A; 2] {
        let centre = centre.as_vec3a();
        let rounding = centre.abs() * (2.0 * f32::EPSILON);
        let far = Vec3A::splat(1e37);
        [
            (centre - (below + rounding)).max(-far).min(far),
            (centre + (above + rounding)).min(far).max(-far),
        ]
    }

    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, at| all.union(&Self { low: at, high: at }))
    }

    /// The low and high corners of a box around these bounds once they are turned.
    pub fn turned(&self, axes: &Mat3A) -> [Vec3A; 2] {
        let centre = *axes * Vec3A::from(self.centre());
        let half = axes.abs() * Vec3A::from(0.5 * (self.high - self.low));
        [centre - half, centre + half]
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        let below = |low: Vec3, high: Vec3| Vec3A::from(low).cmple(high.into());
        (below(self.low, other.high) & below(other.low, self.high)).all()
    }

    pub fn contains(&self, other: &Self) -> bool {
        (self.low.cmple(other.low) & other.high.cmple(self.high)).all()
    }

    pub fn union(&self, other: &Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn centre(&self) -> Vec3 {
        0.5 * (self.low + self.high)
    }
}

/// How many boxes a [`Packet`] holds.
pub(crate) const PACKET_SIZE: usize = 8;

/// Boxes that are laid out to be tested against another all at once.
pub(crate) struct Packet<S: Simd> {
    low: [f32x8<S>; 3],
    high: [f32x8<S>; 3],
}

impl<S: Simd> Packet<S> {
    #[inline(always)]
    pub fn new(simd: S, boxes: impl Iterator<Item = Bounds>) -> Self {
        let (mut low, mut high) =
            ([[f32::INFINITY; PACKET_SIZE]; 3], [[f32::NEG_INFINITY; PACKET_SIZE]; 3]);
        for (lane, bounds) in boxes.enumerate() {
            for axis in 0..3 {
                (low[axis][lane], high[axis][lane]) = (bounds.low[axis], bounds.high[axis]);
            }
        }
        let mut packet =
            Self { low: [f32x8::splat(simd, 0.0); 3], high: [f32x8::splat(simd, 0.0); 3] };
        for axis in 0..3 {
            packet.low[axis] = f32x8::load_array(simd, low[axis]);
            packet.high[axis] = f32x8::load_array(simd, high[axis]);
        }
        packet
    }

    /// A bit for each of the boxes that overlaps `bounds`.
    #[inline(always)]
    pub fn overlaps(&self, &Bounds { low, high }: &Bounds) -> u32 {
        let ([low_x, low_y, low_z], [high_x, high_y, high_z]) = (self.low, self.high);
        let below = low_x.simd_le(high.x) & low_y.simd_le(high.y) & low_z.simd_le(high.z);
        let above = high_x.simd_ge(low.x) & high_y.simd_ge(low.y) & high_z.simd_ge(low.z);
        (below & above).to_bitmask() as u32
    }
}
