// A link's kinematics. The twin of src/solver/cpu/tree/node.rs.

fn is_floating(at: u32) -> bool {
    return nodes[at].link.constraints[0] == NONE;
}

fn is_ball(at: u32) -> bool {
    return nodes[at].link.turning.x * nodes[at].link.turning.y > 0.0;
}

fn is_universal(at: u32) -> bool {
    return nodes[at].link.turning.y > nodes[at].link.turning.x;
}

// Its place in `nodes`, or `NONE`.
fn parent_of(tree: Tree, at: u32) -> u32 {
    return select(tree.x + nodes[at].link.parent, NONE, at == tree.x);
}

fn conjugate(rotation: vec4f) -> vec4f {
    return vec4f(-rotation.xyz, rotation.w);
}

// A link's joint, and what that hangs from.
struct Mount {
    // 1 if the link is the joint's second body, and −1 if it is the first.
    sign: f32,
    near: End,
    far: End,
    parent: Carrier,
}

// `time` is since the top of the division.
fn mount_of(tree: Tree, at: u32, time: f32) -> Mount {
    let constraint = nodes[at].link.constraints[0];
    let side = nodes[at].link.side;
    let near = constraints[constraint].constraint.ends[1u - side];
    var parent = nodes[min(parent_of(tree, at), at)].own;
    if at == tree.x {
        let velocity = end_motion(constraint, 1u - side, bodies[near.body].motion);
        parent = Carrier(exp_map(velocity.angular * (time + dispatch.constraint_age)), velocity.linear * time, velocity);
    }
    return Mount(2.0 * f32(side) - 1.0, near, constraints[constraint].constraint.ends[side], parent);
}

// The joint's first and second frames, in world axes.
fn frames_of(at: u32, mount: Mount) -> mat2x4f {
    let near = after(mount.parent.rotation, mount.near.angular);
    let far = after(nodes[at].own.rotation, mount.far.angular);
    return mat2x4f(select(far, near, mount.sign > 0.0), select(near, far, mount.sign > 0.0));
}

// Reads the joint's coordinates from the poses, leaving out what it does not allow.
fn measure_joint(at: u32, mount: Mount) {
    let node = &nodes[at];
    let frames = frames_of(at, mount);
    var relative = after(conjugate(frames[0]), frames[1]);
    if is_universal(at) {
        let angles = angles_of(relative, true, vec3f()).values;
        relative = after(exp_map(vec3f(0.0, angles.y, 0.0)), exp_map(vec3f(0.0, 0.0, angles.z)));
    } else if !is_ball(at) {
        let twist = vec4f(relative.x * node.link.turning.x, 0.0, 0.0, relative.w);
        relative = select(vec4f(0.0, 0.0, 0.0, 1.0), twist / max(length(twist), 1e-18), length(twist) > 1e-18);
    }
    node.turn = relative;
    let apart = node.offset + turn(node.own.rotation, mount.far.linear) - turn(mount.parent.rotation, mount.near.linear);
    let way = turn(mount.parent.rotation, turn(mount.near.angular, vec3f(1.0, 0.0, 0.0)));
    node.shift = node.link.lead * select(mount.sign * dot(apart, way), node.angles.x, node.link.turning.x > 0.0);
}

// Puts the link where its parent and its joint's coordinates say.
fn place_link(at: u32, mount: Mount) {
    let node = &nodes[at];
    let near = after(mount.parent.rotation, mount.near.angular);
    let rotation = after(after(near, vec4f(node.turn.xyz * mount.sign, node.turn.w)), conjugate(mount.far.angular));
    let slid = turn(mount.near.angular, vec3f(mount.sign * node.shift, 0.0, 0.0));
    let apart = turn(mount.parent.rotation, mount.near.linear + slid) - turn(rotation, mount.far.linear);
    node.own.rotation = rotation;
    node.own.travel = mount.parent.travel + (apart - node.offset);
}

// Takes the joint's axes and arms as they stand. Returns the arm from the parent's mass centre.
fn stand(at: u32, mount: Mount) -> vec3f {
    let node = &nodes[at];
    let frames = frames_of(at, mount);
    let axes = axes_of(frames[0]) * mount.sign;
    let z = select(axes[2], turn(frames[1], vec3f(0.0, 0.0, mount.sign)), is_universal(at));
    let turning = node.link.turning;
    node.axes = Columns(mat3x3f(axes[0] * node.link.lead, vec3f(), vec3f()), mat3x3f(axes[0] * turning.x, axes[1] * turning.y, z * turning.z));
    node.arm = -turn(node.own.rotation, mount.far.linear);
    return turn(mount.parent.rotation, mount.near.linear) + axes[0] * node.shift;
}

// The speeds that the velocities come to, given what `stand` returned.
fn measure_speeds(at: u32, mount: Mount, lever: vec3f) -> vec3f {
    let node = &nodes[at];
    let relative = spatial_plus(onward(node.own.velocity, -node.arm), onward(mount.parent.velocity, lever), -1.0);
    return columns_along(node.axes, SpatialVector(relative.linear * f32(node.link.turning.x == 0.0), relative.angular));
}

