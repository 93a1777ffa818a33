//! The phases of trees, with one of a kind in each lane. The twin of wgsl/tree/phases.wgsl, which
//! explains them.
//!
//! Each pass switches the instruction set on for itself, since as one function they would take
//! minutes to compile.

use fearless_simd::prelude::*;
use glam::Vec3;

use super::algebra::{Triad, Vector};
use super::energy;
use super::momentum::{self, Momentum};
use super::node::{Carrier, Node, Place, with_parent};
use super::rotation::Rotation;
use super::rule::{self, Rule, Times};
use super::solve::{Factor, Tour};
use super::spatial::SpatialVector;
use super::width::{Lanes, Mask, load, only, store};
use crate::slots;
use crate::solver::Motion;
use crate::solver::cpu::group::Substep;
use crate::solver::cpu::shared::{Scheduled, Shared};
use crate::solver::phases::{BodyPhase, TreePhase, WarmSource};
use crate::tuning::{EASY_TURN, TOLERANCE};

#[derive(Clone)]
pub(super) struct TreeBatch<F: Lanes> {
    pub simd: F::Simd,
    pub everywhere: Mask<F>,
    /// The lanes in use. The others repeat the last tree, and are never stored.
    pub count: usize,
    /// Each has an entry for each link, in depth-first order. Without rules there are no tours.
    pub places: Vec<Place>,
    pub nodes: Vec<Node<F>>,
    pub factors: Vec<Factor<F>>,
    pub tours: Vec<Tour<F>>,
    pub rules: Vec<Rule<F>>,
    /// Whether any rule is loose, and whether the tours have the responses of these factors.
    pub is_loose: bool,
    pub has_responses: bool,
    /// What a floating root's velocity gains in the solution under way.
    pub root_change: SpatialVector<F>,
    /// What a fixed root hangs from.
    pub base: Carrier<F>,
    /// Since the top of the division.
    pub time: f32,
    /// The sum of its links' masses, and that of their offsets and their radii of gyration.
    pub mass: F,
    pub length: F,
    pub momentum: Momentum<F>,
}

