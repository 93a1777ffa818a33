//! A perspective camera that orbits a point.

use crate::World;
use glam::{DQuat, DVec2, DVec3, Vec3};

/// The tangent of half the vertical field of view, which is 35°.
const SPREAD: f64 = 0.3153;
/// An orbit stops this far, in radians, short of the poles.
const POLE_MARGIN: f64 = 0.02;

/// Against gravity, or y where there is none.
pub fn up_of(world: &World) -> DVec3 {
    (-Vec3::from(world.settings().gravity).as_dvec3()).normalize_or(DVec3::Y)
}

#[derive(Clone, Copy, Debug)]
pub struct Camera {
    pub target: DVec3,
    /// The unit vector from the target to the eye.
    pub back: DVec3,
    pub distance: f64,
    pub up: DVec3,
    /// Of the picture, in pixels.
    pub size: [u32; 2],
}

impl Camera {
    /// One that looks from the front, a little from the right and from above.
    pub fn new(up: DVec3, size: [u32; 2]) -> Self {
        let back = DQuat::from_rotation_arc(DVec3::Y, up) * DVec3::new(0.5, 0.42, 0.87).normalize();
        Self { target: DVec3::ZERO, back, distance: 10.0, up, size }
    }

    pub fn eye(&self) -> DVec3 {
        self.target + self.distance * self.back
    }

    /// The picture's right and up, and the way back from it.
    pub fn axes(&self) -> [DVec3; 3] {
        let from_above = DQuat::from_rotation_arc(DVec3::Y, self.up) * DVec3::X;
        let right = self.up.cross(self.back).normalize_or(from_above);
        [right, self.back.cross(right), self.back]
    }

    /// Half the picture's width and height, at a depth of 1.
    pub fn spread(&self) -> DVec2 {
        SPREAD * DVec2::new(f64::from(self.size[0]) / f64::from(self.size[1]), 1.0)
    }

    pub fn depth_of(&self, point: DVec3) -> f64 {
        (self.eye() - point).dot(self.back)
    }

    /// The length that one pixel covers at a point.
    pub fn pixel_at(&self, point: DVec3) -> f64 {
        2.0 * SPREAD * self.depth_of(point).abs() / f64::from(self.size[1])
    }

    /// From the eye to what a pixel shows at a depth of 1.
    pub fn through(&self, pixel: DVec2) -> DVec3 {
        let [right, up, back] = self.axes();
        let size = DVec2::from(self.size.map(f64::from));
        let offset = (2.0 * pixel / size - 1.0) * self.spread();
        offset.x * right - offset.y * up - back
    }

    /// The least distance from the target at which all of `points` are in the picture.
    pub fn distance_to_see(&self, points: impl Iterator<Item = DVec3>) -> f64 {
        let ([right, up, back], spread) = (self.axes(), self.spread());
        let needed = |offset: DVec3| {
            let across = DVec2::new(offset.dot(right), offset.dot(up));
            offset.dot(back) + (across.abs() / spread).max_element()
        };
        points.map(|point| needed(point - self.target)).fold(0.0, f64::max)
    }

    /// Swings round the target, to the left and upwards, by these angles.
    pub fn orbit(&mut self, angles: DVec2) {
        let tilt = self.back.angle_between(self.up);
        let wanted = (tilt - angles.y).clamp(POLE_MARGIN, std::f64::consts::PI - POLE_MARGIN);
        let turn = DQuat::from_axis_angle(self.up, -angles.x)
            * DQuat::from_axis_angle(self.axes()[0], wanted - tilt);
        self.back = (turn * self.back).normalize();
    }

    /// Slides so that the target's surroundings move by this many pixels.
    pub fn pan(&mut self, pixels: DVec2) {
        let [right, up, _] = self.axes();
        self.target += self.pixel_at(self.target) * (pixels.y * up - pixels.x * right);
    }
}
