//! Joints, motors and force elements on the exact backend.

use std::f64::consts::{FRAC_PI_4, TAU};

use glam::DVec3;
use rockfall::Backend;
use rockfall::scene::{Reference, Simulation};
use serde_json::{Value, json};

use crate::exact::kit::*;

fn wheel(more: Value) -> Value {
    ball([0.0; 3], with(json!({"inertia": [1, 1, 1], "mask": 0}), more))
}

fn hinged(wheel: Value, keys: Value, dt: f64) -> Reference {
    let hinge = with(json!({"type": "hinge", "bodies": [null, 0], "axis": [0, 0, 1]}), keys);
    exact(json!({"dt": dt, "bodies": [wheel], "joints": [hinge]}))
}

#[test]
fn the_gyroscope_precesses_in_8_s_and_its_error_is_of_fifth_order() {
    let runs = [1e-6, 1e-8, 1e-11].map(|precision| {
        let mut top = built_in("gyroscope", 0.5, precision);
        run(&mut top, 1);
        (top.work().steps as f64, motion(&top, 1))
    });
    let [x, _, z] = runs[2].1.position;
    assert_close(TAU * 0.5 / (-z).atan2(x), 8.0, 8e-4);
    let miss = |run: usize| point(&runs[run].1, DVec3::X).distance(point(&runs[2].1, DVec3::X));
    assert_close((miss(0) / miss(1)).log(runs[1].0 / runs[0].0), 5.0, 0.5);
}

#[test]
fn the_three_bar_chain_has_its_converged_velocities() {
    let bar = |x: f64| json!({"shape": {"box": [5, 0.5, 0.25]}, "position": [x, 0, 0], "mass": 1, "mask": 0});
    let hinge = |first: u32, x: f64| json!({"type": "hinge", "bodies": [first, first + 1], "anchor": [x, 0, 0], "axis": [0, 0, 1]});
    let spun = with(bar(8.0), json!({"velocity": [0, 0.4, 0], "angular_velocity": [0, 0, 0.1]}));
    let mut chain = exact(json!({
        "dt": 1, "gravity": [0, 0, 0], "bodies": [bar(-8.0), bar(0.0), spun], "joints": [hinge(0, -4.0), hinge(1, 4.0)],
    }));
    run(&mut chain, 1);
    let middle = motion(&chain, 1);
    assert_close(middle.angular_velocity[2] / 3.19274e-4, 1.0, 1e-5);
    assert_close(middle.velocity[0] / 1.326665e-2, 1.0, 1e-5);
    assert_close(middle.velocity[1] / 9.19491e-4, 1.0, 1e-5);
}

#[test]
fn the_pinned_bars_stay_and_the_free_ones_gain_the_couple_s_momentum() {
    let mut bars = built_in("four-bar", 5.0, 1e-10);
    let pinned = |bars: &Reference| [5, 12].map(|bar| DVec3::from(motion(bars, bar).position));
    let start = pinned(&bars);
    run(&mut bars, 5);
    assert!((0..2).all(|end| pinned(&bars)[end].distance(start[end]) < 1e-9));
    let momentum = |bar| {
        let bar = motion(&bars, bar);
        DVec3::from(bar.position).cross(bar.velocity.into()).z
            + 101.0 / 12.0 * bar.angular_velocity[2]
    };
    assert_close((1..5).map(momentum).sum(), 0.5 * 25.0, 1e-6);
}

#[test]
fn every_kind_of_joint_keeps_energy_and_agrees_with_a_fine_fast_run() {
    let kinds = [
        json!({"type": "ball"}),
        json!({"type": "hinge"}),
        json!({"type": "slider"}),
        json!({"type": "universal"}),
        json!({"type": "fixed"}),
        json!({"type": "planar"}),
        json!({"type": "screw", "pitch": 0.7}),
        json!({"type": "distance", "anchor": null, "axis": null}),
        json!({"type": "general", "axes": {"y": {"locked": true}, "swing_z": {"locked": true}}}),
    ];
    for kind in kinds {
        let joint = json!({"bodies": [0, 1], "anchor": [1.2, 0.1, 0], "axis": [1, 0.5, 2]});
        let scene = scene(json!({
            "dt": 0.002, "settings": {"backend": "cpu", "substeps": 16},
            "bodies": [cube([0.6, 0.0, 0.2], json!({"mask": 0})), cube([2.0, 0.3, -0.4], json!({"inertia": [0.1, 0.2, 0.25]}))],
            "joints": [{"type": "ball", "bodies": [null, 0], "anchor": [0, 0, 0]}, with(joint, kind.clone())],
        }));
        let mut reference = Reference::new(&scene).unwrap();
        let (mut fast, start) = (Simulation::new(scene).unwrap(), reference.energy());
        assert_eq!(fast.world().settings().backend, Backend::Cpu);
        run(&mut reference, 300);
        crate::scene::kit::run(&mut fast, 300);
        assert_close(reference.energy(), start, 1e-8);
        assert!(reference.max_joint_gap() < 1e-9);
        let position = DVec3::from(crate::scene::kit::body(&fast, 1).precise_position());
        assert!(position.distance(motion(&reference, 1).position.into()) < 2e-3, "{kind}");
    }
}

