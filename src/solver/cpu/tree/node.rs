//! A link's working state within a step, and its kinematics. The twin of wgsl/tree/node.wgsl.

use std::f32::consts::TAU;
use std::ops::Range;

use glam::{Mat3A, Quat, Vec3A, Vec3Swizzles};

use super::spatial::{Columns, Operator, SpatialVector, tensor, trace};
use crate::articulation::Link;
use crate::tuning::TAUT_INERTIA;

/// Where a body is, and how it moves at its mass centre.
#[derive(Clone, Copy)]
pub(super) struct Carrier {
    pub rotation: Quat,
    /// Since the top of the step.
    pub travel: Vec3A,
    pub velocity: SpatialVector,
}

#[derive(Clone)]
pub(super) struct Node {
    // For the step.
    pub link: Link,
    /// 1 if the link is its joint's second body, and −1 if it is the first.
    pub sign: f32,
    /// The joint's frames on the parent and on the link, from their mass centres in their axes.
    pub arms: [Vec3A; 2],
    pub frames: [Quat; 2],
    /// From the parent's mass centre to the link's, at the top of the step.
    pub offset: Vec3A,
    /// From the root's mass centre to the link's.
    pub home: Vec3A,
    /// The inertia that rows take it to have, in world axes.
    pub seen: Mat3A,
    pub rules: Range<usize>,
    /// The impulse that its parent has given it.
    pub load: SpatialVector,
    /// The mean force of its rules, on the speeds.
    pub drive: Vec3A,

    // The state.
    /// Its velocity is that before the tree has answered, in this substep.
    pub own: Carrier,
    /// The joint's second frame in its first: a turn, and a shift along x.
    pub turn: Quat,
    pub shift: f32,
    pub angles: Vec3A,
    pub speeds: Vec3A,
    /// The torque for each radian that its joints' forces would answer a turn with, at the most.
    pub tension: f32,

    // For the substep.
    /// From the parent's anchor to the link's, and from there to its mass centre.
    pub reach: Vec3A,
    pub arm: Vec3A,
    pub inertia: Mat3A,
    /// The link's velocity against its parent's, for a unit of each speed.
    pub axes: Columns,
    /// What the link's velocity lacks for its joint to hold to the substep's end.
    pub lag: SpatialVector,
    /// How its spin would change of itself: at first in half a substep, in its own axes; once it
    /// has advanced, in the rest, in the world's.
    pub tumble: Vec3A,
    /// Its angular velocity at the top of the substep.
    pub spun: Vec3A,
    /// What is known so far of the energy that it gains in the substep.
    pub surplus: f32,
    /// The impulse of the rows, which is the next substep's warm start; and that of all else.
    pub held: SpatialVector,
    pub pushed: SpatialVector,
    /// The velocity that rows were last shown.
    pub shown: SpatialVector,
    /// The travel that rows have been told of.
    pub told: Vec3A,

    // The factors.
    /// The articulated inertia; then, once responses are known, the link's inverse inertia.
    pub operator: Operator,
    /// The size of the moments that went into that, and so of what rounding has left in it.
    pub summed: f32,
    /// The articulated inertia times `lag`.
    pub strain: SpatialVector,
    pub inverse: Mat3A,
    /// The impulse that reaches the link for a unit on each speed.
    pub share: Columns,
    /// What a unit impulse on each speed does to the speeds, and to the link's velocity.
    pub response: Mat3A,
    pub effect: Columns,

    // The solution.
    pub impulse: SpatialVector,
    /// The impulse on the speeds.
    pub effort: Vec3A,
    /// What the speeds would gain if the parent's velocity stayed, and what they do gain.
    pub alone: Vec3A,
    pub gain: Vec3A,
    /// What the velocity at the anchor gains.
    pub change: SpatialVector,
}

/// The mean velocity over `h` of the end of `arm`, against its root, as it turns at `spin`.
#[inline]
pub(super) fn chord(spin: Vec3A, arm: Vec3A, h: f32) -> Vec3A {
    let (swept, square) = (spin.cross(arm), spin.length_squared() * (h * h));
    // Past a radian the series is no guide, and the island is about to take more substeps.
    let (square, half) = (square.min(1.0), 0.5 * h / square.max(1.0));
    swept * (1.0 - square / 6.0) + spin.cross(swept) * (half * (1.0 - square / 12.0))
}

/// The turn by the length of `vector` about its direction.
#[inline]
pub(super) fn exp_map(vector: Vec3A) -> Quat {
    let square = vector.length_squared();
    if square > 0.25 {
        return Quat::from_scaled_axis(vector.into());
    }
    let sine = 0.5 - square * (1.0 / 48.0 - square * (1.0 / 3840.0));
    let cosine = 1.0 - square * (1.0 / 8.0 - square * (1.0 / 384.0 - square * (1.0 / 46080.0)));
    Quat::from_vec4((vector * sine).extend(cosine))
}

/// `first`, then `second`, with the length restored to 1.
#[inline]
pub(super) fn after(second: Quat, first: Quat) -> Quat {
    let product = second * first;
    product * (1.5 - 0.5 * product.length_squared())
}

