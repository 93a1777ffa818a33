//! The files that `rockfall run` writes, also when the run ends early.

use serde_json::{Value, json};

use crate::program::folder::{Folder, number};

pub const ENDLESS: &str = "run drop.json --no-sleep --steps 1000000000000";
pub const ALL_OUTPUTS: &str = "--out path.csv --out end.json --out end.snap --trace trace.csv";

/// Checks that `ALL_OUTPUTS` are whole, and end in the state that `report` describes.
pub fn assert_outputs_end_at(folder: &Folder, report: &Value) {
    assert!(folder.files().iter().all(|name| !name.starts_with('.')), "{:?}", folder.files());
    assert_eq!(folder.numbers("path.csv", "step").last(), Some(&number(&report["last_step"])));
    assert_eq!(folder.numbers("trace.csv", "step").len() as u64, report["steps"]);
    assert_eq!(folder.report("run end.snap --steps 0")["hash"], report["hash"]);
    folder.report("diff path.csv end.snap --within 0");
    folder.report("diff end.json end.snap --within 1e-9");
}

#[test]
fn a_trajectory_holds_the_first_every_nth_and_the_last_step() {
    let folder = Folder::new();
    folder.report("run drop.json --steps 7 --every 3 --out path.csv");
    let header = "step,time,body,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz\n";
    assert!(folder.read("path.csv").starts_with(header));
    assert_eq!(folder.column("path.csv", "step").concat(), "000333666777");
    assert_eq!(folder.column("path.csv", "body").concat(), "012012012012");
    assert!((folder.numbers("path.csv", "time")[10] - 7.0 / 60.0).abs() < 1e-9);
    assert!((folder.numbers("path.csv", "vy")[10] + 9.81 * 7.0 / 60.0).abs() < 1e-4);

    folder.report("run drop.json --steps 6 --every 3 --out path.csv");
    assert_eq!(folder.column("path.csv", "step").concat(), "000333666");
}

#[test]
fn bodies_are_chosen_by_index_name_and_range() {
    let folder = Folder::new();
    folder.report("run drop.json --steps 1 --bodies 2,bob --out path.csv");
    assert_eq!(folder.column("path.csv", "body").concat(), "1212");
    folder.report("run tower --size 9 --steps 0 --bodies 8-20,2-5,3,0 --out path.csv");
    assert_eq!(folder.column("path.csv", "body").concat(), "0234589");
    let unused = folder.report("run drop.json --steps 0 --bodies bob");
    assert!(unused["warnings"][0].as_str().unwrap().contains("--out"));
}

#[test]
fn numbers_read_back_to_the_bit() {
    let folder = Folder::new();
    let report = folder.report(&format!("run pile --size 30 --steps 50 --every 50 {ALL_OUTPUTS}"));
    assert_outputs_end_at(&folder, &report);
    assert!(folder.text("diff path.csv end.snap").contains("identical"));
}

#[test]
fn events_are_written_by_scene_index_and_counted() {
    let folder = Folder::new();
    let timeline = json!([{ "time": 1, "edit": "bob", "velocity": [0, 20, 0] }]);
    let settings = json!({ "bounds": [[-50, -50, -50], [50, 5, 50]] });
    folder.write_scene("hop.json", json!({ "timeline": timeline, "settings": settings }));
    let report = folder.report("run hop.json --steps 100 --events events.csv");
    assert_eq!(folder.column("events.csv", "event"), ["began", "ended", "escaped"]);
    assert_eq!(folder.column("events.csv", "body")[2], "1");
    let speed: f64 = folder.column("events.csv", "speed")[0].parse().unwrap();
    assert!((speed - (2.0 * 9.81_f64).sqrt()).abs() < 0.3, "{speed}");
    let totals = json!({ "contacts_began": 1, "contacts_ended": 1, "expired": 0, "escaped": 1, "joints_broke": 0, "impacts": 0, "pieces_broke_off": 0, "sensors_entered": 0, "sensors_left": 0 });
    assert_eq!(report["events"], totals);
}

