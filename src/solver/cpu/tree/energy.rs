//! Keeps a tree's joints from doing work. The twin of wgsl/tree/energy.wgsl, which explains it.

use fearless_simd::prelude::*;

use super::algebra::Vector;
use super::node::{Carrier, Node, chord};
use super::rule::Rule;
use super::spatial::SpatialVector;
use super::width::{Lanes, only};

/// The share of an energy, or of a length, that a substep's rounding may change.
const ROUNDING: f32 = 4.0 * f32::EPSILON;

impl<F: Lanes> Node<F> {
    /// The kinetic energy of this angular velocity, as the link is now turned.
    #[inline(always)]
    pub fn spin_energy(&self, angular: Vector<F>) -> F {
        self.tensor.form(self.own.rotation.inverse().turn(angular)) * 0.5
    }

    /// The kinetic energy of this linear velocity, and of the joint's armature.
    #[inline(always)]
    fn other_energy(&self, linear: Vector<F>) -> F {
        self.speeds.dot_onto(self.speeds.each(self.armature), self.mass * linear.square()) * 0.5
    }

    /// What the link has gained in a substep beyond the work of all but its joint's locks, once
    /// its velocity and its speeds are those of the end. `change` and `gain` were the tree's
    /// answer, and `frame` is the velocity from which it is seen.
    #[inline(always)]
    pub fn unearned(
        &self,
        (change, gain): (SpatialVector<F>, Vector<F>),
        rules: &[Rule<F>],
        frame: Vector<F>,
        h: F,
    ) -> F {
        let (outer, SpatialVector { linear, angular }) =
            (self.held + self.pushed, self.own.velocity);
        let half = F::splat(h.token(), 0.5);
        let (sped, turning) = (change.linear + self.fall, self.spin_energy(angular));
        let mean = (linear - frame).plus(sped, -half);
        let moved = (change.linear * self.mass - outer.linear).dot(mean)
            - outer.linear.dot(sped).abs() * half;
        let turned =
            turning - outer.angular.dot(self.spun) - outer.angular.dot(change.angular).max(0.0);
        let before = self.speeds - gain;
        let geared = gain.each(self.armature).dot(before.plus(gain, half));
        let mut driven = F::splat(h.token(), 0.0);
        for rule in rules {
            let impulse = rule.force * h;
            driven += (rule.way.dot(before) * impulse).max(rule.way.dot(self.speeds) * impulse);
        }
        let held = turning + self.other_energy(mean);
        self.surplus + turned + moved + geared - driven - held * ROUNDING
    }

    /// Its velocity against `base`, as a mean over the last `h` seconds.
    #[inline(always)]
    fn velocity_against(&self, base: &Carrier<F>, h: F) -> SpatialVector<F> {
        let swept = chord(base.velocity.angular, self.position() - base.travel, -h);
        self.own.velocity - SpatialVector { linear: base.velocity.linear + swept, ..base.velocity }
    }
}

/// The energy that rounding in the places of a tree's links may seem to add.
#[inline(always)]
pub(super) fn rounded_lift<F: Lanes>(weight: F, length: F) -> F {
    weight * ROUNDING * length
}

/// Takes any `excess` out of the tree's motion against `base`, which holds `more` energy than its
/// own. Velocities are means over the last `h` seconds.
#[inline(never)]
pub(super) fn shed<F: Lanes>(nodes: &mut [Node<F>], base: &Carrier<F>, excess: F, more: F, h: f32) {
    let simd = excess.token();
    simd.vectorize(
        #[inline(always)]
        || {
            let sheds = excess.simd_gt(0.0);
            if sheds.all_false() {
                return;
            }
            let (h, one, mut energy) = (F::splat(simd, h), F::splat(simd, 1.0), more);
            for node in &*nodes {
                let SpatialVector { linear, angular } = node.velocity_against(base, h);
                energy += node.spin_energy(angular) + node.other_energy(linear);
            }
            let lost = only(sheds, one - (one - excess / energy.max(excess)).sqrt());
            for node in nodes {
                node.own.velocity = node.own.velocity.plus(node.velocity_against(base, h), -lost);
                node.speeds = node.speeds.plus(node.speeds, -lost);
            }
        },
    )
}
