//! The points at which two convex solids face each other along a normal.

use glam::Vec3A;

use super::feature::{Feature, MOST_CLIPPED, Outline};
use super::{Core, Duo, Gap};
use crate::geometry::candidates::Candidates;
use crate::geometry::segment::{self, Segment};
use crate::geometry::spread::spread;
use crate::geometry::tolerance::{MUCH_LARGER, SNAP_COSINE, STEEPEST_COSINE};
use crate::geometry::{ContactPoint, Manifold};
use crate::portable::Directions;

impl Duo<'_> {
    pub fn manifold(&self, gap: &Gap) -> Manifold {
        let (mut normal, mut separation) = (gap.normal, gap.separation);
        let is_ball = matches!(self.b.core, Core::Point);
        if is_ball || matches!(self.a.core, Core::Point) {
            let position = match is_ball {
                true => normal * -self.b.radius,
                false => normal * (self.a.radius + separation) - self.offset,
            };
            return Manifold::single(normal, ContactPoint::new(position, separation));
        }

        let (mut of_a, mut of_b) = (Feature::blank(), Feature::blank());
        self.find_features(normal, &mut of_a, &mut of_b);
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
                    self.find_features(face, &mut of_a, &mut of_b);
                    break;
                }
            }
        }

        let nearest = ContactPoint::new(gap.on_b, separation + self.radii());
        let cores = match (of_a.outline.corners(), of_b.outline.corners()) {
            (&[a, b], &[c, d]) => {
                let (a, b) = (Segment::between(a, b), Segment::between(c, d));
                segment::manifold(&a, &b, normal, nearest, self.tolerance)
            }
            _ => {
                let (is_on_b, floor) = (of_a.is_face(), nearest.separation());
                let (other, height) = if is_on_b {
                    of_b.outline.list_as_box(normal);
                    let height = self.clip(&of_a, &mut of_b.outline, normal, |_| 0.0);
                    (&of_b, height)
                } else {
                    let height = self.clip(&of_b, &mut of_a.outline, -normal, |_| 0.0);
                    (&of_a, height)
                };
                let points = other.outline.corners().iter().map(|&corner| {
                    let separation = height.of(corner).max(floor);
                    let position = if is_on_b { corner } else { corner + normal * separation };
                    ContactPoint::new(position, separation)
                });
                let is_deep =
                    |point: ContactPoint| point.separation() <= floor + self.tolerance.slack();
                let missing = (!points.clone().any(is_deep)).then_some(nearest);
                self.reduce(normal, points.chain(missing))
            }
        };
        cores.rounded(self.a.radius, self.b.radius)
    }

    /// The points of B that are over the face of A with this normal, if any are. Each side of the
    /// face is first moved out by what `widen` gives for its outward direction.
    pub fn over_face(&self, normal: Vec3A, widen: impl Fn(Vec3A) -> f32) -> Option<Manifold> {
        let (mut of_a, mut of_b) = (Feature::blank(), Feature::blank());
        self.find_features(normal, &mut of_a, &mut of_b);
        let height = self.clip(&of_a, &mut of_b.outline, normal, widen);
        let corners = Some(of_b.outline.corners()).filter(|corners| !corners.is_empty())?;
        let point = |&position: &Vec3A| ContactPoint::new(position, height.of(position));
        Some(self.reduce(normal, corners.iter().map(point)).rounded(0.0, self.b.radius))
    }

    #[inline]
    fn reduce(&self, normal: Vec3A, points: impl Iterator<Item = ContactPoint>) -> Manifold {
        if points.size_hint().0 <= 4 {
            let mut candidates = Candidates::new(normal);
            points.for_each(|point| candidates.push(point));
            return candidates.reduce(self.tolerance);
        }
        let mut all = [ContactPoint::default(); MOST_CLIPPED + 1];
        let count = all.iter_mut().zip(points).map(|(place, point)| *place = point).count();
        spread(normal, &all[..count], None, self.tolerance)
    }

    #[inline]
    fn find_features(&self, normal: Vec3A, of_a: &mut Feature, of_b: &mut Feature) {
        let is_vast = |size: f32| size > MUCH_LARGER * 0.5 * self.b.width;
        let has_focus = match self.a.core {
            Core::Cylinder(radius, _) | Core::Cone(radius, _) => is_vast(radius),
            Core::Hull(hull) => is_vast(hull.radius),
            _ => false,
        };
        self.a.core.feature(normal, has_focus.then(|| self.middle_of_b() + self.offset), of_a);
        of_a.outline.map(|corner| corner - self.offset);
        self.b.core.feature(self.inverse_axes_b * -normal, None, of_b);
        of_b.outline.map(|corner| self.axes_b * corner);
        of_b.normal = self.axes_b * of_b.normal;
    }

    /// Leaves the part of `other` that is over `face` as seen along `up`.
    #[inline]
    fn clip(
        &self,
        face: &Feature,
        other: &mut Outline,
        up: Vec3A,
        widen: impl Fn(Vec3A) -> f32,
    ) -> Height {
        let (rim, slack) = (face.outline.corners(), self.tolerance.slack());
        let mut from = rim.last().copied().unwrap_or(-self.offset);
        for &to in rim {
            let outward = (to - from).crossed(up).normalize_or_zero();
            let level = outward.dot(from) + widen(outward);
            other.cut(|corner| outward.dot(*corner) - level, slack);
            from = to;
        }
        let rise = face.normal / face.normal.dot(up).max(0.5 * STEEPEST_COSINE);
        Height { rise, level: rise.dot(from) }
    }
}

/// How far points are above a face, along a direction that need not be its normal.
#[derive(Clone, Copy)]
struct Height {
    rise: Vec3A,
    level: f32,
}

impl Height {
    #[inline]
    fn of(self, point: Vec3A) -> f32 {
        self.rise.dot(point) - self.level
    }
}
