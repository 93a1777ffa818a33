// The impact passes of coloured rows in a group that has mechanisms. wgsl/mechanism/phases.wgsl
// explains them. The twin of `impact` in src/solver/cpu/impact.rs.

fn is_link(body: u32) -> bool {
    return bodies[body].mark.linear.w > 0.0;
}

fn propose(body: u32, blow: SpatialVector, energies: vec2f) {
    let sum = bodies[body].moved;
    bodies[body].moved = Motion(sum.linear + vec4f(blow.linear, energies.x), sum.angular + vec4f(blow.angular, energies.y));
}

// How many times its proposal a blow must be, by the answers of the mechanisms that it strikes. The
// answers of two can be combined only if it is the one blow on both.
fn leverage(links: vec2<bool>, a: Motion, b: Motion, energy: f32) -> f32 {
    let scales = select(vec2f(1.0), vec2f(a.linear.w, b.linear.w), links);
    if !all(links) {
        return scales.x * scales.y;
    }
    if max(a.angular.w, b.angular.w) > 1.01 * energy {
        return min(scales.x, scales.y);
    }
    return 1.0 / max(1.0 / scales.x + 1.0 / scales.y - 1.0, 1.0 / MOST_LEVERED_BLOW);
}

// Proposes the row's blow to the mechanisms that it strikes, or else deals it as they have answered.
fn levered_impact(slot: u32, proposes: bool, h: f32) {
    let stops = effort_has(EFFORT_STOPS_BLOWS);
    var contact = load_contact(slot, vec2f(1.0));
    if stops {
        leave_to_passes(&contact, h);
    }
    let links = vec2<bool>((contact.flags & ROW_ONE_WAY) == 0u && is_link(contact.body_a), is_link(contact.body_b));
    let now = array(contact.a, contact.b);
    let answers = array(bodies[contact.body_a].moved, bodies[contact.body_b].moved);
    if links.x && !proposes {
        contact.a = velocities(answers[0]);
    }
    if links.y && !proposes {
        contact.b = velocities(answers[1]);
    }
    let is_unasked = any(links & (vec2f(answers[0].linear.w, answers[1].linear.w) == vec2f()));
    let strike = find_strike(&contact, stops, h);
    if !strike.found || select(is_unasked, !any(links), proposes) {
        return;
    }
    let blow = blow_of(&contact, strike, h);
    let on_a = SpatialVector(-blow.force, cross(blow.force, blow.arm + contact.offset));
    let on_b = SpatialVector(blow.force, cross(blow.arm, blow.force));
    let energies = contact.linear * dot(blow.force, blow.force)
        + vec2f(dot(on_a.angular, contact.angular_a * on_a.angular), dot(on_b.angular, contact.angular_b * on_b.angular));
    let energy = energies.x + energies.y;
    if !proposes {
        contact.a = now[0];
        contact.b = now[1];
        deal_blow(&contact, Blow(blow.force * leverage(links, answers[0], answers[1], energy), blow.arm), h);
        store_contact(contact);
        return;
    }
    if links.x {
        propose(contact.body_a, on_a, vec2f(energy, energies.y));
    }
    if links.y {
        propose(contact.body_b, on_b, vec2f(energy, energies.x));
    }
}
