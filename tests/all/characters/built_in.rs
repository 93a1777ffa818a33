//! The quadruped, and the three rows of Vondrak, Sigal and Jenkins's (2010) experiment.

use glam::{Quat, Vec3};
use rockfall::scene::{Scale, Scene, Simulation};
use rockfall::{Backend, Body, Joint, JointRef, Motor, Shape};
use serde_json::{Value, json};

use crate::characters::kit::{Errors, bend, follow};
use crate::scene::kit::{body, built_in, json_of, run};
use crate::support::{G, Probe, assert_below, on_every_backend, world_with};

on_every_backend!(the_figure_follows_its_clip, the_umbrella_stays_upright_before_the_face);

fn file(name: &str) -> Value {
    json_of(&Scene::built_in(name, Scale::Default).unwrap())
}

fn start(file: &Value, backend: Backend) -> Simulation {
    let mut scene = Scene::from_json(&file.to_string()).unwrap();
    scene.settings_mut().backend = backend;
    Simulation::new(scene).unwrap()
}

fn joint<'a>(simulation: &'a Simulation, name: &str) -> JointRef<'a> {
    simulation.world().joint(simulation.joint_handle(name).unwrap()).unwrap()
}

#[test]
fn the_quadruped_trots_ahead() {
    let mut robot = built_in("quadruped", 1);
    let mut lone_diagonals = 0;
    for _ in 0..600 {
        run(&mut robot, 1);
        assert!((Quat::from_array(body(&robot, 1).rotation()) * Vec3::Y).y > 0.98);
        let is_down = [3, 5, 7, 9].map(|shin| {
            let shin = body(&robot, shin);
            shin.position()[1] - (Quat::from_array(shin.rotation()) * Vec3::Y).y.abs() * 0.1 < 0.025
        });
        lone_diagonals +=
            u32::from(matches!(is_down, [true, false, false, true] | [false, true, true, false]));
    }
    let [x, y, z] = body(&robot, 1).position();
    // Its feet go back at 0.6 m/s, and nothing steers it.
    assert!((4.0..6.0).contains(&x) && y > 0.3 && z.abs() < 2.0);
    assert!(lone_diagonals > 150);
}

fn the_figure_follows_its_clip(backend: Backend) {
    let file = file("humanoid");
    let Errors { joints, joint_speed, root, root_speed, gap } =
        follow(&mut start(&file, backend), &file, 120);
    // A position motor closes at α = 20 a second.
    assert_below(joints, joint_speed / 20.0 + 0.5f32.to_radians());
    assert_below(root, root_speed / 20.0 + 0.001);
    assert_below(gap, 0.001);
    // Feed-forward does much better than their bound.
    assert_below(joints.to_degrees(), 1.0);
}

#[test]
fn the_arm_yields_to_the_basket_and_the_legs_do_not() {
    let mut file = file("humanoid-basket");
    let bounds = file["joints"].as_array().unwrap().iter().take(15).map(|it| {
        (
            it["name"].as_str().unwrap().to_owned(),
            it["angular_motor"]["max_force"].as_f64().unwrap(),
        )
    });
    let bounds: Vec<_> = bounds.collect();
    let mut sags = Vec::new();
    for mass in [1, 12, 16, 20] {
        file["bodies"][16]["mass"] = json!(mass);
        let (mut loaded, mut free) = (start(&file, Backend::Cpu), built_in("humanoid", 1));
        let (mut sag, mut legs, mut strain) = (0.0f32, 0.0f32, 0.0f32);
        for _ in 0..120 {
            run(&mut loaded, 1);
            run(&mut free, 1);
            let hand = loaded.find("right_hand").unwrap();
            sag = sag.max(body(&free, hand).position()[1] - body(&loaded, hand).position()[1]);
            for (name, bound) in &bounds {
                let [found, unloaded] = [&loaded, &free].map(|it| bend(joint(it, name)));
                if ["hip", "knee", "ankle"].iter().any(|leg| name.ends_with(leg)) {
                    legs = legs.max(found.angle_between(unloaded).to_degrees());
                }
                // A ball joint has no torque about its anchor but its motor's.
                let handle = loaded.joint_handle(name).unwrap();
                let torque = Vec3::from(loaded.world_mut().joint_reaction(handle).unwrap().torque);
                strain = strain.max(torque.length() / *bound as f32);
            }
            let handle = loaded.joint_handle("handle").unwrap();
            assert_below(loaded.world_mut().joint_reaction(handle).unwrap().effort.abs(), 1.5015);
        }
        assert_below(legs, 1.0);
        assert_below(strain, 1.001);
        assert_eq!(strain > 0.99, mass > 1);
        sags.push(sag);
    }
    assert!(sags[0] < 0.005 && sags.windows(2).all(|pair| pair[1] > pair[0] + 0.01), "{sags:?}");
}

#[test]
fn a_basket_sticks_until_its_weight_beats_the_handles_friction() {
    for (share, sticks) in [(1.02, true), (0.98, false)] {
        let mut world = world_with(Backend::Cpu, |_| {});
        let hanging = Quat::from_rotation_x(0.5) * Vec3::NEG_Y * 0.25;
        let basket = world.add(Body::dynamic(Shape::sphere(0.1)).at(hanging).mass(15.0)).unwrap();
        let friction = Motor::velocity(0.0).max_force(share * 15.0 * G * 0.25 * 0.5f32.sin());
        let handle = Joint::hinge(None, basket).anchor(Vec3::ZERO).motor(friction);
        let handle = world.add_joint(handle).unwrap();
        world.run(1.0);
        let slip = world.joint(handle).unwrap().coordinate().abs();
        assert!(if sticks { slip < 1e-3 } else { slip > 0.01 }, "{slip}");
    }
}

fn the_umbrella_stays_upright_before_the_face(backend: Backend) {
    let mut figure = start(&file("humanoid-umbrella"), backend);
    let umbrella = figure.find("umbrella").unwrap();
    let (mut tilt, mut gap) = (0.0f32, 0.0f32);
    assert!(joint(&figure, "pull").gap() > 0.2);
    for step in 1..=150 {
        if step == 90 {
            let handle = body(&figure, umbrella).handle();
            let twirl = rockfall::Edit::AngularVelocity([0.0, 3.0, 0.0]);
            figure.world_mut().edit(handle, twirl).unwrap();
        }
        run(&mut figure, 1);
        let shaft = Quat::from_array(body(&figure, umbrella).rotation()) * Vec3::Y;
        tilt = tilt.max(shaft.cross(Vec3::Y).length().asin().to_degrees());
        gap = if step < 60 { 0.0 } else { gap.max(joint(&figure, "pull").gap()) };
    }
    let yaw = body(&figure, umbrella).angular_velocity()[1];
    assert_below(tilt, 2.0);
    assert_below(gap, 0.01);
    assert!((yaw - 3.0).abs() < 0.03, "{yaw}");
}
