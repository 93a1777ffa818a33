// Solves a mechanism's lines together. The twin of src/solver/cpu/mechanism/lines.rs.
//
// A sweep gives each line its exact answer while the others let go. Where a light link lies between
// two stops or brakes, each of those then holds only that link, and the load beyond it falls through.
// So the sweep is followed by conjugate gradients (Hestenes and Stiefel 1952) on the lines that are
// not at a bound. A step that reaches a bound stops there, and the search starts afresh.
//
// The effect of a direction is worked out from rest. Beside the real velocities, rounding would hide it.

// What the search keeps of one line.
struct LineSearch {
    // As in `Solved`.
    update: vec3f,
    // Its force before the search.
    start: f32,
    allowed: vec2f,
    rate: f32,
    // The change of force that the line would make alone, or 0 at a bound.
    wish: f32,
    direction: f32,
    // The rate that a whole step along the direction adds.
    effect: f32,
}

fn search_at(joint: u32, index: u32) -> u32 {
    return joint_at(joint, JOINT_SEARCHES + 3u * index);
}

fn search_of(joint: u32, index: u32) -> LineSearch {
    let at = search_at(joint, index);
    let second = workings[at + 1u];
    return LineSearch(workings[at].xyz, workings[at].w, second.xy, second.z, second.w, workings[at + 2u].x, workings[at + 2u].y);
}

fn searched_lines(joint: u32) -> u32 {
    return select(0u, ties[joint_slot(joint)].tie.line_count, is_whole(joint));
}

fn way_of(joint: u32, index: u32) -> Six {
    return six_at(joint_at(joint, JOINT_LINES + 2u * index));
}

// What is left of the `rates` of a joint's loose nodes once all locks have answered theirs.
fn answered_at(joint: u32, rates: Six) -> Six {
    let loose = joint_pair(joint, JOINT_LOOSE);
    return Six(answered_rates(loose.x, rates.linear), answered_rates(loose.y, rates.angular));
}

// Tells the locks of `forces` on a joint's loose nodes.
fn pass_on_at(joint: u32, forces: Six) {
    let loose = joint_pair(joint, JOINT_LOOSE);
    pass_on(loose.x, forces.linear);
    pass_on(loose.y, forces.angular);
}

// Readies a line that the sweep has just `solved`.
fn start_line_search(joint: u32, index: u32, solved: Solved) {
    let at = search_at(joint, index);
    workings[at] = vec4f(solved.update, 0.0);
    workings[at + 1u] = vec4f(select(vec2f(solved.force), solved.allowed, solved.update.y > 0.0), 0.0, 0.0);
}

// Measures the lines at the velocities that the ends keep in this `part`: at first their real rates,
// and then the effects of a direction.
fn measure_lines(part: u32) {
    for (var joint = 0u; joint < mechanism.joints; joint++) {
        let slot = joint_slot(joint);
        let is_first = part == END_MOTION;
        let rates = answered_at(joint, six_plus(rates_of_ends(joint, part), ties[slot].work.curve, f32(is_first)));
        let count = searched_lines(joint);
        for (var index = 0u; index < count; index++) {
            let at = search_at(joint, index);
            let rate = six_dot(way_of(joint, index), rates);
            workings[at + 2u].y = rate;
            if is_first {
                let force = ties[slot].tie.lines[index].force;
                var allowed = workings[at + 1u].xy;
                if (ties[slot].tie.lines[index].flags & LINE_SPIN) != 0u && allowed.x < allowed.y {
                    // Each of three that share a bound may use its part of the room that is left.
                    let first = index / 3u * 3u;
                    let torque = vec3f(ties[slot].tie.lines[first].force, ties[slot].tie.lines[first + 1u].force, ties[slot].tie.lines[first + 2u].force);
                    allowed = force + vec2f(-1.0, 1.0) * (max(ties[slot].tie.lines[index].bounds.y - length(torque), 0.0) / sqrt(3.0));
                }
                allowed = select(vec2f(force), allowed, allowed.x < allowed.y);
                workings[at].w = force;
                workings[at + 1u] = vec4f(allowed, rate + workings[joint_at(joint, JOINT_LINES + 2u * index) + 1u].w, 0.0);
                workings[at + 2u].x = 0.0;
            }
        }
    }
}

