// Lists the awake bodies, and the awake rows by family and colour, for each group, as the solver's
// kernels read them. Each item is first counted, which gives its place in its list, and then put there.
// The order within a list differs from run to run, and no result depends on it.

struct Enlisted {
    // Its list among those of a group, or `NONE` if it is in none.
    list: u32,
    // The bodies that it moves, or `NONE`.
    moved: vec4u,
    // Its packed group, or `NONE`.
    group: u32,
}

const UNLISTED = Enlisted(NONE, vec4u(NONE), NONE);

// The links of trees are not listed, since their trees move them.
fn enlisted_body(slot: u32) -> Enlisted {
    if slot >= plan.slots || notes[slot].island == NONE || (flags_of(slot) & IN_TREE) != 0u {
        return UNLISTED;
    }
    return Enlisted(BODY_LIST, vec4u(NONE), group_of(slot));
}

fn enlisted_row(row: u32) -> Enlisted {
    if row >= word(ROW_END) || anchors[row].state != ROW_IS_LIVE {
        return UNLISTED;
    }
    let head = rows[row].head;
    if notes[head.y].island == NONE {
        return UNLISTED;
    }
    let moved = vec4u(select(head.x, NONE, (head.z & ROW_ONE_WAY) != 0u), head.y, NONE, NONE);
    return Enlisted(FAMILY_LISTS * CONTACTS + anchors[row].colour, moved, group_of(head.y));
}

fn is_awake_constraint(constraint: u32) -> bool {
    return is_listed(CONSTRAINTS, constraint) && is_live_constraint(constraint) && notes[bodies_of_constraint(constraint).x].island != NONE;
}

fn enlisted_constraint(constraint: u32) -> Enlisted {
    if !is_awake_constraint(constraint) || solver_of(constraint) != 0u {
        return UNLISTED;
    }
    let flags = u32(joint_trackers[constraint].whole.w);
    let moves = (vec4u(flags) & (vec4u(JOINT_TRACKER_MOVES) << vec4u(0u, 1u, 2u, 3u))) != vec4u();
    let family = select(FRAMED_CONSTRAINTS, COUPLINGS, (flags & JOINT_TRACKER_COUPLING) != 0u);
    let moved = select(vec4u(NONE), joint_trackers[constraint].solved, moves);
    return Enlisted(FAMILY_LISTS * family + constraint_colours[constraint], moved, group_of(bodies_of_constraint(constraint).x));
}

fn is_jacobi(item: Enlisted) -> bool {
    return item.list != NONE && item.list % FAMILY_LISTS == UNCOLOURED;
}

// Returns the item's place in its list. All threads of a workgroup must call it.
fn count_item(item: Enlisted, lane: u32) -> u32 {
    let of_packed = plan.group_counts - LIST_COUNTS + WORKGROUP * item.group;
    let rank = add_together(LIST_COUNTS, item.list + select(of_packed, 0u, item.group == NONE), 1u, lane);
    if item.list < BODY_LIST {
        raise_bits(ALL_COLOURS, 1u << (item.list % FAMILY_LISTS));
    }
    for (var end = 0u; end < 4u && is_jacobi(item); end++) {
        let body = item.moved[end];
        if body != NONE && atomicAdd(&marks[body].splits, 1u) == 0u {
            let hub = atomicAdd(&words[HUBS], 1u);
            atomicStore(&marks[body].tally, hub);
            lineup[plan.hub_list + hub] = body;
        }
    }
    return rank;
}

// Where a list of a packed group starts. The next list starts where it ends.
fn packed_list(group: u32, list: u32) -> u32 {
    return word(PACKED_FIRST) + word(plan.group_counts + WORKGROUP * group + list);
}

