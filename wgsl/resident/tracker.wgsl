// Follows each constraint's pair of frames from step to step. The twin of src/joints/tracker.rs.

fn end_position(constraint: u32, body: u32) -> Position {
    if body == NONE {
        return Position(joint_trackers[constraint].whole.xyz, joint_trackers[constraint].fraction.xyz);
    }
    return position_of(body);
}

fn end_rotation(body: u32) -> vec4f {
    if body == NONE {
        return vec4f(0.0, 0.0, 0.0, 1.0);
    }
    return places[body].rotation;
}

fn is_awake_frame(constraint: u32) -> bool {
    return is_listed(AWAKE_CONSTRAINTS, constraint)
        && (u32(joint_trackers[constraint].whole.w) & (JOINT_TRACKER_LIVE | JOINT_TRACKER_COUPLING)) == JOINT_TRACKER_LIVE
        && is_awake(flags_of(bodies_of_constraint(constraint).x));
}

fn constraint_offset(constraint: u32) -> vec3f {
    let ends = joint_trackers[constraint].ends;
    return between(end_position(constraint, ends.x), end_position(constraint, ends.y));
}

@compute @workgroup_size(WORKGROUP)
fn place_constraints(@builtin(global_invocation_id) thread: vec3u) {
    let constraint = item_index(thread);
    if is_awake_frame(constraint) {
        start_constraint(constraint, constraint_offset(constraint) - joint_trackers[constraint].slack.xyz, joint_trackers[constraint].angles);
    }
}

// Runs once the poses are committed.
@compute @workgroup_size(WORKGROUP)
fn follow_constraints(@builtin(global_invocation_id) thread: vec3u) {
    let constraint = item_index(thread);
    if !is_awake_frame(constraint) {
        return;
    }
    let flags = u32(joint_trackers[constraint].whole.w);
    let rotation_a = end_rotation(joint_trackers[constraint].ends.x);
    let rotation_b = end_rotation(joint_trackers[constraint].ends.y);
    let frame = after(rotation_a, joint_trackers[constraint].rotation_a);
    if (flags & JOINT_TRACKER_TURNS) != 0u {
        // The solver has followed the angles up to its last substep.
        let relative = after(vec4f(-frame.xyz, frame.w), after(rotation_b, joint_trackers[constraint].rotation_b));
        joint_trackers[constraint].angles = angles_of(relative, constraint_has(constraint, CONSTRAINT_CARDAN), constraints[constraint].work.angles).values;
    }
    let arm_a = joint_trackers[constraint].arm_a;
    let arm_b = joint_trackers[constraint].arm_b;
    let shift = constraint_offset(constraint) + turn(rotation_b, arm_b.xyz) - turn(rotation_a, arm_a.xyz);
    let locked = vec3f((vec3u(flags) >> vec3u(0u, 1u, 2u)) & vec3u(1u));
    let slack = max(max(arm_a.w - length(shift), length(shift) - arm_b.w), 0.0);
    raise_word(JOINT_GAP, bitcast<u32>(select(length(turn_back(frame, shift) * locked), slack, (flags & 7u) == 0u)));
}
