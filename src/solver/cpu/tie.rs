//! The sweeps of ties with frames, a batch at a time. The twin of wgsl/tie.wgsl.
//!
//! The shader works out the stance in every sweep; here that is done once a substep.

use fearless_simd::prelude::*;

use super::angles::rotation_vector;
use super::block::Six;
use super::breaking::Breaking;
use super::group::{Batch, Substep};
use super::lanes::{Floats, Mask, Slots, Vector, gather, padded, splat, spread};
use super::line::{Lines, Reading};
use super::matrices::Rotation;
use super::party::{Give, has, quad};
use super::shared::{Motions, Shared};
use super::stance::{Setup, Side, Stance};
use crate::crew::{elements, field};
use crate::islands::{Family, JacobiRow};
use crate::joints::{Line, Tie};
use crate::slots::prefetch;
use crate::solver::phases::RowPhase;
use crate::tuning::{DRIVE_LEVERAGE, FIRM_STOP, JOINT_STIFFNESS, LEAST_PIVOT};

#[derive(Clone, Copy)]
pub(super) struct Aimed<S: Simd> {
    pub line: Lines<S>,
    value: Floats<S>,
    /// Its Jacobian, in terms of the free coordinates.
    pub way: Six<S>,
    /// What its own curvature adds to its rate.
    pub curve: Floats<S>,
    /// The forces that a unit of its own comes to, with the locks' answer; and their rates.
    forces: Six<S>,
    rates: Six<S>,
}

#[derive(Clone)]
pub(super) struct TieBatch<S: Simd> {
    /// Lanes past `length` repeat the last tie, and are never stored.
    ties: Slots,
    length: usize,
    pub lines: Vec<Aimed<S>>,
    /// Whether a mechanism solves its lines together with those of its other ties.
    pub is_refined: bool,
    pub give: Give<S>,
    /// 1 for each locked coordinate, and else 0.
    pub locks: Six<S>,
    /// Along each coordinate, those of the lines included.
    pub forces: Six<S>,
    /// How far each lock is from its goal.
    pub misses: Six<S>,
    pub load: Six<S>,
    pub breaking: Option<Breaking<S>>,
    pub setup: Setup<S>,
    pub stance: Stance<S>,
}

impl<S: Simd> Batch<S> for TieBatch<S> {
    const FAMILY: Family = Family::Ties;

