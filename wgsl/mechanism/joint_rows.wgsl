// Solves a mechanism's joint rows together. The twin of src/solver/cpu/mechanism/joint_rows.rs.
//
// A sweep gives each joint row its exact answer while the others let go. Where a light link lies between
// two stops or brakes, each of those then holds only that link, and the load beyond it falls through.
// So the sweep is followed by conjugate gradients (Hestenes and Stiefel 1952) on the joint rows that are
// not at a bound. A step that reaches a bound stops there, and the search starts afresh.
//
// The effect of a direction is worked out from rest. Beside the real velocities, rounding would hide it.

// What the search keeps of one joint row.
struct RowSearch {
    // As in `Solved`.
    update: vec3f,
    // Its force before the search.
    start: f32,
    allowed: vec2f,
    rate: f32,
    // The change of force that the joint row would make alone, or 0 at a bound.
    wish: f32,
    direction: f32,
    // The rate that a whole step along the direction adds.
    effect: f32,
}

fn search_at(joint: u32, index: u32) -> u32 {
    return joint_at(joint, JOINT_SEARCHES + 3u * index);
}

fn search_of(joint: u32, index: u32) -> RowSearch {
    let at = search_at(joint, index);
    let second = workings[at + 1u];
    return RowSearch(workings[at].xyz, workings[at].w, second.xy, second.z, second.w, workings[at + 2u].x, workings[at + 2u].y);
}

fn searched_joint_rows(joint: u32) -> u32 {
    return select(0u, constraints[joint_slot(joint)].constraint.joint_row_count, is_whole(joint));
}

fn way_of(joint: u32, index: u32) -> SpatialVector {
    return spatial_at(joint_at(joint, JOINT_ROWS + 2u * index));
}

// What is left of the `rates` of a joint's loose nodes once all locks have answered theirs.
fn answered_at(joint: u32, rates: SpatialVector) -> SpatialVector {
    let loose = joint_pair(joint, JOINT_LOOSE);
    return SpatialVector(answered_rates(loose.x, rates.linear), answered_rates(loose.y, rates.angular));
}

// Tells the locks of `forces` on a joint's loose nodes.
fn pass_on_at(joint: u32, forces: SpatialVector) {
    let loose = joint_pair(joint, JOINT_LOOSE);
    pass_on(loose.x, forces.linear);
    pass_on(loose.y, forces.angular);
}

// Readies a joint row that the sweep has just `solved`.
fn start_row_search(joint: u32, index: u32, solved: Solved) {
    let at = search_at(joint, index);
    workings[at] = vec4f(solved.update, 0.0);
    workings[at + 1u] = vec4f(select(vec2f(solved.force), solved.allowed, solved.update.y > 0.0), 0.0, 0.0);
}

// Measures the joint rows at the velocities that the ends keep in this `part`: at first their real rates,
// and then the effects of a direction.
fn measure_joint_rows(part: u32) {
    for (var joint = 0u; joint < mechanism.joints; joint++) {
        let slot = joint_slot(joint);
        let is_first = part == END_MOTION;
        let rates = answered_at(joint, spatial_plus(rates_of_ends(joint, part), constraints[slot].work.curve, f32(is_first)));
        let count = searched_joint_rows(joint);
        for (var index = 0u; index < count; index++) {
            let at = search_at(joint, index);
            let rate = spatial_dot(way_of(joint, index), rates);
            workings[at + 2u].y = rate;
            if is_first {
                let force = constraints[slot].constraint.joint_rows[index].force;
                var allowed = workings[at + 1u].xy;
                if (constraints[slot].constraint.joint_rows[index].flags & JOINT_ROW_SPIN) != 0u && allowed.x < allowed.y {
                    // Each of three that share a bound may use its part of the room that is left.
                    let first = index / 3u * 3u;
                    let torque = vec3f(constraints[slot].constraint.joint_rows[first].force, constraints[slot].constraint.joint_rows[first + 1u].force, constraints[slot].constraint.joint_rows[first + 2u].force);
                    allowed = force + vec2f(-1.0, 1.0) * (max(constraints[slot].constraint.joint_rows[index].bounds.y - length(torque), 0.0) / sqrt(3.0));
                }
                allowed = select(vec2f(force), allowed, allowed.x < allowed.y);
                workings[at].w = force;
                workings[at + 1u] = vec4f(allowed, rate + workings[joint_at(joint, JOINT_ROWS + 2u * index) + 1u].w, 0.0);
                workings[at + 2u].x = 0.0;
            }
        }
    }
}

