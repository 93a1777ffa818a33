// How much of a force a joint carries before it breaks. The twin of src/solver/cpu/breaking.rs.
//
// A joint breaks when its mean load over a step passes what it bears. So it has that much impulse to
// give in a step. It gives it, to the last, in the substep that asks for more, and then nothing.

// The inverses of the force and the torque that break it, as means over the step so far.
fn breaking_of(slot: u32) -> vec2f {
    let bears = vec2f(constraints[slot].constraint.goals[0].w, constraints[slot].constraint.goals[1].w);
    return (dispatch.elapsed / dispatch.step) / max(bears, vec2f(1e-9));
}

fn is_broken(slot: u32) -> bool {
    if !BREAKS || !constraint_has(slot, CONSTRAINT_BREAKS) {
        return false;
    }
    let inverses = breaking_of(slot);
    return max(length(constraints[slot].constraint.load_force * inverses.x), length(constraints[slot].constraint.load_torque * inverses.y)) >= BROKEN;
}

// How many times `more` takes `load` to the length `BREAKING`.
fn room_for(load: vec3f, more: vec3f) -> f32 {
    let left = max(BREAKING * BREAKING - dot(load, load), 0.0);
    let along = dot(load, more);
    return left / max(along + sqrt(along * along + dot(more, more) * left), 1e-12);
}

// How many times `wrench` a constraint that can break still carries for a substep.
fn room_to_break(slot: u32, wrench: SpatialVector, h: f32) -> f32 {
    let inverses = breaking_of(slot);
    let shares = inverses * (h / dispatch.elapsed);
    let of_force = room_for(constraints[slot].constraint.load_force * inverses.x, wrench.linear * shares.x);
    let of_torque = room_for(constraints[slot].constraint.load_torque * inverses.y, wrench.angular * shares.y);
    return select(min(of_force, of_torque), 0.0, is_broken(slot));
}

fn scale_joint_rows(slot: u32, by: f32) {
    for (var index = 0u; index < constraints[slot].constraint.joint_row_count; index++) {
        constraints[slot].constraint.joint_rows[index].force *= by;
    }
}
