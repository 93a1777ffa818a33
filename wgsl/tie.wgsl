// The sweeps of a tie with frames, which every schedule calls. The twin of src/solver/cpu/tie.rs.
//
// The locks are solved together. Each line then acts with the answer that the locks give to it, so
// a motor feels the inertia about its hinge, and not about the mass centre.

// A line in a stance.
struct Aimed {
    value: f32,
    // Its Jacobian, in terms of the free coordinates.
    way: Six,
    // What its own curvature adds to its rate.
    curve: f32,
}

// `rates` are those at the top of the substep.
fn aim_line(slot: u32, line: Line, stance: Stance, rates: Six, h: f32) -> Aimed {
    let free = Six(1.0 - stance.locks.linear, 1.0 - stance.locks.angular);
    if (line.flags & LINE_SPIN) != 0u {
        let goal = ties[slot].tie.goal_rotation;
        let astray = rotation_vector(after(stance.relative, vec4f(-goal.xyz, goal.w)));
        return Aimed(dot(line.angular, astray), Six(vec3f(), line.angular), 0.0);
    }
    var way = Six(line.linear, line.angular);
    var value = six_dot(way, stance.values);
    if (line.flags & LINE_RADIAL) != 0u {
        let parts = six_each(way, stance.values);
        value = sqrt(six_dot(parts, parts));
        way = six_plus(Six(), parts, 1.0 / max(value, 1e-12));
    }
    way = six_each(Six(way.linear, stance.angle_rows * way.angular), free);
    var curve = 0.0;
    if (line.flags & LINE_RADIAL) != 0u && (line.flags & LINE_LINEAR) != 0u {
        let drift = line.linear * free.linear * rates.linear;
        let rate = six_dot(way, rates);
        // The exact chord: the least error here would pump a whirled weight up.
        let arc = clamp((dot(drift, drift) - rate * rate) * h * h, 0.0, value * value);
        curve = arc / max((value + sqrt(max(value * value - arc, 0.0))) * h, 1e-20);
    }
    return Aimed(value, way, curve);
}

fn lock_goals(slot: u32, first: u32) -> Six {
    return Six(ties[slot].tie.goals[first].xyz, ties[slot].tie.goals[first + 1u].xyz);
}

// How far each lock is from its goal.
fn lock_misses(slot: u32, stance: Stance) -> Six {
    let goals = six_plus(lock_goals(slot, 0u), lock_goals(slot, 2u), ties[slot].work.time);
    return six_each(six_plus(stance.values, goals, -1.0), stance.locks);
}

fn lock_error(misses: Six, width: f32) -> f32 {
    return max(length(misses.linear) / width, length(misses.angular));
}

// If `line` is the last of three that share a bound, cuts their torque to that. Returns the change.
fn bound_trio(slot: u32, index: u32, line: Line) -> vec3f {
    if (line.flags & LINE_SPIN) == 0u || index % 3u != 2u {
        return vec3f();
    }
    let torque = vec3f(ties[slot].tie.lines[index - 2u].force, ties[slot].tie.lines[index - 1u].force, ties[slot].tie.lines[index].force);
    let cut = within(torque, line.bounds.y) - torque;
    ties[slot].tie.lines[index - 2u].force += cut.x;
    ties[slot].tie.lines[index - 1u].force += cut.y;
    ties[slot].tie.lines[index].force += cut.z;
    return cut;
}

// Notes what depends on how the bodies are about to move. The velocities before the warm start are
// the best guess at that: the last substep solved them, and a warm start can be far off.
fn bend_tie(slot: u32, stance: Stance, h: f32) {
    let a = end_motion(slot, 0u, bodies[ties[slot].tie.ends[0].body].mark);
    let b = end_motion(slot, 1u, bodies[ties[slot].tie.ends[1].body].mark);
    let tumble = stance_tumble(slot, stance, a, b, h);
    let curve = six_plus(stance_curve(stance, a, b, ties[slot].tie.drift.xyz, tie_has(slot, TIE_CARDAN), h), tumble, 1.0);
    ties[slot].work.tumble = tumble;
    ties[slot].work.rates = six_plus(stance_rates(stance, a, b), curve, 1.0);
    ties[slot].work.curve = six_plus(curve, lock_goals(slot, 2u), -1.0);
}

