// Takes a group of small islands through a whole division in one workgroup, with a barrier where a
// large group has a new dispatch. The order is that of src/solver/phases.rs.
//
// A dispatch ends once it has spent `LOOP_BUDGET`, so that it outlasts neither a driver's limit on
// loops nor its watchdog. The next goes on from the same substep and impact pass.

// As `PackedGroup` in src/solver/gpu/lists.rs. The pairs are a first and an end index in `schedule`.
struct PackedGroup {
    bodies: vec2u,
    // Each of these holds a range of entries for each colour.
    contacts: vec2u,
    constraints: vec2u,
    couplings: vec2u,
    effort: u32,
    // The most loop iterations of one thread in a substep without impacts, and in an impact pass.
    substep_cost: u32,
    pass_cost: u32,
}

var<workgroup> lane_votes: atomic<u32>;
var<workgroup> broadcast: u32;

// Whether `holds` is true in any thread of the workgroup, all of which must ask.
fn any_lane(holds: bool, lane: u32) -> bool {
    if lane == 0u {
        atomicStore(&lane_votes, 0u);
    }
    workgroupBarrier();
    if holds {
        atomicStore(&lane_votes, 1u);
    }
    workgroupBarrier();
    if lane == 0u {
        broadcast = atomicLoad(&lane_votes);
    }
    return workgroupUniformLoad(&broadcast) != 0u;
}

const BEGIN = 0u;
const BANK = 1u;
const ACCELERATE = 2u;
const ADVANCE = 3u;
const FINISH = 4u;

// `source` is that of the warm start.
fn packed_bodies(group: PackedGroup, lane: u32, phase: u32, source: u32) {
    let h = substep_length();
    var first = group.bodies.x;
    loop {
        let place = first + lane;
        if place < group.bodies.y {
            switch phase {
                case BEGIN: { begin_body(schedule[place], h); }
                case BANK: { bank_body(schedule[place], source); }
                case ACCELERATE: { accelerate_body(schedule[place], source, h); }
                case ADVANCE: { advance_body(schedule[place], effort_has(EFFORT_JOINTED), h); }
                default: { finish_body(schedule[place], place); }
            }
        }
        first += WORKGROUP;
        if first + lane >= group.bodies.y { break; }
    }
    storageBarrier();
}

// Says whether a row of this thread struck.
fn packed_rows(group: PackedGroup, lane: u32, phase: u32, cold: bool) -> bool {
    var struck = false;
    if group.contacts.x < group.contacts.y {
        struck = sweep_colours(group.contacts, lane, WORKGROUP, phase, cold, true);
    }
    return struck;
}

fn packed_joints(colours: vec2u, couplings: bool, lane: u32, phase: u32, substep: u32, cold: bool) {
    if colours.x == colours.y {
        return;
    }
    var at = colours.x;
    loop {
        let entries = range_at(at);
        var entry = entries.x + lane;
        loop {
            if entry < entries.y {
                if couplings {
                    run_coupling(coloured_entry(entry), phase, cold, substep_length());
                } else {
                    run_constraint(coloured_entry(entry), phase, substep, cold, substep_length());
                }
            }
            entry += WORKGROUP;
            if entry >= entries.y { break; }
        }
        storageBarrier();
        at += 2u;
        if at >= colours.y { break; }
    }
}

// A substep from its linearising to its closing sweep. It is one loop so that the long code of a
// constraint is compiled once: three copies take lavapipe a quarter of a minute.
fn packed_jointed_sweeps(group: PackedGroup, lane: u32, substep: u32) {
    var sweep = 0u;
    loop {
        let phase = select(select(BIASED, CLOSING, sweep > dispatch.iterations), LINEARISE, sweep == 0u);
        let cold = sweep == 1u && !WARM_START;
        if phase == CLOSING {
            packed_bodies(group, lane, ADVANCE, 0u);
        }
        packed_joints(group.constraints, false, lane, phase, substep, cold);
        if sweep > 0u || substep == 0u {
            packed_joints(group.couplings, true, lane, phase, substep, cold);
        }
        if phase == BIASED {
            _ = packed_rows(group, lane, BIASED, cold);
        }
        sweep++;
        if sweep > dispatch.iterations + 1u { break; }
    }
}

