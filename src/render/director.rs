//! Keeps the camera on what moves.

use glam::DVec3;

use super::camera::{Camera, up_of};
use super::models::{Detail, Models};
use super::moment::{Moment, Placed};
use super::options::Options;
use super::selection::Opacities;
use super::strays::{Frame, frame_of_crowd};
use crate::failure::Failure;
use crate::scene::Simulation;
use crate::{BodyKind, BodyRef, ShapeKind};

/// The room around what is framed.
const MARGIN: f64 = 1.06;
/// The frame reaches at least this many radii of the largest body from its middle.
const LEAST_RADII: f64 = 1.3;
/// Scenery is framed too, unless it is a floor, a wall, or this many times the size of what moves.
const LARGEST_SCENERY: f64 = 6.0;
/// The seconds that the camera takes to come most of the way to a new frame.
const EASING: f64 = 0.15;
/// The seconds that it takes to let go of places where no body is any more.
const FORGETTING: f64 = 4.0;

/// Where a frame is after closing on `goal` for this many time constants.
fn eased(frame: Frame, goal: Frame, time: f64) -> Frame {
    frame.lerp(goal, 1.0 - (-time).exp())
}

pub struct Director {
    pub camera: Camera,
    options: Options,
    followed: Option<u64>,
    /// Where the bodies have lately been, and the frame that is easing towards that.
    frames: Option<[Frame; 2]>,
}

impl Director {
    pub fn new(options: &Options, simulation: &Simulation) -> Result<Self, Failure> {
        options.validate()?;
        if options.camera.is_some() && options.camera == options.look_at {
            return Err(Failure::arguments("--camera and --look-at are one point; move either"));
        }
        let followed = options.follow.as_deref().map(|body| simulation.find(body)).transpose();
        let followed = followed.map_err(|error| Failure::no_body("--follow", error))?;
        let mut camera =
            Camera::new(up_of(simulation.world()), options.resolution.unwrap_or([1280, 720]));
        camera.back = DVec3::from(options.from.unwrap_or_default()).normalize_or(camera.back);
        Ok(Self { camera, options: options.clone(), followed, frames: None })
    }

    /// Makes the next [`aim`](Self::aim) go straight to the bodies as they are then.
    pub fn cut(&mut self) {
        self.frames = None;
    }

    /// Moves the camera as far as it gets in `elapsed` seconds.
    pub fn aim(
        &mut self,
        moment: Moment,
        opacities: &Opacities,
        models: &mut Models,
        elapsed: f64,
    ) {
        if let Some(now) = self.subject(moment, opacities, models) {
            let [held, shown] = self.frames.unwrap_or([now; 2]);
            // Holding on to where the bodies were keeps the camera calm while they swing or
            // bounce. It lets go of what they have left far behind.
            let slack = if self.followed.is_some() { 0.0 } else { 0.6 * now.span() };
            let held = eased(held, now, elapsed / FORGETTING).join(now);
            let held =
                Frame { low: held.low.max(now.low - slack), high: held.high.min(now.high + slack) };
            self.frames = Some([held, eased(shown, held, elapsed / EASING).join(now)]);
        }
        let nothing = Frame::around(DVec3::ZERO, DVec3::splat(3.0));
        let (frame, camera) = (self.frames.map_or(nothing, |it| it[1]), &mut self.camera);
        camera.target = self.options.look_at.map_or(frame.middle(), DVec3::from);
        if let Some(eye) = self.options.camera.map(DVec3::from) {
            camera.back = (eye - camera.target).normalize_or(camera.back);
            camera.distance = eye.distance(camera.target).max(1e-6);
        } else {
            let fitting = MARGIN * camera.distance_to_see(frame.corners());
            camera.distance = fitting / self.options.zoom.unwrap_or(1.0);
        }
    }

    /// The moving bodies, the points that they hang from, and the scenery among them.
    fn subject(&self, moment: Moment, opacities: &Opacities, models: &mut Models) -> Option<Frame> {
        let simulation = moment.simulation;
        if let Some(followed) = self.followed {
            match moment.body(followed) {
                Some(placed) => {
                    let frame = frame_of(placed, models)?;
                    return Some(Frame::around(frame.middle(), DVec3::splat(frame.span())));
                }
                // The camera stays where the body went; if it never saw it, it frames the rest.
                None if self.frames.is_some() => return None,
                None => {}
            }
        }
        let (up, mut moving, mut scenery) = (self.camera.up, Vec::new(), Vec::new());
        for placed @ Placed { index, body, .. } in moment.bodies() {
            if opacities.of(simulation, index, body) == Some(0) {
                continue;
            }
            if body.kind() != BodyKind::Static {
                moving.extend(frame_of(placed, models));
            } else if !models.is_floor(body, up) && !is_side_of_bin(body, models, up) {
                scenery.extend(frame_of(placed, models));
            }
        }
        let Some(largest) = moving.iter().map(|frame| frame.span()).reduce(f64::max) else {
            return scenery.into_iter().reduce(Frame::join);
        };
        let mut frame = frame_of_crowd(&mut moving);
        let least = DVec3::splat(LEAST_RADII * largest / 2.0);
        // One ball needs room around it; the longest part of a machine does not.
        if moving.len() < 3 {
            frame = frame.join(Frame::around(frame.middle(), least));
        }
        let hanging = simulation.world().joints().filter(|joint| joint.bodies().contains(&None));
        for (point, _) in hanging.filter_map(|joint| joint.world_frames()).flatten() {
            frame = frame.join(Frame::around(point.into(), DVec3::ZERO));
        }
        let reach = LARGEST_SCENERY * frame.span();
        scenery.retain(|other| other.join(frame).span() < reach);
        Some(scenery.into_iter().fold(frame, Frame::join))
    }
}

pub fn is_side_of_bin(body: BodyRef, models: &mut Models, up: DVec3) -> bool {
    matches!(body.shape().kind(), ShapeKind::Cuboid { .. }) && models.is_wall(body, up)
}

/// A box around the body, unless that is an endless plane.
fn frame_of(Placed { body, motion, .. }: Placed, models: &mut Models) -> Option<Frame> {
    let (origin, turn) = (motion.position, motion.rotation);
    let mut whole = None::<Frame>;
    models.pieces(body.shape(), |_| Detail::Coarse, &mut |piece, model| {
        if !piece.is_plane() {
            let (middle, reach) = piece.bounds(model, turn);
            let frame = Frame::around(origin + middle.as_dvec3(), reach.as_dvec3());
            whole = Some(whole.map_or(frame, |whole| whole.join(frame)));
        }
    });
    whole
}
