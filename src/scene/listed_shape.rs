//! The shapes that a file gives as lists. Each is built once, as it is read, and then shared.

use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use super::messages::map_place;
use super::numbers::{narrow, widen};
use super::shape::ShapeSpec;
use crate::{Error, Part, Result, Shape, ShapeKind};

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Listed {
    Hull(Vec<[f64; 3]>),
    Mesh(MeshSpec),
    HeightField(HeightFieldSpec),
    Compound(Vec<PartSpec>),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an object with "vertices" and "triangles""#)]
pub(super) struct MeshSpec {
    vertices: Vec<[f64; 3]>,
    triangles: Vec<[u32; 3]>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an object with "heights" and "spacing""#)]
pub(super) struct HeightFieldSpec {
    /// Rows that run along x.
    heights: Vec<Vec<f64>>,
    spacing: [f64; 2],
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"a part such as {"shape": {"sphere": 0.5}}"#)]
pub(super) struct PartSpec {
    shape: ShapeSpec,
    position: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
}

impl Listed {
    fn build(&self) -> Result<Shape> {
        let points = |list: &[[f64; 3]]| list.iter().copied().map(narrow).collect::<Vec<_>>();
        match self {
            Self::Hull(list) => Shape::hull(&points(list)),
            Self::Mesh(mesh) => Shape::mesh(&points(&mesh.vertices), &mesh.triangles),
            Self::HeightField(HeightFieldSpec { heights, spacing }) => {
                let columns = heights.first().map_or(0, Vec::len);
                if let Some(row) = heights.iter().position(|row| row.len() != columns) {
                    let problem = format!("the first row has {columns} heights; give as many here");
                    return Err(Error::invalid(
                        format!("shape.height_field.heights[{row}]"),
                        problem,
                    ));
                }
                let heights: Vec<_> = heights.iter().flatten().map(|&y| y as f32).collect();
                Shape::height_field(&heights, columns, narrow(*spacing))
            }
            Self::Compound(parts) => {
                let part = |(index, spec): (usize, &PartSpec)| {
                    let within = |place: &str| format!("shape.compound[{index}].{place}");
                    let shape = spec.shape.to_shape();
                    let usual =
                        Part::new(shape.map_err(|error| map_place(error, |at| within(&at)))?);
                    let position = spec.position.map_or(usual.position, narrow);
                    let rotation = spec.rotation.map_or(usual.rotation, narrow);
                    Ok(usual.at(position).rotation(rotation))
                };
                Shape::compound(parts.iter().enumerate().map(part).collect::<Result<Vec<_>>>()?)
            }
        }
    }

    fn of(shape: &Shape) -> Option<Self> {
        let points = |list: &[[f32; 3]]| list.iter().map(|point| point.map(widen)).collect();
        Some(match shape.kind() {
            ShapeKind::Hull(hull) => Self::Hull(points(hull.points())),
            ShapeKind::Mesh(mesh) => Self::Mesh(MeshSpec {
                vertices: points(mesh.vertices()),
                triangles: mesh.triangles().to_vec(),
            }),
            ShapeKind::HeightField(field) => {
                let heights: Vec<_> = field.heights().map(widen).collect();
                let heights = heights.chunks(field.columns()).map(<[f64]>::to_vec).collect();
                Self::HeightField(HeightFieldSpec { heights, spacing: field.spacing().map(widen) })
            }
            ShapeKind::Compound(compound) => {
                let spec = |part: &Part| PartSpec {
                    shape: (&part.shape).into(),
                    position: Some(part.position.map(widen)),
                    rotation: Some(part.rotation.map(widen)),
                };
                Self::Compound(compound.parts().iter().map(spec).collect())
            }
            _ => return None,
        })
    }
}

/// The shape, or the place and problem of its refusal, which is reported with the body's path.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct SharedSpec(Result<Shape, Arc<[String; 2]>>);

impl SharedSpec {
    pub(super) fn to_shape(&self) -> Result<Shape> {
        self.0.clone().map_err(|refusal| Error::invalid(&refusal[0], &refusal[1]))
    }
}

impl From<Shape> for SharedSpec {
    fn from(shape: Shape) -> Self {
        Self(Ok(shape))
    }
}

impl From<Listed> for ShapeSpec {
    fn from(listed: Listed) -> Self {
        Self::Shared(SharedSpec(listed.build().map_err(|error| match error {
            Error::Invalid { place, problem } => Arc::new([place, problem]),
            other => Arc::new(["shape".into(), other.to_string()]),
        })))
    }
}

impl Serialize for SharedSpec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.as_ref().ok().and_then(Listed::of).serialize(serializer)
    }
}
