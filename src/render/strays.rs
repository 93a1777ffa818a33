//! The place and the range of values of a crowd of bodies, without the few that stray from it.

use glam::DVec3;

/// One body in this many may be a stray, at each side of a crowd.
const ONE_IN: usize = 20;
/// A body belongs to the crowd within this share of the crowd's span, plus some of its own spans.
const CROWD_SPANS: f64 = 0.2;
const OWN_SPANS: f64 = 2.0;
/// The share of a crowd, at each side, that may leave the picture even so.
const FRINGE: f64 = 0.002;
/// A range of values ends at no more than this multiple of what all but the strays stay below.
const HEADROOM: f32 = 1.5;

/// A box along the world's axes.
#[derive(Clone, Copy)]
pub struct Frame {
    pub low: DVec3,
    pub high: DVec3,
}

impl Frame {
    pub fn around(middle: DVec3, reach: DVec3) -> Self {
        Self { low: middle - reach, high: middle + reach }
    }

    pub fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn lerp(self, goal: Self, share: f64) -> Self {
        Self { low: self.low.lerp(goal.low, share), high: self.high.lerp(goal.high, share) }
    }

    pub fn middle(self) -> DVec3 {
        self.low.midpoint(self.high)
    }

    pub fn span(self) -> f64 {
        self.low.distance(self.high)
    }

    pub fn corners(self) -> impl Iterator<Item = DVec3> {
        (0..8).map(move |bits: usize| {
            let side = |axis: usize| [self.low, self.high][bits >> axis & 1][axis];
            DVec3::from([0, 1, 2].map(side))
        })
    }

    fn gap_to(self, other: Self) -> f64 {
        (self.low - other.high).max(other.low - self.high).max(DVec3::ZERO).length()
    }
}

/// A box around some bodies' boxes, which it overwrites.
pub fn frame_of_crowd(frames: &mut [Frame]) -> Frame {
    let core = all_but(frames.len() / ONE_IN, frames);
    let home = Frame::around(core.middle(), DVec3::ZERO);
    for frame in frames.iter_mut() {
        // A body loses its pull gradually as it leaves, so that the camera does not jump.
        let fence = CROWD_SPANS * core.span() + OWN_SPANS * frame.span();
        let pull = (2.0 - core.gap_to(*frame) / fence).clamp(0.0, 1.0);
        *frame = if pull == 0.0 { home } else { core.lerp(core.join(*frame), pull) };
    }
    all_but((FRINGE * frames.len() as f64) as usize, frames).join(core)
}

/// The box that leaves out `count` of the frames at each side.
fn all_but(count: usize, frames: &mut [Frame]) -> Frame {
    let mut least = |key: &dyn Fn(&Frame) -> f64| {
        key(frames.select_nth_unstable_by(count, |a, b| key(a).total_cmp(&key(b))).1)
    };
    Frame {
        low: [0, 1, 2].map(|axis| least(&|frame| frame.low[axis])).into(),
        high: [0, 1, 2].map(|axis| -least(&|frame| -frame.high[axis])).into(),
    }
}

/// Where a scale of these values should end.
pub fn top_of_crowd(mut values: Vec<f32>) -> f32 {
    let Some(highest) = values.iter().copied().reduce(f32::max) else { return 0.0 };
    let strays = values.len() / ONE_IN;
    highest.min(HEADROOM * *values.select_nth_unstable_by(strays, |a, b| b.total_cmp(a)).1)
}
