//! Timelines, emitters and scene indices in a running simulation.

use rockfall::{Body, Edit, Error, Event, Shape};
use serde_json::{Value, json};

use crate::scene::kit::*;

/// How many bodies an emitter adds in each of ten steps.
fn counts_by_step(mut emitter: Value) -> Vec<usize> {
    emitter["body"] = ball(0.0, json!({"mask": 0}));
    let mut simulation = afloat(json!({"bodies": [], "emitters": [emitter]}));
    let step = |_| {
        let before = simulation.bodies().count();
        simulation.step().unwrap();
        simulation.bodies().count() - before
    };
    (0..10).map(step).collect()
}

#[test]
fn an_entry_is_applied_before_the_step_that_starts_nearest_its_time() {
    let bodies: Vec<_> = (0..3).map(|x| ball(f64::from(2 * x), json!({}))).collect();
    let mut simulation = afloat(json!({"bodies": bodies, "timeline": [
        {"time": 0.16, "remove": 2}, {"time": 0.14, "remove": 1}, {"time": 0, "remove": 0}]}));
    for living in [&[1, 2][..], &[2], &[]] {
        simulation.step_traced().unwrap();
        assert_eq!(indices(&simulation), living);
    }
}

#[test]
fn the_timeline_applies_every_edit() {
    let bodies: Vec<_> = (0..7).map(|x| ball(f64::from(10 * x), json!({}))).collect();
    let mut simulation = afloat(json!({"bodies": bodies, "timeline": [
        {"time": 0, "edit": 0, "position": [0, 5, 0], "rotation": [2, 0, 0, 0]},
        {"time": 0, "edit": 1, "velocity": [0, 1, 0], "angular_velocity": [0, 0, 2]},
        {"time": 0, "edit": [2, 3, 2], "impulse": [0, 4, 0], "angular_impulse": [0.2, 0, 0]},
        {"time": 0, "edit": 4, "impulse": [0, 2, 0], "point": [40.5, 0, 0]},
        {"time": 0, "edit": 5, "force": [0, 0, 20], "torque": [0, 4, 0]},
        {"time": 0.3, "gravity": [0, -10, 0]},
    ]}));
    run(&mut simulation, 3);
    assert_near(body(&simulation, 0).position(), [0.0, 5.0, 0.0]);
    assert_near(body(&simulation, 0).rotation(), [1.0, 0.0, 0.0, 0.0]);
    for (index, velocity, spin) in [
        (1, [0.0, 1.0, 0.0], [0.0, 0.0, 2.0]),
        (2, [0.0, 2.0, 0.0], [1.0, 0.0, 0.0]),
        (3, [0.0, 2.0, 0.0], [1.0, 0.0, 0.0]),
        (4, [0.0, 1.0, 0.0], [0.0, 0.0, 5.0]),
        (5, [0.0, 0.0, 1.0], [0.0, 2.0, 0.0]),
        (6, [0.0; 3], [0.0; 3]),
    ] {
        assert_near(body(&simulation, index).velocity(), velocity);
        assert_near(body(&simulation, index).angular_velocity(), spin);
    }
    run(&mut simulation, 1);
    assert_near(body(&simulation, 6).velocity(), [0.0, -1.0, 0.0]);
}

#[test]
fn the_timeline_wakes_a_body() {
    let timeline = json!([{"time": 5, "edit": 0, "wake": true}]);
    let mut simulation = afloat(json!({"bodies": [ball(0.0, json!({}))], "timeline": timeline}));
    run(&mut simulation, 50);
    assert!(body(&simulation, 0).is_asleep());
    run(&mut simulation, 1);
    assert!(!body(&simulation, 0).is_asleep());
}

