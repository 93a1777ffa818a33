//! Keeps the normals and arms of a batch of rows on their bodies as they turn. The twin of
//! wgsl/follow.wgsl.
//!
//! The normal turns with A. An arm turns with B, but for what B's rounding rolls away. A substep's
//! forces act along the geometry of its start, and its speeds are those of its middle. That is the
//! SHAKE method of Ryckaert, Ciccotti and Berendsen (1977), which neither gains nor loses energy.

use fearless_simd::prelude::*;

use super::frame::ContactFrame;
use crate::solver::cpu::lanes::{Floats, Mask, Vector, splat};
use crate::solver::cpu::shared::Motions;

/// How the geometry moves in a substep. It is all zero in a lane that does not follow.
#[derive(Clone, Copy)]
pub(super) struct Drift<S: Simd> {
    /// A's turn, which the normal takes.
    pub carried: Vector<S>,
    /// B's travel as A's mass centre sees it.
    travel: Vector<S>,
    /// An arm turns by this, and then shifts by that.
    turn: Vector<S>,
    shift: Vector<S>,
}

impl<S: Simd> Drift<S> {
    #[inline(always)]
    fn of(&self, arm: Vector<S>) -> Vector<S> {
        self.shift.plus_cross(self.turn, arm)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Follow<S: Simd> {
    /// The lanes with `Row::CARRIED`, with `Row::TURNS`, and with `Row::ORBITS`.
    pub lanes: Mask<S>,
    turns: Mask<S>,
    orbits: Mask<S>,
    /// B's rounding.
    axle: Vector<S>,
    pub radius: Floats<S>,
    pub offset: Vector<S>,
    pub arms: [Vector<S>; 4],
    pub drift: Drift<S>,
    /// What the drift adds by the middle of the substep to each point's speed of opening, and to the
    /// slip.
    pub openings: [Floats<S>; 4],
    pub slip: Vector<S>,
}

impl<S: Simd> Follow<S> {
    /// The masks are those of `Row::CARRIED`, `Row::TURNS`, `Row::ROUND` and `Row::ORBITS`. The arms
    /// are yet to be set.
    #[inline(always)]
    pub fn new(
        [lanes, turns, round, orbits]: [Mask<S>; 4],
        (axle, radius): (Vector<S>, Floats<S>),
        offset: Vector<S>,
    ) -> Self {
        let zero = Vector::splat(radius.token(), [0.0; 3]);
        Self {
            lanes,
            turns,
            orbits,
            axle: Vector::select(round, axle, zero),
            radius: round.select(radius, zero.x),
            offset,
            arms: [zero; 4],
            drift: Drift { carried: zero, travel: zero, turn: zero, shift: zero },
            openings: [zero.x; 4],
            slip: zero,
        }
    }

    /// Finds the drift of a substep of length `h` at these velocities, for `count` points.
    #[inline(always)]
    pub fn measure(
        &mut self,
        [a, b]: &[Motions<S>; 2],
        frame: &ContactFrame<S>,
        count: usize,
        h: f32,
    ) {
        let (simd, normal, centre) = (self.radius.token(), frame.normal, frame.arms[1]);
        let (zero, h, half) = (Vector::splat(simd, [0.0; 3]), splat(simd, h), splat(simd, 0.5));
        let mut carrier = Vector::select(self.lanes, a.angular, zero);
        let mut spin = Vector::select(self.lanes, b.angular - a.angular, zero);
        let linear = Vector::select(self.lanes, b.linear - a.linear, zero);
        // The geometry of two balls turns with the line between them, but they slip by their own spins.
        let (rubbing, spin_of_a) = (spin, carrier);
        if self.orbits.any_true() {
            let orbit = self.offset.cross(linear) * self.offset.dot(self.offset).max(1e-30).recip();
            carrier = Vector::select(self.orbits, orbit.plus(normal, normal.dot(carrier)), carrier);
            spin = Vector::select(self.orbits, zero, spin);
        }

        let own = Vector::select(self.turns, spin * h, zero);
        let (rolled, ahead) = (own.cross(normal), self.axle.cross(normal));
        let square = ahead.dot(ahead).max(1e-8);
        let about_axle = ahead * (rolled.dot(ahead) / (square * square.sqrt()));
        let shift = Vector::select(self.axle.dot(self.axle).simd_gt(0.0), about_axle, rolled);
        let (carried, shift) = (carrier * h, shift * self.radius);
        self.drift = Drift { carried, travel: linear * h, turn: carried + own, shift };

        let (tilt, across) = (carried.cross(normal), normal.cross(spin));
        let parting = linear + linear - carrier.cross(self.offset);
        let opening = (across.dot(shift) + tilt.dot(parting)) * half;
        let slope = tilt.cross(spin).plus_cross(across, self.drift.turn) * half;
        for (own, &arm) in self.openings[..count].iter_mut().zip(&self.arms) {
            *own = opening + slope.dot(arm);
        }
        self.slip =
            (rubbing.cross(self.drift.of(centre)) - spin_of_a.cross(self.drift.travel)) * half;
    }

    /// Moves the geometry on by the drift, and returns the new frame.
    #[inline(always)]
    pub fn advance(&mut self, frame: &ContactFrame<S>, count: usize) -> ContactFrame<S> {
        let (drift, [arm_a, arm_b]) = (self.drift, frame.arms);
        self.offset = self.offset + drift.travel;
        self.axle = self.axle.plus_cross(drift.turn, self.axle);
        for arm in &mut self.arms[..count] {
            *arm = *arm + drift.of(*arm);
        }
        let turned = frame.normal.plus_cross(drift.carried, frame.normal);
        let turned = turned * turned.dot(turned).sqrt().recip();
        let (normal, step) = (Vector::select(self.lanes, turned, frame.normal), drift.of(arm_b));
        ContactFrame::new(normal, [arm_a + (step + drift.travel), arm_b + step])
    }
}
