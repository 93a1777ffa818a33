//! BVH clips: a small one of our own, written in the ways that programs write them.

use std::fmt::Write;

use glam::{DQuat, DVec3, EulerRot, Vec3, dvec3};
use rockfall::import::MotionFile;
use rockfall::scene::Simulation;
use rockfall::{Backend, Result};

use crate::characters::kit::follow;
use crate::scene::kit::{assert_refused, body, json_of};

const FRAMES: u32 = 61;

/// A name, its depth in the tree, and its offset in metres, with the arms held out. `@` is the side.
type Bone = (&'static str, usize, [f64; 3]);
const LEG: [Bone; 4] = [
    ("@ Thigh", 1, [0.09, 0.0, 0.0]),
    ("@ Shin", 2, [0.0, -0.42, 0.0]),
    ("@ Foot", 3, [0.0, -0.42, 0.0]),
    ("", 4, [0.0, -0.07, 0.15]),
];
const TRUNK: [Bone; 5] = [
    ("Spine", 1, [0.0, 0.16, 0.0]),
    ("Ribs", 2, [0.0, 0.3, 0.0]),
    ("Neck", 3, [0.0, 0.12, 0.0]),
    ("Head", 4, [0.0, 0.08, 0.0]),
    ("", 5, [0.0, 0.16, 0.0]),
];
/// The collar bone is longer than the forearm.
const ARM: [Bone; 5] = [
    ("rig:@Collar", 3, [0.0, 0.0, 0.0]),
    ("rig:@Arm", 4, [0.26, 0.06, 0.0]),
    ("rig:@Forearm", 5, [0.29, 0.0, 0.0]),
    ("rig:@Hand", 6, [0.25, 0.0, 0.0]),
    ("", 7, [0.16, 0.0, 0.0]),
];

#[derive(Clone, Copy)]
struct Style {
    order: (&'static str, EulerRot),
    /// The file's units in a metre.
    units: f64,
    /// From y up to the file's axes.
    axes: DQuat,
    /// Whether every joint has position channels.
    six: bool,
    sides: [&'static str; 2],
}

const USUAL: Style = Style {
    order: ("ZXY", EulerRot::ZXY),
    units: 100.0,
    axes: DQuat::IDENTITY,
    six: false,
    sides: ["Left", "Right"],
};

/// In a second the figure goes 1 m along z and turns a quarter to its left. Its left forearm
/// swings forwards, its left arm rolls, and its right knee comes up.
fn clip(style: Style) -> String {
    let sided = |bones: &[Bone], side: usize| -> Vec<_> {
        let mirror = dvec3([1.0, -1.0][side], 1.0, 1.0);
        let place =
            |&(name, depth, offset): &Bone| (name, side, depth, mirror * DVec3::from(offset));
        bones.iter().map(place).collect()
    };
    let hips = vec![("Hips", 0, 0, DVec3::ZERO)];
    let bones =
        [hips, sided(&LEG, 1), sided(&LEG, 0), sided(&TRUNK, 0), sided(&ARM, 0), sided(&ARM, 1)]
            .concat();
    let triple = |it: DVec3| format!("{:.5} {:.5} {:.5} ", it.x, it.y, it.z);
    let length = |it: DVec3| triple(style.axes * it * style.units);

    let (mut text, mut open) = (String::from("HIERARCHY\n"), 0);
    for &(name, side, depth, offset) in &bones {
        text += &"}\n".repeat(std::mem::replace(&mut open, depth + 1) - depth);
        let kind = if name.is_empty() { "End Site" } else { ["ROOT ", "JOINT "][depth.min(1)] };
        let name = name.replace('@', style.sides[side]);
        writeln!(text, "{kind}{name}\n{{\nOFFSET {}", length(offset)).unwrap();
        if !name.is_empty() {
            text += if depth == 0 || style.six {
                "CHANNELS 6 Xposition Yposition Zposition"
            } else {
                "CHANNELS 3"
            };
            style.order.0.chars().for_each(|axis| write!(text, " {axis}rotation").unwrap());
            text += "\n";
        }
    }
    write!(text, "{}MOTION\nFrames: {FRAMES}\nFrame Time: .016666667", "}\n".repeat(open)).unwrap();
    for frame in 0..FRAMES {
        let done = 0.5 - 0.5 * (3.0 * f64::from(frame)).to_radians().cos();
        let quarter = 90f64.to_radians() * done;
        text += "\n";
        for &(name, side, depth, offset) in bones.iter().filter(|bone| !bone.0.is_empty()) {
            let turn = DQuat::from_scaled_axis(
                quarter
                    * match (name, side) {
                        ("Hips", _) => DVec3::Y,
                        ("rig:@Arm", 0) => DVec3::NEG_X / 2.0,
                        ("rig:@Forearm", 0) => DVec3::NEG_Y,
                        ("@ Thigh", 1) => dvec3(-1.0, 0.0, 0.0),
                        ("@ Shin", 1) => DVec3::X,
                        _ => DVec3::ZERO,
                    },
            );
            if depth == 0 || style.six {
                text += &length(if depth == 0 { dvec3(3.0, 0.9, done - 2.0) } else { offset });
            }
            let angles = (style.axes * turn * style.axes.inverse()).to_euler(style.order.1);
            text += &triple(DVec3::from(angles).map(f64::to_degrees));
        }
    }
    text + "\n"
}

fn load(bytes: impl AsRef<[u8]>) -> Result<MotionFile> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a clip.BVH");
    std::fs::write(&path, bytes).unwrap();
    MotionFile::load(path)
}

#[track_caller]
fn assert_is_followed(file: &MotionFile) {
    let mut scene = file.to_scene().unwrap();
    scene.settings_mut().backend = Backend::Cpu;
    let (tracks, mut figure) = (json_of(&scene), Simulation::new(scene).unwrap());
    let errors = follow(&mut figure, &tracks, FRAMES - 1);
    assert!(errors.joints.to_degrees() < 1.5 && errors.root < 0.003, "{errors:?}");
    // It now faces +x, with its left towards −z.
    let raised = 0.33 * 0.5f32.sqrt();
    for (name, expected) in [
        ("head", [0.0, 1.63, 1.0]),
        ("left_hand", [raised, 1.44 + raised, 0.5]),
        ("right_hand", [0.0, 1.44, 1.83]),
        ("left_foot", [0.05, 0.035, 0.91]),
        ("right_foot", [0.47, 0.455, 1.09]),
    ] {
        let found = Vec3::from(body(&figure, figure.find(name).unwrap()).position());
        assert!(found.distance(expected.into()) < 0.01, "{name} is at {found}");
    }
}

#[test]
fn the_humanoid_follows_a_clip_in_any_channel_order_unit_and_naming() {
    for style in [
        USUAL,
        Style { order: ("XYZ", EulerRot::XYZ), units: 1.0, six: true, ..USUAL },
        Style { order: ("ZYX", EulerRot::ZYX), units: 39.37, sides: ["左", "右"], ..USUAL },
        Style { order: ("YZX", EulerRot::YZX), units: 1000.0, sides: ["l_", "r_"], ..USUAL },
        Style {
            order: ("YXZ", EulerRot::YXZ),
            axes: DQuat::from_rotation_x(90f64.to_radians()),
            ..USUAL
        },
    ] {
        let file = load(clip(style)).unwrap();
        assert_eq!((file.frames(), file.joints()), (61, 19));
        assert!((file.unit().unwrap() * style.units - 1.0).abs() < 1e-4);
        assert_eq!(file.warnings().len(), usize::from(style.axes != USUAL.axes), "{file:?}");
        assert_is_followed(&file);
    }
}

#[test]
fn untidy_files_are_read_with_a_warning_where_something_is_lost() {
    let tidy = clip(USUAL);
    let (header, rows) = tidy.split_once(".016666667\n").unwrap();
    let arms_down = rows.lines().last().unwrap();
    for (text, warning) in [
        (format!("\u{feff}{}\r\n\r\n\u{1a}", tidy.replace('\n', "\r\n")), None),
        (
            tidy.replace("\n{", "{").replace("End Site", "end site").replace("Frames: ", "FRAMES:"),
            None,
        ),
        (tidy.replace(" 0.00000 0.00000 0.00000 ", " 0\n0\t0e0 "), None),
        (tidy.replace("Frames: 61", "Frames: 62"), Some("declares 62 frames, but holds 61")),
        (tidy.clone() + "1 2 3", Some("cut short")),
        (
            format!("{}.016666667\n{arms_down}\n{rows}", header.replace(": 61", ": 62")),
            Some("a pose apart"),
        ),
    ] {
        let file = load(text).unwrap();
        assert_eq!(file.warnings().len(), warning.iter().len(), "{:?}", file.warnings());
        assert!(warning.is_none_or(|part| file.warnings()[0].contains(part)));
        assert_is_followed(&file);
    }
}

#[test]
fn broken_files_and_huge_counts_are_refused() {
    let tidy = clip(USUAL);
    let deep = "HIERARCHY ROOT a {\n".to_owned() + &"JOINT b {\n".repeat(1_000_000);
    for (text, parts) in [
        (String::new(), &["not a BVH file"][..]),
        (tidy[..400].to_owned(), &["a clip.BVH"]),
        (deep, &["line 1001", "limit of 1000 joints"]),
        (tidy.replace("Frames: 61", "Frames: 99999999999999999999"), &["limit of 200000"]),
        (tidy.replacen("CHANNELS 3", "CHANNELS 4000000000", 1), &["line 9", "limit of 9"]),
        (tidy.replacen("Xrotation", "Wrotation", 1), &["line 5", "a channel such as"]),
        (tidy.replace(".016666667", "0"), &["frame time"]),
        (tidy.replacen("300.00000 90.00000", "300.00000", 1), &["one number for each of 60"]),
        (tidy.replacen("300.00000", "nan", 1), &["\"nan\"", "a number"]),
        (tidy.replacen("300.00000", "300,0", 1), &["\"300,0\"", "such as -1.5"]),
        (tidy.replacen("}\n", "", 1), &["\"MOTION\"", "JOINT, End Site or"]),
    ] {
        assert_refused(load(text), parts);
    }
}

#[test]
fn a_skeleton_that_is_no_person_is_inspected_but_not_followed() {
    let text = "HIERARCHY\nROOT camera\n{\nOFFSET 0 0 0\nCHANNELS 1 Xposition\n}\n\
                MOTION\nFrames: 2\nFrame Time: 0.1\n0\n1\n";
    let file = load(text).unwrap();
    assert_eq!((file.frames(), file.unit()), (2, None));
    assert_refused(file.to_scene(), &["a clip.BVH", "no pair of legs"]);
}

#[test]
fn a_clip_with_words_swapped_at_random_is_refused_or_runs() {
    const WORDS: [&str; 10] =
        ["0", "0", "1e9", "-1e9", "1e-300", "180", "", "}", "\n", "JOINT é {"];
    let tidy = clip(Style { six: true, ..USUAL });
    let (mut random, mut followed) = (rand_mt::Mt::new(7), 0);
    let mut below = |count: usize| random.next_u32() as usize % count;
    for _ in 0..300 {
        let mut words: Vec<_> = tidy[..5000].split(' ').collect();
        for _ in 0..=below(3) {
            let place = below(words.len());
            words[place] = WORDS[below(WORDS.len())];
        }
        if let Ok(scene) = load(words.join(" ")).and_then(|file| file.to_scene()) {
            Simulation::new(scene).unwrap().step().unwrap();
            followed += 1;
        }
    }
    assert!((20..280).contains(&followed), "{followed}");
}

#[cfg(feature = "cli")]
#[test]
fn the_program_inspects_and_runs_a_clip() {
    let folder = crate::program::folder::Folder::new();
    folder.write("walk.BVH", clip(USUAL));
    assert_eq!(folder.report("inspect walk.BVH")["frames"], 61);
    let drift = &folder.report("run walk.BVH --steps 90")["quality"]["max_drift"];
    assert!(drift.as_f64().unwrap() > 1.0, "{drift}");
}
