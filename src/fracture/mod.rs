//! Bodies that break: their pieces, the glue between those, and what a load or a blow does to it.
//!
//! Glued pieces move as one rigid body, so nothing here runs in the solver. All of it works in that
//! body's own axes, in double precision. docs/fracture.md gives the method.

mod blow;
mod cracks;
mod footprint;
mod pieces;
mod polytope;
mod rigid;
mod stress;
mod voronoi;

use serde::{Deserialize, Serialize};

pub(crate) use blow::{Damage, Hit, Ram};
pub(crate) use cracks::Cracks;
pub(crate) use footprint::Loads;
pub(crate) use pieces::Pieces;
pub(crate) use rigid::Rigid;

use crate::error::{Error, Result, check_range};
use crate::geometry::{Shape, ShapeKind};

/// The least size of an average piece, which leaves the smaller ones thick enough to be hulls.
const SMALLEST_PIECE: f64 = 1e-4;

/// How a body breaks: into which pieces, and under what stress.
///
/// ```
/// use rockfall::{Body, Fracture, Shape};
///
/// let wall = Body::dynamic(Shape::cuboid(2.0, 1.5, 0.1)).fracture(Fracture::new(150, 2e5).seed(7));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"an object such as {"pieces": 100, "strength": 1e6}"#)]
#[must_use]
pub struct Fracture {
    /// Without it, the pieces are the parts of a compound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) pieces: Option<u32>,
    pub(crate) strength: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) seed: Option<u64>,
}

impl Fracture {
    /// The most pieces in one body.
    pub const MOST_PIECES: u32 = 2000;

    /// Cuts the shape into this many convex pieces, glued with this tensile strength in pascals.
    pub fn new(pieces: u32, strength: f32) -> Self {
        Self { pieces: Some(pieces), strength, seed: None }
    }

    /// Takes the parts of a [compound](Shape::compound) as the pieces, glued where they touch.
    pub fn of_parts(strength: f32) -> Self {
        Self { pieces: None, strength, seed: None }
    }

    /// Chooses another pattern of cuts. It is 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// The tension that the glue bears, in pascals.
    pub fn strength(&self) -> f32 {
        self.strength
    }

    /// The most bodies that a body of this shape can become.
    pub(crate) fn count(&self, shape: &Shape) -> usize {
        match (self.pieces, shape.kind()) {
            (Some(pieces), _) => polytope::convex_parts(shape).max(pieces as usize),
            (None, ShapeKind::Compound(compound)) => compound.parts().len(),
            (None, _) => 1,
        }
    }

    /// `shape` must be valid, and a solid.
    pub(crate) fn validate(&self, shape: &Shape) -> Result<()> {
        check_range("fracture.strength", self.strength, 0.0, 1e18)?;
        let refuse = |key: &str, problem: &str| Err(Error::invalid(key, problem));
        match self.pieces {
            Some(pieces) => {
                check_range("fracture.pieces", pieces, 2, Self::MOST_PIECES)?;
                if shape.volume() < f64::from(pieces) * SMALLEST_PIECE.powi(3) {
                    let problem = "the pieces would be smaller than 1e-4 across; ask for fewer";
                    return refuse("fracture.pieces", problem);
                }
            }
            None if !matches!(shape.kind(), ShapeKind::Compound(_)) => {
                let problem = r#"say how many; only a compound, or a mesh file with "separate", has pieces of its own"#;
                return refuse("fracture.pieces", problem);
            }
            None if self.seed.is_some() => {
                let problem = "nothing is cut without pieces; give those, or leave the seed out";
                return refuse("fracture.seed", problem);
            }
            None => {}
        }
        let (count, limit) = (self.count(shape), Self::MOST_PIECES);
        if count > limit as usize {
            let problem =
                format!("the shape's {count} parts pass the limit of {limit} pieces; use fewer");
            return refuse("fracture", &problem);
        }
        Ok(())
    }
}
