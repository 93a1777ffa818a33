// A line of a reduced joint, in terms of the joint's speeds. The twin of src/solver/cpu/tree/rule.rs.
//
// Each asks for a force of memory × its last + pull − grip × the rate that it gains. While that is
// within its bounds the rule is firm: its grip is added to the joint's inertia, so the tree solves
// all such rules at once, and a drive is stable at any gain (Tan, Liu and Turk 2011). A stop or a
// motor grips hard and remembers its force, which is the method of augmented Lagrangians. A rule at
// its bound is left to Gauss–Seidel, which never passes one.

// A force this near its bound is at it.
const NEAR_BOUND = 0.999;

// The place in `rules` of a link's `index`th.
fn rule_at(at: u32, index: u32) -> u32 {
    return nodes[at].link.ties[index / MOST_LINES] * MOST_LINES + index % MOST_LINES;
}

fn line_of(rule: u32) -> Line {
    return ties[rule / MOST_LINES].tie.lines[rule % MOST_LINES];
}

fn force_of(rule: u32) -> f32 {
    return ties[rule / MOST_LINES].tie.lines[rule % MOST_LINES].force;
}

fn set_force(rule: u32, force: f32) {
    ties[rule / MOST_LINES].tie.lines[rule % MOST_LINES].force = force;
}

// For the last of three rules that share a bound, that bound. For any other, −1.
fn trio_bound(rule: u32) -> f32 {
    let line = &ties[rule / MOST_LINES].tie.lines[rule % MOST_LINES];
    return select(-1.0, line.bounds.y, (line.flags & LINE_SPIN) != 0u && rule % 3u == 2u);
}

fn trio_forces(last: u32) -> vec3f {
    return vec3f(force_of(last - 2u), force_of(last - 1u), force_of(last));
}

fn set_trio_firm(last: u32, firm: bool) {
    rules[last - 2u].firm = u32(firm);
    rules[last - 1u].firm = u32(firm);
    rules[last].firm = u32(firm);
}

fn is_within(force: f32, allowed: vec2f) -> bool {
    return force > allowed.x && force < allowed.y;
}

// Measures a link's rules at the top of a substep, and chooses which are firm.
fn point_rules(at: u32, h: f32) {
    let node = &nodes[at];
    var rows = IDENTITY;
    if is_ball(at) {
        let angles = angles_of(node.turn, false, node.angles);
        node.angles = angles.values;
        rows = angles.rows;
    }
    let astray = rotation_vector(after(node.turn, conjugate(ties[node.link.ties[0]].tie.goal_rotation)));
    for (var index = 0u; index < node.rule_count; index++) {
        let rule = rule_at(at, index);
        let line = line_of(rule);
        var value = dot(line.angular, node.angles) + line.linear.x * node.shift;
        var way = rows * line.angular + vec3f(line.linear.x * node.link.lead, 0.0, 0.0);
        var allowed = line.bounds;
        if (line.flags & LINE_SPIN) != 0u {
            value = dot(line.angular, astray);
            way = line.angular;
            allowed = vec2f(-OPEN, OPEN);
        } else if (line.flags & LINE_RADIAL) != 0u {
            value = length(line.angular * node.angles);
            way = rows * (line.angular * node.angles / max(value, 1e-12));
        } else if (line.flags & LINE_MOTOR) != 0u {
            allowed = select(allowed, vec2f(), vec2<bool>((value < line.range.x), (value > line.range.y)));
        }
        if (line.flags & LINE_STOP) != 0u && line.range.x != line.range.y {
            let lower = value + dot(way, node.speeds) * h < 0.5 * (line.range.x + line.range.y);
            allowed = select(vec2f(allowed.x, 0.0), vec2f(0.0, allowed.y), lower);
        }
        let force = clamp(line.force * f32(WARM_START), allowed.x, allowed.y);
        set_force(rule, force);
        rules[rule] = Rule(way, value, vec2f(), allowed, 0.0, 0.0, u32(is_within(force, allowed * NEAR_BOUND)), 0.0);
        if trio_bound(rule) >= 0.0 {
            set_trio_firm(rule, length(trio_forces(rule)) < line.bounds.y * NEAR_BOUND);
        }
    }
}

