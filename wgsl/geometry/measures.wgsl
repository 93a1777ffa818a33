// The bounds of turned shapes.

// The low and high corners of a box around the turned shape.
fn shape_extent(shape: u32, rotation: vec4f) -> array<vec3f, 2> {
    // A compound of few parts is bounded part by part.
    var word = 0u;
    var end = 0u;
    if !shape_is_convex(shape) {
        word = shapes[shape + 1u].w;
        end = shapes[shape + 2u].w;
    }
    var low = vec3f(VAST);
    var high = vec3f(-VAST);
    loop {
        var part = PlacedShape(shape, PiecePose(NO_WAY, rotation));
        if word < end {
            part = placed_part(word, part.pose);
        }
        let own = whole_extent(part.shape, axes_of(part.pose.rotation));
        low = min(low, own[0] + part.pose.position);
        high = max(high, own[1] + part.pose.position);
        word += 2u;
        if !HAS_PIECES || word >= end { break; }
    }
    return array(low, high);
}

fn whole_extent(shape: u32, axes: mat3x3f) -> array<vec3f, 2> {
    if !shape_is_convex(shape) {
        let low = table_floats(shape + 1u).xyz;
        let high = table_floats(shape + 2u).xyz;
        let centre = axes * (0.5 * (low + high));
        let half = box_shadow(axes, 0.5 * (high - low));
        return array(centre - half, centre + half);
    }
    let solid = solid_of(shape);
    if is_hull(solid) {
        return hull_extent(hull_lists(solid), axes);
    }
    if is_plane(solid) {
        // Only one that is square to an axis has a side.
        let normal = axes * solid.size;
        let is_level = dot(vec3f(normal != NO_WAY), vec3f(1.0)) == 1.0;
        let open = select(NO_WAY, normal, is_level);
        return array(-ENDLESS_EXTENT * vec3f(open >= NO_WAY), ENDLESS_EXTENT * vec3f(open <= NO_WAY));
    }
    if has_disc(solid) {
        let tip = axes[1] * solid.size.y;
        let disc = sqrt(axes[0] * axes[0] + axes[2] * axes[2]) * solid.size.x;
        let top = select(NO_WAY, disc, solid.kind == SHAPE_CYLINDER);
        return array(min(tip - top, -tip - disc), max(tip + top, disc - tip));
    }
    let half = box_shadow(axes, solid.size) + solid.radius;
    return array(-half, half);
}

fn hull_extent(lists: HullLists, axes: mat3x3f) -> array<vec3f, 2> {
    var low = vec3f(VAST);
    var high = vec3f(-VAST);
    var word = lists.lanes;
    loop {
        let lanes = mat3x4f(table_floats(word), table_floats(word + 1u), table_floats(word + 2u));
        let four = axes * transpose(lanes);
        low = min(low, min(min(four[0], four[1]), min(four[2], four[3])));
        high = max(high, max(max(four[0], four[1]), max(four[2], four[3])));
        word += 3u;
        if word >= lists.corners { break; }
    }
    return array(low, high);
}
