//! Kinematic bodies that tracks carry, or that are given a goal for each step.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DQuat, DVec3};
use rockfall::scene::{Reference, Scene, Simulation};
use rockfall::{Backend, Body, Edit, Shape, World};
use serde_json::{Value, json};

use super::kit::*;
use crate::support::{self, Probe, on_every_backend};

on_every_backend!(
    a_paddle_wakes_a_crate_pushes_it_and_lets_it_sleep,
    a_lopsided_body_keeps_to_a_looping_track_through_changes_of_dt,
    a_snapshot_in_mid_track_goes_on_with_the_same_bits,
    a_goal_lasts_one_step_and_pushes_what_is_in_the_way,
);

fn paddle(more: Value) -> Value {
    let mut track = json!({"body": "paddle", "interval": 0.5, "start": 1,
        "points": [[0, 0.51, 0], [0.5, 0.51, 0], [1, 0.51, 0]]});
    track.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    json!({"tracks": [track], "bodies": [
        {"type": "static", "shape": {"box": [9, 1, 9]}, "position": [0, -1, 0]},
        {"name": "paddle", "type": "kinematic", "shape": {"box": [0.05, 0.5, 1]}, "position": [0, 0.51, 0]},
        {"shape": {"box": [0.3, 0.2, 0.3]}, "position": [0.6, 0.2, 0], "friction": 1},
    ]})
}

/// Its origin goes round a square in 2 s while it turns once, starting away from where it is put.
fn whirl(timeline: Value) -> Value {
    let turns: Vec<_> =
        (0..4).map(|at| DQuat::from_rotation_y(f64::from(at) * FRAC_PI_2).to_array()).collect();
    json!({"timeline": timeline,
        "bodies": [{"type": "kinematic", "shape": {"box": [1, 0.1, 0.1]}, "position": [7, 7, 7],
                    "center_of_mass": [0.8, 0, 0.3]}],
        "tracks": [{"body": 0, "interval": 0.5, "loop": true, "rotations": turns,
                    "points": [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]}]})
}

#[track_caller]
fn assert_whirls(position: [f64; 3], rotation: DQuat, time: f64) {
    let corners = [DVec3::ZERO, DVec3::X, DVec3::X + DVec3::Y, DVec3::Y];
    let side = (2.0 * time) as usize;
    let due = corners[side % 4].lerp(corners[(side + 1) % 4], (2.0 * time).fract());
    assert!(due.distance(position.into()) < 2e-6, "{position:?} is not {due} at {time} s");
    let ahead = rotation * DVec3::X - DQuat::from_rotation_y(PI * time) * DVec3::X;
    assert!(ahead.length() < 2e-6, "{rotation} at {time} s");
}

fn a_paddle_wakes_a_crate_pushes_it_and_lets_it_sleep(backend: Backend) {
    let mut simulation = start_on(backend, paddle(json!({})));
    run(&mut simulation, 60);
    assert!(body(&simulation, 2).is_asleep());
    run(&mut simulation, 45);
    assert_near(body(&simulation, 1).velocity(), [1.0, 0.0, 0.0]);
    support::assert_near(body(&simulation, 2).position()[0], 0.75 + 0.35, 0.01);
    run(&mut simulation, 90);
    assert_near(body(&simulation, 1).position(), [1.0, 0.51, 0.0]);
    assert_eq!(body(&simulation, 1).velocity(), [0.0; 3]);
    // It slides on by v² / 2µg.
    let slide = 1.0 / (2.0 * 0.6f32.sqrt() * support::G);
    support::assert_near(body(&simulation, 2).position()[0], 1.35 + slide, 0.02);
    assert!(body(&simulation, 2).is_asleep());
}

fn a_lopsided_body_keeps_to_a_looping_track_through_changes_of_dt(backend: Backend) {
    let timeline = json!([{"time": 0.4, "dt": 0.037}, {"time": 1.3, "dt": 0.11}]);
    let mut simulation = start_on(backend, whirl(timeline));
    for _ in 0..65 {
        simulation.step().unwrap();
        let body = body(&simulation, 0);
        let rotation = glam::Quat::from_array(body.rotation()).as_dquat();
        assert_whirls(body.precise_position(), rotation, simulation.world().time());
        assert_near(body.angular_velocity(), [0.0, PI as f32, 0.0]);
    }
}

fn a_snapshot_in_mid_track_goes_on_with_the_same_bits(backend: Backend) {
    let turn = DQuat::from_rotation_y(0.3).to_array();
    let scene = paddle(json!({"start": 0, "rotations": [[0, 0, 0, 1], turn, [0, 0, 0, 1]]}));
    let ending = |mut simulation: Simulation, steps| {
        run(&mut simulation, steps);
        [1, 2].map(|index| body(&simulation, index).to_body())
    };
    let unbroken = ending(start_on(backend, scene.clone()), 70);
    for pause in [25, 60] {
        let mut simulation = start_on(backend, scene.clone());
        run(&mut simulation, pause);
        let resumed = open("mid.snap", &simulation.save().unwrap(), &[]).unwrap();
        assert_eq!(ending(resumed, 70 - pause), unbroken, "paused at {pause}");
    }
}

