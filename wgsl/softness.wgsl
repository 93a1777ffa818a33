// The spring and damper of a soft row. The twin of src/solver/softness.rs, which gives the reasons.

struct Softness {
    // The speed that a metre of overlap asks for.
    rate: f32,
    // The give of the row, as a share of the bodies' own response at that point.
    compliance: f32,
}

fn softness(anchored: bool, h: f32) -> Softness {
    let factor = select(1.0, 2.0, anchored);
    let frequency = factor * dispatch.frequency;
    let rate = factor / (RECOVERY_STEPS * dispatch.dt);
    return Softness(rate, rate * h / (frequency * frequency));
}

// The speed at which a row gives under a unit force, from its true and split responses.
fn give_of(soft: Softness, whole: f32, split: f32) -> f32 {
    return (whole + (split - whole) * dispatch.split_give) * soft.compliance;
}