fn list_item(slot: u32, item: Enlisted, rank: u32) {
    var at = word(LIST_FIRSTS + item.list) + rank * select(1u, JACOBI_WORDS, is_jacobi(item));
    if item.group != NONE {
        at = packed_list(item.group, item.list) + rank;
    }
    lineup[at] = slot;
    for (var end = 0u; end < 4u && is_jacobi(item); end++) {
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

// A thread has the row and the body of its index.
@compute @workgroup_size(WORKGROUP)
fn count_rows(@builtin(global_invocation_id) thread: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(thread);
    let row = enlisted_row(index);
    let rank = count_item(row, lane);
    if row.list != NONE {
        set_word(plan.queue + index, rank);
    }
    let body = enlisted_body(index);
    let rank_of_body = count_item(body, lane);
    if body.list != NONE {
        notes[index].rank = rank_of_body;
    }
    let is_root = index < plan.slots && notes[index].island == index;
    _ = add_together(ISLANDS, select(NONE, 0u, is_root), 1u, lane);
    _ = add_together(TREE_LINKS, select(NONE, 0u, index < plan.slots && notes[index].island != NONE && body.list == NONE), 1u, lane);
    if is_root && body.group != NONE {
        lineup[plan.group_headers + GROUP_WORDS * body.group + 8u] = notes[index].effort;
    }
}

// A mechanism or a tree is listed here and now, by the first of its constraints.
@compute @workgroup_size(WORKGROUP)
fn count_constraints(@builtin(global_invocation_id) thread: vec3u, @builtin(local_invocation_index) lane: u32) {
    let constraint = item_index(thread);
    let item = enlisted_constraint(constraint);
    let rank = count_item(item, lane);
    if item.list != NONE {
        set_word(plan.queue + plan.rows + constraint, rank);
    }
    var solver = 0u;
    if is_awake_constraint(constraint) {
        solver = solver_of(constraint);
    }
    let own = solver >> 2u;
    let is_tree = (solver & SOLVED_IN_TREE) != 0u;
    let place = add_together(AWAKE_MECHANISMS, select(u32(is_tree), NONE, own == 0u), 1u, lane);
    if own != 0u && is_tree {
        lineup[plan.tree_list + 2u * place] = mechanisms[own];
        lineup[plan.tree_list + 2u * place + 1u] = mechanisms[own + 1u];
    } else if own != 0u {
        lineup[plan.mechanism_list + place] = own;
    }
}

// Writes a `PackedGroup`, but for its effort, and the ranges of its colours.
fn describe_group(group: u32) {
    let header = plan.group_headers + GROUP_WORDS * group;
    lineup[header] = packed_list(group, BODY_LIST);
    lineup[header + 1u] = packed_list(group, BODY_LIST + 1u);
    var at = plan.group_colours + 2u * BODY_LIST * group;
    var cost = plan.costs.x;
    for (var place = 0u; place < 3u; place++) {
        // The header has the contacts first.
        let first = FAMILY_LISTS * ((place + CONTACTS) % 3u);
        lineup[header + 2u + 2u * place] = at;
        var rounds = 0u;
        var start = packed_list(group, first);
        for (var colour = 0u; colour < UNCOLOURED; colour++) {
            let end = packed_list(group, first + colour + 1u);
            if end > start {
                lineup[at] = start;
                lineup[at + 1u] = end;
                at += 2u;
                rounds += (end - start + WORKGROUP - 1u) / WORKGROUP;
            }
            start = end;
        }
        lineup[header + 3u + 2u * place] = at;
        cost += max(rounds, 1u) * component_of(plan.costs, place + 1u);
        if place == 0u {
            lineup[header + 10u] = max(rounds, 1u) * IMPACT_ROUND_COST;
        }
    }
    lineup[header + 9u] = cost;
}

fn component_of(values: vec4u, index: u32) -> u32 {
    return dot(values, vec4u(place_of(index)));
}

// A thread has the row, the body and the packed group of its index.
@compute @workgroup_size(WORKGROUP)
fn list_rows(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    let row = enlisted_row(index);
    if row.list != NONE {
        list_item(index, row, word(plan.queue + index));
    }
    let body = enlisted_body(index);
    if body.list != NONE {
        list_item(index, body, notes[index].rank);
    }
    if index < word(CLASS_GROUPS + 2u * WORKGROUP) {
        describe_group(index);
    }
}

@compute @workgroup_size(WORKGROUP)
fn list_constraints(@builtin(global_invocation_id) thread: vec3u) {
    let item = enlisted_constraint(item_index(thread));
    if item.list != NONE {
        list_item(item_index(thread), item, word(plan.queue + plan.rows + item_index(thread)));
    }
}
