//! Two convex pieces as they move through a step, and the time at which they touch.
//!
//! That time is found by conservative advancement (Mirtich 1996, as Drumwright 2016 states it): the
//! gap along a normal cannot close faster than the approach along it plus what turning adds.

use glam::{Mat3A, Vec3A};

use super::convex::{Duo, Gap, Solid};
use super::pieces::Piece;
use super::{Shape, ShapeKind};
use crate::portable::{Directions, Quat};

/// If the pieces have not touched by then, the time reached stands for the time of impact.
pub(super) const MOST_ADVANCES: u32 = 48;

/// What two bodies do in a step if nothing stops them, in world axes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Motion {
    /// Of the mass centres.
    pub travels: [Vec3A; 2],
    /// The turns about those, each an axis times an angle.
    pub turns: [Vec3A; 2],
}

impl Motion {
    /// B's travel as A sees it.
    #[inline]
    pub fn travel(&self) -> Vec3A {
        self.travels[1] - self.travels[0]
    }

    /// How far the pair may close along `normal`, turning aside. It counts each body's own
    /// approach, since the other may be stopped dead. A zero `normal` stands for any direction.
    #[inline]
    pub fn approach(&self, normal: Vec3A) -> f32 {
        let [a, b] = self.travels;
        if normal == Vec3A::ZERO {
            return a.length() + b.length();
        }
        a.dot(normal).max(0.0) + (-b.dot(normal)).max(0.0)
    }
}

#[derive(Clone, Copy)]
pub(super) struct PieceSweep<'a> {
    pub a: Piece<'a>,
    /// Convex, and not a plane.
    pub b: &'a Shape,
    pub rotations: [Quat; 2],
    /// From each body's mass centre to its piece's origin.
    pub arms: [Vec3A; 2],
    /// From A's origin to B's.
    pub offset: Vec3A,
}

/// How one piece turns in a step.
#[derive(Default)]
struct Spin {
    turn: Vec3A,
    /// From its body's mass centre to its middle.
    lever: f32,
    /// The most that its surface advances per radian of turn about that middle.
    reach: f32,
    /// No more of the turn than this moves its surface.
    tilt: f32,
}

pub(super) struct Swing([Spin; 2]);

impl Swing {
    /// The most that turning closes the gap along `normal`. Zero stands for any direction.
    #[inline]
    pub fn along(&self, normal: Vec3A) -> f32 {
        let of_side = |&Spin { turn, lever, reach, tilt }: &Spin| {
            let rate = if normal == Vec3A::ZERO { turn } else { turn.crossed(normal) }.length();
            rate * lever + rate.min(tilt) * reach
        };
        of_side(&self.0[0]) + of_side(&self.0[1])
    }
}

/// When two pieces touch, and their gap then, in world axes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Touch {
    /// As a share of the step.
    pub time: f32,
    pub gap: Gap,
}

impl<'a> PieceSweep<'a> {
    #[inline]
    pub fn duo(&self) -> Duo<'a> {
        let back = self.rotations[0].conjugate();
        Duo::new(self.a.solid(), Solid::of(self.b), back * self.offset, back * self.rotations[1])
    }

    pub fn axes_a(&self) -> Mat3A {
        Mat3A::from_quat(*self.rotations[0])
    }

    /// As [`Duo::gap`], in world axes.
    pub fn gap(&self, margin: f32, guess: Vec3A) -> Gap {
        let axes = self.axes_a();
        let gap = self.duo().gap(margin, axes.transpose() * guess, Vec3A::Y);
        Gap { normal: axes * gap.normal, on_b: axes * gap.on_b, ..gap }
    }

    /// The pieces after this share of the step.
    pub fn at(&self, time: f32, motion: &Motion) -> Self {
        let mut later = Self { offset: self.offset + motion.travel() * time, ..*self };
        for (side, sign) in [(0, -1.0), (1, 1.0)] {
            if time != 0.0 && motion.turns[side] != Vec3A::ZERO {
                let turn = Quat::from_scaled_axis((motion.turns[side] * time).into());
                later.rotations[side] = turn * self.rotations[side];
                later.arms[side] = turn * self.arms[side];
                later.offset += (later.arms[side] - self.arms[side]) * sign;
            }
        }
        later
    }

    /// What turning does to the two pieces in a step.
    pub fn swing(&self, motion: &Motion) -> Swing {
        let of_shape = |side: usize, shape: &Shape| Spin {
            turn: motion.turns[side],
            lever: (self.arms[side] + self.rotations[side] * shape.middle()).length(),
            reach: shape.reach(),
            tilt: match shape.kind() {
                // A turn about its own axis moves no part of a round shape's surface.
                ShapeKind::Capsule { .. } | ShapeKind::Cylinder { .. } | ShapeKind::Cone { .. } => {
                    motion.turns[side].crossed(self.rotations[side] * Vec3A::Y).length()
                }
                _ => f32::MAX,
            },
        };
        let of_a = match self.a {
            _ if motion.turns[0] == Vec3A::ZERO => Spin::default(),
            Piece::Convex(shape) if !matches!(shape.kind(), ShapeKind::Plane { .. }) => {
                of_shape(0, shape)
            }
            // Of a wide surface, only what can reach B counts.
            _ => {
                let size = self.arms[1].length() + self.b.radius_about(Vec3A::ZERO);
                let apart = (self.arms[0] + self.offset - self.arms[1]).length();
                let lever = apart + size + motion.travel().length();
                Spin { turn: motion.turns[0], lever, ..Spin::default() }
            }
        };
        Swing([of_a, of_shape(1, self.b)])
    }

    /// Advances from `start`, a gap at time 0, until the pieces are within `tolerance`. It never
    /// passes the time at which they touch. `None` if they stay apart up to `limit`.
    pub fn advance(
        &self,
        motion: &Motion,
        start: Gap,
        tolerance: f32,
        limit: f32,
    ) -> Option<Touch> {
        let (travel, mut touch) = (motion.travel(), Touch { time: 0.0, gap: start });
        let swing = self.swing(motion);
        let fastest = travel.length() + swing.along(Vec3A::ZERO);
        for _ in 0..MOST_ADVANCES {
            let Gap { normal, separation, .. } = touch.gap;
            if separation <= tolerance {
                break;
            }
            let closing = swing.along(normal) - travel.dot(normal);
            let room = separation - 0.5 * tolerance;
            if closing * (limit - touch.time) < room {
                return None;
            }
            touch.time += room / closing;
            let margin = fastest * (limit - touch.time) + tolerance;
            touch.gap = self.at(touch.time, motion).gap(margin, normal);
        }
        Some(touch)
    }
}
