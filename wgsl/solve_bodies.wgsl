// The body phases of a large group, a thread per body. `dispatch.option` is the warm source, or for
// `advance` 1 if the group has joints.

fn substep_length() -> f32 {
    return dispatch.dt / f32(dispatch.substeps);
}

@compute @workgroup_size(WORKGROUP)
fn begin(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        begin_body(schedule[dispatch.first + item_index(thread)], substep_length());
    }
}

@compute @workgroup_size(WORKGROUP)
fn bank(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        bank_body(schedule[dispatch.first + item_index(thread)], non_uniform(dispatch.option, thread));
    }
}

@compute @workgroup_size(WORKGROUP)
fn accelerate(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        accelerate_body(schedule[dispatch.first + item_index(thread)], non_uniform(dispatch.option, thread), substep_length());
    }
}

@compute @workgroup_size(WORKGROUP)
fn advance(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        advance_body(schedule[dispatch.first + item_index(thread)], non_uniform(dispatch.option, thread) == 1u, substep_length());
    }
}
