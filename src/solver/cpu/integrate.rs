//! The body phases, a batch of bodies at a time. The twin of wgsl/integrate.wgsl.

use fearless_simd::prelude::*;

use super::lanes::{Floats, Mask, Slots, Vector, padded, splat, spread};
use super::matrices::{Rotation, Tensor};
use super::shared::{Motions, Poses, Responses, Shared};
use super::spin::spin_freely;
use crate::solver::Outcome;
use crate::solver::phases::{BodyPhase, WarmSource};

#[derive(Clone, Copy)]
pub(super) struct BodyBatch<S: Simd> {
    slots: Slots,
    /// A bit for each lane in use. The others repeat the last body, and are never stored.
    lanes: u32,
    /// The index of the first body's outcome.
    first: u32,
    gyroscopic: Mask<S>,
    rods: Mask<S>,
    /// As in wgsl/types.wgsl, if the batch has rods and its group no joints.
    swing: Option<Rotation<S>>,
    rotation: Rotation<S>,
    travel: Vector<S>,
    /// The velocities before the rows acted; or the warm start, while it is banked.
    mark: [Vector<S>; 2],
    /// What gravity, force and torque add in a substep.
    gain: [Vector<S>; 2],
    /// What damping leaves of each velocity in a substep.
    kept: [Floats<S>; 2],
    /// The inverse inertia in the body's axes, scaled to a trace of 1.
    inverse_inertia: Tensor<S>,
    /// If any body has a top speed: the square of each one's, and of its radius of gyration.
    limit: Option<[Floats<S>; 2]>,
}

impl<S: Simd> BodyBatch<S> {
    pub fn blank(simd: S) -> Self {
        let (zero, vector) = (splat(simd, 0.0), Vector::splat(simd, [0.0; 3]));
        Self {
            slots: Slots::default(),
            lanes: 0,
            first: 0,
            gyroscopic: Mask::<S>::splat(simd, false),
            rods: Mask::<S>::splat(simd, false),
            swing: None,
            rotation: Rotation { axis: vector, w: zero },
            travel: vector,
            mark: [vector; 2],
            gain: [vector; 2],
            kept: [zero; 2],
            inverse_inertia: Tensor { moments: vector, products: vector },
            limit: None,
        }
    }

    /// Gives the batch the bodies `slots`, whose outcomes start at `first`.
    #[inline(always)]
    pub fn assign(&mut self, slots: &[u32], first: u32) {
        self.slots = padded(slots);
        (self.lanes, self.first) = ((1 << slots.len()) - 1, first);
    }

    #[inline(always)]
    pub fn run(&mut self, simd: S, phase: BodyPhase, shared: &Shared, h: f32, jointed: bool) {
        match phase {
            BodyPhase::Begin => self.begin(simd, shared, h, jointed),
            BodyPhase::Bank(source) => {
                let (motion, warm) = self.take_warm_start(simd, source, shared);
                self.mark = warm;
                motion.store(&shared.motions, &self.slots, self.lanes);
            }
            BodyPhase::Accelerate(source) => {
                self.accelerate(simd, source, shared);
                if jointed {
                    Motions::new(self.mark[0], self.mark[1]).store(
                        &shared.moved,
                        &self.slots,
                        self.lanes,
                    );
                }
            }
            BodyPhase::Advance => self.advance(simd, shared, h),
            BodyPhase::Finish => self.finish(simd, shared),
        }
    }

    /// Lets rows see where the bodies now are.
    #[inline(always)]
    pub fn publish_poses(&self, shared: &Shared) {
        let mut rotation = self.rotation;
        if let Some(swing) = self.swing {
            rotation = Rotation::select(self.rods, swing.inverse().after(rotation), rotation);
        }
        Poses { rotation, travel: self.travel }.store(&shared.poses, &self.slots, self.lanes);
    }

