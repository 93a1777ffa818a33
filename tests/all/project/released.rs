//! The files that earlier releases wrote still open whole. `tests/released/write` made them.
//!
//! Results change between releases, so only what is loaded is compared exactly.

use std::path::{Path, PathBuf};

use glam::Vec3;
use rockfall::scene::{Scale, Scene, Simulation};
use serde_json::Value;

use crate::program::folder::{Folder, number};
use crate::scene::kit::{body, json_of, run};

/// Each is a scene, and the backend that took its first 90 steps.
const RUNS: [&str; 5] = ["yard.cpu", "yard.gpu", "yard.gpu-resident", "trees.cpu", "trees.gpu"];

/// The file of this name from each release.
fn released(name: &str) -> Vec<PathBuf> {
    let all = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").read_dir().unwrap();
    let folders = all.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let files: Vec<_> = folders.map(|folder| folder.join(name)).collect();
    assert!(!files.is_empty());
    files
}

fn snapshots() -> impl Iterator<Item = PathBuf> {
    RUNS.into_iter().flat_map(|run| released(&format!("{run}.snap")))
}

fn json_in(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// Opens it on the backend that it names, unless another is given.
fn open(path: &Path, backend: Option<&str>) -> Simulation {
    Simulation::open(path.to_str().unwrap(), Scale::Default, |settings| {
        backend.map_or(Ok(()), |backend| settings.set("backend", backend))
    })
    .unwrap()
}

/// The scene with each body's shape in place of its name, which a snapshot does not keep.
fn with_shapes_in_place(mut scene: Value) -> Value {
    let shapes = scene.as_object_mut().unwrap().remove("shapes").unwrap_or_default();
    for (list, at) in [("bodies", "/shape"), ("timeline", "/add/shape")] {
        let entries = scene.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        for shape in entries.filter_map(|entry| entry.pointer_mut(at)) {
            *shape = shape.as_str().map_or(&*shape, |name| &shapes[name]).clone();
        }
    }
    scene
}

/// Checks that `new` has every key of `old`, at any depth, and that `agree` holds for their values.
fn assert_covers(new: &Value, old: &Value, place: &str, agree: fn(&Value, &Value) -> bool) {
    assert!(agree(new, old), "{place} was {old}, and is {new}");
    for (key, old) in old.as_object().into_iter().flatten() {
        let new = new.get(key).unwrap_or_else(|| panic!("{place} has lost {key}"));
        assert_covers(new, old, &format!("{place}.{key}"), agree);
    }
    let [new, old] = [new, old].map(|list| list.as_array().into_iter().flatten());
    for (index, (new, old)) in new.zip(old).enumerate() {
        assert_covers(new, old, &format!("{place}[{index}]"), agree);
    }
}

/// A joint's coordinate is worked out from the poses, so its last digit may differ.
fn same_value(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Number(_), Value::Number(_)) => (number(new) - number(old)).abs() < 1e-6,
        (Value::Array(new), Value::Array(old)) => new.len() == old.len(),
        (Value::Object(_), Value::Object(_)) => true,
        _ => new == old,
    }
}

fn same_type(new: &Value, old: &Value) -> bool {
    old.is_null() || std::mem::discriminant(new) == std::mem::discriminant(old)
}

fn assert_same_scene(scene: &Scene, saved: &Path) {
    let [new, old] = [json_of(scene), json_in(saved)].map(with_shapes_in_place);
    assert_covers(&new, &old, &saved.display().to_string(), same_value);
}

#[test]
fn a_snapshot_holds_the_scene_that_was_saved_beside_it() {
    for path in snapshots() {
        let simulation = open(&path, None);
        assert_eq!((simulation.world().steps(), simulation.world().time()), (90, 1.5));
        assert_same_scene(&simulation.to_scene(), &path.with_extension("saved.json"));
    }
}

#[test]
fn a_snapshot_holds_the_indices_and_bits_of_its_trajectory() {
    for path in snapshots() {
        let folder = Folder::new();
        let mut command = folder.command("diff --within 0 --json");
        command.arg(&path).arg(path.with_extension("csv"));
        let difference = crate::program::folder::document(&command.output().unwrap(), 0);
        assert_eq!(difference["first_different_step"], Value::Null, "{path:?}: {difference}");
    }
}

#[test]
fn a_snapshot_keeps_its_contacts_and_its_sleepers() {
    for path in snapshots() {
        let mut simulation = open(&path, Some("cpu"));
        assert_eq!(simulation.warnings(), [""; 0], "{path:?}");
        let report = json_in(&path.with_extension("report.json"));
        let counts = simulation.world().counts();
        assert_eq!(report["counts"]["awake"], counts.awake, "{path:?}");
        assert_eq!(report["counts"]["manifolds"], counts.manifolds, "{path:?}");
        let sleeper = simulation.find("sleeper").unwrap();
        let before = body(&simulation, sleeper).precise_position();
        run(&mut simulation, 10);
        assert!(body(&simulation, sleeper).is_asleep(), "{path:?}");
        assert_eq!(body(&simulation, sleeper).precise_position(), before);
    }
}

