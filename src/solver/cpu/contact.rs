//! The arithmetic of contact rows, a batch at a time. The twin of wgsl/contact.wgsl.
//!
//! The shader recomputes effective masses in every sweep; here they are prepared once a step.

use fearless_simd::prelude::*;
use glam::Vec3;

use super::follow::Follow;
use super::friction::{Facing, Friction};
use super::group::{Batch, Substep};
use super::lanes::{Floats, Mask, Slots, Vector, padded, splat, spread};

use super::shared::{Motions, Responses, Scheduled, Shared};
use super::solver_body::{beat_of, recovery_rate};
use crate::collision::{Point, Row};
use crate::islands::{Family, JacobiRow};
use crate::slots::{NONE, prefetch};
use crate::solver::phases::RowPhase;
use crate::solver::{Motion, Softness};
use crate::thread_pool::{elements, field};
use crate::tuning::{
    BLOW_FALL_STEPS, BOTTOMED_COMPLIANCE, BOUNCE_FALL_STEPS, BOUNCE_SPEED, CLOSED,
    DEEPEST_IN_STATIC, EVEN_LEVER, PUSH_SPEED, RELEASE_SPEED, SHED_SHARE, SHED_SPEED,
};

/// In a lane whose row has fewer points, every step is 0, so the point does nothing.
#[derive(Clone, Copy)]
struct Points<S: Simd> {
    /// The torques of a unit normal force about A and B.
    turns: [Vector<S>; 2],
    /// The speed at which the soft contact gives under a unit force.
    compliance: Floats<S>,
    /// The force per unit of speed error, with that compliance and without.
    soft_step: Floats<S>,
    rigid_step: Floats<S>,
    separation: Floats<S>,
    force: Floats<S>,
    /// The distance from the friction centre at which its force grips.
    lever: Floats<S>,
    /// What the row's drift adds to its speed.
    bend: Floats<S>,
}

#[derive(Clone)]
pub(super) struct RowBatch<S: Simd> {
    /// Lanes past `length` repeat the last row, and are never stored.
    pub rows: Slots,
    pub length: usize,
    /// A bit for each lane that has proposed a blow to a mechanism in this impact pass.
    pub proposed: u32,
    bodies: [Slots; 2],
    /// For A and B, a bit for each lane that moves that body.
    moves: [u32; 2],
    /// The most points in any lane.
    count: usize,
    jacobi: bool,
    bouncy: Mask<S>,
    /// The fastest approach that a sweep answers. It is finite while impact passes have the row in
    /// hand.
    answered: Floats<S>,
    normal: Vector<S>,
    /// Of the split bodies, under Jacobi.
    responses: [Responses<S>; 2],
    /// The speed that a metre of overlap asks for, and the most that any does.
    push_rate: Floats<S>,
    push_limit: Floats<S>,
    /// The most of that speed that its compliance may take back; see `DEEPEST_IN_STATIC`.
    deepest: Floats<S>,
    width: Floats<S>,
    load: Floats<S>,
    friction: Friction<S>,
    points: [Points<S>; 4],
    pushes: [Slots; 2],
    /// The inverses of the Jacobi splits.
    shares: [Floats<S>; 2],
    /// A point's compliance as a share of its response.
    relative_compliance: Floats<S>,
    /// A point's lever as a share of its distance; see `EVEN_LEVER`.
    spread: Floats<S>,
    stage: Stage,
    follow: Follow<S>,
}

/// Where the geometry of a batch stands.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// No lane follows its bodies.
    Frozen,
    Current,
    /// It is that of the substep before.
    Behind,
}

impl<S: Simd> Batch<S> for RowBatch<S> {
    const FAMILY: Family = Family::Contacts;

