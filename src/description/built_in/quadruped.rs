//! A four-legged robot that trots on PD drives, with no feedback but theirs.

use std::f64::consts::PI;

use glam::{DVec2, DVec3, dvec2, dvec3};

use super::kit::{Kit, rod};
use super::place::{grid_place, ground_under, rounded};
use crate::description::format::Parts;
use crate::description::format::track::Track;
use crate::portable::{Functions, direction};
use crate::{Body, Joint, Motor, Shape};

/// A trunk, and a thigh and a shin for each leg.
pub(super) const PARTS: f64 = 9.0;

/// The length of a thigh and of a shin, between the centres of their round ends.
const BONE: f64 = 0.2;
const RADIUS: f64 = 0.02;
/// From a hip down to the centre of a foot that stands.
const STANCE: f64 = 0.31;
/// In one period a foot goes back by the stride on the ground, and is lifted forwards again.
const PERIOD: f64 = 0.4;
const STRIDE: f64 = 0.12;
const LIFT: f64 = 0.04;
const SAMPLES: u32 = 24;

/// The hips from the trunk's centre, and the share of a period by which each leg leads.
const LEGS: [(DVec3, f64); 4] = [
    (dvec3(0.22, 0.0, 0.14), 0.0),
    (dvec3(0.22, 0.0, -0.14), 0.5),
    (dvec3(-0.22, 0.0, 0.14), 0.5),
    (dvec3(-0.22, 0.0, -0.14), 0.0),
];

/// The hip's and the knee's angle about z, from hanging straight, at a share of the period.
fn angles(phase: f64) -> [f64; 2] {
    let share = (2.0 * phase).fract();
    // A lifted foot leaves the ground and meets it again at the speed that it has there.
    let forwards = share * share * (6.0 - 4.0 * share) - share - 0.5;
    let foot = match phase.fract() < 0.5 {
        true => dvec2(STRIDE * (0.5 - share), -STANCE),
        false => dvec2(STRIDE * forwards, LIFT * (PI * share).libm_sin().powi(2) - STANCE),
    };
    let (lean, fold) = (foot.x.libm_atan2(-foot.y), (foot.length() / (2.0 * BONE)).libm_acos());
    [lean - fold, 2.0 * fold].map(|angle| rounded(angle, 5))
}

/// They face +x. Each trunk is its robot's first body.
pub(super) fn quadrupeds(count: u64) -> Parts<'static> {
    const PITCH: f64 = 2.0;
    let mut kit = Kit::on(ground_under(count, PITCH, 100.0));
    let mut joints = [const { [Vec::new(), Vec::new()] }; LEGS.len()];
    for number in 0..count {
        let [x, z] = grid_place(number, count, PITCH);
        // A millimetre above the ground, so that no rounding starts a foot in it.
        let centre = dvec3(x, STANCE + RADIUS + 0.001, z);
        let trunk =
            kit.add(Body::dynamic(Shape::cuboid(0.26, 0.05, 0.1)).at_precise(centre).mass(8.0));
        for (&(hip, phase), joints) in LEGS.iter().zip(&mut joints) {
            let (mut parent, mut top, mut slant) = (trunk, centre + hip, 0.0);
            for ((angle, mass), joints) in angles(phase).into_iter().zip([0.8, 0.4]).zip(joints) {
                slant += angle;
                let way = direction(slant).rotate(DVec2::NEG_Y).extend(0.0);
                let bone = rod(top - way * RADIUS, top + way * (BONE + RADIUS), RADIUS);
                let bone = kit.add(bone.mass(mass).friction(1.0));
                let drive = Motor::position(angle as f32).gains(150.0, 3.0).max_force(25.0);
                let hinge = Joint::hinge(parent, bone).axis([0.0, 0.0, 1.0]).coordinate(angle);
                joints.push(kit.join(top, hinge.motor(drive)));
                (parent, top) = (bone, top + way * BONE);
            }
        }
    }
    for ((_, phase), joints) in LEGS.into_iter().zip(joints) {
        for (level, joints) in joints.iter().enumerate() {
            let at = |sample| angles(phase + f64::from(sample) / f64::from(SAMPLES))[level];
            let track = Track::of_joints(joints, PERIOD / f64::from(SAMPLES), true);
            kit.play(Track { positions: Some((0..SAMPLES).map(at).collect()), ..track });
        }
    }
    kit.finish()
}
