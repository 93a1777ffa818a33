//! A skinned glTF goes in as a rag-doll, and comes out as a skinned animation.

use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};

use crate::program::exports::Glb;
use crate::program::folder::{Folder, number};

/// The rings of a square column, by height, half width and joint. The tip is too small for a body.
const RINGS: [(f32, f32, u8); 8] = [
    (0.0, 0.1, 0),
    (0.38, 0.1, 0),
    (0.42, 0.1, 1),
    (0.78, 0.1, 1),
    (0.82, 0.1, 2),
    (1.2, 0.1, 2),
    (1.201, 0.01, 2),
    (1.25, 0.01, 3),
];

fn vertices() -> Vec<Vec3> {
    let corners = [[1.0, 1.0], [1.0, -1.0], [-1.0, -1.0], [-1.0, 1.0]];
    RINGS
        .iter()
        .flat_map(|&(y, half, _)| corners.map(|[x, z]| Vec3::new(x * half, y, z * half)))
        .collect()
}

/// As programs that work in centimetres with z up export it. It leans, and so falls over.
fn character(folder: &Folder) -> Value {
    let to_model = Mat4::from_rotation_x(-90f32.to_radians()) * Mat4::from_scale(Vec3::splat(0.01));
    let inverses = [0.0, 40.0, 80.0, 120.0]
        .map(|z| (to_model * Mat4::from_translation(Vec3::Z * z)).inverse());
    let side = |at: u8| [at, at / 4 * 4 + (at + 1) % 4];
    let triangles = (0..28).map(side).flat_map(|[a, b]| [a, b, b + 4, a, b + 4, a + 4]);
    let parts: [(Vec<u8>, &str, u32, usize); 5] = [
        (bytemuck::cast_slice(&vertices()).to_vec(), "VEC3", 5126, 32),
        (bytemuck::cast_slice(&inverses).to_vec(), "MAT4", 5126, 4),
        (
            RINGS.iter().flat_map(|ring| [[99, ring.2, 0, 0]; 4]).flatten().collect(),
            "VEC4",
            5121,
            32,
        ),
        ([0, 255, 0, 0].repeat(32), "VEC4", 5121, 32),
        (triangles.collect(), "SCALAR", 5121, 168),
    ];
    let (mut bytes, mut views, mut accessors) = (Vec::new(), Vec::new(), Vec::new());
    for (view, (part, kind, component, count)) in parts.into_iter().enumerate() {
        views.push(json!({"buffer": 0, "byteOffset": bytes.len(), "byteLength": part.len()}));
        accessors.push(json!({
            "bufferView": view, "type": kind, "componentType": component, "count": count, "normalized": view == 3,
        }));
        bytes.extend(part);
    }
    folder.write("column.bin", &bytes);
    let (lean, upright) = (Quat::from_rotation_y(0.4), Quat::from_rotation_x(-90f32.to_radians()));
    json!({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0, 5]}],
        "nodes": [
            {"name": "rig", "scale": [0.01, 0.01, 0.01], "rotation": upright.to_array(), "children": [1]},
            {"name": "base", "rotation": lean.to_array(), "children": [2]},
            {"name": "середина", "translation": [0, 0, 40], "children": [3]},
            {"name": "top", "translation": [0, 0, 40], "children": [4]},
            {"name": "tip", "translation": [0, 0, 40]},
            {"name": "column", "mesh": 0, "skin": 0, "translation": [50, 50, 50]},
        ],
        "skins": [{"joints": [1, 2, 3, 4], "inverseBindMatrices": 1}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "JOINTS_0": 2, "WEIGHTS_0": 3}, "indices": 4}]}],
        "buffers": [{"uri": "column.bin", "byteLength": bytes.len()}],
        "bufferViews": views, "accessors": accessors,
    })
}

/// A node's transform to the world in the last frame.
fn transform(glb: &Glb, index: &Value) -> Mat4 {
    let node = glb.entry("nodes", index);
    let last = |path: &str, usual: &[f32]| match glb.channel(node["name"].as_str().unwrap(), path) {
        Some([_, values]) => values[values.len() - usual.len()..].to_vec(),
        None => serde_json::from_value(node[path].clone()).unwrap_or(usual.to_vec()),
    };
    let local = Mat4::from_scale_rotation_translation(
        Vec3::from_slice(&last("scale", &[1.0; 3])),
        Quat::from_slice(&last("rotation", &[0.0, 0.0, 0.0, 1.0])),
        Vec3::from_slice(&last("translation", &[0.0; 3])),
    );
    let holds = |node: &Value| node["children"].as_array().is_some_and(|list| list.contains(index));
    let parent = glb.json["nodes"].as_array().unwrap().iter().position(holds);
    parent.map_or(local, |parent| transform(glb, &parent.into()) * local)
}