    fn blank(simd: S) -> Self {
        let (zero, vector) = (splat(simd, 0.0), Vector::splat(simd, [0.0; 3]));

        Self {
            rows: Slots::default(),
            length: 0,
            proposed: 0,
            bodies: Default::default(),
            moves: [0; 2],
            count: 0,
            jacobi: false,
            bouncy: Mask::<S>::splat(simd, false),
            answered: zero,
            normal: vector,
            responses: [Responses::zero(simd); 2],
            push_rate: zero,
            push_limit: zero,
            deepest: zero,
            width: zero,
            load: zero,
            friction: Friction::blank(simd),
            points: [Points {
                turns: [vector; 2],
                compliance: zero,
                soft_step: zero,
                rigid_step: zero,
                separation: zero,
                force: zero,
                lever: zero,
                bend: zero,
            }; 4],
            pushes: Default::default(),
            shares: [zero; 2],
            relative_compliance: zero,
            spread: zero,
            stage: Stage::Frozen,
            follow: Follow::blank(simd),
        }
    }

    #[inline(always)]
    fn prepare(
        &mut self,
        simd: S,
        slots: &[u32],
        plan: &[JacobiRow],
        shared: &Shared,
        substep: Substep,
    ) {
        let h = substep.length;
        let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
        self.length = slots.len();
        self.rows = padded(slots);
        let [a, b, flags, coefficient] = shared.rows.gather(simd, &self.rows, 0);
        a.to_bits().store_slice(&mut self.bodies[0][..Floats::<S>::LEN]);
        b.to_bits().store_slice(&mut self.bodies[1][..Floats::<S>::LEN]);
        let flags = flags.to_bits();
        let (count, two_way) = (flags & Row::COUNT, (flags & Row::ONE_WAY).simd_eq(0u32));
        let lanes = (1u32 << slots.len()) - 1;
        self.moves = [lanes & two_way.to_bitmask() as u32, lanes];
        self.count = count.reduce_max() as usize;

        let own_a = Responses::load(simd, &shared.responses, &self.bodies[0])
            .scaled(two_way.select(one, zero));
        let own_b = Responses::load(simd, &shared.responses, &self.bodies[1]);
        let splits = self.take_plan(simd, plan);
        self.responses = [own_a.scaled(splits[0]), own_b.scaled(splits[1])];

        let (normal, width) = Vector::<S>::split(shared.rows.gather(simd, &self.rows, 1));
        let (offset, load) = Vector::<S>::split(shared.rows.gather(simd, &self.rows, 2));
        let (centre, restitution) = Vector::<S>::split(shared.rows.gather(simd, &self.rows, 9));
        let factor =
            (flags & Row::ANCHORED).simd_eq(0).select(one, splat(simd, Softness::ANCHORED));
        let frequency = factor * shared.settings.frequency();
        self.push_rate = recovery_rate::<S>(width, shared, h) * factor;
        self.relative_compliance = self.push_rate * h / (frequency * frequency);
        let deepest = self.push_rate * width * DEEPEST_IN_STATIC;
        self.deepest = (flags & Row::STATIC).simd_eq(0).select(splat(simd, 1e30), deepest);
        let gravity = Vec3::from(shared.settings.gravity).length();
        self.push_limit = (width * PUSH_SPEED).max((width * gravity).sqrt());
        (self.normal, self.width, self.load) = (normal, width, load * substep.carried);
        (self.bouncy, self.answered) = (restitution.simd_gt(0.0), splat(simd, 1e30));

        let round = !(flags & Row::ROUND).simd_eq(0u32);
        self.follow.lanes = !(flags & Row::CARRIED).simd_eq(0u32);
        self.stage = if self.follow.lanes.any_true() { Stage::Current } else { Stage::Frozen };
        if self.stage == Stage::Current {
            let (axle, radius) = Vector::<S>::split(shared.rows.gather(simd, &self.rows, 10));
            self.follow.turns = !(flags & Row::TURNS).simd_eq(0u32);
            self.follow.axle = Vector::select(round, axle, Vector::splat(simd, [0.0; 3]));
            (self.follow.radius, self.follow.offset) = (round.select(radius, zero), offset);
        }

        self.spread = (flags & Row::EVEN).simd_eq(0u32).select(one, splat(simd, EVEN_LEVER));
        let split_compliance = Softness::split_compliance(shared.settings);
        let forces = shared.rows.gather(simd, &self.rows, 4);
        for (index, force) in forces.into_iter().enumerate().take(self.count) {
            let (arm, separation) =
                Vector::<S>::split(shared.rows.gather(simd, &self.rows, 5 + index));
            let present = count.simd_gt(index as u32);
            if self.stage == Stage::Current {
                self.follow.arms[index] = arm;
            }
            let separation = present.select(separation, splat(simd, 1e20));
            self.points[index] = Points {
                separation,
                force,
                ..self.point_at(arm, [offset, centre], present, split_compliance)
            };
        }
        let surfaced = !(flags & Row::SURFACE).simd_eq(0u32);
        let facing = Facing { normal, responses: &self.responses };
        self.friction.prepare(
            coefficient,
            [centre + offset, centre],
            &facing,
            (&self.rows, surfaced, round),
            shared,
        );
    }

