//! Ctrl-C, SIGTERM and SIGHUP end each command with its work kept.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::program::folder::{Folder, document};
use crate::program::outputs::{ALL_OUTPUTS, ENDLESS, assert_outputs_end_at};

const SIGNALS: [i32; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
const PICTURE: &str = "--resolution 32x32 --backend cpu --threads 1";

/// A running program, which a failed test does not leave behind.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Running {
    /// Starts it with SIGHUP set to `hangup`, whatever the tests themselves were started with.
    fn start(command: &mut Command, hangup: libc::sighandler_t) -> Self {
        // SAFETY: `signal` is async-signal-safe, and `hangup` is no function.
        unsafe {
            command.pre_exec(move || {
                libc::signal(libc::SIGHUP, hangup);
                Ok(())
            })
        };
        Self(command.spawn().unwrap())
    }

    fn piped(mut command: Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self::start(&mut command, libc::SIG_DFL)
    }

    fn send(&self, signal: i32) {
        // SAFETY: the process is a child that has not been waited for, so the id is still its own.
        assert_eq!(unsafe { libc::kill(self.0.id() as i32, signal) }, 0);
    }

    #[track_caller]
    fn runs_until(&mut self, mut condition: impl FnMut() -> bool) {
        wait_for(|| {
            assert_eq!(self.0.try_wait().unwrap(), None);
            condition().then_some(())
        });
    }

    #[track_caller]
    fn is_interrupted(&mut self) {
        assert_eq!(wait_for(|| self.0.try_wait().unwrap()).code(), Some(130));
    }

    #[track_caller]
    fn interrupted_report(mut self) -> Value {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        self.0.stdout.take().unwrap().read_to_end(&mut stdout).unwrap();
        self.0.stderr.take().unwrap().read_to_end(&mut stderr).unwrap();
        let output = std::process::Output { status: self.0.wait().unwrap(), stdout, stderr };
        let report = document(&output, 130);
        assert_eq!(report["status"], "interrupted");
        report
    }
}