#[test]
fn a_later_body_takes_the_next_index_and_can_be_found_beforehand() {
    let mut simulation = afloat(json!({
        "bodies": [ball(0.0, json!({"name": "first"})), ball(2.0, json!({}))],
        "emitters": [{"body": ball(9.0, json!({"mask": 0})), "per_step": 2, "limit": 5}],
        "timeline": [{"time": 0, "remove": "first"},
            {"time": 0.1, "add": ball(4.0, json!({"name": "second"}))},
            {"time": 0.2, "remove": [2, 6]}],
    }));
    for _ in 0..4 {
        let found = ["first", "second", "7"].map(|word| simulation.find(word).unwrap());
        assert_eq!(found, [0, 4, 7]);
        assert_refused(simulation.find("8"), &["never has a body 8"]);
        assert_refused(simulation.find("secnd"), &[r#"did you mean "second"?"#]);
        run(&mut simulation, 1);
    }
    assert_eq!(indices(&simulation), [1, 3, 4, 5, 7]);
    assert_eq!(body(&simulation, 4).position(), [4.0, 0.0, 0.0]);
}

#[test]
fn an_action_on_a_body_that_has_expired_or_escaped_is_skipped() {
    let mut simulation = afloat(json!({
        "settings": {"bounds": [[-9, -9, -9], [9, 9, 9]]},
        "bodies": [ball(0.0, json!({"name": "brief", "lifetime": 0.2})),
            ball(8.0, json!({"velocity": [9, 0, 0]})), ball(4.0, json!({}))],
        "timeline": [{"time": 0.5, "edit": ["brief", 1, 2], "velocity": [0, 1, 0]},
            {"time": 0.6, "remove": [0, 1]}],
    }));
    run(&mut simulation, 8);
    assert_eq!(indices(&simulation), [2]);
    assert!((simulation.max_drift() - 0.3).abs() < 1e-5);
}

#[test]
fn every_body_that_an_event_names_has_an_index() {
    let grain = json!({"shape": {"sphere": 0.1}, "position": [0, 0.1, 0], "lifetime": 0.1,
        "contact_events": true});
    let mut simulation = start(json!({
        "bodies": [{"type": "static", "shape": {"box": [9, 1, 9]}, "position": [0, -1, 0]}],
        "emitters": [{"body": grain, "per_step": 3, "region": [8, 0, 8]}],
        "timeline": [{"time": 0.05, "remove": [1, 2]}],
    }));
    let (mut expired, mut ended) = (Vec::new(), 0);
    for _ in 0..40 {
        run(&mut simulation, 1);
        for event in simulation.world().events() {
            match event {
                Event::Expired { body, .. } => expired.push(simulation.index_of(*body).unwrap()),
                Event::ContactEnded { bodies, .. } => {
                    assert!(bodies.iter().all(|&body| simulation.index_of(body).is_some()));
                    ended += 1;
                }
                _ => {}
            }
        }
    }
    expired.sort_unstable();
    assert_eq!(expired, (3..indices(&simulation)[1]).collect::<Vec<_>>());
    assert!(ended > 90, "{ended}");
}

#[test]
fn an_emitter_keeps_to_its_rate_its_hours_and_its_limit() {
    for (emitter, counts) in [
        (json!({"per_step": 2, "start": 0.2, "stop": 0.5}), [0, 0, 2, 2, 2, 0, 0, 0, 0, 0]),
        (json!({"per_step": 3, "limit": 8}), [3, 3, 2, 0, 0, 0, 0, 0, 0, 0]),
        (json!({"rate": 2.5}), [1, 0, 0, 0, 1, 0, 0, 0, 1, 0]),
        (json!({"rate": 30.000001}), [3; 10]),
        (json!({"rate": 15, "start": 0.6}), [0, 0, 0, 0, 0, 0, 2, 1, 2, 1]),
        (json!({"rate": 1e-6}), [1, 0, 0, 0, 0, 0, 0, 0, 0, 0]),
    ] {
        assert_eq!(counts_by_step(emitter.clone()), counts, "{emitter}");
    }
}

#[test]
fn an_emitter_fills_its_region_and_its_spread() {
    let mut simulation = afloat(json!({"bodies": [], "emitters": [{
        "body": ball(5.0, json!({"mask": 0, "velocity": [0, 7, 0]})), "per_step": 500,
        "region": [2, 0, 0], "velocity_spread": [0, 1, 0], "random_rotation": true}]}));
    run(&mut simulation, 1);
    let range =
        |values: Vec<f32>| [f32::min, f32::max].map(|f| values.iter().copied().fold(values[0], f));
    let [left, right] = range(simulation.bodies().map(|(_, b)| b.position()[0]).collect());
    let [slow, fast] = range(simulation.bodies().map(|(_, b)| b.velocity()[1]).collect());
    assert!((3.0..3.1).contains(&left) && (6.9..=7.0).contains(&right), "{left} {right}");
    assert!((6.0..6.1).contains(&slow) && (7.9..=8.0).contains(&fast), "{slow} {fast}");
    assert_ne!(body(&simulation, 0).rotation(), body(&simulation, 1).rotation());
}

#[test]
fn an_endless_emitter_stops_at_the_memory_limit() {
    let mut simulation = afloat(json!({"settings": {"memory_limit_mb": 8}, "bodies": [],
        "emitters": [{"body": ball(0.0, json!({"mask": 0})), "rate": 1e9}]}));
    assert_refused(simulation.step(), &["emitters[0]", "limit"]);
    assert!(indices(&simulation).is_empty());
}

#[test]
fn a_failed_step_names_its_body_and_repeats_nothing_when_tried_again() {
    let mut simulation = afloat(json!({
        "bodies": [ball(-9.0, json!({"repeat": {"counts": [1, 2, 1], "spacing": [0, 2, 0]}})),
            ball(0.0, json!({}))],
        "emitters": [{"body": ball(9.0, json!({"mask": 0})), "per_step": 1}],
        "timeline": [{"time": 0, "remove": 0}, {"time": 0, "edit": 2, "impulse": [0, 2, 0]},
            {"time": 0, "add": ball(-5.0, json!({"name": "rocket", "mass": 1e-9}))},
            {"time": 0, "edit": "rocket", "force": [0, 3e38, 0]}],
    }));
    let error = simulation.step().unwrap_err();
    let Error::NonFinite { body: rocket, .. } = error else { panic!("{error}") };
    let message = simulation.describe(&error);
    assert!(message.starts_with(r#"body 3 ("rocket") became non-finite"#), "{message}");
    simulation.world_mut().remove(rocket).unwrap();

    let resumed = open("failed.snap", &simulation.save().unwrap(), &[]).unwrap();
    let reloaded = start(json_of(&simulation.to_scene()));
    for mut simulation in [simulation, resumed, reloaded] {
        run(&mut simulation, 1);
        let speeds: Vec<_> = simulation.bodies().map(|(_, body)| body.velocity()[1]).collect();
        assert_eq!(speeds, [0.0, 1.0, 0.0]);
        run(&mut simulation, 1);
        assert_eq!(simulation.bodies().count(), 4);
    }
}

#[test]
fn bodies_added_and_removed_through_the_world_are_followed() {
    let mut simulation = afloat(json!({"bodies": [ball(0.0, json!({})), ball(2.0, json!({}))]}));
    let first = body(&simulation, 0).handle();
    let world = simulation.world_mut();
    world.remove(first).unwrap();
    let added = world.add(Body::dynamic(Shape::sphere(0.5)).at([4.0, 0.0, 0.0])).unwrap();
    world.edit(added, Edit::Velocity([0.0, 5.0, 0.0])).unwrap();
    assert_eq!(json_of(&simulation.to_scene())["bodies"].as_array().unwrap().len(), 2);
    run(&mut simulation, 1);
    assert_eq!(indices(&simulation), [1, 2]);
    assert_eq!(simulation.index_of(added), Some(2));
    assert!((simulation.max_drift() - 0.5).abs() < 1e-5);
}
