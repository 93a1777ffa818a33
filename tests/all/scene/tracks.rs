//! Tracks: what they give the motors, how they are saved, and what is refused.

use glam::{Quat, Vec3};
use rockfall::scene::{Driver, Scene, Simulation};
use serde_json::{Value, json};

use crate::scene::kit::*;

fn coordinate(simulation: &Simulation, joint: &str) -> f64 {
    simulation.world().joint(simulation.joint_handle(joint).unwrap()).unwrap().coordinate()
}

fn driven(name: &str, body: u64) -> Value {
    json!({"name": name, "type": "hinge", "bodies": [null, body], "motor": {"position": 0}})
}

/// Three wheels on motors, and these keys.
fn wheels(more: Value) -> Value {
    let mut scene = json!({
        "settings": {"backend": "cpu"},
        "bodies": [ball(0.0, json!({})), ball(2.0, json!({})), ball(4.0, json!({}))],
        "joints": [driven("a", 0), driven("b", 1), driven("c", 2)],
    });
    scene.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    scene
}

#[test]
fn tracks_start_loop_stop_and_end_without_lag() {
    let mut scene = start(wheels(json!({"tracks": [
        {"joint": "a", "start": 0.5, "interval": 0.5, "positions": [0, 1, 3]},
        {"joint": ["b", 2], "interval": 1, "loop": true, "positions": [0, 2], "stop": 2.5},
        {"joint": "c", "start": 3, "positions": [-1]},
    ]})));
    for expected in [
        [0.0, 1.0, 1.0],
        [1.0, 2.0, 2.0],
        [3.0, 1.0, 1.0],
        [3.0, 0.0, 0.0],
        [3.0, 1.0, 1.0],
        [3.0, 1.0, 1.0],
        [3.0, 1.0, -1.0],
    ] {
        run(&mut scene, 30);
        let found = ["a", "b", "c"].map(|joint| coordinate(&scene, joint));
        // A servo without feed-forward would lag by 0.2.
        assert!((0..3).all(|at| (found[at] - expected[at]).abs() < 0.015), "{found:?}");
    }
    run(&mut scene, 90);
    assert_eq!(scene.world().counts().awake, 0);
}

#[test]
fn points_and_rotations_carry_a_body_the_short_way() {
    let motor = json!({"motor": {"position": 0, "max_force": 1000}});
    let mut scene = start(json!({
        "bodies": [ball(0.0, json!({}))],
        "joints": [{"type": "general", "bodies": [null, 0], "axes": {"x": motor, "y": motor, "z": motor},
                    "angular_motor": {"rotation": [0, 0, 0, 1]}}],
        "tracks": [{"joint": 0, "interval": 2, "points": [[0, 0, 0], [2, 1, -1]],
                    "rotations": [[0, 0, 0, 1], [0, -3, 0, -3]]}],
    }));
    run(&mut scene, 60);
    let body = body(&scene, 0);
    assert!(Vec3::from(body.position()).distance(Vec3::new(1.0, 0.5, -0.5)) < 0.005);
    let expected = Quat::from_rotation_y(45f32.to_radians());
    assert!(Quat::from_array(body.rotation()).angle_between(expected) < 0.005);
}

#[test]
fn a_track_keeps_a_motors_bound_and_leaves_a_limp_joint_limp() {
    let mut scene = start(wheels(json!({
        "timeline": [
            {"time": 0, "edit_joint": "a", "set": {"motor": {"position": 0, "max_force": 0.2}}},
            {"time": 0, "edit_joint": "b", "set": {"motor": null}},
        ],
        "tracks": [{"joint": ["a", "b"], "interval": 1, "positions": [0, 50]}],
    })));
    run(&mut scene, 60);
    assert!((coordinate(&scene, "a") - 0.5).abs() < 0.01, "{}", coordinate(&scene, "a"));
    assert_eq!(coordinate(&scene, "b"), 0.0);
}

