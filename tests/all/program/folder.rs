//! Runs the built program in a folder of its own.

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::{Value, json};

pub struct Folder(tempfile::TempDir);

impl Folder {
    /// A folder that holds `drop.json`: the ground, a ball named bob that lands in step 28, and a
    /// cube at rest.
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write_scene("drop.json", json!({}));
        folder
    }

    /// Writes the scene of `drop.json` with more keys.
    pub fn write_scene(&self, name: &str, mut scene: Value) {
        scene["bodies"] = json!([
            { "type": "static", "shape": { "box": [20, 1, 20] }, "position": [0, -1, 0] },
            { "name": "bob", "shape": { "sphere": 0.5 }, "position": [0, 1.5, 0], "contact_events": true },
            { "shape": { "box": [0.5, 0.5, 0.5] }, "position": [3, 0.5, 0] },
        ]);
        self.write(name, scene.to_string());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names of all files, hidden ones too, sorted.
    pub fn files(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The named column of a CSV file in which every row must be complete.
    pub fn column(&self, name: &str, heading: &str) -> Vec<String> {
        let text = self.read(name);
        assert!(text.ends_with('\n'));
        let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
        assert!(rows.iter().all(|row| row.len() == rows[0].len()), "{name} has a ragged row");
        let column = rows[0].iter().position(|cell| *cell == heading).expect(heading);
        rows[1..].iter().map(|row| row[column].to_owned()).collect()
    }

    pub fn numbers(&self, name: &str, heading: &str) -> Vec<f64> {
        self.column(name, heading).iter().map(|cell| cell.parse().unwrap()).collect()
    }

    /// The program with `arguments`, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rockfall"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    /// What a command that must succeed prints for people.
    pub fn text(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The JSON of a command that must end with the exit status `exit`.
    #[track_caller]
    pub fn ending(&self, arguments: &str, exit: i32) -> Value {
        document(&self.command(arguments).arg("--json").output().unwrap(), exit)
    }

    #[track_caller]
    pub fn report(&self, arguments: &str) -> Value {
        self.ending(arguments, 0)
    }

    /// Checks that a command is refused with `words` in its message, and leaves no file behind.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, words: &str) {
        let before = self.files();
        let report = self.ending(arguments, 2);
        let message = report["error"]["message"].as_str().unwrap();
        assert!(message.contains(words), "`{arguments}` gave: {message}");
        assert_eq!(report["status"], "failed");
        assert!(report.get("steps").is_none(), "`{arguments}` was refused only after the run");
        assert_eq!(self.files(), before);
    }
}

/// Checks the exit status and the keys that every command prints, and returns the JSON.
#[track_caller]
pub fn document(output: &Output, exit: i32) -> Value {
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(exit), "{errors}");
    let document: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(document["version"], 1);
    assert_eq!(document["status"] == "ok", exit == 0);
    assert_eq!(document["error"]["kind"].is_string(), exit != 0);
    assert_eq!(errors.contains("error: "), exit != 0, "{errors}");
    document
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}
