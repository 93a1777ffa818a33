//! Axis-aligned bounding boxes.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Mat3A, Vec3, Vec3A, Vec4};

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
    pub fn around(centre: DVec3, below: Vec3A, above: Vec3A) -> Self {
        let centre = centre.as_vec3a();
        let rounding = centre.abs() * (2.0 * f32::EPSILON);
        let far = Vec3A::splat(1e37);
        Self {
            low: (centre - (below + rounding)).max(-far).min(far).into(),
            high: (centre + (above + rounding)).min(far).max(-far).into(),
        }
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

    pub fn overlaps(&self, other: &Self) -> bool {
        (self.low.cmple(other.high) & other.low.cmple(self.high)).all()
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

/// Up to eight boxes, laid out to be tested against another all at once.
pub(crate) struct Packet {
    low: [[Vec4; 3]; 2],
    high: [[Vec4; 3]; 2],
}

impl Packet {
    pub const SIZE: usize = 8;

    pub fn new(boxes: impl Iterator<Item = Bounds>) -> Self {
        let mut packet = Self { low: [[Vec4::INFINITY; 3]; 2], high: [[Vec4::NEG_INFINITY; 3]; 2] };
        for (index, bounds) in boxes.enumerate() {
            for axis in 0..3 {
                packet.low[index / 4][axis][index % 4] = bounds.low[axis];
                packet.high[index / 4][axis][index % 4] = bounds.high[axis];
            }
        }
        packet
    }

    /// A bit for each of the boxes that overlaps `bounds`.
    #[inline(always)]
    pub fn overlaps(&self, bounds: &Bounds) -> u32 {
        let four = |half: usize| {
            let on = |axis: usize| {
                self.low[half][axis].cmple(Vec4::splat(bounds.high[axis]))
                    & Vec4::splat(bounds.low[axis]).cmple(self.high[half][axis])
            };
            (on(0) & on(1) & on(2)).bitmask()
        };
        four(0) | four(1) << 4
    }
}
