//! Setting joints' coordinates and speeds, and placing the links of trees.

use glam::{DVec3, Quat, Vec3};
use rockfall::scene::{Driver, Simulation};
use rockfall::{Axis, Backend, Body, BodyHandle, Edit, Freedom, Joint, JointHandle, Shape, World};
use serde_json::{Value, json};

use crate::exact::kit as exact_kit;
use crate::support::*;

const TURNS: [Axis; 3] = [Axis::Twist, Axis::SwingY, Axis::SwingZ];
const MOVES: [Axis; 6] = [Axis::X, Axis::Y, Axis::Z, Axis::Twist, Axis::SwingY, Axis::SwingZ];

/// A body off the axes, with its mass centre off its origin, that meets nothing.
fn link(number: usize) -> Body {
    let along = number as f32;
    cube([2.0 * along, 0.3 * along, -0.2 * along]).center_of_mass([0.1, 0.05, 0.0]).mask(0)
}

fn state_of(world: &World, joint: JointHandle) -> Vec<f32> {
    let joint = world.joint(joint).unwrap();
    MOVES.iter().flat_map(|&it| [joint.coordinate_on(it) as f32, joint.speed_on(it)]).collect()
}

#[track_caller]
fn assert_same(found: &[f32], expected: &[f32]) {
    let agree = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 2e-4);
    assert!(agree, "{found:?} is not {expected:?}");
}

/// A chain of every kind of joint that has coordinates, each with its free axes. Every second joint
/// names its bodies the other way round.
fn chain(world: &mut World, reduced: bool) -> Vec<(JointHandle, &'static [Axis])> {
    type Make = fn(Option<BodyHandle>, Option<BodyHandle>) -> Joint;
    let kinds: [(Make, &[Axis]); 7] = [
        (Joint::hinge, &[Axis::Twist]),
        (Joint::ball, &TURNS),
        (Joint::slider, &[Axis::X]),
        (Joint::universal, &[Axis::SwingY, Axis::SwingZ]),
        (|a, b| Joint::screw(a, b, 0.5), &[Axis::Twist]),
        (Joint::planar, &[Axis::Y, Axis::Z, Axis::Twist]),
        (|a, b| Joint::general(a, b).with(Axis::Y, Freedom::locked()), &TURNS),
    ];
    let (mut last, mut joints) = (None, Vec::new());
    for (number, (make, axes)) in kinds.into_iter().enumerate() {
        let body = Some(world.add(link(number + 1)).unwrap());
        let joint = if number % 2 == 0 { make(last, body) } else { make(body, last) };
        let joint = joint.anchor([2.0 * number as f32 + 1.0, 0.0, 0.0]).axis([0.3, 1.0, 0.5]);
        joints.push((world.add_joint(joint.reduced(reduced && number < 5)).unwrap(), axes));
        last = body;
    }
    joints
}

fn each_coordinate_and_speed_is_set_and_no_other_changes(backend: Backend) {
    for reduced in [false, true] {
        let mut world = world_with(backend, |_| {});
        let joints = chain(&mut world, reduced);
        world.run(0.05);
        let mut wanted = Vec::new();
        for (number, &(joint, axes)) in joints.iter().enumerate() {
            for (place, &axis) in axes.iter().enumerate() {
                // A hinge and a screw are taken past a whole turn.
                let value = if axes == [Axis::Twist] { -8.0 } else { 0.9 - 0.7 * place as f64 };
                let speed = 0.1 * number as f32 - 0.25;
                world.edit_joint(joint, |it| it.coordinate_on(axis, value)).unwrap();
                world.edit_joint(joint, |it| it.speed_on(axis, speed)).unwrap();
                wanted.push((joint, axis, value as f32, speed));
            }
        }
        let before: Vec<_> = joints.iter().map(|it| state_of(&world, it.0)).collect();
        // Half a turn of the first joint swings all the others round.
        world.edit_joint(joints[0].0, |it| it.coordinate(-4.85)).unwrap();
        world.edit_joint(joints[0].0, |it| it.coordinate(-8.0)).unwrap();
        joints.iter().zip(&before).for_each(|(it, was)| assert_same(&state_of(&world, it.0), was));
        for &(joint, axis, value, speed) in &wanted {
            let joint = world.joint(joint).unwrap();
            assert_same(&[joint.coordinate_on(axis) as f32, joint.speed_on(axis)], &[value, speed]);
        }
        assert_below(world.max_joint_gap(), 1e-4);

        world.set_gravity([0.0; 3]).unwrap();
        world.step().unwrap();
        for (joint, axis, value, speed) in wanted {
            let found = world.joint(joint).unwrap().coordinate_on(axis) as f32;
            assert_near(found, value + speed / 60.0, 2e-3);
        }
    }
}

