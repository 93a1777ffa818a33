//! Emitters whose bodies must find room.

use rockfall::Backend;
use rockfall::scene::Simulation;
use serde_json::{Value, json};

use super::kit::*;
use crate::support::{self, on_every_backend};

on_every_backend!(
    no_body_is_placed_inside_another_and_none_is_lost,
    a_blocked_emitter_keeps_its_indices_and_catches_up_at_twice_its_rate,
    a_crowded_emitter_goes_on_from_a_snapshot_with_the_same_bits,
);

/// Two emitters ask for far more than fits in the region that they share with a static post.
fn crowded() -> Value {
    let emitter = |seed| {
        json!({"per_step": 10, "region": [0.5, 0, 0.5], "stop": 0.1, "seed": seed,
        "random_rotation": true, "body": {"shape": {"box": [0.1, 0.1, 0.1]}, "velocity": [0, 2, 0]}})
    };
    json!({"gravity": [0, 0, 0], "emitters": [emitter(1), emitter(2)],
        "bodies": [{"type": "static", "shape": {"box": [0.2, 5, 0.2]}}]})
}

fn no_body_is_placed_inside_another_and_none_is_lost(backend: Backend) {
    let mut simulation = start_on(backend, crowded());
    for step in 0..120 {
        let overlap = simulation.step_by(|world| {
            let overlap = world.max_penetration().unwrap();
            world.step().map(|()| overlap)
        });
        support::assert_below(overlap.unwrap(), 3e-4);
        if step == 6 {
            assert!(simulation.warnings().concat().contains("bodies are waiting for room"));
        }
    }
    assert_eq!(indices(&simulation), Vec::from_iter(0..=120));
    assert_eq!(simulation.warnings(), [""; 0]);
}

/// A lid covers the emitter for half of the second in which it acts.
fn lidded() -> Value {
    json!({"gravity": [0, 0, 0], "dt": 0.1,
        "bodies": [{"name": "lid", "type": "static", "shape": {"box": [9, 1, 9]}}],
        "emitters": [{"body": ball(0.0, json!({"velocity": [0, 20, 0]})), "per_step": 3, "region": [8, 0, 8], "stop": 0.7}],
        "timeline": [
            {"time": 0.3, "add": ball(50.0, json!({"name": "late"}))},
            {"time": 0.5, "remove": "lid"},
            {"time": 0.6, "edit": 10, "velocity": [1, 0, 0]},
            {"time": 1.2, "edit": 2, "velocity": [0, 0, 0]}]})
}

fn a_blocked_emitter_keeps_its_indices_and_catches_up_at_twice_its_rate(backend: Backend) {
    let mut simulation = start_on(backend, lidded());
    let counts = [(); 11].map(|()| {
        run(&mut simulation, 1);
        simulation.bodies().filter(|(_, body)| body.velocity()[1] > 10.0).count()
    });
    assert_eq!(counts, [0, 0, 0, 0, 0, 6, 12, 18, 21, 21, 21]);
    assert_eq!(simulation.find("late").unwrap(), 10);
    assert_near(body(&simulation, 10).velocity(), [1.0, 0.0, 0.0]);
}

#[test]
fn a_saved_scene_keeps_the_bodies_that_wait_and_what_is_to_happen_to_them() {
    let speeds = |mut simulation: Simulation, steps| {
        run(&mut simulation, steps);
        let mut speeds = Vec::from_iter(
            simulation
                .bodies()
                .map(|(_, body)| (body.position()[1].round() as i32, body.velocity()[0] as i32)),
        );
        speeds.sort_unstable();
        speeds
    };
    for pause in 0..12 {
        let mut simulation = start(lidded());
        run(&mut simulation, pause);
        let saved = start(json_of(&simulation.to_scene()));
        assert_eq!(speeds(saved, 15 - pause), speeds(start(lidded()), 15), "paused at {pause}");
    }
}

fn a_crowded_emitter_goes_on_from_a_snapshot_with_the_same_bits(backend: Backend) {
    let ending = |mut simulation: Simulation, steps| {
        run(&mut simulation, steps);
        Vec::from_iter(simulation.bodies().map(|(index, body)| (index, body.to_body())))
    };
    let mut simulation = start_on(backend, crowded());
    for _ in 0..9 {
        run(&mut simulation, 1);
        // On `gpu-resident` the emitters then ask the host what is in the way, and not the device.
        simulation.world().fetch_poses().unwrap();
    }
    let resumed = open("busy.snap", &simulation.save().unwrap(), &[]).unwrap();
    assert_eq!(ending(resumed, 11), ending(start_on(backend, crowded()), 20));
}

#[test]
fn only_what_a_body_would_collide_with_is_in_its_way() {
    let added = |other: Value| {
        let mut simulation = afloat(
            json!({"bodies": [other], "emitters": [{"body": ball(0.0, json!({"group": 1})), "rate": 1}]}),
        );
        run(&mut simulation, 1);
        simulation.bodies().count() - 1
    };
    let floor =
        |y: f64| json!({"type": "static", "shape": {"plane": [0, 1, 0]}, "position": [3e7, y, 0]});
    assert_eq!([floor(-0.5), floor(-0.4), floor(9.0)].map(added), [1, 0, 0]);
    let others = [json!({}), json!({"asleep": true}), json!({"mask": 2}), json!({"sensor": true})];
    assert_eq!(others.map(|keys| added(ball(0.9, keys))), [0, 0, 1, 1]);
}

#[test]
fn an_emitter_fetches_only_what_is_near_it_from_the_device() {
    let mut scene = crowded();
    let far = json!({"counts": [20, 10, 10], "spacing": [2, 2, 2]});
    scene["bodies"] =
        json!([{"shape": {"box": [0.1, 0.1, 0.1]}, "position": [9, 0, 0], "repeat": far}]);
    let mut simulation = start_on(Backend::GpuResident, scene);
    run(&mut simulation, 10);
    let stats = simulation.world().stats().gpu.clone().unwrap();
    assert!(stats.waits == 2 && stats.readback_bytes < 2000 * 96 / 20, "{stats:?}");
}
