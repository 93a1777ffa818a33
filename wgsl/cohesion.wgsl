// The bridges by which cohesive bodies hold each other. The twin of src/collision/cohesion.rs, which has the law.

// The rolling resistance and the cohesion in a `Cling`.
fn unpack_cling(cling: f32) -> vec2f {
    let bits = bitcast<u32>(cling);
    let packed = vec2u(bits << CLING_ROLLING_SHIFT, (bits >> CLING_ROLLING_BITS) << CLING_ROLLING_BITS);
    return select(vec2f(cling, 0.0), bitcast<vec2f>(packed & vec2u(0x7fffffffu)), cling < 0.0);
}

// The `Cling` of a row between bodies that have these, of which the grain is so wide.
fn cling_between(of_a: f32, of_b: f32, width: f32) -> f32 {
    let a = unpack_cling(of_a);
    let b = unpack_cling(of_b);
    let rolling = abs(max(a.x, b.x));
    let pull_off = min(a.y, b.y) * (0.785398163 * width * width);
    let shifts = vec2u(CLING_ROLLING_SHIFT, CLING_ROLLING_BITS);
    let rounded = (bitcast<vec2u>(vec2f(rolling, clamp(pull_off, 1e-30, 1e30))) + (vec2u(1u) << (shifts - 1u))) >> shifts;
    return select(rolling, -bitcast<f32>(rounded.x | (rounded.y << CLING_ROLLING_BITS)), pull_off > 0.0);
}

// The most that each point of a row with `ROW_SURFACE` may pull with.
fn pulls_of(slot: u32, count: u32, width: f32) -> vec4f {
    let pull_off = unpack_cling(rows[slot].rolling_torque.w).y;
    if pull_off == 0.0 {
        return vec4f();
    }
    let separations = vec4f(row_point(slot, 0u).w, row_point(slot, 1u).w, row_point(slot, 2u).w, row_point(slot, 3u).w);
    let near = vec4f(separations < vec4f(BRIDGE_LENGTH * width)) * vec4f(vec4u(0u, 1u, 2u, 3u) < vec4u(count));
    return near * (pull_off / max(dot(near, vec4f(1.0)), 1.0));
}
