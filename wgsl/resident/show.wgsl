// Writes the bodies into the application's buffers, in the layout of src/sharing/layout.rs.

struct ShownPose {
    position: vec4f,
    rotation: vec4f,
}

// The pose of a slot's shape. An empty slot is at the origin, unturned.
fn shown_pose(slot: u32) -> ShownPose {
    if slot >= plan.slots || (flags_of(slot) & KIND) == 0u {
        return ShownPose(vec4f(), vec4f(0.0, 0.0, 0.0, 1.0));
    }
    return ShownPose(vec4f(between(Position(), position_of(slot)) - centre_offset(slot), 0.0), places[slot].rotation);
}

// Runs just before a step commits its first poses. It leaves the application's buffers alone, since
// they may be drawn from while the step is under way.
@compute @workgroup_size(WORKGROUP)
fn keep_previous(@builtin(global_invocation_id) thread: vec3u) {
    let slot = item_index(thread);
    if is_listed(SLOTS, slot) && is_first_division() {
        let pose = shown_pose(slot);
        previous_poses[2u * slot] = pose.position;
        previous_poses[2u * slot + 1u] = pose.rotation;
    }
}

// Runs between steps, when the application asks. `dispatch.option` is the number of slots for
// which the last step kept a previous pose.
@compute @workgroup_size(WORKGROUP)
fn show_bodies(@builtin(global_invocation_id) thread: vec3u) {
    let slot = item_index(thread);
    if slot >= dispatch.count {
        return;
    }
    let pose = shown_pose(slot);
    var previous = pose;
    var linear = vec4u();
    var angular = vec4u();
    if slot < plan.slots {
        let flags = flags_of(slot);
        linear = vec4u(bitcast<vec3u>(places[slot].linear.xyz), u32((flags & ASLEEP) != 0u));
        angular = vec4u(bitcast<vec3u>(places[slot].angular.xyz), 0u);
        // A body that was added or placed since the last step is not to be drawn on the way.
        if slot < dispatch.option && (flags & (JUMPED | RENEWED)) == 0u {
            previous = ShownPose(previous_poses[2u * slot], previous_poses[2u * slot + 1u]);
        }
    }
    shown_poses[2u * slot] = pose.position;
    shown_poses[2u * slot + 1u] = pose.rotation;
    shown_previous[2u * slot] = previous.position;
    shown_previous[2u * slot + 1u] = previous.rotation;
    shown_velocities[2u * slot] = linear;
    shown_velocities[2u * slot + 1u] = angular;
}
