// Instances of models, lit by a sun that casts shadows and by the sky.

const EDGES = 1u;
const QUARTERS = 2u;
const TILES = 3u;
const WATER = 4u;
const PANE = 8u;

const SUNLIGHT = vec3f(0.74, 0.68, 0.58);
const SKYLIGHT = vec3f(0.40, 0.45, 0.54);
const GROUNDLIGHT = vec3f(0.25, 0.23, 0.21);

struct Corner {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) origin: vec3f,
    @location(3) rotation: vec4f,
    @location(4) scale: vec3f,
    @location(5) colour: vec4f,
    @location(6) pattern: u32,
}

struct Spot {
    @builtin(position) pixel: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    // In the piece's own axes, in metres.
    @location(2) local: vec3f,
    // A box's half extents; for tiles, the piece's own axis that points up.
    @location(3) @interpolate(flat) guide: vec3f,
    @location(4) @interpolate(flat) colour: vec4f,
    @location(5) @interpolate(flat) pattern: u32,
    @location(6) @interpolate(flat) pane: u32,
}

fn turned(rotation: vec4f, vector: vec3f) -> vec3f {
    return vector + 2.0 * cross(rotation.xyz, cross(rotation.xyz, vector) + rotation.w * vector);
}

fn in_light(position: vec3f) -> vec3f {
    let point = vec4f(position, 1.0);
    return vec3f(dot(view.light[0], point), dot(view.light[1], point), dot(view.light[2], point) + 0.5);
}

fn in_view(position: vec3f) -> vec4f {
    return vec4f(
        dot(view.camera[0].xyz, position),
        dot(view.camera[1].xyz, position),
        view.camera[2].w,
        dot(view.camera[2].xyz, position),
    );
}

fn decoded(srgb: vec3f) -> vec3f {
    return select(pow((srgb + 0.055) / 1.055, vec3f(2.4)), srgb / 12.92, srgb <= vec3f(0.04045));
}

@vertex
fn place_in_light(corner: Corner) -> @builtin(position) vec4f {
    return vec4f(in_light(corner.origin + turned(corner.rotation, corner.scale * corner.position)), 1.0);
}

@vertex
fn place_in_view(corner: Corner) -> @builtin(position) vec4f {
    return in_view(corner.origin + turned(corner.rotation, corner.scale * corner.position));
}

@vertex
fn place(corner: Corner) -> Spot {
    let local = corner.scale * corner.position;
    let position = corner.origin + turned(corner.rotation, local);
    let pattern = corner.pattern & ~PANE;
    let normal = turned(corner.rotation, normalize(corner.normal / corner.scale));
    let local_up = turned(vec4f(-corner.rotation.xyz, corner.rotation.w), view.up.xyz);
    let guide = select(corner.scale, abs(local_up), pattern == TILES);
    let colour = vec4f(decoded(corner.colour.rgb), corner.colour.a);
    return Spot(in_view(position), position, normal, local, guide, colour, pattern, corner.pattern & PANE);
}

// The share of the sun that reaches a point.
fn sunshine(position: vec3f, normal: vec3f) -> f32 {
    // Looking from a little above the surface keeps it from shading itself.
    let place = in_light(position + view.sun.w * (2.0 * normal + view.sun.xyz));
    let middle = vec2f(0.5, -0.5) * place.xy + 0.5;
    var sum = 0.0;
    for (var tap = 0u; tap < 4u; tap++) {
        let offset = (vec2f(vec2u(tap & 1u, tap >> 1u)) - 0.5) * 1.2 * view.sizes.y;
        sum += textureSampleCompareLevel(shadow_map, shadow_sampler, middle + offset, place.z);
    }
    return mix(sum / 4.0, 1.0, smoothstep(0.9, 1.0, max(abs(place.x), abs(place.y))));
}

// A square wave between -1 and 1 that turns at whole numbers, averaged over `width`.
fn wave(at: vec3f, width: vec3f) -> vec3f {
    let before = abs(fract((at - 0.5 * width) / 2.0) - 0.5);
    let after = abs(fract((at + 0.5 * width) / 2.0) - 0.5);
    return 2.0 * (before - after) / width;
}

