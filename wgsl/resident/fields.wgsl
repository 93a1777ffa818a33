// Finds the fields at a body, and what of it is under water. The twin of src/fields, which gives the reasons.
//
// `fields` starts with two words: (the first source, the steady ones, those that act once, the count of
// steps at which the waves have their phases), and (up, the world's steps less the device's).
// Three words follow for each triangle. Then
// come the sources, and last two words for each wave: (direction, phase) and (amplitude, rate).

const FIELDS_HEADER = 2u;
// A source has (kind, mask, first wave), its origin's whole and fraction, its region's low and high
// corners, its vector and its numbers.
const SOURCE_WORDS = 7u;

fn field_floats(at: u32) -> vec4f {
    return bitcast<vec4f>(fields[at]);
}

fn upward() -> vec3f {
    return field_floats(1u).xyz;
}

// From a source's origin to a mass centre, with 1 in w if the body feels it.
fn offset_from(source: u32, slot: u32) -> vec4f {
    let offset = between(Position(bitcast<vec3i>(fields[source + 1u].xyz), fields[source + 2u].xyz), position_of(slot));
    let point = offset - upward() * select(0.0, max(dot(offset, upward()), 0.0), fields[source].x == WATER_FIELD);
    let is_inside = all((point >= field_floats(source + 3u).xyz) & (point <= field_floats(source + 4u).xyz));
    return vec4f(offset, f32(is_inside && (exposures[slot].group & fields[source].y) != 0u));
}

fn turbulence_at(first: u32, offset: vec3f) -> vec3f {
    let ticks = (word(STEPS) - fields[0].w) * TICKS + word(TICK);
    var velocity = vec3f();
    for (var at = first; at < first + 2u * WAVES; at += 2u) {
        let turns = dot(field_floats(at).xyz, offset) + f32(fields[at].w + fields[at + 1u].w * ticks) * FRACTION_UNIT;
        let part = turns - round(turns);
        velocity += field_floats(at + 1u).xyz * (part * (8.0 - 16.0 * abs(part)));
    }
    return velocity;
}

struct Surroundings {
    // The density and the viscosity.
    air: vec2f,
    has_air: bool,
    wind: vec3f,
    eddies: vec3f,
    has_eddies: bool,
    is_turbulent: bool,
    // The source of the water that it may be in, or 0.
    water: u32,
    depth: f32,
    pull: vec3f,
    divisions: f32,
}

fn surroundings_of(slot: u32, time: f32, substeps: f32) -> Surroundings {
    var around = Surroundings();
    let radius = places[slot].angular.w;
    for (var index = 0u; index < fields[0].y; index++) {
        let source = fields[0].x + SOURCE_WORDS * index;
        let reached = offset_from(source, slot);
        if reached.w == 0.0 {
            continue;
        }
        let kind = fields[source].x;
        let vector = field_floats(source + 5u).xyz;
        let numbers = field_floats(source + 6u);
        if kind == AIR_FIELD {
            around.air = numbers.xy;
            around.has_air = true;
            around.wind += vector;
        } else if kind == WATER_FIELD {
            let depth = -dot(reached.xyz, upward());
            let slip = places[slot].linear.xyz - vector;
            let gap = -depth - radius;
            let way = 0.5 * max(exposures[slot].mass / max(numbers.x * largest_of(exposures[slot].area), 1e-20), bitcast<f32>(places[slot].fraction.w));
            let speed = select(length(slip), -dot(slip, upward()), gap > 0.0);
            around.divisions = max(around.divisions, speed * dispatch.step / max(way, gap));
            if depth > -(radius + length(dispatch.gravity) * time * time) {
                around.water = source;
                around.depth = depth;
            }
        } else if kind == ATTRACTOR_FIELD {
            let offset = reached.xyz + places[slot].linear.xyz * (time * (0.5 - 0.5 / substeps));
            let apart = max(max(length(offset), numbers.y), radius);
            around.pull -= offset * (sign(numbers.x) * min(abs(numbers.x) / apart / apart / apart, 0.25 / (dispatch.step * dispatch.step)));
        } else if kind == VORTEX_FIELD {
            let outward = (reached.xyz - vector * dot(reached.xyz, vector)) / numbers.y;
            let fade = 1.0 / (1.0 + dot(outward, outward));
            around.eddies += (cross(vector, outward) * numbers.x - outward * numbers.z) * (2.0 * fade) + vector * (numbers.w * fade);
            around.has_eddies = true;
        } else {
            around.eddies += turbulence_at(fields[source].z, reached.xyz);
            around.has_eddies = true;
            around.is_turbulent = true;
        }
    }
    return around;
}