// Starts a substep. Returns the forces along the coordinates, for the warm start.
fn linearise_tie(slot: u32, stance: Stance, h: f32) -> Six {
    ties[slot].work.angles = stance.values.angular;
    // The locks keep their force in world axes, since a load does not turn with a light link.
    let lengths = vec3f(dot(stance.basis[0], stance.basis[0]), dot(stance.basis[1], stance.basis[1]), dot(stance.basis[2], stance.basis[2]));
    let held = Six(ties[slot].tie.lock_force * stance.axes, ties[slot].tie.lock_torque * stance.basis / max(lengths, vec3f(1e-6)));
    var forces = six_each(held, stance.locks);
    for (var index = 0u; index < ties[slot].tie.line_count; index++) {
        let line = ties[slot].tie.lines[index];
        forces = six_plus(forces, aim_line(slot, line, stance, Six(), h).way, line.force);
    }
    ties[slot].work.forces = forces;
    return forces;
}

// A force along the free coordinates, with the locks' answer to it.
fn answered(block: Block, force: Six) -> Six {
    return six_plus(force, block_solve(block, block_times(block, force)), -1.0);
}

struct Swept {
    // In the forces along the coordinates.
    change: Six,
    error: f32,
}

fn sweep_tie(slot: u32, stance: Stance, a: Six, b: Six, give: Give, phase: u32, cold: bool, h: f32) -> Swept {
    let biased = phase == BIASED;
    let solves = biased || UNBIASED_SWEEP;
    let block = stance.block;
    let time = ties[slot].work.time;
    let forces = six_plus(Six(), ties[slot].work.forces, f32(!cold));
    let misses = lock_misses(slot, stance);
    let curve = six_plus(ties[slot].work.curve, ties[slot].work.tumble, select(-2.0, 0.0, biased));
    let rates = six_plus(stance_rates(stance, a, b), curve, 1.0);
    var wrong = rates;
    var share = -f32(solves);
    if biased {
        wrong = six_plus(six_plus(rates, misses, give.rate), block_times(block, forces), give.compliance);
        share /= 1.0 + give.compliance;
    }
    var change = six_plus(Six(), block_solve(block, wrong), share);
    var error = lock_error(misses, give.width);
    for (var index = 0u; index < ties[slot].tie.line_count; index++) {
        var line = ties[slot].tie.lines[index];
        line.force *= f32(!cold);
        let first_rates = ties[slot].work.rates;
        let aimed = aim_line(slot, line, stance, first_rates, h);
        let unit = answered(block, aimed.way);
        let alone = block_times(block, aimed.way);
        let reading = Reading(aimed.value, six_dot(aimed.way, first_rates) + aimed.curve, max(six_dot(alone, unit), six_dot(alone, aimed.way) * LEAST_PIVOT));
        let rate = six_dot(aimed.way, rates) + six_dot(alone, change) + aimed.curve;
        let solved = solve_line(line, reading, rate, give, biased, h, time);
        let force = select(line.force, solved.force, solves);
        ties[slot].tie.lines[index].force = force;
        change = six_plus(change, unit, force - line.force);
        error = max(error, solved.error);
        let cut = bound_trio(slot, index, line);
        if any(cut != vec3f()) {
            change = six_plus(change, answered(block, Six(vec3f(), cut)), 1.0);
        }
    }
    if tie_has(slot, TIE_BREAKS) && solves {
        let asked = six_plus(forces, change, 1.0);
        let kept = min(room_to_break(slot, stance_wrench(stance, asked), h), 1.0);
        change = six_plus(change, asked, kept - 1.0);
        scale_lines(slot, kept);
    }
    ties[slot].work.forces = six_plus(forces, change, 1.0);
    return Swept(change, error);
}

