//! Mesh files: `rockfall inspect`, and scenes that name them.

use serde_json::{Value, json};

use crate::program::folder::{Folder, number};
use crate::shapes::kit::{Lists, corner_lists, cube_lists};

fn corners((vertices, triangles): &Lists) -> impl Iterator<Item = [[f32; 3]; 3]> {
    triangles.iter().map(|triangle| triangle.map(|at| vertices[at as usize]))
}

/// Its title starts as a text file would.
pub fn binary_stl(lists: &Lists) -> Vec<u8> {
    let mut bytes = format!("{:80}", "solid made by CAD\n").into_bytes();
    bytes.extend((lists.1.len() as u32).to_le_bytes());
    for triangle in corners(lists) {
        bytes.extend([0; 12]);
        bytes.extend(triangle.as_flattened().iter().flat_map(|number| number.to_le_bytes()));
        bytes.extend([0; 2]);
    }
    bytes
}

fn text_stl(lists: &Lists, shift: f32) -> String {
    let facets = corners(lists).map(|triangle| {
        let vertices = triangle.map(|[x, y, z]| format!("  vertex {:e} {y} {z}\n", x + shift));
        format!("facet normal nan 0 0\n outer loop\n{} endloop\nendfacet\n", vertices.concat())
    });
    format!("solid\n{}endsolid part\n", facets.collect::<String>())
}

/// The L of `corner_lists`, with ends that are concave polygons, and each irregularity of the format.
const CORNER_OBJ: &str = "# A corner\nmtllib missing.mtl\no corner
v 2 0 .5\nv 2 1 .5 1\nv 1 1 .5 1 0 0\nv 1 2 .5\nv 0 2 .5\nv 0 0 .5 # the origin
v 2 0 -.5\nv 2 1 -.5\nv 1 1 -.5\nv 1 2 -.5\nv 0 2 -.5\nv\t0 0 -.5\nvt 0\nusemtl \ns off
f 1/9/9 2//9 3/9 \\\n 4 5 6\nf -1 -2 -3 -4 -5 -6\nl 1 2
f 1 7 8 2\nf 2 8 9 3\nf 3 9 10 4\nf 4 10 11 5\nf 5 11 12 6\nf 6 12 7 1\n";

fn inspect(folder: &Folder, name: &str, contents: impl AsRef<[u8]>) -> Value {
    folder.write(name, contents);
    folder.report(&format!("inspect {name}"))
}

#[test]
fn irregular_files_give_their_volume_and_say_what_was_done() {
    let (folder, cube) = (Folder::new(), cube_lists(1.0));
    let inside_out = (cube.0.clone(), cube.1.iter().map(|&[a, b, c]| [a, c, b]).collect());
    let mut uncounted = binary_stl(&cube);
    uncounted[80] = 0;
    let shouted = text_stl(&cube, 0.0).to_uppercase().replace('\n', "\r\n");
    let utf16 = format!("\u{feff}{shouted}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, contents, volume, warning) in [
        ("a.STL", binary_stl(&corner_lists()), 3.0, None),
        ("b.stl", format!("\u{feff}{shouted}").into_bytes(), 8.0, None),
        ("c.stl", utf16, 8.0, None),
        ("d.stl", binary_stl(&inside_out), 8.0, Some("inside out")),
        ("e.stl", (text_stl(&cube, 0.0) + &text_stl(&cube, 5.0)).into(), 16.0, Some("2 objects")),
        ("f.stl", [binary_stl(&cube), vec![7; 9]].concat(), 8.0, Some("9 bytes")),
        ("g.stl", uncounted, 8.0, Some("all 12 were read")),
        ("h.obj", CORNER_OBJ.into(), 3.0, Some("lines")),
        (
            "i.obj",
            [b"# \xe9\r", CORNER_OBJ.replace('\n', "\r").as_bytes()].concat(),
            3.0,
            Some("lines"),
        ),
    ] {
        let facts = inspect(&folder, name, contents);
        assert!((number(&facts["volume"]) - volume).abs() < 1e-6, "{facts}");
        let warnings = facts["warnings"].as_array().unwrap();
        assert_eq!(warnings.len(), usize::from(warning.is_some()), "{facts}");
        assert!(
            warning.is_none_or(|words| warnings[0].as_str().unwrap().contains(words)),
            "{facts}"
        );
    }
    let open = inspect(&folder, "open.stl", binary_stl(&(cube.0, cube.1[1..].to_vec())));
    assert_eq!([&open["closed"], &open["volume"]], [&json!(false), &Value::Null]);
    assert!(folder.text("inspect open.stl").contains("Warning   the mesh is open"));
}

#[test]
fn a_concave_polygon_is_covered_and_not_overshot() {
    let folder = Folder::new();
    folder.write("corner.obj", CORNER_OBJ);
    let shape = rockfall::import::MeshFile::load(folder.path("corner.obj"))
        .unwrap()
        .to_mesh([1.0; 3])
        .unwrap();
    let rockfall::ShapeKind::Mesh(mesh) = shape.kind() else { panic!() };
    let lists = (mesh.vertices().to_vec(), mesh.triangles().to_vec());
    let areas = corners(&lists).map(|triangle| {
        let [a, b, c] = triangle.map(glam::Vec3::from);
        (b - a).cross(c - a).length() / 2.0
    });
    assert_eq!(areas.sum::<f32>(), 14.0);
}