/// Steps on to 3 s of the scene's own time, of which `done` steps are behind it.
fn assert_goes_on(path: &Path, backend: Option<&str>, done: u32) {
    let mut simulation = open(path, backend);
    let energy = simulation.world().energy();
    run(&mut simulation, 180 - done);
    let world = simulation.world();
    assert!(world.max_joint_gap() < 0.005 && world.max_penetration().unwrap() < 0.01, "{path:?}");
    let named = |name| simulation.body(simulation.find(name).unwrap()).unwrap();
    let joint = |name| world.joint(simulation.joint_handle(name).unwrap()).unwrap();
    let near = |what: &str, found: f64, expected: f64| {
        assert!((found - expected).abs() < 0.05, "{path:?}: {what} is {found}, not {expected}");
    };
    assert!(named("sleeper").is_asleep(), "{path:?}");
    if simulation.find("gate").is_ok() {
        assert_eq!(world.counts().trees, 2);
        // The damped arm swings on, and loses energy.
        assert!(Vec3::from(named("hand").velocity()).length() > 0.5, "{path:?}");
        assert!((10.0..200.0).contains(&(energy - world.energy())), "{path:?}");
        return;
    }
    near("the timeline's motor", joint("axle").speed().into(), -3.0);
    near("the gear", joint("spindle").speed().into(), 6.0);
    near("the track", joint("rail").coordinate(), 1.5);
    near("the lift's rider", named("rider").precise_position()[1], 1.7);
    near("the stone on the mesh", named("stone").precise_position()[1], 0.25);
    near("the timeline's body", named("late").precise_position()[1], 0.0);
    assert!(simulation.body(simulation.find("doomed").unwrap_or(u64::MAX)).is_none(), "{path:?}");
    let emitted = world.bodies().filter(|body| body.kind() == rockfall::BodyKind::Passive);
    assert_eq!(emitted.count(), 3, "{path:?}");
}

#[test]
fn every_snapshot_goes_on_with_the_cpu() {
    snapshots().for_each(|path| assert_goes_on(&path, Some("cpu"), 90));
}

#[test]
fn snapshots_of_gpu_go_on_there() {
    let paths = [released("yard.gpu.snap"), released("trees.gpu.snap")].concat();
    paths.iter().for_each(|path| assert_goes_on(path, None, 90));
}

#[test]
fn snapshots_of_gpu_resident_go_on_there() {
    released("yard.gpu-resident.snap").iter().for_each(|path| assert_goes_on(path, None, 90));
}

#[test]
fn written_and_saved_scenes_open_whole_and_go_on() {
    for path in [released("yard.json"), released("trees.json")].concat() {
        assert_goes_on(&path, Some("cpu"), 0);
    }
    for path in snapshots().map(|path| path.with_extension("saved.json")) {
        assert_same_scene(&Scene::load(&path).unwrap(), &path);
        assert_goes_on(&path, Some("cpu"), 90);
    }
}

#[test]
fn a_recording_replays() {
    for path in released("recording.json") {
        let mut simulation = open(&path, None);
        run(&mut simulation, 70);
        // Pushed to 3 m/s, the puck slides for v² / 2μg.
        let slide = body(&simulation, simulation.find("puck").unwrap()).position()[0];
        assert!((slide - 9.0 / (2.0 * 0.6 * 9.81)).abs() < 0.03, "{slide}");
    }
}

#[test]
fn a_report_has_every_key_that_it_had() {
    for path in [released("yard.cpu.report.json"), released("trees.gpu.report.json")].concat() {
        let (old, folder) = (json_in(&path), Folder::new());
        let backend = old["backend"].as_str().unwrap();
        let mut command = folder.command(&format!("run --steps 12 --backend {backend} --json"));
        command.arg(path.with_file_name(old["scene"]["source"].as_str().unwrap()));
        let new = crate::program::folder::document(&command.output().unwrap(), 0);
        assert_covers(&new, &old, "the report", same_type);
    }
}

#[test]
fn bench_compares_with_an_old_baseline() {
    for path in released("baseline.json") {
        let (old, folder) = (json_in(&path), Folder::new());
        std::fs::copy(&path, folder.path("old.json")).unwrap();
        // The margin keeps the verdict from resting on this machine's speed.
        let new = folder.report("bench --baseline old.json --repeats 2 --margin 1e9");
        assert_eq!(new["baseline"][0]["baseline_ms"], old["cases"][0]["step_ms"]);
        assert_covers(&new, &old, "the results", same_type);
    }
}
