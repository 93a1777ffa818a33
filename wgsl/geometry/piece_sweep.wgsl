// Two convex pieces as they move through a step, and what they are to each other at one time.

struct PieceSweep {
    a: Solid,
    // Neither a plane nor a triangle.
    b: Solid,
    rotation_a: vec4f,
    rotation_b: vec4f,
    // From each body's mass centre to its piece's origin.
    arm_a: vec3f,
    arm_b: vec3f,
    // From A's origin to B's.
    offset: vec3f,
    held: Held,
}

// What is asked of a sweep of two pieces.
struct Glance {
    // As a share of the step.
    time: f32,
    margin: f32,
    guess: vec3f,
    // Without this, only the gap.
    wants_points: bool,
    // Whether the points are wanted only if the step can close the gap along its normal.
    is_first: bool,
}

// In world axes.
struct Glimpse {
    // Its normal may be zero beyond the margin.
    gap: Parting,
    // It has no points if it is out of reach, or a neighbour covers it.
    manifold: Manifold,
}

// The pieces after this share of the step.
fn piece_sweep_at(piece_sweep: PieceSweep, swept_pair: SweptPair, time: f32) -> PieceSweep {
    var later = piece_sweep;
    if time != 0.0 {
        let turn_a = exp_map(swept_pair.a.turn * time);
        let turn_b = exp_map(swept_pair.b.turn * time);
        later.rotation_a = select(after(turn_a, piece_sweep.rotation_a), piece_sweep.rotation_a, is_no_way(swept_pair.a.turn));
        later.rotation_b = after(turn_b, piece_sweep.rotation_b);
        later.arm_a = turn(turn_a, piece_sweep.arm_a);
        later.arm_b = turn(turn_b, piece_sweep.arm_b);
        later.offset += relative_travel(swept_pair) * time - (later.arm_a - piece_sweep.arm_a) + (later.arm_b - piece_sweep.arm_b);
    }
    return later;
}

// The most that turning closes the gap along `normal` in a step. Zero stands for any direction.
fn piece_sweep_swing(piece_sweep: PieceSweep, swept_pair: SweptPair, normal: vec3f) -> f32 {
    var of_a = solid_swing(piece_sweep.a, piece_sweep.rotation_a, piece_sweep.arm_a, swept_pair.a.turn, normal);
    if is_plane(piece_sweep.a) | is_triangle(piece_sweep.a) {
        // Of a wide surface, only what can reach B counts.
        let size = length(piece_sweep.arm_b) + piece_sweep.b.reach + piece_sweep.b.radius + length(piece_sweep.b.middle);
        let apart = length(piece_sweep.arm_a + piece_sweep.offset - piece_sweep.arm_b);
        of_a = tilt_rate(swept_pair.a.turn, normal) * (apart + size + length(relative_travel(swept_pair)));
    }
    return of_a + solid_swing(piece_sweep.b, piece_sweep.rotation_b, piece_sweep.arm_b, swept_pair.b.turn, normal);
}

fn tilt_rate(spin: vec3f, normal: vec3f) -> f32 {
    return length(select(cross(spin, normal), spin, is_no_way(normal)));
}

fn solid_swing(solid: Solid, rotation: vec4f, arm: vec3f, spin: vec3f, normal: vec3f) -> f32 {
    let rate = tilt_rate(spin, normal);
    // A turn about its own axis moves no part of a round shape's surface.
    let is_round = (HAS_CAPSULES & (solid.kind == SHAPE_CAPSULE)) | has_disc(solid);
    let tilt = select(rate, min(rate, length(cross(spin, turn(rotation, ALONG_Y)))), is_round);
    return rate * length(arm + turn(rotation, solid.middle)) + tilt * solid.reach;
}

