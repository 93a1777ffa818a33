//! glTF animations that carry kinematic bodies.

use std::f32::consts::FRAC_1_SQRT_2;

use rockfall::BodyKind;
use rockfall::import::{Model, Placement};
use rockfall::scene::{Scene, Simulation};
use serde_json::{Value, json};

use super::gltf::tetrahedron;
use super::kit::*;
use crate::scene::kit::{assert_near, assert_refused, run, start};

/// "stir" turns a hub a quarter about y in a second, with `blade` 2 m out on it. "lift" raises `ram`
/// by 1 m in that time, on a cubic that leaves at 3 m/s and arrives at rest. `post` stands still.
fn files(physics: Value) -> [(&'static str, Vec<u8>); 2] {
    let times = [0.0, 1.0];
    let turns = [0.0, 0.0, 0.0, 1.0, 0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];
    let spline = [[0.0; 3], [0.0; 3], [0.0, 3.0, 0.0], [0.0; 3], [0.0, 1.0, 0.0], [0.0; 3]];
    let numbers = [&times[..], &turns, spline.as_flattened()].concat();
    let data = tetrahedron().into_iter().chain(numbers.into_iter().flat_map(f32::to_le_bytes));
    let accessor = |offset, count, kind| json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": count, "type": kind});
    let node =
        |name, x| json!({"name": name, "mesh": 0, "translation": [x, 0, 0], "extensions": physics});
    let animation = |name, node, path, output, interpolation| {
        json!({"name": name,
        "channels": [{"sampler": 0, "target": {"node": node, "path": path}}],
        "samplers": [{"input": 2, "output": output, "interpolation": interpolation}]})
    };
    let document = json!({"asset": {"version": "2.0"},
        "nodes": [{"children": [1], "translation": [0, 5, 0]}, node("blade", 2), node("ram", 7), node("post", 9)],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [accessor(0, 4, "VEC3"),
            {"bufferView": 0, "byteOffset": 48, "componentType": 5121, "count": 12, "type": "SCALAR"},
            accessor(60, 2, "SCALAR"), accessor(68, 2, "VEC4"), accessor(100, 6, "VEC3")],
        "animations": [animation("stir", 0, "rotation", 3, "LINEAR"), animation("lift", 2, "translation", 4, "CUBICSPLINE")],
        "bufferViews": [{"buffer": 0, "byteLength": 172}], "buffers": [{"uri": "data.bin"}]});
    [("mixer.gltf", document.to_string().into_bytes()), ("data.bin", data.collect())]
}

fn mixer(physics: Value) -> Model {
    let files = files(physics);
    load_among(&files.each_ref().map(|(name, bytes)| (*name, &bytes[..]))).unwrap()
}

fn kinematic() -> Value {
    json!({"KHR_physics_rigid_bodies": {"motion": {"isKinematic": true}, "collider": {"geometry": {"mesh": 0}}}})
}

#[test]
fn bodies_follow_their_own_animations_and_those_of_their_parents() {
    let plain = placed(&mixer(json!({})), Placement::default().animated(true)).unwrap();
    assert_eq!(named(&plain, "post").kind(), BodyKind::Static);
    for mut simulation in [plain, alone(&mixer(kinematic()))] {
        assert_warnings(&simulation, &[]);
        run(&mut simulation, 30);
        let blade = named(&simulation, "blade");
        assert_near(blade.position(), [2.0 * FRAC_1_SQRT_2, 5.0, -2.0 * FRAC_1_SQRT_2]);
        assert_near(blade.angular_velocity(), [0.0, std::f32::consts::FRAC_PI_2, 0.0]);
        // The cubic is 1 − (1 − t)³.
        assert_near(named(&simulation, "ram").position(), [0.0, 0.875, 0.0]);
        run(&mut simulation, 60);
        assert_near(point_of(named(&simulation, "blade"), [1.0, 0.0, 0.0]), [0.0, 5.0, -3.0]);
        assert_near(named(&simulation, "post").position(), [9.0, 0.0, 0.0]);
    }
}

#[test]
fn a_placement_chooses_an_animation_and_moves_it_along() {
    let model = mixer(kinematic());
    let mut simulation = start(json!({"bodies": []}));
    run(&mut simulation, 7);
    let placement = Placement::default().animation("lift").looping(true).at([0.0, 0.0, 3.0]);
    simulation.add_model(&model, &placement).unwrap();
    run(&mut simulation, 90);
    assert_near(named(&simulation, "ram").position(), [0.0, 0.875, 3.0]);
    assert_near(named(&simulation, "blade").position(), [2.0, 5.0, 3.0]);

    assert_refused(
        placed(&model, Placement::default().animation("list")),
        &["did you mean \"lift\""],
    );
    assert_refused(placed(&model, Placement::default().animated(false).looping(true)), &["loop"]);
    assert_eq!(alone(&mixer(json!({}))).bodies().count(), 2, "a floor, and all its meshes as one");
}

#[test]
fn a_model_s_tracks_find_their_bodies_after_a_fill() {
    let scene = json!({"settings": {"backend": "cpu"},
        "bodies": [{"shape": {"sphere": 0.2}, "position": [50, 0, 0], "fill": {"shape": {"sphere": 1}}}],
        "models": [{"file": "mixer.gltf", "animated": true}]})
    .to_string();
    let [(gltf, text), (bin, data)] = files(json!({}));
    let folder = folder_of(&[("a.json", scene.as_bytes()), (gltf, &text), (bin, &data)]);
    let mut simulation =
        Simulation::new(Scene::load(folder.path().join("a.json")).unwrap()).unwrap();
    run(&mut simulation, 30);
    assert_near(named(&simulation, "ram").position(), [0.0, 0.875, 0.0]);
}