    #[inline(always)]
    fn run(&mut self, simd: S, phase: RowPhase, shared: &Shared, substep: Substep) {
        let h = substep.length;
        let before = self.motions(simd, &shared.motions);
        let mut pair = before;
        let settings = shared.settings;
        match phase {
            RowPhase::WarmStart if settings.warm_start => self.warm_start(&mut pair),
            RowPhase::WarmStart | RowPhase::Linearise { .. } => {}
            RowPhase::Biased { cold } => {
                if cold {
                    self.clear_forces(simd);
                }
                match self.stage {
                    Stage::Current => self.measure_drift(&pair, h, Stage::Current),
                    Stage::Behind => self.catch_up(&mut pair, shared),
                    Stage::Frozen => {}
                }
                self.solve_normals(&mut pair, None, h);
                let mut lanes =
                    self.slipping_lanes() | Mask::<S>::splat(simd, settings.biased_friction());
                if self.stage != Stage::Frozen {
                    // With the friction of the substep before, a rolling coin would wobble ever more.
                    lanes |= self.follow.radius.simd_gt(0.0);
                }
                if lanes.any_true() {
                    self.solve_friction(&mut pair, lanes);
                }
            }
            RowPhase::Closing => {
                let moved = self.motions(simd, &shared.moved);
                if self.stage != Stage::Frozen {
                    self.measure_drift(&moved, h, Stage::Behind);
                }
                let kept = self.follow_separations(&moved, h);
                if substep.is_last {
                    self.report_error(&mut pair);
                }
                if settings.unbiased_sweep {
                    self.solve_normals(&mut pair, Some(&kept), h);
                    self.solve_friction(&mut pair, Mask::<S>::splat(simd, true));
                }
                for point in &self.points[..self.count] {
                    self.load = point.force.mul_add(substep.share, self.load);
                }
                self.answered = splat(simd, 1e30);
            }
        }
        for side in 0..2 {
            if self.jacobi {
                let push = pair[side].since(before[side], self.shares[side]);
                push.store(&shared.pushes, &self.pushes[side], self.moves[side]);
            } else if self.moves[side] != 0 {
                pair[side].store(&shared.motions, &self.bodies[side], self.moves[side]);
            }
        }
    }

    #[inline(always)]
    fn prefetch(&self, next: &Self, _: RowPhase) {
        prefetch(&next.bodies);
        prefetch(&next.count);
        prefetch(&next.normal);
        prefetch(&next.responses);
        prefetch(&next.friction);
        prefetch(&next.points[..self.count]);
    }

    #[inline(always)]
    fn prefetch_rows(slots: &[u32], shared: &Shared) {
        shared.rows.prefetch(slots, 10);
    }

    #[inline(always)]
    fn store(&self, simd: S, shared: &Shared) {
        let (mut forces, mut separations) = ([splat(simd, 0.0); 4], [splat(simd, 0.0); 4]);
        for (index, point) in self.points[..self.count].iter().enumerate() {
            (forces[index], separations[index]) = (point.force, point.separation);
        }
        let (forces, separations) = (spread::<S>(forces), spread::<S>(separations));
        self.friction.store(&self.rows[..self.length], shared);
        for lane in 0..self.length {
            let row = shared.rows.cell(self.rows[lane]);
            let count = (field!(row, Row.flags).get() & Row::COUNT) as usize;
            field!(row, Row.forces).set(forces[lane]);
            field!(row, Row.load).set(self.load[lane]);
            let points = &elements(field!(row, Row.points))[..count];
            for (point, separation) in points.iter().zip(separations[lane]) {
                field!(point, Point.separation).set(separation);
            }
        }
    }
}

