// The rule of a line: a stop, a motor, a servo or a spring. The twin of src/solver/cpu/line.rs.
//
// Each asks that a × force + b × (rate − speed) + pull = 0, with the force within bounds.

const OPEN = 1e30;

// What a tie's rows share in a step.
struct Give {
    // As in `Softness`, for locks and stops.
    rate: f32,
    compliance: f32,
    // How many times softer than a whole body's a row on split bodies must be.
    looseness: f32,
    width: f32,
}

// `split` is the most parts that one of the bodies is split into.
fn tie_give(split: f32, width: f32, h: f32) -> Give {
    let soft = softness(false, width, h);
    let looseness = (1.0 - 1.0 / split) * dispatch.split_give + 1.0 / split;
    return Give(soft.rate, looseness * soft.compliance / (JOINT_STIFFNESS * JOINT_STIFFNESS), looseness, width);
}

// Where a line stands at the top of a substep.
struct Reading {
    value: f32,
    rate: f32,
    // The rate that a unit force adds.
    response: f32,
}

struct Solved {
    force: f32,
    // As a share of the width, or in radians.
    error: f32,
    // A sweep takes x × force + y × rate + z off the force.
    update: vec3f,
    // The least and the most force.
    allowed: vec2f,
}

// Solves a line that now moves at `rate`, `time` into the step.
fn solve_line(line: Line, reading: Reading, rate: f32, give: Give, biased: bool, h: f32, time: f32) -> Solved {
    let stop = (line.flags & LINE_STOP) != 0u;
    let low = line.range.x;
    let high = line.range.y;
    let response = reading.response;
    let value = reading.value - select(0.0, line.speed * time, stop);
    let excess = value - clamp(value, low, high);
    var of_force = 0.0;
    var of_rate = 1.0;
    var pull = 0.0;
    var speed = line.speed;
    var allowed = select(line.bounds, vec2f(-OPEN, OPEN), (line.flags & LINE_SPIN) != 0u);
    var error = 0.0;
    var blur = 0.0;
    var force = line.force;
    let unit = select(1.0, give.width, (line.flags & LINE_LINEAR) != 0u);
    if stop {
        // It works against the end that it is heading for, as a speculative contact does.
        let lower = value + (reading.rate - speed) * h < 0.5 * (low + high);
        let beyond = value - select(high, low, lower);
        if low != high {
            allowed = select(vec2f(allowed.x, 0.0), vec2f(0.0, allowed.y), lower);
        }
        if low != high && select(beyond, -beyond, lower) < 0.0 {
            pull = beyond / h;
        } else if biased {
            of_force = give.compliance * response;
            pull = give.rate * excess;
        }
        // As at a contact, a force that has outlived the blow on it is shed.
        let push_limit = max(PUSH_SPEED * give.width, sqrt(length(dispatch.gravity) * give.width));
        let opening = abs(excess) * give.rate + SHED_SPEED * push_limit * (unit / give.width);
        force *= select(1.0, 1.0 - SHED_SHARE, !biased && low != high && sign(force) * (rate - speed) > opening);
        error = abs(excess);
    } else if (line.flags & LINE_SERVO) != 0u {
        // It comes no faster than half its force could stop. Without a little give, its pull would
        // wind up the slow modes of a long chain.
        let servo_rate = 1.0 / (SERVO_STEPS * dispatch.step);
        let fastest = min(sqrt(abs(excess) * response / h) * sqrt(max(line.bounds.y, 0.0)), line.damping);
        of_force = response * give.looseness * servo_rate * h;
        pull = clamp(excess * servo_rate, -fastest, fastest);
    } else if (line.flags & LINE_SPRING) != 0u {
        // Up to half a radian per substep a spring is explicit, and keeps its energy; a faster one
        // is implicit. Past a radian
        // per substep sweeps cannot carry it, so it is softened, and asks for more substeps.
        let asked = line.stiffness * response * give.looseness * h;
        let kept = 1.0 / max(asked, 1.0);
        let stiffness = line.stiffness * kept;
        of_force = 1.0;
        of_rate = line.damping + saturate(4.0 * asked - 1.0) * stiffness * h;
        pull = stiffness * excess;
        if value > low && value < high {
            allowed = vec2f();
        } else if abs(line.force) < max(line.bounds.y, -line.bounds.x) {
            error = abs(excess) * (1.0 - kept);
            if line.damping * line.damping * response < line.stiffness * h {
                // One that rings by more than the tolerance asks for substeps that resolve it.
                let swing = abs(reading.rate - speed) * h / (sqrt(max(asked, 1e-20)) * unit);
                blur = min(swing, asked * (TOLERANCE / (EASY_TURN * EASY_TURN)));
            }
        }
    } else {
        speed = clamp(speed, min((low - value) / h, 0.0), max((high - value) / h, 0.0));
        // Outside its range it does not resist being pushed back in.
        allowed = select(allowed, vec2f(), vec2<bool>((value < low), (value > high)));
    }
    let whole = of_force + of_rate * response;
    var update = vec3f();
    if whole > 0.0 {
        update = vec3f(of_force, of_rate, pull - of_rate * speed) / whole;
        force -= (of_force * line.force + of_rate * (rate - speed) + pull) / whole;
    }
    return Solved(clamp(force, allowed.x, allowed.y), max(error / unit, blur), update, allowed);
}
