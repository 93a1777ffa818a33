//! A humanoid whose motors follow a clip, after Vondrak, Sigal and Jenkins (2010). Every joint is a
//! ball with an angular motor, and a motor on all six coordinates carries the pelvis, so it needs
//! no balance.

use glam::{DQuat, DVec3, dvec3};

use super::kit::{Kit, placed};
use super::place::rounded;
use crate::description::format::numbers::narrow;
use crate::description::format::track::Track;
use crate::{AngularMotor, Body, BodyHandle, Frame, Joint, Motor, Shape};

/// The collision group of the figure and what it holds. It touches neither its own nor the ground,
/// which no clip keeps to exactly, and which its motors would fight.
pub(super) const GROUP: u32 = 2;
/// The most force that carries the pelvis, in newtons along each axis.
const CARRYING_FORCE: f32 = 20_000.0;

/// The places of the parts in a figure. Each limb has three in a row, and the left comes first.
pub(crate) const PELVIS: usize = 0;
pub(crate) const CHEST: usize = 1;
pub(crate) const HEAD: usize = 2;
pub(crate) const ARMS: [usize; 2] = [3, 6];
pub(crate) const LEGS: [usize; 2] = [9, 12];
pub(crate) const PARTS: usize = 15;

/// A part at rest, when the figure stands on the origin and faces +z, with its arms hanging.
struct Part {
    /// Its own, and its joint's.
    names: [&'static str; 2],
    /// Where it is joined to its parent. A limb's is given for the left side.
    pivot: [f64; 3],
    centre: [f64; 3],
    shape: fn() -> Shape,
    mass: f32,
    /// The most that its motor gives, in N·m. The legs' are nearly unbounded, to keep up with the
    /// pelvis.
    torque: f32,
}

const KINDS: [Part; 9] = [
    Part {
        names: ["pelvis", "root"],
        pivot: [0.0, 0.92, 0.0],
        centre: [0.0, 0.98, 0.0],
        shape: || Shape::cuboid(0.15, 0.09, 0.09),
        mass: 11.0,
        torque: 5000.0,
    },
    Part {
        names: ["chest", "waist"],
        pivot: [0.0, 1.08, 0.0],
        centre: [0.0, 1.29, 0.0],
        shape: || Shape::cuboid(0.16, 0.2, 0.1),
        mass: 22.0,
        torque: 400.0,
    },
    Part {
        names: ["head", "neck"],
        pivot: [0.0, 1.5, 0.0],
        centre: [0.0, 1.63, 0.0],
        shape: || Shape::capsule(0.1, 0.02),
        mass: 5.0,
        torque: 40.0,
    },
    Part {
        names: ["upper_arm", "shoulder"],
        pivot: [0.21, 1.44, 0.0],
        centre: [0.21, 1.295, 0.0],
        shape: || Shape::capsule(0.045, 0.12),
        mass: 2.0,
        torque: 50.0,
    },
    Part {
        names: ["forearm", "elbow"],
        pivot: [0.21, 1.15, 0.0],
        centre: [0.21, 1.025, 0.0],
        shape: || Shape::capsule(0.038, 0.1),
        mass: 1.2,
        torque: 25.0,
    },
    Part {
        names: ["hand", "wrist"],
        pivot: [0.21, 0.9, 0.0],
        centre: [0.21, 0.82, 0.0],
        shape: || Shape::cuboid(0.02, 0.075, 0.04),
        mass: 0.5,
        torque: 10.0,
    },
    Part {
        names: ["thigh", "hip"],
        pivot: [0.09, 0.92, 0.0],
        centre: [0.09, 0.71, 0.0],
        shape: || Shape::capsule(0.07, 0.17),
        mass: 8.0,
        torque: 3000.0,
    },
    Part {
        names: ["shin", "knee"],
        pivot: [0.09, 0.5, 0.0],
        centre: [0.09, 0.29, 0.0],
        shape: || Shape::capsule(0.052, 0.17),
        mass: 3.3,
        torque: 3000.0,
    },
    Part {
        names: ["foot", "ankle"],
        pivot: [0.09, 0.08, 0.0],
        centre: [0.09, 0.035, 0.05],
        shape: || Shape::cuboid(0.045, 0.035, 0.12),
        mass: 1.0,
        torque: 1000.0,
    },
];

/// What is at a place in the figure, the start of its names, and the factor that mirrors it.
fn part(place: usize) -> (&'static Part, &'static str, DVec3) {
    let Some(in_limbs) = place.checked_sub(ARMS[0]) else { return (&KINDS[place], "", DVec3::ONE) };
    let kind = &KINDS[ARMS[0] + in_limbs / 6 * 3 + in_limbs % 3];
    match in_limbs / 3 % 2 {
        0 => (kind, "left_", DVec3::ONE),
        _ => (kind, "right_", dvec3(-1.0, 1.0, 1.0)),
    }
}

/// It has an earlier place.
pub(crate) fn parent(place: usize) -> Option<usize> {
    match place {
        _ if ARMS.contains(&place) => Some(CHEST),
        _ if LEGS.contains(&place) => Some(PELVIS),
        _ => place.checked_sub(1),
    }
}

/// Where a part is joined to its parent, at rest.
pub(crate) fn pivot(place: usize) -> DVec3 {
    let (part, _, mirror) = part(place);
    mirror * DVec3::from(part.pivot)
}

/// Where a part's origin is, at rest.
pub(super) fn centre(place: usize) -> DVec3 {
    let (part, _, mirror) = part(place);
    mirror * DVec3::from(part.centre)
}

/// The point between the hips, and how each part is turned from rest, in world axes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pose {
    pub root: DVec3,
    pub turns: [DQuat; PARTS],
}

