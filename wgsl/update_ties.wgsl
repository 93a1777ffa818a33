// Takes in the ties that the host has made or changed.

fn inherit_line(slot: u32, index: u32, line: Line) -> Line {
    let old = ties[slot].tie.lines[index];
    var heir = line;
    let same = old.flags == line.flags && all(old.linear == line.linear) && all(old.angular == line.angular);
    heir.force = select(0.0, old.force, same);
    heir.load = select(0.0, old.load, same);
    return heir;
}

@compute @workgroup_size(WORKGROUP)
fn update_ties(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        let update = &tie_updates[item_index(thread)];
        let slot = update.slot;
        if (update.flags & TIE_INHERITS) != 0u {
            update.lock_force = ties[slot].tie.lock_force;
            update.lock_torque = ties[slot].tie.lock_torque;
            update.load_force = ties[slot].tie.load_force;
            update.load_torque = ties[slot].tie.load_torque;
            for (var index = 0u; index < update.line_count; index++) {
                update.lines[index] = inherit_line(slot, index, update.lines[index]);
            }
        }
        ties[slot].tie = *update;
    }
}

// Starts the step of a tie with frames.
fn start_tie(slot: u32, offset: vec3f, angles: vec3f) {
    ties[slot].work.offset = offset;
    ties[slot].work.angles = angles;
}