    fn blank(simd: S) -> Self {
        let (six, none) = (Six::zero(simd), splat(simd, 0.0).simd_gt(0.0));
        let setup = Setup {
            sides: [Side::blank(simd); 2],
            offset: six.linear,
            drift: None,
            tumbles: false,
            turns: false,
            assembling: none,
            cardan: none,
            locks_angles: none,
        };
        Self {
            ties: Slots::default(),
            length: 0,
            lines: Vec::new(),
            is_refined: false,
            give: Give::blank(simd),
            locks: six,
            forces: six,
            misses: six,
            load: six,
            breaking: None,
            setup,
            stance: Stance::blank(simd),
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
        let Substep { length: h, carried, .. } = substep;
        (self.ties, self.length) = (padded(slots), slots.len());
        let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
        let [.., flags] = shared.ties.gather(simd, &self.ties, quad::LOCK_FORCE);
        let [.., width] = shared.ties.gather(simd, &self.ties, quad::LOCK_TORQUE);
        let [.., count] = shared.ties.gather(simd, &self.ties, quad::LOAD_FORCE);
        for end in 0..2 {
            self.setup.sides[end] =
                Side::load(flags, (&self.ties, self.length), end, plan, shared, h);
        }
        let mut locks = [zero; 6];
        for (bit, lock) in locks.iter_mut().enumerate() {
            *lock = has::<S>(flags, 1 << bit).select(one, zero);
        }
        let [x, y, z, twist, swing_y, swing_z] = locks;
        self.locks = Six {
            linear: Vector { x, y, z },
            angular: Vector { x: twist, y: swing_y, z: swing_z },
        };
        self.setup.turns = has::<S>(flags, Tie::TURNS).any_true();
        self.setup.cardan = has::<S>(flags, Tie::CARDAN);
        self.setup.locks_angles = has::<S>(flags, 0b111_000);
        self.setup.drift = None;
        self.setup.assembling = has::<S>(flags, Tie::ASSEMBLING);
        if self.setup.assembling.any_true() {
            self.setup.drift = Some(self.vector(simd, shared, quad::DRIFT));
        }
        self.setup.offset = self.placed(simd, shared, |placement| placement.offset);
        self.stance.values.angular = match self.setup.turns {
            true => self.placed(simd, shared, |placement| placement.angles),
            false => Vector::splat(simd, [0.0; 3]),
        };
        let [a, b] = &self.setup.sides;
        self.give = Give::new(a.party.split.max(b.party.split), width, shared, h);
        self.setup.tumbles = (a.gyroscopic | b.gyroscopic).any_true();
        (self.load, self.forces, self.misses) = (Six::zero(simd), Six::zero(simd), Six::zero(simd));
        if carried > 0.0 {
            let [linear, angular] =
                [0, 1].map(|next| self.vector(simd, shared, quad::LOAD_FORCE + next));
            self.load = self.load.plus(&Six { linear, angular }, splat(simd, carried));
        }
        self.breaking = Breaking::load(flags, &self.ties, shared, substep);
        self.lines.clear();
        for index in 0..count.to_bits().reduce_max() as usize {
            let (line, six) = (Lines::load(simd, &self.ties, index, carried, shared), self.forces);
            self.lines.push(Aimed {
                line,
                value: zero,
                way: six,
                curve: zero,
                forces: six,
                rates: six,
            });
        }
    }

    #[inline(always)]
    fn run(&mut self, simd: S, phase: RowPhase, shared: &Shared, substep: Substep) {
        let before =
            [self.setup.sides[0].party.read(shared), self.setup.sides[1].party.read(shared)];
        let mut pair = before;
        let (h, closing) = (substep.length, phase == RowPhase::Closing);
        if let RowPhase::Linearise { substep: index } = phase {
            self.linearise(simd, &mut pair, shared, h, index);
        } else if closing {
            self.finish_tumbling(simd);
        }
        match phase {
            RowPhase::Linearise { .. } | RowPhase::WarmStart => {}
            RowPhase::Closing if !shared.settings.unbiased_sweep => {}
            RowPhase::Biased { .. } | RowPhase::Closing => {
                if phase == (RowPhase::Biased { cold: true }) {
                    self.forces = Six::zero(simd);
                    self.scale_lines(splat(simd, 0.0));
                }
                self.sweep(&mut pair, !closing, substep.share);
            }
        }
        if closing {
            self.close(&mut pair, splat(simd, substep.share));
        }
        for end in 0..2 {
            self.setup.sides[end].party.write(before[end], pair[end], shared);
        }
    }

    #[inline(always)]
    fn prefetch(&self, next: &Self, phase: RowPhase) {
        for side in &next.setup.sides {
            if matches!(phase, RowPhase::Linearise { .. }) {
                prefetch(side)
            } else {
                side.party.prefetch()
            }
        }
        next.stance.prefetch();
        prefetch(&next.forces.linear);
        prefetch(&next.misses.linear);
        prefetch(&next.give);
    }

    #[inline(always)]
    fn prefetch_rows(slots: &[u32], shared: &Shared) {
        shared.ties.prefetch(slots, quad::ENDS + 4);
    }

    #[inline(always)]
    fn store(&self, simd: S, shared: &Shared) {
        let (held, zero) = (self.held(), splat(simd, 0.0));
        let (lock_force, lock_torque) =
            (spread::<S>(held.linear.join(zero)), spread::<S>(held.angular.join(zero)));
        let (force, torque) =
            (spread::<S>(self.load.linear.join(zero)), spread::<S>(self.load.angular.join(zero)));
        for lane in 0..self.length {
            let tie = shared.ties.cell(self.ties[lane]);
            let vector = |quads: &[[f32; 4]]| glam::Vec3::from_slice(&quads[lane]);
            field!(tie, Tie.lock_force).set(vector(&lock_force));
            field!(tie, Tie.lock_torque).set(vector(&lock_torque));
            field!(tie, Tie.load_force).set(vector(&force));
            field!(tie, Tie.load_torque).set(vector(&torque));
            for (aimed, line) in self.lines.iter().zip(elements(field!(tie, Tie.lines))) {
                aimed.line.store(lane, line);
            }
        }
    }
}

impl<S: Simd> TieBatch<S> {
    #[inline(always)]
    fn placed(
        &self,
        simd: S,
        shared: &Shared,
        part: fn(crate::joints::Placement) -> glam::Vec3,
    ) -> Vector<S> {
        Vector::<S>::split(gather(
            simd,
            #[inline(always)]
            |lane| part(shared.placements.of(self.ties[lane])).extend(0.0).into(),
        ))
        .0
    }

