// Small questions about vectors.
//
// An axis is a unit vector along x, y or z, and never an index: a dot product then reads a
// component, and `.zxy` and `.yzx` give the next two axes.

// Stands for the largest float, and leaves room to multiply it by a length.
const VAST = 1e30f;
const ALONG_X = vec3f(1.0, 0.0, 0.0);
const ALONG_Y = vec3f(0.0, 1.0, 0.0);
const ALONG_Z = vec3f(0.0, 0.0, 1.0);
const NO_WAY = vec3f(0.0);

// The first wins a tie.
fn greatest_axis(vector: vec3f) -> vec3f {
    let later = select(ALONG_Z, ALONG_Y, vector.y >= vector.z);
    return select(later, ALONG_X, vector.x >= max(vector.y, vector.z));
}

fn least_axis(vector: vec3f) -> vec3f {
    return greatest_axis(-vector);
}

fn greatest_of(vector: vec3f) -> f32 {
    return max(vector.x, max(vector.y, vector.z));
}

fn least_of(vector: vec3f) -> f32 {
    return min(vector.x, min(vector.y, vector.z));
}

// 1 or -1, by the sign bit.
fn sign_of(value: f32) -> f32 {
    return select(1.0, -1.0, bitcast<i32>(value) < 0);
}

fn signs_of(vector: vec3f) -> vec3f {
    return select(vec3f(1.0), vec3f(-1.0), bitcast<vec3i>(vector) < vec3i(0));
}

fn length_squared(vector: vec3f) -> f32 {
    return dot(vector, vector);
}

fn is_no_way(vector: vec3f) -> bool {
    return all(vector == NO_WAY);
}

fn unit_or(vector: vec3f, fallback: vec3f) -> vec3f {
    let square = dot(vector, vector);
    return select(fallback, vector / sqrt(square), square > 1e-36);
}

// The part of `vector` that is square to `unit`.
fn part_across(vector: vec3f, unit: vec3f) -> vec3f {
    return vector - unit * dot(vector, unit);
}

// The unit vector square to y that is nearest to `direction`.
fn away_from_y(direction: vec3f) -> vec3f {
    return unit_or(vec3f(direction.x, 0.0, direction.z), ALONG_X);
}

fn undone(rotation: vec4f) -> vec4f {
    return vec4f(-rotation.xyz, rotation.w);
}

// How far a box with these axes and half extents reaches along x, y and z.
fn box_shadow(axes: mat3x3f, half: vec3f) -> vec3f {
    return abs(axes[0]) * half.x + abs(axes[1]) * half.y + abs(axes[2]) * half.z;
}

// One of four, without the trip through memory that an index may cost.
fn one_of_four(first: vec4f, second: vec4f, third: vec4f, fourth: vec4f, index: u32) -> vec4f {
    let is_odd = (index & 1u) != 0u;
    return select(select(first, second, is_odd), select(third, fourth, is_odd), (index & 2u) != 0u);
}