    #[inline(always)]
    fn begin(&mut self, simd: S, shared: &Shared, h: f32, jointed: bool) {
        let (axis, w) = shared.dynamics(simd, &self.slots, 0);
        let (_, inverse_mass) = shared.dynamics(simd, &self.slots, 1);
        let (_, gyroscopic) = shared.dynamics(simd, &self.slots, 2);
        let (moments, mut linear_damping) = shared.dynamics(simd, &self.slots, 3);
        let (products, mut angular_damping) = shared.dynamics(simd, &self.slots, 4);
        let (mut force, gravity_scale) = shared.dynamics(simd, &self.slots, 5);
        let (mut torque, top_speed) = shared.dynamics(simd, &self.slots, 6);
        if !shared.field_pushes.is_empty() {
            let linear = shared.field_push(simd, &self.slots, 0);
            let angular = shared.field_push(simd, &self.slots, 1);
            (force, linear_damping) = (force + linear.0, linear_damping + linear.1);
            (torque, angular_damping) = (torque + angular.0, angular_damping + angular.1);
        }
        let (h, inverse_inertia) = (splat(simd, h), Tensor { moments, products });
        self.rotation = Rotation { axis, w };
        (self.gyroscopic, self.rods) = (gyroscopic.simd_gt(0.0), gyroscopic.simd_gt(1.0));
        self.swing = (self.rods.any_true() && !jointed).then_some(Rotation::identity(simd));
        let response =
            Responses { linear: inverse_mass, angular: inverse_inertia.turned(self.rotation) }
                .scaled(h);
        let gravity = Vector::splat(simd, shared.settings.gravity);
        self.gain = [
            (gravity * (h * gravity_scale)).plus(force, response.linear),
            response.angular.times(torque),
        ];
        self.kept =
            [linear_damping.mul_add(h, 1.0).recip(), angular_damping.mul_add(h, 1.0).recip()];
        self.inverse_inertia = inverse_inertia.scaled((moments.x + moments.y + moments.z).recip());
        self.travel = Vector::splat(simd, [0.0; 3]);
        let limited = top_speed.simd_gt(0.0);
        self.limit = None;
        if limited.any_true() {
            let top = limited.select(top_speed * top_speed, splat(simd, f32::INFINITY));
            self.limit = Some([top, inverse_mass * 3.0 / (moments.x + moments.y + moments.z)]);
        }
        response.store(&shared.responses, &self.slots, self.lanes);
        Motions::zero(simd).store(&shared.motions, &self.slots, self.lanes);
    }

    /// The velocities, cut down to the top speed; see src/islands/squeeze.rs.
    #[inline(always)]
    fn limited(&self, motion: Motions<S>) -> Motions<S> {
        let Some([top, gyration]) = self.limit else { return motion };
        let square =
            motion.angular.dot(motion.angular).mul_add(gyration, motion.linear.dot(motion.linear));
        let kept = square.simd_gt(top).select((top / square).sqrt(), splat(top.token(), 1.0));
        Motions { linear: motion.linear * kept, angular: motion.angular * kept, ..motion }
    }

    /// The velocities at the top of a substep, and its warm start.
    #[inline(always)]
    fn take_warm_start(
        &self,
        simd: S,
        source: WarmSource,
        shared: &Shared,
    ) -> (Motions<S>, [Vector<S>; 2]) {
        let motion = Motions::load(simd, &shared.motions, &self.slots);
        match source {
            WarmSource::Rows => {
                let start = Motions::new(
                    shared.dynamics(simd, &self.slots, 1).0,
                    shared.dynamics(simd, &self.slots, 2).0,
                );
                (start, [motion.linear, motion.angular])
            }
            WarmSource::LastSubstep => (
                self.limited(motion),
                [motion.linear - self.mark[0], motion.angular - self.mark[1]],
            ),
            WarmSource::Banked => (motion, self.mark),
        }
    }

