//! The SIMD of collision detection, whose answers are the same in every instruction set.

use fearless_simd::Level;
use fearless_simd::prelude::*;

use crate::settings::InstructionSet;

/// The widest vector of any instruction set.
pub(super) const MOST_LANES: usize = 16;

pub(super) type Floats<S> = <S as Simd>::f32s;

/// The best that the processor has and the settings allow.
pub(super) fn level(widest: InstructionSet) -> Level {
    match widest {
        InstructionSet::Auto => Level::new(),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        InstructionSet::Avx2 => Level::new().as_avx2().map_or(Level::baseline(), Level::Avx2),
        _ => Level::baseline(),
    }
}

/// As many of the first floats as a vector holds.
#[inline(always)]
fn load<S: Simd>(simd: S, floats: &[f32]) -> Floats<S> {
    Floats::<S>::from_slice(simd, &floats[..Floats::<S>::LEN])
}

/// Turns four floats for each lane into four vectors.
#[inline(always)]
pub(super) fn transposed<S: Simd>(simd: S, quads: &[[f32; 4]; MOST_LANES]) -> [Floats<S>; 4] {
    let (floats, lanes) = (quads.as_flattened(), Floats::<S>::LEN);
    let (xz_low, yw_low) = load(simd, floats).deinterleave(load(simd, &floats[lanes..]));
    let (xz_high, yw_high) =
        load(simd, &floats[2 * lanes..]).deinterleave(load(simd, &floats[3 * lanes..]));
    let ((x, z), (y, w)) = (xz_low.deinterleave(xz_high), yw_low.deinterleave(yw_high));
    [x, y, z, w]
}

/// Of the first three components. Nothing is fused, since not every instruction set can fuse.
#[inline(always)]
pub(super) fn dot<S: Simd>(a: [Floats<S>; 4], b: [Floats<S>; 4]) -> Floats<S> {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Of the first three components.
#[inline(always)]
pub(super) fn length<S: Simd>(vector: [Floats<S>; 4]) -> Floats<S> {
    dot::<S>(vector, vector).sqrt()
}

/// The lanes that have a bit in `mask`.
#[inline(always)]
pub(super) fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
