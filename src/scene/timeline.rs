//! The entries of a timeline, and the references to bodies in them.

use std::fmt;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::body::BodySpec;
use super::messages::{map_place, within};
use super::numbers::{LATEST, narrow, step_at, time_of};
use crate::bodies::{checked_position, checked_rotation};
use crate::error::{check_finite, check_range};
use crate::{BodyKind, Edit, Error, Result, Settings};

/// One action at one time: `add`, `remove`, `gravity`, or `edit` with the keys that follow it.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an entry such as {"time": 4, "remove": 1}"#)]
pub(super) struct Entry {
    pub(super) time: f64,
    pub(super) add: Option<Box<BodySpec>>,
    pub(super) remove: Option<Targets>,
    pub(super) gravity: Option<[f64; 3]>,
    pub(super) edit: Option<Targets>,
    position: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    velocity: Option<[f64; 3]>,
    angular_velocity: Option<[f64; 3]>,
    impulse: Option<[f64; 3]>,
    point: Option<[f64; 3]>,
    angular_impulse: Option<[f64; 3]>,
    force: Option<[f64; 3]>,
    torque: Option<[f64; 3]>,
    wake: Option<bool>,
}

impl Entry {
    /// Checks all but the references, which depend on the rest of the scene.
    pub(super) fn validate(&self) -> Result<()> {
        check_range("time", self.time, 0.0, LATEST)?;
        let poses = [("position", self.position.is_some()), ("rotation", self.rotation.is_some())];
        let vectors = self.speeds().into_iter().chain(self.pushes());
        let first_change = (poses.into_iter())
            .chain(vectors.clone().map(|(key, vector)| (key, vector.is_some())))
            .chain([("wake", self.wake == Some(true))])
            .find_map(|(key, given)| given.then_some(key));
        match (&self.edit, first_change) {
            (None, Some(key)) => {
                return Err(Error::invalid(key, r#"name the bodies to change under "edit""#));
            }
            (Some(_), None) => {
                let problem = "it changes nothing; add a key such as position, velocity or impulse";
                return Err(Error::invalid("edit", problem));
            }
            _ => {}
        }
        let actions = [
            self.add.is_some(),
            self.remove.is_some(),
            self.edit.is_some(),
            self.gravity.is_some(),
        ];
        if actions.into_iter().filter(|&given| given).count() != 1 {
            return Err(Error::invalid("", "give exactly one of add, remove, edit and gravity"));
        }
        if let Some(body) = &self.add {
            body.validate().map_err(|error| within("add", error))?;
        }
        if let Some(gravity) = self.gravity {
            Settings { gravity: narrow(gravity), ..Settings::default() }.validate()?;
        }
        self.position.map(checked_position).transpose()?;
        self.rotation.map(narrow).map(checked_rotation).transpose()?;
        for (key, vector) in vectors {
            check_finite(key, &narrow(vector.unwrap_or_default()))?;
        }
        let Some(point) = self.point else { return Ok(()) };
        if self.impulse.is_none() {
            return Err(Error::invalid("point", "it is where an impulse acts; give the impulse"));
        }
        checked_position(point).map(drop).map_err(|error| map_place(error, |_| "point".into()))
    }

    /// Why the entry cannot apply to a body of this kind, if it cannot.
    pub(super) fn objection(&self, kind: BodyKind) -> Option<String> {
        let given = |(key, vector): (&'static str, Option<[f64; 3]>)| vector.map(|_| key);
        if !kind.is_solved()
            && let Some(key) = self.pushes().into_iter().find_map(given)
        {
            return Some(format!("takes no {key}; make it dynamic or passive"));
        }
        let key = self.speeds().into_iter().find_map(given)?;
        (kind == BodyKind::Static)
            .then(|| format!("is static and takes no {key}; make it kinematic"))
    }

    /// The bodies that the entry removes or edits, and the key that lists them.
    pub(super) fn targets(&self) -> Option<(&'static str, &[Target])> {
        let removed = self.remove.as_ref().map(|targets| ("remove", &targets.0[..]));
        removed.or(self.edit.as_ref().map(|targets| ("edit", &targets.0[..])))
    }

    /// What the entry does to each body: the pose first, so that an impulse acts on the new one.
    pub(super) fn edits(&self) -> impl Iterator<Item = Edit> {
        let impulse = self.impulse.map(narrow).map(|impulse| match self.point {
            Some(point) => Edit::ImpulseAt { impulse, point },
            None => Edit::Impulse(impulse),
        });
        let edits = [
            self.position.map(Edit::Position),
            self.rotation.map(narrow).map(Edit::Rotation),
            self.velocity.map(narrow).map(Edit::Velocity),
            self.angular_velocity.map(narrow).map(Edit::AngularVelocity),
            impulse,
            self.angular_impulse.map(narrow).map(Edit::AngularImpulse),
            self.force.map(narrow).map(Edit::Force),
            self.torque.map(narrow).map(Edit::Torque),
            (self.wake == Some(true)).then_some(Edit::Wake),
        ];
        edits.into_iter().flatten()
    }

    /// The same entry on a clock that starts at step `now`.
    pub(super) fn rebased(&self, now: i64, dt: f64) -> Self {
        Self { time: time_of((step_at(self.time, dt) - now).max(0), dt), ..self.clone() }
    }

    fn speeds(&self) -> [(&'static str, Option<[f64; 3]>); 2] {
        [("velocity", self.velocity), ("angular_velocity", self.angular_velocity)]
    }

    fn pushes(&self) -> [(&'static str, Option<[f64; 3]>); 4] {
        [
            ("impulse", self.impulse),
            ("angular_impulse", self.angular_impulse),
            ("force", self.force),
            ("torque", self.torque),
        ]
    }
}

/// A reference to a body.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub(super) enum Target {
    Index(u64),
    Name(Box<str>),
}

/// One reference, or a list of them.
#[derive(Clone, Debug)]
pub(super) struct Targets(pub(super) Vec<Target>);

impl Serialize for Targets {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [only] => only.serialize(serializer),
            several => several.serialize(serializer),
        }
    }
}

// Derived untagged enums would say only that no variant matched.
impl<'de> Deserialize<'de> for Target {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TargetVisitor)
    }
}

impl<'de> Deserialize<'de> for Targets {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TargetsVisitor)
    }
}

struct TargetVisitor;

impl Visitor<'_> for TargetVisitor {
    type Value = Target;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a body's index or name")
    }

    fn visit_u64<E>(self, index: u64) -> Result<Target, E> {
        Ok(Target::Index(index))
    }

    fn visit_str<E>(self, name: &str) -> Result<Target, E> {
        Ok(Target::Name(name.into()))
    }
}

struct TargetsVisitor;

impl<'de> Visitor<'de> for TargetsVisitor {
    type Value = Targets;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a body's index or name, or a list of them")
    }

    fn visit_u64<E>(self, index: u64) -> Result<Targets, E> {
        Ok(Targets(vec![Target::Index(index)]))
    }

    fn visit_str<E>(self, name: &str) -> Result<Targets, E> {
        Ok(Targets(vec![Target::Name(name.into())]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Targets, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Targets)
    }
}
