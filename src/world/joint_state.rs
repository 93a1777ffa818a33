//! Setting a joint's coordinates and speeds, by moving the bodies on one side of it.

use super::carry::RigidVelocity;
use super::{Edit, World};
use crate::bodies::{BodyHandle, BodyKind};
use crate::error::{Error, Result};
use crate::joints::{Attachment, Joint, JointHandle, Pose, WantedState, free_side};

type Edits = Vec<(BodyHandle, Edit)>;

/// One joint's part in an edit. It depends on how bodies are joined and on none of their poses, so
/// the moves of several edits can all be checked before the first is made.
pub(super) struct JointMove {
    joint: u32,
    wanted: WantedState,
    /// Which of the joint's two bodies moves.
    side: usize,
    /// The body that moves, and all that go with it.
    bodies: Vec<u32>,
}

impl World {
    /// The moves that an edit of a joint to the description `edited` asks for: its own,
    /// and then those of the joints that gears constraint to it.
    pub(super) fn plan_joint_edit(
        &self,
        handle: JointHandle,
        edited: &Joint,
    ) -> Result<Vec<JointMove>> {
        let wanted = edited.wanted_state();
        let Some(key) = wanted.first_key(edited) else { return Ok(Vec::new()) };
        edited.validate().and_then(|()| wanted.validate(edited))?;
        let refuse = |subject: &str, why: &str| Error::invalid(&key, format!("{subject} {why}"));
        let mut moves = vec![self.plan_move(handle.slot, wanted).map_err(|why| refuse("it", why))?];
        let mut next = 0;
        while let Some(&JointMove { joint, wanted, .. }) = moves.get(next) {
            for gear in self.joints.gears_on(joint) {
                let Some((other, wanted)) = self.through_gear(gear, joint, wanted) else {
                    continue;
                };
                if moves.iter().any(|planned| planned.joint == other) {
                    continue;
                }
                let subject = "a joint that is geared to it";
                if wanted.validate(self.joint_in(other)).is_err() {
                    return Err(refuse(subject, "cannot follow that far; check the gear's ratio"));
                }
                moves.push(self.plan_move(other, wanted).map_err(|why| refuse(subject, why))?);
            }
            next += 1;
        }
        Ok(moves)
    }

    fn joint_in(&self, slot: u32) -> &Joint {
        self.joints.element(slot).joint().expect("only joints are moved or geared")
    }

    /// The gear's other joint, and what it must do when `joint` does what is `wanted`.
    fn through_gear(
        &self,
        gear: u32,
        joint: u32,
        wanted: WantedState,
    ) -> Option<(u32, WantedState)> {
        let gear = self.joint_in(gear);
        let (ratio, phase) = (f64::from(gear.terms.ratio?), gear.terms.phase?);
        let [first, second] = gear.joints?.map(|it| it.slot);
        let other = if joint == first { second } else { first };
        let across = |value: f64, phase: f64| match joint == first {
            true => phase + ratio * value,
            false => (value - phase) / ratio,
        };
        let [from, to] = [joint, other].map(|slot| self.joint_in(slot).kind.main_axis() as usize);
        let mut follows = WantedState::default();
        follows.values[to] = wanted.values[from].map(|value| across(value, phase));
        follows.speeds[to] = wanted.speeds[from].map(|speed| across(speed, 0.0));
        Some((other, follows))
    }

