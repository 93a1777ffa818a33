//! The scene file's keys, read again in double precision.
//!
//! The scene's own reader has checked them. A key that is not listed here lands in `others`, and is
//! refused by name, so nothing that the format gains is ever ignored.

use std::collections::BTreeMap;

use glam::{DQuat, DVec3};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::exact::state::Pose;
use crate::{Error, Result};

pub type Keys = Map<String, Value>;
type Vector = [f64; 3];

/// The coordinates of a joint, as the file spells them.
pub const AXES: [&str; 7] = ["x", "y", "z", "twist", "swing_y", "swing_z", "distance"];

pub fn read<T: DeserializeOwned>(keys: &Keys) -> Result<T> {
    T::deserialize(keys).map_err(|error| lacks("", &format!("reading of this ({error})")))
}

/// The error for something that this backend cannot do.
pub fn lacks(place: &str, what: &str) -> Error {
    Error::invalid(place, format!("the exact backend has no {what}; use another backend"))
}

/// Refuses the first key that asks for anything, unless it is one of those that change no motion.
pub fn refuse_others(others: &Keys, harmless: &[&str]) -> Result<()> {
    let is_idle = |value: &Value| {
        value.is_null() || *value == false || value.as_array().is_some_and(Vec::is_empty)
    };
    let asked = others.iter().find(|(key, value)| !is_idle(value) && !harmless.contains(&&key[..]));
    asked.map_or(Ok(()), |(key, _)| Err(lacks(key, &format!("\"{key}\""))))
}

pub fn rotation(given: Option<[f64; 4]>) -> DQuat {
    given.map_or(DQuat::IDENTITY, |rotation| DQuat::from_array(rotation).normalize())
}

