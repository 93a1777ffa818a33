//! A joint row of a reduced joint, in terms of the joint's speeds. The twin of wgsl/tree/rule.wgsl,
//! which explains it.

use glam::{Mat3A, Quat, Vec3A};

use super::node::Node;
use crate::joints::JointRow;
use crate::tuning::{DRIVEN_TURN, EASY_TURN, FIRMNESS, RECOVERY_STEPS, SERVO_STEPS, TOLERANCE};

const OPEN: f32 = 1e30;
/// A force this near its bound is at it.
const NEAR_BOUND: f32 = 0.999;

#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub joint_row: JointRow,
    pub way: Vec3A,
    value: f32,
    /// The force falls by this for each unit of rate that the joint row gains.
    pub grip: f32,
    /// How much of its last force it starts from, and what it adds to that: in the closing sweep,
    /// and in a biased one.
    memory: f32,
    pulls: [f32; 2],
    allowed: [f32; 2],
    /// Whether the tree's factors hold it, which they can only while it is within its bounds.
    pub firm: bool,
    /// The joint's width, or 1 for an angle.
    unit: f32,
    /// In that unit.
    pub error: f32,
}

fn rotation_vector(turn: Quat) -> Vec3A {
    let axis = Vec3A::from(turn.xyz());
    let sine = axis.length().max(1e-12);
    axis * (2f32.copysign(turn.w) * sine.atan2(turn.w.abs()) / sine)
}

impl Rule {
    pub fn new(joint_row: JointRow, width: f32, carried: f32) -> Self {
        Self {
            joint_row: JointRow { load: joint_row.load * carried, ..joint_row },
            way: Vec3A::ZERO,
            value: 0.0,
            grip: 0.0,
            memory: 0.0,
            pulls: [0.0; 2],
            allowed: [0.0; 2],
            firm: false,
            unit: if joint_row.flags & JointRow::LINEAR != 0 { width } else { 1.0 },
            error: 0.0,
        }
    }

    #[inline]
    pub fn has(&self, flags: u32) -> bool {
        self.joint_row.flags & flags != 0
    }

    /// Measures the joint row at the top of a substep. `goal` gives the angular motor's rotation.
    #[inline]
    pub fn point(&mut self, node: &Node, rows: &Mat3A, goal: impl Fn() -> Quat, h: f32) {
        let (joint_row, weights) = (&self.joint_row, Vec3A::from(self.joint_row.angular));
        (self.value, self.way) = if self.has(JointRow::SPIN) {
            let aims = self.has(JointRow::SERVO) || joint_row.stiffness > 0.0;
            let astray = || rotation_vector(node.turn * goal().conjugate());
            (if aims { weights.dot(astray()) } else { 0.0 }, weights)
        } else if self.has(JointRow::RADIAL) {
            let parts = weights * node.angles;
            (parts.length(), *rows * (parts / parts.length().max(1e-12)))
        } else {
            let slide = Vec3A::X * (joint_row.linear.x * node.link.lead);
            (weights.dot(node.angles) + joint_row.linear.x * node.shift, *rows * weights + slide)
        };
        let (joint_row, value) = (&self.joint_row, self.value);
        let ([low, high], [least, most]) = (joint_row.range, joint_row.bounds);
        self.allowed = if self.has(JointRow::STOP) && low != high {
            let is_lower = value + self.way.dot(node.speeds) * h < 0.5 * (low + high);
            if is_lower { [0.0, most] } else { [least, 0.0] }
        } else if self.has(JointRow::SPIN) {
            [-OPEN, OPEN]
        } else if self.has(JointRow::MOTOR) {
            [if value < low { 0.0 } else { least }, if value > high { 0.0 } else { most }]
        } else {
            joint_row.bounds
        };
        self.joint_row.force = self.clamped(self.joint_row.force);
        self.firm = self.is_within(self.joint_row.force, NEAR_BOUND);
    }

    #[inline]
    pub fn clamped(&self, force: f32) -> f32 {
        force.max(self.allowed[0]).min(self.allowed[1])
    }

    #[inline]
    pub fn is_within(&self, force: f32, share: f32) -> bool {
        force > self.allowed[0] * share && force < self.allowed[1] * share
    }

    pub fn is_bounded(&self) -> bool {
        self.allowed != [-OPEN, OPEN] || self.joint_row.bounds[1] < OPEN
    }

