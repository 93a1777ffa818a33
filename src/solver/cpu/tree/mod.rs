//! The phases of a tree, on one thread. The twin of wgsl/tree/phases.wgsl, which explains them.

mod energy;
mod momentum;
mod node;
mod rule;
mod solve;
mod spatial;

use glam::{Mat3A, Quat, Vec3, Vec3A};

use super::group::Substep;
use super::shared::Shared;
use crate::articulation::Link;
use crate::joints::{Constraint, JointRow};
use crate::slots;
use crate::solver::phases::{BodyPhase, TreePhase, WarmSource};
use crate::solver::{Motion, Outcome, Response};
use crate::thread_pool::{elements, field};
use crate::tuning::{EASY_TURN, ROUNDED_SHIFT, TOLERANCE};
use node::{Carrier, Node, after, exp_map};
use rule::Rule;
use solve::{Tree, with_parent};
use spatial::{SpatialVector, inverse_tensor, tensor};

#[derive(Clone)]
pub(super) struct TreeRun {
    tree: Tree,
    /// What a fixed root hangs from.
    base: Carrier,
    /// Since the top of the division.
    time: f32,
    /// The sum of its links' masses, and that of their offsets and their radii of gyration.
    mass: f32,
    length: f32,
    /// The angular momentum that it should have, while it floats and nothing has pushed it.
    momentum: Option<Vec3A>,
}

fn velocities(motion: &Motion) -> SpatialVector {
    SpatialVector { linear: motion.linear.into(), angular: motion.angular.into() }
}

fn motion_of(spatial: SpatialVector) -> Motion {
    Motion { linear: spatial.linear.into(), angular: spatial.angular.into(), ..Motion::default() }
}

/// The impulse that rows have given a link since it was last shown to them.
#[inline]
fn absorb(node: &Node, shared: &Shared) -> SpatialVector {
    let change = velocities(&shared.motions.get(node.link.body)) - node.shown;
    SpatialVector {
        linear: change.linear / node.link.inverse_mass,
        angular: node.seen * change.angular,
    }
}

#[inline]
fn show(node: &mut Node, velocity: SpatialVector, shared: &Shared) {
    node.shown = velocity;
    shared.motions.set(node.link.body, motion_of(velocity));
}

impl TreeRun {
    pub fn blank() -> Self {
        let base = Carrier {
            rotation: Quat::IDENTITY,
            travel: Vec3A::ZERO,
            velocity: SpatialVector::default(),
        };
        Self { tree: Tree::default(), base, time: 0.0, mass: 0.0, length: 0.0, momentum: None }
    }

    pub fn memory_bytes(&self) -> usize {
        slots::bytes(&self.tree.nodes) + slots::bytes(&self.tree.rules)
    }

    /// With `publishes`, rows look at the poses.
    pub fn run(
        &mut self,
        phase: TreePhase,
        links: &[Link],
        shared: &Shared,
        substep: Substep,
        publishes: bool,
    ) {
        let h = substep.length;
        match phase {
            TreePhase::Bodies(BodyPhase::Begin) => self.begin(links, shared, substep),
            TreePhase::Bodies(BodyPhase::Bank(_)) => {
                for node in &mut self.tree.nodes {
                    node.held += absorb(node, shared);
                    show(node, node.own.velocity, shared);
                }
            }
            TreePhase::Bodies(BodyPhase::Accelerate(source)) => self.accelerate(source, shared, h),
            TreePhase::Sweep => self.sweep(true, shared, h),
            TreePhase::Bodies(BodyPhase::Advance) => self.advance(shared, h),
            TreePhase::Close => self.close(shared, substep),
            TreePhase::Bodies(BodyPhase::Finish) => self.finish(shared, substep),
        }
        if publishes && matches!(phase, TreePhase::Bodies(BodyPhase::Begin | BodyPhase::Advance)) {
            for Node { link, own, .. } in &self.tree.nodes {
                shared.poses.set(link.body, [own.rotation.into(), own.travel.extend(0.0)]);
            }
        }
    }

