// Exclusive prefix sums of `dispatch.count` words from `dispatch.first`, in place, in three
// dispatches. No workgroup waits for another, and subgroups play no part.

// Each thread has `WORKGROUP` words, and the sums of the blocks fit in one block.
const SCAN_BLOCK = WORKGROUP * WORKGROUP;

var<workgroup> thread_sums: array<u32, WORKGROUP>;

// Returns what comes before this thread's words in the block at `first`, and then their sum.
fn sum_block(first: u32, end: u32, lane: u32) -> vec2u {
    var own = 0u;
    for (var at = first + lane * WORKGROUP; at < min(first + (lane + 1u) * WORKGROUP, end); at++) {
        own += word(at);
    }
    thread_sums[lane] = own;
    workgroupBarrier();
    var before = 0u;
    for (var other = 0u; other < lane; other++) {
        before += thread_sums[other];
    }
    return vec2u(before, own);
}

fn scan_block(first: u32, end: u32, lane: u32, carried: u32) {
    var sum = carried + sum_block(first, end, lane).x;
    for (var at = first + lane * WORKGROUP; at < min(first + (lane + 1u) * WORKGROUP, end); at++) {
        let value = word(at);
        set_word(at, sum);
        sum += value;
    }
}

@compute @workgroup_size(WORKGROUP)
fn scan_sums(@builtin(workgroup_id) block: vec3u, @builtin(local_invocation_index) lane: u32) {
    let sums = sum_block(dispatch.first + block.x * SCAN_BLOCK, dispatch.first + dispatch.count, lane);
    if lane == WORKGROUP - 1u {
        set_word(plan.partials + block.x, sums.x + sums.y);
    }
}

@compute @workgroup_size(WORKGROUP)
fn scan_partials(@builtin(local_invocation_index) lane: u32) {
    scan_block(plan.partials, plan.partials + (dispatch.count + SCAN_BLOCK - 1u) / SCAN_BLOCK, lane, 0u);
}

@compute @workgroup_size(WORKGROUP)
fn scan_blocks(@builtin(workgroup_id) block: vec3u, @builtin(local_invocation_index) lane: u32) {
    scan_block(dispatch.first + block.x * SCAN_BLOCK, dispatch.first + dispatch.count, lane, word(plan.partials + block.x));
}
