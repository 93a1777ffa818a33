//! Shapes as the file gives them, and its table of named ones.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Error as _, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::listed_shape::{Listed, SharedSpec};
use super::messages::{map_place, quoted, unknown};
use super::numbers::{narrow, widen};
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
];

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum ShapeSpec {
    Sphere(f64),
    Box([f64; 3]),
    Capsule(Capsule),
    Cylinder(Capsule),
    Cone(Capsule),
    Plane([f64; 3]),
    /// A hull, a mesh, a height field or a compound.
    #[serde(untagged)]
    Shared(SharedSpec),
    /// A key of `shapes`, until [`NamedShapes::resolve`] puts the shape in its place.
    #[serde(untagged)]
    Named(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an object such as {"radius": 1, "half_height": 2}"#)]
pub(super) struct Capsule {
    pub(super) radius: f64,
    pub(super) half_height: f64,
}

impl ShapeSpec {
    pub(super) fn to_shape(&self) -> Result<Shape> {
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
            Self::Shared(shared) => shared.to_shape(),
            Self::Named(name) => {
                let problem = format!("{} is a name; give the shape itself here", quoted(name));
                Err(Error::invalid("shape", problem))
            }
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
            _ => Self::Shared(shape.clone().into()),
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
            "hull" => Listed::Hull(map.next_value()?).into(),
            "mesh" => Listed::Mesh(map.next_value()?).into(),
            "height_field" => Listed::HeightField(map.next_value()?).into(),
            "compound" => Listed::Compound(map.next_value()?).into(),
            kind => return Err(A::Error::custom(unknown("shape", kind, KINDS.iter().copied()))),
        };
        match map.next_key::<String>()? {
            None => Ok(shape),
            Some(_) => Err(not_one()),
        }
    }
}

/// The file's `shapes`.
#[derive(Default)]
pub(super) struct NamedShapes(BTreeMap<String, ShapeSpec>);

impl NamedShapes {
    pub(super) fn validate(&self) -> Result<()> {
        self.0.iter().try_for_each(|(name, spec)| {
            spec.to_shape().and_then(|shape| shape.validate()).map_err(|error| {
                map_place(error, |place| place.replacen("shape", &format!("shapes.{name}"), 1))
            })
        })
    }

    /// Replaces a name by the shape that it stands for.
    pub(super) fn resolve(&self, spec: &mut ShapeSpec) -> Result<()> {
        let ShapeSpec::Named(name) = spec else { return Ok(()) };
        let problem = match self.0.get(name) {
            Some(shape) => {
                *spec = shape.clone();
                return Ok(());
            }
            None if self.0.is_empty() => format!(
                r#"no shape is named {}; define it under "shapes", or give one such as {{"sphere": 0.5}}"#,
                quoted(name)
            ),
            None => unknown("shape name", name, self.0.keys().map(String::as_str)),
        };
        Err(Error::invalid("shape", problem))
    }
}

// A derived map would keep the last of two equal names without a word.
impl<'de> Deserialize<'de> for NamedShapes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for NamedShapes {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(r#"an object such as {"ball": {"sphere": 0.5}}"#)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(name) = map.next_key::<String>()? {
            if self.0.contains_key(&name) {
                let problem = format!("two shapes are named {}; rename one", quoted(&name));
                return Err(A::Error::custom(problem));
            }
            self.0.insert(name, map.next_value()?);
        }
        Ok(self)
    }
}
