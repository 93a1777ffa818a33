// The sweeps of a coupling: one line on up to four bodies, whose Jacobian holds for the step. The
// twin of src/solver/cpu/coupling.rs. How far it has moved in the step is kept in `work.angles.x`.

struct Term {
    before: Motion,
    // The velocities that a unit force gives.
    effect: Six,
    // Its parts of the rate now, of the rate at which the bodies last advanced, and of the response.
    sums: vec3f,
}

fn coupling_term(slot: u32, end: u32, split: f32) -> Term {
    let own = ties[slot].tie.ends[end];
    let jacobian = Six(own.linear, own.angular.xyz);
    let response = bodies[own.body].response;
    let before = bodies[own.body].motion;
    let moved = end_motion(slot, end, bodies[own.body].moved);
    let effect = Six(jacobian.linear * (response.moments.w * split), tensor(response.moments.xyz, response.products.xyz) * jacobian.angular * split);
    let rates = vec2f(six_dot(jacobian, end_motion(slot, end, before)), six_dot(jacobian, moved));
    return Term(before, effect, vec3f(rates, six_dot(jacobian, effect)));
}

fn run_coupling(entry: Entry, phase: u32, cold: bool, h: f32) {
    let slot = entry.row;
    let splits = moved_splits(entry);
    let first = coupling_term(slot, 0u, splits.x);
    let second = coupling_term(slot, 1u, splits.y);
    let third = coupling_term(slot, 2u, splits.z);
    let fourth = coupling_term(slot, 3u, splits.w);
    let sums = first.sums + second.sums + third.sums + fourth.sums;
    var line = ties[slot].tie.lines[0];
    line.force *= f32(!cold);
    var added = line.force * f32(WARM_START);
    var error = 0.0;
    if phase == LINEARISE {
        ties[slot].work.angles.x = select(0.0, ties[slot].work.angles.x, dispatch.tie_age > 0.0);
        ties[slot].tie.lines[0].load = line.load * dispatch.carried;
    } else {
        let give = tie_give(max(max(splits.x, splits.y), max(splits.z, splits.w)), ties[slot].tie.width, h);
        let solved = solve_line(line, Reading(ties[slot].work.angles.x, sums.x, sums.z), sums.x, give, phase == BIASED, h, 0.0);
        let force = select(line.force, solved.force, phase == BIASED || UNBIASED_SWEEP);
        added = force - line.force;
        ties[slot].tie.lines[0].force = force;
        if phase == CLOSING {
            let load = line.load + force * h / dispatch.elapsed;
            error = solved.error;
            ties[slot].work.angles.x += sums.y * h;
            ties[slot].tie.lines[0].load = load;
            ties[slot].tie.load_force = ties[slot].tie.ends[0].linear * load;
            ties[slot].tie.load_torque = ties[slot].tie.ends[0].angular.xyz * load;
        }
    }
    store_end(entry, 0u, first.before, six_plus(Six(), first.effect, added), error);
    store_end(entry, 1u, second.before, six_plus(Six(), second.effect, added), error);
    store_end(entry, 2u, third.before, six_plus(Six(), third.effect, added), error);
    store_end(entry, 3u, fourth.before, six_plus(Six(), fourth.effect, added), error);
}
