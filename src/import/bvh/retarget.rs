//! Turning a skeleton's frames into the humanoid's poses.
//!
//! Each part points as its bone does, and twists with it. Only the frames are looked at, never the
//! file's rest pose, which in many files is no pose that a body can take.

use std::f64::consts::FRAC_PI_2;

use glam::{DMat3, DQuat, DVec3};

use super::anatomy::{Anatomy, Limb};
use super::parse::Motion;
use crate::description::built_in::figure::{
    ARMS, CHEST, Clip, HEAD, LEGS, PARTS, PELVIS, Pose, parent, pivot,
};
use crate::portable::Turns;

/// A first frame is a pose for calibration if a part leaps by this from it, in radians, and none by a
/// quarter of that from the next.
const LEAP: f64 = 0.5;

/// The most metres that the figure may go from where it starts.
const FARTHEST: f64 = 1e5;

/// Each joint's position and rotation.
struct Frame(Vec<(DVec3, DQuat)>);

impl Frame {
    fn between(&self, from: usize, to: usize) -> DVec3 {
        self.0[to].0 - self.0[from].0
    }

    /// The point between a joint of two limbs.
    fn middle(&self, limbs: [Limb; 2], joint: usize) -> DVec3 {
        self.0[limbs[0].joints[joint]].0.midpoint(self.0[limbs[1].joints[joint]].0)
    }

    fn leftwards(&self, [left, right]: [Limb; 2]) -> DVec3 {
        self.between(right.joints[0], left.joints[0])
    }
}

/// The rotation that takes y to `up`, and x as near to `left` as it can.
fn facing(up: DVec3, left: DVec3) -> DQuat {
    let y = up.normalize_or(DVec3::Y);
    let z = left.cross(y).normalize_or(y.any_orthonormal_vector());
    DQuat::from_mat3(&DMat3::from_cols(y.cross(z), y, z)).normalize()
}

/// What a part follows.
#[derive(Clone, Copy)]
struct Guide {
    /// It turns with this joint, from which it differs by `offset`.
    joint: usize,
    offset: DQuat,
    /// Two joints, and the part's own axis that runs from one to the other.
    bone: Option<(usize, usize, DVec3)>,
}

impl Guide {
    fn aligned(&self, turn: DQuat, frame: &Frame) -> DQuat {
        let way = self.bone.and_then(|(from, to, axis)| {
            Some((turn * axis, frame.between(from, to).try_normalize()?))
        });
        way.map_or(turn, |(axis, way)| DQuat::from_rotation_arc(axis.normalize(), way) * turn)
            .normalize()
    }
}

struct Source<'a> {
    motion: &'a Motion,
    anatomy: &'a Anatomy,
    /// From the file's axes to ones with y up.
    upright: DQuat,
    /// The length of a leg, in the file's unit.
    leg: f64,
}

/// The clip, and the metres in one of the file's units. `warnings` gets what was guessed. There is
/// none if the legs are too short for the way that they go.
pub(super) fn clip(
    motion: &Motion,
    anatomy: &Anatomy,
    warnings: &mut Vec<String>,
) -> Option<(Clip, f64)> {
    let mut source = Source { motion, anatomy, upright: DQuat::IDENTITY, leg: 0.0 };
    let first = source.frame(0);
    let bones = anatomy.legs.iter().flat_map(|leg| leg.joints.windows(2));
    source.leg = bones.map(|bone| first.between(bone[0], bone[1]).length() / 2.0).sum();
    if source.has_z_up() {
        source.upright = DQuat::about_x(-FRAC_PI_2);
        warnings.push("its figure stands along z, and was turned to stand along y".into());
    }
    let (guides, unit) = (source.guides(), (pivot(LEGS[0]) - pivot(LEGS[0] + 2)).y / source.leg);
    let mut poses: Vec<_> =
        source.frames().map(|frame| source.pose(&frame, &guides, unit)).collect();

    let leap = |from: &Pose, to: &Pose| {
        from.turns.iter().zip(to.turns).map(|(from, to)| from.angle_from(to)).fold(0.0, f64::max)
    };
    if matches!(&poses[..], [a, b, c, ..] if leap(a, b) > LEAP.max(4.0 * leap(b, c))) {
        poses.remove(0);
        warnings.push("its first frame is a pose apart from the motion, and was left out".into());
    }
    let ankles =
        poses.iter().flat_map(|pose| LEGS.map(|leg| pose.carry(leg + 1, pivot(leg + 2)).y));
    let start = poses[0].root.with_y(ankles.fold(f64::INFINITY, f64::min) - pivot(LEGS[0] + 2).y);
    poses.iter_mut().for_each(|pose| pose.root -= start);
    let is_near = poses.iter().all(|pose| pose.root.length() < FARTHEST);
    is_near.then_some((Clip { interval: motion.frame_time, poses, looping: false }, unit))
}

