//! Keys that an edit may leave alone, replace or take away.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{DeserializeOwned, Error as _, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::numbers::Precise;
use super::shape::ShapeSpec;
use crate::description::format::json::diagnose;
use crate::{Error, Result};

#[derive(Clone, Debug, Default)]
pub(crate) enum Key<T> {
    #[default]
    Absent,
    Null,
    Given(T),
}

impl<T: Clone> Key<T> {
    pub(crate) fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    pub(crate) fn given(&self) -> Option<&T> {
        match self {
            Self::Given(value) => Some(value),
            _ => None,
        }
    }

    /// This key of an edit, or if it is absent, the `old` one.
    pub(crate) fn over(&self, old: &Self) -> Self {
        if self.is_absent() { old } else { self }.clone()
    }

    /// Puts its value in `term`, or takes the one there away, unless it is absent.
    pub(crate) fn write(&self, term: &mut Option<T>) {
        if !self.is_absent() {
            *term = self.given().cloned();
        }
    }
}

impl<T: Copy> Key<T> {
    pub(crate) fn get(&self) -> Option<T> {
        self.given().copied()
    }
}

impl<T: Clone + Precise> Key<T> {
    /// The key for a world's term.
    pub(crate) fn widened(term: Option<T::Single>) -> Self {
        term.map(T::from_single).into()
    }

    /// Does what [`write`](Self::write) does, to a term in single precision.
    pub(crate) fn write_single(&self, term: &mut Option<T::Single>) {
        if !self.is_absent() {
            *term = self.given().map(T::to_single);
        }
    }
}

impl<T> From<Option<T>> for Key<T> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Absent, Self::Given)
    }
}

impl<T: Clone + Serialize> Serialize for Key<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.given().serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Key<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Option::deserialize(deserializer)?.map_or(Self::Null, Self::Given))
    }
}

/// Why an edit is refused a key that says which thing this is.
pub(crate) const FOR_GOOD: &str = "an edit cannot change this; remove it and add a new one";

/// The keys of an object, with `None` for those that are null.
pub(crate) type Listed = BTreeMap<String, Option<IgnoredAny>>;

/// The `set` of an edit. It stays text, since the action beside it decides which keys it may have.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub(crate) struct Keys {
    text: Box<RawValue>,
    /// A body's new shape, once it has been taken from the text to be built.
    #[serde(skip)]
    pub(crate) shape: Option<Box<ShapeSpec>>,
}

impl Keys {
    pub(crate) fn of(keys: serde_json::Value) -> Self {
        Self {
            text: serde_json::value::to_raw_value(&keys).expect("it is JSON already"),
            shape: None,
        }
    }

    pub(crate) fn read<T: DeserializeOwned>(&self) -> Result<T> {
        diagnose::fragment(self.text.get())
    }

    /// Refuses the first of these keys that is given.
    pub(crate) fn refuse(&self, keys: &[&str], why: &str) -> Result<()> {
        let listed: Listed = self.read()?;
        let given = keys.iter().find(|&&key| listed.get(key).is_some_and(Option::is_some));
        given.map_or(Ok(()), |&key| Err(Error::invalid(key, why)))
    }
}

/// Without the line breaks that the file may have had in it.
impl Serialize for Keys {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut keys: serde_json::Value = self.read().map_err(serde::ser::Error::custom)?;
        if let Some(shape) = &self.shape {
            keys["shape"] = serde_json::to_value(shape).map_err(serde::ser::Error::custom)?;
        }
        keys.serialize(serializer)
    }
}

/// Reads an object as a map. A derived one would keep the last of two equal keys without a word.
pub(crate) fn without_repeats<'de, D, K, V>(deserializer: D) -> Result<BTreeMap<K, V>, D::Error>
where
    D: Deserializer<'de>,
    K: Deserialize<'de> + Ord,
    V: Deserialize<'de>,
{
    deserializer.deserialize_map(Entries(BTreeMap::new()))
}

struct Entries<K, V>(BTreeMap<K, V>);

impl<'de, K: Deserialize<'de> + Ord, V: Deserialize<'de>> Visitor<'de> for Entries<K, V> {
    type Value = BTreeMap<K, V>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self::Value, A::Error> {
        while let Some(key) = map.next_key()? {
            if self.0.contains_key(&key) {
                return Err(A::Error::custom("this key is given twice; remove or rename one"));
            }
            self.0.insert(key, map.next_value()?);
        }
        Ok(self.0)
    }
}
