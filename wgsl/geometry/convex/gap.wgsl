// The direction in which two convex solids are farthest apart, or overlap least.
//
// Solids that are apart are measured by GJK. Those that overlap are lifted just clear along a guess
// and measured there, which gives a better guess, until it settles. Only a deep overlap tries other
// ways out.

// The error of a coordinate after a few operations, as a share of it.
const ROUNDING_SHARE = 2.4e-7f;
// GJK gives up after this many rounds that seem to bring it no nearer.
const MOST_STALLS = 4u;

// Where a search starts, in the order in which they are tried. The first from between the middles
// probes for a lift that parts the solids, and the second does without.
const START_AT_GUESS = 0u;
const START_PROBING = 1u;
const START_BETWEEN = 2u;
const START_AT_FACE_OF_A = 3u;
const START_AT_FACE_OF_B = 4u;
const PROBING_LIFTS = vec4f(0.0, 1.0, 4.0, 16.0);

struct Gap {
    // From A to B.
    normal: vec3f,
    // Between the solids' shadows on the normal, and so never more than their distance.
    separation: f32,
    // The point of B's core that is nearest to A. It means nothing beyond the margin.
    on_b: vec3f,
}

// A gap that is either the answer, or has a guess or zero for its normal.
struct FirstGap {
    gap: Gap,
    is_final: bool,
}

// One search, whose gap is between the cores.
struct GapSearch {
    simplex: Simplex,
    gap: Gap,
}

// The point of B's core that is lowest along `normal`.
fn lowest_of_b(duo: Duo, normal: vec3f) -> vec3f {
    return duo.axes_b * farthest_point(duo.b, -normal * duo.axes_b);
}

// In A's frame.
fn middle_of_b(duo: Duo) -> vec3f {
    return duo.axes_b * duo.b.middle + duo.offset;
}

// The difference that is lowest along `normal`.
fn support_point(duo: Duo, normal: vec3f) -> SupportPoint {
    let on_b = lowest_of_b(duo, normal);
    return SupportPoint(on_b + (duo.offset - farthest_point(duo.a, normal)), on_b);
}

// The greatest gap, or the first that is found above `margin`. `guess` is a unit vector near the
// answer, or zero. `fallback` is one that decides between equals.
fn gap_of_solids(duo: Duo, margin: f32, guess: vec3f, fallback: vec3f) -> Gap {
    let first = gap_against_face(duo, margin);
    if first.is_final {
        return first.gap;
    }
    let cores = search_for_gap(duo, margin + duo_radii(duo), select(guess, first.gap.normal, is_no_way(guess)), fallback);
    return Gap(cores.normal, cores.separation - duo_radii(duo), cores.on_b);
}

// The answer, if B lies plainly over a face of a plane, box or triangle, as on any floor.
fn gap_against_face(duo: Duo, margin: f32) -> FirstGap {
    let a = duo.a;
    let middle = middle_of_b(duo);
    let is_box = a.kind == SHAPE_BOX;
    if !(is_box | is_plane(a) | is_triangle(a)) {
        return FirstGap(Gap(), false);
    }
    let front = triangle_normal(a.corners);
    var normal = a.size;
    var on_face = NO_WAY;
    if is_box {
        normal = greatest_axis(abs(middle) - a.size) * signs_of(middle);
        on_face = normal * a.size;
    }
    if is_triangle(a) {
        normal = front * sign_of(dot(front, middle - a.corners[0]));
        on_face = a.corners[0];
    }
    let on_b = lowest_of_b(duo, normal);
    let height = dot(normal, duo.offset - on_face) + dot(normal, on_b);
    let gap = Gap(normal, height - duo.b.radius, on_b);

    // Nearer to the rim than it is deep, the point has a shorter way out.
    let point = on_b + duo.offset;
    let inset = max(-height, 0.0);
    var is_over = all(abs(point) + inset - a.size <= abs(normal) * VAST);
    if is_triangle(a) {
        let corners = a.corners;
        let sides = vec3f(distance(corners[0], corners[1]), distance(corners[1], corners[2]), distance(corners[2], corners[0]));
        is_over = all(triangle_insets(corners, point, front) >= inset * sides);
    }
    let is_final = (gap.separation > margin) | is_plane(a) | (is_over & (inset < DEEP_WIDTHS * duo.width));
    if is_triangle(a) && !is_final {
        return gap_beside_triangle(duo, margin, gap);
    }
    return FirstGap(gap, is_final);
}

// Most triangles lie beside B, which the way from them to its middle shows. For a ball that way is
// the answer.
fn gap_beside_triangle(duo: Duo, margin: f32, over_face: Gap) -> FirstGap {
    let way = unit_or(out_of_triangle(duo.a.corners, middle_of_b(duo)), NO_WAY);
    let difference = lowest_of_b(duo, way) + (duo.offset - farthest_of_triangle(duo.a.corners, way));
    let separation = dot(difference, way) - duo.b.radius;
    let is_final = (separation > margin) | (duo.b.kind == SHAPE_SPHERE);
    if is_no_way(way) || !(is_final || separation > over_face.separation) {
        return FirstGap(over_face, false);
    }
    return FirstGap(Gap(way, separation, over_face.on_b), is_final);
}

