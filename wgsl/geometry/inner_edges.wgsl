// Keeps bodies from bumping on the edges inside a surface.
//
// Each triangle is collided alone, and so offers edges that its neighbours in the mesh cover. A
// contact with one of those is replaced by one with the face beside it, or dropped. These routines
// only rule on that, and leave the clipping to their caller.

struct Ruling {
    is_dropped: bool,
    clipping: Clipping,
    // Points over a face are dropped unless all are above this.
    lowest: f32,
    // Whether the whole manifold is taken if nothing is over the face.
    has_fallback: bool,
}

fn keep_contact() -> Ruling {
    return Ruling(false, whole_clipping(), -VAST, false);
}

fn drop_contact() -> Ruling {
    return Ruling(true, whole_clipping(), -VAST, false);
}

// The contact with `face`, in place of one with an edge that is covered.
fn face_instead(duo: Duo, separation: f32, face: vec3f, slide: f32) -> Ruling {
    // What lies behind the face without touching it has come round the surface's rim.
    let lowest = select(-DEEP_WIDTHS * duo.width, -VAST, separation <= SLACK_WIDTHS * duo.width);
    return Ruling(false, Clipping(face, min(slide, AHEAD_WIDTHS * duo.width)), lowest, false);
}

// On the contact with a triangle, which is `duo`'s A. B's `travel` in the step is in A's axes.
fn rule_on_triangle(duo: Duo, gap: Gap, travel: vec3f, held: Held) -> Ruling {
    let corners = duo.a.corners;
    let front = triangle_normal(corners);
    let middle = middle_of_b(duo);
    let is_behind = dot(front, middle - corners[0]) < 0.0;
    let is_ground = duo.a.kind == SHAPE_HEIGHT_FIELD;
    let face = select(held.face, select(front, -front, is_behind), is_no_way(held.face));
    var ruling = keep_contact();
    if is_ground & is_behind & all(triangle_insets(corners, middle, ALONG_Y) >= NO_WAY) {
        ruling.clipping = Clipping(front, VAST);
    } else if is_ground & (gap.normal.y < select(-STEEPEST_COSINE, 0.0, is_behind)) {
        ruling = drop_contact();
    } else if dot(held.face, gap.normal) < 0.0 {
        // The shortest way off may lead on through, but B must go back.
        ruling.clipping = Clipping(face, 0.0);
        ruling.is_dropped = (gap.separation >= 0.0) | (dot(face, gap.normal) >= -FACING_COSINE);
    } else if held.is_through {
        ruling.clipping = Clipping(face, VAST);
    } else if length_squared(face - gap.normal) >= COVERED_SINE * COVERED_SINE {
        // Deep in a corner, the shortest way off one triangle may lead out through the wall.
        if (gap.separation < -DEEP_WIDTHS * duo.width) & all(triangle_insets(corners, middle, front) >= NO_WAY) {
            ruling = Ruling(false, Clipping(face, 0.0), -VAST, true);
        } else {
            let on_a = gap.on_b + duo.offset - gap.normal * (gap.separation + duo.b.radius);
            let riser = neighbour_rise(duo.a, on_a, gap.normal, LIFT_WIDTHS * duo.width);
            if !is_no_way(riser.xyz) {
                ruling = face_instead(duo, gap.separation, face, length(part_across(travel, face)));
                // Past a ridge or a brink the neighbour has the true contact, and this plane goes on
                // through the air.
                ruling.is_dropped = (riser.w != 0.0) | (dot(riser.xyz, face) < -FLUSH_SINE);
            }
        }
    }
    return ruling;
}

// The direction in which a neighbour rises above the contact at `point`, or zero if none does. In w
// is 1 if the point is at a corner that is on a brink.
fn neighbour_rise(triangle: Solid, point: vec3f, normal: vec3f, near: f32) -> vec4f {
    let corners = triangle.corners;
    let ways = mat3x3f(point - corners[0], point - corners[1], point - corners[2]);
    let sides = mat3x3f(normalize(corners[1] - corners[0]), normalize(corners[2] - corners[1]), normalize(corners[0] - corners[2]));
    let from_corners = vec3f(length_squared(ways[0]), length_squared(ways[1]), length_squared(ways[2]));
    let from_sides = vec3f(
        length_squared(part_across(ways[0], sides[0])),
        length_squared(part_across(ways[1], sides[1])),
        length_squared(part_across(ways[2], sides[2])),
    );
    // At a corner all the triangles around it count, and at a side those that have its other end too.
    let is_at_corner = least_of(from_corners) < near * near;
    let at = least_axis(select(from_sides, from_corners, is_at_corner));
    let side = select(sides * at, NO_WAY, is_at_corner);
    let own = shapes[triangle.word].xyz;
    let pivot = dot(own, vec3u(at));
    let other_end = dot(own.yzx, vec3u(at));

    var steepest = vec4f(NO_WAY, COVERED_SINE);
    var entry = shapes[pivot].w;
    let end = shapes[pivot + 1u].w;
    loop {
        let neighbour = shapes[shapes[entry / 4u][entry % 4u]].xyz;
        let tips = select(select(neighbour.xy, neighbour.xz, neighbour.y == pivot), neighbour.yz, neighbour.x == pivot);
        let counts = is_at_corner | any(tips == vec2u(other_end));
        let first = unit_or(part_across(table_floats(tips.x).xyz - corners * at, side), NO_WAY);
        let second = unit_or(part_across(table_floats(tips.y).xyz - corners * at, side), NO_WAY);
        if counts & all(own != vec3u(tips.x)) & (dot(first, normal) > steepest.w) {
            steepest = vec4f(first, dot(first, normal));
        }
        if counts & all(own != vec3u(tips.y)) & (dot(second, normal) > steepest.w) {
            steepest = vec4f(second, dot(second, normal));
        }
        entry += 1u;
        if entry >= end { break; }
    }
    let is_on_brink = (shapes[triangle.word].w & dot(vec3u(1u, 2u, 4u), vec3u(at))) != 0u;
    return vec4f(steepest.xyz, f32(is_at_corner & is_on_brink));
}
