// Finds what is inside each sensor at the end of a division. The twin of src/world/sensors.rs. It runs
// before the poses are committed, so that a pair which is too intricate leaves them as they were.

// Where the solver or its own velocity has taken a body, with the way back as its travel.
fn moved_body_of(slot: u32) -> PosedBody {
    let flags = flags_of(slot);
    var rotation = places[slot].rotation;
    var travel = vec3f();
    if is_awake(flags) {
        rotation = dynamics[slot].rotation;
        travel = bodies[slot].travel;
    } else if (flags & DRIVEN) != 0u {
        rotation = after(exp_map(places[slot].angular.xyz * division_length()), rotation);
        travel = places[slot].linear.xyz * division_length();
    }
    return PosedBody(fixtures[slot].sort.x, rotation, turn(rotation, fixtures[slot].centre.xyz), is_solved(flags), -travel, vec3f());
}

// A plane or a height field.
fn is_endless(slot: u32) -> bool {
    let kind = shapes[fixtures[slot].sort.x].w;
    return kind == SHAPE_PLANE || kind == SHAPE_HEIGHT_FIELD;
}

// Whether two pieces overlap, or would touch if B were moved along its `travel`.
fn pieces_overlap(sweep: PieceSweep, travel: vec3f, width: f32) -> bool {
    var duo = duo_of(sweep.a, sweep.b, sweep.rotation_a, sweep.rotation_b, sweep.offset);
    duo.width = min(duo.width, width);
    let start = duo.offset;
    let way = travel * duo.axes_a;
    var time = 0.0;
    var advances = 0u;
    var overlaps = false;
    loop {
        let gap = gap_of_solids(duo, length(way) * (1.0 - time), NO_WAY, ALONG_Y);
        let closing = -dot(way, gap.normal);
        overlaps = gap.separation <= select(TOUCH_WIDTHS * width, 0.0, advances == 0u);
        advances++;
        if overlaps || closing * (1.0 - time) < gap.separation || advances > MOST_ADVANCES { break; }
        time += gap.separation / closing;
        duo.offset = start + way * time;
    }
    return overlaps;
}

// A body that went right through counts as inside until the next division.
@compute @workgroup_size(WORKGROUP)
fn sense(@builtin(global_invocation_id) thread: vec3u) {
    if !is_listed(SENSOR_PAIRS, item_index(thread)) {
        return;
    }
    let pair = word(plan.sensor_queue + item_index(thread));
    let ordered = vec2u(pairs[pair].a, pairs[pair].b);
    let ends = select(ordered, ordered.yx, is_endless(ordered.y));
    var swept_pair = SweptPair();
    swept_pair.a = moved_body_of(ends.x);
    swept_pair.b = moved_body_of(ends.y);
    let back = relative_travel(swept_pair);
    swept_pair.offset = between(position_of(ends.x), position_of(ends.y)) - back + (swept_pair.a.centre - swept_pair.b.centre);
    swept_pair.deflection = VAST;
    let width = min(bitcast<f32>(places[ends.x].fraction.w), bitcast<f32>(places[ends.y].fraction.w));
    let may_have_passed = (pairs[pair].state & PAIR_TOUCHES) == 0u && length(back) > width;
    swept_pair.a.travel = vec3f();
    swept_pair.b.travel = select(vec3f(), back, may_have_passed);

    var walk = start_pair_walk(swept_pair);
    var overlaps = false;
    if !is_endless(ends.y) {
        loop {
            let pieces = next_pieces(&walk, swept_pair);
            if pieces.a.placed.shape != NO_SHAPE {
                var sweep = piece_sweep_of(pieces, swept_pair);
                sweep.b = solid_of_piece(walk.of_b);
                overlaps = pieces_overlap(sweep, swept_pair.b.travel, width);
            }
            if overlaps || is_pair_walk_over(walk) { break; }
        }
    }
    note_touch(pair, overlaps, 0.0);
    halt_if_loops_were_cut(ends.y);
}