#[test]
fn a_trace_has_a_row_for_each_step() {
    let folder = Folder::new();
    let report = folder.report("run drop.json --steps 40 --trace trace.csv");
    assert_eq!(folder.numbers("trace.csv", "step"), (1..=40).map(f64::from).collect::<Vec<_>>());
    let worst = folder.numbers("trace.csv", "max_overlap").into_iter().fold(0.0, f64::max);
    assert_eq!(worst, number(&report["quality"]["worst"]["overlap"]));
    let mean = folder.numbers("trace.csv", "step_ms")[10..].iter().sum::<f64>() / 30.0;
    assert!((mean / number(&report["step_ms"]["mean"]) - 1.0).abs() < 1e-9);
}

#[test]
fn residuals_show_that_gauss_seidel_converges_faster_than_jacobi() {
    let folder = Folder::new();
    let [pgs, jacobi] = ["pgs", "jacobi"].map(|solver| {
        folder.report(&format!(
            "run tower --size 4 --steps 2 --substeps 4 --iterations 30 --solver {solver} \
             --trace sweeps.csv --trace-step 1"
        ));
        assert_eq!(
            folder.column("sweeps.csv", "biased").concat(),
            ("1".repeat(30) + "0").repeat(4)
        );
        folder.numbers("sweeps.csv", "rms")
    });
    assert!(pgs[29] < jacobi[29] && jacobi[29] < jacobi[0], "{pgs:?} {jacobi:?}");
}

#[test]
fn a_snapshot_resumes_in_another_process_to_the_same_hash() {
    let folder = Folder::new();
    for flags in ["--backend cpu", "--backend cpu --no-sleep", "--backend gpu"] {
        let unbroken = folder.report(&format!("run pile --size 60 --steps 80 {flags}"));
        folder.report(&format!("run pile --size 60 --steps 45 {flags} --out half.snap"));
        let resumed =
            folder.report("run half.snap --steps 35 --every 20 --bodies 0 --out rest.csv");
        assert_eq!(resumed["hash"], unbroken["hash"], "{flags}");
        assert_eq!((&resumed["steps"], &resumed["last_step"]), (&json!(35), &json!(80)));
        assert_eq!(folder.column("rest.csv", "step"), ["45", "60", "80"]);
    }
}

#[test]
fn a_damaged_snapshot_is_refused_by_name() {
    let folder = Folder::new();
    folder.report("run drop.json --steps 5 --out good.snap");
    let mut bytes = std::fs::read(folder.path("good.snap")).unwrap();
    let middle = bytes.len() / 2;
    folder.write("short.snap", &bytes[..middle]);
    bytes[middle] ^= 1;
    folder.write("altered.snap", bytes);
    folder.refuses("run short.snap", "short.snap");
    folder.refuses("run altered.snap", "altered.snap");
}

#[test]
fn the_input_is_never_replaced() {
    let folder = Folder::new();
    let before = folder.read("drop.json");
    std::fs::hard_link(folder.path("drop.json"), folder.path("hard.json")).unwrap();
    folder.refuses("run drop.json --out ./drop.json", "is the input");
    folder.refuses("run drop.json --out hard.json", "is the input");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("drop.json", folder.path("soft.csv")).unwrap();
        std::os::unix::fs::symlink(".", folder.path("here")).unwrap();
        folder.refuses("run drop.json --trace soft.csv", "is the input");
        folder.refuses("run drop.json --out here/drop.json", "is the input");
        folder.refuses("run drop.json --out a.csv --events here/a.csv", "same file");
    }
    assert_eq!(folder.read("drop.json"), before);
}

#[test]
fn a_refused_run_leaves_existing_outputs_alone() {
    let folder = Folder::new();
    folder.write("path.csv", "precious");
    std::fs::create_dir(folder.path("folder.csv")).unwrap();
    folder.refuses("run drop.json --out path.csv --out folder.csv", "not an ordinary file");
    folder.refuses("run drop.json --out path.csv --bodies nobody", "nobody");
    assert_eq!(folder.read("path.csv"), "precious");
}