// How near a point of a box is to an edge, from 0 to 1. `blur` is what a pixel covers.
fn on_edge(spot: Spot, blur: vec3f) -> f32 {
    let half = spot.guide;
    let width = min(0.07 * min(half.x, min(half.y, half.z)), 2.0 * length(blur));
    let near = saturate((width - (half - abs(spot.local))) / blur + 0.5) * saturate(2.0 * width / blur);
    return max(near.x * near.y, max(near.y * near.z, near.z * near.x));
}

// What the pattern multiplies the colour by.
fn patterned(spot: Spot, normal: vec3f, blur: vec3f) -> f32 {
    switch spot.pattern {
        case EDGES: {
            return 1.0 - 0.35 * on_edge(spot, blur);
        }
        case QUARTERS: {
            let sides = clamp(spot.local / blur, vec3f(-1.0), vec3f(1.0));
            return 0.92 + 0.08 * sides.x * sides.z;
        }
        case TILES: {
            let waves = wave(spot.local / view.sizes.x, blur / view.sizes.x + 1e-3);
            let level = select(waves, vec3f(1.0), spot.guide > vec3f(0.7));
            let facing_up = smoothstep(0.5, 0.8, dot(normal, view.up.xyz));
            return 0.84 + 0.04 * level.x * level.y * level.z * facing_up;
        }
        default: {
            return 1.0;
        }
    }
}

// The colour of a spot from which a share `occluded` of the sky is hidden.
fn lit(spot: Spot, blur: vec3f, occluded: f32) -> vec3f {
    let normal = normalize(spot.normal);
    let colour = spot.colour.rgb * patterned(spot, normal, blur);
    let distance = length(spot.position);
    let to_eye = -spot.position / distance;
    let sun = saturate(dot(normal, view.sun.xyz)) * sunshine(spot.position, normal);
    let ambient = mix(GROUNDLIGHT, SKYLIGHT, 0.5 + 0.5 * dot(normal, view.up.xyz));
    // A little light from the eye tells apart faces that are all in shadow.
    let around = ambient + 0.12 * saturate(dot(normal, to_eye));
    // The sun is dimmed too, since the shadow map is too coarse for the gaps between grains.
    let light = around * (1.0 - occluded) + SUNLIGHT * sun * (1.0 - 0.6 * occluded);
    let gloss = select(0.22, 0.0, spot.pattern == TILES || spot.pattern == WATER);
    let glint = gloss * sun * pow(saturate(dot(normal, normalize(to_eye + view.sun.xyz))), 48.0);
    let haze = 1.0 - exp(-0.22 * max(distance / view.up.w - 1.2, 0.0));
    return mix(colour * light + glint, sky(spot.pixel.xy), haze);
}

@fragment
fn shade(spot: Spot) -> @location(0) vec4f {
    let occluded = sign(view.sizes.w) * textureLoad(occlusion, vec2u(spot.pixel.xy), 0).r;
    return vec4f(lit(spot, fwidth(spot.local) + 1e-9, occluded), 1.0);
}

@fragment
fn shade_glass(spot: Spot) -> @location(0) vec4f {
    let blur = fwidth(spot.local) + 1e-9;
    if spot.pane == 0u {
        // Water mirrors more of the sky the flatter it is seen, by Schlick's approximation.
        let slant = saturate(1.0 + dot(normalize(spot.normal), normalize(spot.position)));
        let mirrored = select(0.0, pow(slant, 5.0), spot.pattern == WATER);
        let colour = mix(lit(spot, blur, 0.0), sky(spot.pixel.xy), 0.5 * mirrored);
        return vec4f(colour, mix(spot.colour.a, 1.0, mirrored));
    }
    let edge = select(0.0, on_edge(spot, blur), spot.pattern == EDGES);
    let normal = normalize(spot.normal);
    let light = 0.75 + 0.35 * dot(normal, view.sun.xyz);
    // A surface has no edges to outline it, so what bodies can lie on shows more, as treads do.
    let tread = select(smoothstep(0.7, 1.0, dot(normal, view.up.xyz)), 0.0, spot.pattern == EDGES);
    let darker = 1.0 - 0.5 * max(edge, tread);
    return vec4f(spot.colour.rgb * light * darker, spot.colour.a + 0.2 * edge + 0.55 * tread);
}

@fragment
fn paint_flat(spot: Spot) -> @location(0) vec4f {
    return spot.colour;
}

