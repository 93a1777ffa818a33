// One convex polygon, clipped in place by the method of Sutherland and Hodgman (1974).

// Two rectangles overlap in eight corners. Other features take a corner more for each side that
// cuts them, and one for the nearest point.
const POLYGON_ROOM = select(8u, 2u * MOST_FEATURE_CORNERS + 1u, HAS_SOLIDS);

// Its corners. Once it is clipped they become contact points, with their separations in w.
var<private> polygon: array<vec4f, POLYGON_ROOM>;

// Removes what lies more than `level` along `outward` from the first `count` corners, and gives the
// new count. Corners within `slack` are spared: a side that runs along the cut would otherwise be
// split wherever rounding has it cross.
fn cut_polygon(count: u32, outward: vec3f, level: f32, slack: f32) -> u32 {
    if count == 0u {
        return 0u;
    }
    var previous = polygon[count - 1u].xyz;
    var before = dot(outward, previous) - level;
    var next = polygon[0].xyz;
    var kept = 0u;
    var index = 0u;
    // A cut adds one corner at most, so reading one ahead is enough to work in place.
    loop {
        index += 1u;
        let corner = next;
        next = polygon[min(index, POLYGON_ROOM - 1u)].xyz;
        let here = dot(outward, corner) - level;
        let room = min(index + 1u, POLYGON_ROOM);
        if min(before, here) < 0.0 && max(before, here) > slack && kept < room {
            polygon[kept] = vec4f(previous + (corner - previous) * (before / (before - here)), 0.0);
            kept += 1u;
        }
        if here <= slack && kept < room {
            polygon[kept] = vec4f(corner, 0.0);
            kept += 1u;
        }
        previous = corner;
        before = here;
        if index >= count { break; }
    }
    return kept;
}

// Lists four corners, which run clockwise about `normal`, as those of a box are listed. The solver
// takes points in order, so a stack then stands the same however its hulls were given.
fn list_polygon_as_box(normal: vec3f) {
    let axis = greatest_axis(abs(normal));
    let is_reversed = dot(normal, axis) > 0.0;
    let a = select(polygon[0], polygon[3], is_reversed);
    let b = select(polygon[1], polygon[2], is_reversed);
    let c = select(polygon[2], polygon[1], is_reversed);
    let d = select(polygon[3], polygon[0], is_reversed);
    let along = (1.0 - axis) * mat4x3f(a.xyz, b.xyz, c.xyz, d.xyz);
    let among_three = u32(dot(greatest_axis(along.xyz), vec3f(0.0, 1.0, 2.0)));
    let first = select(among_three, 3u, along.w > greatest_of(along.xyz));
    polygon[0] = one_of_four(a, b, c, d, first);
    polygon[1] = one_of_four(b, c, d, a, first);
    polygon[2] = one_of_four(c, d, a, b, first);
    polygon[3] = one_of_four(d, a, b, c, first);
}
