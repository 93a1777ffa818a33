//! Impacts, rest and friction on the exact backend, against closed forms.

use glam::{DQuat, DVec3};
use rockfall::scene::{Scale, Scene};
use serde_json::{Value, json};

use crate::exact::kit::*;
use crate::scene::kit::json_of;

#[test]
fn endless_bouncing_is_on_time_and_comes_to_rest() {
    let bodies = [ground(json!({})), ball([0.0, 2.5, 0.0], json!({"restitution": 0.8}))];
    let mut drop = exact(json!({"dt": 7, "bodies": bodies}));
    let (events, fall) = (run(&mut drop, 1), (4.0 / G).sqrt());
    let impacts = times_of(&events, "impact");
    assert_close(impacts[0], fall, 1e-10);
    assert_close(impacts[2], fall * (1.0 + 1.6 + 1.28), 1e-9);
    assert_close(events[0].speed.unwrap(), G * fall, 1e-9);
    assert_close(times_of(&events, "began")[0], 9.0 * fall, 2e-3);
    assert!(impacts.len() < 50);
    assert_close(motion(&drop, 1).position[1], 0.5, 1e-9);
}

#[test]
fn thrown_dice_never_sink_and_never_gain_energy() {
    let all = json_of(&Scene::built_in("die", Scale::Size(100)).unwrap());
    let bodies = all["bodies"].as_array().unwrap();
    let corners = (0..8).map(|bits| [1, 2, 4].map(|bit| if bits & bit == 0 { -0.5 } else { 0.5 }));
    for die in &bodies[1..] {
        let mut throw = exact(json!({"dt": 0.05, "bodies": [bodies[0], die]}));
        for _ in 0..100 {
            let before = throw.energy();
            run(&mut throw, 1);
            assert!(throw.energy() <= before * (1.0 + 1e-9), "{die}");
            assert!(corners.clone().all(|corner| point(&motion(&throw, 1), corner).y >= -1e-9));
        }
        assert!(throw.work().max_overlap <= 1e-9, "{die}");
        assert_close(motion(&throw, 1).position[1], 0.5, 1e-9);
    }
}

#[test]
fn the_cradle_keeps_its_energy_and_passes_the_blow_along() {
    let mut cradle = built_in("cradle", 0.25, 1e-10);
    let hanging = 5.0 * G * 0.5;
    let swing = cradle.energy() - hanging;
    let events = run(&mut cradle, 20);
    assert_close((cradle.energy() - hanging) / swing, 1.0, 1e-8);
    let pairs: Vec<_> = events.iter().take(4).map(|event| event.bodies.unwrap()).collect();
    assert_eq!(pairs, [[1, 2], [2, 3], [3, 4], [4, 5]]);
}

#[test]
fn a_slide_is_straight_and_sticks_on_time() {
    let slab = cube([0.0, 0.5, 0.0], json!({"velocity": [3, 0, 4], "friction": 0.4}));
    let mut slide = exact(json!({"dt": 2, "bodies": [ground(json!({"friction": 0.4})), slab]}));
    let events = run(&mut slide, 1);
    assert_close(times_of(&events, "stuck")[0], 5.0 / (0.4 * G), 1e-5);
    let end = DVec3::new(0.6, 0.0, 0.8) * 25.0 / (0.8 * G) + DVec3::Y * 0.5;
    assert_close(end.distance(motion(&slide, 1).position.into()), 0.0, 1e-9);
}

#[test]
fn a_growing_pull_starts_a_slip_when_it_passes_the_friction() {
    let tug = json!({"type": "kinematic", "shape": {"sphere": 0.1}, "position": [5, 0.5, 0], "velocity": [1, 0, 0]});
    let mut pull = exact(json!({
        "dt": 1,
        "bodies": [ground(json!({})), cube([0.0, 0.5, 0.0], json!({})), tug],
        "forces": [{"type": "spring", "bodies": [1, 2], "stiffness": 10}],
    }));
    // The slide takes 0.4 ms to cover the precision, so the steps resolve its start only so well.
    assert_close(times_of(&run(&mut pull, 1), "slipped")[0], 0.6 * G / 10.0, 1e-5);
}

