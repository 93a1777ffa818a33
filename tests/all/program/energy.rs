//! `quality.worst.energy_gain`, and the warning about an island that gains much.

use serde_json::{Value, json};

use crate::program::folder::{Folder, number};

const BACKENDS: [&str; 3] = ["cpu", "gpu", "gpu-resident"];

fn floor() -> Value {
    json!({"type": "static", "shape": {"box": [50, 1, 50]}, "position": [0, -1, 0]})
}

fn cube(name: &str, position: [f64; 3], more: Value) -> Value {
    let mut body =
        json!({"name": name, "shape": {"box": [0.5, 0.5, 0.5]}, "position": position, "mass": 1});
    body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    body
}

fn run(scene: &Value, flags: &str, exit: i32) -> Value {
    let folder = Folder::new();
    folder.write("scene.json", scene.to_string());
    folder.ending(&format!("run scene.json {flags}"), exit)
}

/// Without the sweep that takes their push back, very stiff rods shake a bottom-heavy chain apart.
#[test]
fn an_unstable_island_is_measured_and_named() {
    let place = |level: u8| [0.05 * f64::from(level % 2), 20.0 - f64::from(level), 0.0];
    let name = |level: u8| format!("brick{level}");
    let brick = |level: u8| {
        let more = json!({"mass": 4u32.pow(u32::from(level) - 1), "shape": {"sphere": 0.3}});
        cube(&name(level), place(level), more)
    };
    let rod = |level: u8| {
        let ends = json!([(level > 1).then(|| name(level - 1)), name(level)]);
        json!({"type": "distance", "bodies": ends, "anchors": [place(level - 1), place(level)]})
    };
    let mut bodies = vec![cube("fan", [9.0, 5.0, 0.0], json!({"mask": 0}))];
    bodies.extend((1..=5).map(brick));
    let motor = json!({"velocity": 50, "max_force": 5});
    let mut joints = vec![json!({"type": "hinge", "bodies": [null, "fan"], "motor": motor})];
    joints.extend((1..=5).map(rod));
    let scene = json!({"bodies": bodies, "joints": joints});
    let unstable = "--substeps 4 --set stiffness=100 --set unbiased_sweep=false";
    for backend in BACKENDS {
        let flags =
            format!("--backend {backend} --steps 64 --expect quality.worst.energy_gain<100");
        assert_eq!(run(&scene, &flags, 0)["warnings"], json!([]));
        let report = run(&scene, &format!("{flags} {unstable}"), 1);
        let (warning, quality) = (report["warnings"][0].to_string(), &report["quality"]);
        assert!(warning.contains("brick") && warning.contains("5 bodies"), "{report}");
        assert!(warning.contains("default for substeps, unbiased_sweep, stiffness"), "{warning}");
        // The fan's motor adds less than 100 J.
        let rise = number(&quality["energy_end"]) - number(&quality["energy_start"]);
        assert!(number(&quality["worst"]["energy_gain"]) > 0.8 * rise - 100.0, "{quality}");
    }
}

/// Each way to give the cube `a` energy, and whether `exact` can run it.
fn honest_scenes() -> Vec<(Value, bool)> {
    let resting = || cube("a", [0.0, 0.5, 0.0], json!({}));
    let aloft = || cube("a", [0.0, 3.0, 0.0], json!({}));
    let hinge = |more: Value| {
        let mut joint = json!({"type": "hinge", "bodies": [null, "a"], "anchor": [0, 3, 0]});
        joint.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        json!({"bodies": [aloft()], "joints": [joint]})
    };
    let with = |key: &str, entry: Value| json!({"bodies": [floor(), resting()], key: [entry]});
    let ram = json!({
        "type": "kinematic", "shape": {"sphere": 0.5}, "position": [-1.5, 0.5, 0], "velocity": [4, 0, 0],
    });
    let spring = json!({"type": "spring", "bodies": [null, "a"], "anchors": [[0, 9, 0], [0, 0.5, 0]], "stiffness": 30, "rest_length": 2});
    let apart = json!({"type": "ball", "bodies": [null, "a"], "anchors": [[0, 6, 0], [0, 3, 0]]});
    let drop = json!({"shape": {"sphere": 0.2}, "position": [0.2, 4, 0], "velocity": [0, -9, 0], "lifetime": 0.4});
    vec![
        (hinge(json!({"motor": {"velocity": 40, "max_force": 5}})), true),
        (hinge(json!({"motor": {"position": 30, "max_force": 5}})), false),
        (hinge(json!({"spring": {"stiffness": 5, "rest": 3}})), true),
        (hinge(json!({"limits": [2, 3]})), false),
        (with("forces", spring), true),
        (with("forces", json!({"type": "thruster", "body": "a", "force": [0, 40, 0]})), true),
        (
            with("forces", json!({"type": "support", "body": "a", "stiffness": 30, "height": 4})),
            true,
        ),
        (with("timeline", json!({"time": 0.275, "edit": "a", "velocity": [0, 9, 0]})), true),
        (with("timeline", json!({"time": 0.15, "edit": "a", "force": [0, 900, 0]})), false),
        (with("timeline", json!({"time": 0.3, "edit": "a", "position": [0, 9, 0]})), true),
        (with("timeline", json!({"time": 0.3, "edit": 0, "position": [0, -0.2, 0]})), false),
        (with("timeline", json!({"time": 0.3, "gravity": [0, 9, 0]})), false),
        (with("emitters", json!({"body": drop, "rate": 4})), false),
        (json!({"bodies": [floor(), resting(), ram]}), true),
        (json!({"bodies": [floor(), cube("a", [0.0, -0.3, 0.0], json!({}))]}), false),
        (json!({"bodies": [floor(), resting(), cube("b", [0.0, 0.6, 0.0], json!({}))]}), false),
        (json!({"bodies": [aloft()], "joints": [apart]}), false),
        (
            json!({"bodies": [cube("a", [0.0, -9.0, 0.0], json!({}))], "timeline": [{"time": 0.3, "remove": "a"}]}),
            true,
        ),
    ]
}

#[test]
fn work_that_is_done_on_a_body_is_no_gain() {
    for (index, (scene, is_exact)) in honest_scenes().into_iter().enumerate() {
        // Compiling the shaders takes most of a run, so the GPU's backends share the scenes out.
        let gpu = ["gpu-resident", "gpu", "gpu-resident"][index % 3];
        for backend in ["cpu", gpu].into_iter().chain(is_exact.then_some("exact")) {
            let report = run(&scene, &format!("--backend {backend} --steps 40"), 0);
            let (quality, warnings) = (&report["quality"], &report["warnings"]);
            let rise = number(&quality["energy_end"]) - number(&quality["energy_start"]);
            let gain = number(&quality["worst"]["energy_gain"]);
            assert!(rise.abs() > 0.5 || index == 3, "scene {index} rose by only {rise} J");
            assert!(gain < 0.2 && *warnings == json!([]), "scene {index} on {backend}: {gain} J");
        }
    }
}
