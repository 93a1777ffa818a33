// Where a contact goes on a shape that turns. The twin of src/geometry/rounding.rs. A rounding is an
// axle, with the radius in w.

// Stands for `None`.
const NO_ROUNDING = vec4f(0.0, 0.0, 0.0, -1.0);

fn rounding_of(solid: Solid, rotation: vec4f, normal: vec3f) -> vec4f {
    var rounding = vec4f(NO_WAY, solid.radius);
    if has_disc(solid) {
        let axle = turn(rotation, vec3f(0.0, 1.0, 0.0));
        rounding = select(vec4f(axle, solid.size.x), vec4f(), length(cross(axle, normal)) < LEVEL_SINE);
        rounding = select(rounding, NO_ROUNDING, solid.kind == SHAPE_CONE);
    }
    return rounding;
}

fn rounding_between(a: Solid, b: Solid, rotation_a: vec4f, rotation_b: vec4f, normal: vec3f) -> vec4f {
    return select(NO_ROUNDING, rounding_of(b, rotation_b, normal), rounding_of(a, rotation_a, normal).w == 0.0);
}
