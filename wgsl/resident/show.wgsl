// Writes the bodies into the application's buffers, in the layout of src/embed/layout.rs.

fn show_body(slot: u32) {
    let flags = flags_of(slot);
    let is_alive = (flags & KIND) != 0u;
    shown_poses[2u * slot] = vec4f(select(vec3f(), between(Position(), position_of(slot)) - centre_offset(slot), is_alive), 0.0);
    shown_poses[2u * slot + 1u] = select(vec4f(0.0, 0.0, 0.0, 1.0), places[slot].rotation, is_alive);
    shown_velocities[2u * slot] = vec4u(bitcast<vec3u>(places[slot].linear.xyz), u32((flags & ASLEEP) != 0u));
    shown_velocities[2u * slot + 1u] = vec4u(bitcast<vec3u>(places[slot].angular.xyz), 0u);
}

fn keep_as_previous(slot: u32) {
    shown_previous[2u * slot] = shown_poses[2u * slot];
    shown_previous[2u * slot + 1u] = shown_poses[2u * slot + 1u];
}

@compute @workgroup_size(WORKGROUP)
fn show_step(@builtin(global_invocation_id) thread: vec3u) {
    let slot = item_index(thread);
    if is_listed(SLOTS, slot) {
        keep_as_previous(slot);
        show_body(slot);
    }
}

// Between steps. With `dispatch.option` 1 the buffers are new, and every body is shown.
@compute @workgroup_size(WORKGROUP)
fn show_edits(@builtin(global_invocation_id) thread: vec3u) {
    let slot = item_index(thread);
    if slot < dispatch.count && (veiled(dispatch.option, thread) == 1u || (flags_of(slot) & UPLOADED) != 0u) {
        show_body(slot);
        // A body that was added or placed is not to be drawn on the way.
        if veiled(dispatch.option, thread) == 1u || (flags_of(slot) & (JUMPED | RENEWED)) != 0u {
            keep_as_previous(slot);
        }
    }
}
