//! What queries take and give.

use glam::{DVec3, Vec3, Vec3A};

use crate::bodies::{BodyHandle, BodyKind, checked_position, checked_rotation};
use crate::collision::Filter;
use crate::error::{Error, Result, check_finite, check_range};
use crate::geometry::Shape;
use crate::portable::Quat;

/// How far a ray goes unless it is told, and the farthest that anything can be cast.
const FARTHEST: f32 = 1e9;

/// A line from a point, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Ray {
    origin: [f64; 3],
    direction: [f32; 3],
    length: f32,
}

impl Ray {
    /// A ray 1e9 long. `direction` may have any length but 0.
    pub fn new(origin: impl Into<[f32; 3]>, direction: impl Into<[f32; 3]>) -> Self {
        Self::precise(origin.into().map(f64::from), direction)
    }

    /// A ray from a point that is given in double precision.
    pub fn precise(origin: impl Into<[f64; 3]>, direction: impl Into<[f32; 3]>) -> Self {
        Self { origin: origin.into(), direction: direction.into(), length: FARTHEST }
    }

    /// Ends the ray after this distance.
    pub fn length(self, length: f32) -> Self {
        Self { length: if length == f32::INFINITY { FARTHEST } else { length }, ..self }
    }

    pub(super) fn path(&self) -> Result<Path> {
        check_finite("direction", &self.direction)?;
        check_range("length", self.length, 0.0, FARTHEST)?;
        let Some(direction) = Vec3::from(self.direction).as_dvec3().try_normalize() else {
            return Err(Error::invalid(
                "direction",
                "[0, 0, 0] points nowhere; give one that does",
            ));
        };
        let origin = checked_position(self.origin)?;
        Ok(Path { origin, direction: direction.as_vec3a(), length: self.length })
    }
}

/// A checked ray.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub origin: DVec3,
    /// A unit vector.
    pub direction: Vec3A,
    pub length: f32,
}

/// A shape and its pose, to look for overlaps with or to cast. It is a solid, as on a dynamic body.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct QueryShape {
    pub(super) shape: Shape,
    position: [f64; 3],
    rotation: [f32; 4],
}

impl QueryShape {
    /// The shape, at the origin and unturned.
    pub fn new(shape: Shape) -> Self {
        Self { shape, position: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0] }
    }

    /// Places the shape's origin.
    pub fn at(self, position: impl Into<[f32; 3]>) -> Self {
        self.at_precise(position.into().map(f64::from))
    }

    /// Puts its origin at a position that is given in double precision.
    pub fn at_precise(self, position: impl Into<[f64; 3]>) -> Self {
        Self { position: position.into(), ..self }
    }

    /// Turns the shape by a quaternion `[x, y, z, w]` of any length but 0.
    pub fn rotation(self, rotation: impl Into<[f32; 4]>) -> Self {
        Self { rotation: rotation.into(), ..self }
    }

    /// Its way when it moves by `travel`, and its unit rotation.
    pub(super) fn path(&self, travel: [f32; 3]) -> Result<(Path, Quat)> {
        self.shape.validate()?;
        if !self.shape.can_be_solved() {
            let problem = "a query cannot be made with a plane or a height field; use a box";
            return Err(Error::invalid("shape", problem));
        }
        travel.iter().try_for_each(|&part| check_range("travel", part, -FARTHEST, FARTHEST))?;
        let (origin, travel) = (checked_position(self.position)?, Vec3A::from(travel));
        let path =
            Path { origin, direction: travel.normalize_or(Vec3A::Y), length: travel.length() };
        Ok((path, checked_rotation(self.rotation)?))
    }
}

/// The bodies that a query may find. By default, all but sensors.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct QueryFilter {
    mask: u32,
    kinds: Vec<BodyKind>,
    sensors: bool,
    excluded: Vec<BodyHandle>,
}

impl Default for QueryFilter {
    fn default() -> Self {
        Self { mask: u32::MAX, kinds: Vec::new(), sensors: false, excluded: Vec::new() }
    }
}

impl QueryFilter {
    /// Only bodies whose [group](crate::Body::group) meets this mask.
    pub fn mask(self, mask: u32) -> Self {
        Self { mask, ..self }
    }

    /// Only bodies of this kind, and of any others that are named so.
    pub fn kind(mut self, kind: BodyKind) -> Self {
        self.kinds.push(kind);
        self
    }

    /// Whether sensors are found too.
    pub fn sensors(self, sensors: bool) -> Self {
        Self { sensors, ..self }
    }

    /// Never this body, such as the one that is asking.
    pub fn exclude(mut self, body: BodyHandle) -> Self {
        self.excluded.push(body);
        self
    }

    /// Whether a body, or any of a set of bodies, may be wanted.
    #[inline]
    pub(super) fn may_admit(&self, filter: &Filter) -> bool {
        filter.is_among(self.mask, if self.sensors { u8::MAX } else { !Filter::SENSOR })
    }

    pub(super) fn admits(&self, body: BodyHandle, kind: BodyKind) -> bool {
        (self.kinds.is_empty() || self.kinds.contains(&kind)) && !self.excluded.contains(&body)
    }
}

/// What a ray or a moving shape meets first.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The body.
    pub body: BodyHandle,
    /// How far the ray or the shape went. It is 0 if it started inside the body.
    pub distance: f32,
    /// Where they touch, in world space.
    pub point: [f64; 3],
    /// The unit vector out of the body there.
    pub normal: [f32; 3],
}
