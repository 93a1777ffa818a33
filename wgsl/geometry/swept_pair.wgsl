// The contacts of two bodies of any shapes and speeds, over one step.
//
// A contact is speculative: a plane that the solver lets the bodies close up to. For slow bodies the
// plane of the nearest points will do. Fast ones get the plane at their time of impact, which is found
// by conservative advancement, or none if they miss.

// A body's shape where it stands, and what it does in a step if nothing stops it, in world axes.
struct PosedBody {
    shape: u32,
    rotation: vec4f,
    // From its origin to its mass centre.
    centre: vec3f,
    // Whether it gives way, so that a mesh stands for its decomposition. Its shape is from the table
    // for the same.
    is_solid: bool,
    // Of its mass centre.
    travel: vec3f,
    // About that, as an axis times an angle.
    turn: vec3f,
}

struct SweptPair {
    a: PosedBody,
    // It is solid, and is neither a plane nor a height field.
    b: PosedBody,
    // From A's origin to B's.
    offset: vec3f,
    // What is within this gets a contact even if nothing moves.
    skin: f32,
    // What is within this touches already, and is not swept.
    touch: f32,
    // The most that turning advances the two surfaces.
    swing: f32,
    // The narrower body's width.
    width: f32,
    // The travel and swing above which the pair is swept.
    fast: f32,
    // The normal of the last step, or zero.
    guess: vec3f,
    // A unit vector that decides the normal where the geometry does not.
    fallback_normal: vec3f,
    // The share of the step after which either body is thrown off its course, or `VAST`.
    deflection: f32,
    earlier: Earlier,
}

// A convex piece of each body, placed from that body's origin.
struct Pieces {
    a: Piece,
    b: PlacedShape,
}

// Two pieces, and the bodies that they are of.
struct Meeting {
    swept_pair: SweptPair,
    piece_sweep: PieceSweep,
}

// What comes of two pieces, beside their patches.
struct Met {
    // A lower bound on the bodies' distance.
    clearance: f32,
    // Whether they pass each other only as long as neither is thrown off its course.
    is_in_doubt: bool,
}

// B's travel as A sees it.
fn relative_travel(swept_pair: SweptPair) -> vec3f {
    return swept_pair.b.travel - swept_pair.a.travel;
}

// How far the pair may close along `normal`, turning aside. It counts each body's own approach,
// since the other may be stopped dead. A zero `normal` stands for any direction.
fn approach_along(swept_pair: SweptPair, normal: vec3f) -> f32 {
    let along = max(dot(swept_pair.a.travel, normal), 0.0) + max(-dot(swept_pair.b.travel, normal), 0.0);
    return select(along, length(swept_pair.a.travel) + length(swept_pair.b.travel), is_no_way(normal));
}

fn swept_pair_reach(swept_pair: SweptPair, normal: vec3f) -> f32 {
    return swept_pair.skin + swept_pair.swing + approach_along(swept_pair, select(normal, NO_WAY, swept_pair.deflection <= 1.0));
}

// How near to B's way a piece of A must be to be looked at.
fn search_margin(swept_pair: SweptPair) -> f32 {
    let travel = length(relative_travel(swept_pair));
    let strays = approach_along(swept_pair, NO_WAY) - travel + max(1.0 - swept_pair.deflection, 0.0) * travel;
    let sunk = max(swept_pair.earlier.sink - swept_pair.width, 0.0);
    return swept_pair.skin + swept_pair.swing + LOOK_AHEAD * swept_pair.width + min(strays, WIDEST_DEFLECTION * swept_pair.width) + sunk;
}

// A walk over B's pieces, and for each over those of A that it may meet.
struct PairWalk {
    a: PieceWalk,
    b: PieceWalk,
    of_b: Piece,
}

fn start_pair_walk(swept_pair: SweptPair) -> PairWalk {
    return PairWalk(PieceWalk(), start_piece_walk(swept_pair.b.shape, swept_pair.b.rotation), Piece());
}

fn is_pair_walk_over(walk: PairWalk) -> bool {
    return !HAS_PIECES | (is_walk_over(walk.a) & is_walk_over(walk.b));
}

