// Takes a shape apart into the convex pieces that lie near something.
//
// Trees are walked by their skip links, so there is no stack to overflow. They nest two deep: a
// compound's part may be a mesh, and no deeper.

// All that is within `around` of a shape as it moves by `travel`. With no shape, it is a point.
struct Zone {
    placed: PlacedShape,
    travel: vec3f,
    around: f32,
}

// What is left of the search of one tree.
struct TreeSearch {
    word: u32,
    end: u32,
    // That of the shape whose tree it is, as is the pose.
    kind: u32,
    pose: PiecePose,
    // The zone in that frame, as bounds and their travel.
    low: vec3f,
    high: vec3f,
    travel: vec3f,
}

struct PieceWalk {
    // A shape that is yet to be looked into, if any.
    waiting: PlacedShape,
    search: TreeSearch,
    // The whole shape. While a mesh within it is searched, the word at which its own search goes on, or else 0.
    shape: u32,
    rotation: vec4f,
    resume: u32,
}

struct Piece {
    // A convex shape or a triangle, or `NO_SHAPE` after the last.
    placed: PlacedShape,
    // For a triangle, the kind of the shape that it is from. Otherwise 0.
    surface: u32,
}

fn start_piece_walk(shape: u32, rotation: vec4f) -> PieceWalk {
    return PieceWalk(PlacedShape(shape, PiecePose(NO_WAY, rotation)), TreeSearch(), shape, rotation, 0u);
}

fn is_walk_over(walk: PieceWalk) -> bool {
    return (walk.waiting.shape == NO_SHAPE) & (walk.search.word == walk.search.end) & (walk.resume == 0u);
}

fn solid_of_piece(piece: Piece) -> Solid {
    if HAS_PIECES && piece.surface != 0u {
        return triangle_solid(piece.surface, piece.placed.shape);
    }
    return solid_of(piece.placed.shape);
}

// The next piece that may be in the zone.
fn next_piece(walk: ptr<function, PieceWalk>, zone: Zone) -> Piece {
    var now = *walk;
    var piece = Piece();
    loop {
        if now.waiting.shape != NO_SHAPE && !shape_is_convex(now.waiting.shape) {
            let resume = now.resume;
            now.resume = select(0u, now.search.word, now.search.word < now.search.end);
            now.search = start_tree_search(now.waiting, zone);
            now.search.word = max(now.search.word, resume);
            now.waiting.shape = NO_SHAPE;
        }
        piece.placed = now.waiting;
        now.waiting.shape = NO_SHAPE;
        if !HAS_PIECES || piece.placed.shape != NO_SHAPE { break; }

        var search = now.search;
        let leaf = next_leaf(&search);
        now.search.word = search.word;
        if leaf == 0u {
            now.waiting = PlacedShape(select(NO_SHAPE, now.shape, now.resume != 0u), PiecePose(NO_WAY, now.rotation));
        } else if search.kind == SHAPE_COMPOUND {
            now.waiting = placed_part(leaf, search.pose);
        } else {
            piece = Piece(PlacedShape(leaf, search.pose), search.kind);
        }
        if piece.surface != 0u || is_walk_over(now) { break; }
    }
    *walk = now;
    return piece;
}

// A short travel is made part of the bounds.
fn start_tree_search(placed: PlacedShape, zone: Zone) -> TreeSearch {
    let back = undone(placed.pose.rotation);
    var extent = array(NO_WAY, NO_WAY);
    if zone.placed.shape != NO_SHAPE {
        extent = shape_extent(zone.placed.shape, after(back, zone.placed.pose.rotation));
    }
    let travel = turn(back, zone.travel);
    let origin = turn(back, zone.placed.pose.position - placed.pose.position);
    let short = select(NO_WAY, travel, all(abs(travel) <= extent[1] - extent[0]));
    let around = zone.around + abs(origin) * ROUNDING_SHARE;
    let low = origin + (extent[0] + min(short, NO_WAY) - around);
    let high = origin + (extent[1] + max(short, NO_WAY) + around);
    let head = shapes[placed.shape];
    return TreeSearch(head.x, head.y, head.w, placed.pose, low, high, travel - short);
}

// The word of the next part or triangle whose bounds the zone meets, or 0.
fn next_leaf(search: ptr<function, TreeSearch>) -> u32 {
    let zone = *search;
    var word = zone.word;
    var leaf = 0u;
    if word < zone.end {
        loop {
            let low = shapes[word];
            let high = shapes[word + 1u];
            let is_met = zone_meets(zone, bitcast<vec3f>(low.xyz), bitcast<vec3f>(high.xyz));
            leaf = select(0u, high.w, is_met);
            word = select(low.w, word + 2u, is_met);
            if leaf != 0u || word >= zone.end { break; }
        }
    }
    (*search).word = word;
    return leaf;
}

// By separating axes: those of the bounds, and those square to the travel too.
fn zone_meets(zone: TreeSearch, low: vec3f, high: vec3f) -> bool {
    let nearest = low - zone.high;
    let farthest = high - zone.low;
    let overlaps = all(nearest <= max(zone.travel, NO_WAY)) & all(farthest >= min(zone.travel, NO_WAY));
    let size = farthest - nearest;
    let speed = abs(zone.travel);
    return overlaps & all(abs(cross(zone.travel, nearest + farthest)) <= speed.yzx * size.zxy + speed.zxy * size.yzx);
}