impl Source<'_> {
    fn frame(&self, number: usize) -> Frame {
        let mut joints = self.motion.pose(number);
        joints.iter_mut().for_each(|it| *it = (self.upright * it.0, self.upright * it.1));
        Frame(joints)
    }

    fn frames(&self) -> impl Iterator<Item = Frame> {
        (0..self.motion.frames).map(|number| self.frame(number))
    }

    /// A figure that lies along z has its shoulders that way too, but not its feet on z = 0.
    fn has_z_up(&self) -> bool {
        let (mut up, mut lowest) = (DVec3::ZERO, f64::INFINITY);
        for frame in self.frames() {
            let ankles = frame.middle(self.anatomy.legs, 2);
            up += frame.middle(self.anatomy.arms, 0) - ankles;
            lowest = lowest.min(ankles.z);
        }
        up.normalize_or_zero().z > 0.8 && lowest.abs() < 0.3 * self.leg
    }

    fn chest(&self, frame: &Frame) -> DQuat {
        let Anatomy { legs, arms, .. } = *self.anatomy;
        facing(frame.middle(arms, 0) - frame.middle(legs, 0), frame.leftwards(arms))
    }

    /// In the first frame, each part is turned from its parent as little as its bone allows. The chest
    /// has no guide, nor has a part that the skeleton lacks.
    fn guides(&self) -> [Option<Guide>; PARTS] {
        let (Anatomy { pelvis, legs, arms, head }, first) = (*self.anatomy, self.frame(0));
        let guide = |joint, bone| Some(Guide { joint, offset: DQuat::IDENTITY, bone });
        let mut guides = [None; PARTS];
        guides[PELVIS] = guide(pelvis, Some((legs[1].joints[0], legs[0].joints[0], DVec3::X)));
        guides[HEAD] = head.and_then(|[neck, head, top]| guide(head, Some((neck, top, DVec3::Y))));
        for (place, limb) in ARMS.into_iter().zip(arms).chain(LEGS.into_iter().zip(legs)) {
            let ends = [Some(limb.joints[1]), Some(limb.joints[2]), limb.tip];
            for (level, (joint, end)) in limb.joints.into_iter().zip(ends).enumerate() {
                guides[place + level] = guide(joint, end.map(|end| (joint, end, DVec3::NEG_Y)));
            }
        }
        let mut turns = [self.chest(&first); PARTS];
        for (place, guide) in guides.iter_mut().enumerate() {
            let Some(guide) = guide else { continue };
            turns[place] = guide.aligned(turns[parent(place).unwrap_or(CHEST)], &first);
            guide.offset = first.0[guide.joint].1.inverse() * turns[place];
        }
        for (place, leg) in LEGS.into_iter().zip(legs) {
            guides[place + 2] = Some(self.foot(leg));
        }
        guides
    }

    /// Toes lie at any slope from an ankle. So a foot is taken to be flat when its ankle is lowest.
    fn foot(&self, Limb { joints: [.., ankle], tip }: Limb) -> Guide {
        let lowest = self.frames().min_by(|a, b| a.0[ankle].0.y.total_cmp(&b.0[ankle].0.y));
        let frame = lowest.expect("a motion has a frame");
        let toes = tip.map(|tip| frame.between(ankle, tip).normalize_or_zero().with_y(0.0));
        let left = toes.filter(|toes| toes.length() > 0.3).map(|toes| DVec3::Y.cross(toes));
        let flat = facing(DVec3::Y, left.unwrap_or(frame.leftwards(self.anatomy.legs)));
        Guide { joint: ankle, offset: frame.0[ankle].1.inverse() * flat, bone: None }
    }

    fn pose(&self, frame: &Frame, guides: &[Option<Guide>; PARTS], unit: f64) -> Pose {
        let chest = self.chest(frame);
        let turn = |guide: Guide| guide.aligned(frame.0[guide.joint].1 * guide.offset, frame);
        let turns = guides.map(|guide| guide.map_or(chest, turn));
        Pose { root: frame.middle(self.anatomy.legs, 0) * unit, turns }
    }
}
