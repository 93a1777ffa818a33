// Watches the bodies that can break, once a step is committed. If the load on one has changed, or
// something may strike it in the next step, the queue ends and the host looks at its glue. The twin of
// src/world/fracture/gauge.rs, with a margin for rounding.

// The words of a gauge. The table starts with their count.
const GAUGE_SLOT = 0u;
const GAUGE_BURDEN = 1u;
const GAUGE_SLACK = 3u;
const GAUGE_SPEED = 4u;
const GAUGE_IMPULSE = 5u;
const GAUGE_SUMS = 6u;
const GAUGE_WORDS = 8u;
// The sums count in units of the slack over this, so that their order does not matter.
const GAUGE_UNITS = 65536.0;
const GAUGE_MARGIN = 1.01;

fn gauge_word(gauge: u32, at: u32) -> u32 {
    return atomicLoad(&gauges[1u + gauge * GAUGE_WORDS + at]);
}

fn gauge_number(gauge: u32, at: u32) -> f32 {
    return bitcast<f32>(gauge_word(gauge, at));
}

fn has_ended_step() -> bool {
    return is_listed(SLOTS, 0u) && is_last_division();
}

// The gauge of a body that is awake, or `NONE`.
fn gauge_of(slot: u32) -> u32 {
    var low = 0u;
    var high = atomicLoad(&gauges[0]);
    loop {
        let middle = (low + high) / 2u;
        let is_above = gauge_word(middle, GAUGE_SLOT) > slot;
        high = select(high, middle, is_above);
        low = select(middle, low, is_above);
        if high <= low + 1u {
            break;
        }
    }
    return select(NONE, low, gauge_word(low, GAUGE_SLOT) == slot && is_awake(flags_of(slot)));
}

fn add_burden(gauge: u32, slot: u32, force: f32, moment: f32) {
    let burden = vec2f(force, moment / places[slot].angular.w) / gauge_number(gauge, GAUGE_SLACK);
    let units = vec2u(round(min(burden, vec2f(1000.0)) * GAUGE_UNITS));
    atomicAdd(&gauges[1u + gauge * GAUGE_WORDS + GAUGE_SUMS], units.x);
    atomicAdd(&gauges[2u + gauge * GAUGE_WORDS + GAUGE_SUMS], units.y);
    if max(burden.x, burden.y) >= 1000.0 {
        raise_bits(ATTENTION, GLUE_STRAINED);
    }
}

@compute @workgroup_size(WORKGROUP)
fn gauge_contacts(@builtin(global_invocation_id) thread: vec3u) {
    let pair = item_index(thread);
    if !is_listed(SOLVED_PAIRS, pair) || !has_ended_step() || pairs[pair].row == NONE {
        return;
    }
    for (var side = 0u; side < 2u; side++) {
        let slot = select(pairs[pair].a, pairs[pair].b, side == 1u);
        let gauge = gauge_of(slot);
        for (var row = select(pairs[pair].row, NONE, gauge == NONE); row != NONE; row = anchors[row].next) {
            let offset = rows[row].offset;
            if offset.w > 0.0 && (side == 1u || (rows[row].head.z & ROW_ONE_WAY) == 0u) {
                let arm = row_point(row, select(4u, 0u, (rows[row].head.z & ROW_COUNT) == 1u)).xyz + offset.xyz * f32(1u - side);
                add_burden(gauge, slot, offset.w + length(rows[row].friction_force.xyz), offset.w * length(arm));
            }
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn gauge_joints(@builtin(global_invocation_id) thread: vec3u) {
    let constraint = item_index(thread);
    if !is_listed(AWAKE_CONSTRAINTS, constraint) || !has_ended_step() || !is_live_constraint(constraint) {
        return;
    }
    let solved = joint_trackers[constraint].solved;
    for (var end = 0u; end < 4u; end++) {
        let gauge = gauge_of(select(solved[end], 0u, solved[end] == NONE));
        if solved[end] != NONE && gauge != NONE {
            add_burden(gauge, solved[end], length(constraints[constraint].constraint.load_force), length(constraints[constraint].constraint.load_torque));
        }
    }
}

// Whether a gauge's sums, which this clears, are far from those that its stresses were found for.
fn has_new_burden(gauge: u32) -> bool {
    let at = 1u + gauge * GAUGE_WORDS + GAUGE_SUMS;
    let sums = vec2f(vec2u(atomicExchange(&gauges[at], 0u), atomicExchange(&gauges[at + 1u], 0u)));
    let slot = gauge_word(gauge, GAUGE_SLOT);
    let angular = places[slot].angular;
    let whirl = 0.5 * dot(angular.xyz, angular.xyz) * angular.w / max(dynamics[slot].inverse_mass, 1e-30);
    let before = vec2f(gauge_number(gauge, GAUGE_BURDEN) - whirl, gauge_number(gauge, GAUGE_BURDEN + 1u));
    let change = abs(sums / GAUGE_UNITS - before / gauge_number(gauge, GAUGE_SLACK));
    return is_awake(flags_of(slot)) && max(change.x, change.y) * GAUGE_MARGIN > 1.0;
}

fn may_be_struck(gauge: u32, other: u32) -> bool {
    let own = gauge_word(gauge, GAUGE_SLOT);
    let turning = length(places[own].angular.xyz) * places[own].linear.w + length(places[other].angular.xyz) * places[other].linear.w;
    let closing = distance(places[own].linear.xyz, places[other].linear.xyz);
    let speed = (closing + turning) * GAUGE_MARGIN;
    let reach = places[own].angular.w + places[other].angular.w + BLOW_FORESIGHT * dispatch.step * closing;
    return own != other
        && speed > gauge_number(gauge, GAUGE_SPEED)
        && 2.0 * speed > gauge_number(gauge, GAUGE_IMPULSE) * (dynamics[own].inverse_mass + dynamics[other].inverse_mass)
        && length(between(position_of(own), position_of(other))) < reach * GAUGE_MARGIN;
}

// A thread for each body, which also reads the gauge with its number.
@compute @workgroup_size(WORKGROUP)
fn read_gauges(@builtin(global_invocation_id) thread: vec3u) {
    let slot = item_index(thread);
    if !is_listed(SLOTS, slot) || !is_last_division() {
        return;
    }
    let count = atomicLoad(&gauges[0]);
    var is_strained = slot < count && has_new_burden(slot);
    if (flags_of(slot) & KIND) != 0u && (flags_of(slot) & SENSOR) == 0u {
        for (var gauge = 0u; gauge < count; gauge++) {
            is_strained |= may_be_struck(gauge, slot);
        }
    }
    if is_strained {
        raise_bits(ATTENTION, GLUE_STRAINED);
    }
}
