// A floating tree's angular momentum. The twin of src/solver/cpu/tree/momentum.rs.
//
// Substeps keep it only as well as they follow the links, so fast joints would leave the tree
// spinning. Where nothing has pushed a tree in a step, it ends with what it began with and what
// torques have added.

// A tree as one body, about its mass centre.
struct Whole {
    centre: vec3f,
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
    var whole = Whole(sum.xyz / max(sum.w, 1e-30), mat3x3f(), vec3f());
    for (var at = tree.x; at < tree.y; at++) {
        let own = nodes[at].own;
        let arm = link_position(at) - whole.centre;
        let axes = axes_of(own.rotation);
        let inertia = axes * own_inertia(at) * transpose(axes);
        let relative = own.velocity.linear - nodes[tree.x].own.velocity.linear;
        whole.inertia += rigid_inertia(nodes[at].link.mass, inertia, arm).angular;
        whole.momentum += inertia * own.velocity.angular + cross(arm, relative * nodes[at].link.mass);
    }
    return whole;
}

// Adds the rigid spin that gives the tree this angular momentum.
fn restore_momentum(tree: Tree, momentum: vec3f) {
    let whole = whole_tree(tree);
    let spin = safe_inverse(whole.inertia + IDENTITY * (SLIMMEST_TREE * trace(whole.inertia))) * (momentum - whole.momentum);
    for (var at = tree.x; at < tree.y; at++) {
        let added = Six(cross(spin, link_position(at) - whole.centre), spin);
        nodes[at].own.velocity = six_plus(nodes[at].own.velocity, added, 1.0);
        let motion = bodies[nodes[at].link.body].motion;
        show_link(at, nodes[at].own.velocity, vec2f(motion.linear.w, motion.angular.w));
    }
}
