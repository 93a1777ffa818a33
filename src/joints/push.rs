//! How hard an element's springs and thrusters push just now, so that effort can be chosen before
//! anything has given way to them.

use glam::{DVec3, Vec3};

use super::{Description, ForceKind, JointRow, Joints, Pose};
use crate::bodies::Bodies;
use crate::portable::Functions;

impl Joints {
    /// The force along a joint row, in newtons, or for a free spring the most that it will swing
    /// to. Torques, and motors that hold a speed, are left out.
    pub fn push(&self, slot: u32, bodies: &Bodies) -> f32 {
        let element = self.element(slot);
        let joint_rows = element
            .constraints()
            .iter()
            .flat_map(|&constraint| self.constraints[constraint as usize].joint_rows());
        let mut springs = joint_rows
            .filter(|it| it.flags & JointRow::SPRING != 0 && it.flags & JointRow::LINEAR != 0)
            .peekable();
        // The speed at which a spring is being stretched, times the root of the mass on it.
        let mut momentum = 0.0;
        let offset = match &element.description {
            Description::Force(force) if force.kind == ForceKind::Thruster => {
                let is_on = force.terms.enabled != Some(false);
                return force
                    .terms
                    .force
                    .filter(|_| is_on)
                    .map_or(0.0, |it| Vec3::from(it).length());
            }
            _ if springs.peek().is_none() => None,
            Description::Force(force) if force.kind == ForceKind::Spring => {
                force.terms.local_anchors.map(|anchors| {
                    let [first, second] = [0, 1].map(|end| {
                        let pose = Pose::of(force.bodies[end], bodies);
                        pose.position + pose.rotation * DVec3::from(anchors[end])
                    });
                    let [from, to] = force.bodies.map(|body| {
                        body.map_or((Vec3::ZERO, 0.0), |body| {
                            let dynamics = &bodies.states[body.slot as usize].dynamics;
                            (dynamics.linear, dynamics.inverse_mass)
                        })
                    });
                    let speed = (to.0 - from.0).dot((second - first).normalize_or_zero().as_vec3());
                    momentum = speed / (from.1 + to.1).sqrt().max(1e-15);
                    second - first
                })
            }
            _ => self.coordinates(slot, bodies).map(|now| DVec3::from_slice(&now.values)),
        };
        let Some(offset) = offset.map(|it| it.as_vec3()) else { return 0.0 };
        let of_joint_row = |joint_row: &JointRow| {
            let value = match joint_row.flags & JointRow::RADIAL {
                0 => joint_row.linear.dot(offset),
                _ => (joint_row.linear * offset).length(),
            };
            let stretch = value.min(joint_row.range[1]).max(joint_row.range[0]) - value;
            let force =
                (joint_row.stiffness * stretch).min(joint_row.bounds[1]).max(joint_row.bounds[0]);
            force.libm_hypot(momentum * joint_row.stiffness.sqrt())
        };
        springs.map(of_joint_row).fold(0.0, f32::max)
    }
}
