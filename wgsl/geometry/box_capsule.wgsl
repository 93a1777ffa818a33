// A box, as A, against a capsule.

fn collide_box_and_capsule(duo: Duo, margin: f32, fallback: vec3f) -> Proximity {
    let block = local_box(duo.a.size, duo.offset);
    let half_height = duo.b.size.y;
    let core = centred_segment(NO_WAY, duo.axes_b[1], half_height);
    let face = best_box_face(block, abs(core.direction) * half_height, fallback, duo.width);
    let crossed = crossed_with_axes(core.direction);
    let best = best_parting(block, crossed.directions, crossed.ruled_out, face);
    if best.separation - duo.b.radius > margin {
        return apart_by(best.separation - duo.b.radius);
    }

    var normal = best.normal;
    var deepest = vec4f(segment_at(core, half_height * sign_of(-dot(core.direction, normal))), best.separation);
    if best.separation > NOISE_WIDTHS * duo.width {
        let position = nearest_on_core(block, core);
        let outward = out_of_box(block, position);
        normal = unit_or(outward, normal);
        deepest = vec4f(position, length(outward));
    } else if best.separation > face.separation {
        deepest = vec4f(nearest_on_segments(support_edge(block, normal), core)[1], best.separation);
    }
    if deepest.w - duo.b.radius > margin {
        return apart_by(deepest.w - duo.b.radius);
    }

    var cores: Manifold;
    if greatest_of(abs(normal)) > FACING_COSINE {
        cores = clip_segment(box_face_towards(block, normal), core, deepest, duo.width);
    } else {
        cores = segments_manifold(support_edge(block, normal), core, normal, deepest, duo.width);
    }
    return near_at(rounded_manifold(cores, 0.0, duo.b.radius));
}

fn slope_along_core(block: LocalBox, core: Segment, t: f32) -> f32 {
    return dot(out_of_box(block, segment_at(core, t)), core.direction);
}

// The point of `core`, which is outside the box and centred on zero, that is nearest to the box.
//
// Along the core, the slope of the squared distance only rises, and is linear between the planes of
// the box's faces. Its zero is bracketed by those planes and then interpolated.
fn nearest_on_core(block: LocalBox, core: Segment) -> vec3f {
    // Each is a place and the slope there.
    var start = vec2f(core.span.x, slope_along_core(block, core, core.span.x));
    var end = vec2f(core.span.y, slope_along_core(block, core, core.span.y));
    if start.y >= 0.0 || end.y <= 0.0 {
        return segment_at(core, select(end.x, start.x, start.y >= 0.0));
    }
    var plane = 0u;
    loop {
        let rate = core.direction[plane % 3u];
        let t = select(block.low, block.high, plane >= 3u)[plane % 3u] / rate;
        let here = vec2f(t, slope_along_core(block, core, t));
        let is_within = (abs(rate) > 1e-20) & (start.x < t) & (t < end.x);
        start = select(start, here, is_within & (here.y < 0.0));
        end = select(end, here, is_within & (here.y >= 0.0));
        plane += 1u;
        if plane == 6u { break; }
    }
    return segment_at(core, start.x + (end.x - start.x) * (start.y / (start.y - end.y)));
}
