//! Convex solids as lists of faces, which planes can cut.

use std::f64::consts::TAU;

use glam::{DAffine3, DVec3, Vec3};

use crate::geometry::{Part, Shape, ShapeKind};
use crate::portable::{Functions, Quat};

/// The flat sides that stand for a circle.
const SIDES: u32 = 24;
/// A corner within this share of a solid's size of a plane lies in it.
const IN_PLANE: f64 = 1e-9;

/// What lies behind it is inside.
#[derive(Clone, Copy)]
pub(super) struct Plane {
    pub normal: DVec3,
    pub level: f64,
}

impl Plane {
    pub fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.level
    }

    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, level: -self.level }
    }

    /// What is left of a polygon behind the plane. Corners within `noise` of it are not moved.
    pub fn clip(&self, corners: &[DVec3], noise: f64) -> Vec<DVec3> {
        let mut kept = Vec::with_capacity(corners.len() + 1);
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            let (start, end) = (self.height(from), self.height(to));
            if start <= noise {
                kept.push(from);
            }
            if start.min(end) < -noise && start.max(end) > noise {
                kept.push(from.lerp(to, start / (start - end)));
            }
        }
        kept
    }
}

#[derive(Clone)]
pub(super) struct Face {
    pub plane: Plane,
    /// Anticlockwise from outside.
    pub corners: Vec<DVec3>,
}

/// The triangles that fan out from a polygon's first corner.
pub(super) fn fan(corners: &[DVec3]) -> impl Iterator<Item = [DVec3; 3]> {
    corners.windows(2).skip(1).map(|edge| [corners[0], edge[0], edge[1]])
}

/// It has no faces once it has been cut away.
#[derive(Clone, Default)]
pub(super) struct Polytope {
    pub faces: Vec<Face>,
}

impl Polytope {
    /// The convex solids of a part, in the axes of the shape that holds it.
    pub fn all_of(part: &Part) -> Vec<Self> {
        let mut all = Vec::new();
        gather(part, DAffine3::IDENTITY, &mut all);
        all
    }

    fn of_hull(points: &[[f32; 3]], place: DAffine3) -> Self {
        Shape::hull(points).map_or_else(|_| Self::default(), |hull| Self::of_convex(&hull, place))
    }

    fn of_convex(shape: &Shape, place: DAffine3) -> Self {
        let circle = |radius: f64, y: f64| {
            (0..SIDES).map(move |side| {
                let (sine, cosine) = (TAU * f64::from(side) / f64::from(SIDES)).libm_sin_cos();
                DVec3::new(radius * cosine, y, radius * sine).as_vec3().to_array()
            })
        };
        let capsule = |radius: f32, half_height: f32| {
            let rings = (0..=SIDES / 4).flat_map(|ring| [(ring, -1.0), (ring, 1.0)]);
            let rings = rings.flat_map(|(ring, end): (u32, f64)| {
                let (sine, cosine) = (TAU * f64::from(ring) / f64::from(SIDES)).libm_sin_cos();
                let radius = f64::from(radius);
                circle(radius * cosine, end * (f64::from(half_height) + radius * sine))
            });
            rings.collect()
        };
        let points: Vec<_> = match *shape.kind() {
            ShapeKind::Hull(ref hull) => {
                let corner = |&at: &u32| {
                    place.transform_point3(Vec3::from(hull.points()[at as usize]).as_dvec3())
                };
                return Self::of_outlines(hull.faces().map(|it| it.iter().map(corner).collect()));
            }
            ShapeKind::Cuboid { half_extents } => {
                return Self::of_box(Vec3::from(half_extents).as_dvec3(), place);
            }
            ShapeKind::Sphere { radius } => capsule(radius, 0.0),
            ShapeKind::Capsule { radius, half_height } => capsule(radius, half_height),
            ShapeKind::Cylinder { radius, half_height } => [-half_height, half_height]
                .into_iter()
                .flat_map(|y| circle(radius.into(), y.into()))
                .collect(),
            ShapeKind::Cone { radius, half_height } => circle(radius.into(), (-half_height).into())
                .chain([[0.0, half_height, 0.0]])
                .collect(),
            _ => return Self::default(),
        };
        // Flat sides lie inside a round shape, so they are moved out until the volume is its own.
        let growth = shape.volume() / Self::of_hull(&points, DAffine3::IDENTITY).measure().0;
        let scale = match shape.kind() {
            ShapeKind::Sphere { .. } => DVec3::splat(growth.libm_cbrt()),
            _ => DVec3::new(growth.sqrt(), 1.0, growth.sqrt()),
        };
        Self::of_hull(&points, place * DAffine3::from_scale(scale))
    }

