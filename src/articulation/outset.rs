//! The substeps that a new reduced joint needs before its tree has measured any error.

use glam::Vec3;

use crate::bodies::Bodies;
use crate::joints::{JointRow, Joints};
use crate::settings::Settings;
use crate::tuning::{EASY_TURN, TOLERANCE, UNQUESTIONED_SUBSTEPS};

/// The substeps per step that the reduced joint in `slot` asks for at first. A small tree falls
/// through its whole length in one step, and a stiff spring rings several times.
pub(crate) fn first_rate(slot: u32, bodies: &Bodies, joints: &Joints, settings: &Settings) -> f32 {
    let (element, tracker) = (joints.element(slot), &joints.trackers[slot as usize]);
    let has_mass = |body: u32| {
        bodies.alive.contains(body) && bodies.kind(body).is_solved() && !bodies.is_massless(body)
    };
    let sides = || (0..2).filter(|&side| has_mass(tracker.bodies[side]));
    let state = |side: usize| &bodies.states[tracker.bodies[side] as usize];
    let (dt, gravity) = (settings.dt as f32, Vec3::from(settings.gravity).length());

    let is_root = element.bodies().filter(|&body| bodies.kind(body).is_solved()).count() == 1;
    let falling = sides().find(|_| is_root).map_or(0.0, |side| {
        let length = tracker.arms[side].length() + state(side).radius;
        (gravity * dt).min(2.0 * (gravity * length).sqrt()) * dt / (2.0 * TOLERANCE * length)
    });

    let response = |joint_row: &JointRow, side: usize| {
        let (dynamics, axis) = (&state(side).dynamics, tracker.rotations[side] * joint_row.angular);
        if joint_row.flags & JointRow::LINEAR != 0 {
            return dynamics.inverse_mass;
        }
        let swung = tracker.arms[side].cross(axis).length_squared() / dynamics.inverse_mass;
        (axis.dot(dynamics.inverse_inertia() * axis).recip() + swung).recip()
    };
    let joint_rows = || {
        element
            .constraints()
            .iter()
            .flat_map(|&constraint| joints.constraints[constraint as usize].joint_rows())
    };
    let springs = || joint_rows().filter(|joint_row| joint_row.flags & JointRow::SPRING != 0);
    let damping: f32 = springs().map(|joint_row| joint_row.damping).sum();
    let ringing = springs().map(|joint_row| {
        let response: f32 = sides().map(|side| response(joint_row, side)).sum();
        let rings = damping * damping * response < joint_row.stiffness;
        if rings { (joint_row.stiffness * response).sqrt() * dt / EASY_TURN } else { 0.0 }
    });
    ringing.fold(0.0, f32::max).min(UNQUESTIONED_SUBSTEPS as f32).max(falling)
}
