//! `rockfall run` from outside: flags, the report, expectations and exit statuses.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::program::folder::{Folder, document, number};

#[test]
fn the_report_measures_a_fall() {
    let report = Folder::new().report("run drop.json --steps 20 --backend cpu --threads 2");
    assert_eq!((&report["backend"], &report["threads"]), (&json!("cpu"), &json!(2)));
    assert_eq!((&report["steps"], &report["counts"]["bodies"]), (&json!(20), &json!(3)));
    assert!(report["instruction_set"].is_string() && report["gpu"].is_null());
    let quality = &report["quality"];
    assert!((number(&quality["max_speed"]) - 9.81 / 3.0).abs() < 0.01);
    assert!((number(&quality["max_drift"]) - 9.81 / 18.0).abs() < 0.02);
    assert!((number(&quality["energy_end"]) / number(&quality["energy_start"]) - 1.0).abs() < 0.01);
    assert!(number(&quality["max_penetration"]) < 0.005);
    let stages: f64 = report["stages_ms"].as_object().unwrap().values().map(number).sum();
    assert!(0.0 < stages && stages <= number(&report["step_ms"]["mean"]));
    assert!(number(&report["step_ms"]["median"]) <= number(&report["step_ms"]["p99"]));
}

#[test]
fn a_gpu_run_names_its_adapter_and_counts_its_work() {
    let folder = Folder::new();
    let mut command = folder.command("run drop.json --steps 12 --backend gpu --adapter 0 --json");
    let report = document(&command.env_remove("XDG_RUNTIME_DIR").output().unwrap(), 0);
    assert_eq!(report["adapter"]["name"], folder.report("devices")["devices"][0]["name"]);
    assert_eq!(report["gpu"]["waits"], 1.0);
    assert!(number(&report["gpu"]["dispatches"]) > 0.0);
    assert!(number(&report["gpu"]["readback_bytes"]) > 0.0);
}

#[test]
fn flags_override_the_file_and_set() {
    let folder = Folder::new();
    let settings = json!({ "iterations": 5, "substeps": 2, "stiffness": 2 });
    folder.write_scene("tuned.json", json!({ "dt": 0.02, "settings": settings }));
    let report = folder.report(
        "run tuned.json --steps 1 --solver jacobi --substeps 8 --set substeps=3 --tolerance 0.01 \
         --no-sleep --set dt=0.01 --set warm_start=false",
    );
    let expected = json!({
        "iterations": 5, "stiffness": 2.0, "substeps": 8, "solver": "jacobi", "tolerance": 0.01,
        "sleep": false, "dt": 0.01, "warm_start": false, "backend": "cpu",
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&report["settings"][key], value, "{key}");
    }
}

#[test]
fn the_reported_settings_repeat_the_run() {
    let folder = Folder::new();
    let first = folder.report("run pile --size 40 --steps 40 --iterations 2 --set dt=0.02");
    let settings = first["settings"].as_object().unwrap();
    let flags: String =
        settings.iter().map(|(key, value)| format!(" --set {key}={value}")).collect();
    assert_eq!(
        folder.report(&format!("run pile --size 40 --steps 40{flags}"))["hash"],
        first["hash"]
    );
}

#[test]
fn every_listed_scene_runs_and_scales() {
    let folder = Folder::new();
    let (listing, scenes) = (folder.text("scenes"), folder.report("scenes"));
    for scene in scenes["scenes"].as_array().unwrap() {
        let name = scene["name"].as_str().unwrap();
        assert!(listing.contains(name));
        assert_eq!(folder.report(&format!("run {name} --size 2 --steps 2"))["steps"], 2);
    }
    assert_eq!(folder.report("run pyramid --size 4 --steps 0")["counts"]["bodies"], 11);
    assert_eq!(folder.report("run towers --count 50 --steps 0")["counts"]["bodies"], 51);
}

#[test]
fn the_summary_says_where_it_ran_and_how_well_and_a_pipe_gets_no_progress() {
    let output = Folder::new().command("run pyramid --size 4 --steps 20").output().unwrap();
    let summary = String::from_utf8(output.stdout).unwrap();
    for words in ["11 bodies, 20 steps", "cpu with", "narrow phase", "solve", "largest drift"] {
        assert!(summary.contains(words), "{summary}");
    }
    assert_eq!(String::from_utf8(output.stderr).unwrap(), "");
}

#[test]
fn the_cure_for_a_soft_island_cures_it() {
    let (folder, run) = (Folder::new(), "run tower --size 30 --steps 120 --no-sleep");
    for flag in ["--substeps", "--max-substeps"] {
        let soft = folder.report(&format!("{run} {flag} 4"));
        assert!(
            soft["over_tolerance"]["cure"].as_str().unwrap().contains(&format!("without {flag}"))
        );
        let needed = &soft["over_tolerance"]["substeps_needed"];
        folder.report(&format!("{run} {flag} {needed} --expect over_tolerance==null"));
    }
    folder.report(&format!("{run} --expect over_tolerance==null"));
}