    fn of_box(half: DVec3, place: DAffine3) -> Self {
        Self::of_outlines((0..6).map(|side| {
            let sign = if side < 3 { 1.0 } else { -1.0 };
            let [out, along, across] = [0, 1, 2].map(|next| DVec3::AXES[(side + next) % 3] * half);
            let corner = |(a, b): (f64, f64)| (out + along * a) * sign + across * b;
            let corners = [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)].map(corner);
            corners.map(|corner| place.transform_point3(corner)).into()
        }))
    }

    fn of_outlines(outlines: impl Iterator<Item = Vec<DVec3>>) -> Self {
        let face = |corners: Vec<DVec3>| {
            let area: DVec3 = fan(&corners).map(|[a, b, c]| (b - a).cross(c - a)).sum();
            let normal = area.try_normalize()?;
            Some(Face { plane: Plane { normal, level: normal.dot(corners[0]) }, corners })
        };
        Self { faces: outlines.filter_map(face).collect() }
    }

    /// Each corner, once for every face that it is on.
    pub fn corners(&self) -> impl Iterator<Item = DVec3> + Clone {
        self.faces.iter().flat_map(|face| face.corners.iter().copied())
    }

    pub fn bounds(&self) -> [DVec3; 2] {
        let empty = [DVec3::MAX, DVec3::MIN];
        self.corners().fold(empty, |[low, high], corner| [low.min(corner), high.max(corner)])
    }

    /// How far a point is outside the face that it is farthest outside. It is negative within.
    pub fn distance(&self, point: DVec3) -> f64 {
        self.faces.iter().map(|face| face.plane.height(point)).reduce(f64::max).unwrap_or(f64::MAX)
    }

    /// Tetrahedra that fill it, each with its volume.
    pub fn tetrahedra(&self) -> impl Iterator<Item = (f64, [DVec3; 4])> {
        let apex = self.corners().next().unwrap_or_default();
        let triangles = self.faces.iter().flat_map(|face| fan(&face.corners));
        triangles.map(move |[a, b, c]| {
            ((a - apex).dot((b - apex).cross(c - apex)) / 6.0, [apex, a, b, c])
        })
    }

    /// Its volume and its middle.
    pub fn measure(&self) -> (f64, DVec3) {
        let (mut volume, mut moment) = (0.0, DVec3::ZERO);
        for (part, corners) in self.tetrahedra() {
            volume += part;
            moment += corners.iter().sum::<DVec3>() * (0.25 * part);
        }
        (volume, if volume > 0.0 { moment / volume } else { DVec3::ZERO })
    }

    /// Takes away all that lies before the plane.
    pub fn cut(&mut self, plane: Plane) {
        let heights = self.corners().map(|corner| plane.height(corner));
        let (low, high) =
            heights.fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)));
        let noise = IN_PLANE * (high - low).max(0.0);
        if high <= noise {
            return;
        } else if low >= -noise {
            return self.faces.clear();
        }
        let mut rim = Vec::new();
        self.faces.retain_mut(|face| {
            if face.corners.iter().any(|&corner| plane.height(corner) > noise) {
                face.corners = plane.clip(&face.corners, noise);
            }
            rim.extend(face.corners.iter().filter(|&&corner| plane.height(corner) >= -noise));
            face.corners.len() >= 3
        });
        let middle = rim.iter().sum::<DVec3>() / rim.len().max(1) as f64;
        let along = plane.normal.any_orthonormal_vector();
        let across = plane.normal.cross(along);
        let angle = |it: DVec3| (it - middle).dot(across).libm_atan2((it - middle).dot(along));
        let mut rim: Vec<_> = rim.into_iter().map(|corner| (angle(corner), corner)).collect();
        rim.sort_by(|a, b| a.0.total_cmp(&b.0));
        rim.dedup_by(|a, b| a.1.distance(b.1) <= noise);
        if rim.len() >= 3 {
            self.faces.push(Face { plane, corners: rim.into_iter().map(|it| it.1).collect() });
        }
    }

    /// It as a hull around its own middle, unless it is too thin to be one.
    pub fn to_part(&self) -> Option<Part> {
        let middle = self.measure().1.as_vec3();
        let local = |corner: DVec3| (corner - middle.as_dvec3()).as_vec3().to_array();
        let points: Vec<_> = self.corners().map(local).collect();
        Some(Part::new(Shape::hull(&points).ok()?).at(middle))
    }
}

/// From a part's own axes to those of the shape that holds it.
pub(super) fn place_of(part: &Part) -> DAffine3 {
    let rotation = Quat::from_array(part.rotation).as_dquat().normalize();
    DAffine3::from_rotation_translation(rotation, Vec3::from(part.position).as_dvec3())
}

fn gather(part: &Part, outer: DAffine3, all: &mut Vec<Polytope>) {
    let place = outer * place_of(part);
    match part.shape.kind() {
        ShapeKind::Compound(compound) => {
            compound.parts().iter().for_each(|inner| gather(inner, place, all));
        }
        ShapeKind::Mesh(mesh) => gather(&Part::new(mesh.decomposition().clone()), place, all),
        _ => all.extend(
            Some(Polytope::of_convex(&part.shape, place)).filter(|it| !it.faces.is_empty()),
        ),
    }
}

/// How many convex solids a shape is made of.
pub(super) fn convex_parts(shape: &Shape) -> usize {
    match shape.kind() {
        ShapeKind::Compound(it) => it.parts().iter().map(|part| convex_parts(&part.shape)).sum(),
        ShapeKind::Mesh(mesh) => convex_parts(mesh.decomposition()),
        _ => 1,
    }
}

/// Whether two boxes come within `gap` of each other.
pub(super) fn are_near(a: [DVec3; 2], b: [DVec3; 2], gap: f64) -> bool {
    (a[0].cmple(b[1] + gap) & b[0].cmple(a[1] + gap)).all()
}
