//! Vectors with one body or row per SIMD lane.
//!
//! Everything is `#[inline(always)]`, and takes no closure that is not, so that it is compiled
//! with the caller's instruction set.

use std::ops::{Add, Mul, Neg, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8};

/// The widest vector of any instruction set.
pub(super) const MOST_LANES: usize = 16;

pub(super) type Floats<S> = <S as Simd>::f32s;
pub(super) type Mask<S> = <S as Simd>::mask32s;
pub(super) type Slots = [u32; MOST_LANES];

#[inline(always)]
pub(super) fn splat<S: Simd>(simd: S, value: f32) -> Floats<S> {
    Floats::<S>::splat(simd, value)
}

/// A bit for each lane.
#[inline(always)]
pub(super) fn all_lanes<S: Simd>() -> u32 {
    (1 << Floats::<S>::LEN) - 1
}

/// `slots`, with the last repeated in the lanes that they do not fill.
#[inline(always)]
pub(super) fn padded(slots: &[u32]) -> Slots {
    std::array::from_fn(|lane| slots[lane.min(slots.len() - 1)])
}

/// Loads four floats for each lane, and transposes them into four vectors.
#[inline(always)]
pub(super) fn gather<S: Simd>(simd: S, quad: impl Fn(usize) -> [f32; 4]) -> [Floats<S>; 4] {
    let per_vector = Floats::<S>::LEN / 4;
    let mut joined = [splat(simd, 0.0); 4];
    for (index, vector) in joined.iter_mut().enumerate() {
        let mut quads = [f32x4::splat(simd, 0.0); 4];
        for (offset, loaded) in quads[..per_vector].iter_mut().enumerate() {
            *loaded = f32x4::load_array(simd, quad(index * per_vector + offset));
        }
        let low = simd.combine_f32x4(quads[0], quads[1]);
        *vector = match per_vector {
            1 => Floats::<S>::from_slice(simd, quads[0].as_slice()),
            2 => Floats::<S>::from_slice(simd, low.as_slice()),
            _ => {
                let high = simd.combine_f32x4(quads[2], quads[3]);
                Floats::<S>::from_slice(simd, simd.combine_f32x8(low, high).as_slice())
            }
        };
    }
    let (xz_low, yw_low) = joined[0].deinterleave(joined[1]);
    let (xz_high, yw_high) = joined[2].deinterleave(joined[3]);
    let ((x, z), (y, w)) = (xz_low.deinterleave(xz_high), yw_low.deinterleave(yw_high));
    [x, y, z, w]
}

/// The inverse of [`gather`]: four floats for each lane.
#[inline(always)]
pub(super) fn spread<S: Simd>([x, y, z, w]: [Floats<S>; 4]) -> [[f32; 4]; MOST_LANES] {
    let ((xz_low, xz_high), (yw_low, yw_high)) = (x.interleave(z), y.interleave(w));
    let ((first, second), (third, fourth)) =
        (xz_low.interleave(yw_low), xz_high.interleave(yw_high));
    let mut quads = [[0.0; 4]; MOST_LANES];
    let (floats, lanes) = (quads.as_flattened_mut(), Floats::<S>::LEN);
    first.store_slice(&mut floats[..lanes]);
    second.store_slice(&mut floats[lanes..2 * lanes]);
    third.store_slice(&mut floats[2 * lanes..3 * lanes]);
    fourth.store_slice(&mut floats[3 * lanes..4 * lanes]);
    quads
}

/// [`gather`] for eight floats. The widest vectors take them in one load for each lane.
#[inline(always)]
pub(super) fn gather_pairs<S: Simd>(
    simd: S,
    pair: impl Fn(usize) -> [[f32; 4]; 2],
) -> [[Floats<S>; 4]; 2] {
    if Floats::<S>::LEN < MOST_LANES {
        return [
            gather(
                simd,
                #[inline(always)]
                |lane| pair(lane)[0],
            ),
            gather(
                simd,
                #[inline(always)]
                |lane| pair(lane)[1],
            ),
        ];
    }
    let mut all = [splat(simd, 0.0); 8];
    for (index, vector) in all.iter_mut().enumerate() {
        let low = f32x8::load_array(simd, bytemuck::cast(pair(2 * index)));
        let high = f32x8::load_array(simd, bytemuck::cast(pair(2 * index + 1)));
        *vector = Floats::<S>::from_slice(simd, simd.combine_f32x8(low, high).as_slice());
    }
    let [a, b, c, d, e, f, g, h] = unshuffled::<S>(unshuffled::<S>(unshuffled::<S>(all)));
    [[a, b, c, d], [e, f, g, h]]
}

