//! The direction in which two convex solids are farthest apart, or overlap least.
//!
//! Solids that are apart are measured by GJK. Those that overlap are lifted just clear along a
//! guess and measured there, which gives a better guess, until it settles (as in Gao's incremental
//! penetration depth, 2024). That finds the nearest way out from where the contact was a step ago,
//! in a few support calls. Only a deep overlap, where that way may be the wrong one, tries others.

use glam::{DVec3, Vec3A};

use super::simplex::{Simplex, Vertex};
use super::solid::nearest_on_triangle;
use super::{Core, Duo, triangle_normal};
use crate::geometry::axes::{component, greatest};
use crate::portable::Directions;

/// Polyhedra take about five, and curved solids up to twenty.
pub(in crate::geometry) const MOST_ITERATIONS: u32 = 40;
pub(in crate::geometry) const MOST_LIFTS: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub(in crate::geometry) struct Gap {
    /// From A to B.
    pub normal: Vec3A,
    /// Between the solids' shadows on the normal, and so never more than their distance.
    pub separation: f32,
    /// The point of B's core that is nearest to A. It means nothing beyond the margin.
    pub on_b: Vec3A,
}

/// One search, which is for the gap between the cores.
struct Search<'a> {
    duo: &'a Duo<'a>,
    margin: f64,
    simplex: Simplex,
    normal: DVec3,
    gap: f64,
    /// Whether the simplex gave that normal, and no vertex improves on it.
    is_settled: bool,
}

impl Duo<'_> {
    /// The greatest gap, or the first that is found above `margin`. `guess` is a unit vector near
    /// the answer, or zero. `fallback` is one that decides between equals.
    #[inline]
    pub fn gap(&self, margin: f32, guess: Vec3A, fallback: Vec3A) -> Gap {
        let guess = match self.against_face(margin) {
            Ok(gap) => return gap,
            Err(face) if guess == Vec3A::ZERO => face,
            Err(_) => guess,
        };
        self.search(margin, guess, fallback)
    }

    fn search(&self, margin: f32, guess: Vec3A, fallback: Vec3A) -> Gap {
        let is_shallow = |gap: &Gap| gap.separation + self.radii() > -self.tolerance.deep();
        let from = |normal: Vec3A| Search::new(self, margin, normal).descend();
        let guessed = (guess != Vec3A::ZERO).then(|| from(guess));
        if let Some(gap) = guessed.filter(is_shallow) {
            return gap;
        }

        let between = self.middle_of_b() - (self.a.middle - self.offset);
        let is_apart = between.length() > self.tolerance.noise();
        let between = if is_apart { between.unit() } else { fallback };
        let mut search = Search::new(self, margin, between);
        if search.gap > search.margin || search.measure(DVec3::ZERO) {
            return search.finish();
        }
        let lift = between.as_dvec3() * f64::from(self.tolerance.deep());
        let is_clear = [1.0, 4.0, 16.0].into_iter().any(|times| search.measure(lift * times));
        let better = |a: Gap, b: Gap| if b.separation > a.separation { b } else { a };
        let found = if is_clear { search.descend() } else { from(between) };
        let mut best = guessed.map_or(found, |guessed| better(guessed, found));
        if is_shallow(&best) {
            return best;
        }
        for (core, axes) in [(&self.a.core, glam::Mat3A::IDENTITY), (&self.b.core, -self.axes_b)] {
            let mut face = (f64::MIN, between);
            core.each_face(|normal| {
                let gap = self.vertex(axes * normal).difference.dot((axes * normal).as_dvec3());
                face = if gap > face.0 { (gap, axes * normal) } else { face };
            });
            best = better(best, from(face.1));
        }
        best
    }

    /// The answer, if B lies plainly over a face of a plane, box or triangle, as on any floor.
    /// Otherwise a guess, or zero.
    #[inline]
    fn against_face(&self, margin: f32) -> Result<Gap, Vec3A> {
        let middle = self.middle_of_b() + self.offset;
        let (normal, level) = match self.a.core {
            Core::Plane(normal) => (normal, 0.0),
            Core::Cuboid(half) => {
                let axis = greatest(middle.abs() - half);
                (Vec3A::AXES[axis] * component(middle, axis).signum(), component(half, axis))
            }
            Core::Triangle(corners) => {
                let normal = triangle_normal(&corners);
                let normal = normal * normal.dot(middle - corners[0]).signum();
                (normal, normal.dot(corners[0]))
            }
            _ => return Err(Vec3A::ZERO),
        };
        let on_b = self.lowest_of_b(normal);
        let height = (normal.dot(self.offset) - level) + normal.dot(on_b);
        let gap = Gap { normal, separation: height - self.b.radius, on_b };
        // Nearer to the rim than it is deep, the point has a shorter way out.
        let (point, inset) = (on_b + self.offset, (-height).max(0.0));
        let is_over = || match self.a.core {
            Core::Cuboid(half) => {
                (point.abs() + inset - half).cmple(normal.abs() * f32::MAX).all()
                    && inset < self.tolerance.deep()
            }
            Core::Triangle([a, b, c]) => {
                let up = normal * normal.dot((b - a).crossed(c - a)).signum();
                [(a, b), (b, c), (c, a)].into_iter().all(|(from, to)| {
                    let inward = up.crossed(to - from);
                    let within = inward.dot(point - from);
                    within >= 0.0 && within * within >= inset * inset * inward.length_squared()
                }) && inset < self.tolerance.deep()
            }
            _ => true,
        };
        if gap.separation > margin || is_over() {
            return Ok(gap);
        }
        let Core::Triangle(corners) = self.a.core else { return Err(normal) };
        // Most triangles lie beside B, which the way from them to its middle shows. For a ball
        // that way is the answer.
        let Some(way) = (middle - nearest_on_triangle(&corners, middle)).try_normalize() else {
            return Err(normal);
        };
        let separation = self.gap_along(way);
        if separation > margin || matches!(self.b.core, Core::Point) {
            return Ok(Gap { normal: way, separation, on_b });
        }
        Err(if separation > gap.separation { way } else { normal })
    }

    /// The difference that is lowest along `normal`.
    #[inline]
    fn vertex(&self, normal: Vec3A) -> Vertex {
        let (on_a, on_b) = (self.a.core.farthest(normal), self.lowest_of_b(normal));
        Vertex { difference: on_b.as_dvec3() + (self.offset.as_dvec3() - on_a.as_dvec3()), on_b }
    }

    /// The gap between the solids' shadows on `normal`.
    #[inline]
    pub fn gap_along(&self, normal: Vec3A) -> f32 {
        self.vertex(normal).difference.dot(normal.as_dvec3()) as f32 - self.radii()
    }
}

