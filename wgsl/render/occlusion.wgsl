// Ambient occlusion from the picture's depths, after McGuire, Mara and Luebke, "Scalable Ambient
// Obscurance" (2012). Each pixel of a 4 × 4 tile turns a spiral of taps another way, and a second
// pass averages the tile.

const TAPS = 16u;
const GOLDEN_ANGLE = 2.3999632;
// The spiral's least and greatest radius, as shares of the picture's height.
const SPIRAL = vec2f(0.03, 0.12);
// What rises less steeply than this sine hides nothing, so that facets do not shade each other.
const LEAST_RISE = 0.12;
const STRENGTH = 3.2;
const DARKEST = 0.9;

// The length that a pixel covers at a depth of 1.
fn pixel_size() -> f32 {
    return 2.0 / (length(view.camera[1].xyz) * view.screen.y);
}

fn within_picture(pixel: vec2i) -> vec2i {
    return clamp(pixel, vec2i(0), vec2i(view.screen.xy) - 1);
}

// The point that a pixel shows, in the camera's axes: right, down and away.
fn seen_at(pixel: vec2i) -> vec3f {
    let inside = within_picture(pixel);
    let depth = view.camera[2].w / max(textureLoad(depths, inside, 0), 1e-9);
    return depth * vec3f((vec2f(inside) + 0.5 - 0.5 * view.screen.xy) * pixel_size(), 1.0);
}

// The way along the surface to the next pixel. The nearer neighbour is likelier to be on it.
fn tangent(pixel: vec2i, point: vec3f, way: vec2i) -> vec3f {
    let ahead = seen_at(pixel + way) - point;
    let behind = point - seen_at(pixel - way);
    let is_first = any(within_picture(pixel - way) != pixel - way);
    let is_last = any(within_picture(pixel + way) != pixel + way);
    return normalize(select(behind, ahead, is_first || (!is_last && abs(ahead.z) < abs(behind.z))));
}

// In pixels, at this depth.
fn spiral_radius(depth: f32) -> f32 {
    return clamp(view.sizes.w / (depth * pixel_size()), SPIRAL.x * view.screen.y, SPIRAL.y * view.screen.y);
}

@fragment
fn find_occlusion(@builtin(position) place: vec4f) -> @location(0) vec4f {
    let pixel = vec2i(place.xy);
    let point = seen_at(pixel);
    let normal = normalize(cross(tangent(pixel, point, vec2i(0, 1)), tangent(pixel, point, vec2i(1, 0))));
    let radius = spiral_radius(point.z);
    let reach = radius * pixel_size() * point.z;
    let number = u32((pixel.x & 3) + 4 * (pixel.y & 3));
    let turn = f32(number * 7u % 16u) / 16.0;
    var sum = 0.0;
    for (var tap = 0u; tap < TAPS; tap++) {
        let share = (f32(tap) + (f32(number) + 0.5) / 16.0) / f32(TAPS);
        let angle = GOLDEN_ANGLE * f32(tap) + 6.2831853 * turn;
        let offset = (1.0 + radius * share * sqrt(share)) * vec2f(cos(angle), sin(angle));
        // In units of the reach. What lies far in front hides little, and leaves no dark halo.
        let way = (seen_at(pixel + vec2i(round(offset))) - point) / reach;
        let distance = length(way) + 1e-6;
        sum += saturate(dot(normal, way) / distance - LEAST_RISE) * saturate(2.0 - distance);
    }
    return vec4f(min(STRENGTH * sum / f32(TAPS), DARKEST));
}

@fragment
fn smooth_occlusion(@builtin(position) place: vec4f) -> @location(0) vec4f {
    let pixel = vec2i(place.xy);
    let depth = seen_at(pixel).z;
    let tolerance = max(0.4 * spiral_radius(depth), 8.0) * pixel_size() * depth;
    var sum = vec2f(0.0);
    for (var tap = 0; tap < 16; tap++) {
        let other = within_picture(pixel + vec2i(tap & 3, tap >> 2u) - 2);
        let weight = saturate(2.0 - 2.0 * abs(seen_at(other).z - depth) / tolerance);
        sum += weight * vec2f(textureLoad(occlusion, other, 0).r, 1.0);
    }
    return vec4f(sum.x / sum.y);
}
