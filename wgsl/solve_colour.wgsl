// The row phases for one colour of a large group, a thread per row.

fn coloured_contact(entry: u32) -> Contact {
    return load_contact(schedule[entry], vec2f(1.0));
}

fn coloured_entry(entry: u32) -> Entry {
    return Entry(schedule[entry], vec4u(NONE), vec4f(1.0));
}

// Says whether the row struck.
fn coloured_impact(entry: u32, stops: bool, h: f32) -> bool {
    var contact = coloured_contact(entry);
    if stops {
        leave_to_passes(&contact, h);
    }
    let strike = find_strike(&contact, stops, h);
    if strike.found {
        let blow = blow_of(&contact, strike, h);
        deal_blow(&contact, blow, h);
        store_contact(contact);
    }
    return strike.found;
}

@compute @workgroup_size(WORKGROUP)
fn colour_warm_start(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        var contact = coloured_contact(dispatch.first + item_index(thread));
        warm_start_row(&contact);
        store_contact(contact);
    }
}

// `dispatch.option` is 1 for a cold sweep.
@compute @workgroup_size(WORKGROUP)
fn colour_biased(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        var contact = coloured_contact(dispatch.first + item_index(thread));
        sweep_contact(&contact, true, non_uniform(dispatch.option, thread) == 1u, substep_length());
        store_contact(contact);
    }
}

@compute @workgroup_size(WORKGROUP)
fn colour_closing(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        var contact = coloured_contact(dispatch.first + item_index(thread));
        sweep_contact(&contact, false, false, substep_length());
        store_contact(contact);
    }
}

@compute @workgroup_size(WORKGROUP)
fn colour_impacts(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        _ = coloured_impact(dispatch.first + item_index(thread), non_uniform(dispatch.phase, thread) == 1u, substep_length());
    }
}