impl<S: Simd> RowBatch<S> {
    /// Returns the parts that A and B are split into.
    #[inline(always)]
    fn take_plan(&mut self, simd: S, plan: &[JacobiRow]) -> [Floats<S>; 2] {
        let mut splits = [splat(simd, 1.0); 2];
        self.jacobi = !plan.is_empty();
        if self.jacobi {
            self.pushes = [[NONE; _]; 2];
            for (lane, entry) in plan.iter().enumerate() {
                [self.pushes[0][lane], self.pushes[1][lane], _, _] = entry.pushes;
                [splits[0][lane], splits[1][lane], _, _] = entry.splits;
            }
            self.shares = [splits[0].recip(), splits[1].recip()];
        } else {
            self.shares = splits;
        }
        splits
    }

    /// A point at `arm` with no force, in the lanes where it is `present`.
    #[inline(always)]
    fn point_at(
        &self,
        arm: Vector<S>,
        [offset, centre]: [Vector<S>; 2],
        present: Mask<S>,
        split_compliance: f32,
    ) -> Points<S> {
        let (normal, zero) = (self.normal, splat(self.width.token(), 0.0));
        let turns = [(arm + offset).cross(normal), arm.cross(normal)];
        let (of_a, of_b) = (self.responses[0].along(turns[0]), self.responses[1].along(turns[1]));
        let (split, whole) = (of_a + of_b, of_a.mul_add(self.shares[0], of_b * self.shares[1]));
        let compliance =
            (split - whole).mul_add(split_compliance, whole) * self.relative_compliance;
        let lever = (arm - centre).cross(normal);
        Points {
            turns,
            compliance,
            soft_step: present.select((split + compliance).recip(), zero),
            rigid_step: present.select(split.recip(), zero),
            separation: zero,
            force: zero,
            lever: lever.dot(lever).sqrt() * self.spread,
            bend: zero,
        }
    }

    #[inline(always)]
    fn motions(&self, simd: S, from: &Scheduled<Motion>) -> [Motions<S>; 2] {
        [Motions::load(simd, from, &self.bodies[0]), Motions::load(simd, from, &self.bodies[1])]
    }

    #[inline(always)]
    fn warm_start(&self, pair: &mut [Motions<S>; 2]) {
        let (force, torques) = self.held();
        self.facing().apply(pair, force, torques);
    }

    /// The sum of its forces, and their torques on A and B.
    #[inline(always)]
    fn held(&self) -> (Vector<S>, [Vector<S>; 2]) {
        let (mut force, mut torques) = self.friction.held(self.normal);
        for point in &self.points[..self.count] {
            force = force.plus(self.normal, point.force);
            torques = [
                torques[0].plus(point.turns[0], point.force),
                torques[1].plus(point.turns[1], point.force),
            ];
        }
        (force, torques)
    }

    /// Finds how the geometry moves at these velocities, and goes on to the `next` stage.
    #[inline(always)]
    fn measure_drift(&mut self, pair: &[Motions<S>; 2], h: f32, next: Stage) {
        let bend = self.follow.measure(pair, self.normal, self.friction.centre(), h);
        for (point, &arm) in self.points[..self.count].iter_mut().zip(&self.follow.arms) {
            point.bend = bend.opening + bend.slope.dot(arm);
        }
        (self.friction.bend, self.stage) = (bend.slip, next);
    }

    /// Moves the geometry on by a substep, and mends the warm start, which was that of the old.
    #[inline(always)]
    fn catch_up(&mut self, pair: &mut [Motions<S>; 2], shared: &Shared) {
        let (old_force, old_torques) = self.held();
        self.normal = self.follow.advance(self.normal, self.count);
        let facing = Facing { normal: self.normal, responses: &self.responses };
        self.friction.follow(&self.follow.drift, &facing, self.follow.lanes);
        let places = [self.follow.offset, self.friction.centre()];
        let split_compliance = Softness::split_compliance(shared.settings);
        for index in 0..self.count {
            let Points { rigid_step, separation, force, bend, .. } = self.points[index];
            let moved = self.point_at(
                self.follow.arms[index],
                places,
                rigid_step.simd_gt(0.0),
                split_compliance,
            );
            self.points[index] = Points { separation, force, bend, ..moved };
        }
        let (force, torques) = self.held();
        let torques = [torques[0] - old_torques[0], torques[1] - old_torques[1]];
        self.facing().apply(pair, force - old_force, torques);
        self.stage = Stage::Current;
    }

