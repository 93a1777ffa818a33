// A mechanism's Cholesky factor, row by row. The twin of src/solver/cpu/mechanism/factor.rs.
//
// The matrix gives the rate of every coordinate for a unit force along each. Its diagonal is raised
// by what rounding may have taken from it, so a solution can fall a little short but never overshoot.

// The torques on one end of a unit force along each of a node's coordinates.
fn node_torques(place: vec2u, end: u32) -> mat3x3f {
    if place.y == 1u {
        return matrix_at(joint_at(place.x, JOINT_BASIS));
    }
    return crossed_by(workings[joint_at(place.x, JOINT_ARMS + end)].xyz, matrix_at(joint_at(place.x, JOINT_AXES)));
}

// The rates of the node `other` that unit forces on `own` give through one link, at these ends of theirs.
fn through_link(own: vec2u, other: vec2u, ends: vec2u) -> mat3x3f {
    let link = joint_pair(own.x, JOINT_ENDS)[ends.x];
    var rates = transpose(node_torques(other, ends.y)) * (angular_response(link) * node_torques(own, ends.x));
    if own.y + other.y == 0u {
        rates += transpose(matrix_at(joint_at(other.x, JOINT_AXES))) * matrix_at(joint_at(own.x, JOINT_AXES)) * linear_response(link);
    }
    return rates * select(-1.0, 1.0, ends.x == ends.y);
}

// A block of the matrix in the row of `own`, less what eliminating earlier nodes takes off it.
fn reduced_block(own: vec2u, block: u32) -> mat3x3f {
    let words = mechanism.block_words + 4u * block;
    let other = node_place(mechanism_word(words));
    var sum: mat3x3f;
    for (var bits = mechanism_word(words + 1u); bits != 0u; bits &= bits - 1u) {
        let bit = firstTrailingBit(bits);
        sum += through_link(own, other, vec2u(bit / 2u, bit % 2u));
    }
    let products = word_pair(words + 2u);
    for (var product = products.x; product < products.y; product++) {
        let pair = word_pair(mechanism.product_words + 2u * product);
        sum -= transpose(matrix_at(block_at(pair.y))) * matrix_at(block_at(pair.x));
    }
    return sum;
}

// Here `lower` has the entries of the factor itself, and `scales` the inverses of its diagonal.
fn root_of_block(m: mat3x3f, least: vec3f, locks: vec3f) -> SpatialVector {
    let floors = max(least, vec3f(1e-36));
    let x = locks.x / sqrt(max(m[0].x, floors.x));
    let yx = m[1].x * x;
    let zx = m[2].x * x;
    let y = locks.y / sqrt(max(m[1].y - yx * yx, floors.y));
    let zy = (m[2].y - yx * zx) * y;
    let z = locks.z / sqrt(max(m[2].z - zx * zx - zy * zy, floors.z));
    return SpatialVector(vec3f(yx, zx, zy), vec3f(x, y, z));
}

fn root_at(node: u32) -> Factors {
    let kept = spatial_at(node_at(node));
    return Factors(kept.linear, kept.angular);
}

fn forward(root: Factors, right: vec3f) -> vec3f {
    let x = right.x * root.scales.x;
    let y = (right.y - root.lower.x * x) * root.scales.y;
    return vec3f(x, y, (right.z - root.lower.y * x - root.lower.z * y) * root.scales.z);
}

fn backward(root: Factors, right: vec3f) -> vec3f {
    let z = right.z * root.scales.z;
    let y = (right.y - root.lower.z * z) * root.scales.y;
    return vec3f((right.x - root.lower.x * y - root.lower.y * z) * root.scales.x, y, z);
}

fn diagonal_matrix(diagonal: vec3f) -> mat3x3f {
    return tensor(diagonal, vec3f());
}

fn factor_node(node: u32) {
    let place = node_place(node);
    let row = node_row(node);
    let is_held = node < mechanism.held;
    let whole = through_link(place, place, vec2u(0u)) + through_link(place, place, vec2u(1u));
    let least = vec3f(whole[0].x, whole[1].y, whole[2].z) * LEAST_PIVOT;
    var left = whole + diagonal_matrix(least);
    let has_mixed = !is_held && place.y == 1u && joint_pair(place.x, JOINT_MIXED_AND_LOOPED).x != NONE;
    for (var block = row.x; block < row.y + u32(has_mixed); block++) {
        var kept = reduced_block(place, block);
        if block < row.y {
            let root = root_at(block_column(block));
            kept = mat3x3f(forward(root, kept[0]), forward(root, kept[1]), forward(root, kept[2]));
            left -= transpose(kept) * kept;
        }
        put_matrix(block_at(block), kept);
    }
    if is_held {
        let state = workings[joint_at(place.x, JOINT_STATE)];
        let locks = locks_of(constraints[joint_slot(place.x)].constraint.flags);
        left += diagonal_matrix(vec3f(select(state.x, state.y, place.y == 1u)));
        put_spatial(node_at(node), root_of_block(left, least, select(locks.linear, locks.angular, place.y == 1u) * state.w));
    } else {
        put_matrix(node_at(node), left);
        put_value(node, least);
    }
}

// Which of a node's `vec4`s holds its value.
var<private> value_place = 3u;

fn value_of(node: u32) -> vec3f {
    if node == NONE {
        return vec3f();
    }
    return workings[node_at(node) + value_place].xyz;
}

fn put_value(node: u32, value: vec3f) {
    if node != NONE {
        workings[node_at(node) + value_place] = vec4f(value, 0.0);
    }
}

// What is left of a node's `rates` once the locks before it have answered theirs.
fn answered_rates(node: u32, rates: vec3f) -> vec3f {
    var left = rates;
    if node != NONE {
        let row = node_row(node);
        for (var block = row.x; block < row.y; block++) {
            left -= value_of(block_column(block)) * matrix_at(block_at(block));
        }
    }
    return left;
}

// Tells the locks before a node of `forces` on it.
fn pass_on(node: u32, forces: vec3f) {
    if node != NONE {
        let row = node_row(node);
        for (var block = row.x; block < row.y; block++) {
            let column = block_column(block);
            put_value(column, value_of(column) + matrix_at(block_at(block)) * forces);
        }
    }
}

// The response of a joint's coordinates with every lock of the mechanism holding.
fn loose_block(joint: u32) -> Block {
    let loose = joint_pair(joint, JOINT_LOOSE);
    var block: Block;
    if loose.x != NONE {
        block.linear = matrix_at(node_at(loose.x));
    }
    if loose.y != NONE {
        block.angular = matrix_at(node_at(loose.y));
    }
    let mixed = joint_pair(joint, JOINT_MIXED_AND_LOOPED).x;
    if mixed != NONE {
        block.mixed = matrix_at(block_at(mixed));
    }
    return block;
}