// Starts a division's loads from what the earlier ones left.
fn carry_loads(slot: u32) {
    ties[slot].tie.load_force *= dispatch.carried;
    ties[slot].tie.load_torque *= dispatch.carried;
    for (var index = 0u; index < ties[slot].tie.line_count; index++) {
        ties[slot].tie.lines[index].load *= dispatch.carried;
    }
}

// Adds the substep to the loads, and keeps what the next one starts from.
fn close_tie(slot: u32, stance: Stance, h: f32) {
    let forces = ties[slot].work.forces;
    let held = stance_wrench(stance, six_each(forces, stance.locks));
    let wrench = stance_wrench(stance, forces);
    let share = h / dispatch.elapsed;
    ties[slot].tie.lock_force = held.linear;
    ties[slot].tie.lock_torque = held.angular;
    ties[slot].tie.load_force += wrench.linear * share;
    ties[slot].tie.load_torque += wrench.angular * share;
    for (var index = 0u; index < ties[slot].tie.line_count; index++) {
        ties[slot].tie.lines[index].load += ties[slot].tie.lines[index].force * share;
    }
}

// Gives an end's body its `change`, directly or as a Jacobi push.
fn store_end(entry: Entry, end: u32, before: Motion, change: Six, error: f32) {
    if !tie_has(entry.row, TIE_MOVED << end) {
        return;
    }
    let push = push_of(Six(), change, vec2f(error, 0.0), entry.splits[end]);
    if entry.pushes[end] == NONE {
        bodies[ties[entry.row].tie.ends[end].body].motion = add_push(before, push);
    } else {
        put_push(entry.pushes[end], push);
    }
}

fn moved_splits(entry: Entry) -> vec4f {
    return select(vec4f(), entry.splits, (vec4u(ties[entry.row].tie.flags) & (vec4u(TIE_MOVED) << vec4u(0u, 1u, 2u, 3u))) != vec4u());
}

// `substep` counts only for `LINEARISE`, and `cold` only for `BIASED`.
fn run_tie(entry: Entry, phase: u32, substep: u32, cold: bool, h: f32) {
    let slot = entry.row;
    let before_a = bodies[ties[slot].tie.ends[0].body].motion;
    let before_b = bodies[ties[slot].tie.ends[1].body].motion;
    let a = end_motion(slot, 0u, before_a);
    let b = end_motion(slot, 1u, before_b);
    if phase == LINEARISE {
        note_poses(slot, a, b, f32(substep) * h);
        if substep == 0u {
            carry_loads(slot);
        }
    }
    let splits = moved_splits(entry).xy;
    let stance = stance_of(slot, splits * h);
    var swept: Swept;
    if phase == LINEARISE {
        swept.change = six_plus(Six(), linearise_tie(slot, stance, h), f32(WARM_START));
    } else {
        swept = sweep_tie(slot, stance, a, b, tie_give(max(splits.x, splits.y), ties[slot].tie.width, h), phase, cold, h);
    }
    var effects = stance_effects(stance, stance_wrench(stance, swept.change));
    let done = ties[slot].work.effects;
    var so_far = effects;
    if phase != LINEARISE {
        so_far = array(six_plus(effects[0], done[0], 1.0), six_plus(effects[1], done[1], 1.0));
    }
    ties[slot].work.effects = so_far;
    if phase == LINEARISE && WARM_START && substep > 0u {
        // The bodies have repeated what the last stance did to them, which this one replaces.
        effects = array(six_plus(effects[0], done[0], -1.0), six_plus(effects[1], done[1], -1.0));
    }
    if phase == LINEARISE {
        bend_tie(slot, stance, h);
    } else if phase == CLOSING {
        close_tie(slot, stance, h);
    }
    let error = select(0.0, swept.error, phase == CLOSING && !is_broken(slot));
    store_end(entry, 0u, before_a, effects[0], error);
    store_end(entry, 1u, before_b, effects[1], error);
}