impl Node {
    pub fn new(link: &Link, own: Carrier) -> Self {
        let (vector, spatial, matrix) = (Vec3A::ZERO, SpatialVector::default(), Mat3A::ZERO);
        Self {
            link: *link,
            sign: 2.0 * link.side as f32 - 1.0,
            arms: [vector; 2],
            frames: [Quat::IDENTITY; 2],
            offset: vector,
            home: vector,
            seen: matrix,
            rules: 0..0,
            load: spatial,
            drive: vector,
            own,
            turn: Quat::IDENTITY,
            shift: 0.0,
            angles: vector,
            speeds: vector,
            tension: 0.0,
            reach: vector,
            arm: vector,
            inertia: matrix,
            axes: Columns::ZERO,
            lag: spatial,
            tumble: vector,
            spun: vector,
            surplus: 0.0,
            held: spatial,
            pushed: spatial,
            shown: spatial,
            told: vector,
            operator: Operator::ZERO,
            summed: 0.0,
            strain: spatial,
            inverse: matrix,
            share: Columns::ZERO,
            response: matrix,
            effect: Columns::ZERO,
            impulse: spatial,
            effort: vector,
            alone: vector,
            gain: vector,
            change: spatial,
        }
    }

    pub fn is_ball(&self) -> bool {
        self.link.turning.x * self.link.turning.y > 0.0
    }

    fn is_universal(&self) -> bool {
        self.link.turning.y > self.link.turning.x
    }

    /// Reads the joint's coordinates from the poses, leaving out what it does not allow.
    pub fn measure(&mut self, parent: &Carrier) {
        let (near, far) = (parent.rotation * self.frames[0], self.own.rotation * self.frames[1]);
        let [first, second] = if self.sign > 0.0 { [near, far] } else { [far, near] };
        let turn = first.conjugate() * second;
        self.turn = if self.is_ball() {
            turn.normalize()
        } else if self.is_universal() {
            let Mat3A { x_axis: x, y_axis: y, z_axis: z } = Mat3A::from_quat(turn);
            Quat::from_rotation_y(z.x.atan2(z.z)) * Quat::from_rotation_z(x.y.atan2(y.y))
        } else {
            let twist = glam::vec4(turn.x * self.link.turning.x, 0.0, 0.0, turn.w);
            Quat::from_vec4(twist.normalize_or(glam::Vec4::W))
        };
        let apart = self.offset + self.own.rotation * self.arms[1] - parent.rotation * self.arms[0];
        self.shift = match self.link.turning.x > 0.0 {
            true => self.link.lead * self.angles.x,
            false => self.link.lead * self.sign * apart.dot(near * Vec3A::X),
        };
    }

    /// Puts the link where its parent and its joint's coordinates say.
    #[inline]
    pub fn place(&mut self, parent: &Carrier) {
        let near = parent.rotation * self.frames[0];
        let turn = if self.sign > 0.0 { self.turn } else { self.turn.conjugate() };
        self.own.rotation = after(near * turn, self.frames[1].conjugate());
        let slid = self.frames[0] * Vec3A::new(self.sign * self.shift, 0.0, 0.0);
        let apart = parent.rotation * (self.arms[0] + slid) - self.own.rotation * self.arms[1];
        self.own.travel = parent.travel + (apart - self.offset);
    }

    /// Takes the joint's axes and arms as they stand. Returns the arm from the parent's mass centre.
    #[inline(always)]
    pub fn stand(&mut self, parent: &Carrier) -> Vec3A {
        let (near, far) = (parent.rotation * self.frames[0], self.own.rotation * self.frames[1]);
        let [first, second] = if self.sign > 0.0 { [near, far] } else { [far, near] };
        let Mat3A { x_axis: x, y_axis: y, z_axis: z } = Mat3A::from_quat(first) * self.sign;
        let z = if self.is_universal() { second * Vec3A::Z * self.sign } else { z };
        let turning = self.link.turning;
        self.axes = Columns {
            linear: Mat3A::from_cols(x * self.link.lead, Vec3A::ZERO, Vec3A::ZERO),
            angular: Mat3A::from_cols(x * turning.x, y * turning.y, z * turning.z),
        };
        self.arm = -(self.own.rotation * self.arms[1]);
        parent.rotation * self.arms[0] + x * self.shift
    }

    /// The speeds that the velocities come to, given what [`Self::stand`] returned.
    pub fn measure_speeds(&self, parent: &Carrier, lever: Vec3A) -> Vec3A {
        let relative = self.own.velocity.onward(-self.arm) - parent.velocity.onward(lever);
        let slides = f32::from(self.link.turning.x == 0.0);
        self.axes.along(SpatialVector { linear: relative.linear * slides, ..relative })
    }

