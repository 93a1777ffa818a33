//! `--expect` over a whole run and on single bodies, and the example of docs/ci.md.

use serde_json::{Value, json};

use crate::program::folder::{Folder, document, number};

const BACKENDS: [&str; 4] = ["cpu", "gpu", "gpu-resident", "exact"];

fn met(report: &Value) -> Vec<bool> {
    report["expectations"].as_array().unwrap().iter().map(|it| it["met"] == true).collect()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, within: f64) {
    assert!((number(found) - expected).abs() < within, "{found} is not {expected}");
}

/// The page's scene, and the arguments of each `run` and `diff` in its job.
fn ci_example() -> (&'static str, Vec<String>) {
    let page = include_str!("../../../docs/ci.md");
    let block = |fence| page.split_once(fence).unwrap().1.split_once("```").unwrap().0;
    let script = block("```sh").replace("\\\n", "").replace('\'', "");
    let commands = script.lines().filter_map(|line| line.strip_prefix("rockfall "));
    let commands = commands.filter(|line| *line != "devices");
    (block("```json"), commands.map(|line| line.split(" --json").next().unwrap().into()).collect())
}

fn ci_folder(scene: &str) -> Folder {
    let folder = Folder::new();
    for name in ["scenes", "results"] {
        std::fs::create_dir(folder.path(name)).unwrap();
    }
    folder.write("scenes/crates.json", scene);
    folder
}

#[test]
fn the_ci_example_passes_a_stack_that_stands() {
    let (scene, commands) = ci_example();
    let folder = ci_folder(scene);
    let reports: Vec<_> = commands.iter().map(|command| folder.report(command)).collect();
    assert_eq!((reports.len(), met(&reports[0])), (3, vec![true; 5]));
}

#[test]
fn the_ci_example_fails_a_stack_that_has_toppled_and_lies_at_rest() {
    let (scene, commands) = ci_example();
    let report = ci_folder(&scene.replace("[20, 0, 0]", "[200, 0, 0]")).ending(&commands[0], 1);
    let verdicts = met(&report);
    assert_eq!((&verdicts[..2], &verdicts[3..]), (&[false; 2][..], &[true; 2][..]), "{report}");
    assert!(number(&report["quality"]["max_penetration"]) < 0.02);
    assert!(number(&report["bodies"]["top"]["position"]["y"]) < 2.0);
}

#[test]
fn a_throw_that_ends_where_it_began_is_seen_on_every_backend() {
    let folder = Folder::new();
    let ball = json!({"name": "ball", "shape": {"sphere": 0.5}, "position": [1, 2, 3], "velocity": [0, 2, 0]});
    folder.write(
        "throw.json",
        json!({"gravity": [0, -10, 0], "dt": 0.02, "bodies": [ball]}).to_string(),
    );
    for backend in BACKENDS {
        let report = folder.ending(
            &format!(
                "run throw.json --steps 20 --backend {backend} --expect quality.max_drift<0.1 \
                 --expect quality.worst.drift<0.1 --expect bodies.ball.drift<0.1 \
                 --expect bodies.0.worst.drift<0.1 --expect quality.worst.speed<2.1"
            ),
            1,
        );
        assert_eq!(met(&report), [true, false, true, false, true], "{backend}");
        let (ball, worst) = (&report["bodies"]["ball"], &report["quality"]["worst"]);
        assert_eq!(ball, &report["bodies"]["0"]);
        assert_eq!(ball["worst"]["drift"], worst["drift"]);
        assert_near(&worst["drift"], 0.2, 0.01);
        assert_near(&worst["speed"], 2.0, 0.01);
        assert_near(&ball["max"]["y"], 2.2, 0.01);
        assert_near(&ball["min"]["y"], 2.0, 0.02);
        assert_near(&ball["position"]["z"], 3.0, 1e-6);
    }
}

#[test]
fn an_overlap_that_has_mended_is_still_the_worst() {
    let folder = Folder::new();
    let timeline = json!([{"time": 0.05, "edit": 2, "position": [3, 0.3, 0]}]);
    folder.write_scene("sunk.json", json!({"timeline": timeline}));
    for backend in &BACKENDS[..3] {
        let gates = "--expect quality.max_penetration<0.05 --expect quality.worst.penetration<0.05";
        let run = format!("run sunk.json --steps 24 --backend {backend} {gates}");
        assert_eq!(met(&folder.ending(&run, 1)), [true, false], "{backend}");
    }
    folder
        .report("run drop.json --steps 40 --backend exact --expect quality.worst.penetration<1e-6");
}

