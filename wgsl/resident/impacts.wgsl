// Finds the impacts of the bodies that ask for them. The twin of src/world/impacts.rs, which gives the
// reasons. They pile up in `impact_records` until the host takes them, or has them copied.

// Beside the bits of an onset's points: any impulse in this division is a blow's.
const ONSET_IS_SURE = 16u;

// The least impulse that either body of a pair wants to hear of. It is infinite if the pair is not solved.
fn threshold_of(pair: u32) -> f32 {
    let is_solving = pairs[pair].row != NONE && is_awake(flags_of(pairs[pair].b));
    let least = min(bitcast<f32>(impact_keys[pairs[pair].a].x), bitcast<f32>(impact_keys[pairs[pair].b].x));
    return select(NO_THRESHOLD, least, is_solving);
}

fn least_among(values: vec4f, counted: vec4<bool>) -> f32 {
    let all_four = select(vec4f(FAR), values, counted);
    return min(min(all_four.x, all_four.y), min(all_four.z, all_four.w));
}

fn points_of_row(row: u32) -> mat4x4f {
    return mat4x4f(row_point(row, 0u), row_point(row, 1u), row_point(row, 2u), row_point(row, 3u));
}

fn approaches_at(points: mat4x4f, a: SpatialVector, b: SpatialVector, normal: vec3f, offset: vec3f) -> vec4f {
    let arms = mat4x3f(points[0].xyz, points[1].xyz, points[2].xyz, points[3].xyz);
    let at_centre = dot(normal, relative_velocity(a, b, vec3f(), offset));
    return max(-(at_centre + cross(normal, b.angular - a.angular) * arms), vec4f());
}

// The speed that a unit impulse along `normal` gives a body at `arm`.
fn response_to_blow(slot: u32, arm: vec3f, normal: vec3f) -> f32 {
    let lever = cross(arm, normal);
    return dynamics[slot].inverse_mass + dot(lever, world_inertia(slot, places[slot].rotation) * lever);
}

fn note_onset(row: u32, a: SpatialVector, b: SpatialVector, falls: f32) {
    let normal = rows[row].normal.xyz;
    let width = rows[row].normal.w;
    let offset = rows[row].offset.xyz;
    let is_loaded = rows[row].offset.w > 0.0;
    let seconds = division_length();
    let pull = dot(dispatch.gravity, normal) * falls;
    let fall = length(dispatch.gravity) * seconds;
    let carried = length(a.angular) * distance(a.linear, b.linear) * seconds;
    let resting = select(BLOW_FALL_STEPS * fall, BOUNCE_FALL_STEPS * fall + BOUNCE_SPEED * width + carried, is_loaded);

    let is_used = vec4u(0u, 1u, 2u, 3u) < vec4u(rows[row].head.z & ROW_COUNT);
    let points = points_of_row(row);
    let gaps = max(transpose(points)[3], vec4f());
    let speeds = approaches_at(points, a, b, normal, offset);
    let arrivals = sqrt(max(speeds * speeds + 2.0 * pull * gaps, vec4f()));
    let is_apart = !is_loaded && least_among(gaps, is_used) > TOUCH * width;
    let landing = LANDING_SUBSTEPS * seconds / f32(min(plan.most_substeps, FEWEST_SUBSTEPS));
    let has_struck = vec4<bool>(is_loaded) & (gaps < TOUCH * width + speeds * landing);
    var striking = is_used & (arrivals > vec4f(resting)) & !has_struck;
    if !any(striking) && is_apart {
        striking = is_used;
    }
    if !any(striking) {
        onsets[row].sliding = vec4f();
        return;
    }
    let time = min(least_among(2.0 * gaps / max(speeds + arrivals, vec4f(1e-20)), striking), seconds);
    let left = gaps - speeds * time;
    let is_first = striking & (left <= vec4f(least_among(left, striking) + TOUCH * width));
    let weights = select(vec4f(), vec4f(1.0), is_first);
    let middle = points * weights / dot(weights, vec4f(1.0));
    let arm = middle.xyz;
    let of_a = a.linear + cross(a.angular, arm + offset);
    let velocity = b.linear + normal * dot(normal, of_a - b.linear);
    let relative = relative_velocity(a, b, arm, offset);
    let bits = dot(select(vec4u(), vec4u(1u, 2u, 4u, 8u), striking), vec4u(1u)) + ONSET_IS_SURE * u32(is_apart || time < seconds);
    onsets[row].point = vec4f(arm - normal * max(middle.w, 0.0) + velocity * time, -least_among(-arrivals, is_first));
    onsets[row].impulses = vec4f(rows[row].offset.w * dispatch.step * f32(word(TICK)) / f32(TICKS), 0.0, landing, 0.0);
    onsets[row].times = vec4f(seconds, dispatch.step * f32(word(TICK)) / f32(TICKS) + seconds, 0.0, 0.0);
    onsets[row].sliding = vec4f(relative - normal * dot(normal, relative), f32(bits));
}

// Runs before the solver, which stops the approach.
@compute @workgroup_size(WORKGROUP)
fn note_onsets(@builtin(global_invocation_id) thread: vec3u) {
    let pair = item_index(thread);
    if !is_listed(APPROACHING_PAIRS, pair) {
        return;
    }
    if pair == 0u {
        set_word(IMPACTS_BEFORE, word(IMPACT_COUNT));
    }
    let ends = vec2u(pairs[pair].a, pairs[pair].b);
    if threshold_of(pair) < NO_THRESHOLD {
        let a = SpatialVector(places[ends.x].linear.xyz, places[ends.x].angular.xyz);
        let b = SpatialVector(places[ends.y].linear.xyz, places[ends.y].angular.xyz);
        let falls = dynamics[ends.x].gravity_scale - dynamics[ends.y].gravity_scale;
        for (var row = pairs[pair].row; row != NONE; row = anchors[row].next) {
            note_onset(row, a, b, falls);
        }
    }
}

