//! The contacts of two bodies of any shapes and speeds, over one step.
//!
//! A contact is speculative: a plane that the solver lets the bodies close up to. For slow bodies
//! the plane of the nearest points will do. Fast ones would strike it where there is nothing, so
//! they get the plane at their time of impact, or none if they miss.

use glam::Vec3A;

use super::convex::Gap;
use super::patches::{Patch, Patches};
use super::piece_sweep::{Motion, PieceSweep};
use super::pieces::{Piece, Pose, Zone};
use super::seams::{Probe, Surroundings, is_at_rim};
use super::sides::Earlier;
use super::tolerance::{ASKEW, CORE, FACING_COSINE, HORIZON, LOOK_AHEAD, PIERCING, SNAP_COSINE};
use super::tolerance::{Tolerance, WIDEST_DEFLECTION};
use super::{ContactPoint, Manifold, Pairing, Proximity, Rounding, Shape, ShapeKind, collide};
use crate::portable::{Directions, Quat};

/// A body's shape where it stands.
#[derive(Clone, Copy)]
pub(crate) struct PosedBody<'a> {
    pub shape: &'a Shape,
    pub rotation: Quat,
    /// From its origin to its mass centre, in world axes.
    pub centre: Vec3A,
    /// Whether a mesh stands for its decomposition, and not for its triangles.
    pub is_solid: bool,
}

pub(crate) struct SweptPair<'a> {
    /// A and B. B is solid, and is neither a plane nor a height field.
    pub posed_bodies: [PosedBody<'a>; 2],
    /// From A's origin to B's.
    pub offset: Vec3A,
    pub motion: Motion,
    /// What is within this gets a contact even if nothing moves.
    pub skin: f32,
    /// What is within this touches already, and is not swept.
    pub touch: f32,
    /// The most that turning advances the two surfaces.
    pub swing: f32,
    /// The narrower body's width.
    pub width: f32,
    /// The travel and swing above which the pair is swept.
    pub fast: f32,
    /// The normal of the last step, or zero.
    pub guess: Vec3A,
    /// The contact of two convex shapes as they stand, if that has been found already.
    pub known: Option<&'a Manifold>,
    /// A unit vector that decides the normal where the geometry does not.
    pub fallback_normal: Vec3A,
    /// The time at which something throws one of the bodies off its course, if it is known to.
    pub deflection: Option<f32>,
    /// If nothing moves A: whether a body like that answers a probe, which is from A's origin.
    pub is_covered: Option<&'a dyn Fn(&Probe) -> bool>,
    /// Present if B may have been pressed through a triangle of A.
    pub earlier: Option<Earlier>,
}

