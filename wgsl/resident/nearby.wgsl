// Lists the bodies near some boxes, for the host to place new ones among. It runs between steps.
//
// `nearby` holds the number of boxes, the most records that fit, each box as its low and high corner,
// the number of bodies found, and a record for each, as src/resident/nearby.rs reads them.

fn nearby_corner(at: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(atomicLoad(&nearby[at]), atomicLoad(&nearby[at + 1u]), atomicLoad(&nearby[at + 2u])));
}

fn put_nearby(at: u32, three: vec3u) {
    atomicStore(&nearby[at], three.x);
    atomicStore(&nearby[at + 1u], three.y);
    atomicStore(&nearby[at + 2u], three.z);
}

// The twin of `sighting` in src/world/occupants.rs.
@compute @workgroup_size(WORKGROUP)
fn list_nearby(@builtin(global_invocation_id) thread: vec3u) {
    let slot = item_index(thread);
    if slot >= dispatch.count || (flags_of(slot) & KIND) == 0u {
        return;
    }
    let position = position_of(slot);
    let radius = places[slot].angular.w;
    let bounds = bounds_around(between(Position(), position), vec3f(radius), vec3f(radius));
    let end = 2u + 6u * atomicLoad(&nearby[0]);
    // A plane has no end.
    var is_near = radius >= 1e7;
    for (var at = 2u; at < end; at += 6u) {
        is_near |= all((nearby_corner(at) <= bounds.high) & (bounds.low <= nearby_corner(at + 3u)));
    }
    if !is_near {
        return;
    }
    let number = atomicAdd(&nearby[end], 1u);
    if number < atomicLoad(&nearby[1]) {
        let record = end + 1u + 11u * number;
        let rotation = bitcast<vec4u>(places[slot].rotation);
        atomicStore(&nearby[record], slot);
        put_nearby(record + 1u, bitcast<vec3u>(position.whole));
        put_nearby(record + 4u, position.fraction);
        put_nearby(record + 7u, rotation.xyz);
        atomicStore(&nearby[record + 10u], rotation.w);
    }
}
