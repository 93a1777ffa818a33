//! A tree's answer to impulses, in time linear in its links. The twin of wgsl/tree/solve.wgsl,
//! which explains it.

use glam::{Mat3A, Vec3A};

use super::node::Node;
use super::rule::{self, Rule};
use super::spatial::{Columns, Operator, SpatialVector, inverse_root, outer, trace};
use crate::slots::NONE;
use crate::tuning::LEAST_PIVOT;

#[derive(Clone, Default)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
    pub rules: Vec<Rule>,
    /// Whether any rule is not firm, and so whether responses are known.
    loose: bool,
}

/// The link at `place`, and its parent.
#[inline]
pub(super) fn with_parent(nodes: &mut [Node], place: usize) -> (&mut Node, Option<&mut Node>) {
    let (before, rest) = nodes.split_at_mut(place);
    let parent = before.get_mut(rest[0].link.parent as usize);
    (&mut rest[0], parent)
}

impl Node {
    /// Finds `inverse` and `share` from the articulated inertia. Returns the part of that which the
    /// joint does not give way to.
    #[inline]
    fn take_share(&mut self, rules: &mut [Rule], h: f32, dt: f32) -> Operator {
        let (whole, link, speeds) = (&self.operator, &self.link, self.speeds);
        let slimmest = link.inverse_moments.element_sum().recip();
        let armature =
            link.armature + link.turning * (LEAST_PIVOT * self.summed - slimmest).max(0.0);
        let size = Vec3A::from(link.turning) * trace(&whole.angular)
            + Vec3A::X * (link.lead * link.lead * trace(&whole.linear));
        let least = Vec3A::select(size.cmpgt(Vec3A::ZERO), size * (0.1 * LEAST_PIVOT), Vec3A::ONE);
        if link.turning.y == 0.0 {
            // With one speed, a third of the arithmetic will do.
            let axis = SpatialVector {
                linear: self.axes.linear.x_axis,
                angular: self.axes.angular.x_axis,
            };
            let momentum = whole.times(axis);
            let inertia = axis.linear.dot(momentum.linear) + axis.angular.dot(momentum.angular);
            let held =
                gripped(first_column(Vec3A::X * (inertia + armature.x)), rules, speeds, h, dt);
            let inverse = held.x_axis.x.max(least.x).recip();
            let (linear, angular) = (momentum.linear * inverse, momentum.angular * inverse);
            self.inverse = first_column(Vec3A::X * inverse);
            self.share = Columns { linear: first_column(linear), angular: first_column(angular) };
            return whole.less_one(SpatialVector { linear, angular }, momentum);
        }
        let momenta = whole.times_each(&self.axes);
        let inertia = self.axes.against(&momenta) + Mat3A::from_diagonal(armature);
        let root = inverse_root(&gripped(inertia, rules, speeds, h, dt), least);
        let (taken, back) = (momenta.times(root), root.transpose());
        (self.inverse, self.share) = (root * back, taken.times(back));
        whole.less(&taken, &taken)
    }
}

#[inline]
fn first_column(column: Vec3A) -> Mat3A {
    Mat3A { x_axis: column, ..Mat3A::ZERO }
}

/// Aims a joint's rules, and adds the firm ones' grip to the `inertia` of its speeds.
#[inline]
fn gripped(inertia: Mat3A, rules: &mut [Rule], speeds: Vec3A, h: f32, dt: f32) -> Mat3A {
    let mut held = inertia;
    for rule in rules {
        rule.aim(speeds, &inertia, h, dt);
        if rule.firm {
            held += outer(rule.way * (rule.grip * h), rule.way);
        }
    }
    held
}

impl Tree {
    /// The articulated-body algorithm's pass over the inertias, from the tips to the root.
    pub fn factor(&mut self, h: f32, dt: f32) {
        for node in &mut self.nodes {
            node.operator = Operator::rigid(node.link.mass, node.inertia, node.arm);
            node.summed = 0.0;
        }
        for place in (0..self.nodes.len()).rev() {
            let (node, parent) = with_parent(&mut self.nodes, place);
            if node.link.is_floating() {
                node.operator = node.operator.inverse();
                continue;
            }
            let rules = &mut self.rules[node.rules.clone()];
            let passed = node.take_share(rules, h, dt);
            node.strain = node.operator.times(node.lag);
            if let Some(parent) = parent {
                let Operator { linear, angular, .. } = &node.operator;
                parent.operator.take_on(&passed, node.reach);
                parent.summed += trace(angular) + trace(linear) * node.reach.length_squared();
            }
        }
        self.loose = self.rules.iter().any(|rule| !rule.firm);
        if self.loose {
            self.find_responses();
        }
    }

