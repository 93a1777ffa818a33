// Two placed shapes, and the choice of the routine that collides them.
//
// The work is done in A's axes but around B's origin, so that a small body keeps its precision on a
// vast one. Some drivers inline every call and run both sides of every branch. So each large routine
// is called from one place, in a loop if need be, and loops test at their end.

// Two convex shapes, placed relative to each other.
struct Pairing {
    a: u32,
    b: u32,
    rotation_a: vec4f,
    rotation_b: vec4f,
    // B's origin minus A's, in world axes.
    offset: vec3f,
    // Shapes within this distance get a manifold.
    margin: f32,
    // The normal of a moment ago, or zero.
    guess: vec3f,
    // A unit vector that decides the normal where the geometry does not.
    fallback_normal: vec3f,
}

// Two solids in A's frame. B is never a triangle or a plane.
struct Duo {
    a: Solid,
    b: Solid,
    // B's origin.
    offset: vec3f,
    axes_b: mat3x3f,
    // The narrower one's, to which the tolerances are relative.
    width: f32,
    // From A's axes to the world's.
    axes_a: mat3x3f,
}

fn duo_of(a: Solid, b: Solid, rotation_a: vec4f, rotation_b: vec4f, offset: vec3f) -> Duo {
    let axes = axes_of(rotation_a);
    return Duo(a, b, offset * axes, axes_of(after(undone(rotation_a), rotation_b)), min(a.width, b.width), axes);
}

fn duo_radii(duo: Duo) -> f32 {
    return duo.a.radius + duo.b.radius;
}

// Finds where two shapes touch or are about to, or else how far apart they are at the least.
fn collide(pairing: Pairing) -> Proximity {
    let a = solid_of(pairing.a);
    let b = solid_of(pairing.b);
    let is_swapped = takes_other_order(a, b);
    let side = select(1.0, -1.0, is_swapped);
    let duo = ordered_duo(a, b, pairing.rotation_a, pairing.rotation_b, pairing.offset, is_swapped);
    let fallback = pairing.fallback_normal * side * duo.axes_a;
    var proximity: Proximity;
    if HAS_SOLIDS && !are_primitives(duo) {
        let gap = gap_of_solids(duo, pairing.margin, pairing.guess * side * duo.axes_a, fallback);
        proximity = Proximity(false, gap.separation, no_manifold(gap.normal));
        if gap.separation <= pairing.margin {
            proximity = near_at(manifold_of_solids(duo, gap, whole_clipping()));
        }
    } else {
        proximity = collide_primitives(duo, pairing.margin, fallback, HAS_SPHERES);
    }
    proximity.manifold = turned_manifold(proximity.manifold, duo.axes_a);
    if is_swapped {
        proximity.manifold = swapped_manifold(proximity.manifold, -pairing.offset);
    }
    return proximity;
}

// Whether the pair's routine wants A and B exchanged. Only B's corners are ever clipped, and those
// of a vast box are too coarse.
fn takes_other_order(a: Solid, b: Solid) -> bool {
    let are_boxes = HAS_BOXES & (a.kind == SHAPE_BOX) & (b.kind == SHAPE_BOX);
    let is_vast = greatest_of(b.size) > MUCH_LARGER * greatest_of(a.size);
    return (are_boxes & is_vast) | (is_primitive(b) & (a.kind < b.kind)) | is_plane(b);
}

fn ordered_duo(a: Solid, b: Solid, rotation_a: vec4f, rotation_b: vec4f, offset: vec3f, is_swapped: bool) -> Duo {
    var first = a;
    var second = b;
    if is_swapped {
        first = b;
        second = a;
    }
    let of_first = select(rotation_a, rotation_b, is_swapped);
    let of_second = select(rotation_b, rotation_a, is_swapped);
    return duo_of(first, second, of_first, of_second, select(offset, -offset, is_swapped));
}

fn are_primitives(duo: Duo) -> bool {
    return is_primitive(duo.a) & is_primitive(duo.b);
}

// Spheres, capsules and boxes, in the order that `takes_other_order` asks for, and in A's axes.
fn collide_primitives(duo: Duo, margin: f32, fallback: vec3f, has_spheres: bool) -> Proximity {
    var proximity = apart_by(VAST);
    if has_spheres && duo.b.kind == SHAPE_SPHERE {
        proximity = collide_sphere(duo, margin, fallback);
    }
    if HAS_BOXES && duo.b.kind == SHAPE_BOX {
        proximity = collide_boxes(duo, margin, fallback);
    }
    if HAS_CAPSULES && duo.b.kind == SHAPE_CAPSULE {
        if HAS_BOXES && duo.a.kind == SHAPE_BOX {
            proximity = collide_box_and_capsule(duo, margin, fallback);
        } else {
            proximity = collide_capsules(duo, margin, fallback);
        }
    }
    return proximity;
}
