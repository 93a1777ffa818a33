// The row phases for the ties or couplings of a large group, a thread each: those of one colour,
// or with `dispatch.jacobi` those that have none. `dispatch.option` is 1 for a cold sweep.

fn joint_entry(thread: vec3u) -> Entry {
    if dispatch.jacobi == 1u {
        return jacobi_entry(thread);
    }
    return coloured_entry(dispatch.first + item_index(thread));
}

@compute @workgroup_size(WORKGROUP)
fn sweep_ties(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        run_tie(joint_entry(thread), dispatch.phase, dispatch.first_substep, dispatch.option == 1u, substep_length());
    }
}

@compute @workgroup_size(WORKGROUP)
fn sweep_couplings(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        run_coupling(joint_entry(thread), dispatch.phase, dispatch.option == 1u, substep_length());
    }
}
