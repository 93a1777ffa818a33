//! Self-assembly, after Schröder (1990): each error of a joint obeys C″ + 2C′/τ + C/τ² = 0.
//!
//! The rows stay rigid, and it is their goals that follow this curve. So parts arrive on time
//! whatever their masses and loads, which a spring could not promise.

use serde::{Deserialize, Serialize};

use super::{Axis, Coordinates, Joint};
use crate::portable::Functions;

/// Snapshots hold it as JSON, so fields may be added but never renamed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Assembly {
    time: f64,
    /// The error that is still allowed, and its rate: for each `Axis`, the thread and the cone. If
    /// x, y and z are all locked, theirs are in world axes, so that a gap is no lever on a body.
    slack: [[f64; 2]; 9],
}

/// In metres or radians: below what single precision resolves of a joint of any usual size.
const DONE: f64 = 1e-7;

impl Assembly {
    pub(super) const THREAD: usize = 7;
    pub(super) const CONE: usize = 8;

    pub(super) fn new(joint: &Joint, now: &Coordinates) -> Option<Box<Self>> {
        let time = f64::from(joint.terms.assembly_time?);
        let mut slack = [[0.0; 2]; 9];
        for axis in Axis::ALL {
            let ([low, high], excess) = (joint.range(axis), now.excess(joint, axis));
            if low == high || excess != 0.0 {
                slack[axis as usize] = [excess, now.speeds[axis as usize]];
            }
        }
        if Self::is_pinned(joint) {
            (0..3).for_each(|axis| slack[axis] = now.apart.map(|vector| vector[axis]));
        }
        slack[Self::THREAD] = [&now.values, &now.speeds].map(|of| Coordinates::slip(of, joint));
        let swing = now.values[Axis::SwingY as usize].libm_hypot(now.values[Axis::SwingZ as usize]);
        slack[Self::CONE][0] =
            joint.terms.cone.map_or(0.0, |cone| (swing - f64::from(cone)).max(0.0));
        Some(Box::new(Self { time, slack })).filter(|assembly| !assembly.is_done())
    }

    pub(super) fn is_pinned(joint: &Joint) -> bool {
        joint.locks() & 0b111 == 0b111
    }

    fn later(&self, [error, rate]: [f64; 2], seconds: f64) -> [f64; 2] {
        let (growth, decay) = (rate + error / self.time, (-seconds / self.time).libm_exp());
        [(error + growth * seconds) * decay, (rate - growth * seconds / self.time) * decay]
    }

    /// The error that is allowed now, and the steady speed that takes it through the coming step.
    pub(super) fn goal(&self, index: usize, dt: f64) -> (f32, f32) {
        let now = self.slack[index];
        (now[0] as f32, ((self.later(now, dt)[0] - now[0]) / dt) as f32)
    }

    pub(super) fn advance(&mut self, dt: f64) {
        self.slack = self.slack.map(|now| self.later(now, dt));
    }

    pub(super) fn is_done(&self) -> bool {
        self.slack.iter().all(|[error, rate]| error.abs() + (rate * self.time).abs() < DONE)
    }

    /// Whether a snapshot's numbers could have come from a run.
    pub fn is_sound(&self) -> bool {
        (1e-7..=1e7).contains(&self.time)
            && self.slack.as_flattened().iter().all(|it| it.abs() < 1e24)
    }
}
