//! A body as the file gives it, in double precision, and its conversion to and from the world's.

use serde::{Deserialize, Serialize};

use super::color::Color;
use super::friction::{Coefficient, FrictionAlong};
use super::messages::{quoted, within};
use super::numbers::{narrow, widen};
use super::repeat::Repeat;
use super::shape::ShapeSpec;
use crate::bodies::{Mass, RareKeys};
use crate::{Body, BodyKind, Error, Result};

const LONGEST_NAME: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Type {
    Dynamic,
    Static,
    Kinematic,
    Passive,
}

impl From<Type> for BodyKind {
    fn from(r#type: Type) -> Self {
        match r#type {
            Type::Dynamic => Self::Dynamic,
            Type::Static => Self::Static,
            Type::Kinematic => Self::Kinematic,
            Type::Passive => Self::Passive,
        }
    }
}

/// A key that is left out takes the default of [`Body`].
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = r#"a body such as {"shape": {"sphere": 0.5}}"#)]
pub(crate) struct BodySpec {
    pub(crate) name: Option<Box<str>>,
    pub(crate) r#type: Option<Type>,
    pub(crate) shape: ShapeSpec,
    pub(crate) position: Option<[f64; 3]>,
    pub(crate) rotation: Option<[f64; 4]>,
    pub(crate) velocity: Option<[f64; 3]>,
    pub(crate) angular_velocity: Option<[f64; 3]>,
    pub(crate) density: Option<f64>,
    pub(crate) mass: Option<f64>,
    // Rare keys are boxed, since a file may list millions of bodies.
    pub(crate) center_of_mass: Option<Box<[f64; 3]>>,
    pub(crate) inertia: Option<Box<[f64]>>,
    pub(crate) friction: Option<Coefficient>,
    pub(crate) friction_along: Option<Box<FrictionAlong>>,
    pub(crate) rolling_resistance: Option<f64>,
    pub(crate) restitution: Option<f64>,
    pub(crate) linear_damping: Option<f64>,
    pub(crate) angular_damping: Option<f64>,
    pub(crate) gravity_scale: Option<f64>,
    pub(crate) asleep: Option<bool>,
    pub(crate) group: Option<u32>,
    pub(crate) mask: Option<u32>,
    pub(crate) lifetime: Option<f64>,
    pub(crate) contact_events: Option<bool>,
    pub(crate) sensor: Option<bool>,
    pub(crate) color: Option<Box<Color>>,
    pub(crate) tag: Option<u64>,
    pub(crate) repeat: Option<Box<Repeat>>,
}

impl BodySpec {
    pub(crate) fn new(shape: ShapeSpec, position: [f64; 3]) -> Self {
        Self {
            name: None,
            r#type: None,
            shape,
            position: Some(position),
            rotation: None,
            velocity: None,
            angular_velocity: None,
            density: None,
            mass: None,
            center_of_mass: None,
            inertia: None,
            friction: None,
            friction_along: None,
            rolling_resistance: None,
            restitution: None,
            linear_damping: None,
            angular_damping: None,
            gravity_scale: None,
            asleep: None,
            group: None,
            mask: None,
            lifetime: None,
            contact_events: None,
            sensor: None,
            color: None,
            tag: None,
            repeat: None,
        }
    }

    pub(crate) fn kind(&self) -> BodyKind {
        self.r#type.map_or(BodyKind::Dynamic, BodyKind::from)
    }

    /// How many bodies the entry stands for.
    pub(crate) fn count(&self) -> u64 {
        self.repeat.as_ref().map_or(1, |repeat| repeat.count())
    }

    /// Refuses an entry of which a world would refuse any copy.
    pub(crate) fn validate(&self) -> Result<()> {
        self.to_body()?.validate()?;
        if let Some(name) = &self.name {
            check_name(name)?;
        }
        let Some(repeat) = &self.repeat else { return Ok(()) };
        if self.name.is_some() {
            let problem = "a name belongs to one body; remove it, and refer to copies by index";
            return Err(Error::invalid("name", problem));
        }
        repeat.validate(self).map_err(|error| within("repeat", error))
    }

    /// The bodies that the entry stands for, made as they are asked for.
    pub(crate) fn copies(&self) -> Result<impl Iterator<Item = Body>> {
        let first = self.to_body()?;
        Ok((0..self.count()).map(move |number| match &self.repeat {
            Some(repeat) => repeat.copy(&first, number),
            None => first.clone(),
        }))
    }

    /// An entry without `repeat` for each body that this one stands for.
    pub(crate) fn expanded(&self) -> impl Iterator<Item = Self> {
        (0..self.count()).map(|number| {
            let Some(repeat) = &self.repeat else { return self.clone() };
            let (position, rotation) = repeat.place(self.position.unwrap_or_default(), number);
            let rotation = rotation.map(|rotation| rotation.map(widen)).or(self.rotation);
            Self { position: Some(position), rotation, repeat: None, ..self.clone() }
        })
    }

