//! Reading joints and force elements.

use super::World;
use crate::bodies::BodyHandle;
use crate::error::Result;
use crate::joints::{Axis, Coordinates, ForceHandle, Joint, JointHandle, JointKind};
use crate::portable::Quat;

/// A view of one joint in a world. A gear or a custom row has no coordinates, and gives 0.
#[derive(Clone, Copy)]
pub struct JointRef<'a> {
    world: &'a World,
    slot: u32,
    joint: &'a Joint,
}

/// What a joint or a force element did to its second body: means over the last step in which it
/// was awake. The first body felt the opposite.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reaction {
    /// In newtons and world axes.
    pub force: [f32; 3],
    /// About the second body's anchor; for a gear, custom row or thruster, about its mass centre.
    pub torque: [f32; 3],
    /// The force or torque of the motor on the main coordinate, or the force of a gear's or a
    /// custom joint's row.
    pub effort: f32,
    /// The effort times the step's length.
    pub impulse: f32,
}

impl<'a> JointRef<'a> {
    pub(super) fn new(world: &'a World, slot: u32, joint: &'a Joint) -> Self {
        Self { world, slot, joint }
    }

    fn measure(&self) -> Option<Coordinates> {
        self.world.joints.coordinates(self.slot, &self.world.bodies)
    }

    /// The handle that names it.
    pub fn handle(&self) -> JointHandle {
        self.world.joints.joint_handle(self.slot)
    }

    /// What it leaves free.
    pub fn kind(&self) -> JointKind {
        self.joint.kind
    }

    /// Whether it is part of a tree. A reduced joint that closes a loop is not.
    pub fn is_in_tree(&self) -> bool {
        self.world.forest().joints.contains(self.slot)
    }

    /// What it joins, where `None` is the world. A gear joins joints, and has neither.
    pub fn bodies(&self) -> [Option<BodyHandle>; 2] {
        self.joint.bodies
    }

    /// Where it holds each body, in that body's own axes. A gear or a custom row has no anchors.
    pub fn local_anchors(&self) -> Option<[[f64; 3]; 2]> {
        Some(self.joint.terms.frames?.map(|frame| frame.position))
    }

    /// Where its two frames are in world space, and how they are turned. A gear or a custom row
    /// has none.
    pub fn world_frames(&self) -> Option<[([f64; 3], [f32; 4]); 2]> {
        let frames = self.joint.terms.frames?;
        Some([0, 1].map(|side| {
            let (position, turn) = self.world.carry(self.joint.bodies[side], frames[side].position);
            let rotation = Quat::from(turn.as_quat()) * Quat::from_array(frames[side].rotation);
            (position.into(), rotation.normalize().into())
        }))
    }

    /// The limits of a coordinate that is free to move between two.
    pub fn limits_on(&self, axis: Axis) -> Option<[f32; 2]> {
        let [low, high] = self.joint.freedom(axis).limits?;
        Some([low?, high?])
    }

    /// The half angle of the cone that its axis is kept in.
    pub fn cone(&self) -> Option<f32> {
        self.joint.terms.cone
    }

    /// The graph colour of its first rows, or `None` if Jacobi or a tree solves them.
    pub fn graph_colour(&self) -> Option<u32> {
        let joints = &self.world.joints;
        let constraint = *joints.element(self.slot).constraints().first()?;
        crate::collision::Link::graph_colour(joints.links[constraint as usize].colour)
    }

    /// Its main coordinate. An angle counts whole turns.
    pub fn coordinate(&self) -> f64 {
        self.coordinate_on(self.joint.kind.main_axis())
    }

    /// The rate at which its main coordinate changes.
    pub fn speed(&self) -> f32 {
        self.speed_on(self.joint.kind.main_axis())
    }

    /// Any of its coordinates.
    pub fn coordinate_on(&self, axis: Axis) -> f64 {
        self.measure().map_or(0.0, |measured| measured.values[axis as usize])
    }

    /// The rate at which any of its coordinates changes.
    pub fn speed_on(&self, axis: Axis) -> f32 {
        self.measure().map_or(0.0, |measured| measured.speeds[axis as usize] as f32)
    }

    /// How far its anchors are from where it would have them, in metres.
    pub fn gap(&self) -> f32 {
        self.measure().map_or(0.0, |measured| measured.gap(self.joint))
    }

    /// A description of it as it is now, by frames, with the turn that each angle is in.
    pub fn to_joint(&self) -> Joint {
        self.world.joints.describe(self.slot, self.joint, &self.world.bodies)
    }
}

impl std::fmt::Debug for JointRef<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("JointRef").field(&self.handle()).field(self.joint).finish()
    }
}

impl World {
    /// A joint's forces. On `gpu`, the first call after a step waits for a copy of all joints.
    pub fn joint_reaction(&mut self, handle: JointHandle) -> Result<Reaction> {
        self.joints.joint(handle)?;
        self.reaction(handle.slot)
    }

    /// The force and torque that a force element applied in the last step.
    pub fn force_reaction(&mut self, handle: ForceHandle) -> Result<Reaction> {
        self.force(handle)?;
        self.reaction(handle.slot)
    }

    fn reaction(&mut self, slot: u32) -> Result<Reaction> {
        self.fetch_constraints()?;
        let [force, torque] = self.joints.load(slot).map(Into::into);
        let effort = self.joints.effort(slot);
        Ok(Reaction { force, torque, effort, impulse: effort * self.settings.dt as f32 })
    }

    /// The largest [gap](JointRef::gap) of any joint, measured afresh from the poses.
    pub fn max_joint_gap(&self) -> f32 {
        self.joints().fold(0.0, |largest, joint| joint.gap().max(largest))
    }
}
