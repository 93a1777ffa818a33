//! The friction of contact rows, a batch at a time. The twin of `solve_friction` in
//! wgsl/contact.wgsl.

use fearless_simd::prelude::*;
use glam::Vec3;

use super::lanes::{Floats, Mask, Slots, Vector, splat, spread};
use super::shared::{Motions, Responses, Shared};
use crate::collision::Row;
use crate::crew::field;
use crate::tuning::SLIPPING;

/// The normal of a batch of rows, and the responses of their bodies.
pub(super) struct Facing<'a, S: Simd> {
    pub normal: Vector<S>,
    pub responses: &'a [Responses<S>; 2],
}

impl<S: Simd> Facing<'_, S> {
    /// Applies `force` to B, with the torque `torques[1]`, and the opposite to A.
    #[inline(always)]
    pub fn apply(&self, pair: &mut [Motions<S>; 2], force: Vector<S>, torques: [Vector<S>; 2]) {
        pair[0].linear = pair[0].linear.plus(force, -self.responses[0].linear);
        pair[1].linear = pair[1].linear.plus(force, self.responses[1].linear);
        self.turn(pair, torques);
    }

    #[inline(always)]
    fn turn(&self, [a, b]: &mut [Motions<S>; 2], torques: [Vector<S>; 2]) {
        a.angular = a.angular - self.responses[0].angular.times(torques[0]);
        b.angular = b.angular + self.responses[1].angular.times(torques[1]);
    }
}

/// The axis of friction and the rolling resistance, which are all 0 in a lane that has neither.
#[derive(Clone, Copy)]
struct Surface<S: Simd> {
    axis: Vector<S>,
    axis_friction: Floats<S>,
    rolling_resistance: Floats<S>,
    rolling_step: Floats<S>,
    rolling_torque: Vector<S>,
}

#[derive(Clone)]
pub(super) struct Friction<S: Simd> {
    coefficient: Floats<S>,
    arms: [Vector<S>; 2],
    step: Floats<S>,
    twist_step: Floats<S>,
    force: Vector<S>,
    twist_torque: Floats<S>,
    /// One if any lane has it, else none. It is kept apart so that plain batches stay small.
    surface: Vec<Surface<S>>,
}

impl<S: Simd> Friction<S> {
    pub fn blank(simd: S) -> Self {
        let (zero, vector) = (splat(simd, 0.0), Vector::splat(simd, [0.0; 3]));
        Self {
            coefficient: zero,
            arms: [vector; 2],
            step: zero,
            twist_step: zero,
            force: vector,
            twist_torque: zero,
            surface: Vec::new(),
        }
    }

    /// One step serves every sliding direction: that of the most responsive. A step per direction
    /// would converge sooner, but would bend the force away from the slip.
    #[inline(always)]
    pub fn prepare(
        &mut self,
        coefficient: Floats<S>,
        arms: [Vector<S>; 2],
        &Facing { normal, responses: [a, b] }: &Facing<S>,
        (rows, surfaced): (&Slots, Mask<S>),
        shared: &Shared,
    ) {
        let simd = coefficient.token();
        let first = normal.perpendicular();
        let second = normal.cross(first);
        let (first_a, second_a) = (arms[0].cross(first), arms[0].cross(second));
        let (first_b, second_b) = (arms[1].cross(first), arms[1].cross(second));
        let along_first = a.along(first_a) + b.along(first_b);
        let along_second = a.along(second_a) + b.along(second_b);
        let across =
            second_a.dot(a.angular.times(first_a)) + second_b.dot(b.angular.times(first_b));
        let spread = (along_first - along_second) * 0.5;
        let largest =
            (along_first + along_second) * 0.5 + spread.mul_add(spread, across * across).sqrt();
        let twist = normal.dot(a.angular.times(normal) + b.angular.times(normal));
        (self.coefficient, self.arms) = (coefficient, arms);
        (self.step, self.twist_step) = (largest.recip(), twist.recip());
        (self.force, self.twist_torque) = Vector::<S>::split(shared.rows.gather(simd, rows, 3));
        self.surface.clear();
        if surfaced.any_true() {
            let (axis, axis_friction) = Vector::<S>::split(shared.rows.gather(simd, rows, 10));
            let (rolling_torque, rolling_resistance) =
                Vector::<S>::split(shared.rows.gather(simd, rows, 11));
            let both = a.angular.moments + b.angular.moments;
            let rolling_step = (both.x + both.y + both.z - twist).max(twist).recip();
            self.surface.push(Surface {
                axis,
                axis_friction,
                rolling_resistance,
                rolling_step,
                rolling_torque,
            });
        }
    }

