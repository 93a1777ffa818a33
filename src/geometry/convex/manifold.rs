//! The points at which two convex solids face each other along a normal.

use glam::Vec3A;

use super::feature::Feature;
use super::{Core, Duo, Gap};
use crate::geometry::candidates::Candidates;
use crate::geometry::segment::{self, Segment};
use crate::geometry::spread::spread;
use crate::geometry::tolerance::{MUCH_LARGER, SNAP_COSINE, STEEPEST_COSINE};
use crate::geometry::{ContactPoint, Manifold};

/// What clipping leaves, and the nearest point besides.
type Points = ([ContactPoint; 25], usize);

impl Duo<'_> {
    pub fn manifold(&self, gap: &Gap) -> Manifold {
        let (mut normal, mut separation) = (gap.normal, gap.separation);
        let is_ball = matches!(self.b.core, Core::Point);
        if is_ball || matches!(self.a.core, Core::Point) {
            let position = match is_ball {
                true => normal * -self.b.radius,
                false => normal * (self.a.radius + separation) - self.offset,
            };
            return Manifold::single(normal, ContactPoint { position, separation });
        }

        let (mut of_a, mut of_b) = (self.feature_of_a(normal), self.feature_of_b(normal));
        // A face's own normal is steady, where the search's wanders within its precision.
        for face in [of_a.normal, -of_b.normal] {
            if face.distance_squared(normal) < 1e-12 {
                break;
            }
            // Across a wide gap, even a slight turn would move the points off the face.
            let shift = face.distance(normal) * (separation + self.radii());
            if face.dot(normal) > SNAP_COSINE && shift < self.tolerance.slack() {
                let along = self.gap_along(face);
                if along + self.tolerance.slack() >= separation {
                    (normal, separation) = (face, along);
                    (of_a, of_b) = (self.feature_of_a(face), self.feature_of_b(face));
                    break;
                }
            }
        }

        let nearest = ContactPoint { position: gap.on_b, separation: separation + self.radii() };
        let cores = match (of_a.outline.corners(), of_b.outline.corners()) {
            (&[a, b], &[c, d]) => {
                let (a, b) = (Segment::between(a, b), Segment::between(c, d));
                segment::manifold(&a, &b, normal, nearest, self.tolerance)
            }
            _ => {
                if of_a.is_face() && of_b.outline.corners().len() == 4 {
                    of_b.outline.list_as_box(normal);
                }
                let (mut points, mut count) = match of_a.is_face() {
                    true => self.clip(&of_a, &mut of_b, normal, |_| 0.0),
                    false => self.clip(&of_b, &mut of_a, -normal, |_| 0.0),
                };
                let mut least = f32::MAX;
                for point in &mut points[..count] {
                    if !of_a.is_face() {
                        point.position += normal * point.separation;
                    }
                    point.separation = point.separation.max(nearest.separation);
                    least = least.min(point.separation);
                }
                if least > nearest.separation + self.tolerance.slack() {
                    (points[count], count) = (nearest, count + 1);
                }
                self.reduce(normal, &points[..count])
            }
        };
        cores.rounded(self.a.radius, self.b.radius)
    }

    /// The points of B that are over the face of A with this normal, if any are. Each side of the
    /// face is first moved out by what `widen` gives for its outward direction.
    pub fn over_face(&self, normal: Vec3A, widen: impl Fn(Vec3A) -> f32) -> Option<Manifold> {
        let (points, count) =
            self.clip(&self.feature_of_a(normal), &mut self.feature_of_b(normal), normal, widen);
        let cores = (count > 0).then(|| self.reduce(normal, &points[..count]))?;
        Some(cores.rounded(0.0, self.b.radius))
    }

    #[inline]
    fn reduce(&self, normal: Vec3A, points: &[ContactPoint]) -> Manifold {
        if points.len() > 4 {
            return spread(normal, points, self.tolerance);
        }
        let mut candidates = Candidates::new(normal);
        points.iter().for_each(|&point| candidates.push(point));
        candidates.reduce(self.tolerance)
    }

    #[inline]
    fn feature_of_a(&self, normal: Vec3A) -> Feature {
        let is_vast = |size: f32| size > MUCH_LARGER * 0.5 * self.b.width;
        let focus = match self.a.core {
            Core::Cylinder(radius, _) | Core::Cone(radius, _) => is_vast(radius),
            Core::Hull(hull) => is_vast(hull.radius),
            _ => false,
        };
        let focus = focus.then(|| self.middle_of_b() + self.offset);
        let mut feature = self.a.core.feature(normal, focus);
        feature.outline.map(|corner| corner - self.offset);
        feature
    }

    #[inline]
    fn feature_of_b(&self, normal: Vec3A) -> Feature {
        let mut feature = self.b.core.feature(self.inverse_axes_b * -normal, None);
        feature.outline.map(|corner| self.axes_b * corner);
        feature.normal = self.axes_b * feature.normal;
        feature
    }

    /// The corners of the part of `other` that is over `face` as seen along `up`, with their heights.
    #[inline]
    fn clip(
        &self,
        face: &Feature,
        other: &mut Feature,
        up: Vec3A,
        widen: impl Fn(Vec3A) -> f32,
    ) -> Points {
        let (rim, slack) = (face.outline.corners(), self.tolerance.slack());
        let mut from = rim.last().copied().unwrap_or(-self.offset);
        for &to in rim {
            let outward = (to - from).cross(up).normalize_or_zero();
            let level = outward.dot(from) + widen(outward);
            let excess = |corner: &Vec3A| outward.dot(*corner) - level;
            if other.outline.corners().iter().any(|corner| excess(corner) > slack) {
                other.outline.cut(excess, slack);
            }
            from = to;
        }
        let rise = face.normal / face.normal.dot(up).max(0.5 * STEEPEST_COSINE);
        let (mut points, level) = ([ContactPoint::default(); 25], rise.dot(from));
        for (point, &position) in points.iter_mut().zip(other.outline.corners()) {
            *point = ContactPoint { position, separation: rise.dot(position) - level };
        }
        (points, other.outline.corners().len())
    }
}
