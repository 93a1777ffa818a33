// The choice of at most four points for a manifold, from at most eight in order around an outline.

// Whether two points are so close across the normal that they do one job.
fn points_coincide(normal: vec3f, first: vec4f, second: vec4f, width: f32) -> bool {
    let least = MERGE_WIDTHS * width;
    return length_squared(cross(second.xyz - first.xyz, normal)) < least * least;
}

// The manifold of a line's two ends, with `deepest` too unless an end is as deep.
fn manifold_along_line(normal: vec3f, first: vec4f, second: vec4f, deepest: vec4f, width: f32) -> Manifold {
    let has_third = deepest.w + NOISE_WIDTHS * width < min(first.w, second.w);
    let is_short = points_coincide(normal, first, second, width);
    let has_first = !(is_short & (second.w < first.w)) & !(has_third & points_coincide(normal, first, deepest, width));
    let has_second = !(is_short & (second.w >= first.w)) & !(has_third & points_coincide(normal, second, deepest, width));
    return Manifold(normal, u32(has_first) + u32(has_second) + u32(has_third), array(
        select(select(deepest, second, has_second), first, has_first),
        select(deepest, second, has_first & has_second),
        deepest,
        vec4f(),
    ));
}

fn candidate_at(index: u32) -> vec4f {
    let early = one_of_four(polygon[0], polygon[1], polygon[2], polygon[3], index);
    let late = one_of_four(polygon[4], polygon[5], polygon[6], polygon[7], index);
    return select(early, late, (index & 4u) != 0u);
}

// The candidates that are left once near-duplicates are merged.
struct Distinct {
    count: u32,
    // Their indices, four bits each.
    indices: u32,
    least: f32,
}

fn distinct_candidates(normal: vec3f, count: u32, width: f32) -> Distinct {
    var distinct = Distinct(0u, 0u, VAST);
    var dropped = 0u;
    var first = 0u;
    loop {
        let point = candidate_at(first);
        var second = first + 1u;
        loop {
            let other = candidate_at(second);
            if (second < count) & points_coincide(normal, point, other, width) {
                dropped |= 1u << select(second, first, other.w < point.w);
            }
            second += 1u;
            if second >= count { break; }
        }
        if (first < count) & ((dropped & (1u << first)) == 0u) {
            distinct.indices |= first << (4u * distinct.count);
            distinct.count += 1u;
            distinct.least = min(distinct.least, point.w);
        }
        first += 1u;
        if first >= count { break; }
    }
    return distinct;
}

// Of the first `count` points of the polygon, the four that span the most with a deepest one. It
// tries every choice, of which there are at most 70.
fn reduce_candidates(normal: vec3f, count: u32, width: f32) -> Manifold {
    let distinct = distinct_candidates(normal, count, width);
    var manifold = Manifold(normal, min(distinct.count, 4u), array<vec4f, 4>());
    var area_to_beat = -1.0;
    var choice = vec4u(0u, 1u, 2u, 3u);
    loop {
        let indices = vec4u(distinct.indices) >> (4u * choice);
        let a = candidate_at(indices.x);
        let b = candidate_at(indices.y);
        let c = candidate_at(indices.z);
        let d = candidate_at(indices.w);
        // A quadrilateral's area is half the cross product of its diagonals.
        let area = abs(dot(cross(normal, c.xyz - a.xyz), d.xyz - b.xyz));
        let is_deep = min(min(a.w, b.w), min(c.w, d.w)) <= distinct.least + NOISE_WIDTHS * width;
        if (distinct.count <= 4u) | (is_deep & (area > area_to_beat)) {
            manifold.points = array(a, b, c, d);
            area_to_beat = area * AREA_GAIN;
        }
        choice = next_four(choice, distinct.count);
        if choice.w >= distinct.count { break; }
    }
    return manifold;
}

// Counts through rising indices: the fourth fastest, then the second, the third and the first.
fn next_four(choice: vec4u, count: u32) -> vec4u {
    var next = choice.x + vec4u(1u, 2u, 3u, 4u);
    next = select(next, choice.xxzz + vec4u(0u, 1u, 1u, 2u), choice.z + 2u < count);
    next = select(next, choice.xyzz + vec4u(0u, 1u, 0u, 1u), choice.y + 1u < choice.z);
    return select(next, choice + vec4u(0u, 0u, 0u, 1u), choice.w + 1u < count);
}
