//! Keeps a tree's joints from doing work. The twin of wgsl/tree/energy.wgsl, which explains it.

use glam::Vec3A;

use super::node::{Carrier, Node, chord};
use super::rule::Rule;
use super::spatial::{SpatialVector, tensor};

/// The share of an energy, or of a length, that a substep's rounding may change.
const ROUNDING: f32 = 4.0 * f32::EPSILON;

impl Node {
    /// The kinetic energy of this angular velocity, as the link is now turned.
    #[inline]
    pub fn spin_energy(&self, angular: Vec3A) -> f32 {
        let spin = self.own.rotation.conjugate() * angular;
        0.5 * spin.dot(tensor(self.link.moments, self.link.products) * spin)
    }

    #[inline]
    fn armature_energy(&self) -> f32 {
        0.5 * self.speeds.dot(self.speeds * Vec3A::from(self.link.armature))
    }

    /// The kinetic energy of `velocity`, and of the joint's armature.
    #[inline]
    fn energy(&self, velocity: SpatialVector) -> f32 {
        0.5 * self.link.mass * velocity.linear.length_squared()
            + self.spin_energy(velocity.angular)
            + self.armature_energy()
    }

    /// What the link has gained in a substep beyond the work of all but its joint's locks, once
    /// its velocity and its speeds are those of the end. `change` was the tree's answer, `fall` is
    /// what gravity added, and `frame` is the velocity from which it is seen.
    #[inline]
    pub fn unearned(
        &self,
        change: SpatialVector,
        rules: &[Rule],
        fall: Vec3A,
        frame: Vec3A,
        h: f32,
    ) -> f32 {
        let (outer, SpatialVector { linear, angular }) =
            (self.held + self.pushed, self.own.velocity);
        let (sped, turning) = (change.linear + fall, self.spin_energy(angular));
        let mean = linear - frame - 0.5 * sped;
        let moved = (change.linear * self.link.mass - outer.linear).dot(mean)
            - 0.5 * outer.linear.dot(sped).abs();
        let turned =
            turning - outer.angular.dot(self.spun) - outer.angular.dot(change.angular).max(0.0);
        let before = self.speeds - self.gain;
        let geared = (self.gain * Vec3A::from(self.link.armature)).dot(before + 0.5 * self.gain);
        let work = |rule: &Rule| {
            let impulse = rule.way * (rule.joint_row.force * h);
            impulse.dot(before).max(impulse.dot(self.speeds))
        };
        let driven: f32 = rules.iter().map(work).sum();
        let held = turning + self.armature_energy() + 0.5 * self.link.mass * mean.length_squared();
        self.surplus + turned + moved + geared - driven - ROUNDING * held
    }
}

/// The energy that rounding in the places of a tree's links may seem to add.
pub(super) fn rounded_lift(weight: f32, length: f32) -> f32 {
    ROUNDING * weight * length
}

/// Takes any `excess` out of the tree's motion against `base`, which holds `more` energy than its
/// own. Velocities are means over the last `h` seconds.
#[inline]
pub(super) fn shed(nodes: &mut [Node], base: &Carrier, excess: f32, more: f32, h: f32) {
    if excess <= 0.0 {
        return;
    }
    let carried = base.velocity;
    let relative = |node: &Node| {
        let swept = chord(carried.angular, node.position() - base.travel, -h);
        node.own.velocity - SpatialVector { linear: carried.linear + swept, ..carried }
    };
    let energy: f32 = nodes.iter().map(|node| node.energy(relative(node))).sum();
    let lost = 1.0 - (1.0 - excess / (energy + more).max(excess)).sqrt();
    for node in nodes {
        let SpatialVector { linear, angular } = relative(node);
        node.own.velocity += SpatialVector { linear: linear * -lost, angular: angular * -lost };
        node.speeds -= node.speeds * lost;
    }
}