impl<'a> SweptPair<'a> {
    /// Two shapes that stand still, and get contacts only where they overlap.
    pub fn still(posed_bodies: [PosedBody<'a>; 2], offset: Vec3A) -> Self {
        Self {
            posed_bodies,
            offset,
            motion: Motion::default(),
            skin: 0.0,
            touch: 0.0,
            swing: 0.0,
            width: posed_bodies[0].shape.width().min(posed_bodies[1].shape.width()),
            fast: 0.0,
            guess: Vec3A::ZERO,
            known: None,
            fallback_normal: Vec3A::Y,
            deflection: None,
            is_covered: None,
            earlier: None,
        }
    }

    /// Fills `found` with the contacts for the step.
    pub fn find(&self, found: &mut Patches) {
        let travel = self.motion.travel().length();
        let stopped = self.motion.approach(Vec3A::ZERO) - travel;
        let deflected = self.deflection.map_or(0.0, |time| (1.0 - time) * travel);
        let around = self.skin
            + self.swing
            + LOOK_AHEAD * self.width
            + (stopped + deflected).min(WIDEST_DEFLECTION * self.width)
            + self.earlier.map_or(0.0, |earlier| (earlier.sink - self.width).max(0.0));
        found.start(if self.is_convex() { f32::MAX } else { around });
        self.each_piece_sweep(around, &mut |piece_sweep| {
            let mut piece_sweep = *piece_sweep;
            if let (Some(earlier), Piece::Triangle(mut triangle)) = (&self.earlier, piece_sweep.a) {
                triangle.held = earlier.held(&triangle, &piece_sweep);
                piece_sweep.a = Piece::Triangle(triangle);
            }
            self.meet(&piece_sweep, found);
            1.0
        });
        found.is_doubtful |= travel > PIERCING * self.width;
        found.merge(self.skin, Tolerance::of(self.width));
    }

    fn is_convex(&self) -> bool {
        self.posed_bodies.iter().all(|posed_body| posed_body.shape.is_convex())
    }

    /// Visits the pairs of pieces that come within `around`. `visit` answers as a [`Zone`] asks.
    pub(super) fn each_piece_sweep(&self, around: f32, visit: &mut dyn FnMut(&PieceSweep) -> f32) {
        let ([a, b], travel) = (self.posed_bodies, self.motion.travel());
        let pose = Pose { position: -self.offset, rotation: a.rotation };
        let near_a = Zone { shape: a.shape, pose, travel: -travel, around };
        near_a.pieces(b.shape, true, Pose::turned(b.rotation), &mut |piece, of_b| {
            let Piece::Convex(shape) = piece else { return 1.0 };
            let pose = Pose { position: self.offset + of_b.position, ..of_b };
            let near_b = Zone { shape, pose, travel, around };
            near_b.pieces(a.shape, a.is_solid, Pose::turned(a.rotation), &mut |piece, of_a| {
                visit(&PieceSweep {
                    a: piece,
                    b: shape,
                    rotations: [of_a.rotation, of_b.rotation],
                    arms: [of_a.position - a.centre, of_b.position - b.centre],
                    offset: pose.position - of_a.position,
                })
            })
        });
    }

    fn meet(&self, piece_sweep: &PieceSweep, found: &mut Patches) {
        let (motion, travel) = (&self.motion, self.motion.travel());
        let around = self.skin + self.swing;
        let is_deflected = self.deflection.is_some();
        let reach =
            |normal| around + motion.approach(if is_deflected { Vec3A::ZERO } else { normal });
        let guess = if self.is_convex() { self.guess } else { Vec3A::ZERO };
        let (gap, now) = self.contact(piece_sweep, reach(Vec3A::ZERO), (guess, self.known), &reach);
        found.clearance = found.clearance.min(gap.separation);
        if gap.separation > reach(gap.normal) {
            return;
        }
        let tolerance = Tolerance::of(self.width.min(piece_sweep.b.width())).touch();
        let approach = -travel.dot(gap.normal);
        let slide = (travel + gap.normal * approach).length();
        let is_oblique = || {
            travel.length() + self.swing > self.fast
                && slide + piece_sweep.swing(motion).along(gap.normal) > ASKEW * self.width
        };
        let now = now.map(|manifold| self.patch(piece_sweep, manifold, 0.0));
        if gap.separation <= tolerance.max(self.touch) || !is_oblique() {
            self.guard(piece_sweep, gap.separation / approach.max(f32::MIN_POSITIVE), found);
            let may_fit = !(self.is_convex() && self.posed_bodies[0].is_solid);
            let now = match now {
                Some(now)
                    if may_fit
                        && now.strike <= HORIZON
                        && gap.separation.min(slide * now.strike) > tolerance =>
                {
                    self.past_edge(piece_sweep, now, tolerance)
                }
                _ => now,
            };
            return found.extend(now, self.width);
        }

        let limit = self.deflection.unwrap_or(1.0);
        if let Some(touch) = piece_sweep.advance(motion, gap, tolerance, limit) {
            found.extend(self.patch_at(piece_sweep, touch.time, touch.gap.normal), self.width);
            self.guard(piece_sweep, touch.time, found);
        } else if let Some(time) = self.deflection {
            // The rest of the way is unknown, so all that is in reach from there is guarded.
            found.extend(self.patch_at(piece_sweep, time, gap.normal), self.width);
            self.guard(piece_sweep, time, found);
        } else if now.is_some_and(|patch| patch.strike > HORIZON) {
            found.extend(now, self.width);
        } else {
            found.is_doubtful |= now.is_some();
        }
    }

    /// The plane between two edges lies across the way of a body that will just miss, as a peg does
    /// the rim of its hole. If the pieces are still apart when that plane would stop them, and face
    /// each other in another way, they get the contact of that time.
    fn past_edge(&self, piece_sweep: &PieceSweep, now: Patch, tolerance: f32) -> Option<Patch> {
        let (later, normal) = (piece_sweep.at(now.strike, &self.motion), now.manifold.normal);
        let margin = (1.0 + HORIZON) * (self.skin + self.swing + self.motion.approach(Vec3A::ZERO));
        let (gap, manifold) = self.contact(&later, margin, (normal, None), &|_| margin);
        let cosine = gap.normal.dot(normal);
        match manifold {
            _ if gap.separation <= tolerance || cosine > SNAP_COSINE => Some(now),
            Some(manifold) => Some(self.patch(&later, manifold, now.strike)),
            None => (cosine > FACING_COSINE).then_some(now),
        }
    }

    /// The gap, in world axes, and if that is in `reach`, the contact unless a neighbour covers it.
    fn contact(
        &self,
        piece_sweep: &PieceSweep,
        margin: f32,
        (guess, known): (Vec3A, Option<&Manifold>),
        reach: &dyn Fn(Vec3A) -> f32,
    ) -> (Gap, Option<Manifold>) {
        let (axes, origin) =
            (piece_sweep.axes_a(), piece_sweep.arms[0] + self.posed_bodies[0].centre);
        let around = Surroundings {
            axes,
            origin,
            travel: self.motion.travel(),
            is_covered: self.is_covered,
        };
        let a = match piece_sweep.a {
            Piece::Convex(shape) => shape,
            Piece::Triangle(triangle) => {
                let duo = piece_sweep.duo();
                let local = triangle.gap(&duo, margin);
                let gap = Gap { normal: axes * local.normal, ..local };
                let is_near = gap.separation <= margin.min(reach(gap.normal));
                let manifold = is_near.then(|| triangle.manifold(&duo, &local, &around)).flatten();
                return (gap, manifold.map(|manifold| manifold.turned(&axes)));
            }
        };
        let gap = |normal, separation| Gap { normal, separation, on_b: Vec3A::ZERO };
        let pairing = Pairing {
            a,
            b: piece_sweep.b,
            rotation_a: piece_sweep.rotations[0],
            rotation_b: piece_sweep.rotations[1],
            offset: piece_sweep.offset,
            margin,
            guess,
            fallback_normal: self.fallback_normal,
        };
        let manifold = match known.map_or_else(|| collide(&pairing), |&it| Proximity::Near(it)) {
            Proximity::Apart { clearance, .. } => return (gap(Vec3A::ZERO, clearance), None),
            Proximity::Near(manifold) => manifold,
        };
        let gap = gap(manifold.normal, manifold.least_separation());
        let is_near = gap.separation <= reach(gap.normal);
        if !is_near || self.is_covered.is_none() {
            return (gap, is_near.then_some(manifold));
        }
        let (duo, local) = (piece_sweep.duo(), manifold.turned(&axes.transpose()));
        let is_at_rim = is_at_rim(a, duo.middle_of_b() + duo.offset, local.normal);
        let kept = if is_at_rim { around.on_solid(&duo, local) } else { Some(local) };
        (gap, kept.map(|kept| if kept == local { manifold } else { kept.turned(&axes) }))
    }

    fn patch_at(&self, piece_sweep: &PieceSweep, time: f32, guess: Vec3A) -> Option<Patch> {
        let later = piece_sweep.at(time, &self.motion);
        let margin = self.skin + self.swing + (1.0 - time) * self.motion.approach(Vec3A::ZERO);
        let margin = margin + Tolerance::of(self.width).deep();
        let (_, manifold) = self.contact(&later, margin, (guess, None), &|_| margin);
        Some(self.patch(&later, manifold?, time))
    }

    /// Takes a manifold from `time` back to the step's start, along the straight lines on which
    /// the solver will bring its points together again.
    fn patch(&self, piece_sweep: &PieceSweep, mut manifold: Manifold, time: f32) -> Patch {
        let (travel, [turn_a, turn_b]) = (self.motion.travel(), self.motion.turns);
        let offset =
            self.offset + self.posed_bodies[1].centre - self.posed_bodies[0].centre + travel * time;
        let (mut strike, mut blow) = (f32::MAX, 0.0);
        for point in &mut manifold.points[..manifold.count] {
            let arm = point.position() + piece_sweep.arms[1];
            let speed = travel + turn_b.crossed(arm) - turn_a.crossed(arm + offset);
            let closing = -speed.dot(manifold.normal);
            let before = point.separation() + closing * time;
            *point = ContactPoint::new(arm, before.max(point.separation().min(0.0)));
            if closing > 0.0 {
                strike = strike.min(point.separation().max(0.0) / closing);
                blow = closing.max(blow);
            }
        }
        let a = if let Piece::Convex(shape) = piece_sweep.a { Some(shape) } else { None };
        let rounding = Rounding::between(a, piece_sweep.b, piece_sweep.rotations, manifold.normal);
        Patch { manifold, offset, time, strike, blow, rounding }
    }

    /// The solver follows points along straight lines, so a body that is struck off centre could
    /// spin on through a wall without any of them closing. This stops a ball at its heart too.
    fn guard(&self, piece_sweep: &PieceSweep, time: f32, found: &mut Patches) {
        let (width, travel) = (piece_sweep.b.width(), self.motion.travel());
        let is_ball = matches!(piece_sweep.b.kind(), ShapeKind::Sphere { .. });
        if is_ball || (1.0 - time.max(0.0)) * travel.length() < PIERCING * width {
            return;
        }
        let middle = piece_sweep.rotations[1] * piece_sweep.b.middle();
        let heart = PieceSweep {
            b: &Shape::sphere(CORE * width),
            arms: [piece_sweep.arms[0], piece_sweep.arms[1] + middle],
            offset: piece_sweep.offset + middle,
            ..*piece_sweep
        };
        let start = heart.gap(f32::MAX, Vec3A::ZERO);
        // A wall that is off the course may be met by sliding along the first, and so ranks last.
        let (time, normal, delay) = match (
            heart.advance(&self.motion, start, Tolerance::of(width).touch(), 1.0),
            self.deflection,
        ) {
            (Some(touch), _) => (touch.time, touch.gap.normal, 0.0),
            (None, Some(time)) => (time, start.normal, 1.0),
            (None, None) => return,
        };
        if let Some(patch) = self.patch_at(&heart, time, normal).filter(|patch| patch.blow > 0.0) {
            found.guard(patch.strike + delay, patch);
        }
    }
}
