//! A joint's place on a body, and how anchors and axes in world space come to one.

use glam::{DMat3, DQuat, DVec3, Vec3};
use serde::{Deserialize, Serialize};

use super::{Axis, Force, ForceKind, Joint, JointKind};
use crate::bodies::{Bodies, BodyHandle};
use crate::portable::{Quat, Turns};

/// A point and three axes, relative to a body's origin and axes, or to the world's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = r#"a frame such as {"position": [0, 1, 0]}"#)]
#[must_use]
pub struct Frame {
    pub(crate) position: [f64; 3],
    pub(crate) rotation: [f32; 4],
}

impl Default for Frame {
    fn default() -> Self {
        Self { position: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0] }
    }
}

impl Frame {
    /// An unturned frame at this point.
    pub fn at(position: impl Into<[f32; 3]>) -> Self {
        Self::at_precise(position.into().map(f64::from))
    }

    /// A frame at a position that is given in double precision.
    pub fn at_precise(position: [f64; 3]) -> Self {
        Self { position, ..Self::default() }
    }

    /// Turns it by a quaternion `[x, y, z, w]` of any length but 0.
    pub fn rotation(self, rotation: impl Into<[f32; 4]>) -> Self {
        Self { rotation: rotation.into(), ..self }
    }
}

/// A position and a rotation in world space.
#[derive(Clone, Copy)]
pub(crate) struct Pose {
    pub position: DVec3,
    pub rotation: DQuat,
}

impl Pose {
    /// The pose of a body's origin, or of the world.
    pub fn of(body: Option<BodyHandle>, bodies: &Bodies) -> Self {
        let Some(slot) = body.map(|body| body.slot as usize) else {
            return Self { position: DVec3::ZERO, rotation: DQuat::IDENTITY };
        };
        let state = &bodies.states[slot];
        let rotation = state.dynamics.rotation.as_dquat().normalize();
        Self { position: bodies.fixtures[slot].origin(state), rotation }
    }

    /// Where a frame that it carries is.
    pub fn carry(&self, frame: &Frame) -> Self {
        self.then(Self { position: frame.position.into(), rotation: unit(frame.rotation) })
    }

    /// Where a pose that is given in its axes is.
    pub fn then(&self, local: Self) -> Self {
        Self {
            position: self.position + self.rotation * local.position,
            rotation: self.rotation * local.rotation,
        }
    }

    pub fn inverse(&self) -> Self {
        let rotation = self.rotation.inverse();
        Self { position: rotation * -self.position, rotation }
    }

    fn frame_for(&self, position: DVec3, rotation: DQuat) -> Frame {
        let back = self.rotation.inverse();
        Frame {
            position: (back * (position - self.position)).into(),
            rotation: (back * rotation).as_quat().into(),
        }
    }
}

pub(super) fn unit(rotation: [f32; 4]) -> DQuat {
    Quat::from_array(rotation).as_dquat().normalize()
}

fn direction(axis: [f32; 3]) -> DVec3 {
    Vec3::from(axis).as_dvec3().normalize()
}

/// Where the bodies' origins are. The world has none, and borrows the other body's.
fn origins(ends: [Option<BodyHandle>; 2], poses: &[Pose; 2]) -> [DVec3; 2] {
    [0, 1].map(|side| poses[if ends[side].is_some() { side } else { 1 - side }].position)
}

fn span(frames: &[Frame; 2], poses: &[Pose; 2]) -> f32 {
    poses[0].carry(&frames[0]).position.distance(poses[1].carry(&frames[1]).position) as f32
}

impl Joint {
    /// Turns a checked joint's anchors and axes into frames, and fills in its length.
    pub(super) fn fix_frames(&mut self, bodies: &Bodies) {
        let poses = self.bodies.map(|body| Pose::of(body, bodies));
        let has_length = self.kind.main_axis() == Axis::Distance;
        let terms = &mut self.terms;
        let (anchors, axis, across) =
            (terms.anchors.take(), terms.axis.take(), terms.second_axis.take());
        let old = terms.frames.map(|frames| [0, 1].map(|side| poses[side].carry(&frames[side])));
        if old.is_none() || anchors.is_some() || axis.is_some() || across.is_some() {
            let [first, second] = match (anchors, old) {
                (Some(anchors), _) => anchors.map(DVec3::from),
                (None, Some(old)) if has_length => old.map(|pose| pose.position),
                (None, Some(old)) => [old[1].position; 2],
                (None, None) if has_length => origins(self.bodies, &poses),
                (None, None) => [origins(self.bodies, &poses)[1]; 2],
            };
            let Pose { position: shift, rotation: turn } =
                self.pose_for(Axis::ALL.map(|axis| self.start(axis)));
            let axes = match (old, axis.or(across)) {
                (Some(old), None) => old[1].rotation,
                _ => self.axes(axis, across),
            };
            let before = axes * turn.inverse();
            self.terms.frames = Some([
                poses[0].frame_for(first - before * shift, before),
                poses[1].frame_for(second, axes),
            ]);
        }
        if let (true, None, Some(frames)) = (has_length, self.terms.length, &self.terms.frames) {
            self.terms.length = Some(span(frames, &poses));
        }
    }

    fn start(&self, axis: Axis) -> f64 {
        self.freedom(axis).coordinate.unwrap_or(0.0)
    }

    /// The second frame's axes in world space.
    fn axes(&self, axis: Option<[f32; 3]>, across: Option<[f32; 3]>) -> DQuat {
        let axis = axis.map_or(DVec3::X, direction);
        let nearest = DQuat::from_rotation_arc(DVec3::X, axis) * DVec3::Y;
        let across = across.map_or(nearest, direction).reject_from(axis).normalize();
        let third = axis.cross(across);
        if self.kind != JointKind::Universal {
            return DQuat::from_mat3(&DMat3::from_cols(axis, across, third));
        }
        let cross = DQuat::from_mat3(&DMat3::from_cols(third, axis, across));
        cross * DQuat::about_z(self.start(Axis::SwingZ))
    }
}

impl Force {
    /// Makes a checked element's anchors local, and fills in its rest length.
    pub(super) fn fix_frames(&mut self, bodies: &Bodies) {
        let poses = self.bodies.map(|body| Pose::of(body, bodies));
        let anchors = self.terms.anchors.take().map(|anchors| anchors.map(DVec3::from));
        if anchors.is_some() || self.terms.local_anchors.is_none() {
            let anchors = anchors.unwrap_or_else(|| origins(self.bodies, &poses));
            let local = |side: usize| poses[side].frame_for(anchors[side], DQuat::IDENTITY);
            self.terms.local_anchors = Some([0, 1].map(|side| local(side).position));
        }
        if self.kind == ForceKind::Spring && self.terms.rest_length.is_none() {
            self.terms.rest_length = Some(span(&self.frames(), &poses));
        }
    }

    /// A support's first frame lies on its ground, with x up.
    pub(super) fn frames(&self) -> [Frame; 2] {
        let [first, second] = self.terms.local_anchors.unwrap_or_default().map(Frame::at_precise);
        if self.kind != ForceKind::Support {
            return [first, second];
        }
        let up = self.terms.normal.map_or(DVec3::Y, direction);
        let position = (up * self.terms.height.unwrap_or(0.0)).into();
        let rotation = DQuat::from_rotation_arc(DVec3::X, up).as_quat().into();
        [Frame { position, rotation }, second]
    }
}