    /// Works out the rule, for a joint whose speeds have this `inertia`.
    #[inline]
    pub fn aim(&mut self, speeds: Vec3A, inertia: &Mat3A, h: f32, dt: f32) {
        let (joint_row, value, rate) = (&self.joint_row, self.value, self.way.dot(speeds));
        let [low, high] = joint_row.range;
        let excess = value - value.max(low).min(high);
        let scale = self.way.length_squared().max(1e-12);
        let felt = (self.way.dot(*inertia * self.way) / (scale * scale)).max(1e-30);
        (self.grip, self.memory, self.error) = (FIRMNESS * felt / h, 1.0, 0.0);
        let targets = if self.has(JointRow::STOP) {
            self.error = excess.abs() / self.unit;
            let gap = if self.allowed[0] == 0.0 { low - value } else { high - value };
            let back = -excess / (RECOVERY_STEPS * dt);
            if excess == 0.0 { [gap / h; 2] } else { [-back / FIRMNESS, back] }
        } else if self.has(JointRow::SERVO) {
            let braking = (excess.abs() / felt).sqrt() * joint_row.bounds[1].sqrt();
            let fastest = braking.min(joint_row.damping);
            [joint_row.speed - (excess / (SERVO_STEPS * dt)).max(-fastest).min(fastest); 2]
        } else if self.has(JointRow::SPRING) {
            let spring = joint_row.stiffness * h;
            let phase = spring * h / felt;
            let ahead = (phase - 1.0).clamp(0.0, 1.0);
            let drag = joint_row.damping + ahead * spring;
            (self.grip, self.memory) = (joint_row.damping + ahead.max(0.25) * spring, 0.0);
            let (lack, top, hold) =
                (joint_row.speed - rate, DRIVEN_TURN / dt, self.grip + felt / h);
            if self.firm && joint_row.damping * joint_row.damping < joint_row.stiffness * felt {
                let swing = lack.abs() * h / (phase.max(1e-20).sqrt() * self.unit);
                self.error = swing.min(phase * (TOLERANCE / (EASY_TURN * EASY_TURN)));
            }
            let pull = drag * lack - joint_row.stiffness * excess;
            let least = joint_row.force.min(0.0) + hold * (lack - top).min(0.0);
            let most = joint_row.force.max(0.0) + hold * (lack + top).max(0.0);
            self.pulls =
                [if self.has(JointRow::LINEAR) { pull } else { pull.max(least).min(most) }; 2];
            return;
        } else {
            [joint_row.speed.max(((low - value) / h).min(0.0)).min(((high - value) / h).max(0.0));
                2]
        };
        self.pulls = targets.map(|target| self.grip * (target - rate));
    }

    /// The force that it asks for, when the speeds have gained `gain`.
    #[inline]
    pub fn asks(&self, gain: Vec3A, biased: bool) -> f32 {
        self.memory * self.joint_row.force + self.pulls[usize::from(biased)]
            - self.grip * self.way.dot(gain)
    }
}

/// The runs of three rules that share a bound.
#[inline]
pub(super) fn trios(rules: &mut [Rule]) -> impl Iterator<Item = &mut [Rule]> {
    rules.chunks_exact_mut(3).take_while(|trio| trio[0].has(JointRow::SPIN))
}

/// Whether the `force` of three rules together is within this `share` of their bound.
#[inline]
pub(super) fn is_trio_within(trio: &[Rule], force: impl Fn(&Rule) -> f32, share: f32) -> bool {
    let torque = Vec3A::new(force(&trio[0]), force(&trio[1]), force(&trio[2]));
    torque.length() < trio[0].joint_row.bounds[1] * share
}

/// Chooses which of a joint's rules are firm, once each has been pointed.
#[inline]
pub(super) fn choose_firm(rules: &mut [Rule]) {
    for trio in trios(rules) {
        let firm = is_trio_within(trio, |rule| rule.joint_row.force, NEAR_BOUND);
        trio.iter_mut().for_each(|rule| rule.firm = firm);
    }
}

/// Frees the firm rules that would pass their bounds, and says whether there were any.
#[inline]
pub(super) fn release(rules: &mut [Rule], gain: Vec3A, biased: bool) -> bool {
    let mut released = false;
    for trio in trios(rules).filter(|trio| trio[0].firm) {
        if !is_trio_within(trio, |rule| rule.asks(gain, biased), 1.0) {
            trio.iter_mut().for_each(|rule| rule.firm = false);
            released = true;
        }
    }
    for rule in rules.iter_mut().filter(|rule| rule.firm) {
        let force = rule.asks(gain, biased);
        if !rule.is_within(force, 1.0) {
            (rule.joint_row.force, rule.firm, released) = (rule.clamped(force), false, true);
        }
    }
    released
}

/// One Gauss–Seidel pass over the rules that are not firm. Returns the impulse that it adds.
#[inline]
pub(super) fn sweep(rules: &mut [Rule], node: &Node, biased: bool, h: f32) -> Vec3A {
    let (mut gain, mut added) = (node.gain, Vec3A::ZERO);
    let mut push = |rule: &mut Rule, force: f32, gain: &mut Vec3A| {
        let impulse =
            rule.way * ((force - std::mem::replace(&mut rule.joint_row.force, force)) * h);
        *gain += node.response * impulse;
        added += impulse;
    };
    for index in 0..rules.len() {
        let rule = &mut rules[index];
        if rule.firm {
            continue;
        }
        let (old, asked) = (rule.joint_row.force, rule.asks(gain, biased));
        if rule.clamped(asked) != old {
            let response = h * rule.way.dot(node.response * rule.way);
            push(rule, rule.clamped(old + (asked - old) / (1.0 + rule.grip * response)), &mut gain);
        }
        if index % 3 == 2 && rule.has(JointRow::SPIN) {
            let trio = &mut rules[index - 2..=index];
            let size = Vec3A::from([0, 1, 2].map(|axis| trio[axis].joint_row.force)).length();
            let most = trio[0].joint_row.bounds[1];
            for rule in trio.iter_mut().filter(|_| size > most) {
                push(rule, rule.joint_row.force * (most / size), &mut gain);
            }
        }
    }
    added
}
