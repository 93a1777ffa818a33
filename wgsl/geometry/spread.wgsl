// The choice of at most four points from any number, in no order.
//
// It starts from the deepest point. Each further one is the point that would touch first if the body
// tipped over those chosen so far. The caller offers all its points, and does so again for as long
// as `choose_offered` asks for that.

struct Spread {
    // The points chosen so far, the last one first, across the normal.
    flat: array<vec2f, 3>,
    chosen: Manifold,
    across: mat2x3f,
    least: f32,
    // Heights below this count for little. If it is negative they count for nothing.
    closing: f32,
    width: f32,
    // The best point of this round.
    offer: vec4f,
    score: f32,
}

// `least` is the least of the points' separations.
fn start_spread(normal: vec3f, least: f32, closing: f32, width: f32) -> Spread {
    let second = perpendicular(normal);
    let across = mat2x3f(cross(second, normal), second);
    return Spread(array<vec2f, 3>(), no_manifold(normal), across, least, closing, width, vec4f(), -VAST);
}

fn offer_point(spread: ptr<function, Spread>, point: vec4f) {
    let now = *spread;
    let flat = point.xyz * now.across;
    // Among equally deep points the outermost, in a direction to which no upright edge is square.
    var score = select(-VAST, dot(flat, vec2f(0.8, 0.6)), point.w <= now.least + NOISE_WIDTHS * now.width);
    if now.chosen.count > 0u {
        let away = distance_from_flat(flat, now.flat);
        let height = select(point.w - now.least + LEVEL_WIDTHS * now.width + now.closing, 1.0, now.closing < 0.0);
        score = select(-VAST, away / height, away > MERGE_WIDTHS * now.width);
    }
    if score > now.score {
        (*spread).score = score;
        (*spread).offer = point;
    }
}

// Takes the best point that was offered, and says whether to go round again.
fn choose_offered(spread: ptr<function, Spread>) -> bool {
    let now = *spread;
    if now.score == -VAST {
        return false;
    }
    let count = now.chosen.count;
    let points = now.chosen.points;
    // The second is across from the first. Four that are solved in that order make stacks lean.
    (*spread).chosen.points = array(
        select(points[0], now.offer, count == 0u),
        one_of_four(now.offer, now.offer, points[1], points[2], count),
        select(now.offer, points[1], count == 3u),
        now.offer,
    );
    (*spread).chosen.count = count + 1u;
    let flat = now.offer.xyz * now.across;
    let is_first = count == 0u;
    (*spread).flat = array(flat, select(now.flat[0], flat, is_first), select(now.flat[1], flat, is_first));
    (*spread).score = -VAST;
    return count < 3u;
}

// From the triangle with these corners, of which two or all may be the same.
fn distance_from_flat(point: vec2f, corners: array<vec2f, 3>) -> f32 {
    let first = beside_flat_side(point, corners[0], corners[1]);
    let second = beside_flat_side(point, corners[1], corners[2]);
    let third = beside_flat_side(point, corners[2], corners[0]);
    let turns = sign(vec3f(first.y, second.y, third.y));
    let is_within = abs(turns.x + turns.y + turns.z) == 3.0;
    return select(sqrt(min(first.x, min(second.x, third.x))), 0.0, is_within);
}

// The squared distance from a side, and a number whose sign says on which hand the point is.
fn beside_flat_side(point: vec2f, start: vec2f, end: vec2f) -> vec2f {
    let along = end - start;
    let away = point - start;
    let rest = away - along * saturate(dot(away, along) / max(dot(along, along), 1e-30));
    return vec2f(dot(rest, rest), along.x * away.y - along.y * away.x);
}