#[test]
fn a_ball_leaves_a_dome_where_the_textbook_says() {
    let dome = json!({"type": "static", "shape": {"sphere": 1.5}, "friction": 0});
    let rider = ball([0.0, 2.0, 0.0], json!({"velocity": [1, 0, 0]}));
    let leaves =
        times_of(&run(&mut exact(json!({"dt": 2, "bodies": [dome, rider]})), 1), "ended")[0];
    let mut until = exact(json!({"dt": leaves, "bodies": [dome, rider]}));
    run(&mut until, 1);
    assert_close(motion(&until, 1).position[1], (4.0 + 1.0 / G) / 3.0, 1e-6);
}

#[test]
fn a_cube_that_rolls_onto_its_face_keeps_a_quarter_of_its_spin() {
    let turn = DQuat::from_rotation_z(0.3);
    let centre = turn * DVec3::new(0.5, 0.5, 0.0);
    let rough = json!({"friction": 10});
    let leaning = cube(centre.into(), with(rough.clone(), json!({"rotation": turn.to_array()})));
    let bodies = [ground(rough), leaning];
    let lands = times_of(&run(&mut exact(json!({"dt": 1, "bodies": bodies})), 1), "impact")[0];
    let mut after = exact(json!({"dt": lands + 1e-9, "bodies": bodies}));
    run(&mut after, 1);
    let spin = (2.0 * G * (centre.y - 0.5) / (2.0 / 3.0)).sqrt();
    assert_close(motion(&after, 1).angular_velocity[2], -spin / 4.0, 1e-6);
}

#[test]
fn a_hit_on_an_edge_is_the_same_for_any_step_and_a_near_miss_is_none() {
    let wall = json!({"type": "static", "shape": {"box": [0.05, 1, 1]}, "position": [0.05, -1, 0], "friction": 0});
    for (dt, steps) in [(1.0, 1), (0.01, 100)] {
        let ends = [0.3, 0.500_001].map(|height| {
            let shot = ball([-3.0, height, 0.0], json!({"velocity": [10, 0, 0]}));
            let mut flight = exact(json!({"dt": dt, "gravity": [0, 0, 0], "bodies": [wall, shot]}));
            run(&mut flight, steps);
            DVec3::from(motion(&flight, 1).velocity)
        });
        assert_close(ends[0].distance([3.6, 4.8, 0.0].into()), 0.0, 1e-8);
        assert_eq!(ends[1], DVec3::X * 10.0);
    }
}

#[test]
fn an_elastic_jam_ends() {
    let wall = |x: f64| cube([x, 0.0, 0.0], json!({"type": "static", "restitution": 1}));
    let jammed = ball([0.0; 3], json!({"velocity": [2, 0, 0]}));
    let mut jam = exact(json!({"gravity": [0, 0, 0], "bodies": [wall(-1.0), wall(1.0), jammed]}));
    run(&mut jam, 1);
    assert_close(motion(&jam, 2).velocity[0], 0.0, 1e-7);
}

#[test]
fn seams_of_a_mesh_deflect_nothing() {
    let vertices: Vec<_> = (0..64).map(|at| [at / 8 - 2, 0, at % 8 - 2]).collect();
    let quads = (0..56).filter(|at| at % 8 < 7);
    let triangles: Vec<_> =
        quads.flat_map(|a| [[a, a + 1, a + 8], [a + 1, a + 9, a + 8]]).collect();
    let mesh = json!({"mesh": {"vertices": vertices, "triangles": triangles}});
    let floor = json!({"type": "static", "shape": mesh, "friction": 0});
    for make in [cube, ball] {
        let glider = make([0.0, 0.5, 0.0], json!({"velocity": [2, 0, 0.7]}));
        let mut glide = exact(json!({"dt": 0.5, "bodies": [floor, glider]}));
        run(&mut glide, 4);
        assert_close(
            DVec3::from(motion(&glide, 1).position).distance([4.0, 0.5, 1.4].into()),
            0.0,
            1e-6,
        );
    }
}

