//! Edits that move several bodies as one: a joint's coordinates and speeds, and the pose of a tree.

use std::f64::consts::TAU;

use glam::{DMat3, DQuat, DVec3};

use super::Model;
use super::gauge::{DISTANCE, TWIST};
use super::joint::Joint;
use super::keys::lacks;
use crate::Result;
use crate::description::format::joint::JointSpec;
use crate::exact::state::{Pose, SpatialVector, State, turn_rate};
use crate::joints::{Attachment, free_side};

/// For each coordinate but the distance, the value and the speed that it is to have.
type Wanted = [[Option<f64>; 2]; 6];

impl Model {
    /// Gives a joint that was just edited with `set` the coordinates and speeds that the edit
    /// names. The joints that are geared to it follow.
    pub(super) fn set_joint_state(&mut self, index: usize, set: &JointSpec) -> Result<()> {
        let Some(joint) = &self.joints[index] else { return Ok(()) };
        // Beside new anchors or axes, a coordinate only names the present pose.
        let moves = set.anchor.or(set.axis).or(set.second_axis).is_none() && set.anchors.is_none();
        let wanted: Wanted = std::array::from_fn(|axis| {
            [joint.freedoms[axis].coordinate.filter(|_| moves), joint.freedoms[axis].speed]
        });
        let key = if wanted.iter().any(|it| it[0].is_some()) { "coordinate" } else { "speed" };
        if joint.spec.pitch.get().is_some() && wanted[0] != [None; 2] {
            return Err(lacks(&format!("axes.x.{key}"), "setting of a screw's travel"));
        }
        let (mut waiting, mut done) = (vec![(index, wanted)], Vec::new());
        while let Some((index, wanted)) = waiting.pop() {
            if done.contains(&index) || wanted == Wanted::default() {
                continue;
            }
            done.push(index);
            let Some(joint) = self.joints[index].clone() else { continue };
            let is_finite = wanted.as_flattened().iter().flatten().all(|it| it.is_finite());
            let (side, bodies) =
                self.movable_side(index, &joint).filter(|_| is_finite).ok_or_else(|| {
                    lacks(key, "setting of a joint that a loop, a gear or fixed bodies hold")
                })?;
            let near = self.move_side(&joint, wanted, side, &bodies);
            self.joints[index].iter_mut().for_each(|joint| joint.near = near);
            self.put_joint(index, &JointSpec::default())?;
            waiting.extend(self.geared_to(index, wanted[joint.main_axis.min(5)]));
        }
        Ok(())
    }

    /// The joints that gears tie to this one, and what they must do when it takes this value and speed.
    fn geared_to(&self, index: usize, [value, speed]: [Option<f64>; 2]) -> Vec<(usize, Wanted)> {
        let follower = |gear: &Joint| {
            let (pair, ratio, phase) =
                (gear.geared?, gear.spec.ratio.get()?, gear.spec.phase.get()?);
            let other = pair[1 - pair.iter().position(|&joint| joint == index)?];
            let across = |value: f64, phase: f64| match index == pair[0] {
                true => phase + ratio * value,
                false => (value - phase) / ratio,
            };
            let mut wanted = Wanted::default();
            wanted[self.joints[other].as_ref()?.main_axis] =
                [value.map(|it| across(it, phase)), speed.map(|it| across(it, 0.0))];
            Some((other, wanted))
        };
        self.joints.iter().flatten().filter_map(follower).collect()
    }

    /// The second body's side of a joint, or if that is held the first's, with the bodies on it.
    fn movable_side(&self, index: usize, cut: &Joint) -> Option<(usize, Vec<u32>)> {
        [1, 0].into_iter().find_map(|side| {
            self.bodies[cut.bodies[side]].mass?;
            let firmness = |at: usize, joint: &Joint| {
                let [low, high] = joint.range(DISTANCE);
                let is_rigid = joint.freedoms.iter().any(|freedom| freedom.locked)
                    || joint.main_axis == DISTANCE && low == high;
                let holds = at != index && (is_rigid || joint.main_axis == DISTANCE);
                holds.then_some(is_rigid && (joint.is_reduced() || !cut.is_reduced()))
            };
            let stays = cut.bodies[1 - side];
            let moves = |body: usize| body != stays && self.bodies[body].mass.is_some();
            let attachments = |body| self.attachments(body, firmness, moves);
            Some((side, free_side(cut.bodies[side] as u32, attachments)?))
        })
    }

