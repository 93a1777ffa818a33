//! `rockfall bench` on tiny scenes. Baselines are rewritten, so that no verdict rests on a clock.

use serde_json::{Value, json};

use crate::program::folder::{Folder, number};

const TINY: &str = "bench --scenes towers --sizes 20,40 --steps 2 --repeats 2";

#[test]
fn the_suite_checks_both_solvers_then_times_every_backend() {
    let folder = Folder::new();
    let results = folder.report(&format!("{TINY} --out results.json"));
    assert_eq!(serde_json::from_str::<Value>(&folder.read("results.json")).unwrap(), results);
    for solver in ["pgs", "jacobi"] {
        let checks = results["checks"].as_array().unwrap();
        assert!(checks.iter().any(|check| check["solver"] == solver && check["passed"] == true));
    }
    let cases = results["cases"].as_array().unwrap();
    let ran: Vec<_> = cases.iter().map(|case| json!([case["bodies"], case["backend"]])).collect();
    let all = [21, 41].map(|bodies| ["cpu", "gpu", "gpu-resident"].map(|it| json!([bodies, it])));
    assert_eq!(ran, all.concat());
    for case in cases {
        let [a, b] = [0, 1].map(|sample| number(&case["samples_ms"][sample]));
        assert_eq!(number(&case["noise_ms"]), (a - b).abs());
        assert!(number(&case["max_drift"]) > 0.0 && number(&case["max_penetration"]) < 0.02);
        let timestamps = results["machine"]["adapter"]["timestamps"] == true;
        assert_eq!(case["kernels_ms"].is_object(), timestamps && case["backend"] != "cpu");
    }
}

#[test]
fn a_baseline_passes_a_faster_run_and_fails_an_unfinished_one() {
    let folder = Folder::new();
    let mut results = folder.report(&format!("{TINY} --backends cpu"));
    for (case, step_ms) in [(0, 1e9), (1, 1e-9)] {
        results["cases"][case]["step_ms"] = json!(step_ms);
        results["cases"][case]["noise_ms"] = json!(0.0);
    }
    results["machine"]["threads"] = json!(999);
    folder.write("base.json", results.to_string());
    let faster = folder.report("bench --baseline base.json --sizes 20");
    assert_eq!(faster["baseline"][0]["passed"], true);
    assert!(faster["warnings"][0].as_str().unwrap().contains("threads 999"));

    // Real noise could excuse any time, so the slower run is one that cannot be timed at all.
    let unfinished = folder.ending("bench --baseline base.json --sizes 40 --budget 1e-9", 1);
    assert_eq!(unfinished["baseline"][0]["passed"], false);
    assert!(unfinished["error"]["message"].as_str().unwrap().contains("towers of 40 on cpu"));
}

#[test]
fn equal_error_takes_more_substeps_and_a_baseline_keeps_its_mode() {
    let folder = Folder::new();
    let tall = "bench --scenes pyramid --sizes 500 --steps 10 --repeats 2 --backends cpu";
    let fixed = folder.report(&format!("{tall} --out fixed.json"));
    let free = folder.report(&format!("{tall} --equal-error --out free.json"));
    assert_eq!([&fixed["substeps"], &free["substeps"]], [&json!(4), &Value::Null]);
    let figures = |key: &str| [&fixed, &free].map(|results| number(&results["cases"][0][key]));
    let ([four, more], [soft, stiff]) = (figures("mean_substeps"), figures("max_drift"));
    assert!(four == 4.0 && more > 4.0 && more <= figures("max_substeps")[1], "{four}, {more}");
    assert!(stiff < soft, "{stiff} against {soft}");
    for (file, then) in [("fixed.json", &fixed), ("free.json", &free)] {
        let now = folder.report(&format!("bench --baseline {file} --repeats 2 --margin 1e9"));
        assert_eq!(now["equal_error"], file == "free.json");
        assert_eq!(now["cases"][0]["hash"], then["cases"][0]["hash"]);
    }
    assert!(
        folder.text(&format!("{TINY} --backends cpu --equal-error")).contains("default settings")
    );
}