    #[inline(always)]
    fn vector(&self, simd: S, shared: &Shared, quad: usize) -> Vector<S> {
        Vector::<S>::split(shared.ties.gather(simd, &self.ties, quad)).0
    }

    /// The force and torque of the locks alone, in world axes.
    #[inline(always)]
    fn held(&self) -> Six<S> {
        self.stance.wrench(&self.forces.each(&self.locks, self.setup.turns), self.setup.turns)
    }

    /// Takes the new stance, and swaps the old one's part of the warm start for the new one's.
    #[inline(always)]
    fn linearise(
        &mut self,
        simd: S,
        pair: &mut [Motions<S>; 2],
        shared: &Shared,
        h: f32,
        substep: u32,
    ) {
        let (turns, time, warm, before) =
            (self.setup.turns, substep as f32 * h, shared.settings.warm_start, *pair);
        let held = if substep == 0 {
            Six {
                linear: self.vector(simd, shared, quad::LOCK_FORCE),
                angular: self.vector(simd, shared, quad::LOCK_TORQUE),
            }
        } else {
            if warm {
                let Six { linear, angular } = self.stance.wrench(&self.forces, turns);
                self.stance.apply(pair, &Six { linear: -linear, angular: -angular });
            }
            self.held()
        };
        self.stance.take(&self.setup, &before, shared, time);
        self.stance.weigh(&self.setup, &self.locks, shared);
        self.forces.linear = self.stance.axes.along(held.linear).each(self.locks.linear);
        if turns {
            let (basis, [x, y, z]) = (&self.stance.basis, self.stance.basis.0);
            let scales = Vector {
                x: x.dot(x).max(1e-6).recip(),
                y: y.dot(y).max(1e-6).recip(),
                z: z.dot(z).max(1e-6).recip(),
            };
            self.forces.angular = basis.along(held.angular).each(scales).each(self.locks.angular);
        }
        self.point_lines(simd, shared);
        if warm {
            self.stance.apply(pair, &self.stance.wrench(&self.forces, turns));
        }
        let [a, b] = &self.setup.sides;
        let free = [a.party.read_moved(shared), b.party.read_moved(shared)];
        self.foresee(simd, &free, None, shared, [h, time]);
    }

    /// Works out what the substep asks of each row, from the velocities before the warm start. In a
    /// mechanism, the block has the locks' answer in it already, and `least` is what rounding leaves of it.
    #[inline(always)]
    pub fn foresee(
        &mut self,
        simd: S,
        free: &[Motions<S>; 2],
        least: Option<&Six<S>>,
        shared: &Shared,
        [h, time]: [f32; 2],
    ) {
        let turns = self.setup.turns;
        self.stance.bend(&self.setup, free, h);
        if !self.lines.is_empty() {
            self.aim_lines(simd, free, least, shared, [h, time]);
        }
        let mut misses = self.stance.values;
        if self.setup.drift.is_some() {
            let goals = Six {
                linear: self.vector(simd, shared, quad::GOALS),
                angular: self.vector(simd, shared, quad::GOALS + 1),
            };
            let speeds = Six {
                linear: self.vector(simd, shared, quad::GOALS + 2),
                angular: self.vector(simd, shared, quad::GOALS + 3),
            };
            misses = misses.plus(&goals.plus(&speeds, splat(simd, time)), splat(simd, -1.0));
            self.stance.curve = self.stance.curve.plus(&speeds, splat(simd, -1.0));
        }
        let misses = misses.each(&self.locks, turns);
        self.misses.linear = misses.linear;
        if turns {
            self.misses.angular = misses.angular;
        }
    }

    /// By the closing sweep, the bodies have tumbled twice as much as they advanced with.
    #[inline(always)]
    pub fn finish_tumbling(&mut self, simd: S) {
        if self.setup.tumbles {
            self.stance.curve = self.stance.curve.plus(&self.stance.tumble, splat(simd, -2.0));
        }
    }

    #[inline(always)]
    pub fn scale_lines(&mut self, by: Floats<S>) {
        for aimed in &mut self.lines {
            aimed.line.force *= by;
        }
    }

    /// The power that its locks and stops take out of these `rates`, and that they put into the curve.
    #[inline(always)]
    pub fn powers(&self, rates: &Six<S>) -> [Floats<S>; 2] {
        let (mut forces, zero) =
            (self.forces.each(&self.locks, true), splat(rates.linear.x.token(), 0.0));
        let mut of_arcs = zero;
        for Aimed { line, way, curve, .. } in &self.lines {
            let force = line.has(Line::STOP).select(line.force, zero);
            (forces, of_arcs) = (forces.plus(way, force), force.mul_add(*curve, of_arcs));
        }
        [-forces.dot(rates), -(forces.dot(&self.stance.curve) + of_arcs)]
    }