// Notes what each line asks for. Returns the square of the residual, and the worst error of a rate in
// widths or radians.
fn line_residuals() -> vec2f {
    var sums = vec2f();
    for (var joint = 0u; joint < mechanism.joints; joint++) {
        let slot = joint_slot(joint);
        let count = searched_lines(joint);
        for (var index = 0u; index < count; index++) {
            let search = search_of(joint, index);
            let force = ties[slot].tie.lines[index].force;
            let wish = -dot(search.update, vec3f(force, search.rate, 1.0));
            let is_free = (wish > 0.0 && force < search.allowed.y) || (wish < 0.0 && force > search.allowed.x);
            workings[search_at(joint, index) + 1u].w = select(0.0, wish, is_free);
            let error = select(0.0, wish / search.update.y, is_free);
            let unit = select(1.0, ties[slot].tie.width, (ties[slot].tie.lines[index].flags & LINE_LINEAR) != 0u);
            sums = vec2f(sums.x + error * wish, max(sums.y, abs(error) / unit));
        }
    }
    return sums;
}

// With `END_TRIAL`, applies the next direction to links at rest. It keeps this share of the last.
// With `END_MOTION`, applies all that the search has changed to the real links.
fn push_lines(part: u32, kept: f32) {
    let is_trial = part == END_TRIAL;
    value_place = select(3u, 4u, is_trial);
    for (var end = 0u; end < mechanism.ends; end++) {
        put_six(end_at(end, END_TRIAL), Six());
    }
    for (var node = 0u; node < mechanism.held && is_trial; node++) {
        put_value(node, vec3f());
    }
    for (var joint = 0u; joint < mechanism.joints; joint++) {
        let slot = joint_slot(joint);
        let count = searched_lines(joint);
        var forces: Six;
        for (var index = 0u; index < count; index++) {
            let search = search_of(joint, index);
            let direction = select(0.0, search.direction * kept + search.wish, search.wish != 0.0);
            workings[search_at(joint, index) + 2u].x = direction;
            forces = six_plus(forces, way_of(joint, index), select(ties[slot].tie.lines[index].force - search.start, direction, is_trial));
        }
        ties[slot].work.forces = six_plus(ties[slot].work.forces, forces, f32(!is_trial));
        pass_on_at(joint, forces);
        push_ends(joint, forces, part);
    }
}

// Takes the best step along the direction. Says whether a bound cut it short.
fn descend() -> bool {
    // The slope, the curvature, and what the curvature would be if each line were alone.
    var sums = vec3f();
    var room = OPEN;
    for (var joint = 0u; joint < mechanism.joints; joint++) {
        let count = searched_lines(joint);
        for (var index = 0u; index < count; index++) {
            let search = search_of(joint, index);
            if search.direction != 0.0 {
                let weighed = search.direction / search.update.y;
                sums += vec3f(weighed * search.wish, search.direction * (search.update.x * weighed + search.effect), weighed * search.direction);
                let bound = select(search.allowed.x, search.allowed.y, search.direction > 0.0);
                room = min(room, (bound - ties[joint_slot(joint)].tie.lines[index].force) / search.direction);
            }
        }
    }
    let best = max(sums.x, 0.0) / max(max(sums.y, sums.z * LEAST_PIVOT), 1e-36);
    // A little more than the room, so that rounding cannot leave a line just short of its bound.
    let taken = min(best, room * (1.0 + 4.0 / 8388608.0));
    for (var joint = 0u; joint < mechanism.joints; joint++) {
        let slot = joint_slot(joint);
        let count = searched_lines(joint);
        for (var index = 0u; index < count; index++) {
            let search = search_of(joint, index);
            let force = ties[slot].tie.lines[index].force + search.direction * taken;
            ties[slot].tie.lines[index].force = min(max(force, search.allowed.x), search.allowed.y);
            workings[search_at(joint, index) + 1u].z = search.rate + search.effect * taken;
        }
    }
    return room < best;
}

// Follows a biased sweep of the lines, between the two substitutions. Some drivers inline every call,
// so each stage is called from one place.
fn refine_lines(h: f32) {
    var part = END_MOTION;
    var first = 0.0;
    var last = 0.0;
    for (var done = 0u; done == 0u || part == END_TRIAL; done++) {
        measure_lines(part);
        if done > 0u {
            last = select(last, 0.0, descend());
        }
        let residuals = line_residuals();
        first = select(first, residuals.x, done == 0u);
        let goes_on = done < mechanism.rounds && residuals.x > first * (LINE_RESIDUAL * LINE_RESIDUAL) && residuals.y * h > CLOSED;
        part = select(END_MOTION, END_TRIAL, goes_on);
        if goes_on || done > 0u {
            push_lines(part, select(0.0, residuals.x / last, last > 0.0));
        }
        last = residuals.x;
    }
}
