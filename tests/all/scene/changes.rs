//! The timeline and `drive` change what a body is made of, and the length of a step.

use rockfall::scene::{Driver, EventKind, Scene, Simulation};
use rockfall::{BodyKind, ErrorKind};
use serde_json::{Value, json};

use crate::exact::kit::{self as exact, assert_close};
use crate::scene::kit::*;

fn resumed(simulation: &mut Simulation) -> Simulation {
    open("a.snap", &simulation.save().unwrap(), &[]).unwrap()
}

fn ask(driver: &mut Driver, request: Value) -> Value {
    serde_json::from_str(&driver.reply(request.to_string().as_bytes(), || true)).unwrap()
}

#[test]
fn set_changes_the_keys_that_it_names() {
    let corners = json!([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]);
    let mut simulation = afloat(json!({
        "shapes": {"corner": {"hull": corners}},
        "bodies": [ball(0.0, json!({"type": "static", "friction": 0.2, "lifetime": 0.25}))],
        "timeline": [
            {"time": 0.1, "edit": 0, "impulse": [8, 0, 0],
             "set": {"type": "dynamic", "mass": 4, "tag": 7, "mask": 2, "lifetime": null}},
            {"time": 0.3, "edit": 0, "set": {"shape": "corner", "density": 12}},
            {"time": 0.4, "edit": 0, "set": {"type": "static"}},
        ],
    }));
    run(&mut simulation, 3);
    let ball = body(&simulation, 0);
    assert_eq!((ball.tag(), ball.mask(), ball.friction(), ball.lifetime()), (7, 2, 0.2, None));
    assert_near(ball.velocity(), [2.0, 0.0, 0.0]);

    let saved = start(json_of(&simulation.to_scene()));
    for mut simulation in [resumed(&mut simulation), saved, simulation] {
        run(&mut simulation, 1);
        assert_near([body(&simulation, 0).mass()], [2.0]);
        assert_eq!(body(&simulation, 0).density(), Some(12.0));
        run(&mut simulation, 2);
        assert_eq!(body(&simulation, 0).kind(), BodyKind::Static);
        assert_near(body(&simulation, 0).position(), [0.6, 0.0, 0.0]);
    }
}