#[test]
fn a_limit_is_struck_on_time_and_has_all_its_digits() {
    let stop = 7.123_456_789_012;
    let mut limited =
        hinged(wheel(json!({"angular_velocity": [0, 0, 2]})), json!({"limits": [-1, stop]}), 5.0);
    let impact = run(&mut limited, 1)[0];
    assert_eq!((impact.event, impact.joint), (rockfall::scene::EventKind::Impact, Some(0)));
    assert_close(impact.time, stop / 2.0, 1e-10);
    assert_close(point(&motion(&limited, 0), DVec3::X).y, stop.sin(), 1e-10);
}

#[test]
fn a_cone_and_a_rope_hold() {
    let bob = ball([1.0, 0.0, 0.0], json!({"velocity": [0, 0, 1]}));
    let cone = json!({"type": "ball", "bodies": [null, 0], "anchor": [0, 0, 0], "cone": 0.4});
    let mut coned = exact(json!({"dt": 2, "bodies": [bob], "joints": [cone]}));
    run(&mut coned, 1);
    assert_close(motion(&coned, 0).position[0], 0.4f64.cos(), 1e-8);
    let rope = json!({"type": "rope", "bodies": [null, 0], "anchors": [[0, 0, 0], [0, -1, 0]], "length": 3});
    let mut roped =
        exact(json!({"dt": 1, "bodies": [ball([0.0, -1.0, 0.0], json!({}))], "joints": [rope]}));
    assert_close(times_of(&run(&mut roped, 1), "impact")[0], (4.0 / G).sqrt(), 1e-9);
    assert_close(motion(&roped, 0).position[1], -3.0, 1e-9);
}

#[test]
fn motors_friction_and_springs_follow_their_closed_forms() {
    let spin = |reference: &Reference| motion(reference, 0).angular_velocity[2];
    let mut driven =
        hinged(wheel(json!({})), json!({"motor": {"velocity": 3, "max_force": 2}}), 2.0);
    assert_close(times_of(&run(&mut driven, 1), "stuck")[0], 1.5, 1e-5);
    assert_close(spin(&driven), 3.0, 1e-9);

    let mut rubbed =
        hinged(wheel(json!({"angular_velocity": [0, 0, 1]})), json!({"friction": 0.5}), 3.0);
    run(&mut rubbed, 1);
    assert_close(point(&motion(&rubbed, 0), DVec3::X).y, 1f64.sin(), 1e-9);

    let mut sprung =
        hinged(wheel(json!({})), json!({"spring": {"stiffness": 4, "rest": 1}}), FRAC_PI_4);
    run(&mut sprung, 1);
    assert_close(spin(&sprung), 2.0, 1e-8);

    let mut servo =
        hinged(wheel(json!({})), json!({"motor": {"position": 1, "max_force": 5}}), 0.05);
    run(&mut servo, 80);
    assert_close(point(&motion(&servo, 0), DVec3::X).y, 1f64.sin(), 1e-8);
}

#[test]
fn a_gear_shares_a_torque_and_an_angular_motor_arrives() {
    let hinge = |body| json!({"type": "hinge", "bodies": [null, body], "axis": [0, 0, 1]});
    let goal = [0.5, 0.1, -0.3, 0.806_225_774_829_855];
    let mut machine = exact(json!({
        "dt": 0.05,
        "bodies": [wheel(json!({})), wheel(json!({})), wheel(json!({}))],
        "joints": [
            {"type": "gear", "joints": [1, 2], "ratio": -2}, hinge(0), hinge(1),
            {"type": "ball", "bodies": [null, 2], "angular_motor": {"rotation": goal}},
        ],
        "forces": [{"type": "thruster", "body": 0, "torque": [0, 0, 5]}],
    }));
    run(&mut machine, 60);
    assert_close(motion(&machine, 1).angular_velocity[2], -6.0, 1e-8);
    (0..4).for_each(|at| assert_close(motion(&machine, 2).rotation[at], goal[at], 1e-7));
}

