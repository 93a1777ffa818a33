//! A body's `fill`: copies of it that fill a shape.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::body::BodySpec;
use super::messages::within;
use super::shape::ShapeSpec;
use crate::Result;
use crate::description::scatter::{Fill, Filled};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum Pattern {
    Random,
    Lattice,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = r#"a fill such as {"shape": {"sphere": 2}, "count": 100}"#
)]
pub(crate) struct FillSpec {
    pub(crate) shape: ShapeSpec,
    count: Option<u64>,
    pattern: Option<Pattern>,
    gap: Option<f64>,
    random_rotation: Option<bool>,
    pub(crate) seed: Option<u64>,
    /// The bodies are placed once, when the entry is checked, since their number decides later indices.
    #[serde(skip)]
    filled: Arc<OnceLock<Filled>>,
}

impl FillSpec {
    /// How many bodies it has, once it is [`filled`](Self::filled).
    pub(crate) fn count(&self) -> u64 {
        self.filled.get().map_or(0, Filled::count)
    }

    /// `body` is the entry that it is a key of.
    pub(crate) fn filled(&self, body: &BodySpec) -> Result<&Filled> {
        if let Some(filled) = self.filled.get() {
            return Ok(filled);
        }
        let (stock, in_fill) = (body.stock()?, |error| within("fill", error));
        let fill = Fill::new(self.shape.to_shape().map_err(in_fill)?)
            .lattice(self.pattern == Some(Pattern::Lattice))
            .gap(self.gap.unwrap_or(0.0) as f32)
            .random_rotation(self.random_rotation == Some(true))
            .seed(self.seed.unwrap_or(0));
        let filled =
            self.count.into_iter().fold(fill, Fill::count).filled(stock).map_err(in_fill)?;
        Ok(self.filled.get_or_init(|| filled))
    }
}