    fn begin(&mut self, links: &[Link], shared: &Shared, substep: Substep) {
        let Tree { nodes, rules, .. } = &mut self.tree;
        nodes.clear();
        rules.clear();
        (self.base, self.time) = (Self::blank().base, 0.0);
        (self.mass, self.length) = (0.0, 0.0);
        let mut is_free = links[0].is_floating();
        for link in links {
            let dynamics = &shared.states[link.body as usize].dynamics;
            let velocity =
                SpatialVector { linear: dynamics.linear.into(), angular: dynamics.angular.into() };
            let own = Carrier { rotation: dynamics.rotation, travel: Vec3A::ZERO, velocity };
            is_free &= dynamics.linear_damping == 0.0 && dynamics.angular_damping == 0.0;
            self.mass += link.mass;
            self.length += (link.moments.element_sum() / link.mass).sqrt();
            nodes.push(Node::new(link, own));
            let place = nodes.len() - 1;
            let (node, parent) = with_parent(nodes, place);
            Self::face_rows(node, shared, substep);
            if link.is_floating() {
                continue;
            }
            let (constraint, side) =
                (shared.constraints.cell(link.constraints[0]), link.side as usize);
            let ends = [1 - side, side]
                .map(|end| elements(field!(constraint, Constraint.ends))[end].get());
            let (flags, placement) = (
                field!(constraint, Constraint.flags).get(),
                shared.placements.of(link.constraints[0]),
            );
            if parent.is_none() && flags & Constraint::PRESENT << (1 - side) != 0 {
                self.base.velocity = velocities(&shared.motions.get(ends[0].body));
            }
            (node.arms, node.frames) =
                (ends.map(|end| end.linear.into()), ends.map(|end| Quat::from_array(end.angular)));
            (node.offset, node.angles) =
                ((placement.offset * node.sign).into(), placement.angles.into());
            node.home = node.offset + parent.as_ref().map_or(Vec3A::ZERO, |parent| parent.home);
            self.length += node.offset.length();
            let pull = field!(constraint, Constraint.load_force).get().length();
            node.tension = pull * node.arms[1].length();
            let parent = parent.map_or(&self.base, |parent| {
                parent.tension += pull * node.arms[0].length();
                &parent.own
            });
            node.measure(parent);
            let lever = node.stand(parent);
            let unseen = Vec3A::from(field!(constraint, Constraint.lock_torque).get());
            node.speeds = node.measure_speeds(parent, lever) + unseen;
            node.drive =
                Vec3A::from(field!(constraint, Constraint.lock_force).get()) * substep.carried;
            let first = rules.len();
            for constraint in link.constraint_slots().map(|slot| shared.constraints.cell(slot)) {
                let count = field!(constraint, Constraint.joint_row_count).get() as usize;
                let joint_rows = &elements(field!(constraint, Constraint.joint_rows))[..count];
                let width = field!(constraint, Constraint.width).get();
                rules.extend(
                    joint_rows
                        .iter()
                        .map(|joint_row| Rule::new(joint_row.get(), width, substep.carried)),
                );
            }
            node.rules = first..rules.len();
        }
        self.place(|_| Vec3A::ZERO, ROUNDED_SHIFT * self.length);
        self.momentum = is_free.then(|| momentum::Whole::of(&self.tree.nodes).momentum);
    }

    /// Sets the response that rows see for the whole division. The further the link may turn in it, the
    /// less they can count on its large moments.
    fn face_rows(node: &mut Node, shared: &Shared, Substep { length: h, division, .. }: Substep) {
        let (link, axes) = (&node.link, Mat3A::from_quat(node.own.rotation));
        let turn = (node.own.velocity.angular * division).length_squared().min(1.0);
        let own = tensor(link.inverse_moments + turn * link.spread, link.inverse_products);
        let inverse = axes * own * axes.transpose();
        node.seen = inverse_tensor(&inverse);
        let [xx, xy, xz, _, yy, yz, _, _, zz] = (inverse * h).to_cols_array();
        let (moments, products) = (Vec3::new(xx, yy, zz), Vec3::new(xy, xz, yz));
        let response = Response { moments, linear: link.inverse_mass * h, products, strikes: 0.0 };
        shared.responses.set(link.body, response);
        show(node, SpatialVector::default(), shared);
    }

    /// Places every link from the root. A floating tree is then shifted, by up to `most`, so that
    /// its mass centre has moved just as each link's `travel` would have taken it.
    #[inline]
    fn place(&mut self, travel: impl Fn(&Node) -> Vec3A, most: f32) {
        let (nodes, mut missed, mut mass) = (&mut self.tree.nodes, Vec3A::ZERO, 0.0);
        for place in 0..nodes.len() {
            let (node, parent) = with_parent(nodes, place);
            node.own.travel += travel(node);
            let meant = node.own.travel;
            if !node.link.is_floating() {
                node.place(parent.map_or(&self.base, |parent| &parent.own));
            }
            (missed, mass) =
                (missed + (meant - node.own.travel) * node.link.mass, mass + node.link.mass);
        }
        if nodes[0].link.is_floating() {
            let shift = (missed / mass).clamp_length_max(most);
            nodes.iter_mut().for_each(|node| node.own.travel += shift);
        }
    }