// A's shape is `NO_SHAPE` if this turn of the walk has found nothing. Only in a pair with a sensor can
// B's piece be a triangle.
fn next_pieces(walk: ptr<function, PairWalk>, swept_pair: SweptPair) -> Pieces {
    let a = swept_pair.a;
    let travel = relative_travel(swept_pair);
    let around = search_margin(swept_pair);
    var of_a = walk.a;
    if is_walk_over(of_a) {
        var of_b = walk.b;
        walk.of_b = next_piece(&of_b, Zone(PlacedShape(a.shape, PiecePose(-swept_pair.offset, a.rotation)), -travel, around));
        walk.b = of_b;
        of_a = start_piece_walk(select(a.shape, NO_SHAPE, walk.of_b.placed.shape == NO_SHAPE), a.rotation);
    }
    let b = walk.of_b.placed;
    var near_b = PlacedShape(b.shape, PiecePose(swept_pair.offset + b.pose.position, b.pose.rotation));
    if walk.of_b.surface != 0u {
        near_b = PlacedShape(swept_pair.b.shape, PiecePose(swept_pair.offset, swept_pair.b.rotation));
    }
    let piece = next_piece(&of_a, Zone(near_b, travel, around));
    walk.a = of_a;
    return Pieces(piece, b);
}

fn piece_sweep_of(pieces: Pieces, swept_pair: SweptPair) -> PieceSweep {
    let a = pieces.a.placed.pose;
    let b = pieces.b.pose;
    let offset = (swept_pair.offset + b.position) - a.position;
    var piece_sweep = PieceSweep(solid_of_piece(pieces.a), solid_of(pieces.b.shape), a.rotation, b.rotation, a.position - swept_pair.a.centre, b.position - swept_pair.b.centre, offset, Held());
    if is_triangle(piece_sweep.a) && !is_no_way(swept_pair.earlier.normal) {
        piece_sweep.held = held_by_triangle(swept_pair.earlier, piece_sweep);
    }
    return piece_sweep;
}

// With `is_heart`, a small ball at the middle of B takes B's place.
fn heart_if(is_heart: bool, whole: PieceSweep) -> PieceSweep {
    var piece_sweep = whole;
    if is_heart {
        let middle = turn(whole.rotation_b, whole.b.middle);
        piece_sweep.b = ball_solid(HEART_WIDTHS * whole.b.width);
        piece_sweep.arm_b += middle;
        piece_sweep.offset += middle;
    }
    return piece_sweep;
}

