// The farthest points and the flat faces of cores.

// Of a hull with more faces than this, a sample is tried.
const MOST_SAMPLED_FACES = 64u;

// The point of the core that is farthest along `direction`. A plane is never asked for one.
fn farthest_point(solid: Solid, direction: vec3f) -> vec3f {
    var point = solid.size * signs_of(direction);
    if has_disc(solid) {
        let rim = away_from_y(direction) * solid.size.x;
        let tip = ALONG_Y * solid.size.y;
        let of_cone = select(tip, rim - tip, dot(rim - tip, direction) > dot(tip, direction));
        point = select(vec3f(rim.x, point.y, rim.z), of_cone, solid.kind == SHAPE_CONE);
    }
    if is_hull(solid) {
        point = bitcast<vec3f>(farthest_corner(hull_lists(solid), direction).xyz);
    }
    if is_triangle(solid) {
        point = farthest_of_triangle(solid.corners, direction);
    }
    return point;
}

fn farthest_of_triangle(corners: mat3x3f, direction: vec3f) -> vec3f {
    let better = select(corners[0], corners[1], dot(corners[1] - corners[0], direction) > 0.0);
    return select(better, corners[2], dot(corners[2] - better, direction) > 0.0);
}

// The word of the hull's corner that is farthest along `direction`.
fn farthest_corner(lists: HullLists, direction: vec3f) -> vec4u {
    var best = vec4f(-VAST);
    var winners = vec4u();
    var numbers = vec4u(0u, 1u, 2u, 3u);
    var word = lists.lanes;
    loop {
        let heights = mat3x4f(table_floats(word), table_floats(word + 1u), table_floats(word + 2u)) * direction;
        winners = select(winners, numbers, heights > best);
        best = max(best, heights);
        numbers += 4u;
        word += 3u;
        if word >= lists.corners { break; }
    }
    winners = select(vec4u(), winners, best == vec4f(max(greatest_of(best.xyz), best.w)));
    return shapes[lists.corners + max(max(winners.x, winners.y), max(winners.z, winners.w))];
}

// The side from which the corners run anticlockwise.
fn triangle_normal(corners: mat3x3f) -> vec3f {
    return unit_or(cross(corners[1] - corners[0], corners[2] - corners[0]), ALONG_Y);
}

// How far `point` is within each side of the triangle as seen from `above`, times that side's length.
fn triangle_insets(corners: mat3x3f, point: vec3f, above: vec3f) -> vec3f {
    return above * mat3x3f(
        cross(corners[1] - corners[0], point - corners[0]),
        cross(corners[2] - corners[1], point - corners[1]),
        cross(corners[0] - corners[2], point - corners[2]),
    );
}

// The way to `point` from the nearest point of a side.
fn out_of_side(start: vec3f, end: vec3f, point: vec3f) -> vec3f {
    let along = end - start;
    let away = point - start;
    let share = dot(away, along) / length_squared(along);
    // A second pass takes out what rounding left along a long side.
    let square = away - along * share;
    let beside = square - along * (dot(square, along) / length_squared(along));
    return select(select(beside, away, share <= 0.0), point - end, share >= 1.0);
}

// The way to `point` from the nearest point of the triangle.
fn out_of_triangle(corners: mat3x3f, point: vec3f) -> vec3f {
    let normal = triangle_normal(corners);
    let is_outside = triangle_insets(corners, point, normal) < NO_WAY;
    let ways = mat3x3f(
        out_of_side(corners[0], corners[1], point),
        out_of_side(corners[1], corners[2], point),
        out_of_side(corners[2], corners[0], point),
    );
    let squares = vec3f(length_squared(ways[0]), length_squared(ways[1]), length_squared(ways[2]));
    let nearest = ways * least_axis(select(vec3f(VAST), squares, is_outside));
    return select(normal * dot(point - corners[0], normal), nearest, any(is_outside));
}

// The normal of one of the core's flat faces, or zero if it has none. With it, in w, is the index
// of the next that is worth trying, or 0 after the last.
fn flat_face(solid: Solid, index: u32) -> vec4f {
    var normal = NO_WAY;
    var next = index + 1u;
    var count = 2u;
    if solid.kind == SHAPE_BOX {
        normal = vec3f(vec3u(index / 2u) == vec3u(0u, 1u, 2u));
        count = 6u;
    }
    normal = select(normal, ALONG_Y, has_disc(solid));
    normal = select(normal, triangle_normal(solid.corners), is_triangle(solid));
    normal = select(normal, -normal, (index & 1u) != 0u);
    if is_hull(solid) {
        let lists = hull_lists(solid);
        normal = table_floats(lists.facets + index).xyz;
        count = lists.facet_count;
        next = index + (count + MOST_SAMPLED_FACES - 1u) / MOST_SAMPLED_FACES;
    }
    return vec4f(normal, f32(select(0u, next, next < count)));
}
