// Takes in what the host has changed, and picks out what it wants to see.

// Static and kinematic bodies are in no group, so what rows read of them is set here.
@compute @workgroup_size(WORKGROUP)
fn update_bodies(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        let update = body_updates[item_index(thread)];
        let motion = Motion(update.linear, 0.0, update.angular, 0.0);
        dynamics[update.slot] = update;
        bodies[update.slot].motion = motion;
        bodies[update.slot].moved = motion;
        bodies[update.slot].response = Response();
    }
}

// The force `force` of old point `index`, in its heir's place.
fn bequest(flags: u32, index: u32, force: f32) -> vec4f {
    let heir = (flags >> (ROW_HEIRS_SHIFT + 3u * index)) & 7u;
    return select(vec4f(), vec4f(force), vec4u(heir) == vec4u(0u, 1u, 2u, 3u));
}

// The forces never leave the device, so the host only says which new point inherits each.
@compute @workgroup_size(WORKGROUP)
fn update_rows(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        let slot = row_updates[item_index(thread)].slot;
        var row = row_updates[item_index(thread)].row;
        if (row.flags & ROW_INHERITS) != 0u {
            let old = rows[slot].forces;
            row.forces = bequest(row.flags, 0u, old.x) + bequest(row.flags, 1u, old.y)
                + bequest(row.flags, 2u, old.z) + bequest(row.flags, 3u, old.w);
            let kept = (row.flags & ROW_KEEPS_FRICTION) != 0u;
            let friction = select(vec3f(), rows[slot].friction_force, kept);
            row.friction_force = friction - row.normal * dot(row.normal, friction);
            row.twist_torque = select(0.0, rows[slot].twist_torque, kept);
            row.load = rows[slot].load;
        }
        rows[slot] = row;
    }
}

@compute @workgroup_size(WORKGROUP)
fn sight_rows(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        let row = &rows[schedule[dispatch.first + item_index(thread)]];
        let points = &row.points;
        let separations = array(points[0].separation, points[1].separation, points[2].separation, points[3].separation);
        sightings[item_index(thread)] = Sighting(separations, row.load);
    }
}
