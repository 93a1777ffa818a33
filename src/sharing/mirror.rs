//! The bodies as flat arrays, which follow the world at the cost of what changes.

use bytemuck::Zeroable;

use super::{BodyInfo, Pose, Velocity};
use crate::bodies::Bodies;
use crate::slots::{self, SlotSet, put};

/// A world's bodies as four slices of one length, indexed by [slot](crate::BodyHandle::slot).
///
/// They have the layout of the GPU buffers, so `bytemuck::cast_slice` makes them ready to upload.
#[derive(Default)]
pub struct Mirror {
    poses: Vec<Pose>,
    previous_poses: Vec<Pose>,
    velocities: Vec<Velocity>,
    bodies: Vec<BodyInfo>,
    /// The bodies that the last step moved. The next must look at them even if they have stopped.
    moving: SlotSet,
    /// Slots whose poses or velocity the device has yet to see.
    pub(super) stale: SlotSet,
    /// Slots in which the device sees a body that has gone, or misses one that has come.
    pub(super) renewed: SlotSet,
    /// Slots whose description the device has yet to see: those, and bodies that have changed.
    pub(super) undescribed: SlotSet,
    /// Whether the application reads these slices, and not only the buffers on its device.
    pub(crate) is_read: bool,
    /// Whether it has missed steps of `gpu-resident`, since nothing read it.
    pub(crate) is_behind: bool,
}

impl Mirror {
    /// The latest poses.
    pub fn poses(&self) -> &[Pose] {
        &self.poses
    }

    /// The poses before the last step. They equal the latest for a body that has since been added
    /// or placed, and for all when the mirror is new.
    pub fn previous_poses(&self) -> &[Pose] {
        &self.previous_poses
    }

    /// The latest velocities.
    pub fn velocities(&self) -> &[Velocity] {
        &self.velocities
    }

    /// What each slot holds.
    pub fn bodies(&self) -> &[BodyInfo] {
        &self.bodies
    }

    pub(crate) fn new(bodies: &Bodies) -> Self {
        let mut mirror = Self::default();
        (0..bodies.states.len() as u32).for_each(|slot| mirror.renewed(slot, bodies));
        mirror.moving.clone_from(&bodies.awake);
        mirror
    }

    /// A body has entered or left the slot.
    pub(crate) fn renewed(&mut self, slot: u32, bodies: &Bodies) {
        let (pose, velocity, info) = if bodies.alive.contains(slot) {
            (Pose::of(slot, bodies), Velocity::of(slot, bodies), BodyInfo::of(slot, bodies))
        } else {
            (Pose::EMPTY, Velocity::zeroed(), BodyInfo::zeroed())
        };
        put(&mut self.poses, slot, pose);
        put(&mut self.previous_poses, slot, pose);
        put(&mut self.velocities, slot, velocity);
        put(&mut self.bodies, slot, info);
        self.moving.remove(slot);
        self.stale.insert(slot);
        self.renewed.insert(slot);
        self.undescribed.insert(slot);
    }

    /// The body stays where it is, with another mass or material.
    pub(crate) fn described(&mut self, slot: u32, bodies: &Bodies) {
        self.bodies[slot as usize] = BodyInfo::of(slot, bodies);
        self.undescribed.insert(slot);
        self.edited(slot, false, bodies);
    }

    /// A body that `jumped` is not to be drawn on the way.
    pub(crate) fn edited(&mut self, slot: u32, jumped: bool, bodies: &Bodies) {
        let index = slot as usize;
        self.velocities[index] = Velocity::of(slot, bodies);
        if jumped {
            self.poses[index] = Pose::of(slot, bodies);
            self.previous_poses[index] = self.poses[index];
        }
        self.stale.insert(slot);
    }

    pub(crate) fn stepped(&mut self, bodies: &Bodies) {
        let moved = || bodies.awake.iter().chain(bodies.driven.iter());
        let stopped = self.moving.iter().filter(|&slot| !bodies.is_moving(slot));
        for slot in moved().chain(stopped) {
            let index = slot as usize;
            self.previous_poses[index] =
                std::mem::replace(&mut self.poses[index], Pose::of(slot, bodies));
            self.velocities[index] = Velocity::of(slot, bodies);
            self.stale.insert(slot);
        }
        self.moving.clear();
        moved().for_each(|slot| self.moving.insert(slot));
    }

    /// Takes in the steps that it has missed. A slot that is not in `previous` gets its latest pose
    /// as its previous one.
    pub(crate) fn catch_up(&mut self, bodies: &Bodies, previous: &[(u32, Pose)]) {
        for slot in bodies.alive.iter() {
            self.edited(slot, true, bodies);
        }
        previous.iter().for_each(|&(slot, pose)| self.previous_poses[slot as usize] = pose);
        self.moving.clone_from(&bodies.alive);
        self.is_behind = false;
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        2 * slots::bytes(&self.poses) + slots::bytes(&self.velocities) + slots::bytes(&self.bodies)
    }
}

impl std::fmt::Debug for Mirror {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Mirror").field("slots", &self.poses.len()).finish_non_exhaustive()
    }
}