    #[inline(always)]
    fn clear_forces(&mut self, simd: S) {
        for point in &mut self.points {
            point.force = splat(simd, 0.0);
        }
        self.friction.clear();
    }

    /// Returns the share of its force that each point keeps; see `SHED_SHARE`.
    #[inline(always)]
    fn follow_separations(&mut self, [a, b]: &[Motions<S>; 2], h: f32) -> [Floats<S>; 4] {
        let (simd, parting) = (self.width.token(), self.normal.dot(b.linear - a.linear));
        let mut kept = [splat(simd, 1.0); 4];
        for (point, kept) in self.points[..self.count].iter_mut().zip(&mut kept) {
            let speed = point.speed(parting, a, b) + point.bend;
            point.separation = speed.mul_add(h, point.separation);
            let asked =
                (-point.separation).max(0.0).mul_add(self.push_rate, self.push_limit * SHED_SPEED);
            *kept = speed.simd_gt(asked).select(splat(simd, 1.0 - SHED_SHARE), *kept);
            *kept = speed.simd_gt(self.push_limit * RELEASE_SPEED).select(splat(simd, 0.0), *kept);
        }
        kept
    }

    /// Tells the bodies of their overlap, and of the part of it that is deflection under load. More
    /// substeps would lessen only that part.
    #[inline(always)]
    fn report_error(&self, pair: &mut [Motions<S>; 2]) {
        let zero = splat(self.width.token(), 0.0);
        let (mut overlap, mut sunk) = (zero, zero);
        for point in &self.points[..self.count] {
            overlap = overlap.max(-point.separation);
            sunk =
                sunk.max((point.compliance * point.force).min(-point.separation * self.push_rate));
        }
        let error = sunk / (self.push_rate * self.width);
        for body in pair {
            (body.error, body.overlap) = (body.error.max(error), body.overlap.max(overlap));
        }
    }

    /// A closing sweep gives `kept`, and a biased one does not.
    #[inline(always)]
    fn solve_normals(
        &mut self,
        [a, b]: &mut [Motions<S>; 2],
        kept: Option<&[Floats<S>; 4]>,
        h: f32,
    ) {
        let [response_a, response_b] = &self.responses;
        let zero = splat(self.width.token(), 0.0);
        // Every point pushes along the same normal, so the linear part is one number until the end.
        let (start, linear) =
            (self.normal.dot(b.linear - a.linear), response_a.linear + response_b.linear);
        let mut total = zero;
        for turn in 0..self.count {
            // The closing sweep goes backwards, or a stack would lean towards its first corner.
            let index = if kept.is_some() { self.count - 1 - turn } else { turn };
            let point = &mut self.points[index];
            let apart = point.separation.simd_gt(self.width * CLOSED);
            let (bias, step) = if kept.is_none() {
                let yielded = point.compliance * point.force;
                let yielded = yielded.min(yielded.mul_add(BOTTOMED_COMPLIANCE, self.deepest));
                let spring = point.separation.mul_add(self.push_rate, yielded);
                (spring.max(-self.push_limit), apart.select(point.rigid_step, point.soft_step))
            } else {
                // Slowing an approach here would rob the next substep's bounce of its speed.
                let is_clear = point.separation.simd_gt(self.width * -CLOSED);
                let awaits_bounce = is_clear & self.bouncy & point.force.simd_eq(0.0);
                (zero, awaits_bounce.select(zero, point.rigid_step))
            };
            let bias = apart.select(point.separation * h.recip(), bias);
            let error = point.speed(total.mul_add(linear, start), a, b) + (bias + point.bend);
            let error = error.max(-self.answered);
            let held = match kept {
                Some(kept) => point.force * kept[index],
                None => point.force,
            };
            let force = error.mul_add(-step, held).max(0.0);
            let change = force - point.force;
            (point.force, total) = (force, total + change);
            a.angular = a.angular.plus(response_a.angular.times(point.turns[0]), -change);
            b.angular = b.angular.plus(response_b.angular.times(point.turns[1]), change);
        }
        a.linear = a.linear.plus(self.normal, -total * response_a.linear);
        b.linear = b.linear.plus(self.normal, total * response_b.linear);
    }

