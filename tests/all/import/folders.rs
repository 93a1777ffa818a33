//! A file that names other files reads no private data through them, and no message quotes any.

use std::io::Write;
use std::process::Stdio;

use rockfall::import::{MeshFile, Model};
use rockfall::scene::{Loader, Scene};
use serde_json::{Value, json};

use crate::import::gltf::tetrahedron;
use crate::import::kit::CUBE_OBJ;
use crate::program::folder::Folder;
use crate::program::meshes::binary_stl;
use crate::scene::kit::assert_refused;
use crate::shapes::kit::cube_lists;

/// What the private files hold. It can stand for a word, a tag or an index.
const SECRET: &str = "73519246";
const OUTSIDE: &str = "lies outside";

/// A folder with the empty folders `model` and `meshes`, and `private.bin` beside them.
fn workplace() -> Folder {
    let folder = Folder::new();
    for name in ["model", "model/data", "model-2", "meshes"] {
        std::fs::create_dir(folder.path(name)).unwrap();
    }
    folder.write("private.bin", tetrahedron());
    folder
}

/// A glTF of one tetrahedron, whose numbers are in the file at `uri`.
fn gltf(uri: &str) -> String {
    json!({
        "asset": {"version": "2.0"}, "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 48, "componentType": 5121, "count": 12, "type": "SCALAR"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 60}], "buffers": [{"uri": uri}],
    })
    .to_string()
}

/// Writes a URDF, an MJCF and a scene into `model` that each name this mesh, and returns their paths.
fn users_of(folder: &Folder, mesh: &str) -> [&'static str; 3] {
    let urdf = format!(
        r#"<robot><link name="a"><collision><geometry><mesh filename="{mesh}"/></geometry></collision></link></robot>"#
    );
    let mjcf = format!(
        r#"<mujoco><asset><mesh name="m" file="{mesh}"/></asset><worldbody>
           <body><freejoint/><geom size="0.1"/><geom type="mesh" mesh="m"/></body></worldbody></mujoco>"#
    );
    let scene = json!({"bodies": [{"shape": {"hull": {"file": mesh}}}]}).to_string();
    [("model/a.urdf", urdf), ("model/a.xml", mjcf), ("model/a.json", scene)].map(|(name, text)| {
        folder.write(name, text);
        name
    })
}

/// All that a command prints, whether or not it succeeds.
fn said(folder: &Folder, arguments: &str) -> String {
    let output = folder.command(arguments).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 2)), "{output:?}");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// Whether the run of a file ends with a shape that came from a mesh.
