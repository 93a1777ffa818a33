// Reads the table of shapes, whose layout src/geometry/table.rs gives.

// The table's first word is no shape's.
const NO_SHAPE = 0u;

// A convex solid, as a core and a radius around it.
struct Solid {
    kind: u32,
    // Where a hull or a triangle is in the table.
    word: u32,
    // The core's half extents, or a plane's normal.
    size: vec3f,
    radius: f32,
    width: f32,
    middle: vec3f,
    // The most that its surface advances per radian of turn about the middle.
    reach: f32,
    // A triangle's.
    corners: mat3x3f,
}

fn table_floats(word: u32) -> vec4f {
    return bitcast<vec4f>(shapes[word]);
}

fn shape_is_convex(shape: u32) -> bool {
    return !HAS_PIECES || shapes[shape].w < SHAPE_COMPOUND;
}

fn shape_is_box(shape: u32) -> bool {
    return HAS_BOXES && shapes[shape].w == SHAPE_BOX;
}

fn is_primitive(solid: Solid) -> bool {
    return solid.kind <= SHAPE_BOX;
}

fn is_hull(solid: Solid) -> bool {
    return HAS_SOLIDS && solid.kind == SHAPE_HULL;
}

fn is_plane(solid: Solid) -> bool {
    return HAS_SOLIDS && solid.kind == SHAPE_PLANE;
}

// A cylinder or a cone.
fn has_disc(solid: Solid) -> bool {
    return HAS_SOLIDS && (solid.kind == SHAPE_CYLINDER || solid.kind == SHAPE_CONE);
}

fn is_triangle(solid: Solid) -> bool {
    return HAS_PIECES && solid.kind >= SHAPE_MESH;
}

fn ball_solid(radius: f32) -> Solid {
    return Solid(SHAPE_SPHERE, NO_SHAPE, NO_WAY, radius, 2.0 * radius, NO_WAY, 0.0, mat3x3f());
}

// `shape` is convex.
fn solid_of(shape: u32) -> Solid {
    let head = shapes[shape];
    let size = bitcast<vec3f>(head.xyz);
    var solid = Solid(head.w, shape, size, 0.0, 2.0 * least_of(size), NO_WAY, 0.0, mat3x3f());
    if head.w < SHAPE_BOX {
        solid.size = vec3f(0.0, size.y, 0.0);
        solid.radius = size.x;
        solid.width = 2.0 * size.x;
    }
    solid.reach = length(solid.size);
    if HAS_SOLIDS && head.w > SHAPE_BOX {
        let measures = table_floats(shape + 1u);
        solid.middle = measures.xyz;
        solid.width = measures.w;
        solid.reach = bitcast<f32>(shapes[shape + 2u].x);
    }
    return solid;
}

// `kind` is that of the mesh or height field which the triangle is from.
fn triangle_solid(kind: u32, word: u32) -> Solid {
    let own = shapes[word];
    let corners = mat3x3f(table_floats(own.x).xyz, table_floats(own.y).xyz, table_floats(own.z).xyz);
    let middle = (corners[0] + corners[1] + corners[2]) * (1.0 / 3.0);
    return Solid(kind, word, NO_WAY, 0.0, VAST, middle, 0.0, corners);
}

// Where a hull's lists are.
struct HullLists {
    // Its corners four at a time, as x, y and z. They end where the single ones start.
    lanes: u32,
    corners: u32,
    facets: u32,
    facet_count: u32,
}

fn hull_lists(hull: Solid) -> HullLists {
    let lists = shapes[hull.word + 2u];
    return HullLists(hull.word + 3u, lists.y, lists.z, lists.w);
}

// A place relative to a body's origin, in world axes.
struct PiecePose {
    position: vec3f,
    rotation: vec4f,
}

struct PlacedShape {
    shape: u32,
    pose: PiecePose,
}

// The part at `word` of a compound that has this pose.
fn placed_part(word: u32, pose: PiecePose) -> PlacedShape {
    let part = shapes[word];
    let position = pose.position + turn(pose.rotation, bitcast<vec3f>(part.xyz));
    return PlacedShape(part.w, PiecePose(position, after(pose.rotation, table_floats(word + 1u))));
}
