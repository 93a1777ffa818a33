//! The constraints and forces that a joint's rules come to at one instant.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3};

use super::Model;
use super::gauge::{COORDINATES, DISTANCE, Gauge, SWING_Y, SWING_Z, TWIST};
use super::joint::{Joint, swung};
use super::keys;
use crate::JointKind;
use crate::description::format::joint_rules::{AngularMotorSpec, FreedomSpec, MotorSpec};
use crate::exact::dual::{Dual, Moving};
use crate::exact::rows::{Bound, Owner, Row, Rows, Rule};
use crate::exact::state::{SpatialVector, State, turn_rate};

/// The labels of a joint's constraints: a kind, to which a coordinate's number is added.
mod label {
    pub const LOCK: u64 = 0;
    pub const LOW: u64 = 10;
    pub const HIGH: u64 = 20;
    pub const MOTOR: u64 = 30;
    pub const FRICTION: u64 = 40;
    pub const ARMATURE: u64 = 50;
    /// In place of a coordinate's number: the cone, the thread, the angular motor, or a lone row.
    pub const WHOLE: usize = 7;
}

/// A joint, and the list that it is adding to.
struct Writer<'a> {
    joint: &'a Joint,
    owner: Owner,
    rows: &'a mut Rows,
    time: f64,
    /// The rate at which a position motor without gains closes on its goal.
    servo_rate: f64,
    /// How many locks and stops it has added.
    held: usize,
}

impl Model {
    pub fn add_joint_rows(&self, index: usize, states: &[State], time: f64, rows: &mut Rows) {
        let Some(joint) = &self.joints[index] else { return };
        let (owner, servo_rate) = (Owner::Joint(index), self.servo_rate);
        let mut writer = Writer { joint, owner, rows, time, servo_rate, held: 0 };
        if let Some(gearing) = joint.gearing(self, states) {
            let phase = joint.spec.phase.get().unwrap_or(0.0);
            writer.confine(label::WHOLE, &gearing, [phase; 2]);
        } else if let Some(custom) = joint.spec.row.given() {
            let mut row = Row::default();
            for (body, jacobian) in joint.bodies.into_iter().zip(&custom.jacobian) {
                row.act_on(states, body, SpatialVector::from_slice(jacobian));
            }
            let [low, high] = keys::closed(custom.bounds);
            let rows = [aimed(row, Dual::fixed(custom.target))];
            writer.add(label::MOTOR, label::WHOLE, Rule::Hold(Bound::Range(low, high)), &rows);
        } else {
            writer.framed(&joint.gauge(states));
        }
    }
}

/// A row whose rate is measured against a target.
fn aimed(mut row: Row, speed: Dual) -> Row {
    (row.rate, row.bias) = (row.rate - speed.value, row.bias - speed.rate);
    row
}

fn both_ways(force: f64) -> Rule {
    Rule::Hold(Bound::Range(-force, force))
}