impl<F: Lanes> TreeBatch<F> {
    pub fn blank(simd: F::Simd) -> Self {
        let (zero, everywhere) = (F::splat(simd, 0.0), Mask::<F>::splat(simd, true));
        Self {
            simd,
            everywhere,
            count: 0,
            places: Vec::new(),
            nodes: Vec::new(),
            factors: Vec::new(),
            tours: Vec::new(),
            rules: Vec::new(),
            is_loose: false,
            has_responses: false,
            root_change: SpatialVector::zero(simd),
            base: Carrier::still(simd),
            time: 0.0,
            mass: zero,
            length: zero,
            momentum: Momentum { angular: Vector::zero(simd), is_known: everywhere },
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let links = slots::bytes(&self.places) + slots::bytes(&self.nodes);
        links + slots::bytes(&self.factors) + slots::bytes(&self.tours) + slots::bytes(&self.rules)
    }

    /// With `publishes`, rows look at the poses.
    pub fn run(
        &mut self,
        phase: TreePhase,
        trees: &[u32],
        shared: &Shared,
        substep: Substep,
        publishes: bool,
    ) {
        let times = Times { h: substep.length, dt: shared.settings.dt as f32 };
        match phase {
            TreePhase::Bodies(BodyPhase::Begin) => self.begin(trees, shared, substep),
            TreePhase::Bodies(BodyPhase::Bank(_)) => {
                self.absorb(shared, false);
                self.show(shared, None);
            }
            TreePhase::Bodies(BodyPhase::Accelerate(source)) => {
                let is_banked = source == WarmSource::Banked;
                if source != WarmSource::LastSubstep {
                    self.absorb(shared, is_banked);
                }
                self.accelerate(is_banked, shared.settings.warm_start, times);
                self.solve(true, true, times);
                self.show(shared, Some(&shared.moved));
            }
            TreePhase::Sweep => {
                self.sweep(true, shared, times);
                self.show(shared, None);
            }
            TreePhase::Bodies(BodyPhase::Advance) => self.advance(shared, times.h),
            TreePhase::Close => {
                if shared.settings.unbiased_sweep {
                    self.sweep(false, shared, times);
                }
                self.close(shared, substep);
            }
            TreePhase::Bodies(BodyPhase::Finish) => self.finish(trees, shared, substep),
        }
        if publishes && matches!(phase, TreePhase::Bodies(BodyPhase::Begin | BodyPhase::Advance)) {
            self.publish_poses(shared);
        }
    }

    /// Takes the impulses that rows have given the links since those were last shown to them, and
    /// says whether there were any. `blows` are not held for the warm start.
    #[inline(never)]
    fn absorb(&mut self, shared: &Shared, blows: bool) -> bool {
        let (simd, nodes) = (self.simd, &mut self.nodes);
        simd.vectorize(
            #[inline(always)]
            || {
                let mut is_untouched = Mask::<F>::splat(simd, true);
                for node in nodes {
                    let now = SpatialVector::of(load(simd, &shared.motions, &node.bodies));
                    let SpatialVector { linear, angular } = now - node.shown;
                    is_untouched &= linear.is_zero() & angular.is_zero();
                    let impulse = SpatialVector {
                        linear: linear * node.seen_mass,
                        angular: node.seen.times(angular),
                    };
                    match blows {
                        true => node.pushed = node.applied + impulse,
                        false => node.held += impulse,
                    }
                }
                is_untouched.any_false()
            },
        )
    }

    /// Lets rows see the velocities with the trees' answer, in `motions` and perhaps `also` elsewhere.
    #[inline(never)]
    fn show(&mut self, shared: &Shared, also: Option<&Scheduled<Motion>>) {
        let (simd, count, Self { nodes, factors, .. }) = (self.simd, self.count, self);
        simd.vectorize(
            #[inline(always)]
            || {
                for (node, factor) in nodes.iter_mut().zip(&*factors) {
                    let shown = node.own.velocity + factor.change.onward(node.arm);
                    node.shown = shown;
                    store(&shared.motions, (&node.bodies, count), shown.motion());
                    if let Some(also) = also {
                        store(also, (&node.bodies, count), shown.motion());
                    }
                }
            },
        )
    }

    #[inline(never)]
    fn publish_poses(&self, shared: &Shared) {
        self.simd.vectorize(
            #[inline(always)]
            || {
                for Node { bodies, own, .. } in &self.nodes {
                    let pose = [own.rotation.floats(), own.travel.padded()];
                    store(&shared.poses, (bodies, self.count), pose);
                }
            },
        )
    }

    /// Adds gravity and damping, and takes the joints and their rules as they stand.
    #[inline(never)]
    fn accelerate(&mut self, is_banked: bool, warm_start: bool, times: Times) {
        let (simd, Self { places, nodes, factors, rules, base, .. }) = (self.simd, &mut *self);
        simd.vectorize(
            #[inline(always)]
            || {
                let (h, zero) = (F::splat(simd, times.h), Vector::zero(simd));
                for (index, (place, factor)) in places.iter().zip(factors).enumerate() {
                    let (node, parent) = with_parent(nodes, index, place.parent);
                    let rules = &mut rules[place.rules.clone()];
                    if !is_banked {
                        node.pushed = node.applied;
                    }
                    if !warm_start {
                        node.held = SpatialVector::zero(simd);
                        rules.iter_mut().for_each(|rule| rule.force = zero.x);
                    }
                    let SpatialVector { linear, angular } = node.own.velocity;
                    node.own.velocity = SpatialVector {
                        linear: (linear + node.fall) * node.kept[0],
                        angular: angular * node.kept[1],
                    };
                    node.start_tumbling(h);
                    if place.is_floating {
                        continue;
                    }
                    let (parent, behind) = match parent {
                        Some(parent) => {
                            node.calm(parent);
                            (&parent.own, parent.arm)
                        }
                        None => (&*base, zero),
                    };
                    let (axes, lever) = node.stand(parent);
                    (factor.axes, factor.reach) = (axes, behind + lever);
                    factor.lag = node.foresee(parent, (&axes, lever), place.gait, h);
                    if rules.is_empty() {
                        continue;
                    }
                    let rows =
                        if place.is_angled { node.angle_rows() } else { Triad::identity(simd) };
                    let astray =
                        if place.is_aimed { (node.turn * node.goal.inverse()).log() } else { zero };
                    for rule in &mut *rules {
                        rule.point(node, &rows, astray, times);
                    }
                    rule::choose_firm(rules);
                }
            },
        )
    }

    /// A tree without rules that nothing has pushed would give the same answer again.
    fn sweep(&mut self, biased: bool, shared: &Shared, times: Times) {
        if self.absorb(shared, false) || !self.rules.is_empty() {
            self.solve(false, biased, times);
        }
    }

    /// Places every link from the root. Returns the shift that would take a floating tree's mass
    /// centre to where the links' `travel` had it.
    #[inline(never)]
    pub(super) fn place(&mut self) -> Vector<F> {
        let (simd, Self { places, nodes, base, mass, .. }) = (self.simd, &mut *self);
        simd.vectorize(
            #[inline(always)]
            || {
                let (mut missed, is_floating) = (Vector::zero(simd), places[0].is_floating);
                for (index, place) in places.iter().enumerate().skip(usize::from(is_floating)) {
                    let (node, parent) = with_parent(nodes, index, place.parent);
                    let meant = node.own.travel;
                    node.place(parent.map_or(base, |parent| &parent.own), place.gait);
                    missed = missed.plus(meant - node.own.travel, node.mass);
                }
                if is_floating { missed * mass.recip() } else { Vector::zero(simd) }
            },
        )
    }

    #[inline(never)]
    fn advance(&mut self, shared: &Shared, h: f32) {
        let simd = self.simd;
        self.time += h;
        simd.vectorize(
            #[inline(always)]
            || {
                let h = F::splat(simd, h);
                let moved = self.base.velocity.scaled(F::splat(simd, self.time));
                (self.base.travel, self.base.rotation) =
                    (moved.linear, Rotation::exp(moved.angular));
                for ((node, factor), place) in
                    self.nodes.iter_mut().zip(&self.factors).zip(&self.places)
                {
                    node.tumble = node.finish_tumbling(node.shown.angular, h);
                    node.own.travel = node.own.travel.plus(node.shown.linear, h);
                    if place.is_floating {
                        let turn = Rotation::exp(node.shown.angular * h);
                        node.own.rotation = (turn * node.own.rotation).restored();
                    } else {
                        node.advance_joint(factor.gain, h);
                    }
                }
                let shift = self.place();
                for node in &mut self.nodes {
                    node.own.travel += shift;
                    node.tumble = node.own.rotation.turn(node.tumble);
                    let Vector { x, y, z } = node.own.travel - node.told;
                    let linear = Vector { x: x / h, y: y / h, z: z / h };
                    node.told = node.own.travel;
                    // Its joint may have lifted it further than its velocity paid for.
                    node.surplus += node.mass * node.fall.dot(node.shown.linear - linear);
                    let moved = SpatialVector { linear, ..node.shown };
                    store(&shared.moved, (&node.bodies, self.count), moved.motion());
                }
            },
        )
    }

    fn close(&mut self, shared: &Shared, substep: Substep) {
        let gravity = Vec3::from(shared.settings.gravity).length();
        let sinking = self.keep_answer(gravity, substep);
        if substep.is_last {
            self.report(shared, sinking, gravity, substep.length);
        } else {
            self.show(shared, None);
        }
    }

    /// Moves the trees' answer into their velocities and speeds, less the energy that it has not
    /// earned. Returns the energy that a substep's fall would add, to first order.
    #[inline(never)]
    fn keep_answer(&mut self, gravity: f32, Substep { length, share, is_last, .. }: Substep) -> F {
        let (mass, size) = (self.mass, self.length);
        let (simd, Self { places, nodes, factors, rules, base, momentum, .. }) =
            (self.simd, &mut *self);
        simd.vectorize(
            #[inline(always)]
            || {
                let (h, zero) = (F::splat(simd, length), F::splat(simd, 0.0));
                let is_held = !places[0].is_floating;
                let frame = if is_held { base.velocity } else { nodes[0].own.velocity }.linear;
                let mut excess = -energy::rounded_lift(mass * gravity, size);
                let mut sinking = zero;
                for (index, place) in places.iter().enumerate().rev() {
                    let (node, parent) = with_parent(nodes, index, place.parent);
                    let (factor, above) = with_parent(factors, index, place.parent);
                    let change = factor.change.onward(node.arm);
                    factor.change = SpatialVector::zero(simd);
                    let gained = SpatialVector {
                        linear: change.linear * node.mass,
                        angular: node.inertia.times(change.angular),
                    };
                    let outer = node.held + node.pushed;
                    // `impulse` is empty between solutions, so it can sum what the joint gave the branch.
                    let given = factor.take_impulse() + (gained - outer).back(node.arm);
                    momentum.is_known &= outer.linear.is_zero();
                    momentum.angular += outer.angular;
                    node.load += given;
                    let (pull, passed) =
                        (given.linear.length() * length.recip(), given.back(factor.reach));
                    node.tension += pull * node.arm.length();
                    if let (Some(parent), Some(above)) = (parent, above) {
                        above.impulse += passed;
                        parent.tension += pull * (factor.reach - parent.arm).length();
                    } else {
                        excess -= passed.angular.dot(base.velocity.angular);
                    }

                    node.own.velocity +=
                        SpatialVector { angular: change.angular + node.tumble, ..change };
                    node.speeds += factor.gain;
                    let rules = &mut rules[place.rules.clone()];
                    excess += node.unearned((change, factor.gain), rules, frame, h);
                    sinking += node.mass * node.fall.dot(node.own.velocity.linear - frame);
                    for rule in rules {
                        node.drive = node.drive.plus(rule.way, rule.force * share);
                        rule.load += rule.force * share;
                    }
                }
                let settles =
                    excess.simd_gt(0.0) | (momentum.is_known & Mask::<F>::splat(simd, is_last));
                if is_held {
                    energy::shed(nodes, base, excess, zero, length);
                } else if settles.any_true() {
                    momentum::settle(nodes, (mass, momentum), excess, settles);
                }
                sinking
            },
        )
    }

    /// Ends the division's last substep: writes the velocities, and adds the trees' errors to the rows'.
    #[inline(never)]
    fn report(&self, shared: &Shared, sinking: F, gravity: f32, h: f32) {
        let simd = self.simd;
        simd.vectorize(
            #[inline(always)]
            || {
                let sunk = sinking * 0.5 / (self.mass * gravity * self.length).max(1e-30);
                let lag = (sunk * sunk).min(F::splat(simd, gravity * h * h) / self.length);
                let is_held = Mask::<F>::splat(simd, !self.places[0].is_floating);
                let lag = only(is_held, lag * TOLERANCE.recip());
                for (node, place) in self.nodes.iter().zip(&self.places) {
                    let SpatialVector { linear, angular } = node.own.velocity;
                    let fastest = node.speeds.each(node.turning).square().max(angular.square());
                    let mut error =
                        lag.max(fastest * (h * h * (TOLERANCE / (EASY_TURN * EASY_TURN))));
                    for rule in &self.rules[place.rules.clone()] {
                        error = error.max(rule.error);
                    }
                    let [[.., found], [.., overlap]] =
                        load::<F, _>(simd, &shared.motions, &node.bodies);
                    let motion = [linear.join(error.max(found)), angular.join(overlap)];
                    store(&shared.motions, (&node.bodies, self.count), motion);
                }
            },
        )
    }
}
