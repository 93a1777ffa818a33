//! Measuring a humanoid against the tracks that it follows.

use glam::{Quat, Vec3};
use rockfall::JointRef;
use rockfall::scene::Simulation;
use serde_json::Value;

/// The largest of each over a run, in radians, metres and seconds. The speeds are the clip's.
#[derive(Debug, Default)]
pub struct Errors {
    pub joints: f32,
    pub joint_speed: f32,
    pub root: f32,
    pub root_speed: f32,
    pub gap: f32,
}

/// The second frame in the first.
pub fn bend(joint: JointRef) -> Quat {
    let [first, second] = joint.world_frames().unwrap().map(|frame| Quat::from_array(frame.1));
    first.inverse() * second
}

/// The sample of a track that falls on the end of a step, and the one before.
fn samples<const N: usize>(track: &Value, key: &str, time: f64) -> Option<[[f32; N]; 2]> {
    let (list, place) = (track[key].as_array()?, time / track["interval"].as_f64().unwrap());
    let sample = |at: f64| &list[at.round() as usize % list.len()];
    let numbers = |sample: &Value| std::array::from_fn(|at| sample[at].as_f64().unwrap() as f32);
    Some([place, place - 1.0].map(sample).map(numbers))
}

/// Steps a simulation of `file`, whose tracks have a sample at the end of every step.
pub fn follow(simulation: &mut Simulation, file: &Value, steps: u32) -> Errors {
    let mut errors = Errors::default();
    for _ in 0..steps {
        simulation.step().unwrap();
        let world = simulation.world();
        errors.gap = errors.gap.max(world.max_joint_gap());
        for track in file["tracks"].as_array().unwrap() {
            let handle = simulation.joint_handle(&track["joint"].to_string()).unwrap();
            let (joint, interval) =
                (world.joint(handle).unwrap(), track["interval"].as_f64().unwrap());
            let [now, before] =
                samples(track, "rotations", world.time()).unwrap().map(Quat::from_array);
            let angle = |a: Quat, b: Quat| 2.0 * (a.inverse() * b).xyz().length().min(1.0).asin();
            errors.joints = errors.joints.max(angle(bend(joint), now));
            errors.joint_speed = errors.joint_speed.max(angle(before, now) / interval as f32);
            if let Some([now, before]) = samples(track, "points", world.time()) {
                let root = joint.world_frames().unwrap()[1].0.map(|part| part as f32);
                let from_now = |point| Vec3::from(point).distance(now.into());
                errors.root = errors.root.max(from_now(root));
                errors.root_speed = errors.root_speed.max(from_now(before) / interval as f32);
            }
        }
    }
    errors
}
