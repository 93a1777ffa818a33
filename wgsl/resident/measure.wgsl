// Collides the queued pairs, and drafts their rows. No row changes until all drafts are known to
// fit. The twin of src/collision/narrow_phase/measure.rs.

// The travel and sweep above which a pair is fast.
fn fast_above(reach: Reach) -> f32 {
    return reach.width * select(FAST, ASKEW, either_is(reach, BOUNCY));
}

// The gap within which a pair is in contact.
fn touch_within(reach: Reach) -> f32 {
    return select(LASTING_TOUCH * reach.width + horizon_fall(), 0.0, reach.row == NONE);
}

fn last_normal(reach: Reach) -> vec3f {
    if reach.row == NONE {
        return vec3f();
    }
    return anchors[reach.row].record.xyz;
}

// The twin of `Pair::parting_direction`.
fn parting_direction(reach: Reach, offset: vec3f) -> vec3f {
    const STEPS = vec3u(0xd1b54a33u, 0xabc98389u, 0x8cb92ba7u);
    let way = (vec3f(STEPS * reach.b) - vec3f(STEPS * reach.a)) * FRACTION_UNIT;
    let coincide = length(offset) < 0.01 * bitcast<f32>(places[reach.a].fraction.w);
    return select(vec3f(0.0, 1.0, 0.0), way / max(length(way), 1e-20), coincide);
}

// Takes `count` drafts for a pair that has `rows` rows. Returns the first, or `NONE`.
fn take_drafts(pair: u32, count: u32, rows: u32) -> u32 {
    var first = NONE;
    if count > 0u {
        first = atomicAdd(&words[DRAFTS], count);
        first = select(first, NONE, first + count > plan.drafts);
    }
    if count > rows {
        atomicAdd(&words[NEW_ROWS], count - rows);
    }
    pairs[pair].draft = first;
    return first;
}

// The manifold's points are `centre` short of being arms.
fn write_draft(draft: u32, manifold: Manifold, rounding: vec4f, centre: vec3f, offset: vec3f, record: vec4f, count: u32) {
    let shift = vec4f(centre, 0.0);
    drafts[draft].normal = vec4f(manifold.normal, f32(manifold.count));
    drafts[draft].offset = vec4f(offset, f32(count));
    drafts[draft].record = record;
    drafts[draft].rounding = rounding;
    drafts[draft].first = manifold.points[0] - shift;
    drafts[draft].second = select(vec4f(), manifold.points[1] - shift, manifold.count > 1u);
    drafts[draft].third = select(vec4f(), manifold.points[2] - shift, manifold.count > 2u);
    drafts[draft].fourth = select(vec4f(), manifold.points[3] - shift, manifold.count > 3u);
}

fn may_strike(reach: Reach, gap: f32, normal: vec3f) -> bool {
    let travel = reach.travel_b - reach.travel_a;
    let closing = -dot(travel, normal);
    let meets = select(closing > STRIKING * reach.width, HORIZON * (closing + reach.sweep) > gap, gap > touch_within(reach));
    return meets & (length(travel) + reach.sweep > fast_above(reach));
}

// Most pairs are two slow convex shapes, for which one look gives the one row.
@compute @workgroup_size(WORKGROUP)
fn measure_convex(@builtin(global_invocation_id) thread: vec3u) {
    if !is_listed(QUEUE, item_index(thread)) {
        return;
    }
    let pair = word(plan.queue + item_index(thread));
    let reach = reach_of(pair);
    var is_general = either_is(reach, IN_PIECES) || length(reach.travel_b - reach.travel_a) > PIERCING * reach.width;
    if reach.row != NONE && anchors[reach.row].next != NONE {
        is_general = true;
    }
    if !is_general {
        let shape_a = fixtures[reach.a].sort.x;
        let rotation_a = places[reach.a].rotation;
        let centre_a = centre_offset(reach.a);
        let centre_b = centre_offset(reach.b);
        let offset = reach.offset + (centre_a - centre_b);
        let margin = reach_along(reach, vec3f());
        let found = collide(Pairing(shape_a, fixtures[reach.b].sort.x, rotation_a, places[reach.b].rotation, offset, margin, last_normal(reach), parting_direction(reach, offset)));
        let normal = found.manifold.normal;
        let touches = found.near && found.gap <= reach_along(reach, normal);
        is_general = touches && may_strike(reach, found.gap, normal);
        if (HAS_BOXES || HAS_SOLIDS) && touches && (reach.flags_a & TILE) != 0u {
            is_general |= is_at_rim(solid_of(shape_a), turn_back(rotation_a, reach.offset + centre_a), turn_back(rotation_a, normal));
        }
        if !is_general {
            let draft = take_drafts(pair, u32(touches), u32(reach.row != NONE));
            if draft != NONE {
                let rounding = rounding_between(solid_of(shape_a), solid_of(fixtures[reach.b].sort.x), rotation_a, places[reach.b].rotation, normal);
                write_draft(draft, found.manifold, rounding, centre_b, reach.offset, vec4f(normal, found.gap), 1u);
                note_blow(reach, vec4f(normal, found.gap));
            }
        }
    }
    if is_general {
        let place = atomicAdd(&words[GENERAL_QUEUED], 1u);
        if place < plan.drafts {
            set_word(plan.general_queue + place, pair);
        }
    }
    if loops_were_cut() {
        set_word(CULPRIT, reach.b);
        set_word(HALT, TOO_INTRICATE);
    }
}

// The pair that this thread measures.
var<private> measured: vec2u;

