// Keeps bodies from bumping on the edges inside a surface.
//
// Each triangle or box is collided alone, and so offers edges and sides that its neighbours cover. A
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

// On the contact with a triangle, which is `duo`'s A. B may slide by `slide` in the step.
fn rule_on_triangle(duo: Duo, gap: Gap, slide: f32) -> Ruling {
    let corners = duo.a.corners;
    let front = triangle_normal(corners);
    let middle = middle_of_b(duo);
    let is_behind = dot(front, middle - corners[0]) < 0.0;
    let is_ground = duo.a.kind == SHAPE_HEIGHT_FIELD;
    let face = select(front, -front, is_behind);
    var ruling = keep_contact();
    if is_ground & is_behind & all(triangle_insets(corners, middle, ALONG_Y) >= NO_WAY) {
        ruling.clipping = Clipping(front, VAST);
    } else if is_ground & (gap.normal.y < 0.0) {
        ruling = drop_contact();
    } else if length_squared(face - gap.normal) >= COVERED_SINE * COVERED_SINE {
        // Deep in a corner, the shortest way off one triangle may lead out through the wall.
        if (gap.separation < -DEEP_WIDTHS * duo.width) & all(triangle_insets(corners, middle, front) >= NO_WAY) {
            ruling = Ruling(false, Clipping(face, 0.0), -VAST, true);
        } else {
            let on_a = gap.on_b + duo.offset - gap.normal * (gap.separation + duo.b.radius);
            let riser = neighbour_rise(duo.a, on_a, gap.normal, LIFT_WIDTHS * duo.width);
            if !is_no_way(riser) {
                ruling = face_instead(duo, gap.separation, face, slide);
                // Past a ridge the neighbour has the true contact, and this plane goes on through the air.
                ruling.is_dropped = dot(riser, face) < -FLUSH_SINE;
            }
        }
    }
    return ruling;
}

// The direction in which a neighbour rises above the contact at `point`, or zero if none does.
fn neighbour_rise(triangle: Solid, point: vec3f, normal: vec3f, near: f32) -> vec3f {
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
    return steepest.xyz;
}

// Whether `normal` is that of the one face of a box that `middle` is in front of, in the box's frame.
fn meets_squarely(half: vec3f, middle: vec3f, normal: vec3f) -> bool {
    let along = abs(normal) > vec3f(1.0 - 1e-6);
    return any(along) & all((abs(middle) > half) == along);
}

// The same for a shape that is a box.
fn box_is_met_squarely(shape: u32, centre: vec3f, normal: vec3f) -> bool {
    return meets_squarely(table_floats(shape).xyz, centre, normal);
}

// On the contact with a box, which is `duo`'s A, among neighbours that do not give way. The manifold
// is in the box's axes, and `origin` is the box's from that of its body, in the world's.
fn rule_among_boxes(duo: Duo, manifold: Manifold, slide: f32, origin: vec3f) -> Ruling {
    // A bit for each place that is yet to be probed: four for each axis, just outside the box at each
    // of the nearest points; and once a side is hidden at all of them, one for each axis at B's middle.
    const AT_MIDDLE = 12u;
    let half = duo.a.size;
    let normal = manifold.normal;
    let middle = middle_of_b(duo);
    var ruling = keep_contact();
    if meets_squarely(half, middle, normal) {
        return ruling;
    }
    let inset = min(half * 0.5, vec3f(0.01 * duo.b.width));
    let least = least_separation(manifold);
    let is_nearest = manifold_separations(manifold) < vec4f(least + DEEP_WIDTHS * duo.width);
    let is_facing = abs(normal) > vec3f(COVERED_SINE);
    var waiting = dot(vec4u(is_nearest), vec4u(1u, 2u, 4u, 8u)) * dot(vec3u(is_facing), vec3u(0x1u, 0x10u, 0x100u));
    loop {
        let probe = firstTrailingBit(waiting);
        let is_at_middle = probe >= AT_MIDDLE;
        let axis = vec3u(select(probe / 4u, probe % 4u, is_at_middle)) == vec3u(0u, 1u, 2u);
        let contact = manifold_point(manifold, probe);
        let point = select(contact.xyz + duo.offset - normal * contact.w, middle, is_at_middle);
        let side = signs_of(select(normal, middle, is_at_middle));
        let outside = select(clamp(point, inset - half, half - inset), (half + inset) * side, axis);
        let is_hidden = is_covered(origin + duo.axes_a * outside);

        let fellows = 0xfu << (probe & ~3u);
        waiting &= ~select(fellows, 1u << probe, is_hidden);
        if is_at_middle & !is_hidden {
            ruling = face_instead(duo, least, select(NO_WAY, side, axis), slide);
        } else if !is_at_middle & is_hidden & ((waiting & fellows) == 0u) {
            ruling = drop_contact();
            waiting = dot(vec3u(abs(middle) > half), vec3u(1u, 2u, 4u)) << AT_MIDDLE;
        }
        if waiting == 0u { break; }
    }
    return ruling;
}
