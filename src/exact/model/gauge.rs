//! The coordinates of one frame in another, each as a row. docs/joints.md defines them.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3};

use crate::exact::dual::{Dual, Moving};
use crate::exact::rows::Row;
use crate::exact::state::{Pose, State};

/// How many coordinates a joint has.
pub const COORDINATES: usize = 7;
/// The places of coordinates, which are in the order of [`Axis`](crate::Axis).
pub const TWIST: usize = 3;
pub const SWING_Y: usize = 4;
pub const SWING_Z: usize = 5;
pub const DISTANCE: usize = 6;

/// Two frames at one instant.
pub struct Gauge<'a> {
    states: &'a [State],
    bodies: [usize; 2],
    anchors: [Moving; 2],
    axes: [[Moving; 3]; 2],
    /// The second frame in the first.
    pub turn: DQuat,
}

/// A function of the turn between the frames, and its gradient against their relative spin.
#[derive(Clone, Copy)]
struct Measure {
    value: Dual,
    gradient: Moving,
}

impl<'a> Gauge<'a> {
    /// The frames are given from their bodies' mass centres.
    pub fn new(states: &'a [State], bodies: [usize; 2], frames: &[Pose; 2]) -> Self {
        let carriers = bodies.map(|body| &states[body]);
        let rotations = [0, 1].map(|side| carriers[side].pose.rotation * frames[side].rotation);
        let axes = |side: usize| {
            let spin = carriers[side].velocity.angular;
            DVec3::AXES.map(|axis| Moving::turning(rotations[side] * axis, spin))
        };
        Self {
            states,
            bodies,
            anchors: [0, 1].map(|side| carriers[side].point(frames[side].position)),
            axes: [0, 1].map(axes),
            turn: rotations[0].inverse() * rotations[1],
        }
    }

    /// The gap between the anchors along a direction of the world.
    pub fn apart(&self, way: DVec3) -> Row {
        let row = Row::pushing(self.states, self.bodies, self.anchors, Moving::fixed(way));
        row.valued(way.dot(self.anchors[1].value - self.anchors[0].value))
    }

    /// The relative spin about an axis of the first frame.
    pub fn spin(&self, axis: usize) -> Row {
        Row::turning(self.states, self.bodies, self.axes[0][axis])
    }

    /// A coordinate. An angle is in the whole turn that is nearest to `near`.
    pub fn coordinate(&self, axis: usize, is_cardan: bool, near: f64) -> Row {
        let shift = self.anchors[1] - self.anchors[0];
        if !(TWIST..DISTANCE).contains(&axis) {
            let (points, way) = match axis {
                DISTANCE => (self.anchors, shift.unit()),
                _ => ([self.anchors[1]; 2], self.axes[0][axis]),
            };
            let row = Row::pushing(self.states, self.bodies, points, way);
            return row.valued(way.value.dot(shift.value));
        }
        let unwrapped = |angle: f64| angle + TAU * ((near - angle) / TAU).round();
        let arctangent = |sine: Measure, cosine: Measure| {
            let weight = (sine.value * sine.value + cosine.value * cosine.value).recip();
            let gradient = (sine.gradient * cosine.value - cosine.gradient * sine.value) * weight;
            (unwrapped(sine.value.value.atan2(cosine.value.value)), gradient)
        };
        let (value, gradient) = match (axis, is_cardan) {
            // A cross has its twist locked, so the sine serves for the angle.
            (TWIST, true) => (-self.cosine(1, 2).value.value, -self.cosine(1, 2).gradient),
            (SWING_Y, true) => arctangent(self.cosine(0, 2), self.cosine(2, 2)),
            (_, true) => arctangent(self.cosine(1, 0), self.cosine(1, 1)),
            (TWIST, false) => {
                let [mine, theirs] = self.axes.map(|axes| axes[0]);
                let gradient = (mine + theirs) * (Dual::fixed(1.0) + mine.dot(theirs)).recip();
                (unwrapped(2.0 * self.turn.x.atan2(self.turn.w)), gradient)
            }
            (_, false) => {
                let (sine, sign) = match axis {
                    SWING_Y => (self.cosine(2, 0), -1.0),
                    _ => (self.cosine(1, 0), 1.0),
                };
                let cosine = self.cosine(0, 0);
                let [stretch, slope] = angle_over_sine(cosine.value);
                let gradient = sine.gradient * stretch + cosine.gradient * (sine.value * slope);
                (sign * sine.value.value * stretch.value, gradient * sign)
            }
        };
        Row::turning(self.states, self.bodies, gradient).valued(value)
    }

    /// The angle between the two frames' axes.
    pub fn swing(&self) -> Row {
        let [mine, theirs] = self.axes.map(|axes| axes[0]);
        let across = mine.cross(theirs);
        let angle = across.value.length().atan2(mine.value.dot(theirs.value));
        Row::turning(self.states, self.bodies, across.unit()).valued(angle)
    }

    /// Between an axis of the first frame and one of the second.
    fn cosine(&self, first: usize, second: usize) -> Measure {
        let (mine, theirs) = (self.axes[0][first], self.axes[1][second]);
        Measure { value: mine.dot(theirs), gradient: theirs.cross(mine) }
    }
}

/// θ / sin θ, and its derivative by cos θ.
fn angle_over_sine(cosine: Dual) -> [Dual; 2] {
    const SERIES: [f64; 7] =
        [1.0, 1.0 / 3.0, 2.0 / 15.0, 2.0 / 35.0, 8.0 / 315.0, 8.0 / 693.0, 16.0 / 3003.0];
    let one = Dual::fixed(1.0);
    let fall = one - cosine;
    if fall.value < 0.01 {
        let horner =
            |[sum, slope]: [Dual; 2], &term| [sum * fall + Dual::fixed(term), slope * fall - sum];
        return SERIES.iter().rev().fold([Dual::default(); 2], horner);
    }
    let square = one - cosine * cosine;
    let angle = Dual { value: cosine.value.acos(), rate: -cosine.rate / square.value.sqrt() };
    let ratio = angle * square.sqrt().recip();
    [ratio, (cosine * ratio - one) * square.recip()]
}