    /// The part that comes from tumbling stays, since the bodies tumble all the same.
    #[inline(always)]
    pub fn scale_curve(&mut self, by: Floats<S>) {
        let Stance { curve, tumble, .. } = self.stance;
        let bend = curve.plus(&tumble, splat(by.token(), -f32::from(self.setup.tumbles)));
        self.stance.curve = curve.plus(&bend, by - 1.0);
        for aimed in &mut self.lines {
            aimed.curve *= by;
        }
    }

    /// Measures the lines, and adds their forces to those along the coordinates.
    #[inline(always)]
    pub fn point_lines(&mut self, simd: S, shared: &Shared) {
        if self.lines.is_empty() {
            return;
        }
        let (stance, turns, ones) = (&self.stance, self.setup.turns, Vector::splat(simd, [1.0; 3]));
        let mut astray = Vector::splat(simd, [0.0; 3]);
        if self.lines[0].line.has(Line::SPIN).any_true() {
            let (axis, w) =
                Vector::<S>::split(shared.ties.gather(simd, &self.ties, quad::GOAL_ROTATION));
            astray = rotation_vector(stance.turn.after(Rotation { axis, w }.inverse()));
        }
        for aimed in &mut self.lines {
            let ([linear, angular], line) = (aimed.line.weights, &mut aimed.line);
            let (radial, spin) = (line.has(Line::RADIAL), line.has(Line::SPIN));
            let angles = Vector::select(spin, astray, stance.values.angular);
            let parts =
                Six { linear: linear.each(stance.values.linear), angular: angular.each(angles) };
            let radius = parts.dot(&parts).sqrt();
            aimed.value = radial.select(radius, ones.dot(parts.linear + parts.angular));
            let outward = radius.max(1e-12).recip();
            let way = Vector::select(radial, parts.angular * outward, angular);
            let way =
                if turns { Vector::select(spin, way, stance.angle_rows.mix(way)) } else { way };
            aimed.way = Six {
                linear: Vector::select(radial, parts.linear * outward, linear)
                    .each(ones - self.locks.linear),
                angular: way.each(ones - self.locks.angular),
            };
            self.forces = self.forces.plus(&aimed.way, line.force);
        }
    }

    #[inline(always)]
    fn aim_lines(
        &mut self,
        simd: S,
        pair: &[Motions<S>; 2],
        least: Option<&Six<S>>,
        shared: &Shared,
        [h, time]: [f32; 2],
    ) {
        let (stance, turns, zero) = (&self.stance, self.setup.turns, splat(simd, 0.0));
        let (mut give, in_mechanism) = (self.give, least.is_some());
        if in_mechanism {
            give.compliance *=
                if self.is_refined { FIRM_STOP } else { JOINT_STIFFNESS * JOINT_STIFFNESS };
        }
        let (rates, ones) = (stance.rates(pair, turns), Vector::splat(simd, [1.0; 3]));
        for aimed in &mut self.lines {
            let (linear, value, line) = (aimed.line.weights[0], aimed.value, &mut aimed.line);
            let (radial, radius) = (line.has(Line::RADIAL), value);
            let (rate, drift) =
                (aimed.way.dot(&rates), linear.each(ones - self.locks.linear).each(rates.linear));
            let around = (drift.dot(drift) - rate * rate).max(0.0);
            let arc = (around * (h * h)).min(radius * radius);
            let bend = arc / ((radius + (radius * radius - arc).sqrt()) * h).max(1e-20);
            aimed.curve = (radial & line.has(Line::LINEAR)).select(bend, zero);

            let (block, rate) = (&stance.block, rate + aimed.curve);
            let alone = block.times(&aimed.way, turns);
            let least = if let Some(least) = least {
                (aimed.forces, aimed.rates) = (aimed.way, alone);
                aimed.way.dot(&aimed.way.each(least, turns))
            } else {
                aimed.forces = aimed.way.plus(&block.solve(&alone, turns), splat(simd, -1.0));
                aimed.rates = block.times(&aimed.forces, turns);
                aimed.way.dot(&alone) * LEAST_PIVOT
            };
            let response = aimed.way.dot(&aimed.rates).max(least);
            line.aim(&Reading { value, rate, response }, &give, shared, h, time);
            if in_mechanism {
                let unit = line.has(Line::LINEAR).select(give.width, splat(simd, 1.0));
                let sag = line.force.abs() * response * (h * DRIVE_LEVERAGE) / unit;
                let holds =
                    line.has(if self.is_refined { Line::SERVO } else { Line::MOTOR | Line::SERVO })
                        & line.force.abs().simd_lt(line.bounds[1]);
                line.error = holds.select(sag, line.error);
            }
        }
    }

