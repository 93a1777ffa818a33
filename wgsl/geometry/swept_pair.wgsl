// The contacts of two bodies of any shapes and speeds, over one step.
//
// A contact is speculative: a plane that the solver lets the bodies close up to. For slow bodies the
// plane of the nearest points will do. Fast ones get the plane at their time of impact, which is found
// by conservative advancement, or none if they miss. Neither is taken to be thrown off its course.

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
    earlier: Earlier,
}

struct Found {
    // How many of `patches` are in use.
    count: u32,
    // A lower bound on the bodies' distance.
    clearance: f32,
    // Whether a contact closes in the step that is hard enough to change a body's course.
    struck: bool,
    // False if the driver cut a loop short. The rest then means nothing.
    complete: bool,
}

// What comes of two pieces. A patch without points is none.
struct Met {
    clearance: f32,
    touching: Touching,
    guard: Touching,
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
    return swept_pair.skin + swept_pair.swing + approach_along(swept_pair, normal);
}

// Fills `patches` with the contacts for the step.
fn find_patches(swept_pair: SweptPair) -> Found {
    let a = swept_pair.a;
    let b = swept_pair.b;
    let travel = relative_travel(swept_pair);
    let stopped = min(approach_along(swept_pair, NO_WAY) - length(travel), WIDEST_DEFLECTION * swept_pair.width);
    let around = swept_pair.skin + swept_pair.swing + LOOK_AHEAD * swept_pair.width + stopped + max(swept_pair.earlier.sink - swept_pair.width, 0.0);
    let is_convex = shape_is_convex(a.shape) & shape_is_convex(b.shape);
    let near_a = Zone(PlacedShape(a.shape, PiecePose(-swept_pair.offset, a.rotation)), -travel, around);
    var found = Found(0u, select(around, VAST, is_convex), false, false);
    var gathering = start_gathering();
    var walk_a = PieceWalk();
    var walk_b = start_piece_walk(b.shape, b.rotation);
    var of_b = PlacedShape();
    loop {
        var is_over = false;
        loop {
            if is_walk_over(walk_a) {
                of_b = next_piece(&walk_b, near_a).placed;
                walk_a = start_piece_walk(select(a.shape, NO_SHAPE, of_b.shape == NO_SHAPE), a.rotation);
            }
            let pose_b = PiecePose(swept_pair.offset + of_b.pose.position, of_b.pose.rotation);
            let of_a = next_piece(&walk_a, Zone(PlacedShape(of_b.shape, pose_b), travel, around));
            let pose_a = of_a.placed.pose;
            if of_a.placed.shape != NO_SHAPE {
                var piece_sweep = PieceSweep(
                    solid_of_piece(of_a),
                    solid_of(of_b.shape),
                    pose_a.rotation,
                    pose_b.rotation,
                    pose_a.position - a.centre,
                    of_b.pose.position - b.centre,
                    pose_b.position - pose_a.position,
                    Held(),
                );
                if is_triangle(piece_sweep.a) && !is_no_way(swept_pair.earlier.normal) {
                    piece_sweep.held = held_by_triangle(swept_pair.earlier, piece_sweep);
                }
                let met = meet_pieces(piece_sweep, swept_pair, select(NO_WAY, swept_pair.guess, is_convex));
                note_piece_sweep(met, swept_pair.width, &found, &gathering);
            }
            is_over = !HAS_PIECES | (is_walk_over(walk_a) & is_walk_over(walk_b));
            if is_over | is_gathering_full(gathering) { break; }
        }
        if HAS_PIECES && gathering.used != 0u {
            merge_patches(&gathering, swept_pair.skin, swept_pair.width);
        }
        if is_over { break; }
    }
    if HAS_PIECES {
        found.count = list_patches(gathering);
    }
    found.complete = loops_ran_in_full();
    return found;
}

fn note_piece_sweep(met: Met, width: f32, found: ptr<function, Found>, gathering: ptr<function, Gathering>) {
    let touches = met.touching.manifold.count > 0u;
    let guards = met.guard.manifold.count > 0u;
    (*found).clearance = min((*found).clearance, met.clearance);
    (*found).struck |= touches & (met.touching.strike <= 1.0) & (met.touching.blow > STRIKING * width);
    if HAS_PIECES {
        if touches {
            gather_patch(gathering, met.touching);
        }
        if guards {
            gather_guard(gathering, met.guard);
        }
    } else {
        // With one pair of pieces there is nothing to merge.
        patches[0] = met.guard;
        patches[1] = met.guard;
        if touches {
            patches[0] = met.touching;
        }
        (*found).count = u32(touches) + u32(guards);
    }
}

