// Takes in the constraints that the host has made or changed.

fn inherit_joint_row(slot: u32, index: u32, joint_row: JointRow) -> JointRow {
    let old = constraints[slot].constraint.joint_rows[index];
    var heir = joint_row;
    let same = old.flags == joint_row.flags && all(old.linear == joint_row.linear) && all(old.angular == joint_row.angular);
    heir.force = select(0.0, old.force, same);
    heir.load = select(0.0, old.load, same);
    return heir;
}

@compute @workgroup_size(WORKGROUP)
fn update_constraints(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        let update = &constraint_updates[item_index(thread)];
        let slot = update.slot;
        if (update.flags & CONSTRAINT_INHERITS) != 0u {
            update.lock_force = constraints[slot].constraint.lock_force;
            update.lock_torque = constraints[slot].constraint.lock_torque;
            update.load_force = constraints[slot].constraint.load_force;
            update.load_torque = constraints[slot].constraint.load_torque;
            for (var index = 0u; index < update.joint_row_count; index++) {
                update.joint_rows[index] = inherit_joint_row(slot, index, update.joint_rows[index]);
            }
        }
        constraints[slot].constraint = *update;
    }
}

// Starts the step of a constraint with frames.
fn start_constraint(slot: u32, offset: vec3f, angles: vec3f) {
    constraints[slot].work.offset = offset;
    constraints[slot].work.angles = angles;
}