/// The inverse of [`gather_pairs`]. It hands each lane's floats to `store` straight from the
/// registers, since a wide load of narrower stores stalls until they have reached the cache.
#[inline(always)]
pub(super) fn spread_pairs<S: Simd>(
    [first, second]: [[Floats<S>; 4]; 2],
    store: impl Fn(usize, [[f32; 4]; 2]),
) {
    let mut pairs = [[[0.0; 4]; 2]; MOST_LANES];
    if Floats::<S>::LEN < MOST_LANES {
        let (first, second) = (spread::<S>(first), spread::<S>(second));
        for (lane, pair) in pairs[..Floats::<S>::LEN].iter_mut().enumerate() {
            *pair = [first[lane], second[lane]];
        }
    } else {
        let ([a, b, c, d], [e, f, g, h]) = (first, second);
        let all = shuffled::<S>(shuffled::<S>(shuffled::<S>([a, b, c, d, e, f, g, h])));
        let floats = pairs.as_flattened_mut().as_flattened_mut();
        for (vector, floats) in all.iter().zip(floats.chunks_exact_mut(MOST_LANES)) {
            vector.store_slice(floats);
        }
    }
    // The compiler would keep a loop of this length rolled, and the floats in memory.
    macro_rules! store_lanes {
        ($($lane:literal)*) => {$(
            if $lane < Floats::<S>::LEN {
                store($lane, pairs[$lane]);
            }
        )*};
    }
    store_lanes!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
}

/// The floats at even places, then those at odd ones.
#[inline(always)]
fn unshuffled<S: Simd>([a, b, c, d, e, f, g, h]: [Floats<S>; 8]) -> [Floats<S>; 8] {
    let ((a, b), (c, d)) = (a.deinterleave(b), c.deinterleave(d));
    let ((e, f), (g, h)) = (e.deinterleave(f), g.deinterleave(h));
    [a, c, e, g, b, d, f, h]
}

/// The inverse of [`unshuffled`].
#[inline(always)]
fn shuffled<S: Simd>([a, c, e, g, b, d, f, h]: [Floats<S>; 8]) -> [Floats<S>; 8] {
    let ((a, b), (c, d)) = (a.interleave(b), c.interleave(d));
    let ((e, f), (g, h)) = (e.interleave(f), g.interleave(h));
    [a, b, c, d, e, f, g, h]
}

#[derive(Clone, Copy)]
pub(super) struct Vector<S: Simd> {
    pub x: Floats<S>,
    pub y: Floats<S>,
    pub z: Floats<S>,
}

impl<S: Simd> Vector<S> {
    #[inline(always)]
    pub fn splat(simd: S, [x, y, z]: [f32; 3]) -> Self {
        Self { x: splat(simd, x), y: splat(simd, y), z: splat(simd, z) }
    }

    /// A gathered `vec3` and the float that follows it.
    #[inline(always)]
    pub fn split([x, y, z, w]: [Floats<S>; 4]) -> (Self, Floats<S>) {
        (Self { x, y, z }, w)
    }

    #[inline(always)]
    pub fn join(self, w: Floats<S>) -> [Floats<S>; 4] {
        [self.x, self.y, self.z, w]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Floats<S> {
        self.x.mul_add(other.x, self.y.mul_add(other.y, self.z * other.z))
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y.mul_sub(other.z, self.z * other.y),
            y: self.z.mul_sub(other.x, self.x * other.z),
            z: self.x.mul_sub(other.y, self.y * other.x),
        }
    }

    /// `self + left × right`.
    #[inline(always)]
    pub fn plus_cross(self, left: Self, right: Self) -> Self {
        Self {
            x: left.y.mul_add(right.z, (-left.z).mul_add(right.y, self.x)),
            y: left.z.mul_add(right.x, (-left.x).mul_add(right.z, self.y)),
            z: left.x.mul_add(right.y, (-left.y).mul_add(right.x, self.z)),
        }
    }

    /// `self + direction * by`.
    #[inline(always)]
    pub fn plus(self, direction: Self, by: Floats<S>) -> Self {
        Self {
            x: direction.x.mul_add(by, self.x),
            y: direction.y.mul_add(by, self.y),
            z: direction.z.mul_add(by, self.z),
        }
    }

    /// The product, component by component.
    #[inline(always)]
    pub fn each(self, other: Self) -> Self {
        Self { x: self.x * other.x, y: self.y * other.y, z: self.z * other.z }
    }

    #[inline(always)]
    pub fn select(mask: Mask<S>, yes: Self, no: Self) -> Self {
        Self {
            x: mask.select(yes.x, no.x),
            y: mask.select(yes.y, no.y),
            z: mask.select(yes.z, no.z),
        }
    }

    /// A unit vector at right angles to this unit one (Duff and others, 2017).
    #[inline(always)]
    pub fn perpendicular(self) -> Self {
        let one = splat(self.z.token(), 1.0);
        let sign = self.z.simd_lt(0.0).select(-one, one);
        let scale = -self.y / (sign + self.z);
        Self { x: self.x * scale, y: self.y.mul_add(scale, sign), z: -self.y }
    }
}

impl<S: Simd> Add for Vector<S> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<S: Simd> Sub for Vector<S> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<S: Simd> Neg for Vector<S> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self { x: -self.x, y: -self.y, z: -self.z }
    }
}

impl<S: Simd> Mul<Floats<S>> for Vector<S> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, by: Floats<S>) -> Self {
        Self { x: self.x * by, y: self.y * by, z: self.z * by }
    }
}
