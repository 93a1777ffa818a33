// A capsule against a capsule.

fn collide_capsules(duo: Duo, margin: f32, fallback: vec3f) -> Proximity {
    let span = vec2f(-duo.a.size.y, duo.a.size.y) - duo.offset.y;
    let a = Segment(vec3f(-duo.offset.x, 0.0, -duo.offset.z), ALONG_Y, span);
    let b = centred_segment(NO_WAY, duo.axes_b[1], duo.b.size.y);
    let nearest = nearest_on_segments(a, b);
    let apart = distance(nearest[0], nearest[1]);
    if apart - duo_radii(duo) > margin {
        return apart_by(apart - duo_radii(duo));
    }
    let has_direction = apart > NOISE_WIDTHS * duo.width;
    let where_cores_meet = normal_where_cores_meet(b.direction, away_from_y(fallback));
    let normal = select(where_cores_meet, (nearest[1] - nearest[0]) / apart, has_direction);
    let cores = segments_manifold(a, b, normal, vec4f(nearest[1], apart), duo.width);
    return near_at(rounded_manifold(cores, duo.a.radius, duo.b.radius));
}

// The shortest way out is square to both segments.
fn normal_where_cores_meet(direction_b: vec3f, fallback: vec3f) -> vec3f {
    let square = cross(ALONG_Y, direction_b);
    let sine = length(square);
    return select(fallback, square * (sign_of(dot(square, fallback)) / sine), sine > PARALLEL_SINE);
}