// Works out a rule, for a joint whose speeds have this `inertia`.
fn aim_rule(place: u32, speeds: vec3f, inertia: mat3x3f, h: f32) {
    let rule = &rules[place];
    let line = line_of(place);
    let rate = dot(rule.way, speeds);
    let excess = rule.value - clamp(rule.value, line.range.x, line.range.y);
    let gaps = line.range - rule.value;
    let scale = max(dot(rule.way, rule.way), 1e-12);
    let felt = max(dot(rule.way, inertia * rule.way) / (scale * scale), 1e-30);
    let unit = select(1.0, ties[place / MOST_LINES].tie.width, (line.flags & LINE_LINEAR) != 0u);
    var targets = vec2f(clamp(line.speed, min(gaps.x / h, 0.0), max(gaps.y / h, 0.0)));
    if (line.flags & LINE_STOP) != 0u {
        let gap = select(gaps.y, gaps.x, rule.allowed.x == 0.0);
        // The closing sweep aims past rest by as much as the remembered force lets through.
        targets = select(vec2f(1.0 / FIRMNESS, -1.0) * (excess / (RECOVERY_STEPS * dispatch.step)), vec2f(gap / h), excess == 0.0);
        rule.error = abs(excess) / unit;
    } else if (line.flags & LINE_SERVO) != 0u {
        let fastest = min(sqrt(abs(excess) / felt) * sqrt(line.bounds.y), line.damping);
        targets = vec2f(line.speed - clamp(excess / (SERVO_STEPS * dispatch.step), -fastest, fastest));
    }
    rule.grip = FIRMNESS * felt / h;
    rule.memory = 1.0;
    rule.pulls = rule.grip * (targets - rate);
    if (line.flags & LINE_SPRING) != 0u {
        // Up to a radian of phase per substep a spring looks no way ahead, and keeps its energy. The
        // quarter makes that stable. `phase` is the square of that angle.
        let spring = line.stiffness * h;
        let phase = spring * h / felt;
        let ahead = clamp(phase - 1.0, 0.0, 1.0);
        rule.grip = line.damping + max(ahead, 0.25) * spring;
        rule.memory = 0.0;
        let lack = line.speed - rate;
        // One that rings asks for substeps as a turning link does, until its swing is too small to matter.
        let swing = abs(lack) * h / (sqrt(max(phase, 1e-20)) * unit);
        let rings = rule.firm == 1u && line.damping * line.damping < line.stiffness * felt;
        rule.error = select(0.0, min(swing, phase * (TOLERANCE / (EASY_TURN * EASY_TURN))), rings);
        let pull = (line.damping + ahead * spring) * lack - line.stiffness * excess;
        let hold = rule.grip + felt / h;
        let least = min(line.force, 0.0) + hold * min(lack - DRIVEN_TURN / dispatch.step, 0.0);
        let most = max(line.force, 0.0) + hold * max(lack + DRIVEN_TURN / dispatch.step, 0.0);
        rule.pulls = vec2f(select(clamp(pull, least, most), pull, (line.flags & LINE_LINEAR) != 0u));
    }
}

// The force that a rule asks for, when the speeds have gained `gain`.
fn asked_by(place: u32, gain: vec3f, biased: bool) -> f32 {
    let rule = rules[place];
    return rule.memory * force_of(place) + select(rule.pulls.x, rule.pulls.y, biased) - rule.grip * dot(rule.way, gain);
}

// Frees a link's firm rules that would pass their bounds, and says whether there were any.
fn release_rules(at: u32, biased: bool) -> bool {
    var released = false;
    var last_three = vec3f();
    for (var index = 0u; index < nodes[at].rule_count; index++) {
        let rule = rule_at(at, index);
        let force = asked_by(rule, nodes[at].gain, biased);
        let allowed = rules[rule].allowed;
        let most = trio_bound(rule);
        last_three = vec3f(last_three.yz, force);
        if rules[rule].firm == 1u && most >= 0.0 && !(length(last_three) < most) {
            set_trio_firm(rule, false);
            released = true;
        } else if rules[rule].firm == 1u && !is_within(force, allowed) {
            set_force(rule, clamp(force, allowed.x, allowed.y));
            rules[rule].firm = 0u;
            released = true;
        }
    }
    return released;
}

// One Gauss–Seidel pass over a link's rules that are not firm. Returns the impulse that it adds.
fn sweep_rules(at: u32, biased: bool, h: f32) -> vec3f {
    let response = nodes[at].response;
    var added = vec3f();
    for (var index = 0u; index < nodes[at].rule_count; index++) {
        let place = rule_at(at, index);
        let rule = rules[place];
        if rule.firm == 1u {
            continue;
        }
        let old = force_of(place);
        let asked = asked_by(place, nodes[at].gain + response * added, biased);
        let force = clamp(old + (asked - old) / (1.0 + rule.grip * h * dot(rule.way, response * rule.way)), rule.allowed.x, rule.allowed.y);
        set_force(place, force);
        added += rule.way * ((force - old) * h);
        let most = trio_bound(place);
        if most >= 0.0 {
            let torque = trio_forces(place);
            let cut = within(torque, most);
            set_force(place - 2u, cut.x);
            set_force(place - 1u, cut.y);
            set_force(place, cut.z);
            added += (cut - torque) * h;
        }
    }
    return added;
}
