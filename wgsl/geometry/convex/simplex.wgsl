// The simplex of Gilbert, Johnson and Keerthi (1988), in single precision.
//
// Distances cannot choose among its faces, edges and corners here: near the answer they differ only
// by the square of the normal's error, which rounding hides. So each offers its normal, and the one
// along which the whole simplex is farthest from the origin wins. That differs in the first order.

// Each vertex is a point of B minus a point of A. The newest is first, and places that are not in
// use repeat another.
struct Simplex {
    differences: mat4x3f,
    on_b: mat4x3f,
    count: u32,
}

// The nearest point of a face, an edge or a corner.
struct SimplexPoint {
    normal: vec3f,
    distance: f32,
    // How far the whole simplex is from the origin along the normal.
    clearance: f32,
    weights: vec4f,
}

// A point of B minus a point of A, and the former.
struct SupportPoint {
    difference: vec3f,
    on_b: vec3f,
}

fn simplex_of(first: SupportPoint) -> Simplex {
    let at = first.difference;
    return Simplex(mat4x3f(at, at, at, at), mat4x3f(first.on_b, first.on_b, first.on_b, first.on_b), 1u);
}

fn simplex_has(simplex: Simplex, difference: vec3f) -> bool {
    let old = simplex.differences;
    return all(old[0] == difference) | all(old[1] == difference) | all(old[2] == difference);
}

// The simplex has at most three vertices.
fn grown_simplex(simplex: Simplex, vertex: SupportPoint) -> Simplex {
    return Simplex(
        mat4x3f(vertex.difference, simplex.differences[0], simplex.differences[1], simplex.differences[2]),
        mat4x3f(vertex.on_b, simplex.on_b[0], simplex.on_b[1], simplex.on_b[2]),
        simplex.count + 1u,
    );
}

// The vertices that `kept` marks, of which there are one to three.
fn reduced_simplex(simplex: Simplex, kept: vec4<bool>) -> Simplex {
    return Simplex(kept_columns(simplex.differences, kept), kept_columns(simplex.on_b, kept), dot(vec4u(kept), vec4u(1u)));
}

fn kept_columns(columns: mat4x3f, kept: vec4<bool>) -> mat4x3f {
    let first = select(select(select(columns[3], columns[2], kept.z), columns[1], kept.y), columns[0], kept.x);
    let last = select(select(select(columns[0], columns[1], kept.y), columns[2], kept.z), columns[3], kept.w);
    let second = select(select(last, columns[2], kept.z & (kept.x | kept.y)), columns[1], kept.x & kept.y);
    return mat4x3f(first, second, last, last);
}

// The point nearest to the origin once the simplex is moved by `shift`. If it then holds the origin,
// the clearance is not positive.
fn nearest_on_simplex(simplex: Simplex, shift: vec3f) -> SimplexPoint {
    let corners = simplex.differences + mat4x3f(shift, shift, shift, shift);
    var best = SimplexPoint(NO_WAY, 0.0, -VAST, vec4f(1.0, 0.0, 0.0, 0.0));
    // Each face has the newest vertex. These pick it and the other two.
    let top = vec4f(1.0, 0.0, 0.0, 0.0);
    var second = vec4f(0.0, 1.0, 0.0, 0.0);
    var third = vec4f(0.0, 0.0, 1.0, 0.0);
    loop {
        let a = corners[0];
        let b = corners * second;
        let c = corners * third;
        best = clearer_point(best, on_simplex_face(a, b, c, mat3x4f(top, second, third)), corners);
        best = clearer_point(best, on_simplex_edge(a, b, top, second), corners);
        best = clearer_point(best, on_simplex_edge(a, c, top, third), corners);
        best = clearer_point(best, on_simplex_edge(b, c, second, third), corners);
        second = third;
        third = third.xwyz;
        if simplex.count < 4u || second.y == 1.0 { break; }
    }
    return best;
}

fn clearer_point(best: SimplexPoint, offered: SimplexPoint, corners: mat4x3f) -> SimplexPoint {
    let heights = offered.normal * corners;
    let clearance = min(min(least_of(heights.xyz), heights.w), offered.clearance);
    let wins = clearance > best.clearance;
    return SimplexPoint(
        select(best.normal, offered.normal, wins),
        select(best.distance, offered.distance, wins),
        select(best.clearance, clearance, wins),
        select(best.weights, offered.weights, wins),
    );
}

fn on_simplex_edge(a: vec3f, b: vec3f, of_a: vec4f, of_b: vec4f) -> SimplexPoint {
    let along = b - a;
    let scale = 1.0 / max(length_squared(along), 1e-36);
    // From the nearer end, whose coordinates are the finer.
    let shares = vec2f(dot(b, along), -dot(a, along)) * scale;
    let is_nearer_a = shares.y <= shares.x;
    let share = max(min(shares.x, shares.y), 0.0);
    var point = select(b - along * share, a + along * share, is_nearer_a);
    // What rounding left along the edge would tilt the normal, and a long edge multiplies that.
    point -= along * select(0.0, dot(point, along) * scale, share > 0.0);
    let weights = select(of_b + (of_a - of_b) * share, of_a + (of_b - of_a) * share, is_nearer_a);
    return SimplexPoint(unit_or(point, NO_WAY), length(point), VAST, weights);
}

// It is out of the running unless the origin is over the face.
fn on_simplex_face(a: vec3f, b: vec3f, c: vec3f, members: mat3x4f) -> SimplexPoint {
    // The side across from each corner. The two shortest give the truest normal.
    let sides = mat3x3f(c - b, a - c, b - a);
    let longest = greatest_axis(vec3f(length_squared(sides[0]), length_squared(sides[1]), length_squared(sides[2])));
    let normal = unit_or(cross(sides * longest.zxy, sides * longest.yzx), NO_WAY);
    let areas = normal * mat3x3f(cross(b, sides[0]), cross(c, sides[1]), cross(a, sides[2]));
    let height = dot(normal, a);
    let whole = areas.x + areas.y + areas.z;
    // Just off a vast face, its own normal is still truer than that of its edge.
    let is_over = whole > 0.0 && least_of(areas) > -ROUNDING_SHARE * whole;
    let weights = members * saturate(areas / max(whole, 1e-36));
    return SimplexPoint(normal * sign_of(height), abs(height), select(-VAST, VAST, is_over), weights);
}
