//! Loads, contact forces and impacts in the files of `run` and the replies of `drive`.

use rockfall::scene::{Driver, Scale};
use serde_json::{Value, json};

use crate::program::folder::{Folder, number};

const WEIGHT: f64 = 2.0 * 9.81;

/// Three cubes of 2 kg in a column, and a ball that strikes the ground in the step in which it expires.
fn folder() -> Folder {
    let folder = Folder::new();
    let cube =
        |y: f64| json!({"shape": {"box": [0.5, 0.5, 0.5]}, "position": [0, y, 0], "mass": 2});
    let ball = json!({"shape": {"sphere": 0.5}, "position": [3, 0.6, 0], "velocity": [0, -20, 0], "mass": 1,
        "restitution": 0.5, "lifetime": 0.01, "impact_threshold": 10, "tag": u64::MAX});
    let ground = json!({"type": "static", "shape": {"box": [20, 1, 20]}, "position": [0, -1, 0]});
    let scene = json!({"bodies": [ground, cube(0.5), cube(1.5), cube(2.5), ball]});
    folder.write("column.json", scene.to_string());
    folder
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let is_close =
        |(found, expected): (&f64, &f64)| (found - expected).abs() <= 0.01 * expected.abs() + 1e-3;
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_close), "{found:?}");
}

#[test]
fn a_trajectory_has_loads_when_asked_and_contact_forces_have_a_file() {
    let folder = folder();
    let outputs = "--loads --out a.csv --out a.npy --contacts c.csv --bodies 1-2";
    folder.report(&format!("run column.json --steps 70 --every 60 {outputs}"));
    let loads = folder.numbers("a.csv", "load");
    assert_close(&loads, &[0.0, 0.0, 3.0, 2.0, 3.0, 2.0].map(|cubes| cubes * WEIGHT));
    let array = std::fs::read(folder.path("a.npy")).unwrap();
    assert!(String::from_utf8_lossy(&array[..384]).contains("('wz', '<f4'), ('load', '<f4')]"));
    let last = |row: &[u8]| f32::from_le_bytes(row[88..].try_into().unwrap());
    assert!(array[384..].chunks(92).map(last).eq(loads.iter().map(|&load| load as f32)));
    folder.report("run column.json --steps 70 --every 60 --out plain.csv --bodies 1-2");
    folder.report("diff a.csv plain.csv --within 0");

    assert_eq!(folder.column("c.csv", "step"), ["60", "60", "60", "70", "70", "70"]);
    assert_eq!(folder.column("c.csv", "other").concat(), "123123");
    assert_close(&folder.numbers("c.csv", "fy")[3..], &[3.0 * WEIGHT, 2.0 * WEIGHT, WEIGHT]);
    assert_close(&folder.numbers("c.csv", "y")[3..], &[0.0, 1.0, 2.0]);

    folder.refuses("run drop.json --backend exact --loads --out b.csv", "--loads");
    folder.refuses("run drop.json --backend exact --contacts b.csv", "--contacts");
    folder.refuses("run column.json --contacts b.txt", "ending in .csv");
    let idle = folder.report("run column.json --steps 0 --loads");
    assert!(idle["warnings"][0].as_str().unwrap().contains("--loads"));
}

#[test]
fn an_impact_is_written_with_the_index_and_tag_of_a_body_that_has_gone() {
    let folder = folder();
    let report = folder.report("run column.json --steps 5 --events e.csv");
    assert_eq!(report["events"]["impacts"], 1);
    assert_eq!(folder.column("e.csv", "event"), ["impact", "expired"]);
    let first = |name: &str| folder.column("e.csv", name).remove(0);
    assert_eq!(
        ["body", "other", "tag", "other_tag"].map(first),
        ["0", "4", "0", "18446744073709551615"]
    );
    let numbers = ["speed", "impulse", "x", "y", "ny"].map(|name| first(name).parse().unwrap());
    assert_close(&numbers, &[20.0, 30.0, 3.0, 0.0, 1.0]);

    folder.report("run column.json --steps 0 --out saved.json");
    assert_eq!(folder.report("run saved.json --steps 5")["events"]["impacts"], 1);
    folder.write("one.json", r#"{"bodies": [{"shape": {"sphere": 1}, "impact_threshold": 0}]}"#);
    folder.refuses("run one.json --backend exact", "impact_threshold");
}

#[test]
fn drive_gives_impacts_and_loads() {
    let folder = folder();
    let path = folder.path("column.json");
    let mut driver =
        Driver::open(path.to_str().unwrap(), Scale::Default, false, |_| Ok(())).unwrap();
    let mut ask = |request: Value| {
        let reply = driver.reply(request.to_string().as_bytes(), || true);
        serde_json::from_str::<Value>(&reply).unwrap().get("ok").expect(&reply).clone()
    };
    ask(json!({"edit": 4, "set": {"impact_threshold": 29}}));
    ask(json!({"step": 30}));
    let impact = &ask(json!({"get": "events"}))[0];
    assert_eq!((&impact["event"], &impact["tags"]), (&json!("impact"), &json!([0, u64::MAX])));
    assert_close(
        &[&impact["impulse"], &impact["point"][0], &impact["normal"][1]].map(number),
        &[30.0, 3.0, 1.0],
    );
    let loads = ask(json!({"get": "loads", "of": [3, 1]}));
    assert_close(&[0, 1].map(|at| number(&loads[at]["load"])), &[WEIGHT, 3.0 * WEIGHT]);
}
