//! The shapes that a file gives as lists, or as the name of a mesh file.

use std::collections::HashMap;
use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::assets::Use;
use super::numbers::{narrow, widen};
use super::shape::ShapeSpec;
use crate::{Error, HeightField, Mesh, Part, Result, Shape};

/// Either `vertices` and `triangles`, or a `file`.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = r#"an object with "vertices" and "triangles", or a "file""#
)]
pub(crate) struct MeshSpec {
    vertices: Option<Vec<[f64; 3]>>,
    triangles: Option<Vec<[u32; 3]>>,
    pub(crate) file: Option<String>,
    scale: Option<Factors>,
    /// Whether each object in the file is a part of a compound.
    separate: Option<bool>,
}

/// A list of points, or an object with a `file`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub(crate) enum HullSpec {
    Points(Vec<[f64; 3]>),
    File(FileSpec),
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct FileSpec {
    pub(crate) file: String,
    pub(crate) scale: Option<Factors>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "a scale is a number, or a list of three")]
pub(crate) enum Factors {
    All(f64),
    Each([f64; 3]),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"an object with "heights" and "spacing""#)]
pub(crate) struct HeightFieldSpec {
    /// Rows that run along x.
    heights: Vec<Vec<f64>>,
    spacing: [f64; 2],
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"a part such as {"shape": {"sphere": 0.5}}"#)]
pub(crate) struct PartSpec {
    pub(crate) shape: ShapeSpec,
    pub(crate) position: Option<[f64; 3]>,
    pub(crate) rotation: Option<[f64; 4]>,
}

fn per_axis(factors: Option<Factors>) -> [f64; 3] {
    match factors.unwrap_or(Factors::All(1.0)) {
        Factors::All(factor) => [factor; 3],
        Factors::Each(factors) => factors,
    }
}

/// The factor along each axis. `place` is the key that they stand under.
pub(crate) fn checked_scale(place: &str, factors: Option<Factors>) -> Result<[f32; 3]> {
    let scale = narrow(per_axis(factors));
    if scale.iter().all(|factor| factor.is_normal()) {
        return Ok(scale);
    }
    let problem = "use finite factors other than 0, such as 0.001 for a file in millimetres";
    Err(Error::invalid(format!("{place}.scale"), problem))
}

pub(crate) fn narrowed(points: &[[f64; 3]]) -> Vec<[f32; 3]> {
    points.iter().copied().map(narrow).collect()
}

pub(crate) fn widened(points: &[[f32; 3]]) -> Vec<[f64; 3]> {
    points.iter().map(|point| point.map(widen)).collect()
}

/// The points of a built hull or mesh, with the digits that they had in `given`, if it lists them.
pub(crate) fn with_own_digits(points: &[[f32; 3]], given: Option<&ShapeSpec>) -> Vec<[f64; 3]> {
    let (listed, scale) = match given {
        Some(ShapeSpec::Hull(hull)) => match &**hull {
            HullSpec::Points(points) => (&points[..], [1.0; 3]),
            HullSpec::File(_) => return widened(points),
        },
        Some(ShapeSpec::Mesh(mesh)) => {
            (mesh.vertices.as_deref().unwrap_or_default(), per_axis(mesh.scale))
        }
        _ => return widened(points),
    };
    let by_bits = |point: &[f64; 3]| {
        let bits = [0, 1, 2].map(|axis| (point[axis] as f32 * scale[axis] as f32).to_bits());
        (bits, [0, 1, 2].map(|axis| point[axis] * scale[axis]))
    };
    let digits: HashMap<_, _> = listed.iter().map(by_bits).collect();
    let own = |point: &[f32; 3]| digits.get(&point.map(f32::to_bits)).copied();
    points.iter().map(|point| own(point).unwrap_or_else(|| point.map(widen))).collect()
}

impl MeshSpec {
    /// The mesh. `import` makes it from a file, at a scale.
    pub(crate) fn build(
        &self,
        import: impl FnOnce(&str, Use, [f32; 3]) -> Result<Shape>,
    ) -> Result<Shape> {
        let scale = checked_scale("shape.mesh", self.scale)?;
        match (&self.file, &self.vertices, &self.triangles) {
            (Some(file), None, None) if self.separate == Some(true) => {
                import(file, Use::Parts, scale)
            }
            (Some(file), None, None) => import(file, Use::Mesh, scale),
            (None, ..) if self.separate == Some(true) => Err(Error::invalid(
                "shape.mesh.separate",
                "only a file has objects; list a compound",
            )),
            (None, Some(vertices), Some(triangles)) => {
                let scaled =
                    |vertex: &[f64; 3]| [0, 1, 2].map(|axis| vertex[axis] as f32 * scale[axis]);
                Shape::mesh(&vertices.iter().map(scaled).collect::<Vec<_>>(), triangles)
            }
            _ => Err(Error::invalid("shape.mesh", "give either vertices and triangles, or a file")),
        }
    }
}

impl From<&Mesh> for MeshSpec {
    fn from(mesh: &Mesh) -> Self {
        let (vertices, triangles) = (widened(mesh.vertices()), mesh.triangles().to_vec());
        Self { vertices: Some(vertices), triangles: Some(triangles), ..Self::default() }
    }
}

impl HeightFieldSpec {
    pub(crate) fn build(&self) -> Result<Shape> {
        let columns = self.heights.first().map_or(0, Vec::len);
        if let Some(row) = self.heights.iter().position(|row| row.len() != columns) {
            let problem = format!("the first row has {columns} heights; give as many here");
            return Err(Error::invalid(format!("shape.height_field.heights[{row}]"), problem));
        }
        let heights: Vec<_> = self.heights.iter().flatten().map(|&y| y as f32).collect();
        Shape::height_field(&heights, columns, narrow(self.spacing))
    }
}

impl From<&HeightField> for HeightFieldSpec {
    fn from(field: &HeightField) -> Self {
        let heights: Vec<_> = field.heights().map(widen).collect();
        let heights = heights.chunks(field.columns()).map(<[f64]>::to_vec).collect();
        Self { heights, spacing: field.spacing().map(widen) }
    }
}

impl PartSpec {
    pub(crate) fn of(part: &Part, shape: ShapeSpec) -> Self {
        let usual = Part::new(part.shape.clone());
        Self {
            shape,
            position: (part.position != usual.position).then(|| part.position.map(widen)),
            rotation: (part.rotation != usual.rotation).then(|| part.rotation.map(widen)),
        }
    }

    pub(crate) fn to_part(&self) -> Result<Part> {
        let usual = Part::new(self.shape.to_shape()?);
        let position = self.position.map_or(usual.position, narrow);
        let rotation = self.rotation.map_or(usual.rotation, narrow);
        Ok(usual.at(position).rotation(rotation))
    }
}

// A derived untagged enum would copy every point, and say only that no variant matched.
impl<'de> Deserialize<'de> for HullSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(HullVisitor)
    }
}

struct HullVisitor;

impl<'de> Visitor<'de> for HullVisitor {
    type Value = HullSpec;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(r#"a list of points, or an object such as {"file": "part.stl"}"#)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<HullSpec, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(HullSpec::Points)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<HullSpec, A::Error> {
        FileSpec::deserialize(MapAccessDeserializer::new(map)).map(HullSpec::File)
    }
}
