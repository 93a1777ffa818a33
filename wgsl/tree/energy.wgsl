// Keeps a tree's joints from doing work. The twin of src/solver/cpu/tree/energy.rs.
//
// A substep foresees how its joints turn from the speeds that it starts with. Where those change
// severalfold within it, the locks do work: a thin rod on a universal joint, for one, whips round
// its own length as it passes the plane of the cross. The next substep starts faster still, and
// gains more. So each substep sums what its links gained beyond the work of gravity, rows, forces,
// rules and a moving base, and gives that back. The sum is of third order where motion is smooth.
//
// An impulse is granted the work that it would do at the velocity before it or at that after it,
// whichever is more. So no doubt about that work ever acts as a drag.

// The share of an energy, or of a length, that a substep's rounding may change.
const TREE_ROUNDING = 4.7683716e-7;

// The kinetic energy of this angular velocity, as the link is now turned.
fn spin_energy(at: u32, angular: vec3f) -> f32 {
    let spin = turn_back(nodes[at].own.rotation, angular);
    return 0.5 * dot(spin, own_inertia(at) * spin);
}

fn armature_energy(at: u32) -> f32 {
    return 0.5 * dot(nodes[at].speeds, nodes[at].speeds * nodes[at].link.armature);
}

// What a link has gained in a substep beyond the work of all but its joint's locks, once its velocity
// and its speeds are those of the end. `change` was the tree's answer, and `frame` is the velocity
// from which it is seen.
fn unearned(at: u32, change: SpatialVector, frame: vec3f, h: f32) -> f32 {
    let node = &nodes[at];
    let outside = spatial_plus(node.held, node.pushed, 1.0);
    let sped = change.linear + fall_of(node.link.body, h);
    let turning = spin_energy(at, node.own.velocity.angular);
    let mean = node.own.velocity.linear - frame - 0.5 * sped;
    let moved = dot(change.linear * node.link.mass - outside.linear, mean) - 0.5 * abs(dot(outside.linear, sped));
    let turned = turning - dot(outside.angular, node.spun) - max(dot(outside.angular, change.angular), 0.0);
    let before = node.speeds - node.gain;
    let geared = dot(node.gain * node.link.armature, before + 0.5 * node.gain);
    var driven = 0.0;
    for (var index = 0u; index < node.rule_count; index++) {
        let rule = rule_at(at, index);
        let impulse = rules[rule].way * (force_of(rule) * h);
        driven += max(dot(impulse, before), dot(impulse, node.speeds));
    }
    let held = turning + armature_energy(at) + 0.5 * node.link.mass * dot(mean, mean);
    return node.surplus + turned + moved + geared - driven - TREE_ROUNDING * held;
}

// An `excess` of energy, to be taken out of a tree's motion against `base`. That motion holds `more`
// energy than its own, and velocities are means over the last `h` seconds.
struct Shedding {
    base: Carrier,
    excess: f32,
    more: f32,
    h: f32,
}

fn velocity_against(at: u32, shedding: Shedding) -> SpatialVector {
    let carried = shedding.base.velocity;
    let swept = chord(carried.angular, link_position(at) - shedding.base.travel, -shedding.h);
    return spatial_plus(nodes[at].own.velocity, SpatialVector(carried.linear + swept, carried.angular), -1.0);
}

fn shed_energy(tree: Tree, shedding: Shedding) {
    var energy = shedding.more;
    for (var at = tree.x; at < tree.y; at++) {
        let relative = velocity_against(at, shedding);
        energy += 0.5 * nodes[at].link.mass * dot(relative.linear, relative.linear) + spin_energy(at, relative.angular) + armature_energy(at);
    }
    let lost = 1.0 - sqrt(max(1.0 - shedding.excess / max(energy, shedding.excess), 0.0));
    for (var at = tree.x; at < tree.y; at++) {
        nodes[at].own.velocity = spatial_plus(nodes[at].own.velocity, velocity_against(at, shedding), -lost);
        nodes[at].speeds -= nodes[at].speeds * lost;
    }
}
