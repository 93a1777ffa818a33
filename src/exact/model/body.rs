//! A body's constants: its shape, mass and surface.

use std::sync::Arc;

use glam::{DMat3, DVec3};
use serde::Deserialize;
use serde_json::Value;

use super::spec::{self, BodySpec, Keys, ShapeSpec, lacks};
use crate::Result;
use crate::exact::geometry::{Moments, Shape, Solid, hull};
use crate::exact::solver::Mass;
use crate::exact::state::{Pose, SpatialVector, State};

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub name: Option<String>,
    pub is_alive: bool,
    /// In its own axes. Only a living dynamic body has one.
    pub mass: Option<Mass>,
    /// The mass centre, from the shape's origin.
    pub centre: DVec3,
    /// It has no parts if the body meets nothing.
    pub shape: Arc<Shape>,
    pub friction: f64,
    pub rolling_resistance: f64,
    pub restitution: f64,
    damping: [f64; 2],
    group: u32,
    mask: u32,
    /// What the timeline pushes it with until the next output.
    pub push: SpatialVector,
}

impl Body {
    pub fn world() -> Self {
        Self { is_alive: true, ..Self::default() }
    }

    pub fn new(keys: &Keys, named_shapes: &Keys) -> Result<(Self, State)> {
        let spec: BodySpec = spec::read(keys)?;
        spec::refuse_others(&spec.others, &["color", "tag", "contact_events"])?;
        let is_dynamic = match spec.r#type.as_deref() {
            None | Some("dynamic") => true,
            Some("static" | "kinematic") => false,
            Some(other) => return Err(lacks("type", &format!("{other} bodies"))),
        };
        let [group, mask] = [spec.group, spec.mask].map(|bits| bits.unwrap_or(u32::MAX));
        let collides = group != 0 && mask != 0;
        let mut builder = Builder { named_shapes, is_dynamic, collides, parts: Vec::new() };
        let moments = builder.add(&spec.shape, &Pose::default())?;
        let natural = || if is_dynamic { moments.centre() } else { DVec3::ZERO };
        let body = Self {
            is_alive: true,
            mass: is_dynamic.then(|| mass(&spec, &moments)),
            centre: spec.center_of_mass.map_or_else(natural, DVec3::from),
            shape: Arc::new(Shape::new(if collides { builder.parts } else { Vec::new() })),
            friction: match &spec.friction {
                Value::Null => 0.6,
                given => given.as_f64().unwrap_or(f64::INFINITY),
            },
            rolling_resistance: spec.rolling_resistance.unwrap_or(0.0),
            restitution: spec.restitution.unwrap_or(0.0),
            damping: [spec.linear_damping, spec.angular_damping].map(|it| it.unwrap_or(0.0)),
            group,
            mask,
            push: SpatialVector::default(),
            name: spec.name,
        };
        let [linear, angular] = [spec.velocity, spec.angular_velocity].map(spec::vector);
        let origin =
            Pose { position: spec::vector(spec.position), rotation: spec::rotation(spec.rotation) };
        let state =
            State { pose: body.pose_at(origin), velocity: SpatialVector { linear, angular } };
        Ok((body, state))
    }

    /// The pose of its mass centre, when its shape's origin has this one.
    pub fn pose_at(&self, origin: Pose) -> Pose {
        Pose { position: origin.point(self.centre), ..origin }
    }

    /// The state of its shape's origin.
    pub fn origin(&self, state: &State) -> State {
        let point = state.point(-self.centre);
        let velocity = SpatialVector { linear: point.rate, ..state.velocity };
        State { pose: Pose { position: point.value, ..state.pose }, velocity }
    }

    pub fn may_meet(&self, other: &Self) -> bool {
        (self.mass.is_some() || other.mass.is_some())
            && self.group & other.mask != 0
            && other.group & self.mask != 0
    }

    pub fn mass_at(&self, state: &State) -> Option<Mass> {
        let axes = DMat3::from_quat(state.pose.rotation);
        let turned = |tensor: DMat3| axes * tensor * axes.transpose();
        self.mass.map(|it| Mass {
            inertia: turned(it.inertia),
            inverse_inertia: turned(it.inverse_inertia),
            ..it
        })
    }

    /// Its weight, drag and gyroscopic torque, and the timeline's push.
    pub fn load(&self, mass: &Mass, state: &State, gravity: DVec3) -> SpatialVector {
        let momentum = mass.times(state.velocity);
        let linear = gravity * mass.mass - momentum.linear * self.damping[0];
        let gyroscopic = momentum.angular.cross(state.velocity.angular);
        self.push
            + SpatialVector { linear, angular: gyroscopic - momentum.angular * self.damping[1] }
    }
}

