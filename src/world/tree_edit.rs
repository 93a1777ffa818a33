//! Changing a tree in joint coordinates.

use glam::DVec3;

use super::tree_ref::check_list;
use super::{Edit, World};
use crate::articulation::Model;
use crate::bodies::BodyHandle;
use crate::error::Result;
use crate::joints::{JointKind, Pose};

impl World {
    /// Puts the joints of a [tree](crate::TreeRef) at these positions, with the speeds that they
    /// had. A floating root stays as it is.
    pub fn set_tree_positions(&mut self, link: BodyHandle, positions: &[f64]) -> Result<()> {
        let model = self.tree(link)?.model();
        check_list("positions", positions, model.dof)?;
        let (mut poses, mut edits, mut turns) = (Vec::<Pose>::new(), Vec::new(), Vec::new());
        for part in &model.parts {
            let (body, side) = (self.bodies.handle(part.limb.body), part.limb.side);
            let Some(joint) = part.joint else {
                poses.push(Pose::of(Some(body), &self.bodies));
                continue;
            };
            let base = || Pose::of(joint.bodies[1 - side], &self.bodies);
            let parent = poses.get(part.limb.parent as usize).copied().unwrap_or_else(base);
            let (frames, own) =
                (joint.terms.frames.unwrap_or_default(), &positions[part.speeds.clone()]);
            let across = if side == 1 { joint.pose_at(own) } else { joint.pose_at(own).inverse() };
            let back = Pose::of(None, &self.bodies).carry(&frames[side]).inverse();
            let pose = parent.carry(&frames[1 - side]).then(across).then(back);
            edits.push((body, Edit::Rotation(pose.rotation.as_quat().into())));
            edits.push((body, Edit::Position(pose.position.into())));
            poses.push(pose);
            let mut angles = DVec3::ZERO;
            if !matches!(joint.kind, JointKind::Ball | JointKind::Slider) {
                joint.used_speeds().zip(own).for_each(|(index, &angle)| angles[index] = angle);
            }
            turns.push((part.limb.joint, angles));
        }
        let speeds: Vec<_> = model.speeds().take(model.dof).collect();
        self.edit_as_given(&edits)?;
        let mut outdated = Vec::new();
        for (joint, angles) in turns {
            self.joints.element_mut(joint).turns = Some(Box::new(angles.to_array().map(Some)));
            outdated.extend(self.joints.gears_on(joint).into_iter().chain([joint]));
        }
        self.lower_in_order(&mut outdated);
        self.set_tree_speeds(link, &speeds)
    }

    /// Gives the joints of a [tree](crate::TreeRef) these speeds. A floating root keeps its own.
    pub fn set_tree_speeds(&mut self, link: BodyHandle, speeds: &[f64]) -> Result<()> {
        let mut model = self.tree(link)?.model();
        check_list("speeds", speeds, model.dof)?;
        model.set_speeds(speeds);
        let mut edits = Vec::new();
        for (part, velocity) in model.parts.iter().zip(model.velocities()) {
            let (body, arm) = self.link_and_arm(part.limb.body, &model);
            edits.push((body, Edit::Velocity(velocity.at(arm).as_vec3().into())));
            edits.push((body, Edit::AngularVelocity(velocity.angular.as_vec3().into())));
        }
        self.edit_all(&edits)
    }

    /// Adds a torque, or on a slider a force, to each joint of a [tree](crate::TreeRef), for the
    /// next step only.
    pub fn apply_tree_torques(&mut self, link: BodyHandle, torques: &[f64]) -> Result<()> {
        let model = self.tree(link)?.model();
        check_list("torques", torques, model.dof)?;
        let mut edits = Vec::new();
        for part in model.parts.iter().filter(|part| part.joint.is_some()) {
            let (mut force, mut torque) = (DVec3::ZERO, DVec3::ZERO);
            for speed in part.speeds.clone() {
                let axis = model.axis(speed);
                torque += axis.angular * torques[speed];
                force += if axis.angular == DVec3::ZERO {
                    axis.linear * torques[speed]
                } else {
                    DVec3::ZERO
                };
            }
            let (body, arm) = self.link_and_arm(part.limb.body, &model);
            edits.push((body, Edit::Force(force.as_vec3().into())));
            edits.push((body, Edit::Torque(torque.as_vec3().into())));
            if let Some(parent) = model.parts.get(part.limb.parent as usize) {
                let (parent, behind) = self.link_and_arm(parent.limb.body, &model);
                let torque = torque + (arm - behind).cross(force);
                edits.push((parent, Edit::Force((-force).as_vec3().into())));
                edits.push((parent, Edit::Torque((-torque).as_vec3().into())));
            }
        }
        self.edit_all(&edits)
    }

    /// A link, and where its mass centre is in the model.
    fn link_and_arm(&self, slot: u32, model: &Model) -> (BodyHandle, DVec3) {
        (self.bodies.handle(slot), self.bodies.states[slot as usize].position - model.origin)
    }
}
