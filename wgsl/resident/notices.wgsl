// Tells the host what its events need: which watched pairs touch, and which bodies have left the
// bounds. There is room for a notice for every row and every body.

fn post(body: u32, other: u32, speed: f32) {
    let index = atomicAdd(&words[NOTICES], 1u);
    notices[index].body = body;
    notices[index].other = other;
    notices[index].speed = speed;
}

fn is_watched(list: u32, pair: u32) -> bool {
    return is_listed(list, pair) && pairs[pair].row != NONE && ((flags_of(pairs[pair].a) | flags_of(pairs[pair].b)) & WATCHED) != 0u;
}

// Runs before the solver, which stops the approach. The twin of its namesake in src/world/events.rs.
@compute @workgroup_size(WORKGROUP)
fn note_approaches(@builtin(global_invocation_id) thread: vec3u) {
    let pair = item_index(thread);
    if !is_watched(SOLVED_PAIRS, pair) {
        return;
    }
    let a = SpatialVector(places[pairs[pair].a].linear.xyz, places[pairs[pair].a].angular.xyz);
    let b = SpatialVector(places[pairs[pair].b].linear.xyz, places[pairs[pair].b].angular.xyz);
    // The time until the first point meets, and its speed then.
    var first = vec2f(3e38, 0.0);
    for (var row = pairs[pair].row; row != NONE; row = anchors[row].next) {
        let flags = rows[row].head.z;
        let normal = rows[row].normal.xyz;
        let pull = dot(dispatch.gravity, normal) * (dynamics[pairs[pair].a].gravity_scale - dynamics[pairs[pair].b].gravity_scale);
        for (var index = 0u; index < (flags & ROW_COUNT); index++) {
            let point = row_point(row, index);
            let speed = max(-dot(normal, relative_velocity(a, b, point.xyz, rows[row].offset.xyz)), 0.0);
            let gap = max(point.w, 0.0);
            let arrival = sqrt(max(speed * speed + 2.0 * pull * gap, 0.0));
            let time = gap / max(speed + arrival, 1e-20);
            if time < first.x || (time == first.x && arrival > first.y) {
                first = vec2f(time, arrival);
            }
        }
    }
    anchors[pairs[pair].row].offset.w = first.y;
}

@compute @workgroup_size(WORKGROUP)
fn note_touches(@builtin(global_invocation_id) thread: vec3u) {
    let pair = item_index(thread);
    if !is_watched(PAIRS, pair) {
        return;
    }
    var touches = false;
    for (var row = pairs[pair].row; row != NONE; row = anchors[row].next) {
        touches |= rows[row].offset.w > 0.0;
        for (var index = 0u; index < (rows[row].head.z & ROW_COUNT); index++) {
            touches |= row_point(row, index).w < TOUCH * rows[row].normal.w;
        }
    }
    if touches {
        post(pairs[pair].a, pairs[pair].b, anchors[pairs[pair].row].offset.w);
    }
}

@compute @workgroup_size(WORKGROUP)
fn note_escapes(@builtin(global_invocation_id) thread: vec3u) {
    let slot = item_index(thread);
    if is_listed(SLOTS, slot) && is_moving(flags_of(slot)) {
        let low = Position(plan.low_whole.xyz, plan.low_fraction.xyz);
        let high = Position(plan.high_whole.xyz, plan.high_fraction.xyz);
        if any(is_below(position_of(slot), low) | is_below(high, position_of(slot))) {
            post(slot, NONE, 0.0);
        }
    }
}