// Each round takes one glance. The first is at the step's start. A fast pair then advances until it
// touches, and takes its points there. If B could go on to pierce A, the same is done for a ball at
// its heart: the solver follows points along straight lines, so a body that is struck off centre
// could spin on through a wall without any of them closing.
//
// A slow pair whose plane would stop it takes a second glance at that time, in case it will just miss,
// as a peg does the rim of its hole.
fn meet_pieces(pieces: PieceSweep, swept_pair: SweptPair, guess: vec3f) -> Met {
    let travel = relative_travel(swept_pair);
    var met = Met();
    var piece_sweep = pieces;
    var is_heart = false;
    var is_second = false;
    var touch_time = 0.0;
    var tolerance = TOUCH_WIDTHS * min(swept_pair.width, pieces.b.width);
    var advances = 0u;
    var glance = Glance(0.0, swept_pair_reach(swept_pair, NO_WAY), guess, true, true);
    loop {
        let later = piece_sweep_at(piece_sweep, swept_pair, glance.time);
        let seen = glance_at(later, swept_pair, glance);
        let gap = seen.gap;
        let touching = touching_from(later, swept_pair, seen.manifold, glance.time);
        let closing = piece_sweep_swing(piece_sweep, swept_pair, gap.normal) - dot(travel, gap.normal);
        var is_advancing = !glance.wants_points;
        var may_miss = false;
        touch_time = select(glance.time, touch_time, is_second);
        if glance.is_first {
            met.clearance = gap.separation;
            if gap.separation > swept_pair_reach(swept_pair, gap.normal) { break; }
            let approach = -dot(travel, gap.normal);
            let slide = length(travel + gap.normal * approach);
            let askew = slide + (closing - approach);
            let is_oblique = (length(travel) + swept_pair.swing > swept_pair.fast) & (askew > ASKEW * swept_pair.width);
            is_advancing = is_oblique & (gap.separation > max(tolerance, swept_pair.touch));
            touch_time = max(gap.separation, 0.0) / max(approach, 1e-20);
            let may_fit = !(shape_is_convex(swept_pair.a.shape) & shape_is_convex(swept_pair.b.shape) & swept_pair.a.is_solid);
            may_miss = may_fit & !is_advancing & (touching.manifold.count > 0u) & (touching.strike <= HORIZON)
                & (min(gap.separation, slide * touching.strike) > tolerance);
        }
        if is_second {
            let cosine = dot(gap.normal, met.touching.manifold.normal);
            if (gap.separation > tolerance) & (cosine <= select(FACING_COSINE, SNAP_COSINE, touching.manifold.count > 0u)) {
                met.touching = touching;
            }
        } else if glance.wants_points {
            if is_heart {
                met.guard = touching;
                met.guard.manifold.count *= u32(touching.blow > 0.0);
                break;
            }
            // After a miss, the first points are kept only if they cannot act in this step.
            met.touching = touching;
            met.touching.manifold.count *= u32(!is_advancing | (touching.strike > HORIZON));
        }

        let left = 1.0 - glance.time;
        is_second = may_miss;
        if may_miss {
            glance = Glance(touching.strike, (1.0 + HORIZON) * glance.margin, touching.manifold.normal, true, false);
        } else if !is_advancing {
            let is_piercing = (1.0 - touch_time) * length(travel) >= PIERCING * pieces.b.width;
            if pieces.b.kind == SHAPE_SPHERE || !is_piercing { break; }
            let middle = turn(pieces.rotation_b, pieces.b.middle);
            piece_sweep.b = ball_solid(HEART_WIDTHS * pieces.b.width);
            piece_sweep.arm_b += middle;
            piece_sweep.offset += middle;
            is_heart = true;
            tolerance = TOUCH_WIDTHS * pieces.b.width;
            advances = 0u;
            glance = Glance(0.0, VAST, NO_WAY, false, false);
        } else if gap.separation <= tolerance || advances == MOST_ADVANCES {
            let rest = swept_pair.skin + swept_pair.swing + left * approach_along(swept_pair, NO_WAY);
            glance = Glance(glance.time, rest + DEEP_WIDTHS * swept_pair.width, gap.normal, true, false);
        } else {
            // The gap cannot close faster than the approach along its normal, with what turning adds.
            let room = gap.separation - 0.5 * tolerance;
            if closing * left < room { break; }
            let time = glance.time + room / closing;
            let fastest = length(travel) + piece_sweep_swing(piece_sweep, swept_pair, NO_WAY);
            advances += 1u;
            glance = Glance(time, fastest * (1.0 - time) + tolerance, gap.normal, false, false);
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
