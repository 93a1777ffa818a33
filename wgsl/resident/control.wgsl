// The one thread that decides, between stages, how long the next dispatches are.
//
// Each division of a step goes through stages, each of which either fits its buffers and the recorded commands or
// changes nothing. If one does not, the step halts: every later dispatch, those of the steps queued
// behind it too, is empty. The host mends the cause, and the step goes on from that stage.

fn set_list(list: u32, count: u32) {
    let groups = (count + WORKGROUP - 1u) / WORKGROUP;
    next_lists[list] = vec4u(min(groups, GROUPS_PER_LINE), (groups + GROUPS_PER_LINE - 1u) / GROUPS_PER_LINE, 1u, count);
}

fn set_scan(count: u32) {
    set_list(SCAN, (count + SCAN_BLOCK - 1u) / SCAN_BLOCK * WORKGROUP);
    set_list(ONE_GROUP, WORKGROUP);
}

fn is_at(stage: u32) -> bool {
    return word(HALT) == 0u && word(STAGE) == stage && word(STEPS) != plan.last_step;
}

fn halt_if(condition: bool) {
    if condition {
        set_word(HALT, OUTGROWN);
    }
}

fn clear_words(first: u32, count: u32) {
    for (var at = first; at < first + count; at++) {
        set_word(at, 0u);
    }
}

fn list_everything() {
    set_list(SLOTS, plan.slots);
    set_list(ROWS, word(ROW_END));
    set_list(CONSTRAINTS, plan.constraint_slots);
}

// Lays out the lists of rows, and halts if one of them has no room or no dispatch.
fn lay_out_rows() {
    var end = 2u * plan.slots;
    var colours = vec3u();
    for (var list = 0u; list < ROW_LISTS; list++) {
        let count = word(LIST_COUNTS + list);
        set_word(LIST_FIRSTS + list, end);
        set_word(LIST_CURSORS + list, end);
        end += count * select(1u, JACOBI_WORDS, list % 32u == UNCOLOURED);
        colours |= select(vec3u(), vec3u(u32(count > 0u) << (list % 32u)), vec3u(0u, 1u, 2u) == vec3u(list / 32u));
    }
    set_word(SCHEDULE_WORDS, end);
    set_word(CONSTRAINT_COLOURS, colours[FRAMED_CONSTRAINTS]);
    set_word(COUPLING_COLOURS, colours[COUPLINGS]);
    set_word(CONTACT_COLOURS, colours[CONTACTS]);
    set_word(JACOBI_ROWS, word(LIST_COUNTS + UNCOLOURED) + word(LIST_COUNTS + 32u + UNCOLOURED) + word(LIST_COUNTS + 64u + UNCOLOURED));
    halt_if(end > plan.schedule || word(HUBS) > plan.hubs || any((colours & ~plan.colours.xyz) != vec3u()));
}

fn before_solving() {
    if is_at(SCHEDULING) {
        if word(RESCHEDULE) != 0u {
            set_word(AWAKE, word(plan.starts + plan.slots));
        }
        lay_out_rows();
        choose_effort();
        halt_if(word(SUBSTEPS) != plan.substeps || word(IMPACT_PASSES) != plan.impact_passes);
        halt_if(word(DIVISION) > 0u && plan.undos < plan.slots);
        if word(STACKED) > word(SURVEYED) {
            set_word(HALT, UNSURVEYED);
        } else if word(CRUSHED) != 0u && word(AWAKE) > MOST_BODIES_AT_LIMIT && plan.most_substeps == NONE {
            set_word(HALT, CRUSHING);
            set_word(CULPRIT, word(CRUSHED) - 1u);
        }
    }
    let goes = u32(is_at(SCHEDULING));
    if goes * word(RESCHEDULE) != 0u {
        list_everything();
    }
    set_list(SOLVED_SLOTS, goes * plan.slots);
    set_list(SOLVED_PAIRS, goes * word(PAIR_COUNT));
    set_list(AWAKE_CONSTRAINTS, goes * plan.constraint_slots);
    set_list(AWAKE_BODIES, goes * word(AWAKE));
    set_list(HUB_BODIES, goes * word(HUBS));
    set_list(MECHANISM_THREADS, goes * plan.mechanism_threads);
    for (var list = 0u; list < ROW_LISTS; list++) {
        set_list(FIRST_ROW_LIST + list, goes * word(LIST_COUNTS + list));
    }
}

