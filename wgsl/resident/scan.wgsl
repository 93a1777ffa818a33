// Sums across a workgroup, and exclusive prefix sums across a table. No workgroup waits for another,
// and subgroups play no part. All threads of a workgroup must call each of these functions.

var<workgroup> lane_sums: array<u32, WORKGROUP>;
var<workgroup> local_counts: array<atomic<u32>, WORKGROUP>;
var<workgroup> scanned: array<u32, SCAN_BLOCK>;

// Returns the sum of the values of the lanes before this one, and then that of all.
fn sum_lanes(value: u32, lane: u32) -> vec2u {
    workgroupBarrier();
    lane_sums[lane] = value;
    var sum = value;
    for (var distance = 1u; distance < WORKGROUP; distance *= 2u) {
        workgroupBarrier();
        sum += select(0u, lane_sums[max(lane, distance) - distance], lane >= distance);
        workgroupBarrier();
        lane_sums[lane] = sum;
    }
    workgroupBarrier();
    return vec2u(sum - value, lane_sums[WORKGROUP - 1u]);
}

// Adds `amount` to the word `key` places after `first`, and returns what it was. A `key` of `NONE` adds
// nothing. For each of the first `WORKGROUP` words, the workgroup adds its sum at once, since the
// device would take a million additions to one word in turn.
fn add_together(first: u32, key: u32, amount: u32, lane: u32) -> u32 {
    workgroupBarrier();
    atomicStore(&local_counts[lane], 0u);
    workgroupBarrier();
    var before = 0u;
    if key < WORKGROUP {
        before = atomicAdd(&local_counts[key], amount);
    } else if key != NONE {
        before = atomicAdd(&words[first + key], amount);
    }
    workgroupBarrier();
    let sum = atomicLoad(&local_counts[lane]);
    if sum != 0u {
        atomicStore(&local_counts[lane], atomicAdd(&words[first + lane], sum));
    }
    workgroupBarrier();
    return before + select(0u, atomicLoad(&local_counts[key % WORKGROUP]), key < WORKGROUP);
}

// The words of this workgroup's block, of the table that starts at `dispatch.first` and is as long as
// the list `SCAN`.
fn scan_block(block: u32) -> vec2u {
    return dispatch.first + min(vec2u(block, block + 1u) * SCAN_BLOCK, vec2u(lists[SCAN].w));
}

// Neighbouring threads read neighbouring words.
fn sum_words(range: vec2u, lane: u32) -> u32 {
    var own = 0u;
    for (var at = range.x + lane; at < range.y; at += WORKGROUP) {
        own += plain_words[at];
    }
    return sum_lanes(own, lane).y;
}

@compute @workgroup_size(WORKGROUP)
fn scan_sums(@builtin(workgroup_id) block: vec3u, @builtin(local_invocation_index) lane: u32) {
    let sum = sum_words(scan_block(block.x), lane);
    if lane == 0u {
        plain_words[plan.partials + block.x] = sum;
    }
}

// Follows `scan_sums`. The block goes through workgroup memory, where each thread takes a stretch of it.
@compute @workgroup_size(WORKGROUP)
fn scan_blocks(@builtin(workgroup_id) block: vec3u, @builtin(local_invocation_index) lane: u32) {
    let range = scan_block(block.x);
    let count = range.y - range.x;
    for (var at = lane; at < count; at += WORKGROUP) {
        scanned[at] = plain_words[range.x + at];
    }
    let carried = sum_words(plan.partials + vec2u(0u, block.x), lane);
    let stretch = min(vec2u(lane, lane + 1u) * ((count + WORKGROUP - 1u) / WORKGROUP), vec2u(count));
    var own = 0u;
    for (var at = stretch.x; at < stretch.y; at++) {
        own += scanned[at];
    }
    var sum = carried + sum_lanes(own, lane).x;
    for (var at = stretch.x; at < stretch.y; at++) {
        let value = scanned[at];
        scanned[at] = sum;
        sum += value;
    }
    workgroupBarrier();
    for (var at = lane; at < count; at += WORKGROUP) {
        plain_words[range.x + at] = scanned[at];
    }
}