// The gap between the cores, which is also what `margin` is for.
fn search_for_gap(duo: Duo, margin: f32, guess: vec3f, fallback: vec3f) -> Gap {
    let middles = middle_of_b(duo) - duo.a.middle;
    let between = select(fallback, normalize(middles), length(middles) > NOISE_WIDTHS * duo.width);
    var best = Gap(between, -VAST, NO_WAY);
    var start = select(START_AT_GUESS, START_PROBING, is_no_way(guess));
    loop {
        var search = start_search(duo, start, select(between, guess, start == START_AT_GUESS));
        let probes = descend_to_gap(duo, &search, margin, start == START_PROBING);
        let is_stuck = probes == 4u;
        let is_apart = start == START_PROBING && probes == 0u;
        if is_apart || (!is_stuck && search.gap.separation > best.separation) {
            best = search.gap;
        }
        let may_stop = !is_stuck & (start != START_AT_FACE_OF_A);
        if is_apart | (may_stop & (best.separation > -DEEP_WIDTHS * duo.width)) | (start == START_AT_FACE_OF_B) { break; }
        start += select(1u, 2u, start == START_PROBING && !is_stuck);
    }
    return best;
}

// From `normal`, or from the best face of the solid that `start` names if it has any.
fn start_search(duo: Duo, start: u32, normal: vec3f) -> GapSearch {
    var solid = ball_solid(0.0);
    if start == START_AT_FACE_OF_A {
        solid = duo.a;
    } else if start == START_AT_FACE_OF_B {
        solid = duo.b;
    }
    var best = Gap(normal, -VAST, NO_WAY);
    var difference = NO_WAY;
    var index = 0u;
    loop {
        let face = flat_face(solid, index);
        let has_face = !is_no_way(face.xyz);
        let way = select(normal, select(face.xyz, duo.axes_b * -face.xyz, start == START_AT_FACE_OF_B), has_face);
        let vertex = support_point(duo, way);
        if dot(vertex.difference, way) > best.separation {
            best = Gap(way, dot(vertex.difference, way), vertex.on_b);
            difference = vertex.difference;
        }
        index = u32(face.w);
        if index == 0u || !has_face { break; }
    }
    return GapSearch(simplex_of(SupportPoint(difference, best.on_b)), best);
}

// Lifts and measures until the gap settles. If `is_probing`, it first tries ever greater lifts until
// one parts the cores, and gives how many failed: with none there is nothing left to do, and with
// all four nothing was found.
fn descend_to_gap(duo: Duo, search: ptr<function, GapSearch>, margin: f32, is_probing: bool) -> u32 {
    let probe = (*search).gap.normal * (DEEP_WIDTHS * duo.width);
    var probes = 0u;
    var is_descending = !is_probing;
    var lifts = 0u;
    if (*search).gap.separation > margin {
        return 0u;
    }
    loop {
        let before = (*search).gap;
        let noise = simplex_rounding((*search).simplex);
        let lift = max(max(LIFT_WIDTHS * duo.width, 16.0 * noise) - before.separation, 0.0);
        let shift = select(probe * PROBING_LIFTS[probes], before.normal * lift, is_descending);
        let is_apart = measure_cores(duo, search, margin, shift);
        let after_lift = (*search).gap.separation;
        var is_done: bool;
        if is_descending {
            lifts += 1u;
            let is_settled = after_lift - before.separation < PRECISION_WIDTHS * duo.width;
            is_done = !is_apart | (lift == 0.0) | is_settled | (lifts == MOST_LIFTS);
        } else {
            is_descending = is_apart;
            probes += u32(!is_apart);
            is_done = (probes == 0u) | (probes == 4u);
        }
        if is_done | (after_lift > margin) { break; }
    }
    return probes;
}

// How far off the heights of its vertices may be. On a vast solid that passes the tolerances.
fn simplex_rounding(simplex: Simplex) -> f32 {
    let at = simplex.differences;
    return ROUNDING_SHARE * greatest_of(max(max(abs(at[0]), abs(at[1])), abs(at[2])));
}

// Runs GJK with B moved by `shift`, and says whether the cores are then apart. The simplex carries
// over between calls, since a shift moves all its vertices alike.
fn measure_cores(duo: Duo, search: ptr<function, GapSearch>, margin: f32, shift: vec3f) -> bool {
    let tolerance = PRECISION_WIDTHS * duo.width;
    var simplex = (*search).simplex;
    var best = (*search).gap;
    var least_distance = VAST;
    var stalls = 0u;
    var rounds = 0u;
    var is_inside = false;
    loop {
        let nearest = nearest_on_simplex(simplex, shift);
        is_inside = nearest.clearance <= 0.0 || nearest.distance < tolerance;
        let earlier = vec4(simplex.count < 4u, vec3u(1u, 2u, 3u) < vec3u(simplex.count));
        best.on_b = select(simplex.on_b * nearest.weights, best.on_b, is_inside);
        simplex = reduced_simplex(simplex, select(nearest.weights > vec4f(), earlier, is_inside));
        if is_inside { break; }

        let normal = nearest.normal;
        let vertex = support_point(duo, normal);
        let gap = dot(vertex.difference, normal);
        let is_settled = nearest.distance - (gap + dot(normal, shift)) < tolerance;
        let gains = gap > best.separation;
        if gains | is_settled {
            best = Gap(normal, gap, best.on_b);
        }
        stalls += u32(!gains & (nearest.distance >= least_distance));
        least_distance = min(least_distance, nearest.distance);
        rounds += 1u;
        let is_stuck = (stalls == MOST_STALLS) | (rounds == MOST_GAP_ITERATIONS) | simplex_has(simplex, vertex.difference);
        if is_settled | (gap > margin) | is_stuck { break; }
        simplex = grown_simplex(simplex, vertex);
    }
    *search = GapSearch(simplex, best);
    return !is_inside && best.separation + dot(best.normal, shift) > 0.0;
}