#[track_caller]
fn wait_for<T>(mut outcome: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(outcome) = outcome() {
            return outcome;
        }
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The bytes in the outputs that are still growing.
fn written(folder: &Folder) -> u64 {
    let partial = folder.files().into_iter().filter(|name| name.ends_with(".partial"));
    partial.filter_map(|name| folder.path(&name).metadata().ok()).map(|file| file.len()).sum()
}

#[test]
fn each_signal_keeps_the_last_state_of_a_run() {
    for signal in SIGNALS {
        let folder = Folder::new();
        let more = "--out path.npy --out path.glb --events events.csv";
        let line = format!("{ENDLESS} --every 7 {ALL_OUTPUTS} {more} --json");
        let mut run = Running::piped(folder.command(&line));
        run.runs_until(|| written(&folder) > 0);
        assert!(!folder.path("path.csv").exists());
        run.send(signal);
        let report = run.interrupted_report();
        assert_outputs_end_at(&folder, &report);
        assert_eq!(report["outputs"].as_array().unwrap().len(), 7, "{report}");
    }
}

#[test]
fn a_run_whose_terminal_hangs_up_keeps_its_outputs() {
    use std::os::fd::{FromRawFd, OwnedFd};

    let (mut near, mut far) = (0, 0);
    // SAFETY: `openpty` takes null for its last three, and gives two descriptors that nothing else
    // owns.
    let (near, far) = unsafe {
        use std::ptr::null_mut;
        assert_eq!(libc::openpty(&mut near, &mut far, null_mut(), null_mut(), null_mut()), 0);
        (OwnedFd::from_raw_fd(near), OwnedFd::from_raw_fd(far))
    };
    // Unlike the originals, these copies are not inherited by the program.
    let [near, far] = [near, far].map(|end| end.try_clone().unwrap());
    let folder = Folder::new();
    let mut command = folder.command(&format!("{ENDLESS} --every 7 {ALL_OUTPUTS}"));
    command.env("TERM", "xterm").stdout(far.try_clone().unwrap()).stderr(far);
    let mut run = Running::start(&mut command, libc::SIG_DFL);
    run.runs_until(|| written(&folder) > 0);
    drop(near);
    run.send(libc::SIGHUP);
    run.is_interrupted();
    folder.report("diff path.csv end.snap --within 0");
    assert_eq!(folder.files(), ["drop.json", "end.json", "end.snap", "path.csv", "trace.csv"]);
}

#[test]
fn a_run_under_nohup_outlives_a_hangup() {
    let folder = Folder::new();
    let mut command = folder.command(&format!("{ENDLESS} --out path.csv --json"));
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut run = Running::start(&mut command, libc::SIG_IGN);
    run.runs_until(|| written(&folder) > 0);
    run.send(libc::SIGHUP);
    let before = written(&folder);
    run.runs_until(|| written(&folder) > before + 1_000_000);
    run.send(libc::SIGTERM);
    run.interrupted_report();
}

#[test]
fn a_film_is_kept_when_ffmpeg_gets_the_signal_too() {
    let folder = Folder::new();
    // This stand-in sends itself what a CI runner would, and then copies the frames.
    let script = "#!/bin/sh\n[ $1 = -version ] && exit\nfor last; do :; done\n\
                  kill -TERM $$\nexec cat >\"$last\"";
    // A shell writes it: a file that this process has open for writing cannot be run.
    let install = ["-c", "printf '%s\\n' \"$0\" >\"$1\" && chmod +x \"$1\"", script];
    assert!(
        Command::new("sh").args(install).arg(folder.path("ffmpeg")).status().unwrap().success()
    );
    let path = format!("{}:{}", folder.path("").display(), std::env::var("PATH").unwrap());
    let films = "--out a.mp4 --out a.gif --out a.png";
    let mut command = folder.command(&format!("{ENDLESS} {films} {PICTURE} --json"));
    command.env("PATH", path);
    let mut run = Running::piped(command);
    run.runs_until(|| written(&folder) > 0);
    run.send(libc::SIGTERM);
    run.interrupted_report();
    assert_eq!(folder.files(), ["a.gif", "a.mp4", "a.png", "drop.json", "ffmpeg"]);
    let frames = folder.path("a.mp4").metadata().unwrap().len();
    assert!(frames > 0 && frames.is_multiple_of(32 * 32 * 3), "{frames}");
}

/// Starts a recording in which bob is thrown, and returns the hash after its 5 steps.
fn throw(folder: &Folder) -> (Running, Value) {
    let mut drive = Running::piped(folder.command("drive drop.json --record throw.json"));
    let requests =
        "{\"edit\": \"bob\", \"velocity\": [3, 4, 0]}\n{\"step\": 5}\n{\"get\": \"hash\"}\n";
    drive.0.stdin.as_ref().unwrap().write_all(requests.as_bytes()).unwrap();
    let reply = BufReader::new(drive.0.stdout.as_mut().unwrap()).lines().nth(2).unwrap().unwrap();
    (drive, serde_json::from_str::<Value>(&reply).unwrap()["ok"].take())
}

#[test]
fn each_signal_keeps_the_recording_of_a_drive_that_waits_for_input() {
    for signal in SIGNALS {
        let folder = Folder::new();
        let (mut drive, hash) = throw(&folder);
        drive.send(signal);
        drive.is_interrupted();
        assert_eq!(folder.report("run throw.json --steps 5")["hash"], hash);
    }
}

#[test]
fn a_drive_whose_replies_are_not_read_keeps_its_recording() {
    let folder = Folder::new();
    let (mut drive, hash) = throw(&folder);
    // The reply repeats the id, which no pipe has room for.
    let request = format!("{{\"get\": \"hash\", \"id\": \"{}\"}}\n", "x".repeat(2 << 20));
    drive.0.stdin.as_ref().unwrap().write_all(request.as_bytes()).unwrap();
    drive.0.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    drive.send(libc::SIGTERM);
    drive.is_interrupted();
    assert_eq!(folder.report("run throw.json --steps 5")["hash"], hash);
}

/// Neither command gives a sign that it has begun, but Linux tells which signals a process catches.
#[cfg(target_os = "linux")]
#[test]
fn bench_and_verify_report_how_far_they_came() {
    let bench =
        "bench --scenes towers --sizes 20 --backends cpu --repeats 100 --steps 100000 --out b.json";
    for line in [bench, "verify pendulum --steps 100000000 --backend cpu"] {
        for signal in [libc::SIGTERM, libc::SIGHUP] {
            let folder = Folder::new();
            let mut command = Running::piped(folder.command(&format!("{line} --json")));
            let status = format!("/proc/{}/status", command.0.id());
            command.runs_until(|| {
                let status = std::fs::read_to_string(&status).unwrap();
                let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
                u64::from_str_radix(caught.trim(), 16).unwrap() >> (signal - 1) & 1 == 1
            });
            command.send(signal);
            let report = command.interrupted_report();
            if line == bench {
                assert_eq!(serde_json::from_str::<Value>(&folder.read("b.json")).unwrap(), report);
            } else {
                assert!(report["settings"].is_array(), "{report}");
            }
        }
    }
}
