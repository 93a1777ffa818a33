//! Shapes that are filled with bodies.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use rockfall::scene::{Fill, Mix, Reference, Scene, Sizes};
use rockfall::{Backend, Body, Part, Shape, ShapeKind};
use serde_json::json;

use super::kit::*;
use crate::support::{self, on_every_backend};

on_every_backend!(a_fill_that_the_timeline_adds_stays_at_rest_and_outlasts_a_snapshot);

/// A ring about y, with radii 1 and 0.4 times `size`.
fn torus(size: f32) -> Shape {
    let corner = |index: u32| {
        let [around, across] =
            [(index / 12, 24.0), (index % 12, 12.0)].map(|(at, of)| TAU * at as f32 / of);
        (Quat::from_rotation_y(around)
            * Vec3::new(1.0 + 0.4 * across.cos(), 0.4 * across.sin(), 0.0)
            * size)
            .to_array()
    };
    let quad = |index: u32| {
        let at = |around: u32, across: u32| (index / 12 + around) % 24 * 12 + (index + across) % 12;
        [[at(0, 0), at(1, 0), at(1, 1)], [at(0, 0), at(1, 1), at(0, 1)]]
    };
    Shape::mesh(&Vec::from_iter((0..288).map(corner)), &Vec::from_iter((0..288).flat_map(quad)))
        .unwrap()
}

fn gravel(size: f32) -> Mix {
    let grain = 0.08 * size;
    let points = [[1.0, 0.0, 0.0], [0.0, 1.5, 0.0], [0.0, 0.0, 1.0], [-0.5; 3]]
        .map(|at| (Vec3::from(at) * grain).to_array());
    let pair =
        [-grain, grain].map(|x| Part::new(Shape::sphere(0.6 * grain)).at([0.5 * x, 0.0, 0.0]));
    let shapes = [
        Shape::sphere(grain),
        Shape::cuboid(grain, 0.3 * grain, 0.7 * grain),
        Shape::capsule(0.5 * grain, grain),
        Shape::cylinder(grain, 0.4 * grain),
        Shape::cone(grain, grain),
        Shape::hull(&points).unwrap(),
        Shape::compound(pair).unwrap(),
    ];
    Mix::new(Body::dynamic(Shape::sphere(grain)))
        .shapes(shapes.map(|it| (it, 1.0)))
        .sizes(Sizes::uniform(0.4, 1.3))
}

/// Points on the surface of a shape, with all its corners.
fn outline(shape: &Shape) -> Vec<Vec3> {
    let ring = |radius: f32, y: f32| {
        (0..16).map(move |at| {
            Quat::from_rotation_y(TAU * at as f32 / 16.0) * Vec3::new(radius, y, 0.0)
        })
    };
    let ball = |radius: f32, y: f32| {
        (0..=8).flat_map(move |at| {
            ring(
                radius * (TAU * at as f32 / 16.0).sin(),
                y + radius * (TAU * at as f32 / 16.0).cos(),
            )
        })
    };
    match *shape.kind() {
        ShapeKind::Sphere { radius } => ball(radius, 0.0).collect(),
        ShapeKind::Capsule { radius, half_height } => {
            ball(radius, half_height).chain(ball(radius, -half_height)).collect()
        }
        ShapeKind::Cylinder { radius, half_height } => {
            ring(radius, half_height).chain(ring(radius, -half_height)).collect()
        }
        ShapeKind::Cone { radius, half_height } => {
            ring(radius, -half_height).chain([Vec3::Y * half_height]).collect()
        }
        ShapeKind::Cuboid { half_extents } => (0..8)
            .map(|bits| {
                Vec3::from(half_extents)
                    * Vec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { 1.0 } else { -1.0 }))
            })
            .collect(),
        ShapeKind::Hull(ref hull) => hull.points().iter().map(|&at| at.into()).collect(),
        ShapeKind::Compound(ref compound) => {
            let placed = |part: &Part| {
                Vec::from_iter(
                    outline(&part.shape).into_iter().map(|at| at + Vec3::from(part.position)),
                )
            };
            compound.parts().iter().flat_map(placed).collect()
        }
        _ => unreachable!("the gravel has no such shape"),
    }
}

/// `outside` says how far a point is out of the region, at size 1. Gives the number of bodies.
#[track_caller]
fn assert_fits(bodies: Vec<Body>, size: f32, outside: impl Fn(Vec3) -> f32) -> usize {
    let mut world = support::weightless(Backend::Cpu);
    let count = world.add_all(bodies).unwrap().len();
    for body in world.bodies() {
        let (position, rotation) = (Vec3::from(body.position()), Quat::from_array(body.rotation()));
        let points = outline(body.shape()).into_iter().map(|at| (position + rotation * at) / size);
        support::assert_below(points.map(&outside).fold(f32::MIN, f32::max), 1e-5);
    }
    support::assert_below(world.max_penetration().unwrap() / size, 1e-5);
    count
}

