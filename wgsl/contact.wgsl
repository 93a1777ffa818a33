// The arithmetic of a contact row, which every schedule calls. The twin of
// src/solver/cpu/contact.rs. Effective masses are recomputed, which is cheaper than loading them.
//
// Loops here test at their end. They all run at least once, and a driver that masks lanes instead
// of branching would run the whole body once more for a test at the start.

// A row and a private copy of its two bodies.
struct Contact {
    slot: u32,
    body_a: u32,
    body_b: u32,
    flags: u32,
    normal: vec3f,
    offset: vec3f,
    a: Motion,
    b: Motion,
    // The responses of the whole bodies. A's is zero if the row does not move it.
    linear: vec2f,
    angular_a: mat3x3f,
    angular_b: mat3x3f,
    // The parts that A and B are split into: 1, but under Jacobi.
    splits: vec2f,
}

fn load_contact(slot: u32, splits: vec2f) -> Contact {
    var contact: Contact;
    contact.slot = slot;
    contact.body_a = rows[slot].body_a;
    contact.body_b = rows[slot].body_b;
    contact.flags = rows[slot].flags;
    contact.normal = rows[slot].normal;
    contact.offset = rows[slot].offset;
    contact.a = bodies[contact.body_a].motion;
    contact.b = bodies[contact.body_b].motion;
    let a = bodies[contact.body_a].response;
    let b = bodies[contact.body_b].response;
    let moves_a = f32((contact.flags & ROW_ONE_WAY) == 0u);
    contact.linear = vec2f(a.linear * moves_a, b.linear);
    contact.angular_a = tensor(a.moments * moves_a, a.products * moves_a);
    contact.angular_b = tensor(b.moments, b.products);
    contact.splits = splits;
    return contact;
}

// Writes the bodies back. Only one row of a colour has each, so nothing else does meanwhile.
fn store_contact(contact: Contact) {
    if (contact.flags & ROW_ONE_WAY) == 0u {
        bodies[contact.body_a].motion = contact.a;
    }
    bodies[contact.body_b].motion = contact.b;
}

// Applies `force` to B, with the torque `torque_b`, and the opposite to A.
fn apply(contact: ptr<function, Contact>, force: vec3f, torque_a: vec3f, torque_b: vec3f) {
    let linear = contact.linear * contact.splits;
    contact.a.linear -= force * linear.x;
    contact.a.angular -= contact.angular_a * torque_a * contact.splits.x;
    contact.b.linear += force * linear.y;
    contact.b.angular += contact.angular_b * torque_b * contact.splits.y;
}

// For the whole of A and of B, the speed at `arm` along `direction` that a unit force there gives.
fn responses_along(contact: ptr<function, Contact>, arm: vec3f, direction: vec3f) -> vec2f {
    let turn_a = cross(arm + contact.offset, direction);
    let turn_b = cross(arm, direction);
    return contact.linear + vec2f(dot(turn_a, contact.angular_a * turn_a), dot(turn_b, contact.angular_b * turn_b));
}

// The velocity of B against A at `arm`.
fn relative_velocity(a: Motion, b: Motion, arm: vec3f, offset: vec3f) -> vec3f {
    return (b.linear - a.linear) + (cross(b.angular, arm) - cross(a.angular, arm + offset));
}

// `SURFACES` leaves the code out while no body needs it.
fn has_surface(contact: ptr<function, Contact>) -> bool {
    return SURFACES && (contact.flags & ROW_SURFACE) != 0u;
}

fn warm_start_row(contact: ptr<function, Contact>) {
    let slot = contact.slot;
    rows[slot].load = 0.0;
    if !WARM_START {
        return;
    }
    var force = rows[slot].friction_force;
    var torque = cross(rows[slot].centre, force) + contact.normal * rows[slot].twist_torque;
    if has_surface(contact) {
        torque += rows[slot].rolling_torque;
    }
    var index = 0u;
    loop {
        let push = contact.normal * rows[slot].forces[index];
        force += push;
        torque += cross(rows[slot].points[index].arm, push);
        continuing {
            index++;
            break if index >= (contact.flags & ROW_COUNT);
        }
    }
    apply(contact, force, torque + cross(contact.offset, force), torque);
}

// The most speed at which an overlap is pushed apart.
fn push_limit(width: f32) -> f32 {
    return max(PUSH_SPEED * width, sqrt(length(dispatch.gravity) * width));
}

// Solves one point's normal force, and returns it. The solve starts from `kept` of the old force.
fn solve_point(contact: ptr<function, Contact>, point: Point, old_force: f32, kept: f32, biased: bool, width: f32, h: f32) -> f32 {
    let normal = contact.normal;
    let responses = responses_along(contact, point.arm, normal);
    let split = dot(responses, contact.splits);
    // A gap may close within the substep, and no further.
    var bias = max(point.separation, 0.0) / h;
    var give = 0.0;
    if biased && point.separation <= 0.0 {
        let soft = softness((contact.flags & ROW_ANCHORED) != 0u, h);
        give = give_of(soft, responses.x + responses.y, split);
        bias = max(point.separation * soft.rate + give * old_force, -push_limit(width));
    }
    let speed = dot(normal, relative_velocity(contact.a, contact.b, point.arm, contact.offset));
    let force = max(old_force * kept - (speed + bias) / (split + give), 0.0);
    let push = normal * (force - old_force);
    apply(contact, push, cross(point.arm + contact.offset, push), cross(point.arm, push));
    return force;
}

// `vector`, cut short if it is longer than `most`.
fn within(vector: vec3f, most: f32) -> vec3f {
    let size = length(vector);
    return select(vector, vector * (most / size), size > most);
}