// Notes what each joint row asks for. Returns the square of the residual, and the worst error of a rate in
// widths or radians.
fn joint_row_residuals() -> vec2f {
    var sums = vec2f();
    for (var joint = 0u; joint < mechanism.joints; joint++) {
        let slot = joint_slot(joint);
        let count = searched_joint_rows(joint);
        for (var index = 0u; index < count; index++) {
            let search = search_of(joint, index);
            let force = constraints[slot].constraint.joint_rows[index].force;
            let wish = -dot(search.update, vec3f(force, search.rate, 1.0));
            let is_free = (wish > 0.0 && force < search.allowed.y) || (wish < 0.0 && force > search.allowed.x);
            workings[search_at(joint, index) + 1u].w = select(0.0, wish, is_free);
            let error = select(0.0, wish / search.update.y, is_free);
            let unit = select(1.0, constraints[slot].constraint.width, (constraints[slot].constraint.joint_rows[index].flags & JOINT_ROW_LINEAR) != 0u);
            sums = vec2f(sums.x + error * wish, max(sums.y, abs(error) / unit));
        }
    }
    return sums;
}

// With `END_TRIAL`, applies the next direction to links at rest. It keeps this share of the last.
// With `END_MOTION`, applies all that the search has changed to the real links.
fn push_joint_rows(part: u32, kept: f32) {
    let is_trial = part == END_TRIAL;
    value_place = select(3u, 4u, is_trial);
    for (var end = 0u; end < mechanism.ends; end++) {
        put_spatial(end_at(end, END_TRIAL), SpatialVector());
    }
    for (var node = 0u; node < mechanism.held && is_trial; node++) {
        put_value(node, vec3f());
    }
    for (var joint = 0u; joint < mechanism.joints; joint++) {
        let slot = joint_slot(joint);
        let count = searched_joint_rows(joint);
        var forces: SpatialVector;
        for (var index = 0u; index < count; index++) {
            let search = search_of(joint, index);
            let direction = select(0.0, search.direction * kept + search.wish, search.wish != 0.0);
            workings[search_at(joint, index) + 2u].x = direction;
            forces = spatial_plus(forces, way_of(joint, index), select(constraints[slot].constraint.joint_rows[index].force - search.start, direction, is_trial));
        }
        constraints[slot].work.forces = spatial_plus(constraints[slot].work.forces, forces, f32(!is_trial));
        pass_on_at(joint, forces);
        push_ends(joint, forces, part);
    }
}

// Takes the best step along the direction. Says whether a bound cut it short.
fn descend() -> bool {
    // The slope, the curvature, and what the curvature would be if each joint row were alone.
    var sums = vec3f();
    var room = OPEN;
    for (var joint = 0u; joint < mechanism.joints; joint++) {
        let count = searched_joint_rows(joint);
        for (var index = 0u; index < count; index++) {
            let search = search_of(joint, index);
            if search.direction != 0.0 {
                let weighed = search.direction / search.update.y;
                sums += vec3f(weighed * search.wish, search.direction * (search.update.x * weighed + search.effect), weighed * search.direction);
                let bound = select(search.allowed.x, search.allowed.y, search.direction > 0.0);
                room = min(room, (bound - constraints[joint_slot(joint)].constraint.joint_rows[index].force) / search.direction);
            }
        }
    }
    let best = max(sums.x, 0.0) / max(max(sums.y, sums.z * LEAST_PIVOT), 1e-36);
    // A little more than the room, so that rounding cannot leave a joint row just short of its bound.
    let taken = min(best, room * (1.0 + 4.0 / 8388608.0));
    for (var joint = 0u; joint < mechanism.joints; joint++) {
        let slot = joint_slot(joint);
        let count = searched_joint_rows(joint);
        for (var index = 0u; index < count; index++) {
            let search = search_of(joint, index);
            let force = constraints[slot].constraint.joint_rows[index].force + search.direction * taken;
            constraints[slot].constraint.joint_rows[index].force = min(max(force, search.allowed.x), search.allowed.y);
            workings[search_at(joint, index) + 1u].z = search.rate + search.effect * taken;
        }
    }
    return room < best;
}

// Follows a biased sweep of the joint rows, between the two substitutions. Some drivers inline every call,
// so each stage is called from one place.
fn refine_joint_rows(h: f32) {
    var part = END_MOTION;
    var first = 0.0;
    var last = 0.0;
    for (var done = 0u; done == 0u || part == END_TRIAL; done++) {
        measure_joint_rows(part);
        if done > 0u {
            last = select(last, 0.0, descend());
        }
        let residuals = joint_row_residuals();
        first = select(first, residuals.x, done == 0u);
        let goes_on = done < mechanism.rounds && residuals.x > first * (JOINT_ROW_RESIDUAL * JOINT_ROW_RESIDUAL) && residuals.y * h > CLOSED;
        part = select(END_MOTION, END_TRIAL, goes_on);
        if goes_on || done > 0u {
            push_joint_rows(part, select(0.0, residuals.x / last, last > 0.0));
        }
        last = residuals.x;
    }
}
