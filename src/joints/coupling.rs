//! The rows that carry their own Jacobian: gears, custom rows and thrusters.
//!
//! A Jacobian holds for a step, so those of gears and thrusters are made again after each.

use glam::{DVec3, Vec3};

use super::constraint::closed_range;
use super::joint_rows::OPEN;
use super::{CustomRow, Force, Joint, JointKind, JointRow};
use crate::bodies::{Bodies, BodyHandle};
use crate::portable::Quat;

/// One joint row on up to four bodies. The first is the one whose load is reported.
pub(super) struct Coupling {
    /// Each body, with the factors on its velocity and on its angular velocity.
    pub terms: [(Option<BodyHandle>, Vec3, Vec3); 4],
    pub joint_row: JointRow,
}

impl Coupling {
    fn new(joint_row: JointRow) -> Self {
        Self { terms: [(None, Vec3::ZERO, Vec3::ZERO); 4], joint_row }
    }

    /// A body that is there already takes the sum.
    fn add(&mut self, body: Option<BodyHandle>, linear: Vec3, angular: Vec3) {
        let fits = |term: &&mut (Option<_>, _, _)| term.0.is_none() || term.0 == body;
        if let Some(term) = self.terms.iter_mut().find(fits).filter(|_| body.is_some()) {
            *term = (body, term.1 + linear, term.2 + angular);
        }
    }

    pub fn custom(bodies: [Option<BodyHandle>; 2], row: &CustomRow) -> Self {
        let bounds = row.bounds.map_or(OPEN, closed_range);
        let joint_row = JointRow {
            speed: row.target,
            bounds,
            ..JointRow::blank(JointRow::MOTOR | JointRow::EFFORT)
        };
        let mut coupling = Self::new(joint_row);
        for side in [1, 0] {
            let (linear, angular) = row.jacobian[side].split_at(3);
            coupling.add(bodies[side], Vec3::from_slice(linear), Vec3::from_slice(angular));
        }
        coupling
    }

    /// A row whose force is held at 1, with the thrust as its Jacobian.
    pub fn thruster(force: &Force, bodies: &Bodies, dt: f32) -> Self {
        let mut coupling =
            Self::new(JointRow { bounds: [1.0; 2], ..JointRow::blank(JointRow::MOTOR) });
        if let Some(body) = force.bodies[1] {
            let (terms, slot) = (&force.terms, body.slot as usize);
            let dynamics = &bodies.states[slot].dynamics;
            let midway = Quat::from_scaled_axis(dynamics.angular * (0.5 * dt)) * dynamics.rotation;
            let arm = DVec3::from(force.frames()[1].position).as_vec3()
                - bodies.fixtures[slot].center_of_mass;
            let thrust = Vec3::from(terms.force.unwrap_or_default());
            let torque = arm.cross(thrust) + Vec3::from(terms.torque.unwrap_or_default());
            coupling.add(Some(body), midway * thrust, midway * torque);
        }
        coupling
    }

    /// Holds second − ratio × first, which is now `error` from where it should be.
    pub fn gear([first, second]: [&Joint; 2], ratio: f32, error: f32, bodies: &Bodies) -> Self {
        let unit = if second.kind == JointKind::Slider { JointRow::LINEAR } else { 0 };
        let mut coupling = Self::new(JointRow::blank(JointRow::EFFORT | unit).stop([-error; 2]));
        for (joint, factor) in [(second, 1.0), (first, -ratio)] {
            let Some(ends) = joint.carried(bodies) else { continue };
            let axis = ends[0].pose.rotation * DVec3::X;
            for (side, sign) in [(1, factor), (0, -factor)] {
                let (linear, angular) = match joint.kind {
                    JointKind::Slider => {
                        (axis, (ends[1].pose.position - ends[side].centre).cross(axis))
                    }
                    _ => (DVec3::ZERO, axis),
                };
                coupling.add(joint.bodies[side], linear.as_vec3() * sign, angular.as_vec3() * sign);
            }
        }
        coupling
    }
}
