//! Shapes as the file gives them.

use std::fmt;
use std::sync::Arc;

use serde::de::{Error as _, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::listed_shape::{HeightFieldSpec, HullSpec, MeshSpec, PartSpec};
use super::messages::unknown;
use super::numbers::{narrow, widen};
use super::variety::{Choice, ONLY_FOR_COPIES};
use crate::{Error, Result, Shape, ShapeKind};

const KINDS: &[&str] = &[
    "sphere",
    "box",
    "capsule",
    "cylinder",
    "cone",
    "plane",
    "hull",
    "mesh",
    "height_field",
    "compound",
    "mix",
];

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum ShapeSpec {
    Sphere(f64),
    Box([f64; 3]),
    Capsule(Capsule),
    Cylinder(Capsule),
    Cone(Capsule),
    Plane([f64; 3]),
    Hull(Box<HullSpec>),
    Mesh(Box<MeshSpec>),
    HeightField(Box<HeightFieldSpec>),
    Compound(Vec<PartSpec>),
    /// What the [`Assets`](super::assets::Assets) make of the four above. It is written by name.
    /// One that came from a scene file keeps what the file gave, for its digits.
    #[serde(skip)]
    Built(Shape, Option<Arc<ShapeSpec>>),
    /// Shapes of which each copy of a body takes one.
    Mix(Vec<Choice>),
    /// A key of `shapes`, until the assets put the shape in its place.
    #[serde(untagged)]
    Named(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"an object such as {"radius": 1, "half_height": 2}"#)]
pub(crate) struct Capsule {
    pub(crate) radius: f64,
    pub(crate) half_height: f64,
}

impl ShapeSpec {
    pub(crate) fn to_shape(&self) -> Result<Shape> {
        match self {
            Self::Sphere(radius) => Ok(Shape::sphere(*radius as f32)),
            Self::Box(half_extents) => {
                let [x, y, z] = narrow(*half_extents);
                Ok(Shape::cuboid(x, y, z))
            }
            Self::Capsule(sizes) => {
                Ok(Shape::capsule(sizes.radius as f32, sizes.half_height as f32))
            }
            Self::Cylinder(sizes) => {
                Ok(Shape::cylinder(sizes.radius as f32, sizes.half_height as f32))
            }
            Self::Cone(sizes) => Ok(Shape::cone(sizes.radius as f32, sizes.half_height as f32)),
            Self::Plane(normal) => Ok(Shape::plane(narrow(*normal))),
            Self::Built(shape, _) => Ok(shape.clone()),
            Self::Mix(_) => Err(Error::invalid("shape.mix", ONLY_FOR_COPIES)),
            _ => Err(Error::invalid("shape", "it has not been built; save the scene again")),
        }
    }

    /// The named shapes that it uses.
    pub(crate) fn names(&self) -> Vec<&str> {
        match self {
            Self::Named(name) => vec![name],
            Self::Compound(parts) => parts.iter().flat_map(|part| part.shape.names()).collect(),
            Self::Mix(choices) => choices.iter().flat_map(|it| it.shape.names()).collect(),
            _ => Vec::new(),
        }
    }
}

impl From<&Shape> for ShapeSpec {
    fn from(shape: &Shape) -> Self {
        let sizes = |radius, half| Capsule { radius: widen(radius), half_height: widen(half) };
        match *shape.kind() {
            ShapeKind::Sphere { radius } => Self::Sphere(widen(radius)),
            ShapeKind::Cuboid { half_extents } => Self::Box(half_extents.map(widen)),
            ShapeKind::Capsule { radius, half_height } => Self::Capsule(sizes(radius, half_height)),
            ShapeKind::Cylinder { radius, half_height } => {
                Self::Cylinder(sizes(radius, half_height))
            }
            ShapeKind::Cone { radius, half_height } => Self::Cone(sizes(radius, half_height)),
            ShapeKind::Plane { normal } => Self::Plane(normal.map(widen)),
            _ => Self::Built(shape.clone(), None),
        }
    }
}

impl<'de> Deserialize<'de> for ShapeSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor)
    }
}

struct ShapeVisitor;

impl<'de> Visitor<'de> for ShapeVisitor {
    type Value = ShapeSpec;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(r#"a shape such as {"sphere": 0.5}, or a name from "shapes""#)
    }

    fn visit_str<E>(self, name: &str) -> Result<ShapeSpec, E> {
        Ok(ShapeSpec::Named(name.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<ShapeSpec, A::Error> {
        let not_one =
            || A::Error::custom("a shape has exactly one key, such as sphere, box or hull");
        let shape = match map.next_key::<String>()?.ok_or_else(not_one)?.as_str() {
            "sphere" => ShapeSpec::Sphere(map.next_value()?),
            "box" => ShapeSpec::Box(map.next_value()?),
            "capsule" => ShapeSpec::Capsule(map.next_value()?),
            "cylinder" => ShapeSpec::Cylinder(map.next_value()?),
            "cone" => ShapeSpec::Cone(map.next_value()?),
            "plane" => ShapeSpec::Plane(map.next_value()?),
            "hull" => ShapeSpec::Hull(map.next_value()?),
            "mesh" => ShapeSpec::Mesh(map.next_value()?),
            "height_field" => ShapeSpec::HeightField(map.next_value()?),
            "compound" => ShapeSpec::Compound(map.next_value()?),
            "mix" => ShapeSpec::Mix(map.next_value()?),
            kind => return Err(A::Error::custom(unknown("shape", kind, KINDS.iter().copied()))),
        };
        match map.next_key::<String>()? {
            None => Ok(shape),
            Some(_) => Err(not_one()),
        }
    }
}
