//! Reading and writing scene files, and settings by name.

use rockfall::scene::{Scale, Scene, Simulation};
use rockfall::{Backend, Body, Settings, Shape, Solver, World};
use serde_json::{Value, json};

use crate::scene::kit::*;

const ONE_BALL: &str = "{\r\n\"bodies\": [{\"name\": \"球\", \"shape\": {\"sphere\": 1}}]}\r\n";

fn every_key() -> Value {
    json!({
        "name": "pill", "type": "passive", "shape": {"capsule": {"radius": 0.3, "half_height": 0.1}},
        "position": [0.1, 1e9, 0.30000000000000004], "rotation": [0.0, 0.6, 0.0, 0.8],
        "velocity": [0.1, 0.2, 0.3], "angular_velocity": [1.1, 1.2, 1.3], "mass": 2.7,
        "center_of_mass": [0.0, 0.125, 0.0], "inertia": [1.0, 2.0, 2.5, 0.1, 0.2, 0.3],
        "friction": 0.35, "restitution": 0.7, "linear_damping": 0.01, "angular_damping": 0.02,
        "group": 3, "mask": 5, "lifetime": 2.5, "contact_events": true, "color": "#00ff7f",
        "tag": u64::MAX,
    })
}

#[test]
fn every_key_of_a_body_reaches_the_world() {
    let built = Body::passive(Shape::capsule(0.3, 0.1))
        .at_precise([0.1, 1e9, 0.30000000000000004])
        .rotation([0.0, 0.6, 0.0, 0.8])
        .velocity([0.1, 0.2, 0.3])
        .angular_velocity([1.1, 1.2, 1.3])
        .mass(2.7)
        .center_of_mass([0.0, 0.125, 0.0])
        .inertia_tensor([1.0, 2.0, 2.5, 0.1, 0.2, 0.3])
        .friction(0.35)
        .restitution(0.7)
        .linear_damping(0.01)
        .angular_damping(0.02)
        .group(3)
        .mask(5)
        .lifetime(2.5)
        .contact_events(true)
        .tag(u64::MAX);
    let mut world = World::new(Settings::default()).unwrap();
    let handle = world.add(built).unwrap();
    let simulation = start(json!({"bodies": [every_key()]}));
    assert_eq!(body(&simulation, 0).to_body(), world.body(handle).unwrap().to_body());
}

#[test]
fn a_body_is_saved_with_the_digits_that_it_was_given() {
    let plain = json!({"type": "kinematic", "shape": {"box": [0.1, 0.2, 0.3]}, "density": 7.8,
        "position": [0.1, 0.0, 0.0], "inertia": [1.0, 1.5, 2.0], "color": [0.1, 0.2, 0.3]});
    let mut full = every_key();
    // Through the mass centre, a position would come back rounded.
    full["position"] = json!([0.0, 4.0, 0.0]);
    let saved = json_of(&start(json!({"bodies": [full, plain]})).to_scene());
    assert_eq!(saved["bodies"], json!([full, plain]));
    assert_eq!(saved["gravity"], json!([0.0, -9.81, 0.0]));
    assert_eq!(saved["settings"], json!({"backend": "cpu"}));
}

#[test]
fn a_scene_is_written_as_it_was_read() {
    let file = json!({
        "version": 1, "gravity": [0.1234567890123, -9.0, 0.0], "dt": 0.01,
        "settings": {"tolerance": 0.002, "sleep": false},
        "bodies": [every_key(), {"shape": {"sphere": 0.1234567890123},
            "repeat": {"counts": [2, 2, 2], "spacing": [1.0, 1.0, 1.0], "seed": 4}}],
        "emitters": [{"body": {"shape": {"sphere": 1.0}}, "rate": 2.5, "limit": 7}],
        "timeline": [{"time": 1.0, "edit": ["pill", 2], "wake": true}, {"time": 2.0, "remove": 1}],
    });
    assert_eq!(json_of(&Scene::from_json(&file.to_string()).unwrap()), file);
}

#[test]
fn named_shapes_serve_bodies_emitters_and_the_timeline() {
    let brick = json!({"shape": "brick", "mask": 0});
    let mut simulation = afloat(json!({
        "bodies": [brick], "emitters": [{"body": brick, "per_step": 1}], "joints": [], "forces": [],
        "timeline": [{"time": 0, "add": brick}], "shapes": {"brick": {"box": [1, 2, 3]}},
    }));
    run(&mut simulation, 1);
    assert_eq!(indices(&simulation), [0, 1, 2]);
    assert!(simulation.bodies().all(|(_, body)| *body.shape() == Shape::cuboid(1.0, 2.0, 3.0)));
}