    /// From the root to the tips.
    fn find_responses(&mut self) {
        for place in usize::from(self.nodes[0].link.is_floating())..self.nodes.len() {
            let (node, parent) = with_parent(&mut self.nodes, place);
            let carried =
                parent.map_or(Operator::ZERO, |parent| parent.operator.onward(node.reach));
            let recoil = carried.times_each(&node.share);
            node.response = node.inverse + node.share.against(&recoil);
            let Columns { linear, angular } = node.axes.times(node.response);
            node.effect =
                Columns { linear: linear - recoil.linear, angular: angular - recoil.angular };
            if node.link.bears != 0 {
                let back = Columns { linear: -node.effect.linear, angular: -node.effect.angular };
                node.operator = carried.less(&back, &node.axes).less(&node.axes, &recoil);
            }
        }
    }

    /// Finds each link's `gain` and `change` under all of this substep's impulses.
    pub fn solve(&mut self, biased: bool, h: f32, dt: f32) {
        for attempt in 0..3 {
            self.gather(biased, h);
            if self.loose {
                self.tour(biased, h);
            }
            let mut released = false;
            for place in 0..self.nodes.len() {
                self.follow(place);
                let node = &self.nodes[place];
                released |= rule::release(&mut self.rules[node.rules.clone()], node.gain, biased);
            }
            if !released {
                break;
            }
            if attempt == 1 {
                self.rules.iter_mut().for_each(|rule| rule.firm &= !rule.is_bounded());
            }
            self.factor(h, dt);
        }
        for node in &self.nodes {
            for rule in self.rules[node.rules.clone()].iter_mut().filter(|rule| rule.firm) {
                rule.joint_row.force = rule.asks(node.gain, biased);
            }
        }
    }

    /// Takes the impulses from the tips to the root.
    fn gather(&mut self, biased: bool, h: f32) {
        for node in &mut self.nodes {
            node.impulse = (node.held + node.pushed).back(node.arm) - node.strain;
            let force = |rule: &Rule| match rule.firm {
                true => rule.way * rule.asks(Vec3A::ZERO, biased),
                false => rule.way * rule.joint_row.force,
            };
            node.effort = self.rules[node.rules.clone()].iter().map(force).sum::<Vec3A>() * h;
            node.alone = Vec3A::ZERO;
        }
        for place in (0..self.nodes.len()).rev() {
            self.hand_up(place);
        }
    }

    /// Passes on what the joint does not take of a link's impulses. Returns that, about the
    /// parent's anchor. A floating root takes it all.
    #[inline]
    fn hand_up(&mut self, place: usize) -> SpatialVector {
        let (node, parent) = with_parent(&mut self.nodes, place);
        let impulse = std::mem::take(&mut node.impulse);
        if node.link.is_floating() {
            node.change = node.operator.times(impulse);
            return impulse;
        }
        let effort = std::mem::take(&mut node.effort) + node.axes.along(impulse);
        node.alone += node.inverse * effort;
        let passed = (impulse - node.share.mix(effort)).back(node.reach);
        if let Some(parent) = parent {
            parent.impulse += passed;
        }
        passed
    }

    /// Works out a link's answer from its parent's.
    #[inline]
    fn follow(&mut self, place: usize) {
        let (node, parent) = with_parent(&mut self.nodes, place);
        if !node.link.is_floating() {
            let carried =
                parent.map_or(SpatialVector::default(), |parent| parent.change.onward(node.reach));
            node.gain = node.alone - node.share.along(carried);
            node.change = carried + node.axes.mix(node.gain) + node.lag;
        }
    }

    /// Walks round the tree, and solves each rule that is not firm with the exact answer to all
    /// those before it.
    fn tour(&mut self, biased: bool, h: f32) {
        for place in 0..self.nodes.len() {
            self.follow(place);
            let node = &mut self.nodes[place];
            if !node.rules.is_empty() {
                node.effort = rule::sweep(&mut self.rules[node.rules.clone()], node, biased, h);
                node.change += node.effect.mix(node.effort);
            }
            let (mut done, next) =
                (place as u32, self.nodes.get(place + 1).map_or(NONE, |next| next.link.parent));
            while done != next && !self.nodes[done as usize].link.is_floating() {
                let passed = self.hand_up(done as usize);
                done = self.nodes[done as usize].link.parent;
                if let Some(parent) = self.nodes.get_mut(done as usize) {
                    parent.change += parent.operator.times(passed);
                }
            }
        }
    }
}