impl Pose {
    /// Where the point of a part that is at `resting` has gone.
    pub(crate) fn carry(&self, place: usize, resting: DVec3) -> DVec3 {
        let joint = parent(place).map_or(self.root, |parent| self.carry(parent, pivot(place)));
        joint + self.turns[place] * (resting - pivot(place))
    }

    /// A part's turn against its parent's.
    fn bend(&self, place: usize) -> [f64; 4] {
        let above = parent(place).map_or(DQuat::IDENTITY, |parent| self.turns[parent]);
        (above.inverse() * self.turns[place]).to_array().map(|part| rounded(part, 7))
    }

    fn point(&self) -> [f64; 3] {
        self.root.to_array().map(|part| rounded(part, 6))
    }
}

/// One pose or more, at equal intervals.
#[derive(Clone, Debug)]
pub(crate) struct Clip {
    pub interval: f64,
    pub poses: Vec<Pose>,
    pub looping: bool,
}

/// The figures of a scene that follow one clip.
pub(super) struct Troupe<'a> {
    clip: &'a Clip,
    /// For each place, the joint of each figure.
    joints: [Vec<u64>; PARTS],
}

impl<'a> Troupe<'a> {
    pub(super) fn new(clip: &'a Clip) -> Self {
        Self { clip, joints: Default::default() }
    }

    /// Adds a figure in the clip's first pose, moved by `offset`. Only the first has names.
    pub(super) fn add(&mut self, kit: &mut Kit, offset: DVec3) -> Vec<BodyHandle> {
        let (pose, mut bodies) = (&self.clip.poses[0], Vec::new());
        let frame = |on: usize, place| {
            Frame::at_precise((pivot(place) - centre(on)).to_array().map(|part| rounded(part, 6)))
        };
        for place in 0..PARTS {
            let (part, side, _) = part(place);
            let position = offset + pose.carry(place, centre(place));
            let body =
                kit.add(held(placed((part.shape)(), position, pose.turns[place]), part.mass));
            let joint = match parent(place) {
                Some(above) => Joint::ball(bodies[above], body)
                    .frames(frame(above, place), frame(place, place)),
                None => Joint::general(None, body)
                    .frames(Frame::at_precise(offset.into()), frame(place, place))
                    .linear_motor(
                        pose.point().map(|at| Motor::position(at as f32).max_force(CARRYING_FORCE)),
                    ),
            };
            let motor = AngularMotor::rotation(narrow(pose.bend(place))).max_force(part.torque);
            let joint = kit.join_as_is(joint.angular_motor(motor));
            if self.joints[place].is_empty() {
                let [own, joints] = part.names.map(|name| format!("{side}{name}"));
                kit.name_body(body, &own);
                kit.name_joint(joint, &joints);
            }
            self.joints[place].push(joint);
            bodies.push(body);
        }
        bodies
    }

    /// Adds the tracks.
    pub(super) fn play(self, kit: &mut Kit) {
        let Clip { interval, poses, looping } = self.clip;
        for (place, joints) in self.joints.iter().enumerate() {
            kit.play(Track {
                points: (place == PELVIS).then(|| poses.iter().map(Pose::point).collect()),
                rotations: Some(poses.iter().map(|pose| pose.bend(place)).collect()),
                ..Track::of_joints(joints, *interval, *looping)
            });
        }
    }
}

/// A part of a figure, or something that it holds.
pub(super) fn held(body: Body, mass: f32) -> Body {
    body.mass(mass).group(GROUP).mask(!GROUP)
}
