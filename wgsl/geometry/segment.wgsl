// Line segments: the cores of capsules and the edges of boxes.

// The points `origin + direction * t`, for `t` from `span.x` to `span.y`.
struct Segment {
    origin: vec3f,
    direction: vec3f,
    span: vec2f,
}

fn centred_segment(origin: vec3f, direction: vec3f, half_length: f32) -> Segment {
    return Segment(origin, direction, vec2f(-half_length, half_length));
}

fn segment_between(start: vec3f, end: vec3f) -> Segment {
    return centred_segment(0.5 * (start + end), unit_or(end - start, ALONG_X), 0.5 * distance(start, end));
}

fn segment_at(segment: Segment, t: f32) -> vec3f {
    return segment.origin + segment.direction * t;
}

fn segment_at_most(segment: Segment, t: f32) -> vec3f {
    return segment_at(segment, min(max(t, segment.span.x), segment.span.y));
}

// The part of `span` on which `value + slope * t` lies between the two `limits`.
fn trimmed_span(span: vec2f, value: f32, slope: f32, limits: vec2f) -> vec2f {
    let ends = (limits - value) / slope;
    let sloped = vec2f(max(span.x, min(ends.x, ends.y)), min(span.y, max(ends.x, ends.y)));
    let level = vec2f(select(span.x, VAST, value < limits.x || value > limits.y), span.y);
    return select(level, sloped, abs(slope) > 1e-20);
}

// The point of `a` and the point of `b` that are nearest to each other.
fn nearest_on_segments(a: Segment, b: Segment) -> array<vec3f, 2> {
    // Seen down `a`, the lines are a point and a line, which stays accurate when they are parallel.
    let slant = part_across(b.direction, a.direction);
    let sine_squared = length_squared(slant);
    let across = part_across(a.origin - b.origin, a.direction);
    let is_skew = sine_squared > PARALLEL_SINE * PARALLEL_SINE;
    let on_b = segment_at_most(b, select(0.0, dot(across, slant) / sine_squared, is_skew));

    let along_a = dot(on_b - a.origin, a.direction);
    let on_a = segment_at_most(a, along_a);
    let facing_end = segment_at_most(b, dot(on_a - b.origin, b.direction));
    return array(on_a, select(facing_end, on_b, a.span.x <= along_a && along_a <= a.span.y));
}

// The contact at `position`, which faces the place on `a` that a dot product with `along` gives.
// What is off the normal adds to the separation, as the surface falls away beside a segment.
fn point_beside(a: Segment, along: vec3f, position: vec3f, normal: vec3f) -> vec4f {
    let outward = position - segment_at(a, dot(position - a.origin, along));
    let overlap = min(dot(outward, normal), 0.0);
    return vec4f(position, overlap + length(outward - normal * overlap));
}

// `deepest`, and if the segments lie along each other, the ends of the stretch where they do.
fn segments_manifold(a: Segment, b: Segment, normal: vec3f, deepest: vec4f, width: f32) -> Manifold {
    let rise = dot(a.direction, normal);
    let sine_squared = length_squared(cross(a.direction, b.direction));
    let along = (a.direction - normal * rise) / (1.0 - rise * rise);
    let side = cross(along, normal);
    let between = b.origin - a.origin;
    let sideways = vec2f(-width, width) * SIDEWAYS_WIDTHS;
    var span = trimmed_span(b.span, dot(between, along), dot(b.direction, along), a.span);
    span = trimmed_span(span, dot(between, side), dot(b.direction, side), sideways);
    let is_alongside = max(sine_squared, rise * rise) <= ALONGSIDE_SINE * ALONGSIDE_SINE;
    if !is_alongside || span.y - span.x < 2.0 * MERGE_WIDTHS * width {
        return single_point(normal, deepest);
    }
    let first = point_beside(a, along, segment_at(b, span.x), normal);
    let second = point_beside(a, along, segment_at(b, span.y), normal);
    return manifold_along_line(normal, first, second, deepest, width);
}
