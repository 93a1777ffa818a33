//! `scripts/gpu-report`, in its quick mode.

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output};

use crate::program::folder::Folder;

const PROGRAM: &str = env!("CARGO_BIN_EXE_rockfall");

fn script(folder: &Folder, arguments: &[&str]) -> Output {
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/gpu-report"));
    command.current_dir(folder.path("")).env("TMPDIR", folder.path(""));
    command.arg("--quick").args(arguments).output().unwrap()
}

/// The words of each line of a section that starts with the scene's name.
fn rows<'a>(report: &'a str, heading: &str) -> Vec<Vec<&'a str>> {
    let section = report.split("\n== ").find(|it| it.starts_with(heading)).expect(heading);
    let lines = section.lines().filter(|line| line.starts_with("towers"));
    lines.map(|line| line.split_whitespace().collect()).collect()
}

#[test]
fn the_report_has_checks_times_and_bandwidth_in_one_file() {
    let folder = Folder::new();
    let output = script(&folder, &["--out", "my report.txt", PROGRAM]);
    let report = folder.read("my report.txt");
    assert!(output.status.success(), "{report}\n{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(folder.files(), ["drop.json", "my report.txt"]);
    assert!(!report.contains(folder.path("").to_str().unwrap()));
    for heading in ["Agreement with cpu", "Equal bits"] {
        let verdicts: Vec<_> = rows(&report, heading).iter().map(|row| [row[1], row[2]]).collect();
        assert_eq!(verdicts, [["gpu", "ok"], ["gpu-resident", "ok"]]);
    }
    assert_eq!(rows(&report, "Times by kernel").len(), 2);
    let [resident, gpu] = &rows(&report, "Bandwidth")[..] else { panic!("{report}") };
    assert_eq!([gpu[6], resident[2]], ["-", "gpu-resident"]);
    assert!(resident[3..].iter().all(|it| it.parse::<f64>().is_ok_and(f64::is_finite)), "{report}");
}

#[test]
fn runs_that_differ_fail_the_report() {
    let folder = Folder::new();
    // It prints a hash of its own each time, and does nothing else.
    folder.write("fickle", "#!/bin/sh\necho \"  \\\"hash\\\": \\\"$$\\\",\"\n");
    std::fs::set_permissions(folder.path("fickle"), PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(script(&folder, &["./fickle"]).status.code(), Some(1));
    let report = folder.read("gpu-report.txt");
    let verdicts: Vec<_> = rows(&report, "Equal bits").iter().map(|row| row[2]).collect();
    assert_eq!(verdicts, ["FAILED"; 2]);
}

#[test]
fn a_missing_program_or_adapter_is_refused_before_any_file_is_written() {
    let folder = Folder::new();
    let cases = [
        (&["./absent"][..], "./absent was not found"),
        (&["--adapter", "no such card", PROGRAM], "no adapter matches"),
        (&["--out"], "--out needs a value"),
    ];
    for (arguments, words) in cases {
        let output = script(&folder, arguments);
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(words), "{output:?}");
    }
    assert_eq!(folder.files(), ["drop.json"]);
}
