// The row phases for contacts that have a colour.
//
// A colour with many rows has a dispatch of its own, and a thread per row. A run of small colours
// shares one workgroup, with a barrier between colours, which costs less than a dispatch for each.

// A first and an end index, which `schedule` holds side by side.
fn range_at(at: u32) -> vec2u {
    return vec2u(schedule[at], schedule[at + 1u]);
}

fn coloured_entry(entry: u32) -> Entry {
    return Entry(schedule[entry], vec4u(NONE), vec4f(1.0));
}

// Says whether the row struck.
fn coloured_impact(slot: u32, h: f32) -> bool {
    var contact = load_contact(slot, vec2f(1.0));
    if effort_has(EFFORT_STOPS_BLOWS) {
        leave_to_passes(&contact, h);
    }
    let strike = find_strike(&contact, effort_has(EFFORT_STOPS_BLOWS), h);
    if strike.found {
        let blow = blow_of(&contact, strike, h);
        deal_blow(&contact, blow, h);
        store_contact(contact);
    }
    return strike.found;
}

// `option` is true for a cold sweep, or for blows that are only proposed. Says whether the row struck.
fn coloured_row(slot: u32, phase: u32, option: bool) -> bool {
    let h = substep_length();
    if phase == IMPACTS {
        return coloured_impact(slot, h);
    }
    if phase == LEVERED_IMPACTS {
        levered_impact(slot, option, h);
        return false;
    }
    var contact = load_contact(slot, vec2f(1.0));
    if phase == WARM_START_ROWS {
        warm_start_row(&contact);
    } else {
        sweep_contact(&contact, phase == BIASED, option, h);
    }
    store_contact(contact);
    return false;
}

fn row_takes_part(slot: u32, phase: u32) -> bool {
    if phase >= IMPACTS {
        return takes_pass(rows[slot].head.y);
    }
    return takes_part(rows[slot].head.y);
}

// Takes a thread's share of some colours, of which there is at least one. `schedule` has a range of
// entries for each within `colours`. Unless they are `of_one_effort`, each row has its island's.
// Says whether a row of this thread struck.
fn sweep_colours(colours: vec2u, lane: u32, spacing: u32, phase: u32, option: bool, of_one_effort: bool) -> bool {
    var struck = false;
    var at = colours.x;
    loop {
        let entries = range_at(at);
        var entry = entries.x + lane;
        loop {
            if entry < entries.y {
                let slot = schedule[entry];
                if of_one_effort || row_takes_part(slot, phase) {
                    struck |= coloured_row(slot, phase, option);
                }
            }
            entry += spacing;
            if entry >= entries.y { break; }
        }
        storageBarrier();
        at += 2u;
        if at >= colours.y { break; }
    }
    return struck;
}

// `dispatch.count` is the number of colours.
fn sweep_dispatched_colours(thread: vec3u, workgroup: vec3u, phase: u32, option: bool) {
    let colours = dispatch.first + vec2u(0u, 2u * non_uniform(dispatch.count, workgroup));
    effort = dispatch.effort;
    _ = sweep_colours(colours, item_index(thread), dispatch.spacing, phase, option, !MIXES_EFFORTS);
}

@compute @workgroup_size(WORKGROUP)
fn colour_warm_start(@builtin(global_invocation_id) thread: vec3u, @builtin(workgroup_id) workgroup: vec3u) {
    sweep_dispatched_colours(thread, workgroup, WARM_START_ROWS, false);
}

// `dispatch.option` is 1 for a cold sweep.
@compute @workgroup_size(WORKGROUP)
fn colour_biased(@builtin(global_invocation_id) thread: vec3u, @builtin(workgroup_id) workgroup: vec3u) {
    sweep_dispatched_colours(thread, workgroup, BIASED, non_uniform(dispatch.option, thread) == 1u);
}

@compute @workgroup_size(WORKGROUP)
fn colour_closing(@builtin(global_invocation_id) thread: vec3u, @builtin(workgroup_id) workgroup: vec3u) {
    sweep_dispatched_colours(thread, workgroup, CLOSING, false);
}

@compute @workgroup_size(WORKGROUP)
fn colour_impacts(@builtin(global_invocation_id) thread: vec3u, @builtin(workgroup_id) workgroup: vec3u) {
    sweep_dispatched_colours(thread, workgroup, IMPACTS, false);
}

// For a group with mechanisms. `dispatch.option` is 1 to propose blows, and 0 to strike.
@compute @workgroup_size(WORKGROUP)
fn colour_blows(@builtin(global_invocation_id) thread: vec3u, @builtin(workgroup_id) workgroup: vec3u) {
    sweep_dispatched_colours(thread, workgroup, LEVERED_IMPACTS, non_uniform(dispatch.option, thread) == 1u);
}
