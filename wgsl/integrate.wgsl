// The body phases. The twin of src/solver/cpu/integrate.rs.

// The body's inverse inertia in world axes, when it is turned by `rotation`.
fn world_inertia(slot: u32, rotation: vec4f) -> mat3x3f {
    let own = tensor(dynamics[slot].inverse_moments, dynamics[slot].inverse_products);
    if dynamics[slot].gyroscopic == 0.0 {
        return own;
    }
    let back = axes_of(vec4f(-rotation.xyz, rotation.w));
    return transpose(back) * (own * back);
}

fn begin_body(slot: u32, h: f32) {
    let world = world_inertia(slot, dynamics[slot].rotation) * h;
    bodies[slot].response = Response(
        vec4f(world[0].x, world[1].y, world[2].z, dynamics[slot].inverse_mass * h),
        vec4f(world[1].x, world[2].x, world[2].y, 0.0),
    );
    bodies[slot].motion = Motion();
    bodies[slot].travel = vec3f();
}

struct SubstepStart {
    now: Six,
    warm: Six,
}

fn take_warm_start(slot: u32, source: u32) -> SubstepStart {
    let now = velocities(bodies[slot].motion);
    if source == WARM_FROM_ROWS {
        return SubstepStart(Six(dynamics[slot].linear, dynamics[slot].angular), now);
    }
    let mark = velocities(bodies[slot].mark);
    if source == WARM_FROM_BANK {
        return SubstepStart(now, mark);
    }
    return SubstepStart(now, six_plus(now, mark, -1.0));
}

fn bank_body(slot: u32, source: u32) {
    let start = take_warm_start(slot, source);
    bodies[slot].motion = motion_of(start.now, vec2f());
    bodies[slot].mark = motion_of(start.warm, vec2f());
}

fn accelerate_body(slot: u32, source: u32, h: f32) {
    let start = take_warm_start(slot, source);
    let response = bodies[slot].response;
    let linear_gain = dispatch.gravity * h + dynamics[slot].force * response.moments.w;
    let angular_gain = tensor(response.moments.xyz, response.products.xyz) * dynamics[slot].torque;
    let free = Six(
        (start.now.linear + linear_gain) * (1.0 / (1.0 + dynamics[slot].linear_damping * h)),
        (start.now.angular + angular_gain) * (1.0 / (1.0 + dynamics[slot].angular_damping * h)),
    );
    bodies[slot].mark = motion_of(free, vec2f());
    bodies[slot].motion = motion_of(six_plus(free, start.warm, f32(WARM_START)), vec2f());
}

struct FreeSpin {
    // The angular velocity in the middle of the substep, in world axes.
    midpoint: vec3f,
    // The angular velocity at its end, in the body's axes.
    end: vec3f,
}

// Carries the angular momentum through a substep. Turning it about the midpoint angular velocity
// keeps the energy too.
fn spin_freely(slot: u32, rotation: vec4f, angular: vec3f, h: f32) -> FreeSpin {
    let moments = dynamics[slot].inverse_moments;
    // Only ratios matter here, and at a trace of 1 the determinant cannot overflow.
    let inverse_inertia = tensor(moments, dynamics[slot].inverse_products) * (1.0 / (moments.x + moments.y + moments.z));
    let start = turn_back(rotation, angular);
    let momentum = inverse_tensor(inverse_inertia) * start;
    let guess = start + inverse_inertia * cross(momentum, start) * (0.5 * h);
    let midpoint = start + inverse_inertia * (turn(exp_map(guess * -h), momentum) - momentum) * 0.5;
    let change = turn(exp_map(midpoint * -h), momentum) - momentum;
    var end = start + inverse_inertia * change;
    // A thin body spun very fast can outrun the iteration. It then must not gain energy.
    let allowed = max(dot(momentum, start) * 1.00001, 0.0);
    let energy = dot(momentum + change, end);
    if energy > allowed {
        end *= sqrt(allowed / energy);
    }
    return FreeSpin(turn(rotation, midpoint), end);
}

fn advance_body(slot: u32, h: f32) {
    let motion = bodies[slot].motion;
    let angular = motion.angular.xyz;
    bodies[slot].moved = motion;
    bodies[slot].travel += motion.linear.xyz * h;
    let gyroscopic = dynamics[slot].gyroscopic > 0.0;
    var rotation = dynamics[slot].rotation;
    var spin = FreeSpin(angular, vec3f());
    if gyroscopic {
        spin = spin_freely(slot, rotation, angular, h);
    }
    rotation = after(exp_map(spin.midpoint * h), rotation);
    dynamics[slot].rotation = rotation;
    if gyroscopic {
        let end = turn(rotation, spin.end);
        // The rows did not make this change, so it must not come back as a warm start.
        bodies[slot].mark.angular = vec4f(end - (angular - bodies[slot].mark.angular.xyz), 0.0);
        bodies[slot].motion.angular = vec4f(end, motion.angular.w);
    }
}

// The device keeps the new velocities, so that an unedited body is never uploaded again.
fn finish_body(slot: u32, place: u32) {
    let end = bodies[slot].motion;
    let travel = bodies[slot].travel;
    let rotation = dynamics[slot].rotation;
    dynamics[slot].linear = end.linear.xyz;
    dynamics[slot].angular = end.angular.xyz;
    outcomes[place] = Outcome(
        array(travel.x, travel.y, travel.z),
        array(rotation.x, rotation.y, rotation.z, rotation.w),
        array(end.linear.x, end.linear.y, end.linear.z),
        array(end.angular.x, end.angular.y, end.angular.z),
        end.linear.w,
        end.angular.w,
    );
}
