// A sphere, as B, against a sphere, a capsule or a box.

fn collide_sphere(duo: Duo, margin: f32, fallback: vec3f) -> Proximity {
    let block = local_box(duo.a.size, duo.offset);
    let outward = out_of_box(block, NO_WAY);
    var parting = Parting(outward / length(outward), length(outward));
    let clearance = parting.separation - duo_radii(duo);
    if clearance > margin {
        return apart_by(clearance);
    }
    if parting.separation <= NOISE_WIDTHS * duo.width {
        parting.normal = select(fallback, away_from_y(fallback), HAS_CAPSULES && duo.a.kind == SHAPE_CAPSULE);
        if HAS_BOXES && duo.a.kind == SHAPE_BOX {
            parting = best_box_face(block, NO_WAY, fallback, duo.width);
        }
    }
    let point = vec4f(parting.normal * -duo.b.radius, parting.separation - duo_radii(duo));
    return near_at(single_point(parting.normal, point));
}
