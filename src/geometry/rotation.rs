//! Rotations as callers give them.

use glam::Vec4;

use crate::error::{Error, Result, check_finite};
use crate::portable::Quat;

/// The unit quaternion for `rotation`. One that is a unit already keeps its bits.
pub(crate) fn checked_rotation(rotation: [f32; 4]) -> Result<Quat> {
    check_finite("rotation", &rotation)?;
    let wide = Vec4::from(rotation).as_dvec4();
    if wide.length() == 0.0 {
        let problem =
            "a quaternion of length 0 is no rotation; [0, 0, 0, 1] leaves a body unturned";
        return Err(Error::invalid("rotation", problem));
    }
    let unit = if (wide.length() - 1.0).abs() < 1e-6 { wide } else { wide.normalize() };
    Ok(Quat::from_vec4(unit.as_vec4()))
}
