//! Scenes and measures for the tests of the exact backend.

use glam::{DQuat, DVec3};
use rockfall::scene::{Motion, Reference, Scale, Scene, TimedEvent};
use serde_json::{Value, json};

pub const G: f64 = 9.81;

pub fn scene(keys: Value) -> Scene {
    Scene::from_json(&keys.to_string()).unwrap()
}

pub fn exact(keys: Value) -> Reference {
    Reference::new(&scene(keys)).unwrap()
}

/// A built-in scene, with outputs `dt` apart.
pub fn built_in(name: &str, dt: f64, precision: f64) -> Reference {
    let mut scene = Scene::built_in(name, Scale::Default).unwrap();
    (scene.settings_mut().dt, scene.settings_mut().precision) = (dt, precision);
    Reference::new(&scene).unwrap()
}

/// Takes steps, and gives their events.
pub fn run(reference: &mut Reference, steps: u32) -> Vec<TimedEvent> {
    let step = |_| {
        reference.step().unwrap();
        reference.events().to_vec()
    };
    (0..steps).flat_map(step).collect()
}

pub fn times_of(events: &[TimedEvent], kind: &str) -> Vec<f64> {
    events.iter().filter(|event| event.event == kind).map(|event| event.time).collect()
}

pub fn motion(reference: &Reference, index: u64) -> Motion {
    reference.bodies().find(|body| body.0 == index).unwrap().1
}

/// Where a point of a body is.
pub fn point(motion: &Motion, local: impl Into<DVec3>) -> DVec3 {
    DVec3::from(motion.position) + DQuat::from_array(motion.rotation) * local.into()
}

pub fn with(mut keys: Value, more: Value) -> Value {
    keys.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    keys
}

pub fn ground(more: Value) -> Value {
    with(json!({"type": "static", "shape": {"box": [50, 1, 50]}, "position": [0, -1, 0]}), more)
}

pub fn cube(position: [f64; 3], more: Value) -> Value {
    with(json!({"shape": {"box": [0.5, 0.5, 0.5]}, "position": position, "mass": 1}), more)
}

pub fn ball(position: [f64; 3], more: Value) -> Value {
    with(json!({"shape": {"sphere": 0.5}, "position": position, "mass": 1}), more)
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance:e}");
}
