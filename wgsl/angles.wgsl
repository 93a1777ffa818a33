// A joint's three angles. The twin of src/solver/cpu/angles.rs.
//
// They are a twist about x and then a swing, as a rotation vector; or the turns of a cross, about
// y, then x, then z.

const PI = 3.141592654;

// WGSL lets `atan2` be wrong by 4096 units in the last place, so this halves the angle, which
// brings its tangent below 0.42, and sums the Taylor series.
fn arc_tangent(y: f32, x: f32) -> f32 {
    let ratio = min(abs(y), abs(x)) / max(max(abs(y), abs(x)), 1e-30);
    let half = ratio / (sqrt(ratio * ratio + 1.0) + 1.0);
    let square = half * half;
    let tail = 1.0 / 9.0 - square * (1.0 / 11.0 - square * (1.0 / 13.0 - square * (1.0 / 15.0)));
    var angle = 2.0 * half * (1.0 - square * (1.0 / 3.0 - square * (1.0 / 5.0 - square * (1.0 / 7.0 - square * tail))));
    angle = select(angle, 0.5 * PI - angle, abs(y) > abs(x));
    angle = select(angle, PI - angle, x < 0.0);
    return select(angle, -angle, y < 0.0);
}

fn unwrap(angle: f32, near: f32) -> f32 {
    return angle + 2.0 * PI * round((near - angle) / (2.0 * PI));
}

struct Angles {
    values: vec3f,
    // For each angle, the vector that takes an angular velocity to its rate.
    rows: mat3x3f,
}

// Each angle is put in the whole turn that brings it nearest to its `near`.
fn angles_of(rotation: vec4f, cardan: bool, near: vec3f) -> Angles {
    let axes = axes_of(rotation);
    let x = axes[0];
    if cardan {
        let z = axes[2];
        let up = vec3f(0.0, 1.0, 0.0);
        let square = max(z.x * z.x + z.z * z.z, 1e-6);
        let values = vec3f(
            arc_tangent(-z.y, sqrt(square)),
            unwrap(arc_tangent(z.x, z.z), near.y),
            unwrap(arc_tangent(x.y, axes[1].y), near.z),
        );
        return Angles(values, mat3x3f(cross(up, z) / sqrt(square), (up - z * z.y) / square, (z - up * z.y) / square));
    }
    let sine = length(x.yz);
    let bent = sine > 1e-6;
    let about = select(vec3f(0.0, 1.0, 0.0), vec3f(0.0, -x.z, x.y) / max(sine, 1e-6), bent);
    let swing = arc_tangent(sine, x.x);
    // Near half a turn the swing has no direction, and its rows are kept finite.
    let sideways = cross(x, about) * min(select(1.0, swing / max(sine, 1e-6), bent || x.x < 0.0), 100.0);
    let twist = unwrap(2.0 * arc_tangent(rotation.x, rotation.w), near.x);
    let rows = mat3x3f(
        vec3f(1.0, x.yz / max(x.x + 1.0, 1e-3)),
        about * about.y - sideways * about.z,
        about * about.z + sideways * about.y,
    );
    return Angles(vec3f(twist, about.yz * swing), rows);
}

// The short way round.
fn rotation_vector(rotation: vec4f) -> vec3f {
    let sine = max(length(rotation.xyz), 1e-12);
    return rotation.xyz * (select(2.0, -2.0, rotation.w < 0.0) * arc_tangent(sine, abs(rotation.w)) / sine);
}
