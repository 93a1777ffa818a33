//! The built-in scenes and their scales.

use rockfall::scene::{Scale, Scene, Simulation, built_ins};
use serde_json::{Value, json};

use crate::scene::kit::*;

fn bodies(name: &str, scale: Scale) -> Vec<Value> {
    json_of(&Scene::built_in(name, scale).unwrap())["bodies"].as_array().unwrap().clone()
}

#[test]
fn every_scene_runs_with_sleep_off_and_starts_without_overlap() {
    for scene in built_ins() {
        let mut simulation =
            Simulation::open(scene.name, Scale::Count(120), |s| s.set("backend", "cpu")).unwrap();
        assert!(!simulation.world().settings().sleep);
        assert!(simulation.world().max_penetration().unwrap() < 1e-5, "{}", scene.name);
        let from_file = start(json_of(&Scene::built_in(scene.name, Scale::Count(120)).unwrap()));
        assert_eq!(from_file.world().hash(), simulation.world().hash(), "{}", scene.name);
        run(&mut simulation, 2);
        assert!(simulation.bodies().count() > 2, "{}", scene.name);
    }
}

#[test]
fn scales_give_the_expected_counts() {
    for (name, scale, count) in [
        ("pyramid", Scale::Default, 5051),
        ("pyramid3d", Scale::Default, 9456),
        ("towers", Scale::Default, 10_001),
        ("tower", Scale::Default, 21),
        ("pile", Scale::Default, 10_005),
        ("balls", Scale::Size(1), 6),
        ("pyramid", Scale::Size(20), 211),
        ("pyramid", Scale::Count(1000), 991),
        ("pyramid3d", Scale::Count(1000), 1016),
        ("towers", Scale::Count(1), 11),
        ("pile", Scale::Count(2000), 2005),
    ] {
        assert_eq!(bodies(name, scale).len(), count, "{name} {scale:?}");
    }
}

#[test]
fn stacks_are_laid_out_from_the_ground_up() {
    let positions = |name, size| -> Value {
        bodies(name, Scale::Size(size))[1..].iter().map(|body| body["position"].clone()).collect()
    };
    assert_eq!(
        positions("pyramid", 2),
        json!([[-0.5, 0.5, 0.0], [0.5, 0.5, 0.0], [0.0, 1.5, 0.0]])
    );
    assert_eq!(positions("pyramid3d", 2)[1], json!([-0.5, 0.5, 0.5]));
    assert_eq!(positions("towers", 5)[49], json!([-1.5, 9.5, -1.5]));
}

/// Benchmarks are compared across releases and engines, so these numbers must never change.
#[test]
fn the_pile_and_the_balls_keep_their_numbers() {
    assert_eq!(
        bodies("pile", Scale::Size(100))[104],
        json!({"shape": {"capsule": {"radius": 0.3, "half_height": 0.35}}, "rotation": [0.7431026, 0.6222216, 0.2166399, 0.1170725], "position": [0.8387, 4.2, 2.3694]})
    );
    assert_eq!(
        bodies("balls", Scale::Size(100))[104],
        json!({"shape": {"sphere": 0.5}, "position": [0.5633, 3.4, 1.8]})
    );
}

#[test]
fn the_fountain_levels_off() {
    let mut fountain =
        Simulation::open("fountain", Scale::Size(5), |s| s.set("backend", "cpu")).unwrap();
    run(&mut fountain, 130);
    let level = fountain.bodies().count();
    assert!((590..=601).contains(&level), "{level}");
    run(&mut fountain, 70);
    assert_eq!(fountain.bodies().count(), level);
    assert_eq!(indices(&fountain).last(), Some(&1000));
}

#[test]
fn unknown_names_and_impossible_scales_are_refused() {
    let open = |name, scale| Simulation::open(name, scale, |s| s.set("memory_limit_mb", "64"));
    assert_refused(open("piramid", Scale::Default), &[r#"did you mean "pyramid"?"#]);
    assert_refused(open("zzz", Scale::Default), &["balls", "fountain", "towers"]);
    for scene in built_ins() {
        for scale in [Scale::Size(u64::MAX), Scale::Size(20_000_000), Scale::Count(u64::MAX)] {
            assert_refused(open(scene.name, scale), &[scene.name, "limit of 10000000"]);
        }
        assert_refused(open(scene.name, Scale::Size(0)), &["1 or more"]);
        assert_refused(open(scene.name, Scale::Count(5_000_000)), &[scene.name, "limit of 64 MB"]);
    }
}
