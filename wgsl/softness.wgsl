// The spring and damper of a soft row. The twin of src/solver/softness.rs, which gives the reasons.

struct Softness {
    // The speed that a metre of overlap asks for.
    rate: f32,
    // The compliance of the row, as a share of the bodies' own response at that point.
    compliance: f32,
}

// The time that stands for a step to a row of this width.
fn beat(width: f32, h: f32) -> f32 {
    let longest = sqrt(width * (DIVISION_FALL / max(length(dispatch.gravity), 1e-20)));
    return min(max(longest, f32(FEWEST_SUBSTEPS) * h), dispatch.longest_beat);
}

fn softness(anchored: bool, width: f32, h: f32) -> Softness {
    let factor = select(1.0, 2.0, anchored);
    let frequency = factor * dispatch.frequency;
    let rate = factor / (RECOVERY_STEPS * beat(width, h));
    return Softness(rate, rate * h / (frequency * frequency));
}
