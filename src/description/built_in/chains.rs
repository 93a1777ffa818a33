//! Stępień's (2013) timing scene: chains of five capsules, with some of their four hinges reduced.

use glam::{DQuat, DVec3, dvec3};

use super::kit::{Kit, rod};
use super::place::{grid_place, ground_under};
use crate::Joint;
use crate::description::format::Parts;
use crate::portable::Turns;

pub(super) const LINKS: u64 = 5;
/// The chains that fall on one spot, each across the one below.
const STACK: u64 = 4;

/// Each chain has one more reduced hinge than the last, from none to all.
pub(super) fn mixed(chains: u64) -> Parts<'static> {
    dropped(chains, |number| number % LINKS)
}

/// Each chain has `HINGES` reduced hinges.
pub(super) fn alike<const HINGES: u64>(chains: u64) -> Parts<'static> {
    dropped(chains, |_| HINGES)
}

/// He gives only the lowest chain's height, so the sizes and the layout are ours.
fn dropped(chains: u64, reduced: impl Fn(u64) -> u64) -> Parts<'static> {
    const PITCH: f64 = 4.0;
    let stacks = chains.div_ceil(STACK);
    let mut kit = Kit::on(ground_under(stacks, PITCH, 20.0));
    for number in 0..chains {
        let ([x, z], level) = (grid_place(number / STACK, stacks, PITCH), (number % STACK) as f64);
        let heading = DQuat::about_y(0.8 * level);
        let pin = |at: u64| {
            let zigzag = dvec3(0.5 * at as f64 - 1.25, 0.1 * (at % 2) as f64, 0.15 * level);
            dvec3(x, 2.0 + 0.5 * level, z) + heading * zigzag
        };
        let links: Vec<_> = (0..LINKS)
            .map(|at| kit.add(rod(pin(at), pin(at + 1), 0.08).rolling_resistance(0.01)))
            .collect();
        for (at, pair) in (1..).zip(links.windows(2)) {
            let hinge = Joint::hinge(pair[0], pair[1]).axis((heading * DVec3::Z).as_vec3());
            kit.join(pin(at), hinge.reduced(at <= reduced(number)));
        }
    }
    kit.finish()
}
