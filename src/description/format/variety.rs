//! How the copies of a grid, a fill or an emitter differ: a mix of shapes, sizes and a palette.

use serde::{Deserialize, Serialize};

use super::body::BodySpec;
use super::color::check_opacity;
use super::messages::within;
use super::random::{Draws, Stream};
use super::shape::ShapeSpec;
use crate::description::scatter::{Mix, Stock};
use crate::{Error, Result};

const MOST_COLORS: usize = 1000;
pub(crate) const ONLY_FOR_COPIES: &str =
    "it is for the copies of a body; give that a repeat or a fill, or put it in an emitter";

/// One of the shapes of a `mix`.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = r#"an entry such as {"shape": {"sphere": 1}, "weight": 2}"#
)]
pub(crate) struct Choice {
    pub(crate) shape: ShapeSpec,
    weight: Option<f64>,
}

impl BodySpec {
    /// The first of its keys that makes copies differ.
    pub(crate) fn varied_by(&self) -> Option<&'static str> {
        let keys = [
            ("shape.mix", matches!(self.shape, ShapeSpec::Mix(_))),
            ("sizes", self.sizes.is_some()),
            ("palette", self.palette.is_some()),
        ];
        keys.into_iter().find_map(|(key, is_given)| is_given.then_some(key))
    }

    /// The seed of its grid or its fill.
    pub(crate) fn seed(&self) -> u64 {
        let of_fill = || self.fill.as_ref()?.seed;
        self.repeat.as_ref().map_or_else(of_fill, |repeat| repeat.seed).unwrap_or(0)
    }

    /// What its copies are drawn from. It refuses an entry of which a world would refuse any.
    pub(crate) fn stock(&self) -> Result<Stock> {
        check_opacity(self.opacity.as_deref())?;
        if let Some(palette) = &self.palette {
            if self.color.is_some() {
                return Err(Error::invalid("palette", "give either color or palette, not both"));
            }
            if !(1..=MOST_COLORS).contains(&palette.len()) {
                return Err(Error::invalid("palette", format!("give 1 to {MOST_COLORS} colours")));
            }
        }
        let mix = match &self.shape {
            ShapeSpec::Mix(choices) => {
                let weighed = |(number, choice): (usize, &Choice)| {
                    let in_choice = |error| within(&format!("shape.mix[{number}]"), error);
                    Ok((choice.shape.to_shape().map_err(in_choice)?, choice.weight.unwrap_or(1.0)))
                };
                let shapes = choices.iter().enumerate().map(weighed).collect::<Result<Vec<_>>>()?;
                Mix::new(Self { shape: ShapeSpec::Sphere(1.0), ..self.clone() }.to_body()?)
                    .shapes(shapes)
            }
            _ => Mix::new(self.to_body()?),
        };
        self.sizes.as_deref().copied().into_iter().fold(mix, Mix::sizes).stock()
    }

    /// The place in the palette of the colour of copy `number`.
    pub(crate) fn shade(&self, seed: u64, number: u64) -> Option<usize> {
        let count = self.palette.as_ref()?.len() as f64;
        Some((Draws::of(Stream::Color, seed, number).unit() * count) as usize)
    }

    /// Has `resolve` build its shape, and the one that it fills.
    pub(crate) fn resolve_shapes(
        &mut self,
        mut resolve: impl FnMut(&mut ShapeSpec) -> Result<()>,
    ) -> Result<()> {
        resolve(&mut self.shape)?;
        let region = self.fill.as_deref_mut().map(|fill| &mut fill.shape);
        region.map_or(Ok(()), resolve).map_err(|error| within("fill", error))
    }
}
