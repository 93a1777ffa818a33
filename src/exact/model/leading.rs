//! Tracks that carry kinematic bodies.

use glam::DVec3;

use super::Model;
use super::keys::{self, lacks};
use super::rules::short_way;
use crate::description::format::numbers::Clock;
use crate::description::format::timeline::Entry;
use crate::description::format::track::Track;
use crate::exact::state::SpatialVector;
use crate::{BodyKind, Result};

/// A body that is farther than this from its track, in metres or radians, is put on it.
const ASTRAY: f64 = 1e-7;

impl Model {
    /// The body that a track carries, while that is kinematic.
    fn led_by(&self, track: &Track) -> Option<usize> {
        let index = self.body(Some(track.body.as_ref()?))?;
        (self.bodies[index].spec.as_ref()?.kind() == BodyKind::Kinematic).then_some(index)
    }

    /// Puts a track's body where the track has it as output `step` starts, and says if that moved it.
    pub(super) fn put_on_track(&mut self, track: &Track, (dt, step): (f64, i64)) -> Result<bool> {
        let Some(index) = self.led_by(track) else { return Ok(false) };
        if self.bodies[index].centre != DVec3::ZERO {
            return Err(lacks("center_of_mass", "track for a body that has this"));
        }
        let clock = Clock::new(dt);
        let Some(stretch) = track.stretch(step, clock) else { return Ok(false) };
        let pose = self.states[index].pose;
        let position = track.points.as_ref().map(|points| stretch.points(points)[0]);
        let rotation = track.rotations.as_ref().map(|samples| stretch.rotations(samples)[0]);
        if position.is_none_or(|it| it.distance(pose.position) <= ASTRAY)
            && rotation.is_none_or(|it| short_way(it * pose.rotation.inverse()).length() <= ASTRAY)
        {
            return Ok(false);
        }
        let (position, rotation) = (position.map(Into::into), rotation.map(Into::into));
        self.place(index, &[index], &Entry { position, rotation, ..Entry::default() })?;
        Ok(true)
    }

    /// Gives a track's body the velocities that take it from one sample to another at this `pace`.
    pub(super) fn lead(&mut self, track: &Track, [from, to]: [usize; 2], pace: f64) {
        let Some(index) = self.led_by(track) else { return };
        let (body, velocity) = (&mut self.bodies[index], &mut self.states[index].velocity);
        if body.led.is_none() {
            velocity.linear = DVec3::ZERO;
        }
        if let Some(points) = &track.points {
            velocity.linear = (DVec3::from(points[to]) - DVec3::from(points[from])) * pace;
        }
        if let Some(rotations) = &track.rotations {
            let [from, to] = [from, to].map(|at| keys::rotation(Some(rotations[at])));
            velocity.angular = short_way(to * from.inverse()) * pace;
        }
        body.led = body.led.max(Some(track.rotations.is_some()));
    }

    /// Ends the motion that tracks have given a body.
    pub(super) fn halt(&mut self, index: usize) {
        if let Some(was_turned) = self.bodies[index].led.take() {
            let velocity = &mut self.states[index].velocity;
            let angular = if was_turned { DVec3::ZERO } else { velocity.angular };
            *velocity = SpatialVector { linear: DVec3::ZERO, angular };
        }
    }
}