#[test]
fn a_users_file_is_timed_at_its_own_settings_and_tracked_against_a_baseline() {
    let folder = Folder::new();
    folder.write_scene("own.json", json!({"settings": {"substeps": 7, "solver": "jacobi"}}));
    let flags = "--steps 30 --repeats 2 --backends cpu --sizes 20";
    let results = folder.report(&format!("bench own.json towers {flags} --out base.json"));
    let [own, towers] = [0, 1].map(|case| &results["cases"][case]);
    assert_eq!(
        [&own["scene"], &own["size"], &towers["size"]],
        [&json!("own.json"), &Value::Null, &json!(20)]
    );
    assert_eq!((&own["max_substeps"], &own["solver"]), (&json!(7), &json!("jacobi")));
    assert_eq!(own["hash"], folder.report("run own.json --steps 40 --backend cpu")["hash"]);

    let again = "bench --baseline base.json --repeats 2 --margin 1e9";
    let now = folder.report(again);
    assert_eq!((&now["baseline"][0]["scene"], &now["warnings"]), (&json!("own.json"), &json!([])));
    folder.write_scene("own.json", json!({}));
    assert_eq!(
        folder.report(again)["warnings"],
        json!(["own.json has changed since the baseline"])
    );

    folder.refuses("bench own.json --out own.json", "never replaced");
    folder.refuses("bench --scenes absent.json", "absent.json");
    let elsewhere = Folder::new();
    let path = json!(elsewhere.path("drop.json")).to_string();
    folder.write("far.json", folder.read("base.json").replace(r#""own.json""#, &path));
    folder.refuses("bench --baseline far.json", "name the scene in --scenes");
}

#[test]
fn what_does_not_fit_the_budget_is_listed() {
    let folder = Folder::new();
    let results = folder.ending(&format!("{TINY} --backends cpu --budget 1e-9"), 5);
    assert_eq!(results["left_out"].as_array().unwrap().len(), 2);
    let text = folder.text("bench --scenes towers --sizes 20,9000000 --steps 1 --backends cpu");
    assert!(text.contains("Left out towers of 9,000,000 on cpu"), "{text}");
}

#[test]
fn bad_arguments_and_baselines_are_refused_before_any_timing() {
    let folder = Folder::new();
    let case = json!({ "scene": "towers", "size": 20, "backend": "cpu", "step_ms": 1.0 });
    folder.write("base.json", json!({ "version": 1, "steps": 5, "cases": [case] }).to_string());
    folder.write("future.json", json!({ "version": 2 }).to_string());
    for (flags, words) in [
        ("--scenes twoers", "towers"),
        ("--backends auto", "cpu, gpu and gpu-resident"),
        ("--repeats 1", "--repeats"),
        ("--out missing/results.json", "folder does not exist"),
        ("--baseline absent.json", "absent.json"),
        ("--baseline drop.json", "bench --out"),
        ("--baseline future.json", "version is 2"),
        ("--baseline base.json --steps 6", "5 steps"),
        ("--baseline base.json --equal-error", "timed at 4 substeps"),
        ("--baseline base.json --scenes pile", "no case"),
        ("--baseline base.json --out base.json", "is the input"),
    ] {
        folder.refuses(&format!("bench {flags}"), words);
    }
    assert_eq!(folder.ending("bench --adapter no-such-card", 3)["error"]["kind"], "no_device");
}

#[test]
fn a_page_charts_each_solver_and_needs_no_other_file() {
    let folder = Folder::new();
    let results = folder.report(&format!("{TINY} --backends cpu --out report.html"));
    assert_eq!(results["cases"].as_array().unwrap().len(), 4);
    let page = folder.read("report.html");
    assert_eq!(page.matches("<circle").count(), 2 * 4);
    assert!(page.contains("towers of 40 on cpu jacobi") && page.contains(r#"<g class="cpu pgs">"#));
    assert!(!page.contains("src=") && !page.contains("href="));
}
