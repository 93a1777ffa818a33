// The row phases for the ties or couplings of a large group, a thread each: those of one colour,
// or with `dispatch.jacobi` those that have none. `dispatch.option` is 1 for a cold sweep.

fn joint_entry(thread: vec3u) -> Entry {
    if veiled(dispatch.jacobi, thread) == 1u {
        return jacobi_entry(thread);
    }
    return coloured_entry(dispatch.first + item_index(thread));
}

fn sweep_ties(thread: vec3u, phase: u32) {
    if item_index(thread) < dispatch.count {
        run_tie(joint_entry(thread), phase, veiled(dispatch.first_substep, thread), veiled(dispatch.option, thread) == 1u, substep_length());
    }
}

@compute @workgroup_size(WORKGROUP)
fn ties_linearise(@builtin(global_invocation_id) thread: vec3u) {
    sweep_ties(thread, LINEARISE);
}

@compute @workgroup_size(WORKGROUP)
fn ties_biased(@builtin(global_invocation_id) thread: vec3u) {
    sweep_ties(thread, BIASED);
}

@compute @workgroup_size(WORKGROUP)
fn ties_closing(@builtin(global_invocation_id) thread: vec3u) {
    sweep_ties(thread, CLOSING);
}

@compute @workgroup_size(WORKGROUP)
fn sweep_couplings(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        run_coupling(joint_entry(thread), veiled(dispatch.phase, thread), veiled(dispatch.option, thread) == 1u, substep_length());
    }
}
