//! The key `fracture` in scene files.

use rockfall::scene::{Scene, Simulation};
use serde_json::{Value, json};

use crate::scene::kit::*;

fn block(fracture: Value) -> Value {
    json!({"shape": {"box": [1, 1, 1]}, "name": "block", "color": [1, 0, 0], "tag": 7, "fracture": fracture})
}

#[test]
fn the_timeline_shatters_a_body_whose_pieces_get_indices_and_its_colour() {
    let mut simulation = afloat(json!({
        "bodies": [block(Value::Null), ball(9.0, json!({}))],
        "timeline": [{"time": 0.2, "edit": "block", "set": {"fracture": {"pieces": 5, "strength": 0}}}]}));
    run(&mut simulation, 3);
    assert_eq!(indices(&simulation), [0, 1, 2, 3, 4, 5]);
    let events = simulation.events().map(|it| (it.event.as_str(), it.body, it.other));
    assert!(events.eq((2..6).map(|piece| ("fractured", Some(0), Some(piece)))));
    assert_eq!((simulation.body_name(0), simulation.body_name(2)), (Some("block"), None));
    assert_eq!((simulation.body_color(5), body(&simulation, 5).tag()), (Some([1.0, 0.0, 0.0]), 7));
}

#[test]
fn a_broken_wall_is_saved_as_a_scene_and_breaks_further() {
    let mut simulation = built_in("shatter", 1);
    run(&mut simulation, 25);
    let count = simulation.bodies().count();
    let mut scene = json_of(&simulation.to_scene());
    assert_eq!(scene["bodies"][1]["fracture"], json!({"strength": 2e5}));
    let shot = json!({"shape": {"sphere": 0.2}, "mass": 300, "position": [1.5, 2.5, 1], "velocity": [0, 0, -30]});
    scene["bodies"].as_array_mut().unwrap().push(shot);
    let mut again = start(scene);
    assert_eq!(body(&again, 1).mass(), body(&simulation, 1).mass());
    run(&mut again, 4);
    assert!(count > 5 && again.bodies().count() > count + 1);
    assert!(body(&again, 1).mass() < body(&simulation, 1).mass());
}

#[test]
fn a_scene_that_is_saved_with_the_ball_in_its_hole_goes_on_as_the_run_does() {
    let mut simulation = start(json!({"bodies": [
        {"type": "static", "shape": {"plane": [0, 1, 0]}},
        {"shape": {"box": [2, 1.5, 0.1]}, "position": [0, 1.5, 0], "density": 2000, "fracture": {"pieces": 60, "strength": 2e5}},
        {"shape": {"sphere": 0.25}, "position": [0, 1.5, 2], "density": 7800, "velocity": [0, 0, -10]}]}));
    run(&mut simulation, 10);
    let scene = json_of(&simulation.to_scene());
    assert_eq!(scene["bodies"][2]["passage"]["is_leaving"], true);
    let mut again = start(scene);
    [&mut simulation, &mut again].into_iter().for_each(|it| run(it, 30));
    let [unbroken, saved] = [&simulation, &again].map(|it| body(it, 2).velocity()[2]);
    assert!(unbroken < -3.0 && (saved - unbroken).abs() < 0.5, "{saved} and {unbroken}");
    assert!(again.bodies().count().abs_diff(simulation.bodies().count()) <= 2);
    assert!(!text_of(&again.to_scene()).contains("passage"));
}

#[test]
fn a_sleeper_without_strength_falls_apart_and_a_body_that_is_made_static_stays_whole() {
    let mut sleeper = block(json!({"pieces": 5, "strength": 0}));
    sleeper["asleep"] = true.into();
    let mut simulation = afloat(json!({"bodies": [sleeper]}));
    run(&mut simulation, 2);
    assert_eq!(simulation.bodies().count(), 5);
    let mut simulation = afloat(json!({
        "bodies": [block(json!({"pieces": 5, "strength": 1e6}))],
        "timeline": [{"time": 0.2, "edit": "block", "set": {"type": "static"}}]}));
    run(&mut simulation, 4);
    assert_eq!((simulation.bodies().count(), body(&simulation, 0).fracture()), (1, None));
}

