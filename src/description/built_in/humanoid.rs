//! The three rows of Vondrak, Sigal and Jenkins's (2010) experiment: a figure that prepares to
//! jump, alone, with a basket, and with an umbrella. They give no numbers, so the clip and the
//! sizes are ours.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3, dvec3};

use super::figure::{
    ARMS, CHEST, Clip, GROUP, HEAD, LEGS, PARTS, PELVIS, Pose, Troupe, centre, held, pivot,
};
use super::kit::{Kit, placed};
use super::place::{grid_place, ground_under};
use crate::description::format::Parts;
use crate::portable::{Functions, Turns};
use crate::{Axis, BodyHandle, Frame, Freedom, Joint, Motor, Part, Settings, Shape};

const PERIOD: f64 = 2.0;
const SAMPLES: u32 = 120;
const RIGHT_HAND: usize = ARMS[1] + 2;

/// Gives a figure something to hold, and returns that with the joint that is to be named, and the
/// names.
type Prop = fn(&mut Kit, &[BodyHandle], &Pose) -> (BodyHandle, u64, [&'static str; 2]);

/// The figure sinks into a crouch as its arms swing back, and rises again. Its feet stay where they
/// are.
fn crouch(phase: f64) -> Pose {
    let depth = 0.5 - 0.5 * (TAU * phase).libm_cos();
    let root = dvec3(0.0, 0.9 - 0.27 * depth, -0.17 * depth);
    let mut pitches = [0.0; PARTS];
    (pitches[PELVIS], pitches[CHEST], pitches[HEAD]) = (0.5 * depth, 0.8 * depth, 0.3 * depth);
    for arm in ARMS {
        let forearm = -1.6 + 1.9 * depth;
        pitches[arm..][..3].copy_from_slice(&[-0.4 + 1.3 * depth, forearm, forearm]);
    }
    for leg in LEGS {
        let (down, bone) = (pivot(leg + 2).with_x(0.0) - root, pivot(leg).distance(pivot(leg + 1)));
        let (lean, fold) =
            ((-down.z).libm_atan2(-down.y), (down.length() / (2.0 * bone)).libm_acos());
        (pitches[leg], pitches[leg + 1]) = (lean - fold, lean + fold);
    }
    Pose { root, turns: pitches.map(DQuat::about_x) }
}

fn figures(count: u64, prop: Option<Prop>) -> Parts<'static> {
    const PITCH: f64 = 2.0;
    let poses = (0..SAMPLES).map(|sample| crouch(f64::from(sample) / f64::from(SAMPLES))).collect();
    let clip = Clip { interval: PERIOD / f64::from(SAMPLES), poses, looping: true };
    let (mut kit, mut troupe) = (stage(count, PITCH, 20.0), Troupe::new(&clip));
    for number in 0..count {
        let [x, z] = grid_place(number, count, PITCH);
        let bodies = troupe.add(&mut kit, dvec3(x, 0.0, z));
        let pose = Pose { root: clip.poses[0].root + dvec3(x, 0.0, z), ..clip.poses[0] };
        let added = prop.map(|prop| prop(&mut kit, &bodies, &pose));
        if let (Some((body, joint, names)), 0) = (added, number) {
            kit.name_body(body, names[0]);
            kit.name_joint(joint, names[1]);
        }
    }
    troupe.play(&mut kit);
    kit.finish()
}

/// A ground that the figures do not touch.
fn stage(count: u64, pitch: f64, margin: f64) -> Kit {
    let ground = ground_under(count, pitch, margin).to_body().expect("a slab is a sound body");
    Kit::on((&ground.mask(!GROUP)).into())
}

#[cfg(feature = "import")]
impl crate::description::format::Scene {
    /// One figure that follows a clip from the file `source`.
    pub(crate) fn of_clip(clip: &Clip, source: &str, warnings: &[String]) -> Self {
        let reach = clip.poses.iter().map(|pose| pose.root.length()).fold(0.0, f64::max);
        let (mut kit, mut troupe) = (stage(1, 0.0, reach.ceil() + 20.0), Troupe::new(clip));
        troupe.add(&mut kit, DVec3::ZERO);
        troupe.play(&mut kit);
        let mut scene = kit.into_scene(source, warnings);
        settings(&mut scene.settings);
        scene
    }
}

pub(super) fn settings(settings: &mut Settings) {
    (settings.substeps, settings.iterations) = (Some(8), 4);
}

pub(super) fn alone(count: u64) -> Parts<'static> {
    figures(count, None)
}

/// It weighs more than the arm can hold out, and hangs on a hinge whose motor stands for friction.
pub(super) fn with_basket(count: u64) -> Parts<'static> {
    figures(
        count,
        Some(|kit, bodies, pose| {
            let handle = pose.carry(RIGHT_HAND, centre(RIGHT_HAND));
            let shape = joined([
                Part::new(Shape::cuboid(0.08, 0.07, 0.14)).at([0.0, -0.24, 0.0]),
                Part::new(Shape::cuboid(0.01, 0.085, 0.01)).at([0.0, -0.085, 0.0]),
            ]);
            let basket = kit.add(held(placed(shape, handle, DQuat::IDENTITY), 20.0));
            let hinge = Joint::hinge(bodies[RIGHT_HAND], basket);
            let hinge = kit.join(handle, hinge.motor(Motor::velocity(0.0).max_force(1.5)));
            (basket, hinge, ["basket", "handle"])
        }),
    )
}

/// A ball joint draws the wrist before the face, and two motors against the world keep the shaft
/// upright.
pub(super) fn with_umbrella(count: u64) -> Parts<'static> {
    const BEFORE_THE_FACE: DVec3 = dvec3(-0.1, 1.5, 0.33);
    figures(
        count,
        Some(|kit, bodies, pose| {
            let handle = pose.carry(RIGHT_HAND, centre(RIGHT_HAND));
            let shape = joined([
                Part::new(Shape::capsule(0.01, 0.35)).at([0.0, 0.3, 0.0]),
                Part::new(Shape::cone(0.5, 0.08)).at([0.0, 0.7, 0.0]),
            ]);
            let umbrella = kit.add(held(placed(shape, handle, DQuat::IDENTITY), 0.6));
            kit.join(handle, Joint::ball(bodies[RIGHT_HAND], umbrella));
            let level = Freedom::free().motor(Motor::position(0.0).max_force(50.0));
            let upright = Joint::general(None, umbrella).axis([0.0, 1.0, 0.0]);
            kit.join(handle, upright.with(Axis::SwingY, level).with(Axis::SwingZ, level));

            let frame = |place, point: DVec3| Frame::at((point - centre(place)).as_vec3());
            let pull = Joint::ball(bodies[CHEST], bodies[RIGHT_HAND])
                .frames(frame(CHEST, BEFORE_THE_FACE), frame(RIGHT_HAND, pivot(RIGHT_HAND)));
            (umbrella, kit.join_as_is(pull.assembly_time(0.12)), ["umbrella", "pull"])
        }),
    )
}

fn joined(parts: [Part; 2]) -> Shape {
    Shape::compound(parts).expect("the parts are sound")
}
