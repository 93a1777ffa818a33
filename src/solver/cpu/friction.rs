//! The friction of contact rows, a batch at a time. The twin of `solve_friction` in
//! wgsl/contact.wgsl.

use fearless_simd::prelude::*;
use glam::Vec3;

use super::follow::Drift;
use super::lanes::{Floats, Mask, Slots, Vector, splat, spread};
use super::shared::{Motions, Responses, Shared};
use crate::collision::Row;
use crate::thread_pool::field;
use crate::tuning::{SHARED_GRIP, SLIPPING};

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
    /// What the row's drift adds to the slip.
    pub bend: Vector<S>,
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
            bend: vector,
            surface: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn prepare(
        &mut self,
        coefficient: Floats<S>,
        arms: [Vector<S>; 2],
        facing: &Facing<S>,
        (rows, surfaced, round): (&Slots, Mask<S>, Mask<S>),
        shared: &Shared,
    ) {
        let simd = coefficient.token();
        (self.coefficient, self.arms) = (coefficient, arms);
        let twist = self.set_steps(facing);
        (self.force, self.twist_torque) = Vector::<S>::split(shared.rows.gather(simd, rows, 3));
        self.bend = Vector::splat(simd, [0.0; 3]);
        self.surface.clear();
        if surfaced.any_true() {
            let (axis, axis_friction) = Vector::<S>::split(shared.rows.gather(simd, rows, 10));
            let axis = Vector::select(round, Vector::splat(simd, [0.0; 3]), axis);
            let (rolling_torque, rolling_resistance) =
                Vector::<S>::split(shared.rows.gather(simd, rows, 11));
            let both = facing.responses[0].angular.moments + facing.responses[1].angular.moments;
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

    /// One step serves every sliding direction: that of the most responsive. A step per direction
    /// would converge sooner, but would bend the force away from the slip.
    /// Returns the response to a twist.
    #[inline(always)]
    fn set_steps(&mut self, &Facing { normal, responses: [a, b] }: &Facing<S>) -> Floats<S> {
        let arms = self.arms;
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
        (self.step, self.twist_step) = (largest.recip(), twist.recip());
        twist
    }

    /// The arm on B at which it acts.
    #[inline(always)]
    pub fn centre(&self) -> Vector<S> {
        self.arms[1]
    }

    /// Moves these `lanes` on by the drift, to where they now face.
    #[inline(always)]
    pub fn follow(&mut self, drift: &Drift<S>, facing: &Facing<S>, lanes: Mask<S>) {
        let (normal, step) = (facing.normal, drift.of(self.arms[1]));
        self.arms = [self.arms[0] + (step + drift.travel), self.arms[1] + step];
        self.set_steps(facing);
        let force = self.force + drift.carried.cross(self.force);
        self.force = Vector::select(lanes, force.plus(normal, -normal.dot(force)), self.force);
        if let Some(surface) = self.surface.first_mut() {
            surface.axis = surface.axis + drift.carried.cross(surface.axis);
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

    /// The velocity of B against A where it acts.
    #[inline(always)]
    fn slip(&self, [a, b]: &[Motions<S>; 2]) -> Vector<S> {
        let turning = b.angular.cross(self.arms[1]) - a.angular.cross(self.arms[0]);
        (b.linear - a.linear) + turning + self.bend
    }

    /// The share of its own limit that sliding leaves to the twist. `held` is the sliding friction so
    /// far, as a squared share.
    ///
    /// The two lie within one surface, nearly an ellipsoid (Howe and Cutkosky 1996). They take a trial
    /// step together, so sized that they come to rest where the slip and the spin are normal to it.
    #[inline(always)]
    fn twist_share(
        &self,
        (normal, slip, spin): (Vector<S>, Vector<S>, Floats<S>),
        held: Floats<S>,
        [most, most_twist]: [Floats<S>; 2],
    ) -> Floats<S> {
        let twisted = squared_share::<S>(self.twist_torque * self.twist_torque, most_twist);
        let lean =
            twisted.min(1.0).mul_add(SHARED_GRIP, 1.0) / held.min(1.0).mul_add(SHARED_GRIP, 1.0);
        let lever = squared_share::<S>(most_twist * most_twist, most).max(1e-30) * lean;
        let step = self.step.min(self.twist_step / lever);
        let force = self.force.plus(slip.plus(normal, -normal.dot(slip)), -step);
        let twist = spin.mul_add(-step * lever, self.twist_torque);
        let sliding = squared_share::<S>(force.dot(force), most);
        let twisting = squared_share::<S>(twist * twist, most_twist);
        let half = (sliding + twisting).mul_add(0.5, 1e-18);
        let excess = half + half.mul_add(half, sliding * twisting * SHARED_GRIP).sqrt();
        (twisting / excess).max(left_by::<S>(sliding)).sqrt()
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
        let (most, mut most_twist) = (self.coefficient * pressure, self.coefficient * grip);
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
        let (mut twist, mut most) = (splat(most.token(), 0.0), most);
        let twists = most_twist.simd_gt(0.0);
        if twists.any_true() {
            let wanted = normal.dot(spin).mul_add(-self.twist_step, self.twist_torque);
            let held = squared_share::<S>(self.force.dot(self.force), most);
            let used = held + squared_share::<S>(wanted * wanted, most_twist);
            let shares = twists.select(used, twist).simd_gt(SLIPPING * SLIPPING);
            let mut left = most_twist;
            if shares.any_true() {
                let motion = (normal, self.slip(pair), normal.dot(spin));
                left = shares.select(left * self.twist_share(motion, held, [most, left]), left);
            }
            twist = wanted.max(-left).min(left);
            most *= left_by::<S>(squared_share::<S>(twist * twist, most_twist)).sqrt();
        }
        let twist = lanes.select(twist, self.twist_torque);
        facing.turn(pair, [normal * (twist - self.twist_torque); 2]);

        let wanted = self.force.plus(self.slip(pair), -self.step);
        let wanted = wanted.plus(normal, -normal.dot(wanted));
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

/// A `square` over that of a `limit`. It is finite even if the limit is 0.
#[inline(always)]
fn squared_share<S: Simd>(square: Floats<S>, limit: Floats<S>) -> Floats<S> {
    (square / (limit * limit).max(1e-36)).min(1e15)
}

/// What this much of sliding or twisting friction leaves to the other. Both are squared shares.
#[inline(always)]
fn left_by<S: Simd>(used: Floats<S>) -> Floats<S> {
    (-used + 1.0).max(0.0) / used.mul_add(SHARED_GRIP, 1.0)
}
