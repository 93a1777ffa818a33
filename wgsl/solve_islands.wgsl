// Takes a group of small islands through a whole step in one workgroup, with a barrier where a
// large group has a new dispatch. The order is that of src/solver/phases.rs.

// As `PackedGroup` in src/solver/gpu/lists.rs. Each is a first and an end index in `schedule`.
struct PackedGroup {
    bodies: vec2u,
    // Holds a first and an end index for each colour.
    colours: vec2u,
    substeps: u32,
    impact_passes: u32,
}

var<workgroup> strikes: atomic<u32>;
var<workgroup> strikes_seen: u32;

fn range_at(at: u32) -> vec2u {
    return vec2u(schedule[at], schedule[at + 1u]);
}

fn packed_impacts(group: PackedGroup, lane: u32, h: f32) {
    for (var count = 0u; count < group.impact_passes; count++) {
        for (var colour = group.colours.x; colour < group.colours.y; colour += 2u) {
            let entries = range_at(colour);
            for (var entry = entries.x + lane; entry < entries.y; entry += WORKGROUP) {
                if coloured_impact(entry, h) {
                    atomicStore(&strikes, 1u);
                }
            }
            storageBarrier();
        }
        workgroupBarrier();
        if lane == 0u {
            strikes_seen = atomicExchange(&strikes, 0u);
        }
        if workgroupUniformLoad(&strikes_seen) == 0u {
            break;
        }
    }
}

fn packed_rows(group: PackedGroup, lane: u32, phase: u32, cold: bool, h: f32) {
    for (var colour = group.colours.x; colour < group.colours.y; colour += 2u) {
        let entries = range_at(colour);
        for (var entry = entries.x + lane; entry < entries.y; entry += WORKGROUP) {
            var contact = coloured_contact(entry);
            switch phase {
                case WARM_START_PHASE: { warm_start_row(&contact); }
                case BIASED_PHASE: { sweep_biased(&contact, cold, h); }
                default: { sweep_closing(&contact, h); }
            }
            store_contact(contact);
        }
        storageBarrier();
    }
}

const WARM_START_PHASE = 0u;
const BIASED_PHASE = 1u;
const CLOSING_PHASE = 2u;

fn packed_substep(group: PackedGroup, lane: u32, substep: u32, h: f32) {
    let first = group.bodies.x + lane;
    var source = select(WARM_FROM_LAST_SUBSTEP, WARM_FROM_ROWS, substep == 0u);
    if group.impact_passes > 0u {
        for (var place = first; place < group.bodies.y; place += WORKGROUP) {
            bank_body(schedule[place], source);
        }
        storageBarrier();
        packed_impacts(group, lane, h);
        source = WARM_FROM_BANK;
    }
    for (var place = first; place < group.bodies.y; place += WORKGROUP) {
        accelerate_body(schedule[place], source, h);
    }
    storageBarrier();
    for (var sweep = 0u; sweep < dispatch.iterations; sweep++) {
        packed_rows(group, lane, BIASED_PHASE, sweep == 0u && !WARM_START, h);
    }
    for (var place = first; place < group.bodies.y; place += WORKGROUP) {
        advance_body(schedule[place], h);
    }
    storageBarrier();
    packed_rows(group, lane, CLOSING_PHASE, false, h);
}

// A step is cut into several dispatches if it would outlast a driver's limit on loops.
@compute @workgroup_size(WORKGROUP)
fn solve_islands(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = workgroup.x + workgroup.y * GROUPS_PER_LINE;
    if index >= dispatch.count {
        return;
    }
    let at = dispatch.first + 6u * index;
    let group = PackedGroup(range_at(at), range_at(at + 2u), schedule[at + 4u], schedule[at + 5u]);
    let h = dispatch.dt / f32(group.substeps);
    if dispatch.first_substep == 0u {
        for (var place = group.bodies.x + lane; place < group.bodies.y; place += WORKGROUP) {
            begin_body(schedule[place], h);
        }
        storageBarrier();
        packed_rows(group, lane, WARM_START_PHASE, false, h);
    }
    let end = min(dispatch.end_substep, group.substeps);
    for (var substep = dispatch.first_substep; substep < end; substep++) {
        packed_substep(group, lane, substep, h);
    }
    if dispatch.first_substep < end && end == group.substeps {
        for (var place = group.bodies.x + lane; place < group.bodies.y; place += WORKGROUP) {
            finish_body(schedule[place], place);
        }
    }
}
