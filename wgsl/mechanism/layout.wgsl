// Where one thread finds its mechanism: the words of src/mechanism/words.rs, and its part of
// `workings`. src/mechanism/pattern.rs says what nodes and blocks are.

struct Mechanism {
    links: u32,
    ends: u32,
    held: u32,
    attempts: u32,
    rounds: u32,
    joints: u32,
    nodes: u32,
    // Where its lists of words start.
    joint_words: u32,
    node_words: u32,
    block_words: u32,
    product_words: u32,
    slot_words: u32,
    // Where its lists in `workings` start.
    end_room: u32,
    constraint_room: u32,
    node_room: u32,
    block_room: u32,
}

var<private> mechanism: Mechanism;

// Says whether the thread has a mechanism that takes part in this phase.
fn open_mechanism(thread: vec3u, phase: u32) -> bool {
    let index = item_index(thread);
    if index >= dispatch.count || index % dispatch.spacing != 0u {
        return false;
    }
    let own = schedule[dispatch.first + index / dispatch.spacing];
    let pattern = mechanism_word(own);
    let counts = vec2u(mechanism_word(pattern + 4u), mechanism_word(pattern + 5u));
    mechanism.links = mechanism_word(pattern);
    mechanism.ends = mechanism_word(pattern + 1u);
    mechanism.held = mechanism_word(pattern + 2u);
    mechanism.attempts = mechanism_word(pattern + 3u);
    mechanism.rounds = mechanism_word(pattern + 7u);
    mechanism.joints = counts.x;
    mechanism.nodes = counts.y;
    mechanism.joint_words = pattern + 8u;
    mechanism.node_words = mechanism.joint_words + 8u * counts.x;
    mechanism.block_words = mechanism.node_words + 4u * counts.y;
    mechanism.product_words = mechanism.block_words + 4u * mechanism_word(pattern + 6u);
    mechanism.slot_words = own + 2u;
    mechanism.end_room = mechanism_word(own + 1u);
    mechanism.constraint_room = mechanism.end_room + END_VECTORS * mechanism.ends;
    mechanism.node_room = mechanism.constraint_room + CONSTRAINT_VECTORS * counts.x;
    mechanism.block_room = mechanism.node_room + NODE_VECTORS * counts.y;
    let is_unspent = takes_part(link_body(0u));
    let passes_before = select(dispatch.substep, 0u, phase == MECHANISM_STAND);
    return is_unspent & ((phase >= MECHANISM_START) | (passes_before < impact_passes_of(effort)));
}

fn word_pair(at: u32) -> vec2u {
    return vec2u(mechanism_word(at), mechanism_word(at + 1u));
}

fn joint_slot(joint: u32) -> u32 {
    return mechanism_word(mechanism.slot_words + joint);
}

fn link_body(link: u32) -> u32 {
    return mechanism_word(mechanism.slot_words + mechanism.joints + link);
}

// The pairs of words that a joint has.
const JOINT_ENDS = 0u;
const JOINT_HELD = 2u;
const JOINT_LOOSE = 4u;
const JOINT_MIXED_AND_LOOPED = 6u;

fn joint_pair(joint: u32, pair: u32) -> vec2u {
    return word_pair(mechanism.joint_words + 8u * joint + pair);
}

// Its joint, and 1 if it is angular.
fn node_place(node: u32) -> vec2u {
    return word_pair(mechanism.node_words + 4u * node);
}

fn node_row(node: u32) -> vec2u {
    return word_pair(mechanism.node_words + 4u * node + 2u);
}

fn block_column(block: u32) -> u32 {
    return mechanism_word(mechanism.block_words + 4u * block);
}

// An end keeps two `vec4`s of each of these: the velocities that the solution changes; those with
// which the phase began or, between phases, ended; what the mechanism has done to them in this
// substep; its response; those with which it last advanced; and those that a direction of the joint rows'
// search would give alone.
const END_MOTION = 0u;
const END_BEFORE = 2u;
const END_EFFECT = 4u;
const END_RESPONSE = 6u;
const END_MOVED = 8u;
const END_TRIAL = 10u;

fn end_at(end: u32, part: u32) -> u32 {
    return mechanism.end_room + END_VECTORS * end + part;
}

// The w of this is the power that standing took out of the locks' rates in this substep.
fn credit_at() -> u32 {
    return end_at(0u, END_RESPONSE) + 1u;
}

// A joint keeps its Jacobian; the compliance of its linear and its angular locks, its error, and 1 until it
// breaks; how far its locks are from their goals; each joint row as an `Aimed`; and each as a `RowSearch`.
const JOINT_AXES = 0u;
const JOINT_BASIS = 3u;
const JOINT_ARMS = 6u;
const JOINT_STATE = 8u;
const JOINT_MISSES = 9u;
const JOINT_ROWS = 11u;
const JOINT_SEARCHES = 23u;

fn joint_at(joint: u32, part: u32) -> u32 {
    return mechanism.constraint_room + CONSTRAINT_VECTORS * joint + part;
}

// A held node keeps its `Factors`, and a loose one its response. The fourth `vec4` is a held one's
// value, and the least response that rounding can show of a loose one. The fifth stands in for it
// while the joint rows search.
fn node_at(node: u32) -> u32 {
    return mechanism.node_room + NODE_VECTORS * node;
}

// A block is kept transposed, so that a vector of its column times it is one of its row.
fn block_at(block: u32) -> u32 {
    return mechanism.block_room + BLOCK_VECTORS * block;
}

fn spatial_at(at: u32) -> SpatialVector {
    return SpatialVector(workings[at].xyz, workings[at + 1u].xyz);
}

fn put_spatial(at: u32, spatial: SpatialVector) {
    workings[at] = vec4f(spatial.linear, 0.0);
    workings[at + 1u] = vec4f(spatial.angular, 0.0);
}

fn matrix_at(at: u32) -> mat3x3f {
    return mat3x3f(workings[at].xyz, workings[at + 1u].xyz, workings[at + 2u].xyz);
}

fn put_matrix(at: u32, matrix: mat3x3f) {
    workings[at] = vec4f(matrix[0], 0.0);
    workings[at + 1u] = vec4f(matrix[1], 0.0);
    workings[at + 2u] = vec4f(matrix[2], 0.0);
}

fn linear_response(end: u32) -> f32 {
    return workings[end_at(end, END_RESPONSE)].w;
}

fn angular_response(end: u32) -> mat3x3f {
    let kept = spatial_at(end_at(end, END_RESPONSE));
    return tensor(kept.linear, kept.angular);
}

fn is_whole(joint: u32) -> bool {
    return workings[joint_at(joint, JOINT_STATE)].w > 0.0;
}

// What solving needs of a joint's Jacobian.
fn kept_jacobian(joint: u32) -> Jacobian {
    let ends = joint_pair(joint, JOINT_ENDS);
    let arms = spatial_at(joint_at(joint, JOINT_ARMS));
    var jacobian: Jacobian;
    jacobian.axes = matrix_at(joint_at(joint, JOINT_AXES));
    jacobian.basis = matrix_at(joint_at(joint, JOINT_BASIS));
    jacobian.arm_a = arms.linear;
    jacobian.arm_b = arms.angular;
    jacobian.linear = vec2f(linear_response(ends.x), linear_response(ends.y));
    jacobian.angular_a = angular_response(ends.x);
    jacobian.angular_b = angular_response(ends.y);
    jacobian.locks = locks_of(constraints[joint_slot(joint)].constraint.flags);
    return jacobian;
}