fn solved_velocity(slot: u32) -> SpatialVector {
    let motion = bodies[slot].motion;
    let is_solving = is_awake(flags_of(slot));
    return SpatialVector(select(places[slot].linear, motion.linear, is_solving).xyz, select(places[slot].angular, motion.angular, is_solving).xyz);
}

// The speed that a body has gained along `way` at `arm` in so many seconds, but for a fall against that.
fn gain_along(slot: u32, after: SpatialVector, arm: vec3f, way: vec3f, seconds: f32) -> f32 {
    let gain = after.linear - places[slot].linear.xyz + cross(after.angular - places[slot].angular.xyz, arm);
    return dot(way, gain) - min(dot(way, fall_of(slot, seconds)), 0.0);
}

// Runs after the solver. It is apart from `note_impacts`, which has no binding to spare.
@compute @workgroup_size(WORKGROUP)
fn note_remainders(@builtin(global_invocation_id) thread: vec3u) {
    let pair = item_index(thread);
    if !is_listed(SOLVED_PAIRS, pair) || threshold_of(pair) >= NO_THRESHOLD {
        return;
    }
    let a = solved_velocity(pairs[pair].a);
    let b = solved_velocity(pairs[pair].b);
    for (var row = pairs[pair].row; row != NONE; row = anchors[row].next) {
        let head = rows[row].head;
        let normal = rows[row].normal;
        let offset = rows[row].offset.xyz;
        let points = points_of_row(row);
        let impulses = onsets[row].impulses;
        let reaches = TOUCH * normal.w + approaches_at(points, a, b, normal.xyz, offset) * impulses.z;
        let touches = (vec4u(0u, 1u, 2u, 3u) < vec4u(head.z & ROW_COUNT)) & (transpose(points)[3] < reaches);
        let weights = select(vec4f(), vec4f(1.0), touches);
        let arm = (points * weights).xyz / max(dot(weights, vec4f(1.0)), 1.0);
        let approach = max(-dot(normal.xyz, relative_velocity(a, b, arm, offset)), 0.0);
        let of_a = select(response_to_blow(head.x, arm + offset, normal.xyz), 0.0, (head.z & ROW_ONE_WAY) != 0u);
        let free = vec2f(of_a, response_to_blow(head.y, arm, normal.xyz));
        let times = onsets[row].times;
        let gains = vec2f(gain_along(head.x, a, arm + offset, -normal.xyz, times.x), gain_along(head.y, b, arm, normal.xyz, times.x));
        let given = min(max(gains / max(rows[row].offset.w * times.y - impulses.x, 1e-30), vec2f()), free);
        let response = max(given.x + given.y, select(free.y, min(free.x, free.y), free.x > 0.0));
        let remainder = (1.0 + row_point(row, 4u).w) * approach / max(response, 1e-30);
        let bits = u32(onsets[row].sliding.w);
        let has_come = bits >= ONSET_IS_SURE || any(touches & ((vec4u(bits) & vec4u(1u, 2u, 4u, 8u)) != vec4u()));
        onsets[row].impulses = vec4f(impulses.x, select(0.0, remainder, any(touches) && response > 0.0), impulses.z, f32(has_come));
    }
}

// Writes an `ImpactRecord` of src/sharing/impacts.rs. If there is no room the division halts, and the
// host has it noted again once there is.
fn record_impact(row: u32, ends: vec2u, impulse: f32) {
    let index = atomicAdd(&words[IMPACT_COUNT], 1u);
    if index >= arrayLength(&impact_records) / 6u {
        atomicMax(&words[HALT], OUTGROWN);
        return;
    }
    let from_b = onsets[row].point;
    let point = between(Position(), position_of(ends.y)) + from_b.xyz;
    let rest = between(moved_by(Position(), point), position_of(ends.y)) + from_b.xyz;
    let of_a = impact_keys[ends.x];
    let of_b = impact_keys[ends.y];
    let at = 6u * index;
    impact_records[at] = bitcast<vec4u>(vec4f(point, impulse));
    impact_records[at + 1u] = bitcast<vec4u>(vec4f(rows[row].normal.xyz, from_b.w));
    impact_records[at + 2u] = vec4u(bitcast<vec3u>(onsets[row].sliding.xyz), word(STEPS));
    impact_records[at + 3u] = vec4u(ends, of_a.y, of_b.y);
    impact_records[at + 4u] = vec4u(of_a.zw, of_b.zw);
    impact_records[at + 5u] = bitcast<vec4u>(vec4f(rest, 0.0));
}

// Runs once every group is solved, and before the poses are committed.
@compute @workgroup_size(WORKGROUP)
fn note_impacts(@builtin(global_invocation_id) thread: vec3u) {
    let pair = item_index(thread);
    if !is_listed(SOLVED_PAIRS, pair) || word(UNFINISHED) != 0u || word(HALT) > OUTGROWN {
        return;
    }
    let threshold = threshold_of(pair);
    for (var row = select(NONE, pairs[pair].row, threshold < NO_THRESHOLD); row != NONE; row = anchors[row].next) {
        let impulses = onsets[row].impulses;
        let impulse = rows[row].offset.w * onsets[row].times.y - impulses.x;
        let whole = impulse + impulses.y;
        if impulses.w > 0.0 && impulse > 1e-5 * impulses.x && whole >= threshold {
            record_impact(row, vec2u(pairs[pair].a, pairs[pair].b), whole);
        }
    }
}
