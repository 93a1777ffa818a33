// The row phases for rows without a colour, by mass-split Jacobi (Tonge, Benevolenski and
// Voroshilov 2012). Rows write pushes and no body; another kernel adds them up.

fn words_at(at: u32) -> vec4u {
    return vec4u(schedule[at], schedule[at + 1u], schedule[at + 2u], schedule[at + 3u]);
}

fn jacobi_entry(thread: vec3u) -> Entry {
    let at = dispatch.first + 9u * item_index(thread);
    return Entry(schedule[at], words_at(at + 1u), bitcast<vec4f>(words_at(at + 5u)));
}

fn jacobi_row_takes_part(thread: vec3u, phase: u32) -> bool {
    return item_index(thread) < dispatch.count && row_takes_part(schedule[dispatch.first + 9u * item_index(thread)], phase);
}

fn push_of(before: SpatialVector, now: SpatialVector, depths: vec2f, split: f32) -> Motion {
    return motion_of(SpatialVector((now.linear - before.linear) / split, (now.angular - before.angular) / split), depths);
}

fn store_pushes(entry: Entry, a: Motion, b: Motion) {
    if entry.pushes.x != NONE {
        put_push(entry.pushes.x, a);
    }
    put_push(entry.pushes.y, b);
}

fn store_changes(entry: Entry, before: Contact, now: Contact) {
    store_pushes(entry, push_of(before.a, now.a, now.depths.xy, now.splits.x), push_of(before.b, now.b, now.depths.zw, now.splits.y));
}

@compute @workgroup_size(WORKGROUP)
fn jacobi_warm_start(@builtin(global_invocation_id) thread: vec3u) {
    if jacobi_row_takes_part(thread, WARM_START_ROWS) {
        let entry = jacobi_entry(thread);
        let before = load_contact(entry.row, entry.splits.xy);
        var contact = before;
        warm_start_row(&contact);
        store_changes(entry, before, contact);
    }
}

// `dispatch.option` is 1 for a cold sweep.
@compute @workgroup_size(WORKGROUP)
fn jacobi_biased(@builtin(global_invocation_id) thread: vec3u) {
    if jacobi_row_takes_part(thread, BIASED) {
        let entry = jacobi_entry(thread);
        let before = load_contact(entry.row, entry.splits.xy);
        var contact = before;
        sweep_contact(&contact, true, non_uniform(dispatch.option, thread) == 1u, substep_length());
        store_changes(entry, before, contact);
    }
}

@compute @workgroup_size(WORKGROUP)
fn jacobi_closing(@builtin(global_invocation_id) thread: vec3u) {
    if jacobi_row_takes_part(thread, CLOSING) {
        let entry = jacobi_entry(thread);
        let before = load_contact(entry.row, entry.splits.xy);
        var contact = before;
        sweep_contact(&contact, false, false, substep_length());
        store_changes(entry, before, contact);
    }
}

// In an impact a body is split only among the rows that strike it, or a bounce would be shared
// with rows that do nothing. With `dispatch.option` 1, this counts them.
@compute @workgroup_size(WORKGROUP)
fn jacobi_impacts(@builtin(global_invocation_id) thread: vec3u) {
    if jacobi_row_takes_part(thread, IMPACTS) {
        let entry = jacobi_entry(thread);
        let before = load_contact(entry.row, vec2f(1.0));
        var contact = before;
        let stops = effort_has(EFFORT_STOPS_BLOWS);
        if stops {
            leave_to_passes(&contact, substep_length());
        }
        let strike = find_strike(&contact, stops, substep_length());
        if non_uniform(dispatch.option, thread) == 1u {
            let tally = Motion(vec4f(f32(strike.found), 0.0, 0.0, 0.0), vec4f());
            store_pushes(entry, tally, tally);
            return;
        }
        if strike.found {
            let strikes = vec2f(bodies[contact.body_a].mark.angular.w, bodies[contact.body_b].mark.angular.w);
            contact.splits = max(strikes, vec2f(1.0));
            let blow = blow_of(&contact, strike, substep_length());
            deal_blow(&contact, blow, substep_length());
        }
        store_changes(entry, before, contact);
    }
}

fn add_push(sum: Motion, push: Motion) -> Motion {
    return motion_of(spatial_plus(velocities(sum), velocities(push), 1.0), max(vec2f(sum.linear.w, sum.angular.w), vec2f(push.linear.w, push.angular.w)));
}
