//! Saving a simulation in mid-run, as a scene and as a snapshot.

use rockfall::scene::Simulation;
use rockfall::{Body, Settings, Shape, World};
use serde_json::{Value, json};

use crate::scene::kit::*;

/// Something is added, edited or removed in most of 30 steps. Bodies touch only if `mask` lets them.
fn eventful(mask: u32) -> Value {
    let ball = |x, mut more: Value| {
        more["mask"] = mask.into();
        ball(x, more)
    };
    json!({
        "dt": 0.03, "settings": {"sleep": false},
        "bodies": [
            {"type": "static", "shape": {"box": [50, 1, 50]}, "position": [0, -1.6, 0]},
            ball(2.0, json!({"name": "brief", "lifetime": 0.1})),
            ball(4.0, json!({"lifetime": 0.5})),
            ball(6.0, json!({"name": "red", "color": "#ff0000", "restitution": 0.5})),
            ball(8.0, json!({})),
        ],
        "emitters": [
            {"body": ball(-9.0, json!({"lifetime": 0.4, "color": [0, 0, 1]})), "rate": 23,
             "start": 0.05, "limit": 15, "region": [3, 0, 3], "velocity_spread": [1, 1, 1]},
            {"body": ball(20.0, json!({})), "per_step": 1, "start": 0.3, "stop": 0.45,
             "region": [5, 0, 5], "random_rotation": true, "seed": 9},
        ],
        "timeline": [
            {"time": 0.2, "gravity": [1, -5, 0]},
            {"time": 0.315, "add": ball(12.0, json!({"name": "late"}))},
            {"time": 0.4, "edit": ["brief", 1, 2, "red", "late"], "impulse": [0, 3, 1]},
            {"time": 0.45, "remove": 1},
            {"time": 0.6, "remove": [2, 4, 14]},
            {"time": 0.7, "edit": [3, 19, 20], "velocity": [0, 2, 0]},
        ],
    })
}

fn run_for(steps: u32, scene: Value) -> Simulation {
    let mut simulation = start(scene);
    run(&mut simulation, steps);
    simulation
}

#[test]
fn a_scene_saved_at_any_step_means_the_same() {
    let unbroken = run_for(30, eventful(0));
    let labels = |simulation: &Simulation| -> Vec<_> {
        let bodies = json_of(&simulation.to_scene())["bodies"].as_array().unwrap().clone();
        bodies.iter().map(|body| [body["name"].clone(), body["color"].clone()]).collect()
    };
    assert!(labels(&unbroken).contains(&[json!("red"), json!("#ff0000")]));
    for pause in 0..30 {
        let saved = json_of(&run_for(pause, eventful(0)).to_scene());
        let resumed = run_for(30 - pause, saved);
        assert_eq!(labels(&resumed), labels(&unbroken), "paused at {pause}");
        for ((_, body), (_, expected)) in resumed.bodies().zip(unbroken.bodies()) {
            assert_near(body.position(), expected.position());
            assert_near(body.rotation(), expected.rotation());
            assert_near(body.velocity(), expected.velocity());
        }
    }
}

#[test]
fn a_saved_timeline_follows_the_new_indices_and_drops_the_dead() {
    let saved = json_of(&run_for(14, eventful(0)).to_scene());
    let expected = json!([
        {"time": 0.18, "remove": [1, 3, 13]},
        {"time": 0.27, "edit": [2, 18, 19], "velocity": [0.0, 2.0, 0.0]},
    ]);
    assert_eq!(saved["timeline"], expected);
    assert_eq!(saved["gravity"], json!([1.0, -5.0, 0.0]));
}

#[test]
fn a_snapshot_taken_at_any_step_gives_the_unbroken_run() {
    let unbroken = run_for(30, eventful(u32::MAX));
    let mut broken = start(eventful(u32::MAX));
    for _ in 0..30 {
        broken = open("PAUSE.SNAP", &broken.save().unwrap(), &[]).unwrap();
        run(&mut broken, 1);
    }
    assert_eq!(broken.world().hash(), unbroken.world().hash());
    assert_eq!(broken.world().steps(), 30);
    assert_eq!(indices(&broken), indices(&unbroken));
    assert_eq!(broken.max_drift(), unbroken.max_drift());
    assert_eq!(broken.find("brief").unwrap(), 1);
    assert_eq!(json_of(&broken.to_scene()), json_of(&unbroken.to_scene()));
}

#[test]
fn a_snapshot_resumed_with_another_dt_keeps_its_times() {
    let timeline = json!([{"time": 1, "remove": 0}]);
    let mut simulation = afloat(json!({"bodies": [ball(0.0, json!({}))], "timeline": timeline}));
    run(&mut simulation, 6);
    let mut resumed = open("a.snap", &simulation.save().unwrap(), &[("dt", "0.05")]).unwrap();
    run(&mut resumed, 8);
    assert_eq!(indices(&resumed), [0]);
    run(&mut resumed, 1);
    assert!(indices(&resumed).is_empty());
}

#[test]
fn snapshots_pass_between_a_world_and_a_simulation() {
    let mut world = World::new(Settings::default()).unwrap();
    let added = [0.0, 3.0].map(|x| world.add(Body::dynamic(Shape::sphere(1.0)).at([x, 0.0, 0.0])));
    let mut simulation = open("no extension", &world.save().unwrap(), &[]).unwrap();
    assert_eq!(added.map(|handle| simulation.index_of(handle.unwrap())), [Some(0), Some(1)]);
    assert_eq!(World::restore(&simulation.save().unwrap(), |_| {}).unwrap().hash(), world.hash());
}

#[test]
fn a_damaged_snapshot_is_refused_by_name() {
    let bytes = run_for(5, eventful(0)).save().unwrap();
    for at in [0, bytes.len() / 2, bytes.len() - 1] {
        let mut altered = bytes.clone();
        altered[at] ^= 1;
        assert_refused(open("bad.snap", &altered, &[]), &["bad.snap", "snapshot"]);
        assert_refused(open("cut.snap", &bytes[..at], &[]), &["cut.snap", "snapshot"]);
    }
    let error = open("good.snap", &bytes, &[("dt", "0")]).err().unwrap().to_string();
    assert!(error.starts_with("dt: "), "{error}");
}

#[test]
fn a_shared_shape_is_held_once_and_written_once() {
    let stone = json!({"shape": "stone", "mask": 0});
    let mut simulation = afloat(json!({
        "shapes": {
            "pair": {"compound": [{"shape": "stone"}, {"shape": "stone", "position": [2, 0, 0]}]},
            "stone": {"hull": [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 0.125]]},
        },
        "bodies": [stone, stone, {"shape": "pair", "mask": 0}],
        "emitters": [{"body": stone, "per_step": 1}],
        "timeline": [{"time": 0.3, "add": stone}, {"time": 0.4, "add": stone}],
    }));
    run(&mut simulation, 1);
    let text = text_of(&simulation.to_scene());
    assert_eq!(text.matches("0.125").count(), 1, "{text}");
    let reread = start(serde_json::from_str(&text).unwrap());
    assert_eq!(text_of(&reread.to_scene()), text);
    let hull = |index| match body(&reread, index).shape().kind() {
        rockfall::ShapeKind::Hull(hull) => std::sync::Arc::as_ptr(hull),
        other => panic!("{other:?}"),
    };
    assert!(hull(0) == hull(1) && hull(0) == hull(3));

    let mut resumed = open("a.snap", &simulation.save().unwrap(), &[]).unwrap();
    run(&mut resumed, 5);
    run(&mut simulation, 5);
    assert_eq!(resumed.world().hash(), simulation.world().hash());
}