// The substep, shortened where `spin` passes a radian in it and a series would be no guide.
fn tamed(spin: vec3f, h: f32) -> f32 {
    return h / max(dot(spin, spin) * h * h, 1.0);
}

// The mean velocity over `h` of the end of `arm`, against its root, as it turns at `spin`.
fn chord(spin: vec3f, arm: vec3f, h: f32) -> vec3f {
    let swept = cross(spin, arm);
    let square = min(dot(spin, spin) * h * h, 1.0);
    return swept * (1.0 - square / 6.0) + cross(spin, swept) * (0.5 * tamed(spin, h) * (1.0 - square / 12.0));
}

// Works out `lag`, to second order in the substep. To first order, a swing would be damped.
fn foresee(at: u32, mount: Mount, lever: vec3f, h: f32) {
    let node = &nodes[at];
    let own = node.own.velocity;
    let carried = mount.parent.velocity;
    let axes = node.axes;
    let relative = columns_mix(axes, node.speeds);
    let half = 0.5 * tamed(carried.angular, h);
    let crossing = select(0.0, mount.sign * node.speeds.y * node.speeds.z, is_universal(at));
    let bend = cross(carried.angular, relative.angular) + cross(axes.angular[1], axes.angular[2]) * crossing;
    let slide = relative.linear + cross(carried.angular, relative.linear) * (half + half);
    let arcs = chord(carried.angular, lever, h) + chord(own.angular, node.arm, h);
    node.lag = SpatialVector((carried.linear - own.linear) + slide + arcs, (carried.angular - own.angular) + relative.angular + bend * half);
}

fn own_inertia(at: u32) -> mat3x3f {
    return tensor(nodes[at].link.moments, nodes[at].link.products);
}

// Euler's equations, in the link's axes.
fn euler_rate(at: u32, spin: vec3f) -> vec3f {
    return tensor(nodes[at].link.inverse_moments, nodes[at].link.inverse_products) * cross(own_inertia(at) * spin, spin);
}

// Takes the inertia as the link is now turned, and its spin to the middle of the substep. A link so
// taut that it would zig-zag faster than substeps can follow is given more inertia.
fn start_tumbling(at: u32, h: f32) {
    let node = &nodes[at];
    let axes = axes_of(node.own.rotation);
    let raised = max(TAUT_INERTIA * node.tension * (h * h) / max(dot(node.link.moments, vec3f(1.0)), 1e-30), 1.0);
    node.tension = 0.0;
    node.inertia = axes * (own_inertia(at) * raised) * transpose(axes);
    let spin = node.own.velocity.angular * axes;
    node.tumble = euler_rate(at, spin) * (0.5 * tamed(spin, h));
    node.own.velocity.angular += axes * node.tumble;
}

// The factor by which a link's inertia is raised for being taut. It is 1 for a massless link.
fn tautness(at: u32) -> f32 {
    let raised = trace(nodes[at].inertia) / max(dot(nodes[at].link.moments, vec3f(1.0)), 1e-30);
    return select(1.0, max(raised, 1.0), nodes[at].link.mass * nodes[at].link.inverse_mass > 0.99);
}

// Damps a zig-zag of two taut links, which the changes in their inertia would otherwise pump up.
fn calm(at: u32, parent: u32) {
    let share = 0.5 - 0.5 / min(tautness(at), tautness(parent));
    nodes[at].own.velocity.angular += (nodes[parent].own.velocity.angular - nodes[at].own.velocity.angular) * share;
}

// The change of spin, in the link's axes, that completes a midpoint step and keeps its energy.
fn finish_tumbling(at: u32, angular: vec3f, h: f32) -> vec3f {
    let inertia = own_inertia(at);
    let spin = turn_back(nodes[at].own.rotation, angular);
    let start = spin - nodes[at].tumble;
    let end = start + euler_rate(at, spin) * tamed(spin, h);
    let energy = dot(end, inertia * end);
    return end * select(1.0, sqrt(dot(start, inertia * start) / max(energy, 1e-30)), energy > 1e-30) - spin;
}

// Moves the joint's coordinates on.
fn advance_joint(at: u32, h: f32) {
    let node = &nodes[at];
    let moved = (node.speeds + node.gain) * h;
    let turned = moved * node.link.turning;
    let second = vec3f(0.0, 0.0, select(0.0, turned.z, is_universal(at)));
    node.shift += moved.x * node.link.lead;
    node.angles += turned;
    node.turn = after(after(exp_map(turned - second), node.turn), exp_map(second));
}

// The velocity at the mass centre, with the tree's answer.
fn link_velocity(at: u32) -> SpatialVector {
    return spatial_plus(nodes[at].own.velocity, onward(nodes[at].change, nodes[at].arm), 1.0);
}
