//! `rockfall run --backend exact`, and `rockfall verify`.

use serde_json::{Value, json};

use crate::exact::kit::{G, assert_close, ball, cube, ground};
use crate::program::folder::*;

#[test]
fn a_run_writes_doubles_and_the_true_times_of_its_events() {
    let folder = Folder::new();
    let outputs = "--out path.csv --out path.npy --out end.json --out end.glb --events events.csv";
    let report = folder.report(&format!(
        "run drop.json --backend exact --steps 30 {outputs} --expect exact.impacts==1"
    ));
    assert_eq!(
        (&report["backend"], &report["settings"]["backend"]),
        (&json!("exact"), &json!("exact"))
    );
    assert!(number(&report["quality"]["max_penetration"]) <= 1e-9);
    assert_close(folder.numbers("path.csv", "vy")[3 * 7 + 1], -G * 7.0 / 60.0, 1e-14);
    assert_eq!(std::fs::metadata(folder.path("path.npy")).unwrap().len(), 384 + 31 * 3 * 16 * 8);
    assert_eq!(folder.column("events.csv", "event"), ["began", "impact", "began"]);
    assert_close(folder.numbers("events.csv", "time")[1], (2.0 / G).sqrt(), 1e-10);
    folder.report("diff path.csv end.json --within 1e-12");
    assert!(
        folder
            .text("run drop.json --backend exact --steps 1")
            .contains("exact, to a precision of 1e-10")
    );
    let idle = folder.report("run drop.json --backend exact --steps 1 --substeps 8");
    assert_eq!(idle["warnings"], json!(["the exact backend has no use for substeps"]));
}

#[test]
fn what_it_lacks_is_refused_at_once_by_name() {
    let folder = Folder::new();
    let roller = json!({"shape": {"cylinder": {"radius": 1, "half_height": 1}}});
    let with_body = |keys| json!({"bodies": [ball([0.0; 3], keys)]});
    let pin = json!({"type": "ball", "bodies": [null, 0], "break_force": 5});
    let cases: [(Value, &str); 8] = [
        (
            with_body(roller.clone()),
            "bodies[0].shape: the exact backend has no contact for cylinders",
        ),
        (with_body(json!({"sensor": true})), "bodies[0].sensor"),
        (with_body(json!({"type": "passive"})), "no passive bodies"),
        (json!({"bodies": [], "timeline": [{"time": 9, "add": roller}]}), "entry at 9 s"),
        (
            json!({"bodies": [], "emitters": [{"body": {"shape": {"sphere": 1}}, "rate": 1}]}),
            "emitters",
        ),
        (json!({"bodies": [], "settings": {"bounds": [[0, 0, 0], [1, 1, 1]]}}), "settings.bounds"),
        (json!({"bodies": [ball([0.0; 3], json!({}))], "joints": [pin]}), "joints[0].break_force"),
        (
            json!({"bodies": [ground(json!({})), ball([0.0; 3], json!({"name": "deep"}))]}),
            r#"body 1 ("deep"): they overlap"#,
        ),
    ];
    for (scene, words) in cases {
        folder.write("lacking.json", scene.to_string());
        folder.refuses("run lacking.json --backend exact", words);
    }
    folder.refuses("run pyramid --backend exact", "no room for 5051 bodies, only for 500");
    folder.refuses("run drop.json --backend exact --out end.snap", "no snapshot");
    folder.refuses("verify pyramid", "no room for 5051 bodies");
    folder.refuses("verify drop.json --backend exact", "name cpu");
}

#[test]
fn a_crushed_body_ends_the_run_with_the_time_and_its_name() {
    let folder = Folder::new();
    let press = cube([0.0, 2.0, 0.0], json!({"type": "kinematic", "velocity": [0, -2, 0]}));
    let bodies = [ground(json!({})), cube([0.0, 0.5, 0.0], json!({"name": "nut"})), press];
    folder.write("press.json", json!({"dt": 0.1, "bodies": bodies}).to_string());
    let report = folder.ending("run press.json --backend exact --out path.csv", 4);
    let message = report["error"]["message"].as_str().unwrap();
    assert!(message.contains("at 0.25") && message.contains(r#"body 1 ("nut")"#), "{message}");
    assert_eq!((&report["error"]["kind"], &report["steps"]), (&json!("gave_up"), &json!(2)));
    assert_eq!(folder.numbers("path.csv", "step").last(), Some(&2.0));
}

#[test]
fn verify_finds_the_order_and_the_cheapest_substeps() {
    let folder = Folder::new();
    folder.write("fall.json", json!({"bodies": [ball([0.0; 3], json!({}))]}).to_string());
    // A semi-implicit fall is ahead by g t h / 2, where h is a substep.
    let report = folder.report("verify fall.json --steps 60 --within 0.015");
    assert_close(number(&report["settings"][3]["position_error"]), G / 480.0, 1e-5);
    assert_close(number(&report["settings"][3]["order"]), 1.0, 0.01);
    assert_eq!(
        (&report["cheapest"]["substeps"], &report["chaos"]["chaotic"]),
        (&json!(8), &json!(false))
    );
    assert!(folder.text("verify fall.json --steps 60").contains("within 10.0 mm is --substeps 16"));
    assert!(folder.ending("verify fall.json --within 1e-6 --ladder 1,2", 1)["cheapest"].is_null());
}

#[test]
fn verify_says_when_a_scene_is_chaotic() {
    let folder = Folder::new();
    let dome = json!({"type": "static", "shape": {"sphere": 0.5}});
    let bodies = [dome, ball([0.0, 2.0, 0.0], json!({"restitution": 1, "friction": 0}))];
    folder.write("dome.json", json!({"bodies": bodies}).to_string());
    let report = folder.report("verify dome.json --steps 400 --ladder 4");
    assert_eq!(report["chaos"]["chaotic"], true);
    assert!((2.0..6.0).contains(&number(&report["chaos"]["horizon"])));
}

#[test]
fn a_saved_scene_stays_on_the_backend() {
    let folder = Folder::new();
    folder.report("run die --backend exact --steps 1 --out end.json");
    assert_eq!(folder.report("run end.json --steps 1")["backend"], "exact");
}
