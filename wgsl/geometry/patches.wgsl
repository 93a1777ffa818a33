// The manifolds of one pair of bodies, and their merging into few.
//
// They are gathered in a fixed number of slots, and merged whenever those are full. So any number of
// pieces may touch, and up to that number the result is that of merging them all at once.

// With the guards, as many as a word has bits.
const UNMERGED_SLOTS = 32u - MOST_GUARDS;
const MOST_LEADERS = MOST_PATCHES - MOST_GUARDS;

struct Touching {
    // Its points are from B's mass centre, and its separations are those at the step's start.
    manifold: Manifold,
    // From A's mass centre to B's, at `time`.
    offset: vec3f,
    // The share of the step after which its normal and points were taken.
    time: f32,
    // The share after which its first point closes, which is above 1 if none does.
    strike: f32,
    // The farthest that a point closes in the step.
    blow: f32,
    rounding: vec4f,
}

// These two hold places in `patches`. The first is what `list_patches` leaves: the contacts of the pieces,
// deepest first, and then the guards. In the second the guards have the last slots.
var<private> merged: array<u32, MOST_PATCHES>;
var<private> unmerged: array<u32, UNMERGED_SLOTS + MOST_GUARDS>;
// Deepest first: each one's slot, and a bit for each slot that joins it, its own included.
var<private> patch_leaders: array<vec2u, MOST_LEADERS>;

struct Gathering {
    // A bit for each slot that holds a patch.
    used: u32,
    leader_count: u32,
    // Of the guards. That of an empty slot is vast.
    ranks: vec3f,
    normals: mat3x3f,
}

fn start_gathering() -> Gathering {
    return Gathering(0u, 0u, vec3f(VAST), mat3x3f());
}

fn is_gathering_full(gathering: Gathering) -> bool {
    return countOneBits(gathering.used) == UNMERGED_SLOTS;
}

fn put_patch(place: u32, touching: Touching) {
    patches[place].normal = vec4f(touching.manifold.normal, f32(touching.manifold.count));
    patches[place].offset = vec4f(touching.offset, touching.time);
    patches[place].measures = vec4f(touching.strike, touching.blow, least_separation(touching.manifold), 0.0);
    patches[place].rounding = touching.rounding;
    patches[place].corners = touching.manifold.points;
}

fn manifold_of_patch(place: u32) -> Manifold {
    return Manifold(patches[place].normal.xyz, u32(patches[place].normal.w), patches[place].corners);
}

fn gather_patch(gathering: ptr<function, Gathering>, place: u32) {
    let slot = firstTrailingBit(~(*gathering).used);
    unmerged[slot] = place;
    (*gathering).used |= 1u << slot;
}

// Keeps the guards that close first, no two of which face the same way.
fn gather_guard(gathering: ptr<function, Gathering>, guard: u32) {
    let now = *gathering;
    let normal = patches[guard].normal.xyz;
    let rank = min(patches[guard].measures.x, 0.5 * VAST);
    let is_like = normal * now.normals > vec3f(FACING_COSINE);
    let ranks = select(now.ranks, vec3f(VAST), is_like);
    if !any(is_like & (now.ranks <= vec3f(rank))) && rank < greatest_of(ranks) {
        let last = greatest_axis(ranks);
        let is_last = last > NO_WAY;
        unmerged[UNMERGED_SLOTS + u32(last.y + 2.0 * last.z)] = guard;
        (*gathering).ranks = select(ranks, vec3f(rank), is_last);
        (*gathering).normals = mat3x3f(
            select(now.normals[0], normal, is_last.x),
            select(now.normals[1], normal, is_last.y),
            select(now.normals[2], normal, is_last.z),
        );
    }
}

// Joins patches of like normal, each to the deepest of its kind, and frees their slots. Points that
// are at rest may yet close by `skin`.
fn merge_patches(gathering: ptr<function, Gathering>, skin: f32, width: f32) {
    var count = 0u;
    var level = 0u;
    loop {
        count = choose_leaders((*gathering).used, ALIKE_COSINES[level], ALIKE_COUNTS[level]);
        if count <= ALIKE_COUNTS[level] || level + 1u == ALIKE_LEVELS { break; }
        level += 1u;
    }
    count = min(count, MOST_LEADERS);
    var used = 0u;
    var index = 0u;
    loop {
        let leader = patch_leaders[index];
        if HAS_PIECES && countOneBits(leader.y) > 1u {
            join_patches(leader.x, leader.y, skin, width);
        }
        used |= 1u << leader.x;
        index += 1u;
        if index >= count { break; }
    }
    (*gathering).used = used;
    (*gathering).leader_count = count;
}

// Gives the number of leaders, or one more than `most` if those were not enough.
fn choose_leaders(used: u32, cosine: f32, most: u32) -> u32 {
    var waiting = used;
    var count = 0u;
    var leader = 0u;
    // The first round has no leader, and only finds the deepest.
    var normal = NO_WAY;
    loop {
        var members = select(0u, 1u << leader, count > 0u);
        var deepest = vec4f(NO_WAY, VAST);
        var next = firstTrailingBit(waiting);
        var rest = waiting;
        loop {
            let slot = firstTrailingBit(rest);
            let own = vec4f(patches[unmerged[slot]].normal.xyz, patches[unmerged[slot]].measures.z);
            if dot(own.xyz, normal) > cosine {
                members |= 1u << slot;
            } else if own.w < deepest.w {
                deepest = own;
                next = slot;
            }
            rest &= rest - 1u;
            if rest == 0u { break; }
        }
        patch_leaders[max(count, 1u) - 1u] = vec2u(leader, members);
        waiting &= ~members;
        count += u32(waiting != 0u);
        leader = next;
        normal = deepest.xyz;
        if waiting == 0u || count > most { break; }
    }
    return count;
}

fn join_patches(leader: u32, members: u32, skin: f32, width: f32) {
    let own = unmerged[leader];
    var spread = start_spread(patches[own].normal.xyz, patches[own].measures.z, 0.0, width);
    var blow = 0.0;
    var time = 0.0;
    loop {
        var rest = members;
        var index = 0u;
        loop {
            let place = unmerged[firstTrailingBit(rest)];
            offer_point(&spread, patches[place].corners[index]);
            blow = max(blow, patches[place].measures.y);
            time = max(time, patches[place].offset.w);
            index += 1u;
            if index >= u32(patches[place].normal.w) {
                index = 0u;
                rest &= rest - 1u;
            }
            if rest == 0u { break; }
        }
        // When one end is stopped, the other comes down up to twice as fast. The first round, which
        // finds the blow, has no use for this.
        spread.closing = skin + 2.0 * blow;
        if !choose_offered(&spread) { break; }
    }
    patches[own].normal.w = f32(spread.chosen.count);
    patches[own].corners = spread.chosen.points;
    patches[own].offset.w = time;
    patches[own].measures = vec4f(patches[own].measures.x, blow, least_separation(spread.chosen), 0.0);
}

// Fills `merged` once all is merged, and gives their number.
fn list_patches(gathering: Gathering) -> u32 {
    var ranks = gathering.ranks;
    let count = gathering.leader_count + dot(vec3u(ranks < vec3f(VAST)), vec3u(1u));
    var index = 0u;
    loop {
        var slot = patch_leaders[min(index, MOST_LEADERS - 1u)].x;
        if index >= gathering.leader_count {
            let first = least_axis(ranks);
            slot = UNMERGED_SLOTS + u32(first.y + 2.0 * first.z);
            ranks = max(ranks, first * VAST);
        }
        merged[index] = unmerged[slot];
        index += 1u;
        if index >= count { break; }
    }
    return count;
}
