// What all of a picture's shaders share. Points are measured from the eye, in the world's axes.

struct View {
    // The rows that give a point's x, y and w in clip space. The last has the nearest depth as w.
    camera: array<vec4f, 3>,
    // The planes that give its place in the shadow map, from -1 to 1, and its height there.
    light: array<vec4f, 3>,
    // Towards the sun, and the length that a texel of the shadow map covers.
    sun: vec4f,
    // Against gravity, and the distance to the camera's target.
    up: vec4f,
    // The picture's size in pixels, and the text panel's.
    screen: vec4f,
    // The side of a floor tile, a texel's share of the shadow map, the text's enlargement, and how far
    // ambient occlusion looks, which is 0 without it.
    sizes: vec4f,
}

@group(0) @binding(0) var<uniform> view: View;
@group(1) @binding(0) var shadow_map: texture_depth_2d;
@group(1) @binding(1) var shadow_sampler: sampler_comparison;
@group(1) @binding(2) var panel: texture_2d<f32>;
@group(1) @binding(3) var depths: texture_depth_2d;
@group(1) @binding(4) var occlusion: texture_2d<f32>;

// The backdrop, which distant things fade into.
fn sky(pixel: vec2f) -> vec3f {
    return mix(vec3f(0.42, 0.58, 0.80), vec3f(0.86, 0.88, 0.90), sqrt(pixel.y / view.screen.y));
}

