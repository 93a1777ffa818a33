//! Keeps the normals and arms of a batch of rows on their bodies as they turn. The twin of
//! wgsl/follow.wgsl.
//!
//! The normal turns with A. An arm turns with B, but for what B's rounding rolls away. A substep's
//! forces act along the geometry of its start, and its speeds are those of its middle. That is the
//! SHAKE method of Ryckaert, Ciccotti and Berendsen (1977), which neither gains nor loses energy.

use fearless_simd::prelude::*;

use super::lanes::{Floats, Mask, Vector, splat};
use super::shared::Motions;

/// How the geometry moves in a substep. It is all zero in a lane that does not follow.
#[derive(Clone, Copy)]
pub(super) struct Drift<S: Simd> {
    /// A's turn, which the normal takes.
    pub carried: Vector<S>,
    /// B's travel as A's mass centre sees it.
    pub travel: Vector<S>,
    /// An arm turns by this, and then shifts by that.
    turn: Vector<S>,
    shift: Vector<S>,
}

impl<S: Simd> Drift<S> {
    #[inline(always)]
    pub fn of(&self, arm: Vector<S>) -> Vector<S> {
        self.turn.cross(arm) + self.shift
    }
}

/// What the drift adds to the rows' speeds by the middle of the substep.
pub(super) struct Bend<S: Simd> {
    /// At an arm, the speed of opening gains this, and the arm's product with `slope`.
    pub opening: Floats<S>,
    pub slope: Vector<S>,
    pub slip: Vector<S>,
}

#[derive(Clone, Copy)]
pub(super) struct Follow<S: Simd> {
    /// The lanes with `Row::CARRIED`, and with `Row::TURNS`.
    pub lanes: Mask<S>,
    pub turns: Mask<S>,
    /// B's rounding.
    pub axle: Vector<S>,
    pub radius: Floats<S>,
    pub offset: Vector<S>,
    pub arms: [Vector<S>; 4],
    pub drift: Drift<S>,
}

impl<S: Simd> Follow<S> {
    pub fn blank(simd: S) -> Self {
        let (none, zero) = (Mask::<S>::splat(simd, false), Vector::splat(simd, [0.0; 3]));
        Self {
            lanes: none,
            turns: none,
            axle: zero,
            radius: zero.x,
            offset: zero,
            arms: [zero; 4],
            drift: Drift { carried: zero, travel: zero, turn: zero, shift: zero },
        }
    }

    /// Finds the drift of a substep of length `h` at these velocities. Friction acts at `centre`.
    #[inline(always)]
    pub fn measure(
        &mut self,
        [a, b]: &[Motions<S>; 2],
        normal: Vector<S>,
        centre: Vector<S>,
        h: f32,
    ) -> Bend<S> {
        let simd = normal.x.token();
        let (zero, h, half) = (Vector::splat(simd, [0.0; 3]), splat(simd, h), splat(simd, 0.5));
        let carrier = Vector::select(self.lanes, a.angular, zero);
        let spin = Vector::select(self.lanes, b.angular - a.angular, zero);
        let linear = Vector::select(self.lanes, b.linear - a.linear, zero);

        let own = Vector::select(self.turns, spin * h, zero);
        let (rolled, ahead) = (own.cross(normal), self.axle.cross(normal));
        let square = ahead.dot(ahead).max(1e-8);
        let about_axle = ahead * (rolled.dot(ahead) / (square * square.sqrt()));
        let shift = Vector::select(self.axle.dot(self.axle).simd_gt(0.0), about_axle, rolled);
        let (carried, shift) = (carrier * h, shift * self.radius);
        self.drift = Drift { carried, travel: linear * h, turn: carried + own, shift };

        let (tilt, across) = (carried.cross(normal), normal.cross(spin));
        let parting = linear + linear - carrier.cross(self.offset);
        Bend {
            opening: (across.dot(shift) + tilt.dot(parting)) * half,
            slope: (tilt.cross(spin) + across.cross(self.drift.turn)) * half,
            slip: (spin.cross(self.drift.of(centre)) - carrier.cross(self.drift.travel)) * half,
        }
    }

    /// Moves the geometry on by the drift, and returns the new normal.
    #[inline(always)]
    pub fn advance(&mut self, normal: Vector<S>, count: usize) -> Vector<S> {
        self.offset = self.offset + self.drift.travel;
        self.axle = self.axle + self.drift.turn.cross(self.axle);
        for arm in &mut self.arms[..count] {
            *arm = *arm + self.drift.of(*arm);
        }
        let turned = normal + self.drift.carried.cross(normal);
        Vector::select(self.lanes, turned * turned.dot(turned).sqrt().recip(), normal)
    }
}