    fn accelerate(&mut self, source: WarmSource, shared: &Shared, h: f32) {
        let (Tree { nodes, rules, .. }, settings) = (&mut self.tree, shared.settings);
        for place in 0..nodes.len() {
            let (node, parent) = with_parent(nodes, place);
            let dynamics = &shared.states[node.link.body as usize].dynamics;
            node.pushed = SpatialVector {
                linear: (dynamics.force * h).into(),
                angular: (dynamics.torque * h).into(),
            };
            match source {
                WarmSource::Rows => node.held = absorb(node, shared),
                WarmSource::Banked => node.pushed += absorb(node, shared),
                WarmSource::LastSubstep => {}
            }
            let rules = &mut rules[node.rules.clone()];
            if !settings.warm_start {
                node.held = SpatialVector::default();
                rules.iter_mut().for_each(|rule| rule.joint_row.force = 0.0);
            }
            let SpatialVector { linear, angular } = node.own.velocity;
            node.own.velocity = SpatialVector {
                linear: (linear + shared.fall_of(node.link.body, h))
                    / (1.0 + dynamics.linear_damping * h),
                angular: angular / (1.0 + dynamics.angular_damping * h),
            };
            node.spun = node.own.velocity.angular;
            node.surplus = -node.spin_energy(node.spun);
            node.start_tumbling(h);
            if node.link.is_floating() {
                continue;
            }
            if let Some(parent) = &parent {
                node.calm(parent);
            }
            let (parent, behind) = parent.map_or((&self.base, Vec3A::ZERO), |it| (&it.own, it.arm));
            let lever = node.stand(parent);
            node.reach = behind + lever;
            node.foresee(parent, lever, h);
            let angled = rules.iter().any(|rule| !rule.has(JointRow::SPIN));
            let rows = if angled { node.angle_rows() } else { Mat3A::IDENTITY };
            let constraint = || shared.constraints.cell(node.link.constraints[0]);
            let goal = || Quat::from_array(field!(constraint(), Constraint.goal_rotation).get());
            rules.iter_mut().for_each(|rule| rule.point(node, &rows, goal, h));
            rule::choose_firm(rules);
        }
        self.tree.factor(h, settings.dt as f32);
        self.tree.solve(true, h, settings.dt as f32);
        for node in &mut self.tree.nodes {
            show(node, node.velocity(), shared);
            shared.moved.set(node.link.body, motion_of(node.shown));
        }
    }

    fn sweep(&mut self, biased: bool, shared: &Shared, h: f32) {
        let mut pushed = false;
        for node in &mut self.tree.nodes {
            let impulse = absorb(node, shared);
            pushed |= impulse.linear != Vec3A::ZERO || impulse.angular != Vec3A::ZERO;
            node.held += impulse;
        }
        if pushed || !self.tree.rules.is_empty() {
            self.tree.solve(biased, h, shared.settings.dt as f32);
        }
        for node in self.tree.nodes.iter_mut().filter(|_| biased) {
            show(node, node.velocity(), shared);
        }
    }

    fn advance(&mut self, shared: &Shared, h: f32) {
        self.time += h;
        let SpatialVector { linear, angular } = self.base.velocity;
        (self.base.travel, self.base.rotation) = (linear * self.time, exp_map(angular * self.time));
        for node in &mut self.tree.nodes {
            node.tumble = node.finish_tumbling(node.shown.angular, h);
            if node.link.is_floating() {
                node.own.rotation = after(exp_map(node.shown.angular * h), node.own.rotation);
            } else {
                node.advance_joint(h);
            }
        }
        self.place(|node| node.shown.linear * h, f32::INFINITY);
        for node in &mut self.tree.nodes {
            node.tumble = node.own.rotation * node.tumble;
            let linear = (node.own.travel - std::mem::replace(&mut node.told, node.own.travel)) / h;
            // Its joint may have lifted it further than its velocity paid for.
            node.surplus +=
                node.link.mass * shared.fall_of(node.link.body, h).dot(node.shown.linear - linear);
            shared.moved.set(node.link.body, motion_of(SpatialVector { linear, ..node.shown }));
        }
    }

