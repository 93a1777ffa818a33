//! Copies that differ in shape, size and colour.

use rockfall::scene::{Mix, Simulation, Sizes};
use rockfall::{Backend, Body, BodyRef, Shape, ShapeKind};
use serde_json::{Value, json};

use super::kit::*;
use crate::support;

fn pebble() -> Value {
    json!({"shape": {"mix": [{"shape": {"sphere": 0.1}, "weight": 3}, {"shape": "stone"},
                             {"shape": {"box": [1, 1, 1]}, "weight": 0}]},
           "sizes": {"range": [1, 2]}, "mass": 5, "palette": ["#ff0000", [0, 0, 1]]})
}

fn with_stone(mut scene: Value) -> Value {
    scene["shapes"] =
        json!({"stone": {"hull": [[0.1, 0, 0], [0, 0.1, 0], [0, 0, 0.1], [0, 0, 0]]}});
    scene
}

fn size_of(body: BodyRef) -> f32 {
    match body.shape().kind() {
        ShapeKind::Sphere { radius } => 10.0 * radius,
        ShapeKind::Hull(hull) => {
            10.0 * hull.points().as_flattened().iter().copied().fold(0.0, f32::max)
        }
        other => panic!("{other:?} has no weight"),
    }
}

#[test]
fn grids_fills_and_emitters_keep_to_their_weights_sizes_and_palette() {
    let with = |key: &str, value: Value| {
        let mut body = pebble();
        body[key] = value;
        json!({"bodies": [body]})
    };
    for scene in [
        with("repeat", json!({"counts": [10, 10, 10], "spacing": [1, 1, 1]})),
        with("fill", json!({"shape": {"sphere": 4}, "count": 1000})),
        json!({"bodies": [], "emitters": [{"body": pebble(), "per_step": 500, "region": [9, 9, 9]}]}),
    ] {
        let mut simulation = afloat(with_stone(scene));
        run(&mut simulation, 2);
        let share = |test: &dyn Fn(u64, BodyRef) -> bool| {
            simulation.bodies().filter(|&(index, body)| test(index, body)).count() as f32 / 1000.0
        };
        let is_ball = |body: BodyRef| matches!(body.shape().kind(), ShapeKind::Sphere { .. });
        support::assert_near(share(&|_, body| is_ball(body)), 0.75, 0.04);
        support::assert_near(share(&|_, body| size_of(body) < 1.3), 0.3, 0.05);
        support::assert_near(
            share(&|index, _| simulation.body_color(index) == Some([1.0, 0.0, 0.0])),
            0.5,
            0.05,
        );
        let is_scaled = |body: BodyRef| (body.mass() / size_of(body).powi(3) - 5.0).abs() < 1e-3;
        assert_eq!(
            share(&|_, body| (0.999..2.001).contains(&size_of(body)) && is_scaled(body)),
            1.0
        );
        // The hulls come in 16 sizes, and an emitter that goes on also names the one that it scales.
        let shapes = json_of(&simulation.to_scene())["shapes"].as_object().unwrap().len();
        assert!((16..=17).contains(&shapes), "{shapes}");
    }
}

#[test]
fn variety_leaves_the_places_of_a_grid_as_they_are() {
    let repeat = json!({"counts": [3, 2, 2], "spacing": [1, 1, 1], "jitter": [0.2, 0.2, 0.2], "random_rotation": true});
    let poses = |mut body: Value| {
        body["repeat"] = repeat.clone();
        let simulation: Simulation = start(with_stone(json!({"bodies": [body]})));
        Vec::from_iter(simulation.bodies().map(|(_, body)| (body.position(), body.rotation())))
    };
    for (varied, plain) in poses(pebble()).into_iter().zip(poses(json!({"shape": {"sphere": 0.1}})))
    {
        assert_near(varied.0, plain.0);
        assert_eq!(varied.1, plain.1);
    }
}

#[test]
fn sizes_follow_their_distributions() {
    // Each has the size that a known share of the bodies is below.
    for (sizes, size, share) in [
        (Sizes::uniform(1.0, 5.0), 2.0, 0.25),
        (Sizes::power_law(1.0, 16.0, 1.0), 2.0, 0.25),
        (Sizes::power_law(1.0, 10.0, 3.0), 2.0, 0.75 / 0.99),
        (Sizes::log_normal(0.01, 100.0, 2.0, 0.5), 2.0 * 0.5f32.exp(), 0.841),
        (Sizes::log_normal(2.0, 100.0, 2.0, 0.5), 2.0 * 0.5f32.exp(), 0.683),
    ] {
        let mut world = support::weightless(Backend::Cpu);
        let mix = Mix::new(Body::dynamic(Shape::sphere(0.1))).sizes(sizes);
        world.add_all(mix.bodies(1).unwrap().take(4000)).unwrap();
        let below = world.bodies().filter(|&body| size_of(body) < size).count();
        support::assert_near(below as f32 / 4000.0, share, 0.025);
    }
}

#[test]
fn bad_variety_is_refused() {
    assert_cases(
        r#"{"bodies": [{@}]}"#,
        &[
            (
                r#""shape": {"mix": [{"shape": {"sphere": 1}}]}"#,
                "bodies[0].shape.mix",
                "repeat or a fill",
            ),
            (
                r#""shape": {"sphere": 1}, "palette": [[0, 0, 0]]"#,
                "bodies[0].palette",
                "repeat or a fill",
            ),
        ],
    );
    assert_cases(
        r#"{"bodies": [], "emitters": [{"rate": 1, "body": {"shape": @}}]}"#,
        &[
            (r#"{"mix": []}"#, "body.shape.mix", "1 to 1000"),
            (r#"{"mix": [{"shape": {"sphere": 1}, "weight": 0}]}"#, "shape.mix", "every weight"),
            (
                r#"{"mix": [{"shape": {"sphere": 1}, "weight": -1}]}"#,
                "mix[0].weight",
                "out of range",
            ),
            (r#"{"mix": [{"shape": {"sphere": 0}}]}"#, "mix[0].shape.sphere", "out of range"),
            (r#"{"mix": [{"shape": {"mix": []}}]}"#, "mix[0].shape.mix", "copies"),
            (r#"{"sphere": 1}, "sizes": {"range": [2, 1]}"#, "sizes.range", "from 2"),
            (r#"{"sphere": 1}, "sizes": {"range": [1e-6, 1]}"#, "sizes.range", "shape.sphere"),
            (r#"{"sphere": 1}, "sizes": {"range": [1, 2], "median": 1}"#, "sizes.median", "sigma"),
            (r#"{"sphere": 1}, "palette": []"#, "body.palette", "1 to 1000"),
            (r#"{"sphere": 1}, "palette": [[0, 0, 0]], "color": [0, 0, 0]"#, "palette", "either"),
            (r#"{"sphere": 1}, "fill": {"shape": {"sphere": 9}}"#, "body.fill", "its own copies"),
        ],
    );
}