    /// The body as written, before any `repeat`.
    pub(crate) fn to_body(&self) -> Result<Body> {
        let usual = Body::new(self.kind(), self.shape.to_shape()?);
        let mass = match (self.density, self.mass) {
            (Some(_), Some(_)) => {
                return Err(Error::invalid("mass", "give either mass or density, not both"));
            }
            (Some(density), None) => Mass::Density(density as f32),
            (None, Some(mass)) => Mass::Total(mass as f32),
            (None, None) => usual.mass,
        };
        let inertia = match self.inertia.as_deref() {
            None => None,
            Some(&[xx, yy, zz]) => Some(narrow([xx, yy, zz, 0.0, 0.0, 0.0])),
            Some(&[xx, yy, zz, xy, xz, yz]) => Some(narrow([xx, yy, zz, xy, xz, yz])),
            Some(_) => {
                let problem = "give three moments, or the six entries [xx, yy, zz, xy, xz, yz]";
                return Err(Error::invalid("inertia", problem));
            }
        };
        let scalar = |given: Option<f64>, usual| given.map_or(usual, |value| value as f32);
        let center_of_mass = self.center_of_mass.as_deref().copied();
        Ok(Body {
            position: self.position.unwrap_or(usual.position),
            rotation: self.rotation.map_or(usual.rotation, narrow),
            velocity: self.velocity.map_or(usual.velocity, narrow),
            angular_velocity: self.angular_velocity.map_or(usual.angular_velocity, narrow),
            mass,
            center_of_mass: center_of_mass.map(narrow),
            inertia,
            friction: self.friction.map_or(usual.friction, f32::from),
            friction_along: self.friction_along.as_deref().map(FrictionAlong::narrowed),
            rolling_resistance: scalar(self.rolling_resistance, usual.rolling_resistance),
            restitution: scalar(self.restitution, usual.restitution),
            linear_damping: scalar(self.linear_damping, usual.linear_damping),
            angular_damping: scalar(self.angular_damping, usual.angular_damping),
            group: self.group.unwrap_or(usual.group),
            mask: self.mask.unwrap_or(usual.mask),
            lifetime: self.lifetime,
            contact_events: self.contact_events.unwrap_or(usual.contact_events),
            sensor: self.sensor.unwrap_or(usual.sensor),
            tag: self.tag.unwrap_or(usual.tag),
            rare: RareKeys {
                gravity_scale: scalar(self.gravity_scale, usual.rare.gravity_scale),
                asleep: self.asleep.unwrap_or(usual.rare.asleep),
            },
            ..usual
        })
    }
}

/// Leaves out the keys that are at their defaults.
impl From<&Body> for BodySpec {
    fn from(body: &Body) -> Self {
        fn unless<T: PartialEq>(value: T, usual: T) -> Option<T> {
            (value != usual).then_some(value)
        }
        fn wide<const N: usize>(value: [f32; N], usual: [f32; N]) -> Option<[f64; N]> {
            unless(value, usual).map(|value| value.map(widen))
        }
        let usual = Body::dynamic(body.shape.clone());
        let (density, mass) = match unless(body.mass, usual.mass) {
            Some(Mass::Density(density)) => (Some(widen(density)), None),
            Some(Mass::Total(mass)) => (None, Some(widen(mass))),
            None => (None, None),
        };
        Self {
            name: None,
            r#type: match body.kind {
                BodyKind::Dynamic => None,
                BodyKind::Static => Some(Type::Static),
                BodyKind::Kinematic => Some(Type::Kinematic),
                BodyKind::Passive => Some(Type::Passive),
            },
            shape: (&body.shape).into(),
            position: Some(body.position),
            rotation: wide(body.rotation, usual.rotation),
            velocity: wide(body.velocity, usual.velocity),
            angular_velocity: wide(body.angular_velocity, usual.angular_velocity),
            density,
            mass,
            center_of_mass: body.center_of_mass.map(|centre| Box::new(centre.map(widen))),
            inertia: body.inertia.map(|entries| {
                let length = if entries[3..] == [0.0; 3] { 3 } else { 6 };
                entries.map(widen)[..length].into()
            }),
            friction: unless(body.friction, usual.friction).map(Coefficient::from),
            friction_along: body.friction_along.map(|along| Box::new(along.into())),
            rolling_resistance: unless(body.rolling_resistance, usual.rolling_resistance)
                .map(widen),
            restitution: unless(body.restitution, usual.restitution).map(widen),
            linear_damping: unless(body.linear_damping, usual.linear_damping).map(widen),
            angular_damping: unless(body.angular_damping, usual.angular_damping).map(widen),
            gravity_scale: unless(body.rare.gravity_scale, usual.rare.gravity_scale).map(widen),
            asleep: unless(body.rare.asleep, usual.rare.asleep),
            group: unless(body.group, usual.group),
            mask: unless(body.mask, usual.mask),
            lifetime: body.lifetime,
            contact_events: unless(body.contact_events, usual.contact_events),
            sensor: unless(body.sensor, usual.sensor),
            color: None,
            tag: unless(body.tag, usual.tag),
            repeat: None,
        }
    }
}

pub(crate) fn check_name(name: &str) -> Result<()> {
    let problem = if name.is_empty() || name.chars().count() > LONGEST_NAME {
        format!("a name has 1 to {LONGEST_NAME} characters")
    } else if name.bytes().all(|byte| byte.is_ascii_digit()) {
        format!("{} would be read as an index on the command line; add a letter", quoted(name))
    } else {
        return Ok(());
    };
    Err(Error::invalid("name", problem))
}