    fn close(&mut self, shared: &Shared, Substep { length: h, share, is_last, .. }: Substep) {
        if shared.settings.unbiased_sweep {
            self.sweep(false, shared, h);
        }
        let Tree { nodes, rules, .. } = &mut self.tree;
        let (fall, is_held) =
            (Vec3A::from(shared.settings.gravity) * h, !nodes[0].link.is_floating());
        let frame = if is_held { self.base.velocity } else { nodes[0].own.velocity }.linear;
        let mut excess = -energy::rounded_lift(self.mass * fall.length() / h, self.length);
        let mut sinking = 0.0;
        for place in (0..nodes.len()).rev() {
            let (node, parent) = with_parent(nodes, place);
            let change = node.change.onward(node.arm);
            let gained = SpatialVector {
                linear: change.linear * node.link.mass,
                angular: node.inertia * change.angular,
            };
            let outer = node.held + node.pushed;
            // `impulse` is empty between solutions, so it can sum what the joint gave the branch.
            let given = std::mem::take(&mut node.impulse) + (gained - outer).back(node.arm);
            self.momentum =
                self.momentum.filter(|_| outer.linear == Vec3A::ZERO).map(|it| it + outer.angular);
            node.load += given;
            let pull = given.linear.length() / h;
            node.tension += pull * node.arm.length();
            if let Some(parent) = parent {
                parent.impulse += given.back(node.reach);
                parent.tension += pull * node.reach.distance(parent.arm);
            } else {
                excess -= given.back(node.reach).angular.dot(self.base.velocity.angular);
            }

            node.own.velocity +=
                change + SpatialVector { linear: Vec3A::ZERO, angular: node.tumble };
            node.speeds += node.gain;
            let fall = shared.fall_of(node.link.body, h);
            excess += node.unearned(change, &rules[node.rules.clone()], fall, frame, h);
            sinking += node.link.mass * fall.dot(node.own.velocity.linear - frame);
        }
        if is_held {
            energy::shed(nodes, &self.base, excess, 0.0, h);
        } else if excess > 0.0 || is_last && self.momentum.is_some() {
            momentum::settle(nodes, self.momentum, excess);
        }

        let gravity = fall.length() / h;
        let lag = (0.5 * sinking / (self.mass * gravity * self.length).max(1e-30)).powi(2);
        let lag = lag.min(gravity * h * h / self.length) * (f32::from(is_held) / TOLERANCE);
        for node in nodes {
            let fastest = (node.speeds * Vec3A::from(node.link.turning))
                .length_squared()
                .max(node.own.velocity.angular.length_squared());
            let mut error = lag.max(fastest * (h * h * (TOLERANCE / (EASY_TURN * EASY_TURN))));
            for rule in &mut rules[node.rules.clone()] {
                node.drive += rule.way * (rule.joint_row.force * share);
                (rule.joint_row.load, error) =
                    (rule.joint_row.load + rule.joint_row.force * share, error.max(rule.error));
            }
            node.shown = node.own.velocity;
            shared.motions.update(node.link.body, |motion| {
                *motion = Motion {
                    error: motion.error.max(error),
                    overlap: motion.overlap,
                    ..motion_of(node.shown)
                };
            });
        }
    }

    fn finish(&mut self, shared: &Shared, Substep { division, carried, .. }: Substep) {
        let Tree { nodes, rules, .. } = &mut self.tree;
        for place in 0..nodes.len() {
            let (node, parent) = with_parent(nodes, place);
            let (Carrier { rotation, travel, .. }, body) = (node.own, node.link.body);
            let Motion { linear, angular, error, overlap } = shared.motions.get(body);
            let outcome = Outcome {
                travel: travel.into(),
                rotation: rotation.into(),
                linear,
                angular,
                error,
                overlap,
            };
            shared.outcomes.set(shared.places[body as usize].0, outcome);
            if node.link.is_floating() {
                continue;
            }
            let parent = parent.map_or(&self.base, |parent| &parent.own);
            let lever = node.stand(parent);
            // The second body's anchor is the parent's, if that is the second.
            let slid =
                if node.sign > 0.0 { Vec3A::ZERO } else { lever - parent.rotation * node.arms[0] };
            let load = node.load.back(slid);
            let unseen = node.speeds - node.measure_speeds(parent, lever);
            let constraint = shared.constraints.cell(node.link.constraints[0]);
            field!(constraint, Constraint.lock_force).set(node.drive.into());
            field!(constraint, Constraint.lock_torque).set(unseen.into());
            let weight = node.sign * (1.0 - carried) / division;
            let means = [
                field!(constraint, Constraint.load_force),
                field!(constraint, Constraint.load_torque),
            ];
            for (mean, impulse) in means.into_iter().zip([load.linear, load.angular]) {
                mean.set(mean.get() * carried + Vec3::from(impulse * weight));
            }
            for (slot, rules) in node
                .link
                .constraint_slots()
                .zip(rules[node.rules.clone()].chunks(Constraint::MOST_JOINT_ROWS))
            {
                let joint_rows =
                    elements(field!(shared.constraints.cell(slot), Constraint.joint_rows));
                joint_rows
                    .iter()
                    .zip(rules)
                    .for_each(|(joint_row, rule)| joint_row.set(rule.joint_row));
            }
        }
    }
}
