// The row phases for the constraints or couplings of a large group, a thread each: those of one colour,
// or with `dispatch.jacobi` those that have none. `dispatch.option` is 1 for a cold sweep.

fn joint_entry(thread: vec3u) -> Entry {
    if non_uniform(dispatch.jacobi, thread) == 1u {
        return jacobi_entry(thread);
    }
    return coloured_entry(dispatch.first + item_index(thread));
}

fn constraint_takes_part(slot: u32) -> bool {
    let end = firstTrailingBit(constraints[slot].constraint.flags / CONSTRAINT_SOLVED);
    return takes_part(constraints[slot].constraint.ends[end & 3u].body);
}

fn sweep_constraints(thread: vec3u, phase: u32) {
    if item_index(thread) < dispatch.count {
        let entry = joint_entry(thread);
        if constraint_takes_part(entry.row) {
            run_constraint(entry, phase, non_uniform(dispatch.substep, thread), non_uniform(dispatch.option, thread) == 1u, substep_length());
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn constraints_linearise(@builtin(global_invocation_id) thread: vec3u) {
    sweep_constraints(thread, LINEARISE);
}

@compute @workgroup_size(WORKGROUP)
fn constraints_biased(@builtin(global_invocation_id) thread: vec3u) {
    sweep_constraints(thread, BIASED);
}

@compute @workgroup_size(WORKGROUP)
fn constraints_closing(@builtin(global_invocation_id) thread: vec3u) {
    sweep_constraints(thread, CLOSING);
}

@compute @workgroup_size(WORKGROUP)
fn sweep_couplings(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        let entry = joint_entry(thread);
        if constraint_takes_part(entry.row) {
            run_coupling(entry, non_uniform(dispatch.phase, thread), non_uniform(dispatch.option, thread) == 1u, substep_length());
        }
    }
}
