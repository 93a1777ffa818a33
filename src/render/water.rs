//! The water of a world's fields, as a see-through sheet, or as a block where it has a region.

use glam::{DQuat, DVec3};

use super::camera::{Camera, up_of};
use super::models::{CUBOID, PLANE, PLANE_REACH};
use super::palette::WATER;
use super::stage::{Instance, Pattern};
use crate::{Field, FieldKind, World};

/// A block is this share smaller than its region, so that it does not flicker in a tank's walls.
const INSET: f64 = 1e-3;

/// The models and instances of all water that acts.
pub fn instances(world: &World, camera: &Camera) -> Vec<(usize, Instance)> {
    let acts = |field: &&Field| field.kind() == FieldKind::Water && field.enabled != Some(false);
    let waters = world.fields().map(|(_, field)| field).filter(acts);
    waters.flat_map(|water| of_water(water, up_of(world), camera.eye())).collect()
}

fn of_water(water: &Field, up: DVec3, eye: DVec3) -> Vec<(usize, Instance)> {
    let level = water.level.unwrap_or(0.0);
    // The world's axis that is nearest to up, along which the region has its depth.
    let upright = up.abs().max_position();
    let axis = DVec3::AXES[upright] * up[upright].signum();
    let [low, high] = water.region.map_or([DVec3::MIN, DVec3::MAX], |it| it.map(DVec3::from));
    let reach = f64::from(PLANE_REACH);
    let (low, high) = (low.max(eye - reach), high.min(eye + reach));
    if low.cmpge(high).any() {
        return Vec::new();
    }
    let (middle, half) = (low.midpoint(high), (1.0 - INSET) * (high - low) / 2.0);
    let surface = middle + axis * (level - middle.dot(up)) / axis.dot(up);
    let depth = (surface - middle).dot(axis) + half[upright];
    let instance = |position: DVec3, rotation: DQuat, scale: DVec3| Instance {
        position: (position - eye).as_vec3(),
        rotation: rotation.as_quat().into(),
        scale: scale.as_vec3(),
        colour: WATER,
        pattern: Pattern::Water as u32,
    };
    // Water that tilts in its region is a sheet too, since no box has its shape.
    let is_block = water.region.is_some() && axis == up;
    let is_below = eye.dot(up) < level;
    let mut drawn = Vec::new();
    if depth > 0.0 && (is_below || !is_block) {
        let facing = DQuat::from_rotation_arc(DVec3::Y, if is_below { -axis } else { axis });
        let turn = DQuat::from_rotation_arc(axis, up) * facing;
        let scale = (facing.inverse() * half).abs().with_y(1.0);
        drawn.push((PLANE, instance(surface, turn, scale)));
    }
    if depth > 0.0 && is_block {
        let mut scale = half;
        scale[upright] = depth / 2.0;
        drawn.push((CUBOID, instance(surface - axis * depth / 2.0, DQuat::IDENTITY, scale)));
    }
    drawn
}
