// Lists the awake bodies, and the awake rows by family and colour, as the solver's kernels read
// them. `schedule` holds the bodies, then those with Jacobi rows, and then the lists of rows.
// The order within a list of rows differs from run to run, and no result depends on it.

// With a scan and `list_bodies`, this compacts the awake bodies in the order of their slots.
@compute @workgroup_size(WORKGROUP)
fn flag_bodies(@builtin(global_invocation_id) thread: vec3u) {
    let slot = item_index(thread);
    if is_listed(SLOTS, slot) {
        let island = notes[slot].island;
        set_word(plan.starts + slot, u32(island != NONE));
        atomicStore(&marks[slot].splits, 0u);
        if island == slot {
            atomicAdd(&words[ISLANDS], 1u);
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn list_bodies(@builtin(global_invocation_id) thread: vec3u) {
    let slot = item_index(thread);
    if is_listed(SLOTS, slot) && word(plan.starts + slot + 1u) != word(plan.starts + slot) {
        lineup[word(plan.starts + slot)] = slot;
    }
}

struct Enlisted {
    // Its family and colour, as an index into the header's lists; or `NONE` if it is not solved.
    list: u32,
    // The bodies that it moves, or `NONE`.
    moved: vec4u,
}

fn enlisted_row(row: u32) -> Enlisted {
    let head = rows[row].head;
    let is_listed = anchors[row].state == ROW_IS_LIVE && notes[head.y].island != NONE;
    let moved = vec4u(select(head.x, NONE, (head.z & ROW_ONE_WAY) != 0u), head.y, NONE, NONE);
    return Enlisted(select(NONE, 32u * CONTACTS + anchors[row].colour, is_listed), moved);
}

fn enlisted_constraint(constraint: u32) -> Enlisted {
    let flags = u32(joint_trackers[constraint].whole.w);
    let is_in_mechanism = (flags & JOINT_TRACKER_COUPLING) == 0u && mechanisms[plan.constraint_marks + constraint] != 0u;
    if (flags & JOINT_TRACKER_LIVE) == 0u || is_in_mechanism || notes[bodies_of_constraint(constraint).x].island == NONE {
        return Enlisted(NONE, vec4u(NONE));
    }
    let moves = (vec4u(flags) & (vec4u(JOINT_TRACKER_MOVES) << vec4u(0u, 1u, 2u, 3u))) != vec4u();
    let family = select(FRAMED_CONSTRAINTS, COUPLINGS, (flags & JOINT_TRACKER_COUPLING) != 0u);
    return Enlisted(32u * family + constraint_colours[constraint], select(vec4u(NONE), joint_trackers[constraint].solved, moves));
}

fn count_item(item: Enlisted) {
    if item.list == NONE {
        return;
    }
    atomicAdd(&words[LIST_COUNTS + item.list], 1u);
    if item.list % 32u == UNCOLOURED {
        for (var end = 0u; end < 4u; end++) {
            let body = item.moved[end];
            if body != NONE && atomicAdd(&marks[body].splits, 1u) == 0u {
                let hub = atomicAdd(&words[HUBS], 1u);
                atomicStore(&marks[body].tally, hub);
                lineup[plan.slots + hub] = body;
            }
        }
    }
}

fn list_item(slot: u32, item: Enlisted) {
    if item.list == NONE {
        return;
    }
    let is_jacobi = item.list % 32u == UNCOLOURED;
    let at = atomicAdd(&words[LIST_CURSORS + item.list], select(1u, JACOBI_WORDS, is_jacobi));
    lineup[at] = slot;
    if is_jacobi {
        for (var end = 0u; end < 4u; end++) {
            var tally = NONE;
            var splits = 1u;
            if item.moved[end] != NONE {
                tally = atomicLoad(&marks[item.moved[end]].tally);
                splits = atomicLoad(&marks[item.moved[end]].splits);
            }
            lineup[at + 1u + end] = tally;
            lineup[at + 5u + end] = bitcast<u32>(f32(splits));
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn count_rows(@builtin(global_invocation_id) thread: vec3u) {
    if is_listed(ROWS, item_index(thread)) {
        count_item(enlisted_row(item_index(thread)));
    }
}

@compute @workgroup_size(WORKGROUP)
fn count_constraints(@builtin(global_invocation_id) thread: vec3u) {
    if is_listed(CONSTRAINTS, item_index(thread)) {
        count_item(enlisted_constraint(item_index(thread)));
    }
}

@compute @workgroup_size(WORKGROUP)
fn list_rows(@builtin(global_invocation_id) thread: vec3u) {
    if is_listed(ROWS, item_index(thread)) {
        list_item(item_index(thread), enlisted_row(item_index(thread)));
    }
}

@compute @workgroup_size(WORKGROUP)
fn list_constraints(@builtin(global_invocation_id) thread: vec3u) {
    if is_listed(CONSTRAINTS, item_index(thread)) {
        list_item(item_index(thread), enlisted_constraint(item_index(thread)));
    }
}