    #[inline(always)]
    fn facing(&self) -> Facing<'_, S> {
        Facing { normal: self.normal, responses: &self.responses }
    }

    #[inline(always)]
    fn slipping_lanes(&self) -> Mask<S> {
        let mut pressure = splat(self.width.token(), 0.0);
        for point in &self.points[..self.count] {
            pressure += point.force;
        }
        self.friction.slips(pressure)
    }

    #[inline(always)]
    fn solve_friction(&mut self, pair: &mut [Motions<S>; 2], lanes: Mask<S>) {
        let (mut pressure, mut grip) =
            (splat(self.width.token(), 0.0), splat(self.width.token(), 0.0));
        for point in &self.points[..self.count] {
            (pressure, grip) = (pressure + point.force, point.force.mul_add(point.lever, grip));
        }
        let facing = Facing { normal: self.normal, responses: &self.responses };
        self.friction.solve(&facing, pair, pressure, grip, lanes);
    }

    /// A bit for each lane that may strike in this substep. It errs on the side of yes. Where passes
    /// stop all blows, it also leaves to them each row that approaches fast.
    #[inline(always)]
    pub fn may_strike(&mut self, simd: S, stops: bool, shared: &Shared, h: f32) -> u32 {
        if !stops && self.bouncy.all_false() {
            return 0;
        }
        let [a, b] = &self.motions(simd, &shared.motions);
        let parting = self.normal.dot(b.linear - a.linear);
        let fall = Vec3::from(shared.settings.gravity).length() * h;
        let (resting, beat) = (self.width * BOUNCE_SPEED, beat_of::<S>(self.width, shared, h));
        let drift = b.linear - a.linear;
        let carried = (a.angular.dot(a.angular) * drift.dot(drift)).sqrt() * h;
        let slowest = beat.mul_add(fall / h * BLOW_FALL_STEPS, resting + carried);
        let (mut excess, mut fastest, mut least) = (-slowest, -slowest, self.width);
        for point in &self.points[..self.count] {
            let (approach, gap) = (-point.speed(parting, a, b), point.separation * h.recip());
            let near = gap.simd_lt((approach + fall) * 2.5).select(approach, -slowest);
            fastest = fastest.max(near);
            (excess, least) = (excess.max(approach - gap.max(0.0)), least.min(point.separation));
        }
        let mut strikes = self.bouncy & fastest.simd_gt(resting * 0.5);
        if stops {
            let is_awaited =
                fastest.simd_gt(slowest) & least.simd_ge(self.width * -DEEPEST_IN_STATIC);
            self.answered = is_awaited.select(resting + BOUNCE_FALL_STEPS * fall, self.answered);
            strikes |= excess.simd_gt(slowest * 0.99);
        }
        strikes.to_bitmask() as u32 & self.moves[1]
    }

    /// The row in `lane`, as it now stands.
    pub fn row(&self, lane: usize, shared: &Shared) -> Row {
        let mut row = shared.rows.get(self.rows[lane]);
        let count = row.count();
        for (point, current) in row.points[..count].iter_mut().zip(&self.points) {
            point.separation = current.separation[lane];
        }
        if row.has(Row::CARRIED) {
            let own = |it: Vector<S>| Vec3::new(it.x[lane], it.y[lane], it.z[lane]);
            (row.normal, row.offset) = (own(self.normal), own(self.follow.offset));
            for (point, arm) in row.points[..count].iter_mut().zip(self.follow.arms) {
                point.arm = own(arm);
            }
        }
        row
    }

    pub fn add_load(&mut self, lane: usize, load: f32) {
        self.load[lane] += load;
    }
}

impl<S: Simd> Points<S> {
    /// The speed at which the point opens, given that of the mass centres along the normal.
    #[inline(always)]
    fn speed(&self, parting: Floats<S>, a: &Motions<S>, b: &Motions<S>) -> Floats<S> {
        parting + (self.turns[1].dot(b.angular) - self.turns[0].dot(a.angular))
    }
}
