//! Moving several bodies as one, and keeping a tree whole when a pose in it is edited.

use std::collections::BTreeMap;

use glam::DVec3;

use super::{Edit, World};
use crate::articulation::Limb;
use crate::bodies::{Bodies, BodyHandle, checked_rotation};
use crate::error::Error;
use crate::joints::Pose;
use crate::slots::NONE;
use crate::tuning::PLACED_MISFIT;

/// The velocities of a rigid motion.
#[derive(Clone, Copy, Default)]
pub(super) struct RigidVelocity {
    /// Where the velocity is `linear`.
    pub point: DVec3,
    pub linear: DVec3,
    pub angular: DVec3,
}

impl RigidVelocity {
    /// The velocity of a body, or of the world.
    pub fn of(body: Option<BodyHandle>, bodies: &Bodies) -> Self {
        body.map_or_else(Self::default, |body| {
            let state = &bodies.states[body.slot as usize];
            let [linear, angular] =
                [state.dynamics.linear, state.dynamics.angular].map(|it| it.as_dvec3());
            Self { point: state.position, linear, angular }
        })
    }

    pub fn at(&self, point: DVec3) -> DVec3 {
        self.linear + self.angular.cross(point - self.point)
    }
}

/// Where a batch of edits leaves a body, with the index and the key of the first that moves it.
struct Placement {
    pose: Pose,
    index: usize,
    key: &'static str,
}

impl World {
    /// The edits that keep `followers` where they are against `leader`, and moving as they do
    /// against it, when it takes this velocity and perhaps this pose. It may be among them.
    pub(super) fn carry_along(
        &self,
        leader: BodyHandle,
        (pose, velocity): (Option<Pose>, RigidVelocity),
        followers: impl Iterator<Item = u32>,
    ) -> Vec<(BodyHandle, Edit)> {
        let from = Pose::of(Some(leader), &self.bodies);
        let shift = pose.unwrap_or(from).then(from.inverse());
        let (before, mut edits) = (RigidVelocity::of(Some(leader), &self.bodies), Vec::new());
        for body in followers.map(|slot| self.bodies.handle(slot)) {
            if pose.is_some() {
                let moved = shift.then(Pose::of(Some(body), &self.bodies));
                edits.push((body, Edit::Rotation(moved.rotation.as_quat().into())));
                edits.push((body, Edit::Position(moved.position.into())));
            }
            let own = RigidVelocity::of(Some(body), &self.bodies);
            let centre = shift.position + shift.rotation * own.point;
            let linear = velocity.at(centre) + shift.rotation * (own.linear - before.at(own.point));
            let angular = velocity.angular + shift.rotation * (own.angular - before.angular);
            edits.push((body, Edit::Velocity(linear.as_vec3().into())));
            edits.push((body, Edit::AngularVelocity(angular.as_vec3().into())));
        }
        edits
    }

    /// The further edits that keep every tree whole under these valid ones. A step places links by
    /// their joints, so it would undo a pose that opens one. Such a pose is refused, with the index
    /// of its edit.
    pub(super) fn keep_trees_whole(
        &self,
        edits: &[(BodyHandle, Edit)],
    ) -> Result<Vec<(BodyHandle, Edit)>, (usize, Error)> {
        let placed = self.placements(edits);
        let mut by_tree = BTreeMap::<u32, Vec<u32>>::new();
        for &body in placed.keys() {
            self.trees_moved_by(body).for_each(|tree| by_tree.entry(tree).or_default().push(body));
        }
        let mut further = Vec::new();
        for (tree, moved) in by_tree {
            let limbs = self.forest().limbs_of(tree);
            match moved[..] {
                [only] if limbs[0].joint == NONE || !self.bodies.kind(only).is_solved() => {
                    let (leader, pose) = (self.bodies.handle(only), placed[&only].pose);
                    let centre = self.bodies.fixtures[only as usize].center_of_mass.as_dvec3();
                    let velocity = RigidVelocity {
                        point: pose.position + pose.rotation * centre,
                        ..RigidVelocity::of(Some(leader), &self.bodies)
                    };
                    let others = limbs.iter().map(|limb| limb.body).filter(|&body| body != only);
                    further.extend(self.carry_along(leader, (Some(pose), velocity), others));
                }
                _ => limbs.iter().try_for_each(|limb| self.check_closed(limb, &placed))?,
            }
        }
        Ok(further)
    }

    /// The poses that the edits give to bodies with reduced joints, by slot.
    fn placements(&self, edits: &[(BodyHandle, Edit)]) -> BTreeMap<u32, Placement> {
        let mut placed = BTreeMap::new();
        for (index, &(body, edit)) in edits.iter().enumerate() {
            let (key, position, rotation) = match edit {
                Edit::Position(position) => ("position", Some(position.into()), None),
                Edit::Rotation(rotation) => ("rotation", None, checked_rotation(rotation).ok()),
                _ => continue,
            };
            if self.has_reduced_joint(body.slot) {
                let first = || Placement { pose: Pose::of(Some(body), &self.bodies), index, key };
                let pose = &mut placed.entry(body.slot).or_insert_with(first).pose;
                pose.position = position.unwrap_or(pose.position);
                pose.rotation = rotation.map_or(pose.rotation, |it| it.as_dquat().normalize());
            }
        }
        placed
    }

    /// The tree that a body is a link of, or the trees that hang from a static or kinematic body.
    fn trees_moved_by(&self, body: u32) -> impl Iterator<Item = u32> {
        let (forest, own) = (self.forest(), self.forest().tree_of(body));
        let holding = (self.joints.on_body(body).iter())
            .filter(move |&&joint| own.is_none() && forest.joints.contains(joint));
        let roots = holding.flat_map(|&joint| self.joints.element(joint).bodies());
        own.into_iter().chain(roots.filter_map(|root| forest.tree_of(root)))
    }

    /// Refuses poses that would open the joint from which `limb` hangs.
    fn check_closed(
        &self,
        limb: &Limb,
        placed: &BTreeMap<u32, Placement>,
    ) -> Result<(), (usize, Error)> {
        let joint = (limb.joint != NONE).then(|| self.joints.element(limb.joint).joint());
        let Some(joint) = joint.flatten() else { return Ok(()) };
        let ends = joint.bodies.map(|end| placed.get(&end?.slot));
        let Some(culprit) = ends[limb.side].or(ends[1 - limb.side]) else { return Ok(()) };
        let poses = [0, 1].map(|side| {
            ends[side].map_or_else(|| Pose::of(joint.bodies[side], &self.bodies), |it| it.pose)
        });
        let [gap, angle] = joint.misfit(poses, self.joints.trackers[limb.joint as usize].angles);
        // The positions may have been kept in single precision.
        let rounding = 4.0 * f64::from(f32::EPSILON) * poses[limb.side].position.length();
        let width = f64::from(self.bodies.states[limb.body as usize].width);
        if gap <= PLACED_MISFIT * width + rounding && angle <= PLACED_MISFIT {
            return Ok(());
        }
        let problem = format!(
            "it would open a reduced joint by {gap:.4} m and {angle:.4} rad; \
             set the coordinates of the tree's joints instead"
        );
        Err((culprit.index, Error::invalid(culprit.key, problem)))
    }
}
