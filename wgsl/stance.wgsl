// A tie's Jacobian at the top of a substep. The twin of src/solver/cpu/stance.rs.
//
// Both sweeps of a substep use it, and ask that the coordinates be unchanged at the substep's end,
// to second order. So a pendulum moves along chords of its circle, as in SHAKE (Ryckaert, Ciccotti
// and Berendsen 1977), and keeps the energy that projecting onto each new tangent would cost it.

const IDENTITY = mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);

fn tie_has(slot: u32, flags: u32) -> bool {
    return (ties[slot].tie.flags & flags) != 0u;
}

// The velocities of end `end` as `motion` gives them, or none where it has no body.
fn end_motion(slot: u32, end: u32, motion: Motion) -> Six {
    return six_plus(Six(), velocities(motion), f32(tie_has(slot, TIE_PRESENT << end)));
}

struct BodyPose {
    rotation: vec4f,
    travel: vec3f,
}

// Where an end's body is `time` into the division. One that the solver does not move counts from no
// rotation, since its frame is in world axes.
fn end_pose(slot: u32, end: u32, motion: Six, time: f32) -> BodyPose {
    let body = ties[slot].tie.ends[end].body;
    if tie_has(slot, TIE_SOLVED << end) {
        return BodyPose(dynamics[body].rotation, bodies[body].travel);
    }
    return BodyPose(exp_map(motion.angular * (time + dispatch.tie_age)), motion.linear * time);
}

// Notes the poses, which the bodies will have left by the closing sweep.
fn note_poses(slot: u32, a: Six, b: Six, time: f32) {
    let pose_a = end_pose(slot, 0u, a, time);
    let pose_b = end_pose(slot, 1u, b, time);
    ties[slot].work.rotations = array(pose_a.rotation, pose_b.rotation);
    ties[slot].work.centres = ties[slot].work.offset + (pose_b.travel - pose_a.travel) - ties[slot].tie.drift.xyz * (time + dispatch.tie_age);
    ties[slot].work.time = time + dispatch.tie_age;
}

struct Stance {
    // The first frame's axes, along which the linear coordinates run.
    axes: mat3x3f,
    // The directions of the angular rows: the angles' own if one is locked, and else the axes.
    basis: mat3x3f,
    // The rates of the three angles, in terms of those rows.
    angle_rows: mat3x3f,
    // From each mass centre to the second frame.
    arm_a: vec3f,
    arm_b: vec3f,
    // The responses of the split bodies.
    linear: vec2f,
    angular_a: mat3x3f,
    angular_b: mat3x3f,
    // The second frame in the first.
    relative: vec4f,
    values: Six,
    // 1 for each locked coordinate, and else 0.
    locks: Six,
    block: Block,
}

fn locks_of(flags: u32) -> Six {
    return Six(vec3f((vec3u(flags) >> vec3u(0u, 1u, 2u)) & vec3u(1u)), vec3f((vec3u(flags) >> vec3u(3u, 4u, 5u)) & vec3u(1u)));
}

fn crossed_by(arm: vec3f, axes: mat3x3f) -> mat3x3f {
    return mat3x3f(cross(arm, axes[0]), cross(arm, axes[1]), cross(arm, axes[2]));
}

// `scales` are the substep times the parts of each body, or 0 where the tie does not move it.
fn stance_of(slot: u32, scales: vec2f) -> Stance {
    let end_a = ties[slot].tie.ends[0];
    let end_b = ties[slot].tie.ends[1];
    let rotations = ties[slot].work.rotations;
    let flags = ties[slot].tie.flags;
    let frame_a = after(rotations[0], end_a.angular);
    var stance: Stance;
    stance.axes = axes_of(frame_a);
    stance.arm_b = turn(rotations[1], end_b.linear);
    stance.arm_a = ties[slot].work.centres + stance.arm_b;
    stance.linear = vec2f(dynamics[end_a.body].inverse_mass, dynamics[end_b.body].inverse_mass) * scales;
    stance.angular_a = world_inertia(end_a.body, rotations[0]) * scales.x;
    stance.angular_b = world_inertia(end_b.body, rotations[1]) * scales.y;
    stance.relative = after(vec4f(-frame_a.xyz, frame_a.w), after(rotations[1], end_b.angular));
    let angles = angles_of(stance.relative, (flags & TIE_CARDAN) != 0u, ties[slot].work.angles);
    stance.values = Six((stance.arm_a - turn(rotations[0], end_a.linear)) * stance.axes, angles.values);
    stance.locks = locks_of(flags);
    stance.basis = stance.axes;
    stance.angle_rows = angles.rows;
    if any(stance.locks.angular > vec3f()) {
        stance.basis = stance.axes * angles.rows;
        stance.angle_rows = IDENTITY;
    }
    let turns_a = crossed_by(stance.arm_a, stance.axes);
    let turns_b = crossed_by(stance.arm_b, stance.axes);
    let spins_a = stance.angular_a * turns_a;
    let spins_b = stance.angular_b * turns_b;
    stance.block = block_of(
        transpose(turns_a) * spins_a + transpose(turns_b) * spins_b + IDENTITY * (stance.linear.x + stance.linear.y),
        transpose(stance.basis) * ((stance.angular_a + stance.angular_b) * stance.basis),
        transpose(spins_a + spins_b) * stance.basis,
        stance.locks,
    );
    return stance;
}