// The checkpoints of the broad and narrow phases.
fn control_collision(checkpoint: u32) {
    let rebuilds = is_at(PAIRING) && word(REBUILD) != 0u;
    if checkpoint == BEFORE_REFIT && is_at(PAIRING) {
        set_list(SLOTS, plan.slots);
    } else if checkpoint == BEFORE_GRID && rebuilds {
        set_word(FOUND, 0u);
        clear_words(LEVELS, LEVEL_SCALES - LEVELS);
        list_everything();
        set_list(BUCKETS, plan.buckets + 1u);
        set_scan(plan.buckets + 1u);
    } else if checkpoint == BEFORE_MATCHING && rebuilds {
        halt_if(word(FOUND) > plan.pairs);
        if is_at(PAIRING) {
            set_list(SLOTS, plan.slots);
            set_list(FINDS, word(FOUND));
            set_list(PAIRS, word(PAIR_COUNT));
            set_scan(plan.slots + 1u);
            set_word(PAIR_COUNT, word(FOUND));
            set_word(REBUILD, 0u);
        }
    } else if checkpoint == BEFORE_TRIAGE && (is_at(PAIRING) || is_at(MEASURING)) {
        set_word(STAGE, MEASURING);
        clear_words(QUEUED, BLOWS + 1u - QUEUED);
        set_list(PAIRS, word(PAIR_COUNT));
    } else if checkpoint == BEFORE_CONVEX && is_at(MEASURING) {
        set_list(QUEUE, word(QUEUED));
    } else if checkpoint == BEFORE_GENERAL && is_at(MEASURING) {
        halt_if(word(GENERAL_QUEUED) > plan.drafts * plan.general);
        set_list(QUEUE, word(GENERAL_QUEUED) * u32(is_at(MEASURING)));
    } else if checkpoint == BEFORE_APPLYING && is_at(MEASURING) {
        halt_if(word(DRAFTS) > plan.drafts || word(ROW_END) + word(NEW_ROWS) > plan.rows + word(FREE_ROWS));
        set_list(QUEUE, word(QUEUED) * u32(is_at(MEASURING)));
    }
}

// The checkpoints from the colouring on.
fn control_solving(checkpoint: u32) {
    if checkpoint == BEFORE_SURVEY {
        if is_at(MEASURING) {
            set_word(ROW_END, word(ROW_END) + max(word(TAKEN_ROWS), word(FREE_ROWS)) - word(FREE_ROWS));
            set_word(STAGE, COLOURING);
        }
        if is_at(COLOURING) {
            set_word(QUEUED, 0u);
            set_word(ROUNDS, 0u);
            if word(REWIRED) != 0u {
                set_word(FREE_ROWS, 0u);
                set_word(RESCHEDULE, 1u);
                list_everything();
            }
        }
    } else if checkpoint == BEFORE_ROUNDS && is_at(COLOURING) {
        set_list(QUEUE, word(QUEUED));
    } else if checkpoint == BEFORE_VOTING && is_at(COLOURING) {
        halt_if(word(ROUNDS) >= plan.colours.w);
        if is_at(COLOURING) {
            set_word(STAGE, SCHEDULING);
            set_word(REWIRED, 0u);
            clear_words(WANTED, CRUSHED + 1u - WANTED);
            set_list(SLOTS, plan.slots);
        }
    } else if checkpoint == BEFORE_COUNTING && is_at(SCHEDULING) {
        set_list(STACKS, word(ROW_END) * u32(word(SURVEY_IN) == 0u || word(NEWCOMERS) != 0u));
        if word(RESCHEDULE) != 0u {
            clear_words(LIST_COUNTS, ROW_LISTS);
            set_word(HUBS, 0u);
            set_word(ISLANDS, 0u);
            set_word(plan.starts + plan.slots, 0u);
            list_everything();
            set_scan(plan.slots + 1u);
        }
    } else if checkpoint == BEFORE_SOLVING {
        before_solving();
    } else if checkpoint == BEFORE_COMMIT {
        set_list(AWAKE_CONSTRAINTS, plan.constraint_slots * u32(is_at(SCHEDULING)));
        if is_at(SCHEDULING) {
            set_word(STAGE, PAIRING);
            end_division();
            set_word(RESCHEDULE, 0u);
            clear_words(ERROR, NOTICES + 1u - ERROR);
            set_list(SLOTS, plan.slots);
            set_list(PAIRS, word(PAIR_COUNT));
        }
    }
}

// `dispatch.option` is the checkpoint.
@compute @workgroup_size(1)
fn control(@builtin(global_invocation_id) thread: vec3u) {
    for (var list = 0u; list < SOLVED_SLOTS; list++) {
        set_list(list, 0u);
    }
    control_collision(non_uniform(dispatch.option, thread));
    control_solving(non_uniform(dispatch.option, thread));
}

// Gives each of the solver's dispatches the start and length of its list, and the division's times.
// A thread per entry, of which `dt` ends the first `vec4`, `first` and `count` start the second,
// `list` ends the fourth, and the other times are the fifth.
@compute @workgroup_size(WORKGROUP)
fn fill_parameters(@builtin(global_invocation_id) thread: vec3u) {
    let at = item_index(thread) * PARAMETER_VECTORS;
    if at < arrayLength(&parameters) && parameters[at + 3u].w >= AWAKE_BODIES {
        let list = parameters[at + 3u].w;
        var first = select(0u, plan.slots, list == HUB_BODIES);
        if list >= FIRST_ROW_LIST {
            first = word(LIST_FIRSTS + list - FIRST_ROW_LIST);
        }
        parameters[at + 1u] = vec4u(first, lists[list].w, parameters[at + 1u].zw);
        let start = f32(word(TICK)) / f32(TICKS);
        let end = start + stride(word(DIVISION));
        let step = bitcast<f32>(parameters[at + 4u].x);
        parameters[at].w = bitcast<u32>(step * stride(word(DIVISION)));
        parameters[at + 4u] = bitcast<vec4u>(vec4f(step, step * end, start / end, step * start));
    }
}
