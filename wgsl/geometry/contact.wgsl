// What contact generation finds.

struct Manifold {
    // A unit vector from A to B.
    normal: vec3f,
    // How many of `points` are in use. With none, there is no contact.
    count: u32,
    // On B's surface and from B's origin, each with its separation in w.
    points: array<vec4f, 4>,
}

struct Proximity {
    near: bool,
    // The least separation if the shapes are near. Otherwise a lower bound on their distance, along
    // the manifold's normal unless that is zero.
    gap: f32,
    manifold: Manifold,
}

fn no_manifold(normal: vec3f) -> Manifold {
    return Manifold(normal, 0u, array<vec4f, 4>());
}

fn single_point(normal: vec3f, point: vec4f) -> Manifold {
    return Manifold(normal, 1u, array(point, vec4f(), vec4f(), vec4f()));
}

fn apart_by(clearance: f32) -> Proximity {
    return Proximity(false, clearance, no_manifold(NO_WAY));
}

fn near_at(manifold: Manifold) -> Proximity {
    return Proximity(true, least_separation(manifold), manifold);
}

// Those of points that are not in use are vast.
fn manifold_separations(manifold: Manifold) -> vec4f {
    let points = manifold.points;
    let each = vec4f(points[0].w, points[1].w, points[2].w, points[3].w);
    return select(vec4f(VAST), each, vec4u(0u, 1u, 2u, 3u) < vec4u(manifold.count));
}

fn least_separation(manifold: Manifold) -> f32 {
    let each = manifold_separations(manifold);
    return min(least_of(each.xyz), each.w);
}

fn manifold_point(manifold: Manifold, index: u32) -> vec4f {
    let points = manifold.points;
    return one_of_four(points[0], points[1], points[2], points[3], index);
}

// Takes a manifold from A's axes to the world's.
fn turned_manifold(manifold: Manifold, axes: mat3x3f) -> Manifold {
    let points = manifold.points;
    return Manifold(axes * manifold.normal, manifold.count, array(
        vec4f(axes * points[0].xyz, points[0].w),
        vec4f(axes * points[1].xyz, points[1].w),
        vec4f(axes * points[2].xyz, points[2].w),
        vec4f(axes * points[3].xyz, points[3].w),
    ));
}

fn shifted_manifold(manifold: Manifold, shift: vec4f) -> Manifold {
    let points = manifold.points;
    let shifted = array(points[0] + shift, points[1] + shift, points[2] + shift, points[3] + shift);
    return Manifold(manifold.normal, manifold.count, shifted);
}

// Takes a manifold between two cores to one between the surfaces around them.
fn rounded_manifold(manifold: Manifold, radius_a: f32, radius_b: f32) -> Manifold {
    return shifted_manifold(manifold, -vec4f(manifold.normal * radius_b, radius_a + radius_b));
}

// This contact with A and B exchanged. `offset` is the one from before the exchange.
fn swapped_manifold(manifold: Manifold, offset: vec3f) -> Manifold {
    let points = manifold.points;
    let normal = manifold.normal;
    return Manifold(-normal, manifold.count, array(
        vec4f(offset + (points[0].xyz - normal * points[0].w), points[0].w),
        vec4f(offset + (points[1].xyz - normal * points[1].w), points[1].w),
        vec4f(offset + (points[2].xyz - normal * points[2].w), points[2].w),
        vec4f(offset + (points[3].xyz - normal * points[3].w), points[3].w),
    ));
}