#[test]
fn more_substeps_are_not_advised_where_they_would_not_help() {
    let folder = Folder::new();
    let wall =
        |y: f32| format!(r#"{{"type":"static","shape":{{"box":[2,0.5,2]}},"position":[0,{y},0]}}"#);
    let held =
        format!(r#"{{"bodies":[{},{},{{"shape":{{"sphere":0.5}}}}]}}"#, wall(-0.9), wall(0.9));
    folder.write("held.json", held);
    let report = folder.report("run held.json --steps 60 --no-sleep");
    assert!(report["over_tolerance"]["cure"].as_str().unwrap().contains("would not help"));
    assert!(report["counts"]["max_substeps"].as_u64().unwrap() <= 64);
}

#[test]
fn bad_arguments_are_refused_before_the_run() {
    let folder = Folder::new();
    for (flags, words) in [
        ("--stpes 3", "--steps"),
        ("--steps -1", "--steps"),
        ("--backend exakt", "gpu-resident or exact"),
        ("--backend tpu", "auto, gpu, cpu, gpu-resident or exact"),
        ("--backend cpu --require-hardware", "require_hardware"),
        ("--solver newton", "pgs or jacobi"),
        ("--substeps 0", "substeps"),
        ("--threads 0", "threads"),
        ("--tolerance nan", "tolerance"),
        ("--timeout 0", "above 0"),
        ("--set sleep", "KEY=VALUE"),
        ("--set substep=2", "substeps"),
        ("--size 2 --count 2", "--count"),
        ("--every 0 --out a.csv", "1 or more"),
        ("--bodies alice --out a.csv", "alice"),
        ("--bodies 2-1 --out a.csv", "lower index first"),
        ("--trace-step 3", "--trace"),
        ("--trace t.csv --trace-step 9 --steps 8", "to step 8"),
        ("--events e.txt", ".csv"),
        ("--out a.avi", "no .avi"),
        ("--out a", ".csv, .npy, .json"),
        ("--out missing/a.csv", "folder does not exist"),
        ("--out a.csv --trace ./a.csv", "same file"),
        ("--expect quality.max_penetratoin<1", "quality.max_penetration"),
        ("--expect max_drift<1", "quality.max_drift"),
        ("--expect quality.worst<1", "overlap, gap"),
        ("--expect steps<many", "is a number"),
        ("--expect backend<gpu", "only numbers"),
        ("--expect steps", "one of <"),
    ] {
        folder.refuses(&format!("run drop.json {flags}"), words);
    }
}

#[test]
fn bad_input_is_refused_by_name() {
    let folder = Folder::new();
    folder.write("broken.json", "{\"bodies\": [");
    folder.write("negative.json", r#"{"bodies": [{"shape": {"sphere": -1}}]}"#);
    folder.refuses("run broken.json --out a.csv", "broken.json");
    folder.refuses("run negative.json", "shape.sphere");
    folder.refuses("run absent.json", "absent.json");
    folder.refuses("run pyramdi", "pyramid");
    folder.refuses("walk", "walk");
}

#[test]
fn control_characters_in_a_name_do_not_reach_the_terminal() {
    let output = Folder::new().command("run drop.json --out \u{1b}[2J.xyz").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(!output.stderr.contains(&0x1b));
}

#[test]
fn an_unmet_expectation_fails_the_run_but_keeps_its_outputs() {
    let folder = Folder::new();
    let report = folder.ending(
        "run drop.json --steps 20 --out end.json --expect quality.max_drift<0.1 --expect steps>=20 \
         --expect steps>20 --expect backend==cpu --expect backend!=cpu --expect gpu.waits!=7 \
         --expect settings.sleep==true --expect warnings==[] --expect settings.gravity==[0,-9.81,0]",
        1,
    );
    assert_eq!(report["status"], "expectation_failed");
    let met: Vec<_> =
        report["expectations"].as_array().unwrap().iter().map(|e| &e["met"]).collect();
    assert_eq!(met, [false, true, false, true, false, false, true, true, true]);
    assert!(folder.path("end.json").exists());
}

#[test]
fn every_value_in_a_report_can_be_expected() {
    fn conditions(value: &Value, key: &str, found: &mut Vec<String>) {
        match value {
            Value::Object(keys) => keys.iter().for_each(|(name, inner)| {
                conditions(inner, format!("{key}.{name}").trim_start_matches('.'), found);
            }),
            _ if key.contains("_ms.") || key == "wall_seconds" => found.push(format!("{key}>=0")),
            _ => found.push(format!("{key}=={value}")),
        }
    }
    let (folder, mut found) = (Folder::new(), Vec::new());
    let run = "run tower --size 30 --substeps 4 --steps 30 --backend gpu";
    conditions(&folder.report(run), "", &mut found);
    assert!(found.iter().any(|condition| condition.starts_with("over_tolerance.")));
    let flags = found.iter().flat_map(|condition| ["--expect", condition]);
    document(&folder.command(run).arg("--json").args(flags).output().unwrap(), 0);
}

#[test]
fn a_missing_device_and_too_little_memory_exit_with_3() {
    let folder = Folder::new();
    let report = folder.ending("run drop.json --backend gpu --adapter no-such-card", 3);
    assert_eq!(report["error"]["kind"], "no_device");
    let report = folder.ending("run balls --size 100000 --set memory_limit_mb=1", 3);
    assert_eq!(report["error"]["kind"], "memory_limit");
}

#[test]
fn requiring_hardware_succeeds_only_where_there_is_some() {
    let folder = Folder::new();
    let devices = folder.report("devices");
    let hardware = devices["devices"].as_array().unwrap().iter().any(|d| d["hardware"] == true);
    let run = "run drop.json --steps 1 --require-hardware --expect adapter.hardware==true";
    folder.ending(run, if hardware { 0 } else { 3 });
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let folder = Folder::new();
    for (arguments, exit) in [("run drop.json --steps 1", 0), ("--help", 0), ("run x --json", 2)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = folder.command(arguments);
        command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(exit), "{arguments}");
    }
}
