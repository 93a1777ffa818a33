//! The tensegrity of Schröder's Virtual Erector Set (1990), with y up.

use std::f64::consts::FRAC_PI_2;

use glam::{DQuat, DVec3, dvec3};

use super::kit::{Kit, placed};
use super::place::{grid_place, ground_under};
use crate::description::format::Parts;
use crate::portable::Turns;
use crate::{Force, Shape};

/// The x and z of the sticks, which start upright.
const STICKS: [[f64; 2]; 5] = [[6.0, -1.0], [0.0, -4.0], [-1.0, 1.0], [0.0, 2.0], [4.0, 2.0]];
/// The strings from each stick: how many sticks on they lead, and their ends on the two.
const STRINGS: [(usize, [[f64; 2]; 2]); 3] = [
    (1, [[-4.0, -0.5], [-4.0, -0.5]]),
    (4, [[-4.0, 0.5], [4.0, -0.5]]),
    (1, [[4.0, 0.5], [4.0, 0.5]]),
];

pub(super) fn tensegrities(count: u64) -> Parts<'static> {
    const PITCH: f64 = 20.0;
    let upright = DQuat::about_x(-FRAC_PI_2) * DQuat::about_y(FRAC_PI_2);
    let mut kit = Kit::on(ground_under(count, PITCH, 20.0));
    for number in 0..count {
        let [left, back] = grid_place(number, count, PITCH);
        let places = STICKS.map(|[x, z]| dvec3(left + x, 10.0, back + z));
        // The sticks pass through each other on their way, as his did.
        let stick = |place| placed(Shape::cuboid(5.0, 0.5, 0.25), place, upright).mass(1.0).mask(0);
        let sticks = places.map(|at| kit.add(stick(at).linear_damping(2.0).angular_damping(2.0)));
        for (from, (ahead, ends)) in (0..5).flat_map(|from| STRINGS.map(|string| (from, string))) {
            let pair = [from, (from + ahead) % 5];
            let end =
                |side: usize| places[pair[side]] + upright * DVec3::from((ends[side].into(), 0.0));
            let string = Force::spring(sticks[pair[0]], sticks[pair[1]], 20.0);
            kit.attach([end(0), end(1)], string.rest_length(4.0).tension_only(true));
        }
    }
    kit.finish()
}
