// The corner, edge or face that a core presents in a direction, in the core's own frame.

// Where a feature's corners come from: its list, a disc, or the outline of a hull's face.
const CORNERS_LISTED = 0u;
const CORNERS_OF_DISC = 1u;
const CORNERS_OF_HULL = 2u;

// A long outline is not copied, but described so that `feature_corner` can give any corner of it.
struct Feature {
    // Zero for a corner or an edge.
    normal: vec3f,
    // Of its corners, which run anticlockwise from outside. A plane has none.
    count: u32,
    source: u32,
    // For a disc, its centre and the way from there to its first corner.
    listed: mat4x3f,
    // The first word and the length of a hull's outline, and the place in it to start from.
    outline: vec3u,
    // Whether the corners that stand in for a long outline crowd around the first.
    is_crowded: bool,
}

fn listed_feature(normal: vec3f, count: u32, corners: mat4x3f) -> Feature {
    return Feature(normal, count, CORNERS_LISTED, corners, vec3u(), false);
}

fn edge_feature(start: vec3f, end: vec3f) -> Feature {
    return listed_feature(NO_WAY, 2u, mat4x3f(start, end, NO_WAY, NO_WAY));
}

// `focus` is where the other solid is. It counts if that is much the smaller, as `has_focus` says.
fn feature_of(solid: Solid, direction: vec3f, focus: vec3f, has_focus: bool) -> Feature {
    var feature = edge_feature(-solid.size, solid.size);
    feature.count = select(2u, 1u, solid.kind == SHAPE_SPHERE);
    if HAS_BOXES && solid.kind == SHAPE_BOX {
        let axis = greatest_axis(abs(direction));
        let normal = axis * signs_of(direction);
        let centre = normal * solid.size;
        let u = axis.zxy * solid.size;
        let v = cross(normal, axis.zxy) * solid.size;
        feature = listed_feature(normal, 4u, mat4x3f(centre + u + v, centre - u + v, centre - u - v, centre + u - v));
    }
    if is_plane(solid) {
        feature = listed_feature(solid.size, 0u, mat4x3f());
    }
    if has_disc(solid) {
        feature = round_feature(solid, direction, focus, has_focus);
    }
    if is_hull(solid) {
        feature = hull_feature(hull_lists(solid), direction, focus, has_focus);
    }
    if is_triangle(solid) {
        feature = triangle_feature(solid.corners, direction);
    }
    return feature;
}

// Of a cylinder or a cone.
fn round_feature(solid: Solid, direction: vec3f, focus: vec3f, has_focus: bool) -> Feature {
    let radius = solid.size.x;
    let tip = ALONG_Y * solid.size.y;
    let side = away_from_y(direction);
    let is_cone = solid.kind == SHAPE_CONE;
    let slant = normalize(side * (2.0 * tip.y) + ALONG_Y * radius);
    if !select(abs(direction.y) > sqrt(0.5), -direction.y > dot(slant, direction), is_cone) {
        return edge_feature(side * radius - tip, select(side * radius + tip, tip, is_cone));
    }
    // A tilted disc starts at its farthest point. A level one has none, and keeps to its own axes.
    let end = select(sign_of(direction.y), -1.0, is_cone);
    let is_level = dot(direction.xz, direction.xz) < LEVEL_SINE * LEVEL_SINE;
    let first = select(select(side, ALONG_X, is_level), away_from_y(focus), has_focus) * radius;
    let listed = mat4x3f(tip * end, first, NO_WAY, NO_WAY);
    return Feature(ALONG_Y * end, MOST_FEATURE_CORNERS, CORNERS_OF_DISC, listed, vec3u(), has_focus);
}

fn triangle_feature(corners: mat3x3f, direction: vec3f) -> Feature {
    let normal = triangle_normal(corners);
    let cosine = dot(normal, direction);
    if abs(cosine) <= STEEPEST_COSINE {
        let lowest = least_axis(direction * corners);
        return edge_feature(corners * lowest.zxy, corners * lowest.yzx);
    }
    let second = select(corners[2], corners[1], cosine > 0.0);
    let third = select(corners[1], corners[2], cosine > 0.0);
    return listed_feature(normal * sign_of(cosine), 3u, mat4x3f(corners[0], second, third, NO_WAY));
}

// The face that the hull would settle on if pressed along `direction`: one of the flattest edge at
// its farthest corner. If that face is steep, the edge itself.
fn hull_feature(lists: HullLists, direction: vec3f, focus: vec3f, has_focus: bool) -> Feature {
    let corner = farthest_corner(lists, direction);
    var word = lists.corners + (corner.w >> WEDGE_COUNT_BITS);
    let end = word + 3u * extractBits(corner.w, 0u, WEDGE_COUNT_BITS);
    var best = -VAST;
    var normal = NO_WAY;
    var outline = vec3u();
    var is_next_flatter = false;
    loop {
        let face = shapes[word];
        let next = shapes[word + 1u];
        let previous = shapes[word + 2u];
        let slopes = direction * mat3x3f(bitcast<vec3f>(face.xyz), bitcast<vec3f>(next.xyz), bitcast<vec3f>(previous.xyz));
        let score = max(slopes.y, slopes.z) + FACE_WEIGHT * slopes.x;
        if score > best {
            best = score;
            normal = bitcast<vec3f>(face.xyz);
            outline = vec3u(face.w, next.w, previous.w);
            is_next_flatter = slopes.y > slopes.z;
        }
        word += 3u;
        if word >= end { break; }
    }
    if dot(normal, direction) < STEEPEST_COSINE {
        let other = outline_corner(outline, select(outline.y - 1u, 1u, is_next_flatter));
        return edge_feature(bitcast<vec3f>(corner.xyz), other);
    }
    let is_long = outline.y > MOST_FEATURE_CORNERS;
    if has_focus && is_long {
        outline.z = nearest_in_outline(outline, focus);
    }
    outline.z = select(0u, outline.z, is_long);
    return Feature(normal, min(outline.y, MOST_FEATURE_CORNERS), CORNERS_OF_HULL, mat4x3f(), outline, has_focus && is_long);
}

// The corner that is `steps` on from the outline's start, and less than once round.
fn outline_corner(outline: vec3u, steps: u32) -> vec3f {
    let place = outline.z + steps;
    return table_floats(outline.x + select(place, place - outline.y, place >= outline.y)).xyz;
}

fn nearest_in_outline(outline: vec3u, point: vec3f) -> u32 {
    var nearest = 0u;
    var least = VAST;
    var place = 0u;
    loop {
        let square = length_squared(table_floats(outline.x + place).xyz - point);
        nearest = select(nearest, place, square < least);
        least = min(least, square);
        place += 1u;
        if place >= outline.y { break; }
    }
    return nearest;
}

fn feature_corner(feature: Feature, index: u32) -> vec3f {
    let listed = feature.listed;
    var corner = listed * vec4f(vec4u(index) == vec4u(0u, 1u, 2u, 3u));
    if HAS_SOLIDS && feature.source != CORNERS_LISTED {
        let crowded = CROWDED_TURNS[index];
        if feature.source == CORNERS_OF_DISC {
            let turns = select(f32(index) / f32(MOST_FEATURE_CORNERS), crowded, feature.is_crowded);
            corner = listed[0] + turn(exp_map(feature.normal * (radians(360.0) * turns)), listed[1]);
        } else {
            let spare = feature.outline.y - feature.count;
            let skipped = select(index * spare / MOST_FEATURE_CORNERS, u32(crowded * f32(spare) + 0.5), feature.is_crowded);
            corner = outline_corner(feature.outline, index + skipped);
        }
    }
    return corner;
}
