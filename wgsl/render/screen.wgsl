// What is painted straight on the picture: the sky behind all, and the text panel in front.

@vertex
fn cover_screen(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(4.0 * vec2f(vec2u(corner & 1u, corner >> 1u)) - 1.0, 0.0, 1.0);
}

@fragment
fn paint_sky(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return vec4f(sky(pixel.xy), 1.0);
}

@vertex
fn cover_panel(@builtin(vertex_index) number: u32) -> @builtin(position) vec4f {
    // The two triangles are the corners 0, 1, 2 and 1, 2, 3.
    let corner = number % 3u + number / 3u;
    let share = vec2f(vec2u(corner & 1u, corner >> 1u)) * view.screen.zw / view.screen.xy;
    return vec4f(2.0 * share.x - 1.0, 1.0 - 2.0 * share.y, 0.0, 1.0);
}

@fragment
fn paint_text(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let ink = textureLoad(panel, vec2u(pixel.xy / view.sizes.z), 0).r;
    return mix(vec4f(0.01, 0.013, 0.02, 0.88), vec4f(1.0), ink * sqrt(ink));
}
