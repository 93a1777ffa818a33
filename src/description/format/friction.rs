//! Coefficients of friction, which may be infinite although JSON's numbers may not.

use std::fmt;

use serde::de::{Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::numbers::{narrow, widen};

pub(crate) const INFINITE: &str = "infinite";

#[derive(Clone, Copy, Debug)]
pub(crate) struct Coefficient(pub(crate) f64);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"an object such as {"axis": [0, 1, 0], "friction": 2}"#)]
pub(crate) struct FrictionAlong {
    axis: [f64; 3],
    friction: Coefficient,
}

impl FrictionAlong {
    pub(crate) fn narrowed(&self) -> ([f32; 3], f32) {
        (narrow(self.axis), self.friction.into())
    }
}

impl From<([f32; 3], f32)> for FrictionAlong {
    fn from((axis, friction): ([f32; 3], f32)) -> Self {
        Self { axis: axis.map(widen), friction: friction.into() }
    }
}

impl From<f32> for Coefficient {
    fn from(friction: f32) -> Self {
        Self(widen(friction))
    }
}

/// A number too large for an `f32` stays finite, so that it is refused as out of range.
impl From<Coefficient> for f32 {
    fn from(Coefficient(friction): Coefficient) -> Self {
        if friction.is_finite() { (friction as f32).min(f32::MAX) } else { f32::INFINITY }
    }
}

impl Serialize for Coefficient {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.is_finite() {
            true => serializer.serialize_f64(self.0),
            false => serializer.serialize_str(INFINITE),
        }
    }
}

impl<'de> Deserialize<'de> for Coefficient {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CoefficientVisitor).map(Self)
    }
}

struct CoefficientVisitor;

impl Visitor<'_> for CoefficientVisitor {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a number or \"{INFINITE}\"")
    }

    fn visit_f64<E>(self, value: f64) -> Result<f64, E> {
        Ok(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_u64<E>(self, value: u64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_str<E: serde::de::Error>(self, word: &str) -> Result<f64, E> {
        match word {
            INFINITE => Ok(f64::INFINITY),
            _ => Err(E::invalid_value(Unexpected::Str(word), &self)),
        }
    }
}
