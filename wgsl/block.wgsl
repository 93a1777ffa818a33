// Solves all the locks of a constraint at once. The twin of src/solver/cpu/block.rs.
//
// Row by row, a small body on a long arm would take hundreds of sweeps. So the 6 × 6 response is
// factored, linear part first, with the free coordinates left out.

fn spatial_dot(a: SpatialVector, b: SpatialVector) -> f32 {
    return dot(a.linear, b.linear) + dot(a.angular, b.angular);
}

fn spatial_plus(a: SpatialVector, direction: SpatialVector, by: f32) -> SpatialVector {
    return SpatialVector(a.linear + direction.linear * by, a.angular + direction.angular * by);
}

fn spatial_each(a: SpatialVector, b: SpatialVector) -> SpatialVector {
    return SpatialVector(a.linear * b.linear, a.angular * b.angular);
}

// LDLᵀ of the locked rows and columns of a 3 × 3 matrix.
struct Factors {
    // L's entries yx, zx and zy.
    lower: vec3f,
    // The inverses of the pivots, or 0 for a free coordinate.
    scales: vec3f,
}

// `locks` is 1 or 0 for each coordinate, and `whole` the matrix before any elimination.
fn factors_of(m: mat3x3f, whole: mat3x3f, locks: vec3f) -> Factors {
    let least = max(vec3f(whole[0].x, whole[1].y, whole[2].z) * LEAST_PIVOT, vec3f(1e-36));
    let x = locks.x / max(m[0].x, least.x);
    let yx = m[1].x * x;
    let zx = m[2].x * x;
    let y = locks.y / max(m[1].y - yx * m[1].x, least.y);
    let rest = m[2].y - yx * m[2].x;
    let zy = rest * y;
    let z = locks.z / max(m[2].z - zx * m[2].x - zy * rest, least.z);
    return Factors(vec3f(yx, zx, zy), vec3f(x, y, z));
}

fn substitute(factors: Factors, right: vec3f) -> vec3f {
    let lower = factors.lower;
    let second = right.y - lower.x * right.x;
    let z = (right.z - lower.y * right.x - lower.z * second) * factors.scales.z;
    let y = second * factors.scales.y - lower.z * z;
    return vec3f(right.x * factors.scales.x - lower.x * y - lower.y * z, y, z);
}

// The rates that a unit force along each coordinate gives.
struct Block {
    linear: mat3x3f,
    angular: mat3x3f,
    // For each angular coordinate, the linear rates.
    mixed: mat3x3f,
    linear_factors: Factors,
    angular_factors: Factors,
}

fn block_of(linear: mat3x3f, angular: mat3x3f, mixed: mat3x3f, locks: SpatialVector) -> Block {
    let first = factors_of(linear, linear, locks.linear);
    let taken = transpose(mixed) * mat3x3f(substitute(first, mixed[0]), substitute(first, mixed[1]), substitute(first, mixed[2]));
    return Block(linear, angular, mixed, first, factors_of(angular - taken, angular, locks.angular));
}

fn block_times(block: Block, forces: SpatialVector) -> SpatialVector {
    return SpatialVector(
        block.linear * forces.linear + block.mixed * forces.angular,
        block.angular * forces.angular + forces.linear * block.mixed,
    );
}

// The forces along the locks that give them these `rates`.
fn block_solve(block: Block, rates: SpatialVector) -> SpatialVector {
    let linear = substitute(block.linear_factors, rates.linear);
    let angular = substitute(block.angular_factors, rates.angular - linear * block.mixed);
    return SpatialVector(linear - substitute(block.linear_factors, block.mixed * angular), angular);
}
