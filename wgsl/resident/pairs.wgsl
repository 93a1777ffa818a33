// Sorts the pairs that were found by owner and then by the other body, and gives each the rows
// that it had in the last step. A pair's index then depends on nothing but the bodies' bounds.

@compute @workgroup_size(WORKGROUP)
fn group_pairs(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if is_listed(FINDS, index) {
        set_word(plan.queue + word(plan.starts + finds[index].owner) + finds[index].place, finds[index].other);
    }
}

// The old pair of these two among those that `owner` had, or `NONE`.
fn old_pair(owner: u32, other: u32) -> u32 {
    var first = notes[owner].first_pair;
    var count = notes[owner].pair_count;
    var found = NONE;
    while count > 0u {
        let half = count / 2u;
        let there = pairs[first + half].a + pairs[first + half].b - owner;
        found = select(found, first + half, there == other);
        first += select(0u, half + 1u, there < other);
        count = select(select(half, count - half - 1u, there < other), 0u, there == other);
    }
    return found;
}

@compute @workgroup_size(WORKGROUP)
fn match_pairs(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if !is_listed(FINDS, index) {
        return;
    }
    let owner = finds[index].owner;
    let other = finds[index].other;
    let first = word(plan.starts + owner);
    let end = word(plan.starts + owner + 1u);
    var place = first;
    for (var at = first; at < end; at++) {
        place += u32(word(plan.queue + at) < other);
    }
    var old = NONE;
    if ((flags_of(owner) | flags_of(other)) & RENEWED) == 0u || word(SECOND_LOOK) != 0u {
        old = old_pair(owner, other);
        if old == NONE {
            old = old_pair(other, owner);
        }
    }
    var row = NONE;
    var state = 0u;
    if old != NONE {
        row = pairs[old].row;
        state = pairs[old].state;
        pairs[old].row = NONE;
        pairs[old].state = 0u;
    }
    finds[index].place = with_number(state, place);
    finds[index].row = row;
}

// Ends `first` and the rows that follow it. `survey_rows` frees them.
fn drop_rows(first: u32) {
    for (var row = first; row != NONE; row = anchors[row].next) {
        anchors[row].state = ROW_IS_DROPPED;
        set_word(REWIRED, 1u);
    }
}

@compute @workgroup_size(WORKGROUP)
fn drop_pairs(@builtin(global_invocation_id) thread: vec3u) {
    let pair = item_index(thread);
    if is_listed(PAIRS, pair) {
        drop_rows(pairs[pair].row);
        if plan.notices > 0u && (pairs[pair].state & PAIR_TOUCHES) != 0u {
            post(PARTED, pairs[pair].a, pairs[pair].b, 0.0);
        }
    }
}

// As in `Pair::new`: A is the body that is harder to move, or else the larger.
fn in_order(first: u32, second: u32) -> vec2u {
    let kinds = max(vec2u(flags_of(first), flags_of(second)) & vec2u(KIND), vec2u(KINEMATIC));
    let keeps = select((kinds.x < kinds.y), (places[first].angular.w >= places[second].angular.w), kinds.x == kinds.y);
    return select(vec2u(second, first), vec2u(first, second), keeps);
}

@compute @workgroup_size(WORKGROUP)
fn adopt_pairs(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if !is_listed(FINDS, index) {
        return;
    }
    let owner = finds[index].owner;
    let other = finds[index].other;
    let ends = in_order(min(owner, other), max(owner, other));
    let pair = number_in(finds[index].place);
    pairs[pair].state = finds[index].place;
    pairs[pair].a = ends.x;
    pairs[pair].b = ends.y;
    pairs[pair].row = finds[index].row;
    var identity = 16u * pair;
    for (var row = finds[index].row; row != NONE; row = anchors[row].next) {
        anchors[row].identity = identity;
        identity++;
    }
}

@compute @workgroup_size(WORKGROUP)
fn adopt_starts(@builtin(global_invocation_id) thread: vec3u) {
    let slot = item_index(thread);
    if is_listed(SLOTS, slot) {
        let first = word(plan.starts + slot);
        notes[slot].first_pair = first;
        notes[slot].pair_count = word(plan.starts + slot + 1u) - first;
    }
}