impl Writer<'_> {
    fn add(&mut self, kind: u64, axis: usize, rule: Rule, rows: &[Row]) {
        self.rows.add((self.owner, kind + axis as u64), rule, rows);
    }

    fn framed(&mut self, gauge: &Gauge) {
        let joint = self.joint;
        let is_pinned = joint.freedoms[..3].iter().all(|freedom| freedom.locked);
        let is_socket =
            joint.kind() == JointKind::Ball && joint.freedoms[3..].iter().all(|it| !it.locked);
        for axis in 0..COORDINATES {
            let (mut freedom, range) = (joint.freedoms[axis], joint.range(axis));
            if is_socket && axis == TWIST {
                self.resist(label::WHOLE, &[0, 1, 2].map(|axis| gauge.spin(axis)), &freedom);
                (freedom.friction, freedom.damping, freedom.armature) = (None, None, None);
            }
            let has_rules = FreedomSpec { coordinate: None, ..freedom } != FreedomSpec::default();
            if is_pinned && axis < 3 {
                self.confine(axis, &gauge.apart(DVec3::AXES[axis]), range);
            } else if has_rules || range.iter().any(|end| end.is_finite()) {
                let row = joint.coordinate(gauge, axis);
                self.confine(axis, &row, range);
                self.drive(axis, row, &freedom);
                self.resist(axis, &[row], &freedom);
            }
        }
        if let Some(pitch) = joint.spec.pitch.get() {
            let [travel, twist] = [0, TWIST].map(|axis| joint.coordinate(gauge, axis));
            self.confine(label::WHOLE, &travel.plus(&twist, -pitch / TAU), [0.0; 2]);
        }
        if let Some(cone) = joint.spec.cone.get() {
            self.confine(label::WHOLE, &gauge.swing(), [f64::NEG_INFINITY, cone]);
        }
        if let Some(motor) = &joint.angular_motor {
            self.turn(gauge, motor);
        }
    }

    /// Keeps a row's value within a range.
    fn confine(&mut self, axis: usize, row: &Row, [low, high]: [f64; 2]) {
        let stop = Rule::Stop { restitution: 0.0 };
        if low == high {
            return self.hold(label::LOCK, axis, Rule::Lock, row.valued(row.value - low));
        }
        if low.is_finite() {
            self.hold(label::LOW, axis, stop, row.valued(row.value - low));
        }
        if high.is_finite() {
            self.hold(label::HIGH, axis, stop, Row::default().valued(high).plus(row, -1.0));
        }
    }

    /// Adds a lock or a stop, less the error that assembly still allows. After Schröder, that dies
    /// away by C″ + 2C′/τ + C/τ² = 0.
    fn hold(&mut self, kind: u64, axis: usize, rule: Rule, mut row: Row) {
        if let (Some((start, errors)), Some(tau)) =
            (&self.joint.assembly, self.joint.spec.assembly_time.get())
        {
            let ([error, rate], elapsed) = (errors[self.held], self.time - start);
            let (growth, decay) = (rate + error / tau, (-elapsed / tau).exp());
            let value = (error + growth * elapsed) * decay;
            let rate = (rate - growth * elapsed / tau) * decay;
            row = aimed(row, Dual { value: rate, rate: -(2.0 * rate + value / tau) / tau });
            row.value -= value;
        }
        self.held += 1;
        self.add(kind, axis, rule, &[row]);
    }

    /// Friction, damping and armature, on a coordinate or on all three spins.
    fn resist(&mut self, axis: usize, rows: &[Row], freedom: &FreedomSpec) {
        if let Some(friction) = freedom.friction.filter(|&friction| friction > 0.0) {
            let rule = if rows.len() == 1 {
                both_ways(friction)
            } else {
                Rule::Hold(Bound::Size(friction))
            };
            self.add(label::FRICTION, axis, rule, rows);
        }
        if let Some(armature) = freedom.armature.filter(|&armature| armature > 0.0) {
            self.add(label::ARMATURE, axis, Rule::Inertia(armature), rows);
        }
        if let Some(damping) = freedom.damping {
            rows.iter().for_each(|row| self.rows.push(row, -damping * row.rate));
        }
    }

    /// The spring and the motor of one coordinate.
    fn drive(&mut self, axis: usize, row: Row, freedom: &FreedomSpec) {
        if let Some(spring) = &freedom.spring {
            let length = self.joint.spec.length.get().filter(|_| axis == DISTANCE);
            let stretch = row.value - spring.rest.or(length).unwrap_or(0.0);
            self.rows.push(&row, -spring.stiffness * stretch - spring.damping * row.rate);
        }
        let Some(motor) = &freedom.motor else { return };
        let (most, speed) =
            (motor.max_force.unwrap_or(f64::INFINITY), motor.velocity.unwrap_or(0.0));
        let mut goal = Dual::fixed(motor.position.unwrap_or(0.0));
        if let Some(since) = self.joint.tracked_since[axis] {
            goal = Dual { value: goal.value + speed * (self.time - since), rate: speed };
        }
        if let Some((stiffness, damping)) = gains(motor.stiffness, motor.damping) {
            let force = stiffness * (goal.value - row.value) + damping * (speed - row.rate);
            return self.rows.push(&row, force.clamp(-most, most));
        }
        let mut target = Dual::fixed(if self.joint.stalled[axis] { 0.0 } else { speed });
        if motor.position.is_some() {
            let [low, high] = self.joint.reach(axis);
            if !(low..=high).contains(&goal.value) {
                goal = Dual::fixed(goal.value.clamp(low, high));
            }
            let excess = Dual { value: row.value, rate: row.rate } - goal;
            target = target - self.closing(excess, axis, motor);
        }
        self.add(label::MOTOR, axis, both_ways(most), &[aimed(row, target)]);
    }

    /// The speed at which a position motor takes out an error: no faster than it can brake from.
    fn closing(&self, excess: Dual, axis: usize, motor: &MotorSpec) -> Dual {
        let size = excess * excess.value.signum();
        let mut speed =
            (size * self.servo_rate).min(Dual::fixed(motor.max_speed.unwrap_or(f64::MAX)));
        if let Some(most) = motor.max_force {
            speed = speed.min((size * (most * self.joint.responses[axis])).sqrt());
        }
        speed * excess.value.signum()
    }

    /// The angular motor.
    fn turn(&mut self, gauge: &Gauge, motor: &AngularMotorSpec) {
        let rows = [0, 1, 2].map(|axis| gauge.spin(axis));
        let (spin, speed) = (DVec3::from(rows.map(|row| row.rate)), keys::vector(motor.velocity));
        let since = self.joint.tracked_since[COORDINATES];
        let excess = motor.rotation.map_or(Moving::default(), |goal| {
            let moving = if since.is_some() { speed } else { DVec3::ZERO };
            let gone = DQuat::from_scaled_axis(moving * (self.time - since.unwrap_or(0.0)));
            let miss = gauge.turn * self.within_limits(gone * keys::rotation(Some(goal))).inverse();
            let value = short_way(miss);
            Moving { value, rate: turn_rate(value, spin - miss * moving) }
        });
        let most = motor.max_force.unwrap_or(f64::INFINITY);
        if let Some((stiffness, damping)) = gains(motor.stiffness, motor.damping) {
            let torque =
                (damping * (speed - spin) - stiffness * excess.value).clamp_length_max(most);
            return (0..3).for_each(|axis| self.rows.push(&rows[axis], torque[axis]));
        }
        let alike = MotorSpec { max_force: motor.max_force, ..MotorSpec::default() };
        let rows = [0, 1, 2].map(|axis| {
            let excess = Dual { value: excess.value[axis], rate: excess.rate[axis] };
            let closing = self.closing(excess, COORDINATES + axis, &alike);
            aimed(rows[axis], Dual::fixed(speed[axis]) - closing)
        });
        self.add(label::MOTOR, label::WHOLE, Rule::Hold(Bound::Size(most)), &rows);
    }

    /// A rotation, brought within the cone and the limits.
    fn within_limits(&self, goal: DQuat) -> DQuat {
        let goal = if goal.w < 0.0 { -goal } else { goal };
        let twist = 2.0 * goal.x.atan2(goal.w);
        let swing = short_way(goal * DQuat::from_rotation_x(-twist));
        let [twist, y, z] =
            [(TWIST, twist), (SWING_Y, swing.y), (SWING_Z, swing.z)].map(|(axis, angle)| {
                let [low, high] = self.joint.range(axis);
                angle.clamp(low, high)
            });
        swung(
            twist,
            DVec3::new(0.0, y, z).clamp_length_max(self.joint.spec.cone.get().unwrap_or(TAU)),
        )
    }
}

fn gains(stiffness: Option<f64>, damping: Option<f64>) -> Option<(f64, f64)> {
    stiffness.or(damping).map(|_| (stiffness.unwrap_or(0.0), damping.unwrap_or(0.0)))
}

/// The rotation vector of a turn by at most half a circle.
pub fn short_way(turn: DQuat) -> DVec3 {
    let turn = if turn.w < 0.0 { -turn } else { turn };
    let (axis, sine) = turn.xyz().normalize_and_length();
    axis * (2.0 * sine.atan2(turn.w))
}