fn gears_follow_and_what_hangs_on_a_rope_comes_along(backend: Backend) {
    let mut world = weightless(backend);
    let [wheel, rack, load] = [1, 2, 3].map(|number| world.add(link(number)).unwrap());
    let axle = world.add_joint(Joint::hinge(None, wheel)).unwrap();
    let rail = world.add_joint(Joint::slider(None, rack).coordinate(1.0)).unwrap();
    world.add_joint(Joint::gear(axle, rail, 0.5)).unwrap();
    world.add_joint(Joint::rope(rack, load)).unwrap();
    world.step().unwrap();
    world.edit_joint(rail, |it| it.coordinate(6.0).speed(0.3)).unwrap();
    world.step().unwrap();
    let axle = world.joint(axle).unwrap();
    assert_near(axle.coordinate() as f32, 10.01, 1e-3);
    assert_near(axle.speed(), 0.6, 1e-3);
    assert_near(world.place(load).x, 11.005, 1e-3);
}

on_every_backend!(
    each_coordinate_and_speed_is_set_and_no_other_changes,
    gears_follow_and_what_hangs_on_a_rope_comes_along,
);

#[test]
fn a_joint_that_cannot_be_set_is_refused_and_nothing_changes() {
    let mut world = weightless(Backend::Cpu);
    let [a, b, c] = [1, 2, 3].map(|number| world.add(link(number)).unwrap());
    let post = world.add(Body::fixed(Shape::sphere(1.0))).unwrap();
    let mut add = |joint| world.add_joint(joint).unwrap();
    let [crank, ..] =
        [Joint::hinge(None, a), Joint::ball(a, b), Joint::hinge(b, None)].map(&mut add);
    let (idle, screw) = (add(Joint::hinge(None, post)), add(Joint::screw(None, c, 1.0)));
    add(Joint::gear(crank, screw, 2.0));
    let before = world.save().unwrap();
    type Change = fn(Joint) -> Joint;
    let edits: [(_, Change, _); 6] = [
        (crank, |it| it.friction(1.0).coordinate(1.0), "coordinate: it is in a closed loop"),
        (idle, |it| it.speed(1.0), "speed: it joins no dynamic"),
        (screw, |it| it.speed(1.0), "speed: a joint that is geared to it is in a closed loop"),
        (screw, |it| it.coordinate_on(Axis::X, 1.0), "axes.x.coordinate: a screw's travel"),
        (screw, |it| it.speed_on(Axis::Y, 1.0), "axes.y.speed: the joint does not leave"),
        (screw, |it| it.speed(f32::NAN), "speed: "),
    ];
    for (joint, change, expected) in edits {
        let message = world.edit_joint(joint, change).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
    let message = world.add_joint(Joint::hinge(a, c).speed(1.0)).unwrap_err().to_string();
    assert!(message.starts_with("speed: a new joint"), "{message}");
    assert!(world.save().unwrap() == before);
}

#[test]
fn an_old_description_and_a_coordinate_beside_an_anchor_move_nothing() {
    let mut world = weightless(Backend::Cpu);
    let wheel = world.add(ball([0.0; 3]).angular_velocity([1.0, 0.0, 0.0])).unwrap();
    let axle = world.add_joint(Joint::hinge(None, wheel)).unwrap();
    let old = world.joint(axle).unwrap().to_joint();
    world.run(0.5);
    let hash = world.hash();
    world.edit_joint(axle, |_| old).unwrap();
    world.edit_joint(axle, |it| it.anchor([0.0; 3]).coordinate(2.0)).unwrap();
    assert_eq!(world.hash(), hash);
    assert_near(world.joint(axle).unwrap().coordinate() as f32, 2.0, 1e-5);
}

/// Three links on reduced hinges, bent and moving, that hang from `base` if there is one.
fn arm(world: &mut World, base: Option<BodyHandle>) -> [BodyHandle; 3] {
    let links = [1, 2, 3].map(|number| world.add(link(number)).unwrap());
    let held = base.map(|base| [base, links[0]]);
    for [a, b] in held.into_iter().chain([[links[0], links[1]], [links[1], links[2]]]) {
        let joint =
            world.add_joint(Joint::hinge(a, b).axis([0.0, 0.0, 1.0]).reduced(true)).unwrap();
        world.edit_joint(joint, |it| it.coordinate(0.5).speed(0.06)).unwrap();
    }
    links
}

#[test]
fn a_tree_goes_along_with_any_floating_link_and_with_its_base() {
    for backend in [Backend::Cpu, Backend::Gpu] {
        for moved in 0..4 {
            let mut world = weightless(backend);
            let base = (moved == 3).then(|| world.add(floor().mask(0)).unwrap());
            let links = arm(&mut world, base);
            world.step().unwrap();
            let (body, before) = (base.unwrap_or(links[moved % 3]), world.tree(links[0]).unwrap());
            let (positions, turn) = (before.positions(), Quat::from_rotation_z(2.0));
            world.edit(body, Edit::Position([5.0, 9.0, 1.0])).unwrap();
            world.edit(body, Edit::Rotation(turn.into())).unwrap();
            world.step().unwrap();
            assert_below(world.place(body).distance(Vec3::new(5.0, 9.0, 1.0)), 0.01);
            assert_below(world.turn(body).angle_between(turn), 0.01);
            for (now, was) in world.tree(links[0]).unwrap().positions().iter().zip(positions) {
                assert_near((now - was) as f32, 0.001, 1e-4);
            }
        }
    }
}

#[test]
fn links_of_a_held_tree_take_only_poses_that_keep_its_joints_closed() {
    let mut world = world_with(Backend::Cpu, |_| {});
    let base = world.add(floor().mask(0)).unwrap();
    let links = arm(&mut world, Some(base));
    let pose = |it| {
        [Edit::Position(world.precise(it).into()), Edit::Rotation(world.turn(it).into())]
            .map(|edit| (it, edit))
    };
    let saved: Vec<_> = links.into_iter().flat_map(pose).collect();
    world.edit_joint(world.tree(links[0]).unwrap().joints()[0], |it| it.coordinate(2.0)).unwrap();
    let hash = world.hash();
    let message = world.edit(links[1], Edit::Position([0.0, 7.0, 0.0])).unwrap_err().to_string();
    assert!(message.starts_with("position: it would open a reduced joint"), "{message}");
    let message = world.edit_all(&saved[..4]).unwrap_err().to_string();
    assert!(message.starts_with("edits[2].position: "), "{message}");
    assert_eq!(world.hash(), hash);

    world.edit_all(&saved).unwrap();
    world.step().unwrap();
    world
        .tree(links[0])
        .unwrap()
        .positions()
        .iter()
        .for_each(|&it| assert_near(it as f32, 0.5, 0.02));
}

/// A floating figure with a geared finger, and the requests that reset it.
fn figure(reduced: bool) -> (Value, [Value; 4]) {
    let body = |x: f64, mass: f64| {
        json!({"shape": {"box": [0.4, 0.2, 0.3]}, "position": [x, 0.1 * x, 0], "mass": mass, "mask": 0,
            "center_of_mass": [0.1, 0, 0]})
    };
    let joint = |kind: &str, bodies: [u32; 2]| json!({"type": kind, "bodies": bodies, "axis": [0, 1, 1], "reduced": reduced});
    let scene = json!({
        "gravity": [0, 0, 0],
        "bodies": [body(0.0, 1.0), body(1.0, 5.0), body(2.0, 1.0), body(3.0, 1.0), body(-1.0, 1.0)],
        "joints": [joint("ball", [0, 1]), joint("universal", [2, 1]), joint("hinge", [2, 3]),
            joint("slider", [0, 4]), {"type": "gear", "joints": [2, 3], "ratio": 0.1}],
    });
    let swing = |coordinate: f64| json!({"coordinate": coordinate, "speed": 0.2});
    let requests = [
        json!({"edit_joint": [0, 1], "set": {"axes": {"swing_z": swing(0.8)}}}),
        json!({"edit_joint": 0, "set": {"coordinate": 1, "speed": -0.3, "axes": {"swing_y": swing(-0.5)}}}),
        json!({"edit_joint": 2, "set": {"coordinate": 7, "speed": 0.5}}),
        match reduced {
            true => json!({"edit": 3, "position": [4, 5, 6], "rotation": [1, 0, 0, 1]}),
            false => json!({"edit": 3, "wake": true}),
        },
    ];
    (scene, requests)
}

#[test]
fn a_timeline_a_driver_and_the_exact_backend_reset_a_figure_alike() {
    for reduced in [false, true] {
        let (mut keys, requests) = figure(reduced);
        let mut driver = Driver::new(exact_kit::scene(keys.clone()), false).unwrap();
        let mut ask = |request: &Value| -> Value {
            let reply = driver.reply(request.to_string().as_bytes(), || true);
            let mut reply: Value = serde_json::from_str(&reply).unwrap();
            assert!(reply["error"].is_null(), "{reply}");
            reply["ok"].take()
        };
        requests.iter().for_each(|request| _ = ask(request));
        let finger = &ask(&json!({"get": "joints", "of": 3}))[0];
        let found = ["coordinate", "speed"].map(|key| finger[key].as_f64().unwrap() as f32);
        assert_same(&found, &[0.7, 0.05]);
        ask(&json!({"step": 6}));

        keys["timeline"] = requests.map(|it| exact_kit::with(it, json!({"time": 0}))).into();
        let mut timed = Simulation::new(exact_kit::scene(keys.clone())).unwrap();
        (0..6).for_each(|_| timed.step().unwrap());
        assert_eq!(timed.world().hash(), driver.simulation().world().hash());
        let mut exact = exact_kit::exact(keys);
        exact_kit::run(&mut exact, 6);
        assert!(exact.warnings().is_empty(), "{:?}", exact.warnings());
        for ((_, fast), (_, truth)) in timed.bodies().zip(exact.bodies()) {
            let apart = DVec3::from(fast.precise_position()).distance(truth.position.into());
            let spin = Vec3::from(fast.angular_velocity()).as_dvec3();
            assert_below(apart as f32, 1e-3);
            assert_below(spin.distance(truth.angular_velocity.into()) as f32, 5e-3);
        }
    }
}

#[test]
fn a_coordinate_under_axes_keeps_that_axis_rules() {
    let keys = json!({
        "gravity": [0, 0, 0],
        "bodies": [{"shape": {"sphere": 1}}],
        "joints": [{"type": "hinge", "bodies": [null, 0], "motor": {"velocity": 6}}],
        "timeline": [{"time": 0, "edit_joint": 0, "set": {"axes": {"twist": {"coordinate": 1}}}}],
    });
    let mut fast = Simulation::new(exact_kit::scene(keys.clone())).unwrap();
    fast.step().unwrap();
    assert_near(fast.world().joints().next().unwrap().coordinate() as f32, 1.1, 0.02);
    let mut exact = exact_kit::exact(keys);
    exact.step().unwrap();
    assert_near(2.0 * exact_kit::motion(&exact, 0).rotation[0].asin() as f32, 1.1, 0.02);
}
