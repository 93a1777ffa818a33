//! Turbulence as a sum of travelling shear waves (Kraichnan 1970).
//!
//! Each wave moves the fluid across its own direction of travel, so the flow has no divergence,
//! whatever the waves' form. They come in four octaves of three at right angles, with Kolmogorov's
//! speeds: those of eddies go as the cube root of their size.

use glam::{DMat3, DQuat, DVec3, DVec4, Vec3A, Vec4};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::bodies::TICKS;
use crate::portable::{Functions, total};

pub(super) const WAVES: usize = 12;
/// The mean square of [`wave`].
const MEAN_SQUARE: f64 = 8.0 / 15.0;
/// Phases are counted in these parts of a turn, so that they wrap round without rounding.
const TURN: f64 = 4_294_967_296.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Wave {
    /// In turns per metre.
    pub direction: Vec3A,
    pub amplitude: Vec3A,
    /// When the count of ticks is 0, and what each tick adds.
    phase: u32,
    pub rate: u32,
}

impl Wave {
    pub fn phase_at(&self, ticks: u32) -> u32 {
        self.phase.wrapping_add(self.rate.wrapping_mul(ticks))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Waves {
    pub all: [Wave; WAVES],
    /// For each four waves: the directions' x, y and z, the present phases, and the amplitudes' x, y and z.
    lanes: [[Vec4; 7]; WAVES / 4],
}

impl Waves {
    /// Ticks are counted from the time `start`, in steps of `dt`.
    pub(super) fn new(size: f32, speed: f32, seed: u64, [start, dt]: [f64; 2]) -> Self {
        let random = |index: usize, purpose: u8| {
            (xxh3_64_with_seed(&[index as u8, purpose], seed) >> 11) as f64 / (1u64 << 53) as f64
        };
        // A wave is two eddies long. Unlike lengths keep the pattern from repeating.
        let length = |index| 2.0 * (1.0 - 0.25 * random(index, 0)) / f64::from(1 << (index / 3));
        let squares: f64 = (0..WAVES).map(|index| length(index).libm_cbrt().powi(2)).sum();
        let scale = f64::from(speed) / (MEAN_SQUARE * squares).sqrt();
        let fraction = |turns: f64| (turns.rem_euclid(1.0) * TURN) as u32;
        let all = std::array::from_fn(|index| {
            let turn = DVec4::from_array([1, 2, 3, 4].map(|part| random(index / 3, part) - 0.5));
            let axes = DMat3::from_quat(DQuat::from_vec4(turn.normalize_or(DVec4::W)));
            let (own_speed, metres) =
                (scale * length(index).libm_cbrt(), length(index) * f64::from(size));
            let across: DVec3 = axes.col((index + 1) % 3);
            let frequency = (own_speed / metres).copysign(random(index, 5) - 0.5);
            Wave {
                direction: (axes.col(index % 3) / metres).as_vec3a(),
                amplitude: (across * own_speed).as_vec3a(),
                phase: fraction(random(index, 6) + frequency * start),
                rate: fraction(frequency * dt / f64::from(TICKS)),
            }
        });
        Self { all, lanes: Default::default() }
    }

    /// Sets the time for [`velocity`](Self::velocity).
    pub fn advance_to(&mut self, ticks: u32) {
        for (lanes, four) in self.lanes.iter_mut().zip(self.all.chunks(4)) {
            *lanes = std::array::from_fn(|part| {
                Vec4::from_array(std::array::from_fn(|lane| match part {
                    0..3 => four[lane].direction[part],
                    3 => four[lane].phase_at(ticks) as f32 / TURN as f32,
                    _ => four[lane].amplitude[part - 4],
                }))
            });
        }
    }

    #[inline(always)]
    pub(super) fn velocity(&self, at: Vec3A) -> Vec3A {
        let mut sums = [Vec4::ZERO; 3];
        for &[x, y, z, phases, along_x, along_y, along_z] in &self.lanes {
            let heights = wave(x * at.x + y * at.y + z * at.z + phases);
            sums[0] += along_x * heights;
            sums[1] += along_y * heights;
            sums[2] += along_z * heights;
        }
        sums.map(total).into()
    }
}

/// Nearly the sine of so many turns: a parabola for each half.
#[inline(always)]
fn wave(turns: Vec4) -> Vec4 {
    // A sum this large has no fraction, so adding it rounds to the nearest whole number.
    const WHOLE: f32 = 12_582_912.0;
    let part = (turns - ((turns + WHOLE) - WHOLE)).clamp(Vec4::splat(-0.5), Vec4::splat(0.5));
    part * (8.0 - 16.0 * part.abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turbulence_has_its_speed_and_no_divergence() {
        let mut waves = Waves::new(2.0, 3.0, 7, [0.0, 0.01]);
        waves.advance_to(12_345);
        let (mut squares, mut divergence, mut shear) = (0.0, 0.0, 0.0);
        for index in 0..4000 {
            let at = Vec3A::new(0.754_877_7, 0.569_840_3, 0.430_159_7) * index as f32;
            let at = at.fract() * 20.0;
            let slope = |axis: Vec3A| {
                (waves.velocity(at + axis * 0.002) - waves.velocity(at - axis * 0.002)) / 0.004
            };
            squares += waves.velocity(at).length_squared() / 4000.0;
            divergence += Vec3A::AXES.map(|axis| slope(axis).dot(axis)).iter().sum::<f32>().abs();
            shear += slope(Vec3A::X).length();
        }
        assert!((squares.sqrt() - 3.0).abs() < 0.15, "{}", squares.sqrt());
        assert!(divergence < 0.005 * shear, "{divergence} beside {shear}");
    }
}