// Whether a static or kinematic body that B collides with answers a probe from A's origin.
fn is_covered(probe: SeamProbe) -> bool {
    let start = position_of(measured.x);
    let arm = probe.point - centre_offset(measured.x);
    let at = between(Position(), start) + arm;
    var walk = start_walk(bounds_around(at, vec3f(2.0 * probe.reach), vec3f(2.0 * probe.reach)), fixtures[measured.y].sort.z, 0u);
    var covered = false;
    while !covered && next_run(&walk) {
        for (var leaf = walk.leaves.x; leaf < walk.leaves.y && !covered; leaf++) {
            let other = body_at(&walk, leaf);
            if other != NONE && !is_solved(flags_of(other)) && groups_meet(fixtures[other].sort, fixtures[measured.y].sort) {
                let from_origin = between(position_of(other), start) + centre_offset(other) + arm;
                covered = shape_covers(fixtures[other].sort.x, places[other].rotation, probe, from_origin);
            }
        }
    }
    return covered;
}

// Where B was at the last measurement, if its middle can have passed a triangle of A since.
fn earlier_of(reach: Reach) -> Earlier {
    var earlier = Earlier();
    if HAS_PIECES && either_is(reach, IN_PIECES) && !either_is(reach, JUMPED) && reach.row != NONE && !is_solved(reach.flags_a) {
        let record = anchors[reach.row].record;
        let since_a = after(places[reach.a].rotation, undone(anchors[reach.row].rotation_a));
        let back = after(since_a, after(anchors[reach.row].rotation_b, undone(places[reach.b].rotation)));
        let normal = turn(since_a, record.xyz);
        let offset = turn(since_a, anchors[reach.row].offset.xyz) + normal * select(0.0, max(-record.w, 0.0), record.w > UNKNOWN_GAP);
        let sink = dot(normal, offset - reach.offset);
        if sink + 2.0 * length(back.xyz) * places[reach.b].linear.w > HEART_WIDTHS * reach.width {
            earlier = Earlier(normal, offset, back, sink);
        }
    }
    return earlier;
}

fn posed_body_of(slot: u32, flags: u32) -> PosedBody {
    let place = places[slot].travel;
    return PosedBody(fixtures[slot].sort.x, places[slot].rotation, centre_offset(slot), is_solved(flags), place.xyz, places[slot].angular.xyz * horizon());
}

fn least_separation_of(manifold: Manifold) -> f32 {
    let all_four = vec4f(manifold.points[0].w, manifold.points[1].w, manifold.points[2].w, manifold.points[3].w);
    let used = select(vec4f(FAR), all_four, vec4u(0u, 1u, 2u, 3u) < vec4u(manifold.count));
    return min(min(used.x, used.y), min(used.z, used.w));
}

// Of a body that is sunk in a shell, the depth is needed to tell which side it came from.
fn is_sunk(reach: Reach, gap: f32) -> bool {
    return either_is(reach, IN_PIECES) & (gap < -HEART_WIDTHS * reach.width);
}

// Measures a pair of any shapes and speeds.
@compute @workgroup_size(WORKGROUP)
fn measure_any(@builtin(global_invocation_id) thread: vec3u) {
    if !is_listed(QUEUE, item_index(thread)) {
        return;
    }
    let pair = word(plan.general_queue + item_index(thread));
    let reach = reach_of(pair);
    measured = vec2u(reach.a, reach.b);
    let a = posed_body_of(reach.a, reach.flags_a);
    let b = posed_body_of(reach.b, reach.flags_b);
    let offset = reach.offset + (a.centre - b.centre);
    // Of a vast body that turns, only the part near B matters.
    let lever = length(reach.offset) + places[reach.b].angular.w + length(b.travel - a.travel);
    let swing = min(places[reach.a].travel.w, length(a.turn) * lever) + places[reach.b].travel.w;
    let found = find_patches(SweptPair(a, b, offset, reach.skin, touch_within(reach), swing, reach.width, fast_above(reach), last_normal(reach), parting_direction(reach, offset), earlier_of(reach)));

    var hardest = 0u;
    // A row that was taken ahead of time, or that stands in for another, serves one step.
    var is_lasting = found.count == 1u && least_separation_of(patches[0].manifold) == found.clearance;
    for (var index = 0u; index < found.count; index++) {
        hardest = select(hardest, index, patches[index].blow >= patches[hardest].blow);
        is_lasting &= patches[index].time == 0.0;
    }
    // The plane of a tile that is apart may lie across a way that is free.
    is_lasting &= ((reach.flags_a & TILE) == 0u) | (found.clearance <= TOUCH * reach.width);
    is_lasting |= (either_is(reach, IN_PIECES) & !found.struck) | is_sunk(reach, found.clearance);
    let record = vec4f(patches[hardest].manifold.normal, select(UNKNOWN_GAP, found.clearance, is_lasting));
    var rows = 0u;
    for (var row = reach.row; row != NONE; row = anchors[row].next) {
        rows++;
    }
    let first = take_drafts(pair, found.count, rows);
    if first != NONE {
        for (var index = 0u; index < found.count; index++) {
            let rounding = select(AHEAD_OF_TIME, patches[index].rounding, patches[index].time == 0.0);
            write_draft(first + index, patches[index].manifold, rounding, vec3f(), patches[index].offset, record, found.count);
        }
        note_blow(reach, record);
    }
    if !found.complete || loops_were_cut() {
        set_word(CULPRIT, reach.b);
        set_word(HALT, TOO_INTRICATE);
    }
}