#[test]
fn a_fill_has_no_overlap_and_stays_inside() {
    let across = |at: Vec3| at.with_y(0.0).length();
    let corners = [Vec3::X, Vec3::Y, Vec3::Z]
        .into_iter()
        .flat_map(|axis| [axis, -axis])
        .map(|at| (at * 1.5).to_array());
    let apart = [-1.0, 1.0].map(|x| Part::new(Shape::sphere(0.8)).at([x, 0.0, 0.0]));
    let regions: [(Shape, &dyn Fn(Vec3) -> f32); 8] = [
        (Shape::sphere(1.0), &|at| at.length() - 1.0),
        (Shape::cuboid(2.0, 0.15, 2.0), &|at| (at.abs() - Vec3::new(2.0, 0.15, 2.0)).max_element()),
        (Shape::capsule(0.5, 2.0), &|at| at.distance(Vec3::Y * at.y.clamp(-2.0, 2.0)) - 0.5),
        (Shape::cylinder(1.0, 0.6), &|at| (across(at) - 1.0).max(at.y.abs() - 0.6)),
        (Shape::cone(1.5, 1.0), &|at| (across(at) - 0.75 * (1.0 - at.y)).max(-1.0 - at.y)),
        (Shape::hull(&Vec::from_iter(corners)).unwrap(), &|at| at.abs().element_sum() - 1.5),
        (Shape::compound(apart).unwrap(), &|at| at.abs().distance(Vec3::X) - 0.8),
        // On the side of the hole, the facets are up to 0.006 outside the true ring.
        (torus(1.0), &|at| (across(at) - 1.0).hypot(at.y) - 0.406),
    ];
    for (seed, (region, outside)) in (0..).zip(regions) {
        let fill = Fill::new(region).seed(seed).random_rotation(true);
        assert_eq!(
            assert_fits(fill.clone().count(400).bodies(gravel(1.0)).unwrap(), 1.0, outside),
            400
        );
        for is_turned in [false, true] {
            let lattice = fill.clone().lattice(true).random_rotation(is_turned);
            let lattice = lattice.bodies(gravel(0.7)).unwrap();
            assert!(assert_fits(lattice, 1.0, outside) > 100, "region {seed}");
        }
    }
}

#[test]
fn a_concave_mesh_is_filled_evenly_at_any_size() {
    for size in [1e-2, 1.0, 1e3] {
        let ball = Body::dynamic(Shape::sphere(0.07 * size));
        let balls = Fill::new(torus(size)).bodies(ball).unwrap();
        let share = balls.len() as f64 * Shape::sphere(0.07 * size).volume() / torus(size).volume();
        assert!((0.22..=0.25).contains(&share), "{share}");
        let mut world = support::weightless(Backend::Cpu);
        world.add_all(balls.clone()).unwrap();
        let east = world.bodies().filter(|body| body.position()[0] > 0.0).count();
        assert!(east.abs_diff(balls.len() / 2) < balls.len() / 20);
        assert_fits(balls, size, |at| (at.with_y(0.0).length() - 1.0).hypot(at.y) - 0.406);
    }
}

#[test]
fn a_lattice_is_as_dense_as_a_crystal_and_keeps_its_gap() {
    let bin = Fill::new(Shape::cuboid(0.5, 0.5, 0.5)).lattice(true);
    let cube = || Body::dynamic(Shape::cuboid(0.05, 0.05, 0.05));
    let in_bin = |at: Vec3| at.abs().max_element() - 0.5;
    assert_eq!(assert_fits(bin.bodies(cube()).unwrap(), 1.0, in_bin), 1000);
    assert_eq!(bin.clone().gap(0.02).bodies(cube()).unwrap().len(), 8 * 8 * 8);
    // Thirteen layers of 13 × 13 points, of which every second is taken.
    assert_eq!(
        assert_fits(bin.bodies(Body::dynamic(Shape::sphere(0.05))).unwrap(), 1.0, in_bin),
        1099
    );
    let lowest = bin.count(300).bodies(cube()).unwrap();
    assert_eq!(assert_fits(lowest, 1.0, |at| at.y + 0.2), 300);
}

