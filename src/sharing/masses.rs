//! Each body's volume and inertia, for shaders that compute buoyancy or drag.

use crate::bodies::Bodies;

/// As `RockfallMass` in wgsl/embed/masses.wgsl.
pub(super) type MassEntry = [f32; 8];

pub(super) fn mass_entry(slot: u32, bodies: &Bodies) -> MassEntry {
    if !bodies.alive.contains(slot) || !bodies.kind(slot).is_solved() {
        return [0.0; 8];
    }
    let (mass, inertia) = bodies.mass_of(slot);
    let [xx, xy, xz, _, yy, yz, _, _, zz] = inertia.to_cols_array();
    let volume = bodies.fixtures[slot as usize].shape.volume();
    [xx, yy, zz, mass, xy, xz, yz, volume].map(|number| number as f32)
}
