//! The built-in scenes with joints do what their sources say.

use glam::{Quat, Vec3};
use rockfall::scene::{Scale, Scene, Simulation};
use serde_json::json;

use crate::scene::kit::*;

fn position(simulation: &Simulation, index: u64) -> Vec3 {
    body(simulation, index).position().into()
}

fn speed(simulation: &Simulation, index: u64) -> f32 {
    Vec3::from(body(simulation, index).velocity()).length()
}

/// Where a body's own axis points.
fn facing(simulation: &Simulation, index: u64, axis: Vec3) -> Vec3 {
    Quat::from_array(body(simulation, index).rotation()) * axis
}

/// Benchmarks are compared across releases and engines, so these numbers must never change.
#[test]
fn the_net_and_the_chain_keep_their_numbers() {
    let scene = |name, size| json_of(&Scene::built_in(name, Scale::Size(size)).unwrap());
    let (net, chain) = (scene("net", 4), scene("chain", 3));
    assert_eq!(net["joints"].as_array().unwrap().len(), 21);
    assert_eq!(
        net["joints"][2],
        json!({"type": "ball", "bodies": [5, 6], "anchor": [-1.0, 11.0, 1.0]})
    );
    assert_eq!(
        chain["joints"][3],
        json!({"type": "ball", "bodies": [4, 5], "anchor": [3.0, 11.0, 0.0]})
    );
    assert_eq!(chain["bodies"][5]["mass"], 1000.0);
}

#[test]
fn the_pendulum_swings_on_and_the_rope_comes_down_whole() {
    let mut pendulum = built_in("pendulum", 5);
    let hanging = 9.81 * (5.5 + 4.5 + 3.5 + 2.5 + 1.5);
    let swing = pendulum.world().energy() - hanging;
    run(&mut pendulum, 600);
    assert!((0.8..1.02).contains(&((pendulum.world().energy() - hanging) / swing)));

    let mut rope = built_in("rope", 25);
    run(&mut rope, 240);
    assert!(position(&rope, 25).y < 0.05, "{}", position(&rope, 25));
    assert!(rope.world().max_joint_gap() < 0.001);
    for link in 1..25 {
        let [above, below] = [link, link + 1].map(|link| facing(&rope, link, Vec3::Y));
        assert!(above.angle_between(below) < 16f32.to_radians(), "link {link}");
    }
}

#[test]
fn the_cradle_passes_the_blow_to_its_last_ball() {
    let mut cradle = built_in("cradle", 5);
    let raised = position(&cradle, 1).y - 0.5;
    run(&mut cradle, 61);
    assert!(position(&cradle, 5).y - 0.5 > 0.95 * raised, "{}", position(&cradle, 5));
    assert!((1..5).all(|ball| speed(&cradle, ball) < 0.03));
}

#[test]
fn the_gyroscope_precesses_by_an_eighth_of_a_turn_in_a_second() {
    let mut gyroscope = built_in("gyroscope", 1);
    run(&mut gyroscope, 1000);
    let axle = facing(&gyroscope, 1, Vec3::Y);
    assert!(axle.angle_between(Vec3::new(1.0, 0.0, -1.0)) < 0.02, "{axle}");
}

#[test]
fn sixty_rag_dolls_come_to_rest_without_sleeping() {
    let mut heap = built_in("ragdolls", 60);
    run(&mut heap, 1200);
    let squares = heap.bodies().map(|(_, body)| Vec3::from(body.velocity()).length_squared());
    let rms = (squares.sum::<f32>() / 660.0).sqrt();
    assert!(rms < 0.02, "{rms} m/s");
    assert_eq!(heap.world().counts().awake, 660);
    assert!(heap.world().max_joint_gap() < 0.01 && heap.world().max_penetration().unwrap() < 0.02);
}

#[test]
fn reduced_rag_dolls_come_to_rest_in_one_piece() {
    let mut heap = built_in("ragdolls-reduced", 10);
    run(&mut heap, 600);
    assert!((1..=110).all(|part| speed(&heap, part) < 0.05));
    assert_eq!(heap.world().counts().trees, 10);
    assert!(heap.world().max_joint_gap() < 1e-5 && heap.world().max_penetration().unwrap() < 0.02);
}

#[test]
fn chains_settle_with_any_share_of_reduced_hinges() {
    for (share, trees) in [("", 16), ("-0", 0), ("-25", 20), ("-50", 20), ("-75", 20), ("-100", 20)]
    {
        let mut chains = built_in(&format!("chains{share}"), 20);
        run(&mut chains, 360);
        assert_eq!(chains.world().counts().trees, trees);
        assert!((1..=100).all(|link| speed(&chains, link) < 0.05), "{share}");
        assert!(chains.world().max_penetration().unwrap() < 0.01, "{share}");
    }
}

