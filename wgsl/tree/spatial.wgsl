// Featherstone's spatial algebra, in world axes. The twin of src/solver/cpu/tree/spatial.rs.

// This velocity as seen at a point `arm` further on.
fn onward(velocity: SpatialVector, arm: vec3f) -> SpatialVector {
    return SpatialVector(velocity.linear + cross(velocity.angular, arm), velocity.angular);
}

// This impulse as taken about a point `arm` further back.
fn back(impulse: SpatialVector, arm: vec3f) -> SpatialVector {
    return SpatialVector(impulse.linear, impulse.angular + cross(arm, impulse.linear));
}

fn columns_mix(columns: Columns, weights: vec3f) -> SpatialVector {
    return SpatialVector(columns.linear * weights, columns.angular * weights);
}

fn columns_along(columns: Columns, spatial: SpatialVector) -> vec3f {
    return spatial.linear * columns.linear + spatial.angular * columns.angular;
}

fn columns_times(columns: Columns, matrix: mat3x3f) -> Columns {
    return Columns(columns.linear * matrix, columns.angular * matrix);
}

fn columns_against(left: Columns, right: Columns) -> mat3x3f {
    return transpose(left.linear) * right.linear + transpose(left.angular) * right.angular;
}

fn crossed(arm: vec3f, matrix: mat3x3f) -> mat3x3f {
    return mat3x3f(cross(arm, matrix[0]), cross(arm, matrix[1]), cross(arm, matrix[2]));
}

fn outer(left: vec3f, right: vec3f) -> mat3x3f {
    return mat3x3f(left * right.x, left * right.y, left * right.z);
}

fn trace(matrix: mat3x3f) -> f32 {
    return matrix[0].x + matrix[1].y + matrix[2].z;
}

// The triangular U for which U Uᵀ is the inverse of a positive definite matrix, by LDLᵀ. No pivot is
// taken to be below `least`.
fn inverse_root(matrix: mat3x3f, least: vec3f) -> mat3x3f {
    let first = 1.0 / max(matrix[0].x, least.x);
    let lower = matrix[0].yz * first;
    let second = 1.0 / max(matrix[1].y - lower.x * matrix[0].y, least.y);
    let rest = matrix[1].z - lower.x * matrix[0].z;
    let zy = rest * second;
    let third = 1.0 / max(matrix[2].z - lower.y * matrix[0].z - zy * rest, least.z);
    let middle = vec3f(-lower.x, 1.0, 0.0);
    let last = vec3f(lower.x * zy - lower.y, -zy, 1.0);
    return mat3x3f(vec3f(sqrt(first), 0.0, 0.0), middle * sqrt(second), last * sqrt(third));
}

// The inverse itself, with a floor that suits the matrix's own size.
fn safe_inverse(matrix: mat3x3f) -> mat3x3f {
    let root = inverse_root(matrix, vec3f(trace(matrix) * (0.1 * LEAST_PIVOT)));
    return root * transpose(root);
}

// The inertia of a body whose mass centre is `arm` further on.
fn rigid_inertia(mass: f32, inertia: mat3x3f, arm: vec3f) -> Operator {
    let mixed = crossed(arm, IDENTITY * mass);
    return Operator(IDENTITY * mass, mixed, inertia - crossed(arm, mixed));
}

fn operate(whole: Operator, spatial: SpatialVector) -> SpatialVector {
    return SpatialVector(whole.linear * spatial.linear + spatial.angular * whole.mixed, whole.mixed * spatial.linear + whole.angular * spatial.angular);
}

fn operate_on_each(whole: Operator, columns: Columns) -> Columns {
    return Columns(
        whole.linear * columns.linear + transpose(whole.mixed) * columns.angular,
        whole.mixed * columns.linear + whole.angular * columns.angular,
    );
}

// Less the product of `left` and the transpose of `right`.
fn operator_less(whole: Operator, left: Columns, right: Columns) -> Operator {
    let linear = transpose(right.linear);
    return Operator(whole.linear - left.linear * linear, whole.mixed - left.angular * linear, whole.angular - left.angular * transpose(right.angular));
}

// With an inertia added that is given about a point `arm` further on.
fn taking_on(whole: Operator, other: Operator, arm: vec3f) -> Operator {
    let mixed = other.mixed + crossed(arm, other.linear);
    let angular = other.angular + crossed(arm, transpose(other.mixed)) + transpose(crossed(arm, transpose(mixed)));
    return Operator(whole.linear + other.linear, whole.mixed + mixed, whole.angular + angular);
}

// This inverse inertia as seen at a point `arm` further on.
fn operator_onward(whole: Operator, arm: vec3f) -> Operator {
    let mixed = whole.mixed - transpose(crossed(arm, whole.angular));
    return Operator(whole.linear - transpose(crossed(arm, whole.mixed)) - crossed(arm, mixed), mixed, whole.angular);
}

fn operator_inverse(whole: Operator) -> Operator {
    let linear = safe_inverse(whole.linear);
    let lever = whole.mixed * linear;
    let angular = safe_inverse(whole.angular - lever * transpose(whole.mixed));
    let mixed = angular * lever * -1.0;
    return Operator(linear - transpose(lever) * mixed, mixed, angular);
}
