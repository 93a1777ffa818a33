//! The times of a film's frames, and image sequences.

use glam::{Quat, Vec3};
use serde_json::json;

use crate::program::exports::Glb;
use crate::program::folder::Folder;
use crate::program::pictures::{FRONT, Picture, flying_ball};

fn frames(folder: &Folder) -> Vec<String> {
    folder.files().into_iter().filter(|name| name.ends_with(".png")).collect()
}

#[test]
fn a_sequence_has_a_file_for_each_frame_at_its_own_time() {
    let folder = flying_ball();
    let report = folder.report(&format!("run s.json --steps 12 --fps 24 --out f_%03d.png {FRONT}"));
    assert_eq!((&report["outputs"], &report["warnings"]), (&json!(["f_%03d.png"]), &json!([])));
    assert_eq!(frames(&folder), ["f_000.png", "f_001.png", "f_002.png", "f_003.png", "f_004.png"]);
    for (number, name) in frames(&folder).iter().enumerate() {
        Picture::of_png(&folder, name).assert_blob_at(0, [-2.0 + 20.0 * number as f64 / 24.0, 1.0]);
    }
    assert_eq!(folder.files().len(), 2 + 5);
}

#[test]
fn slow_motion_draws_frames_between_the_steps() {
    let folder = flying_ball();
    let flags = "--set dt=0.2 --steps 1 --slow-motion 2 --fps 10 --out %d.png --out a.gif";
    folder.report(&format!("run s.json {flags} {FRONT}"));
    assert_eq!(frames(&folder).len(), 5);
    for number in 0..5 {
        let picture = Picture::of_png(&folder, &format!("{number}.png"));
        picture.assert_blob_at(0, [f64::from(number) - 2.0, 1.0]);
    }
    let file = std::fs::File::open(folder.path("a.gif")).unwrap();
    let film = gif::DecodeOptions::new().read_info(file).unwrap();
    assert_eq!(film.into_iter().map(|frame| frame.unwrap().delay).collect::<Vec<_>>(), [10; 5]);
}

#[test]
fn frames_lie_on_the_path_between_steps_whose_length_changes() {
    for backend in ["cpu", "gpu", "gpu-resident"] {
        let folder = Folder::new();
        let ball = json!({"name": "ball", "shape": {"sphere": 0.5}, "velocity": [1, 5, 0]});
        let timeline = json!([{"time": 0.05, "dt": 0.07}, {"time": 0.26, "dt": 0.004}]);
        folder.write(
            "s.json",
            json!({"dt": 0.01, "bodies": [ball], "timeline": timeline}).to_string(),
        );
        let flags = format!("--steps 30 --fps 25 --out a.glb --out a.csv --backend {backend}");
        folder.report(&format!("run s.json {flags}"));
        let (steps, heights) = (folder.numbers("a.csv", "time"), folder.numbers("a.csv", "y"));
        let [times, positions] =
            Glb::read(&folder, "a.glb").channel("ball", "translation").unwrap();
        assert_eq!(times.len(), 9, "to {:?} s on {backend}", steps.last());
        for (frame, (&time, position)) in times.iter().zip(positions.chunks(3)).enumerate().skip(1)
        {
            let due = frame as f64 / 25.0;
            let after = steps.partition_point(|&step| step < due);
            let share = (due - steps[after - 1]) / (steps[after] - steps[after - 1]);
            let height = heights[after - 1] + share * (heights[after] - heights[after - 1]);
            assert!((f64::from(time) - due).abs() < 1e-6);
            let miss = (f64::from(position[0]) - due).hypot(f64::from(position[1]) - height);
            assert!(miss < 1e-5, "frame {frame} is {miss} m off on {backend}");
        }
    }
}