/// Unit cubes at these x, each an object with its own corners.
#[cfg(feature = "import")]
fn cubes_as_obj(places: &[f32]) -> String {
    let cube = |x: &f32| {
        let corner = |at: u8| format!("v {} {} {}\n", x + f32::from(at & 1), at >> 1 & 1, at >> 2);
        let faces = "f -8 -6 -5 -7\nf -4 -3 -1 -2\nf -8 -7 -3 -4\ng inside\nf -6 -2 -1 -5\nf -8 -4 -2 -6\nf -7 -5 -1 -3\n";
        format!("o cube\n{}{faces}", (0..8).map(corner).collect::<String>())
    };
    places.iter().map(cube).collect()
}

#[cfg(feature = "import")]
#[test]
fn the_objects_of_a_file_are_pieces_that_are_glued_where_they_touch() {
    let load = |places: &[f32], strength: f32| {
        let files = [("cubes.obj".into(), cubes_as_obj(places).into_bytes())];
        let files = std::collections::HashMap::<std::path::PathBuf, _>::from(files);
        let shape = json!({"mesh": {"file": "cubes.obj", "separate": true}});
        let scene = json!({"settings": {"backend": "cpu"}, "bodies": [{"shape": shape, "fracture": {"strength": strength}}]});
        rockfall::scene::Loader::default().resolver(files).scene_from_json(&scene.to_string())
    };
    for (strength, masses) in [(1e6, &[3000.0, 1000.0][..]), (0.0, &[1000.0; 4])] {
        let mut simulation =
            Simulation::new(load(&[0.0, 1.0, 2.001, 4.0], strength).unwrap()).unwrap();
        run(&mut simulation, 2);
        assert_eq!(simulation.bodies().map(|it| it.1.mass().round()).collect::<Vec<_>>(), masses);
        assert!(simulation.warnings().is_empty(), "{:?}", simulation.warnings());
    }
    let whole = [("one.obj".into(), b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n".to_vec())];
    let loader = rockfall::scene::Loader::default()
        .resolver(std::collections::HashMap::<std::path::PathBuf, _>::from(whole));
    assert_refused(loader.mesh("one.obj").unwrap().to_compound([1.0; 3]), &["objects", "it has 1"]);
}

#[test]
fn what_cannot_break_is_refused_by_name() {
    let good = r#""fracture": {"pieces": 9, "strength": 1}"#;
    let with = |keys: &str| format!("{good}, {keys}");
    assert_cases(
        r#"{"bodies": [{"shape": {"sphere": 1}, @}]}"#,
        &[
            (r#""fracture": {"pieces": 2001, "strength": 1}"#, "fracture.pieces", "2 to 2000"),
            (r#""fracture": {"pieces": 9, "strength": -1}"#, "fracture.strength", "out of range"),
            (r#""fracture": {"pieces": 9}"#, "fracture", "strength"),
            (r#""fracture": {"peices": 9, "strength": 1}"#, "fracture", "pieces"),
            (r#""fracture": {"strength": 1}"#, "fracture.pieces", "say how many"),
            (&with(r#""type": "static""#), "fracture", "dynamic or passive"),
            (
                r#""passage": {"through": 0, "is_leaving": true, "until": 99}"#,
                "passage.until",
                "0 to 21",
            ),
            (&with(r#""sensor": true"#), "fracture", "sensor"),
            (&with(r#""inertia": [1, 1, 1]"#), "fracture", "leave out"),
        ],
    );
    let glued = block(json!({"pieces": 2000, "strength": 1}));
    let later = json!({"bodies": [glued], "timeline": [{"time": 1, "add": ball(9.0, json!({}))}, {"time": 2, "remove": 1}]});
    assert_refused(Scene::from_json(&later.to_string()), &["index 1", "give the body a name"]);
    let mut crowded = start(json!({"settings": {"memory_limit_mb": 8}, "bodies": [glued]}));
    assert_refused(crowded.step(), &["2000 pieces", "8 MB"]);
    let foil =
        json!({"shape": {"box": [100, 1e-4, 100]}, "fracture": {"pieces": 20, "strength": 0}});
    assert_refused(start(json!({"bodies": [foil]})).step(), &["fracture.pieces", "too thin"]);
    let mut exact = Scene::from_json(&json!({"bodies": [glued]}).to_string()).unwrap();
    exact.settings_mut().backend = rockfall::Backend::Exact;
    assert_refused(rockfall::scene::Reference::new(&exact), &["fracture"]);
}