    /// The joints on a body for which `firmness` gives one.
    fn attachments(
        &self,
        body: u32,
        firmness: impl Fn(usize, &Joint) -> Option<bool>,
        moves: impl Fn(usize) -> bool,
    ) -> Vec<Attachment> {
        let attachment = |(index, joint): (usize, &Option<Joint>)| {
            let joint = joint.as_ref()?;
            let far = joint.bodies[1 - joint.bodies.iter().position(|&it| it == body as usize)?];
            Some(Attachment {
                to: moves(far).then_some(far as u32),
                is_firm: firmness(index, joint)?,
            })
        };
        self.joints.iter().enumerate().filter_map(attachment).collect()
    }

    /// Moves `bodies`, which are on one side of `joint`. Gives the coordinates that it then has.
    fn move_side(
        &mut self,
        joint: &Joint,
        wanted: Wanted,
        side: usize,
        bodies: &[u32],
    ) -> [f64; 7] {
        let (gauge, [mut values, mut speeds]) = (joint.gauge(&self.states), [[0.0; 7]; 2]);
        for axis in (0..6).filter(|&axis| !joint.freedoms[axis].locked) {
            let (now, [value, speed]) = (joint.coordinate(&gauge, axis), wanted[axis]);
            (values[axis], speeds[axis]) = (value.unwrap_or(now.value), speed.unwrap_or(now.rate));
        }
        let (leader, stays) = (joint.bodies[side], self.states[joint.bodies[1 - side]]);
        let inverse = |pose: &Pose| pose.view(&Pose::default());
        let (fixed, across) = (stays.pose.carry(&joint.frames[1 - side]), joint.pose_at(values));
        let placed = match side {
            1 => [fixed, fixed.carry(&across)],
            _ => [fixed.carry(&inverse(&across)), fixed],
        };
        let pose = placed[side].carry(&inverse(&joint.frames[side]));
        let sign = if side == 1 { 1.0 } else { -1.0 };
        let [linear, angular] =
            relative_velocity(joint, values, speeds).map(|it| placed[0].rotation * it * sign);
        let velocity = SpatialVector {
            linear: stays.velocity_at(pose.position)
                + linear
                + angular.cross(pose.position - placed[1].position),
            angular: stays.velocity.angular + angular,
        };
        self.carry(leader, State { pose, velocity }, bodies);
        values
    }

    /// Gives `leader` a new state, and keeps the others of `bodies` as they are against it.
    pub(super) fn carry(&mut self, leader: usize, to: State, bodies: &[u32]) {
        let from = self.states[leader];
        let turn = to.pose.rotation * from.pose.rotation.inverse();
        for &body in bodies {
            let State { pose, velocity } = self.states[body as usize];
            let moved = to.pose.carry(&from.pose.view(&pose));
            let linear = turn * (velocity.linear - from.velocity_at(pose.position));
            let angular = turn * (velocity.angular - from.velocity.angular);
            let carried = SpatialVector { linear: to.velocity_at(moved.position), ..to.velocity };
            let pose = Pose { rotation: moved.rotation.normalize(), ..moved };
            self.states[body as usize] =
                State { pose, velocity: carried + SpatialVector { linear, angular } };
        }
        self.states[leader] = to;
    }

    /// The bodies that go along when `body` is placed: its floating tree, or the trees that hang
    /// from it. `placed` are all the bodies that the same edit places, by `key`.
    pub(super) fn tree_on(&self, body: usize, placed: &[usize], key: &str) -> Result<Vec<u32>> {
        let is_dynamic = |body: usize| self.bodies[body].mass.is_some();
        let firmness = |_, joint: &Joint| {
            (joint.is_reduced() && joint.bodies.into_iter().any(is_dynamic)).then_some(true)
        };
        let moves = |other: usize| other == body || is_dynamic(other) && !placed.contains(&other);
        free_side(body as u32, |link| self.attachments(link, firmness, moves)).ok_or_else(|| {
            lacks(key, "placing of a link of a tree that is held, or of several links at once")
        })
    }
}

/// The velocity of a joint's second anchor and the spin of its second frame, both against its first
/// frame and in those axes.
fn relative_velocity(joint: &Joint, values: [f64; 7], speeds: [f64; 7]) -> [DVec3; 2] {
    let [along, y, z, twisting, about_y, about_z, _] = speeds;
    let along = joint.spec.pitch.get().map_or(along, |pitch| pitch * twisting / TAU);
    let swing = DVec3::from_slice(&values[TWIST..]).with_x(0.0);
    let spin = if joint.is_cardan() {
        DVec3::Y * about_y + DQuat::from_rotation_y(swing.y) * DVec3::Z * about_z
    } else {
        let [a, b, c] = DVec3::AXES.map(|axis| turn_rate(swing, axis));
        DMat3::from_cols(a, b, c).inverse() * DVec3::new(0.0, about_y, about_z)
            + DQuat::from_scaled_axis(swing) * DVec3::X * twisting
    };
    [DVec3::new(along, y, z), spin]
}