#[test]
fn repeated_joints_change_nothing_and_contradictory_ones_compromise() {
    let pin =
        |x: f64| json!({"type": "ball", "bodies": [null, 0], "anchors": [[x, 0, 0], [0, 0, 0]]});
    let ends = [json!([pin(0.0)]), json!([pin(0.0), pin(0.0)]), json!([pin(-0.1), pin(0.1)])].map(
        |joints| {
            let mut swing = exact(
                json!({"dt": 1, "bodies": [cube([1.0, 0.0, 0.0], json!({}))], "joints": joints}),
            );
            run(&mut swing, 1);
            DVec3::from(motion(&swing, 0).position)
        },
    );
    assert_close(ends[1].distance(ends[0]), 0.0, 1e-8);
    assert_close(ends[2].distance(ends[0]), 0.0, 1e-6);
}

#[test]
fn assembly_follows_its_curve() {
    let pin = json!({"type": "ball", "bodies": [null, 0], "anchors": [[0, 0, 0], [2, 0, 0]], "assembly_time": 0.5});
    let mut parts =
        exact(json!({"dt": 1, "bodies": [cube([2.0, 0.0, 0.0], json!({}))], "joints": [pin]}));
    run(&mut parts, 1);
    assert_close(motion(&parts, 0).position[0], 2.0 * 3.0 * (-2f64).exp(), 1e-9);
}

#[test]
fn the_timeline_and_tracks_are_played() {
    let mut played = exact(json!({
        "dt": 0.5, "gravity": [0, 0, 0],
        "bodies": [wheel(json!({})), ball([5.0, 0.0, 0.0], json!({"name": "shot"}))],
        "joints": [{"name": "rail", "type": "slider", "bodies": [null, 0], "motor": {"position": 0}}],
        "tracks": [{"joint": "rail", "interval": 0.3, "positions": [0, 0.6, 0.3, 1.5]}],
        "timeline": [
            {"time": 0.5, "edit": "shot", "impulse": [0, 2, 0]},
            {"time": 1, "edit_joint": "rail", "set": {"motor": {"velocity": -1}}},
            {"time": 1, "add": ball([9.0, 0.0, 0.0], json!({"repeat": {"counts": [2, 1, 1], "spacing": [2, 0, 0]}}))},
            {"time": 1.5, "remove": "shot"},
        ],
    }));
    run(&mut played, 1);
    assert_close(motion(&played, 0).position[0], 0.4, 1e-9);
    run(&mut played, 2);
    assert_close(motion(&played, 0).position[0], 1.0, 1e-9);
    assert_close(motion(&played, 1).position[1], 2.0, 1e-12);
    run(&mut played, 1);
    let places: Vec<_> =
        played.bodies().skip(1).map(|(index, it)| (index, it.position[0])).collect();
    assert_eq!(places, [(2, 9.0), (3, 11.0)]);
}

#[test]
fn an_armature_feels_an_impulse() {
    let mut rotor = exact(json!({
        "bodies": [ball([0.0; 3], json!({}))],
        "joints": [{"type": "hinge", "bodies": [null, 0], "reduced": true, "armature": 1.9}],
        "timeline": [{"time": 0, "edit": 0, "angular_impulse": [3, 0, 0]}],
    }));
    run(&mut rotor, 2);
    assert_close(motion(&rotor, 0).angular_velocity[0], 1.5, 1e-9);
}

#[test]
fn a_written_scene_keeps_the_digits_of_its_joints_and_their_edits() {
    let (stiffness, later) = (9.876543210987654, 3.210987654321098);
    let slider = json!({
        "type": "slider", "bodies": [null, 0], "spring": {"stiffness": stiffness, "rest": 1},
    });
    let edit = json!({"time": 1, "edit_joint": 0, "set": {"spring": {"stiffness": later}}});
    let bodies = [ball([0.0; 3], json!({}))];
    let keys = json!({"dt": 0.5, "bodies": bodies, "joints": [slider], "timeline": [edit]});
    let mut text = Vec::new();
    scene(keys).write_json(&mut text).unwrap();
    let mut reference = exact(serde_json::from_slice(&text).unwrap());
    run(&mut reference, 4);
    let [first, second] = [stiffness, later].map(f64::sqrt);
    let (place, speed) = (1.0 - first.cos(), first * first.sin());
    let expected = place * second.cos() + speed / second * second.sin();
    assert_close(motion(&reference, 0).position[0], expected, 2e-9);
}
