// A box against a box.
//
// The fifteen separating axes give the normal, which is confirmed by finding a point as close as it
// promises. Otherwise a corner is nearest to an edge or to another corner, and the sixteen corners
// are searched.

fn collide_boxes(duo: Duo, margin: f32, fallback: vec3f) -> Proximity {
    let block = local_box(duo.a.size, duo.offset);
    let axes = duo.axes_b;
    let half = duo.b.size;
    let face_a = best_box_face(block, box_shadow(axes, half), fallback, duo.width);
    let face = best_parting(block, transpose(axes), half, face_a);
    var best = best_across_edge(block, axes, half, face);
    best = best_across_edge(block, mat3x3f(axes[1], axes[2], axes[0]), half.yzx, best);
    best = best_across_edge(block, mat3x3f(axes[2], axes[0], axes[1]), half.zxy, best);
    if best.separation > margin {
        return apart_by(best.separation);
    }
    let good_enough = best.separation - SLACK_WIDTHS * duo.width;
    var preferred = select(best.normal, face.normal, face.separation >= good_enough);
    preferred = select(preferred, face_a.normal, face_a.separation >= good_enough);
    return contact_of_boxes(duo, block, preferred, best, margin);
}

// The best of `so_far` and the axes square to both an edge of A and the first of B's `axes`.
fn best_across_edge(block: LocalBox, axes: mat3x3f, half: vec3f, so_far: Parting) -> Parting {
    let crossed = crossed_with_axes(axes[0]);
    let reach = abs(crossed.directions * axes[1]) * half.y + abs(crossed.directions * axes[2]) * half.z;
    return best_parting(block, crossed.directions, reach + crossed.ruled_out, so_far);
}

// Tries the preferred normal, the best one, and then that of the nearest corner.
fn contact_of_boxes(duo: Duo, block: LocalBox, preferred: vec3f, best: Parting, margin: f32) -> Proximity {
    let slack = SLACK_WIDTHS * duo.width;
    var normal = preferred;
    var is_at_corner = false;
    var corner = vec4f();
    var found: Manifold;
    loop {
        found = boxes_along(duo, block, normal);
        let least = least_separation(found);
        if least <= select(best.separation, corner.w, is_at_corner) + slack {
            break;
        }
        if is_at_corner {
            found = single_point(normal, corner);
            break;
        }
        if any(normal != best.normal) {
            normal = best.normal;
            continue;
        }
        if found.count > 0u && best.separation <= 0.0 {
            break;
        }
        let nearest = nearest_at_corner(duo, block);
        corner = vec4f(nearest[0], length(nearest[1]));
        // Between very long edges, rounding can make the right axis seem to miss.
        if least < corner.w - slack {
            break;
        }
        if best.separation <= 0.0 || corner.w <= NOISE_WIDTHS * duo.width {
            found = single_point(normal, vec4f(corner.xyz, best.separation));
            break;
        }
        if corner.w > margin {
            found.count = 0u;
            break;
        }
        normal = nearest[1] / corner.w;
        is_at_corner = true;
    }
    if found.count == 0u {
        return apart_by(corner.w);
    }
    return near_at(found);
}

// The points at which the boxes face each other along `normal`, if they do.
fn boxes_along(duo: Duo, block: LocalBox, normal: vec3f) -> Manifold {
    let half = duo.b.size;
    let in_b = normal * duo.axes_b;
    let corner = half * signs_of(-in_b);
    if greatest_of(max(abs(normal), abs(in_b))) > FACING_COSINE {
        let facing = greatest_axis(abs(in_b));
        let sides = duo.axes_b * mat3x3f(facing * corner, facing.zxy * half, facing.yzx * half);
        return clip_rectangle(box_face_towards(block, normal), sides[0], sides[1], sides[2], duo.width);
    }

    let along = least_axis(abs(in_b));
    let edge_b = centred_segment(duo.axes_b * (corner * (1.0 - along)), duo.axes_b * along, dot(half, along));
    let edge_a = support_edge(block, normal);
    let nearest = nearest_on_segments(edge_a, edge_b);
    // Edges that pass beside each other count as farther by the miss, which rejects the axis.
    let way = nearest[1] - nearest[0];
    let deepest = vec4f(nearest[1], dot(way, normal) + length(cross(way, normal)));
    return segments_manifold(edge_a, edge_b, normal, deepest, duo.width);
}

// Of the pairs of points of which one is a corner, the nearest: its point on B, and the way there
// from its point on A.
fn nearest_at_corner(duo: Duo, block: LocalBox) -> array<vec3f, 2> {
    let half = duo.b.size;
    var nearest = array(NO_WAY, NO_WAY);
    var least = VAST;
    var corner = 0u;
    loop {
        let is_high = (vec3u(corner) & vec3u(1u, 2u, 4u)) != vec3u();
        let corner_b = duo.axes_b * select(-half, half, is_high);
        let outward = out_of_box(block, corner_b);
        if length_squared(outward) < least {
            nearest = array(corner_b, outward);
            least = length_squared(outward);
        }
        let corner_a = select(block.low, block.high, is_high);
        let on_b = duo.axes_b * clamp(corner_a * duo.axes_b, -half, half);
        if length_squared(on_b - corner_a) < least {
            nearest = array(on_b, on_b - corner_a);
            least = length_squared(on_b - corner_a);
        }
        corner += 1u;
        if corner == 8u { break; }
    }
    return nearest;
}
