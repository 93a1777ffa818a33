//! Tracks: targets of motors that move in straight lines from sample to sample.

use std::sync::Arc;

use super::Model;
use super::gauge::COORDINATES;
use super::keys;
use super::rules::short_way;
use crate::Result;
use crate::description::format::track::Track;

#[derive(Clone, Debug)]
pub struct Playing {
    track: Arc<Track>,
    samples: usize,
    interval: f64,
    start: f64,
    /// When it comes to stand.
    end: f64,
}

impl Playing {
    /// As on the other backends, it starts and stops at whole outputs, unless it carries a body.
    pub fn new(track: Track, dt: f64) -> Result<Self> {
        keys::refuse(&[("marker", track.marker.is_some())])?;
        let samples = track.samples();
        let at_output =
            |time: f64| if track.body.is_some() { time } else { (time / dt).round() * dt };
        let (start, interval) =
            (at_output(track.start.unwrap_or(0.0)), track.interval.unwrap_or(1.0));
        let last = match track.r#loop {
            Some(true) => f64::INFINITY,
            _ => start + (samples - 1) as f64 * interval,
        };
        let end = track.stop.map_or(last, |stop| at_output(stop).min(last));
        Ok(Self { track: track.into(), samples, interval, start, end })
    }

    /// Puts any body that it carries on it, at the start of an output, and says if that moved the body.
    pub fn place(&self, model: &mut Model, dt: f64) -> Result<bool> {
        let step = (model.time / dt).round() as i64;
        model.put_on_track(&self.track, (dt, step))
    }

    /// Aims its motors from the model's time on, and gives the time at which they must be aimed again.
    pub fn play(&self, model: &mut Model) -> f64 {
        // A time that rounding has put just before a sample counts as that sample's.
        let slack = 1e-9 * self.interval;
        if model.time < self.start - slack {
            return self.start;
        }
        let is_over = model.time >= self.end - slack;
        let now = model.time.min(self.end);
        let number = ((now - self.start + slack) / self.interval).floor().max(0.0);
        let sampled = self.start + number * self.interval;
        let [from, to] = [0, 1].map(|ahead| (number as usize + ahead) % self.samples);
        let (share, pace) = ((now - sampled) / self.interval, f64::from(!is_over) / self.interval);
        let track = &self.track;
        if !is_over {
            model.lead(track, [from, to], pace);
        }
        for target in track.joint.iter().flat_map(|joints| &joints.0) {
            let Some(index) = model.joint(target) else { continue };
            let Some(joint) = &mut model.joints[index] else { continue };
            // Once it has stood still, later edits have the last word.
            let acts =
                |since: Option<f64>| !is_over || since.is_some() || model.time <= self.end + slack;
            let since = (!is_over).then_some(now);
            let mut aim = |axis: usize, [from, to]: [f64; 2]| {
                let tracked = &mut joint.tracked_since[axis];
                if let Some(motor) = joint.freedoms[axis].motor.as_mut().filter(|_| acts(*tracked))
                {
                    motor.position = Some(from + (to - from) * share);
                    (motor.velocity, *tracked) = (Some((to - from) * pace), since);
                }
            };
            if let Some(points) = &track.points {
                (0..3).for_each(|axis| aim(axis, [points[from][axis], points[to][axis]]));
            }
            if let Some(positions) = &track.positions {
                let named = track.axis.map(|axis| axis as usize);
                aim(named.unwrap_or(joint.main_axis), [positions[from], positions[to]]);
            }
            let tracked = &mut joint.tracked_since[COORDINATES];
            let motor = joint.angular_motor.as_mut().filter(|_| acts(*tracked));
            if let (Some(rotations), Some(motor)) = (&track.rotations, motor) {
                let [from, to] = [from, to].map(|at| keys::rotation(Some(rotations[at])));
                let turn = short_way(to * from.inverse());
                motor.rotation = Some((glam::DQuat::from_scaled_axis(turn * share) * from).into());
                (motor.velocity, *tracked) = (Some((turn * pace).into()), since);
            }
        }
        if is_over { f64::INFINITY } else { self.end.min(sampled + self.interval) }
    }
}