#[test]
fn the_net_holds_its_cubes_and_its_anchors_carry_the_weight() {
    let [ordinary, reduced] = ["loaded-net", "loaded-net-reduced"].map(lowest_in_the_net);
    assert!(reduced > ordinary - 0.01, "{reduced} and {ordinary}");
}

/// The height of the lowest cord or knot, once the net is checked.
fn lowest_in_the_net(name: &str) -> f32 {
    let mut net = built_in(name, 3);
    run(&mut net, 480);
    let last = *indices(&net).last().unwrap();
    assert!((last - 26..=last).all(|cube| position(&net, cube).y > 1.5));
    assert!(net.world().max_joint_gap() < 0.02 * 0.5);
    let weight = 9.81 * net.bodies().skip(1).map(|(_, body)| body.mass()).sum::<f32>();
    let anchors = net.joints().filter(|(_, joint)| joint.bodies()[0].is_none());
    let anchors: Vec<_> = anchors.map(|(_, joint)| joint.handle()).collect();
    let lift = anchors.into_iter().map(|it| net.world_mut().joint_reaction(it).unwrap().force[1]);
    let lift: f32 = lift.sum();
    assert!((lift / weight - 1.0).abs() < 0.02, "{lift} N for {weight} N");
    (1..last - 26).map(|part| position(&net, part).y).fold(f32::MAX, f32::min)
}

#[test]
fn the_tank_drives_and_turns_with_its_tracks_on() {
    drive_and_turn("tank");
}

#[test]
fn so_does_the_reduced_tank() {
    drive_and_turn("tank-reduced");
}

fn drive_and_turn(name: &str) {
    const HULL: u64 = 1;
    const PLATE_PITCH: f32 = 0.286;
    let mut tank = built_in(name, 1);
    // A plate's place in the hull's axes: how far to the side, and how far from the axles' line.
    let places = |tank: &Simulation| -> Vec<[f32; 2]> {
        let back = Quat::from_array(body(tank, HULL).rotation()).inverse();
        let plates =
            (9..41).chain(48..80).map(|plate| position(tank, plate) - position(tank, HULL));
        let local = plates.map(|offset| back * offset + Vec3::Y * 0.2);
        local.map(|at| [at.z, (at.x.abs() - 1.573).max(0.0).hypot(at.y)]).collect()
    };
    let (start, mut turned) = (places(&tank), 0.0);
    for second in 1..=20 {
        let before = facing(&tank, HULL, Vec3::X);
        run(&mut tank, 60);
        turned += before.cross(facing(&tank, HULL, Vec3::X)).y.asin();
        assert!(tank.world().max_joint_gap() < 0.05 * PLATE_PITCH, "at {second} s");
        for (now, then) in places(&tank).iter().zip(&start) {
            assert!(
                (now[0] - then[0]).abs() < 0.1 && (now[1] - then[1]).abs() < 0.1,
                "{now:?} at {second} s"
            );
        }
        if second == 10 {
            let belt_speed = 4.0 * 0.44;
            assert!((position(&tank, HULL).x / (10.0 * belt_speed) - 1.0).abs() < 0.15);
        }
    }
    assert!(turned > 90f32.to_radians(), "{turned}");
}

#[test]
fn the_tensegrity_pulls_itself_into_shape() {
    let mut structure = built_in("tensegrity", 1);
    run(&mut structure, 1800);
    let handles: Vec<_> = structure.world().forces().map(|(handle, _)| handle).collect();
    for (handle, length) in handles.into_iter().zip([4.4905, 4.7566, 4.4905].into_iter().cycle()) {
        let pull = Vec3::from(structure.world_mut().force_reaction(handle).unwrap().force).length();
        assert!((4.0 + pull / 20.0 - length).abs() < 0.01, "{pull} N");
    }
}

#[test]
fn the_car_slides_round_by_a_hundred_degrees_and_stops_upright() {
    let mut car = built_in("car", 1);
    // The brakes are dampers, which leave a third of the speed after each second: 0.018 m/s at 10 s.
    run(&mut car, 720);
    let ahead = facing(&car, 1, Vec3::X);
    let yaw = (-ahead.z).atan2(ahead.x).to_degrees();
    assert!((yaw - 100.0).abs() < 10.0, "{yaw}°");
    assert!(facing(&car, 1, Vec3::Y).y > 0.99 && speed(&car, 1) < 0.01);
}