// Solves twist, rolling and sliding at `centre`, under the normal forces' sum and their moment about it.
fn solve_friction(contact: ptr<function, Contact>, centre: vec3f, pressure: f32, grip: f32, cold: bool) {
    let slot = contact.slot;
    let normal = contact.normal;
    let coefficient = rows[slot].friction;
    let old_force = select(rows[slot].friction_force, vec3f(), cold);
    let old_twist = select(rows[slot].twist_torque, 0.0, cold);
    let angular_a = contact.angular_a * contact.splits.x;
    let angular_b = contact.angular_b * contact.splits.y;

    let spin = dot(normal, contact.b.angular - contact.a.angular);
    let twist_response = dot(normal, angular_a * normal + angular_b * normal);
    var most_twist = coefficient * grip;
    var torque = vec3f();
    if has_surface(contact) {
        // The step is that of both rolling directions together, which is safe for either.
        let most = rows[slot].rolling_resistance * pressure;
        let old_rolling = select(rows[slot].rolling_torque, vec3f(), cold);
        let both = angular_a + angular_b;
        var rolling = old_rolling - (contact.b.angular - contact.a.angular) / max(both[0].x + both[1].y + both[2].z - twist_response, twist_response);
        rolling = within(rolling - normal * dot(normal, rolling), most);
        rows[slot].rolling_torque = rolling;
        torque = rolling - old_rolling;
        most_twist += most;
    }
    let twist = clamp(old_twist - spin / twist_response, -most_twist, most_twist);
    torque += normal * (twist - old_twist);
    apply(contact, vec3f(), torque, torque);

    // One step serves every sliding direction: that of the most responsive. A step per direction
    // would converge sooner, but would bend the force away from the slip.
    let arm_a = centre + contact.offset;
    let first = perpendicular(normal);
    let second = cross(normal, first);
    let along_first = dot(responses_along(contact, centre, first), contact.splits);
    let along_second = dot(responses_along(contact, centre, second), contact.splits);
    let across = dot(cross(arm_a, second), angular_a * cross(arm_a, first))
        + dot(cross(centre, second), angular_b * cross(centre, first));
    let largest = 0.5 * (along_first + along_second) + length(vec2f(0.5 * (along_first - along_second), across));

    var force = old_force - relative_velocity(contact.a, contact.b, centre, contact.offset) / largest;
    force -= normal * dot(normal, force);
    var along = vec3f();
    if has_surface(contact) {
        let axis = rows[slot].axis;
        let most = rows[slot].axis_friction * pressure;
        along = axis * clamp(dot(axis, force), -most, most);
        force -= axis * dot(axis, force);
    }
    force = within(force, coefficient * pressure) + along;
    let change = force - old_force;
    apply(contact, change, cross(arm_a, change), cross(centre, change));
    rows[slot].friction_force = force;
    rows[slot].twist_torque = twist;
}

// Pushes overlaps apart. A cold sweep starts from no force.
fn sweep_biased(contact: ptr<function, Contact>, cold: bool, h: f32) {
    let slot = contact.slot;
    let width = rows[slot].width;
    let centre = rows[slot].centre;
    var pressure = 0.0;
    var grip = 0.0;
    var index = 0u;
    loop {
        let point = rows[slot].points[index];
        let force = solve_point(contact, point, select(rows[slot].forces[index], 0.0, cold), 1.0, true, width, h);
        rows[slot].forces[index] = force;
        pressure += force;
        grip += force * length(cross(point.arm - centre, contact.normal));
        continuing {
            index++;
            break if index >= (contact.flags & ROW_COUNT);
        }
    }
    solve_friction(contact, centre, pressure, grip, cold);
}

// Follows the separations through the substep's motion, and solves without bias.
fn sweep_closing(contact: ptr<function, Contact>, h: f32) {
    let slot = contact.slot;
    let centre = rows[slot].centre;
    let width = rows[slot].width;
    let rate = softness((contact.flags & ROW_ANCHORED) != 0u, h).rate;
    let bouncy = rows[slot].restitution > 0.0;
    let moved_a = bodies[contact.body_a].moved;
    let moved_b = bodies[contact.body_b].moved;
    var pressure = 0.0;
    var grip = 0.0;
    var overlap = 0.0;
    var index = 0u;
    loop {
        var point = rows[slot].points[index];
        let speed = dot(contact.normal, relative_velocity(moved_a, moved_b, point.arm, contact.offset));
        point.separation += h * speed;
        rows[slot].points[index].separation = point.separation;
        overlap = max(overlap, -point.separation);
        var force = rows[slot].forces[index];
        // Slowing an approach here would rob the next substep's bounce of its speed.
        let awaits_bounce = bouncy && point.separation > 0.0 && force == 0.0;
        if UNBIASED_SWEEP && !awaits_bounce {
            let asked = max(-point.separation, 0.0) * rate + SHED_SPEED * push_limit(width);
            let kept = select(select(1.0, 1.0 - SHED_SHARE, speed > asked), 0.0, speed > RELEASE_SPEED * push_limit(width));
            force = solve_point(contact, point, force, kept, false, width, h);
            rows[slot].forces[index] = force;
        }
        pressure += force;
        grip += force * length(cross(point.arm - centre, contact.normal));
        continuing {
            index++;
            break if index >= (contact.flags & ROW_COUNT);
        }
    }
    if UNBIASED_SWEEP {
        solve_friction(contact, centre, pressure, grip, false);
    }
    rows[slot].load += pressure * h / dispatch.dt;
    let error = overlap / width;
    contact.a.error = max(contact.a.error, error);
    contact.b.error = max(contact.b.error, error);
    contact.a.overlap = max(contact.a.overlap, overlap);
    contact.b.overlap = max(contact.b.overlap, overlap);
}