pub fn vector(given: Option<Vector>) -> DVec3 {
    given.unwrap_or_default().into()
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct SceneSpec {
    pub gravity: Vector,
    pub shapes: Keys,
    pub bodies: Vec<Keys>,
    pub joints: Vec<Keys>,
    pub forces: Vec<Keys>,
    pub timeline: Vec<Keys>,
    pub tracks: Vec<Keys>,
    #[serde(flatten)]
    pub others: Keys,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct BodySpec {
    pub name: Option<String>,
    pub r#type: Option<String>,
    pub shape: Value,
    pub position: Option<Vector>,
    pub rotation: Option<[f64; 4]>,
    pub velocity: Option<Vector>,
    pub angular_velocity: Option<Vector>,
    pub density: Option<f64>,
    pub mass: Option<f64>,
    pub center_of_mass: Option<Vector>,
    pub inertia: Option<Vec<f64>>,
    /// A number, or a word for infinity.
    pub friction: Value,
    pub rolling_resistance: Option<f64>,
    pub restitution: Option<f64>,
    pub linear_damping: Option<f64>,
    pub angular_damping: Option<f64>,
    pub group: Option<u32>,
    pub mask: Option<u32>,
    #[serde(flatten)]
    pub others: Keys,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ShapeSpec {
    Sphere(f64),
    Box(Vector),
    Capsule { radius: f64, half_height: f64 },
    Cylinder { radius: f64, half_height: f64 },
    Cone { radius: f64, half_height: f64 },
    Plane(Vector),
    Hull(Vec<Vector>),
    Mesh { vertices: Vec<Vector>, triangles: Vec<[usize; 3]> },
    Compound(Vec<Placed>),
}

/// A joint's frame, or with a shape, a part of a compound.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Placed {
    pub shape: Value,
    position: Option<Vector>,
    rotation: Option<[f64; 4]>,
}

impl Placed {
    pub fn pose(&self) -> Pose {
        Pose { position: vector(self.position), rotation: rotation(self.rotation) }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct JointSpec {
    pub name: Option<String>,
    pub r#type: String,
    pub bodies: [Value; 2],
    pub joints: Option<[Value; 2]>,
    pub anchor: Option<Vector>,
    pub anchors: Option<[Vector; 2]>,
    pub axis: Option<Vector>,
    pub second_axis: Option<Vector>,
    pub frames: Option<[Placed; 2]>,
    pub axes: BTreeMap<String, Freedom>,
    pub cone: Option<f64>,
    pub angular_motor: Option<AngularMotor>,
    pub length: Option<f64>,
    pub pitch: Option<f64>,
    pub ratio: Option<f64>,
    pub phase: Option<f64>,
    pub row: Option<CustomRow>,
    pub collide: Option<bool>,
    pub assembly_time: Option<f64>,
    #[serde(flatten)]
    pub others: Keys,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Freedom {
    pub locked: bool,
    pub limits: Option<[Option<f64>; 2]>,
    pub motor: Option<Motor>,
    pub spring: Option<Spring>,
    pub friction: Option<f64>,
    pub damping: Option<f64>,
    pub armature: Option<f64>,
    pub coordinate: Option<f64>,
    pub speed: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Motor {
    pub velocity: Option<f64>,
    pub position: Option<f64>,
    pub max_force: Option<f64>,
    pub max_speed: Option<f64>,
    pub stiffness: Option<f64>,
    pub damping: Option<f64>,
    /// The time from which a track moves `position` on at `velocity`.
    #[serde(skip)]
    pub since: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AngularMotor {
    pub velocity: Option<Vector>,
    pub rotation: Option<[f64; 4]>,
    pub max_force: Option<f64>,
    pub stiffness: Option<f64>,
    pub damping: Option<f64>,
    #[serde(skip)]
    pub since: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spring {
    pub stiffness: f64,
    pub damping: f64,
    pub rest: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CustomRow {
    pub jacobian: [[f64; 6]; 2],
    pub target: f64,
    pub bounds: Option<[Option<f64>; 2]>,
}

/// A range whose ends may be open.
pub fn closed(range: Option<[Option<f64>; 2]>) -> [f64; 2] {
    let [low, high] = range.unwrap_or_default();
    [low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY)]
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ForceSpec {
    pub name: Option<String>,
    pub r#type: String,
    pub body: Value,
    pub bodies: Option<[Value; 2]>,
    pub anchor: Option<Vector>,
    pub anchors: Option<[Vector; 2]>,
    pub local_anchor: Option<Vector>,
    pub local_anchors: Option<[Vector; 2]>,
    pub stiffness: Option<f64>,
    pub damping: Option<f64>,
    pub rest_length: Option<f64>,
    pub tension_only: Option<bool>,
    pub force: Option<Vector>,
    pub torque: Option<Vector>,
    pub normal: Option<Vector>,
    pub height: Option<f64>,
    pub enabled: Option<bool>,
    #[serde(flatten)]
    pub others: Keys,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub time: f64,
    pub add: Option<Keys>,
    pub remove: Value,
    pub add_joint: Option<Keys>,
    pub edit_joint: Value,
    pub remove_joint: Value,
    pub add_force: Option<Keys>,
    pub edit_force: Value,
    pub remove_force: Value,
    pub set: Option<Keys>,
    pub gravity: Option<Vector>,
    pub edit: Value,
    pub position: Option<Vector>,
    pub rotation: Option<[f64; 4]>,
    pub velocity: Option<Vector>,
    pub angular_velocity: Option<Vector>,
    pub impulse: Option<Vector>,
    pub point: Option<Vector>,
    pub angular_impulse: Option<Vector>,
    pub force: Option<Vector>,
    pub torque: Option<Vector>,
    #[serde(flatten)]
    pub others: Keys,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Track {
    pub joint: Value,
    pub axis: Option<String>,
    pub start: Option<f64>,
    pub stop: Option<f64>,
    pub interval: Option<f64>,
    pub r#loop: Option<bool>,
    pub positions: Option<Vec<f64>>,
    pub points: Option<Vec<Vector>>,
    pub rotations: Option<Vec<[f64; 4]>>,
    #[serde(flatten)]
    pub others: Keys,
}
