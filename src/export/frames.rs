//! When the frames of a film or an animation fall, and how long each is shown.

use super::Outputs;
use crate::World;
use crate::error::check_range;
use crate::failure::Failure;
use crate::render::SLACK;

/// The frames in a second of a film, unless the outputs say otherwise.
const FILM_RATE: f64 = 30.0;
/// A run can be stopped only between steps, so a step must not take unbounded drawing.
const MOST_IN_A_STEP: f64 = 1000.0;

#[derive(Clone, Copy)]
enum Spacing {
    /// A frame at each step whose number divides by this.
    Steps(u64),
    /// Simulated seconds from one frame to the next.
    Seconds(f64),
}

pub struct Frames {
    spacing: Spacing,
    /// Whether the last step is a frame even if none falls there.
    shows_end: bool,
    /// The seconds for which a frame is shown.
    pub frame_time: f64,
    pub slow_motion: f64,
    start: f64,
    count: u64,
    /// The simulated time of the last frame.
    last: Option<f64>,
}

impl Frames {
    pub fn check(outputs: &Outputs) -> Result<(), Failure> {
        check_range("fps", outputs.fps.unwrap_or(FILM_RATE), 1.0, 240.0)?;
        Ok(check_range("slow_motion", outputs.slow_motion.unwrap_or(1.0), 1e-3, 1e3)?)
    }

    /// Those of a trajectory, which are always steps.
    pub fn of_steps(outputs: &Outputs, world: &World) -> Self {
        let (every, slow_motion) = (outputs.every.unwrap_or(1), outputs.slow_motion.unwrap_or(1.0));
        Self {
            spacing: Spacing::Steps(every),
            shows_end: true,
            frame_time: every as f64 * world.settings().dt * slow_motion,
            slow_motion,
            start: world.time(),
            count: 0,
            last: None,
        }
    }

    pub fn of_animation(outputs: &Outputs, world: &World) -> Self {
        let steps = Self::of_steps(outputs, world);
        match outputs.fps {
            Some(rate) => Self { shows_end: false, ..steps.timed(1.0 / rate) },
            None => steps,
        }
    }

    pub fn of_film(outputs: &Outputs, world: &World) -> Self {
        let frames = Self::of_animation(outputs, world);
        match outputs {
            Outputs { fps: Some(_), .. } | Outputs { every: Some(_), .. } => frames,
            Outputs { slow_motion: Some(_), .. } => frames.timed(1.0 / FILM_RATE),
            // Unasked, it makes no more frames than steps.
            _ => frames.timed(world.settings().dt.max(1.0 / FILM_RATE)),
        }
    }

    fn timed(self, frame_time: f64) -> Self {
        Self { spacing: Spacing::Seconds(frame_time / self.slow_motion), frame_time, ..self }
    }

    /// Refuses steps of the world's present length if they are too long.
    pub fn check_step(&self, world: &World) -> Result<(), Failure> {
        let (Spacing::Seconds(spacing), dt) = (self.spacing, world.settings().dt) else {
            return Ok(());
        };
        if dt / spacing > MOST_IN_A_STEP + 0.5 {
            return Err(Failure::arguments(format!(
                "a step of {dt} s would hold {:.0} frames, and the most is {MOST_IN_A_STEP}; lower \
                 --fps or --slow-motion, or take shorter steps",
                dt / spacing
            )));
        }
        Ok(())
    }

    /// Whether a frame may fall inside the next step, so that the poses before that are needed.
    pub fn may_fall_within(&self, world: &World, may_change_dt: bool) -> bool {
        let Spacing::Seconds(spacing) = self.spacing else { return false };
        let end = world.time() + (1.0 - SLACK / 2.0) * world.settings().dt;
        may_change_dt || self.start + self.count as f64 * spacing < end
    }

    /// The simulated time of the next frame that the world has reached. `is_end` at a run's two ends.
    pub fn next_due(&mut self, world: &World, is_end: bool) -> Option<f64> {
        let (now, slack) = (world.time(), SLACK * world.settings().dt);
        let unshown = self.last.is_none_or(|last| last < now - slack).then_some(now);
        let due = match self.spacing {
            Spacing::Steps(every) => unshown.filter(|_| world.steps().is_multiple_of(every)),
            Spacing::Seconds(spacing) => {
                Some(self.start + self.count as f64 * spacing).filter(|&time| time <= now + slack)
            }
        };
        let time = due.or(unshown.filter(|_| is_end && self.shows_end))?;
        (self.count, self.last) = (self.count + 1, Some(time));
        Some(time)
    }

    /// The seconds into the film or animation at which a simulated time is shown.
    pub fn shown_at(&self, time: f64) -> f64 {
        (time - self.start) * self.slow_motion
    }
}
