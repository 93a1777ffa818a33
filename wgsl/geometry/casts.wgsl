// Whether a point is within a shape.

// `point` is from the shape's origin, in world axes. A shell has no inside.
fn shape_contains(shape: u32, rotation: vec4f, point: vec3f) -> bool {
    let zone = Zone(PlacedShape(NO_SHAPE, PiecePose(point, rotation)), NO_WAY, 2.0 * ROUNDING_SHARE * length(point));
    var walk = start_piece_walk(shape, rotation);
    var is_within = false;
    loop {
        let piece = next_piece(&walk, zone);
        let pose = piece.placed.pose;
        if piece.placed.shape != NO_SHAPE && piece.surface == 0u {
            is_within = solid_contains(solid_of(piece.placed.shape), turn_back(pose.rotation, point - pose.position));
        }
        if !HAS_PIECES || is_within || is_walk_over(walk) { break; }
    }
    return is_within;
}

fn solid_contains(solid: Solid, point: vec3f) -> bool {
    let size = solid.size;
    var is_within = length(max(abs(point) - size, NO_WAY)) <= solid.radius;
    if has_disc(solid) {
        let share = select(1.0, 0.5 - 0.5 * point.y / size.y, solid.kind == SHAPE_CONE);
        is_within = abs(point.y) <= size.y && length(point.xz) <= size.x * share;
    }
    if is_plane(solid) {
        is_within = dot(point, size) <= 0.0;
    }
    if is_hull(solid) {
        let lists = hull_lists(solid);
        var index = 0u;
        loop {
            let facet = table_floats(lists.facets + index);
            is_within = dot(facet.xyz, point) <= facet.w;
            index += 1u;
            if !is_within || index >= lists.facet_count { break; }
        }
    }
    return is_within;
}
