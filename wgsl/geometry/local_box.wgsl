// Box A as seen from B's origin, and the separating-axis tests against it.

// Box A in its own axes, with B's origin as zero.
struct LocalBox {
    low: vec3f,
    high: vec3f,
}

// A direction from A to B, and the gap between their shadows on it.
struct Parting {
    normal: vec3f,
    separation: f32,
}

// Three unit vectors as rows, and a term to add to B's reach, which rules out those that are void.
struct CrossedAxes {
    directions: mat3x3f,
    ruled_out: vec3f,
}

// `offset` is B's origin in A's frame.
fn local_box(half: vec3f, offset: vec3f) -> LocalBox {
    return LocalBox(-half - offset, half - offset);
}

// The way to `point` from the nearest point of the box; zero inside.
fn out_of_box(block: LocalBox, point: vec3f) -> vec3f {
    return point - min(max(point, block.low), block.high);
}

// The edge that is farthest along `direction`, and the most nearly square to it.
fn support_edge(block: LocalBox, direction: vec3f) -> Segment {
    let along = least_axis(abs(direction));
    let origin = select(block.low, block.high, direction > NO_WAY) * (1.0 - along);
    return Segment(origin, along, vec2f(dot(block.low, along), dot(block.high, along)));
}

// The best of the box's own face normals, where B extends by `reach` along each axis. `fallback`
// decides between equals.
fn best_box_face(block: LocalBox, reach: vec3f, fallback: vec3f, width: f32) -> Parting {
    let lean = fallback * (0.25 * NOISE_WIDTHS * width);
    let forward = -block.high - reach;
    let backward = block.low - reach;
    let is_forward = forward + lean >= backward - lean;
    let best = greatest_axis(max(forward + lean, backward - lean));
    return Parting(select(-best, best, is_forward), dot(select(backward, forward, is_forward), best));
}

// The best of `so_far` and the three unit rows of `directions`, each either way round, where B
// extends by `reach` along each. `so_far` wins a tie.
fn best_parting(block: LocalBox, directions: mat3x3f, reach: vec3f, so_far: Parting) -> Parting {
    let low = mat3x3f(directions[0] * block.low.x, directions[1] * block.low.y, directions[2] * block.low.z);
    let high = mat3x3f(directions[0] * block.high.x, directions[1] * block.high.y, directions[2] * block.high.z);
    let least = min(low[0], high[0]) + min(low[1], high[1]) + min(low[2], high[2]);
    let most = max(low[0], high[0]) + max(low[1], high[1]) + max(low[2], high[2]);
    let separations = max(least, -most) - reach;
    let best = greatest_axis(separations);
    let normal = select(-best, best, -most >= least) * directions;
    let separation = greatest_of(separations);
    return Parting(select(so_far.normal, normal, separation > so_far.separation), max(separation, so_far.separation));
}

// The unit vectors square to both `direction` and each of A's axes.
fn crossed_with_axes(direction: vec3f) -> CrossedAxes {
    let x = vec3f(0.0, direction.z, -direction.y);
    let y = vec3f(-direction.z, 0.0, direction.x);
    let z = vec3f(direction.y, -direction.x, 0.0);
    let sines = sqrt(x * x + y * y + z * z);
    let scale = 1.0 / max(sines, vec3f(PARALLEL_SINE));
    let ruled_out = select(NO_WAY, vec3f(VAST), sines < vec3f(PARALLEL_SINE));
    return CrossedAxes(mat3x3f(x * scale, y * scale, z * scale), ruled_out);
}
