//! Loose bodies, dropped or sprayed.

use std::iter::once;

use glam::DVec4;

use super::place::{centred, ground, root_above, rounded, slab};
use crate::scene::Parts;
use crate::scene::body::BodySpec;
use crate::scene::emitter::Emitter;
use crate::scene::random::Twister;
use crate::scene::shape::{Capsule, ShapeSpec};

/// Two seconds at the default `dt`.
pub(super) const FOUNTAIN_STEPS: f64 = 120.0;

pub(super) fn pile(count: u64) -> Parts<'static> {
    bin(count, 1.6, tumbled)
}

pub(super) fn balls(count: u64) -> Parts<'static> {
    bin(count, 1.2, |_, at| BodySpec::new(ShapeSpec::Sphere(0.5), at))
}

/// Four walls around a lattice of `count` bodies, which is shaken sideways so that it collapses.
fn bin(
    count: u64,
    pitch: f64,
    body_at: impl Fn(&mut Twister, [f64; 3]) -> BodySpec + 'static,
) -> Parts<'static> {
    let side = root_above(2 * count, 3);
    let inside = side as f64 * pitch / 2.0 + 0.25;
    let half_height = (count.div_ceil(side * side) as f64 * pitch + 6.0) / 2.0;
    let walls = [-(inside + 1.0), inside + 1.0].into_iter().flat_map(move |offset| {
        [
            slab([1.0, half_height, inside + 2.0], [offset, half_height, 0.0]),
            slab([inside, half_height, 1.0], [0.0, half_height, offset]),
        ]
    });
    let mut random = Twister::new(1);
    let contents = (0..count).map(move |at| {
        let [x, z] = [at % side, at / side % side]
            .map(|place| centred(place, side) * pitch + random.between(-0.09, 0.09));
        let y = 1.0 + (at / (side * side)) as f64 * pitch;
        body_at(&mut random, [x, y, z].map(|component| rounded(component, 4)))
    });
    Parts::of_bodies(once(ground(inside + 20.0)).chain(walls).chain(contents))
}

fn tumbled(random: &mut Twister, position: [f64; 3]) -> BodySpec {
    let shape = match random.below(3) {
        0 => ShapeSpec::Box([0.4; 3]),
        1 => ShapeSpec::Sphere(0.5),
        _ => ShapeSpec::Capsule(Capsule { radius: 0.3, half_height: 0.35 }),
    };
    let ([x, y], [z, w]) = (random.normal_pair(), random.normal_pair());
    let length = DVec4::new(x, y, z, w).length();
    let mut body = BodySpec::new(shape, position);
    body.rotation = Some([x, y, z, w].map(|component| rounded(component / length, 7)));
    body
}

pub(super) fn fountain(per_step: u64) -> Parts<'static> {
    let mut ball = BodySpec::new(ShapeSpec::Sphere(0.05), [0.0, 0.5, 0.0]);
    ball.velocity = Some([0.0, 7.0, 0.0]);
    ball.lifetime = Some(FOUNTAIN_STEPS / 60.0);
    // The mouth grows so that the spray is always as dense.
    let mouth = rounded(0.25 * (per_step as f64).sqrt(), 2);
    let emitters = vec![Emitter::steady(ball, per_step, [mouth, 0.0, mouth], [1.5, 1.0, 1.5])];
    Parts { emitters, ..Parts::of_bodies(once(ground(mouth + 20.0))) }
}
