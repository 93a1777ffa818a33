//! Pictures and films, judged by what is where in them.

use serde_json::{Value, json};

use crate::program::folder::{Folder, document};

/// Looks along −z from 10 m, where the picture is 6.306 m high.
pub const FRONT: &str =
    "--resolution 96x64 --camera 0,0,10 --look-at 0,0,0 --backend cpu --threads 1";
const PIXELS_PER_METRE: f64 = 64.0 / 6.306;

pub struct Picture {
    width: usize,
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    pub fn of_png(folder: &Folder, name: &str) -> Self {
        let bytes = std::io::Cursor::new(std::fs::read(folder.path(name)).unwrap());
        let mut reader = png::Decoder::new(bytes).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let width = reader.next_frame(&mut bytes).unwrap().width as usize;
        Self { width, pixels: bytes.as_chunks().0.to_vec() }
    }

    /// The count and the middle of the pixels in which one channel far outshines the others.
    pub fn blob(&self, channel: usize) -> (f64, [f64; 2]) {
        let (mut count, mut sum) = (0.0, [0.0; 2]);
        for (at, pixel) in self.pixels.iter().enumerate() {
            let rival = pixel[(channel + 1) % 3].max(pixel[(channel + 2) % 3]);
            if pixel[channel].saturating_sub(rival) > 70 {
                count += 1.0;
                sum = [sum[0] + (at % self.width) as f64, sum[1] + (at / self.width) as f64];
            }
        }
        (count, sum.map(|sum| sum / count + 0.5))
    }

    /// Checks that the blob is where the camera of `FRONT` sees the point (x, y, 0).
    #[track_caller]
    pub fn assert_blob_at(&self, channel: usize, [x, y]: [f64; 2]) {
        let (found, due) =
            (self.blob(channel).1, [48.0 + x * PIXELS_PER_METRE, 32.0 - y * PIXELS_PER_METRE]);
        assert!((found[0] - due[0]).hypot(found[1] - due[1]) < 1.0, "{found:?} is not {due:?}");
    }
}

pub fn write(folder: &Folder, bodies: Value) {
    folder.write("s.json", json!({"gravity": [0, 0, 0], "bodies": bodies}).to_string());
}

/// A red ball that passes from (−2, 1) to (2, 1) in 12 steps.
pub fn flying_ball() -> Folder {
    let folder = Folder::new();
    let ball = json!({
        "shape": {"sphere": 0.8}, "position": [-2, 1, 0], "velocity": [20, 0, 0], "color": "#ff0000",
    });
    write(&folder, json!([ball]));
    folder
}

#[test]
fn a_ball_is_drawn_where_it_is_and_as_large_in_a_picture_and_in_each_frame() {
    let folder = flying_ball();
    let report =
        folder.report(&format!("run s.json --steps 12 --every 6 --out a.png --out a.gif {FRONT}"));
    assert_eq!(report["outputs"], json!(["a.png", "a.gif"]));
    let picture = Picture::of_png(&folder, "a.png");
    picture.assert_blob_at(0, [2.0, 1.0]);
    let disc = std::f64::consts::PI * (0.8 * PIXELS_PER_METRE).powi(2);
    assert!((picture.blob(0).0 / disc - 1.0).abs() < 0.15);

    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut film = options.read_info(std::fs::File::open(folder.path("a.gif")).unwrap()).unwrap();
    let mut shown = Picture { width: 96, pixels: vec![[0; 3]; 96 * 64] };
    for x in [-2.0, 0.0, 2.0] {
        let frame = film.read_next_frame().unwrap().unwrap();
        assert_eq!(frame.delay, 10);
        for (pixel, &[red, green, blue, opacity]) in
            shown.pixels.iter_mut().zip(frame.buffer.as_chunks().0)
        {
            *pixel = if opacity > 0 { [red, green, blue] } else { *pixel };
        }
        shown.assert_blob_at(0, [x, 1.0]);
    }
    assert!(film.read_next_frame().unwrap().is_none());
}

#[test]
fn every_solid_covers_the_area_of_its_outline() {
    let round = json!({"radius": 0.6, "half_height": 1});
    let corners = json!([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0], [0, 0, -0.5]]);
    let bar = |y: f64| json!({"shape": {"box": [1, 0.3, 0.01]}, "position": [0, y, 0]});
    // The mesh faces away from the camera.
    let sheet = json!({"vertices": corners, "triangles": [[0, 2, 1], [0, 3, 2]]});
    let rows = [
        [
            (json!({"capsule": round}), 3.53),
            (json!({"cylinder": round}), 2.52),
            (json!({"cone": round}), 1.25),
        ],
        [
            (json!({"hull": corners}), 4.0),
            (json!({"compound": [bar(-1.0), bar(1.0)]}), 2.4),
            (json!({"mesh": sheet}), 4.0),
        ],
    ];
    let folder = Folder::new();
    for row in rows {
        let body = |at: usize| {
            let color = [0, 1, 2].map(|channel| u8::from(channel == at));
            json!({"type": "static", "shape": row[at].0, "position": [2.2 * (at as f64 - 1.0), 0, 0], "color": color})
        };
        write(&folder, json!([0, 1, 2].map(body)));
        let flags = FRONT.replace("96x64", "192x128");
        folder.report(&format!("run s.json --steps 0 --out a.png {flags}"));
        let picture = Picture::of_png(&folder, "a.png");
        for (channel, (shape, area)) in row.iter().enumerate() {
            let found = picture.blob(channel).0 / (2.0 * PIXELS_PER_METRE).powi(2);
            assert!((found / area - 1.0).abs() < 0.12, "{shape} covers {found}");
        }
    }
}

