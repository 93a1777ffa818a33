//! A ray against one convex solid, in the solid's frame.
//!
//! A solid is what several planes and quadrics have in common, so each of those narrows the stretch
//! of the ray that is inside.

use glam::DVec3;

use super::convex::{Core, Solid};

/// A ray passes this far outside a triangle, as a share of it, and still hits. Rounding then leaves
/// no crack between neighbours.
const OVERLAP: f64 = 1e-9;

/// The share of `travel` after which the ray enters, and the normal there. A ray that starts inside
/// enters at 0, with a normal against its travel.
pub(super) fn cast(solid: &Solid, origin: DVec3, travel: DVec3) -> Option<(f64, DVec3)> {
    let whole = Stretch { origin, travel, start: 0.0, end: 1.0, normal: -travel };
    let radius = f64::from(solid.radius);
    let ball = |y: f64| whole.within_quadric(DVec3::Y * y, DVec3::ONE, radius * radius);
    let slab = |half: f32| whole.within_slab(DVec3::Y, half.into());
    let tube = |half: f32, radius: f64| {
        slab(half)?.within_quadric(DVec3::ZERO, DVec3::new(1.0, 0.0, 1.0), radius * radius)
    };
    let inside = match solid.core {
        Core::Point => ball(0.0),
        Core::Segment(half) => [ball(half.into()), ball((-half).into()), tube(half, radius)]
            .into_iter()
            .flatten()
            .min_by(|a, b| a.start.total_cmp(&b.start)),
        Core::Cuboid(half) => (0..3)
            .try_fold(whole, |part, axis| part.within_slab(DVec3::AXES[axis], half[axis].into())),
        Core::Cylinder(radius, half) => tube(half, radius.into()),
        Core::Cone(radius, half) => {
            let slope = f64::from(radius) / (2.0 * f64::from(half));
            let weights = DVec3::new(1.0, -slope * slope, 1.0);
            slab(half)?.within_quadric(DVec3::Y * f64::from(half), weights, 0.0)
        }
        Core::Hull(hull) => hull.facets.iter().try_fold(whole, |part, facet| {
            part.behind(facet.normal.as_dvec3(), facet.level.into())
        }),
        Core::Plane(normal) => whole.behind(normal.as_dvec3(), 0.0),
        Core::Triangle(corners) => whole.through(corners.map(|corner| corner.as_dvec3())),
    };
    inside.map(|inside| (inside.start, inside.normal.normalize_or(DVec3::Y)))
}

#[derive(Clone, Copy)]
struct Stretch {
    origin: DVec3,
    travel: DVec3,
    start: f64,
    end: f64,
    /// Of the surface at `start`, of any length.
    normal: DVec3,
}

impl Stretch {
    fn behind(mut self, normal: DVec3, level: f64) -> Option<Self> {
        let (height, rise) = (normal.dot(self.origin) - level, normal.dot(self.travel));
        let time = -height / rise;
        if rise > 0.0 {
            self.end = self.end.min(time);
        } else if rise < 0.0 && time > self.start {
            (self.start, self.normal) = (time, normal);
        }
        (self.start <= self.end && (rise != 0.0 || height <= 0.0)).then_some(self)
    }

    fn within_slab(self, axis: DVec3, half: f64) -> Option<Self> {
        self.behind(axis, half)?.behind(-axis, half)
    }

    /// Starts where the weighted squares of the coordinates from `centre` first sum to at most
    /// `level`. It leaves the end alone, and so comes last.
    fn within_quadric(self, centre: DVec3, weights: DVec3, level: f64) -> Option<Self> {
        let at_start = self.origin + self.travel * self.start - centre;
        let excess = at_start.dot(weights * at_start) - level;
        if excess <= 0.0 {
            return Some(self);
        }
        let (curve, slope) =
            (self.travel.dot(weights * self.travel), at_start.dot(weights * self.travel));
        // The root at which the sum falls, in the form that also holds without curvature.
        let further = excess / ((slope * slope - curve * excess).sqrt() - slope);
        let normal = weights * (at_start + self.travel * further);
        (further >= 0.0 && self.start + further <= self.end).then_some(Self {
            start: self.start + further,
            normal,
            ..self
        })
    }

    /// By the method of Möller and Trumbore (1997), from either side.
    fn through(self, [a, b, c]: [DVec3; 3]) -> Option<Self> {
        let (first, second, away) = (b - a, c - a, self.origin - a);
        let normal = first.cross(second);
        let scale = -normal.dot(self.travel).recip();
        let turned = away.cross(self.travel) * scale;
        let (of_b, of_c, time) = (second.dot(turned), -first.dot(turned), normal.dot(away) * scale);
        let is_inside = of_b >= -OVERLAP && of_c >= -OVERLAP && of_b + of_c <= 1.0 + OVERLAP;
        (is_inside && (self.start..=self.end).contains(&time)).then_some(Self {
            start: time,
            normal: normal * scale.signum(),
            ..self
        })
    }
}
