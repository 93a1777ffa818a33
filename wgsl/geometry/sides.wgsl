// Keeps a body on its own side of a shell: the one that its middle came from. The twin of
// src/geometry/sides.rs.

// Where B was when it last had a contact with A, turned on with A since.
struct Earlier {
    // That contact's, or zero if B cannot have passed a triangle.
    normal: vec3f,
    // From A's mass centre to B's, lifted clear of any overlap.
    offset: vec3f,
    // Takes B's arms back to where they were.
    turn: vec4f,
    // How far B has gone against the normal from there.
    sink: f32,
}

// The side of a triangle that B was held on, and is now being pressed into.
struct Held {
    // Its normal, in the triangle's axes, or zero if there is no such side.
    face: vec3f,
    // Whether the middle went through this very triangle, which then pushes all of the piece back.
    is_through: bool,
}

// The pair's A is a triangle.
fn held_by_triangle(earlier: Earlier, piece_sweep: PieceSweep) -> Held {
    let corners = piece_sweep.a.corners;
    let middle = turn(piece_sweep.rotation_b, piece_sweep.b.middle);
    let now = turn_back(piece_sweep.rotation_a, piece_sweep.offset + middle);
    let then = turn_back(piece_sweep.rotation_a, earlier.offset + turn(earlier.turn, piece_sweep.arm_b + middle) - piece_sweep.arm_a);
    let front = triangle_normal(corners);
    let side = sign_of(dot(front, then - corners[0]));
    let face = front * side;
    let is_held = dot(face, turn_back(piece_sweep.rotation_a, earlier.normal)) > FACING_COSINE;
    let is_through = (dot(face, now - corners[0]) < 0.0) & all(triangle_insets(corners, now, (then - now) * side) >= NO_WAY);
    return Held(select(NO_WAY, face, is_held), is_held & is_through);
}
