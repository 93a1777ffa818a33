// Writes each body's load into the application's buffer, between steps. The twin of `load_on` in
// src/world/contacts.rs.
//
// A body has `LOAD_WORDS` of `load_sums`: the bits of its greatest force, and then the sums of its forces'
// three components and of their sizes. Those are in 64-bit fixed point, as shares of the greatest, so
// that their order does not matter.

const LOAD_UNITS = 16777216.0;

// The first row of a pair, unless an edit since the last step has ended the pair.
fn standing_row(pair: u32) -> u32 {
    if pair >= dispatch.count || (flags_of_pair(pair) & RENEWED) != 0u {
        return NONE;
    }
    return pairs[pair].row;
}

// The force on B, with its size in w.
fn force_of_row(row: u32) -> vec4f {
    let force = rows[row].normal.xyz * rows[row].offset.w + rows[row].friction_force.xyz;
    // The square of a huge force would overflow.
    let most = max(largest_of(abs(force)), 1e-30);
    return vec4f(force, most * length(force / most));
}

fn is_felt_by_a(row: u32) -> bool {
    return (rows[row].head.z & (ROW_ANCHORED | ROW_ONE_WAY)) != ROW_ONE_WAY;
}

fn raise_scale(slot: u32, size: f32) {
    if atomicLoad(&load_sums[LOAD_WORDS * slot]) < bitcast<u32>(size) {
        atomicMax(&load_sums[LOAD_WORDS * slot], bitcast<u32>(size));
    }
}

@compute @workgroup_size(WORKGROUP)
fn scale_loads(@builtin(global_invocation_id) thread: vec3u) {
    for (var row = standing_row(item_index(thread)); row != NONE; row = anchors[row].next) {
        let size = force_of_row(row).w;
        raise_scale(rows[row].head.y, size);
        raise_scale(rows[row].head.x, select(0.0, size, is_felt_by_a(row)));
    }
}

fn add_load_units(at: u32, units: i32) {
    let low = bitcast<u32>(units);
    let high = u32(atomicAdd(&load_sums[at], low) + low < low) - u32(units < 0);
    if high != 0u {
        atomicAdd(&load_sums[at + 1u], high);
    }
}

fn add_to_load(slot: u32, force: vec4f) {
    let at = LOAD_WORDS * slot;
    let units = vec4i(round(force / bitcast<f32>(atomicLoad(&load_sums[at])) * LOAD_UNITS));
    add_load_units(at + 1u, units.x);
    add_load_units(at + 3u, units.y);
    add_load_units(at + 5u, units.z);
    add_load_units(at + 7u, units.w);
}

@compute @workgroup_size(WORKGROUP)
fn sum_loads(@builtin(global_invocation_id) thread: vec3u) {
    for (var row = standing_row(item_index(thread)); row != NONE; row = anchors[row].next) {
        let force = force_of_row(row);
        if force.w > 1e-30 {
            add_to_load(rows[row].head.y, force);
            if is_felt_by_a(row) {
                add_to_load(rows[row].head.x, vec4f(-force.xyz, force.w));
            }
        }
    }
}

// Reads a sum, and clears it.
fn take_load_units(at: u32) -> f32 {
    let low = atomicExchange(&load_sums[at], 0u);
    let high = atomicExchange(&load_sums[at + 1u], 0u) + (low >> 31u);
    return f32(bitcast<i32>(high)) * 4294967296.0 + f32(bitcast<i32>(low));
}

@compute @workgroup_size(WORKGROUP)
fn show_loads(@builtin(global_invocation_id) thread: vec3u) {
    let slot = item_index(thread);
    if slot < dispatch.count {
        let at = LOAD_WORDS * slot;
        let scale = bitcast<f32>(atomicExchange(&load_sums[at], 0u));
        let net = vec3f(take_load_units(at + 1u), take_load_units(at + 3u), take_load_units(at + 5u));
        shown_loads[slot] = (take_load_units(at + 7u) + length(net)) / (2.0 * LOAD_UNITS) * scale;
    }
}