fn a_fill_that_the_timeline_adds_stays_at_rest_and_outlasts_a_snapshot(backend: Backend) {
    let fill = json!({"shape": "rod", "count": 60, "gap": 0.01, "seed": 4});
    let scene = json!({"gravity": [0, 0, 0], "bodies": [],
        "shapes": {"rod": {"compound": [{"shape": {"box": [2, 0.3, 0.3]}}]}},
        "timeline": [
            {"time": 0.03, "add": {"shape": {"sphere": 0.1}, "sizes": {"range": [0.5, 1]}, "fill": fill,
                "position": [0, 9, 0], "rotation": [0, 0, 1, 1], "palette": ["#ff0000", "#0000ff"]}},
            {"time": 0.05, "remove": 59}]});
    let mut simulation = start_on(backend, scene);
    run(&mut simulation, 1);
    let mut resumed = open("early.snap", &simulation.save().unwrap(), &[]).unwrap();
    let mut saved = start(json_of(&simulation.to_scene()));
    [&mut simulation, &mut resumed, &mut saved].into_iter().for_each(|it| run(it, 5));
    assert_eq!(indices(&simulation), Vec::from_iter(0..59));
    for (index, body) in simulation.bodies() {
        let [x, y, z] = body.position();
        assert!(
            x.abs() < 0.3 && (y - 9.0).abs() < 2.0 && z.abs() < 0.3 && body.velocity() == [0.0; 3]
        );
        for other in [&resumed, &saved] {
            assert_near(other.body(index).unwrap().position(), body.position());
            assert_eq!(other.body_color(index), Some(simulation.body_color(index).unwrap()));
        }
    }
}

#[test]
fn exact_takes_a_fill_as_it_is() {
    let scene = json!({"bodies": [{"shape": {"box": [0.1, 0.2, 0.1]}, "sizes": {"range": [1, 2]},
        "fill": {"shape": {"sphere": 1.5}, "count": 20, "random_rotation": true}}]});
    let exact = Reference::new(&Scene::from_json(&scene.to_string()).unwrap()).unwrap();
    assert!(exact.warnings().is_empty() && exact.max_penetration() <= 0.0);
    let simulation = start(scene);
    assert_eq!(exact.bodies().count(), 20);
    for (index, motion) in exact.bodies() {
        assert_near(motion.position.map(|it| it as f32), body(&simulation, index).position());
    }
}

#[test]
fn impossible_fills_are_refused() {
    let sheet =
        r#"{"shape": {"mesh": {"vertices": [[0,0,0], [1,0,0], [0,1,0]], "triangles": [[0,1,2]]}}}"#;
    assert_cases(
        r#"{"bodies": [{"shape": {"sphere": 0.1}, "fill": @}]}"#,
        &[
            (r#"{"shape": {"sphere": 1}, "count": 2000}"#, "bodies[0].fill.count", "200% of"),
            (r#"{"shape": {"sphere": 1}, "count": 390}"#, "fill.count", "of 390 bodies found room"),
            (
                r#"{"shape": {"sphere": 1}, "count": 900, "pattern": "lattice"}"#,
                "fill.count",
                "has room for",
            ),
            (r#"{"shape": {"sphere": 1}, "count": 3000000}"#, "fill.count", "to 2000000"),
            (r#"{"shape": {"sphere": 1}, "count": 0}"#, "fill.count", "from 1"),
            (r#"{"shape": {"sphere": 1e5}}"#, "fill.shape", "limit of 2000000"),
            (
                r#"{"shape": {"sphere": 1e5}, "pattern": "lattice"}"#,
                "fill.shape",
                "limit of 2000000",
            ),
            (r#"{"shape": {"box": [0.3, 0.09, 0.3]}}"#, "fill.shape", "no body fits"),
            (r#"{"shape": {"sphere": 0.05}, "pattern": "lattice"}"#, "fill.shape", "no body fits"),
            (r#"{"shape": {"plane": [0, 1, 0]}}"#, "fill.shape", "no inside"),
            (sheet, "fill.shape", "close the mesh"),
            (r#"{"shape": {"sphere": -1}}"#, "fill.shape.sphere", "out of range"),
            (r#"{"shape": "tub"}"#, "fill.shape", "no shape is named"),
            (r#"{"shape": {"sphere": 1}, "gap": -1}"#, "fill.gap", "out of range"),
            (r#"{"shape": {"sphere": 1}}, "name": "a""#, "bodies[0].name", "one body"),
            (
                r#"{"shape": {"sphere": 1}}, "repeat": {"counts": [1,1,1], "spacing": [1,1,1]}"#,
                "fill",
                "either",
            ),
        ],
    );
}