    /// Works out `lag`, to second order in the substep. To first order, a swing would be damped.
    #[inline]
    pub fn foresee(&mut self, parent: &Carrier, lever: Vec3A, h: f32) {
        let (own, carried, relative) =
            (self.own.velocity, parent.velocity, self.axes.mix(self.speeds));
        let half = 0.5 * h / (carried.angular.length_squared() * (h * h)).max(1.0);
        let mut bend = carried.angular.cross(relative.angular);
        if self.is_universal() {
            let Mat3A { y_axis: y, z_axis: z, .. } = self.axes.angular;
            bend += y.cross(z) * (self.sign * self.speeds.y * self.speeds.z);
        }
        let slide = relative.linear + carried.angular.cross(relative.linear) * (half + half);
        let arcs = chord(carried.angular, lever, h) + chord(own.angular, self.arm, h);
        self.lag = SpatialVector {
            linear: (carried.linear - own.linear) + slide + arcs,
            angular: (carried.angular - own.angular) + relative.angular + bend * half,
        };
    }

    /// Euler's equations, in the link's axes.
    #[inline]
    fn euler_rate(&self, spin: Vec3A) -> Vec3A {
        let Link { moments, products, inverse_moments, inverse_products, .. } = self.link;
        tensor(inverse_moments, inverse_products) * (tensor(moments, products) * spin).cross(spin)
    }

    /// Takes the inertia as the link is now turned, and its spin to the middle of the substep. A
    /// link so taut that it would zig-zag faster than substeps can follow is given more inertia.
    #[inline]
    pub fn start_tumbling(&mut self, h: f32) {
        let axes = Mat3A::from_quat(self.own.rotation);
        let back = axes.transpose();
        let asked = TAUT_INERTIA * std::mem::take(&mut self.tension) * (h * h);
        let raised = (asked / self.link.moments.element_sum().max(1e-30)).max(1.0);
        self.inertia =
            axes * tensor(self.link.moments * raised, self.link.products * raised) * back;
        let spin = back * self.own.velocity.angular;
        self.tumble =
            self.euler_rate(spin) * (0.5 * h / (spin.length_squared() * (h * h)).max(1.0));
        self.own.velocity.angular += axes * self.tumble;
    }

    /// The factor by which its inertia is raised for being taut. It is 1 for a massless link.
    #[inline]
    pub fn tautness(&self) -> f32 {
        let raised = trace(&self.inertia) / self.link.moments.element_sum().max(1e-30);
        if self.link.mass * self.link.inverse_mass > 0.99 { raised.max(1.0) } else { 1.0 }
    }

    /// Damps a zig-zag of two taut links, which the changes in their inertia would otherwise pump up.
    #[inline]
    pub fn calm(&mut self, parent: &Self) {
        let share = 0.5 - 0.5 / self.tautness().min(parent.tautness());
        let spin = &mut self.own.velocity.angular;
        *spin += (parent.own.velocity.angular - *spin) * share;
    }

    /// The change of spin, in the link's axes, that completes a midpoint step and keeps its energy.
    #[inline]
    pub fn finish_tumbling(&self, spin: Vec3A, h: f32) -> Vec3A {
        let (inertia, spin) =
            (tensor(self.link.moments, self.link.products), self.own.rotation.conjugate() * spin);
        let start = spin - self.tumble;
        let end = start + self.euler_rate(spin) * (h / (spin.length_squared() * (h * h)).max(1.0));
        let (before, after) = (start.dot(inertia * start), end.dot(inertia * end));
        end * if after > 1e-30 { (before / after).sqrt() } else { 1.0 } - spin
    }

    /// Moves the joint's coordinates on.
    #[inline]
    pub fn advance_joint(&mut self, h: f32) {
        let moved = (self.speeds + self.gain) * h;
        let turned = moved * Vec3A::from(self.link.turning);
        self.shift += moved.x * self.link.lead;
        self.angles += turned;
        self.turn = match self.is_universal() {
            true => after(exp_map(turned * Vec3A::Y) * self.turn, exp_map(turned * Vec3A::Z)),
            false => after(exp_map(turned), self.turn),
        };
    }

    /// For each of the joint's angles, the vector that takes its speeds to that angle's rate. A
    /// ball joint's `angles` are measured here, as in src/solver/cpu/angles.rs.
    pub fn angle_rows(&mut self) -> Mat3A {
        if !self.is_ball() {
            return Mat3A::IDENTITY;
        }
        let x = self.turn * Vec3A::X;
        let sine = x.yz().length();
        let swing = sine.atan2(x.x);
        let about = if sine > 1e-6 { Vec3A::new(0.0, -x.z, x.y) / sine } else { Vec3A::Y };
        let stretch = if sine > 1e-6 || x.x < 0.0 { swing / sine.max(1e-6) } else { 1.0 };
        let sideways = x.cross(about) * stretch.min(100.0);
        let twist = 2.0 * self.turn.x.atan2(self.turn.w);
        let turns = ((self.angles.x - twist) / TAU + 0.5).floor();
        self.angles = (about * swing).with_x(twist + TAU * turns);
        Mat3A::from_cols(
            (x / (x.x + 1.0).max(1e-3)).with_x(1.0),
            about * about.y - sideways * about.z,
            about * about.z + sideways * about.y,
        )
    }

    /// The velocity at the mass centre, with the tree's answer.
    #[inline]
    pub fn velocity(&self) -> SpatialVector {
        self.own.velocity + self.change.onward(self.arm)
    }
}
