// Tells the host what its events need: which watched pairs have come to touch or have parted, and which
// bodies have left the bounds. Notices pile up until the host takes them.

// Whether there could be too little room for so many more.
fn lacks_notices(count: u32) -> bool {
    return plan.notices > 0u && word(NOTICES) + count > plan.notices;
}

// A `Notice` of src/resident/notices.rs.
fn post(kind: u32, body: u32, other: u32, speed: f32) {
    let when = (word(STEPS) << 16u) | ((word(ROUNDS_TAKEN) << 2u) & 0xffffu);
    notices[atomicAdd(&words[NOTICES], 1u)] = vec4u(body, other, bitcast<u32>(speed), when | kind);
}

// Notes whether a pair touches at the end of the division, once every group is solved.
fn note_touch(pair: u32, touches: bool, speed: f32) {
    let state = pairs[pair].state;
    let changes = touches != ((state & PAIR_TOUCHES) != 0u);
    if (changes || (touches && plan.recalls != 0u)) && word(UNFINISHED) == 0u {
        post(select(PARTED, MET, touches), pairs[pair].a, pairs[pair].b, speed);
        pairs[pair].state = (state & ~PAIR_TOUCHES) | select(0u, PAIR_TOUCHES, touches);
    }
}

fn flags_of_pair(pair: u32) -> u32 {
    return flags_of(pairs[pair].a) | flags_of(pairs[pair].b);
}

// Runs before the solver, which stops the approach. The twin of its namesake in src/world/events.rs.
@compute @workgroup_size(WORKGROUP)
fn note_approaches(@builtin(global_invocation_id) thread: vec3u) {
    let pair = item_index(thread);
    if !is_listed(APPROACHING_PAIRS, pair) || pairs[pair].row == NONE || (flags_of_pair(pair) & WATCHED) == 0u {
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
    if !is_listed(SOLVED_PAIRS, pair) || (flags_of_pair(pair) & SENSOR) != 0u {
        return;
    }
    let first = select(NONE, pairs[pair].row, (flags_of_pair(pair) & WATCHED) != 0u);
    var touches = false;
    for (var row = first; row != NONE; row = anchors[row].next) {
        touches |= rows[row].offset.w != 0.0;
        if SURFACES && (rows[row].head.z & ROW_SURFACE) != 0u {
            touches |= any(pulls_of(row, rows[row].head.z & ROW_COUNT, rows[row].normal.w) > vec4f());
        }
        for (var index = 0u; index < (rows[row].head.z & ROW_COUNT); index++) {
            touches |= row_point(row, index).w < TOUCH * rows[row].normal.w;
        }
    }
    // Sleep neither begins a contact nor ends one.
    if first != NONE && !is_awake(flags_of(pairs[pair].b)) {
        touches = (pairs[pair].state & PAIR_TOUCHES) != 0u;
    }
    note_touch(pair, touches, anchors[select(0u, first, touches)].offset.w);
}

@compute @workgroup_size(WORKGROUP)
fn note_escapes(@builtin(global_invocation_id) thread: vec3u) {
    let slot = item_index(thread);
    if is_listed(SLOTS, slot) && is_last_division() && is_moving(flags_of(slot)) {
        let low = Position(plan.low_whole.xyz, plan.low_fraction.xyz);
        let high = Position(plan.high_whole.xyz, plan.high_fraction.xyz);
        if any(is_below(position_of(slot), low) | is_below(high, position_of(slot))) {
            post(ESCAPED, slot, NONE, 0.0);
            raise_bits(ATTENTION, BODY_ESCAPED);
        }
    }
}