impl<'a> Search<'a> {
    #[inline]
    fn new(duo: &'a Duo<'a>, margin: f32, normal: Vec3A) -> Self {
        let (vertex, normal) = (duo.vertex(normal), normal.as_dvec3());
        let (margin, gap) =
            (f64::from(margin) + f64::from(duo.radii()), vertex.difference.dot(normal));
        Self { duo, margin, simplex: Simplex::new(vertex), normal, gap, is_settled: false }
    }

    /// Runs GJK with B moved by `shift`, and says whether the cores are then apart. The simplex
    /// carries over between calls, since a shift moves all its vertices alike.
    fn measure(&mut self, shift: DVec3) -> bool {
        let precision = f64::from(self.duo.tolerance.precision());
        let mut last_distance = f64::MAX;
        for iteration in 1.. {
            let Some(nearest) = self.simplex.nearest(shift) else { return false };
            let distance = nearest.length();
            if distance < precision {
                return false;
            }
            let normal = nearest / distance;
            // A flat face gives the same normal from wherever it is seen.
            if self.is_settled && iteration == 1 && normal.distance_squared(self.normal) < 1e-14 {
                break;
            }
            let vertex = self.duo.vertex(normal.as_vec3a());
            let gap = vertex.difference.dot(normal);
            let is_settled = distance - (gap + normal.dot(shift)) < precision;
            if gap > self.gap || is_settled {
                (self.normal, self.gap, self.is_settled) = (normal, gap, is_settled);
            }
            let is_stuck = distance >= last_distance || iteration == MOST_ITERATIONS;
            if is_settled || gap > self.margin || is_stuck || !self.simplex.push(vertex) {
                break;
            }
            last_distance = distance;
        }
        self.gap + self.normal.dot(shift) > 0.0
    }

    fn descend(mut self) -> Gap {
        let tolerance = self.duo.tolerance;
        for _ in 0..MOST_LIFTS {
            let before = self.gap;
            if before > self.margin {
                break;
            }
            let lift = (f64::from(tolerance.lift()) - before).max(0.0);
            let is_apart = self.measure(self.normal * lift);
            if !is_apart || lift == 0.0 || self.gap - before < f64::from(tolerance.precision()) {
                break;
            }
        }
        self.finish()
    }

    #[inline]
    fn finish(&self) -> Gap {
        let separation = self.gap as f32 - self.duo.radii();
        Gap { normal: self.normal.as_vec3a(), separation, on_b: self.simplex.on_b() }
    }
}
