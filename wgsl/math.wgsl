// Quaternions and symmetric tensors.

fn tensor(moments: vec3f, products: vec3f) -> mat3x3f {
    return mat3x3f(
        vec3f(moments.x, products.x, products.y),
        vec3f(products.x, moments.y, products.z),
        vec3f(products.y, products.z, moments.z),
    );
}

fn inverse_tensor(m: mat3x3f) -> mat3x3f {
    let first = cross(m[1], m[2]);
    return mat3x3f(first, cross(m[2], m[0]), cross(m[0], m[1])) * (1.0 / dot(m[0], first));
}

fn turn(rotation: vec4f, vector: vec3f) -> vec3f {
    let twice = cross(rotation.xyz, vector + vector);
    return vector + twice * rotation.w + cross(rotation.xyz, twice);
}

fn turn_back(rotation: vec4f, vector: vec3f) -> vec3f {
    return turn(vec4f(-rotation.xyz, rotation.w), vector);
}

// `first`, then `second`, with the length restored to 1.
fn after(second: vec4f, first: vec4f) -> vec4f {
    let axis = cross(second.xyz, first.xyz) + first.xyz * second.w + second.xyz * first.w;
    let product = vec4f(axis, second.w * first.w - dot(second.xyz, first.xyz));
    // One Newton step for the inverse square root, which is near 1.
    return product * (1.5 - 0.5 * dot(product, product));
}

// The turn by the length of `vector` about its direction. WGSL lets `sin` be wrong by 2⁻¹¹, which
// is more than a slow body turns in a substep, so this sums Taylor series of a quarter of the angle.
fn exp_map(vector: vec3f) -> vec4f {
    const TWO_TURNS = 12.566370614;
    let angle = max(length(vector), 1e-12);
    let x = 0.25 * (angle - round(angle / TWO_TURNS) * TWO_TURNS);
    let square = x * x;
    var series = 1.0 - square * (1.0 / vec2f(156.0, 132.0));
    series = 1.0 - series * square * (1.0 / vec2f(110.0, 90.0));
    series = 1.0 - series * square * (1.0 / vec2f(72.0, 56.0));
    series = 1.0 - series * square * (1.0 / vec2f(42.0, 30.0));
    series = 1.0 - series * square * (1.0 / vec2f(20.0, 12.0));
    series = 1.0 - series * square * (1.0 / vec2f(6.0, 2.0));
    let sine = series.x * x;
    return vec4f(vector * (2.0 * sine * series.y / angle), 1.0 - 2.0 * sine * sine);
}

// A unit vector at right angles to a unit one (Duff and others, 2017).
fn perpendicular(unit: vec3f) -> vec3f {
    let side = select(-1.0, 1.0, unit.z >= 0.0);
    let scale = -unit.y / (side + unit.z);
    return vec3f(unit.x * scale, side + unit.y * scale, -unit.y);
}

// Where `rotation` takes x, y and z.
fn axes_of(rotation: vec4f) -> mat3x3f {
    let x = turn(rotation, vec3f(1.0, 0.0, 0.0));
    let y = turn(rotation, vec3f(0.0, 1.0, 0.0));
    return mat3x3f(x, y, cross(x, y));
}