fn a_goal_lasts_one_step_and_pushes_what_is_in_the_way(backend: Backend) {
    let mut world = support::weightless(backend);
    let paddle = world.add(Body::kinematic(Shape::cuboid(0.05, 1.0, 1.0))).unwrap();
    let ball = world.add(support::ball([1.0, 0.0, 0.0])).unwrap();
    for step in 1..=10 {
        world.edit(paddle, Edit::MoveTo([0.1 * f64::from(step), 0.0, 0.0])).unwrap();
        if step == 10 {
            world = World::restore(&world.save().unwrap(), |_| {}).unwrap();
        } else {
            world.step().unwrap();
        }
    }
    world.step_many(5).unwrap();
    assert_near(world.place(paddle).into(), [1.0, 0.0, 0.0]);
    assert_eq!(world.velocity(paddle), glam::Vec3::ZERO);
    support::assert_near(world.velocity(ball).x, 6.0, 0.2);
    assert_refused(world.edit(ball, Edit::MoveTo([0.0; 3])), &["move_to", "kinematic"]);
}

#[test]
fn a_track_adds_no_wait_and_no_fetch_on_the_device() {
    let traffic = |scene: Value| {
        let mut simulation = start_on(Backend::GpuResident, scene);
        run(&mut simulation, 20);
        let stats = simulation.world().stats().gpu.clone().unwrap();
        (stats.waits, stats.readback_bytes)
    };
    let mut coasting = whirl(json!([]));
    coasting["tracks"] = json!([]);
    coasting["bodies"][0]["velocity"] = json!([1, 0, 0]);
    assert_eq!(traffic(whirl(json!([]))), traffic(coasting));
}

#[test]
fn a_scene_saved_at_any_step_carries_the_body_the_same_way() {
    let mut scene = paddle(json!({"start": 0.13, "stop": 0.87}));
    scene["timeline"] =
        json!([{"time": 1.1, "edit": 1, "move_to": [2, 3, 0], "turn_to": [0, 1, 0, 1]}]);
    let mut unbroken = afloat(scene.clone());
    for pause in 0..14 {
        let mut resumed = start(json_of(&unbroken.to_scene()));
        let mut again = afloat(scene.clone());
        run(&mut again, pause + 2);
        run(&mut resumed, 2);
        assert_near(body(&resumed, 1).position(), body(&again, 1).position());
        assert_near(body(&resumed, 1).rotation(), body(&again, 1).rotation());
        if pause == 10 {
            assert_near(body(&unbroken, 1).position(), [0.74, 0.51, 0.0]);
        }
        run(&mut unbroken, 1);
    }
    assert_near(body(&unbroken, 1).position(), [2.0, 3.0, 0.0]);
}

#[test]
fn a_body_keeps_its_own_spin_and_flies_on_when_it_is_let_go() {
    let mut simulation = afloat(json!({
        "bodies": [ball(0.0, json!({"type": "kinematic", "angular_velocity": [0, 0, 2]}))],
        "tracks": [{"body": 0, "interval": 1, "points": [[0, 0, 0], [3, 0, 0], [3, 9, 0]]}],
        "timeline": [{"time": 0.5, "edit": 0, "set": {"type": "dynamic"}}]}));
    run(&mut simulation, 20);
    assert_near(body(&simulation, 0).position(), [6.0, 0.0, 0.0]);
    assert_near(body(&simulation, 0).angular_velocity(), [0.0, 0.0, 2.0]);
}

#[test]
fn exact_follows_a_track_and_refuses_what_it_lacks() {
    let exact = |scene: &Value| Reference::new(&Scene::from_json(&scene.to_string()).unwrap());
    let mut scene = whirl(json!([]));
    assert_refused(exact(&scene), &["tracks[0]", "center_of_mass"]);
    (scene["bodies"][0]["center_of_mass"], scene["dt"]) = (Value::Null, json!(0.13));
    let mut reference = exact(&scene).unwrap();
    for _ in 0..20 {
        reference.step().unwrap();
        let (_, motion) = reference.bodies().next().unwrap();
        assert_whirls(motion.position, DQuat::from_array(motion.rotation), reference.time());
    }
    scene["timeline"] = json!([{"time": 1, "edit": 0, "move_to": [0, 0, 0]}]);
    assert_refused(exact(&scene), &["move_to", "exact"]);

    let mut reference = exact(&paddle(json!({"start": 0.01}))).unwrap();
    (0..80).for_each(|_| reference.step().unwrap());
    let places: Vec<_> = reference.bodies().map(|(_, motion)| motion.position[0]).collect();
    let slide = 1.0 / (2.0 * 0.6f64.sqrt() * 9.81);
    assert!(
        (places[1] - 1.0).abs() < 1e-9 && (places[2] - 1.35 - slide).abs() < 1e-4,
        "{places:?}"
    );
}

#[test]
fn bad_tracks_and_goals_are_refused() {
    assert_cases(
        r#"{"bodies": [{"shape": {"sphere": 1}}, {"type": "kinematic", "shape": {"sphere": 1}}], @}"#,
        &[
            (r#""tracks": [{"body": 0, "points": [[0, 0, 0]]}]"#, "tracks[0].body", "kinematic"),
            (r#""tracks": [{"body": 2, "points": [[0, 0, 0]]}]"#, "tracks[0].body", "no body 2"),
            (r#""tracks": [{"body": 1, "positions": [0]}]"#, "tracks[0].positions", "points"),
            (r#""timeline": [{"time": 0, "edit": 0, "move_to": [0, 0, 0]}]"#, "edit", "kinematic"),
            (
                r#""timeline": [{"time": 0, "edit": 1, "move_to": [1e99, 0, 0]}]"#,
                "move_to",
                "range",
            ),
        ],
    );
}