#[test]
fn a_run_looks_at_its_bodies_only_when_asked_and_is_not_changed_by_it() {
    let (folder, run) = (Folder::new(), "run pile --size 30 --steps 30 --backend gpu-resident");
    let plain = folder.report(&format!("{run} --expect quality.worst.overlap<1"));
    let watched = folder
        .report(&format!("{run} --expect bodies.9.drift>0 --expect quality.worst.penetration<1"));
    assert_eq!(plain["hash"], watched["hash"]);
    assert!(number(&plain["gpu"]["readback_bytes"]) < number(&watched["gpu"]["readback_bytes"]));
    assert!(plain["quality"]["worst"].get("drift").is_none() && plain["bodies"] == json!({}));
}

#[test]
fn bodies_that_come_and_go_are_judged_while_they_are_there() {
    let folder = Folder::new();
    let add = |time, name| json!({"time": time, "add": {"name": name, "shape": {"sphere": 0.5}, "position": [9, 7, 0]}});
    let timeline = json!([add(0.1, "late"), {"time": 0.2, "remove": "bob"}, add(5.0, "never")]);
    folder.write_scene("busy.json", json!({"timeline": timeline}));
    for backend in BACKENDS {
        let report = folder.ending(
            &format!(
                "run busy.json --steps 18 --backend {backend} --expect bodies.bob.drift<9 \
                 --expect bodies.bob.present==false --expect bodies.bob.position.y==null \
                 --expect bodies.late.max.y>6.99 --expect bodies.late.index==3 \
                 --expect bodies.never.worst.drift<9"
            ),
            1,
        );
        assert_eq!(met(&report), [false, true, true, true, true, false], "{backend}");
        assert!(report["error"]["message"].as_str().unwrap().contains("not in the world"));
        // Each of the two has fallen for 0.2 s.
        assert_near(&report["bodies"]["bob"]["worst"]["drift"], 0.196, 0.01);
        assert_near(&report["bodies"]["late"]["drift"], 0.196, 0.01);
    }
}

#[test]
fn drift_after_a_snapshot_is_from_the_start_of_the_scene() {
    let folder = Folder::new();
    folder.report("run drop.json --steps 60 --out end.snap");
    folder.report(
        "run end.snap --steps 5 --expect bodies.bob.worst.drift>0.9 --expect bodies.bob.max.y<0.6",
    );
}

#[test]
fn any_name_can_be_asked_for() {
    let bare = ["Cube.001", "left arm", "a.drift", "worst", "石/🪨[0]", "+1", "it's \"it\""];
    let awkward = ["a<=b!", "\"quoted\\", "a.worst", " edge ", "line\nbreak"];
    let names = || bare.iter().chain(&awkward).zip(0..);
    let ball = |(name, x)| json!({"name": name, "shape": {"sphere": 0.1}, "position": [x, 0, 0]});
    let folder = Folder::new();
    folder
        .write("names.json", json!({"bodies": names().map(ball).collect::<Vec<_>>()}).to_string());
    let conditions = (names().map(|(name, x)| (json!(name).to_string(), x)))
        .chain(names().take(bare.len()).map(|(name, x)| (name.to_string(), x)))
        .flat_map(|(name, x)| {
            [format!("bodies.{name}.position.x == {x}"), format!("bodies.{name}.drift<1")]
        });
    let mut command = folder.command("run names.json --steps 1 --json");
    command.args(conditions.flat_map(|condition| ["--expect".to_owned(), condition]));
    let report = document(&command.output().unwrap(), 0);
    assert!(names().all(|(name, index)| report["bodies"][name]["index"] == index));
}

#[test]
fn unknown_bodies_and_keys_are_refused_before_the_run() {
    let folder = Folder::new();
    for (condition, words) in [
        ("bodies.bobb.drift<1", r#"unknown name "bobb"; did you mean "bob"?"#),
        ("bodies.3.drift<1", "never has a body 3"),
        ("bodies..drift<1", "unknown name"),
        ("bodies.bob.drfit<1", ".worst.drift"),
        ("bodies.bob<1", ".position.y"),
        ("bodies<1", "bodies.NAME"),
        (r#"bodies."bob"<1"#, ".position.y"),
        (r#"bodies."bob.drift<1"#, "close the quotes"),
        ("bodies.a<b.drift<1", "double quotes"),
        ("bodies.bob.position<1", "x, y, z"),
        ("bodies.bob.drift<far", "bodies.bob.drift is a number"),
        ("bodies.bob.present==1", "true or false"),
        ("quality.worst.drfit<1", "quality.worst.drift"),
    ] {
        folder.refuses(&format!("run drop.json --out a.csv --expect {condition}"), words);
    }
}