fn packed_plain_sweeps(group: PackedGroup, lane: u32) {
    var sweep = 0u;
    loop {
        _ = packed_rows(group, lane, BIASED, sweep == 0u && !WARM_START);
        sweep++;
        if sweep >= dispatch.iterations { break; }
    }
    packed_bodies(group, lane, ADVANCE, 0u);
}

// Takes impact passes from the one numbered `first` on, until nothing strikes or `budget` is spent.
// Returns the number of the next, or 0 if there is none, and then what they cost.
fn packed_impacts(group: PackedGroup, lane: u32, first: u32, budget: u32) -> vec2u {
    var next = first;
    var cost = 0u;
    loop {
        let struck = any_lane(packed_rows(group, lane, IMPACTS, false), lane);
        next = select(0u, next + 1u, struck && next + 1u < impact_passes_of(group.effort));
        cost += group.pass_cost;
        if next == 0u || cost >= budget {
            break;
        }
    }
    return vec2u(next, cost);
}

// `dispatch.option` is 1 in all but the first dispatch of a division, and `dispatch.phase` in the last.
fn solve_group(workgroup: vec3u, lane: u32, bouncing: bool, jointed: bool) {
    let index = workgroup.x + workgroup.y * GROUPS_PER_LINE;
    let at = dispatch.first + GROUP_WORDS * min(index, dispatch.count - 1u);
    let group = PackedGroup(range_at(at), range_at(at + 2u), range_at(at + 4u), range_at(at + 6u), schedule[at + 8u], schedule[at + 9u], schedule[at + 10u]);
    if index >= dispatch.count || group.bodies.x == group.bodies.y {
        return;
    }
    effort = group.effort;
    // The first body has no use for its effort, and keeps the substeps and the passes that are done there.
    let leader = schedule[group.bodies.x];
    if lane == 0u {
        broadcast = select(0u, effort_of(leader), non_uniform(dispatch.option, workgroup) == 1u || resumes_packed_groups());
    }
    let progress = workgroupUniformLoad(&broadcast);
    var substep = substeps_of(progress);
    var impact_pass = impact_passes_of(progress);
    if substep == substeps_of(group.effort) {
        return;
    }
    if progress == 0u {
        packed_bodies(group, lane, BEGIN, 0u);
        _ = packed_rows(group, lane, WARM_START_ROWS, false);
    }
    var spent = 0u;
    loop {
        if bouncing {
            if impact_pass == 0u {
                packed_bodies(group, lane, BANK, warm_source(substep));
            }
            let taken = packed_impacts(group, lane, impact_pass, LOOP_BUDGET - spent);
            impact_pass = taken.x;
            spent += taken.y;
        }
        if impact_pass == 0u {
            packed_bodies(group, lane, ACCELERATE, select(warm_source(substep), WARM_FROM_BANK, bouncing));
            if jointed {
                packed_jointed_sweeps(group, lane, substep);
            } else {
                packed_plain_sweeps(group, lane);
            }
            _ = packed_rows(group, lane, CLOSING, false);
            substep++;
            spent += group.substep_cost;
        }
        if substep == substeps_of(group.effort) || spent >= LOOP_BUDGET {
            break;
        }
    }
    if substep == substeps_of(group.effort) {
        packed_bodies(group, lane, FINISH, 0u);
    } else if lane == 0u && dispatch.phase == 1u {
        note_unfinished_group(u32(bouncing) + 2u * u32(jointed));
    }
    if lane == 0u {
        bodies[leader].response.products.w = effort_as_float(substep | (impact_pass << EFFORT_PASSES_SHIFT));
    }
}

@compute @workgroup_size(WORKGROUP)
fn solve_islands(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
    solve_group(workgroup, lane, false, false);
}

// Kernels of their own, so that other islands do not pay for their registers.
@compute @workgroup_size(WORKGROUP)
fn solve_bouncing_islands(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
    solve_group(workgroup, lane, true, false);
}

@compute @workgroup_size(WORKGROUP)
fn solve_jointed_islands(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
    solve_group(workgroup, lane, false, true);
}

@compute @workgroup_size(WORKGROUP)
fn solve_jointed_bouncing_islands(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
    solve_group(workgroup, lane, true, true);
}