// Measures pieces that are already where they are at the glance's time.
fn glance_at(piece_sweep: PieceSweep, swept_pair: SweptPair, glance: Glance) -> Glimpse {
    let duo = duo_of(piece_sweep.a, piece_sweep.b, piece_sweep.rotation_a, piece_sweep.rotation_b, piece_sweep.offset);
    let on_triangle = is_triangle(duo.a);
    // These are in A's axes.
    let travel = relative_travel(swept_pair) * duo.axes_a;
    var gap: Gap;
    var manifold = no_manifold(NO_WAY);
    var ruling = keep_contact();
    var needs_clipping = false;
    if (HAS_SOLIDS || HAS_PIECES) && !are_primitives(duo) {
        let guess = select(glance.guess * duo.axes_a, NO_WAY, on_triangle & glance.wants_points);
        let fallback = select(swept_pair.fallback_normal * duo.axes_a, ALONG_Y, on_triangle | !glance.wants_points);
        gap = gap_of_solids(duo, glance.margin, guess, fallback);
        if HAS_PIECES && piece_sweep.held.is_through {
            let face = piece_sweep.held.face;
            gap = Gap(face, dot(support_point(duo, face).difference, face) - duo.b.radius, NO_WAY);
        }
        needs_clipping = glance.wants_points & (gap.separation <= glance.margin);
        if on_triangle && needs_clipping {
            ruling = rule_on_triangle(duo, gap, travel, piece_sweep.held);
            needs_clipping = !ruling.is_dropped & is_in_reach(swept_pair, glance, duo, gap);
        }
    } else {
        let proximity = primitives_of_piece_sweep(piece_sweep, duo, glance.margin, swept_pair.fallback_normal);
        gap = Gap(proximity.manifold.normal, proximity.gap, NO_WAY);
        manifold = proximity.manifold;
    }

    // A ruling may ask for a second clipping.
    let is_deep = ruling.has_fallback | (ruling.clipping.widening == VAST);
    var may_be_covered = (HAS_BOXES || HAS_SOLIDS || HAS_PIECES) & !swept_pair.a.is_solid & !is_deep;
    loop {
        let is_whole = is_no_way(ruling.clipping.face);
        if (HAS_BOXES || HAS_SOLIDS || HAS_PIECES) && needs_clipping {
            manifold = manifold_of_solids(duo, gap, ruling.clipping);
            manifold.count = select(0u, manifold.count, least_separation(manifold) > ruling.lowest);
            if is_whole & !on_triangle {
                gap = Gap(manifold.normal, least_separation(manifold), NO_WAY);
            }
        }
        manifold.count = select(0u, manifold.count, glance.wants_points & is_in_reach(swept_pair, glance, duo, gap));
        needs_clipping = ruling.has_fallback & needs_clipping & (manifold.count == 0u);
        ruling = keep_contact();
        if may_be_covered && manifold.count > 0u {
            ruling = rule_at_seam(duo, manifold, travel, piece_sweep.arm_a + swept_pair.a.centre);
            manifold.count = select(manifold.count, 0u, ruling.is_dropped);
            needs_clipping = !is_no_way(ruling.clipping.face);
        }
        may_be_covered = false;
        if !needs_clipping { break; }
    }
    return Glimpse(Parting(duo.axes_a * gap.normal, gap.separation), turned_manifold(manifold, duo.axes_a));
}

fn is_in_reach(swept_pair: SweptPair, glance: Glance, duo: Duo, gap: Gap) -> bool {
    return gap.separation <= select(glance.margin, swept_pair_reach(swept_pair, duo.axes_a * gap.normal), glance.is_first);
}

// In the axes of `duo`'s A, whichever the routine takes first.
fn primitives_of_piece_sweep(piece_sweep: PieceSweep, duo: Duo, margin: f32, fallback: vec3f) -> Proximity {
    let is_swapped = takes_other_order(duo.a, duo.b);
    let ordered = ordered_duo(duo.a, duo.b, piece_sweep.rotation_a, piece_sweep.rotation_b, piece_sweep.offset, is_swapped);
    // A guard is a ball, even in a world without any.
    var proximity = collide_primitives(ordered, margin, select(fallback, -fallback, is_swapped) * ordered.axes_a, true);
    if is_swapped {
        proximity.manifold = swapped_manifold(turned_manifold(proximity.manifold, duo.axes_b), -duo.offset);
    }
    return proximity;
}