#[test]
fn a_skinned_mesh_follows_the_bodies_of_its_rag_doll() {
    let folder = Folder::new();
    folder.write("column.gltf", character(&folder).to_string());
    let facts = folder.report("inspect column.gltf");
    assert_eq!((number(&facts["bodies"]), number(&facts["dof"])), (3.0, 6.0));
    assert!((number(&facts["mass"]) / 48.0 - 1.0).abs() < 0.03, "{facts}");
    assert!(facts["warnings"].to_string().contains(r#"move with the one above them: \"tip\""#));

    let report =
        folder.report("run column.gltf --steps 120 --every 10 --out fall.glb --out end.json");
    assert!(number(&report["quality"]["max_joint_gap"]) < 1e-3);
    let (glb, end) = (Glb::read(&folder, "fall.glb"), folder.read("end.json"));
    let (skin, end) = (&glb.json["skins"][0], serde_json::from_str::<Value>(&end).unwrap());
    let inverses = glb.floats(&skin["inverseBindMatrices"]);
    let mesh = glb.json["nodes"].as_array().unwrap().iter().find(|node| node["skin"] == 0).unwrap();
    let stored =
        glb.floats(&glb.entry("meshes", &mesh["mesh"])["primitives"][0]["attributes"]["POSITION"]);
    assert_eq!(stored, bytemuck::cast_slice::<_, f32>(&vertices()));
    for (vertex, point) in vertices().into_iter().enumerate() {
        let joint = usize::from(RINGS[vertex / 4].2);
        let bind = transform(&glb, &skin["joints"][joint])
            * Mat4::from_cols_slice(&inverses[16 * joint..]);
        // A body has its bone's origin and axes, in which the column runs along z.
        let body = &end["bodies"][1 + joint.min(2)];
        let [position, rotation] = ["position", "rotation"]
            .map(|key| serde_json::from_value::<Vec<f32>>(body[key].clone()).unwrap());
        let local = Vec3::new(point.x, -point.z, point.y - 0.4 * joint.min(2) as f32);
        let expected = Vec3::from_slice(&position) + Quat::from_slice(&rotation) * local;
        assert!(bind.transform_point3(point).distance(expected) < 1e-4, "vertex {vertex}");
        assert!((-0.01..0.5).contains(&expected.y), "{expected}");
    }
    assert_eq!(glb.channel("tip", "rotation"), None);
    let again = folder.report("inspect fall.glb");
    assert!((number(&again["mass"]) / number(&facts["mass"]) - 1.0).abs() < 0.01);
}

#[test]
fn copies_of_a_character_share_its_mesh() {
    let folder = Folder::new();
    folder.write("column.gltf", character(&folder).to_string());
    let row = json!({"file": "column.gltf", "repeat": {"counts": [3, 1, 1], "spacing": [2, 0, 0]}});
    folder.write("row.json", json!({"bodies": [], "models": [row]}).to_string());
    folder.report("run row.json --steps 2 --out row.glb");
    let glb = Glb::read(&folder, "row.glb");
    assert_eq!(["skins", "meshes"].map(|list| glb.json[list].as_array().unwrap().len()), [3, 1]);
    let base = glb.entry("nodes", &glb.json["skins"][2]["joints"][0]);
    assert!((number(&base["translation"][0]) - 400.0).abs() < 1e-3, "{base}");
}

#[test]
fn broken_skins_are_refused() {
    let folder = Folder::new();
    for (pointer, value, words) in [
        ("/skins/0/joints", json!([1, 2]), "JOINTS_0 is out of range"),
        ("/skins/0/joints", json!([1, 2, 3, 4, 4]), "fewer than there are joints"),
        ("/skins/0/joints", json!(vec![1; 1001]), "1 to 1000 joints"),
        ("/skins/0/joints/1", json!(77), "skins[0].joints[1]"),
        ("/accessors/2/count", json!(31), "each of 32 vertices"),
        ("/meshes/0/primitives/0/attributes", json!({"POSITION": 0}), "needs JOINTS_0"),
        ("/nodes/0/scale", json!([1, 0, 1]), "a scale of 0"),
        ("/nodes/0/scale", json!([1e14, 1e14, 1e14]), "no usable size"),
        ("/nodes/0/scale", json!([1e20, 1e20, 1e20]), "within ±1e15"),
    ] {
        let mut file = character(&folder);
        *file.pointer_mut(pointer).unwrap() = value;
        folder.write("broken.gltf", file.to_string());
        folder.refuses("inspect broken.gltf", words);
    }
}
