//! The stress in each bond under loads that balance.
//!
//! The pieces are rigid, and each bond is a bed of springs over its area: a rigid-body-spring network
//! (Kawai 1978). The springs are as stiff in shear as in tension, which on Voronoi cells gives an
//! even load an even stress (Bolander and Saito 1998). Stresses do not depend on how stiff that is.

use glam::{DMat3, DVec3};

use super::pieces::{Bond, Pieces};
use super::rigid::{Spatial, lever, trace};
use crate::tuning::{CRUSHING_STRENGTH, GLUE_FRICTION, SHEAR_STRENGTH};

/// Conjugate gradients stop once the residual is this share of the loads.
const RESIDUAL: f64 = 1e-3;
const MOST_ITERATIONS: usize = 2000;

struct Spring {
    ends: [usize; 2],
    /// From each piece's centre to the bond's.
    arms: [DVec3; 2],
    stretching: f64,
    turning: DMat3,
}

impl Spring {
    fn new(bond: &Bond, pieces: &Pieces) -> Self {
        Self {
            ends: bond.ends,
            arms: bond.ends.map(|end| bond.centre - pieces.list[end].rigid.centre),
            stretching: bond.area / bond.length,
            turning: (DMat3::IDENTITY * trace(bond.moments) - bond.moments) / bond.length,
        }
    }

    /// How the second piece has shifted and turned against the first, at the bond.
    #[inline]
    fn strain(&self, shifts: &[Spatial]) -> Spatial {
        let (a, b) = (shifts[self.ends[0]], shifts[self.ends[1]]);
        [b[0] + b[1].cross(self.arms[1]) - a[0] - a[1].cross(self.arms[0]), b[1] - a[1]]
    }
}

/// The tension that would be as near to breaking glue as these stresses are. `pull` is negative under
/// pressure, and `bending` adds to it at one edge and takes from it at the other.
pub(super) fn equivalent_tension(pull: f64, bending: f64, shear: f64) -> f64 {
    let sliding = (shear + GLUE_FRICTION * pull.min(0.0)) / SHEAR_STRENGTH;
    (pull + bending).max((bending - pull) / CRUSHING_STRENGTH).max(sliding)
}

/// The equivalent tension in each of the `bonds`, under `loads` that balance on every set of pieces
/// which those join. `shifts` has a guess at how the pieces give, and gets the answer.
pub(super) fn stresses(
    pieces: &Pieces,
    bonds: &[Bond],
    loads: &[Spatial],
    shifts: &mut [Spatial],
) -> Vec<f64> {
    let springs: Vec<_> = bonds.iter().map(|bond| Spring::new(bond, pieces)).collect();
    settle(&springs, loads, shifts);
    let stress = |(bond, spring): (&Bond, &Spring)| {
        let [shift, turn] = spring.strain(shifts).map(|it| it / bond.length);
        let (pull, slope) = (shift.dot(bond.normal), bond.normal.cross(turn));
        // At the edge of a rectangle that has the same moments.
        let bending = (3.0 * slope.dot(bond.moments * slope).max(0.0) / bond.area).sqrt();
        let twist = turn.dot(bond.normal).abs() * (trace(bond.moments).max(0.0) / bond.area).sqrt();
        equivalent_tension(pull, bending, (shift - bond.normal * pull).length() + twist)
    };
    bonds.iter().zip(&springs).map(stress).collect()
}

/// The loads that hold the pieces at these shifts.
fn resist(springs: &[Spring], shifts: &[Spatial], loads: &mut [Spatial]) {
    loads.fill([DVec3::ZERO; 2]);
    for spring in springs {
        let [shift, turn] = spring.strain(shifts);
        let (force, torque) = (shift * spring.stretching, spring.turning * turn);
        let [a, b] = spring.ends;
        loads[a][0] -= force;
        loads[a][1] -= torque + spring.arms[0].cross(force);
        loads[b][0] += force;
        loads[b][1] += torque + spring.arms[1].cross(force);
    }
}

fn dot(a: &[Spatial], b: &[Spatial]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a[0].dot(b[0]) + a[1].dot(b[1])).sum()
}

fn add_scaled(sums: &mut [Spatial], more: &[Spatial], factor: f64) {
    for (sum, more) in sums.iter_mut().zip(more) {
        *sum = [sum[0] + more[0] * factor, sum[1] + more[1] * factor];
    }
}

/// Conjugate gradients, preconditioned by how each piece would give if its neighbours were fixed.
fn settle(springs: &[Spring], loads: &[Spatial], shifts: &mut [Spatial]) {
    let mut gives = vec![(0.0, DMat3::ZERO); loads.len()];
    for spring in springs {
        for (end, arm) in spring.ends.into_iter().zip(spring.arms) {
            gives[end].0 += spring.stretching;
            gives[end].1 += spring.turning + lever(arm) * spring.stretching;
        }
    }
    for give in gives.iter_mut().filter(|give| give.0 > 0.0) {
        *give = (give.0.recip(), give.1.inverse());
    }
    let guess = |loads: &[Spatial], shifts: &mut [Spatial]| {
        for ((shift, load), give) in shifts.iter_mut().zip(loads).zip(&gives) {
            *shift = [load[0] * give.0, give.1 * load[1]];
        }
        dot(loads, shifts)
    };
    let [mut residual, mut answer, mut step] = [(); 3].map(|()| loads.to_vec());
    let enough = RESIDUAL * RESIDUAL * guess(loads, &mut step);
    resist(springs, shifts, &mut answer);
    add_scaled(&mut residual, &answer, -1.0);
    let mut error = guess(&residual, &mut step);
    for _ in 0..MOST_ITERATIONS.min(12 * loads.len()) {
        resist(springs, &step, &mut answer);
        let stiffness = dot(&step, &answer);
        if error <= enough || stiffness <= 0.0 {
            break;
        }
        add_scaled(shifts, &step, error / stiffness);
        add_scaled(&mut residual, &answer, -error / stiffness);
        let before = std::mem::replace(&mut error, guess(&residual, &mut answer));
        add_scaled(&mut answer, &step, error / before);
        std::mem::swap(&mut step, &mut answer);
    }
}
