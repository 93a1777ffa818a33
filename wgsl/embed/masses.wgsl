// The buffer `Buffers::masses`. src/sharing/masses.rs has the same struct.
// Its group and binding are declared by `rockfall::embed::wgsl_masses`.

// All 0 unless the body is dynamic or passive. The inertia is about the mass centre, in the body's axes.
struct RockfallMass {
    // The inertia's xx, yy and zz.
    moments: vec3f,
    mass: f32,
    // Its xy, xz and yz.
    products: vec3f,
    volume: f32,
}

@group(ROCKFALL_MASSES_GROUP) @binding(ROCKFALL_MASSES_BINDING) var<storage> rockfall_masses: array<RockfallMass>;

fn rockfall_inertia(slot: u32) -> mat3x3f {
    let d = rockfall_masses[slot].moments;
    let p = rockfall_masses[slot].products;
    return mat3x3f(d.x, p.x, p.y, p.x, d.y, p.z, p.y, p.z, d.z);
}