#[test]
fn a_grid_runs_along_x_then_y_then_z() {
    let repeat = json!({"counts": [2, 3, 4], "spacing": [2, 3, -4]});
    let simulation = afloat(json!({"bodies": [ball(10.0, json!({"repeat": repeat}))]}));
    assert_eq!(indices(&simulation).len(), 24);
    let positions = [1, 2, 6, 23].map(|index| body(&simulation, index).position());
    assert_eq!(positions, [[12., 0., 0.], [10., 3., 0.], [10., 0., -4.], [12., 6., -12.]]);
}

#[test]
fn a_grid_is_shaken_evenly_and_by_its_seed() {
    let shaken = |seed| {
        let repeat = json!({"counts": [1, 1, 2000], "spacing": [0, 0, 2], "jitter": [0.5, 0, 0],
            "random_rotation": true, "seed": seed});
        afloat(json!({"bodies": [ball(0.0, json!({"repeat": repeat}))]}))
    };
    let simulation = shaken(1);
    assert_eq!(simulation.world().hash(), shaken(1).world().hash());
    assert_ne!(simulation.world().hash(), shaken(2).world().hash());
    let mean = |of: &dyn Fn([f32; 3], [f32; 4]) -> f32| {
        simulation.bodies().map(|(_, b)| of(b.position(), b.rotation())).sum::<f32>() / 2000.0
    };
    assert_eq!(mean(&|[x, y, _], _| f32::from(x.abs() <= 0.5 && y == 0.0)), 1.0);
    assert!(mean(&|[x, ..], _| x).abs() < 0.03);
    assert!((mean(&|[x, ..], _| x * x) - 1.0 / 12.0).abs() < 0.01);
    // On the unit sphere in four dimensions, a coordinate's fourth power has the mean 1/8.
    assert!((mean(&|_, q| q.iter().map(|c| c.powi(4)).sum::<f32>() / 4.0) - 0.125).abs() < 0.004);
}

#[test]
fn files_open_as_editors_save_them() {
    let marked = format!("\u{feff}{ONE_BALL}");
    let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [ONE_BALL.as_bytes(), marked.as_bytes(), &little, &big] {
        for name in ["MY SCENE.JSON", "scene"] {
            assert_eq!(open(name, bytes, &[]).unwrap().find("球").unwrap(), 0);
        }
    }
}

#[test]
fn what_is_no_scene_file_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    assert_refused(Scene::load(folder.path()), &["directory"]);
    assert_eq!(Scene::load(path("absent.json")).unwrap_err().kind(), "io");
    assert_refused(open("empty.json", b"", &[]), &["empty.json", "not a scene"]);
    assert_refused(open("a.png", b"\x89PNG\0\0", &[]), &["a.png", "not text"]);
    assert_refused(open("a.json", b"{\n\"caf\xe9\"", &[]), &["a.json: line 2", "UTF-8"]);
    assert_refused(open("a.json", b"\xff\xfe{\0\n\0}", &[]), &["a.json: line 2", "UTF-16"]);
    assert_refused(open("a.json", b"{\n\"bodys\": []}", &[]), &["a.json: bodys (line 2"]);

    std::fs::write(path("huge.json"), ONE_BALL).unwrap();
    let scaled = Simulation::open(path("huge.json").to_str().unwrap(), Scale::Size(2), |_| Ok(()));
    assert_refused(scaled, &["huge.json", "only built-in scenes"]);
    let file = std::fs::File::options().write(true).open(path("huge.json")).unwrap();
    file.set_len((2 << 30) + 1).unwrap();
    assert_refused(Scene::load(path("huge.json")), &["huge.json", "limit of 2 GiB"]);
}

