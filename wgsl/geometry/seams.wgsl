// Keeps bodies from bumping on the seams between bodies that do not give way. The twin of
// src/geometry/seams.rs. A plane is a unit normal, with its distance from the origin in w.

// Asks whether a face goes on past its rim. Its vectors are in world axes.
struct SeamProbe {
    // In the face's plane, just past the rim.
    point: vec3f,
    // How far from that plane a surface may be.
    reach: f32,
    face: vec3f,
    // The contact's plane, from `point`. What does not rise above it leaves the edge bare.
    contact: vec4f,
}

// Whether B's `middle` is in front of a face, while its contact has another normal.
fn is_beside_face(middle: vec3f, normal: vec3f, face: vec4f) -> bool {
    return (dot(face.xyz, middle) > face.w) & (length_squared(cross(face.xyz, normal)) > COVERED_SINE * COVERED_SINE);
}

fn tile_face_count(solid: Solid) -> u32 {
    var count = 6u * u32(solid.kind == SHAPE_BOX) + 2u * u32(solid.kind == SHAPE_CYLINDER);
    if is_hull(solid) {
        count = hull_lists(solid).facet_count;
    }
    return count;
}

fn tile_face(solid: Solid, index: u32) -> vec4f {
    let axis = select(ALONG_Y, vec3f(vec3u(index / 2u) == vec3u(0u, 1u, 2u)), solid.kind == SHAPE_BOX);
    var face = vec4f(select(axis, -axis, (index & 1u) != 0u), dot(axis, solid.size));
    if is_hull(solid) {
        face = table_floats(hull_lists(solid).facets + index);
    }
    return face;
}

// Whether a contact with a convex solid may be at the rim of a face. B's `middle` and the contact's
// `normal` are in the solid's frame.
fn is_at_rim(solid: Solid, middle: vec3f, normal: vec3f) -> bool {
    let along = abs(normal) > vec3f(1.0 - 1e-6);
    var is_at = (solid.kind == SHAPE_BOX) & !(any(along) & all((abs(middle) > solid.size) == along));
    let count = select(tile_face_count(solid), 0u, solid.kind == SHAPE_BOX);
    if HAS_SOLIDS && count > 0u {
        var index = 0u;
        loop {
            is_at = is_beside_face(middle, normal, tile_face(solid, index));
            index += 1u;
            if is_at || index >= count { break; }
        }
    }
    return is_at;
}

fn plane_towards(corners: mat3x3f, point: vec3f) -> vec4f {
    let front = triangle_normal(corners);
    let normal = front * sign_of(dot(front, point - corners[0]));
    return vec4f(normal, dot(normal, corners[0]));
}

// On the contact with a piece that does not give way, which is `duo`'s A. The manifold and B's
// `travel` are in the piece's axes, and `origin` is the piece's from that of its body, in the world's.
//
// Each round tries one face for the floor. A triangle offers its own, and then those in the fans of
// its corners that are on a brink.
fn rule_at_seam(duo: Duo, manifold: Manifold, travel: vec3f, origin: vec3f) -> Ruling {
    let normal = manifold.normal;
    let middle = middle_of_b(duo);
    let on_triangle = is_triangle(duo.a);
    let vertices = shapes[duo.a.word];
    var ruling = keep_contact();
    if select(!is_at_rim(duo.a, middle, normal), vertices.w == 0u, on_triangle) {
        return ruling;
    }
    let least = least_separation(manifold);
    let weights = vec4f(manifold_separations(manifold) < vec4f(least + TOUCH_WIDTHS * duo.width));
    let points = manifold.points;
    let mean = mat4x4f(points[0], points[1], points[2], points[3]) * weights / dot(weights, vec4f(1.0));
    let on_a = mean.xyz - normal * mean.w + duo.offset;
    let reach = min(FLUSH_WIDTHS * duo.b.width, HEART_WIDTHS * duo.a.width);
    let top = farthest_point(duo.a, normal);
    let own = plane_towards(duo.a.corners, middle);

    var brinks = select(0u, vertices.w, on_triangle);
    var entry = 0u;
    var end = select(tile_face_count(duo.a), 1u, on_triangle);
    var is_across = false;
    loop {
        var plane = select(tile_face(duo.a, entry), own, on_triangle);
        var is_floor = true;
        if HAS_PIECES && is_across {
            plane = plane_towards(triangle_solid(SHAPE_MESH, shapes[entry / 4u][entry % 4u]).corners, middle);
            is_floor = (dot(plane.xyz, own.xyz) < CREASE_COSINE) & (dot(plane.xyz, duo.a.middle) < plane.w);
        }
        let face = plane.xyz;
        let depth = plane.w - dot(face, on_a);
        var goes_on = false;
        if is_floor & is_beside_face(middle, normal, plane) & (depth <= PIERCING * duo.b.width) {
            // Straight out could miss a neighbour that is no wider than A, so it leans towards B.
            let way = unit_or(part_across(normal, face), NO_WAY) + unit_or(part_across(middle - on_a, face), NO_WAY);
            let point = on_a + face * depth + unit_or(part_across(way, face), NO_WAY) * reach;
            let contact = vec4f(duo.axes_a * normal, dot(normal, top - point) + SLACK_WIDTHS * duo.width);
            goes_on = is_covered(SeamProbe(origin + duo.axes_a * point, reach, duo.axes_a * face, contact));
        }
        if goes_on & is_across {
            ruling = drop_contact();
        } else if goes_on {
            // The face also reaches over the crack that there may be.
            ruling = face_instead(duo, least, face, max(length(part_across(travel, face)), reach));
            ruling.lowest = max(ruling.lowest, -PIERCING * duo.b.width);
        }
        entry += 1u;
        if HAS_PIECES && entry >= end && brinks != 0u {
            let vertex = dot(vertices.xyz, vec3u(vec3u(firstTrailingBit(brinks)) == vec3u(0u, 1u, 2u)));
            entry = shapes[vertex].w;
            end = shapes[vertex + 1u].w;
            brinks &= brinks - 1u;
            is_across = true;
        }
        if goes_on || entry >= end { break; }
    }
    return ruling;
}

// Whether a shape goes on where a probe asks. The probe's `point` is from the shape's origin.
fn shape_covers(shape: u32, rotation: vec4f, probe: SeamProbe, point: vec3f) -> bool {
    let zone = Zone(PlacedShape(NO_SHAPE, PiecePose(point, rotation)), NO_WAY, 2.0 * probe.reach);
    var walk = start_piece_walk(shape, rotation);
    var covers = false;
    loop {
        let piece = next_piece(&walk, zone);
        let pose = piece.placed.pose;
        if piece.placed.shape != NO_SHAPE {
            let solid = solid_of_piece(piece);
            let own = turn_back(pose.rotation, point - pose.position);
            let face = turn_back(pose.rotation, probe.face);
            let normal = turn_back(pose.rotation, probe.contact.xyz);
            if is_triangle(solid) {
                let front = triangle_normal(solid.corners);
                covers = (abs(dot(front, face)) > STEEPEST_COSINE)
                    & (abs(dot(front, own - solid.corners[0])) <= probe.reach)
                    & all(triangle_insets(solid.corners, own, front) >= NO_WAY);
            } else {
                covers = solid_contains(solid, own - face * probe.reach);
            }
            if covers {
                let rise = dot(normal, farthest_point(solid, normal) - own) + solid.radius;
                covers = select(rise > probe.contact.w, distance(solid.size, normal) > COVERED_SINE, is_plane(solid));
            }
        }
        if !HAS_PIECES || covers || is_walk_over(walk) { break; }
    }
    return covers;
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