// The rate of each coordinate at this instant.
fn stance_rates(stance: Stance, a: Six, b: Six) -> Six {
    let drift = (b.linear - a.linear) + (cross(b.angular, stance.arm_b) - cross(a.angular, stance.arm_a));
    return Six(drift * stance.axes, (b.angular - a.angular) * stance.basis);
}

// Past a radian per substep the second-order terms mean nothing, and are faded out.
fn half_substep(a: Six, b: Six, h: f32) -> f32 {
    return 0.5 * h / max((dot(a.angular, a.angular) + dot(b.angular, b.angular)) * h * h, 1.0);
}

// The angular acceleration of an end's body in free flight.
fn tumbling(slot: u32, end: u32, response: mat3x3f, spin: vec3f) -> vec3f {
    if dynamics[ties[slot].tie.ends[end].body].gyroscopic <= 0.0 || !tie_has(slot, TIE_MOVED << end) {
        return vec3f();
    }
    let scaled = response * (1.0 / (response[0].x + response[1].y + response[2].z));
    return scaled * cross(inverse_tensor(scaled) * spin, spin);
}

// What tumbling adds to the rates in half a substep. The bodies advance with that much, and have
// twice as much by the closing sweep. Left out, it would wind up an unbalanced rotor.
fn stance_tumble(slot: u32, stance: Stance, a: Six, b: Six, h: f32) -> Six {
    let of_a = Six(vec3f(), tumbling(slot, 0u, stance.angular_a, a.angular));
    let of_b = Six(vec3f(), tumbling(slot, 1u, stance.angular_b, b.angular));
    return six_plus(Six(), stance_rates(stance, of_a, of_b), half_substep(a, b, h));
}

// What the curvature of the coordinates adds to their rates over the substep.
fn stance_curve(stance: Stance, a: Six, b: Six, allowed_drift: vec3f, cardan: bool, h: f32) -> Six {
    let half = half_substep(a, b, h);
    let swept_a = cross(a.angular, stance.arm_a);
    let swept_b = cross(b.angular, stance.arm_b);
    let drift = (b.linear - a.linear) + (swept_b - swept_a) - allowed_drift;
    let rates = (b.angular - a.angular) * stance.basis;
    var bend = cross(b.angular, a.angular) * stance.basis;
    bend.x -= select(0.0, rates.y * rates.z, cardan);
    let inward = cross(b.angular, swept_b) - cross(a.angular, swept_a + 2.0 * drift);
    return Six((inward * half - allowed_drift) * stance.axes, bend * half);
}

// The force and the torque, in world axes, of `forces` along the coordinates.
fn stance_wrench(stance: Stance, forces: Six) -> Six {
    return Six(stance.axes * forces.linear, stance.basis * forces.angular);
}

// The changes in A's and B's velocities when B takes `wrench` at its anchor, and A the opposite.
fn stance_effects(stance: Stance, wrench: Six) -> array<Six, 2> {
    return array(
        Six(wrench.linear * -stance.linear.x, -(stance.angular_a * (cross(stance.arm_a, wrench.linear) + wrench.angular))),
        Six(wrench.linear * stance.linear.y, stance.angular_b * (cross(stance.arm_b, wrench.linear) + wrench.angular)),
    );
}