#[test]
fn every_shape_lands_on_every_other_without_overlap() {
    let wedge =
        [[-0.6, 0.0, -0.5], [0.6, 0.0, -0.5], [0.6, 0.0, 0.5], [-0.6, 0.0, 0.5], [0.1, 0.5, 0.0]];
    let shapes: [Value; 4] = [
        json!({"sphere": 0.4}),
        json!({"capsule": {"radius": 0.2, "half_height": 0.4}}),
        json!({"hull": wedge}),
        json!({"compound": [{"shape": {"box": [0.5, 0.1, 0.3]}}, {"shape": {"sphere": 0.2}, "position": [0.4, 0.2, 0]}]}),
    ];
    for (lower, upper) in shapes.iter().flat_map(|lower| shapes.iter().map(move |it| (lower, it))) {
        let mut fall = exact(json!({"dt": 0.1, "bodies": [
            {"type": "static", "shape": {"plane": [0, 1, 0]}},
            {"shape": lower, "position": [0, 0.7, 0], "rotation": [0.1, 0.2, 0.6, 0.8]},
            {"shape": upper, "position": [0.1, 2, 0.05], "rotation": [0.5, 0.1, -0.3, 0.7]},
        ]}));
        let (start, events) = (fall.energy(), run(&mut fall, 10));
        assert!(events.iter().any(|event| event.bodies == Some([1, 2])), "{upper} on {lower}");
        assert!(
            fall.work().max_overlap.max(fall.max_penetration()) <= 1e-9 && fall.energy() < start
        );
    }
}

#[test]
fn the_hollow_boxes_keep_their_level_momentum() {
    let mut boxes = built_in("boxes", 0.1, 1e-10);
    assert!(times_of(&run(&mut boxes, 15), "impact").len() > 50);
    let momentum: DVec3 = boxes.bodies().map(|(_, body)| DVec3::from(body.velocity)).sum();
    assert_close(momentum.with_y(0.0).length(), 0.0, 1e-7);
    assert!(boxes.work().max_overlap <= 1e-9);
}

#[test]
fn the_chain_skims_the_ground_and_touches_nothing() {
    let mut scene = Scene::built_in("skimming-chain", Scale::Size(1)).unwrap();
    // A single link is level with the ground's clearance at the bottom of its swing.
    scene.settings_mut().dt = 1e-4;
    let mut chain = rockfall::scene::Reference::new(&scene).unwrap();
    let mut least = f64::INFINITY;
    for _ in 0..6000 {
        assert!(run(&mut chain, 1).is_empty());
        least = least.min(point(&motion(&chain, 1), [0.0, -0.45, 0.0]).y - 0.05);
    }
    assert_close(least, 1e-4, 1e-7);
}

#[test]
fn the_quadruped_walks_one_cycle() {
    let mut robot = built_in("quadruped", 0.05, 1e-8);
    let (start, events) = (motion(&robot, 1).position, run(&mut robot, 10));
    let end = motion(&robot, 1).position;
    assert!(end[0] - start[0] > 0.1 && (end[1] - start[1]).abs() < 0.03, "{end:?}");
    assert!(times_of(&events, "ended").len() >= 4 && robot.work().max_overlap <= 1e-9);
}

#[test]
fn a_row_of_dominoes_falls_without_giving_up() {
    let mut scene = Scene::built_in("dominoes", Scale::Size(3)).unwrap();
    scene.settings_mut().dt = 0.1;
    let mut row = rockfall::scene::Reference::new(&scene).unwrap();
    run(&mut row, 20);
    assert!(point(&motion(&row, 3), DVec3::Y).y - motion(&row, 3).position[1] < 0.1);
    assert!(row.work().max_overlap <= 1e-9);
}