#[test]
fn broken_files_are_refused_with_the_cause() {
    let (folder, cube) = (Folder::new(), cube_lists(1.0));
    let (binary, text) = (binary_stl(&cube), text_stl(&cube, 0.0));
    let triangle = |face: &str| format!("v 0 0 0\nv 1 0 0\nv 0 1 0\n{face}").into_bytes();
    for (name, contents, words) in [
        (
            "a.stl",
            binary[..584].to_vec(),
            "truncated, or no STL: its header counts 12 triangles, and it holds 10",
        ),
        ("a.stl", binary[..60].to_vec(), "truncated"),
        ("a.stl", text[..300].into(), "truncated"),
        ("a.stl", text.replacen("endloop", "", 1).into(), "facet at line 2 is malformed"),
        (
            "a.stl",
            binary_stl(&(vec![[f32::NAN; 3]; 8], cube.1.clone())),
            "triangle 1 has a corner that is not finite",
        ),
        ("a.obj", b"\xff\xfev\0\0\xd8 \0".into(), "not valid UTF-16"),
        ("a.stl", Vec::new(), "no triangles"),
        ("a.stl", b"<html>".into(), "no STL"),
        ("a.obj", b"version https://git-lfs.github.com/spec/v1\n".into(), "git lfs pull"),
        ("a.obj", triangle("f 1 2 4\n"), "line 4: index 4 is out of range"),
        ("a.obj", triangle("f 1 2 -4\n"), "line 4: index -4 is out of range"),
        ("a.obj", triangle("f 1 2 x\n"), "line 4: a face"),
        ("a.obj", triangle("v 1 x 2\nf 1 2 3\n"), "line 4: a vertex"),
        ("a.obj", triangle("f 1 2 3\nf 1 2"), "truncated"),
        ("a.obj", triangle(""), "no faces"),
        ("a.obj", triangle(&format!("f{}", " 1".repeat(10_001))), "limit of 10000 corners"),
    ] {
        folder.write(name, contents);
        folder.refuses(&format!("inspect {name}"), words);
    }
    std::fs::File::create(folder.path("huge.stl")).unwrap().set_len((1 << 30) + 1).unwrap();
    folder.refuses("inspect huge.stl", "limit of 1 GiB");
    folder.refuses("inspect missing.obj", "missing.obj");
    folder.refuses("run a.obj", "a mesh is no scene");
}

#[test]
fn a_scene_takes_meshes_from_beside_it_and_is_saved_without_them() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("set")).unwrap();
    folder.write("set/corner.obj", CORNER_OBJ);
    let scene = |mesh: Value| {
        json!({"bodies": [
            {"shape": {"mesh": mesh}, "density": 1},
            {"shape": {"hull": {"file": "corner.obj", "scale": [1, 1, 2]}}, "density": 1, "position": [9, 0, 0]},
        ], "joints": [{"type": "hinge", "bodies": [0, 1]}]})
        .to_string()
    };
    let facts =
        inspect(&folder, "set/scene.json", scene(json!({"file": "corner.obj", "scale": 2})));
    assert_eq!([&facts["bodies"], &facts["dof"]], [2, 1]);
    assert!((number(&facts["mass"]) - (24.0 + 7.0)).abs() < 1e-4, "{facts}");
    let report = folder.report("run set/scene.json --steps 1 --out end.json --out end.snap");
    assert!(report["warnings"][0].as_str().unwrap().starts_with("\"corner.obj\": points, lines"));
    for saved in ["end.json", "end.snap"] {
        assert_eq!(folder.report(&format!("inspect {saved}"))["mass"], facts["mass"]);
    }
    for (mesh, words) in [
        (json!({"file": "gone.stl"}), "bodies[0].shape.mesh.file (line 1"),
        (json!({"file": "corner.obj", "scale": 0}), "shape.mesh.scale"),
        (json!({"file": "scene.json"}), ".stl, .obj"),
        (json!({"file": "corner.obj", "triangles": []}), "either"),
    ] {
        folder.write("set/scene.json", scene(mesh));
        folder.refuses("run set/scene.json", words);
    }
}

#[test]
fn a_model_is_inspected_and_run_as_it_is_and_never_replaced() {
    let folder = Folder::new();
    let robot = r#"<robot><link name="a"><inertial><mass value="2"/></inertial>
        <collision><geometry><sphere radius="0.5"/></geometry></collision></link></robot>"#;
    let facts = inspect(&folder, "ball.URDF", robot);
    assert_eq!(
        [&facts["mass"], &facts["dof"], &facts["base"]],
        [&json!(2.0), &json!(0), &json!("floating")]
    );
    assert!(folder.text("inspect ball.URDF").contains("next to no inertia"));
    let report = folder.report("run ball.URDF --steps 20 --backend cpu --out ball.glb");
    assert!(number(&report["quality"]["max_drift"]) < 0.01, "{report}");
    assert!(number(&folder.report("inspect ball.glb")["triangles"]) > 10.0);
    folder.write("again.json", r#"{"models": [{"file": "ball.glb"}]}"#);
    folder.refuses("run again.json --out ball.glb", "never replaced");
}
