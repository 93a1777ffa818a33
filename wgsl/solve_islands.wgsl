// Takes a group of small islands through a whole step in one workgroup, with a barrier where a
// large group has a new dispatch. The order is that of src/solver/phases.rs.

// As `PackedGroup` in src/solver/gpu/lists.rs. Each is a first and an end index in `schedule`.
struct PackedGroup {
    bodies: vec2u,
    // Holds a first and an end index for each round: as many rows of one colour as there are lanes.
    rounds: vec2u,
    constraint_rounds: vec2u,
    coupling_rounds: vec2u,
    substeps: u32,
    impact_passes: u32,
}

var<workgroup> strikes: atomic<u32>;
var<workgroup> strikes_seen: u32;

fn range_at(at: u32) -> vec2u {
    return vec2u(schedule[at], schedule[at + 1u]);
}

const BEGIN = 0u;
const BANK = 1u;
const ACCELERATE = 2u;
const ADVANCE = 3u;
const FINISH = 4u;

// `source` is as `dispatch.option` in wgsl/solve_bodies.wgsl.
fn packed_bodies(group: PackedGroup, lane: u32, phase: u32, source: u32, h: f32) {
    var first = group.bodies.x;
    loop {
        let place = first + lane;
        if place < group.bodies.y {
            switch phase {
                case BEGIN: { begin_body(schedule[place], h); }
                case BANK: { bank_body(schedule[place], source); }
                case ACCELERATE: { accelerate_body(schedule[place], source, h); }
                case ADVANCE: { advance_body(schedule[place], source == 1u, h); }
                default: { finish_body(schedule[place], place); }
            }
        }
        continuing {
            first += WORKGROUP;
            break if first >= group.bodies.y;
        }
    }
    storageBarrier();
}

fn packed_row(entry: u32, phase: u32, cold: bool, h: f32) {
    if phase == IMPACTS {
        if coloured_impact(entry, true, h) {
            atomicStore(&strikes, 1u);
        }
        return;
    }
    var contact = coloured_contact(entry);
    switch phase {
        case WARM_START_ROWS: { warm_start_row(&contact); }
        case BIASED: { sweep_contact(&contact, true, cold, h); }
        default: { sweep_contact(&contact, false, false, h); }
    }
    store_contact(contact);
}

fn packed_rows(group: PackedGroup, lane: u32, phase: u32, cold: bool, h: f32) {
    if group.rounds.x == group.rounds.y {
        return;
    }
    var at = group.rounds.x;
    loop {
        let entries = range_at(at);
        if entries.x + lane < entries.y {
            packed_row(entries.x + lane, phase, cold, h);
        }
        storageBarrier();
        continuing {
            at += 2u;
            break if at >= group.rounds.y;
        }
    }
}

fn packed_joints(rounds: vec2u, couplings: bool, lane: u32, phase: u32, substep: u32, cold: bool, h: f32) {
    if rounds.x == rounds.y {
        return;
    }
    var at = rounds.x;
    loop {
        let entries = range_at(at);
        if entries.x + lane < entries.y {
            let entry = coloured_entry(entries.x + lane);
            if couplings {
                run_coupling(entry, phase, cold, h);
            } else {
                run_constraint(entry, phase, substep, cold, h);
            }
        }
        storageBarrier();
        continuing {
            at += 2u;
            break if at >= rounds.y;
        }
    }
}

// A substep from its linearising to its closing sweep. It is one loop so that the long code of a
// constraint is compiled once: three copies take lavapipe a quarter of a minute.
fn packed_jointed_sweeps(group: PackedGroup, lane: u32, substep: u32, h: f32) {
    var sweep = 0u;
    loop {
        let phase = select(select(BIASED, CLOSING, sweep > dispatch.iterations), LINEARISE, sweep == 0u);
        let cold = sweep == 1u && !WARM_START;
        if phase == CLOSING {
            packed_bodies(group, lane, ADVANCE, 1u, h);
        }
        packed_joints(group.constraint_rounds, false, lane, phase, substep, cold, h);
        if sweep > 0u || substep == 0u {
            packed_joints(group.coupling_rounds, true, lane, phase, substep, cold, h);
        }
        if phase == BIASED {
            packed_rows(group, lane, BIASED, cold, h);
        }
        continuing {
            sweep++;
            break if sweep > dispatch.iterations + 1u;
        }
    }
}

fn packed_plain_sweeps(group: PackedGroup, lane: u32, h: f32) {
    var sweep = 0u;
    loop {
        packed_rows(group, lane, BIASED, sweep == 0u && !WARM_START, h);
        continuing {
            sweep++;
            break if sweep >= dispatch.iterations;
        }
    }
    packed_bodies(group, lane, ADVANCE, 0u, h);
}

fn packed_impacts(group: PackedGroup, lane: u32, h: f32) {
    var passes = 0u;
    var struck = false;
    loop {
        packed_rows(group, lane, IMPACTS, false, h);
        workgroupBarrier();
        if lane == 0u {
            strikes_seen = atomicExchange(&strikes, 0u);
        }
        struck = workgroupUniformLoad(&strikes_seen) != 0u;
        continuing {
            passes++;
            break if !struck || passes >= group.impact_passes;
        }
    }
}

fn packed_substep(group: PackedGroup, lane: u32, substep: u32, bouncing: bool, jointed: bool, h: f32) {
    var source = select(WARM_FROM_LAST_SUBSTEP, WARM_FROM_ROWS, substep == 0u);
    if bouncing {
        packed_bodies(group, lane, BANK, source, h);
        packed_impacts(group, lane, h);
        source = WARM_FROM_BANK;
    }
    packed_bodies(group, lane, ACCELERATE, source, h);
    if jointed {
        packed_jointed_sweeps(group, lane, substep, h);
    } else {
        packed_plain_sweeps(group, lane, h);
    }
    packed_rows(group, lane, CLOSING, false, h);
}

// A step is cut into several dispatches if it would outlast a driver's limit on loops.
fn solve_group(workgroup: vec3u, lane: u32, bouncing: bool, jointed: bool) {
    let index = workgroup.x + workgroup.y * GROUPS_PER_LINE;
    let at = dispatch.first + 10u * min(index, dispatch.count - 1u);
    let group = PackedGroup(range_at(at), range_at(at + 2u), range_at(at + 4u), range_at(at + 6u), schedule[at + 8u], schedule[at + 9u]);
    let end = min(dispatch.end_substep, group.substeps);
    var substep = dispatch.first_substep;
    if index >= dispatch.count || substep >= end {
        return;
    }
    let h = dispatch.dt / f32(group.substeps);
    if substep == 0u {
        packed_bodies(group, lane, BEGIN, 0u, h);
        packed_rows(group, lane, WARM_START_ROWS, false, h);
    }
    loop {
        packed_substep(group, lane, substep, bouncing, jointed, h);
        continuing {
            substep++;
            break if substep >= end;
        }
    }
    if end == group.substeps {
        packed_bodies(group, lane, FINISH, 0u, h);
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