    #[inline(always)]
    fn accelerate(&mut self, simd: S, source: WarmSource, shared: &Shared) {
        let (motion, warm) = self.take_warm_start(simd, source, shared);
        let linear = (motion.linear + self.gain[0]) * self.kept[0];
        let angular = (motion.angular + self.gain[1]) * self.kept[1];
        self.mark = [linear, angular];
        // Gravity, forces and bounces are no squeeze.
        if let Some([top, gyration]) = &mut self.limit {
            *top = top.max(angular.dot(angular).mul_add(*gyration, linear.dot(linear)));
        }
        let share = splat(simd, f32::from(shared.settings.warm_start));
        let started = Motions::new(linear.plus(warm[0], share), angular.plus(warm[1], share));
        started.store(&shared.motions, &self.slots, self.lanes);
    }

    #[inline(always)]
    fn advance(&mut self, simd: S, shared: &Shared, h: f32) {
        let h = splat(simd, h);
        let mut motion = Motions::load(simd, &shared.motions, &self.slots);
        if self.limit.is_some() {
            let (before, after) = (motion, self.limited(motion));
            self.mark[0] = self.mark[0] + (after.linear - before.linear);
            self.mark[1] = self.mark[1] + (after.angular - before.angular);
            motion = after;
            motion.store(&shared.motions, &self.slots, self.lanes);
        }
        motion.store(&shared.moved, &self.slots, self.lanes);
        self.travel = self.travel.plus(motion.linear, h);
        if self.gyroscopic.all_false() {
            self.rotation = Rotation::exp(motion.angular * h).after(self.rotation);
            return;
        }
        let angular = match self.swing {
            Some(swing) => swing.turn(motion.angular),
            None => motion.angular,
        };
        let spin =
            spin_freely(self.inverse_inertia, self.rotation.inverse().turn(angular), self.rods, h);
        if let Some(roll) = spin.roll {
            self.rotation = Rotation::select(self.rods, self.rotation.after(roll), self.rotation);
        }
        let turn = Rotation::exp(
            Vector::select(self.gyroscopic, self.rotation.turn(spin.midpoint), angular) * h,
        );
        self.rotation = turn.after(self.rotation);
        let mut end = self.rotation.turn(spin.end);
        if let Some(swing) = &mut self.swing {
            *swing = Rotation::select(self.rods, turn.after(*swing), *swing);
            end = swing.inverse().turn(end);
        }
        // The rows did not make this change, so it must not come back as a warm start.
        self.mark[1] =
            Vector::select(self.gyroscopic, end - (motion.angular - self.mark[1]), self.mark[1]);
        motion.angular = Vector::select(self.gyroscopic, end, motion.angular);
        motion.store(&shared.motions, &self.slots, self.lanes);
    }

    #[inline(always)]
    fn finish(&self, simd: S, shared: &Shared) {
        if self.limit.is_some() {
            let motion = self.limited(Motions::load(simd, &shared.motions, &self.slots));
            motion.store(&shared.motions, &self.slots, self.lanes);
        }
        if let Some(swing) = self.swing {
            let motion = Motions::load(simd, &shared.motions, &self.slots);
            Motions { angular: swing.turn(motion.angular), ..motion }.store(
                &shared.motions,
                &self.slots,
                self.lanes,
            );
        }
        let travel = spread::<S>(self.travel.join(splat(simd, 0.0)));
        let rotation = spread::<S>(self.rotation.axis.join(self.rotation.w));
        for lane in 0..self.lanes.count_ones() as usize {
            let ([x, y, z, _], end) = (travel[lane], shared.motions.get(self.slots[lane]));
            let outcome = Outcome {
                travel: [x, y, z].into(),
                rotation: rotation[lane],
                linear: end.linear,
                angular: end.angular,
                error: end.error,
                overlap: end.overlap,
            };
            shared.outcomes.set(self.first + lane as u32, outcome);
        }
    }
}