#[test]
fn a_fast_wheel_turns_forwards_about_its_mass_centre_and_a_placed_body_does_not_glide() {
    let folder = Folder::new();
    // It turns by 4 radians in a step, and the shortest way from pose to pose is backwards.
    let wheel = json!({
        "name": "wheel", "shape": {"sphere": 2}, "center_of_mass": [1, 0, 0], "inertia": [1, 1, 1],
        "angular_velocity": [0, 0, 40],
    });
    let moved = json!({"name": "moved", "shape": {"sphere": 0.1}, "position": [9, 0, 0]});
    let scene = json!({
        "dt": 0.1, "gravity": [0, 0, 0], "settings": {"substeps": 256}, "bodies": [wheel, moved],
        "timeline": [{"time": 0.1, "edit": "moved", "position": [19, 0, 0]}],
    });
    folder.write("s.json", scene.to_string());
    folder.report("run s.json --steps 2 --fps 10 --slow-motion 4 --out a.glb --backend cpu");
    let glb = Glb::read(&folder, "a.glb");
    let ([times, positions], [_, rotations]) =
        (glb.channel("wheel", "translation").unwrap(), glb.channel("wheel", "rotation").unwrap());
    assert_eq!((times.len(), times[8]), (9, 0.8));
    for (frame, (position, rotation)) in positions.chunks(3).zip(rotations.chunks(4)).enumerate() {
        let arm = Quat::from_slice(rotation) * Vec3::X;
        assert!(
            arm.distance(Quat::from_rotation_z(frame as f32) * Vec3::X) < 0.02,
            "{frame}: {arm}"
        );
        assert!((Vec3::from_slice(position) + arm).distance(Vec3::X) < 1e-4);
    }
    let [_, positions] = glb.channel("moved", "translation").unwrap();
    assert!(positions.chunks(3).all(|it| it[0] == 9.0 || it[0] == 19.0), "{positions:?}");
}

#[test]
fn bad_rates_and_places_of_frames_are_refused() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("d_7.png")).unwrap();
    folder.write("in_3.png", folder.read("drop.json"));
    folder.write("a_frames", "a file");
    for (flags, words) in [
        ("drop.json --out a.gif --fps 60", "at most 50"),
        ("drop.json --out a.glb --fps 1000", "240"),
        ("drop.json --out a.glb --slow-motion 0", "0.001"),
        ("drop.json --out a.glb --fps 240 --slow-motion 1000", "4000 frames"),
        ("drop.json --out f_%d_%d.png", "number once"),
        ("drop.json --out f_%099999999999999999999d.png", "20 digits"),
        ("drop.json --out f_%02d.png --out f_03.png", "same file"),
        ("drop.json --out f_03.png --out f_%02d.png", "another output"),
        ("drop.json --out d_%d.png", "not an ordinary file"),
        ("in_3.png --out in_%d.png", "is the input"),
        ("drop.json --out a.pvd", "not a folder"),
        ("drop.json --out a.usdc", "usdcat"),
        ("drop.json --out a.vtu", ".pvd"),
    ] {
        folder.refuses(&format!("run {flags}"), words);
    }
    let report = folder.report("run drop.json --steps 1 --fps 24 --out a.csv");
    assert!(report["warnings"][0].as_str().unwrap().contains("--fps"));
}

#[test]
fn a_recorder_that_is_dropped_leaves_no_frame() {
    use rockfall::export::{Outputs, Recorder};
    use rockfall::scene::{Scene, Simulation};

    let folder = Folder::new();
    let mut simulation = Simulation::new(Scene::load(folder.path("drop.json")).unwrap()).unwrap();
    let mut outputs = Outputs::default();
    outputs.out = ["f_%d.png", "a.pvd", "a.usda"].map(|name| folder.path(name)).into();
    outputs.picture.resolution = Some([16, 16]);
    let mut recorder = Recorder::new(&outputs, &mut simulation).unwrap();
    (0..4).for_each(|_| recorder.step(&mut simulation).unwrap());
    assert!(folder.files().iter().all(|name| name == "drop.json" || name.ends_with(".partial")));
    drop(recorder);
    assert_eq!(folder.files(), ["drop.json"]);
}