#[test]
fn the_camera_finds_a_far_ball_whose_shadow_falls_on_the_ground() {
    let folder = Folder::new();
    let ground = json!({"type": "static", "shape": {"box": [99, 1, 99]}, "position": [1e6, -1, 0], "color": "#808080"});
    let ball = json!({"shape": {"sphere": 1}, "position": [1e6, 1, 0], "color": "#ff0000"});
    write(&folder, json!([ground, ball]));
    folder.report("run s.json --steps 0 --out a.png --resolution 64x64 --from 0,1,0");
    let picture = Picture::of_png(&folder, "a.png");
    let (count, [x, y]) = picture.blob(0);
    assert!(count > 200.0 && (x - 32.0).hypot(y - 32.0) < 1.0, "{count} at {x}, {y}");
    // The sun stands towards −x and +z, which is left and down.
    let [shaded, lit] = [[39, 24], [24, 39]].map(|[x, y]| picture.pixels[64 * y + x][1]);
    assert!(f64::from(shaded) < 0.8 * f64::from(lit), "{shaded} and {lit}");
}

#[test]
fn colours_tell_speed_and_overlays_mark_contacts() {
    let folder = Folder::new();
    let cube = |x: f64| json!({"shape": {"box": [0.5, 0.5, 0.5]}, "position": [x, -1, 0], "color": "#808080"});
    let fast = json!({"shape": {"sphere": 0.5}, "position": [-2, 2, 0], "velocity": [6, 0, 0], "color": "#808080"});
    write(&folder, json!([cube(1.501), cube(2.499), fast]));
    for (flag, place) in [("--color-by speed", [-1.9, 2.0]), ("--show contacts", [2.0, -1.0])] {
        folder.report(&format!("run s.json --steps 1 --out a.png {flag} {FRONT}"));
        Picture::of_png(&folder, "a.png").assert_blob_at(0, place);
    }
}

#[test]
fn bad_camera_flags_are_refused() {
    let folder = Folder::new();
    for (flags, words) in [
        ("--resolution 9999x10", "16 to 4096"),
        ("--camera 1,2", "three numbers"),
        ("--look-at 1,nan,2", "three numbers"),
        ("--from 0,0,0", "points nowhere"),
        ("--zoom 0", "0.001"),
        ("--camera -1,2,3 --look-at -1,2,3", "one point"),
        ("--follow bobb", "bob"),
        ("--show forces", "contacts"),
    ] {
        folder.refuses(&format!("run drop.json --out a.gif {flags}"), words);
    }
    let report = folder.report("run drop.json --steps 1 --zoom 2");
    assert!(report["warnings"][0].as_str().unwrap().contains("FILE.png"));
}

/// Checks that a command fails before its first step without something in its environment.
#[track_caller]
fn assert_lacks(arguments: &str, environment: &[(&str, &str)], exit: i32, cure: &str) {
    let folder = Folder::new();
    let mut command = folder.command(arguments);
    command
        .arg("--json")
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .envs(environment.iter().copied());
    let report = document(&command.output().unwrap(), exit);
    assert!(report["error"]["message"].as_str().unwrap().contains(cure), "{report}");
    assert!(report.get("steps").is_none());
    assert_eq!(folder.files(), ["drop.json"]);
}

#[test]
fn what_is_missing_is_named_before_the_run() {
    assert_lacks("run drop.json --out a.csv --out a.mp4", &[("PATH", ".")], 2, "install ffmpeg");
    let no_adapter = [("WGPU_BACKEND", "gl")];
    assert_lacks("run drop.json --out a.csv --out a.png", &no_adapter, 3, "mesa-vulkan-drivers");
    #[cfg(target_os = "linux")]
    assert_lacks("view drop.json", &[], 3, "--out FILE.png");
}

#[cfg(unix)]
#[test]
fn ffmpeg_gets_every_frame_and_its_failure_is_passed_on() {
    let folder = flying_ball();
    let run = |script: &str, name: &str, exit| {
        // A shell writes it: a file that this process has open for writing cannot be run.
        let script =
            format!("#!/bin/sh\n[ $1 = -version ] && exit\nfor last; do :; done\n{script}");
        let install = "printf '%s\\n' \"$0\" >\"$1\" && chmod +x \"$1\"";
        let mut shell = std::process::Command::new("sh");
        assert!(
            shell
                .args(["-c", install, &script])
                .arg(folder.path("ffmpeg"))
                .status()
                .unwrap()
                .success()
        );
        let path = format!("{}:{}", folder.path("").display(), std::env::var("PATH").unwrap());
        let mut command =
            folder.command(&format!("run s.json --steps 12 --out {name} --json {FRONT}"));
        document(&command.env("PATH", path).output().unwrap(), exit)
    };
    run(r#"echo "$@" >arguments; cat >"$last""#, "a.mp4", 0);
    assert!(folder.read("arguments").contains("-video_size 96x64 -framerate 30.0"));
    let raw = std::fs::read(folder.path("a.mp4")).unwrap();
    let frames: Vec<_> = raw.as_chunks().0.chunks(96 * 64).collect();
    assert_eq!(frames.len(), 7);
    Picture { width: 96, pixels: frames[3].to_vec() }.assert_blob_at(0, [0.0, 1.0]);

    let report = run("echo no encoder >&2; exit 1", "b.mp4", 2);
    assert!(report["error"]["message"].as_str().unwrap().contains("no encoder"));
    assert_eq!(folder.files(), ["a.mp4", "arguments", "drop.json", "ffmpeg", "s.json"]);
}
