// Turns what the solver found into poses, once all of it is known to be finite. The twin of
// src/world/commit.rs.

// Joints follow a rod's pose themselves, so this depends on the body's own island.
@compute @workgroup_size(WORKGROUP)
fn advance_awake(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        let slot = schedule[dispatch.first + item_index(thread)];
        advance_body(slot, RODS && JOINTS && (flags_of(slot) & JOINTED) != 0u, substep_length());
    }
}

@compute @workgroup_size(WORKGROUP)
fn judge(@builtin(global_invocation_id) thread: vec3u) {
    let slot = item_index(thread);
    if !is_listed(SOLVED_SLOTS, slot) {
        return;
    }
    let whole = places[slot].whole;
    if !is_moving(u32(whole.w)) {
        return;
    }
    let motion = bodies[slot].motion;
    let travel = select(motion.linear.xyz * dispatch.dt, bodies[slot].travel, is_solved(u32(whole.w)));
    let is_sound = are_sound(motion.linear) & are_sound(motion.angular) & are_sound(dynamics[slot].rotation) & are_sound(travel.xyzz);
    if !is_sound || any(abs(vec3f(whole.xyz) + travel) > vec3f(FARTHEST)) {
        atomicMax(&words[HALT], select(NOT_FINITE, TOO_FAR, is_sound));
        atomicMin(&words[CULPRIT], slot);
    }
}

// The twin of `take_vitals` in src/islands/effort.rs.
fn take_vitals(slot: u32, error: f32, speed: f32, width: f32) {
    let taken = plan.substeps;
    let was_calm = (notes[slot].substeps & 0xffffu) == taken && CALM_MARGIN * error < plan.tolerance;
    let calm = select(0u, min(select(notes[slot].calm, 0u, atomicLoad(&marks[slot].braced) != 0u), 1000000u) + 1u, was_calm);
    var wanted = select(taken, taken / 2u, calm >= CALM_STEPS);
    if error > plan.tolerance && error > MENDING * notes[slot].error {
        wanted = min(substeps_needed(taken, error, plan.tolerance), MOST_SUBSTEPS);
    }
    let gravity = length(dispatch.gravity);
    let is_slow = speed < REST_SPEED * width && (gravity == 0.0 || speed < REST_FALL_TIME * gravity);
    notes[slot].error = error;
    notes[slot].rest = select(0u, min(notes[slot].rest, 1000000000u) + 1u, is_slow);
    notes[slot].calm = calm;
    notes[slot].substeps = taken | (wanted << 16u);
}

// Rounds to the 53 bits that the host can hold, or a run would change by being saved.
fn as_double(position: Position) -> Position {
    let lost = vec3u(11u) - min(countLeadingZeros(vec3u(abs(position.whole))), vec3u(11u));
    let fraction = position.fraction + ((vec3u(1u) << lost) >> vec3u(1u));
    return Position(position.whole + vec3i(fraction < position.fraction), (fraction >> lost) << lost);
}

@compute @workgroup_size(WORKGROUP)
fn commit(@builtin(global_invocation_id) thread: vec3u) {
    let slot = item_index(thread);
    if !is_listed(SLOTS, slot) {
        return;
    }
    let whole = places[slot].whole;
    let fraction = places[slot].fraction;
    let flags = u32(whole.w);
    var position = Position(whole.xyz, fraction.xyz);
    let linear = places[slot].linear;
    let angular = places[slot].angular;
    if is_awake(flags) {
        let end = final_motion(slot);
        let travel = bodies[slot].travel;
        position = moved_by(position, travel);
        places[slot].rotation = dynamics[slot].rotation;
        places[slot].linear = vec4f(end.linear.xyz, linear.w);
        places[slot].angular = vec4f(end.angular.xyz, angular.w);
        dynamics[slot].linear = end.linear.xyz;
        dynamics[slot].angular = end.angular.xyz;
        // Travel counts as well as velocity, since an overlap is pushed apart without any.
        let speed = max(length(end.linear.xyz), length(travel) / dispatch.dt) + length(end.angular.xyz) * angular.w;
        take_vitals(slot, end.linear.w, speed, bitcast<f32>(fraction.w));
        raise_word(OVERLAP, bitcast<u32>(abs(end.angular.w)));
        raise_word(ERROR, bitcast<u32>(abs(end.linear.w)) * u32((flags & KIND) == DYNAMIC));
    } else if (flags & DRIVEN) != 0u {
        position = moved_by(position, linear.xyz * dispatch.dt);
        if any(angular.xyz != vec3f()) {
            places[slot].rotation = after(exp_map(angular.xyz * dispatch.dt), places[slot].rotation);
        }
    }
    if (flags & UPLOADED) != 0u {
        dynamics[slot].force = vec3f();
        dynamics[slot].torque = vec3f();
    }
    position = as_double(position);
    places[slot].whole = vec4i(position.whole, i32(flags & ~(UPLOADED | TOUCHED | JUMPED | RENEWED)));
    places[slot].fraction = vec4u(position.fraction, fraction.w);
    atomicStore(&marks[slot].votes, 0u);
    atomicStore(&marks[slot].stirred, 0u);
    atomicStore(&marks[slot].braced, 0u);
}
