//! What keys that are left out mean, and the errors for those that this backend lacks.

use glam::{DQuat, DVec3};

use crate::exact::state::Pose;
use crate::{Error, Result};

/// The error for something that this backend cannot do.
pub fn lacks(place: &str, what: &str) -> Error {
    Error::invalid(place, format!("the exact backend has no {what}; use another backend"))
}

/// Refuses the first of these keys that is given.
pub fn refuse(keys: &[(&str, bool)]) -> Result<()> {
    let given = keys.iter().find(|(_, is_given)| *is_given);
    given.map_or(Ok(()), |(key, _)| Err(lacks(key, &format!("\"{key}\""))))
}

/// The error for a scene with more of something than the backend takes.
pub fn too_many(what: &str, count: u64, most: usize) -> Result<()> {
    if count <= most as u64 {
        return Ok(());
    }
    Err(lacks(what, &format!("room for {count} {what}, only for {most}")))
}

pub fn rotation(given: Option<[f64; 4]>) -> DQuat {
    given.map_or(DQuat::IDENTITY, |rotation| DQuat::from_array(rotation).normalize())
}

pub fn vector(given: Option<[f64; 3]>) -> DVec3 {
    given.unwrap_or_default().into()
}

pub fn pose(position: Option<[f64; 3]>, turn: Option<[f64; 4]>) -> Pose {
    Pose { position: vector(position), rotation: rotation(turn) }
}

/// A range whose ends may be open.
pub fn closed(range: Option<[Option<f64>; 2]>) -> [f64; 2] {
    let [low, high] = range.unwrap_or_default();
    [low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY)]
}
