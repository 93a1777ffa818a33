//! `rockfall diff` on files whose differences are known.

use serde_json::json;

use crate::program::folder::{Folder, number};

/// A trajectory of bodies at rest, from rows of a step, a body and its x.
fn trajectory(rows: &[(u32, u32, f64)]) -> String {
    let rows = rows.iter().map(|(step, body, x)| {
        format!("{step},{},{body},{x},0,0,0,0,0,1,0,0,0,0,0,0\n", f64::from(*step) / 60.0)
    });
    "step,time,body,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz\n".to_owned() + &rows.collect::<String>()
}

#[test]
fn final_states_differ_by_distance_angle_and_speed() {
    let folder = Folder::new();
    let ball = |position: [f64; 3], rotation: [f64; 4], velocity: [f64; 3]| json!({ "shape": { "sphere": 1 }, "position": position, "rotation": rotation, "velocity": velocity });
    let still = ball([0.0; 3], [0.0, 0.0, 0.0, 1.0], [0.0; 3]);
    let negated = ball([0.0; 3], [0.0, 0.0, 0.0, -1.0], [0.0; 3]);
    let moved = ball([3.0, 4.0, 0.0], [0.0, 0.1_f64.sin(), 0.0, 0.1_f64.cos()], [0.0, 0.0, 2.0]);
    folder.write("a.json", json!({ "bodies": [still, still] }).to_string());
    folder.write("b.json", json!({ "bodies": [negated, moved] }).to_string());
    let report = folder.report("diff a.json b.json");
    assert_eq!((&report["position"]["max"], &report["position"]["body"]), (&json!(5.0), &json!(1)));
    assert!((number(&report["rotation"]["max"]) - 0.2).abs() < 1e-6);
    assert_eq!(report["velocity"]["max"], 2.0);
    assert_eq!(report["rms_position"], 12.5_f64.sqrt());
    folder.report("diff a.json b.json --within 5");
    folder.ending("diff a.json b.json --within 4.99", 1);
}

#[test]
fn trajectories_are_compared_at_the_times_that_they_share() {
    let folder = Folder::new();
    folder.write(
        "a.csv",
        trajectory(&[(0, 1, 0.0), (1, 1, 9.0), (2, 1, 0.0), (4, 1, 0.0), (6, 1, 0.0)]),
    );
    folder.write("b.csv", trajectory(&[(0, 1, 0.0), (2, 1, 0.25), (4, 1, 0.5), (6, 1, 0.0)]));
    let report = folder.report("diff a.csv b.csv --within 0.5");
    assert_eq!(report["position"], json!({ "max": 0.5, "body": 1, "step": 4 }));
    assert_eq!((&report["frames"], &report["unmatched_frames"]), (&json!(4), &json!(1)));
    assert_eq!(report["first_different_step"], 2);
    assert!(folder.text("diff a.csv b.csv").contains("body 1, step 4"));
}

#[test]
fn a_missing_body_or_an_early_end_is_never_within() {
    let folder = Folder::new();
    folder.write("full.csv", trajectory(&[(0, 0, 0.0), (0, 1, 0.0), (1, 0, 0.0), (1, 1, 0.0)]));
    folder.write("lost.csv", trajectory(&[(0, 0, 0.0), (0, 1, 0.0), (1, 1, 0.0)]));
    folder.write("short.csv", trajectory(&[(0, 0, 0.0), (0, 1, 0.0)]));
    assert_eq!(folder.ending("diff lost.csv full.csv --within 9", 1)["unmatched_states"], 1);
    assert_eq!(folder.ending("diff full.csv short.csv --within 9", 1)["ends_differ"], true);
}

#[test]
fn a_scene_file_matches_the_snapshot_of_a_run_that_removed_a_body() {
    let folder = Folder::new();
    folder.write_scene("gone.json", json!({ "timeline": [{ "time": 0.1, "remove": "bob" }] }));
    folder.report("run gone.json --steps 10 --out end.json --out end.snap");
    assert_eq!(folder.report("diff end.snap end.json --within 1e-9")["states"], 2);
}

#[test]
fn a_malformed_trajectory_is_refused_at_its_line() {
    let folder = Folder::new();
    let good = trajectory(&[(0, 0, 7.0), (1, 0, 8.0)]);
    folder.write("good.csv", &good);
    for (text, words) in [
        (String::new(), "bad.csv, line 1"),
        (good.replace(",8,", ",NaN,"), "line 3: x must be a finite number"),
        (good.replace(",8,", ","), "line 3: the row has 15 cells"),
        (good.replace("0,0,0,1,", "0,0,0,0,"), "line 2: the quaternion"),
        (trajectory(&[(1, 0, 0.0), (0, 0, 0.0)]), "line 3: the row is out of order"),
        (trajectory(&[(5, 0, 0.0)]), "share no time"),
        ("0".repeat(100_000), "too long"),
    ] {
        folder.write("bad.csv", text);
        folder.refuses("diff good.csv bad.csv", words);
    }
    folder.refuses("diff good.csv absent.csv", "absent.csv");
    folder.refuses("diff good.csv pyramid", ".json, .snap and .csv");
    folder.refuses("diff good.csv good.csv --within -1", "0 or more");
}
