// The points at which two convex solids face each other along a normal.

// Which points are wanted: the whole manifold along the gap's normal, or those of B that are over a
// face of A.
struct Clipping {
    // The normal of that face, or zero for the whole.
    face: vec3f,
    // How far the face's sides that are turned towards the gap's normal are first moved out. If it
    // is vast, the face has no sides.
    widening: f32,
}

// What the solids present to each other, each in its own frame.
struct Facing {
    of_a: Feature,
    of_b: Feature,
    normal: vec3f,
    // Between the cores.
    separation: f32,
}

fn whole_clipping() -> Clipping {
    return Clipping(NO_WAY, 0.0);
}

// In A's axes. The whole always has a point, and what is over a face may have none.
fn manifold_of_solids(duo: Duo, gap: Gap, clipping: Clipping) -> Manifold {
    let is_whole = is_no_way(clipping.face);
    let is_ball = duo.b.kind == SHAPE_SPHERE;
    if is_whole && (is_ball || duo.a.kind == SHAPE_SPHERE) {
        let by_a = gap.normal * (duo.a.radius + gap.separation) - duo.offset;
        return single_point(gap.normal, vec4f(select(by_a, gap.normal * -duo.b.radius, is_ball), gap.separation));
    }

    let facing = find_features(duo, select(clipping.face, gap.normal, is_whole), gap.separation + duo_radii(duo), is_whole);
    let nearest = vec4f(gap.on_b, facing.separation);
    var cores: Manifold;
    if is_whole && facing.of_a.count == 2u && facing.of_b.count == 2u {
        let a = segment_between(facing.of_a.listed[0] - duo.offset, facing.of_a.listed[1] - duo.offset);
        let b = segment_between(duo.axes_b * facing.of_b.listed[0], duo.axes_b * facing.of_b.listed[1]);
        cores = segments_manifold(a, b, facing.normal, nearest, duo.width);
    } else {
        cores = clip_features(duo, facing, nearest, clipping, gap.normal);
    }
    return rounded_manifold(cores, duo.a.radius, duo.b.radius);
}

// If `may_snap`, a face's own normal is taken where it is as good. It is steady, where the search's
// wanders within its precision.
fn find_features(duo: Duo, normal: vec3f, separation: f32, may_snap: bool) -> Facing {
    let size = select(duo.a.size.x, duo.a.reach, is_hull(duo.a));
    let has_focus = size > MUCH_LARGER * 0.5 * duo.b.width;
    var facing = Facing(Feature(), Feature(), normal, separation);
    var is_last = !may_snap;
    loop {
        facing.of_a = feature_of(duo.a, facing.normal, middle_of_b(duo), has_focus);
        facing.of_b = feature_of(duo.b, -facing.normal * duo.axes_b, NO_WAY, false);
        if is_last { break; }
        let snapped = snapped_to_face(duo, facing);
        if is_no_way(snapped.normal) { break; }
        facing.normal = snapped.normal;
        facing.separation = snapped.separation;
        is_last = true;
    }
    return facing;
}

// The normal of A's face or else B's, and the cores' gap along it. Zero if neither will do.
fn snapped_to_face(duo: Duo, facing: Facing) -> Parting {
    let slack = SLACK_WIDTHS * duo.width;
    var snapped = Parting();
    var is_b = false;
    loop {
        let face = select(facing.of_a.normal, duo.axes_b * -facing.of_b.normal, is_b);
        let off = distance(face, facing.normal);
        // Across a wide gap, even a slight turn would move the points off the face.
        if off >= 1e-6 && dot(face, facing.normal) > SNAP_COSINE && off * facing.separation < slack {
            let along = dot(support_point(duo, face).difference, face);
            if along + slack >= facing.separation {
                snapped = Parting(face, along);
            }
        }
        if is_b || off < 1e-6 || !is_no_way(snapped.normal) { break; }
        is_b = true;
    }
    return snapped;
}

// In A's axes and around B's origin.
fn placed_corner(duo: Duo, feature: Feature, is_of_b: bool, index: u32) -> vec3f {
    let corner = feature_corner(feature, index);
    return select(corner - duo.offset, duo.axes_b * corner, is_of_b);
}

// Clips one feature by the other, which is A's if that is a face.
fn clip_features(duo: Duo, facing: Facing, nearest: vec4f, clipping: Clipping, towards: vec3f) -> Manifold {
    let is_whole = is_no_way(clipping.face);
    let is_on_b = !is_whole || !is_no_way(facing.of_a.normal);
    let normal = facing.normal;
    let up = select(-normal, normal, is_on_b);
    let slack = SLACK_WIDTHS * duo.width;
    var face = facing.of_a;
    var other = facing.of_b;
    if !is_on_b {
        face = facing.of_b;
        other = facing.of_a;
    }

    var count = 0u;
    loop {
        polygon[count] = vec4f(placed_corner(duo, other, is_on_b, count), 0.0);
        count += 1u;
        if count >= other.count { break; }
    }
    if is_whole && is_on_b && count == 4u {
        list_polygon_as_box(normal);
    }

    // The first round only finds the last corner. A plane's is its origin.
    var start = NO_WAY;
    var side = 0u;
    loop {
        let end = placed_corner(duo, face, !is_on_b, select(side, max(face.count, 1u), side == 0u) - 1u);
        if side > 0u {
            let outward = unit_or(cross(end - start, up), NO_WAY);
            let widening = select(0.0, clipping.widening, dot(outward, towards) > COVERED_SINE);
            count = cut_polygon(count, outward, dot(outward, start) + widening, slack);
        }
        start = end;
        side += 1u;
        if side > face.count || count == 0u || clipping.widening == VAST { break; }
    }

    let own = select(duo.axes_b * face.normal, face.normal, is_on_b);
    let rise = own / max(dot(own, up), 0.5 * STEEPEST_COSINE);
    let lowest = select(-VAST, nearest.w, is_whole);
    var least = VAST;
    var index = 0u;
    // One round more than the corners, for the nearest point if none of them is as deep.
    loop {
        let corner = polygon[min(index, POLYGON_ROOM - 1u)].xyz;
        let separation = max(dot(rise, corner - start), lowest);
        var point = vec4f(select(corner + normal * separation, corner, is_on_b), separation);
        let is_missing = is_whole & (least > nearest.w + slack);
        if index == count && !is_missing { break; }
        point = select(point, nearest, index == count);
        polygon[min(index, POLYGON_ROOM - 1u)] = point;
        least = min(least, point.w);
        index += 1u;
        if index > count { break; }
    }
    return reduce_polygon(normal, min(index, POLYGON_ROOM), least, duo.width);
}

fn reduce_polygon(normal: vec3f, count: u32, least: f32, width: f32) -> Manifold {
    if count <= 4u {
        let distinct = distinct_candidates(normal, count, width);
        let indices = vec4u(distinct.indices) >> vec4u(0u, 4u, 8u, 12u);
        let few = Manifold(normal, count, array(polygon[0], polygon[1], polygon[2], polygon[3]));
        return Manifold(normal, distinct.count, array(
            manifold_point(few, indices.x),
            manifold_point(few, indices.y),
            manifold_point(few, indices.z),
            few.points[3],
        ));
    }
    var spread = start_spread(normal, least, -1.0, width);
    loop {
        var index = 0u;
        loop {
            offer_point(&spread, polygon[index]);
            index += 1u;
            if index >= count { break; }
        }
        if !choose_offered(&spread) { break; }
    }
    return spread.chosen;
}
