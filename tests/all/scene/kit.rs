//! What the scene tests share.

use rockfall::scene::{Scale, Scene, Simulation};
use rockfall::{Backend, BodyRef, Result};
use serde_json::{Value, json};

pub fn text_of(scene: &Scene) -> String {
    let mut bytes = Vec::new();
    scene.write_json(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

pub fn json_of(scene: &Scene) -> Value {
    serde_json::from_str(&text_of(scene)).unwrap()
}

pub fn start(scene: Value) -> Simulation {
    start_on(Backend::Cpu, scene)
}

pub fn start_on(backend: Backend, scene: Value) -> Simulation {
    let mut scene = Scene::from_json(&scene.to_string()).unwrap();
    scene.settings_mut().backend = backend;
    Simulation::new(scene).unwrap()
}

pub fn built_in(name: &str, size: u64) -> Simulation {
    Simulation::open(name, Scale::Size(size), |settings| settings.set("backend", "cpu")).unwrap()
}

/// Starts a scene without gravity, at ten steps a second.
pub fn afloat(mut scene: Value) -> Simulation {
    scene["gravity"] = json!([0, 0, 0]);
    scene["dt"] = json!(0.1);
    start(scene)
}

/// Opens a file of this name and content, with these settings changed.
pub fn open(name: &str, bytes: &[u8], overrides: &[(&str, &str)]) -> Result<Simulation> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    Simulation::open(path.to_str().unwrap(), Scale::Default, |settings| {
        overrides.iter().try_for_each(|(key, value)| settings.set(key, value))
    })
}

pub fn run(simulation: &mut Simulation, steps: u32) {
    (0..steps).for_each(|_| simulation.step().unwrap());
}

pub fn indices(simulation: &Simulation) -> Vec<u64> {
    simulation.bodies().map(|(index, _)| index).collect()
}

pub fn body(simulation: &Simulation, index: u64) -> BodyRef<'_> {
    simulation.bodies().find(|(found, _)| *found == index).expect("the body is alive").1
}

/// A ball of 2 kg whose moment of inertia is 0.2, with more keys.
pub fn ball(x: f64, more: Value) -> Value {
    let mut ball = json!({"shape": {"sphere": 0.5}, "mass": 2, "position": [x, 0, 0]});
    ball.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    ball
}

#[track_caller]
pub fn assert_near<const N: usize>(found: [f32; N], expected: [f32; N]) {
    let near = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-3);
    assert!(near, "{found:?} is not {expected:?}");
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, parts: &[&str]) {
    let message = result.err().unwrap_or_else(|| panic!("accepted: {parts:?}")).to_string();
    for part in parts {
        assert!(message.contains(part), "{message:?} lacks {part:?}");
    }
    assert!(message.len() < 700 && !message.contains(char::is_control), "{message:?}");
}

/// Each case is the text that replaces `@` in `frame`, the place, and a part of the cure.
#[track_caller]
pub fn assert_cases(frame: &str, cases: &[(&str, &str, &str)]) {
    for (text, place, cure) in cases {
        assert_refused(Scene::from_json(&frame.replace('@', text)), &[place, cure, "line "]);
    }
}
