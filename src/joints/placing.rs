//! Turns a joint's coordinates and speeds into the motion of its second frame in its first. It is
//! the inverse of the measuring in coordinates.rs.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3};

use super::coordinates::angles;
use super::{Axis, Joint, JointKind, Pose};
use crate::error::{Error, Result, check_range};
use crate::portable::{Functions, Turns};

/// The coordinates and speeds that an edit gives, in the order of [`Axis`].
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct WantedState {
    pub values: [Option<f64>; 7],
    pub speeds: [Option<f64>; 7],
}

impl WantedState {
    /// The key that asks for the first of them, as `joint` would spell it.
    pub fn first_key(&self, joint: &Joint) -> Option<String> {
        let first = |list: [Option<f64>; 7]| list.iter().position(Option::is_some);
        let value = first(self.values).map(|axis| (axis, "coordinate"));
        let (axis, key) = value.or(first(self.speeds).map(|axis| (axis, "speed")))?;
        Some(joint.place_of(Axis::ALL[axis], key))
    }

    /// Refuses what would take a body out of the range of positions or speeds.
    pub fn validate(&self, joint: &Joint) -> Result<()> {
        for axis in Axis::ALL {
            let is_turn = axis.is_angular() && joint.kind != JointKind::Screw;
            let value =
                (self.values[axis as usize], "coordinate", if is_turn { 1e15 } else { 1e9 });
            for (given, key, most) in [value, (self.speeds[axis as usize], "speed", 1e9)] {
                let Some(given) = given else { continue };
                let place = joint.place_of(axis, key);
                if joint.kind == JointKind::Screw && axis == Axis::X {
                    let problem = "a screw's travel follows from its twist; set that instead";
                    return Err(Error::invalid(place, problem));
                }
                check_range(&place, given, -most, most)?;
            }
        }
        Ok(())
    }
}

impl Joint {
    /// Where the scene file has this key of a coordinate.
    fn place_of(&self, axis: Axis, key: &str) -> String {
        if axis == self.kind.main_axis() {
            key.into()
        } else {
            format!("axes.{}.{key}", axis.key())
        }
    }

    /// What this description, as an edit, asks of the joint's bodies. New anchors or axes move no
    /// body: a coordinate beside them is the value that the present pose then has.
    pub(crate) fn wanted_state(&self) -> WantedState {
        let terms = &self.terms;
        let is_anchored = terms.anchors.is_some() || terms.axis.or(terms.second_axis).is_some();
        let mut wanted = WantedState::default();
        for &(axis, freedom) in &terms.freedoms {
            let moves = !freedom.is_measured && !is_anchored;
            wanted.values[axis as usize] = freedom.coordinate.filter(|_| moves);
            wanted.speeds[axis as usize] = freedom.speed.map(f64::from);
        }
        wanted
    }

    /// Refuses a speed in the description of a new joint.
    pub(crate) fn refuse_speeds(&self) -> Result<()> {
        let speeds = WantedState { values: [None; 7], ..self.wanted_state() };
        speeds.first_key(self).map_or(Ok(()), |key| {
            let problem = "a new joint has the speed that its bodies' velocities give it; \
                           set those, or set this by an edit of the joint";
            Err(Error::invalid(key, problem))
        })
    }

    /// `Some(true)` if it fixes some part of its bodies' relative pose, `Some(false)` if it is a
    /// tether such as a rope, and `None` if it does not hold them together at all.
    pub(crate) fn firmness(&self) -> Option<bool> {
        let [low, high] = self.range(Axis::Distance);
        match self.kind.main_axis() {
            Axis::Distance => Some(self.locks() != 0 || low == high),
            _ => (self.locks() != 0).then_some(true),
        }
    }

    /// Coordinates or speeds with the locked ones at 0 and a screw on its thread, as the three
    /// along the axes and the three about them.
    fn permitted(&self, mut values: [f64; 7]) -> [DVec3; 2] {
        let locks = self.locks();
        (0..6).filter(|axis| locks >> axis & 1 == 1).for_each(|axis| values[axis] = 0.0);
        if let Some(pitch) = self.terms.pitch {
            values[Axis::X as usize] = f64::from(pitch) * values[Axis::Twist as usize] / TAU;
        }
        [DVec3::from_slice(&values), DVec3::from_slice(&values[3..])]
    }

    /// The second frame in the first, at these coordinates.
    pub(crate) fn pose_for(&self, values: [f64; 7]) -> Pose {
        let [position, turn] = self.permitted(values);
        let rotation = if self.is_cardan() {
            DQuat::about_y(turn.y) * DQuat::about_z(turn.z)
        } else {
            DQuat::from_rotation_vector(turn.with_x(0.0)) * DQuat::about_x(turn.x)
        };
        Pose { position, rotation }
    }

    /// The velocity of the second anchor and the spin of the second frame, both against the first
    /// frame and in its axes, at these coordinates and speeds.
    pub(crate) fn velocity_for(&self, values: [f64; 7], speeds: [f64; 7]) -> [DVec3; 2] {
        let (turn, [linear, rates]) = (self.permitted(values)[1], self.permitted(speeds));
        if self.is_cardan() {
            return [linear, DVec3::Y * rates.y + DQuat::about_y(turn.y) * DVec3::Z * rates.z];
        }
        // The rate of the swing's rotation vector becomes a spin by the left Jacobian of SO(3).
        let (swing, rate) = (turn.with_x(0.0), rates.with_x(0.0));
        let (angle, across) = (swing.length().max(1e-4), swing.cross(rate));
        let swinging = rate
            + across * ((1.0 - angle.libm_cos()) / angle.powi(2))
            + swing.cross(across) * ((angle - angle.libm_sin()) / angle.powi(3));
        [linear, swinging + DQuat::from_rotation_vector(swing) * DVec3::X * rates.x]
    }

    /// The distance and the angle by which it would be apart if its bodies had these poses. Its
    /// angles are taken in the turns nearest to `near`.
    pub(crate) fn misfit(&self, poses: [Pose; 2], near: DVec3) -> [f64; 2] {
        let frames = self.terms.frames.unwrap_or_default();
        let found = poses[0].carry(&frames[0]).inverse().then(poses[1].carry(&frames[1]));
        let (shift, turn) = (found.position, angles(found.rotation, self.is_cardan(), near));
        let closed = self.pose_for([shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, 0.0]);
        [closed.position.distance(shift), closed.rotation.angle_from(found.rotation)]
    }
}
