// Ends a step on `gpu`, with an outcome per body for the host to commit.

// The device keeps the new velocities, so that an unedited body is never uploaded again.
fn finish_body(slot: u32, place: u32) {
    let end = final_motion(slot);
    let travel = bodies[slot].travel;
    let rotation = dynamics[slot].rotation;
    dynamics[slot].linear = end.linear.xyz;
    dynamics[slot].angular = end.angular.xyz;
    outcomes[place] = Outcome(
        array(travel.x, travel.y, travel.z),
        array(rotation.x, rotation.y, rotation.z, rotation.w),
        array(end.linear.x, end.linear.y, end.linear.z),
        array(end.angular.x, end.angular.y, end.angular.z),
        end.linear.w,
        end.angular.w,
    );
}

// The bodies come first in `schedule`, so a body's index there is that of its outcome.
@compute @workgroup_size(WORKGROUP)
fn finish(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        let place = dispatch.first + item_index(thread);
        finish_body(schedule[place], place);
    }
}
