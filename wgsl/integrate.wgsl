// The body phases. The twin of src/solver/cpu/integrate.rs.

// The body's inverse inertia in world axes, when it is turned by `rotation`.
fn world_inertia(slot: u32, rotation: vec4f) -> mat3x3f {
    let own = tensor(dynamics[slot].inverse_moments, dynamics[slot].inverse_products);
    if dynamics[slot].gyroscopic <= 0.0 {
        return own;
    }
    let back = axes_of(vec4f(-rotation.xyz, rotation.w));
    return transpose(back) * (own * back);
}

// The velocity that gravity adds to the body in `h` seconds.
fn fall_of(slot: u32, h: f32) -> vec3f {
    return dispatch.gravity * (h * dynamics[slot].gravity_scale);
}

fn begin_body(slot: u32, h: f32) {
    let world = world_inertia(slot, dynamics[slot].rotation) * h;
    bodies[slot].response = Response(
        vec4f(world[0].x, world[1].y, world[2].z, dynamics[slot].inverse_mass * h),
        vec4f(world[1].x, world[2].x, world[2].y, effort_as_float(effort)),
    );
    bodies[slot].motion = Motion();
    bodies[slot].travel = vec3f();
    bodies[slot].top_speed = dynamics[slot].top_speed;
    dynamics[slot].top_speed = 0.0;
    if RODS {
        bodies[slot].swing = vec4f(0.0, 0.0, 0.0, 1.0);
    }
}

// The twin of `Dynamics::speed`.
fn speed_of(slot: u32, motion: SpatialVector) -> f32 {
    let gyration = 3.0 * dynamics[slot].inverse_mass / max(dot(dynamics[slot].inverse_moments, vec3f(1.0)), 1e-30);
    return sqrt(dot(motion.linear, motion.linear) + gyration * dot(motion.angular, motion.angular));
}

// The velocities, cut down to the top speed; see src/islands/squeeze.rs.
fn limited(slot: u32, motion: Motion) -> Motion {
    let top = bodies[slot].top_speed;
    if top == 0.0 {
        return motion;
    }
    let kept = vec4f(vec3f(top / max(speed_of(slot, velocities(motion)), top)), 1.0);
    return Motion(motion.linear * kept, motion.angular * kept);
}

struct SubstepStart {
    now: SpatialVector,
    warm: SpatialVector,
}

fn take_warm_start(slot: u32, source: u32) -> SubstepStart {
    let now = velocities(bodies[slot].motion);
    if source == WARM_FROM_ROWS {
        return SubstepStart(SpatialVector(dynamics[slot].linear, dynamics[slot].angular), now);
    }
    let mark = velocities(bodies[slot].mark);
    if source == WARM_FROM_BANK {
        return SubstepStart(now, mark);
    }
    return SubstepStart(velocities(limited(slot, bodies[slot].motion)), spatial_plus(now, mark, -1.0));
}

fn bank_body(slot: u32, source: u32) {
    let start = take_warm_start(slot, source);
    bodies[slot].motion = motion_of(start.now, vec2f());
    bodies[slot].mark = motion_of(start.warm, vec2f());
}

fn accelerate_body(slot: u32, source: u32, h: f32) {
    let start = take_warm_start(slot, source);
    let response = bodies[slot].response;
    let linear_gain = fall_of(slot, h) + dynamics[slot].force * response.moments.w;
    let angular_gain = tensor(response.moments.xyz, response.products.xyz) * dynamics[slot].torque;
    let free = SpatialVector(
        (start.now.linear + linear_gain) * (1.0 / (1.0 + dynamics[slot].linear_damping * h)),
        (start.now.angular + angular_gain) * (1.0 / (1.0 + dynamics[slot].angular_damping * h)),
    );
    // Gravity, forces and bounces are no squeeze.
    if bodies[slot].top_speed > 0.0 {
        bodies[slot].top_speed = max(bodies[slot].top_speed, speed_of(slot, free));
    }
    bodies[slot].mark = motion_of(free, vec2f());
    bodies[slot].motion = motion_of(spatial_plus(free, start.warm, f32(WARM_START)), vec2f());
}

// How rows see the body to be turned.
fn rotation_for_rows(slot: u32) -> vec4f {
    if is_rod(slot) {
        return after(bodies[slot].swing * vec4f(-1.0, -1.0, -1.0, 1.0), dynamics[slot].rotation);
    }
    return dynamics[slot].rotation;
}

fn advance_body(slot: u32, jointed: bool, h: f32) {
    let pushed = bodies[slot].motion;
    let motion = limited(slot, pushed);
    if bodies[slot].top_speed > 0.0 {
        bodies[slot].motion = motion;
        bodies[slot].mark.linear += motion.linear - pushed.linear;
        bodies[slot].mark.angular += motion.angular - pushed.angular;
    }
    bodies[slot].moved = motion;
    bodies[slot].travel += motion.linear.xyz * h;
    let gyroscopic = dynamics[slot].gyroscopic > 0.0;
    let swings = is_rod(slot) && !jointed;
    var rotation = dynamics[slot].rotation;
    var angular = motion.angular.xyz;
    if swings {
        angular = turn(bodies[slot].swing, angular);
    }
    var end = vec3f();
    if gyroscopic {
        let spin = spin_freely(slot, turn_back(rotation, angular), h);
        if is_rod(slot) {
            rotation = after(rotation, spin.roll);
        }
        angular = turn(rotation, spin.midpoint);
        end = spin.end;
    }
    let turned = exp_map(angular * h);
    rotation = after(turned, rotation);
    dynamics[slot].rotation = rotation;
    if gyroscopic {
        end = turn(rotation, end);
        if swings {
            let swing = after(turned, bodies[slot].swing);
            bodies[slot].swing = swing;
            end = turn_back(swing, end);
        }
        // The rows did not make this change, so it must not come back as a warm start.
        bodies[slot].mark.angular = vec4f(end - (motion.angular.xyz - bodies[slot].mark.angular.xyz), 0.0);
        bodies[slot].motion.angular = vec4f(end, motion.angular.w);
    }
}

// The velocities with which the body ends the step.
fn final_motion(slot: u32) -> Motion {
    var end = limited(slot, bodies[slot].motion);
    if is_rod(slot) {
        end.angular = vec4f(turn(bodies[slot].swing, end.angular.xyz), end.angular.w);
    }
    return end;
}