    /// Picks the second body's side, or if that is held the first's. An error says why neither can
    /// move.
    fn plan_move(&self, joint: u32, wanted: WantedState) -> Result<JointMove, &'static str> {
        let ends = self.joint_in(joint).bodies;
        let can_move =
            |side: &usize| ends[*side].is_some_and(|it| self.gives_way(it, ends[1 - side]));
        let mut sides = [1, 0].into_iter().filter(can_move).peekable();
        if sides.peek().is_none() {
            return Err("joins no dynamic or passive body; edit the bodies themselves instead");
        }
        let planned = sides.find_map(|side| {
            let attachments = |body| self.attachments(body, joint, ends[1 - side]);
            let bodies = free_side(ends[side]?.slot, attachments)?;
            Some(JointMove { joint, wanted, side, bodies })
        });
        planned
            .ok_or("is in a closed loop, so neither side can move alone; edit the bodies instead")
    }

    /// Whether a joint between the two can move `body`. A passive body moves no dynamic one.
    fn gives_way(&self, body: BodyHandle, to: Option<BodyHandle>) -> bool {
        match self.bodies.kind(body.slot) {
            BodyKind::Dynamic => to.is_none_or(|it| self.bodies.kind(it.slot) != BodyKind::Passive),
            kind => kind == BodyKind::Passive,
        }
    }

    /// The joints on `body` but for the one that is `cut`, whose other body `stays`. If that joint
    /// is in a tree, only the tree's joints are firm, and so loops around it give way.
    fn attachments(&self, body: u32, cut: u32, stays: Option<BodyHandle>) -> Vec<Attachment> {
        let (in_trees, near) = (&self.forest().joints, self.bodies.handle(body));
        let attachment = |&slot: &u32| {
            let joint = self.joints.element(slot).joint().filter(|_| slot != cut)?;
            let is_firm = joint.firmness()? && (in_trees.contains(slot) || !in_trees.contains(cut));
            let far = joint.bodies[usize::from(joint.bodies[0] == Some(near))];
            let to = far.filter(|&it| far != stays && self.gives_way(it, Some(near)));
            Some(Attachment {
                to: to.map(|it| it.slot),
                is_firm: is_firm && self.gives_way(near, far),
            })
        };
        self.joints.on_body(body).iter().filter_map(attachment).collect()
    }

    /// Makes a move. Every other coordinate and speed of the joints that it carries stays as it is.
    pub(super) fn make_move(&mut self, planned: &JointMove) -> Result<()> {
        self.with_current(&planned.bodies, |world| {
            let Some((edits, values)) = world.edits_for(planned) else { return Ok(()) };
            if planned.wanted.values != [None; 7] {
                let element = world.joints.element_mut(planned.joint);
                element.turns = Some(Box::new([3, 4, 5].map(|axis| Some(values[axis]))));
                element.assembly = None;
            }
            world.apply_all(edits.iter())
        })
    }

    /// The edits of bodies that make a move, and the coordinates that the joint then has.
    fn edits_for(&self, planned: &JointMove) -> Option<(Edits, [f64; 7])> {
        let JointMove { wanted, side, .. } = *planned;
        let (joint, bodies) = (self.joint_in(planned.joint), &self.bodies);
        let (frames, now) = (joint.terms.frames?, self.joints.coordinates(planned.joint, bodies)?);
        let values = std::array::from_fn(|axis| wanted.values[axis].unwrap_or(now.values[axis]));
        let speeds = std::array::from_fn(|axis| wanted.speeds[axis].unwrap_or(now.speeds[axis]));

        let (leader, stays) = (joint.bodies[side]?, joint.bodies[1 - side]);
        let mut placed = [0, 1].map(|end| Pose::of(joint.bodies[end], bodies).carry(&frames[end]));
        let pose = (wanted.values != [None; 7]).then(|| {
            let across = joint.pose_for(values);
            placed[side] = placed[1 - side].then(if side == 1 { across } else { across.inverse() });
            placed[side].then(Pose::of(None, bodies).carry(&frames[side]).inverse())
        });
        let sign = if side == 1 { 1.0 } else { -1.0 };
        let [linear, angular] =
            joint.velocity_for(values, speeds).map(|it| placed[0].rotation * it * sign);
        let (base, point) = (RigidVelocity::of(stays, bodies), placed[1].position);
        let velocity = RigidVelocity {
            point,
            linear: base.at(point) + linear,
            angular: base.angular + angular,
        };
        Some((self.carry_along(leader, (pose, velocity), planned.bodies.iter().copied()), values))
    }
}
