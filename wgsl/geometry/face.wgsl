// Clipping against a face of box A, as seen along the contact normal, which need not be its own.

// The face of A that is turned most towards a normal.
struct BoxFace {
    normal: vec3f,
    // The point of its plane that is nearest to B's origin.
    origin: vec3f,
    // Dot products with these give where a point lands on the plane when it is moved along the
    // normal, and how far it is moved.
    landing: mat3x3f,
    // The limits of the first two on the face.
    first_rim: vec2f,
    second_rim: vec2f,
}

fn box_face_towards(block: LocalBox, normal: vec3f) -> BoxFace {
    let up = greatest_axis(abs(normal));
    let x = up.zxy;
    let y = up.yzx;
    let gap = up / dot(normal, up);
    return BoxFace(
        normal,
        up * select(block.low, block.high, normal > NO_WAY),
        mat3x3f(x - gap * dot(normal, x), y - gap * dot(normal, y), gap),
        vec2f(dot(block.low, x), dot(block.high, x)),
        vec2f(dot(block.low, y), dot(block.high, y)),
    );
}

fn point_over_box_face(face: BoxFace, position: vec3f) -> vec4f {
    return vec4f(position, dot(position - face.origin, face.landing[2]));
}

// The ends of the part of `segment` that is over the face, with `deepest`.
fn clip_segment(face: BoxFace, segment: Segment, deepest: vec4f, width: f32) -> Manifold {
    let origin = (segment.origin - face.origin) * face.landing;
    let direction = segment.direction * face.landing;
    let slack = vec2f(-width, width) * SLACK_WIDTHS;
    var span = trimmed_span(segment.span, origin.x, direction.x, face.first_rim + slack);
    span = trimmed_span(span, origin.y, direction.y, face.second_rim + slack);
    if span.x > span.y {
        return single_point(face.normal, deepest);
    }
    let first = point_over_box_face(face, segment_at(segment, span.x));
    let second = point_over_box_face(face, segment_at(segment, span.y));
    return manifold_along_line(face.normal, first, second, deepest, width);
}

// The manifold of the part of a rectangle that is over the face. `u` and `v` are half its sides.
fn clip_rectangle(face: BoxFace, centre: vec3f, u: vec3f, v: vec3f, width: f32) -> Manifold {
    let middle = (centre - face.origin) * face.landing;
    let spread = abs(u * face.landing) + abs(v * face.landing);
    let slack = SLACK_WIDTHS * width;
    // For each side of the face, low before high: how far out the rectangle goes, and may go.
    let sides = vec4f(-1.0, 1.0, -1.0, 1.0);
    let rim = sides * vec4f(face.first_rim, face.second_rim);
    let crossed = sides * middle.xxyy + spread.xxyy > rim + slack;
    let corners = array(
        point_over_box_face(face, centre + u + v),
        point_over_box_face(face, centre - u + v),
        point_over_box_face(face, centre - u - v),
        point_over_box_face(face, centre + u - v),
    );
    if !any(crossed) {
        return Manifold(face.normal, 4u, corners);
    }

    polygon[0] = corners[0];
    polygon[1] = corners[1];
    polygon[2] = corners[2];
    polygon[3] = corners[3];
    var count = 4u;
    var waiting = dot(vec4u(crossed), vec4u(1u, 2u, 4u, 8u));
    loop {
        let side = firstTrailingBit(waiting);
        let outward = select(face.landing[0], face.landing[1], side >= 2u) * sides[side];
        count = cut_polygon(count, outward, rim[side] + dot(outward, face.origin), slack);
        waiting &= waiting - 1u;
        if waiting == 0u { break; }
    }
    polygon[0] = point_over_box_face(face, polygon[0].xyz);
    polygon[1] = point_over_box_face(face, polygon[1].xyz);
    polygon[2] = point_over_box_face(face, polygon[2].xyz);
    polygon[3] = point_over_box_face(face, polygon[3].xyz);
    polygon[4] = point_over_box_face(face, polygon[4].xyz);
    polygon[5] = point_over_box_face(face, polygon[5].xyz);
    polygon[6] = point_over_box_face(face, polygon[6].xyz);
    polygon[7] = point_over_box_face(face, polygon[7].xyz);
    return reduce_candidates(face.normal, min(count, 8u), width);
}
