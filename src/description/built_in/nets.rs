//! Nets: the joint benchmark, and Stępień's (2013) with its load.

use std::iter::once;

use glam::{DVec3, dvec3};

use super::kit::{Kit, rod, spec_at};
use super::place::{centred, ground};
use crate::description::format::Parts;
use crate::description::format::body::{BodySpec, Type};
use crate::description::format::shape::ShapeSpec;
use crate::{Body, BodyHandle, Joint, Shape};

/// It starts level, with its first row static, and never reaches the ground.
pub(super) fn net(side: u64) -> Parts<'static> {
    let place =
        move |at: u64| [centred(at % side, side), 1.5 * side as f64 + 5.0, (at / side) as f64];
    let balls = (0..side * side).map(move |at| {
        let mut ball = BodySpec::new(ShapeSpec::Sphere(0.4), place(at));
        ball.r#type = (at < side).then_some(Type::Static);
        ball
    });
    let joints = (side..side * side).flat_map(move |at| {
        let neighbours = once(at - side).chain((at % side > 0).then(|| at - 1));
        neighbours.map(move |other| {
            let [first, second] = [other, at].map(|ball| BodyHandle::from_bits(ball + 1));
            let anchor = DVec3::from(place(other)).midpoint(place(at).into());
            spec_at(anchor.into(), Joint::ball(first, second))
        })
    });
    let bodies = once(ground(side as f64 + 20.0)).chain(balls);
    Parts { joints: Box::new(joints), ..Parts::of_bodies(bodies) }
}

/// The width of a mesh, which no cube fits through.
const MESH: f64 = 0.5;
const CUBE: f64 = 0.6;

/// The meshes along one side of the net for a block `edge` cubes wide.
fn meshes(edge: f64) -> f64 {
    2.0 * edge + 3.0
}

/// Cubes, knots and cords.
pub(super) fn loaded_bodies(edge: f64) -> f64 {
    let meshes = meshes(edge);
    edge.powi(3) + (meshes - 1.0).powi(2) + 2.0 * meshes * (meshes - 1.0)
}

/// Cords between knots, tied to the world all round. The cubes are the last bodies.
pub(super) fn loaded<const REDUCED: bool>(edge: u64) -> Parts<'static> {
    let meshes = meshes(edge as f64) as u64;
    let half_width = MESH * meshes as f64 / 2.0;
    // A level net could carry nothing without stretching, so it starts as a bowl.
    let sag = 0.6 * half_width;
    let knot_at = |[across, along]: [u64; 2]| {
        let [x, z] = [across, along].map(|line| MESH * centred(line, meshes + 1));
        let [u, v] = [x, z].map(|offset| 1.0 - (offset / half_width).powi(2));
        dvec3(x, 2.0 * sag + 1.0 - sag * u * v, z)
    };
    let mut kit = Kit::on(ground(half_width + 20.0));
    let inner = || (1..meshes).flat_map(|along| (1..meshes).map(move |across| [across, along]));
    let knot = |at| Body::dynamic(Shape::sphere(0.04)).at_precise(knot_at(at)).mass(1.0).mask(0);
    let knots: Vec<_> = inner().map(|at| kit.add(knot(at).inertia([0.02; 3]))).collect();
    let holder = |[across, along]: [u64; 2]| {
        let is_inner = [across, along].iter().all(|line| (1..meshes).contains(line));
        is_inner.then(|| knots[((along - 1) * (meshes - 1) + across - 1) as usize])
    };
    for (line, step) in (1..meshes).flat_map(|line| (0..meshes).map(move |step| (line, step))) {
        for ends in [[[step, line], [step + 1, line]], [[line, step], [line, step + 1]]] {
            // Cords meet at every knot, and need not push each other there.
            let cord = rod(knot_at(ends[0]), knot_at(ends[1]), 0.04).mass(1.0).group(1).mask(!1);
            let cord = kit.add(cord);
            for end in ends {
                kit.join(
                    knot_at(end),
                    Joint::ball(holder(end), cord).friction(0.05).reduced(REDUCED),
                );
            }
        }
    }
    for at in 0..edge.pow(3) {
        let [x, z] =
            [at % edge, at / edge % edge].map(|place| (CUBE + 0.05) * centred(place, edge));
        let y = 2.0 * sag + 1.0 + CUBE / 2.0 + (CUBE + 0.05) * (at / (edge * edge)) as f64;
        let half = (CUBE / 2.0) as f32;
        kit.add(Body::dynamic(Shape::cuboid(half, half, half)).at_precise([x, y, z]).mass(5.0));
    }
    kit.finish()
}
