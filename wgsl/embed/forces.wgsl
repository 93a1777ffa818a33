// Forces for the next step. src/sharing/pushes.rs reads them.
//
// Sums are integers, so they do not depend on the order of the threads. Each is per kilogram, so
// that one format suits every mass, and has 32 bits of fraction, then 32 whole ones.

// For each slot, the force's three sums, then the torque's.
@group(ROCKFALL_GROUP) @binding(4) var<storage, read_write> rockfall_forces: array<atomic<u32>>;

fn rockfall_add_number(word: u32, number: f32) {
    let size = min(abs(number), 1e9);
    let whole = u32(size);
    let fraction = u32(fract(size) * 4294967296.0);
    // Whichever thread wraps the fraction carries the one.
    if number > 0.0 {
        let before = atomicAdd(&rockfall_forces[word], fraction);
        atomicAdd(&rockfall_forces[word + 1u], whole + u32(before + fraction < before));
    } else if number < 0.0 {
        let before = atomicSub(&rockfall_forces[word], fraction);
        atomicSub(&rockfall_forces[word + 1u], whole + u32(before < fraction));
    }
}

fn rockfall_add_vector(slot: u32, first: u32, vector: vec3f) {
    // Drivers may assume that no number is NaN, so this looks at the bits.
    let exponents = bitcast<vec3u>(vector) & vec3(0x7f800000u);
    if slot >= arrayLength(&rockfall_bodies) || any(exponents == vec3(0x7f800000u)) {
        return;
    }
    let per_kilogram = vector * rockfall_bodies[slot].inverse_mass;
    let word = 12u * slot + first;
    rockfall_add_number(word, per_kilogram.x);
    rockfall_add_number(word + 2u, per_kilogram.y);
    rockfall_add_number(word + 4u, per_kilogram.z);
}

// Newtons at the mass centre, in world axes. Uses bindings 3 and 4.
fn rockfall_add_force(slot: u32, force: vec3f) {
    rockfall_add_vector(slot, 0u, force);
}

// Newton metres, in world axes. Uses bindings 3 and 4.
fn rockfall_add_torque(slot: u32, torque: vec3f) {
    rockfall_add_vector(slot, 6u, torque);
}

// A force at a point in the world. Uses bindings 0, 3 and 4.
fn rockfall_add_force_at(slot: u32, force: vec3f, point: vec3f) {
    rockfall_add_force(slot, force);
    rockfall_add_torque(slot, cross(point - rockfall_center_of_mass(slot), force));
}
