// Keeps a row's normal and arms on its bodies as they turn. The twin of src/solver/cpu/contact/follow.rs, which
// explains it.

// How the geometry moves in a substep.
struct Drift {
    // A's turn, which the normal takes.
    carried: vec3f,
    // B's travel as A's mass centre sees it.
    travel: vec3f,
    // An arm turns by this, and then shifts by that.
    turn: vec3f,
    shift: vec3f,
}

// What that adds to the row's speeds by the middle of the substep.
struct Bend {
    // At an arm, the speed of opening gains this, and the arm's product with `slope`.
    opening: f32,
    slope: vec3f,
    slip: vec3f,
}

// The axle, with the radius in w.
fn rounding_of_row(contact: ptr<function, Contact>) -> vec4f {
    if (contact.flags & ROW_ROUND) == 0u {
        return vec4f();
    }
    return rows[contact.slot].axis;
}

fn drift_of(contact: ptr<function, Contact>, rounding: vec4f, a: SpatialVector, b: SpatialVector, h: f32) -> Drift {
    let own = (b.angular - a.angular) * select(0.0, h, (contact.flags & ROW_TURNS) != 0u);
    let rolled = cross(own, contact.normal);
    let ahead = cross(rounding.xyz, contact.normal);
    let square = max(dot(ahead, ahead), 1e-8);
    let shift = select(rolled, ahead * (dot(rolled, ahead) / (square * sqrt(square))), any(rounding.xyz != vec3f()));
    return Drift(a.angular * h, (b.linear - a.linear) * h, a.angular * h + own, shift * rounding.w);
}

fn step_of(drift: Drift, arm: vec3f) -> vec3f {
    return cross(drift.turn, arm) + drift.shift;
}

// Moves the geometry on by a substep, and mends the warm start, which was that of the old.
fn move_row(contact: ptr<function, Contact>, drift: Drift, rounding: vec4f, cold: bool) {
    let slot = contact.slot;
    let normal = normalize(contact.normal + cross(drift.carried, contact.normal));
    let offset = contact.offset + drift.travel;
    let forces = rows[slot].forces;
    let friction = rows[slot].friction_force;
    let centre = row_point(slot, 4u);
    let new_centre = centre.xyz + step_of(drift, centre.xyz);
    var new_friction = friction.xyz + cross(drift.carried, friction.xyz);
    new_friction -= normal * dot(normal, new_friction);

    let old = mat4x4f(row_point(slot, 0u), row_point(slot, 1u), row_point(slot, 2u), row_point(slot, 3u));
    let points = old + mat4x4f(
        vec4f(step_of(drift, old[0].xyz), 0.0),
        vec4f(step_of(drift, old[1].xyz), 0.0),
        vec4f(step_of(drift, old[2].xyz), 0.0),
        vec4f(step_of(drift, old[3].xyz), 0.0),
    );
    let pressure = dot(forces, vec4f(1.0));
    let old_force = friction.xyz + contact.normal * pressure;
    let force = new_friction + normal * pressure;
    let old_torque = cross(centre.xyz, friction.xyz) + cross((old * forces).xyz, contact.normal) + contact.normal * friction.w;
    let torque = cross(new_centre, new_friction) + cross((points * forces).xyz, normal) + normal * friction.w - old_torque;
    if !cold {
        apply(contact, force - old_force, torque + (cross(offset, force) - cross(contact.offset, old_force)), torque);
    }

    if (contact.flags & ROW_ROUND) != 0u {
        rows[slot].axis = vec4f(rounding.xyz + cross(drift.turn, rounding.xyz), rounding.w);
    } else if has_surface(contact) {
        let axis = rows[slot].axis;
        rows[slot].axis = vec4f(axis.xyz + cross(drift.carried, axis.xyz), axis.w);
    }
    set_row_points(slot, points, vec4f(new_centre, centre.w));
    rows[slot].friction_force = vec4f(new_friction, friction.w);
    rows[slot].normal = vec4f(normal, contact.width);
    rows[slot].offset = vec4f(offset, contact.load);
    contact.normal = normal;
    contact.offset = offset;
}

// Starts a sweep of a row that follows its bodies. A closing sweep leaves it a substep behind, which
// the next biased one makes up.
fn follow(contact: ptr<function, Contact>, biased: bool, cold: bool, h: f32) -> Bend {
    let is_behind = (contact.flags & ROW_BEHIND) != 0u;
    var a = contact.a;
    var b = contact.b;
    if is_behind || !biased {
        a = velocities(bodies[contact.body_a].moved);
        b = velocities(bodies[contact.body_b].moved);
    }
    // The geometry of two balls turns with the line between them, but they slip by their own spins.
    let rubbing = b.angular - a.angular;
    let spin_of_a = a.angular;
    if SURFACES && (contact.flags & ROW_ORBITS) != 0u {
        let orbit = cross(contact.offset, b.linear - a.linear) / max(dot(contact.offset, contact.offset), 1e-30);
        a.angular = orbit + contact.normal * dot(contact.normal, spin_of_a);
        b.angular = a.angular;
    }
    let rounding = rounding_of_row(contact);
    let drift = drift_of(contact, rounding, a, b, h);
    let spin = b.angular - a.angular;
    let tilt = cross(drift.carried, contact.normal);
    let across = cross(contact.normal, spin);
    let parting = 2.0 * (b.linear - a.linear) - cross(a.angular, contact.offset);
    let bend = Bend(
        0.5 * (dot(across, drift.shift) + dot(tilt, parting)),
        0.5 * (cross(tilt, spin) + cross(across, drift.turn)),
        0.5 * (cross(rubbing, step_of(drift, friction_centre(contact))) - cross(spin_of_a, drift.travel)),
    );
    if is_behind && biased {
        move_row(contact, drift, rounding, cold);
    }
    rows[contact.slot].head.z = (contact.flags & ~ROW_BEHIND) | select(ROW_BEHIND, 0u, biased);
    return bend;
}