#[test]
fn a_change_that_can_never_hold_is_refused_when_the_file_is_read() {
    let frame = r#"{"bodies": [{"shape": {"sphere": 1}}], "timeline": [
        {"time": 1, "edit": 0, "set": {"type": "kinematic"}}, {"time": 2, @}]}"#;
    assert_cases(
        frame,
        &[
            (r#""edit": 0, "impulse": [1, 0, 0]"#, "timeline[1].edit", "takes no impulse"),
            (r#""edit": 0, "set": {"mass": -1}"#, "timeline[1].set.mass", "out of range"),
            (r#""edit": 0, "set": {"fricton": 1}"#, "timeline[1].set.fricton", r#""friction"?"#),
            (r#""edit": 0, "set": {"name": "a"}"#, "timeline[1].set.name", "cannot change"),
            (r#""edit": 0, "set": {"velocity": [0, 0, 0]}"#, "set.velocity", "beside"),
            (r#""edit": 0, "set": {"shape": "egg"}"#, "timeline[1].set.shape", "is named"),
            (r#""dt": 0"#, "timeline[1].dt", "out of range"),
        ],
    );
}

/// After a second of ten steps come a hundred to a second. An emitter adds 20 bodies a second.
fn two_paces() -> Value {
    let grain = ball(9.0, json!({"mask": 0}));
    json!({
        "gravity": [0, 0, 0], "dt": 0.1, "settings": {"backend": "cpu"},
        "bodies": [ball(0.0, json!({}))],
        "emitters": [{"body": grain, "rate": 20}],
        "timeline": [
            {"time": 1, "dt": 0.01},
            {"time": 1.03, "edit": 0, "velocity": [1, 0, 0]},
            {"time": 1.2, "add": ball(5.0, json!({"name": "late", "type": "static"}))},
        ],
    })
}

#[test]
fn the_timeline_and_the_emitters_keep_their_times_through_a_new_dt() {
    let mut simulation = start(two_paces());
    assert_eq!(simulation.find("late").unwrap(), 25);
    run(&mut simulation, 4);
    let (mut early, mut saved) = (resumed(&mut simulation), start(json_of(&simulation.to_scene())));
    run(&mut simulation, 8);
    let mut late = resumed(&mut simulation);
    for (other, steps) in
        [(&mut simulation, 28), (&mut early, 36), (&mut saved, 36), (&mut late, 28)]
    {
        run(other, steps);
        assert_near(body(other, 0).position(), [0.27, 0.0, 0.0]);
        assert_eq!((other.find("late").unwrap(), other.bodies().count()), (25, 28));
    }
    assert_close(simulation.world().time(), 1.3, 1e-12);
    assert_eq!([early.world().hash(), late.world().hash()], [simulation.world().hash(); 2]);
}

#[test]
fn drive_makes_changes_reads_them_back_and_records_them() {
    let mut driver =
        Driver::new(Scene::from_json(&two_paces().to_string()).unwrap(), true).unwrap();
    let set = json!({"shape": {"box": [1, 1, 1]}, "restitution": 0.5, "gravity_scale": 2});
    for request in [
        json!({"step": 3}),
        json!({"dt": 0.05}),
        json!({"edit": 0, "set": set, "velocity": [0, 1, 0]}),
        json!({"add": {"type": "static", "name": "wall", "shape": {"plane": [1, 0, 0]}, "mask": 0}}),
        json!({"step": 24}),
    ] {
        assert!(ask(&mut driver, request)["error"].is_null());
    }
    let refused = ask(&mut driver, json!({"edit": [0, "wall"], "set": {"type": "passive"}}));
    assert!(
        refused["error"]["message"].as_str().unwrap().contains("set.shape: body 7"),
        "{refused}"
    );

    let keys = &ask(&mut driver, json!({"get": "descriptions", "of": 0}))["ok"][0];
    assert_eq!([&keys["restitution"], &keys["gravity_scale"], &keys["mass"]], [0.5, 2.0, 2.0]);
    assert!(keys["type"].is_null() && keys["shape"]["box"].is_array(), "{keys}");
    let status = &ask(&mut driver, json!({"get": "status"}))["ok"];
    assert_eq!(status["dt"], 0.01);
    assert_close(status["time"].as_f64().unwrap(), 1.1, 1e-12);

    let mut replay = start(json_of(&driver.recording().unwrap()));
    run(&mut replay, 27);
    assert_eq!(replay.world().hash(), driver.simulation().world().hash());
}

#[test]
fn the_exact_backend_takes_a_change_of_a_body() {
    let mut reference = exact::exact(json!({
        "dt": 0.5,
        "bodies": [
            exact::ground(json!({"friction": 1})),
            exact::cube([0.0, 0.5, 0.0], json!({"friction": 0, "velocity": [4, 0, 0]})),
            exact::ball([0.0, 9.0, 9.0], json!({"type": "static", "gravity_scale": -0.5})),
            exact::ball([0.0, 9.0, -9.0], json!({})),
        ],
        "joints": [{"type": "slider", "bodies": [null, 3], "axis": [1, 0, 0]}],
        "timeline": [
            {"time": 0.5, "edit": 1, "set": {"friction": 0.04}},
            {"time": 0.5, "edit": [2, 3], "set": {"type": "dynamic", "mass": 4}, "impulse": [8, 0, 0]},
        ],
    }));
    let events = exact::run(&mut reference, 2);
    assert!(events.iter().all(|event| event.event != EventKind::Ended), "{events:?}");
    let velocity = |index| exact::motion(&reference, index).velocity;
    assert_close(velocity(1)[0], 4.0 - 0.2 * exact::G * 0.5, 1e-7);
    assert_close(velocity(2)[1], 0.25 * exact::G, 1e-9);
    assert_close(velocity(3)[0], 2.0, 1e-9);
}

#[test]
fn the_exact_backend_refuses_by_name_what_it_lacks() {
    let joint = json!({"type": "ball", "bodies": [null, 0]});
    for (entry, words) in [
        (json!({"time": 1, "dt": 0.1}), "change of dt"),
        (json!({"time": 1, "edit": 0, "set": {"asleep": true}}), r#"no "asleep""#),
        (json!({"time": 1, "edit": 0, "set": {"center_of_mass": [1, 0, 0]}}), "set.center_of_mass"),
    ] {
        let scene =
            json!({"bodies": [ball(0.0, json!({}))], "joints": [joint], "timeline": [entry]});
        let refusal = rockfall::scene::Reference::new(&exact::scene(scene)).err().unwrap();
        assert_eq!(refusal.kind(), ErrorKind::InvalidInput);
        assert!(refusal.to_string().contains(words), "{refusal}");
    }
}

#[test]
fn a_saved_scene_keeps_a_body_that_started_asleep_in_the_air() {
    let keys = json!({"asleep": true, "gravity_scale": 0.5});
    let mut simulation = start(json!({"bodies": [ball(0.0, keys)]}));
    run(&mut simulation, 5);
    let mut saved = start(json_of(&simulation.to_scene()));
    run(&mut saved, 5);
    assert_eq!((body(&saved, 0).position(), body(&saved, 0).gravity_scale()), ([0.0; 3], 0.5));
}