    /// Its force, and its torques on A and B.
    #[inline(always)]
    pub fn held(&self, normal: Vector<S>) -> (Vector<S>, [Vector<S>; 2]) {
        let mut couple = normal * self.twist_torque;
        if let Some(surface) = self.surface.first() {
            couple = couple + surface.rolling_torque;
        }
        (
            self.force,
            [self.arms[0].cross(self.force) + couple, self.arms[1].cross(self.force) + couple],
        )
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.force = Vector::splat(self.step.token(), [0.0; 3]);
        self.twist_torque = self.force.x;
        if let Some(surface) = self.surface.first_mut() {
            surface.rolling_torque = self.force;
        }
    }

    /// The lanes that are near their limit under this sum of normal forces, or past it.
    #[inline(always)]
    pub fn slips(&self, pressure: Floats<S>) -> Mask<S> {
        self.force.dot(self.force).sqrt().simd_gt(self.coefficient * SLIPPING * pressure)
    }

    /// Solves these `lanes` under the sum of the normal forces, and their moment about the centre.
    #[inline(always)]
    pub fn solve(
        &mut self,
        facing: &Facing<S>,
        pair: &mut [Motions<S>; 2],
        pressure: Floats<S>,
        grip: Floats<S>,
        lanes: Mask<S>,
    ) {
        let (normal, arms, spin) = (facing.normal, self.arms, pair[1].angular - pair[0].angular);
        let mut most_twist = self.coefficient * grip;
        if let Some(surface) = self.surface.first_mut() {
            let (most, wanted) = (
                surface.rolling_resistance * pressure,
                surface.rolling_torque.plus(spin, -surface.rolling_step),
            );
            let torque = wanted.plus(normal, -normal.dot(wanted)).within(most);
            let torque = Vector::select(lanes, torque, surface.rolling_torque);
            facing.turn(pair, [torque - surface.rolling_torque; 2]);
            (surface.rolling_torque, most_twist) = (torque, most_twist + most);
        }
        let twist = normal
            .dot(spin)
            .mul_add(-self.twist_step, self.twist_torque)
            .max(-most_twist)
            .min(most_twist);
        let twist = lanes.select(twist, self.twist_torque);
        facing.turn(pair, [normal * (twist - self.twist_torque); 2]);

        let [a, b] = &*pair;
        let slip = (b.linear - a.linear) + (b.angular.cross(arms[1]) - a.angular.cross(arms[0]));
        let wanted = self.force.plus(slip, -self.step);
        let (wanted, most) =
            (wanted.plus(normal, -normal.dot(wanted)), self.coefficient * pressure);
        let force = match self.surface.first() {
            None => wanted.within(most),
            Some(&Surface { axis, axis_friction, .. }) => {
                let (along, most_along) = (axis.dot(wanted), axis_friction * pressure);
                wanted
                    .plus(axis, -along)
                    .within(most)
                    .plus(axis, along.max(-most_along).min(most_along))
            }
        };
        let force = Vector::select(lanes, force, self.force);
        let change = force - self.force;
        facing.apply(pair, change, [arms[0].cross(change), arms[1].cross(change)]);
        (self.force, self.twist_torque) = (force, twist);
    }

    #[inline(always)]
    pub fn store(&self, rows: &[u32], shared: &Shared) {
        for (&row, [x, y, z, twist]) in
            rows.iter().zip(spread::<S>(self.force.join(self.twist_torque)))
        {
            let row = shared.rows.cell(row);
            field!(row, Row.friction_force).set(Vec3::new(x, y, z));
            field!(row, Row.twist_torque).set(twist);
        }
        if let Some(surface) = self.surface.first() {
            for (&row, [x, y, z, _]) in
                rows.iter().zip(spread::<S>(surface.rolling_torque.join(self.step)))
            {
                field!(shared.rows.cell(row), Row.rolling_torque).set(Vec3::new(x, y, z));
            }
        }
    }
}
