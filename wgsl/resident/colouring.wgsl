// Colours the queued rows and constraints, in rounds (Jones and Plassmann 1993).
//
// Each bids its priority for its bodies, and takes a colour once it has the best bid on them all.
// So the outcome is that of colouring one at a time in order of priority, whatever the timing.

// Marks a constraint in the queue.
const IS_CONSTRAINT = 1u << 31u;

// Permutes the numbers below 2³⁰.
fn scrambled(identity: u32) -> u32 {
    const MASK = (1u << 30u) - 1u;
    let mixed = (identity * 0x9e3779b1u) & MASK;
    return ((mixed ^ (mixed >> 15u)) * 0x2c1b3c6du) & MASK;
}

struct Bidder {
    ends: vec4u,
    priority: u32,
    is_grounded: bool,
}

// Constraints come first, and then rows against the ground.
fn bidder_of(item: u32) -> Bidder {
    if JOINTS && (item & IS_CONSTRAINT) != 0u {
        let constraint = item & ~IS_CONSTRAINT;
        return Bidder(bodies_of_constraint(constraint), IS_CONSTRAINT + 1u + scrambled(joint_trackers[constraint].fraction.w), false);
    }
    let head = rows[item].head;
    let is_grounded = (head.z & ROW_ANCHORED) != 0u;
    let priority = (u32(is_grounded) << 30u) + 1u + scrambled(anchors[item].identity);
    return Bidder(select(head.xyyy, head.yyyy, is_grounded), priority, is_grounded);
}

// `dispatch.option` is the round. It reads the bids of the one before, and clears those of the next.
@compute @workgroup_size(WORKGROUP)
fn colour_round(@builtin(global_invocation_id) thread: vec3u) {
    let round = non_uniform(dispatch.option, thread);
    if !is_listed(QUEUE, item_index(thread)) {
        return;
    }
    let item = word(plan.queue + item_index(thread));
    if item == NONE {
        return;
    }
    let bidder = bidder_of(item);
    let ends = select(2u, 4u, JOINTS);
    var used = 0u;
    var wins = round > 0u;
    for (var end = 0u; end < ends; end++) {
        used |= atomicLoad(&marks[bidder.ends[end]].used);
        wins &= atomicLoad(&marks[bidder.ends[end]].bids[(round + 2u) % 3u]) == bidder.priority;
    }
    // As in src/islands/colouring.rs, rows against the ground fill the colours from the top.
    let kept = max(select(plan.colour_cap / 3u, 0u, plan.most_substeps == NONE || plan.fixed_substeps != 0u), 1u);
    let offered = select(max(plan.colour_cap, kept) - kept, plan.colour_cap, bidder.is_grounded);
    let free = ~used & ((1u << offered) - 1u);
    let colour = select(firstTrailingBit(free), firstLeadingBit(free), bidder.is_grounded);
    let is_done = wins || free == 0u;
    for (var end = 0u; end < ends; end++) {
        let body = bidder.ends[end];
        atomicStore(&marks[body].bids[(round + 1u) % 3u], 0u);
        if !is_done {
            atomicMax(&marks[body].bids[round % 3u], bidder.priority);
        } else if free != 0u {
            atomicOr(&marks[body].used, 1u << colour);
        }
    }
    if !is_done {
        raise_word(ROUNDS, round + 1u);
        return;
    }
    set_word(plan.queue + item_index(thread), NONE);
    if free != 0u {
        if JOINTS && (item & IS_CONSTRAINT) != 0u {
            constraint_colours[item & ~IS_CONSTRAINT] = colour;
        } else {
            anchors[item].colour = colour;
        }
    }
}