// Writes the contact of the two pieces with this index to twice that place in `patches`, and their guard
// to the next. A patch without points is none.
//
// Each round takes one glance. The first is at the step's start. A fast pair then advances until it
// touches, and takes its points there. If B could go on to pierce A, the same is done for a ball at
// its heart: the solver follows points along straight lines, so a body that is struck off centre
// could spin on through a wall without any of them closing.
//
// A slow pair whose plane would stop it takes a second glance at that time, in case it will just miss,
// as a peg does the rim of its hole.
//
// `meeting_at` reads the pieces again after each glance, which would otherwise have too few registers.
fn meet_pieces(index: u32) -> Met {
    let place = 2u * index;
    var meeting = meeting_at(index);
    let is_convex = shape_is_convex(meeting.swept_pair.a.shape) & shape_is_convex(meeting.swept_pair.b.shape);
    var met = Met(select(search_margin(meeting.swept_pair), VAST, is_convex), false);
    let width_b = meeting.piece_sweep.b.width;
    patches[place].normal.w = 0.0;
    patches[place + 1u].normal.w = 0.0;
    var is_heart = false;
    var is_second = false;
    var has_dropped = false;
    var touch_time = 0.0;
    var tolerance = TOUCH_WIDTHS * min(meeting.swept_pair.width, width_b);
    var advances = 0u;
    var glance = Glance(0.0, swept_pair_reach(meeting.swept_pair, NO_WAY), select(NO_WAY, meeting.swept_pair.guess, is_convex), true, true);
    loop {
        let seen = glance_at(piece_sweep_at(heart_if(is_heart, meeting.piece_sweep), meeting.swept_pair, glance.time), meeting.swept_pair, glance);
        meeting = meeting_at(index);
        let swept_pair = meeting.swept_pair;
        let piece_sweep = heart_if(is_heart, meeting.piece_sweep);
        let later = piece_sweep_at(piece_sweep, swept_pair, glance.time);
        let travel = relative_travel(swept_pair);
        let gap = seen.gap;
        var touching = touching_from(later, swept_pair, seen.manifold, glance.time);
        let closing = piece_sweep_swing(piece_sweep, swept_pair, gap.normal) - dot(travel, gap.normal);
        var is_advancing = !glance.wants_points;
        var may_miss = false;
        touch_time = select(glance.time, touch_time, is_second);
        if glance.is_first {
            met.clearance = min(met.clearance, gap.separation);
            if gap.separation > swept_pair_reach(swept_pair, gap.normal) { break; }
            let approach = -dot(travel, gap.normal);
            let slide = length(travel + gap.normal * approach);
            let askew = slide + (closing - approach);
            let is_oblique = (length(travel) + swept_pair.swing > swept_pair.fast) & (askew > ASKEW * swept_pair.width);
            is_advancing = is_oblique & (gap.separation > max(tolerance, swept_pair.touch));
            touch_time = max(gap.separation, 0.0) / max(approach, 1e-20);
            let may_fit = !(is_convex & swept_pair.a.is_solid);
            may_miss = may_fit & !is_advancing & (touching.manifold.count > 0u) & (touching.strike <= HORIZON)
                & (min(gap.separation, slide * touching.strike) > tolerance);
        }
        var keeps = glance.wants_points;
        if is_second {
            let cosine = dot(gap.normal, glance.guess);
            keeps = (gap.separation > tolerance) & (cosine <= select(FACING_COSINE, SNAP_COSINE, touching.manifold.count > 0u));
        } else if keeps {
            // After a miss, the first points are kept only if they cannot act in this step.
            let drops = select(is_advancing & (touching.strike <= HORIZON), touching.blow <= 0.0, is_heart);
            has_dropped = drops & (touching.manifold.count > 0u);
            touching.manifold.count *= u32(!drops);
        }
        if keeps {
            put_patch(place + u32(is_heart), touching);
            if is_heart { break; }
        }

        let left = 1.0 - glance.time;
        is_second = may_miss;
        if may_miss {
            glance = Glance(touching.strike, (1.0 + HORIZON) * glance.margin, touching.manifold.normal, true, false);
        } else if !is_advancing {
            let is_piercing = (1.0 - touch_time) * length(travel) >= PIERCING * width_b;
            if piece_sweep.b.kind == SHAPE_SPHERE || !is_piercing { break; }
            is_heart = true;
            tolerance = TOUCH_WIDTHS * width_b;
            advances = 0u;
            glance = Glance(0.0, VAST, NO_WAY, false, false);
        } else if gap.separation <= tolerance || advances == MOST_ADVANCES {
            let rest = swept_pair.skin + swept_pair.swing + left * approach_along(swept_pair, NO_WAY);
            glance = Glance(glance.time, rest + DEEP_WIDTHS * swept_pair.width, gap.normal, true, false);
        } else {
            // The gap cannot close faster than the approach along its normal, with what turning adds.
            let room = gap.separation - 0.5 * tolerance;
            let limit = select(swept_pair.deflection, VAST, is_heart);
            let misses = closing * (min(limit, 1.0) - glance.time) < room;
            if misses && limit > 1.0 {
                met.is_in_doubt = has_dropped & !is_heart;
                break;
            }
            // Past a deflection the way is unknown, so all that is in reach from there is guarded.
            let time = select(glance.time + room / closing, limit, misses);
            let rest = swept_pair.skin + swept_pair.swing + (1.0 - time) * approach_along(swept_pair, NO_WAY) + DEEP_WIDTHS * swept_pair.width;
            let fastest = length(travel) + piece_sweep_swing(piece_sweep, swept_pair, NO_WAY);
            advances += 1u;
            glance = Glance(time, select(fastest * (1.0 - time) + tolerance, rest, misses), gap.normal, misses, false);
        }
    }
    return met;
}

// Takes a manifold from `time` back to the step's start, along the straight lines on which the solver
// will bring its points together again.
fn touching_from(piece_sweep: PieceSweep, swept_pair: SweptPair, manifold: Manifold, time: f32) -> Touching {
    let travel = relative_travel(swept_pair);
    let normal = manifold.normal;
    let offset = swept_pair.offset + swept_pair.b.centre - swept_pair.a.centre + travel * time;
    let points = shifted_manifold(manifold, vec4f(piece_sweep.arm_b, 0.0)).points;
    let arms = mat4x3f(points[0].xyz, points[1].xyz, points[2].xyz, points[3].xyz);
    let at_centre = dot(travel - cross(swept_pair.a.turn, offset), normal);
    let closing = cross(swept_pair.b.turn - swept_pair.a.turn, normal) * arms - at_centre;
    let then = manifold_separations(manifold);
    let before = max(then + closing * time, min(then, vec4f()));
    let closes = (closing > vec4f(1e-20)) & (then < vec4f(VAST));
    let strikes = select(vec4f(VAST), max(before, vec4f()) / closing, closes);
    let blows = select(vec4f(), closing, closes);
    return Touching(
        Manifold(normal, manifold.count, array(
            vec4f(arms[0], before.x),
            vec4f(arms[1], before.y),
            vec4f(arms[2], before.z),
            vec4f(arms[3], before.w),
        )),
        offset,
        time,
        min(least_of(strikes.xyz), strikes.w),
        max(greatest_of(blows.xyz), blows.w),
        rounding_between(piece_sweep.a, piece_sweep.b, piece_sweep.rotation_a, piece_sweep.rotation_b, normal),
    );
}