#[test]
fn the_memory_limit_is_overridden_before_bodies_are_counted() {
    let grid = ball(0.0, json!({"repeat": {"counts": [200, 1, 100], "spacing": [2, 2, 2]}}));
    let listed: Vec<_> = (0..20_000).map(|x| ball(f64::from(2 * x), json!({}))).collect();
    for bodies in [vec![grid], listed] {
        let file = json!({"settings": {"memory_limit_mb": 1}, "bodies": bodies}).to_string();
        let refused = open("big.json", file.as_bytes(), &[]);
        assert_refused(refused, &["big.json", "20000 bodies", "memory_limit_mb"]);
        let raised = open("big.json", file.as_bytes(), &[("memory_limit_mb", "200")]);
        assert_eq!(raised.unwrap().bodies().count(), 20_000);
    }
}

#[test]
fn settings_are_set_by_json_or_a_bare_word() {
    let mut settings = Settings::default();
    let changes = [
        ("solver", "jacobi"),
        ("backend", "\"gpu\""),
        ("adapter", "0"),
        ("dt", "0.002"),
        ("gravity", "[0, 0, -1.62]"),
        ("sleep", "false"),
        ("substeps", "8"),
        ("substeps", "null"),
    ];
    changes.iter().for_each(|(key, value)| settings.set(key, value).unwrap());
    let mut expected = Settings::default();
    (expected.solver, expected.backend) = (Solver::Jacobi, Backend::Gpu);
    (expected.adapter, expected.dt) = (Some("0".into()), 0.002);
    (expected.gravity, expected.sleep) = ([0.0, 0.0, -1.62], false);
    assert_eq!(settings, expected);

    for (key, value, cure) in [
        ("substep", "8", "did you mean \"substeps\"?"),
        ("memory", "8", "did you mean \"memory_limit_mb\"?"),
        ("solver", "jacoby", "did you mean \"jacobi\"?"),
        ("sleep", "off", "use true or false"),
        ("iterations", "-1", "use a whole number"),
        ("iterations", "0", "from 1 to 1000"),
        ("stiffness", "1e300", "out of range"),
        ("dt", "NaN", "use a number"),
    ] {
        assert_refused(settings.set(key, value), &[key, cure]);
    }
    assert_eq!(settings, expected);
}

#[test]
fn the_reference_has_a_working_example_and_every_setting() {
    let page = include_str!("../../../docs/scenes.md");
    let example = page.split("```json").nth(1).unwrap().split("```").next().unwrap();
    let mut simulation = start(serde_json::from_str(example).unwrap());
    run(&mut simulation, 60);
    assert_eq!(indices(&simulation).len(), 2 + 30 + 100);
    for key in serde_json::to_value(Settings::default()).unwrap().as_object().unwrap().keys() {
        assert!(page.contains(&format!("| `{key}` |")), "docs/scenes.md lacks {key}");
    }
}

const AS_TYPED: &str = r#"// A scene with notes.
{
  "$schema": "scene.schema.json", /* "dt": 5, */
  "bodies": [
    {"name": "шар // 球 \" /* 🙂 ,]", "shape": {"sphere": 1,}, "position": [1, 2, 3, /* ü */ ]}, // ],
  ],
} // The end"#;

#[test]
fn a_file_means_the_same_however_an_editor_saves_it() {
    let windows = format!("\u{feff}{}", AS_TYPED.replace('\n', "\r\n"));
    let wide = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect();
    let old_mac = AS_TYPED.replace('\n', "\r").into_bytes();
    let forms: [Vec<u8>; 5] = [
        AS_TYPED.into(),
        windows.clone().into(),
        wide(u16::to_le_bytes),
        wide(u16::to_be_bytes),
        old_mac,
    ];
    for bytes in forms {
        let scene = open("моя сцена 1.JSON", &bytes, &[]).unwrap();
        assert_eq!(scene.body_name(0), Some("шар // 球 \" /* 🙂 ,]"));
        assert_eq!(body(&scene, 0).position(), [1.0, 2.0, 3.0]);
        assert_eq!(scene.world().settings().dt, 1.0 / 60.0);
    }
}

#[test]
fn errors_keep_their_line_and_column_after_comments() {
    let after_notes = |text| Scene::from_json(&format!("/* один\r\n два */ {{ /* 三 */ {text}"));
    assert_refused(after_notes(r#""dt": -1, "bodies": [],}"#), &["dt (line 2, column 25)"]);
    assert_refused(after_notes(r#""bodies": [,]}"#), &["line 2, column 30", "malformed"]);
    assert_refused(after_notes(r#""bodies": [],,}"#), &["line 2, column 32", "malformed"]);
}