fn mass(spec: &BodySpec, moments: &Moments) -> Mass {
    let mass = spec.mass.unwrap_or(spec.density.unwrap_or(1000.0) * moments.volume);
    let inertia = match spec.inertia.as_deref() {
        Some(&[xx, yy, zz]) => DMat3::from_diagonal(DVec3::new(xx, yy, zz)),
        Some(&[xx, yy, zz, xy, xz, yz]) => {
            DMat3::from_cols_array(&[xx, xy, xz, xy, yy, yz, xz, yz, zz])
        }
        _ => moments.inertia() * mass,
    };
    if mass == 0.0 {
        return Mass { mass, inertia, inverse_mass: 1.0, inverse_inertia: DMat3::IDENTITY * 100.0 };
    }
    Mass { mass, inertia, inverse_mass: mass.recip(), inverse_inertia: inertia.inverse() }
}

struct Builder<'a> {
    named_shapes: &'a Keys,
    is_dynamic: bool,
    collides: bool,
    parts: Vec<Solid>,
}

impl Builder<'_> {
    /// Adds the parts of a shape in this pose, and gives its moments.
    fn add(&mut self, shape: &Value, pose: &Pose) -> Result<Moments> {
        let shape = shape.as_str().and_then(|name| self.named_shapes.get(name)).unwrap_or(shape);
        let unreadable = |error| lacks("shape", &format!("reading of this shape ({error})"));
        let unless_aloof = |what: &str, moments| match self.collides {
            true => Err(lacks("shape", &format!("contact for {what}, unless their mask is 0"))),
            false => Ok((None, moments)),
        };
        let (solid, moments) = match ShapeSpec::deserialize(shape).map_err(unreadable)? {
            ShapeSpec::Sphere(radius) => {
                (Some(Solid::capsule(radius, 0.0)), Moments::capsule(radius, 0.0))
            }
            ShapeSpec::Capsule { radius, half_height } => {
                (Some(Solid::capsule(radius, half_height)), Moments::capsule(radius, half_height))
            }
            ShapeSpec::Box(half) => {
                (Some(Solid::cuboid(half.into())), Moments::cuboid(half.into()))
            }
            ShapeSpec::Cylinder { radius, half_height } => {
                unless_aloof("cylinders", Moments::cylinder(radius, half_height))?
            }
            ShapeSpec::Cone { radius, half_height } => {
                unless_aloof("cones", Moments::cone(radius, half_height))?
            }
            ShapeSpec::Plane(normal) => {
                (Some(Solid::half_space(DVec3::from(normal).normalize())), Moments::NONE)
            }
            ShapeSpec::Hull(points) => {
                let corners: Vec<_> = points.into_iter().map(DVec3::from).collect();
                let outlines = hull::outlines(&corners)
                    .ok_or_else(|| lacks("shape", "hulls whose corners are so nearly in line"))?;
                let moments = Moments::polytope(&corners, &outlines);
                (Some(Solid::polytope(corners, &outlines)), moments)
            }
            ShapeSpec::Mesh { .. } if self.is_dynamic => {
                return Err(lacks("shape", "dynamic meshes, only hulls and compounds of them"));
            }
            ShapeSpec::Mesh { vertices, triangles } => {
                let corner = |at: usize| pose.point(vertices[at].into());
                self.parts.extend(triangles.iter().map(|it| Solid::triangle(it.map(corner))));
                (None, Moments::NONE)
            }
            ShapeSpec::Compound(parts) => {
                return parts.iter().try_fold(Moments::NONE, |sum, part| {
                    Ok(sum.plus(self.add(&part.shape, &pose.carry(&part.pose()))?))
                });
            }
        };
        self.parts.extend(solid.map(|solid| solid.placed(pose)));
        Ok(moments.placed(pose))
    }
}