fn takes_the_mesh(folder: &Folder, arguments: &str) -> bool {
    _ = std::fs::remove_file(folder.path("end.json"));
    said(folder, &format!("run {arguments} --steps 0 --backend cpu --out end.json"));
    let has_mesh = |text: String| text.contains(r#""hull""#) || text.contains(r#""mesh""#);
    std::fs::read_to_string(folder.path("end.json")).is_ok_and(has_mesh)
}

#[test]
fn a_buffer_outside_the_folder_is_refused_by_name_unless_that_is_allowed() {
    let folder = workplace();
    folder.write("model-2/private.bin", tetrahedron());
    let absolute = folder.path("private.bin").to_str().unwrap().to_owned();
    let mut uris = vec![
        "../private.bin".to_owned(),
        "%2E%2E/private.bin".to_owned(),
        "..%2Fprivate.bin".to_owned(),
        "..\\private.bin".to_owned(),
        "data/../../private.bin".to_owned(),
        "../model-2/private.bin".to_owned(),
        format!("file://{absolute}"),
        absolute,
    ];
    #[cfg(unix)]
    for (target, link, uri) in [
        ("../private.bin", "model/private.bin", "private.bin"),
        ("..", "model/up", "up/private.bin"),
    ] {
        std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
        uris.push(uri.to_owned());
    }
    let (path, wide) =
        (folder.path("model/a.gltf"), Loader::default().allow_folder(folder.path("")));
    let wide = wide.unwrap();
    let elsewhere = Loader::default().allow_folder(folder.path("meshes")).unwrap();
    for uri in uris {
        folder.write("model/a.gltf", gltf(&uri));
        let parts = ["buffers[0].uri", OUTSIDE, "--allow-folder"];
        assert_refused(Model::load(&path), &parts);
        assert_refused(MeshFile::load(&path), &parts);
        assert_refused(elsewhere.model(&path), &parts);
        assert!((wide.model(&path).unwrap().mass() - 1000.0 / 6.0).abs() < 0.01, "{uri}");
        wide.mesh(&path).unwrap();
    }
    // The refusal does not tell which files exist.
    folder.write("model/a.gltf", gltf("../absent.bin"));
    assert_refused(Model::load(&path), &[r#""../absent.bin" lies outside"#]);
}

#[test]
fn a_buffer_within_the_folder_is_read_by_any_path() {
    let folder = workplace();
    folder.write("model/data/own.bin", tetrahedron());
    let mut cases = vec![("model", "data/own.bin"), ("model", "../model/data/own.bin")];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("data/own.bin", folder.path("model/link.bin")).unwrap();
        std::os::unix::fs::symlink("model", folder.path("alias")).unwrap();
        cases.extend([("model", "link.bin"), ("alias", "data/own.bin")]);
    }
    for (through, uri) in cases {
        folder.write("model/a.gltf", gltf(uri));
        assert_eq!(folder.report(&format!("inspect {through}/a.gltf"))["triangles"], 4);
    }
    folder.write("here.gltf", gltf("private.bin"));
    assert_eq!(folder.report("inspect here.gltf")["triangles"], 4);
    folder.write("here.gltf", gltf("absent.bin"));
    let missing = said(&folder, "inspect here.gltf");
    assert!(missing.contains("absent.bin") && !missing.contains(OUTSIDE), "{missing}");
}

#[test]
fn a_gltf_that_another_file_names_is_kept_to_its_own_folder() {
    let folder = workplace();
    folder.write("model/a.gltf", gltf("../private.bin"));
    folder.write("top.json", json!({"models": [{"file": "model/a.gltf"}]}).to_string());
    for user in users_of(&folder, "a.gltf").into_iter().chain(["top.json"]) {
        assert!(said(&folder, &format!("inspect {user}")).contains(OUTSIDE), "{user}");
        assert!(!takes_the_mesh(&folder, user), "{user}");
        assert!(takes_the_mesh(&folder, &format!("{user} --allow-folder .")), "{user}");
    }
    assert_refused(Scene::load(folder.path("top.json")), &["models[0].file", OUTSIDE]);
    let wide = Loader::default().allow_folder(folder.path("")).unwrap();
    wide.scene(folder.path("top.json")).unwrap();
}

#[test]
fn every_command_refuses_the_buffer_and_takes_the_flag() {
    let folder = workplace();
    folder.write("model/a.gltf", gltf("../private.bin"));
    users_of(&folder, "a.gltf");
    for line in [
        "run model/a.gltf --steps 1",
        "inspect model/a.gltf",
        "verify model/a.json --steps 1 --ladder 1",
        "diff model/a.json model/a.json",
    ] {
        folder.refuses(line, r#""../private.bin" lies outside"#);
        folder.report(&format!("{line} --allow-folder meshes --allow-folder ."));
    }
    folder.refuses("view model/a.gltf", OUTSIDE);
    folder.refuses("view model/a.gltf --allow-folder absent", "--allow-folder absent");
    folder.refuses("run pile --allow-folder drop.json", "not a folder");

    folder.report("run drop.json --steps 0 --out drop.snap");
    let request = json!({"add": {"shape": {"hull": {"file": "model/a.gltf"}}}}).to_string();
    for source in ["", "drop.json", "drop.snap", "die"] {
        let [narrow, wide] = ["", "--allow-folder ."].map(|flag| {
            let mut command = folder.command(&format!("drive {source} --backend cpu {flag}"));
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            child.stdin.take().unwrap().write_all(request.as_bytes()).unwrap();
            serde_json::from_slice::<Value>(&child.wait_with_output().unwrap().stdout).unwrap()
        });
        assert!(narrow["error"].to_string().contains(OUTSIDE), "{narrow}");
        assert_eq!(wide["ok"]["count"], 1, "{wide}");
    }
}

#[test]
fn meshes_and_models_beside_the_folder_are_read() {
    let folder = workplace();
    folder.write("meshes/arm.stl", binary_stl(&cube_lists(1.0)));
    folder.write("meshes/arm.obj", CUBE_OBJ);
    folder.write("meshes/arm.gltf", gltf("arm.bin"));
    folder.write("meshes/arm.bin", tetrahedron());
    for mesh in ["../meshes/arm.stl", "../meshes/arm.obj", "../meshes/arm.gltf"] {
        for user in users_of(&folder, mesh) {
            assert!(takes_the_mesh(&folder, user), "{mesh} in {user}");
        }
    }
    let scene = json!({"models": [{"file": "../model/a.urdf"}]});
    folder.write("model-2/b.json", scene.to_string());
    folder.write("model-2/b.xml", r#"<mujoco><include file="../model/a.xml"/></mujoco>"#);
    assert!(takes_the_mesh(&folder, "model-2/b.json") && takes_the_mesh(&folder, "model-2/b.xml"));
}

#[test]
fn bytes_from_outside_are_not_taken_for_a_binary_stl_with_a_loose_count() {
    let folder = workplace();
    let exact = binary_stl(&cube_lists(1.0));
    let (longer, mut uncounted) = ([&exact[..], b"and so on"].concat(), exact);
    uncounted[80..84].fill(0);
    let mut names = vec!["../private.stl"];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../private.stl", folder.path("model/link.stl")).unwrap();
        names.push("link.stl");
    }
    for (bytes, name) in [longer, uncounted].into_iter().zip(names) {
        folder.write("private.stl", bytes);
        for user in users_of(&folder, name) {
            assert!(!takes_the_mesh(&folder, user), "{name} in {user}");
            assert!(takes_the_mesh(&folder, &format!("{user} --allow-folder .")));
        }
    }
}

#[test]
fn no_message_quotes_a_mesh_from_outside() {
    let folder = workplace();
    let counts = [1, 0, 0, 1, 0, 0, 0, SECRET.parse::<u32>().unwrap(), 0, 0];
    for (name, contents) in [
        ("p.stl", format!("solid\nkey {SECRET}\nendsolid\n").into_bytes()),
        ("p.obj", format!("f 1 2 {SECRET}\n").into_bytes()),
        ("p.dae", format!("<k{SECRET}/>").into_bytes()),
        ("q.dae", format!("<a></k{SECRET}>").into_bytes()),
        ("p.msh", counts.map(u32::to_le_bytes).concat()),
        ("p.gltf", gltf(SECRET).into_bytes()),
    ] {
        folder.write(name, contents);
        for user in users_of(&folder, &format!("../{name}")) {
            let text = said(&folder, &format!("inspect {user}"));
            assert!(text.contains(name) && text.contains(OUTSIDE), "{text}");
            assert!(!text.contains(SECRET), "{text}");
            assert!(said(&folder, &format!("inspect {user} --allow-folder .")).contains(SECRET));
        }
    }
}

#[test]
fn no_message_quotes_an_include_or_a_model_from_outside() {
    let folder = workplace();
    let body = r#"<worldbody><geom size="1"/></worldbody>"#;
    folder.write("model/a.xml", format!(r#"<mujoco><include file="../p.xml"/>{body}</mujoco>"#));
    folder.write("model/a.json", json!({"models": [{"file": "../p.xml"}]}).to_string());
    for contents in [
        format!("<k{SECRET}><k{SECRET}/></k{SECRET}>"),
        format!("<a></k{SECRET}>"),
        format!(r#"<mujoco><worldbody><body pos="k{SECRET}"/></worldbody></mujoco>"#),
    ] {
        folder.write("p.xml", contents);
        for user in ["model/a.xml", "model/a.json"] {
            folder.refuses(&format!("inspect {user}"), OUTSIDE);
            let text = said(&folder, &format!("inspect {user}"));
            assert!(text.contains("p.xml") && !text.contains(SECRET), "{text}");
            assert!(said(&folder, &format!("inspect {user} --allow-folder .")).contains(SECRET));
        }
    }
}

fn in_memory(files: &[(&str, &[u8])]) -> Loader {
    let files = files.iter().map(|&(path, bytes)| (path.into(), bytes.to_vec()));
    Loader::default().resolver(files.collect::<std::collections::HashMap<_, _>>())
}

#[test]
fn a_resolver_gives_a_scene_its_models_meshes_includes_and_buffers() {
    let scene = json!({
        "bodies": [{"shape": {"hull": {"file": "../parts/stone.gltf"}}}],
        "models": [{"file": "../bot/urdf/bot.urdf", "name": "bot"}, {"file": "./toy.xml"}],
    });
    let urdf = r#"<robot><link name="a"><collision><geometry>
        <mesh filename="package://bot/meshes/cube.obj"/></geometry></collision></link></robot>"#;
    let toy = r#"<mujoco><worldbody><body name="toy"><freejoint/><geom size="1"/></body></worldbody></mujoco>"#;
    let loader = in_memory(&[
        ("levels/first.json", scene.to_string().as_bytes()),
        ("levels/toy.xml", br#"<mujoco><include file="more/outer.xml"/></mujoco>"#),
        ("levels/more/outer.xml", br#"<mujoco><include file="inner.xml"/></mujoco>"#),
        ("levels/more/inner.xml", toy.as_bytes()),
        ("parts/stone.gltf", gltf("../data/stone.bin").as_bytes()),
        ("data/stone.bin", &tetrahedron()),
        ("bot/urdf/bot.urdf", urdf.as_bytes()),
        ("bot/meshes/cube.obj", CUBE_OBJ.as_bytes()),
    ]);
    let scene = loader.scene("levels/first.json").unwrap();
    let simulation = rockfall::scene::Simulation::new(scene).unwrap();
    assert_eq!(["bot/a", "toy"].map(|name| simulation.find(name).unwrap()), [1, 2]);
    let warnings = simulation.warnings().join("\n");
    assert!(!warnings.contains("meshes were"), "{warnings}");
}

#[test]
fn a_resolver_hides_the_disk_and_its_cycles_are_refused() {
    let folder = workplace();
    let private = folder.path("private.bin").to_string_lossy().replace('\\', "/");
    let loader = in_memory(&[
        ("thief.gltf", gltf(&private).as_bytes()),
        ("loop.xml", br#"<mujoco><include file="a/../loop.xml"/></mujoco>"#),
    ]);
    assert_refused(loader.mesh("thief.gltf"), &["not found"]);
    assert_refused(loader.scene(&private), &["not found"]);
    assert_refused(loader.model("loop.xml"), &["includes itself"]);
}