#[cfg(unix)]
#[test]
fn outputs_have_ordinary_permissions_and_are_written_through_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new();
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    folder.write("private.csv", "");
    std::fs::set_permissions(folder.path("private.csv"), PermissionsExt::from_mode(0o600)).unwrap();
    symlink("target.csv", folder.path("link.csv")).unwrap();
    folder.report("run drop.json --steps 1 --out private.csv --out link.csv");
    assert_eq!((mode("target.csv"), mode("private.csv")), (mode("drop.json"), 0o600));
    assert!(folder.path("link.csv").is_symlink());
    assert_eq!(folder.read("target.csv"), folder.read("private.csv"));
}

#[test]
fn a_timeout_keeps_the_last_state() {
    let folder = Folder::new();
    let report = folder.ending(&format!("{ENDLESS} --timeout 0.1 --every 7 {ALL_OUTPUTS}"), 5);
    assert_eq!(report["status"], "timed_out");
    assert_outputs_end_at(&folder, &report);
}

#[test]
fn a_failed_step_names_its_body_and_keeps_the_last_good_state() {
    let folder = Folder::new();
    let speck = json!({ "name": "speck", "shape": { "sphere": 0.1 }, "mass": 1e-6 });
    let shove = json!({ "time": 0.1, "edit": "speck", "force": [3e38, 0, 0] });
    folder.write("blast.json", json!({ "bodies": [speck], "timeline": [shove] }).to_string());
    let report = folder.ending(&format!("run blast.json --every 4 {ALL_OUTPUTS}"), 4);
    assert_eq!((&report["error"]["kind"], &report["steps"]), (&json!("non_finite"), &json!(6)));
    assert!(report["error"]["message"].as_str().unwrap().contains("speck"));
    assert_outputs_end_at(&folder, &report);
}

#[test]
fn joints_show_in_the_report_the_trace_and_the_events() {
    let folder = Folder::new();
    let hook = |more: f64| json!({"type": "ball", "bodies": [null, "bob"], "anchor": [1, 2, 0], "break_force": more});
    folder.write_scene("hook.json", json!({"joints": [hook(1e9), hook(1.0)]}));
    let report = folder.report("run hook.json --steps 9 --events events.csv --trace trace.csv");
    assert_eq!([&report["counts"]["joints"], &report["events"]["joints_broke"]], [1, 1]);
    assert_eq!(folder.column("events.csv", "event"), ["broke"]);
    assert_eq!(folder.column("events.csv", "joint"), ["1"]);
    let worst = folder.numbers("trace.csv", "max_joint_gap").into_iter().fold(0.0, f64::max);
    assert!(worst > 0.0 && report["quality"]["worst"]["gap"] == worst);
    assert!((1e-9..0.01).contains(&report["quality"]["max_joint_gap"].as_f64().unwrap()));
    assert!(folder.text("run hook.json --steps 9").contains("widest joint gap"));
}

#[test]
fn a_sensor_reports_what_passes_through_it() {
    let folder = Folder::new();
    let gate = json!({"type": "static", "sensor": true, "shape": {"box": [1, 0.05, 1]}, "position": [0, 1.5, 0]});
    folder.write_scene("gate.json", json!({"timeline": [{"time": 0, "add": gate}]}));
    let events = &folder.report("run gate.json --steps 25 --events events.csv")["events"];
    assert_eq!([&events["sensors_entered"], &events["sensors_left"]], [1, 1]);
    let columns = ["event", "body", "other"].map(|heading| folder.column("events.csv", heading));
    assert_eq!(columns, [["entered", "left"], ["1", "1"], ["3", "3"]]);
    assert!(folder.text("run gate.json --steps 25").contains("1 body entered a sensor and 1 left"));
}
