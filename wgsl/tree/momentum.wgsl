// A floating tree's angular momentum. The twin of src/solver/cpu/tree/momentum.rs.
//
// Substeps keep it only as well as they follow the links, so fast joints would leave the tree
// spinning. Where nothing has pushed a tree in a step, it ends with what it began with and what
// torques have added.

// A tree as one body, about its mass centre.
struct Whole {
    centre: vec3f,
    velocity: vec3f,
    inertia: mat3x3f,
    momentum: vec3f,
}

fn link_position(at: u32) -> vec3f {
    return nodes[at].home + nodes[at].own.travel;
}

fn whole_tree(tree: Tree) -> Whole {
    var sum = vec4f();
    for (var at = tree.x; at < tree.y; at++) {
        sum += vec4f(link_position(at), 1.0) * nodes[at].link.mass;
    }
    var whole = Whole(sum.xyz / max(sum.w, 1e-30), nodes[tree.x].own.velocity.linear, mat3x3f(), vec3f());
    for (var at = tree.x; at < tree.y; at++) {
        let own = nodes[at].own;
        let arm = link_position(at) - whole.centre;
        let axes = axes_of(own.rotation);
        let inertia = axes * own_inertia(at) * transpose(axes);
        let relative = own.velocity.linear - nodes[tree.x].own.velocity.linear;
        whole.velocity += relative * (nodes[at].link.mass / sum.w);
        whole.inertia += rigid_inertia(nodes[at].link.mass, inertia, arm).angular;
        whole.momentum += inertia * own.velocity.angular + cross(arm, relative * nodes[at].link.mass);
    }
    return whole;
}

// Adds the rigid spin that gives the tree the angular momentum in `known`, if that ends in 1. The
// `excess` of energy, with what that spin added, is then to come out of the motion of its joints.
fn restore_momentum(tree: Tree, known: vec4f, excess: f32) -> Shedding {
    let whole = whole_tree(tree);
    let padding = SLIMMEST_TREE * trace(whole.inertia);
    let ease = safe_inverse(whole.inertia + IDENTITY * padding);
    let momentum = select(whole.momentum, known.xyz, known.w > 0.0);
    let angular = ease * (momentum - whole.momentum);
    for (var at = tree.x; at < tree.y; at++) {
        let added = SpatialVector(cross(angular, link_position(at) - whole.centre), angular);
        nodes[at].own.velocity = spatial_plus(nodes[at].own.velocity, added, 1.0);
    }
    let spin = ease * momentum;
    let rigid = Carrier(vec4f(0.0, 0.0, 0.0, 1.0), whole.centre, SpatialVector(whole.velocity, spin));
    let gained = dot(angular, whole.momentum + whole.inertia * angular * 0.5);
    return Shedding(rigid, excess + gained, 0.5 * padding * dot(spin, spin), 0.0);
}
