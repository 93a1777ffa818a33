//! Bad scene files are refused with the place and the cure.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rockfall::scene::Scene;

use crate::scene::kit::*;

#[test]
fn an_error_gives_the_path_the_line_and_the_column() {
    let file = |second: &str| {
        let text = format!("{{\"bodies\": [\n{{\"shape\": {{\"sphere\": 1}}}},\n  {second}]}}");
        Scene::from_json(&text).unwrap_err().to_string()
    };
    assert_eq!(
        file(r#"{"name": "é", "shape": {"box": [1, -2, 3]}}"#),
        "bodies[1].shape.box (line 3, column 34): -2.0 is out of range; \
         use a value from 1e-5 to 10000000.0"
    );
    assert_eq!(
        file(r#"{"name": "é", "fricton": 1}"#),
        r#"bodies[1].fricton (line 3, column 25): unknown key "fricton"; did you mean "friction"?"#
    );
}

#[test]
fn malformed_json_is_refused() {
    assert_cases(
        "{\n@",
        &[
            (r#""bodies": ["#, "line 2", "ends too soon"),
            (r#""bodies": [] "dt": 1}"#, "line 2", "malformed JSON"),
            (r#""bodies": []} {}"#, "line 2", "malformed JSON"),
            (r#""dt": NaN}"#, "line 2", "NaN"),
            ("/* unclosed\n}", "line 2", "double quotes"),
        ],
    );
    assert_refused(Scene::from_json("[1, [0, 0, 0]]"), &["not a scene"]);
    assert_refused(Scene::from_json("{}"), &["bodies", "required"]);
}

#[test]
fn bad_top_level_keys_are_refused() {
    assert_cases(
        r#"{@, "bodies": []}"#,
        &[
            (r#""version": 2"#, "version", "version 2, but this release reads version 1"),
            (r#""cloth": [], "version": 3"#, "version", "newer rockfall"),
            (r#""gravty": [0, 0, 0]"#, "gravty", r#"did you mean "gravity"?"#),
            (r#""gravity": [0, 1e300, 0]"#, "gravity", "out of range"),
            (r#""gravity": -9.81"#, "gravity", "found -9.81; use a list of length 3"),
            (r#""dt": 0"#, "dt", "out of range"),
            (r#""dt": 0.1, "dt": 0.2"#, "dt", "given twice"),
            (r#""joints": [{"type": "ball"}]"#, "joints[0].bodies", "two bodies"),
            (r#""forces": [{}]"#, "forces[0].type", "required"),
            (r#""settings": {"slep": true}"#, "settings.slep", r#""sleep"?"#),
            (r#""settings": {"solver": "PGS"}"#, "settings.solver", r#""pgs"?"#),
            (r#""settings": {"substeps": 0}"#, "settings.substeps", "from 1 to"),
            (r#""settings": {"dt": 0.01}"#, "settings.dt", "top-level"),
            (r#""settings": {"sleep": true, "sleep": true}"#, "settings", "twice"),
            (r#""settings": []"#, "settings", "use an object"),
            (r#""shapes": {"a": {"sphere": 0}}"#, "shapes.a.sphere", "out of range"),
            (r#""shapes": {"a": {"compound": [{"shape": "a"}]}}"#, "shapes.a", "holds itself"),
            (r#""shapes": {"a": "a"}"#, "shapes.a", "give the shape itself"),
            (r#""shapes": {"a": {"sphere": 1}, "a": {"sphere": 2}}"#, "shapes", "rename one"),
        ],
    );
}

#[test]
fn bad_shapes_are_refused() {
    assert_cases(
        r#"{"shapes": {"brick": {"sphere": 1}}, "bodies": [{"shape": @}]}"#,
        &[
            (r#"{"sphere": -1}"#, "bodies[0].shape.sphere", "out of range"),
            (r#"{"sphere": 1e300}"#, "bodies[0].shape.sphere", "out of range"),
            (r#"{"sphere": 1e999}"#, "bodies[0].shape.sphere", "finite"),
            (r#"{"sphere": "1"}"#, "shape.sphere", r#"found "1"; use a number"#),
            (r#"{"box": [1, 1]}"#, "shape.box", "length 2; use a list of length 3"),
            (r#"{"box": [1, 1, 1, 1]}"#, "shape.box", "too long"),
            (r#"{"capsule": {"radius": 1}}"#, "shape.capsule", r#""half_height" is missing"#),
            (r#"{"shpere": 1}"#, "bodies[0].shape", r#""sphere"?"#),
            (r#"{"sphere": 1, "box": [1, 1, 1]}"#, "bodies[0].shape", "exactly one key"),
            ("{}", "bodies[0].shape", "exactly one key"),
            (r#""brik""#, "bodies[0].shape", r#""brick"?"#),
            (r#"{"hull": []}"#, "bodies[0].shape.hull", "at least 4 points"),
            (r#"{"compound": []}"#, "bodies[0].shape.compound", "empty"),
        ],
    );
}

#[test]
fn bad_bodies_are_refused() {
    assert_cases(
        r#"{"bodies": [{"name": "a", "shape": {"sphere": 1}}, {"shape": {"sphere": 1}, @}]}"#,
        &[
            (r#""type": "statik""#, "bodies[1].type", r#""static"?"#),
            (r#""type": 1"#, "bodies[1].type", "a word in quotes"),
            (r#""type": "static", "velocity": [1, 0, 0]"#, "bodies[1].velocity", "kinematic"),
            (r#""rotation": [0, 0, 0, 0]"#, "bodies[1].rotation", "[0, 0, 0, 1]"),
            (r#""velocity": [1e300, 0, 0]"#, "bodies[1].velocity", "not finite"),
            (r#""mass": 1, "density": 1"#, "bodies[1].mass", "not both"),
            (r#""mass": 1, "mass": 1"#, "bodies[1]", r#""mass" is given twice"#),
            (r#""inertia": [1, 1]"#, "bodies[1].inertia", "three moments"),
            (r#""mask": -1"#, "bodies[1].mask", "0 to 4294967295"),
            (r#""color": "red""#, "bodies[1].color", "#rrggbb"),
            (r#""color": [255, 0, 0]"#, "bodies[1].color", "from 0 to 1"),
            (r#""name": "a""#, "bodies[1].name", r#"body 0 is named "a" too"#),
            (r#""name": "7""#, "bodies[1].name", "add a letter"),
            (r#""name": """#, "bodies[1].name", "1 to 200"),
            (r#""\u001b[2J": 1"#, "bodies[1]", r"\u{1b}"),
        ],
    );
    assert_cases(
        r#"{"bodies": [{"shape": {"sphere": 1}, "repeat": {"spacing": [1e12, 1, 1], @}}]}"#,
        &[
            (r#""counts": [1, 0, 1]"#, "bodies[0].repeat.counts", "1 or more"),
            (r#""counts": [1, 10000, 10000]"#, "repeat.counts", "limit of 10000000"),
            (r#""counts": [4294967296, 4294967296, 2]"#, "repeat.counts", "limit of 10000000"),
            (r#""counts": [10000, 1, 1]"#, "repeat.spacing", "smaller"),
            (r#""counts": [1, 1, 1], "jitter": [-1, 0, 0]"#, "repeat.jitter", "out of range"),
        ],
    );
    let grid =
        r#"{"shape": {"sphere": 1}, "repeat": {"counts": [6000000, 1, 1], "spacing": [1, 1, 1]}}"#;
    assert_cases(
        r#"{"bodies": [@]}"#,
        &[
            (&format!("{grid}, {grid}"), "bodies[1]", "12000000 bodies"),
            (&grid.replacen('{', r#"{"name": "a", "#, 1), "bodies[0].name", "by index"),
        ],
    );
}

#[test]
fn bad_emitters_are_refused() {
    assert_cases(
        r#"{"bodies": [], "emitters": [{"body": {"shape": {"sphere": 1}@}]}"#,
        &[
            ("}", "emitters[0] ", "either rate"),
            (r#"}, "rate": 1, "per_step": 1"#, "emitters[0] ", "either rate"),
            (r#"}, "rate": -1"#, "emitters[0].rate", "out of range"),
            (r#"}, "per_step": 2000000"#, "emitters[0].per_step", "to 1000000"),
            (r#"}, "rate": 1, "start": 2, "stop": 1"#, "emitters[0].stop", "from 2.0"),
            (r#", "name": "a"}, "rate": 1"#, "emitters[0].body.name", "tag"),
            (r#", "friction": -1}, "rate": 1"#, "emitters[0].body.friction", "out of range"),
            (r#", "type": "static"}, "rate": 1, "velocity_spread": [1, 1, 1]"#, "spread", "static"),
            (r#", "rotation": [0, 0, 0, 1]}, "rate": 1, "random_rotation": true"#, "random", "one"),
        ],
    );
}

#[test]
fn references_that_can_never_hold_are_refused() {
    assert_cases(
        r#"{"bodies": [{"type": "static", "shape": {"sphere": 1}}, {"name": "bob", "shape": {"sphere": 1}}],
            "emitters": [{"body": {"shape": {"sphere": 1}}, "per_step": 2, "start": 2, "limit": 3}],
            "timeline": [{"time": 5, "remove": "bob"},
                         {"time": 6, "add": {"name": "late", "shape": {"sphere": 1}}}, {@}]}"#,
        &[
            (r#""time": 1, "remove": 2"#, "timeline[2].remove ", "from 0 to 1"),
            (r#""time": 3, "remove": [4, 5]"#, "timeline[2].remove[1]", "from 0 to 4"),
            (r#""time": 1, "remove": -1"#, "timeline[2].remove", "index or name"),
            (r#""time": 1, "remove": "bib""#, "timeline[2].remove", r#""bob"?"#),
            (r#""time": 1, "remove": "late""#, "timeline[2].remove", "by that time"),
            (r#""time": 7, "edit": 1, "wake": true"#, "timeline[2].edit", "has removed body 1"),
            (r#""time": 7, "remove": ["late", 5]"#, "timeline[2].remove[1]", "has removed"),
            (r#""time": 1, "edit": 0, "velocity": [1, 0, 0]"#, "timeline[2].edit", "kinematic"),
            (r#""time": 1, "edit": 0, "force": [1, 0, 0]"#, "timeline[2].edit", "no force"),
            (r#""time": 1, "edit": 1"#, "timeline[2].edit", "changes nothing"),
            (r#""time": 1, "impulse": [1, 0, 0]"#, "timeline[2].impulse", r#"under "edit""#),
            (r#""time": 1, "edit": 1, "wake": true, "point": [0, 0, 0]"#, "point", "impulse"),
            (r#""time": 1, "edit": 1, "torque": [1e300, 0, 0]"#, "[2].torque", "not finite"),
            (r#""time": 1, "edit": 1, "rotation": [0, 0, 0, 0]"#, "[2].rotation", "length 0"),
            (r#""time": 1, "remove": 0, "gravity": [0, 0, 0]"#, "timeline[2] ", "exactly one"),
            (r#""time": -1, "remove": 0"#, "timeline[2].time", "out of range"),
            (r#""remove": 0"#, "timeline[2]", r#""time" is missing"#),
            (r#""time": 9, "add": {"name": "bob", "shape": {"sphere": 1}}"#, "add.name", "rename"),
        ],
    );
}

#[test]
fn deep_nesting_long_words_and_long_lists_get_short_refusals() {
    let deep = "[".repeat(200_000) + &"]".repeat(200_000);
    let long = format!("\"{}\"", "x".repeat(1_000_000));
    for frame in [r#"{"bodies": @}"#, r#"{"bodies": [{"shape": @}]}"#, r#"{"bodies": [], "dt": @}"#]
    {
        assert_cases(frame, &[(&deep, "", ""), (&long, "", "")]);
    }
    assert_cases(r#"{"bodies": [{@: 1}]}"#, &[(&long, "bodies[0]", "unknown key")]);
    let many = ["{}"; 1001].join(",");
    assert_cases(r#"{"bodies": [], "emitters": [@]}"#, &[(&many, "emitters", "limit of 1000")]);
}

const VALID: &str = r#"{"dt":0.1,"shapes":{"é":{"box":[1,2,3]}},"bodies":[{"name":"a","shape":"é"},
{"shape":{"sphere":1},"repeat":{"counts":[2,1,2],"spacing":[3,3,3],"jitter":[1,0,1],"seed":1}}],
"emitters":[{"body":{"shape":"é"},"rate":5,"start":1,"stop":9,"limit":7,"emitted":2}],
"timeline":[{"time":2,"edit":["a",6],"impulse":[1,2,3]},{"time":3,"remove":1}]}"#;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_damaged_file_is_refused_or_reads_back_the_same(
        at in 0..VALID.chars().count(),
        cut in 0..3usize,
        patch in prop::sample::select(&[
            "", "-", "0", "e300", "e-300", "999999999", "18446744073709551615", "null", "\"", "[", "\n",
        ][..]),
    ) {
        let head = VALID.chars().take(at);
        let text: String = head.chain(patch.chars()).chain(VALID.chars().skip(at + cut)).collect();
        match Scene::from_json(&text) {
            Ok(scene) => {
                let written = text_of(&scene);
                prop_assert_eq!(text_of(&Scene::from_json(&written).unwrap()), written);
            }
            Err(error) => prop_assert_eq!(error.kind(), "invalid_input"),
        }
    }
}
