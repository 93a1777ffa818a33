//! Fields in scene files and their timelines.

use rockfall::scene::Scene;
use serde_json::{Value, json};

use crate::scene::kit::*;

fn stormy() -> Value {
    json!({
        "bodies": [ball(1.0, json!({}))],
        "fields": [{"type": "air", "density": 0}, {"name": "sun", "type": "attractor", "strength": 0}],
        "timeline": [
            {"time": 0.1, "remove_field": 0},
            {"time": 0.5, "add_field": {"type": "blast", "radius": 1e6, "speed": 1}},
            {"time": 0.7, "edit_field": 2, "set": {"enabled": null, "speed": 2}},
            {"time": 0.9, "edit_field": "sun", "set": {"strength": 1e9, "position": [1e4, 0, 0]}},
            {"time": 1.0, "remove_field": 1},
        ],
    })
}

#[test]
fn the_timeline_adds_edits_and_removes_fields_wherever_the_run_is_saved() {
    for saved_at in [0, 3, 6, 8] {
        let mut simulation = afloat(stormy());
        run(&mut simulation, saved_at);
        let from_scene = start(json_of(&simulation.to_scene()));
        let from_snapshot = open("saved.snap", &simulation.save().unwrap(), &[]).unwrap();
        for mut simulation in [simulation, from_scene, from_snapshot] {
            run(&mut simulation, 12 - saved_at);
            assert_near(body(&simulation, 0).velocity(), [4.0, 0.0, 0.0]);
            assert_eq!(simulation.world().fields().count(), 1);
        }
    }
}

#[test]
fn bad_fields_are_refused_by_name() {
    assert_cases(
        r#"{"bodies": [], "fields": [@]}"#,
        &[
            (r#"{}"#, "fields[0]", "required"),
            (r#"{"type": "wind"}"#, "fields[0].type", "air"),
            (r#"{"type": "air", "densty": 1}"#, "fields[0].densty", "density"),
            (r#"{"type": "air", "level": 1}"#, "fields[0].level", "no such key"),
            (r#"{"type": "water", "density": -1}"#, "fields[0].density", "out of range"),
            (r#"{"type": "vortex", "speed": 1}"#, "fields[0].radius", "needs this key"),
            (r#"{"type": "air", "region": [[1, 1, 1], [0, 2, 2]]}"#, "region", "low corner first"),
            (
                r#"{"type": "air", "name": "a"}, {"type": "air", "name": "a"}"#,
                "fields[1]",
                "rename",
            ),
            (&[r#"{"type": "air"}"#; 257].join(","), "fields[256]", "at most 256"),
        ],
    );
    assert_cases(
        r#"{"bodies": [], "fields": [{"type": "air", "name": "wind"}], "timeline": [@]}"#,
        &[
            (r#"{"time": 1, "remove_field": "wnd"}"#, "timeline[0].remove_field", "\"wind\""),
            (r#"{"time": 1, "remove_field": 1}"#, "timeline[0].remove_field", "no field 1"),
            (r#"{"time": 1, "edit_field": 0, "set": {"size": 1}}"#, "set.size", "no such key"),
            (r#"{"time": 1, "edit_field": 0, "set": {"type": "water"}}"#, "set.type", "cannot"),
        ],
    );
    let exact = Scene::from_json(&stormy().to_string()).unwrap();
    assert_refused(rockfall::scene::Reference::new(&exact), &["exact backend has no", "fields"]);
}

#[test]
fn a_saved_scene_goes_on_in_the_same_eddies() {
    let eddies = json!({"type": "turbulence", "speed": 1, "size": 2});
    let mut simulation =
        afloat(json!({"bodies": [ball(0.0, json!({"mass": 0.1}))], "fields": [eddies]}));
    run(&mut simulation, 10);
    let mut saved = start(json_of(&simulation.to_scene()));
    [&mut simulation, &mut saved].into_iter().for_each(|it| run(it, 10));
    assert_near(body(&saved, 0).position(), body(&simulation, 0).position());
}
