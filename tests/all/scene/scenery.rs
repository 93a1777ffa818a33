//! The built-in scenes with hulls and meshes do what they say, at small sizes.

use glam::{Quat, Vec3};
use rockfall::ShapeKind;
use rockfall::scene::Simulation;

use crate::scene::kit::*;

fn positions(simulation: &Simulation, first: usize) -> Vec<Vec3> {
    simulation.bodies().skip(first).map(|(_, body)| body.position().into()).collect()
}

#[test]
fn every_body_leaves_the_hopper_by_its_outlet() {
    let mut hopper = built_in("hopper", 300);
    let ShapeKind::Mesh(funnel) = body(&hopper, 5).shape().kind().clone() else { panic!() };
    let [outlet, bottom, _] = funnel.vertices()[0];
    let [silo, shoulder, _] = funnel.vertices()[2];
    let half_width =
        |y: f32| (outlet + (silo - outlet) * (y - bottom) / (shoulder - bottom)).min(silo);
    let mut is_through = vec![false; 300];
    for _ in 0..240 {
        run(&mut hopper, 1);
        for (at, is_through) in positions(&hopper, 6).into_iter().zip(&mut is_through) {
            *is_through |= at.y < bottom;
            let room = if *is_through { silo + 1.0 } else { half_width(at.y) };
            assert!(at.x.abs().max(at.z.abs()) < room && at.y > 0.0, "{at}");
        }
    }
    assert!(positions(&hopper, 6).iter().all(|at| at.y < bottom));
}

#[test]
fn bodies_stay_on_the_terrain_and_in_the_pile_of_hulls() {
    for (name, first) in [("terrain", 1), ("hull-pile", 5)] {
        let mut simulation = built_in(name, 100);
        run(&mut simulation, 240);
        assert!(
            positions(&simulation, first).iter().all(|at| (-2.0..6.0).contains(&at.y)),
            "{name}"
        );
        assert!(simulation.world().max_penetration().unwrap() < 0.02, "{name}");
    }
}

#[test]
fn the_default_terrain_has_two_hundred_thousand_triangles() {
    let terrain = built_in("terrain", 10_000);
    let ShapeKind::HeightField(field) = body(&terrain, 0).shape().kind() else { panic!() };
    assert_eq!(field.mesh().triangles().len() / 1000, 200);
}

#[test]
fn the_dominoes_all_fall() {
    let mut dominoes = built_in("dominoes", 40);
    run(&mut dominoes, 600);
    for (index, domino) in dominoes.bodies().skip(1) {
        assert!((Quat::from_array(domino.rotation()) * Vec3::Y).y < 0.5, "domino {index}");
    }
}

#[test]
fn the_rag_doll_reaches_the_foot_of_both_stairs() {
    let mut stairs = built_in("stairs", 1);
    let energy = stairs.world().energy();
    for _ in 0..30 {
        run(&mut stairs, 10);
        assert!(stairs.world().energy() < 1.01 * energy);
        assert!(stairs.world().max_joint_gap() < 0.005, "{}", stairs.world().max_joint_gap());
    }
    let parts = positions(&stairs, 0);
    let [straight, spiral] = [&parts[2..13], &parts[14..25]];
    // The last treads are 5.3 m along z, and 192° round a newel at x = 4.
    assert!(straight.iter().all(|at| at.y < 0.8 && at.z > 4.0), "{straight:?}");
    assert!(spiral.iter().all(|at| at.y < 0.8 && at.x < 6.0 && at.z < 1.0), "{spiral:?}");
}