struct Submerged {
    share: f32,
    offset: vec3f,
    waterplane: f32,
}

// The moment and the volume of the prism between a triangle and the surface.
fn prism(corners: mat3x3f, depths: vec3f, area: f32) -> vec4f {
    let depth = depths.x + depths.y + depths.z;
    return vec4f(corners * (depths + depth) / 12.0, depth / 3.0) * area;
}

fn corner_of(slot: u32, at: u32) -> vec3f {
    let shift = select(1.0, -1.0, (fields[at].y >> 31u) != 0u) * exposures[slot].shift;
    return field_floats(at).xyz * exposures[slot].scale + vec3f(0.0, shift, 0.0);
}

fn submerged(slot: u32, up: vec3f, depth: f32, margin: f32) -> Submerged {
    var sums = vec4f();
    var section = 0.0;
    var whole = 0.0;
    var span = vec2f(FAR, -FAR);
    let first = FIELDS_HEADER + 3u * exposures[slot].first;
    for (var at = first; at < first + 3u * exposures[slot].count; at += 3u) {
        var corners = mat3x3f(corner_of(slot, at), corner_of(slot, at + 1u), corner_of(slot, at + 2u));
        let heights = up * corners;
        let area = -0.5 * dot(cross(corners[1] - corners[0], corners[2] - corners[0]), up);
        whole -= area * (heights.x + heights.y + heights.z) / 3.0;
        span = vec2f(min(span.x, -largest_of(-heights)), max(span.y, largest_of(heights)));
        var depths = depth - heights;
        let is_wet = depths > vec3f();
        let wet = dot(vec3u(is_wet), vec3u(1u));
        if wet >= 2u {
            sums += prism(corners, depths, area);
            section += area;
        }
        if wet % 3u != 0u {
            if is_wet.x == is_wet.z {
                corners = mat3x3f(corners[1], corners[2], corners[0]);
                depths = depths.yzx;
            } else if is_wet.x == is_wet.y {
                corners = mat3x3f(corners[2], corners[0], corners[1]);
                depths = depths.zxy;
            }
            let shares = depths.x / (depths.x - depths.yz);
            let cut = select(-area, area, wet == 1u) * shares.x * shares.y;
            let tip = mat3x3f(corners[0], mix(corners[0], corners[1], shares.x), mix(corners[0], corners[2], shares.y));
            sums += prism(tip, vec3f(depths.x, 0.0, 0.0), cut);
            section += cut;
        }
    }
    let volume = exposures[slot].volume;
    if exposures[slot].count == 0u {
        let radius = exposures[slot].scale.x;
        let wet = clamp(depth + radius, 0.0, 2.0 * radius);
        span = vec2f(-radius, radius);
        whole = volume;
        sums.w = 3.1415927 * wet * wet * (radius - wet / 3.0);
        section = 3.1415927 * wet * (2.0 * radius - wet);
    }
    var found = Submerged(saturate(sums.w / whole), vec3f(), 0.0);
    if sums.w > 1e-6 * whole && depth < span.y {
        found.offset = sums.xyz / sums.w;
    }
    if depth > span.x - margin && depth < span.y + margin {
        found.waterplane = max(section, whole / (span.y - span.x)) * (volume / whole);
    }
    return found;
}