    #[inline(always)]
    fn sweep(&mut self, pair: &mut [Motions<S>; 2], biased: bool, load_share: f32) {
        let (turns, block, simd) = (self.setup.turns, &self.stance.block, self.give.rate.token());
        let rates = self.stance.rates(pair, turns);
        let (mut wrong, mut share) = (rates, splat(simd, -1.0));
        if biased {
            wrong.add(&self.misses, self.give.rate, turns);
            wrong.add(&block.times(&self.forces, turns), self.give.compliance, turns);
            share /= self.give.compliance + 1.0;
        }
        let mut change = Six::zero(simd).plus(&block.solve(&wrong, turns), share);
        if !self.lines.is_empty() {
            let rates = rates.plus(&block.times(&change, turns), splat(simd, 1.0));
            change = self.sweep_lines(rates, change, biased, Mask::<S>::splat(simd, true));
        }
        if let Some(breaking) = &self.breaking {
            let asked = self.forces.plus(&change, splat(simd, 1.0));
            let wrench = self.stance.wrench(&asked, turns);
            let kept = breaking.room(&self.load, &wrench, load_share).min(1.0);
            change = change.plus(&asked, kept - 1.0);
            self.scale_lines(kept);
        }
        self.push(pair, &change);
    }

    /// Adds `change` to the forces along the coordinates, and applies it.
    #[inline(always)]
    pub fn push(&mut self, pair: &mut [Motions<S>; 2], change: &Six<S>) {
        let turns = self.setup.turns;
        self.forces.add(change, splat(self.give.rate.token(), 1.0), turns);
        self.stance.apply(pair, &self.stance.wrench(change, turns));
    }

    /// Solves the lines of these `lanes` in turn, at these `rates`. Returns `change` with theirs added.
    #[inline(always)]
    pub fn sweep_lines(
        &mut self,
        mut rates: Six<S>,
        mut change: Six<S>,
        biased: bool,
        lanes: Mask<S>,
    ) -> Six<S> {
        let zero = splat(self.give.rate.token(), 0.0);
        for index in 0..self.lines.len() {
            let aimed = &mut self.lines[index];
            let old = aimed.line.force;
            let added = aimed.line.solve(aimed.way.dot(&rates) + aimed.curve, biased);
            let added = lanes.select(added, zero);
            aimed.line.force = lanes.select(aimed.line.force, old);
            (change, rates) = (change.plus(&aimed.forces, added), rates.plus(&aimed.rates, added));
            let spin = aimed.line.has(Line::SPIN) & lanes;
            if index % 3 == 2 && spin.any_true() {
                let trio = &mut self.lines[index - 2..=index];
                let torque = Vector::<S> {
                    x: trio[0].line.force,
                    y: trio[1].line.force,
                    z: trio[2].line.force,
                };
                let (size, most) = (torque.dot(torque).sqrt(), trio[2].line.bounds[1]);
                let cut = (spin & size.simd_gt(most)).select(most / size - 1.0, zero);
                for aimed in trio {
                    let added = aimed.line.force * cut;
                    aimed.line.force += added;
                    (change, rates) =
                        (change.plus(&aimed.forces, added), rates.plus(&aimed.rates, added));
                }
            }
        }
        change
    }

    /// Adds the substep's `share` to the loads, and tells the bodies of the error.
    #[inline(always)]
    pub fn close(&mut self, pair: &mut [Motions<S>; 2], share: Floats<S>) {
        let turns = self.setup.turns;
        self.load.add(&self.stance.wrench(&self.forces, turns), share, turns);
        let linear = self.misses.linear;
        let angular =
            if turns { self.misses.angular } else { Vector::splat(share.token(), [0.0; 3]) };
        let mut error =
            (linear.dot(linear).sqrt() / self.give.width).max(angular.dot(angular).sqrt());
        for Aimed { line, .. } in &mut self.lines {
            (line.load, error) = (line.force.mul_add(share, line.load), error.max(line.error));
        }
        if let Some(breaking) = &self.breaking {
            error = breaking.is_broken(&self.load).select(splat(share.token(), 0.0), error);
        }
        for body in pair {
            body.error = body.error.max(error);
        }
    }
}