/// Joint 0 goes, and joint 3 comes later, so that a saved scene must number them afresh.
fn changing() -> Value {
    let mut late = driven("late", 0);
    late["motor"] = Value::Null;
    wheels(json!({
        "timeline": [
            {"time": 0.1, "remove_joint": 0},
            {"time": 0.6, "add_joint": late},
            {"time": 0.6, "edit_joint": 3, "set": {"motor": {"position": 0}}},
        ],
        "gravity": [0, 0, 0],
        "tracks": [
            {"joint": [0, 1, 3], "interval": 0.37, "loop": true, "positions": [0, 1, 0.5]},
            {"joint": 0, "positions": [1], "start": 5},
            {"joint": 2, "interval": 0.1, "positions": [0, 0.2]},
            {"marker": {"body": 2, "local_anchor": [0, 1, 0]}, "start": 0.3, "stop": 1.2,
             "interval": 1, "points": [[4, 1, 0], [4, 0, 1]]},
        ],
    }))
}

#[test]
fn tracks_go_on_in_a_saved_scene_and_in_a_snapshot() {
    let mut whole = start(changing());
    run(&mut whole, 25);
    let saved = json_of(&whole.to_scene());
    assert_eq!(saved["tracks"].as_array().unwrap().len(), 2);
    assert_eq!(saved["tracks"][0]["joint"], json!([0, 2]));
    let mut reloaded = start(saved);
    let mut resumed = open("half.snap", &whole.save().unwrap(), &[]).unwrap();
    for simulation in [&mut whole, &mut reloaded, &mut resumed] {
        run(simulation, 70);
    }
    assert_eq!(resumed.world().hash(), whole.world().hash());
    for joint in ["b", "c", "late"] {
        let [found, expected] = [&reloaded, &whole].map(|it| coordinate(it, joint));
        assert!(expected.abs() > 0.3 && (found - expected).abs() < 1e-3, "{found} {expected}");
    }
}

#[test]
fn a_recording_keeps_the_tracks() {
    let mut driver = Driver::new(Scene::from_json(&changing().to_string()).unwrap(), true).unwrap();
    driver.reply(br#"{"step": 50}"#, || true);
    let mut replay = start(json_of(&driver.recording().unwrap()));
    run(&mut replay, 50);
    assert_eq!(replay.world().hash(), driver.simulation().world().hash());
}

#[test]
fn bad_tracks_are_refused() {
    let frame = wheels(json!({"tracks": ["@"]})).to_string().replace("\"@\"", "{@}");
    assert_cases(
        &frame,
        &[
            (r#""positions": [1]"#, "tracks[0]", "exactly one of joint, marker"),
            (r#""joint": "a""#, "tracks[0]", "no samples"),
            (r#""joint": "a", "positions": []"#, "tracks[0].positions", "one sample or more"),
            (r#""joint": "a", "positions": [1, 2]"#, "tracks[0].interval", "required"),
            (r#""joint": "a", "positions": [1], "interval": 0"#, "interval", "out of range"),
            (r#""joint": "a", "positions": [1], "stop": -1"#, "tracks[0].stop", "out of range"),
            (r#""joint": "a", "positions": [1e30]"#, "positions[0]", "out of range"),
            (r#""joint": "a", "rotations": [[0, 0, 0, 0]]"#, "rotations[0]", "quaternion"),
            (r#""joint": "d", "positions": [1]"#, "tracks[0].joint", "unknown joint"),
            (r#""joint": 0, "positions": [1], "axis": "x""#, "joint", "no motor on x"),
            (r#""joint": 0, "rotations": [[0, 0, 0, 1]]"#, "joint", "no angular_motor"),
            (r#""marker": {"body": 7}, "points": [[0, 0, 0]]"#, "marker.body", "no body 7"),
            (r#""marker": {"body": 0}, "positions": [0]"#, "positions", "only points"),
            (r#""marker": {"body": 0, "rate": -1}, "points": [[0, 0, 0]]"#, "rate", "range"),
        ],
    );
    let adrift = json!({"tracks": [{"marker": {"body": 0, "root": 1}, "points": [[0, 0, 0]]}]});
    assert_refused(start(wheels(adrift)).step(), &["tracks[0]: marker.body", "no chain"]);
}
