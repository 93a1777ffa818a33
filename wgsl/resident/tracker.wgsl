// Follows each tie's pair of frames from step to step. The twin of src/joints/tracker.rs.

fn end_position(tie: u32, body: u32) -> Position {
    if body == NONE {
        return Position(leashes[tie].whole.xyz, leashes[tie].fraction.xyz);
    }
    return position_of(body);
}

fn end_rotation(body: u32) -> vec4f {
    if body == NONE {
        return vec4f(0.0, 0.0, 0.0, 1.0);
    }
    return places[body].rotation;
}

fn is_awake_frame(tie: u32) -> bool {
    return is_listed(AWAKE_TIES, tie)
        && (u32(leashes[tie].whole.w) & (LEASH_LIVE | LEASH_COUPLING)) == LEASH_LIVE
        && is_awake(flags_of(bodies_of_tie(tie).x));
}

fn tie_offset(tie: u32) -> vec3f {
    let ends = leashes[tie].ends;
    return between(end_position(tie, ends.x), end_position(tie, ends.y));
}

@compute @workgroup_size(WORKGROUP)
fn place_ties(@builtin(global_invocation_id) thread: vec3u) {
    let tie = item_index(thread);
    if is_awake_frame(tie) {
        start_tie(tie, tie_offset(tie) - leashes[tie].slack.xyz, leashes[tie].angles);
    }
}

// Runs once the poses are committed.
@compute @workgroup_size(WORKGROUP)
fn follow_ties(@builtin(global_invocation_id) thread: vec3u) {
    let tie = item_index(thread);
    if !is_awake_frame(tie) {
        return;
    }
    let flags = u32(leashes[tie].whole.w);
    let rotation_a = end_rotation(leashes[tie].ends.x);
    let rotation_b = end_rotation(leashes[tie].ends.y);
    let frame = after(rotation_a, leashes[tie].rotation_a);
    if (flags & LEASH_TURNS) != 0u {
        // The solver has followed the angles up to its last substep.
        let relative = after(vec4f(-frame.xyz, frame.w), after(rotation_b, leashes[tie].rotation_b));
        leashes[tie].angles = angles_of(relative, tie_has(tie, TIE_CARDAN), ties[tie].work.angles).values;
    }
    let arm_a = leashes[tie].arm_a;
    let arm_b = leashes[tie].arm_b;
    let shift = tie_offset(tie) + turn(rotation_b, arm_b.xyz) - turn(rotation_a, arm_a.xyz);
    let locked = vec3f((vec3u(flags) >> vec3u(0u, 1u, 2u)) & vec3u(1u));
    let slack = max(max(arm_a.w - length(shift), length(shift) - arm_b.w), 0.0);
    raise_word(JOINT_GAP, bitcast<u32>(select(length(turn_back(frame, shift) * locked), slack, (flags & 7u) == 0u)));
}
