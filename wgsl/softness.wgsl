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
